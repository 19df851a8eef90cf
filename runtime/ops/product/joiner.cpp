#include "runtime/ops/product/joiner.hpp"

#include "runtime/backends/prefix_sums.hpp"
#include "runtime/ops/validate.hpp"

namespace smmforge::plan {

Joiner::Joiner(const Request& request) : request_(request) {
  for (const auto& step : scan::family().steps()) request.backend.announce(step, request.stream);
  for (const auto& step : join::family().steps()) request.backend.announce(step, request.stream);
}

void Joiner::run(join::Step step, const join::Arguments& args) const {
  if (args.count > 0) request_.backend.launch(join::family().step(step), args, request_.stream);
}

Joiner::Totals Joiner::count(join::Step step, join::Arguments args) const {
  Backend& backend = request_.backend;
  const Buffer sums = backend.allocate(sizeof(Totals), Life::kCall, request_.stream);
  backend.clear(sums.as(), sizeof(Totals), request_.stream);
  args.totals = sums.as<Totals>();
  run(step, args);
  prefix_sums(backend,
              {.input = args.starts, .output = args.starts, .count = args.count, .scale = 1},
              request_.stream);
  Totals totals{};
  backend.download(&totals, sums.as(), sizeof totals, request_.stream);
  return totals;
}

Joiner::Unions Joiner::unite(const kernel::join::Union& united, int rows, Storage& storage,
                             const char* what) const {
  join::Arguments args{};
  args.count = rows;
  args.starts = storage.room_for<int>(rows + 1);
  args.united = united;
  const int found = within(static_cast<int64_t>(count(join::Step::kCountUnion, args).count), 0,
                           kMostEntries, what);
  args.united.keys = storage.room_for<int>(found);
  args.united.rows = storage.room_for<int>(found);
  run(join::Step::kListUnion, args);
  return {found, args.starts, args.united.keys, args.united.rows};
}

}  // namespace smmforge::plan

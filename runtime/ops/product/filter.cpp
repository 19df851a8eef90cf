#include "runtime/ops/product/filter.hpp"

#include "generator/norms/family.hpp"

namespace smmforge::plan {

Filter::Filter(const Request& request, const BlockPattern& a, const BlockPattern& b, Route& route)
    : type_(request.type) {
  if (request.filter == 0 || a.count() == 0 || b.count() == 0) return;
  const auto operand = [&](const BlockPattern& pattern) {
    return Operand{route.kept.copy_of(pattern.offsets), route.kept.copy_of(pattern.block_lengths()),
                   pattern.count(), route.workspace.take(pattern.count() * sizeof(float))};
  };
  operands_ = {operand(a), operand(b)};
  std::vector<double> limits;
  for (const int row : &a == &request.a_cols ? a.keys : a.block_rows()) {
    const double share = request.filter / (request.a.starts[row + 1] - request.a.starts[row]);
    limits.push_back(share * share);
  }
  limits_ = route.kept.copy_of(limits);
  request.backend.prepare(norms::problem(type_), request.stream);
}

std::array<Filter::Weights, 2> Filter::weigh(const Run& run) const {
  if (!is_on()) return {};
  const auto norms_of = [&](const Operand& operand, const void* values) {
    const norms::Arguments args{operand.offsets, operand.lengths, values,
                                run.scratch<float>(operand.norms), operand.count};
    run.context.run(norms::problem(type_), args, run.stream, 0);
    return args.norms;
  };
  return {{{norms_of(operands_[0], run.a), limits_}, {norms_of(operands_[1], run.b), nullptr}}};
}

}  // namespace smmforge::plan

#include "runtime/dropin/cp2k/grid/call.hpp"

#include "runtime/dropin/cp2k/grid/preparation.hpp"

namespace smmforge::cp2k {
namespace {

thread_local std::optional<HostLevels> levels_in_scope;

fields::Box box_of(const gaussians::Level& level) {
  return {{{level.shift[0], level.shift[1], level.shift[2]}},
          {{level.sides[0], level.sides[1], level.sides[2]}}};
}

}  // namespace

LevelsScope::LevelsScope(const void* descriptor) {
  try {
    levels_in_scope.emplace(descriptor);
  } catch (const Failure&) {
    levels_in_scope.reset();
  }
}

LevelsScope::~LevelsScope() { levels_in_scope.reset(); }

const HostLevels* LevelsScope::levels() { return levels_in_scope ? &*levels_in_scope : nullptr; }

const offload::Communicator* GridCall::communicator() const {
  return levels_in_scope ? levels_in_scope->grids.front().communicator() : nullptr;
}

offload::Cost GridCall::cost(const offload::Ranks& ranks, const offload::GpuModel& /*gpu*/) {
  constexpr double kSecondsAPoint = 3e-12;
  std::array sums{list_.core_seconds(), list_.points(),
                  static_cast<double>(list_.length()) * sizeof(double)};
  ranks.sum(sums);
  const auto [core_seconds, points, bytes] = sums;
  return prepared({.core_seconds = core_seconds,
                   .gpu_seconds = crossing_seconds(bytes) + points * kSecondsAPoint});
}

void GridCall::begin_request(offload::Outbox& request, const offload::Placement& placement,
                             ThreadPool& threads) {
  if (levels_.size() != list_.system().levels.size())
    refuse("the levels are not those of the task list");
  seat_ = seat_in_pool(placement, communicator());
  request.put(list_.length());
  list_.write(request, threads);
}

std::span<double> GridCall::level(size_t number) const {
  const auto points = static_cast<size_t>(list_.system().levels[number].points());
  if (levels_[number]->bytes < points * sizeof(double))
    refuse("a level is smaller than the task list says");
  return {levels_[number]->values, points};
}

std::span<double> GridCall::blocks(const HostBuffer* buffer) const {
  if (list_.length() == 0) return {};
  if (buffer->bytes < list_.length() * sizeof(double))
    refuse("the blocks are fewer than the task list says");
  return {buffer->values, static_cast<size_t>(list_.length())};
}

bool GridCall::is_replicated(size_t level) const {
  const gaussians::Level& own = list_.system().levels[level];
  return std::ranges::equal(own.sides, own.period) && std::ranges::max(own.border) == 0;
}

PoolList::PoolList(const ops::Context& context, const std::vector<SentList>& sent,
                   const std::vector<int64_t>& lengths) {
  std::vector<std::vector<fields::Box>> boxes(sent.size());
  for (size_t caller = 0; caller < sent.size(); ++caller)
    std::ranges::transform(sent[caller].system.levels, std::back_inserter(boxes[caller]), box_of);
  levels = PoolLevels(boxes);
  ops::GaussianSystem system = sent.front().system;
  system.levels.clear();
  for (const PoolLevels::Copy& copy : levels.copies)
    system.add_level(sent[copy.caller].system.levels[copy.level]);
  std::vector<ops::ClientTasks> clients;
  for (int64_t first = 0; const int64_t length : lengths) {
    clients.push_back({sent[blocks.size()].tasks, levels.copy_of[blocks.size()], length});
    blocks.push_back({std::exchange(first, first + length), length});
  }
  list.emplace(context, system, clients, own_queue(context).stream);
}

const PoolList& PoolList::read(offload::Task& task) {
  std::vector<int64_t> lengths;
  std::vector<offload::ReadTicket> tickets;
  std::vector<SentList> sent;
  for (offload::Reader& request : task.requests) {
    lengths.push_back(request.get<int64_t>());
    if (tickets.emplace_back(request).brings_object) sent.emplace_back(request);
  }
  if (!sent.empty() && sent.size() != tickets.size())
    refuse("the ranks' task lists are out of step");
  const offload::HostTimer timer(sent.empty() ? nullptr : task.host, "smmforge_list_visits");
  return task.kept.get<offload::Depot<PoolList>>().object(tickets.front(), task.context, sent,
                                                          lengths);
}

Buffer PoolList::receive_blocks(offload::Task& task) const {
  const ops::Queue queue = own_queue(task.context);
  Buffer all = queue.scratch<double>(list->length());
  for (size_t caller = 0; caller < blocks.size(); ++caller) {
    const std::span values = task.requests[caller].view_all<double>();
    ops::Storage::upload(queue, all.as<double>() + blocks[caller].first, values.data(),
                         values.size_bytes());
  }
  return all;
}

}  // namespace smmforge::cp2k

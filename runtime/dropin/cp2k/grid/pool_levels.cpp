#include "runtime/dropin/cp2k/grid/pool_levels.hpp"

#include "runtime/dropin/cp2k/host/session.hpp"

namespace smmforge::cp2k {

PoolLevels::PoolLevels(const std::vector<std::vector<fields::Box>>& boxes) : copy_of(boxes.size()) {
  for (size_t caller = 0; caller < boxes.size(); ++caller) {
    for (int level = 0; const fields::Box& box : boxes[caller]) {
      const auto same = std::ranges::find_if(copies, [&](const Copy& copy) {
        return copy.level == level && std::ranges::equal(copy.box.first.along, box.first.along) &&
               std::ranges::equal(copy.box.sides.along, box.sides.along);
      });
      copy_of[caller].push_back(static_cast<int>(same - copies.begin()));
      if (same == copies.end())
        copies.push_back({level, box, std::exchange(points, points + box.sides.product()), caller});
      ++level;
    }
  }
}

void PoolLevels::send(offload::Task& task, const double* values, bool to_all) const {
  std::vector<Share> shares;
  for (size_t caller = 0; caller < copy_of.size(); ++caller) {
    for (const int number : copy_of[caller]) {
      const Copy& copy = copies[number];
      shares.push_back(
          {copy.first, to_all || copy.caller == caller ? copy.box.sides.product() : 0});
    }
  }
  send_shares(task, values, shares);
}

void KeptLevels::keep_or_send(offload::Task& task, bool was_asked, const PoolLevels& levels,
                              Buffer values, bool to_all) {
  double objections = was_asked ? 0 : 1;
  task.leaders.sum({&objections, 1});
  task.reply.put(objections == 0);
  if (objections > 0) return levels.send(task, values.as<double>(), to_all);
  task.kept.get<KeptLevels>() = {std::move(values), levels.points};
}

Buffer KeptLevels::take(offload::Task& task, const PoolLevels& levels) {
  KeptLevels kept = std::exchange(task.kept.get<KeptLevels>(), {});
  if (kept.points != levels.points) fail(Code::kInternal, "the levels are no longer on the GPU");
  return std::move(kept.values);
}

// A wrong guess costs one repeated call. Between pools the transforms seldom pay.
bool Handover::is_worth_asking(Subject next, const offload::Placement& placement) const {
  const PreloadSettings& settings = session().settings();
  return last_was_taken_ && settings.allows(next) && !settings.verify &&
         (placement.pools == 1 || settings.take == Take::kAll);
}

void Handover::begin(const double* first_level, std::function<void()> redo) {
  first_level_ = first_level;
  redo_ = std::move(redo);
}

void Handover::finish() {
  redo_ = nullptr;
  last_was_taken_ = true;
}

void Handover::settle() {
  if (!redo_) return;
  last_was_taken_ = false;
  std::exchange(redo_, nullptr)();
}

Handover& density_handover() {
  static auto& instance = *new Handover;
  return instance;
}

Handover& potential_handover() {
  static auto& instance = *new Handover;
  return instance;
}

}  // namespace smmforge::cp2k

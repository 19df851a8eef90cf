#include "tests/support/on_device.hpp"

#include <set>

#include "generator/core/error.hpp"
#include "tuning/bench/bench.hpp"

namespace smmforge::test {

void OnDevice::SetUp() {
  settings = Settings::from_environment();
  settings.jit = Jit::kSync;
  try {
    if (place() == Place::kGpu && count_gpus() == 0) GTEST_SKIP() << "no GPU";
  } catch (const Failure& failure) {
    GTEST_SKIP() << failure.what();
  }
  device = open_device(settings, 0);
}

testing::AssertionResult OnDevice::is_right(const Workload& workload) {
  OwnRunner runner(settings, *device);
  // A kernel that does not compile must fail here, and not hide behind the generic one.
  runner.context().backend->prepare(workload.problem(), runner.cuda_stream());
  const double error = checked_error(runner, workload).value();
  source = runner.last_source();
  if (error <= workload.tolerance()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << describe(workload.problem()) << " is off by " << error;
}

testing::AssertionResult OnDevice::is_right(const Workload& workload, const Variant& variant) {
  settings.pinned = {variant};
  testing::AssertionResult result = is_right(workload);
  settings.pinned.clear();
  return result << " with " << spell_config(variant, device->info());
}

std::vector<Variant> OnDevice::covering_variants(const Problem& problem, uint64_t seed) const {
  const std::vector<Tunable> tunables = problem.family->tunables(problem, device->info());
  std::vector<Variant> legal;
  for (const Config& config : legal_configs(problem, device->info()))
    legal.push_back({problem, config});
  Random(seed).shuffle(legal);
  std::set<std::pair<size_t, int>> covered;
  const auto news = [&](const Variant& variant) {
    int count = 0;
    for (size_t i = 0; i < tunables.size(); ++i) count += !covered.contains({i, variant.config[i]});
    return count;
  };
  std::vector<Variant> chosen;
  for (Variant best; news(best = std::ranges::max(legal, {}, news)) > 0;) {
    for (size_t i = 0; i < tunables.size(); ++i) covered.emplace(i, best.config[i]);
    chosen.push_back(best);
  }
  return chosen;
}

Stack awkward_stack(int m, int n, int k, int count, Type type, uint64_t seed) {
  Random random(seed);
  const int blocks = std::min(count, 7);
  const auto offset = [](int block, int elements) { return block * ((elements + 2) | 1); };
  Stack stack{.type = type};
  for (int i = 0, c = 0; i < count; ++i) {
    const auto pick = [&] { return i == 0 ? 0 : random.below(blocks); };
    if (random.chance(0.3)) c = pick();
    const int a = pick();
    stack.add({m, n, k, offset(a, m * k), offset(pick(), k * n), offset(c, m * n)});
  }
  return stack;
}

}  // namespace smmforge::test

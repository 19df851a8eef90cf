#include "runtime/ops/gaussians/visits.hpp"

#include <algorithm>

namespace smmforge::ops {
namespace {

namespace listing = kernel::listing;

// The groups in use, with those of one launch next to each other.
struct SortedGroups {
  std::vector<gaussians::Group> groups;
  std::vector<int> first_runs;  // for each key
  std::vector<SweepShare> shares;
  std::vector<int> first_run_of_share;
  int runs = 0;
};

SortedGroups sort_groups(const GaussianSystem& system, const Grouping& grouping,
                         std::span<const int> is_used) {
  const listing::Keys& keys = grouping.keys;
  SortedGroups sorted{.first_runs = std::vector<int>(is_used.size())};
  for (int share = 0; share < 2 * grouping.degrees; ++share) {
    const int degree = share / 2;
    const bool is_sharp = share % 2 == 1;
    const int first_run = sorted.runs;
    for (int number = 0; number < keys.levels; ++number) {
      const gaussians::Level& level = system.levels[number];
      const int64_t bricks = int64_t{level.bricks(0)} * level.bricks(1) * level.bricks(2);
      for (int pair = is_sharp ? keys.pairs : 0; pair < keys.pairs + (is_sharp ? 1 : 0); ++pair) {
        const int key = keys.key(degree, number, pair);
        if (is_used[key] == 0) continue;
        if (sorted.runs + bricks >= INT32_MAX / gaussians::kKindsOfVisit)
          fail(Code::kOutOfMemory, "the levels have too many bricks");
        sorted.groups.push_back({number, sorted.runs, is_sharp ? 0 : grouping.sums[pair]});
        sorted.first_runs[key] = sorted.runs;
        sorted.runs += static_cast<int>(bricks);
      }
    }
    if (sorted.runs == first_run) continue;
    sorted.shares.push_back({degree, is_sharp});
    sorted.first_run_of_share.push_back(first_run);
  }
  return sorted;
}

}  // namespace

Grouping::Grouping(const GaussianSystem& system, Storage& storage)
    : keys{.levels = static_cast<int>(system.levels.size()), .pairs = 1},
      degrees(2 * system.most_l() + 1),
      sums(1) {
  if (system.cell() != gaussians::Cell::kSkewed) return;
  std::vector<double> distinct = system.exponents;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  // With more keys than this, the groups would be too small to pay for their cross terms.
  constexpr double kMostKeys = 1 << 24;
  const auto count = static_cast<double>(distinct.size());
  keys.all_are_sharp = count * (count + 1) / 2 * degrees * keys.levels > kMostKeys;
  if (keys.all_are_sharp) return;

  sums.clear();
  for (size_t a = 0; a < distinct.size(); ++a) {
    for (size_t b = 0; b <= a; ++b) sums.push_back(distinct[a] + distinct[b]);
  }
  std::vector<int> numbers(system.exponents.size());
  std::ranges::transform(system.exponents, numbers.begin(), [&](double exponent) {
    return static_cast<int>(std::ranges::lower_bound(distinct, exponent) - distinct.begin());
  });
  keys.pairs = static_cast<int>(sums.size());
  keys.exponent_numbers = storage.copy_of(numbers);
}

Visits::Visits(const Queue& queue, Storage& storage, const GaussianSystem& system,
               const gaussians::System& placed, const Grouping& grouping,
               std::span<const int> is_used)
    : sweep{.system = placed} {
  const SortedGroups sorted = sort_groups(system, grouping, is_used);
  shares = sorted.shares;
  if (!queue.context->on_gpu()) {
    const auto alike = [](const SweepShare& a, const SweepShare& b) {
      return a.degree == b.degree;
    };
    shares.erase(std::unique(shares.begin(), shares.end(), alike), shares.end());
    return;
  }
  if (shares.empty()) return;
  const auto& family = gaussians::listing_family();
  Storage scratch(queue, Lifetime::kCall);
  const int* const first_runs = scratch.copy_of(sorted.first_runs);
  const int kinds = gaussians::kKindsOfVisit * sorted.runs;
  int* const starts = scratch.zeros<int>(kinds + 1);
  queue.each(family, listing::FindVisits{placed, first_runs, starts}, placed.count,
             kernel::kWarpSize);
  count = queue.accumulate(starts, kinds);
  if (count > INT32_MAX - gaussians::kLongestPortion)
    fail(Code::kOutOfMemory, "the tasks make {} visits to bricks, but a list holds under 2^31",
         count);

  auto* const visits = storage.room_for<gaussians::Visit>(count);
  auto* const touched = storage.room_for<gaussians::Touched>(count);
  int* const counters = scratch.zeros<int>(kinds + 1);
  queue.each(family, listing::FindVisits{placed, first_runs, counters, starts, visits},
             placed.count, kernel::kWarpSize);
  queue.each(family, listing::MarkPoints{placed, visits, touched}, count * gaussians::kSide);
  sweep.visits = visits;
  sweep.touched = touched;

  sweep.groups = storage.copy_of(sorted.groups);
  listing::CutRuns cut{starts, sweep.groups, static_cast<int>(sorted.groups.size()), counters};
  queue.each(family, cut, sorted.runs);
  auto portions = static_cast<int>(queue.accumulate(counters, sorted.runs));
  sweep.portions = cut.portions = storage.room_for<gaussians::Portion>(portions);
  queue.each(family, cut, sorted.runs);
  for (size_t i = shares.size(); i-- > 0;) {
    shares[i].portions = {queue.read(counters + sorted.first_run_of_share[i]), portions};
    portions = shares[i].portions.begin;
  }
  std::erase_if(shares,
                [](const SweepShare& share) { return share.portions.begin == share.portions.end; });

  if (system.cell() != gaussians::Cell::kSkewed) return;
  const int64_t terms = std::ssize(sorted.groups) * gaussians::kBrickPoints;
  auto* const cross_terms = storage.room_for<double>(terms);
  queue.each(family, listing::CrossTerms{placed.levels, sweep.groups, cross_terms}, terms);
  sweep.cross_terms = cross_terms;
}

}  // namespace smmforge::ops

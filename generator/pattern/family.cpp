#include "generator/pattern/family.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "generator/cpu/thread_pool.hpp"

namespace smmforge::pattern {
namespace {

using kernel::unite::Arguments;

Totals sum_of(const Totals& x, const Totals& y) {
  return {x.products + y.products, x.multiply_adds + y.multiply_adds, x.skipped + y.skipped};
}

// `seen` has, for each key, the last list that named it.
Totals tally_list(const Arguments& args, int list, int* seen) {
  Tally tally;
  const auto has = [&](int key) {
    return key >= 0 && key < args.width && seen[key] == list ? 1 : 0;
  };
  const Totals totals = args.each_key(list, {}, [&](int key) {
    if (std::exchange(seen[key], list) != list)
      tally.add_block(list, key, args.elements(list, key), has(key - 1) + has(key + 1));
  });
  args.tallies[list] = tally;
  return totals;
}

void write_list(const Arguments& args, int list, int* seen) {
  const Arrays& to = args.to;
  const int start = to.starts[list];
  int end = start;
  args.each_key(list, {}, [&](int key) {
    if (std::exchange(seen[key], list) != list) to.keys[end++] = key;
  });
  std::sort(to.keys + start, to.keys + end);
  std::fill(to.rows + start, to.rows + end, list);
  if (to.offsets == nullptr) return;
  kernel::Index offset = args.first_elements[list];
  for (int at = start; at < end; offset += to.lengths[at++])
    to.place(at, offset, args.elements(list, to.keys[at]));
  const IndexKeys index{{to.starts, to.keys}, to.words, to.words_each};
  for (int word = 0; word < to.words_each; ++word)
    index.run<void>(kernel::Index{list} * to.words_each + word, CpuLanes{});
}

constexpr auto kUnite = std::to_array<std::string_view>({"sort_lists"});

struct Unite final : MultipassFamily<Arguments> {
  Unite()
      : MultipassFamily("pattern/unite", kUnite, kernel::unite::kThreads,
                        sizeof(kernel::unite::Window), kernel::unite::kOccupancy) {}

  int blocks(int /*pass*/, const Arguments& args) const override { return args.count; }

  void run_on_cpu(const Variant& /*variant*/, const DeviceInfo& /*device*/, const Arguments& args,
                  ThreadPool& pool) const override {
    constexpr int kListsPerThread = 64;
    const int threads = std::clamp(args.count / kListsPerThread, 1, pool.size());
    std::vector<int> seen(size_t{1} * threads * args.width, -1);
    std::mutex adding;
    pool.run(threads, [&](int part, int parts) {
      int* const my_seen = seen.data() + size_t{1} * part * args.width;
      Totals mine;
      double elements = 0;
      for (int list = part; list < args.count; list += parts) {
        if (args.tallies == nullptr) {
          write_list(args, list, my_seen);
        } else if (args.most_elements > 0 && elements > args.most_elements) {
          args.tallies[list] = {};
        } else {
          mine = sum_of(mine, tally_list(args, list, my_seen));
          elements += static_cast<double>(args.tallies[list].length);
        }
      }
      if (args.totals == nullptr) return;
      const std::lock_guard lock(adding);
      *args.totals = sum_of(*args.totals, mine);
    });
  }
};

constexpr auto kSumUp = std::to_array<std::string_view>({"add_tallies"});

struct SumUp final : MultipassFamily<kernel::sum_up::Arguments> {
  using Sums = kernel::sum_up::Arguments;

  SumUp()
      : MultipassFamily("pattern/sum_up", kSumUp, kernel::scan::kThreads,
                        kernel::sum_up::kWarps * sizeof(Tally)) {}

  int blocks(int /*pass*/, const Sums& /*args*/) const override { return 1; }

  void run_on_cpu(const Variant& /*variant*/, const DeviceInfo& /*device*/, const Sums& args,
                  ThreadPool& /*pool*/) const override {
    Tally sum;
    for (int part = 0; part <= args.count; ++part) {
      if (args.first_blocks != nullptr) args.first_blocks[part] = static_cast<int>(sum.count);
      if (args.first_elements != nullptr) args.first_elements[part] = sum.length;
      if (part < args.count) sum += args.parts[part];
    }
    *args.summary = {sum, args.totals != nullptr ? *args.totals : Totals{}};
  }
};

}  // namespace

const FunctorFamilyOf<Functors>& family() {
  static const auto& instance =
      FunctorFamilyOf<Functors>::make<FunctorFamily::Kernels::kOne>("pattern");
  return instance;
}

const FunctorFamilyOf<kernel::census::Functors>& census_family() {
  static const auto& instance =
      FunctorFamilyOf<kernel::census::Functors>::make<FunctorFamily::Kernels::kOne>(
          "pattern/census");
  return instance;
}

TypedProblem<Arguments> unite_problem() {
  static const auto& instance = *new Unite;
  return instance.pass(0);
}

TypedProblem<kernel::sum_up::Arguments> sum_up_problem() {
  static const auto& instance = *new SumUp;
  return instance.pass(0);
}

}  // namespace smmforge::pattern

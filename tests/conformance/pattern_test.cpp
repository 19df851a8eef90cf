// Patterns are made on the device, and a context keeps one object for all that are equal.
#include <set>

#include "runtime/ops/blocks/unions.hpp"
#include "runtime/ops/matrix/matrix.hpp"
#include "tests/support/on_device.hpp"
#include "tuning/data/product_recipe.hpp"

namespace smmforge::test {
namespace {

struct ConformancePatterns : OnDevice {
  void SetUp() override {
    OnDevice::SetUp();
    if (!IsSkipped()) queue = ops::matrix_queue(context.emplace(settings), nullptr, Type::kF64);
  }

  // Calls has(row, column) for each block in turn.
  static ops::HostPattern pattern_where(const std::vector<int>& rows, const std::vector<int>& cols,
                                        const auto& has) {
    ops::HostPattern host{rows, cols};
    for (int row = 0; row < std::ssize(rows); ++row) {
      for (int col = 0; col < std::ssize(cols); ++col) {
        if (has(row, col)) host.columns.push_back(col);
      }
      host.starts.push_back(host.count());
    }
    host.pack();
    return host;
  }

  ops::SharedPattern on_device(const ops::HostPattern& host) const {
    return packed_pattern(queue, host, ops::Symmetry::kGeneral);
  }

  std::optional<ops::Context> context;
  ops::Queue queue{};
};

// Many of these have equal counts, equal sums of their rows and equal sums of their columns.
TEST_F(ConformancePatterns, AreOneObjectOnlyIfTheyAreEqual) {
  const auto numbered = [&](int bits) {
    return on_device(pattern_where({2, 2}, {3, 3, 3},
                                   [&](int row, int col) { return bits >> (3 * row + col) & 1; }));
  };
  std::set<ops::SharedPattern> all;
  for (int bits = 0; bits < 64; ++bits) {
    const ops::SharedPattern pattern = numbered(bits);
    EXPECT_TRUE(all.insert(pattern).second) << bits;
    EXPECT_EQ(numbered(bits), pattern) << bits;
  }
}

// The rows of these unions are full, dense, sparse and empty. Some of their sets have an index, and
// the widest need several windows of keys.
TEST_F(ConformancePatterns, AUnionIsThePatternOfItsBlocks) {
  for (const int width : {70, 1100, 70'000}) {
    const std::vector<int> rows{2, 3, 0, 1, 4, 2};
    const std::vector<int> cols = repeated({1, 3, 2}, width);
    const auto in_set = [&](int set) {
      return [=](int row, int col) {
        const int every = std::array{1, 3, 17, 301, 0, 2}.at(row) * (width > 2000 ? 97 : 1);
        return every != 0 &&
               (row == 0 && width < 2000 ? col % 2 == set : random_at(set, col) % every == 0);
      };
    };
    const std::array<ops::PatternView, 2> views{
        {{on_device(pattern_where(rows, cols, in_set(0)))},
         {on_device(pattern_where(rows, cols, in_set(1)))}}};
    const ops::HostPattern both = pattern_where(
        rows, cols, [&](int row, int col) { return in_set(0)(row, col) || in_set(1)(row, col); });
    const ops::SharedPattern all = united(queue, *views[0].stored, views);
    EXPECT_EQ(pattern_on_host(queue, *all), both) << width;
    EXPECT_EQ(all, on_device(both)) << width;

    // A search in the union uses its index, if it has one.
    std::vector<int64_t> expected;
    both.each_block([&](int row, int at) {
      if (in_set(1)(row, both.columns[at])) expected.push_back(both.offsets[at]);
    });
    std::vector<int64_t> found(expected.size());
    queue.backend().download(found.data(), look_up(queue, *views[1].stored, {all})->offsets,
                             found.size() * sizeof(int64_t), queue.stream);
    EXPECT_EQ(found, expected) << width;
  }
}

// The blocks fill several stretches, and there are empty rows at the start, within and at the end.
TEST_F(ConformancePatterns, KeepTheirHeavyBlocks) {
  const std::vector<int> rows = repeated({3, 1, 0, 2}, 41);
  const std::vector<int> cols = repeated({2, 5}, 67);
  const auto is_present = [](int row, int col) {
    return row % 13 > 1 && (row + col * col) % 7 < 5;
  };
  const ops::HostPattern whole = pattern_where(rows, cols, is_present);
  const ops::SharedPattern all = on_device(whole);
  for (const double share : {0.0, 0.03, 0.5, 0.99}) {
    Random random(1);
    std::vector<double> norms;
    std::vector<int64_t> offsets;
    int neighbours = 0;
    std::pair last(-1, -1);
    const ops::HostPattern heavy = pattern_where(rows, cols, [&](int row, int col) {
      if (!is_present(row, col)) return false;
      norms.push_back(random.chance(share) ? 1 : 0.9);
      if (norms.back() < 1) return false;
      offsets.push_back(whole.offsets[norms.size() - 1]);
      neighbours += std::exchange(last, {row, col}) == std::pair(row, col - 1) ? 1 : 0;
      return true;
    });
    ops::Storage storage(queue);
    const double* const norms_there = storage.copy_of(norms);
    // The second selection finds its pattern remembered.
    for (int time = 0; time < 2; ++time) {
      const ops::Selection kept(queue, all, norms_there, 1);
      EXPECT_EQ(pattern_on_host(queue, *kept.pattern), heavy) << share;
      EXPECT_EQ(kept.pattern->neighbour_share, 1.0 * neighbours / std::max(heavy.count(), 1));
      EXPECT_EQ(kept.pattern, on_device(heavy)) << share;
      std::vector<int64_t> found(heavy.count());
      queue.backend().download(found.data(), kept.offsets.as(), found.size() * sizeof(int64_t),
                               queue.stream);
      EXPECT_EQ(found, offsets) << share;
    }
  }
}

}  // namespace
}  // namespace smmforge::test

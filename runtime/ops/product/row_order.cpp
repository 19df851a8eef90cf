#include "runtime/ops/product/row_order.hpp"

#include <array>
#include <numeric>

#include "generator/product/planning/family.hpp"

namespace smmforge::ops::product {
namespace {

// Counts, for so many blocks at even distances, the columns that a block's row shares with the row
// that its column names.
std::vector<int> shared_columns(const Queue& queue, const Pattern& pattern, int blocks) {
  const Buffer counts = queue.scratch<int>(blocks);
  queue.each(planning::family(),
             planning::CountShared{.blocks = pattern.blocks,
                                   .shared = counts.as<int>(),
                                   .stride = pattern.count / std::max(1, blocks)},
             blocks);
  std::vector<int> shared(blocks);
  queue.backend().download(shared.data(), counts.as(), shared.size() * sizeof(int), queue.stream);
  return shared;
}

// In a random pattern, neighbours share no more of their columns than any two rows do, and no order
// helps. A sample shows that far sooner than a walk.
bool has_like_neighbours(const Queue& queue, const Pattern& pattern) {
  constexpr int kSample = 256;
  constexpr double kLeastExcess = 0.1;
  const std::vector<int> shared = shared_columns(queue, pattern, std::min(kSample, pattern.count));
  const double row_length = 1.0 * pattern.count / pattern.rows->count();
  const double by_chance = row_length / pattern.cols->count();
  return std::reduce(shared.begin(), shared.end(), 0.0) >
         (by_chance + kLeastExcess) * row_length * static_cast<double>(shared.size());
}

// Walks from row to row. Each step goes to the unvisited neighbour that is most like the last few
// rows, so that any stretch of the walk is a compact group.
class Walk {
 public:
  Walk(const Queue& queue, const Pattern& pattern)
      : starts_(pattern.rows->count() + 1),
        keys_(pattern.count),
        shared_(shared_columns(queue, pattern, pattern.count)),
        rows_(pattern.rows->count()) {
    const auto download = [&](std::vector<int>& to, const int* from) {
      queue.backend().download(to.data(), from, to.size() * sizeof(int), queue.stream);
    };
    download(starts_, pattern.blocks.lists.starts);
    download(keys_, pattern.blocks.lists.keys);
  }

  RowOrder order() {
    RowOrder found;
    double shared = 0;
    for (int first = 0; first < std::ssize(rows_); ++first) {
      for (int row = first; !rows_[row].visited;) {
        rows_[row].visited = true;
        found.rows.push_back(row);
        const int block = best_step(row, static_cast<int>(found.rows.size()));
        if (block < 0) break;
        shared += shared_[block];
        row = keys_[block];
      }
    }
    found.neighbour_share = shared / std::max<double>(1, static_cast<double>(keys_.size()));
    return found;
  }

 private:
  struct Row {
    float likeness = 0;  // It is summed over the last rows of the walk, the earlier ones fading.
    int step = 0;        // The likeness is that of this step.
    bool visited = false;
  };

  // Lists the row's blocks whose columns are rows that the walk has not visited.
  std::span<const int> open_steps(int row) {
    open_.resize(std::max<size_t>(open_.size(), length_of(row)));
    size_t count = 0;
    // A branch on each row's state would mostly be mispredicted.
    for (int at = starts_[row], end = starts_[row + 1]; at < end; ++at) {
      open_[count] = at;
      count += rows_[keys_[at]].visited ? 0 : 1;
    }
    return std::span(open_).first(count);
  }

  // Returns the block of the row whose column is the row to go to, or -1 at a dead end.
  int best_step(int row, int step) {
    // A likeness fades, and is forgotten if the last row was not a neighbour.
    static constexpr std::array kFading{0.0F, 0.75F};
    const int length = length_of(row);
    int best = -1;
    float most = 0;
    for (const int at : open_steps(row)) {
      Row& other = rows_[keys_[at]];
      const int either = length + length_of(keys_[at]) - shared_[at];
      other.likeness = static_cast<float>(shared_[at]) / static_cast<float>(either) +
                       kFading[other.step == step - 1 ? 1 : 0] * other.likeness;
      other.step = step;
      if (other.likeness <= most) continue;
      most = other.likeness;
      best = at;
    }
    return best;
  }

  int length_of(int row) const { return starts_[row + 1] - starts_[row]; }

  std::vector<int> starts_;
  std::vector<int> keys_;
  std::vector<int> shared_;
  std::vector<Row> rows_;
  std::vector<int> open_;
};

}  // namespace

std::shared_ptr<const RowOrder> order_rows(const Queue& queue, const Pattern& pattern) {
  return queue.remembered<RowOrder>({pattern.serial}, [&] {
    return std::make_shared<const RowOrder>(
        has_like_neighbours(queue, pattern) ? Walk(queue, pattern).order() : RowOrder{});
  });
}

}  // namespace smmforge::ops::product

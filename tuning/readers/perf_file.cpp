#include "tuning/readers/perf_file.hpp"

#include <cmath>
#include <map>

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/text/lines.hpp"

namespace smmforge {
namespace {

constexpr int kMostPairs = 32;
constexpr int kMostBlockLines = 1 << 20;
constexpr double kMostBlocks = 1e8;

// The value on each line. What follows it there is a comment.
class Values {
 public:
  explicit Values(const std::filesystem::path& file) : lines_(file) {}

  int integer(std::string_view what, int least, int most = INT32_MAX) {
    return static_cast<int>(next(what).integer(0, what, least, most));
  }

  double real(std::string_view what, double least = -1e300, double most = 1e300) {
    const double value = next(what).real(0, what);
    if (!(value >= least && value <= most))
      reject(text("{} is {}, but must be from {} to {}", what, value, least, most));
    return value;
  }

  int choice(std::string_view what, std::string_view words) {
    const std::string_view word = next(what).words()[0];
    const auto index = index_of(word, split(words));
    if (!index) reject(text("{} is '{}', but must be one of {}", what, word.substr(0, 40), words));
    return *index;
  }

  bool logical(std::string_view what) {
    return choice(what, "F T .F. .T. false true .false. .true.") % 2 == 1;
  }

  [[noreturn]] void reject(const std::string& cause) const { lines_.reject(cause); }

 private:
  const Lines& next(std::string_view what) {
    if (!lines_.next()) reject(text("the file ends before {}", what));
    return lines_;
  }

  Lines lines_;
};

// The pairs repeat along the side, and the last block is cut to fit.
std::vector<int> read_side(Values& values, int pairs, int elements) {
  std::vector<std::pair<int, int>> runs(pairs);
  for (auto& [count, size] : runs) {
    count = values.integer("a multiplicity", 1);
    size = values.integer("a block size", 1, smm::kLargestSide);
  }
  std::vector<int> sizes;
  for (size_t run = 0; elements > 0; run = (run + 1) % runs.size()) {
    for (int i = 0; i < runs[run].first && elements > 0; ++i) {
      elements -= sizes.emplace_back(std::min(runs[run].second, elements));
      if (sizes.size() > kMostBlockLines)
        values.reject(text("a side has more than {} blocks", kMostBlockLines));
    }
  }
  return sizes;
}

std::map<int, double> counted(const std::vector<int>& sizes) {
  std::map<int, double> counts;
  for (const int size : sizes) ++counts[size];
  return counts;
}

}  // namespace

Input read_perf_file(const std::filesystem::path& file) {
  Values values(file);
  values.integer("the number of process columns", 0);
  values.logical("the RMA flag");
  values.choice("the operation", "dbcsr_multiply");
  const std::array elements{values.integer("M", 1), values.integer("N", 1), values.integer("K", 1)};
  ProductRecipe recipe{file.stem().string(), {}, {}, {}};
  for (double& fill : recipe.fills) {
    const double sparsity = values.real("a sparsity", 0, 100);
    fill = 1 - (sparsity > 1 ? sparsity / 100 : sparsity);
  }
  int special = 0;
  for (int i = 0; i < 2; ++i) special += values.choice("a transpose", "N T C");
  for (int i = 0; i < 3; ++i) special += values.choice("a symmetry", "N S A H K");
  recipe.type = std::array{Type::kF32, Type::kF64, Type::kC64, Type::kC128}.at(
      values.choice("the data type", "1 3 5 7"));
  recipe.alpha = {values.real("alpha"), values.real("alpha's imaginary part")};
  recipe.beta = {values.real("beta"), values.real("beta's imaginary part")};
  for (int i = 0; i < 6; ++i)
    special += values.integer("a first or last row, column or k", 0) > 0 ? 1 : 0;
  recipe.keeps_c = values.logical("the flag to retain sparsity");
  values.integer("the number of repetitions", 0);
  std::array<int, 3> pairs{};
  for (int& count : pairs) count = values.integer("a number of size pairs", 1, kMostPairs);
  recipe.row_sizes = read_side(values, pairs[0], elements[0]);
  recipe.col_sizes = read_side(values, pairs[1], elements[1]);
  recipe.depth_sizes = read_side(values, pairs[2], elements[2]);

  const auto count = [](const std::vector<int>& sizes) {
    return static_cast<double>(sizes.size());
  };
  const double m = count(recipe.row_sizes);
  const double n = count(recipe.col_sizes);
  const double k = count(recipe.depth_sizes);
  const auto [a, b, c] = recipe.fills;
  if (std::max({m * k * a, k * n * b, m * n * (recipe.keeps_c ? c : std::min(1.0, k * a * b))}) >
      kMostBlocks) {
    values.reject(text("a matrix would have more than {:.0f} blocks", kMostBlocks));
  }
  if (recipe.flops() == 0) values.reject("with these sparsities there is nothing to multiply");

  Input input;
  input.uses = shapes_within(
      {counted(recipe.row_sizes), counted(recipe.col_sizes), counted(recipe.depth_sizes)},
      recipe.type, recipe.flops());
  input.product = std::move(recipe);
  input.family = "product";
  if (special > 0) {
    input.hints.push_back(
        text("{} asks for a transpose, a symmetry or a part of the product; the plain whole "
             "product is used",
             file.string()));
  }
  return input;
}

}  // namespace smmforge

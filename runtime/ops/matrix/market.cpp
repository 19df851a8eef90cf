#include "runtime/ops/matrix/market.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "runtime/core/cache/files.hpp"
#include "runtime/core/text/matrix_market.hpp"
#include "runtime/ops/matrix/elements.hpp"
#include "runtime/ops/matrix/exchange.hpp"
#include "runtime/ops/matrix/symmetry.hpp"

namespace smmforge::ops {
namespace {

constexpr int kDefaultMarketBlock = 16;

// The first element of each block row or column, and then the end.
std::vector<int> firsts_of_sizes(const std::vector<int>& sizes) {
  std::vector<int> firsts(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), firsts.begin() + 1);
  return firsts;
}

// Gathers a file's entries into blocks.
class MarketBlocks {
 public:
  MarketBlocks(const std::filesystem::path& file, const MarketHeader& header,
               const MarketOptions& options)
      : file_(file.string()),
        type_(options.type.value_or(header.complex ? Type::kC128 : Type::kF64)),
        symmetry_(static_cast<Symmetry>(header.symmetry)),
        block_size_(options.block_size) {
    if (header.complex && !is_complex(type_))
      refuse("{} is complex, and cannot be read as {}", file_, name_of(type_));
    if (!header.complex && symmetry_ == Symmetry::kSymmetric && is_complex(type_))
      symmetry_ = Symmetry::kHermitian;
    pattern_.row_sizes = cut(header.rows, options.row_sizes, header.row_sizes, "rows");
    pattern_.col_sizes = cut(header.cols, options.col_sizes ? options.col_sizes : options.row_sizes,
                             header.col_sizes, "columns");
    if (pattern_.row_sizes != pattern_.col_sizes) symmetry_ = Symmetry::kGeneral;
    row_firsts_ = firsts_of_sizes(pattern_.row_sizes);
    col_firsts_ = firsts_of_sizes(pattern_.col_sizes);
  }

  void add(int row, int col, Number value) {
    const int i = block_with(row, row_firsts_);
    const int j = block_with(col, col_firsts_);
    if (symmetry_ != Symmetry::kGeneral && i > j) return;
    const int64_t height = pattern_.row_sizes[i];
    const auto [block, is_new] = offsets_.try_emplace({i, j}, pattern_.length);
    if (is_new) pattern_.length += height * pattern_.col_sizes[j];
    values_.resize(pattern_.length * size_of(type_));
    const int64_t at = block->second + (col - col_firsts_[j]) * height + row - row_firsts_[i];
    with_type(type_, [&]<class T>(T) {
      T& element = reinterpret_cast<T*>(values_.data())[at];
      element += narrowed<T>(value);
      if (std::isfinite(std::abs(value)) && std::isinf(std::abs(Number(element)))) {
        refuse("{}: the element in row {} and column {} is too large for {}", file_, row + 1,
               col + 1, name_of(type_));
      }
    });
  }

  Matrix matrix(const Context& context, Stream stream) && {
    pattern_.starts.assign(pattern_.rows() + 1, 0);
    for (const auto& [place, offset] : offsets_) {
      ++pattern_.starts[place.first + 1];
      pattern_.columns.push_back(place.second);
      pattern_.offsets.push_back(offset);
    }
    std::partial_sum(pattern_.starts.begin(), pattern_.starts.end(), pattern_.starts.begin());
    Matrix made = from_blocks(matrix_queue(context, stream, type_), type_, symmetry_, pattern_,
                              values_.data(), Memory::kHost);
    check_diagonal_blocks(made);
    return made;
  }

 private:
  static int block_with(int element, const std::vector<int>& firsts) {
    return static_cast<int>(std::ranges::upper_bound(firsts, element) - firsts.begin()) - 1;
  }

  std::vector<int> cut(int side, const std::optional<std::vector<int>>& given,
                       const std::vector<int>& noted, const char* lines) const {
    std::vector<int> sizes = given.value_or(noted);
    if (!given && (block_size_ > 0 || noted.empty())) {
      const int size = block_size_ > 0 ? block_size_ : kDefaultMarketBlock;
      sizes.assign(side / size, size);
      if (side % size != 0) sizes.push_back(side % size);
    }
    const int64_t total = std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
    if (total != side) {
      refuse("{} has {} {}, but the block sizes{} add up to {}", file_, side, lines,
             given ? "" : " in its comments", total);
    }
    return checked_sizes(sizes.data(), std::ssize(sizes), "the block sizes of " + file_);
  }

  std::string file_;
  Type type_;
  Symmetry symmetry_;
  int block_size_;
  HostPattern pattern_;
  std::vector<int> row_firsts_;
  std::vector<int> col_firsts_;
  std::map<std::pair<int, int>, int64_t> offsets_;
  std::vector<char> values_;
};

// The format limits a line to 1,024 characters.
std::string sizes_comment(std::string_view word, std::span<const int> sizes) {
  constexpr size_t kSizesInALine = 32;
  std::string lines;
  for (size_t first = 0; first < sizes.size(); first += kSizesInALine) {
    const auto some = sizes.subspan(first, std::min(kSizesInALine, sizes.size() - first));
    lines += text("{} {}\n", word, joined(some, " "));
  }
  return lines;
}

}  // namespace

Matrix read_market(const Context& context, Stream stream, const std::filesystem::path& file,
                   const MarketOptions& options) {
  std::optional<MarketBlocks> blocks;
  read_market_file(
      file, [&](const MarketHeader& header) { blocks.emplace(file, header, options); },
      [&](int row, int col, Number value) { blocks->add(row, col, value); });
  return std::move(blocks).value().matrix(context, stream);
}

void write_market(const Matrix& matrix, const std::filesystem::path& file) {
  check_writable(file);
  const bool complex = is_complex(matrix.type());
  const Symmetry symmetry = !complex && matrix.symmetry() == Symmetry::kHermitian
                                ? Symmetry::kSymmetric
                                : matrix.symmetry();
  const int parts = complex ? 2 : 1;
  std::vector<double> values(matrix.length() * parts);
  to_blocks(converted(matrix, in_doubles(matrix.type())), values.data(), Memory::kHost);
  const HostPattern pattern = pattern_on_host(matrix);
  const std::vector<int> row_firsts = firsts_of_sizes(pattern.row_sizes);
  const std::vector<int> col_firsts = firsts_of_sizes(pattern.col_sizes);

  // We store the upper triangle, and the format the lower one.
  std::string entries;
  int64_t count = 0;
  const auto write = [&](int row, int col, kernel::c128 value) {
    if (symmetry != Symmetry::kGeneral) {
      if (row > col || (row == col && symmetry == Symmetry::kAntisymmetric)) return;
      value = pattern::mirror_of(symmetry)(value);
      if (row == col && symmetry == Symmetry::kHermitian) value.im = 0;
      std::swap(row, col);
    }
    if (value.re == 0 && value.im == 0) return;
    entries += complex ? text("{} {} {} {}\n", row + 1, col + 1, value.re, value.im)
                       : text("{} {} {}\n", row + 1, col + 1, value.re);
    ++count;
  };
  const double* next = values.data();
  pattern.each_block([&](int i, int at) {
    const int j = pattern.columns[at];
    for (int col = col_firsts[j]; col < col_firsts[j + 1]; ++col) {
      for (int row = row_firsts[i]; row < row_firsts[i + 1]; ++row, next += parts)
        write(row, col, {next[0], complex ? next[1] : 0});
    }
  });
  constexpr std::array kWords{"general", "symmetric", "skew-symmetric", "hermitian"};
  entries.insert(0, text("%%MatrixMarket matrix coordinate {} {}\n{}{}{} {} {}\n",
                         complex ? "complex" : "real", kWords.at(static_cast<int>(symmetry)),
                         sizes_comment(kRowSizesComment, pattern.row_sizes),
                         sizes_comment(kColSizesComment, pattern.col_sizes), matrix.rows(),
                         matrix.cols(), count));
  write_output(file, entries);
}

}  // namespace smmforge::ops

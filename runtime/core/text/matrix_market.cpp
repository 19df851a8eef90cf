#include "runtime/core/text/matrix_market.hpp"

#include "generator/core/error.hpp"
#include "generator/core/words.hpp"
#include "runtime/core/cache/files.hpp"
#include "runtime/core/text/lines.hpp"

namespace smmforge {
namespace {

constexpr size_t kLargestMatrixFile = size_t{4} << 30;
constexpr int64_t kLongestSide = 200'000'000;
constexpr int64_t kMostStored = 1'000'000'000;

class MarketReader {
 public:
  explicit MarketReader(const std::filesystem::path& file) : lines_(file, kLargestMatrixFile) {
    read_banner();
  }

  void read(const std::function<void(const MarketHeader&)>& begin, const MarketEntry& add) {
    const int64_t count = read_sizes();
    const int header = lines_.number();
    const size_t words = (dense_ ? 0 : 2) + numbers_;
    if (count * 2 * static_cast<int64_t>(words) - 1 > static_cast<int64_t>(lines_.bytes_left())) {
      lines_.reject(text("the header promises {} entries, more than the file can hold", count));
    }
    begin(matrix_);
    for (int64_t e = 0; e < count; ++e) {
      if (!next())
        lines_.reject(text("the file ends after {} of the {} entries that line {} promises", e,
                           count, header));
      if (lines_.words().size() != words)
        lines_.reject(text("expected {} values, found {}", words, lines_.words().size()));
      read_entry(add);
    }
    if (next()) lines_.reject(text("more than the {} entries that the header promises", count));
  }

 private:
  using Symmetry = MarketHeader::Symmetry;

  void read_block_sizes(std::vector<int>& sizes) const {
    for (size_t word = 1; word < lines_.words().size(); ++word)
      sizes.push_back(static_cast<int>(lines_.integer(word, "a block size", 0, kLongestSide)));
  }

  bool next() {
    while (lines_.next()) {
      if (!lines_.words()[0].starts_with('%')) return true;
      if (lines_.starts_with(kRowSizesComment)) read_block_sizes(matrix_.row_sizes);
      if (lines_.starts_with(kColSizesComment)) read_block_sizes(matrix_.col_sizes);
    }
    return false;
  }

  int banner_word(size_t index, std::initializer_list<std::string_view> choices) const {
    const auto found = index_of(lines_.words()[index], choices);
    if (!found)
      lines_.reject(text("'{}' is not one of: {}", lines_.words()[index].substr(0, 40),
                         joined(choices, ", ")));
    return *found;
  }

  void read_banner() {
    // Writers that go through printf end up with too few percent signs, or too many.
    const auto is_banner = [](std::string_view word) {
      const size_t signs = std::min(word.find_first_not_of('%'), word.size());
      return signs > 0 && same_word(word.substr(signs), "MatrixMarket");
    };
    if (!lines_.next() || lines_.words().size() < 5 || !is_banner(lines_.words()[0])) {
      lines_.reject("expected a banner such as '%%MatrixMarket matrix coordinate real general'");
    }
    banner_word(1, {"matrix"});
    dense_ = banner_word(2, {"coordinate", "array"}) == 1;
    numbers_ = std::array{0, 2, 1, 1, 1}.at(
        banner_word(3, {"pattern", "complex", "real", "integer", "double"}));
    matrix_.symmetry = static_cast<Symmetry>(
        banner_word(4, {"general", "symmetric", "skew-symmetric", "hermitian"}));
    matrix_.complex = numbers_ == 2;
    if (dense_ && numbers_ == 0) lines_.reject("an array cannot be a pattern");
  }

  // Returns how many entries are stored.
  int64_t read_sizes() {
    if (!next() || lines_.words().size() != (dense_ ? 2U : 3U)) {
      lines_.reject(dense_ ? "expected 'rows columns'" : "expected 'rows columns entries'");
    }
    const int64_t rows = matrix_.rows =
        static_cast<int>(lines_.integer(0, "the number of rows", 0, kLongestSide));
    const int64_t cols = matrix_.cols =
        static_cast<int>(lines_.integer(1, "the number of columns", 0, kLongestSide));
    if (matrix_.symmetry != Symmetry::kGeneral && rows != cols)
      lines_.reject("a matrix with a symmetry must be square");
    if (!dense_) return lines_.integer(2, "the number of entries", 0, kMostStored);
    row_ = first_row() - 1;
    return matrix_.symmetry == Symmetry::kGeneral ? rows * cols
                                                  : rows * (rows + 1) / 2 - first_row() * rows;
  }

  // Of the current column of an array.
  int first_row() const {
    return matrix_.symmetry == Symmetry::kGeneral
               ? 0
               : col_ + (matrix_.symmetry == Symmetry::kSkew ? 1 : 0);
  }

  void read_entry(const MarketEntry& add) {
    if (!dense_) {
      row_ = static_cast<int>(lines_.integer(0, "the row", 1, matrix_.rows)) - 1;
      col_ = static_cast<int>(lines_.integer(1, "the column", 1, matrix_.cols)) - 1;
    } else if (++row_ == matrix_.rows) {
      ++col_;
      row_ = first_row();
    }
    const size_t first = dense_ ? 0 : 2;
    const std::complex value(numbers_ > 0 ? lines_.real(first, "a value") : 1,
                             numbers_ > 1 ? lines_.real(first + 1, "a value") : 0);
    add(row_, col_, value);
    if (matrix_.symmetry == Symmetry::kGeneral || row_ == col_) return;
    add(col_, row_,
        matrix_.symmetry == Symmetry::kSkew
            ? -value
            : (matrix_.symmetry == Symmetry::kHermitian ? conj(value) : value));
  }

  Lines lines_;
  MarketHeader matrix_;
  bool dense_ = false;
  size_t numbers_ = 1;
  int row_ = 0;
  int col_ = 0;
};

}  // namespace

void read_market_file(const std::filesystem::path& file,
                      const std::function<void(const MarketHeader&)>& begin,
                      const MarketEntry& add) try {
  MarketReader(file).read(begin, add);
} catch (...) {
  rethrow_for(file);
}

}  // namespace smmforge

#include "runtime/dropin/cp2k/dense/full_matrix.hpp"

#include "runtime/core/huge_pages.hpp"
#include "runtime/dropin/cp2k/host/symbols.hpp"

namespace smmforge::cp2k {
namespace {

// A polymorphic argument is the address of such a pair. The procedures below do not read the table.
struct ClassArgument {
  void* object = nullptr;
  void* table = nullptr;
};

struct FullMatrixApi {
  using None = std::nullptr_t;

  // The complex one has two arguments less after the context. All of those are null or 0.
  using GetInfo = void(void*, None, int*, int*, None, None, int*, int*, Descriptor<int>*,
                       Descriptor<int>*, Descriptor<double>*, void**, void*, void*, void*, void*,
                       size_t);

  HostFunction<GetInfo> real_info{"__cp_fm_types_MOD_cp_fm_get_info"};
  HostFunction<GetInfo> complex_info{"__cp_cfm_types_MOD_cp_cfm_get_info"};
  HostFunction<void(ClassArgument*, None, None, None, None, None, None, void**, None, None)>
      grid_info{"__cp_blacs_env_MOD_get_blacs_info"};
  HostFunction<int(ClassArgument*)> handle_of{"__message_passing_MOD_mp_comm_type_get_handle"};
};

const FullMatrixApi& full_matrix_api() {
  static const FullMatrixApi found;
  return found;
}

}  // namespace

// The lines of a window that this rank has. They lie side by side in its array.
class OwnLines {
 public:
  OwnLines(std::span<const int> all, int first, int count)
      : origin_(first + 1),
        lines_(std::ranges::lower_bound(all, origin_),
               std::ranges::lower_bound(all, origin_ + count)),
        skipped_(lines_.begin() - all.begin()) {}

  int count() const { return static_cast<int>(lines_.size()); }
  int64_t in_array(int line) const { return skipped_ + line; }
  int in_window(int line) const { return lines_[line] - origin_; }

  // Counts those that come before a place in the window.
  int before(int place) const {
    return static_cast<int>(std::ranges::lower_bound(lines_, origin_ + place) - lines_.begin());
  }

  // Cuts them into runs of neighbours in the window, of at most that length.
  std::vector<kernel::Range> runs(int longest) const {
    std::vector<kernel::Range> found;
    for (int line = 0; line < count(); ++line) {
      if (line == 0 || lines_[line] != lines_[line - 1] + 1 || line - found.back().begin == longest)
        found.push_back({line, line});
      ++found.back().end;
    }
    return found;
  }

 private:
  int origin_;
  std::span<const int> lines_;
  int64_t skipped_;
};

// The values travel in strips of neighbouring columns, each with the rows that it needs.
class FullPart final : public Part {
 public:
  FullPart(const FullMatrix& matrix, Window window, std::optional<Triangle> only)
      : Part(matrix.communicator_, matrix.type_, window.rows, window.cols),
        matrix_(matrix),
        window_(window),
        only_(only),
        width_(is_complex(matrix.type_) ? 2 : 1) {}

  double bytes() const override { return Part::bytes() / (only_ ? 2 : 1); }

  void send(offload::Outbox& request, ThreadPool& threads) override {
    double* const values = request.append(ask_for(request).value_words());
    each_column(threads, [&](const double* own, int64_t at, int64_t words) {
      std::copy_n(own, words, values + at);
    });
  }

  Piece ask_for(offload::Outbox& request) override {
    const OwnLines rows = own_rows();
    const OwnLines cols = own_cols();
    const std::vector<kernel::Range> row_runs = rows.runs(INT32_MAX);
    std::vector<Tile> tiles;
    strips_.clear();
    elements_ = 0;
    for (const kernel::Range run : cols.runs(kStripWidth)) {
      const Strip& strip =
          strips_.emplace_back(Strip{elements_,
                                     {rows_at(rows, cols.in_window(run.begin)).begin,
                                      rows_at(rows, cols.in_window(run.end - 1)).end},
                                     run});
      for (const kernel::Range down : row_runs) {
        const int first = std::max(down.begin, strip.rows.begin);
        const int count = std::min(down.end, strip.rows.end) - first;
        if (count <= 0) continue;
        add_tiles(tiles,
                  {strip.offset + first - strip.rows.begin, strip.height(), rows.in_window(first),
                   cols.in_window(run.begin), count, run.end - run.begin, 0});
      }
      elements_ += int64_t{strip.height()} * (run.end - run.begin);
    }
    return write_tiles(request, tiles, elements_, int64_t{rows.count()} * cols.count());
  }

  void compare(const double* values, Comparison& comparison) override {
    ThreadPool alone(1);
    each_column(alone, [&](const double* own, int64_t at, int64_t words) {
      for (int64_t i = 0; i < words; ++i) comparison.add(values[at + i], own[i]);
    });
  }

  // CP2K may never have touched a new matrix.
  void store(const double* values, ThreadPool& threads) override {
    ask_for_huge_pages(matrix_.data_, matrix_.stride_ * matrix_.own_cols_.size() * size_of(type()));
    each_column(threads, [&](double* own, int64_t at, int64_t words) {
      std::copy_n(values + at, words, own);
    });
  }

 private:
  static constexpr int kStripWidth = 32;

  struct Strip {
    int64_t offset;
    kernel::Range rows;
    kernel::Range cols;

    int height() const { return rows.end - rows.begin; }
  };

  OwnLines own_rows() const { return {matrix_.own_rows_, window_.first_row, window_.rows}; }
  OwnLines own_cols() const { return {matrix_.own_cols_, window_.first_col, window_.cols}; }

  // Returns the own rows that count in a column of the window.
  kernel::Range rows_at(const OwnLines& rows, int col) const {
    return {only_ == Triangle::kLower ? rows.before(col) : 0,
            only_ == Triangle::kUpper ? rows.before(col + 1) : rows.count()};
  }

  // Calls visit(the host's elements, their place among the values, their length), in doubles.
  template <class Visit>
  void each_column(ThreadPool& threads, const Visit& visit) const {
    constexpr double kElementsPerThread = 1 << 16;
    const OwnLines rows = own_rows();
    const OwnLines cols = own_cols();
    threads.run(elements_ / kElementsPerThread, [&](int thread, int team) {
      for (size_t i = thread; i < strips_.size(); i += team) {
        const Strip& strip = strips_[i];
        for (int col = strip.cols.begin; col < strip.cols.end; ++col) {
          const auto [first, end] = rows_at(rows, cols.in_window(col));
          const int64_t at = strip.offset + int64_t{col - strip.cols.begin} * strip.height() +
                             (first - strip.rows.begin);
          visit(matrix_.data_ +
                    width_ * (rows.in_array(first) + cols.in_array(col) * matrix_.stride_),
                width_ * at, width_ * (end - first));
        }
      }
    });
  }

  const FullMatrix matrix_;
  const Window window_;
  const std::optional<Triangle> only_;
  const int64_t width_;  // of an element, in doubles
  std::vector<Strip> strips_;
  int64_t elements_ = 0;
};

void require_full_matrices() { full_matrix_api(); }

FullMatrix::FullMatrix(void* address, Type type) : type_(type) {
  const FullMatrixApi& api = full_matrix_api();
  int own_rows = 0;
  int own_cols = 0;
  Descriptor<int> row_list{};
  Descriptor<int> col_list{};
  Descriptor<double> data{};
  ClassArgument grid;
  (is_complex(type) ? api.complex_info : api.real_info)(address, {}, &rows_, &cols_, {}, {},
                                                        &own_rows, &own_cols, &row_list, &col_list,
                                                        &data, &grid.object, {}, {}, {}, {}, 0);
  if (data.base == nullptr) refuse("a full matrix in single precision is not covered");
  own_rows_ = {row_list.base, static_cast<size_t>(own_rows)};
  own_cols_ = {col_list.base, static_cast<size_t>(own_cols)};
  data_ = data.base;
  stride_ = data.dimensions[1].stride;
  ClassArgument group;
  api.grid_info(&grid, {}, {}, {}, {}, {}, {}, &group.object, {}, {});
  communicator_ = communicator_from_fortran(api.handle_of(&group));
}

int FullMatrix::side() const {
  if (rows_ != cols_) refuse("a matrix that is not square is not covered");
  return rows_;
}

SharedPart FullMatrix::part(Window window, std::optional<Triangle> only) const {
  if (window.rows <= 0 || window.cols <= 0) refuse("an empty matrix is not covered");
  if (window.first_row < 0 || window.first_col < 0 || window.rows > rows_ - window.first_row ||
      window.cols > cols_ - window.first_col) {
    refuse("the sizes reach outside a matrix");
  }
  return std::make_shared<FullPart>(*this, window, only);
}

}  // namespace smmforge::cp2k

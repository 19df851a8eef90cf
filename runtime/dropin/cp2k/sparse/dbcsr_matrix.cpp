// A matrix of DBCSR's, through its Fortran API as gfortran calls it: every argument is a pointer,
// null if it is absent, and the lengths of strings come last. Its objects are opaque, and their
// sizes depend on its build.
#include <algorithm>
#include <array>
#include <tuple>

#include "generator/core/error.hpp"
#include "runtime/core/huge_pages.hpp"
#include "runtime/dropin/cp2k/host/descriptor.hpp"
#include "runtime/dropin/cp2k/host/symbols.hpp"
#include "runtime/dropin/cp2k/sparse/host_matrix.hpp"

namespace smmforge::cp2k {
namespace {

using Opaque = std::array<uint64_t, 256>;  // room for an iterator or a distribution

class Procedure {
 public:
  explicit Procedure(const std::string& name)
      : address_(required_symbol("__dbcsr_api_MOD_dbcsr_" + name)) {}

  // The result means something only for a function.
  template <class... Arguments>
  int operator()(Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(address_)(arguments...);
  }

 private:
  void* address_;
};

struct Dbcsr {
  Procedure valid_index{"valid_index"};
  Procedure get_info{"get_info"};
  Procedure distribution_get{"distribution_get"};
  Procedure get_num_blocks{"get_num_blocks"};
  Procedure get_data{"get_data_d"};
  Procedure iterator_start{"iterator_start"};
  Procedure iterator_blocks_left{"iterator_blocks_left"};
  Procedure iterator_next{"iterator_next_block_index"};
  Procedure iterator_stop{"iterator_stop"};
  Procedure clear{"clear"};
  Procedure work_create{"work_create"};
  Procedure add_work_coordinate{"add_work_coordinate"};
  Procedure set_work_size{"set_work_size"};
  Procedure get_work_data{"get_wms_data_d"};
  Procedure finalize{"finalize"};
};

const Dbcsr& dbcsr() {
  static const Dbcsr found;
  return found;
}

constexpr void* kAbsent = nullptr;
constexpr int kNo = 0;
constexpr int kYes = 1;
constexpr double kAnyDouble = 0;  // selects the procedure for its type

MpiHandle dbcsr_communicator(void* matrix) {
  // The communicator is the last of 23 optional arguments, and the lengths of two strings follow.
  int handle = 0;
  const auto ask = [&](auto... absent) {
    dbcsr().get_info(matrix, absent..., &handle, size_t{0}, size_t{0});
  };
  std::apply(ask, std::array<void*, 22>{});
  return communicator_from_fortran(handle);
}

class DbcsrMatrix final : public HostMatrix {
 public:
  explicit DbcsrMatrix(void* matrix) : HostMatrix(matrix) {
    int rows = 0;
    int cols = 0;
    Descriptor<int> row_sizes{};
    Descriptor<int> col_sizes{};
    Opaque distribution{};
    char type = 0;
    int data_type = 0;
    dbcsr().get_info(matrix, &rows, &cols, kAbsent, kAbsent, kAbsent, kAbsent, kAbsent, kAbsent,
                     kAbsent, kAbsent, kAbsent, kAbsent, kAbsent, kAbsent, &row_sizes, &col_sizes,
                     kAbsent, kAbsent, &distribution, kAbsent, &type, &data_type, kAbsent,
                     size_t{0}, size_t{1});
    constexpr int kRealDouble = 3;
    if (data_type != kRealDouble) refuse("the elements are not real doubles");
    shape_ = {row_sizes.vector(rows), col_sizes.vector(cols), symmetry_of(type)};

    // The distribution outlives `clear`, and so do its arrays.
    int ranks = 0;
    dbcsr().distribution_get(&distribution, &grid_row_, &grid_col_, kAbsent, kAbsent, kAbsent,
                             kAbsent, &rank_, &ranks, kAbsent, kAbsent, kAbsent, kAbsent, &grid_,
                             kAbsent, kAbsent, kAbsent);
    if (MpiCommunicator(dbcsr_communicator(matrix)).size() != ranks)
      refuse("a matrix's communicator does not have its ranks");
  }

  int grid_owner(int row, int col) const override {
    return grid_.at(grid_row_.at(row), grid_col_.at(col));
  }

  int block_count() const override {
    if (dbcsr().valid_index(address()) == 0) refuse("a matrix is not finalized");
    return dbcsr().get_num_blocks(address());
  }

  Blocks blocks() const override {
    Blocks all = stored();
    for (const Block& block : all) {
      if (block.values == nullptr && shape_.length(block) > 0)
        refuse("a block is stored transposed");
      if (shape_.symmetry != Symmetry::kGeneral && block.row > block.col) {
        refuse("a symmetric matrix has a block below its diagonal");
      }
      if (owner(block.row, block.col) != rank_) refuse("a matrix is replicated");
    }
    return all;
  }

  void replace(const Blocks& blocks, ThreadPool& threads) const override {
    double* area = area_with(blocks);
    distributed::copy_values(shape_, blocks, area != nullptr ? area : new_area_with(blocks),
                             threads);
    if (area == nullptr) dbcsr().finalize(address(), kAbsent);
  }

 private:
  static Symmetry symmetry_of(char type) {
    if (type == 'N') return Symmetry::kGeneral;
    if (type == 'S') return Symmetry::kSymmetric;
    if (type == 'A') return Symmetry::kAntisymmetric;
    refuse("a real matrix is marked as Hermitian");
  }

  // A block that is stored transposed has no values here.
  Blocks stored() const {
    Blocks all;
    all.reserve(block_count());
    if (all.capacity() == 0) return all;
    const Dbcsr& api = dbcsr();
    Descriptor<double> area{};
    api.get_data(&area, address(), &kAnyDouble, kAbsent, kAbsent);
    Opaque iterator{};
    api.iterator_start(&iterator, address(), &kNo, kAbsent, kAbsent, kAbsent, &kYes);
    while (api.iterator_blocks_left(&iterator) != 0) {
      int row = 0;
      int col = 0;
      int number = 0;
      int offset = 0;
      api.iterator_next(&iterator, &row, &col, &number, &offset);
      all.push_back({row - 1, col - 1, offset > 0 ? area.base + (offset - 1) : nullptr});
    }
    api.iterator_stop(&iterator);
    return all;
  }

  // Returns the matrix's data if it holds just these blocks, side by side.
  double* area_with(const Blocks& blocks) const {
    if (blocks.empty() || std::ssize(blocks) != block_count()) return nullptr;
    const Blocks old = stored();
    if (old.size() != blocks.size() || old.front().values == nullptr) return nullptr;
    const double* next = old.front().values;
    for (size_t i = 0; i < old.size(); ++i) {
      if (old[i].row != blocks[i].row || old[i].col != blocks[i].col || old[i].values != next) {
        return nullptr;
      }
      next += shape_.length(old[i]);
    }
    return const_cast<double*>(old.front().values);
  }

  // Returns a buffer that the matrix adopts when it is finalized.
  double* new_area_with(const Blocks& blocks) const {
    constexpr int kFirst = 1;
    const Dbcsr& api = dbcsr();
    const auto count = static_cast<int>(blocks.size());
    const auto length = static_cast<int>(shape_.length(blocks));
    api.clear(address());
    api.work_create(address(), &count, &length, &kFirst, &kNo);
    for (int offset = 1; const Block& block : blocks) {
      const int row = block.row + 1;
      const int col = block.col + 1;
      api.add_work_coordinate(address(), &kFirst, &row, &col, &offset, kAbsent);
      offset += static_cast<int>(shape_.length(block));
    }
    api.set_work_size(address(), &kFirst, &length);
    Descriptor<double> area{};
    api.get_work_data(&area, address(), &kFirst, &kAnyDouble, kAbsent, kAbsent);
    ask_for_huge_pages(area.base, length * sizeof(double));
    return area.base;
  }

  int rank_ = 0;
  Descriptor<int> grid_row_{};
  Descriptor<int> grid_col_{};
  Descriptor<int> grid_{};
};

}  // namespace

const MatrixLibrary kDbcsr{.require_api = [] { dbcsr(); },
                           .communicator = dbcsr_communicator,
                           .view = [](void* matrix) -> std::unique_ptr<HostMatrix> {
                             return std::make_unique<DbcsrMatrix>(matrix);
                           }};

}  // namespace smmforge::cp2k

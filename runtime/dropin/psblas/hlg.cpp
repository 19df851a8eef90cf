// PSBLAS's HLG matrices, on the default stream of the caller's device.
#include <algorithm>

#include "runtime/backends/device.hpp"
#include "runtime/dropin/process.hpp"
#include "runtime/dropin/psblas/interface.hpp"
#include "runtime/ops/hll/matrix.hpp"

namespace smmforge::psblas {
namespace {

constexpr int kUnsupported = 1;
constexpr int kUnspecified = 2;
constexpr int kOutOfMemory = 3;

// PSBLAS announces every matrix as double, so the storage waits for the first typed call.
struct Matrix {
  int hack_size;
  int rows;
  int entries;
  int slots;
  int cols = 0;
  std::unique_ptr<ops::HllMatrix> hll;
};

template <class Body>
int code_of(const char* function, const Body& body) {
  const smmforge_status status = guarded(body);
  if (status == SMMFORGE_OK) return 0;
  dropin::print_last_error(function);
  if (status == SMMFORGE_OUT_OF_MEMORY) return kOutOfMemory;
  return status == SMMFORGE_UNAVAILABLE ? kUnsupported : kUnspecified;
}

// As with the CUDA runtime, a thread that has chosen no device gets the first.
const ops::Context& context() {
  if (dropin::context().on_gpu() && !current_gpu()) open_gpu(0);
  return dropin::context();
}

Matrix& matrix_at(void* handle) { return required(static_cast<Matrix*>(handle), "the matrix"); }

const Matrix& filled(void* handle, Type type) {
  const Matrix& matrix = matrix_at(handle);
  if (!matrix.hll) refuse("the matrix has not been written");
  if (matrix.hll->type() != type)
    refuse("the matrix is {}, not {}", name_of(matrix.hll->type()), name_of(type));
  return matrix;
}

// From entries that go row after row.
void convert(Matrix& matrix, Type type, const int* irn, int entries, const int* ja,
             const void* val) {
  std::vector<int> rows;
  for (int row = 0; row < matrix.rows; ++row) {
    rows.insert(rows.end(),
                within(irn[row], 0, entries - static_cast<int>(rows.size()), "a row's length"),
                row + 1);
  }
  if (std::ssize(rows) != entries) refuse("the rows hold {} entries, not {}", rows.size(), entries);
  const int cols = entries == 0 ? 0 : *std::max_element(ja, ja + entries);
  const ops::CooEntries coo{.type = type,
                            .index_base = 1,
                            .rows = matrix.rows,
                            .cols = std::max(cols, 0),
                            .count = entries,
                            .row_indices = rows.data(),
                            .col_indices = ja,
                            .values = val,
                            .on_host = true,
                            .hack_size = matrix.hack_size};
  matrix.hll = std::make_unique<ops::HllMatrix>(context(), coo, nullptr);
  matrix.cols = cols;
  matrix.entries = entries;
}

template <class T>
void write(Matrix& matrix, Type type, const T* val, const int* ja, const int* hack_offsets,
           const int* irn) {
  std::vector<int> columns;
  std::vector<T> values;
  for (int row = 0; row < matrix.rows; ++row) {
    for (int64_t t = 0; t < irn[row]; ++t) {
      const int64_t slot =
          hack_offsets[row / matrix.hack_size] + t * matrix.hack_size + row % matrix.hack_size;
      columns.push_back(ja[within(slot, 0, matrix.slots - 1, "a slot")]);
      values.push_back(val[slot]);
    }
  }
  convert(matrix, type, irn, static_cast<int>(columns.size()), columns.data(), values.data());
}

void read(const Matrix& matrix, const ops::HllArrays& arrays) {
  const int64_t slots = matrix.hll->slots();
  if (slots > matrix.slots)
    refuse("the matrix has {} slots, but was announced with {}", slots, matrix.slots);
  matrix.hll->read(context(), arrays, nullptr);
}

void multiply(const Matrix& matrix, std::complex<double> alpha, void* x_handle,
              std::complex<double> beta, void* y_handle) {
  const MultiVector& x = required(static_cast<MultiVector*>(x_handle), "x");
  const MultiVector& y = required(static_cast<MultiVector*>(y_handle), "y");
  if (x.size < matrix.cols || y.size < matrix.rows) {
    refuse("x of {} and y of {} are too short for {} x {}", x.size, y.size, matrix.rows,
           matrix.cols);
  }
  matrix.hll->multiply(context(), alpha, x.data, beta, y.data, nullptr);
}

}  // namespace
}  // namespace smmforge::psblas

int FallocHllDevice(void** matrix, unsigned hack_size, unsigned rows, unsigned entries,
                    unsigned slots, unsigned /*element_type*/, unsigned first_index) {
  using namespace smmforge;
  return psblas::code_of(__func__, [&] {
    required(matrix, "matrix") = nullptr;
    if (first_index != 1) fail(Code::kUnavailable, "the first index must be 1");
    *matrix = new psblas::Matrix{within(hack_size, 1, INT32_MAX, "the hack size"),
                                 within(rows, 0, INT32_MAX, "the number of rows"),
                                 within(entries, 0, INT32_MAX, "the number of entries"),
                                 within(slots, 0, INT32_MAX, "the padded size")};
  });
}

void freeHllDevice(void* matrix) { delete static_cast<smmforge::psblas::Matrix*>(matrix); }

int getHllDeviceParams(void* matrix, int* hack_size, int* rows, int* entries, int* slots,
                       int* hacks, int* first_index, int* mean_row_length) {
  using namespace smmforge::psblas;
  return code_of(__func__, [&] {
    const Matrix& m = matrix_at(matrix);
    *hack_size = m.hack_size;
    *rows = m.rows;
    *entries = m.entries;
    *slots = m.slots;
    *hacks = m.rows == 0 ? 0 : (m.rows - 1) / m.hack_size + 1;
    *first_index = 1;
    *mean_row_length = m.rows == 0 || m.entries == 0 ? 0 : (m.entries - 1) / m.rows + 1;
  });
}

#define SMMFORGE_DEFINE_HLG(T, type)                                                               \
  int psiCopyCooToHlg##T(int rows, int /*cols*/, int entries, int hack_size, int /*hacks*/,        \
                         int slots, int* irn, int* /*hack_offsets*/, int* /*idisp*/, int* ja,      \
                         smmforge::psblas::T* val, void* matrix) {                                 \
    using namespace smmforge::psblas;                                                              \
    return code_of(__func__, [&] {                                                                 \
      Matrix made{hack_size, rows, entries, slots};                                                \
      convert(made, type, irn, entries, ja, val);                                                  \
      matrix_at(matrix) = std::move(made);                                                         \
    });                                                                                            \
  }                                                                                                \
  int writeHllDevice##T(void* matrix, smmforge::psblas::T* val, int* ja, int* hack_offsets,        \
                        int* irn, int* /*idiag*/) {                                                \
    using namespace smmforge::psblas;                                                              \
    return code_of(__func__, [&] { write(matrix_at(matrix), type, val, ja, hack_offsets, irn); }); \
  }                                                                                                \
  int readHllDevice##T(void* matrix, smmforge::psblas::T* val, int* ja, int* hack_offsets,         \
                       int* irn, int* idiag) {                                                     \
    using namespace smmforge::psblas;                                                              \
    return code_of(__func__, [&] {                                                                 \
      read(filled(matrix, type), {.row_lengths = irn,                                              \
                                  .hack_offsets = hack_offsets,                                    \
                                  .diagonals = idiag,                                              \
                                  .columns = ja,                                                   \
                                  .values = val});                                                 \
    });                                                                                            \
  }                                                                                                \
  int spmvHllDevice##T(void* matrix, smmforge::psblas::T alpha, void* x, smmforge::psblas::T beta, \
                       void* y) {                                                                  \
    using namespace smmforge::psblas;                                                              \
    return code_of(__func__, [&] {                                                                 \
      multiply(filled(matrix, type), smmforge::scalar_at(&alpha, type, 1), x,                      \
               smmforge::scalar_at(&beta, type, 0), y);                                            \
    });                                                                                            \
  }
SMMFORGE_DEFINE_HLG(Float, smmforge::Type::kF32)
SMMFORGE_DEFINE_HLG(Double, smmforge::Type::kF64)
SMMFORGE_DEFINE_HLG(FloatComplex, smmforge::Type::kC64)
SMMFORGE_DEFINE_HLG(DoubleComplex, smmforge::Type::kC128)

// The C entry points that read a matrix's elements, or treat each element by itself.
#include "runtime/api/matrix_call.hpp"
#include "runtime/ops/matrix/elements.hpp"

namespace smmforge {
namespace {

std::vector<ops::Number> numbers_at(const void* array, Type type, int64_t count) {
  std::vector<ops::Number> numbers(array != nullptr ? count : 0);
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = scalar_at(static_cast<const char*>(array) + i * size_of(type), type, 1);
  return numbers;
}

void store_numbers(const std::vector<ops::Number>& numbers, Type type, void* array) {
  if (numbers.empty()) return;
  char* next = &required(static_cast<char*>(array), "values");
  with_type(type, [&]<class T>(T) {
    for (const ops::Number number : numbers) {
      const T element = narrowed<T>(number);
      std::memcpy(next, &element, sizeof element);
      next += sizeof element;
    }
  });
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_matrix_block(const smmforge_matrix* matrix, int64_t row, int64_t col,
                                      void* values, int32_t* present) {
  using namespace smmforge;
  return MatrixCall::run("block", {matrix}, {}, [&](MatrixCall& call) {
    const ops::Matrix& value = value_of(matrix, "matrix");
    call.agree_on(row, col);
    const auto block = call.grid() != nullptr ? call.grid()->block_of(value, row, col)
                                              : ops::block_of(value, row, col);
    const size_t length = static_cast<size_t>(value.row_sizes()[row]) * value.col_sizes()[col];
    store_numbers(block.value_or(std::vector<ops::Number>(length)), value.type(), values);
    if (present != nullptr) *present = block ? 1 : 0;
  });
}

smmforge_status smmforge_matrix_diagonal(const smmforge_matrix* matrix, void* values) {
  using namespace smmforge;
  return MatrixCall::run("diagonal", {matrix}, {}, [&](MatrixCall& call) {
    const ops::Matrix& value = value_of(matrix, "matrix");
    store_numbers(
        call.grid() != nullptr ? call.grid()->diagonal_of(value) : ops::diagonal_of(value),
        value.type(), values);
  });
}

smmforge_status smmforge_matrix_multiply_elements(const smmforge_matrix* x,
                                                  const smmforge_matrix* y,
                                                  smmforge_matrix** result) {
  using namespace smmforge;
  return MatrixCall::run("multiply_elements", {x, y}, {result}, [&](MatrixCall& call) {
    const ops::Matrix first = call.operand(x, "x");
    const ops::Matrix second = call.operand(y, "y");
    call.give(result, call.grid() != nullptr ? call.grid()->elementwise_product(first, second)
                                             : ops::elementwise_product(first, second));
  });
}

smmforge_status smmforge_matrix_scale(const smmforge_matrix* matrix, const void* left,
                                      const void* right, smmforge_matrix** result) {
  using namespace smmforge;
  return MatrixCall::run("scale", {matrix}, {result}, [&](MatrixCall& call) {
    const ops::Matrix& value = value_of(matrix, "matrix");
    const std::vector<ops::Number> of_rows = numbers_at(left, value.type(), value.rows());
    const std::vector<ops::Number> of_cols = numbers_at(right, value.type(), value.cols());
    call.agree_on(of_rows.size(), of_rows, of_cols);
    call.give(result, call.grid() != nullptr ? call.grid()->scaled(value, of_rows, of_cols)
                                             : ops::scaled(value, of_rows, of_cols));
  });
}

smmforge_status smmforge_matrix_convert(const smmforge_matrix* matrix, int32_t type,
                                        smmforge_matrix** result) {
  using namespace smmforge;
  return MatrixCall::run("convert", {matrix}, {result}, [&](MatrixCall& call) {
    call.agree_on(type);
    call.give(result, ops::converted(value_of(matrix, "matrix"), checked_type(type)));
  });
}

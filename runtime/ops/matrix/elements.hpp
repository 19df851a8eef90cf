// Reading a matrix's elements, and operations that treat each element by itself.
#pragma once

#include <optional>

#include "runtime/ops/matrix/matrix.hpp"

namespace smmforge::ops {

// The block in that block row and block column, column-major, or nothing if it is absent. It may be
// the mirror image of a stored one.
std::optional<std::vector<Number>> block_of(const Matrix& matrix, int64_t row, int64_t col);

// The elements (i, i) of a matrix whose rows and columns are cut alike.
std::vector<Number> diagonal_of(const Matrix& matrix);

// The matrix in another type. A real type takes the real part. A real symmetric matrix becomes
// Hermitian in a complex type, and a Hermitian one becomes symmetric in a real type.
Matrix converted(const Matrix& matrix, Type type);

constexpr Type in_doubles(Type type) { return is_complex(type) ? Type::kC128 : Type::kF64; }

// The type in which two operands meet: the complex one, if the other is its real counterpart.
// Operands of different precisions are refused.
Type common_type(Type x, Type y);

// The symmetry that the elementwise product of two such matrices has.
Symmetry elementwise_symmetry(const Matrix& x, const Matrix& y);

// The elementwise product, without the blocks that are all zeros.
Matrix elementwise_product(const Operand& x, const Operand& y);

// diag(left) * matrix * diag(right). The factors are in host memory, and an empty list stands for
// ones.
Matrix scaled(const Matrix& matrix, std::span<const Number> left, std::span<const Number> right);

// The symmetry of that result. It is the matrix's own where the two lists mirror each other.
Symmetry scaled_symmetry(const Matrix& matrix, std::span<const Number> left,
                         std::span<const Number> right);

}  // namespace smmforge::ops

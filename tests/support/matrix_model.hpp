// DBCSR's rules for matrices, written out with plain loops on the host. It shares no code with the
// library.
#pragma once

#include <complex>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "generator/core/type.hpp"
#include "smmforge.h"

namespace smmforge::test::model {

using Number = std::complex<double>;

struct Block {
  Block(int height, int width) : rows(height), cols(width), values(size_t{1} * height * width) {}

  Number& at(int i, int j) { return values[i + j * rows]; }
  Number at(int i, int j) const { return values[i + j * rows]; }
  double norm() const;

  int rows;
  int cols;
  std::vector<Number> values;
  double slack = 0;  // how far off a right result may be, in that norm
};

struct Matrix {
  Type type = Type::kF64;
  smmforge_symmetry symmetry = SMMFORGE_GENERAL;
  std::vector<int> row_sizes;
  std::vector<int> col_sizes;
  std::map<std::pair<int, int>, Block> blocks = {};  // that are stored

  Block& block(int row, int col);  // zeros, if it was absent

  // op(this) as a general matrix.
  Matrix whole(int op = SMMFORGE_OP_NONE) const;

  // As one block.
  Block dense() const;
};

// What rounding may add, as a share of the terms' norms.
double rounding(Type type);

struct Product {
  Number alpha = 1;
  Number beta = 0;
  const Matrix* c = nullptr;
  smmforge_multiply_options options{sizeof options};  // its scalars are not read
};

struct Result {
  Matrix matrix;  // before the small blocks are dropped
  double flops = 0;
  bool is_close_call = false;  // rounding could make the filter decide otherwise
};

Result multiply(const Matrix& a, const Matrix& b, const Product& product);

struct Term {
  Number factor;
  const Matrix* matrix;
  int op;
};

Matrix sum(const std::vector<Term>& terms, Number shift, smmforge_symmetry symmetry);

// The first block in which `got` is not `expected` less its blocks under `filter`; empty if none.
std::string difference(const Matrix& got, const Matrix& expected, double filter = 0);

}  // namespace smmforge::test::model

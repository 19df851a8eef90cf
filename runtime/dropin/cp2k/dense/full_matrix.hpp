// A full matrix of CP2K's, which is block-cyclic over its ranks.
#pragma once

#include "runtime/dropin/cp2k/dense/part.hpp"
#include "runtime/dropin/cp2k/host/descriptor.hpp"

namespace smmforge::cp2k {

// A rectangle of a matrix. It counts from 0.
struct Window {
  int rows;
  int cols;
  int first_row = 0;
  int first_col = 0;

  bool operator==(const Window&) const = default;
};

// Fails if CP2K lacks a procedure that reads full matrices.
void require_full_matrices();

class FullMatrix {
 public:
  // The type is f64 for a cp_fm_type and c128 for a cp_cfm_type.
  FullMatrix(void* address, Type type);

  int rows() const { return rows_; }
  int cols() const { return cols_; }

  // Refuses a matrix that is not square.
  int side() const;

  // With a triangle, a result is written only there, and the rest of an input is not defined. A
  // window that is empty or reaches outside the matrix is refused.
  SharedPart part(Window window, std::optional<Triangle> only = {}) const;
  SharedPart whole() const { return part({rows_, cols_}); }
  SharedPart triangle(int side, Triangle only) const { return part({side, side}, only); }

 private:
  friend class FullPart;

  Type type_;
  int rows_ = 0;
  int cols_ = 0;
  std::span<const int> own_rows_;  // They ascend, and count from 1.
  std::span<const int> own_cols_;
  double* data_ = nullptr;
  int64_t stride_ = 0;  // in elements
  MpiHandle communicator_ = 0;
};

}  // namespace smmforge::cp2k

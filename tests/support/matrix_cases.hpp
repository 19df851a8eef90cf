// Random matrices of the model, and their way into the library and back through the C API.
#pragma once

#include "smmforge.hpp"
#include "tests/support/device_vector.hpp"
#include "tests/support/matrix_model.hpp"
#include "tuning/data/array.hpp"

namespace smmforge::test {

using MatrixHandle = std::shared_ptr<smmforge_matrix>;

// Calls make(smmforge_matrix**), and throws if that fails.
template <class Make>
MatrixHandle matrix_from(const Make& make) {
  smmforge_matrix* made = nullptr;
  check(make(&made));
  return {made, smmforge_matrix_destroy};
}

std::vector<char> bytes_of(const std::vector<model::Number>& numbers, Type type);
std::vector<model::Number> numbers_in(const std::vector<char>& bytes, Type type);

MatrixHandle multiplied(const MatrixHandle& a, const MatrixHandle& b, const MatrixHandle& c = {},
                        const model::Product& product = {},
                        smmforge_multiply_report* report = nullptr);

// Bytes in host or device memory.
class Placed {
 public:
  Placed(const Device& device, std::vector<char> bytes, int memory);

  template <class T>
  Placed(const Device& device, const std::vector<T>& values, int memory)
      : Placed(device,
               std::vector<char>(reinterpret_cast<const char*>(values.data()),
                                 reinterpret_cast<const char*>(values.data() + values.size())),
               memory) {}

  template <class T = void>
  T* get() {
    return reinterpret_cast<T*>(on_device_ ? on_device_->get() : on_host_.data());
  }

  std::vector<char> read() const { return on_device_ ? on_device_->read() : on_host_; }

 private:
  std::vector<char> on_host_;
  std::optional<DeviceVector<char>> on_device_;
};

// A dense array with random strides, NaNs between its elements, and a random kind of memory.
class StridedArray {
 public:
  StridedArray(const Device& device, Random& random, Type type, const model::Block& values);

  const smmforge_dense* view() const { return &view_; }
  model::Block read() const;  // throws if a gap was written

 private:
  Type type_;
  model::Block shape_;
  smmforge_dense view_{sizeof view_};
  std::optional<Placed> bytes_;
};

class MatrixCases {
 public:
  MatrixCases(const Context& context, const Device& device, uint64_t seed)
      : random(seed), context_(context), device_(device) {}

  // Of a type, each part exact in single precision.
  model::Number number(Type type);

  // The blocks' norms fall by up to `decades` powers of ten.
  model::Matrix matrix(Type type, int symmetry, const std::vector<int>& row_sizes,
                       const std::vector<int>& col_sizes, double fill, int decades = 0);

  // Each picks a random one of the ways there are.
  MatrixHandle upload(const model::Matrix& matrix);
  model::Matrix download(const MatrixHandle& matrix);

  Random random;

 private:
  smmforge_block_csr random_format();

  // Of blocks with these lengths, in any order and with gaps. The last is the whole length.
  std::vector<int64_t> random_offsets(const std::vector<int64_t>& lengths, bool packed);

  const Context& context_;
  const Device& device_;
};

}  // namespace smmforge::test

// Reads an array's description from a DLPack capsule or a buffer.
#include <nanobind/ndarray.h>

#include <array>
#include <span>
#include <string_view>

#include "binding.hpp"

namespace smmforge::python {
namespace {

using Kind = nb::dlpack::dtype_code;

constexpr int kMostAxes = 64;

// DLPack's DLManagedTensorVersioned. The older DLManagedTensor starts with its tensor.
struct Versioned {
  uint32_t major;
  uint32_t minor;
  void* manager;
  void (*deleter)(Versioned*);
  uint64_t flags;
  nb::dlpack::dltensor tensor;
};

constexpr uint64_t kReadOnly = 1;
constexpr uint64_t kCopied = 2;  // writing would not reach the caller's array

class HeldBuffer {
 public:
  HeldBuffer(nb::handle array, int wanted) {
    if (PyObject_GetBuffer(array.ptr(), &view_, wanted) != 0) throw nb::python_error();
  }
  HeldBuffer(const HeldBuffer&) = delete;
  HeldBuffer& operator=(const HeldBuffer&) = delete;
  ~HeldBuffer() { PyBuffer_Release(&view_); }

  const Py_buffer* operator->() const { return &view_; }

 private:
  Py_buffer view_{};
};

nb::str type_name(nb::dlpack::dtype type) {
  constexpr std::array kKinds{"int", "uint", "float", "unknown", "bfloat", "complex", "bool"};
  const bool known = type.lanes == 1 && type.code < kKinds.size();
  return nb::str((kKinds[known ? type.code : 3] + std::to_string(type.bits)).c_str());
}

nb::object tuple_of(std::span<const int64_t> values) {
  auto tuple = nb::steal(PyTuple_New(std::ssize(values)));
  if (!tuple) throw nb::python_error();
  for (size_t i = 0; i < values.size(); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(values[i]).release().ptr());
  return tuple;
}

// The address, the type's name, shape, strides, size, "C", "F" or "" for the order, and whether it
// is read-only.
nb::tuple described(const nb::dlpack::dltensor& tensor, bool read_only) {
  const int axes = tensor.ndim;
  std::array<int64_t, kMostAxes> strides;
  int64_t size = 1;
  bool by_rows = true;
  for (int axis = axes - 1; axis >= 0; size *= tensor.shape[axis--]) {
    strides.at(axis) = tensor.strides != nullptr ? tensor.strides[axis] : size;
    by_rows = by_rows && (tensor.shape[axis] == 1 || strides[axis] == size);
  }
  bool by_columns = true;
  for (int64_t axis = 0, step = 1; axis < axes; step *= tensor.shape[axis++])
    by_columns = by_columns && (tensor.shape[axis] == 1 || strides[axis] == step);
  const char* order = by_rows || size == 0 ? "C" : (by_columns ? "F" : "");
  return nb::make_tuple(reinterpret_cast<Address>(tensor.data) + tensor.byte_offset,
                        type_name(tensor.dtype), tuple_of({tensor.shape, size_t(axes)}),
                        tuple_of({strides.data(), size_t(axes)}), size, order, read_only);
}

Kind kind_of(std::string_view format) {
  if (format.find('Z') != std::string_view::npos) return Kind::Complex;
  if (format.find_first_of("efdg") != std::string_view::npos) return Kind::Float;
  return format.find_first_of("bhilq") != std::string_view::npos ? Kind::Int : Kind::UInt;
}

nb::tuple describe_buffer(nb::handle array, const char* name) {
  const HeldBuffer buffer(array, PyBUF_RECORDS_RO);
  std::array<int64_t, kMostAxes> shape;
  std::array<int64_t, kMostAxes> strides;
  for (int axis = 0; axis < buffer->ndim; ++axis) {
    shape.at(axis) = buffer->shape[axis];
    strides.at(axis) = buffer->strides[axis] / buffer->itemsize;
    if (shape[axis] > 1 && buffer->strides[axis] % buffer->itemsize != 0)
      refuse("{} is not contiguous, and its strides are not whole elements", name);
  }
  const nb::dlpack::dtype type{static_cast<uint8_t>(kind_of(buffer->format)),
                               static_cast<uint8_t>(8 * buffer->itemsize), 1};
  return described({buffer->buf, {}, buffer->ndim, type, shape.data(), strides.data(), 0},
                   buffer->readonly != 0);
}

// A capsule is not consumed, so it holds the memory for as long as it lasts.
nb::tuple describe(nb::handle exported, const char* name) {
  if (!PyCapsule_CheckExact(exported.ptr())) return describe_buffer(exported, name);
  const auto inside = [&](const char* kind) {
    return PyCapsule_IsValid(exported.ptr(), kind) != 0 ? PyCapsule_GetPointer(exported.ptr(), kind)
                                                        : nullptr;
  };
  if (const auto* old = static_cast<nb::dlpack::dltensor*>(inside("dltensor")))
    return described(*old, false);
  const auto* managed = static_cast<Versioned*>(inside("dltensor_versioned"));
  if (managed == nullptr || managed->major != 1) refuse("{} gave no capsule of DLPack 1", name);
  return described(managed->tensor, (managed->flags & (kReadOnly | kCopied)) != 0);
}

}  // namespace

void define_arrays(nb::module_& module) {
  module.def("describe", describe);
  module.def("address", [](nb::handle array) {
    return reinterpret_cast<Address>(HeldBuffer(array, PyBUF_STRIDES)->buf);
  });
}

}  // namespace smmforge::python

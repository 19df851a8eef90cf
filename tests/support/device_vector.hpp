// An array in a device's memory, used on the default stream.
#pragma once

#include "runtime/backends/device.hpp"

namespace smmforge::test {

template <class T>
class DeviceVector {
 public:
  DeviceVector(const Device& device, const std::vector<T>& values)
      : device_(device),
        size_(values.size()),
        data_(static_cast<T*>(
            device.allocate(Space::kDevice, std::max<size_t>(size_, 1) * sizeof(T)))) {
    device.copy(Direction::kToDevice, data_, values.data(), size_ * sizeof(T), nullptr);
    device.synchronize();
  }
  DeviceVector(const DeviceVector&) = delete;
  ~DeviceVector() { device_.release(Space::kDevice, data_); }

  T* get() const { return data_; }

  std::vector<T> read() const {
    std::vector<T> values(size_);
    device_.copy(Direction::kToHost, values.data(), data_, size_ * sizeof(T), nullptr);
    device_.synchronize();
    return values;
  }

 private:
  const Device& device_;
  size_t size_;
  T* data_;
};

}  // namespace smmforge::test

#include <sys/sysinfo.h>

#include <cstdlib>
#include <cstring>

#include "generator/core/error.hpp"
#include "runtime/backends/device.hpp"

namespace smmforge {
namespace {

class HostDevice final : public Device {
 public:
  explicit HostDevice(Isa limit) : info_(host_cpu(limit)) {}

  const DeviceInfo& info() const override { return info_; }

  MemoryInfo memory() const override {
    struct sysinfo machine {};
    sysinfo(&machine);
    return {machine.freeram * machine.mem_unit, machine.totalram * machine.mem_unit};
  }

  uint64_t bind() const override { return 0; }
  void synchronize() const override {}

  void* allocate(Space /*space*/, size_t bytes) const override {
    void* pointer = nullptr;
    if (posix_memalign(&pointer, 256, bytes) != 0) {
      fail(Code::kOutOfMemory, "out of memory: cannot allocate {} bytes of host memory", bytes);
    }
    return pointer;
  }

  void release(Space /*space*/, void* pointer) const override { std::free(pointer); }

  void copy(Direction /*direction*/, void* to, const void* from, size_t bytes,
            Stream /*stream*/) const override {
    if (bytes > 0) std::memmove(to, from, bytes);
  }

  void clear(void* pointer, size_t bytes, Stream /*stream*/) const override {
    if (bytes > 0) std::memset(pointer, 0, bytes);
  }

  std::pair<int, int> priorities() const override { return {0, 0}; }
  Stream create_stream(int /*priority*/) const override { return nullptr; }
  void destroy_stream(Stream /*stream*/) const override {}
  void await_stream(Stream /*stream*/) const override {}
  void order_after(Stream /*stream*/, Event /*event*/) const override {}

  Event create_event() const override { return nullptr; }
  void destroy_event(Event /*event*/) const override {}
  void record(Event /*event*/, Stream /*stream*/) const override {}
  bool has_happened(Event /*event*/) const override { return true; }
  void await_event(Event /*event*/) const override {}

 private:
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Device> open_host(Isa limit) { return std::make_unique<HostDevice>(limit); }

}  // namespace smmforge

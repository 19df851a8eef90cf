#include "tuning/bench/peer.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "generator/core/error.hpp"
#include "tuning/data/stack.hpp"

// The bench stands in for DBCSR, and keeps no timers.
void c_dbcsr_timeset(const char** /*name*/, const int* /*length*/, int* handle) { *handle = 0; }
void c_dbcsr_timestop(const int* /*handle*/) {}

#define SMMFORGE_CALL_PEER(function, ...)                                             \
  if (reinterpret_cast<decltype(&(function))>(symbol(#function))(__VA_ARGS__) != 0) { \
    fail(Code::kDeviceError, "{} failed in {}", #function, name_);                    \
  }

namespace smmforge {
namespace {

// A bare name that is a file here means that file, not one on the loader's path.
void* open_peer(const std::string& file) {
  std::error_code ignored;
  const bool here = std::filesystem::exists(file, ignored);
  void* library = dlopen((here ? std::filesystem::absolute(file).string() : file).c_str(),
                         RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) refuse("cannot load {}: {}", file, dlerror());
  return library;
}

}  // namespace

Peer::Peer(const std::string& file, bool on_gpu)
    : name_(std::filesystem::path(file).filename()),
      on_gpu_(on_gpu),
      library_(open_peer(file)),
      process_(reinterpret_cast<decltype(process_)>(symbol("libsmm_acc_process"))),
      transpose_(reinterpret_cast<decltype(transpose_)>(dlsym(library_, "libsmm_acc_transpose"))),
      norms_(reinterpret_cast<decltype(norms_)>(dlsym(library_, "c_calculate_norms"))) {
  activate();
  SMMFORGE_CALL_PEER(c_dbcsr_acc_init)
  SMMFORGE_CALL_PEER(c_dbcsr_acc_stream_create, &stream_, "bench", -1)
}

Peer::~Peer() {
  quietly([&] {
    SMMFORGE_CALL_PEER(c_dbcsr_acc_stream_destroy, stream_)
    SMMFORGE_CALL_PEER(c_dbcsr_acc_finalize)
  });
}

void Peer::activate() const { SMMFORGE_CALL_PEER(c_dbcsr_acc_set_active_device, 0) }

void* Peer::symbol(const char* name) const {
  void* found = dlsym(library_, name);
  if (found == nullptr) refuse("{} lacks {} of DBCSR's accelerator interface", name_, name);
  return found;
}

size_t Peer::free_bytes() const {
  MemoryInfo memory{};
  SMMFORGE_CALL_PEER(c_dbcsr_acc_dev_mem_info, &memory.free, &memory.total)
  return memory.free;
}

void* Peer::allocate(size_t bytes) const {
  void* pointer = nullptr;
  SMMFORGE_CALL_PEER(c_dbcsr_acc_dev_mem_allocate, &pointer, bytes)
  return pointer;
}

void Peer::release(void* pointer) const {
  SMMFORGE_CALL_PEER(c_dbcsr_acc_dev_mem_deallocate, pointer)
}

void Peer::copy(Direction direction, void* to, const void* from, size_t bytes) const {
  if (direction == Direction::kToDevice) {
    SMMFORGE_CALL_PEER(c_dbcsr_acc_memcpy_h2d, from, to, bytes, stream_)
  } else if (direction == Direction::kToHost) {
    SMMFORGE_CALL_PEER(c_dbcsr_acc_memcpy_d2h, from, to, bytes, stream_)
  } else {
    SMMFORGE_CALL_PEER(c_dbcsr_acc_memcpy_d2d, from, to, bytes, stream_)
  }
}

void Peer::synchronize() const { SMMFORGE_CALL_PEER(c_dbcsr_acc_stream_sync, stream_) }

bool Peer::process(std::span<const int32_t> host_stack, const int32_t* stack,
                   const smm::Shape& shape, bool uniform, const void* a, const void* b,
                   void* c) const {
  const int count = static_cast<int>(host_stack.size()) / dbcsr::kHostEntryInts;
  const int status =
      process_(host_stack.data(), stack, count, dbcsr::datatype_of(shape.type), a, b, c, shape.m,
               shape.n, shape.k, kDbcsrTransposeLimit, uniform ? 1 : 0, stream_, stream_);
  if (status > 0 && status != dbcsr::kUntuned) {
    fail(Code::kDeviceError, "libsmm_acc_process returned {} in {}", status, name_);
  }
  return status >= 0;
}

bool Peer::transpose(const int32_t* offsets, int count, void* data, Type type, int rows,
                     int cols) const {
  return transpose_ != nullptr && std::max(rows, cols) <= kDbcsrTransposeLimit &&
         transpose_(offsets, 0, count, data, dbcsr::datatype_of(type), rows, cols,
                    kDbcsrTransposeLimit, stream_) == 0;
}

bool Peer::norms(const void* data, Type type, int count, const int32_t* offsets,
                 const int32_t* lengths, float* norms) const {
  return norms_ != nullptr && type == Type::kF64 &&
         norms_(static_cast<const double*>(data), count, offsets, lengths, norms, stream_) == 0;
}

}  // namespace smmforge

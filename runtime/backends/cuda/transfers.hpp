// Does large copies between pageable host memory and a GPU. One core copies a sixth of what the
// link carries, so several threads each pass their share through two pinned pages: they fill or
// empty one while the other is on the link.
#pragma once

#include "generator/cpu/thread_pool.hpp"
#include "runtime/backends/backend.hpp"
#include "runtime/backends/cuda/driver.hpp"

namespace smmforge {

class Transfers {
 public:
  explicit Transfers(int threads) : pool_(std::min(threads, kMostCopiers)) {}

  // These implement Backend::gather and Backend::download.
  void gather(void* to, size_t items, size_t item_bytes, const Fill& fill, CUstream stream);
  void download(void* to, const void* from, size_t bytes, CUstream stream);

 private:
  static constexpr int kMostCopiers = 12;

  ThreadPool pool_;
};

// These implement Backend::synchronize and Backend::receive.
void synchronize_stream(CUstream stream);
void receive_from_gpu(void* to, size_t bytes, const Launch& launch, CUstream stream);

}  // namespace smmforge

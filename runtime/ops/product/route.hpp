// A way to run a planned product, and what its makers share.
#pragma once

#include "chores/arguments.cuh"
#include "runtime/ops/context.hpp"
#include "runtime/ops/product/block_pattern.hpp"

namespace smmforge::plan {

// What a plan is made from. It lasts only while the plan is made.
struct Request {
  Backend& backend;
  Stream stream;
  Type type;
  double filter;  // 0 for none
  BlockPattern a;
  BlockPattern b;
  BlockPattern a_cols = a.transposed();
};

// The arguments of one run.
struct Run {
  const ops::Context& context;
  Stream stream;
  const void* a;
  const void* b;
  void* c;
  kernel::patch::Scaling scaling;
  char* workspace;

  template <class T = void>
  T* scratch(size_t offset) const {
    return static_cast<T*>(static_cast<void*>(workspace + offset));
  }
};

// Arrays in the back end's memory, which go together.
class Storage {
 public:
  Storage(const Request& request, Life life)
      : backend_(&request.backend), stream_(request.stream), life_(life) {}

  template <class T>
  T* room_for(size_t count) {
    bytes_ += count * sizeof(T);
    return buffers_.emplace_back(backend_->allocate(count * sizeof(T), life_, stream_))
        .template as<T>();
  }

  template <class T>
  T* copy_of(const std::vector<T>& values) {
    bytes_ += values.size() * sizeof(T);
    return buffers_.emplace_back(backend_->copy_of(values, life_, stream_)).template as<T>();
  }

  size_t bytes() const { return bytes_; }

 private:
  Backend* backend_;
  Stream stream_;
  Life life_;
  std::vector<Buffer> buffers_;
  size_t bytes_ = 0;
};

// Hands out the parts of a run's workspace.
class Workspace {
 public:
  static constexpr size_t kAlignment = 256;

  size_t take(size_t bytes) {
    bytes = kernel::round_up(bytes, kAlignment);
    return (bytes_ += bytes) - bytes;
  }
  size_t bytes() const { return bytes_; }

 private:
  size_t bytes_ = 0;
};

class Route {
 public:
  explicit Route(const Request& request) : kept(request, Life::kKept) {}
  virtual ~Route() = default;

  virtual smmforge_route kind() const = 0;
  virtual Source run(const Run& run) const = 0;

  Storage kept;
  Workspace workspace;
};

// Compiles the problems side by side, and waits for them.
inline void prepare_all(const Request& request, const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) request.backend.announce(problem, request.stream);
  for (auto next = problems.rbegin(); next != problems.rend(); ++next)
    request.backend.prepare(*next, request.stream);
}

}  // namespace smmforge::plan

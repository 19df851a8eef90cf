// A back end runs any family's kernels, on a GPU or on the CPU, and owns the memory that they use.
// Every function may be called from any thread.
#pragma once

#include <functional>
#include <memory>

#include "generator/core/type.hpp"
#include "runtime/core/params/choice.hpp"

namespace smmforge {

class Blas;
class Fft;
class Lapack;
struct CostModel;

// On a GPU this is a CUstream. The CPU back end ignores it.
using Stream = void*;

enum class Lifetime {
  // The buffer is used and freed on one stream. It may be freed before the stream has caught up.
  kCall,
  // The buffer is freed on own_stream(). Its owner may outlive a reset of the device.
  kOwnStream,
};

// Owns memory that a back end's kernels can use.
class Buffer {
 public:
  struct Release {
    void (*function)(void* pointer, void* where);
    void* where;
    void operator()(void* pointer) const { function(pointer, where); }
  };

  Buffer() = default;
  Buffer(void* pointer, Release release) : memory_(pointer, release) {}

  template <class T = void>
  T* as() const {
    return static_cast<T*>(memory_.get());
  }

 private:
  std::unique_ptr<void, Release> memory_{nullptr, {}};
};

// Records which of the callers' streams use memory of Lifetime::kOwnStream. Its destructor waits
// for the calls that were recorded and for nothing else. A graph that has captured such a call
// keeps the memory alive.
class UsageTracker {
 public:
  virtual ~UsageTracker() = default;

  // When a scope ends, everything that is queued on its stream counts as using the memory.
  class Scope {
   public:
    Scope(UsageTracker& tracker, Stream stream) : tracker_(tracker), stream_(stream) {}
    Scope(const Scope&) = delete;
    ~Scope() { tracker_.record(stream_); }

   private:
    UsageTracker& tracker_;
    Stream stream_;
  };

 private:
  virtual void record(Stream /*stream*/) noexcept {}
};

// Writes `count` items to host memory, starting with item number `first`.
using Fill = std::function<void(void* to, size_t first, size_t count)>;

using Launch = std::function<void(void* place)>;

class Backend {
 public:
  virtual ~Backend() = default;

  template <class Arguments>
  ParameterSource launch(const TypedProblem<Arguments>& problem,
                         const std::type_identity_t<Arguments>& args, Stream stream) {
    return erased_launch(problem, &args, stream);
  }

  virtual ParameterSource erased_launch(const Problem& problem, const void* args,
                                        Stream stream) = 0;

  // Waits until the problem's specialised kernels are ready on the stream's device, and returns the
  // one that serves long calls from then on.
  virtual Choice prepare(const Problem& problem, Stream stream) = 0;

  // Starts compiling that kernel in the background, so that several can be compiled at once.
  virtual void start_compiling(const Problem& problem, Stream stream) = 0;

  // Returns what prepare() will return if the compile succeeds, without starting a compile.
  virtual Choice choose(const Problem& problem, Stream stream) = 0;

  // Returns the cost model of a product's routes on the stream's device, or null if there is none.
  virtual const CostModel* route_model(Stream /*stream*/) { return nullptr; }

  // Returns the vendor's library for dense products, or null if this back end never has one.
  virtual Blas* blas() { return nullptr; }

  // Returns the libraries for dense algebra and for Fourier transforms. They are opened at their
  // first use.
  virtual Lapack& lapack() = 0;
  virtual Fft& fft() = 0;

  // Returns the library's own stream on the same device. It lasts until the device is reset.
  virtual Stream own_stream(Stream stream) = 0;

  // From now on, freed memory is kept for reuse, up to half of the device's memory.
  virtual void keep_more_memory(Stream stream) = 0;

  // Waits for own_stream(), and gives memory that is kept for reuse back to the driver, until no
  // more than `most_bytes` of it are left.
  virtual void release_spare_memory(size_t most_bytes, Stream stream) = 0;

  // Describes the device. Its architecture is the one that kernels are compiled for.
  virtual DeviceInfo device(Stream stream) = 0;

  // Returns a number that differs between the CPU and each GPU, and changes when a GPU is reset.
  virtual uint64_t place(Stream stream) = 0;

  // Returns true if kernels can use the host's arrays as they are, without a copy.
  virtual bool uses_host_memory() const = 0;

  // Returns the alignment, in bytes, that kernels need of an array of this type.
  virtual size_t alignment_of(Type type) const = 0;

  // Returns the bytes from the pointer to the end of its allocation, or INT64_MAX if that is not
  // known.
  virtual int64_t bytes_from(const void* pointer, Stream stream) = 0;

  virtual Buffer allocate(size_t bytes, Lifetime lifetime, Stream stream) = 0;
  virtual std::unique_ptr<UsageTracker> track_usage(std::shared_ptr<const void> memory,
                                                    Stream stream) = 0;
  virtual void clear(void* pointer, size_t bytes, Stream stream) = 0;

  // Calls `fill` for all items before it returns. It is refused while the stream is being captured,
  // because a replay of the graph would not call `fill` again.
  virtual void upload(void* to, size_t items, size_t item_bytes, const Fill& fill,
                      Stream stream) = 0;

  // Does what upload() does, but is faster for many megabytes, because it calls `fill` on several
  // threads and in any order.
  virtual void gather(void* to, size_t items, size_t item_bytes, const Fill& fill,
                      Stream stream) = 0;

  // Copies from host memory. If that is pinnable it must not change until the stream has passed the
  // copy. Any other memory is done with when this returns.
  virtual void copy_in(void* to, const void* host, size_t bytes, Stream stream);

  // Allows host memory to be pinned, for as long as the result lives. copy_in() and download() then
  // pin the parts that they meet, and copy straight between those and the device.
  virtual std::shared_ptr<void> make_pinnable(void* /*host*/, size_t /*bytes*/, Stream /*stream*/) {
    return nullptr;
  }

  // Waits until the work that is queued on the stream is done. It is refused while the stream is
  // being captured.
  virtual void synchronize(Stream stream) = 0;

  // Copies to host memory, and waits as synchronize() does.
  virtual void download(void* to, const void* from, size_t bytes, Stream stream) = 0;

  // Gets a small result sooner than download() would. `launch` is given a place, and queues a
  // kernel that writes each of its 64-bit words once. This returns when they have arrived, which
  // may be before that kernel and those behind it have ended.
  virtual void receive(void* to, size_t /*bytes*/, const Launch& launch, Stream /*stream*/) {
    launch(to);
  }

  // Returns true if work on the stream goes into a graph instead of running.
  virtual bool is_capturing(Stream stream) = 0;

  // Returns a new buffer that holds a copy of host memory.
  Buffer copy_of(const void* host, size_t bytes, Lifetime lifetime, Stream stream);

  template <class T>
  Buffer copy_of(const std::vector<T>& values, Lifetime lifetime, Stream stream) {
    return copy_of(values.data(), values.size() * sizeof(T), lifetime, stream);
  }

  Buffer allocate_ints(int64_t count, Lifetime lifetime, Stream stream) {
    return allocate(count * sizeof(int), lifetime, stream);
  }
};

// The settings must outlive the back end.
std::unique_ptr<Backend> make_cpu_backend(const Settings& settings);
std::unique_ptr<Backend> make_cuda_backend(const Settings& settings);

}  // namespace smmforge

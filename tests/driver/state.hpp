// The stand-in driver's world. One lock guards all of it.
//
// Work on every stream goes into one queue and runs as late as it may, when the host waits for it.
// So a caller that reads a result or reuses a pinned buffer too early sees the wrong data.
#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tests/simt/guarded.hpp"

struct CUctx_st {
  int ordinal;
  int arch;
  unsigned long long id = 0;  // 0 until it is opened
  size_t used = 0;
  size_t peak = 0;
  size_t spare = 0;  // freed into the pool, and not yet given back
};

struct CUgraph_st {
  std::vector<std::function<void()>> steps;
  std::vector<std::shared_ptr<void>> owned;
};

struct CUstream_st {
  CUcontext context;
  unsigned long long id = 0;
  std::unique_ptr<CUgraph_st> capture = nullptr;
};

namespace standin {

struct Block {
  std::unique_ptr<smmforge::simt::Guarded> memory;
  CUcontext context;  // null for pinned memory
};

struct Planted {
  CUresult result;
  int spared;
  int times;
};

struct State {
  std::mutex mutex;
  int version = 0;
  int process = 0;
  size_t memory = 0;
  std::string machine;
  std::deque<CUctx_st> contexts;
  unsigned long long last_id = 0;
  std::map<const char*, Block> blocks;
  std::deque<std::function<void()>> queue;
  int captures = 0;
  CUresult fault = CUDA_SUCCESS;  // sticks, as on a GPU
  std::map<std::string, int, std::less<>> calls;
  std::map<std::string, Planted, std::less<>> failures;
  std::map<std::string, void*, std::less<>> functions;
};

State& state();

inline thread_local bool inside = false;
inline thread_local CUcontext current = nullptr;
inline thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

inline bool is_default(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

// An error if this thread may not allocate, load or wait just now.
CUresult may_disturb();

CUresult enqueue(CUstream stream, std::function<void()> step);
CUresult drain();

// Counts the call, and gives the failure that a test has planted for it.
std::optional<CUresult> intercept(const char* name);

// Offers `body`, a lambda with the signature that `Real` has, through cuGetProcAddress.
template <class Real>
struct Offer;

template <class... Args>
struct Offer<CUresult(Args...)> {
  template <class Body>
  static void as(const char* name, Body /*body*/) {
    static const char* const kept = name;
    CUresult (*const wrapped)(Args...) = [](Args... args) -> CUresult {
      const std::lock_guard lock(state().mutex);
      const std::unique_ptr<bool, void (*)(bool*)> leaving(&(inside = true),
                                                           [](bool* flag) { *flag = false; });
      if (const auto planted = intercept(kept)) return *planted;
      if constexpr (std::is_void_v<decltype(Body{}(args...))>) {
        Body{}(args...);
        return CUDA_SUCCESS;
      } else {
        return Body{}(args...);
      }
    };
    state().functions[name] = reinterpret_cast<void*>(wrapped);
  }
};

#define STANDIN(function, ...) standin::Offer<decltype(function)>::as(#function, __VA_ARGS__)

void offer_devices();
void offer_memory();
void offer_streams();
void offer_kernels();

}  // namespace standin

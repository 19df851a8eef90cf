// The stand-in driver's exported functions, and its queue.
#include "tests/driver/state.hpp"

#include <unistd.h>

#include <sstream>

#include "tests/driver/control.hpp"

namespace standin {
namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

}  // namespace

State& state() {
  static auto& instance = *new State;
  return instance;
}

CUresult may_disturb() {
  if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  const bool strict = state().captures > 0 && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
  return strict ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : state().fault;
}

CUresult enqueue(CUstream stream, std::function<void()> step) {
  if (is_default(stream) && current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  if (!is_default(stream) && stream->capture) {
    stream->capture->steps.push_back(std::move(step));
  } else {
    state().queue.push_back(std::move(step));
  }
  return state().fault;
}

CUresult drain() {
  for (auto& queue = state().queue; !queue.empty(); queue.pop_front()) {
    if (state().fault == CUDA_SUCCESS) queue.front()();
  }
  return state().fault;
}

std::optional<CUresult> intercept(const char* name) {
  if (state().process != 0 && state().process != getpid()) std::abort();  // a forked child
  ++state().calls[name];
  const auto planted = state().failures.find(name);
  if (planted == state().failures.end()) return std::nullopt;
  auto& [result, spared, times] = planted->second;
  if (times == 0 || spared-- > 0) return std::nullopt;
  --times;
  return result;
}

}  // namespace standin

using standin::state;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned /*flags*/) {
  const std::lock_guard lock(state().mutex);
  if (const auto planted = standin::intercept("cuInit"); planted) return *planted;
  if (state().version != 0) return CUDA_SUCCESS;
  cuDriverGetVersion(&state().version);
  state().process = getpid();
  state().memory = std::stoul(standin::setting("STANDIN_MEMORY", "256")) << 20;
  state().machine = standin::setting("STANDIN_MACHINE", "");
  std::istringstream archs(standin::setting("STANDIN_ARCHS", "90"));
  for (std::string arch; std::getline(archs, arch, ',');) {
    state().contexts.push_back({static_cast<int>(state().contexts.size()), std::stoi(arch)});
  }
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = std::stoi(standin::setting("STANDIN_DRIVER", "13000"));
  return CUDA_SUCCESS;
}

// The context keeps its handle, and loses its identity, its modules and its memory.
CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  const std::lock_guard lock(state().mutex);
  standin::drain();
  CUctx_st& context = state().contexts.at(device);
  context.id = context.used = 0;
  std::erase_if(state().blocks,
                [&](const auto& block) { return block.second.context == &context; });
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* /*status*/) {
  const std::lock_guard lock(state().mutex);
  if (state().functions.empty()) {
    standin::offer_devices();
    standin::offer_memory();
    standin::offer_streams();
    standin::offer_kernels();
  }
  if (state().version != 0 && version > state().version) return CUDA_ERROR_INVALID_VALUE;
  *function = state().functions[name];
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

void standin_fail_next(const char* function, CUresult result) {
  standin_fail_later(function, result, 0, 1);
}

void standin_fail_later(const char* function, CUresult result, int spared, int times) {
  const std::lock_guard lock(state().mutex);
  state().failures[function] = {result, spared, times};
}

size_t standin_used(size_t* peak) {
  const std::lock_guard lock(state().mutex);
  standin::inside = true;
  standin::drain();
  standin::inside = false;
  CUctx_st& context = state().contexts.at(0);
  if (peak != nullptr) *peak = context.peak;
  return context.peak = context.used;
}

size_t standin_spare() {
  standin_used(nullptr);
  return state().contexts.at(0).spare;
}

void standin_set_memory(size_t bytes) {
  const std::lock_guard lock(state().mutex);
  state().memory = bytes;
}

bool standin_is_inside() { return standin::inside; }

int standin_calls(const char* function) {
  const std::lock_guard lock(state().mutex);
  return state().calls[function];
}

bool standin_is_open(int ordinal) {
  const std::lock_guard lock(state().mutex);
  return state().contexts.at(ordinal).id != 0;
}

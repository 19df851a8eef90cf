// The stand-in driver's streams, events and graphs.
#include <chrono>

#include "tests/driver/state.hpp"

struct CUevent_st {
  struct Mark {
    bool reached = false;
    std::chrono::steady_clock::time_point time;
  };
  std::shared_ptr<Mark> mark;  // null until it is recorded
};

struct CUgraphExec_st : CUgraph_st {};

struct CUuserObject_st {
  std::shared_ptr<void> object;
};

namespace standin {
namespace {

void offer_events() {
  STANDIN(cuEventCreate, [](CUevent* event, unsigned /*flags*/) {
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    *event = new CUevent_st;
    return CUDA_SUCCESS;
  });
  STANDIN(cuEventDestroy, [](CUevent event) { delete event; });
  STANDIN(cuEventRecord, [](CUevent event, CUstream stream) {
    event->mark = std::make_shared<CUevent_st::Mark>();
    return enqueue(stream, [mark = event->mark] {
      *mark = {true, std::chrono::steady_clock::now()};
    });
  });
  // Each query lets one more step of the queue happen.
  STANDIN(cuEventQuery, [](CUevent event) {
    if (!event->mark || event->mark->reached || state().fault != CUDA_SUCCESS) return state().fault;
    state().queue.front()();
    state().queue.pop_front();
    return CUDA_ERROR_NOT_READY;
  });
  STANDIN(cuEventSynchronize, [](CUevent event) {
    return !event->mark || event->mark->reached ? state().fault : drain();
  });
  STANDIN(cuEventElapsedTime, [](float* milliseconds, CUevent start, CUevent end) {
    if (!end->mark->reached) return CUDA_ERROR_NOT_READY;
    *milliseconds =
        std::chrono::duration<float, std::milli>(end->mark->time - start->mark->time).count();
    return CUDA_SUCCESS;
  });
}

void offer_graphs() {
  STANDIN(cuStreamBeginCapture, [](CUstream stream, CUstreamCaptureMode /*mode*/) {
    stream->capture = std::make_unique<CUgraph_st>();
    ++state().captures;
  });
  STANDIN(cuStreamIsCapturing, [](CUstream stream, CUstreamCaptureStatus* status) {
    const bool capturing = !is_default(stream) && stream->capture;
    *status = capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
  Offer<CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**,
                 size_t*)>::as("cuStreamGetCaptureInfo", [](CUstream stream,
                                                            CUstreamCaptureStatus* status, auto,
                                                            CUgraph* graph, auto...) {
    *graph = is_default(stream) ? nullptr : stream->capture.get();
    *status = *graph != nullptr ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
  STANDIN(cuUserObjectCreate, [](CUuserObject* made, void* object, CUhostFn destroy, auto...) {
    *made = new CUuserObject_st{{object, destroy}};
  });
  STANDIN(cuGraphRetainUserObject, [](CUgraph graph, CUuserObject moved, auto...) {
    graph->owned.push_back(moved->object);
    delete moved;
  });
  STANDIN(cuStreamEndCapture, [](CUstream stream, CUgraph* graph) {
    *graph = stream->capture.release();
    --state().captures;
  });
  STANDIN(cuThreadExchangeStreamCaptureMode,
          [](CUstreamCaptureMode* mode) { std::swap(*mode, capture_mode); });
  STANDIN(cuGraphInstantiateWithFlags,
          [](CUgraphExec* to, CUgraph graph, unsigned long long /*flags*/) {
            *to = new CUgraphExec_st{*graph};
          });
  STANDIN(cuGraphLaunch, [](CUgraphExec graph, CUstream stream) {
    for (const auto& step : graph->steps) enqueue(stream, step);
    enqueue(stream, [owned = graph->owned] {});
  });
  STANDIN(cuGraphExecDestroy, [](CUgraphExec graph) { delete graph; });
  STANDIN(cuGraphDestroy, [](CUgraph graph) { delete graph; });
}

}  // namespace

void offer_streams() {
  STANDIN(cuStreamCreateWithPriority, [](CUstream* stream, unsigned /*flags*/, int /*priority*/) {
    if (current == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
    *stream = new CUstream_st{current, ++state().last_id};
    return CUDA_SUCCESS;
  });
  STANDIN(cuStreamDestroy, [](CUstream stream) { delete stream; });
  STANDIN(cuStreamGetId, [](CUstream stream, unsigned long long* id) {
    *id = is_default(stream) ? 0 : stream->id;
  });
  STANDIN(cuStreamGetCtx, [](CUstream stream, CUcontext* context) { *context = stream->context; });
  STANDIN(cuStreamSynchronize, [](CUstream stream) {
    return !is_default(stream) && stream->capture ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : drain();
  });
  STANDIN(cuStreamWaitEvent, [](CUstream /*stream*/, CUevent /*event*/, unsigned /*flags*/) {});
  offer_events();
  offer_graphs();
}

}  // namespace standin

#include "runtime/backends/cuda/transfers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>

#include "generator/core/error.hpp"
#include "runtime/backends/cuda/memory.hpp"

namespace smmforge {
namespace {

constexpr size_t kBytesPerThread = 2 << 20;  // Less does not pay for waking a thread.

class BorrowedPage {
 public:
  explicit BorrowedPage(Pages& pages) : pages_(pages), page_(pages.take()) {}
  BorrowedPage(const BorrowedPage&) = delete;
  ~BorrowedPage() { pages_.give_back(page_); }

  void* memory() const { return page_.memory; }
  void mark(CUstream stream) const {
    check(cuda().record_event(page_.sent, stream), "record an event");
  }
  void await() const { check(cuda().event_synchronize(page_.sent), "wait for a copy"); }

 private:
  Pages& pages_;
  Pages::Page page_;
};

// Hands the pieces of a copy to whichever thread is free, because the host program may be using
// some of the cores.
class Pieces {
 public:
  struct Piece {
    size_t first = 0;
    size_t count = 0;  // It is 0 when no piece is left.
  };

  Pieces(size_t items, size_t most) : items_(items), most_(most) {}

  Piece next() {
    const size_t first = next_.fetch_add(most_);
    return {first, first < items_ ? std::min(most_, items_ - first) : 0};
  }

 private:
  size_t items_;
  size_t most_;
  std::atomic<size_t> next_ = 0;
};

void refuse_waiting_if_captured(CUstream stream) {
  if (is_being_captured(stream)) refuse("a call that waits cannot be captured in a CUDA graph");
}

}  // namespace

void synchronize_stream(CUstream stream) {
  const ContextScope scope(stream);
  refuse_waiting_if_captured(stream);
  check(cuda().stream_synchronize(stream), "wait for a stream");
}

// The kernel writes straight to a pinned page, and the host watches each word there change. If that
// takes long it waits for the stream instead, which also reports a kernel that has failed.
void receive_from_gpu(void* to, size_t bytes, const Launch& launch, CUstream stream) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kLongestWatch(500);
  constexpr uint64_t kUnwritten = UINT64_MAX;

  const ContextScope scope(stream);
  refuse_waiting_if_captured(stream);
  const BorrowedPage page(pages_for(bytes, scope));
  const std::span words(static_cast<uint64_t*>(page.memory()), bytes / sizeof(uint64_t));
  std::ranges::fill(words, kUnwritten);
  try {
    launch(words.data());
  } catch (...) {
    cuda().stream_synchronize(stream);  // No kernel may write to the page once it is given back.
    throw;
  }
  const auto has_arrived = [](uint64_t& word) {
    return std::atomic_ref(word).load(std::memory_order_acquire) != kUnwritten;
  };
  for (const auto end = Clock::now() + kLongestWatch; !std::ranges::all_of(words, has_arrived);) {
    if (Clock::now() < end) continue;
    check(cuda().stream_synchronize(stream), "wait for a stream");
    break;
  }
  std::memcpy(to, words.data(), bytes);
}

void Transfers::gather(void* to, size_t items, size_t item_bytes, const Fill& fill,
                       CUstream stream) {
  const size_t threads = items * item_bytes / kBytesPerThread;
  const ContextScope scope(stream);
  // CU_STREAM_PER_THREAD names a different stream on each thread. A captured stream goes to
  // upload_to_gpu, which refuses it.
  if (threads < 2 || stream == CU_STREAM_PER_THREAD || is_being_captured(stream)) {
    return upload_to_gpu(to, items, item_bytes, fill, stream);
  }
  Pages& pages = pages_for(items * item_bytes, scope);
  Pieces pieces(items, pages.page_bytes() / item_bytes);
  pool_.run(threads, [&](int /*part*/, int /*parts*/) {
    check(cuda().set_current(scope.context()), "enter the stream's context");
    const std::array<BorrowedPage, 2> pair{BorrowedPage(pages), BorrowedPage(pages)};
    for (int turn = 0;; turn ^= 1) {
      const auto [first, count] = pieces.next();
      if (count == 0) return;
      pair[turn].await();
      fill(pair[turn].memory(), first, count);
      check(cuda().copy_to_device(device_address(to) + first * item_bytes, pair[turn].memory(),
                                  count * item_bytes, stream),
            "upload");
      pair[turn].mark(stream);
    }
  });
}

void Transfers::download(void* to, const void* from, size_t bytes, CUstream stream) {
  const ContextScope scope(stream);
  refuse_waiting_if_captured(stream);
  const size_t threads = std::min<size_t>(bytes / kBytesPerThread, pool_.size());
  if (threads < 2 || stream == CU_STREAM_PER_THREAD) {
    if (bytes > 0) check(cuda().copy_to_host(to, device_address(from), bytes, stream), "download");
    return check(cuda().stream_synchronize(stream), "wait for a stream");
  }
  Pages& pages = pages_for(bytes, scope);
  Pieces pieces(bytes, pages.page_bytes());
  pool_.run(threads, [&](int /*part*/, int /*parts*/) {
    check(cuda().set_current(scope.context()), "enter the stream's context");
    const std::array<BorrowedPage, 2> pair{BorrowedPage(pages), BorrowedPage(pages)};
    const auto request = [&](const BorrowedPage& page) {
      const Pieces::Piece piece = pieces.next();
      if (piece.count == 0) return piece;
      check(cuda().copy_to_host(page.memory(), device_address(from) + piece.first, piece.count,
                                stream),
            "download");
      page.mark(stream);
      return piece;
    };
    Pieces::Piece arriving = request(pair[0]);
    for (int turn = 0; arriving.count > 0; turn ^= 1) {
      const Pieces::Piece following = request(pair[turn ^ 1]);
      pair[turn].await();
      std::memcpy(static_cast<char*>(to) + arriving.first, pair[turn].memory(), arriving.count);
      arriving = following;
    }
  });
}

}  // namespace smmforge

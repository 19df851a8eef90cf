// Huge pages spare a large array most of its page faults and TLB misses.
#pragma once

#include <sys/mman.h>

#include <memory>

namespace smmforge {

inline void ask_for_huge_pages(void* start, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace smmforge

// Prepares malloc for Clang, which fills tens of megabytes with small nodes and visits them in no
// order. By default glibc grows a thread's heap a few pages to the system call, in small pages.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <sys/mman.h>

namespace cxxlift {

// Two of these fit in one of glibc's 64 MiB heaps, below its highest threshold for `mmap`.
constexpr size_t heap_block_size = 31 << 20;

inline void prepare_heap() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  void *volatile room = malloc(heap_block_size);
  free(room);
#endif
}

// Asks for huge pages under the calling thread's next allocations. Nothing is touched, so no memory
// is used until they are made, and where the system has no huge pages nothing changes.
inline void prefer_huge_pages() {
#ifdef __GLIBC__
  constexpr uintptr_t page_size = 4096;
  void *blocks[6];
  for (void *&block : blocks)
    if ((block = malloc(heap_block_size)))
      madvise(reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(block) & -page_size),
              heap_block_size + page_size, MADV_HUGEPAGE);
  for (void *block : blocks)
    free(block);
#endif
}

} // namespace cxxlift

#include "arena.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sys/mman.h>
#include <utility>

extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);
void *cxxlift_malloc(size_t);
}

namespace cxxlift::arena {
namespace {

constexpr size_t capacity = size_t(64) << 30;
constexpr size_t step_of_growth = 32 << 20;
constexpr size_t step_of_population = 256 << 10;
constexpr size_t granule = 16;
// A block is preceded by its size, which counts this word too.
constexpr size_t header_size = sizeof(size_t);
constexpr size_t largest_exact_size = 1024;

[[gnu::tls_model("initial-exec")]] thread_local bool is_inside = false;
uintptr_t floor, top, populated_end, usable_end;
size_t mapped_size;
// Sizes go up in granules, and then in quarters of a power of two.
void *free_lists[largest_exact_size / granule + 1 + 4 * 64];

size_t round_up(size_t size, size_t step) { return (size + step - 1) & -step; }
bool contains(const void *block) { return reinterpret_cast<uintptr_t>(block) - base < capacity; }
size_t &size_of(void *block) { return static_cast<size_t *>(block)[-1]; }

// Rounds a size up to that of its list.
void *&free_list(size_t &size) {
  if (size <= largest_exact_size)
    return free_lists[(size = round_up(size, granule)) / granule];
  unsigned shift = 61 - __builtin_clzl(size - 1);
  size = round_up(size, size_t(1) << shift);
  return free_lists[largest_exact_size / granule + 4 * (shift - 8) + (size >> shift) - 4];
}

// Huge pages do not pay here: a hit touches little, and a virtual machine that gives free memory
// back to its host takes milliseconds over each.
bool extend_to(uintptr_t end) {
  end = round_up(end, step_of_growth);
  auto *start = reinterpret_cast<void *>(usable_end);
  if (end - base > capacity || mprotect(start, end - usable_end, PROT_READ | PROT_WRITE) != 0)
    return false;
  usable_end = end;
  return true;
}

// Has the pages before and after an address made by one call, and not by a fault each. Those of a
// large block may never be used.
void populate_around(uintptr_t end) {
  uintptr_t start = std::max({populated_end, floor, end - step_of_population}) & -page_size;
  populated_end = round_up(end, step_of_population);
  madvise(reinterpret_cast<void *>(start), populated_end - start, MADV_POPULATE_WRITE);
}

void *allocate(size_t wanted, size_t alignment = granule) {
  size_t size = std::min(wanted, capacity) + header_size;
  void *&list = free_list(size);
  if (list && alignment <= granule)
    return std::exchange(list, *static_cast<void **>(list));
  uintptr_t start = round_up(top + header_size, std::max(alignment, granule));
  uintptr_t end = start + size - header_size;
  if (end > usable_end && !extend_to(end)) {
    errno = ENOMEM;
    return nullptr;
  }
  top = end;
  if (end > populated_end)
    populate_around(end);
  size_of(reinterpret_cast<void *>(start)) = size;
  return reinterpret_cast<void *>(start);
}

// To reuse what came from a file would copy its page.
void release(void *block) {
  if (is_inside && reinterpret_cast<uintptr_t>(block) >= floor) {
    size_t size = size_of(block);
    *static_cast<void **>(block) = std::exchange(free_list(size), block);
  }
}

} // namespace

bool is_possible() {
  volatile auto linked = reinterpret_cast<uintptr_t>(&malloc);
  return linked == reinterpret_cast<uintptr_t>(&cxxlift_malloc) && linked < (uintptr_t(1) << 32);
}

bool claim() {
  static std::atomic<bool> is_claimed;
  auto *start = reinterpret_cast<void *>(base);
  if (is_claimed.exchange(true) ||
      mmap(start, capacity, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) != start)
    return false;
  floor = top = base + granule;
  usable_end = base;
  return extend_to(top);
}

bool map(int file, uint64_t file_offset, size_t offset, size_t length) {
  mapped_size = std::max(mapped_size, offset + length);
  return offset <= capacity && length <= capacity - offset &&
         mmap(reinterpret_cast<void *>(base + offset), length, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_FIXED, file, file_offset) != MAP_FAILED;
}

void continue_from(size_t size) {
  floor = top = base + size;
  usable_end = std::max(usable_end, top);
  std::fill(std::begin(free_lists), std::end(free_lists), nullptr);
}

size_t seal() {
  // Pages of zeros need not be stored.
  for (void *block : free_lists)
    while (block) {
      void *next = *static_cast<void **>(block);
      memset(block, 0, size_of(block) - header_size);
      block = next;
    }
  continue_from(round_up(top - base, page_size));
  return top - base;
}

bool is_from_file(const void *block) {
  return contains(block) && reinterpret_cast<uintptr_t>(block) - base < mapped_size;
}

Scope::Scope(bool wanted) : was_inside(std::exchange(is_inside, wanted)) {}
Scope::~Scope() { is_inside = was_inside; }

extern "C" {

void *cxxlift_malloc(size_t size) { return is_inside ? allocate(size) : __libc_malloc(size); }

void cxxlift_free(void *block) { contains(block) ? release(block) : __libc_free(block); }

void *cxxlift_calloc(size_t count, size_t size) {
  if (!is_inside || __builtin_mul_overflow(count, size, &size))
    return __libc_calloc(count, size);
  void *block = allocate(size);
  return block ? memset(block, 0, size) : nullptr;
}

void *cxxlift_realloc(void *block, size_t size) {
  if (!contains(block))
    return block ? __libc_realloc(block, size) : cxxlift_malloc(size);
  size_t held = size_of(block) - header_size;
  if (size <= held)
    return block;
  void *moved = cxxlift_malloc(size);
  if (moved) {
    memcpy(moved, block, held);
    release(block);
  }
  return moved;
}

void *cxxlift_aligned_alloc(size_t alignment, size_t size) {
  return is_inside ? allocate(size, alignment) : __libc_memalign(alignment, size);
}

int cxxlift_posix_memalign(void **block, size_t alignment, size_t size) {
  return (*block = cxxlift_aligned_alloc(alignment, size)) ? 0 : ENOMEM;
}

} // extern "C"
} // namespace cxxlift::arena

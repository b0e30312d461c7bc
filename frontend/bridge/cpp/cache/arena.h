// A heap at a fixed address, so that everything which Clang has built can be written to a file and
// mapped back by a later process, pointers and all.
//
// build.rs tells the linker to put the functions of arena.cpp in the place of `malloc` and its
// kin. They pass every call on to the C library, except on a thread that is inside the arena.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cxxlift::arena {

// Far from the program, from the C library's heap and from what the kernel places by itself.
constexpr uintptr_t base = uintptr_t(1) << 40;
constexpr size_t page_size = 4096;

// Whether the program was linked as the arena needs: at a fixed address, and with its allocator.
bool is_possible();

// Reserves the addresses. It succeeds once in a process, since the arena is never given back.
bool claim();

// Maps part of a file in the place of part of the arena. Changes to it are private.
bool map(int file, uint64_t file_offset, size_t offset, size_t length);

// Starts to allocate at `size`, and never reuses what lies below.
void continue_from(size_t size);

// Ends the current page and continues from there. Gives the size of all that is below it.
size_t seal();

// Whether a block was mapped from a file, so that to write to it would copy a page.
bool is_from_file(const void *block);

// The arena's first word, which leads to everything else.
inline void *&root() { return *reinterpret_cast<void **>(base); }

// Chooses where the calling thread allocates, for as long as this exists.
class Scope {
  bool was_inside;

public:
  explicit Scope(bool is_inside);
  ~Scope();
};

} // namespace cxxlift::arena

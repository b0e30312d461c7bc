// Work that may turn out to give another result than a compilation without the cache.
#pragma once

#include "arena.h"

#include "llvm/Support/PrettyStackTrace.h"
#include <csetjmp>

namespace cxxlift {

inline thread_local std::jmp_buf *way_out;

// Leaves Clang where it stands. Nothing that is in the arena may be used again, so nothing needs to
// be unwound. No frame of Rust's may lie between this and `attempt`.
[[noreturn]] inline void give_up(Obstacle obstacle) { _longjmp(*way_out, int(obstacle)); }

inline void demand(bool holds, Obstacle otherwise) {
  if (!holds)
    give_up(otherwise);
}

// Does the work inside the arena.
template <class Work> Obstacle attempt(Work work) {
  arena::Scope inside(true);
  const void *traces = llvm::SavePrettyStackState();
  std::jmp_buf place;
  way_out = &place;
  if (int obstacle = _setjmp(place)) {
    llvm::RestorePrettyStackState(traces);
    return Obstacle(obstacle);
  }
  work();
  return Obstacle::None;
}

} // namespace cxxlift

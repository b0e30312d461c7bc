// Work that may turn out to give another result than a compilation without the cache.
#pragma once

#include "arena.h"

#include "llvm/Support/PrettyStackTrace.h"
#include <csetjmp>
#include <csignal>
#include <mutex>

namespace cxxlift {

// Null unless this thread is in an attempt that can still be given up.
inline thread_local std::jmp_buf *way_out;

// Leaves Clang where it stands. Nothing that is in the arena may be used again, so nothing needs to
// be unwound. No frame of Rust's may lie between this and `attempt`.
[[noreturn]] inline void give_up(Obstacle obstacle) {
  _longjmp(*std::exchange(way_out, nullptr), int(obstacle));
}

inline void demand(bool holds, Obstacle otherwise) {
  if (!holds)
    give_up(otherwise);
}

// The cache must not stop a file that compiles without it, so a bad address is an obstacle too.
inline void give_up_on_faults() {
  static struct sigaction previous[NSIG];
  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  action.sa_handler = [](int signal) {
    if (way_out)
      give_up(Obstacle::Fault);
    // The instruction faults again on return, this time into the previous handler.
    sigaction(signal, &previous[signal], nullptr);
  };
  static std::once_flag installed;
  std::call_once(installed, [&] {
    for (int signal : {SIGSEGV, SIGBUS})
      sigaction(signal, &action, &previous[signal]);
  });
}

// Does the work inside the arena.
template <class Work> Obstacle attempt(Work work) {
  give_up_on_faults();
  arena::Scope inside(true);
  const void *traces = llvm::SavePrettyStackState();
  std::jmp_buf place;
  way_out = &place;
  if (int obstacle = _setjmp(place)) {
    llvm::RestorePrettyStackState(traces);
    return Obstacle(obstacle);
  }
  work();
  way_out = nullptr;
  return Obstacle::None;
}

} // namespace cxxlift

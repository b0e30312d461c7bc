// The unwinder finds the outermost caller from every instruction around a tail call.
#include <csignal>
#include <cstdio>
#include <ucontext.h>
#include <unwind.h>
#define TAIL [[clang::musttail]] return

volatile int steps, lost;
volatile bool is_done;
void *outermost;

long framed(long n);
long (*volatile pointer)(long) = framed;
[[gnu::noinline]] long helper(long n) { steps = steps + 1; return n; }
[[gnu::noinline]] long leaf(long n) { if (n & 1) TAIL framed(n + 1); TAIL pointer(n + 1); }
[[gnu::noinline]] long framed(long n) {
  long next = helper(n) + helper(1);
  if (n > 40) return 42;
  if (n & 2) TAIL pointer(next);
  if (n & 4) TAIL leaf(next + 1);
  TAIL leaf(next);
}

_Unwind_Reason_Code look(_Unwind_Context *frame, void *found) {
  if ((void *)_Unwind_GetRegionStart(frame) == outermost) *(bool *)found = true;
  return _URC_NO_REASON;
}

// The processor raises SIGTRAP after each instruction while its trap flag is set.
void step(int, siginfo_t *, void *context) {
  greg_t &flags = ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
  flags = is_done ? flags & ~0x100 : flags | 0x100;
  bool found = false;
  _Unwind_Backtrace(look, &found);
  steps = steps + 1;
  lost = lost + !found;
}

[[gnu::noinline]] long trace() {
  std::raise(SIGTRAP);
  long total = framed(1);
  is_done = true;
  return total;
}

int main() {
  struct sigaction action = {};
  action.sa_sigaction = step;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  outermost = (void *)trace;
  long total = trace();
  std::printf("total %ld, stepped %d, lost %d\n", total, steps > 50, lost);
}

// Exceptions cross frames of each shape that the search for a handler meets, and reach the handler
// with its frame intact.
#include <alloca.h>
#include <csignal>
#include "check.h"

volatile int one = 1;
void* volatile kept;
int cleaned;
struct Cleanup { ~Cleanup() { ++cleaned; } };

[[gnu::noinline]] void thrower() { if (one) throw 7; }
[[gnu::noinline]] void wide(int, int, int, int, int, int, int, int) { thrower(), kept = nullptr; }
[[gnu::noinline]] void passes_on_the_stack() { Cleanup c; wide(one, one, one, one, one, one, one, one); }
[[gnu::noinline]] void grows() { kept = alloca(one * 100), passes_on_the_stack(), kept = nullptr; }

[[gnu::noinline]] void realigns() {
  alignas(128) char buffer[128];
  kept = buffer, grows(), kept = nullptr;
}

// g++ finds this frame's caller by a DWARF expression.
[[gnu::noinline]] void realigns_and_grows() {
  alignas(128) char buffer[128];
  kept = buffer, kept = alloca(one * 100), passes_on_the_stack(), kept = nullptr;
}

void through_libc() {
  int pair[2] = {};
  std::qsort(pair, 2, sizeof(int), [](const void*, const void*) { return grows(), 0; });
}

// libc has a cleanup here, under the personality routine of C.
void through_another_language() {
  static pthread_once_t once;
  int (*volatile call)(pthread_once_t*, void (*)()) = pthread_once;
  call(&once, grows);
}

void through_a_signal() {
  struct sigaction action = {};
  action.sa_handler = [](int) { grows(); };
  action.sa_flags = SA_NODEFER;
  sigaction(SIGUSR1, &action, nullptr);
  int (*volatile call)(int) = raise;
  call(SIGUSR1);
}

int main() {
  void (*paths[])() = {passes_on_the_stack, grows, realigns, realigns_and_grows, through_libc,
                       through_another_language, through_another_language, through_a_signal};
  int caught = 0;
  for (auto path : paths) {
    try {
      throws<char>(path);
      path();
    } catch (int value) {
      caught += value;
    }
  }
  assert(caught == 7 * 8 && cleaned == 2 * 8);
}

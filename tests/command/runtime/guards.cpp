#include <unistd.h>
#include "check.h"

constexpr int threads = 32;

// Plain counters: the guard is all that orders the threads.
template <int N> struct Contended {
  static inline int attempts, running;
  static int initialise() {
    assert(++running == 1);
    usleep(500);
    --running;
    if (++attempts <= N % 4) throw N;
    return N;
  }
  static int get() {
    static int value = initialise();
    return value;
  }
  static void use() {
    while (throws<int>([] { assert(get() == N); })) {}
    assert(attempts == N % 4 + 1);
    if constexpr (N > 0) Contended<N - 1>::use();
  }
};

int destroyed;
struct Local { ~Local() { __atomic_add_fetch(&destroyed, 1, __ATOMIC_RELAXED); } };

int main() {
  in_threads<threads>([] {
    thread_local Local local;
    Contended<15>::use();
  });
  assert(destroyed == threads);
}

// Two threads run a function in turn. The turns go by a relaxed atomic, which orders nothing.
#include <atomic>
#include <cstdio>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#define MODE(name) extern "C" void name(bool is_first)
using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release;

long total;
std::atomic<int> turn, ready;
struct Pair { long first, second; };
struct Large { long words[20]; } large, blank;
struct Bits { unsigned low : 3, high : 4; char apart; } bits;
struct Base { virtual long get() { return 1; } virtual ~Base() {} };
struct Derived : Base { long get() override { return 2; } } derived;
Base base, *volatile object = &derived, *volatile plain = &base;
long *volatile lent;

MODE(variable) { total += 1; } // variable: data race
MODE(copied) { is_first ? void(large.words[19] = 1) : void(blank = large); } // copied: data race
MODE(bit_fields) { is_first ? bits.low = 1 : bits.high = 1; } // bit_fields: data race
MODE(relaxed) {
  if (is_first) total = 5, ready.store(1, memory_order_relaxed);
  else if (ready.load(memory_order_relaxed)) total += 1; // relaxed: data race
}
MODE(destroyed) { is_first ? void(total = object->get()) : object->~Base(); } // destroyed: data race on vptr
MODE(called_late) { is_first ? object->~Base() : void(total = object->get()); } // called_late: data race on vptr
[[gnu::noinline]] void fail() { throw 1; }
[[gnu::noinline]] void abandoned() { fail(); }
MODE(caught) { try { abandoned(); } catch (int) { total += 1; } } // caught: data race

MODE(neighbours) { is_first ? bits.high = 1 : bits.apart = 1; } // neighbours: 0
MODE(released) { // released: 6
  if (is_first) total = 5, ready.store(1, memory_order_release);
  else if (ready.load(memory_order_acquire)) total += 1;
}
MODE(locked) { // locked: 2
  static std::atomic<bool> lock;
  for (bool was = false; !lock.compare_exchange_weak(was, true, memory_order_acquire); was = false) {}
  total += 1;
  lock.store(false, memory_order_release);
}
MODE(updated) { // updated: 10
  static std::atomic<double> real;
  static std::atomic<short> small;
  static int least = 9;
  double sum = real.fetch_add(1.5) + (small += 3) + __atomic_fetch_min(&least, 2, __ATOMIC_RELAXED);
  if (!is_first) total = sum + 0.5;
}
MODE(legacy) { // legacy: 2
  static int lock;
  while (__sync_lock_test_and_set(&lock, 1)) {}
  total += 1;
  __sync_lock_release(&lock);
}
MODE(guarded) { // guarded: 21
  static Pair only = {21 + ready.load(memory_order_relaxed)};
  if (!is_first) total = only.first;
}
MODE(same_table) { is_first ? void(total = plain->get()) : plain->~Base(); } // same_table: 1
[[gnu::no_sanitize_thread]] void unchecked() { total += 1; }
MODE(exempt) { unchecked(); } // exempt: 2
MODE(speculated) { // speculated: 1
  if (is_first) total = 1;
  for (int i = 0; i < turn.load(memory_order_relaxed); ++i) if (lent) total += i;
}

void (*mode)(bool);
void *work(void *is_first) {
  int mine = is_first ? 1 : 2;
  while (turn.load(memory_order_relaxed) != mine) sched_yield();
  mode(is_first);
  turn.store(mine + 1, memory_order_relaxed);
  while (turn.load(memory_order_relaxed) != 3) sched_yield();
  return nullptr;
}

int main(int, char **arguments) {
  mode = (void (*)(bool))dlsym(RTLD_DEFAULT, arguments[1]);
  pthread_t threads[2];
  pthread_create(threads, nullptr, work, threads);
  pthread_create(threads + 1, nullptr, work, nullptr);
  turn.store(1, memory_order_relaxed);
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
  std::printf("%ld\n", total);
}

#include <cassert>
#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <exception>
#include <new>
#include <pthread.h>
#include <typeinfo>

// Whether `action` throws something that a handler for `Handler` catches.
template <class Handler, class Action> bool throws(Action action) {
  try {
    action();
  } catch (Handler) {
    return true;
  } catch (...) {
  }
  return false;
}

// Runs `work` on each of `Count` threads, which start together.
template <int Count> void in_threads(void (*work)()) {
  static pthread_barrier_t start;
  pthread_barrier_init(&start, nullptr, Count);
  auto run = [](void* work) -> void* {
    pthread_barrier_wait(&start);
    reinterpret_cast<void (*)()>(work)();
    return nullptr;
  };
  pthread_t threads[Count];
  for (pthread_t& thread : threads) {
    assert(pthread_create(&thread, nullptr, run, reinterpret_cast<void*>(work)) == 0);
  }
  for (pthread_t thread : threads) pthread_join(thread, nullptr);
}

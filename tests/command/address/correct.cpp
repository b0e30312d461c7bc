// Correct code that leaves frames and scopes in every way. It must get no report.
#include <alloca.h>
#include <coroutine>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <new>
#include <pthread.h>

volatile int zero;
long total;
std::jmp_buf resume;
[[gnu::noinline]] void use(const int *it) { total += *it; }
int peer_call(void (*function)());

// It reads stack that abandoned frames have used, so it meets any red zone that they have left.
[[gnu::noinline, gnu::no_sanitize_address]] void reuse_stack() {
  int wide[4096] = {};
  for (int &it : wide) use(&it);
}

enum Way { Return, Throw, Jump, Exit };
[[gnu::noinline]] void descend(int depth, Way way) {
  int frame[9] = {depth}, *more = (int *)alloca(zero + 12);
  use(frame), use(&(more[2] = 1));
  if (depth) descend(depth - 1, way);
  else if (way == Throw) throw 7;
  else if (way == Jump) std::longjmp(resume, 1);
  else if (way == Exit) pthread_exit(nullptr);
  use(frame + 1);
}

struct Guard {
  int *watched;
  ~Guard() { use(watched); }
};
void scopes(int count) {
  for (int i = 0; i < count; ++i) {
    int lengths[i + 1], first = i;
    Guard guard{&first};
    use(&(lengths[i] = 2));
    switch (i) {
      int skipped;
    case 1: skipped = 3; use(&skipped); continue;
    case 2: goto inside;
    }
    try {
      int second = 4;
      Guard inner{&second};
      descend(1, i % 2 ? Throw : Return);
    } catch (int caught) { use(&caught); }
    { int third; inside: third = 5; use(&third); }
  }
  const int &extended = zero ? 6 + zero : 7 + zero;
  use(&extended);
  use(({ static int last = 8; int within = last; use(&within); &last; }));
}

struct Counter {
  struct promise_type {
    int *current;
    Counter get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int &&it) { return current = &it, std::suspend_always{}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};
Counter count(int last) {
  for (int i = 0; i < last; ++i) {
    int pair[2] = {i, 1};
    Guard guard{pair + 1};
    co_yield pair[0] + 1;
    use(pair);
  }
  descend(2, Throw);
}

struct Wide { int words[9]; };
[[gnu::noinline]] void variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  Wide wide = va_arg(list, Wide);
  use(wide.words + 8);
  total += va_arg(list, long double) + va_arg(list, int);
  va_end(list);
}
int tail(int depth) {
  { int here = depth; use(&here); }
  if (!depth) return 0;
  [[clang::musttail]] return tail(depth - 1);
}

// Nothing may be read or written beside these.
struct [[gnu::packed]] Bits { char first; unsigned last : 17; };
struct Three { char bytes[3]; };
struct Twelve { float x, y, z; };
template <class T> [[gnu::noinline]] T pass(T it) { return it; }
template <class T> T round_trip() {
  T *volatile it = new T();
  T copy = *it = pass(*it);
  delete it;
  return copy;
}
// The C library may be called for a long fill, and a resolver runs before the runtime starts.
void fill() { int many[100] = {}; use(many + 99); }
extern "C" auto resolve() { return zero ? nullptr : fill; }
[[gnu::ifunc("resolve")]] void resolved();
struct Item { ~Item() { ++total; } };

int main() {
  for (Way way : (Way[]){Return, Throw, Jump}) {
    try { if (!setjmp(resume)) descend(5, way); } catch (int) {}
    reuse_stack();
  }
  try { peer_call([] { descend(3, Throw); }); } catch (int) {}
  reuse_stack();
  pthread_t thread;
  pthread_create(&thread, nullptr, [](void *) -> void * { return descend(3, Exit), nullptr; }, nullptr);
  pthread_join(thread, nullptr);
  scopes(zero + 5);
  for (int steps : (int[]){2, 9}) {
    auto handle = count(3).handle;
    while (steps-- && (handle.resume(), !handle.done())) use(handle.promise().current);
    handle.destroy();
  }
  variadic(3, Wide{{0, 0, 0, 0, 0, 0, 0, 0, 9}}, 2.0L, 3);
  tail(zero + 4);
  resolved();
  reuse_stack();
  Bits *volatile bits = new Bits();
  total += ++bits->last + round_trip<Three>().bytes[2] + round_trip<Twelve>().z;
  delete bits;
  delete[] new Item[zero + 3];
  std::printf("%ld\n", total);
}

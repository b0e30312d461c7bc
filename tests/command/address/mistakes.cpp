// Each mistake is made on the line whose comment has its name and the kind of report that it gets.
#include <alloca.h>
#include <coroutine>
#include <cstdlib>
#include <cstring>
#include <sanitizer/common_interface_defs.h>

#define MISTAKE(name) extern "C" [[gnu::noinline]] long name()

volatile int zero;
template <class T> T *hide(T *pointer) {
  T *volatile hidden = pointer;
  return hidden;
}
int *volatile kept;
int table[6] = {1};
static char letters[5];
struct Item {
  int id = 1;
  ~Item() { zero = zero * id; }
};
struct Three { char bytes[3]; };
struct Wide { long words[3]; };
struct Huge { long words[40]; };
struct Bits { int first; unsigned low : 3, high : 9; };
struct [[gnu::packed]] Unaligned { char first; long word; };
typedef float Floats __attribute__((vector_size(16)));
template <class T> T *short_of(int bytes) { return (T *)hide(std::calloc(1, sizeof(T) - bytes)); }

MISTAKE(read_past) { return hide(new int[4]())[4]; } // read_past: heap-buffer-overflow
MISTAKE(write_before) { return hide(new char[4])[-1] = 1; } // write_before: heap-buffer-overflow
MISTAKE(partly) { return *short_of<int>(1); } // partly: heap-buffer-overflow
MISTAKE(odd_size) { Three it = *short_of<Three>(1); return hide(&it)->bytes[0]; } // odd_size: heap-buffer-overflow
MISTAKE(unaligned) { return short_of<Unaligned>(1)->word; } // unaligned: heap-buffer-overflow
MISTAKE(bit_field) { return short_of<Bits>(4)->high; } // bit_field: heap-buffer-overflow
MISTAKE(vector) { *short_of<Floats>(4) = Floats{1, 2, 3, 4}; return 0; } // vector: heap-buffer-overflow
MISTAKE(extended) { return *short_of<long double>(8); } // extended: heap-buffer-overflow
MISTAKE(wide) { return *short_of<__int128>(8) >> 64; } // wide: heap-buffer-overflow
MISTAKE(copy) { *short_of<Wide>(8) = *short_of<Wide>(0); return 0; } // copy: heap-buffer-overflow
MISTAKE(big_copy) { *short_of<Huge>(8) = *short_of<Huge>(0); return 0; } // big_copy: heap-buffer-overflow
MISTAKE(fill) { std::memset(short_of<Wide>(1), 1, sizeof(Wide)); return 0; } // fill: heap-buffer-overflow
MISTAKE(atomic) { return __atomic_add_fetch(short_of<int>(2), 1, 0); } // atomic: heap-buffer-overflow
[[gnu::noinline]] long by_value(Wide it) { return it.words[zero + 3]; } // parameter: stack-buffer-overflow
MISTAKE(parameter) { return by_value({}); }
MISTAKE(argument) { return by_value(*short_of<Wide>(8)); } // argument: heap-buffer-overflow

MISTAKE(local) { int numbers[4] = {}; return numbers[zero + 4]; } // local: stack-buffer-overflow
MISTAKE(below) { int numbers[4] = {}; return numbers[zero - 1]; } // below: stack-buffer-underflow
MISTAKE(aligned) { alignas(128) char it[3] = {}; return it[zero + 3]; } // aligned: stack-buffer-overflow
MISTAKE(allocated) { return hide((char *)alloca(zero + 5))[5]; } // allocated: dynamic-stack-buffer-overflow
MISTAKE(variable_length) { int it[zero + 3]; return hide(it)[-1]; } // variable_length: dynamic-stack-buffer-overflow
MISTAKE(global) { return table[zero + 6]; } // global: global-buffer-overflow
MISTAKE(internal) { return hide(letters)[5]; } // internal: global-buffer-overflow
MISTAKE(local_static) { static short it[3]; return hide(it)[3]; } // local_static: global-buffer-overflow
MISTAKE(literal) { return "four"[zero + 5]; } // literal: global-buffer-overflow

MISTAKE(freed) {
  int *it = hide(new int(1));
  zero = *it - 1;
  delete it;
  return *it; // freed: heap-use-after-free
}
MISTAKE(freed_in_loop) {
  int *it = hide(new int(1)), sum = *it;
  for (int i = 0; i < zero + 2; ++i) {
    sum += *it; // freed_in_loop: heap-use-after-free
    delete hide(it);
  }
  return sum;
}
MISTAKE(block) {
  { int inner = 1; kept = &inner; }
  return *kept; // block: stack-use-after-scope
}
MISTAKE(jumped_out) {
  for (;;) { int inner[40] = {}; kept = inner; if (!zero) break; }
  return kept[39]; // jumped_out: stack-use-after-scope
}
MISTAKE(thrown_out) {
  try { int inner = 1; kept = &inner; throw 1; } catch (int) {}
  return *kept; // thrown_out: stack-use-after-scope
}
const int &same(const int &it) { return *hide(&it); }
MISTAKE(temporary) {
  const int &dangling = same(zero + 1);
  return dangling; // temporary: stack-use-after-scope
}
[[gnu::noinline]] void keep_local() { int gone[2] = {1, 2}; kept = gone; }
MISTAKE(returned) { keep_local(); return *kept; } // returned: stack-use-after-return

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};
Task lend() { int mine = 1; kept = &mine; co_await std::suspend_always{}; }
MISTAKE(coroutine) { lend().handle.destroy(); return *kept; } // coroutine: heap-use-after-free

MISTAKE(cookie) { return ((long *)hide(new Item[3]))[-1]; } // cookie: heap-buffer-overflow
MISTAKE(deleted_twice) { Item *it = hide(new Item[3]); delete[] it; delete[] hide(it); return 0; } // deleted_twice: double-free
MISTAKE(mismatch) { delete hide(new int[4]); return 0; } // mismatch: alloc-dealloc-mismatch
MISTAKE(container) {
  int *it = hide(new int[8]());
  __sanitizer_annotate_contiguous_container(it, it + 8, it + 8, it + 2);
  return it[4]; // container: container-overflow
}

#include <dlfcn.h>
int main(int, char **arguments) { zero = ((long (*)())dlsym(RTLD_DEFAULT, arguments[1]))(); }

// Prints each function that is entered as its letter, and each that is left in upper case.
#include <stdio.h>

inline void a() {}
void b(int x) {
  a();
  if (x)
    throw x;
}
struct Guard {
  [[gnu::no_instrument_function]] ~Guard() { putchar('~'); }
};
void c() {
  Guard guard;
  b(1);
}
int d(int x) { return x; }
int e(int x) { [[clang::musttail]] return d(x); }

[[gnu::no_instrument_function]] static void show(void *function, void *caller, char first) {
  void *all[] = {(void *)a, (void *)b, (void *)c, (void *)d, (void *)e};
  for (int i = 0; i < 5; ++i)
    if (all[i] == function && caller)
      putchar(first + i);
}

extern "C" [[gnu::no_instrument_function]] void __cyg_profile_func_enter(void *f, void *caller) {
  show(f, caller, 'a');
}
extern "C" [[gnu::no_instrument_function]] void __cyg_profile_func_exit(void *f, void *caller) {
  show(f, caller, 'A');
}

int main() {
  b(0);
  try {
    c();
  } catch (int) {
    putchar('!');
  }
  return e(0);
}

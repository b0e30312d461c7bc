// Prints, for each kind of variable, the byte that it starts with. It is C as well as C++.
#include <alloca.h>
#include <stdio.h>
#define APART __attribute__((noinline)) static
static volatile int one = 1;

APART void soil(volatile void* at, int n) { while (n--) ((volatile char*)at)[n] = 0x55; }
APART void soil_stack(void) { __attribute__((uninitialized)) char junk[8192]; soil(junk, sizeof junk); }
APART void show(const char* name, volatile void* at, int n) {
  volatile unsigned char* bytes = (volatile unsigned char*)at;
  int same = 1;
  for (int i = 0; i < n; ++i) same &= bytes[i] == bytes[0];
  printf(same ? "%s %02x\n" : "%s mixed\n", name, bytes[0]);
  soil(at, n);
}
#define SHOW(x) show(#x, &x, sizeof x)
struct Padded { char first; long second; };
struct Large { long words[8]; };

APART void scalars(void) { long number; double real; float reals[3]; SHOW(number), SHOW(real), SHOW(reals); }
APART void padding(void) { struct Padded padded = {(char)one, one}; show("padding", &padded.first + 1, 7); }
APART void large(void) { char large[1000]; SHOW(large); }
APART void dynamic(void) { int variable[one + 40]; SHOW(variable); show("alloca", alloca(one + 40), 41); }
APART void loop(void) { for (int i = 0; i <= one; ++i) { int looped; SHOW(looped); } }
APART void switched(void) {
  for (int i = 0; i <= one; ++i)
    switch (i) { int before; case 0: SHOW(before); int between; case 1: SHOW(between); }
}
APART void jumped(void) {
  if (one) goto forwards;
  int passed;
forwards:
  SHOW(passed);
  int trips = 0;
  { int entered; backwards: SHOW(entered); }
  { long sibling = 7; soil(&sibling, 0); if (trips++ < one) goto backwards; if (sibling != 7) puts("lost"); }
}
// A jump within the scope leaves the value alone.
APART void kept(void) {
  int trips = 0;
again:
  if (trips) goto later;
  int kept;
  soil(&kept, sizeof kept);
  if (trips++ < one) goto again;
later:
  SHOW(kept);
}
APART struct Large make(void) { struct Large result; SHOW(result); return result; }
APART void returned(void) { __attribute__((uninitialized)) struct Large large = make(); soil(&large, 1); }
APART void exempt(void) {
  for (int i = 0; i <= one; ++i) { __attribute__((uninitialized)) char exempt[600]; i ? SHOW(exempt) : soil(exempt, 600); }
}

int main(void) {
  void (*cases[])(void) = {scalars, padding, large, dynamic, loop, switched, jumped, kept, returned, exempt};
  for (unsigned i = 0; i < sizeof cases / sizeof *cases; ++i) soil_stack(), cases[i]();
}

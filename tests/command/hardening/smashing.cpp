// Fills a buffer of 16 bytes with as many as the second argument says, in the way that the first names.
#include <alloca.h>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#define APART [[gnu::noinline]] static

APART void fill(volatile char* to, int n) { while (n--) *to++ = 'x'; }
APART long keep(long x) { asm volatile("" : "+r"(x)); return x; }
APART void look(volatile void* at) { asm volatile("" :: "r"(at)); }
APART int after(int) { return std::puts("returned") < 0; }
static void inlined(int n) { char text[16]; fill(text, n); }

APART int plain(int n) { char text[16]; fill(text, n); return 0; }
APART int outer(int n) { inlined(n); return 0; }
APART int member(int n) { struct { long id; char text[16]; } it; fill(it.text, n); return 0; }
APART int allocated(int n) { fill((char*)alloca(keep(16)), n); return 0; }
APART int variable(int n) { char text[keep(16)]; fill(text, n); return 0; }
APART int aligned(int n) { alignas(64) char text[16]; fill(text, n); return 0; }
APART int sibling(int n) { { struct { char text[16]; } it; fill(it.text, n); } return after(n); }
APART int tail(int n) { char text[16]; fill(text, n); [[clang::musttail]] return after(n); }
APART int caught(int n) { char text[16]; try { fill(text, n); throw 1; } catch (int) {} return 0; }
APART int twice(int n) {
  static std::jmp_buf again;
  char text[16];
  if (!setjmp(again)) fill(text, n), std::longjmp(again, 1);
  return 0;
}
// No other variable is in the way of the buffer, even where there are too many for the registers.
APART int neighbours(int n) {
  long before = 1, a = keep(1), b = keep(2), c = keep(3), d = keep(4), e = keep(5), f = keep(6);
  char text[16];
  long g = keep(7), h = keep(8), numbers[8] = {1}, later = 1;
  look(&before), look(numbers), look(&later);
  fill(text, n);
  if (before + numbers[0] + later + keep(0) + a + b + c + d + e + f + g + h != 39) std::_Exit(3);
  return 0;
}

int main(int, char** arguments) {
  volatile char room[512] = {};
#define WAY(name) if (!std::strcmp(arguments[1], #name)) return name(std::atoi(arguments[2])) + room[0] * 0;
  WAY(plain) WAY(outer) WAY(member) WAY(allocated) WAY(variable) WAY(aligned) WAY(sibling) WAY(tail)
  WAY(caught) WAY(twice) WAY(neighbours)
  return 2;
}

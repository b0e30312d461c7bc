// As mistakes.cpp, for what C does differently.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

volatile int zero;
volatile long sink;
_Alignas(8) char storage[64];
char *volatile start = storage;
enum colour { red, green };
struct pair { int a, b; };
struct open { int count, items[1]; };

static int no_return(int x) { if (x) return 1; }
static long takes_pair(struct pair *p) { return p != 0; }
static int old_style(x) int x; { return x; }
static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void sum(void) { int n = INT_MAX - zero; sink = n + 1; }
static void sign_bit(void) { sink = 1 << (31 + zero); }
static void boolean(void) { *start = 2; sink = *(_Bool *)start; }
static void odd_member(void) { ((struct pair *)(start + 1))->b = 1; }
static void length(void) { int n = zero - 2; typedef int row[n]; sink = sizeof(row); }
static void grid(void) { int n = 2 + zero, cells[n][n]; sink = (long)&cells[0][n + 1]; }
static void reversed(void) { static int cells[2]; sink = (long)&(3 + zero)[cells]; }
static void callee(void) { long (*volatile f)(int *) = (long (*)(int *))takes_pair; sink = f(0); }
static void nonnull(void) { qsort((void *)(long)zero, 0, 4, ascending); }
static void none(void) {
  no_return(zero);
  *start = 9, sink = *(enum colour *)start;
  sink = ((struct open *)start)->items[3 + zero];
  int (*volatile loose)() = old_style, (*volatile exact)(int) = old_style;
  long (*volatile right)(struct pair *) = takes_pair;
  sink = loose(1) + exact(2) + right(0);
  int n = 2 + zero, cells[n][n], (*last)[n] = cells + 1;
  sink = (long)(last - 1), sink = (long)--last, sink = (long)&last[zero];
  _Atomic int counter = INT_MAX;
  sink = ++counter, sink = counter -= 1;
  sink = 1 << (30 + zero), sink = (long)((char *)(long)zero + zero);
}

#define MISTAKE(name) {#name, name}
static const struct { const char *name; void (*make)(void); } mistakes[] = {
    MISTAKE(sum),  MISTAKE(sign_bit), MISTAKE(boolean), MISTAKE(odd_member), MISTAKE(length),
    MISTAKE(grid), MISTAKE(reversed), MISTAKE(callee),  MISTAKE(nonnull),    MISTAKE(none)};

int main(int count, char **arguments) {
  for (unsigned i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
    if (count == 1)
      puts(mistakes[i].name);
    else if (!strcmp(arguments[1], mistakes[i].name))
      mistakes[i].make();
}

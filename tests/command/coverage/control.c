/* Each marked line must be counted that often. A dash says that it is no code. */
#include <setjmp.h>
#include <stdlib.h>

volatile int sink;
static jmp_buf back;

static int twice(int x) { return 2 * x; } // runs 9

static int add(int a,
               int b) {
  return a + b; // runs 1
} // runs -

void unused(void) { // runs 0
  sink = 0;         // runs 0
}

void missing(void);
static void unused_here(void) { // runs 0
  missing();                    // runs 0
}

static void loops(int n) { // runs 1
  int unset;               // runs -
  int i = 0,               // runs 1
      j = 0;               // runs 1
  for (i = 0; i < n; ++i) { // runs 6
    if (i == 1)             // runs 5
      continue;             // runs 1
    if (i == 7)             // runs 4
      break;                // runs 0
    sink = twice(i);        // runs 4
  }                         // runs -
  while (j < n)             // runs 6
    ++j;                    // runs 5
  do {
    --j;           // runs 5
  } while (j > 0); // runs 5
  for (i = 0; i < n; ++i) sink = i; // runs 6
  for (i = 0; i < 2; ++i)           // runs 3
    for (j = 0; j < 3; ++j)         // runs 8
      sink = j;                     // runs 6
  for (;;) {
    if (++j == 6) // runs 3
      break;      // runs 1
  }
again:          // runs 3
  if (--j > 3)  // runs 3
    goto again; // runs 2
}               // runs 1

static int choose(int x) { // runs 5
  switch (x) {             // runs 5
  case 0:                  // runs 1
    sink = 0;              // runs 1
  case 1:                  // runs 2
    sink = 1;              // runs 2
    break;                 // runs 2
  case 9:                  // runs 0
    return 9;              // runs 0
  default:                 // runs 3
    sink = 2;              // runs 3
  }
  if (x > 0 &&   // runs 5
      x < 3) {   // runs 4
    sink = 3;    // runs 2
  } else {       // runs -
    sink = 4;    // runs 3
  }
  return x > 3 ? // runs 5
             1   // runs 1
             : 2; // runs 4
}

static void leap(int x) {
  if (x)              // runs 2
    longjmp(back, 1); // runs 1
  sink = 5;           // runs 1
}

static void finish(void) {
  exit(0); // runs 1
}

int main(void) { // runs 1
  loops(5);
  for (int i = 0; i < 5; ++i)
    choose(i);
  sink = add(twice(1),  // runs 1
             twice(2)); // runs 1
  if (twice(sink) +     // runs 1
      twice(twice(3)))  // runs 1
    sink = 6;           // runs 1
  if (setjmp(back) == 0) {
    leap(0);  // runs 1
    leap(1);  // runs 1
    sink = 7; // runs 0
  } else {
    sink = 8; // runs 1
  }
  finish(); // runs 1
  sink = 9; // runs 0
}

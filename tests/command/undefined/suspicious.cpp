// As mistakes.cpp, for what is defined but seldom meant.
#include <cstdio>
#include <cstring>

volatile int one = 1;
volatile unsigned most = 4294967295u;
volatile long sink;
struct { int small : 3; unsigned positive : 3; } fields;

const struct { const char *name; void (*make)(); } mistakes[] = {
  {"real_division", [] { sink = 1.5 / (one - 1) > 0; }},
  {"sum", [] { sink = most + 1u; }},
  {"difference", [] { sink = 1u - most; }},
  {"product", [] { sink = most * most; }},
  {"decrement", [] { unsigned long n = most - most; n--; }},
  {"negation", [] { sink = -most; }},
  {"shift", [] { sink = most << one; }},
  {"unsigned_truncation", [] { unsigned char c = most; }},
  {"signed_truncation", [] { unsigned char c = 255 + one; }},
  {"to_negative", [] { int n = most; }},
  {"to_positive", [] { unsigned long n = -one; }},
  {"both", [] { short n = most; }},
  {"compound", [] { signed char c = 127; c += one; }},
  {"step", [] { unsigned char c = 254 + one; ++c; }},
  {"bit_field", [] { fields.small = 3 + one; }},
  {"compound_bit_field", [] { fields.small = 3; fields.small += one; }},
  {"none", [] {
    unsigned char c = 254 + one; short s = -one; unsigned u = one; long l = most; bool b = most;
    sink = (unsigned char)most + static_cast<int>(most), sink = 1u << (30 + one), sink = 1.5 / one;
    fields.small = -4 * one, fields.positive = 6u + u, c--, s *= 2;
  }},
};

int main(int count, char **arguments) {
  for (auto &mistake : mistakes)
    if (count == 1)
      std::puts(mistake.name);
    else if (!std::strcmp(arguments[1], mistake.name))
      mistake.make();
}

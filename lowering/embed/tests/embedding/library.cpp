// Classes and functions that g++ builds, and a `check` of the functions that the test embeds.
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <typeinfo>

struct Root { virtual int value(int n) { return n + 1; } int root = 7; };
struct Side { virtual int side() { return 20; } };
struct Leaf : Side, virtual Root {
  explicit Leaf(int n);
  int value(int n) override { return n * factor; }
  int plain(int n) { return n - factor; }
  int factor;
};
Leaf::Leaf(int n) : factor(n) {}

struct Pair { float x; int y; };
struct Large { long words[5]; };
struct alignas(64) Aligned { long word; };

Pair swap_pair(Pair pair) { return {float(pair.y), int(pair.x)}; }
Large reverse(Large large, char last) { return {{large.words[4], 0, 0, 0, last}}; }
long crowded(long a, long, long, long, long, long, short g, Aligned h, __int128 i) {
  return a + g + h.word + long(i >> 64) + long(&h) % 64;
}
long double halve(long double x) { return x / 2; }
double sum(int count, ...) {
  va_list list;
  va_start(list, count);
  double total = 0;
  while (count--) total += va_arg(list, double);
  return total;
}
int thrower(int n) { throw n; }
int negate(int n) { return -n; }

using Method = int (Leaf::*)(int);
// Each embedded function takes three words and gives one.
using Embedded = long (*)(long, long, long);
enum {
  VIRTUAL, MEMBER, POINTER, CONSTRUCT, TO_ROOT, FROM_SIDE, ACROSS, TO_VOID, TYPE, DYNAMIC_TYPE, PAIR,
  LARGE, CROWDED, HALVE, SUM, FIELD, THROWER
};

#define CHECK(condition) (void)((condition) || (++failures, printf("failed: %s\n", #condition)))

extern "C" int check(Embedded* functions, bool can_unwind) {
  int failures = 0;
  auto call = [&](int index, auto a, auto... rest) {
    long words[3] = {(long)a, (long)rest...};
    return functions[index](words[0], words[1], words[2]);
  };
  Leaf leaf(3);
  Root lone, *root = &leaf;
  Side* side = &leaf;
  CHECK(call(VIRTUAL, root, 5) == 15 && call(VIRTUAL, &lone, 5) == 6);
  Method methods[] = {&Leaf::value, &Leaf::plain};
  CHECK(call(MEMBER, &methods[0], &leaf, 4) == 12 && call(MEMBER, &methods[1], &leaf, 4) == 1);
  CHECK(call(POINTER, &negate, -8) == 8);
  alignas(Leaf) char storage[sizeof(Leaf)];
  call(CONSTRUCT, storage, 9);
  CHECK(reinterpret_cast<Leaf*>(storage)->value(2) == 18);
  CHECK(call(TO_ROOT, &leaf) == (long)root && call(TO_ROOT, 0) == 0);
  CHECK(call(FROM_SIDE, side) == (long)&leaf);
  CHECK(call(ACROSS, root) == (long)side && call(ACROSS, &lone) == 0 && call(ACROSS, 0) == 0);
  CHECK(call(TO_VOID, root) == (long)&leaf);
  CHECK(*(std::type_info*)call(TYPE, 0) == typeid(Leaf*));
  CHECK(*(std::type_info*)call(DYNAMIC_TYPE, root) == typeid(Leaf));
  Pair pair{2, 5}, swapped;
  call(PAIR, &swapped, &pair);
  CHECK(swapped.x == 5 && swapped.y == 2);
  Large large{{1, 2, 3, 4, 5}}, reversed;
  call(LARGE, &reversed, &large, -3);
  CHECK(reversed.words[0] == 5 && reversed.words[4] == -3);
  Aligned aligned{100};
  CHECK(call(CROWDED, 1000, &aligned) == 1000 - 2 + 100 + 1000);
  long double whole = 7, half;
  call(HALVE, &half, &whole);
  CHECK(half == 3.5L);
  CHECK(call(SUM, 4) == 40);
  CHECK(call(FIELD, &leaf) == 7);
  if (can_unwind) {
    try { call(THROWER, 6); CHECK(!"thrown"); } catch (int n) { CHECK(n == 6); }
    try { call(DYNAMIC_TYPE, 0); CHECK(!"thrown"); } catch (std::bad_typeid&) {}
  }
  return failures;
}

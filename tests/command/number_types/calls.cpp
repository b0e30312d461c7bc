// Compiled once as the callees and once, with CALLER, as the caller.
#include <cstdio>
template <int N> using S = _BitInt(N);
template <int N> using U = unsigned _BitInt(N);
struct Two { S<100> x; };
struct Mixed { S<5> n; __bf16 b; float f; };
struct Brains { __bf16 a, b, c; };
struct Stored { __fp16 h; };
struct Fields { S<5> a : 3; S<200> b : 150; U<100> c : 90; };
typedef __bf16 Lanes __attribute__((vector_size(16)));
template <S<7> A, U<128> B, S<200> C, __bf16 D> int named(S<7>, S<7>*, __fp16*);
template <int N> auto dependent(_BitInt(N) x) -> decltype(x + 1__wb);

#define FUNCTIONS(F) \
  F(S<5>, narrow, (S<5> a, U<17> b, S<40> c), a + S<5>(b >> 14) + S<5>(c >> 38)) \
  F(S<40>, word, (S<40> a), a - 1) \
  F(S<100>, pair, (long, long, long, long, long, S<100> a, long b, S<65> c, U<128> d), a + b + c + S<100>(d >> 64)) \
  F(S<200>, wide, (int, S<200> a, S<129> b, int c), a + b + c) \
  F(Two, two, (long, long, long, long, long, Two a, long b), {a.x + b}) \
  F(Mixed, mixed, (Mixed a, Brains b, __bf16 c), {a.n, a.f ? b.c : c, a.f}) \
  F(Stored, stored, (Stored, Stored b), b) \
  F(__bf16, lane, (Lanes a), a[5]) \
  F(Fields, fields, (Fields a), {1, a.b + a.a, a.c + 1}) \
  F(__attribute__((ms_abi)) S<100>, microsoft, (S<5> a, S<100> b, S<200> c), b + a + S<100>(c >> 150))

#ifndef CALLER
#define DEFINE(Result, name, parameters, ...) Result name parameters { return __VA_ARGS__; }
FUNCTIONS(DEFINE)
template <S<7> A, U<128> B, S<200> C, __bf16 D> int named(S<7>, S<7>*, __fp16*) { return A; }
template int named<-3, U<128>(-1), -(S<200>(1) << 150), __bf16(1.5)>(S<7>, S<7>*, __fp16*);
template <int N> auto dependent(_BitInt(N) x) -> decltype(x + 1__wb) { return x + 1__wb; }
template S<9> dependent<9>(S<9>);
#else
#define DECLARE(Result, name, parameters, ...) Result name parameters;
FUNCTIONS(DECLARE)
void show(S<256> x) { std::printf("%ld:%ld:%ld ", long(x >> 128), long(x >> 64), long(x)); }
int bits(const void* half) { return *(const unsigned short*)half; }

int main() {
  show(narrow(-9, U<17>(-1), -1)), show(word(-5)), show(pair(0, 0, 0, 0, 0, -(S<100>(1) << 90), 2, -3, U<128>(7) << 64));
  show(wide(0, -(S<200>(1) << 180), -2, 1)), show(two(0, 0, 0, 0, 0, {-8}, 1).x), show(microsoft(-2, -3, S<200>(9) << 150));
  Fields f = fields({-2, -(S<200>(1) << 140), U<100>(1) << 80});
  show(f.a), show(f.b), show(f.c);
  Mixed m = mixed({-7, 0, 2}, {1, 2, 3}, 4);
  Stored s = stored({1}, {2});
  __bf16 b = lane(Lanes{0, 1, 2, 3, 4, 5});
  std::printf("%d %x %x %x ", int(m.n), bits(&m.b), bits(&s), bits(&b));
  std::printf("%d %d\n", named<-3, U<128>(-1), -(S<200>(1) << 150), __bf16(1.5)>(0, nullptr, nullptr), int(dependent<9>(-4)));
}
#endif

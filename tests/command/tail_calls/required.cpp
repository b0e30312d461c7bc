// Each chain is far longer than the stack has room for.
#include <cstdio>
#define TAIL [[clang::musttail]] return
constexpr long LONG = 200001;

long odd(long, long);
long even(long n, long total) { if (!n) return total; TAIL odd(n - 1, total + 2); }
long odd(long n, long total) { if (!n) return total; __attribute__((musttail)) return even(n - 1, total + 1); }

// The arguments on the stack change places.
long rotate(long n, long a, long b, long c, long d, long e, long f, char g, long h, long double x) {
  if (!n) return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + long(x);
  TAIL rotate(n - 1, h, a, b, c, d, e, char(f), g, x + 1);
}
template <int N> struct alignas(N == 4 ? 32 : 8) Large { long words[N]; };
template <int N> Large<N> exchange(long n, Large<N> a, Large<N> b) {
  if (!n) return a;
  a.words[N - 1] += b.words[0];
  TAIL exchange(n - 1, b, a);
}

struct Pair { long a, b; };
struct Mixed { double x; int n; };
Pair pair(long n, Pair p) { if (!n) return p; TAIL pair(n - 1, {p.b, p.a + 1}); }
Mixed mixed(long n, Mixed m) { if (!n) return m; TAIL mixed(n - 1, {m.x + 0.5, m.n + 1}); }
long double wide(long n, long double x) { if (!n) return x; TAIL wide(n - 1, x + 1); }
long& reference(long n, long& x) { if (!n) return x; TAIL reference(n - 1, ++x); }
long counter;
void nothing(long n) { if (!n) return; counter++; TAIL nothing(n - 1); }
long allocating(long n) {
  volatile char* block = (char*)__builtin_alloca(n % 64 + 1);
  *block = 1;
  if (!n) return *block;
  TAIL allocating(n - 1);
}
long owning(long n, long* last) { delete last; if (!n) return 3; TAIL owning(n - 1, new long(n)); }

struct Other { virtual ~Other() {} };
struct State {
  State* next;
  long (State::*step)(long) = &State::run;
  virtual long run(long n) { if (!n) return 1; TAIL (next->*step)(n - 1); }
  long pass(long n) { TAIL next->run(n); }
};
struct Second : Other, State {
  long run(long n) override { if (!n) return 2; TAIL (this->*onwards)(n - 1); }
  long (Second::*onwards)(long) = &State::pass;
};

// An interpreter, whose dispatch is inlined into each handler and into an ordinary caller.
using Handler = long(const unsigned char*, long, long);
extern Handler* const handlers[];
[[gnu::always_inline]] inline long dispatch(const unsigned char* pc, long fuel, long total) { TAIL handlers[*pc](pc, fuel, total); }
long add(const unsigned char* pc, long fuel, long total) { TAIL dispatch(pc + 1, fuel, total + 3); }
long loop(const unsigned char* pc, long fuel, long total) { if (!fuel) return total; TAIL dispatch(pc - 2, fuel - 1, total); }
Handler* const handlers[] = {add, loop};

long throwing(long n) { if (!n) throw 7; TAIL throwing(n - 1); }

int main() {
  std::printf("%ld %ld\n", even(LONG, 0), rotate(LONG, 1, 2, 3, 4, 5, 6, 7, 8, 0));
  std::printf("%ld %ld %ld\n", exchange<3>(LONG, {1}, {2}).words[2], exchange<4>(LONG, {1}, {2}).words[3], exchange<40>(LONG, {1}, {2}).words[39]);
  Pair p = pair(LONG, {0, 10});
  Mixed m = mixed(LONG, {});
  std::printf("%ld %ld %g %d %Lg\n", p.a, p.b, m.x, m.n, wide(LONG, 0));
  nothing(LONG);
  std::printf("%ld %ld %ld\n", reference(LONG, counter), allocating(LONG), owning(LONG, nullptr));
  State first;
  Second second;
  first.next = &second, second.next = &first;
  const unsigned char code[] = {0, 0, 1};
  std::printf("%ld %ld\n", first.run(LONG), dispatch(code, LONG, 0) + 1);
  try { throwing(LONG); } catch (int n) { std::printf("%d\n", n); }
}

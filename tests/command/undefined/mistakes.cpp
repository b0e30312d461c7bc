// Makes the mistake that its argument names, or lists the names. The reports must be Clang's.
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <typeinfo>

#define APART [[gnu::noinline]]
volatile int zero;
volatile long long sink;
template <class T> APART T hide(T value) {
  volatile T copy = value;
  return copy;
}
template <class T> T *null() { return hide<T *>(nullptr); }
alignas(16) char storage[128];
template <class T> T *odd() { return hide(reinterpret_cast<T *>(storage + 1)); }
template <class T> T *holding(int byte) { return hide((T *)std::memset(storage, byte, 8)); }

typedef int number;
enum colour { red, green, blue };
enum slope { down = -3, up = 4 };
struct plain {
  int a, cells[4], after;
  APART int get() { return 1; }
};
struct derived : plain {};
struct animal {
  virtual ~animal() = default;
  int legs = 4;
  APART int age() { return 1; }
};
struct cat : animal {
  int lives = 9;
  APART int purr() { return 1; }
};
struct dog : animal { int tricks = 2; };
struct tail : virtual animal {};
struct [[gnu::packed]] packed { char c; plain p; };
struct flags { colour c : 3; };

APART void bind(const int &) {}
APART [[gnu::nonnull(2)]] void takes(int *, int *p) { sink = 1; }
struct taker {
  APART taker([[gnu::nonnull]] int *p) { sink = 1; }
  APART [[gnu::nonnull]] void take(int, int *p) { sink = 1; }
};
APART [[gnu::returns_nonnull]] int *gives(int *p) { return p; }
APART [[gnu::assume_aligned(16, 4)]] char *promises(char *p) { return p; }
APART [[gnu::alloc_align(2)]] char *aligns(char *p, int) { return p; }
APART int &refer(int *p) { return *p; }
APART int no_return(int x) { if (x) return 1; }
APART long other(long x) noexcept { return x; }

const struct { const char *name; void (*make)(); } mistakes[] = {
  {"sum", [] { sink = hide(INT_MAX) + hide(1); }},
  {"sum_constant", [] { sink = hide(LONG_MAX - 1) + 2; }},
  {"difference", [] { sink = hide(INT_MIN) - hide(1); }},
  {"difference_least", [] { sink = hide(0) - INT_MIN; }},
  {"product", [] { sink = hide(1LL << 62) * hide(2); }},
  {"promoted", [] { sink = hide<unsigned short>(65535) * hide<unsigned short>(65535); }},
  {"named", [] { number n = hide(INT_MAX); sink = n + n; }},
  {"compound", [] { int n = hide(INT_MAX); n += 2; sink = n; }},
  {"increment", [] { int n = hide(INT_MAX); sink = ++n; }},
  {"decrement", [] { long n = hide(LONG_MIN); sink = n--; }},
  {"negation", [] { sink = -hide(INT_MIN); }},
  {"absolute", [] { sink = __builtin_abs(hide(INT_MIN)); }},
  {"wide", [] { __int128 n = __int128(hide(LONG_MAX)) << 40; sink = n * n; }},
  {"precise", [] { _BitInt(37) n = hide(1L << 35); sink = n + n; }},
  {"zero_divisor", [] { sink = 1 / zero; }},
  {"zero_modulus", [] { sink = 7u % hide(0u); }},
  {"quotient", [] { sink = hide(INT_MIN) / hide(-1); }},
  {"long_shift", [] { sink = 1 << hide(32); }},
  {"negative_count", [] { sink = 1UL >> hide(-1L); }},
  {"negative_shifted", [] { sink = hide(-1) << 1; }},
  {"lost_bit", [] { sink = hide<number>(3) << hide(31); }},
  {"large_float", [] { sink = int(hide(2147483648.0)); }},
  {"small_float", [] { int n = hide(-2147483649.0); sink = n; }},
  {"negative_float", [] { sink = (unsigned char)hide(-1.0f); }},
  {"long_float", [] { sink = (long)hide(-9223372036854775809.0L); }},
  {"not_a_number", [] { sink = (short)hide(__builtin_nan("")); }},
  {"compound_float", [] { int n = 0; n += hide(1e10); sink = n; }},
  {"boolean", [] { sink = *holding<bool>(7); }},
  {"enumeration", [] { sink = *holding<colour>(4); }},
  {"signed_enumeration", [] { sink = *holding<const slope>(0x80); }},
  {"bit_field", [] { sink = holding<flags>(7)->c; }},
  {"length", [] { char bytes[zero - 1 + 1]; sink = sizeof bytes; }},
  {"index", [] { plain p{}; sink = hide(&p)->cells[hide(4)]; }},
  {"negative_index", [] { plain p{}; hide(&p)->cells[hide<short>(-1)] = 1; }},
  {"far_address", [] { plain p{}; sink = (long)&hide(&p)->cells[hide(5)]; }},
  {"far_sum", [] { plain p{}; sink = (long)(hide(&p)->cells + hide(5u)); }},
  {"row", [] { static int grid[3][2]; sink = (long)&grid[hide(3)][0]; }},
  {"variable_index", [] { int n = hide(3); int cells[n]; sink = (long)&cells[hide(4)]; }},
  {"null_offset", [] { sink = (long)(null<int>() + hide(1)); }},
  {"null_step", [] { int *p = null<int>(); sink = (long)++p; }},
  {"to_null", [] { sink = (long)(hide((char *)8) - 8); }},
  {"wrapping", [] { sink = (long)(hide(storage) + hide(-1UL)); }},
  {"wrapping_back", [] { sink = (long)(hide((int *)8) + hide(-3L)); }},
  {"null_load", [] { sink = *null<const int>(); }},
  {"null_store", [] { *null<long>() = 1; }},
  {"null_member", [] { sink = null<plain>()->a; }},
  {"null_object", [] { sink = (*null<plain>()).a; }},
  {"null_call", [] { sink = null<const plain>() ? 0 : null<plain>()->get(); }},
  {"null_polymorphic_call", [] { sink = null<cat>()->purr(); }},
  {"null_argument", [] { bind(*null<int>()); }},
  {"null_reference", [] { int &r = *null<int>(); sink = (long)&r; }},
  {"null_result", [] { sink = (long)&refer(null<int>()); }},
  {"null_placement", [] { sink = (long)new (null<void>()) plain; }},
  {"odd_load", [] { sink = odd<int>()[1]; }},
  {"odd_store", [] { *odd<double>() += 1; }},
  {"odd_member", [] { sink = odd<plain>()->after; }},
  {"odd_call", [] { sink = odd<plain>()->get(); }},
  {"odd_placement", [] { sink = *new (odd<void>()) short(1); }},
  {"odd_downcast", [] { sink = (long)static_cast<derived *>(odd<plain>()); }},
  {"packed_call", [] { sink = hide((packed *)storage)->p.get(); }},
  {"odd_assumption", [] { sink = (long)__builtin_assume_aligned(odd<char>(), 16, 4); }},
  {"odd_promise", [] { sink = (long)promises(odd<char>()); }},
  {"odd_allocation", [] { sink = (long)aligns(odd<char>(), hide(8)); }},
  {"downcast", [] { dog d; sink = (long)static_cast<cat *>(hide<animal *>(&d)); }},
  {"reference_downcast", [] { dog d; sink = (long)&static_cast<cat &>(*hide<animal *>(&d)); }},
  {"wrong_member", [] { dog d; sink = hide((cat *)(void *)&d)->lives; }},
  {"wrong_call", [] { dog d; sink = hide((cat *)(void *)&d)->purr(); }},
  {"wrong_typeid", [] { dog d; cat *c = hide((cat *)(void *)&d); sink = *typeid(*c).name(); }},
  {"wrong_upcast", [] { dog d; sink = (long)(animal *)hide((tail *)(void *)&d); }},
  {"wrong_deletion", [] { delete hide((cat *)(void *)new dog); }},
  {"callee", [] { sink = hide((int (*)(number))other)(1); }},
  {"nonnull", [] { takes(nullptr, null<int>()); }},
  {"nonnull_constructor", [] { taker t(null<int>()); }},
  {"nonnull_method", [] { int n; taker(&n).take(0, null<int>()); }},
  {"nonnull_copy", [] { std::memcpy(storage, null<char>(), zero); }},
  {"returns_nonnull", [] { sink = (long)gives(null<int>()); }},
  {"leading_zeros", [] { sink = __builtin_clz(hide(0u)); }},
  {"trailing_zeros", [] { sink = __builtin_ctzl(hide(0ul)); }},
  {"assumption", [] { int n = zero; __builtin_assume(n > 0); }},
  {"assume_attribute", [] { int n = zero; [[assume(n > 0)]]; }},
  {"missing_return", [] { sink = no_return(zero); }},
  {"unreachable", [] { if (!zero) __builtin_unreachable(); }},
#ifdef __OPTIMIZE__
  {"small_variable", [] { static char few[8] __attribute__((aligned(8))); sink = ((plain *)few)->a; }},
  {"small_block", [] { plain *p = (plain *)std::malloc(8); p->a = 1; sink = (long)p; }},
#endif
  {"none", [] {
    sink = hide(INT_MAX - 1) + 1, sink = hide(-1) - INT_MIN, sink = hide(INT_MIN + 1) - 1;
    short s = hide<short>(SHRT_MAX); sink = ++s; s += SHRT_MAX;
    sink = hide(1) << 31, sink = hide(-1) >> 31, sink = hide(~0u) + 1, sink = hide(INT_MIN) / 1;
    sink = int(hide(-2147483648.9)), sink = unsigned(hide(-0.9f)), sink = long(hide(-0x1p63f));
    sink = long(hide(-9223372036854775808.0L)), sink = (unsigned __int128)hide(3e38f);
    sink = (long)(null<int>() + zero), sink = (long)(hide((char *)-1) - hide(1));
    sink = (long)(hide(storage) + hide(PTRDIFF_MAX)), sink = (long)&*null<int>();
    plain p{}; sink = (long)&p.cells[hide(4)], sink = (long)(p.cells + hide(4));
    packed *q = odd<packed>(); sink = ((packed *)storage)->p.cells[zero] + q->c;
    typedef int loose __attribute__((aligned(1))); sink = *(loose *)odd<int>();
    sink = (long)static_cast<cat *>(null<animal>()), sink = (long)(animal *)null<tail>();
    sink = (long)dynamic_cast<cat *>(null<animal>()); delete null<cat>();
    sink = *holding<slope>(0xff), sink = __builtin_clzg(hide(0u), 32), sink = __builtin_ffs(zero);
    sink = __builtin_bitreverse32(hide(~0u)), sink = __builtin_clrsb(hide(INT_MIN));
    sink = hide<long (*)(long)>(other)(1), sink = hide(std::labs)(1);
  }},
};

int main(int count, char **arguments) {
  for (auto &mistake : mistakes)
    if (count == 1)
      std::puts(mistake.name);
    else if (!std::strcmp(arguments[1], mistake.name))
      mistake.make();
}

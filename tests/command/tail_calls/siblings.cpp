#include <csetjmp>
struct Pair { long a, b; };
struct Large { long words[4]; };
struct Guard { ~Guard(); };
struct Shape { virtual int area(); };
extern "C" {
int number(int), other(int), reads(int*), takes(Large), reads_large(Large*), print(const char*, ...);
int seven(long, long, long, long, long, long, long);
char narrow();
Pair pair();
Large large();
long double x87();
[[noreturn]] void leave();
[[clang::not_tail_called]] int traced();
int* kept;
std::jmp_buf buffer;

int test_plain(int n) { return number(n + 1); }
int test_either(int n) { return n ? number(n) : other(n); }
void test_ignored() { number(1); }
int test_indirect(int (*callee)(int)) { return callee(1); }
int test_virtual(Shape* shape) { return shape->area(); }
Pair test_pair() { return pair(); }
Large test_in_memory() { return large(); }
long double test_x87() { return x87(); }
int test_by_value(Large given) { return takes(given); }
int test_fewer_on_stack(Large, long n) { return seven(n, n, n, n, n, n, n); }
int test_variadic_callee(double x) { return print("", x); }
int test_after_scope(int n) { { int inner = n; n = reads(&inner); } return number(n); }

int test_local(int n) { return reads(&n); }
int test_escaped(int n) { kept = &n; return number(1); }
int test_parameter(Large given) { return reads_large(&given); }
int test_alloca(int n) { kept = (int*)__builtin_alloca(n); return number(n); }
int test_frame() { kept = (int*)__builtin_frame_address(0); return number(1); }
int test_setjmp() { setjmp(buffer); return number(1); }
int test_registers() { __builtin_unwind_init(); return number(1); }
int test_variadic(int n, ...) { __builtin_va_list list; __builtin_va_start(list, n); return number(__builtin_va_arg(list, int)); }
int test_more_on_stack(long n) { return seven(n, n, n, n, n, n, n); }
int test_widened() { return narrow(); }
long test_second() { return pair().b; }
void test_x87_ignored() { x87(); }
void test_memory_ignored() { large(); }
int test_noexcept() noexcept { return number(1); }
int test_handler() { try { return number(1); } catch (...) { return 0; } }
void test_noreturn() { leave(); }
int test_not_tail_called() { return traced(); }
[[clang::disable_tail_calls]] int test_disabled() { return number(1); }
[[clang::optnone]] int test_optnone() { return number(1); }
[[gnu::ms_abi]] int test_microsoft() { return number(1); }
}

// Each function's name starts with the weakest protector that gives it a canary.
#include <alloca.h>
void use(const void*, ...);
int next(int);
struct Named { int id; char name[8]; };
struct Derived : Named {};
struct Counts { int counts[4]; };
static void with_buffer() { char text[16]; use(text); }
[[gnu::no_stack_protector]] static void exempt_with_buffer() { char text[16]; use(text); }

extern "C" {
[[gnu::stack_protect]] int explicit_attribute(int x) { return x + 1; }
void plain_buffer() { char text[8]; use(text); }
void plain_rows() { char text[4][2]; use(text); }
void plain_member() { Derived named[2]; use(named); }
void plain_alloca(int n) { use(alloca(n)); }
void plain_variable(int n) { int numbers[n]; use(numbers); }
void strong_short_buffer() { char text[4]; use(text); }
void strong_numbers() { int numbers[8]; use(numbers); }
void strong_member() { Counts counts; use(&counts); }
void strong_address() { int number; use(&number); }
int all_leaf(int x) { int y = x * 3; return y + 1; }
int all_sibling(int x) { return next(x); }
void all_calls_exempt() { exempt_with_buffer(); use(nullptr); }
[[gnu::no_stack_protector]] void never_attribute() { char text[64]; use(text); with_buffer(); }
}

// Steps through itself, and does what a processor with control-flow enforcement would: it checks that
// each indirect branch into this file's code meets an endbr64, and each return against a shadow stack.
#include <coroutine>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ucontext.h>
#define APART [[gnu::noinline]]

extern "C" unsigned char _start[], etext[];
static const unsigned char* previous;
static greg_t shadow[4096], *top = shadow + 4096;
static volatile bool checks_returns;
static volatile int branches, unmarked, returns, mismatched, popped, zero;

static void step(int, siginfo_t*, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  auto* here = reinterpret_cast<const unsigned char*>(registers[REG_RIP]);
  if (const unsigned char* at = previous) {
    bool is_tracked = *at != 0x3e;
    at += !is_tracked, at += (*at & 0xf0) == 0x40;
    int operation = *at == 0xff ? at[1] >> 3 & 7 : 0;
    if ((operation == 2 || operation == 4) && is_tracked && here > _start && here < etext)
      branches = branches + 1, unmarked = unmarked + !!std::memcmp(here, "\xf3\x0f\x1e\xfa", 4);
    if (checks_returns && (*at == 0xe8 || operation == 2))
      *--top = *reinterpret_cast<greg_t*>(registers[REG_RSP]);
    if (checks_returns && *at == 0xc3)
      returns = returns + 1, mismatched = mismatched + (*top++ != registers[REG_RIP]);
  }
  // rdsspq and incsspq, on %rax or %rcx.
  for (; checks_returns && !std::memcmp(here, "\xf3\x48\x0f", 3) && here[3] != 0xb8; here += 5) {
    greg_t& operand = registers[here[4] & 1 ? REG_RCX : REG_RAX];
    if (here[3] == 0x1e) operand = reinterpret_cast<greg_t>(top);
    else top += operand & 255, popped = popped + (operand & 255);
  }
  registers[REG_RIP] = reinterpret_cast<greg_t>(previous = here);
}

struct Left { virtual int left() { return 1; } };
struct Right { virtual int right() { return 2; } };
struct Both : Left, Right { int right() override { return 3; } };
struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
  bool await_ready() { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<>) { return handle; }
  void await_resume() {}
};
static int total;
Task inner() { total += 4; co_return; }
Task outer(Task next) { co_await next; }

int leaf(int x) { return x + 5; }
int scaled(int x) { return x * 1.5 - __builtin_fabs(x * -0.25); }
[[gnu::naked]] int naked(int) { asm("mov $6,%eax; ret"); }
int (*volatile pointers[])(int) = {leaf, scaled, naked};
APART int forward(int x) { return pointers[0](x); }
APART int choose(int x) {
  switch (x) {
  case 0: return zero + 7; case 1: return zero * 3; case 2: return zero - 9;
  case 3: return zero ^ 5; case 4: return zero << 2; case 5: return zero | 8;
  }
  return 0;
}
APART int computed(int x) {
  static void* labels[] = {&&a, &&b, &&c, &&d, &&e};
  goto *labels[x];
  a: x += zero; b: x += zero; c: x += zero; d: x += zero; e: return x;
}
APART int moving(int n) {
  volatile char bytes[n];
  bytes[n - 1] = 1;
  long double wide = zero;
  asm volatile("add $1,%0" : "+r"(n));
  return bytes[n - 2] + int(wide * 2);
}
static void* buffer[5];
APART void descend(int depth) {
  if (depth == 0) __builtin_longjmp(buffer, 1);
  if (zero == 0) descend(depth - 1);
  total += zero;
}
APART int jumps(int depth) {
  if (__builtin_setjmp(buffer)) return 8;
  descend(depth);
  return 0;
}
APART void own_code() {
  Both both;
  Right* volatile right = &both;
  total += right->right() + forward(0) + pointers[1](4) + pointers[2](0);
  total += choose(zero) + computed(zero + 1) + moving(zero + 9000) + jumps(0) + jumps(600);
  Task first = inner(), second = outer(first);
  second.handle.resume();
  first.handle.destroy(), second.handle.destroy();
}

struct Counted { ~Counted() { total += 9; } };
APART void raise_error() { Counted counted; if (zero == 0) throw 10; }
APART void with_libraries() {
  try { raise_error(); } catch (int number) { total += number; }
  static std::jmp_buf again;
  if (!setjmp(again)) std::longjmp(again, 1);
}

APART void trace(bool is_on) {
  asm volatile("pushf; andq $~256,(%%rsp); or %0,(%%rsp); popf" :: "r"(is_on ? 256L : 0L) : "memory");
}

int main() {
  struct sigaction action = {};
  action.sa_sigaction = step, action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  trace(true);
  checks_returns = true;
  own_code();
  checks_returns = false;
  with_libraries();
  trace(false);
  std::printf("total %d, stepped %d, unmarked %d, mismatched %d\n", total,
              branches >= 10 && returns >= 20 && popped > 600, unmarked, mismatched);
}

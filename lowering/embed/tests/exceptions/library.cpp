// What the functions under test call, which leaves a trace, and the checks of those functions.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <pthread.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

static std::string trace;
static unsigned long dice;

static int roll(int sides) { return (dice = dice * 6364136223846793005 + 1442695) >> 33 & sides - 1; }
extern "C" void note(long n) noexcept { trace += std::to_string(n) + ' '; }
extern "C" bool coin() noexcept { return roll(4) == 0; }

struct Other { long other = 0; };
struct Base { long code; };
// Its `Base` is not at its start, and its constructor may throw.
struct Failure : Other, Base {
  explicit Failure(long n);
  ~Failure();
};
struct Noisy {
  explicit Noisy(long n);
  Noisy(const Noisy&);
  ~Noisy();
  long id;
};
// All its members are implicit.
struct Holder { Noisy first, second; };

// Now and then it throws something.
extern "C" long risk(long n) {
  note(n);
  switch (roll(32)) {
  case 0: throw int(n);
  case 1: throw Failure(n);
  case 2: { static Base pointee{77}; throw &pointee; }
  case 3: throw 0.5;
  default: return n + 1;
  }
}

Failure::Failure(long n) : Base{n} { if (coin()) throw -1; note(1000 + n); }
Failure::~Failure() { note(2000 + code); }
Noisy::Noisy(long n) : id(risk(n)) {}
Noisy::Noisy(const Noisy& other) : id(other.id) { if (id < 0) throw int(id); note(id); }
Noisy::~Noisy() { note(3000 + id); }

template <class Code> struct Deferred { Code code; ~Deferred() { code(); } };
template <class Code> Deferred(Code) -> Deferred<Code>;

using Function = long (*)(long);

static std::string run(Function function, long argument) {
  trace.clear();
  try { note(function(argument)); }
  catch (int n) { trace += "int " + std::to_string(n); }
  catch (Base& base) { trace += "base " + std::to_string(base.code); }
  catch (...) { trace += "other"; }
  bool is_settled = !std::current_exception() && std::uncaught_exceptions() == 0;
  return trace + (is_settled ? "" : " unsettled");
}

// Gives the number of runs in which a function and its twin differ.
static int compare(Function* functions, Function* twins, int count) {
  int failures = 0;
  for (int index = 0; index < count; ++index)
    for (long seed = 0; seed < 60; ++seed) {
      std::string found = (dice = seed, run(functions[index], seed));
      std::string expected = (dice = seed, run(twins[index], seed));
      if (found != expected && ++failures < 4)
        printf("f%d(%ld):\n  %s\n  %s\n", index, seed, found.c_str(), expected.c_str());
    }
  return failures;
}

struct alignas(64) Aligned { long word; };
struct Pair { int first; long second; };
extern "C" void throw_int(long n) { throw int(n); }
extern "C" void throw_aligned(Aligned it) { throw int(it.word + long(&it) % 64); }
extern "C" void end_thread(long) { pthread_exit(nullptr); }

// Whether the function, in a process of its own, calls `std::terminate`.
static bool terminates(Function function) {
  fflush(stdout);
  if (pid_t child = fork()) {
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 42;
  }
  std::set_terminate([] { _exit(42); });
  run(function, long(&throw_int));
  _exit(0);
}

#define CHECK(condition) (void)((condition) || (++failures, printf("failed: %s\n", #condition)))

// The functions of `particular.rs`, in its order.
extern "C" int check_particular(Function* functions) {
  enum { LEAF, PASSES, REGISTERS, ALIGNED, PAIR, POINTER, IMPLICIT, CLEANS, NOEXCEPT, SECOND, LOWERED };
  int failures = 0;
  CHECK(run(functions[LEAF], 4) == "4 ");
  CHECK(run(functions[PASSES], long(&throw_int)) == "int 5");
  CHECK(run(functions[REGISTERS], 3) == "630 ");
  Aligned aligned{9};
  CHECK(run(functions[ALIGNED], long(&aligned)) == "9 ");
  Pair pair{1, 22};
  CHECK(run(functions[PAIR], long(&pair)) == "22 ");
  Base base{33};
  CHECK(run(functions[POINTER], long(&base)) == "33 ");
  long holders[2][2] = {{1, 2}, {1, -2}};
  CHECK(run(functions[IMPLICIT], long(holders[0])) == "1 2 3002 3001 2 ");
  CHECK(run(functions[IMPLICIT], long(holders[1])) == "1 3001 int -2");
  CHECK(run(functions[CLEANS], long(&throw_int)) == "8 int 5");

  trace.clear();
  pthread_t thread;
  auto start = [](void* function) -> void* { return (void*)Function(function)(long(&end_thread)); };
  pthread_create(&thread, nullptr, start, (void*)functions[CLEANS]);
  pthread_join(thread, nullptr);
  CHECK(trace == "8 ");

  CHECK(!terminates(functions[CLEANS]));
  CHECK(terminates(functions[NOEXCEPT]));
  CHECK(terminates(functions[SECOND]));
  CHECK(terminates(functions[LOWERED]));
  return failures;
}

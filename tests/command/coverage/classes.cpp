// Each marked line must be counted that often. A dash says that it is no code.
#include <coroutine>
#include <initializer_list>

volatile int sink;

int next(int step = sink + 1) { return step; } // runs 3

inline void tally(int x) {
  sink = x; // runs 10
}

template <class T> void keep(T x) { // runs 3
  if constexpr (sizeof x > 4)
    sink = 8; // runs 1
  else
    sink = 4; // runs 2
}

struct Guard {
  Guard() {   // runs 5
    sink = 1; // runs 5
  }
  ~Guard() {  // runs 5
    sink = 2; // runs 5
  }
};

struct Holder { // runs -
  Guard guard;  // runs -
};

struct Root {
  virtual ~Root() { sink = 3; } // runs 2
};
struct Middle : virtual Root {
  int value;
  Middle()              // runs 2
      : value(next()) { // runs 2
    sink = 4;           // runs 2
  }
  ~Middle() override { // runs 2
    sink = 5;          // runs 2
  }
};
struct Leaf : Middle {}; // runs -

int global = next(); // runs 1

[[gnu::no_profile_instrument_function]] void exempt() {
  sink = 6; // runs -
}

void check(int x) { // runs 4
  Guard guard;      // runs 4
  if (x == 2) {     // runs 4
    throw x;        // runs 1
  }
  sink = 7; // runs 3
} // runs 4

void pass_on(int x) {
  check(x); // runs 4
  sink = 8; // runs 3
}

struct Below {
  int value, limit;
  ~Below() { sink = 12; }
  explicit operator bool() const { return value < limit; }
};

// What destroys a condition's objects runs on every path, and must not count for the last one's line.
void conditions(int x) {
  if (Below below{x, 1}) // runs 3
    sink = 13;           // runs 1
  if (Below{x, 1} &&     // runs 3
      sink > 0)          // runs 1
    sink = 14;           // runs 1
  bool both = Below{x, 2} && // runs 3
              Below{x, 1};   // runs 2
  while (Below below{x++, 2}) // runs 6
    sink = both;              // runs 3
  switch (Below below{x, 0}; below.value) // runs 3
  case 9:
    sink = 15; // runs 0
}

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

Task steps(int n) {                 // runs 3
  for (int i = 0; i < n; ++i) {     // runs 4
    co_await std::suspend_always{}; // runs 3
    sink = i;                       // runs 2
  }
  co_return; // runs 1
}

int main(int argc, char **) { // runs 1
  for (int i = 0; i < 9 + argc; ++i)
    tally(i); // runs 10
  keep(1);
  keep(2);
  keep(3.5);
  exempt();
  for (int i = 0; i < 3; ++i)
    conditions(i);
  Holder{};
  Root *middle = new Middle; // runs 1
  delete middle;             // runs 1
  Leaf{};
  int &alias = global; // runs 1
  int numbers[] = {1, 2, 3};
  auto add = [&](int x) {
    alias += x; // runs 3
  };
  auto never = [] {
    sink = 9; // runs 0
  };
  for (int x : numbers) // runs 4
    add(x);             // runs 3
  for (int i = 0; i < 4; ++i) {
    try {
      pass_on(i); // runs 4
      sink = 10;  // runs 3
    } catch (long) { // runs 0
      never();       // runs 0
    } catch (int) {  // runs 1
      sink = 11;     // runs 1
    }
  }
  Task whole = steps(2), abandoned = steps(2), unstarted = steps(2);
  while (!whole.handle.done()) // runs 4
    whole.handle.resume();     // runs 3
  abandoned.handle.resume();
  for (Task task : {whole, abandoned, unstarted})
    task.handle.destroy(); // runs 3
}

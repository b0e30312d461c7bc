// How long exceptions live, whoever holds them and whatever language they are from.
#include <unwind.h>
#include "check.h"

int alive;
struct Counted {
  Counted() { ++alive; }
  Counted(const Counted&) { ++alive; }
  virtual ~Counted() { --alive; }
};

template <class Action> struct OnExit {
  Action action;
  ~OnExit() { action(); }
};
template <class Action> OnExit(Action) -> OnExit<Action>;

void pointers() {
  static std::exception_ptr shared;
  assert(!std::current_exception());
  try {
    throw Counted();
  } catch (...) {
    shared = std::current_exception();
  }
  assert(alive == 1 && *shared.__cxa_exception_type() == typeid(Counted));
  in_threads<8>([] {
    for (int i = 0; i < 50; ++i) {
      try {
        std::rethrow_exception(shared);
      } catch (const Counted&) {
        assert(std::current_exception() == shared && std::uncaught_exceptions() == 0);
      }
    }
  });
  shared = nullptr;
}

void nested() {
  try {
    try {
      throw Counted();
    } catch (...) {
      std::throw_with_nested(std::bad_exception());
    }
  } catch (const std::exception& outer) {
    assert(std::strcmp(outer.what(), "std::bad_exception") == 0 && alive == 1);
    assert(throws<Counted&>([&] { std::rethrow_if_nested(outer); }));
    delete new std::nested_exception;
  }
}

// A destructor throws the exception that is unwinding it.
void rethrown_twice() {
  assert(throws<Counted&>([] {
    try {
      throw Counted();
    } catch (...) {
      OnExit again{[] {
        assert(throws<Counted&>([] {
          OnExit count{[] { assert(std::uncaught_exceptions() == 2); }};
          throw;
        }));
        assert(alive == 1 && std::uncaught_exceptions() == 1);
      }};
      throw;
    }
  }));
}

void destructor_throws() {
  struct Spiteful { ~Spiteful() noexcept(false) { throw 1; } };
  assert(throws<int>([] { throws<Spiteful&>([] { throw Spiteful(); }); }));
}

void throw_foreign() {
  auto* exception = new _Unwind_Exception();
  std::memcpy(&exception->exception_class, "OTHRLANG", 8);
  exception->exception_cleanup = [](_Unwind_Reason_Code, _Unwind_Exception* e) { --alive, delete e; };
  ++alive;
  _Unwind_RaiseException(exception);
}

void foreign() {
  assert(throws<abi::__foreign_exception&>(throw_foreign) && !throws<int>(throw_foreign));
  try {
    throw 5;
  } catch (int) {
    assert(throws<abi::__foreign_exception&>([] {
      try {
        throw_foreign();
      } catch (...) {
        assert(!std::current_exception() && throws<char>([] { throw 'c'; }));
        assert(throws<abi::__foreign_exception&>([] { throw; }) && alive == 1);
        throw;
      }
    }));
    assert(*abi::__cxa_current_exception_type() == typeid(int));
  }
}

void forced() {
  static int seen;
  in_threads<1>([] {
    Counted local;
    try {
      abi::__cxa_vec_ctor(&local, 1, 1, [](void*) { pthread_exit(nullptr); }, nullptr);
    } catch (abi::__forced_unwind&) {
      ++seen;
      throw;
    }
  });
  assert(seen == 1);
}

int main() {
  void (*tests[])() = {pointers, nested, rethrown_twice, destructor_throws, foreign, forced};
  for (auto test : tests) {
    test();
    assert(alive == 0 && std::uncaught_exceptions() == 0 && !abi::__cxa_current_exception_type());
  }
}

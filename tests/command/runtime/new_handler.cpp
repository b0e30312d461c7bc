#include "check.h"

volatile size_t too_much = size_t(1) << 62;
void* volatile kept;
int calls;

int main() {
  constexpr std::align_val_t page{4096};
  void* aligned = operator new(1, page);
  void* empty = operator new(0);
  assert(reinterpret_cast<size_t>(aligned) % 4096 == 0 && empty);
  operator delete(aligned, page);
  operator delete(empty);

  auto gives_up = [] { if (++calls == 3) std::set_new_handler(nullptr); };
  assert(!std::set_new_handler(gives_up) && std::get_new_handler() == +gives_up);
  assert(throws<std::bad_alloc&>([] { kept = operator new(too_much); }) && calls == 3);

  std::set_new_handler([] { ++calls, throw std::bad_array_new_length(); });
  assert(throws<std::bad_array_new_length&>([] { kept = operator new[](too_much, page); }));
  assert(!operator new(too_much, std::nothrow) && !operator new[](too_much, page, std::nothrow));
  assert(calls == 6 && std::uncaught_exceptions() == 0 && !std::current_exception());
}

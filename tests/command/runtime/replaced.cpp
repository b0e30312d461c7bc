// Replacing four operators replaces them all.
#include "check.h"

using std::align_val_t, std::nothrow;

volatile int plain, aligned;
void* operator new(size_t size) { return plain = plain + 1, std::malloc(size); }
void* operator new(size_t size, align_val_t) { return aligned = aligned + 1, std::malloc(size); }
void operator delete(void* memory) noexcept { plain = plain + 100, std::free(memory); }
void operator delete(void* memory, align_val_t) noexcept { aligned = aligned + 100, std::free(memory); }
extern "C" void __cxa_pure_virtual() { std::abort(); }

int main() {
  operator delete(operator new(8, nothrow), 8);
  operator delete(operator new(8), nothrow);
  operator delete[](operator new[](8));
  operator delete[](operator new[](8), 8);
  operator delete[](operator new[](8, nothrow), nothrow);
  assert(plain == 505 && aligned == 0);

  constexpr align_val_t eight{8};
  operator delete(operator new(8, eight, nothrow), 8, eight);
  operator delete(operator new(8, eight), eight, nothrow);
  operator delete[](operator new[](8, eight), eight);
  operator delete[](operator new[](8, eight), 8, eight);
  operator delete[](operator new[](8, eight, nothrow), eight, nothrow);
  assert(plain == 505 && aligned == 505);

  std::exception* volatile error = new std::bad_alloc;
  delete error;
  assert(plain == 606);
}

// Ends in std::terminate, in the way that the argument's first letter chooses.
#include <cstdio>
#include "check.h"

namespace app {
struct Error : std::exception { const char* what() const noexcept override { return "no luck"; } };
template <class> struct Box {};
}

void stop() noexcept { throw std::bad_alloc(); }

int recursive() {
  static int value = recursive();
  return value;
}

int main(int, char** arguments) {
  switch (arguments[1][0]) {
    case 'c': throw app::Error();
    case 's': throw "text";
    case 't': throw app::Box<int>();
    case 'n': stop(); break;
    case 'g': return recursive();
    case 'r': throw;
    case 'p': abi::__cxa_pure_virtual();
    case 'd': abi::__cxa_deleted_virtual();
    case 'h':
      std::set_terminate([] { std::fputs("handler\n", stderr), throw 1; });
      std::terminate();
  }
}

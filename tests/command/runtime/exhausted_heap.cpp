#include <sys/resource.h>
#include "check.h"

struct Large { char bytes[5000]; };
void* volatile kept;

void keep_alive(int count) {
  try {
    kept = new int;
    assert(false);
  } catch (const std::bad_alloc&) {
    if (count > 1) keep_alive(count - 1);
  }
}

int main() {
  rlimit limit{8 << 20, 8 << 20};
  assert(setrlimit(RLIMIT_DATA, &limit) == 0);
  for (size_t size = 4096; size > 0; size -= 8) {
    while ((kept = std::malloc(size))) {}
  }
  assert(!(kept = new (std::nothrow) int));

  // Far more than the reserve holds at once, so each round must give it all back.
  for (int round = 0; round < 20; ++round) {
    keep_alive(500);
    Large large;
    std::memset(large.bytes, round, sizeof large);
    std::exception_ptr saved = std::make_exception_ptr(large);
    keep_alive(100);
    try {
      std::rethrow_exception(saved);
    } catch (const Large& caught) {
      assert(std::memcmp(&caught, &large, sizeof large) == 0);
    }
  }
}

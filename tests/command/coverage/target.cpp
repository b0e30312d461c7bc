// A target for libFuzzer, whose goal no blind search of a few seconds reaches.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#if !__has_feature(coverage_sanitizer)
#error "the target is not instrumented"
#endif

static volatile int sink;

static bool has_tag(uint32_t tag) {
  switch (tag) {
  case 0x11223344:
    sink = 1;
    return false;
  case 0x5a6b7c8d:
    return true;
  case 0x70707070:
    sink = 2;
    return false;
  }
  return false;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint32_t words[2];
  if (size < 12)
    return 0;
  memcpy(words, data, sizeof words);
  if (words[0] == 0xc0ffee42 && has_tag(words[1]) && memcmp(data + 8, "lift", 4) == 0) {
    puts("reached");
    fflush(stdout);
    _exit(0);
  }
  return 0;
}

#include <stdio.h>
#include <string.h>
#include <new>
#include <typeinfo>
// Every object under test lives here, so an address can be printed as an offset.
alignas(64) inline unsigned char storage[1 << 16];
inline bool examining;
inline void place(const char* what, const void* address) {
  size_t offset = (size_t)address - (size_t)storage;
  if (offset < sizeof storage) printf(" %s=%zu", what, offset);
  else printf(" %s=%s", what, address ? "outside" : "null");
}
// Prints the first bit in which the storage differs from a copy of it.
inline void place_bit(const char* what, const unsigned char* copy, size_t size) {
  size_t bit = 0;
  while (bit < 8 * size && !((copy[bit / 8] ^ storage[bit / 8]) & 1 << bit % 8)) ++bit;
  printf(" %s=bit%zu", what, bit);
}
struct Tag {};
struct OtherTag : Tag {};

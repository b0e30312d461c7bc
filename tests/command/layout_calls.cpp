// The two sides of the calls that `layout_functions.rs` makes: callees that g++ builds, which check
// the bytes that they get, and a caller that knows only what a layout report says.
#include "calls.h"
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <type_traits>

using Byte = unsigned char;
constexpr int RESULT = 99;

static const char *calling;
static int checked, destroyed;
static bool (*is_result)(const Byte *);
alignas(64) static Byte object[256], result[256], copies[16][256];

static void require(bool holds, const char *what) {
  if (!holds) printf("%s: %s\n", calling, what), exit(1);
}

// Any run of these bytes is a normal number of each floating-point type.
static void fill(Byte *bytes, size_t size, int key) {
  for (size_t at = 0; at < size; ++at) bytes[at] = 0x81 + (key * 17 + at) % 61;
}

template <class T> static bool has_pattern(const Byte *bytes, int key) {
  alignas(T) Byte found[sizeof(T)], expected[sizeof(T)];
  memcpy(found, bytes, sizeof(T));
  fill(expected, sizeof(T), key);
  if constexpr (std::is_trivially_copyable_v<T>) {
    __builtin_clear_padding((T *)found);
    __builtin_clear_padding((T *)expected);
  }
  return std::is_empty_v<T> || memcmp(found, expected, sizeof(T)) == 0;
}

template <class... T> static void expect(const T &...arguments) {
  (require(has_pattern<T>((const Byte *)&arguments, checked++), "a wrong argument"), ...);
}

static void expect_this(const void *self) { require(self == object, "a wrong `this`"); }

template <class T> static T produce() {
  if constexpr (!std::is_void_v<T>) {
    is_result = [](const Byte *bytes) { return has_pattern<T>(bytes, RESULT); };
    T value;
    fill((Byte *)&value, sizeof value, RESULT);
    return value;
  }
}

Owner::Owner(const Owner &other) : word(other.word) {}
Owner::~Owner() { destroyed += (void *)this >= copies && (void *)this < copies + 16; }

Shared::~Shared() {}
Thing::Thing(Mixed a, Owner b, int c) { expect_this(this), expect(a, b, c); }
Thing::~Thing() { expect_this(this); }
Large Thing::grow(double a, Large b, short c) const { return expect_this(this), expect(a, b, c), produce<Large>(); }
Owner Thing::own(Owner a, Empty b, long c) { return expect_this(this), expect(a, b, c), produce<Owner>(); }
Mixed Thing::make(Floats3 a, ...) { return expect(a), produce<Mixed>(); }
extern "C" char in_c(Longs a) { return expect(a), produce<char>(); }
float labelled(long double a) { return expect(a), produce<float>(); }

// Each register has 16 bytes here, in the order of `NAMES`.
extern "C" {
alignas(16) Byte before[15][16], after[15][16], stack_area[2048];
void enter(void *function, int x87_results);
}
static const std::string NAMES[] = {"rax", "rdi", "rsi", "rdx", "rcx", "r8", "r9", "xmm0", "xmm1",
                                    "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7"};
asm(R"(
.pushsection .text
enter:
  push %rbp; mov %rsp, %rbp; push %rbx; push %r12
  mov %rdi, %r12; mov %esi, %ebx
  sub $2048, %rsp; and $-64, %rsp
  mov %rsp, %rdi; lea stack_area(%rip), %rsi; mov $2048, %ecx; rep movsb
  .set at, 0
  .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    mov before+at(%rip), %\register; .set at, at+16
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movups before+at(%rip), %xmm\number; .set at, at+16
  .endr
  call *%r12
  mov %rax, after(%rip); mov %rdx, after+48(%rip)
  movups %xmm0, after+112(%rip); movups %xmm1, after+128(%rip)
  # The x87's two registers take the places of xmm6 and xmm7.
  dec %ebx; js 1f; fstpt after+208(%rip)
  dec %ebx; js 1f; fstpt after+224(%rip)
1:mov -8(%rbp), %rbx; mov -16(%rbp), %r12; leave; ret
.popsection
)");

struct Place { size_t offset, size; std::string name; size_t stack; };
using Places = std::initializer_list<Place>;

static Byte *find(Byte (*registers)[16], const Place &place) {
  if (place.name.empty()) return stack_area + place.stack;
  std::string name = place.name == "st0" ? "xmm6" : place.name == "st1" ? "xmm7" : place.name;
  for (int index = 0; index < 15; ++index)
    if (NAMES[index] == name) return registers[index];
  abort();
}

static int passed;

static void begin(const char *symbol, int vector_registers) {
  calling = symbol, passed = checked = destroyed = 0, is_result = nullptr;
  memset(before, 0, sizeof before), memset(stack_area, 0, sizeof stack_area), memset(result, 0, sizeof result);
  before[0][0] = vector_registers;
}

static void put(const void *bytes, Places places) {
  for (const Place &place : places) memcpy(find(before, place), (const Byte *)bytes + place.offset, place.size);
}

static void put_pointer(const void *pointer, Places places) { put(&pointer, places); }

static void put_parameter(size_t size, bool by_address, Places places) {
  Byte *copy = copies[passed];
  fill(copy, size, passed++);
  by_address ? put_pointer(copy, places) : put(copy, places);
}

static void finish(void *function, bool by_address, Places places) {
  int x87_results = 0;
  for (const Place &place : places) x87_results += place.name.starts_with("st");
  enter(function, x87_results);
  require(checked == passed, "another number of arguments");
  require(destroyed == 0, "the callee has destroyed an argument");
  for (const Place &place : places)
    if (by_address) require(*(Byte **)find(after, place) == result, "another address of the result");
    else memcpy(result + place.offset, find(after, place), place.size);
  require(!is_result || is_result(result), "a wrong result");
}

void operator delete(void *storage, size_t) noexcept { if (storage != object) free(storage); }

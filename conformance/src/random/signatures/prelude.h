#pragma GCC diagnostic ignored "-Wnon-pod-varargs"
struct Front { long ahead = 0; virtual ~Front() {} };
struct Back { int first = 1, second = 2; int fixed() { return 3; } virtual int chosen() { return 4; } };
struct Both : Front, Back {};
enum Byte : unsigned char {};
enum class Tiny : signed char {};
enum class Wide : long {};
using Text = const char*;
using Null = decltype(nullptr);
using Field = int Both::*;
using Method = int (Both::*)();
using Int128 = __int128;
using Pair32 = _Complex float;
using Pair64 = _Complex double;
using Pair80 = _Complex long double;
typedef float Floats2 __attribute__((vector_size(8)));
typedef float Floats4 __attribute__((vector_size(16)));
typedef short Shorts4 __attribute__((vector_size(8)));
struct Empty {};
// Remembers its address, and so notices if it is passed in registers.
struct Anchor {
  const Anchor* home = this;
  Anchor() {}
  Anchor(const Anchor&) {}
  ~Anchor() { if (home != this) printf(" (wrong: an object was moved without its constructor)"); }
};
// The same, but Clang may pass it in registers.
struct [[clang::trivial_abi]] Handle {
  const Handle* volatile home = this;
  Handle() {}
  Handle(const Handle&) {}
  ~Handle() { if (home != this) printf(" relocated"); }
};

// Both halves draw values from one stream, so every byte of every argument is different.
unsigned long draw();
// A value is written down before it is passed and after, and the two texts are compared.
void note(long whole);
void note_real(double real);
void note_alignment(const void* address, size_t alignment);
void sent(int slot);
void arrived(int slot);

// These are internal, so that each half reaches members by its own idea of their offsets.
template <class T> static T any() { return (T)draw(); }
template <class T> static T any_real() { return T((int)draw()) / 16; }
template <class T, class Half> static T any_pair() { T z; __real__ z = any_real<Half>(); __imag__ z = any_real<Half>(); return z; }
template <> inline bool any() { return draw() % 2; }
template <> inline Null any() { return nullptr; }
template <> inline float any() { return any_real<float>(); }
template <> inline double any() { return any_real<double>(); }
template <> inline long double any() { return any_real<long double>(); }
template <> inline __float128 any() { return any_real<double>(); }
template <> inline Pair32 any() { return any_pair<Pair32, float>(); }
template <> inline Pair64 any() { return any_pair<Pair64, double>(); }
template <> inline Pair80 any() { return any_pair<Pair80, long double>(); }
template <> inline Floats2 any() { float x = any<float>(); return Floats2{x, -x}; }
template <> inline Floats4 any() { float x = any<float>(); return Floats4{x, -x, x * 2, x * 4}; }
template <> inline Shorts4 any() { short x = draw(); return Shorts4{x, 1, short(~x), 2}; }
template <> inline Int128 any() { unsigned __int128 high = draw(); return high << 64 | draw(); }
template <> inline Field any() { Field all[] = {nullptr, &Both::first, &Both::second}; return all[draw() % 3]; }
template <> inline Method any() { Method all[] = {nullptr, &Both::fixed, &Both::chosen}; return all[draw() % 3]; }
template <class T> static void print(T value) { note((long)value); }
static inline void print(Null) {}
static inline void print(float value) { note_real(value); }
static inline void print(double value) { note_real(value); }
static inline void print(long double value) { note_real(value); }
static inline void print(__float128 value) { note_real(value); }
static inline void print(Pair32 z) { note_real(__real__ z); note_real(__imag__ z); }
static inline void print(Pair64 z) { note_real(__real__ z); note_real(__imag__ z); }
static inline void print(Pair80 z) { note_real(__real__ z); note_real(__imag__ z); }
static inline void print(Floats2 v) { note_real(v[0]); note_real(v[1]); }
static inline void print(Floats4 v) { for (int i = 0; i < 4; ++i) note_real(v[i]); }
static inline void print(Shorts4 v) { for (int i = 0; i < 4; ++i) note(v[i]); }
static inline void print(Int128 value) { note(value >> 64); note(value); }
static inline void print(Field field) { note(field ? Both().*field : 0); }
static inline void print(Method method) { note(method ? (Both().*method)() : 0); }
static inline void fill(Empty&) {}
static inline void show(const Empty&) {}

#ifdef DEFINE_HELPERS
extern "C" int sprintf(char*, const char*, ...);
static unsigned long stream = 1;
static char texts[18][1024], *const current = texts[17];
static int length;
unsigned long draw() { stream = stream * 6364136223846793005ul + 1442695040888963407ul; return stream ^ stream >> 33; }
void note(long whole) { length += sprintf(current + length, " %lx", whole); }
void note_real(double real) { length += sprintf(current + length, " %a", real); }
void note_alignment(const void* address, size_t alignment) { if ((size_t)address % alignment) printf(" (wrong: misaligned)"); }
void sent(int slot) { __builtin_strcpy(texts[slot], current); *current = length = 0; }
// What arrives in place of the right value is often an address, which differs from run to run.
void arrived(int slot) {
  printf(__builtin_strcmp(texts[slot], current) ? " (wrong: what arrives is not%s)" : "%s", texts[slot]);
  *current = length = 0;
}
#endif

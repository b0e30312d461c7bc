#include <stdarg.h>
#include <stdio.h>
#pragma GCC diagnostic ignored "-Wnon-pod-varargs"
// Both halves draw values from one stream, so every byte of every argument is different.
inline unsigned long stream = 1;
inline unsigned long draw() { stream = stream * 6364136223846793005ul + 1442695040888963407ul; return stream ^ stream >> 33; }
struct Front { long ahead = 0; virtual ~Front() {} };
struct Back { int first = 1, second = 2; int fixed() { return 3; } virtual int chosen() { return 4; } };
struct Both : Front, Back {};
enum Byte : unsigned char {};
enum class Wide : long {};
using Text = const char*;
using Field = int Both::*;
using Method = int (Both::*)();
using Int128 = __int128;
using Pair32 = _Complex float;
using Pair64 = _Complex double;
using Pair80 = _Complex long double;
struct Empty {};
// Remembers its address, and so notices if it is passed in registers.
struct Anchor {
  const Anchor* home = this;
  Anchor() {}
  Anchor(const Anchor&) {}
  ~Anchor() { if (home != this) printf(" (moved)"); }
};
template <class T> T any() { return (T)draw(); }
template <class T> T any_real() { return T((int)draw()) / 16; }
template <class T, class Half> T any_pair() { T z; __real__ z = any_real<Half>(); __imag__ z = any_real<Half>(); return z; }
template <> inline bool any() { return draw() % 2; }
template <> inline float any() { return any_real<float>(); }
template <> inline double any() { return any_real<double>(); }
template <> inline long double any() { return any_real<long double>(); }
template <> inline Pair32 any() { return any_pair<Pair32, float>(); }
template <> inline Pair64 any() { return any_pair<Pair64, double>(); }
template <> inline Pair80 any() { return any_pair<Pair80, long double>(); }
template <> inline Int128 any() { unsigned __int128 high = draw(); return high << 64 | draw(); }
template <> inline Field any() { Field all[] = {nullptr, &Both::first, &Both::second}; return all[draw() % 3]; }
template <> inline Method any() { Method all[] = {nullptr, &Both::fixed, &Both::chosen}; return all[draw() % 3]; }
template <class T> void print(T value) { printf(" %lx", (long)value); }
inline void print(long double value) { printf(" %La", value); }
inline void print(float value) { print((long double)value); }
inline void print(double value) { print((long double)value); }
inline void print(Pair32 z) { print(__real__ z); print(__imag__ z); }
inline void print(Pair64 z) { print(__real__ z); print(__imag__ z); }
inline void print(Pair80 z) { print(__real__ z); print(__imag__ z); }
inline void print(Int128 value) { print((long)(value >> 64)); print((long)value); }
inline void print(Field field) { print(field ? Both().*field : 0); }
inline void print(Method method) { print(method ? (Both().*method)() : 0); }
template <class T> void fill(T& value) { value = any<T>(); }
template <class T> void show(const T& value) { print(value); }
inline void fill(Empty&) {}
inline void show(const Empty&) {}
inline void check_alignment(const void* volatile address, unsigned long alignment) { if ((unsigned long)address % alignment) printf(" (misaligned)"); }

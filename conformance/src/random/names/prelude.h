// What the random signatures refer to. Nothing is linked, so nothing needs a body.
namespace std {
class type_info;
template <class T> T&& declval() noexcept;
template <bool, class T = void> struct enable_if { using type = T; };
template <bool B, class T = void> using enable_if_t = typename enable_if<B, T>::type;
template <class, class> struct is_same { static constexpr bool value = true; };
template <class T, class U> constexpr bool is_same_v = is_same<T, U>::value;
class type_info { public: virtual ~type_info(); const char* name() const; };
}
void* operator new(decltype(sizeof 0), void*) noexcept;

enum Plain { zero, one, minus = -1 };
enum class Scoped : unsigned char { low = 1, high = 200 };
template <class...> struct Box { static constexpr int value = 1; };
template <class> struct One { static constexpr int value = 1; };
template <auto> struct Num { static constexpr int value = 1; };
template <long> struct Long {};
template <bool> struct Flag {};
template <int...> struct Seq {};
template <template <class> class> struct Holder {};
template <class T> using Same = T;
template <class...> using Void = void;
template <class T> using Boxed = Box<T, T*>;
template <class T> constexpr int width = sizeof(T);
template <class T> constexpr int measure() { return 1; }
constexpr long twice(long n) { return n + n; }
constexpr int limit = 4;
extern int counter, table[4];
void hook(), hook_with(int);
struct Pair { int first; char second; int get() const; };
struct Nest { Pair pair; int row[3]; };
union Either { int whole; char part; };
struct Derived : Pair { long more; };
extern Nest nest;
struct [[gnu::abi_tag("v2")]] Tagged { static constexpr int value = 1; };
inline namespace versioned __attribute__((abi_tag("ns"))) { struct Inside {}; }

// A type on which every operator works and gives the type again, so that any expression is valid.
namespace lib {
struct U;
struct Base { U& inherited(); static U& common; virtual void poll(); };
struct U : Base {
  template <class... A> U(const A&...);
  using type = U;
  template <class> using rebind = U;
  template <class> struct inner { using type = U; static constexpr int value = 1; };
  struct nested { using type = U; static constexpr int value = 1; static U make(); };
  enum { first = 1 };
  static constexpr int value = 2;
  template <class> static constexpr int size = 3;
  static U shared;
  static U make(...);
  template <class...> static U create(...);
  U& link;
  U* next;
  int number;
  U get(...) const;
  template <class> U as(...) const;
  template <int> U at() const;
  [[gnu::abi_tag("m")]] U marked() const;
  explicit operator bool() const;
  explicit operator long() const;
  U* operator->() const;
  U operator=(const U&) const, operator[](const U&) const, operator()(...) const;
  U operator++() const, operator--() const, operator++(int) const, operator--(int) const;
  U operator+() const, operator-() const, operator*() const, operator~() const, operator!() const;
};
#define BINARY(op) U operator op(const U&, const U&);
#define COMPOUND(op) BINARY(op) BINARY(op##=)
COMPOUND(+) COMPOUND(-) COMPOUND(*) COMPOUND(/) COMPOUND(%) COMPOUND(&) COMPOUND(|) COMPOUND(^)
COMPOUND(<<) COMPOUND(>>) COMPOUND(<) COMPOUND(>) BINARY(==) BINARY(!=) BINARY(&&) BINARY(||) BINARY(->*)
#if __cplusplus > 201703
BINARY(<=>)
#endif
template <class... A> U found(const A&...);
U only(const U&);
template <class T> struct traits { using type = U; static constexpr int value = 1; static U make(); };
namespace deep {
template <class T> struct traits {
  using type = U;
  static constexpr int value = 1;
  template <class> struct inner { using type = U; static constexpr int value = 1; };
};
template <class T> constexpr bool holds = true;
template <class T> U convert(const T&);
}
}
using lib::U;
extern U object;
U single(const U&), overloaded(const U&), overloaded(int, int), operator""_u(unsigned long long);
template <class...> U generic(...);
template <class T> U variable = 0;
[[gnu::abi_tag("f")]] U marked(const U&);
struct Local { U get(const U&) const; static U make(const U&); U field; };
template <class T> struct Traits { using type = U; static constexpr int value = 1; static U make(); };

#if __cplusplus > 201703
template <class T> concept Any = true;
template <class T, class V> concept Like = true;
template <class... T> concept All = true;
namespace lib { template <class T> concept Sized = sizeof(T) > 0; }
template <int N> struct Text { char letters[N]; constexpr Text(const char (&from)[N]) { for (int i = 0; i < N; ++i) letters[i] = from[i]; } };
struct Pointing { const int* target; int Pair::*member; };
template <Pair> struct OfPair {};
#endif

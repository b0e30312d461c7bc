// Casts that leave each shortcut of __dynamic_cast. The random hierarchies cover the common shapes.
#include "check.h"

struct Root { virtual ~Root() {} };
struct Absent { virtual ~Absent() {} };

template <class To, class From> To* cast(From* from) {
  From* volatile source = from;
  return dynamic_cast<To*>(source);
}

// More bases than the short walk takes.
template <int N> struct Part : virtual Root {};
template <int N> struct Wide : virtual Part<N>, Wide<N - 1> {};
template <> struct Wide<0> {};
struct Again : Wide<18>, virtual Part<1>, virtual Part<18> {};

// Two targets around one source.
struct Target : virtual Root {};
struct First : Target {};
struct Second : Target {};
struct Both : First, Second {};

// The source is a private base, so a cast works only within it.
struct Inner : Root {};
struct Side { virtual ~Side() {} };
struct Outer : Side, private Inner { Inner* inner() { return this; } };

// The target is repeated, and only one holds the source.
struct One : Inner {};
struct Two : Inner {};
struct Pair : One, Two, Side {};

int main() {
  Again wide;
  assert((cast<Part<1>, Root>(&wide) == &wide && cast<Part<9>, Part<18>>(&wide) == &wide));
  assert((!cast<Absent, Root>(&wide)));

  Both both;
  assert((!cast<Target, Root>(&both) && cast<Second, Root>(&both) == &both));

  Outer outer;
  Root* root = outer.inner();
  assert(cast<Inner>(root) == outer.inner() && !cast<Outer>(root) && !cast<Side>(root));
  assert((!cast<Inner, Side>(&outer)));

  Pair pair;
  Two* two = &pair;
  assert((cast<Inner, Root>(two) == two && cast<One, Root>(two) == &pair));
  assert((cast<Pair, Root>(two) == &pair && !cast<Inner, Side>(&pair)));

  assert(throws<std::bad_cast&>([&] { (void)dynamic_cast<Absent&>(*root); }));
  assert(throws<std::bad_typeid&>([] { (void)typeid(*cast<Inner, Root>(nullptr)); }));
}

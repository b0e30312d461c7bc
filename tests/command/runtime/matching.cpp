// Which handlers match which exceptions, and what they are given.
#include "check.h"

struct Base { int base = 1; void method() noexcept {} void constant() const {} };
struct Other { int other = 2; };
struct Derived : Other, Base {};
struct Hidden : private Base {};
struct Second : Base {};
struct Twice : Derived, Second {};
struct Left : virtual Base {};
struct Right : private virtual Base {};
struct Diamond : Right, Left {};
struct Mixed : Left, Second {};
// libstdc++ gives up on `Base` after the private path to it.
struct Outer : virtual Left {};
struct TwoWays : virtual Outer, private Left {};
// Here it overlooks that there are two.
struct Guarded : Base, protected virtual Left {};
struct Ambiguous : Guarded, Left {};
enum class Colour { red };
void function() noexcept {}

template <class Handler, class Thrown> bool matches(Thrown value = {}) {
  return throws<Handler>([&] { throw value; });
}

template <class Handler, class Thrown> Handler given(Thrown value) {
  try {
    throw value;
  } catch (Handler caught) {
    return caught;
  }
}

// A handler matches a pointer exactly when the language would convert it.
template <class To, class... From> void agrees() {
  auto converts = [](auto from) { return requires(void (*take)(To)) { take(from); }; };
  ([&] { assert((matches<To, From>() == converts(From{}))); }(), ...);
}

template <class... Pointers> void all_pairs() { (agrees<Pointers, Pointers..., decltype(nullptr)>(), ...); }

int main() {
  assert((matches<Base&, Derived>() && matches<const Base&, Diamond>()));
  assert((!matches<Base&, Hidden>() && !matches<Base&, Twice>() && !matches<Base&, Mixed>()));
  assert((!matches<Derived&, Base>() && !matches<long, int>() && !matches<int, Colour>()));
  assert((matches<Colour, Colour>() && matches<__int128, __int128>() && matches<char8_t, char8_t>()));

  all_pairs<void*, const void*, int*, const int*, volatile int*, int**, int* const*, const int**,
            const int* const*, void (*)(), void (*)() noexcept, void (**)(), void (**)() noexcept,
            void (*const*)()>();
  all_pairs<Base*, const Base*, Derived*, const Derived*, Hidden*, Twice*, Diamond*, Mixed*, TwoWays*, Ambiguous*,
            Base**, Derived**, Base* const*>();
  all_pairs<int Base::*, const int Base::*, int Other::*, int* Base::*, const int* const Base::*,
            const int* Base::*, void (Base::*)(), void (Base::*)() noexcept,
            void (Base::*)() const>();
  // The one conversion of a pointer to member that a handler does not make.
  assert((!matches<int Derived::*, int Base::*>()));

  Derived derived;
  Diamond diamond;
  assert(given<Base>(derived).base == 1 && given<Base>(diamond).base == 1);
  assert(given<Base*>(&derived) == &derived && given<const Base*>(&diamond) == &diamond);
  assert(given<void*>(&derived) == &derived && given<void (*)()>(function) == function);
  assert(!given<Base*>((Derived*)nullptr) && !given<Base*>((Diamond*)nullptr));
  assert(given<const int Base::*>(&Base::base) == &Base::base);
  assert(!given<int*>(nullptr) && !given<int Base::*>(nullptr) && !given<void (Base::*)()>(nullptr));

  void* object = &derived;
  assert(typeid(Base).__do_catch(&typeid(Derived), &object, 1));
  assert(object == static_cast<Base*>(&derived));
  assert(typeid(int*).__is_pointer_p() && !typeid(int).__is_pointer_p());
  assert(typeid(void()).__is_function_p() && !typeid(void (*)()).__is_function_p());
  assert(dynamic_cast<const abi::__class_type_info*>(&typeid(Diamond)));
  assert(!dynamic_cast<const abi::__class_type_info*>(&typeid(Diamond*)));
}

// Reaches members that Clang keeps private. An explicit instantiation may name one.
#pragma once

namespace cxxlift::hidden {

template <class Name, auto pointer> struct Reveal {
  friend constexpr auto member(Name) { return pointer; }
};

} // namespace cxxlift::hidden

// Within that namespace, makes `member(Name{})` a pointer to `clang::Class::Name`.
#define CXXLIFT_REVEAL(Class, Name)                                                                \
  struct Name {                                                                                    \
    friend constexpr auto member(Name);                                                            \
  };                                                                                               \
  template struct Reveal<Name, &clang::Class::Name>

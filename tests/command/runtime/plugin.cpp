#include "plugin.h"

// The two builds have the same layout, so the second is likely to get the first one's addresses.
struct Made : BASE {};

extern "C" {
Plugin plugin = {
    []() -> Shape* { return new Made; },
    [](Shape* shape) { return dynamic_cast<Named*>(shape) != nullptr; },
    [](void (*thrower)()) {
      try {
        thrower();
      } catch (const std::exception&) {
        throw Error();
      }
    },
};
}

// Each module has its own copy of these classes' type information, unless the program exports its.
#include "check.h"

struct Shape { virtual ~Shape() {} };
struct Named { virtual ~Named() {} };
struct Polygon : Shape {};
struct Square : Polygon {};
struct Label : Shape, virtual Named {};
struct Error : Named, std::exception {};

struct Plugin {
  Shape* (*make)();
  bool (*is_named)(Shape*);
  void (*relay)(void (*thrower)());
};

// A library that g++ builds, and that the JIT's code calls.
#include <cstdlib>
#include <stdexcept>

// Only one may exist at a time.
struct Lock {
  Lock();
  ~Lock();
  static inline bool is_held = false;
};

Lock::Lock() {
  if (is_held) std::abort();
  is_held = true;
}

Lock::~Lock() { is_held = false; }

struct Named {
  virtual ~Named() {}
  const char* name = "a shape";
};

struct Shape {
  virtual double area() = 0;
};

struct Square : Named, Shape {
  double side = 3;
  double area() override { return side * side; }
  double diagonal(double scale);
};

struct Dot : Shape {
  double area() override { return 0.5; }
};

double Square::diagonal(double scale) { return side * 1.5 * scale; }

Shape* make_shape(int kind) {
  static Square square;
  static Dot dot;
  if (kind > 1) throw std::out_of_range("there is no such shape");
  return kind ? static_cast<Shape*>(&square) : &dot;
}

// A library that g++ builds, and that the JIT's code calls.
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
  return kind ? static_cast<Shape*>(&square) : &dot;
}

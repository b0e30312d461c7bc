// The half that g++ builds. It knows nothing of the class that derives from Widget.
#include <cstdio>
#include <stdexcept>
#include <typeinfo>

struct Named {
  virtual ~Named();
  virtual const char* name() const = 0;
};

struct Listener {
  virtual int notify(int event) = 0;
  int checked(int event);
  int heard = 0;
};

struct Widget : Named, Listener {
  Widget();
  ~Widget() override;
};

Named::~Named() {}
Widget::Widget() { std::puts("Widget()"); }
Widget::~Widget() { std::printf("~Widget(), after %d events\n", heard); }

int Listener::checked(int event) {
  ++heard;
  if (event < 0) throw std::out_of_range("a negative event");
  return event;
}

Widget* make_widget();

int main() {
  Widget* widget = make_widget();
  Listener* listener = widget;
  std::printf("a %s, of type %s\n", dynamic_cast<Named*>(listener)->name(), typeid(*listener).name());
  for (int event : {3, -1, 4}) std::printf("notify(%d) gives %d\n", event, listener->notify(event));
  delete static_cast<Named*>(widget);
}

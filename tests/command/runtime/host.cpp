#include <dlfcn.h>
#include "plugin.h"

void visit(const char* path, bool is_square) {
  void* library = dlopen(path, RTLD_NOW);
  assert(library);
  const Plugin& plugin = *static_cast<Plugin*>(dlsym(library, "plugin"));

  Shape* shape = plugin.make();
  assert(!!dynamic_cast<Polygon*>(shape) == is_square && !!dynamic_cast<Square*>(shape) == is_square);
  assert(!!dynamic_cast<Named*>(shape) != is_square && !!dynamic_cast<Label*>(shape) != is_square);
  delete shape;

  Label label;
  Square square;
  assert(plugin.is_named(&label) && !plugin.is_named(&square));
  assert(throws<Named&>([&] { plugin.relay([] { throw Error(); }); }));
  assert(throws<int>([&] { plugin.relay([] { throw 1; }); }));
  assert(std::uncaught_exceptions() == 0);

  assert(dlclose(library) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
}

int main() {
  for (int round = 0; round < 2; ++round) {
    visit("./square.so", true);
    visit("./label.so", false);
  }
}

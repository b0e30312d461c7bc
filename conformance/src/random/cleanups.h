#include <initializer_list>
extern "C" void* malloc(size_t);
extern "C" void free(void*);
namespace std { int uncaught_exceptions() noexcept; }
void* handled_type() asm("__cxa_current_exception_type");
// One run of a function follows one path and throws at one event.
struct Run { int events_left, choices_left, objects, blocks, unnamed; unsigned path; };
inline Run run;
inline void trace(const char* what, int id) { printf(" %s%d", what, id); }
struct Error {
  int id;
  Error(int id) : id(id) { ++run.objects; }
  Error(const Error& other) : Error(other.id) {}
  ~Error() { trace("~error", id); --run.objects; }
};
struct OddError : Error { using Error::Error; };
inline int event(const char* what, int id) {
  trace(what, id);
  if (--run.events_left != 0) return id;
  if (id & 1) throw OddError(id);
  throw Error(id);
}
// Every loop asks this, and it runs out, so every function ends.
inline int choose(int count) {
  run.path = run.path * 1103515245 + 12345;
  return run.choices_left-- > 0 ? (run.path >> 20) % count : 0;
}
struct Item {
  int id;
  const Item* home = this;
  Item(int number) : id(event("make", number)) { ++run.objects; }
  Item() : Item(--run.unnamed) {}
  Item(const Item& other) : id(event("copy", other.id)) { ++run.objects; }
  Item(Item&& other) : id(event("move", other.id)) { ++run.objects; }
  ~Item() { trace(home == this ? "drop" : "drop-misplaced", id); --run.objects; }
  void operator=(const Item& other) { event("assign", other.id); }
  int read() const { return event("read", id); }
  explicit operator bool() const { event("test", id); return choose(2); }
  static void* operator new(size_t size) { event("new", size); ++run.blocks; return malloc(size); }
  static void* operator new[](size_t size) { return operator new(size); }
  static void operator delete(void* block) { trace("free", --run.blocks); free(block); }
  static void operator delete[](void* block) { operator delete(block); }
};
struct Couple { Item left; char between; Item right; };
struct Crate { Couple couple; Item row[2]; };
struct Derived : Item { Item row[2], extra; Derived(int id) : Item(id), extra(Item(id).read()) { event("body", id); } };
struct Shared : virtual Item { Item extra; Shared(int id) try : Item(id), extra(id) { event("body", id); } catch (Error&) { trace("handler", id); } };
struct Delegating : Derived { Delegating(int id) : Derived(id) {} Delegating() : Delegating(0) { event("body", 0); } ~Delegating() { trace("undo", id); } };
struct Touchy { Item inner; ~Touchy() noexcept(false) { if (std::uncaught_exceptions() == 0) event("close", inner.id); } };
struct One { Item* item; ~One() { delete item; } };
struct Many { Item* items; ~Many() { delete[] items; } };
inline int consume(Item item) { return item.read(); }
// Follows several paths, and on each throws at the first event, then the second, and so on.
inline void explore(const char* name, int (*function)(int)) {
  for (unsigned path = 1; path <= 5; ++path) {
    int moment = 0;
    do {
      run = {++moment, 20, 0, 0, 0, path * 0x9e3779b9u};
      printf("\nevents of %s on path %u with a throw at event %d:", name, path, moment);
      fflush(nullptr);
      try { trace("returned", function(path)); }
      catch (const Error& error) { trace("error", error.id); }
      catch (const Item& item) { trace("item", item.id); }
      catch (int number) { trace("int", number); }
      if (run.objects || run.blocks) printf(" (wrong: %d objects and %d blocks are left)", run.objects, run.blocks);
      if (std::uncaught_exceptions() || handled_type()) printf(" (wrong: an exception is left)");
    } while (run.events_left <= 0);
  }
}

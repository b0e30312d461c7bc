// The __cxa_vec functions. The log has a digit for each element built, a letter for each destroyed,
// and a full stop when the memory is freed.
#include "check.h"

char events[32], fails_at;
char* first;
size_t freed;

void record(char event) {
  std::strncat(events, &event, 1);
  if (event == fails_at) throw 1;
}
void construct(void* element) { record('0' + (static_cast<char*>(element) - first) / 2); }
void copy(void* element, void* from) { assert(from == static_cast<char*>(element) + 8), construct(element); }
void destroy(void* element) { record('a' + (static_cast<char*>(element) - first) / 2); }
void* allocate(size_t size) { return (first = static_cast<char*>(std::malloc(size)) + 16) - 16; }
void release(void* memory) { std::free(memory), record('.'); }
void release_sized(void* memory, size_t size) { freed = size, release(memory); }

template <class Action> void expect(const char* log, char failure, Action action) {
  events[0] = 0, fails_at = failure;
  assert(throws<int>(action) == (failure != 0));
  assert(std::strcmp(events, log) == 0 && std::uncaught_exceptions() == 0);
}

int main() {
  using namespace abi;
  auto plain = [] {
    void* array = __cxa_vec_new2(3, 2, 16, construct, destroy, allocate, release);
    assert(array == first && static_cast<size_t*>(array)[-1] == 3);
    __cxa_vec_delete2(array, 2, 16, destroy, release);
  };
  auto sized = [] {
    freed = 0;
    void* array = __cxa_vec_new3(3, 2, 16, construct, destroy, allocate, release_sized);
    __cxa_vec_delete3(array, 2, 16, destroy, release_sized);
  };
  expect("012cba.", 0, plain);
  expect("012ba.", '2', plain);
  expect("012cba.", 'b', plain);
  expect("01a.", '1', sized), assert(freed == 22);
  expect("012cba.", 'c', sized), assert(freed == 22);

  char storage[16];
  first = storage;
  expect("01a", '1', [] { __cxa_vec_cctor(first, first + 8, 3, 2, copy, destroy); });
  expect("ba", 0, [] { __cxa_vec_cleanup(first, 2, 2, destroy); });
  expect("", 0, [] {
    __cxa_vec_delete(__cxa_vec_new(3, 2, 0, nullptr, nullptr), 2, 0, nullptr);
    __cxa_vec_delete(nullptr, 2, 8, destroy);
    assert(!__cxa_vec_new2(3, 2, 8, construct, destroy, [](size_t) -> void* { return nullptr; }, release));
  });
  assert(throws<std::bad_array_new_length&>([] { __cxa_vec_new(size_t(-1) / 2, 2, 8, nullptr, nullptr); }));
}

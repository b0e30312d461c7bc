// Runs each operation on each class, and prints the calls that it makes and the values that it
// leaves. The functions in `cases` come from g++ in one program and from cxxlift in the other.
#include <cstdio>
#include <cstring>

using Action = void(void *, void *);
enum { Default, Copy, Move, CopyAssign, MoveAssign, Value, Destroy, Actions };
struct Case {
  bool holds_table;
  void (*visit)(void *);
  Action *actions[Actions];
};
extern const Case cases[];
extern const int case_count;

alignas(16) static char memory[2][2048];
static int calls_until_throw;
static long counter;
static bool is_quiet, is_scribbling;

long where(const void *object) {
  unsigned long offset = (const char *)object - memory[0];
  return offset < sizeof memory ? offset : -1;
}

void trace(const char *what, const void *object, const void *source, bool may_throw) {
  if (is_quiet)
    return;
  printf("  %s %ld %ld\n", what, where(object), where(source));
  if (may_throw && --calls_until_throw == 0)
    throw 0;
}

long see(long value) {
  if (is_scribbling)
    return ++counter * 37;
  printf(" %ld", value);
  return value;
}

static bool prepare(const Case &it, char *object) {
  if (it.actions[Value])
    it.actions[Value](object, 0);
  else if (it.holds_table)
    return false;
  it.visit(object);
  return true;
}

// Says whether the action has thrown.
static bool run(const Case &it, int action) {
  memset(memory[0], 0x11, sizeof memory[0]);
  memset(memory[1], 0x22, sizeof memory[1]);
  is_quiet = is_scribbling = true;
  if (action != Default && action != Value && !prepare(it, memory[1]))
    return false;
  if (action == CopyAssign || action == MoveAssign)
    prepare(it, memory[0]);
  is_quiet = is_scribbling = false;
  try {
    it.actions[action](memory[0], memory[1]);
  } catch (int) {
    puts("  thrown");
    return true;
  }
  it.visit(memory[0]);
  puts("");
  if (it.actions[Destroy])
    it.actions[Destroy](memory[0], 0);
  return false;
}

int main() {
  for (int index = 0; index < case_count; ++index)
    for (int action = 0; action < Destroy; ++action) {
      printf("C%d, action %d\n", index, action);
      for (int calls = 1; cases[index].actions[action]; ++calls) {
        calls_until_throw = calls;
        if (!run(cases[index], action))
          break;
      }
    }
}

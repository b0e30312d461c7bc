// Runs out of a small stack in steps far larger than its guard page, below which other memory lies.
#include <alloca.h>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#define APART [[gnu::noinline]] static
constexpr long page = 4096, below = 1 << 20, stack = 4 * page;
static char* guard;
static volatile long far = 40 * page + 48;

APART void use(volatile void* at) { *(volatile char*)at = 1; }
APART void framed() { char bytes[40 * page]; use(bytes); }
APART void allocated() { use(alloca(far)); }
APART void variable() { char bytes[far]; use(bytes); }
APART void aligned() { alignas(64 * page) char byte; use(&byte); }
[[gnu::force_align_arg_pointer]] APART void realigned() { char bytes[40 * page]; use(bytes); }

int main(int, char** arguments) {
  auto* memory = (char*)mmap(nullptr, below + page + stack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(guard = memory + below, page, PROT_NONE);
  static char spare[1 << 16];
  stack_t alternative = {spare, 0, sizeof spare};
  sigaltstack(&alternative, nullptr);
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = [](int, siginfo_t* it, void*) {
    for (char* at = guard - below; at < guard; ++at) if (*at) _exit(3);
    _exit((char*)it->si_addr - guard < page && it->si_addr >= guard ? 0 : 4);
  };
  sigaction(SIGSEGV, &action, nullptr);
  ucontext_t outside, inside;
  getcontext(&inside);
  inside.uc_stack = {guard + page, 0, stack}, inside.uc_link = &outside;
#define WAY(name) if (!std::strcmp(arguments[1], #name)) makecontext(&inside, name, 0);
  WAY(framed) WAY(allocated) WAY(variable) WAY(aligned) WAY(realigned)
  swapcontext(&outside, &inside);
  return 2;
}

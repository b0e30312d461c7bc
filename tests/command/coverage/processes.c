/* Counts survive `fork` and `exec`, and follow `__gcov_reset` and `__gcov_dump`. */
#include <sys/wait.h>
#include <unistd.h>

void __gcov_dump(void);
void __gcov_reset(void);
volatile int sink;

static void forgotten(void) {
  sink = 0; // runs 0
}

static void work(void) {
  sink = 1; // runs 1
  if (fork() == 0) {
    sink = 2; // runs 1
    execl("/bin/true", "true", (char *)0);
    sink = 3; // runs 0
  }
  wait(0);
  sink = 4; // runs 1
}

int main(void) {
  forgotten();
  __gcov_reset();
  work();
  __gcov_dump();
  _exit(0);
}

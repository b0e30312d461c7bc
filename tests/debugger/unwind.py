"""Steps through `traced`. From each instruction, unwinding must restore the state of `main`."""

import gdb

PRESERVED = ["rip", "rsp", "rbp", "rbx", "r12", "r13", "r14", "r15"]


def state_of_main():
    frame = gdb.newest_frame()
    while frame and frame.name() != "main":
        frame = frame.older()
    return frame and [int(frame.read_register(name)) for name in PRESERVED]


gdb.execute("break *traced")
gdb.execute("run")
gdb.execute("set suppress-cli-notifications on")
expected, visited = state_of_main(), set()
while (frame := gdb.newest_frame()).pc() != expected[0]:
    visited.add(frame.name())
    if state_of_main() != expected:
        print("wrong at", gdb.execute("x/i $pc", to_string=True))
    gdb.execute("stepi", to_string=True)
print("", *sorted(map(str, visited)), "finished", sep="\n")

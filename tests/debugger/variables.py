"""Prints the callers' variables at each call of `checkpoint`, once they have been declared."""

import gdb


def show(label, value):
    if value.type.code == gdb.TYPE_CODE_STRUCT:
        for field in value.type.fields():
            show(f"{label}.{field.name}", value[field])
    else:
        print(f"{label} := {value}")


def show_frame(visit, frame):
    block, line = frame.block(), frame.find_sal().line
    while not block.is_static:
        for symbol in block:
            if symbol.is_argument or symbol.line < line:
                show(f"{visit} {frame.name()} {symbol.name}", symbol.value(frame))
        if block.function:
            return
        block = block.superblock


gdb.Breakpoint("checkpoint").silent = True
gdb.execute("run")
visit = 0
while gdb.selected_inferior().pid:
    frame = gdb.newest_frame()
    while frame := frame.older():
        show_frame(visit, frame)
    visit += 1
    gdb.execute("continue")

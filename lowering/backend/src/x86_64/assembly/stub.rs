//! Writes the stub of an `asm` statement, which is the function around its template.
//!
//! ```text
//! put %rbp and the return address in the storage, and point %rbp at it
//! save there the preserved registers that are used, and load each input from its cell
//! the template
//! store each output in its cell, restore the registers, and return
//! ```
//!
//! The template runs on the `%rsp` of the stub's caller, and the stub keeps nothing below that. So the
//! stub can return a second time, as after `vfork`, when that part of the stack has been used again.

use cxxlift_abi::{Error, Result};

use super::registers::Register;
use super::{Allocation, Location, Operand, cell_position, template};

/// Where the storage keeps `%rsp`, after the preserved registers.
const STACK_POINTER: u32 = 56;

/// A function that saves its caller's `%rbp`, return address and `%rsp` for `__builtin_setjmp`.
pub const SAVE_IN_BUFFER: &str = "mov %rbp,(%rdi)
mov (%rsp),%rax; mov %rax,8(%rdi)
lea 8(%rsp),%rax; mov %rax,16(%rdi)
ret";
/// `__builtin_longjmp`. Between its two frames there is none that an unwinder could describe.
pub const JUMP_TO_BUFFER: &str = "mov 8(%rdi),%rax; .cfi_undefined %rip
mov (%rdi),%rbp; mov 16(%rdi),%rsp
jmp *%rax";
/// What precedes [`SAVE_IN_BUFFER`] where there may be a shadow stack. Without one, it saves 0.
pub const SAVE_SHADOW_STACK: &str = "xor %eax,%eax; rdsspq %rax; mov %rax,24(%rdi)\n";
/// What then precedes [`JUMP_TO_BUFFER`]. It pops the shadow stack up to and including the saving
/// function's own return address, by the 255 entries at a time that `incsspq` allows.
pub const POP_SHADOW_STACK: &str = "xor %ecx,%ecx; rdsspq %rcx; jrcxz 2f
mov 24(%rdi),%rax; sub %rcx,%rax; shr $3,%rax; inc %rax
1: mov $255,%ecx; cmp %rcx,%rax; cmovb %rax,%rcx; incsspq %rcx; sub %rcx,%rax; jnz 1b
2: ";
pub const ONLY_RETURN: &str = "ret";

/// The stub's first instructions. They make the start of the storage look like a frame, which debuggers
/// and profilers can walk through. They change no register but `base` and `%rsp`, because some old code
/// leaves a value in a register for the next statement.
fn enter(base: &str) -> String {
    format!(
        "mov %{base},(%rdi)
         push (%rsp); .cfi_adjust_cfa_offset 8; pop 8(%rdi); .cfi_adjust_cfa_offset -8
         mov %rdi,%{base}; .cfi_def_cfa %{base},16; .cfi_offset %{base},-16
         lea 8(%rsp),%rsp; mov %rsp,{STACK_POINTER}(%{base})"
    )
}

/// The stub's last instructions. They trap if the template has moved `%rsp`, because the caller finds
/// its variables from that register.
fn leave(base: &str) -> String {
    format!(
        "cmp %rsp,{STACK_POINTER}(%{base}); je .+4; ud2
         push 8(%{base})
         mov (%{base}),%{base}; .cfi_def_cfa %rsp,8; .cfi_restore %{base}
         ret"
    )
}

fn without_label(line: &str) -> &str {
    let is_name = |text: &str| !text.trim().contains(char::is_whitespace);
    let labelled = line.split_once(':').filter(|(label, _)| is_name(label));
    labelled.map_or(line, |(_, rest)| rest)
}

/// Whether a template is sure to end with `%rsp` moved: it only pushes or only pops, and has no other
/// way to put that right or to leave.
fn is_unbalanced(template: &str) -> bool {
    let has_instruction = |wanted: [&str; 4]| {
        let lines = template.split(['\n', ';']).map(without_label);
        let mut mnemonics = lines.filter_map(|line| line.split_whitespace().next());
        mnemonics.any(|mnemonic| wanted.iter().any(|it| mnemonic.eq_ignore_ascii_case(it)))
    };
    let pushes = has_instruction(["push", "pushq", "pushf", "pushfq"]);
    let pops = has_instruction(["pop", "popq", "popf", "popfq"]);
    let others = [
        "rsp", "leave", "leaveq", "call", "callq", "jmp", "jmpq", "ret", "retq", "lret", "lretq",
        "iret", "iretq", "byte", "macro",
    ];
    pushes != pops && !has_word(template, &others)
}

fn has_word(template: &str, wanted: &[&str]) -> bool {
    let code = template.lines().flat_map(|line| line.split('#').next());
    let mut words =
        code.flat_map(|line| line.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'));
    words.any(|word| wanted.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

/// The register that points to the storage, usually `%rbp`. A template that names `%rbp` means its
/// function's frame, so another preserved register is taken then, if one is free.
fn base_register(template: &str, is_used: impl Fn(&Register) -> bool) -> String {
    let is_free = |register: &Register| {
        let names = [8, 4, 2, 1].map(|size| register.name(size));
        !is_used(register) && !has_word(template, &names.each_ref().map(String::as_str))
    };
    let names_frame = has_word(template, &["rbp", "ebp"]);
    let other = names_frame
        .then(|| Register::preserved().filter(is_free).last())
        .flatten();
    other.map_or("rbp".to_owned(), |register| register.name(8))
}

/// Whether a template could come to its end twice. To do so it must enter the kernel, call
/// something, or save the stack pointer.
pub fn may_return_twice(template: &str) -> bool {
    has_word(
        template,
        &["syscall", "sysenter", "int", "call", "callq", "rsp", "esp"],
    )
}

/// The text of the stub's instructions. `origin` is a line marker, which makes the assembler's errors
/// point into the source.
pub fn stub(
    template: &str,
    operands: &[Operand],
    allocation: &Allocation,
    serial: usize,
    origin: &str,
) -> Result<String> {
    let Allocation {
        places, clobbered, ..
    } = allocation;
    let is_used = |register: &Register| {
        clobbered.contains(register)
            || places
                .iter()
                .any(|(it, _)| it.register() == Some(*register))
    };
    let base = base_register(template, is_used);
    if base == "rbp" && template.contains("%rbp)") {
        return Err(Error::new(
            "assembly that reads through %rbp and uses every preserved register is not supported",
        ));
    }
    if is_unbalanced(template) {
        return Err(Error::new(
            "assembly that leaves the stack pointer moved is not supported",
        ));
    }
    let saved = Register::preserved().filter(is_used).map(|it| it.name(8));
    let saved: Vec<(String, u32)> = saved.zip((16..).step_by(8)).collect();
    let mut lines = vec![enter(&base)];
    for (name, position) in &saved {
        lines.push(format!(
            "mov %{name},{position}(%{base}); .cfi_rel_offset %{name},{position}"
        ));
    }

    // The x87 stack is filled from the bottom, and emptied from the top.
    let (mut pushed, mut popped) = (Vec::new(), Vec::new());
    let (mut flags, mut stores) = (Vec::new(), Vec::new());
    for (operand, &(location, cell)) in operands.iter().zip(places) {
        let cell = format!("{}(%{base})", cell_position(cell));
        let (register, size) = match location {
            Location::Register(register) => (register, operand.size.get()),
            Location::Memory(Some(register)) => {
                lines.push(load(register, 8, &cell));
                continue;
            }
            Location::Flag => {
                let condition = operand.constraint.rsplit("@cc").next().unwrap_or_default();
                flags.push(format!("movq $0,{cell}; set{condition} {cell}"));
                continue;
            }
            Location::Memory(None) | Location::Cell | Location::Immediate(_) | Location::Label => {
                continue;
            }
        };
        match register {
            Register::X87(depth) => {
                pushed.extend(operand.is_read().then(|| (depth, format!("fldt {cell}"))));
                popped.extend(operand.is_output.then(|| (depth, format!("fstpt {cell}"))));
            }
            _ => {
                lines.extend(operand.is_read().then(|| load(register, size, &cell)));
                let (mnemonic, size) = match register {
                    Register::Vector(_) if size > 16 => ("vmovups", size),
                    Register::Vector(_) => ("movups", size),
                    Register::Mask(_) => (mask_move(size), size),
                    _ => ("mov", 8),
                };
                let store = || format!("{mnemonic} %{},{cell}", register.name(size));
                stores.extend(operand.is_output.then(store));
            }
        }
    }
    pushed.sort();
    popped.sort();
    // The template consumes an input that is also an output or is clobbered, and leaves the others.
    let is_left = |&&(depth, _): &&(usize, String)| {
        !clobbered.contains(&Register::X87(depth)) && popped.iter().all(|output| output.0 != depth)
    };
    let left = pushed.iter().filter(is_left).count();
    lines.extend(pushed.into_iter().rev().map(|(_, line)| line));
    lines.push(origin.to_owned());
    lines.push(template::expand(template, operands, places, serial, &base)?);
    lines.push(".att_syntax".to_owned());
    lines.extend(landings(operands, serial, &base));
    lines.extend(flags.into_iter().chain(stores));
    // The caller may not know that the upper halves are in use, which would slow its code down.
    let is_wide = |(operand, place): (&Operand, &(Location, usize))| {
        operand.size.get() > 16 && matches!(place.0, Location::Register(_))
    };
    lines.extend((operands.iter().zip(places).any(is_wide)).then(|| "vzeroupper".to_owned()));
    lines.extend(popped.into_iter().map(|(_, line)| line));
    lines.extend(std::iter::repeat_n("fstp %st(0)".to_owned(), left));
    for (name, position) in &saved {
        lines.push(format!(
            "mov {position}(%{base}),%{name}; .cfi_restore %{name}"
        ));
    }
    lines.push(leave(&base));
    Ok(lines.join("\n"))
}

/// Where the template's end and each of its labels lead. They note the way that was taken, and change
/// neither a register nor the flags, since the outputs are stored after any of them.
fn landings(operands: &[Operand], serial: usize, base: &str) -> Option<String> {
    let first = operands.iter().position(Operand::is_label)?;
    let (cell, join) = (
        cell_position(first),
        template::label(serial, operands.len()),
    );
    let mut text = format!("movl $0,{cell}(%{base})\n");
    for (way, index) in (1..).zip(first..operands.len()) {
        let label = template::label(serial, index);
        text += &format!("jmp {join}\n{label}: movl ${way},{cell}(%{base})\n");
    }
    Some(text + &join + ":")
}

/// The text of a statement in a naked function, which has no stub and so no operand but constants.
pub fn naked(template: &str, operands: &[Operand], serial: usize) -> Result<String> {
    let place = |operand: &Operand| match operand.constant {
        Some(value) if !operand.is_output => Ok((Location::Immediate(value), 0)),
        _ => Err(Error::new(
            "an assembly operand in a naked function must be a constant",
        )),
    };
    let places: Vec<_> = operands.iter().map(place).collect::<Result<_>>()?;
    template::expand(template, operands, &places, serial, "rbp")
}

/// The instruction that loads a register from a cell. It reads no more than was stored there, so that
/// the processor can forward the store to the load.
fn load(register: Register, size: u64, cell: &str) -> String {
    let (mnemonic, size) = match (register, size) {
        (Register::Vector(_), ..=4) => ("movd", size),
        (Register::Vector(_), ..=8) => ("movq", size),
        (Register::Vector(_), ..=16) => ("movups", size),
        (Register::Vector(_), _) => ("vmovups", size),
        (Register::Mask(_), _) => (mask_move(size), size),
        (_, 1) => ("movzbl", 4),
        (_, 2) => ("movzwl", 4),
        _ => ("mov", size),
    };
    format!("{mnemonic} {cell},%{}", register.name(size))
}

/// A mask of one byte moves as one of two, which every processor with masks can do.
fn mask_move(size: u64) -> &'static str {
    match size {
        ..=2 => "kmovw",
        3..=4 => "kmovd",
        _ => "kmovq",
    }
}

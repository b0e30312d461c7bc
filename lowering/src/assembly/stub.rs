//! The function around a template.
//!
//! ```text
//! push %rbp, and the preserved registers that are used
//! mov %rdi,%rbp        load each input from its cell
//! the template         store each output in its cell
//! pop them all, and return
//! ```

use cxxlift_abi::Result;

use super::registers::Register;
use super::{Allocation, CELL, Location, Operand, template};

/// The stub's instructions. `origin` is a line marker, so that the assembler's errors give the source.
pub(crate) fn stub(
    template: &str,
    operands: &[Operand],
    allocation: &Allocation,
    serial: usize,
    origin: &str,
) -> Result<String> {
    let Allocation { places, clobbered } = allocation;
    let is_used = |register: &Register| {
        clobbered.contains(register)
            || places
                .iter()
                .any(|(it, _)| it.register() == Some(*register))
    };
    let mut saved = vec!["rbp".to_owned()];
    saved.extend(
        Register::preserved()
            .filter(is_used)
            .map(|register| register.name(8)),
    );
    // The template may call a function, so the stack is aligned for that.
    if saved.len().is_multiple_of(2) {
        saved.push("rax".to_owned());
    }
    let mut lines = Vec::new();
    for name in &saved {
        lines.push(format!(
            "push %{name}; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %{name},0"
        ));
    }
    lines.push("mov %rdi,%rbp".to_owned());

    // The x87 stack is filled from the bottom, and emptied from the top.
    let (mut pushed, mut popped) = (Vec::new(), Vec::new());
    let (mut flags, mut stores) = (Vec::new(), Vec::new());
    for (operand, &(location, cell)) in operands.iter().zip(places) {
        let cell = format!("{}(%rbp)", cell as u64 * CELL.get());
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
            Location::Memory(None) | Location::Immediate(_) => continue,
        };
        match register {
            Register::X87(depth) => {
                pushed.extend(operand.is_read().then(|| (depth, format!("fldt {cell}"))));
                popped.extend(operand.is_output.then(|| (depth, format!("fstpt {cell}"))));
            }
            _ => {
                lines.extend(operand.is_read().then(|| load(register, size, &cell)));
                let mnemonic = if matches!(register, Register::Vector(_)) {
                    "movups"
                } else {
                    "mov"
                };
                let store = || format!("{mnemonic} %{},{cell}", register.name(8));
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
    lines.push(template::expand(template, operands, places, serial)?);
    lines.extend(flags.into_iter().chain(stores));
    lines.extend(popped.into_iter().map(|(_, line)| line));
    lines.extend(std::iter::repeat_n("fstp %st(0)".to_owned(), left));
    for name in saved.iter().rev() {
        lines.push(format!(
            "pop %{name}; .cfi_adjust_cfa_offset -8; .cfi_restore %{name}"
        ));
    }
    lines.push("ret".to_owned());
    Ok(lines.join("\n"))
}

/// Reads no more than was stored, so that the processor can forward it.
fn load(register: Register, size: u64, cell: &str) -> String {
    let (mnemonic, size) = match (register, size) {
        (Register::Vector(_), ..=4) => ("movd", size),
        (Register::Vector(_), ..=8) => ("movq", size),
        (Register::Vector(_), _) => ("movups", size),
        (_, 1) => ("movzbl", 4),
        (_, 2) => ("movzwl", 4),
        _ => ("mov", size),
    };
    format!("{mnemonic} {cell},%{}", register.name(size))
}

//! Turns inline assembly in GCC's syntax into the text of a stub for the system's assembler.
//!
//! Cranelift cannot hold foreign instructions, so each statement becomes a function, its stub. The stub
//! gets the address of some storage with a row of 16-byte cells, loads its inputs from the cells, runs
//! the template, and stores its outputs in the cells. `constraints` chooses the registers, `template`
//! puts their names into the statement's text, and `stub` writes the code around it.

#![allow(
    missing_docs,
    reason = "an internal item has a comment only where its name does not say enough"
)]

mod constraints;
mod registers;
mod stub;
mod template;

pub use constraints::{Allocation, Location, allocate, is_only_immediate};
use cxxlift_abi::Bytes;
pub use stub::{
    JUMP_TO_BUFFER, ONLY_RETURN, POP_SHADOW_STACK, SAVE_IN_BUFFER, SAVE_SHADOW_STACK,
    may_return_twice, naked, stub,
};

/// What follows the statements of a naked function, in case they come to their end.
pub const END_OF_NAKED: &str = ".att_syntax; ud2";

const CELL: Bytes = Bytes::new(16);
/// The size of what comes before the cells: room for the return address, `%rsp` and the preserved
/// registers.
const HEADER: Bytes = Bytes::new(64);

/// Where a cell is within a statement's storage.
pub fn cell_position(index: usize) -> Bytes {
    HEADER + Bytes::new(index as u64 * CELL.get())
}

/// What the choice of a place for an operand depends on.
pub struct Operand<'a> {
    pub name: &'a str,
    pub constraint: &'a str,
    pub is_output: bool,
    pub size: Bytes,
    /// The operand's value if that is a known integer, or else its distance from `symbol`.
    pub constant: Option<i64>,
    /// The name that a constant address counts from.
    pub symbol: Option<&'a str>,
}

/// The constraint that makes an operand a label of an `asm goto`. Labels follow all other operands. The
/// stub leaves the number of the one that was taken, from 1, or else 0, in the cell of the first.
pub const LABEL: &str = "label";

impl Operand<'_> {
    /// Whether the operand brings a value into the template: it is an input, or an output with `+`.
    pub fn is_read(&self) -> bool {
        !self.is_output || self.constraint.contains('+')
    }

    fn is_label(&self) -> bool {
        self.constraint == LABEL
    }
}

/// The operand that a number or a `[name]` at the start of some text stands for, and what follows.
fn reference<'t>(text: &'t str, operands: &[Operand]) -> Option<(usize, &'t str)> {
    if let Some((name, rest)) = text.strip_prefix('[').and_then(|text| text.split_once(']')) {
        return Some((
            operands.iter().position(|operand| operand.name == name)?,
            rest,
        ));
    }
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let number = text[..text.len() - rest.len()].parse().ok()?;
    // An output with `+` has a second number, between those of the inputs and the labels.
    let having =
        |test: fn(&Operand) -> bool| (0..operands.len()).filter(move |&it| test(&operands[it]));
    let mut numbered = having(|it| !it.is_label())
        .chain(having(|it| it.is_output && it.is_read()))
        .chain(having(|it| it.is_label()));
    Some((numbered.nth(number)?, rest))
}

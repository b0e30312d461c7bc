//! Every byte of machine code that cxxlift writes itself, or changes in what Cranelift has written.
//!
//! | Module | What it writes |
//! |---|---|
//! | `stubs`, `x87` | Small functions for what Cranelift cannot express, and thunks |
//! | `assembly` | The function around a statement of inline assembly, as text |
//! | `snippet` | Instructions that Cranelift lacks, such as those of the intrinsics |
//! | `rewrite` | A function's code again, with its snippets in place and its vectors made wide |
//! | `polish` | A function's code again, shorter and faster |
//! | `patches` | Instructions that overwrite Cranelift's, where a relocation needs a different one |
//! | `tracking` | `endbr64` and `notrack` |
//! | `disassembly` | Instructions as text, for the comments of a listing |
//! | `frame`, `leaf` | Unwind rules for Cranelift's frames, and leaf functions without a frame |
//!
//! Cranelift promises nothing about the instructions that it chooses. So whatever relies on them
//! checks them first, and a difference is an internal error instead of a wrong program.

pub mod assembly;
mod disassembly;
mod frame;
pub(crate) mod leaf;
pub(crate) mod patches;
pub(crate) mod polish;
pub(crate) mod rewrite;
pub mod snippet;
pub(crate) mod stubs;
#[cfg(test)]
mod tests;
mod tracking;
mod x87;

use cxxlift_abi::Error;

pub(crate) use self::disassembly::disassemble;
pub(crate) use self::frame::{check_frame, frame_rules, tail_jumps};
pub(crate) use self::stubs::Stub;
pub(crate) use self::x87::X87;

/// `int3`, which fills the gaps between functions.
pub(crate) const PADDING: u8 = 0xcc;

/// The error for code of Cranelift's that starts with `found`, and is not what was `expected`.
fn unexpected(expected: &str, found: &[u8]) -> Error {
    const SHOWN: usize = 10;
    let found = &found[..found.len().min(SHOWN)];
    Error::new(format!(
        "internal error in code generation: expected {expected}, and found {found:02x?}"
    ))
}

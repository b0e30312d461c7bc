//! The back end, which turns the core IR into a relocatable x86-64 ELF object.
//!
//! [`compile`] has Cranelift make each function's machine code, and [`write()`] puts that into an object
//! with its data, unwind tables and debug information. [`fragment`] instead translates a small body
//! into someone else's Cranelift function, and [`host`] makes that function's unwind tables.
//!
//! This crate is an internal part of `cxxlift-lowering`, and any release may change any of it.

mod code;
mod codegen;
mod dwarf;
mod elf;
mod hardening;
mod options;
mod x86_64;

pub use codegen::{Compiled, blame, compile, fragment, host, print_clif};
pub use dwarf::{DebugInfo, SourcePaths};
pub use elf::{Form, write};
pub use hardening::{ControlFlowProtection, StackGuard, StackProtector};
pub use options::Options;
pub use x86_64::{assembly, snippet};

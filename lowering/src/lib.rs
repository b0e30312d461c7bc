//! A C++ back end: a builder of C++ operations, an optimiser, and a writer of ELF objects.

mod codegen;
mod elf;
mod ir;
mod options;
mod workers;

pub use options::{Exceptions, Level, Options, Placement};

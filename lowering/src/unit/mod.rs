//! The module as a whole: finding what it still lacks, and compiling it.
//!
//! This is the top layer. It uses the builder, which uses `module`, and neither of those uses it.

mod needs;
mod output;
mod overriders;
mod redeclarations;
mod supplier;

pub use self::output::{Artifact, ModulePart, Output};
pub use self::supplier::Supplier;

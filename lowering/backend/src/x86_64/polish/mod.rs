//! Improves a function's machine code after Cranelift has allocated its registers, at `-O2` and `-Os`.
//!
//! The code is decoded into a graph of blocks, changed, and written again with all that refers to
//! positions in it. Every step is optional: it acts only where it finds the very instructions that it
//! expects, and where `liveness` shows that nothing else can tell the difference.
//!
//! | Module | What it does |
//! |---|---|
//! | `graph`, `inst`, `unwind` | Take the code apart, and know what each instruction reads and writes |
//! | `idioms` | Shortens encodings, and drops the parts of Cranelift's sequences that C++ does not need |
//! | `pushes` | Saves and restores registers with `push` and `pop`, and reaches the top of the frame from `%rbp` |
//! | `values` | Removes moves, reloads, extensions and comparisons whose result is there already |
//! | `combine` | Removes dead instructions, and makes one instruction of several |
//! | `edges` | Skips empty blocks, and gets the moves on edges out of the way |
//! | `tails` | Shares equal ends of blocks, and copies an interpreter's dispatch |
//! | `emit` | Aligns loops, gives each jump its shortest form, and writes the tables |

mod combine;
mod edges;
mod emit;
mod graph;
mod idioms;
mod inst;
mod liveness;
mod pushes;
mod tails;
#[cfg(test)]
mod tests;
mod unwind;
mod values;

use std::ops::Range;

use cxxlift_abi::Result;

use self::graph::Graph;
pub(crate) use self::inst::Registers;
use self::inst::Workshop;
use crate::code::Code;

/// What Cranelift knows of a function's code, and its bytes do not show.
#[derive(Default)]
pub(crate) struct Outline {
    /// Where the blocks start.
    pub blocks: Vec<u32>,
    /// Where the cold code starts, if there is any.
    pub cold: Option<u32>,
    /// The code of calls and tail calls, in order. Any other call may read and change every register.
    pub calls: Vec<(Range<u32>, Passing)>,
}

/// How a call uses the registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Passing {
    pub arguments: Registers,
    /// Whether the callee keeps exactly the registers that System V asks it to.
    pub is_standard: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Speed,
    Size,
}

/// What else must be known of a function to polish it.
pub(crate) struct Plan {
    pub goal: Goal,
    /// The registers that the caller may read after a return, besides those that System V preserves.
    pub results: Registers,
    /// Where Cranelift's own part of the frame starts, from `%rsp`, unless that part moves.
    pub spills: Option<i32>,
}

pub(crate) fn polish(code: &mut Code, outline: &Outline, plan: &Plan) -> Result<()> {
    let workshop = &mut Workshop::new();
    let mut graph = Graph::of(code, outline, plan, workshop)?;
    idioms::run(&mut graph, workshop);
    let frame_size = plan.spills.and_then(|_| pushes::run(&mut graph, workshop));
    edges::skip_empty_blocks(&mut graph);
    combine::run(&mut graph, workshop);
    values::run(&mut graph, workshop);
    combine::run(&mut graph, workshop);
    edges::skip_empty_blocks(&mut graph);
    if edges::hoist_moves(&mut graph) {
        edges::skip_empty_blocks(&mut graph);
        combine::run(&mut graph, workshop);
    }
    combine::fuse_comparisons(&mut graph);
    if let Some(size) = frame_size {
        pushes::count_from_top(&mut graph, size, workshop);
    }
    if plan.goal == Goal::Speed {
        edges::place_moves(&mut graph);
        tails::copy_dispatch(&mut graph);
    }
    tails::share(&mut graph, plan.goal);
    edges::skip_empty_blocks(&mut graph);
    emit::emit(&graph, plan.goal, code);
    Ok(())
}

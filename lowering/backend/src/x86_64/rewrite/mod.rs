//! Rewrites a function that Cranelift has compiled, to give it snippets and wide vectors.
//!
//! **Snippets.** Cranelift compiles a snippet as a store of each input and a load of the result, at
//! displacements from `%rsp` that no frame has. These *markers* show which registers it chose.
//!
//! ```text
//! Before                                  After
//! vmovdqu %xmm1,marker(0, input 0)
//! vmovdqu %xmm2,marker(0, input 1)
//! vmovdqu marker(0, result),%xmm1         vpaddd %ymm2,%ymm1,%ymm1
//! ```
//!
//! If Cranelift reuses an input's register before the last marker, that input's store stays, and goes to
//! a cell of the frame.
//!
//! **Wide vectors.** Cranelift takes a vector of 32 or 64 bytes for one of 16, and only snippets compute
//! with it. Whatever Cranelift itself does to such a value is a move, a spill or a reload, and `widening`
//! makes all of those wide.
//!
//! **Branch tracking.** Each target of an indirect branch gets an `endbr64`, and each jump through a table
//! a `notrack`.
//!
//! `layout` then places the instructions anew, and adjusts all that refers to their positions.

pub(super) mod layout;
mod widening;

use std::ops::Range;

use cxxlift_abi::{InstructionSet, Result};
use iced_x86::{Instruction, Mnemonic, OpKind, Register};
use rustc_hash::FxHashMap;

use self::layout::{Decoded, Item, Listing};
use super::leaf::LONG_NOP;
use super::snippet::encoding::Placed;
use super::snippet::expansion::{Host, Source};
use super::snippet::{Physical, Snippet, Width};
use super::tracking::{ENDBR64, NOTRACK};
use super::unexpected;
use crate::code::Code;

/// The first displacement of a marker. It is beyond the largest frame.
const MARKERS: i32 = 1 << 30;
const MOST_INPUTS: usize = 4;

/// A place in a function that has markers.
pub(crate) enum Site {
    Snippet {
        snippet: Snippet,
        has_result: bool,
    },
    /// The next call or jump out of the function has a wide vector in a register.
    WideArguments,
}

/// The displacement of the marker of a site's input, or with `None` of its last marker.
pub(crate) fn marker(site: usize, input: Option<usize>) -> i32 {
    MARKERS + (site * (MOST_INPUTS + 1) + input.unwrap_or(MOST_INPUTS)) as i32
}

/// What must be known of a function to rewrite it.
pub(crate) struct Plan<'a> {
    pub sites: &'a [Site],
    /// Where indirect branches may lead, in order, if they are tracked.
    pub indirect_targets: Option<&'a [u32]>,
    pub instruction_set: InstructionSet,
    /// The width of its widest vector.
    pub width: Width,
    pub has_wide_result: bool,
    /// Where its blocks start.
    pub blocks: &'a [u32],
    /// The part of the frame that is set aside for cells, from `%rsp`.
    pub cells: Range<i32>,
    /// Where Cranelift's own part of the frame starts.
    pub spills: i32,
}

pub(crate) enum Outcome {
    /// The cell that takes the place of each of Cranelift's spill slots, both from `%rsp`.
    Done(FxHashMap<i32, i32>),
    /// The function must be compiled again, with this many bytes for cells.
    NeedsRoom(u32),
}

/// The marker of an input, whose site has not been reached.
#[derive(Clone, Copy)]
struct Pending {
    /// Its position in the listing, where it has left a gap.
    gap: usize,
    store: Instruction,
    /// The register that it stores, for as long as that holds the input.
    register: Option<Physical>,
}

struct Rewriter<'a> {
    plan: &'a Plan<'a>,
    listing: Listing,
    pending: [Option<Pending>; MOST_INPUTS],
    /// The cell of each spill slot of a vector register. They come first.
    spill_cells: FxHashMap<i32, i32>,
    /// How many cells the current snippet has taken, and the most that any has.
    taken: u32,
    most_taken: u32,
    passes_wide: bool,
}

pub(crate) fn rewrite(code: &mut Code, plan: &Plan) -> Result<Outcome> {
    let decoded = Decoded::of(code, plan.blocks)?;
    let mut rewriter = Rewriter {
        plan,
        listing: Listing::default(),
        pending: [None; MOST_INPUTS],
        spill_cells: FxHashMap::default(),
        taken: 0,
        most_taken: 0,
        passes_wide: false,
    };
    rewriter.place_spills(&decoded);
    let mut previous = Instruction::default();
    for (index, item) in decoded.items.iter().enumerate() {
        rewriter.listing.start(item);
        if let Some(targets) = plan.indirect_targets {
            if targets.binary_search(&(item.range().start as u32)).is_ok() {
                rewriter.listing.insert(&ENDBR64);
            }
            let is_entry = |item: &Item| item.instruction().is_none();
            if !is_entry(item) && decoded.items.get(index + 1).is_some_and(is_entry) {
                rewriter.listing.insert(&NOTRACK);
            }
        }
        match item.instruction() {
            // This stands for the prologue that a leaf has lost.
            Some(_) if index == 0 && code.bytes[item.range()] == LONG_NOP => {}
            Some(instruction) => {
                let bytes = &code.bytes[item.range()];
                if !rewriter.marker(instruction, bytes)? {
                    rewriter.note_writes(instruction);
                    if !rewriter.widen(item, &previous, bytes) {
                        rewriter.listing.keep(item, bytes);
                    }
                }
                previous = *instruction;
            }
            None => rewriter.listing.keep(item, &code.bytes[item.range()]),
        }
    }
    let needed = (rewriter.spill_cells.len() as u32 + rewriter.most_taken) * plan.width.bytes();
    if needed as usize > plan.cells.len() {
        return Ok(Outcome::NeedsRoom(needed));
    }
    rewriter.listing.finish(code, decoded.data)?;
    Ok(Outcome::Done(rewriter.spill_cells))
}

/// The displacement from `%rsp` of an instruction's operand, if it has such a one.
fn frame_operand(instruction: &Instruction) -> Option<i32> {
    let is_in_frame = instruction.op_kinds().any(|kind| kind == OpKind::Memory)
        && instruction.memory_base() == Register::RSP
        && instruction.memory_index() == Register::None;
    is_in_frame.then_some(instruction.memory_displacement64() as i32)
}

/// Whether an instruction only moves the low bytes of its second operand to its first.
fn is_move(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    matches!(
        instruction.mnemonic(),
        Mov | Movzx | Movss | Movsd | Vmovss | Vmovsd
    ) && instruction.op_count() == 2
        || is_vector_move(instruction)
}

pub(super) fn is_vector_move(instruction: &Instruction) -> bool {
    use Mnemonic::*;
    let mnemonic = instruction.mnemonic();
    matches!(
        mnemonic,
        Movaps | Movapd | Movdqa | Movups | Movupd | Movdqu
    ) || matches!(
        mnemonic,
        Vmovaps | Vmovapd | Vmovdqa | Vmovups | Vmovupd | Vmovdqu
    )
}

fn register_operand(instruction: &Instruction, at: u32) -> Option<Physical> {
    let register =
        (instruction.op_kind(at) == OpKind::Register).then(|| instruction.op_register(at));
    Some(Physical::of(register?)?.0)
}

impl Rewriter<'_> {
    /// Deals with an instruction if it is a marker, and tells whether it is.
    fn marker(&mut self, instruction: &Instruction, bytes: &[u8]) -> Result<bool> {
        let Some(number) = frame_operand(instruction).filter(|&it| it >= MARKERS) else {
            return Ok(false);
        };
        let number = (number - MARKERS) as usize;
        let (site, input) = (number / (MOST_INPUTS + 1), number % (MOST_INPUTS + 1));
        let is_store = instruction.op0_kind() == OpKind::Memory;
        match self.plan.sites.get(site) {
            Some(_) if input < MOST_INPUTS && is_store => {
                self.pending[input] = Some(Pending {
                    gap: self.listing.gap(),
                    store: *instruction,
                    register: register_operand(instruction, 1).filter(|_| is_move(instruction)),
                });
            }
            Some(Site::WideArguments) if is_store => self.passes_wide = true,
            Some(&Site::Snippet {
                ref snippet,
                has_result,
            }) if has_result != is_store && is_move(instruction) => {
                self.taken = 0;
                let mut sources = [None; MOST_INPUTS];
                for (input, source) in sources.iter_mut().enumerate() {
                    *source = match (self.pending[input].take(), snippet.reads(input)) {
                        (Some(pending), Some(width)) => Some(self.source(pending, width)?),
                        (None, None) => None,
                        _ => return Err(unexpected("a marker for each input", bytes)),
                    };
                }
                snippet.expand(&sources, register_operand(instruction, 0), self);
            }
            _ => return Err(unexpected("a load or a store as a marker", bytes)),
        }
        Ok(true)
    }

    fn source(&mut self, pending: Pending, width: Width) -> Result<Source> {
        if let Some(register) = pending.register {
            return Ok(Source::Register(register));
        }
        let (cell, mut store) = (self.cell(), pending.store);
        self.listing.fill(pending.gap);
        match register_operand(&store, 1) {
            Some(register) if width.is_vector() && is_move(&store) => {
                let register = Placed::Register(register.at(width));
                self.transfer(width, Placed::in_frame(cell), register);
            }
            _ if width > Width::Xmm => return Err(unexpected("a store of a whole register", &[])),
            _ => {
                store.set_memory_displacement64(cell as u64);
                self.emit(store, None);
            }
        }
        Ok(Source::Frame(cell))
    }

    /// Forgets the registers of pending inputs that an instruction may change. Only moves are expected
    /// between the markers of a site.
    fn note_writes(&mut self, instruction: &Instruction) {
        for pending in self.pending.iter_mut().flatten() {
            if !is_move(instruction) || register_operand(instruction, 0) == pending.register {
                pending.register = None;
            }
        }
    }

    fn cell_at(&self, index: u32) -> i32 {
        self.plan.cells.start + (index * self.plan.width.bytes()) as i32
    }
}

impl Host for Rewriter<'_> {
    fn vector_width(&self) -> Width {
        self.plan.width
    }

    fn has_avx(&self) -> bool {
        self.plan.instruction_set.has("avx")
    }

    fn cell(&mut self) -> i32 {
        self.taken += 1;
        self.most_taken = self.most_taken.max(self.taken);
        self.cell_at(self.spill_cells.len() as u32 + self.taken - 1)
    }

    fn emit(&mut self, instruction: Instruction, literal: Option<&[u8]>) {
        self.listing.add(&instruction, literal);
    }
}

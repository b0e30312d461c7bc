//! Lays out the part of a function's frame that Cranelift does not manage.
//!
//! ```text
//! %rbp+16  incoming stack arguments
//!          saved registers and spills      Cranelift's
//!          the canary, if there is one
//!          slots, packed by the scope tree
//!          demoted values, and the arguments of wide joins
//!          the register save area, for va_start
//!          cells, for snippets and for the spills of wide vectors
//! %rsp     outgoing stack arguments
//! ```
//!
//! Cranelift is never told of a stack argument, so it puts our part at the very bottom, and passing an
//! argument is an ordinary store.
//!
//! Cranelift reaches its part from `%rsp`, so `%rsp` can move only if that part moves along. A function
//! that allocates on the stack therefore keeps only the outgoing arguments and the cells in Cranelift's frame, and
//! anchors the rest of our part to `%rbp`:
//!
//! ```text
//! %rbp     the saved registers, as the prologue left them for the unwinder
//!          the rest of our part, which never moves
//!          what has been allocated
//!          saved registers and spills      Cranelift's, moved by each allocation
//! %rsp     outgoing stack arguments
//! ```

use std::ops::Range;

use cxxlift_abi::{Align, Bytes, Convention, Error, Result};
use cxxlift_ir::{Body, EntityRef, Slot, SlotId, Value};
use rustc_hash::FxHashMap;

use super::canary::Tier;
use super::survey::{Returns, Stack, Survey};

/// Cranelift refuses a frame above 1 GiB, and its own part needs room too.
const FRAME_LIMIT: Bytes = Bytes::new(1_000_000_000);
/// The size of the register save area: six integer and eight vector registers (psABI, section 3.5.7).
const SAVE_AREA: Bytes = Bytes::new(6 * 8 + 8 * 16);
/// The most that Cranelift's prologue saves below `%rbp`: five registers, and padding.
const SAVED_REGISTERS: Bytes = Bytes::new(48);
/// The same under Microsoft's convention, with `%rsi`, `%rdi` and ten vector registers.
const MICROSOFT_SAVED_REGISTERS: Bytes = Bytes::new(64 + 10 * 16);

/// The part of a frame that stays in place when `%rsp` moves.
#[derive(Clone, Copy)]
pub(super) struct Anchored {
    /// The first position that does not move with `%rsp`.
    pub start: i32,
    /// How far `start` is below `%rbp`. In a realigned frame, `%rbp` is first rounded down to a
    /// multiple of 16.
    pub depth: i32,
}

/// The layout of our part of a frame. Positions count up from `%rsp`; those in an anchored part count
/// on from [`Anchored::start`]. The buffers are reused from one function to the next.
#[derive(Default)]
pub(super) struct Frame {
    /// How much of our part lies within Cranelift's frame.
    pub size: Bytes,
    pub anchored: Option<Anchored>,
    pub save_area: i32,
    /// The positions of the canaries, of which there may be none.
    pub canaries: Vec<i32>,
    /// In an anchored part, the cell that holds the size of the part that moves.
    pub size_cell: i32,
    /// The positions that [`rewrite`](crate::x86_64::rewrite) may use. Its size is set beforehand.
    pub cells: Range<i32>,
    /// The most that Cranelift's prologue saves below `%rbp`.
    pub saved_registers: Bytes,
    slots: Vec<i32>,
    /// The position of each demoted value, indexed by value. It is empty if nothing is demoted.
    demoted: Vec<Option<i32>>,
    mailboxes: FxHashMap<Value, i32>,
    /// For each scope, where the slots of the scopes within it may start.
    scope_ends: Vec<Bytes>,
    order: Vec<SlotId>,
}

impl Frame {
    pub fn compute(&mut self, body: &Body, survey: &Survey, convention: Convention) -> Result<()> {
        self.saved_registers = match convention {
            Convention::Microsoft => MICROSOFT_SAVED_REGISTERS,
            _ => SAVED_REGISTERS,
        };
        let mut end = Bytes::ZERO;
        place(&mut end, survey.outgoing, Align::ONE)?;
        if !self.cells.is_empty() {
            let start = place(
                &mut end,
                Bytes::new(self.cells.len() as u64),
                Align::SIXTEEN,
            )?;
            self.cells = start..end.get() as i32;
        }
        // The first cell of an anchored part holds the size of the part that moves, and the second
        // what `%rsp` was before a lending call.
        let start = (survey.stack != Stack::Fixed)
            .then(|| {
                // The part that moves must not be empty. After a second return or a lending call it also
                // needs room to take the saved registers again.
                end = end.max(match survey.returns {
                    Returns::Once if !survey.lends_stack => Bytes::new(16),
                    _ => self.saved_registers,
                });
                place(&mut end, Bytes::new(16), Align::SIXTEEN)
            })
            .transpose()?;
        self.size_cell = start.unwrap_or_default();
        self.canaries.clear();
        if survey.allocates && survey.tiers.is_some() {
            // This canary lies between the allocations and all the rest.
            self.canaries.push(self.size_cell);
            self.size_cell = place(&mut end, Bytes::new(16), Align::SIXTEEN)?;
        }
        if survey.starts_va_list {
            self.save_area = place(&mut end, SAVE_AREA, Align::SIXTEEN)?;
        }
        self.demoted.clear();
        if !survey.demoted.is_empty() {
            self.demoted.resize(body.values.len(), None);
        }
        for &value in &survey.demoted {
            let size = body.ty(value).size();
            self.demoted[value.index()] = Some(place(&mut end, size, Align::EIGHT)?);
        }
        self.mailboxes.clear();
        for &block in &survey.wide_joins {
            for &parameter in &body.blocks[block].parameters {
                let position = place(&mut end, body.ty(parameter).size(), Align::EIGHT)?;
                self.mailboxes.insert(parameter, position);
            }
        }
        self.size = end;
        if let Some(tiers) = &survey.tiers {
            for tier in [Tier::Private, Tier::Exposed, Tier::Array, Tier::Buffer] {
                self.pack_slots(body, survey, |slot| tiers[slot.index()] == tier)?;
                self.close_gap(body);
            }
            (self.canaries).push(place(&mut self.size, Bytes::new(8), Align::EIGHT)?);
        } else {
            self.pack_slots(body, survey, |_| true)?;
        }
        self.anchored = start.map(|start| {
            let end = std::mem::replace(&mut self.size, Bytes::new(start as u64));
            let depth = (end.align_to(Align::SIXTEEN) + self.saved_registers).get() as i32 - start;
            Anchored { start, depth }
        });
        Ok(())
    }

    /// Adds some of the slots to the frame. Those of each scope start where those of its parent end, so
    /// that siblings share memory.
    fn pack_slots(
        &mut self,
        body: &Body,
        survey: &Survey,
        is_chosen: impl Fn(SlotId) -> bool,
    ) -> Result<()> {
        self.order.clone_from(&survey.slots);
        self.order.retain(|&slot| is_chosen(slot));
        if self.order.is_empty() {
            return Ok(());
        }
        self.slots.resize(body.slots.len(), 0);
        // Small slots go first, to be within reach of short displacements.
        (self.order).sort_unstable_by_key(|&id| (body.slots[id].scope, body.slots[id].size, id));
        let mut pending = self.order.iter().copied().peekable();
        self.scope_ends.clear();
        for (here, scope) in &body.scopes {
            let mut end = match self.scope_ends.get(scope.parent.index()) {
                // A second return re-enters a scope that has been left, so scopes share memory only in
                // a body whose calls return once.
                Some(&end) if survey.returns == Returns::Once => end,
                _ => self.size,
            };
            while let Some(id) = pending.next_if(|&id| body.slots[id].scope == here) {
                let slot = &body.slots[id];
                let align = slot.align.min(Align::SIXTEEN);
                self.slots[id.index()] = place(&mut end, slot.size + slack(slot), align)?;
            }
            self.scope_ends.push(end);
            self.size = self.size.max(end);
        }
        Ok(())
    }

    /// Raises the slots that were added last to the next multiple of 8, where a canary may follow, if
    /// their alignments allow that.
    fn close_gap(&mut self, body: &Body) {
        let gap = self.size.align_to(Align::EIGHT) - self.size;
        if (self.order.iter()).all(|&id| gap.get().is_multiple_of(body.slots[id].align.get())) {
            self.size += gap;
            for id in &self.order {
                self.slots[id.index()] += gap.get() as i32;
            }
        }
    }

    /// The position of a slot's room. The slot is at the first suitably aligned address from there on.
    pub fn slot(&self, slot: SlotId) -> i32 {
        self.slots[slot.index()]
    }

    /// Where a block's parameter is passed, if that is in memory.
    pub fn mailbox(&self, parameter: Value) -> Option<i32> {
        self.mailboxes.get(&parameter).copied()
    }

    pub fn demoted(&self, value: Value) -> Option<i32> {
        *self.demoted.get(value.index())?
    }
}

/// The extra room that a slot needs if it is aligned more strictly than the stack is.
pub(super) fn slack(slot: &Slot) -> Bytes {
    slot.align.max(Align::SIXTEEN).bytes() - Align::SIXTEEN.bytes()
}

fn place(end: &mut Bytes, size: Bytes, align: Align) -> Result<i32> {
    let start = end.align_to(align);
    *end = start + size;
    if *end > FRAME_LIMIT {
        return Err(Error::new(format!(
            "the stack frame is too large: it needs at least {end} bytes, and the limit is \
             {FRAME_LIMIT}"
        )));
    }
    Ok(start.get() as i32)
}

//! Dead store elimination: removes the writes that nothing can read, within each block.
//!
//! ```text
//! Before                            After
//! Store [v0], 1
//! Store [v0], 2                     Store [v0], 2
//! ```
//!
//! A write is dead if, before anything can read its bytes, they are written again, or they are in a
//! slot and the function ends. Where variables start with a fill, that also loses the bytes at either end
//! that are written again.

use std::mem;

use cxxlift_ir::{Access, Exit, Op, Scalar, SlotId, Value};

use crate::analysis::Analyses;
use crate::analysis::alias::{Base, Effect, Place};
use crate::editor::{Editor, is_pure};
use crate::transform::debug_bindings;

/// The most places that `overwritten` and `read` each hold.
const PLACES: usize = 16;

#[derive(Default)]
pub(crate) struct Dse {
    /// What is written further down the block, and not read before that.
    overwritten: Vec<Place>,
    /// Whether the function ends further down the block, and reads only the places in `read` until
    /// then.
    is_ending: bool,
    read: Vec<Place>,
    /// The slots that have lost a write.
    stale: Vec<SlotId>,
}

impl Dse {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &Analyses) -> bool {
        let cfg = analyses.cfg();
        let mut is_changed = false;
        for &id in cfg.order() {
            let block = &mut editor.body.blocks[id];
            self.overwritten.clear();
            self.read.clear();
            self.is_ending = matches!(block.exit, Exit::Return(_) | Exit::Resume(..));
            let mut insts = mem::take(&mut block.insts);
            let count = insts.len();
            insts.reverse();
            insts.retain(|&value| {
                let is_trimmed =
                    editor.info.options.has_filled_variables && self.trim(editor, value);
                !is_trimmed && self.is_needed(editor, value)
            });
            insts.reverse();
            is_changed |= insts.len() != count;
            editor.body.blocks[id].insts = insts;
        }
        debug_bindings::doubt_slots(editor, &mut self.stale);
        is_changed
    }

    /// Shortens a fill of a slot, and tells whether nothing is left of it.
    fn trim(&mut self, editor: &mut Editor, value: Value) -> bool {
        let Op::Fill { to, byte, size } = editor.op(value) else {
            return false;
        };
        let Op::Slot(slot, start) = editor.op(to) else {
            return false;
        };
        let later = self
            .overwritten
            .iter()
            .filter(|it| it.base == Base::Slot(slot));
        let later = later.map(|it| it.offset..it.offset + i64::from(it.size));
        let mut left = i64::from(start)..i64::from(start) + i64::from(size);
        while let Some(cover) = later.clone().find(|it| it.contains(&left.start)) {
            left.start = cover.end;
        }
        while let Some(cover) = later.clone().find(|it| it.contains(&(left.end - 1))) {
            left.end = cover.start;
        }
        let rest = (left.end - left.start).max(0) as u32;
        if rest < size {
            self.stale.push(slot);
            let to = editor.floating(Op::Slot(slot, left.start as i32), Scalar::I64);
            editor.body.values[value].op = Op::Fill {
                to,
                byte,
                size: rest,
            };
        }
        rest == 0
    }

    fn is_needed(&mut self, editor: &Editor, value: Value) -> bool {
        let op = editor.op(value);
        let effect = editor.effect(value);
        if let Effect::Writes(place) = effect
            && place.base != Base::Errno
        {
            let is_unread = self.is_ending
                && matches!(place.base, Base::Slot(_))
                && !self
                    .read
                    .iter()
                    .any(|&read| editor.may_overlap(read, place));
            if is_unread || self.overwritten.iter().any(|later| later.contains(place)) {
                if let Base::Slot(slot) = place.base {
                    self.stale.push(slot);
                }
                return false;
            }
            let is_partial =
                matches!(op, Op::Store { value, .. } if editor.ty(value) == Scalar::F80);
            if self.overwritten.len() < PLACES && !is_partial {
                self.overwritten.push(place);
            }
        }
        let read = match op {
            Op::Load {
                address,
                offset,
                access: Access::Plain | Access::Invariant,
            } => editor.place(address, offset, editor.size(value)),
            Op::Copy { from, size, .. } => editor.place(from, 0, size),
            _ if is_pure(op) || matches!(effect, Effect::Writes(_)) => return true,
            _ => {
                self.overwritten.clear();
                self.is_ending = false;
                return true;
            }
        };
        self.overwritten
            .retain(|&later| !editor.may_overlap(later, read));
        self.is_ending &= self.read.len() < PLACES;
        if self.is_ending {
            self.read.push(read);
        }
        true
    }
}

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
use std::rc::Rc;

use cxxlift_ir::{Access, Exit, Op, Scalar, SlotId, Value};

use crate::analysis::Analyses;
use crate::analysis::alias::{Base, Effect, Footprint, Overlap};
use crate::analysis::objects::{Object, Objects};
use crate::editor::{Editor, is_pure};
use crate::transform::debug_bindings;

/// The most places that `overwritten` and `read` each hold.
const PLACES: usize = 16;

#[derive(Clone, Copy)]
struct Overwrite {
    memory: Footprint,
    /// Whether a load of another type comes first, which may read what a store of that type has put there.
    needs_tag: bool,
}

#[derive(Default)]
pub(crate) struct Dse {
    /// What is written further down the block, and not read before that.
    overwritten: Vec<Overwrite>,
    /// Whether the function ends further down the block, and reads only the places in `read` until
    /// then.
    is_ending: bool,
    read: Vec<Footprint>,
    objects: Rc<Objects>,
    /// The slots that have lost a write.
    stale: Vec<SlotId>,
}

impl Dse {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        let cfg = analyses.cfg();
        let mut is_changed = false;
        let mut insts = cfg
            .order()
            .iter()
            .flat_map(|&id| &editor.body.blocks[id].insts);
        if !insts.any(|&it| {
            matches!(
                editor.op(it),
                Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. }
            )
        }) {
            return false;
        }
        self.objects = analyses.objects(editor);
        let cfg = analyses.cfg();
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
            .filter(|it| !it.needs_tag)
            .filter_map(|it| it.memory.place)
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
        let (op, objects) = (editor.op(value), &self.objects);
        let is_idle = self.overwritten.is_empty() && !self.is_ending;
        if matches!(op, Op::Load { .. } | Op::Call(_)) && is_idle
            || is_pure(op) && !matches!(op, Op::Load { .. })
        {
            return true;
        }
        if let Effect::Writes(place) = editor.effect(value)
            && place.base != Base::Errno
        {
            let written = objects.footprint(editor, value);
            let slot = match (place.base, written.object) {
                (Base::Slot(slot), _) | (_, Object::Slot(slot)) => Some(slot),
                _ => None,
            };
            let reads_it = |read| objects.overlap(editor, read, &written) == Overlap::Maybe;
            let is_unread = self.is_ending && slot.is_some() && !self.read.iter().any(reads_it);
            let covers = |later: &Overwrite| {
                later.memory.place.is_some_and(|it| it.contains(place))
                    && (!later.needs_tag || later.memory.tag == written.tag)
            };
            if is_unread || self.overwritten.iter().any(covers) {
                self.stale.extend(slot);
                return false;
            }
            let is_partial =
                matches!(op, Op::Store { value, .. } if editor.ty(value) == Scalar::F80);
            if self.overwritten.len() < PLACES && !is_partial {
                self.overwritten.push(Overwrite {
                    memory: written,
                    needs_tag: false,
                });
            }
        }
        // Whoever catches an exception can read all but the slots.
        if !editor.goes_on(value) {
            (self.overwritten).retain(|later| matches!(later.memory.object, Object::Slot(_)));
        }
        let mut note = |read: Footprint| {
            self.overwritten.retain_mut(|later| {
                let overlap = objects.overlap(editor, &later.memory, &read);
                later.needs_tag |= overlap == Overlap::Retyped;
                overlap != Overlap::Maybe
            });
            self.is_ending &= self.read.len() < PLACES;
            if self.is_ending {
                self.read.push(read);
            }
        };
        match op {
            // What such a load reads may have been written before it became constant.
            Op::Load {
                access: Access::Invariant,
                ..
            } => note(objects.footprint(editor, value)),
            _ => objects.reads(editor, value, note),
        }
        true
    }
}

//! Keeps track of where a debugger finds the source's variables while the passes change a body. Each
//! variable's binding either stays right or is marked as lost.
//!
//! A variable in a slot is found there until the slot is promoted. After that, a piece that is set only
//! once is bound to the value that it was set to, and any other piece is lost. Nothing here changes an
//! instruction, and without debug information there are no bindings to follow.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Binding, BlockId, Body, Holder, Level, LocationId, Operand, Origin, Part, ScopeId, SlotId,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::loops::has_cycle;
use crate::analysis::slot_pieces::SlotPieces;
use crate::editor::{Cursor, Editor};
use crate::transform::cloner::Cloner;

/// Brings the bindings up to date with the values that have been replaced.
pub(crate) fn resolve(editor: &mut Editor) {
    let mut bindings = std::mem::take(&mut editor.body.bindings);
    for binding in &mut bindings {
        binding.holder.update(|operand| match operand.origin {
            Origin::Value(value) => {
                Operand::new(editor.body, editor.resolve(value), operand.offset)
            }
            _ => Some(operand),
        });
    }
    editor.body.bindings = bindings;
}

/// Adds an inlined callee's bindings, given where its values, slots and scopes have gone.
pub(crate) fn inline(
    body: &mut Body,
    callee: &Body,
    values: &Cloner,
    first_slot: SlotId,
    first_scope: ScopeId,
) {
    body.bindings.extend(callee.bindings.iter().map(|original| {
        let mut binding = original.clone();
        binding.scope.0 += first_scope.0;
        (binding.holder).renumber(
            |value| Some(values.get(value)),
            |slot| Some(SlotId(first_slot.0 + slot.0)),
        );
        binding
    }));
}

/// Marks as lost whatever is bound to the values of these blocks. Some paths are about to skip the
/// blocks or to get a copy of them, so their values will no longer stand for every execution.
pub(crate) fn forget_blocks(editor: &mut Editor, blocks: impl IntoIterator<Item = BlockId>) {
    if editor.body.bindings.is_empty() {
        return;
    }
    let mut doomed = FxHashSet::default();
    for block in blocks {
        let block = &editor.body.blocks[block];
        for &value in block.parameters.iter().chain(&block.insts) {
            doomed.insert(value);
            doomed.extend(editor.call(value).iter().flat_map(|call| &call.results));
        }
    }
    resolve(editor);
    for binding in &mut editor.body.bindings {
        (binding.holder).renumber(|value| (!doomed.contains(&value)).then_some(value), Some);
    }
}

/// Notes that writes to these slots have been removed, so their variables are sure to be right only
/// during calls. At `-O2` and `-Os` a write may be removed before a call too, so they are lost. Empties
/// `slots`.
pub(crate) fn doubt_slots(editor: &mut Editor, slots: &mut Vec<SlotId>) {
    if !slots.is_empty() && !editor.body.bindings.is_empty() {
        resolve(editor);
        slots.sort_unstable();
        for binding in &mut editor.body.bindings {
            if let Holder::At(address) = binding.holder
                && matches!(address.origin, Origin::Slot(slot) if slots.binary_search(&slot).is_ok())
            {
                binding.holder = match editor.info.options.level {
                    Level::O2 | Level::Os => Holder::Lost,
                    _ => Holder::AtDuringCalls(address),
                };
            }
        }
    }
    slots.clear();
}

/// The value that one run of `sroa` sets each piece to.
#[derive(Default)]
pub(crate) struct Assignments {
    /// `None` for a piece that is set in several places.
    pieces: FxHashMap<usize, Option<(Value, Cursor)>>,
}

impl Assignments {
    pub fn add(&mut self, piece: usize, value: Option<Value>, at: Cursor) {
        let entry = self.pieces.entry(piece);
        entry
            .and_modify(|only| *only = None)
            .or_insert(value.map(|value| (value, at)));
    }

    /// Binds the variables of the promoted slots to the values of their pieces.
    pub fn bind(&mut self, editor: &mut Editor, slots: &SlotPieces, cfg: &Cfg) {
        if editor.body.bindings.is_empty() {
            return;
        }
        resolve(editor);
        let mut assigned: FxHashMap<SlotId, Vec<_>> = FxHashMap::default();
        for (index, only) in std::mem::take(&mut self.pieces) {
            let piece = slots.pieces()[index];
            let list = assigned.entry(piece.slot).or_default();
            list.extend(only.map(|(value, at)| (piece, value, at)));
        }
        let has_loops = has_cycle(cfg);
        for index in 0..editor.body.bindings.len() {
            let binding = &editor.body.bindings[index];
            let Holder::At(Operand {
                origin: Origin::Slot(slot),
                offset,
            }) = binding.holder
            else {
                continue;
            };
            let Some(pieces) = assigned.get(&slot) else {
                continue;
            };
            let lasting = pieces.iter().filter(|&&(_, _, at)| {
                !has_loops || at.block == BlockId::ENTRY || initialises(editor, at, binding)
            });
            let parts = lasting.filter_map(|&(piece, value, _)| {
                Some(Part {
                    start: u32::try_from(i64::from(piece.offset) - offset).ok()?,
                    size: piece.ty.size().get() as u32,
                    value: Operand::new(editor.body, editor.resolve(value), 0)?,
                })
            });
            let mut parts: Vec<_> = parts.collect();
            parts.sort_unstable_by_key(|part| part.start);
            editor.body.bindings[index].holder = Holder::Parts(parts);
        }
    }
}

/// Whether a write belongs to a variable's declaration. Any other write may run repeatedly within the
/// variable's life, and a debugger would then show the next value before the variable has it.
fn initialises(editor: &Editor, at: Cursor, binding: &Binding) -> bool {
    let (mut scope, mut location) = (at.site.scope, at.site.location);
    while scope > binding.scope {
        let inner = editor.body.scopes[scope];
        location = inner.inlined.map_or(location, |(_, call)| call);
        scope = inner.parent;
    }
    let program = &editor.info.program;
    let places = program.locations[location].zip(program.locals[binding.local].location);
    // Only the code that stores parameters has no location.
    location == LocationId::NONE
        || places.is_some_and(|(a, b)| (a.file(), a.line()) == (b.file(), b.line()))
}

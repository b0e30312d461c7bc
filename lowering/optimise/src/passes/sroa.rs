//! Scalar replacement of aggregates: turns the pieces of stack slots into values in SSA form.
//!
//! ```text
//! Before                            After
//! b1: Store [slot0], 1              b1: Jump b3(1)
//!     Jump b3
//! b2: Store [slot0], 2              b2: Jump b3(2)
//!     Jump b3
//! b3: v1 = Load [slot0]             b3(v1): Return v1
//!     Return v1
//! ```
//!
//! This is called promoting a slot. `analysis::slot_pieces` cuts the slots into pieces, and
//! `analysis::phi_placement` finds the blocks that need a parameter because values of a piece meet
//! there. Then a walk down the dominator tree keeps the current value of each piece. An access that
//! covers several pieces takes its value apart or puts it together, and a copy or a fill is done piece
//! by piece.

use std::mem;
use std::ops::Range;

use cxxlift_abi::Bytes;
use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{Binary, BlockId, Convert, EntityRef, Half, Op, Scalar, Slot, SlotId, Value};
use smallvec::SmallVec;

use crate::analysis::Analyses;
use crate::analysis::phi_placement::{PhiPlacement, Touch};
use crate::analysis::slot_pieces::SlotPieces;
use crate::editor::{Cursor, Editor};
use crate::reset;
use crate::transform::debug_bindings::Assignments;
use crate::transform::fold::evaluate::mask;
use crate::transform::lanes::{self, reinterpret};

/// Indices of [`SlotPieces::pieces`].
type Pieces = Range<usize>;

#[derive(Default)]
pub(crate) struct Sroa {
    /// How many slots at the start of the table stay in memory if they hold variables.
    pub pinned: usize,
    assignments: Assignments,
    slots: SlotPieces,
    placement: PhiPlacement,
    touches: Vec<(u32, BlockId, Touch)>,
    /// For each piece, the last block seen to touch it, and whether that set it.
    last_touch: Vec<Option<(BlockId, Touch)>>,
    /// The new parameters, sorted by block, with their pieces.
    parameters: Vec<(BlockId, u32)>,
    /// The value of each piece at this point of the walk, or `None` where it is undefined.
    current: Vec<Option<Value>>,
    /// The values that `current` had, to restore on leaving a subtree.
    undo: Vec<(usize, Option<Value>)>,
    ancestors: Vec<(BlockId, usize)>,
}

impl Sroa {
    /// Promotes the slots that qualify. Tells whether there were any.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        let pinned = self.pinned;
        let is_eligible = |id: SlotId, slot: &Slot| id.index() >= pinned || slot.local.is_none();
        if editor.body.slots.is_empty() || !self.slots.compute(editor, analyses.cfg(), is_eligible)
        {
            return false;
        }
        let (cfg, dominators) = analyses.dominators();
        self.parameters.clear();
        if cfg.order().len() > 1 {
            self.place_parameters(editor, cfg, dominators);
        }
        reset(&mut self.current, self.slots.pieces().len(), None);
        self.undo.clear();
        self.ancestors.clear();
        for &block in dominators.preorder() {
            while let Some((_, mark)) = self.ancestors.pop_if(|a| !dominators.dominates(a.0, block))
            {
                for (piece, value) in self.undo.drain(mark..).rev() {
                    self.current[piece] = value;
                }
            }
            self.ancestors.push((block, self.undo.len()));
            self.rewrite_block(editor, block);
        }
        self.assignments.bind(editor, &self.slots, cfg);
        true
    }

    /// The pieces that an instruction reads, and those that it then sets.
    fn accessed(&self, editor: &Editor, value: Value) -> (Option<Pieces>, Option<Pieces>) {
        let covered = |address, offset, size| self.slots.covered(editor, address, offset, size);
        if let Some((pieces, ..)) = self.lane_access(editor, value) {
            let is_store = matches!(editor.op(value), Op::Store { .. });
            return (Some(pieces.clone()), is_store.then_some(pieces));
        }
        match editor.op(value) {
            Op::Load {
                address, offset, ..
            } => (covered(address, offset, editor.size(value)), None),
            Op::Store {
                address,
                offset,
                value,
                ..
            } => (None, covered(address, offset, editor.size(value))),
            Op::Copy { to, from, size } => (covered(from, 0, size), covered(to, 0, size)),
            Op::Fill { to, size, .. } => (None, covered(to, 0, size)),
            _ => (None, None),
        }
    }

    /// For a load or store of a part of a vector: the vector's pieces, its type, and where the part starts.
    fn lane_access(&self, editor: &Editor, inst: Value) -> Option<(Pieces, Scalar, i32)> {
        let (address, offset, part) = match editor.op(inst) {
            Op::Load {
                address, offset, ..
            } => (address, offset, inst),
            Op::Store {
                address,
                offset,
                value,
                ..
            } => (address, offset, value),
            _ => return None,
        };
        let (vector, within) = self
            .slots
            .vector_at(editor, address, offset, editor.ty(part))?;
        let pieces =
            (self.slots).covered(editor, address, offset - within, vector.size().get() as u32)?;
        Some((pieces, vector, within))
    }

    fn place_parameters(&mut self, editor: &Editor, cfg: &Cfg, dominators: &Dominators) {
        self.touches.clear();
        reset(&mut self.last_touch, self.slots.pieces().len(), None);
        let mut insts = 0;
        for &block in cfg.order() {
            insts += editor.body.blocks[block].insts.len();
            for &value in &editor.body.blocks[block].insts {
                let (read, set) = self.accessed(editor, value);
                for (pieces, touch) in [(read, Touch::Reads), (set, Touch::Sets)] {
                    for piece in pieces.unwrap_or_default() {
                        let last = &mut self.last_touch[piece];
                        if !last.is_some_and(|last| last.0 == block && last.1 >= touch) {
                            *last = Some((block, touch));
                            self.touches.push((piece as u32, block, touch));
                        }
                    }
                }
            }
        }
        self.touches.sort_unstable();
        self.placement
            .prepare(cfg, dominators, editor.body.blocks.len(), insts);
        for touches in self.touches.chunk_by(|a, b| a.0 == b.0) {
            let piece = touches[0].0;
            let touches = touches.iter().map(|&(_, block, touch)| (block, touch));
            let place = |block| self.parameters.push((block, piece));
            if self.placement.place(cfg, touches, place).is_none() {
                self.slots
                    .keep_in_memory(self.slots.pieces()[piece as usize].slot);
            }
        }
        let slots = &self.slots;
        self.parameters
            .retain(|&(_, piece)| slots.is_promoted(slots.pieces()[piece as usize].slot));
        self.parameters.sort_unstable();
    }

    /// The indices in `parameters` of a block's new parameters.
    fn parameters_of(&self, block: BlockId) -> Range<usize> {
        let start = self.parameters.partition_point(|entry| entry.0 < block);
        start..start + self.parameters[start..].partition_point(|entry| entry.0 == block)
    }

    fn rewrite_block(&mut self, editor: &mut Editor, block: BlockId) {
        for index in self.parameters_of(block) {
            let piece = self.parameters[index].1 as usize;
            let parameter = editor.body.add_parameter(block, self.ty(piece));
            self.set(piece, parameter);
        }
        let count = editor.body.blocks[block].insts.len();
        for value in mem::replace(
            &mut editor.body.blocks[block].insts,
            Vec::with_capacity(count),
        ) {
            let (site, before) = (editor.body.values[value].site, self.undo.len());
            self.rewrite(editor, Cursor { block, site }, value);
            if !editor.body.bindings.is_empty() {
                for &(piece, _) in &self.undo[before..] {
                    self.assignments
                        .add(piece, self.current[piece], Cursor { block, site });
                }
            }
        }
        for edge in 0..editor.body.blocks[block].edges.len() {
            for index in self.parameters_of(editor.body.blocks[block].edges[edge].to) {
                let argument = self.get(editor, self.parameters[index].1 as usize);
                editor.body.blocks[block].edges[edge]
                    .arguments
                    .push(argument);
            }
        }
    }

    fn rewrite(&mut self, editor: &mut Editor, at: Cursor, value: Value) {
        if let Some((pieces, ty, within)) = self.lane_access(editor, value) {
            let vector = self.gather(editor, at, pieces.clone(), ty);
            if let Op::Store { value: part, .. } = editor.op(value) {
                let changed = lanes::insert(editor, at, vector, within, part);
                return self.scatter(editor, at, pieces, changed);
            }
            let part = lanes::extract(editor, at, vector, within, editor.ty(value));
            return editor.replace(value, part);
        }
        let promises = editor.body.values[value].promises;
        match (editor.op(value), self.accessed(editor, value)) {
            (Op::Load { .. }, (Some(pieces), _)) => {
                let loaded = self.gather(editor, at, pieces, editor.ty(value));
                editor.replace(value, loaded);
            }
            (Op::Store { value, .. }, (_, Some(pieces))) => self.scatter(editor, at, pieces, value),
            (Op::Copy { .. }, (Some(from), Some(to))) => {
                let values: SmallVec<[_; 8]> = from.map(|piece| self.get(editor, piece)).collect();
                for (piece, value) in to.zip(values) {
                    let value = reinterpret(editor, at, value, self.ty(piece));
                    self.set(piece, value);
                }
            }
            (Op::Copy { to, .. }, (Some(pieces), None)) => {
                for piece in pieces.clone() {
                    let value = self.get(editor, piece);
                    editor.emit_store(at, to, self.distance(pieces.start, piece), value);
                    let store = editor.body.values.last_mut().expect("it was just added");
                    store.1.promises = promises;
                }
            }
            (Op::Copy { from, .. }, (None, Some(pieces))) => {
                for piece in pieces.clone() {
                    let offset = self.distance(pieces.start, piece);
                    let value = editor.emit_load(at, from, offset, self.ty(piece));
                    editor.body.values[value].promises = promises;
                    self.set(piece, value);
                }
            }
            (Op::Fill { byte, .. }, (_, Some(pieces))) => {
                for piece in pieces {
                    let value = filled(editor, at, byte, self.ty(piece));
                    self.set(piece, value);
                }
            }
            _ => editor.body.blocks[at.block].insts.push(value),
        }
    }

    fn ty(&self, piece: usize) -> Scalar {
        self.slots.pieces()[piece].ty
    }

    /// The bytes from the start of one piece to that of another in the same slot.
    fn distance(&self, from: usize, to: usize) -> i32 {
        self.slots.pieces()[to].offset - self.slots.pieces()[from].offset
    }

    fn get(&self, editor: &mut Editor, piece: usize) -> Value {
        self.current[piece].unwrap_or_else(|| editor.floating(Op::Undefined, self.ty(piece)))
    }

    fn set(&mut self, piece: usize, value: Value) {
        self.undo.push((piece, self.current[piece].replace(value)));
    }

    /// The pieces in each half of a value.
    fn halves(&self, pieces: Pieces, half: Scalar) -> [Pieces; 2] {
        let low = pieces
            .clone()
            .take_while(|&piece| self.distance(pieces.start, piece) < half.size().get() as i32);
        let middle = pieces.start + low.count();
        [pieces.start..middle, middle..pieces.end]
    }

    /// The value that adjacent pieces hold together.
    fn gather(&self, editor: &mut Editor, at: Cursor, pieces: Pieces, ty: Scalar) -> Value {
        if pieces.len() == 1 {
            let value = self.get(editor, pieces.start);
            return reinterpret(editor, at, value, ty);
        }
        if let Some(half) = ty.half() {
            let halves = self.halves(pieces, half);
            let [low, high] = halves.map(|pieces| self.gather(editor, at, pieces, half));
            return editor.emit(at, Op::Join(low, high), ty);
        }
        let word = integer(ty.size());
        let mut whole = None;
        for piece in pieces.clone() {
            let Some(part) = self.current[piece] else {
                continue;
            };
            let part = reinterpret(editor, at, part, integer(self.ty(piece).size()));
            let part = editor.emit(at, Op::Convert(Convert::ZeroExtend, part), word);
            let count = editor.constant(8 * self.distance(pieces.start, piece) as u64, word);
            let part = editor.emit(at, Op::Binary(Binary::Shl, part, count), word);
            let merge = |lower| editor.emit(at, Op::Binary(Binary::Or, lower, part), word);
            whole = Some(whole.map_or(part, merge));
        }
        let whole = whole.unwrap_or_else(|| editor.floating(Op::Undefined, word));
        reinterpret(editor, at, whole, ty)
    }

    /// Sets adjacent pieces to the parts of a value.
    fn scatter(&mut self, editor: &mut Editor, at: Cursor, pieces: Pieces, value: Value) {
        let size = editor.ty(value).size();
        if pieces.len() == 1 {
            let value = reinterpret(editor, at, value, self.ty(pieces.start));
            self.set(pieces.start, value);
        } else if let Some(ty) = editor.ty(value).half() {
            for (pieces, half) in self
                .halves(pieces, ty)
                .into_iter()
                .zip([Half::Low, Half::High])
            {
                let half = editor.emit(at, Op::Half(half, value), ty);
                self.scatter(editor, at, pieces, half);
            }
        } else {
            let word = integer(size);
            let whole = reinterpret(editor, at, value, word);
            for piece in pieces.clone() {
                let count = editor.constant(8 * self.distance(pieces.start, piece) as u64, word);
                let part = editor.emit(at, Op::Binary(Binary::UShr, whole, count), word);
                let narrow = integer(self.ty(piece).size());
                let part = editor.emit(at, Op::Convert(Convert::Truncate, part), narrow);
                self.scatter(editor, at, piece..piece + 1, part);
            }
        }
    }
}

fn integer(size: Bytes) -> Scalar {
    Scalar::integer(size).expect("every scalar is the size of an integer")
}

/// The value whose every byte is this one.
fn filled(editor: &mut Editor, at: Cursor, byte: u8, ty: Scalar) -> Value {
    let bits = u64::from_le_bytes([byte; 8]);
    let Some(half) = ty.half().filter(|_| byte != 0) else {
        return editor.constant(bits & mask(ty), ty);
    };
    let half = filled(editor, at, byte, half);
    editor.emit(at, Op::Join(half, half), ty)
}

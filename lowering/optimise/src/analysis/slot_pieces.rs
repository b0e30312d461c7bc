//! Finds the stack slots that `sroa` can promote (turn into values), and cuts each into scalar pieces.
//!
//! A slot qualifies if its address is only used for plain accesses within its bounds. The slot is cut
//! at both ends of every access, so an access covers whole pieces. Both sides of a copy are cut alike,
//! so that the copy moves each piece to a piece. An access to a lane of what is elsewhere accessed as a
//! vector counts as one to the whole vector, which so stays in its register.

use std::ops::Range;

use cxxlift_abi::Bytes;
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Access, EntityRef, LANES, Lane, Op, Scalar, Slot, SlotId, Value};

use crate::editor::Editor;

/// The largest slot that is promoted.
const SLOT_SIZE: u64 = 512;
/// The same for a slot that is aligned for wide vectors, in units of its alignment.
const WIDE_VECTORS: u64 = 32;
/// The most pieces that a copy or a fill is split into.
const COPIED_PIECES: usize = 32;
/// A stretch of at least this many bytes that is only ever copied moves in vector registers.
const VECTOR_STRETCH: usize = 48;
/// The most sweeps that pass cuts along chains of copies.
const SWEEPS: usize = 12;

/// A part of a slot that becomes one variable.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub slot: SlotId,
    /// Where the piece starts in the slot.
    pub offset: i32,
    pub ty: Scalar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unseen,
    /// The slot may be promoted. Its bytes start at this index of `SlotPieces::bytes`, and one extra
    /// entry marks their end.
    Candidate(usize),
    /// The slot stays in memory.
    Stays,
}

#[derive(Clone, Copy, Default)]
struct Byte {
    is_cut: bool,
    /// The type of the smallest load or store that starts here.
    ty: Option<Scalar>,
    /// The largest vector that is loaded or stored here.
    vector: Option<Scalar>,
    /// The index of the piece that starts here. At the end of a slot, it is one past the slot's last
    /// piece.
    piece: u32,
}

/// Bytes of a candidate, as indices of `SlotPieces::bytes`.
#[derive(Clone, Copy)]
struct Span {
    slot: SlotId,
    start: usize,
    size: usize,
}

#[derive(Default)]
pub(crate) struct SlotPieces {
    states: Vec<State>,
    candidates: Vec<SlotId>,
    bytes: Vec<Byte>,
    /// The copies between candidates.
    copies: Vec<(Span, Span)>,
    /// Every span that is copied or filled.
    moved: Vec<Span>,
    /// The loads and stores, which make their cuts once all the vectors are known.
    scalars: Vec<(Span, Scalar)>,
    has_vectors: bool,
    /// The loads and stores of 16 bytes or more.
    wide: Vec<Span>,
    pieces: Vec<Piece>,
}

impl SlotPieces {
    /// Cuts up the slots that `is_eligible` accepts, and tells whether any of them can be promoted.
    pub fn compute(
        &mut self,
        editor: &Editor,
        cfg: &Cfg,
        is_eligible: impl Fn(SlotId, &Slot) -> bool,
    ) -> bool {
        let limit = |slot: &Slot| SLOT_SIZE.max(WIDE_VECTORS * slot.align.get().min(64));
        let state = |(id, slot): (SlotId, &Slot)| match slot.size.get() <= limit(slot)
            && is_eligible(id, slot)
        {
            true => State::Unseen,
            false => State::Stays,
        };
        self.states.clear();
        self.states.extend(editor.body.slots.iter().map(state));
        self.candidates.clear();
        self.bytes.clear();
        self.copies.clear();
        self.moved.clear();
        self.wide.clear();
        self.scalars.clear();
        self.has_vectors = false;
        for &block in cfg.order() {
            for &value in &editor.body.blocks[block].insts {
                self.scan(editor, value);
            }
            editor.body.blocks[block].exit_operands(|operand| self.escape(editor, operand));
        }
        let states = &self.states;
        let is_candidate = |slot: SlotId| states[slot.index()] != State::Stays;
        self.candidates.retain(|&slot| is_candidate(slot));
        self.copies
            .retain(|(to, from)| is_candidate(to.slot) && is_candidate(from.slot));
        if self.candidates.is_empty() {
            return false;
        }
        for index in 0..self.scalars.len() {
            self.cut_around(self.scalars[index]);
        }
        self.settle(editor);
        self.number(editor);
        self.candidates.iter().any(|&slot| self.is_promoted(slot))
    }

    fn scan(&mut self, editor: &Editor, value: Value) {
        match editor.op(value) {
            Op::Load {
                address,
                offset,
                access: Access::Plain | Access::Invariant,
            } => self.scalar(editor, address, offset, editor.ty(value)),
            Op::Store {
                address,
                offset,
                value,
                access: Access::Plain,
            } => {
                self.scalar(editor, address, offset, editor.ty(value));
                self.escape(editor, value);
            }
            Op::Copy { to, from, size } => {
                let [to, from] = [to, from].map(|address| self.access(editor, address, 0, size));
                to.into_iter()
                    .chain(from)
                    .for_each(|span| self.add_moved(span));
                self.copies.extend(to.zip(from));
            }
            Op::Fill { to, size, .. } => {
                let span = self.access(editor, to, 0, size);
                span.into_iter().for_each(|span| self.add_moved(span));
            }
            _ => editor
                .body
                .operands(value, |operand| self.escape(editor, operand)),
        }
    }

    fn escape(&mut self, editor: &Editor, operand: Value) {
        if let Op::Slot(slot, _) = editor.op(operand) {
            self.keep_in_memory(slot);
        }
    }

    pub fn keep_in_memory(&mut self, slot: SlotId) {
        self.states[slot.index()] = State::Stays;
    }

    fn access(&mut self, editor: &Editor, address: Value, offset: i32, size: u32) -> Option<Span> {
        let Op::Slot(slot, start) = editor.op(address) else {
            return None;
        };
        let length = editor.body.slots[slot].size.get() as usize;
        let (start, size) = (i64::from(start) + i64::from(offset), size as usize);
        let start = usize::try_from(start)
            .ok()
            .filter(|start| start + size <= length);
        let (first, start) = match (self.states[slot.index()], start) {
            (State::Candidate(first), Some(start)) => (first, start),
            (State::Unseen, Some(start)) => {
                let first = self.bytes.len();
                self.bytes.resize(first + length + 1, Byte::default());
                self.states[slot.index()] = State::Candidate(first);
                self.candidates.push(slot);
                (first, start)
            }
            _ => {
                self.keep_in_memory(slot);
                return None;
            }
        };
        let start = first + start;
        Some(Span { slot, start, size })
    }

    fn cut(&mut self, span: Span) {
        self.bytes[span.start].is_cut = true;
        self.bytes[span.start + span.size].is_cut = true;
    }

    fn add_moved(&mut self, span: Span) {
        self.cut(span);
        self.moved.push(span);
    }

    fn scalar(&mut self, editor: &Editor, address: Value, offset: i32, ty: Scalar) {
        let Some(span) = self.access(editor, address, offset, ty.size().get() as u32) else {
            return;
        };
        self.scalars.push((span, ty));
        let vector = &mut self.bytes[span.start].vector;
        if ty.is_wide() || matches!(ty, Scalar::Vector(_)) {
            *vector = Some(
                vector
                    .filter(|known| known.size() >= ty.size())
                    .unwrap_or(ty),
            );
            self.has_vectors = true;
        }
    }

    /// The vector that an access is to a part of, and how far into it that part starts.
    fn vector_around(&self, slot: SlotId, start: usize, ty: Scalar) -> Option<(Scalar, i32)> {
        let (State::Candidate(first), true) = (self.states[slot.index()], self.has_vectors) else {
            return None;
        };
        let (offset, size) = (start - first, ty.size().get() as usize);
        let is_part = LANES.iter().any(|lane| lane.scalar() == ty)
            || matches!(ty, Scalar::Vector(_) | Scalar::Vector256);
        let mut sizes = [64, 32, 16].into_iter().filter(|&whole| whole > size);
        let around = sizes.find_map(|whole| {
            let vector = self.bytes[start - offset % whole].vector?;
            (vector.size().get() as usize == whole).then_some((vector, (offset % whole) as i32))
        });
        around.filter(|_| is_part && offset % size == 0)
    }

    /// The same for a load or store of this type.
    pub fn vector_at(
        &self,
        editor: &Editor,
        address: Value,
        offset: i32,
        ty: Scalar,
    ) -> Option<(Scalar, i32)> {
        let (slot, start) = self.position(editor, address, offset)?;
        self.vector_around(slot, start, ty)
    }

    fn cut_around(&mut self, (span, ty): (Span, Scalar)) {
        if self.vector_around(span.slot, span.start, ty).is_some() {
            return;
        }
        self.cut(span);
        let known = &mut self.bytes[span.start].ty;
        *known = match *known {
            Some(other) if other.size() < ty.size() => Some(other),
            Some(vector @ Scalar::Vector(_)) if matches!(ty, Scalar::Vector(_)) => Some(vector),
            Some(other) if other.size() == ty.size() && other != ty => Scalar::integer(ty.size()),
            _ => Some(ty),
        };
        if span.size >= 16 {
            self.wide.push(span);
        }
    }

    /// Adds cuts until each piece fits a scalar and copies agree, or else gives up on some slots.
    fn settle(&mut self, editor: &Editor) {
        for _ in 0..SWEEPS {
            if !self.share_cuts() {
                self.fit_scalars(editor);
                if !self.share_cuts() {
                    break;
                }
            }
        }
        self.fit_scalars(editor);
        for index in 0..self.copies.len() {
            let (to, from) = self.copies[index];
            if !self.cuts(to).eq(self.cuts(from)) {
                self.keep_in_memory(to.slot);
            }
        }
        for index in 0..self.wide.len() {
            let span = self.wide[index];
            if !is_halved(&self.bytes[span.start..], span.size) {
                self.keep_in_memory(span.slot);
            }
        }
        for index in 0..self.moved.len() {
            let span = self.moved[index];
            if self.cuts(span).filter(|&is_cut| is_cut).count() > COPIED_PIECES {
                self.keep_in_memory(span.slot);
            }
            // A copy must keep the padding bytes of an `F80` too, so such a piece becomes an `I128`.
            for byte in &mut self.bytes[span.start..][..span.size] {
                byte.ty = byte
                    .ty
                    .map(|ty| if ty == Scalar::F80 { Scalar::I128 } else { ty });
            }
        }
    }

    fn cuts(&self, span: Span) -> impl Iterator<Item = bool> {
        self.bytes[span.start..][..span.size]
            .iter()
            .map(|byte| byte.is_cut)
    }

    /// Passes cuts and types along each copy. Tells whether there was a new cut.
    fn share_cuts(&mut self) -> bool {
        let mut is_changed = false;
        for &(to, from) in self.copies.iter().chain(self.copies.iter().rev()) {
            for (a, b) in (to.start..).zip(from.start..).take(to.size) {
                let (x, y) = (self.bytes[a], self.bytes[b]);
                if x.is_cut || y.is_cut {
                    is_changed |= x.is_cut != y.is_cut;
                    (self.bytes[a].is_cut, self.bytes[b].is_cut) = (true, true);
                    (self.bytes[a].ty, self.bytes[b].ty) = (x.ty.or(y.ty), y.ty.or(x.ty));
                }
            }
        }
        is_changed
    }

    /// Cuts each stretch between two cuts into aligned pieces of scalar size, unless it is a scalar
    /// already.
    fn fit_scalars(&mut self, editor: &Editor) {
        for span in &self.wide {
            halve(&mut self.bytes[span.start..], span.size);
        }
        for index in 0..self.candidates.len() {
            let range = self.range(editor, self.candidates[index]);
            let bytes = &mut self.bytes[range];
            let length = bytes.len() - 1;
            (bytes[0].is_cut, bytes[length].is_cut) = (true, true);
            let mut start = 0;
            while start < length {
                let end = start + stretch(&bytes[start..]);
                let is_scalar = bytes[start]
                    .ty
                    .is_some_and(|ty| ty.size().get() as usize == end - start);
                let largest = if end - start >= VECTOR_STRETCH { 16 } else { 8 };
                while start < end && !is_scalar {
                    let fits = |&size: &usize| {
                        size <= largest.min(end - start) && start % size.min(8) == 0
                    };
                    let size = [16, 8, 4, 2].into_iter().find(fits).unwrap_or(1);
                    if size == 16 {
                        bytes[start].ty = Some(Scalar::Vector(Lane::I64));
                    }
                    start += size;
                    bytes[start].is_cut = true;
                }
                start = end;
            }
        }
    }

    /// The indices of a candidate's bytes, and of the one that follows them.
    fn range(&self, editor: &Editor, slot: SlotId) -> Range<usize> {
        match self.states[slot.index()] {
            State::Candidate(first) => {
                first..first + editor.body.slots[slot].size.get() as usize + 1
            }
            _ => 0..0,
        }
    }

    fn number(&mut self, editor: &Editor) {
        self.pieces.clear();
        for &slot in &self.candidates {
            let range = self.range(editor, slot);
            let bytes = &mut self.bytes[range];
            let mut start = 0;
            while start < bytes.len() {
                bytes[start].piece = self.pieces.len() as u32;
                let size = Bytes::new(stretch(&bytes[start..]) as u64);
                let ty = bytes[start].ty.filter(|ty| ty.size() == size);
                let Some(ty) = ty.or(Scalar::integer(size)) else {
                    break;
                };
                let offset = start as i32;
                self.pieces.push(Piece { slot, offset, ty });
                start += size.get() as usize;
            }
        }
    }

    pub fn is_promoted(&self, slot: SlotId) -> bool {
        matches!(self.states[slot.index()], State::Candidate(_))
    }

    /// The pieces of all slots. The pieces of one slot are adjacent, and in order.
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// The pieces that an access covers, if it is to a promoted slot.
    pub fn covered(
        &self,
        editor: &Editor,
        address: Value,
        offset: i32,
        size: u32,
    ) -> Option<Range<usize>> {
        let (_, start) = self.position(editor, address, offset)?;
        Some(self.bytes[start].piece as usize..self.bytes[start + size as usize].piece as usize)
    }

    /// The promoted slot that an address is in, and its index in `bytes`.
    fn position(&self, editor: &Editor, address: Value, offset: i32) -> Option<(SlotId, usize)> {
        let Op::Slot(slot, start) = editor.op(address) else {
            return None;
        };
        let State::Candidate(first) = self.states[slot.index()] else {
            return None;
        };
        Some((slot, first + start.wrapping_add(offset) as usize))
    }
}

/// The distance to the next cut, or 0 at the end of a slot.
fn stretch(bytes: &[Byte]) -> usize {
    bytes[1..]
        .iter()
        .position(|byte| byte.is_cut)
        .map_or(0, |index| index + 1)
}

/// Cuts a value of 16 bytes or more in the middle, unless it is one piece, and likewise each half. That
/// is how such a value is taken apart.
fn halve(bytes: &mut [Byte], size: usize) {
    if size < 16 || stretch(bytes) == size {
        return;
    }
    let half = Scalar::wide(Bytes::new(size as u64)).and_then(Scalar::half);
    bytes[size / 2].is_cut = true;
    for start in [0, size / 2] {
        let is_too_large = |ty: Scalar| ty.size().get() as usize > size / 2;
        if half.is_some() && bytes[start].ty.is_none_or(is_too_large) {
            bytes[start].ty = half;
        }
        halve(&mut bytes[start..], size / 2);
    }
}

fn is_halved(bytes: &[Byte], size: usize) -> bool {
    let half = size / 2;
    size < 16
        || stretch(bytes) == size
        || bytes[half].is_cut && is_halved(bytes, half) && is_halved(&bytes[half..], half)
}

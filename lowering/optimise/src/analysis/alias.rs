//! Alias analysis: what an instruction does to memory, and whether two accesses can touch the same
//! bytes.
//!
//! Two accesses are apart if they are at different offsets from one base, or in different objects. Their
//! tags say less: only that a load does not read what a store wrote. Without `Assumptions` nothing has a
//! tag, and the only objects that are known are slots and symbols at constant offsets.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Binary, BlockId, Definition, EntityRef, Kinds, Op, Purity, Scalar, SlotId, SymbolId,
    Tag, Value,
};
use smallvec::SmallVec;

use crate::analysis::effects::Reach;
use crate::analysis::loops::Loops;
use crate::analysis::objects::{Object, Objects};
use crate::editor::Editor;
use crate::reset;

/// The most places that are tracked for one loop. Of further writes only objects and tags are.
const LOOP_PLACES: usize = 12;
/// The most writes of either kind. A loop that has more may change anything.
const LOOP_WRITES: usize = 48;

/// What an address is a constant distance from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Slot(SlotId),
    Symbol(SymbolId),
    /// A parameter of the function. It is older than the function's frame, so it cannot point into a
    /// slot.
    Argument(Value),
    /// Any other address, which may point anywhere.
    Pointer(Value),
    /// This thread's `errno`, which a mathematical function may or may not write.
    Errno,
}

/// A range of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub base: Base,
    pub offset: i64,
    pub size: u32,
}

const ERRNO: Place = Place {
    base: Base::Errno,
    offset: 0,
    size: 4,
};

impl Place {
    pub fn end(self) -> i64 {
        self.offset + i64::from(self.size)
    }

    pub fn contains(self, other: Self) -> bool {
        self.base == other.base && self.offset <= other.offset && other.end() <= self.end()
    }
}

/// What an instruction changes.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    None,
    Writes(Place),
    /// The instruction may write anywhere, or let the writes of another thread be seen.
    Anything,
}

impl Editor<'_> {
    /// The `size` bytes at `address + offset`.
    pub fn place(&self, address: Value, offset: i32, size: u32) -> Place {
        let small = |bits: i64| i32::try_from(bits).ok().map(i64::from);
        let pointer = |value| match self.body.blocks[BlockId::ENTRY]
            .parameters
            .iter()
            .take(16)
            .any(|&p| p == value)
        {
            true => Base::Argument(value),
            false => Base::Pointer(value),
        };
        let parts = match self.op(address) {
            Op::Slot(slot, start) => Some((Base::Slot(slot), start.into())),
            Op::Symbol(symbol, start) => small(start).map(|start| (Base::Symbol(symbol), start)),
            Op::Binary(Binary::Add, base, step) if !self.op(base).floats() => {
                let step = self.bits(step).and_then(|bits| small(bits as i64));
                step.map(|step| (pointer(base), step))
            }
            _ => None,
        };
        let (base, start) = parts.unwrap_or_else(|| (pointer(address), 0));
        let offset = start + i64::from(offset);
        Place { base, offset, size }
    }

    /// Whether a place lies within a slot, so that it can always be read.
    pub fn is_in_slot(&self, place: Place) -> bool {
        let size = |slot: SlotId| self.body.slots[slot].size.get() as i64;
        matches!(place.base, Base::Slot(slot) if place.offset >= 0 && place.end() <= size(slot))
    }

    /// The size of a value in memory.
    pub fn size(&self, value: Value) -> u32 {
        self.ty(value).size().get() as u32
    }

    pub fn effect(&self, value: Value) -> Effect {
        match self.op(value) {
            Op::Store {
                address,
                offset,
                value,
                access: Access::Plain,
            } => Effect::Writes(self.place(address, offset, self.size(value))),
            Op::Copy { to, size, .. } | Op::Fill { to, size, .. } => {
                Effect::Writes(self.place(to, 0, size))
            }
            Op::Call(call) if !self.info.may_write(self.body, &self.body.calls[call]) => {
                Effect::None
            }
            Op::Call(call) if self.is_mathematical(&self.body.calls[call]) => Effect::Writes(ERRNO),
            Op::Load {
                access: Access::Volatile | Access::Atomic | Access::Sequential,
                ..
            }
            | Op::Store { .. }
            | Op::Update(..)
            | Op::CompareExchange { .. }
            | Op::Fence(_)
            | Op::Call(_)
            | Op::Allocate(..)
            | Op::Release(_)
            | Op::Breakpoint
            | Op::Snippet(_, _, Purity::Impure)
            | Op::VaStart(_) => Effect::Anything,
            _ => Effect::None,
        }
    }

    /// The bytes of a load or a store.
    pub fn accessed(&self, inst: Value) -> Option<Place> {
        match self.op(inst) {
            Op::Load {
                address, offset, ..
            } => Some(self.place(address, offset, self.size(inst))),
            Op::Store {
                address,
                offset,
                value,
                ..
            } => Some(self.place(address, offset, self.size(value))),
            _ => None,
        }
    }

    /// A symbol that is only declared may be another name for any object.
    pub fn may_be_one_symbol(&self, a: SymbolId, b: SymbolId) -> bool {
        let is_object = |symbol| matches!(self.info.symbol(symbol).definition, Definition::Data(_));
        a == b
            || !(is_object(a) && is_object(b) || self.info.is_hidden(a) || self.info.is_hidden(b))
    }

    pub fn may_overlap(&self, a: Place, b: Place) -> bool {
        match (a.base, b.base) {
            (x, y) if x == y => a.offset < b.end() && b.offset < a.end(),
            // Only an unknown pointer can reach `errno`, and only with an access that fits in it.
            (Base::Errno, other) | (other, Base::Errno) => {
                matches!(other, Base::Argument(_) | Base::Pointer(_))
                    && a.size.max(b.size) <= ERRNO.size
            }
            (Base::Pointer(_), _) | (_, Base::Pointer(_)) => true,
            (Base::Slot(_), _) | (_, Base::Slot(_)) => false,
            (Base::Symbol(x), Base::Symbol(y)) => self.may_be_one_symbol(x, y),
            _ => true,
        }
    }
}

/// Memory that an instruction may read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// `None` if it may be any part of the object.
    pub place: Option<Place>,
    pub object: Object,
    pub tag: Tag,
}

impl Footprint {
    pub const EVERYTHING: Self = Self::within(Object::ANY, Kinds::ALL);

    pub const fn within(object: Object, kinds: Kinds) -> Self {
        let (place, tag) = (None, Tag::of(kinds));
        Self { place, object, tag }
    }
}

/// Whether two footprints have bytes in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Overlap {
    Never,
    /// Only if memory has changed its type in between, so neither reads what the other wrote.
    Retyped,
    Maybe,
}

impl Objects {
    /// The bytes of a load or a store, or those that a copy or a fill writes.
    pub fn footprint(&self, editor: &Editor, inst: Value) -> Footprint {
        let (address, place) = match editor.op(inst) {
            Op::Load { address, .. } | Op::Store { address, .. } => {
                (address, editor.accessed(inst))
            }
            Op::Copy { to, size, .. } | Op::Fill { to, size, .. } => {
                (to, Some(editor.place(to, 0, size)))
            }
            _ => return Footprint::EVERYTHING,
        };
        let (object, tag) = (
            self.of(editor, address),
            editor.body.values[inst].promises.tag,
        );
        Footprint { place, object, tag }
    }

    /// Visits what an instruction may change. That is all shared memory if it lets the writes of another
    /// thread be seen.
    pub fn writes(&self, editor: &Editor, inst: Value, mut visit: impl FnMut(Footprint)) {
        match (editor.effect(inst), editor.call(inst)) {
            (Effect::None, _) => {}
            (Effect::Writes(ERRNO), _) => visit(Footprint {
                place: Some(ERRNO),
                ..Footprint::within(Object::Unknown(0), Kinds::INT)
            }),
            (Effect::Writes(_), _) => visit(self.footprint(editor, inst)),
            (Effect::Anything, Some(call)) if self.is_known() => {
                self.reached(editor, inst, editor.effects(call).writes, visit);
            }
            (Effect::Anything, _) => self.all_shared(editor, inst, visit),
        }
    }

    /// Visits the memory that an instruction may read, apart from what never changes.
    pub fn reads(&self, editor: &Editor, inst: Value, mut visit: impl FnMut(Footprint)) {
        match editor.op(inst) {
            Op::Load {
                access: Access::Plain,
                ..
            } => visit(self.footprint(editor, inst)),
            Op::Copy { from, size, .. } => visit(Footprint {
                place: Some(editor.place(from, 0, size)),
                object: self.of(editor, from),
                tag: editor.body.values[inst].promises.tag,
            }),
            Op::Call(call) if editor.is_mathematical(&editor.body.calls[call]) => {}
            Op::Call(call) if self.is_known() => {
                self.reached(
                    editor,
                    inst,
                    editor.effects(&editor.body.calls[call]).reads,
                    visit,
                );
            }
            Op::Call(_) | Op::Check(..) => self.all_shared(editor, inst, visit),
            _ if matches!(editor.effect(inst), Effect::Anything) => {
                self.all_shared(editor, inst, visit)
            }
            _ => {}
        }
    }

    /// Visits all that has escaped, and the object of a volatile or atomic access, which has too.
    fn all_shared(&self, editor: &Editor, inst: Value, mut visit: impl FnMut(Footprint)) {
        let object = match editor.op(inst) {
            // Assembly may read the frame.
            Op::Snippet(..) | Op::Breakpoint => Object::ANY,
            _ => self.shared_at(inst),
        };
        visit(Footprint::within(object, Kinds::ALL));
    }

    fn reached(
        &self,
        editor: &Editor,
        inst: Value,
        reach: Reach,
        mut visit: impl FnMut(Footprint),
    ) {
        let shared = self.shared_at(inst);
        if reach.is_shared {
            visit(Footprint::within(shared, reach.kinds));
        }
        let arguments = editor
            .call(inst)
            .into_iter()
            .flat_map(|call| &call.arguments);
        for (position, &argument) in arguments.enumerate() {
            if !reach.arguments.has(position) || editor.ty(argument) != Scalar::I64 {
                continue;
            }
            let object = self.of(editor, argument);
            let is_covered = match object {
                Object::Null => true,
                Object::Slot(_) | Object::Own(_) => {
                    reach.is_shared && self.may_meet(editor, object, shared)
                }
                // A summary of this function must still name the argument.
                Object::Argument(_) => reach.is_shared && self.escapes(object),
                _ => reach.is_shared && object != Object::ANY,
            };
            if !is_covered {
                visit(Footprint::within(object, reach.kinds));
            }
        }
    }

    pub fn overlap(&self, editor: &Editor, a: &Footprint, b: &Footprint) -> Overlap {
        match a.place.zip(b.place) {
            Some((a, b)) if !editor.may_overlap(a, b) => return Overlap::Never,
            // As with g++, a pun that is in plain sight works.
            Some((a, b)) if a.base == b.base => return Overlap::Maybe,
            _ => {}
        }
        self.overlap_anywhere(editor, a, b)
    }

    /// The overlap whatever the offsets are.
    fn overlap_anywhere(&self, editor: &Editor, a: &Footprint, b: &Footprint) -> Overlap {
        let is_constant = |object| matches!(object, Object::Symbol(id) if editor.info.constant_data(id).is_some());
        if !self.may_meet(editor, a.object, b.object)
            || is_constant(a.object) != is_constant(b.object)
        {
            Overlap::Never
        } else if a.tag.excludes(b.tag) {
            Overlap::Retyped
        } else {
            Overlap::Maybe
        }
    }

    /// Whether two loads or stores, of which one is a store, are in different objects or have tags that
    /// exclude each other. The answer holds whatever their offsets are, and so for any two iterations
    /// of a loop that runs both in each.
    pub fn are_apart(&self, editor: &Editor, a: Value, b: Value) -> bool {
        let [a, b] = [a, b].map(|inst| self.footprint(editor, inst));
        let has_one_base = a.place.zip(b.place).is_some_and(|(a, b)| a.base == b.base);
        !has_one_base && self.overlap_anywhere(editor, &a, &b) != Overlap::Maybe
    }
}

/// What a stretch of code may write, in bounded space.
#[derive(Clone, Default)]
struct Writes(SmallVec<[Footprint; 4]>);

impl Writes {
    fn add(&mut self, mut write: Footprint) {
        if self.0.contains(&write) || self.0.first() == Some(&Footprint::EVERYTHING) {
            return;
        }
        if self.0.len() >= LOOP_PLACES {
            write.place = None;
        }
        if write == Footprint::EVERYTHING || self.0.len() == LOOP_WRITES {
            self.0 = smallvec::smallvec![Footprint::EVERYTHING];
            return;
        }
        let is_alike =
            |it: &&mut Footprint| it.place.or(write.place).is_none() && it.tag == write.tag;
        for earlier in self.0.iter_mut().filter(is_alike) {
            match (&mut earlier.object, write.object) {
                (Object::Unknown(moment), Object::Unknown(other))
                | (Object::Shared(moment), Object::Shared(other)) => {
                    return *moment = other.max(*moment);
                }
                (object, other) if *object == other => return,
                _ => {}
            }
        }
        self.0.push(write);
    }
}

/// What each loop changes.
#[derive(Default)]
pub(crate) struct LoopWrites {
    /// For each header, its index in `writes`.
    indices: Vec<u32>,
    writes: Vec<Writes>,
}

impl LoopWrites {
    pub fn compute(&mut self, editor: &Editor, objects: &Objects, cfg: &Cfg, loops: &Loops) {
        reset(&mut self.indices, editor.body.blocks.len(), 0);
        self.writes.clear();
        for &header in cfg.order().iter().filter(|&&block| loops.is_header(block)) {
            self.indices[header.index()] = self.writes.len() as u32;
            self.writes.push(Writes::default());
        }
        // A header comes before the rest of its loop, so it is met last.
        for &block in cfg.order().iter().rev() {
            let Some(header) = loops.innermost(block) else {
                continue;
            };
            let writes = &mut self.writes[self.indices[header.index()] as usize];
            for &value in &editor.body.blocks[block].insts {
                objects.writes(editor, value, |write| writes.add(write));
            }
            if let Some(outer) = loops.enclosing(block).filter(|_| block == header) {
                for write in writes.0.clone() {
                    self.writes[self.indices[outer.index()] as usize].add(write);
                }
            }
        }
    }

    /// What the loop with this header may write. Their places can be compared with one whose base is
    /// computed outside the loop.
    pub fn of(&self, header: BlockId) -> &[Footprint] {
        &self.writes[self.indices[header.index()] as usize].0
    }

    /// Whether the loop may change what is read from a footprint whose base is computed outside it.
    pub fn may_change(
        &self,
        editor: &Editor,
        objects: &Objects,
        header: BlockId,
        read: &Footprint,
    ) -> bool {
        (self.of(header).iter()).any(|write| objects.overlap(editor, write, read) == Overlap::Maybe)
    }
}

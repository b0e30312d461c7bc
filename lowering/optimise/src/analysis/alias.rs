//! Alias analysis: what an instruction does to memory, and whether two accesses can touch the same
//! bytes.
//!
//! Types play no part in this, so code that breaks the aliasing rules still works.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Binary, BlockId, Definition, EntityRef, Op, Purity, SlotId, SymbolId, Value,
};
use smallvec::SmallVec;

use crate::analysis::loops::Loops;
use crate::editor::Editor;
use crate::reset;

/// The most places that are tracked for one loop. A loop that writes more may change anything.
const LOOP_WRITES: usize = 12;

/// What an address is a constant distance from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    fn end(self) -> i64 {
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

    pub fn may_overlap(&self, a: Place, b: Place) -> bool {
        let is_object = |symbol| matches!(self.info.symbol(symbol).definition, Definition::Data(_));
        match (a.base, b.base) {
            (x, y) if x == y => a.offset < b.end() && b.offset < a.end(),
            // Only an unknown pointer can reach `errno`, and only with an access that fits in it.
            (Base::Errno, other) | (other, Base::Errno) => {
                matches!(other, Base::Argument(_) | Base::Pointer(_))
                    && a.size.max(b.size) <= ERRNO.size
            }
            (Base::Pointer(_), _) | (_, Base::Pointer(_)) => true,
            (Base::Slot(_), _) | (_, Base::Slot(_)) => false,
            // A symbol that is only declared may be another name for any object.
            (Base::Symbol(x), Base::Symbol(y)) => !(is_object(x) && is_object(y)),
            _ => true,
        }
    }
}

/// What each loop changes.
#[derive(Default)]
pub(crate) struct LoopWrites {
    /// For each header, its index in `writes`.
    indices: Vec<u32>,
    /// `None` for a loop that may change anything.
    writes: Vec<Option<SmallVec<[Place; 4]>>>,
}

impl LoopWrites {
    pub fn compute(&mut self, editor: &Editor, cfg: &Cfg, loops: &Loops) {
        reset(&mut self.indices, editor.body.blocks.len(), 0);
        self.writes.clear();
        for &header in cfg.order().iter().filter(|&&block| loops.is_header(block)) {
            self.indices[header.index()] = self.writes.len() as u32;
            self.writes.push(Some(SmallVec::new()));
        }
        // A header comes before the rest of its loop, so it is met last.
        for &block in cfg.order().iter().rev() {
            let Some(header) = loops.innermost(block) else {
                continue;
            };
            for &value in &editor.body.blocks[block].insts {
                self.add(header, editor.effect(value));
            }
            if let Some(outer) = loops.enclosing(block).filter(|_| block == header) {
                match self.writes[self.indices[header.index()] as usize].clone() {
                    Some(places) => places
                        .into_iter()
                        .for_each(|p| self.add(outer, Effect::Writes(p))),
                    None => self.add(outer, Effect::Anything),
                }
            }
        }
    }

    fn add(&mut self, header: BlockId, effect: Effect) {
        let writes = &mut self.writes[self.indices[header.index()] as usize];
        match (effect, &mut *writes) {
            (Effect::None, _) => {}
            (Effect::Writes(place), Some(places)) if places.contains(&place) => {}
            (Effect::Writes(place), Some(places)) if places.len() < LOOP_WRITES => {
                places.push(place)
            }
            _ => *writes = None,
        }
    }

    /// Whether the loop with this header may change a place whose base is computed outside it.
    pub fn may_change(&self, editor: &Editor, header: BlockId, place: Place) -> bool {
        let writes = self.writes[self.indices[header.index()] as usize].as_ref();
        writes.is_none_or(|writes| writes.iter().any(|&write| editor.may_overlap(write, place)))
    }
}

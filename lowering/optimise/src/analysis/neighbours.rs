//! Finds the loads and stores of a block that touch neighbouring bytes, and says whether they can be
//! made together, where the last of them is.

use cxxlift_ir::{Access, Op, SlotId, SymbolId, Tag, Value};

use crate::analysis::alias::Overlap;
use crate::analysis::objects::{Object, Objects};
use crate::editor::{Editor, is_pure};

/// The most instructions that an access is moved past.
const REACH: usize = 192;

/// What an address is a constant distance from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Anchor {
    Slot(SlotId),
    Symbol(SymbolId),
    Pointer(Value),
}

/// A plain load or store.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Touch {
    pub anchor: Anchor,
    pub start: i64,
    pub size: u32,
    /// The instruction's own operands.
    pub address: Value,
    pub offset: i32,
    /// What is stored, or the load itself.
    pub value: Value,
    pub tag: Tag,
}

impl Touch {
    pub fn of(editor: &Editor, inst: Value) -> Option<Self> {
        let (address, offset, value) = match editor.op(inst) {
            Op::Load {
                address,
                offset,
                access: Access::Plain,
            } => (address, offset, inst),
            Op::Store {
                address,
                offset,
                value,
                access: Access::Plain,
            } => (address, offset, value),
            _ => return None,
        };
        let (anchor, start) = match editor.op(address) {
            Op::Slot(slot, start) => (Anchor::Slot(slot), start),
            Op::Symbol(symbol, start) => (Anchor::Symbol(symbol), i32::try_from(start).ok()?),
            _ => (Anchor::Pointer(address), 0),
        };
        let (start, size) = (i64::from(start) + i64::from(offset), editor.size(value));
        Some(Self {
            anchor,
            start,
            size,
            address,
            offset,
            value,
            tag: editor.body.values[inst].promises.tag,
        })
    }

    /// Whether `next` starts where this ends.
    pub fn precedes(self, next: Self) -> bool {
        self.anchor == next.anchor && self.start + i64::from(self.size) == next.start
    }
}

/// The plain stores among some instructions, with their positions, in the order of their addresses.
pub(crate) fn sorted_stores(editor: &Editor, insts: &[Value]) -> Vec<(usize, Touch)> {
    let stores = insts.iter().enumerate();
    let stores = stores.filter(|&(_, &inst)| matches!(editor.op(inst), Op::Store { .. }));
    let mut stores: Vec<_> = stores
        .filter_map(|(position, &inst)| Some((position, Touch::of(editor, inst)?)))
        .collect();
    stores.sort_by_key(|(_, touch)| (touch.anchor, touch.start));
    stores
}

/// Whether two accesses may be to slots that are given the same memory, one after the other.
fn may_share_frame(editor: &Editor, objects: &Objects, a: Touch, b: Touch) -> bool {
    let object = |touch: Touch| match touch.anchor {
        Anchor::Slot(slot) => Object::Slot(slot),
        _ => objects.of(editor, touch.address),
    };
    (objects.sharing_frame(editor, object(a), object(b))).is_some()
}

/// Whether the plain load or store at one position can wait until just after a later position.
pub(crate) fn can_delay(editor: &Editor, insts: &[Value], from: usize, to: usize) -> bool {
    can_delay_with(editor, &Objects::default(), insts, (from, to), |_| false)
}

/// The same, given what addresses point into, and which positions are themselves to wait for longer.
pub(crate) fn can_delay_with(
    editor: &Editor,
    objects: &Objects,
    insts: &[Value],
    (from, to): (usize, usize),
    is_ignored: impl Fn(usize) -> bool,
) -> bool {
    let Some(own) = Touch::of(editor, insts[from]).filter(|_| to - from <= REACH) else {
        return false;
    };
    let (is_load, footprint) = (
        own.value == insts[from],
        objects.footprint(editor, insts[from]),
    );
    (from + 1..=to).filter(|&at| !is_ignored(at)).all(|at| {
        let other = insts[at];
        match (Touch::of(editor, other), editor.op(other)) {
            (Some(_), Op::Load { .. }) if is_load => true,
            (Some(touch), _) => {
                let overlap =
                    objects.overlap(editor, &footprint, &objects.footprint(editor, other));
                overlap == Overlap::Never && !may_share_frame(editor, objects, own, touch)
            }
            (None, Op::Load { .. }) if !is_load => false,
            (None, op) => is_pure(op),
        }
    })
}

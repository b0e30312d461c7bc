//! The source's variables, and where in a body each is kept.
//!
//! A body has bindings only under full debug information. Bindings are not instructions and keep
//! nothing alive, so they cannot change the code. If what a binding refers to is removed, its variable
//! is lost to the debugger.

use cxxlift_abi::{Location, SpellingId, TypeId};

use super::{Body, LocalId, Op, ScopeId, SlotId, SymbolId, Value};

/// A variable or parameter of the source.
#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub ty: TypeId,
    pub spelling: Option<SpellingId>,
    pub location: Option<Location>,
    pub role: LocalRole,
    /// For a variable-length array, the variable that holds its length, which is named before the
    /// array.
    pub length: Option<LocalId>,
}

/// What a variable is to its function. Roles sort in the order in which a function declares them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LocalRole {
    This,
    Parameter(usize),
    Variable,
}

/// Where one instance of a variable is kept. Each inlined copy of a function has instances of its own.
#[derive(Clone, Debug)]
pub struct Binding {
    pub local: LocalId,
    pub scope: ScopeId,
    pub holder: Holder,
}

/// Where a debugger finds a variable.
#[derive(Clone, Debug)]
pub enum Holder {
    Lost,
    /// The variable is in memory at this address.
    At(Operand),
    /// The variable is in memory at this address, but a write to it was removed, so it is sure to be up
    /// to date only during a call.
    AtDuringCalls(Operand),
    /// These parts of the variable never change, and the others are lost. The parts are in order.
    Parts(Vec<Part>),
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub start: u32,
    pub size: u32,
    pub value: Operand,
}

/// The sum of an origin and a constant.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub origin: Origin,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Zero,
    /// A value that does not float.
    Value(Value),
    /// The address of a slot.
    Slot(SlotId),
    /// The pointer that is stored in a slot.
    Stored(SlotId),
    Symbol(SymbolId),
}

impl Operand {
    /// `value + offset`, unless the value is undefined.
    pub fn new(body: &Body, value: Value, offset: i64) -> Option<Self> {
        let (origin, within) = match body.op(value) {
            Op::Const(bits) => (Origin::Zero, bits as i64),
            Op::Slot(slot, within) => (Origin::Slot(slot), within.into()),
            Op::Symbol(symbol, within) => (Origin::Symbol(symbol), within),
            op if op.floats() => return None,
            _ => (Origin::Value(value), 0),
        };
        let offset = offset.wrapping_add(within);
        Some(Self { origin, offset })
    }
}

impl Holder {
    /// A variable of 64 bits that always has this value.
    pub fn word(value: Operand) -> Self {
        let (start, size) = (0, 8);
        Self::Parts(vec![Part { start, size, value }])
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        let (address, parts) = match self {
            Self::Lost => (None, &[][..]),
            Self::At(address) | Self::AtDuringCalls(address) => (Some(*address), &[][..]),
            Self::Parts(parts) => (None, &parts[..]),
        };
        address
            .into_iter()
            .chain(parts.iter().map(|part| part.value))
    }

    /// Replaces each operand. An address or a part whose operand has no replacement is lost.
    pub fn update(&mut self, mut replace: impl FnMut(Operand) -> Option<Operand>) {
        let mut is_kept =
            |operand: &mut Operand| replace(*operand).map(|new| *operand = new).is_some();
        let is_held = match self {
            Self::Lost => false,
            Self::At(address) | Self::AtDuringCalls(address) => is_kept(address),
            Self::Parts(parts) => {
                parts.retain_mut(|part| is_kept(&mut part.value));
                !parts.is_empty()
            }
        };
        if !is_held {
            *self = Self::Lost;
        }
    }

    /// Applies a new numbering of values and slots. Whatever refers to one without a new number is
    /// lost.
    pub fn renumber(
        &mut self,
        value: impl Fn(Value) -> Option<Value>,
        slot: impl Fn(SlotId) -> Option<SlotId>,
    ) {
        self.update(|operand| {
            let origin = match operand.origin {
                Origin::Value(old) => Origin::Value(value(old)?),
                Origin::Slot(old) => Origin::Slot(slot(old)?),
                Origin::Stored(old) => Origin::Stored(slot(old)?),
                fixed @ (Origin::Zero | Origin::Symbol(_)) => fixed,
            };
            Some(Operand { origin, ..operand })
        });
    }
}

//! Which memory an instruction touches, and which of that is sure to be within an object.

use cxxlift_abi::{Checks, Linkage};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Body, Call, Definition, EntityRef, Op, Parameter, Program, SlotId, SymbolName, Value,
};
use cxxlift_itanium::Entity;
use smallvec::SmallVec;

/// Its number is its place in the runtime's tables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// The `size` bytes at `address + offset`.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub address: Value,
    pub offset: i32,
    pub size: u64,
    pub direction: Direction,
    pub access: Access,
}

/// What an instruction touches by itself, in order. A callee's accesses are its own, but the copying of
/// its arguments is the caller's. Memory that never changes, such as a virtual table, is left out.
pub(super) fn touches(body: &Body, program: &Program, inst: Value) -> SmallVec<[Touch; 2]> {
    use Direction::{Read, Write};
    let size_of = |value: Value| body.ty(value).size().get();
    let whole = |address: Value, size: u64, direction: Direction, access: Access| Touch {
        address,
        offset: 0,
        size,
        direction,
        access,
    };
    let mut all: SmallVec<[Touch; 2]> = SmallVec::new();
    match body.op(inst) {
        Op::Load {
            access: Access::Invariant,
            ..
        } => {}
        Op::Load {
            address,
            offset,
            access,
        } => {
            all.push(Touch {
                offset,
                ..whole(address, size_of(inst), Read, access)
            });
        }
        Op::Store {
            address,
            offset,
            value,
            access,
        } => {
            all.push(Touch {
                offset,
                ..whole(address, size_of(value), Write, access)
            });
        }
        Op::Copy { to, from, size } => all.extend(
            [(from, Read), (to, Write)].map(|(at, way)| whole(at, size.into(), way, Access::Plain)),
        ),
        Op::Fill { to, size, .. } => all.push(whole(to, size.into(), Write, Access::Plain)),
        Op::Update(_, address, _) | Op::CompareExchange { address, .. } => {
            all.push(whole(address, size_of(inst), Write, Access::Sequential));
        }
        Op::Call(call) => {
            let call = &body.calls[call];
            let parameters = &program.signatures[call.signature].parameters;
            for (parameter, &argument) in parameters.iter().zip(&call.arguments) {
                if let Parameter::Memory { size, .. } = parameter {
                    all.push(whole(argument, size.get(), Read, Access::Plain));
                }
            }
        }
        _ => {}
    }
    all.retain(|touch| touch.size != 0);
    all
}

impl Touch {
    fn fits(self, start: i64, size: u64) -> bool {
        let start = u64::try_from(start.saturating_add(self.offset.into()));
        start.is_ok_and(|start| start.saturating_add(self.size) <= size)
    }

    /// The slot that it names and lies within.
    pub fn slot(self, body: &Body) -> Option<SlotId> {
        match body.op(self.address) {
            Op::Slot(slot, start) if self.fits(start.into(), body.slots[slot].size.get()) => {
                Some(slot)
            }
            _ => None,
        }
    }

    /// Whether AddressSanitizer could find nothing wrong with it.
    pub fn is_surely_valid(self, body: &Body, program: &Program) -> bool {
        match body.op(self.address) {
            Op::Symbol(symbol, start) => {
                let symbol = &program.symbols[symbol];
                let is_ordered = symbol.traits.is_initialised_by_code
                    && !symbol.traits.unchecked.has(Checks::INITIALISATION_ORDER);
                matches!(&symbol.definition, Definition::Data(data) if self.fits(start, data.size.get()))
                    && symbol.linkage != Linkage::Weak
                    && !is_ordered
            }
            // A thread's variables have no red zones.
            Op::ThreadLocal(_) => true,
            _ => self.slot(body).is_some(),
        }
    }
}

/// For each slot, whether it may be reached otherwise than by name and within its bounds.
pub(super) fn exposed_slots(body: &Body, cfg: &Cfg, program: &Program) -> Vec<bool> {
    let mut is_exposed = vec![false; body.slots.len()];
    let mut expose = |value: Value| {
        if let Op::Slot(slot, _) = body.op(value) {
            is_exposed[slot.index()] = true;
        }
    };
    for &id in cfg.order() {
        body.blocks[id].exit_operands(&mut expose);
        for &inst in &body.blocks[id].insts {
            let mut harmless = touches(body, program, inst);
            harmless.retain(|touch| touch.slot(body).is_some());
            body.operands(inst, |operand| {
                match harmless.iter().position(|touch| touch.address == operand) {
                    Some(index) => drop(harmless.swap_remove(index)),
                    None => expose(operand),
                }
            });
        }
    }
    is_exposed
}

/// Whether a call is a report of UndefinedBehaviorSanitizer's, which neither frees nor synchronises.
pub(super) fn is_report(body: &Body, program: &Program, call: &Call) -> bool {
    let Op::Symbol(callee, _) = body.op(call.callee) else {
        return false;
    };
    matches!(
        program.symbols[callee].name,
        SymbolName::Entity(Entity::RuntimeFunction(name)) if name.starts_with("__ubsan_")
    )
}

//! Turns unwind rules into the state of the frame at each position, and states back into rules. That
//! lets blocks change places.

use cxxlift_abi::Result;
use gimli::write::CallFrameInstruction as Rule;
use gimli::{Register, X86_64};

use crate::code::Unwind;
use crate::x86_64::unexpected;

/// An index into [`States::all`].
pub(super) type StateId = u16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct State {
    /// The register and the offset that give the canonical frame address.
    address: (Register, i32),
    /// Where each general register is saved, from that address, by DWARF's number.
    pub saved: [Option<i32>; 16],
}

const AT_ENTRY: State = State {
    address: (X86_64::RSP, 8),
    saved: [None; 16],
};

pub(super) struct States {
    /// The first is the state at the function's entry.
    pub all: Vec<State>,
    /// The positions in Cranelift's code from which a state holds, in order.
    changes: Vec<(u32, StateId)>,
}

impl States {
    pub fn of(rules: &Unwind) -> Result<Self> {
        let (mut all, mut changes) = (vec![AT_ENTRY], vec![(0, 0)]);
        let (mut state, mut remembered) = (AT_ENTRY, Vec::new());
        for (position, rule) in rules {
            match *rule {
                Rule::Cfa(register, offset) => state.address = (register, offset),
                Rule::CfaRegister(register) => state.address.0 = register,
                Rule::CfaOffset(offset) => state.address.1 = offset,
                Rule::Offset(Register(number @ 0..16), offset) => {
                    state.saved[usize::from(number)] = Some(offset);
                }
                Rule::Restore(Register(number @ 0..16)) => state.saved[usize::from(number)] = None,
                Rule::RememberState => remembered.push(state),
                Rule::RestoreState if let Some(earlier) = remembered.pop() => state = earlier,
                _ => return Err(unexpected("a known unwind rule", &[])),
            }
            let id = all.iter().position(|it| *it == state).unwrap_or_else(|| {
                all.push(state);
                all.len() - 1
            });
            changes.push((*position, id as StateId));
        }
        Ok(Self { all, changes })
    }

    /// The state before the instruction at a position in Cranelift's code.
    pub fn at(&self, position: u32) -> StateId {
        self.changes[self.changes.partition_point(|it| it.0 <= position) - 1].1
    }

    /// Appends the rules that lead from one state to another.
    pub fn change(&self, from: StateId, to: StateId, position: u32, rules: &mut Unwind) {
        let [from, to] = [from, to].map(|id| &self.all[usize::from(id)]);
        let (register, offset) = to.address;
        match (from.address.0 == register, from.address.1 == offset) {
            (true, true) => {}
            (true, false) => rules.push((position, Rule::CfaOffset(offset))),
            (false, true) => rules.push((position, Rule::CfaRegister(register))),
            (false, false) => rules.push((position, Rule::Cfa(register, offset))),
        }
        for (number, (before, after)) in (0..).zip(from.saved.iter().zip(to.saved)) {
            match after {
                _ if *before == after => {}
                Some(offset) => rules.push((position, Rule::Offset(Register(number), offset))),
                None => rules.push((position, Rule::Restore(Register(number)))),
            }
        }
    }
}

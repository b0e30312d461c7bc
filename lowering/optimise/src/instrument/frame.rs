//! AddressSanitizer's frame: the exposed slots of a function, in one block with red zones between them.
//!
//! ```text
//! mark, description, function | variable, red zone | variable, red zone | ...
//! ```
//!
//! The block is on the stack. To find uses after the function has returned, the runtime may lend a
//! block instead, which stays poisoned for a while after it is given back.

use std::fmt::Write;
use std::ops::Range;

use cxxlift_abi::{Align, Bytes};
use cxxlift_ir::{
    Arrays, Body, Edge, EntityRef, Holder, Op, Operand, Origin, Program, Scalar, ScopeId, Slot,
    SlotId, SymbolId, UseAfterReturn, Value,
};
use rustc_hash::FxHashMap;

use super::runtime::{ALWAYS_TAKE_FRAME, FREE_FRAME, TAKE_FRAME, USES_FRAMES};
use super::shadow::{self, Before, GRANULE, Run};
use super::splicer::Splicer;

/// The first word of a frame that is in use, and of one that has been given back.
const CURRENT: u64 = 0x41b5_8ab3;
const RETIRED: u64 = 0x45e0_360e;
const HEADER: u64 = 32;
/// The size of the runtime's smallest blocks, and the alignment that all of them have.
const SMALLEST_BLOCK: u64 = 64;
/// A block of up to this class of size is given back without a call.
const LAST_INLINE_CLASS: usize = 3;

struct Variable {
    slot: SlotId,
    offset: u64,
    size: u64,
    /// Where its red zone ends.
    end: u64,
}

/// Whether the variables of a scope can be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    InScope,
    OutOfScope,
}

pub(super) struct Layout {
    /// By scope, so that those of one scope are together.
    variables: Vec<Variable>,
    scopes: FxHashMap<ScopeId, Range<usize>>,
    offsets: Vec<Option<u64>>,
    size: u64,
    align: Align,
}

impl Layout {
    /// There is none for a function without exposed slots.
    pub fn new(body: &Body, is_exposed: &[bool]) -> Option<Self> {
        let mut slots: Vec<SlotId> = body
            .slots
            .keys()
            .filter(|it| is_exposed[it.index()])
            .collect();
        slots.sort_by_key(|&id| body.slots[id].scope);
        let align = slots.iter().map(|&id| body.slots[id].align).max()?;
        let (mut variables, mut scopes) = (Vec::<Variable>::new(), FxHashMap::default());
        let (mut end, mut offsets) = (HEADER, vec![None; body.slots.len()]);
        for (index, &slot) in slots.iter().enumerate() {
            let Slot {
                size, align, scope, ..
            } = body.slots[slot];
            let (size, offset) = (size.get().max(1), end.next_multiple_of(align.get()));
            variables
                .last_mut()
                .into_iter()
                .for_each(|last| last.end = offset);
            end = offset + with_red_zone(size);
            variables.push(Variable {
                slot,
                offset,
                size,
                end,
            });
            scopes.entry(scope).or_insert(index..index).end = index + 1;
            offsets[slot.index()] = Some(offset);
        }
        let size = end.next_multiple_of(HEADER);
        variables.last_mut()?.end = size;
        let align = align.max(Align::SIXTEEN);
        Some(Self {
            variables,
            scopes,
            offsets,
            size,
            align,
        })
    }

    pub fn has_variables(&self, scope: ScopeId) -> bool {
        self.scopes.contains_key(&scope)
    }

    /// Roughly, how many instructions it takes to poison a scope's variables.
    pub fn cost(&self, scope: ScopeId) -> usize {
        self.scopes.get(&scope).map_or(0, Range::len)
    }

    fn runs(&self, variables: Range<usize>, life: Life, runs: &mut Vec<Run>) {
        for variable in &self.variables[variables] {
            let (whole, rest) = (variable.size / GRANULE, variable.size % GRANULE);
            let used = variable.size.div_ceil(GRANULE);
            match life {
                Life::InScope => runs.extend([(whole, shadow::VALID), (used - whole, rest as u8)]),
                Life::OutOfScope => runs.push((used, shadow::OUT_OF_SCOPE)),
            }
            let zone = match variable.end == self.size {
                true => shadow::AFTER_FRAME,
                false => shadow::WITHIN_FRAME,
            };
            runs.push(((variable.end - variable.offset) / GRANULE - used, zone));
        }
    }

    /// What the runtime reads to name the variable in a report: the number of variables, and for each
    /// its offset, its size, the length of its name, and the name with its line.
    pub fn description(&self, body: &Body, program: &Program) -> String {
        let mut names = FxHashMap::default();
        for binding in &body.bindings {
            if let Holder::At(Operand {
                origin: Origin::Slot(slot),
                offset: 0,
            })
            | Holder::AtDuringCalls(Operand {
                origin: Origin::Slot(slot),
                offset: 0,
            }) = binding.holder
            {
                names.entry(slot).or_insert(&program.locals[binding.local]);
            }
        }
        let mut text = self.variables.len().to_string();
        for Variable {
            slot, offset, size, ..
        } in &self.variables
        {
            let name = match names.get(slot).map(|local| (&local.name, local.location)) {
                Some((name, Some(at))) => format!("{name}:{}", at.line()),
                Some((name, None)) => name.clone(),
                None => "<temporary>".to_owned(),
            };
            let _ = write!(text, " {offset} {size} {} {name}", name.len());
        }
        text
    }

    /// Which of the runtime's sizes of block holds the frame, if any does.
    fn class(&self) -> Option<usize> {
        let class = (self.size.div_ceil(SMALLEST_BLOCK).next_power_of_two()).ilog2() as usize;
        (class < TAKE_FRAME.len() && self.align.get() <= SMALLEST_BLOCK).then_some(class)
    }
}

/// The room for a variable of this size. A larger one is likelier to be overrun by more.
fn with_red_zone(size: u64) -> u64 {
    let total = match size {
        0..=4 => 16,
        5..=16 => 32,
        17..=128 => size + 32,
        129..=512 => size + 64,
        513..=4096 => size + 128,
        _ => size + 256,
    };
    total.next_multiple_of(2 * GRANULE)
}

/// A frame whose prologue has been written.
pub(super) struct Frame {
    pub layout: Layout,
    base: Value,
    /// The class of the block that the runtime may have lent, and its address or else 0.
    lent: Option<(usize, Value)>,
}

impl Frame {
    /// Writes the prologue. `life` says how the variables of each scope start.
    pub fn enter(
        code: &mut Splicer,
        layout: Layout,
        after_return: UseAfterReturn,
        [function, description]: [SymbolId; 2],
        life: impl Fn(ScopeId) -> Life,
    ) -> Self {
        let own = add_slot(code.body, layout.size, layout.align);
        let arrays = layout
            .variables
            .iter()
            .map(|it| code.body.slots[it.slot].arrays);
        code.body.slots[own].arrays = arrays.max().unwrap_or(Arrays::None);
        let class = layout
            .class()
            .filter(|_| after_return != UseAfterReturn::Never);
        let mut base = code.body.add_value(Op::Slot(own, 0), Scalar::I64);
        let lent = class.map(|class| (class, borrow(code, class, layout.size, after_return)));
        let mut debugger_finds = Origin::Slot(own);
        if let Some((_, block)) = lent {
            base = code.emit(Op::Select(block, block, base), Scalar::I64);
            let cell = add_slot(code.body, 8, Align::EIGHT);
            let address = code.body.add_value(Op::Slot(cell, 0), Scalar::I64);
            code.store(address, 0, base);
            debugger_finds = Origin::Stored(cell);
        }
        let header = [
            Op::Const(CURRENT),
            Op::Symbol(description, 0),
            Op::Symbol(function, 0),
        ];
        for (offset, op) in (0..).step_by(8).zip(header) {
            let word = code.body.add_value(op, Scalar::I64);
            code.store(base, offset, word);
        }
        let mut runs = vec![(layout.variables[0].offset / GRANULE, shadow::BEFORE_FRAME)];
        for (index, variable) in layout.variables.iter().enumerate() {
            let life = life(code.body.slots[variable.slot].scope);
            layout.runs(index..index + 1, life, &mut runs);
        }
        code.write_shadow(base, 0, &runs, Before::Zeros);

        for binding in &mut code.body.bindings {
            binding.holder.update(|operand| match operand.origin {
                Origin::Slot(slot)
                    if let Some(&Some(offset)) = layout.offsets.get(slot.index()) =>
                {
                    let offset = operand.offset + offset as i64;
                    Some(Operand {
                        origin: debugger_finds,
                        offset,
                    })
                }
                Origin::Stored(slot) if let Some(Some(_)) = layout.offsets.get(slot.index()) => {
                    None
                }
                _ => Some(operand),
            });
        }
        for variable in &layout.variables {
            code.body.slots[variable.slot].local = None;
        }
        Self { layout, base, lent }
    }

    /// Where in the frame a value points, if it is the address of a slot that has moved there.
    fn offset_of(&self, body: &Body, value: Value) -> Option<i64> {
        let Op::Slot(slot, within) = body.op(value) else {
            return None;
        };
        Some((*self.layout.offsets.get(slot.index())?)? as i64 + i64::from(within))
    }

    /// An operand as it is now. Any code that this needs is appended.
    pub fn relocate(&self, code: &mut Splicer, value: Value) -> Value {
        (self.offset_of(code.body, value)).map_or(value, |offset| code.plus(self.base, offset))
    }

    /// Relocates the operands of an instruction that is about to be appended.
    pub fn relocate_operands(&self, code: &mut Splicer, inst: Value) {
        let mut op = code.body.op(inst);
        if let Op::Load {
            address, offset, ..
        }
        | Op::Store {
            address, offset, ..
        } = &mut op
            && let Some(start) = self.offset_of(code.body, *address)
            && let Ok(sum) = i32::try_from(start + i64::from(*offset))
        {
            (*address, *offset) = (self.base, sum);
        }
        op.operands_mut(|operand| *operand = self.relocate(code, *operand));
        code.body.values[inst].op = op;
        if let Op::Call(id) = op {
            let mut call = code.body.calls[id].clone();
            for operand in call.arguments.iter_mut().chain([&mut call.callee]) {
                *operand = self.relocate(code, *operand);
            }
            code.body.calls[id] = call;
        }
    }

    pub fn set_life(&self, code: &mut Splicer, scope: ScopeId, life: Life) {
        let (variables, mut runs) = (self.layout.scopes[&scope].clone(), Vec::new());
        let first = self.layout.variables[variables.start].offset / GRANULE;
        self.layout.runs(variables, life, &mut runs);
        // The last red zone stays as it is.
        runs.pop();
        code.write_shadow(self.base, first, &runs, Before::Unknown);
    }

    /// Writes the epilogue. The stack is left valid, and a block that was lent poisoned.
    pub fn leave(&self, code: &mut Splicer) {
        let clear = |code: &mut Splicer| {
            let runs = [(self.layout.size / GRANULE, shadow::VALID)];
            code.write_shadow(self.base, 0, &runs, Before::Unknown);
        };
        let Some((class, block)) = self.lent else {
            return clear(code);
        };
        let [giving_back, clearing, after] = [(); 3].map(|()| code.new_block());
        let retired = code.word(RETIRED);
        code.store(self.base, 0, retired);
        code.branch(block, giving_back, clearing);
        if class <= LAST_INLINE_CLASS {
            // The block's last word points to the byte that says whether it is in use.
            let size = SMALLEST_BLOCK << class;
            code.write_shadow(
                self.base,
                0,
                &[(size / GRANULE, shadow::RETURNED)],
                Before::Unknown,
            );
            let flag = code.load(Scalar::I64, self.base, size as i32 - 8);
            let unused = code.constant(0, Scalar::I8);
            code.store(flag, 0, unused);
        } else {
            let size = code.word(self.layout.size);
            code.call(FREE_FRAME[class], &[self.base, size]);
        }
        code.jump(after, &[]);
        code.block = clearing;
        clear(code);
        code.jump(after, &[]);
        code.block = after;
    }
}

/// Asks the runtime for a block, and gives its address or 0.
fn borrow(code: &mut Splicer, class: usize, size: u64, when: UseAfterReturn) -> Value {
    let size = code.word(size);
    if when == UseAfterReturn::Always {
        return code.call_for_result(ALWAYS_TAKE_FRAME[class], size);
    }
    let (asking, after, none) = (code.new_block(), code.new_block(), code.word(0));
    let option = code.address_of(USES_FRAMES);
    let is_wanted = code.load(Scalar::I32, option, 0);
    let arguments = [none].into_iter().collect();
    code.branch(
        is_wanted,
        asking,
        Edge {
            to: after,
            arguments,
        },
    );
    let block = code.call_for_result(TAKE_FRAME[class], size);
    code.jump(after, &[block]);
    code.block = after;
    code.body.add_parameter(after, Scalar::I64)
}

pub(super) fn add_slot(body: &mut Body, size: u64, align: Align) -> SlotId {
    body.slots.push(Slot {
        size: Bytes::new(size),
        align,
        scope: ScopeId::ROOT,
        local: None,
        arrays: Arrays::None,
    })
}

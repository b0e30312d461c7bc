//! Describes where a local variable is (DWARF 5, section 2.6).
//!
//! A variable whose place depends only on the frame has a single expression. A variable that depends on
//! values has a list, with an expression for each stretch of code over which none of the values moves.

use std::ops::Range;

use cxxlift_abi::Align;
use cxxlift_ir::{Binding, EntityRef, Holder, Operand, Origin, Part, SlotId, Value};
use gimli::write::{AttributeValue, Expression, Location, LocationList};

use super::{Describer, Function, Subject, address};
use crate::codegen::ValueHome;

/// The most stretches of code that one variable is described for. The variable is lost in any further
/// ones, so that many variables in a long function do not take quadratic space.
const STRETCH_LIMIT: usize = 512;

/// A function's machine state at one instruction.
#[derive(Clone, Copy)]
struct Point<'a> {
    subject: Subject<'a>,
    function: &'a Function<'a>,
    offset: u32,
}

impl Describer<'_> {
    /// The location of a variable whose scope lies within `code`, unless it is lost.
    pub(super) fn location(
        &mut self,
        function: &Function,
        binding: &Binding,
        code: Range<u32>,
    ) -> Option<AttributeValue> {
        let (model, ty) = (self.model, self.subject.program.locals[binding.local].ty);
        let size = self.size_of(ty).unwrap_or(0);
        let subject = self.subject;
        let at = |offset| {
            Point {
                subject,
                function,
                offset,
            }
            .holder(&binding.holder, size)
        };

        let Some(stretches) = stretches(function, &binding.holder, code) else {
            // An object of an empty class has no state to lose, so a constant can stand for it.
            let nothing = || {
                let layout = self.abi.layout(model, model.as_class(ty)?).ok()?;
                (layout.is_empty() && size == 1).then(|| constant(0, 1))
            };
            return at(0).or_else(nothing).map(AttributeValue::Exprloc);
        };
        let known = stretches.into_iter().filter_map(|stretch| {
            Some(Location::OffsetPair {
                begin: stretch.start.into(),
                end: stretch.end.into(),
                data: at(stretch.start)?,
            })
        });
        let base = Location::BaseAddress {
            address: address(function.symbol, 0),
        };
        let list: Vec<_> = [base].into_iter().chain(known).collect();
        (list.len() > 1).then(|| {
            AttributeValue::LocationListRef(self.dwarf.unit.locations.add(LocationList(list)))
        })
    }
}

/// The stretches of code over each of which a holder has one description, or `None` if a single
/// description holds throughout.
fn stretches(function: &Function, holder: &Holder, code: Range<u32>) -> Option<Vec<Range<u32>>> {
    let trace = &function.trace;
    if let Holder::AtDuringCalls(_) = holder {
        // A debugger looks up a caller's variables at the last byte of its call.
        let later = &trace.calls[trace.calls.partition_point(|&call| call <= code.start)..];
        let within = later.iter().take_while(|&&call| call <= code.end);
        return Some(
            within
                .take(STRETCH_LIMIT)
                .map(|&call| call - 1..call)
                .collect(),
        );
    }
    let (mut bounds, mut moves) = (Vec::new(), false);
    let mut end = code.end;
    for operand in holder.operands() {
        let Origin::Value(value) = operand.origin else {
            continue;
        };
        let homes = homes_from(function, value, code.start).iter();
        let mut homes = homes
            .map(|(range, _)| range)
            .take_while(|range| range.start < code.end);
        bounds.extend(
            homes
                .by_ref()
                .take(STRETCH_LIMIT)
                .flat_map(|range| [range.start, range.end]),
        );
        end = homes.next().map_or(end, |unlisted| end.min(unlisted.start));
        moves = true;
    }
    bounds.extend([code.start, end]);
    bounds.retain(|bound| (code.start..=end).contains(bound));
    bounds.sort_unstable();
    bounds.dedup();
    moves.then(|| bounds.windows(2).map(|pair| pair[0]..pair[1]).collect())
}

/// The homes that a value has at an offset or later.
fn homes_from<'f>(
    function: &'f Function,
    value: Value,
    offset: u32,
) -> &'f [(Range<u32>, ValueHome)] {
    let homes = function
        .trace
        .values
        .get(&value)
        .map_or(&[][..], Vec::as_slice);
    &homes[homes.partition_point(|(range, _)| range.end <= offset)..]
}

fn constant(bits: u64, size: u32) -> Expression {
    let mut expression = Expression::new();
    append_constant(&mut expression, bits, size);
    expression
}

fn append_constant(expression: &mut Expression, bits: u64, size: u32) {
    expression.op_implicit_value(u128::from(bits).to_le_bytes()[..size as usize].into());
}

impl Point<'_> {
    fn holder(self, holder: &Holder, size: u64) -> Option<Expression> {
        let mut expression = Expression::new();
        match holder {
            Holder::Lost => return None,
            Holder::At(address) | Holder::AtDuringCalls(address) => {
                self.is_known(*address)
                    .then(|| self.push(&mut expression, *address))?;
            }
            Holder::Parts(parts) => {
                let mut done = 0;
                let is_shown =
                    |part: &&Part| u64::from(part.start) < size && self.is_known(part.value);
                for part in parts.iter().filter(is_shown) {
                    let (start, end) = (
                        u64::from(part.start),
                        size.min((part.start + part.size).into()),
                    );
                    if start > done {
                        expression.op_piece(start - done);
                    }
                    self.part(&mut expression, part);
                    if end - start < size {
                        expression.op_piece(end - start);
                    }
                    done = end;
                }
                match done {
                    0 => return None,
                    _ if done < size => expression.op_piece(size - done),
                    _ => {}
                }
            }
        }
        Some(expression)
    }

    fn home(self, value: Value) -> Option<ValueHome> {
        let (range, home) = homes_from(self.function, value, self.offset).first()?;
        range.contains(&self.offset).then_some(*home)
    }

    fn is_known(self, operand: Operand) -> bool {
        match operand.origin {
            Origin::Zero => true,
            Origin::Value(value) => self.home(value).is_some(),
            Origin::Slot(slot) | Origin::Stored(slot) => {
                self.function.trace.slots.contains_key(&slot)
            }
            Origin::Symbol(symbol) => self.subject.is_placed[symbol.index()],
        }
    }

    /// Says where a part of a variable is, so that a debugger can write to it, or failing that what its
    /// value is.
    fn part(self, expression: &mut Expression, part: &Part) {
        match (part.value.origin, part.value.offset) {
            (Origin::Zero, bits) => append_constant(expression, bits as u64, part.size),
            (Origin::Stored(slot), 0) => self.push_slot(expression, slot),
            (Origin::Value(value), 0) if let Some(home) = self.home(value) => match home {
                ValueHome::Register(register) => expression.op_reg(register),
                ValueHome::Frame(offset) => expression.op_fbreg(offset),
                ValueHome::Stack(offset) => expression.op_breg(gimli::X86_64::RSP, offset),
            },
            _ => {
                self.push(expression, part.value);
                expression.op(gimli::DW_OP_stack_value);
            }
        }
    }

    /// Pushes an operand on the expression's stack. The operand must be known at this point.
    fn push(self, expression: &mut Expression, Operand { origin, offset }: Operand) {
        match origin {
            Origin::Zero => return expression.op_consts(offset),
            Origin::Symbol(symbol) => return expression.op_addr(address(symbol, offset)),
            Origin::Slot(slot) => self.push_slot(expression, slot),
            Origin::Stored(slot) => {
                self.push_slot(expression, slot);
                expression.op_deref();
            }
            Origin::Value(value) => match self.home(value) {
                Some(ValueHome::Register(register)) => return expression.op_breg(register, offset),
                Some(ValueHome::Frame(spilled)) => {
                    expression.op_fbreg(spilled);
                    expression.op_deref();
                }
                Some(ValueHome::Stack(spilled)) => {
                    expression.op_breg(gimli::X86_64::RSP, spilled);
                    expression.op_deref();
                }
                None => {}
            },
        }
        if offset != 0 {
            expression.op_consts(offset);
            expression.op(gimli::DW_OP_plus);
        }
    }

    fn push_slot(self, expression: &mut Expression, slot: SlotId) {
        let round_down = |expression: &mut Expression, align: Align| {
            expression.op_consts(-align.bytes().offset().get());
            expression.op(gimli::DW_OP_and);
        };
        let offset = self.function.trace.slots[&slot];
        if self.function.trace.is_realigned {
            expression.op_fbreg(0);
            round_down(expression, Align::SIXTEEN);
            expression.op_consts(offset);
            expression.op(gimli::DW_OP_plus);
        } else {
            expression.op_fbreg(offset);
        }
        let align = self.function.body.slots[slot].align;
        if align > Align::SIXTEEN {
            round_down(expression, align);
        }
    }
}

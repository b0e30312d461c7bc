//! Makes the graph of a loop from its instructions. A branch becomes a selection between the values of its
//! two sides, both of which are computed.

use cxxlift_ir::{Binary, BlockId, Compare, Convert, Exit, Op, Scalar, Unary, Value};
use rustc_hash::FxHashMap;

use super::accesses::Accesses;
use super::graph::{Graph, Id, Kind, Range, limits};
use super::{Store, cost};
use crate::analysis::evolution::{Evolution, Sign};
use crate::analysis::objects::Objects;
use crate::editor::Editor;
use crate::transform::fold::evaluate::{is_word, signed, width};

/// How deep the operands of an invariant value are searched for its range.
const RANGE_DEPTH: u32 = 3;

pub(super) struct Reader<'a, 'e, 'l> {
    pub editor: &'a mut Editor<'e>,
    pub evolution: &'a mut Evolution<'l>,
    accesses: &'a Accesses,
    pub graph: Graph,
    nodes: FxHashMap<Value, Id>,
    /// What the instructions that have been read cost as they are.
    cost: u32,
}

impl<'a, 'e, 'l> Reader<'a, 'e, 'l> {
    pub fn new(
        editor: &'a mut Editor<'e>,
        evolution: &'a mut Evolution<'l>,
        accesses: &'a Accesses,
        floor: u32,
    ) -> Self {
        let (graph, nodes) = (Graph::new(floor), FxHashMap::default());
        Self {
            editor,
            evolution,
            accesses,
            graph,
            nodes,
            cost: 0,
        }
    }

    pub fn finish(self) -> (Graph, u32) {
        (self.graph, self.cost)
    }

    pub fn stores(&mut self, objects: &Objects) -> Option<Vec<Store>> {
        let mut stores = Vec::new();
        for (index, access) in self.accesses.0.iter().enumerate() {
            if let Op::Store { value, .. } = self.editor.op(access.inst) {
                let loads = self
                    .accesses
                    .loads_before(self.editor, objects, index)
                    .collect();
                stores.push(Store {
                    index,
                    loads,
                    value: self.read(value)?,
                });
                self.cost += 1;
            }
        }
        Some(stores)
    }

    /// The node that has a value's bits, in its low bytes.
    pub fn read(&mut self, value: Value) -> Option<Id> {
        if let Some(&known) = self.nodes.get(&value) {
            return Some(known);
        }
        let ty = self.editor.ty(value);
        (is_word(ty) || matches!(ty, Scalar::F32 | Scalar::F64)).then_some(())?;
        let id = match self.editor.bits(value) {
            Some(bits) if is_word(ty) => self.graph.number(signed(bits, ty)),
            _ if ty.is_float() && self.evolution.is_invariant(self.editor, value) => {
                self.graph.typed(Kind::Uniform(value), ty)
            }
            _ if self.evolution.is_invariant(self.editor, value) => (self.graph).integer(
                Kind::Uniform(value),
                range_of(self.editor, value, RANGE_DEPTH),
            ),
            _ => {
                self.cost += cost::of_scalar(self.editor, value);
                self.instruction(value, ty)?
            }
        };
        self.nodes.insert(value, id);
        Some(id)
    }

    /// The number that a value is, when it is read with a sign.
    fn number(&mut self, value: Value, sign: Sign) -> Option<Id> {
        let id = self.read(value)?;
        Some(self.graph.wrap(id, self.editor.size(value), sign))
    }

    /// The mask of the lanes in which an integer is not zero.
    fn mask(&mut self, test: Value) -> Option<Id> {
        let (number, zero) = (self.number(test, Sign::Signed)?, self.graph.number(0));
        let is_zero = self.graph.compare(Compare::Eq, number, zero);
        Some(self.graph.not(is_zero))
    }

    fn instruction(&mut self, value: Value, ty: Scalar) -> Option<Id> {
        let bytes = self.editor.size(value);
        Some(match self.editor.op(value) {
            Op::Parameter => match self.evolution.loops.home(self.evolution.each, value)? {
                block if block != self.evolution.each.header() => self.join(block, value)?,
                _ if self.evolution.of(self.editor, value).is_some() => {
                    self.graph.typed(Kind::Counter(value), ty)
                }
                _ if ty.is_float() => self.graph.typed(Kind::Carried(value), ty),
                _ => {
                    let (first, next) = self.evolution.incoming(self.editor, value)?;
                    let is_flag = [first, next]
                        .iter()
                        .all(|&it| is_flag(self.editor, it, value, RANGE_DEPTH));
                    let range = if is_flag {
                        (0, 1)
                    } else {
                        limits(bytes, Sign::Signed)
                    };
                    self.graph.integer(Kind::Carried(value), range)
                }
            },
            Op::Load { .. } => {
                let index = self.accesses.0.iter().position(|it| it.inst == value)?;
                // An address can stand still although it is computed from what changes.
                (!self.accesses.0[index].address.step.is_zero()).then_some(())?;
                self.graph.typed(Kind::Load(index), ty)
            }
            Op::Unary(op, a) => self.unary(op, a)?,
            Op::Binary(op, a, b) => self.binary(op, a, b)?,
            Op::Compare(Compare::Ne, a, zero)
                if self.editor.bits(zero) == Some(0)
                    && let Some(flag) =
                        self.read(a).filter(|&it| self.graph[it].range == (0, 1)) =>
            {
                flag
            }
            Op::Compare(op, a, b) => {
                let mask = self.compare(op, a, b)?;
                self.graph.with(Binary::And, mask, 1)
            }
            Op::Select(test, a, b) => {
                let (mask, a, b) = (self.mask(test)?, self.read(a)?, self.read(b)?);
                self.graph.select(mask, a, b, bytes)
            }
            Op::Convert(Convert::Truncate, a) => self.read(a)?,
            Op::Convert(op, a) if let Some(sign) = Sign::of(op) => self.number(a, sign)?,
            // Every number that fits a narrow type is within the range of an `I32`.
            Op::Convert(Convert::FloatToSigned | Convert::FloatToUnsigned, a) if bytes < 4 => {
                let wider = (self.editor.body)
                    .add_value(Op::Convert(Convert::FloatToSigned, a), Scalar::I32);
                self.instruction(wider, Scalar::I32)?
            }
            Op::Convert(op, a) => {
                let sign = if op == Convert::UnsignedToFloat {
                    Sign::Unsigned
                } else {
                    Sign::Signed
                };
                let a = self.number(a, sign)?;
                (self.graph).typed(
                    if op == Convert::Bits {
                        Kind::Bits(a)
                    } else {
                        Kind::Convert(value, a)
                    },
                    ty,
                )
            }
            _ => return None,
        })
    }

    /// A parameter of a block at which branches meet.
    fn join(&mut self, block: BlockId, parameter: Value) -> Option<Id> {
        let (each, bytes) = (self.evolution.each, self.editor.size(parameter));
        let position = self.editor.body.blocks[block]
            .parameters
            .iter()
            .position(|&it| it == parameter)?;
        let earlier = &each.blocks[..each.blocks.iter().position(|&it| it == block)?];
        // What the parameter gets in an iteration that is in each block, if that leads to it.
        let mut outcomes: FxHashMap<BlockId, Id> = FxHashMap::default();
        for &id in earlier.iter().rev() {
            let mut sides = Vec::new();
            for edge in self.editor.body.blocks[id].edges.clone() {
                sides.extend(match edge.to == block {
                    true => Some(self.read(edge.arguments[position])?),
                    false => outcomes.get(&edge.to).copied(),
                });
            }
            sides.dedup();
            let outcome = match (&sides[..], &self.editor.body.blocks[id].exit) {
                ([], _) => continue,
                (&[only], _) => only,
                (&[a, b], &Exit::Branch(test)) => {
                    self.cost += cost::BRANCH;
                    let mask = self.mask(test)?;
                    self.graph.select(mask, a, b, bytes)
                }
                _ => return None,
            };
            outcomes.insert(id, outcome);
        }
        outcomes.get(&each.header()).copied()
    }

    fn compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Id> {
        use Compare::{Eq, Ne, SLe, SLt, ULe, ULt};
        let bytes = self.editor.size(a);
        let is_natural =
            |graph: &Graph, id: Id| graph[id].range.0 >= 0 && graph.fits(id, bytes, Sign::Unsigned);
        let (x, y) = (self.read(a)?, self.read(b)?);
        let is_unsigned = matches!(op, ULt | ULe)
            || matches!(op, Eq | Ne) && is_natural(&self.graph, x) && is_natural(&self.graph, y);
        let sign = if is_unsigned {
            Sign::Unsigned
        } else {
            Sign::Signed
        };
        let (x, y) = (self.number(a, sign)?, self.number(b, sign)?);
        let opposite = match op {
            Ne => self.graph.compare(Eq, x, y),
            SLe => self.graph.compare(SLt, y, x),
            ULe => self.graph.compare(ULt, y, x),
            _ => return Some(self.graph.compare(op, x, y)),
        };
        Some(self.graph.not(opposite))
    }

    fn unary(&mut self, op: Unary, a: Value) -> Option<Id> {
        let (x, ty) = (self.read(a)?, self.editor.ty(a));
        Some(match op {
            Unary::Neg => {
                let zero = self.graph.number(0);
                self.graph.binary(Binary::Sub, zero, x)
            }
            Unary::Not => self.graph.with(Binary::Xor, x, -1),
            Unary::FNeg | Unary::FAbs | Unary::Sqrt => self.graph.typed(Kind::Unary(op, x), ty),
            Unary::PopCount => self.count_bits(x, self.editor.size(a)),
            _ => return None,
        })
    }

    /// Adds up the bits of each pair, then each two such counts, and so on.
    fn count_bits(&mut self, mut counts: Id, bytes: u32) -> Id {
        use Binary::{Add, And, Sub};
        let pattern = |byte: u8| (u64::from_le_bytes([byte; 8]) >> (64 - 8 * bytes)) as i64;
        for level in 0..(8 * bytes).ilog2() {
            let high = self.shifted_down(counts, 1 << level, bytes);
            let graph = &mut self.graph;
            counts = match level {
                0 => {
                    let high = graph.with(And, high, pattern(0x55));
                    graph.binary(Sub, counts, high)
                }
                1 => {
                    let [low, high] = [counts, high].map(|it| graph.with(And, it, pattern(0x33)));
                    graph.binary(Add, low, high)
                }
                _ => {
                    let sum = graph.binary(Add, counts, high);
                    graph.with(And, sum, if level == 2 { pattern(0x0f) } else { -1 })
                }
            };
        }
        self.graph.with(And, counts, 0x7f)
    }

    /// A logical shift of the low bytes.
    fn shifted_down(&mut self, id: Id, count: u32, bytes: u32) -> Id {
        let number = self.graph.wrap(id, bytes, Sign::Unsigned);
        if self.graph[number].range.0 >= 0 || count == 0 {
            return self.graph.halved(number, count);
        }
        let shift = Kind::Shift(
            Binary::UShr,
            number,
            self.editor.constant(count.into(), Scalar::I32),
            bytes,
        );
        self.graph.integer(shift, (0, (u64::MAX >> count).into()))
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Id> {
        use Binary::*;
        let (ty, bytes) = (self.editor.ty(a), self.editor.size(a));
        let (x, constant) = (self.read(a)?, self.editor.bits(b));
        let count = constant.map(|it| (it % u64::from(width(ty))) as u32);
        Some(match (op, count) {
            (And | Or | Xor, _)
                if let Some(masks) = self
                    .read(b)
                    .and_then(|y| self.graph.mask_of(x).zip(self.graph.mask_of(y))) =>
            {
                let mask = self.graph.binary(op, masks.0, masks.1);
                self.graph.with(And, mask, 1)
            }
            (Add | Sub | Mul | And | Or | Xor | FAdd | FSub | FMul | FDiv, _) => {
                let y = self.read(b)?;
                self.graph.binary(op, x, y)
            }
            (Shl, Some(count)) => self.graph.with(Mul, x, 1 << count),
            (UShr, Some(count)) => self.shifted_down(x, count, bytes),
            (SShr, Some(count)) => {
                let number = self.number(a, Sign::Signed)?;
                self.graph.halved(number, count)
            }
            (Shl | UShr | SShr, None) if self.evolution.is_invariant(self.editor, b) => (bytes
                >= self.graph.floor.max(2))
            .then(|| self.graph.typed(Kind::Shift(op, x, b, bytes), ty))?,
            (RotateLeft | RotateRight, Some(count)) => {
                let left = if op == RotateLeft {
                    count
                } else {
                    (width(ty) - count) % width(ty)
                };
                let (high, low) = (
                    self.graph.with(Mul, x, 1 << left),
                    self.shifted_down(x, (width(ty) - left) % width(ty), bytes),
                );
                self.graph.binary(Or, high, low)
            }
            (SDiv | UDiv | SRem | URem, Some(_)) => {
                let sign = if matches!(op, SDiv | SRem) {
                    Sign::Signed
                } else {
                    Sign::Unsigned
                };
                let divisor = i64::try_from(sign.read(constant?, ty))
                    .ok()
                    .filter(|&it| it > 0)?;
                let number = self
                    .number(a, sign)
                    .filter(|&it| sign == Sign::Signed || self.graph[it].range.0 >= 0)?;
                let quotient = self.divide(number, divisor)?;
                let multiple = self.graph.with(Mul, quotient, divisor);
                match op {
                    SDiv | UDiv => quotient,
                    _ => self.graph.binary(Sub, number, multiple),
                }
            }
            _ => return None,
        })
    }

    /// A quotient that is rounded towards zero, if the number and the reciprocal have at most 32 bits.
    fn divide(&mut self, number: Id, divisor: i64) -> Option<Id> {
        let (low, high) = self.graph[number].range;
        let sign = (low < 0).then(|| 128 - high.max(!low).leading_zeros());
        let graph = &mut self.graph;
        let sign = sign.map(|bits| graph.halved(number, bits));
        if (divisor as u64).is_power_of_two() {
            let bias = sign.map(|it| graph.with(Binary::And, it, divisor - 1));
            // The bias is added only to a negative number, so the sum fits wherever the number does.
            let biased = bias.map_or(number, |it| graph.binary(Binary::Add, number, it));
            let bytes = [1, 2, 4, 8].into_iter().find(|&it| {
                graph.fits(number, it, Sign::Signed)
                    && i128::from(divisor - 1) <= limits(it, Sign::Signed).1
            })?;
            let biased = if bias.is_some() {
                graph.wrap(biased, bytes, Sign::Signed)
            } else {
                biased
            };
            return Some(graph.halved(biased, divisor.ilog2()));
        }
        // The factor is a little above the reciprocal, by less than could change any quotient.
        let (most, divisor) = (high.max(-low), i128::from(divisor));
        let factor = |shift: u32| (1 << shift) / divisor + 1;
        let shift = (0..64).find(|&it| (factor(it) * divisor - (1 << it)) * most < 1 << it)?;
        (most < 1 << 32 && factor(shift) < 1 << 32).then_some(())?;
        let (factor, sign) = (
            factor(shift) as i64,
            sign.unwrap_or_else(|| graph.number(0)),
        );
        if most * i128::from(factor) < 1 << 31 {
            let product = graph.with(Binary::Mul, number, factor);
            let rounded_down = graph.halved(product, shift);
            return Some(graph.binary(Binary::Sub, rounded_down, sign));
        }
        // The machine has wider products only of unsigned numbers.
        let magnitude = if low < 0 {
            graph.integer(Kind::Abs(number), (0, most))
        } else {
            number
        };
        let product = graph.with(Binary::Mul, magnitude, factor);
        let quotient = self.shifted_down(product, shift, 8);
        let quotient = self.graph.wrap(quotient, 4, Sign::Unsigned);
        let flipped = self.graph.binary(Binary::Xor, quotient, sign);
        Some(self.graph.binary(Binary::Sub, flipped, sign))
    }
}

/// Whether a value is 0 or 1, given that a parameter is.
fn is_flag(editor: &Editor, value: Value, parameter: Value, depth: u32) -> bool {
    let of = |operand: Value| depth > 0 && is_flag(editor, operand, parameter, depth - 1);
    match editor.op(value) {
        Op::Const(0 | 1) | Op::Compare(..) => true,
        Op::Binary(Binary::And | Binary::Or | Binary::Xor, a, b) | Op::Select(_, a, b) => {
            of(a) && of(b)
        }
        Op::Convert(Convert::ZeroExtend | Convert::Truncate, a) => of(a),
        _ => value == parameter,
    }
}

/// The range of an invariant integer, read as signed.
fn range_of(editor: &Editor, value: Value, depth: u32) -> Range {
    let (ty, any) = (editor.ty(value), limits(editor.size(value), Sign::Signed));
    let number = |it: Value| editor.bits(it).map(|bits| Sign::Signed.read(bits, ty));
    let found = match editor.op(value) {
        Op::Const(bits) => Some(Sign::Signed.read(bits, ty)).map(|it| (it, it)),
        Op::Compare(..) => Some((0, 1)),
        _ if depth == 0 => None,
        Op::Convert(Convert::SignExtend | Convert::Truncate, a) if is_word(editor.ty(a)) => {
            Some(range_of(editor, a, depth - 1))
        }
        Op::Convert(Convert::ZeroExtend, a) => Some(range_of(editor, a, depth - 1))
            .filter(|it| it.0 >= 0)
            .or(Some(limits(editor.size(a), Sign::Unsigned))),
        Op::Binary(Binary::And, _, b) => number(b).filter(|&it| it >= 0).map(|it| (0, it)),
        Op::Binary(Binary::SRem, _, b) => number(b).filter(|&it| it > 0).map(|it| (1 - it, it - 1)),
        Op::Binary(Binary::URem, _, b) => number(b).filter(|&it| it > 0).map(|it| (0, it - 1)),
        Op::Binary(op @ (Binary::Add | Binary::Sub), a, b) => {
            let [x, y] = [a, b].map(|it| range_of(editor, it, depth - 1));
            Some(if op == Binary::Add {
                (x.0 + y.0, x.1 + y.1)
            } else {
                (x.0 - y.1, x.1 - y.0)
            })
        }
        _ => None,
    };
    found
        .filter(|&it| super::graph::is_within(it, any))
        .unwrap_or(any)
}

//! Writes the vector instructions of a plan, as the body of a strip.
//!
//! Each part of a stored value is computed just before it is stored, so few vectors are live at once.

mod memory;
mod totals;
mod vectors;

use cxxlift_ir::{Binary, Compare, Convert, Lane, Op, Packed, Scalar, Value, Values};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Id, Kind, applied, is_within, limits};
use super::widths::Widths;
use super::{Plan, VECTOR};
use crate::analysis::evolution::Sign;
use crate::editor::{Cursor, Editor};
use crate::transform::strip_mining::{Strip, StripMining};

pub(super) struct Emitter<'a, 'e, 'l> {
    editor: &'a mut Editor<'e>,
    mining: &'a mut StripMining<'l>,
    strip: &'a mut Strip,
    plan: &'a Plan,
    graph: &'a Graph,
    widths: Widths<'a>,
    /// Where instructions go.
    at: Cursor,
    /// How many iterations the earlier copies in the strip have run.
    skipped: u32,
    /// The parts of nodes that this copy has computed, by width and number.
    parts: FxHashMap<(Id, u32, u32), Value>,
    loads: FxHashMap<(usize, u32), Value>,
    /// For each counter, its first lanes in the first copy, and its step in every lane.
    counters: Vec<(Value, [Value; 2])>,
}

fn integers(width: u32) -> Lane {
    [Lane::I8, Lane::I16, Lane::I32, Lane::I64][width.ilog2() as usize]
}

fn lane_of(ty: Scalar) -> Lane {
    match ty {
        Scalar::F32 => Lane::F32,
        Scalar::F64 => Lane::F64,
        _ => integers(ty.size().get() as u32),
    }
}

impl<'a, 'e, 'l> Emitter<'a, 'e, 'l> {
    pub fn new(
        editor: &'a mut Editor<'e>,
        mining: &'a mut StripMining<'l>,
        strip: &'a mut Strip,
        plan: &'a Plan,
    ) -> Self {
        Self {
            widths: Widths::new(editor, &plan.graph, &plan.accesses),
            graph: &plan.graph,
            at: strip.body,
            editor,
            mining,
            strip,
            plan,
            skipped: 0,
            parts: FxHashMap::default(),
            loads: FxHashMap::default(),
            counters: Vec::new(),
        }
    }

    /// Writes so many copies, one after another, and gives the carried values after the strip.
    pub fn run(mut self, copies: u32) -> Option<Values> {
        let plan = self.plan;
        let mut totals: Vec<Vec<Value>> = vec![Vec::new(); plan.reductions.len()];
        for _ in 0..copies {
            for stores in (plan.stores).split_inclusive(|it| !plan.accesses.0[it.index].is_paired) {
                self.store(stores)?;
            }
            for (reduction, totals) in plan.reductions.iter().zip(&mut totals) {
                totals.push(self.accumulate(reduction)?);
            }
            self.skipped += VECTOR / self.graph.floor;
            self.parts.clear();
            self.loads.clear();
        }
        for (_, [lanes, step]) in std::mem::take(&mut self.counters) {
            let next = self.advance(lanes, step, self.skipped);
            self.strip.pass(self.editor, lanes, next);
        }
        self.at = self.strip.after;
        let all = plan
            .reductions
            .iter()
            .zip(totals)
            .zip(self.mining.carried.clone());
        all.map(|((reduction, totals), before)| self.conclude(reduction, totals, before))
            .collect()
    }

    /// How many vectors hold lanes of a width.
    fn count(&self, width: u32) -> u32 {
        width / self.graph.floor
    }

    /// The low bytes of a node, in one vector of lanes of some width.
    fn part(&mut self, id: Id, width: u32, part: u32) -> Option<Value> {
        if let Some(&known) = self.parts.get(&(id, width, part)) {
            return Some(known);
        }
        let (own, range) = (self.widths.own(id, width), self.graph[id].range);
        let value = if own == width {
            self.compute(id, width, part)?
        } else if own < width {
            let narrow = self.part(id, width / 2, part / 2)?;
            match range {
                (-1, 0) => self.interleave(narrow, narrow, part % 2, width / 2),
                (0.., _) => self.extend(narrow, part % 2, Sign::Unsigned),
                _ => self.extend(narrow, part % 2, Sign::Signed),
            }
        } else {
            let [a, b] = [
                self.part(id, 2 * width, 2 * part)?,
                self.part(id, 2 * width, 2 * part + 1)?,
            ];
            // The machine's narrowing saturates, so what does not fit is first made to.
            match width {
                4 => self.quads(0b10_00_10_00, a, b, Lane::I32),
                _ if is_within(range, limits(width, Sign::Signed)) => {
                    self.packed(Packed::SNarrow, a, b)
                }
                1 if is_within(range, limits(1, Sign::Unsigned)) => {
                    self.packed(Packed::UNarrow, a, b)
                }
                _ => {
                    let sign = if width == 1 {
                        Sign::Unsigned
                    } else {
                        Sign::Signed
                    };
                    let [a, b] = [a, b].map(|it| self.normalise(it, 2 * width, width, sign));
                    self.packed(
                        if width == 1 {
                            Packed::UNarrow
                        } else {
                            Packed::SNarrow
                        },
                        a,
                        b,
                    )
                }
            }
        };
        self.parts.insert((id, width, part), value);
        Some(value)
    }

    fn compute(&mut self, id: Id, width: u32, part: u32) -> Option<Value> {
        let node = self.graph[id];
        let lane = node.float.map_or(integers(width), lane_of);
        (lane.scalar().size().get() == u64::from(width)).then_some(())?;
        let both = |this: &mut Self, a: Id, b: Id| {
            Some((this.part(a, width, part)?, this.part(b, width, part)?))
        };
        Some(match node.kind {
            Kind::Number(number) => self.constant(number, lane),
            Kind::Uniform(value) => {
                let mut scalar =
                    (self.mining.evolution).place(self.editor, self.mining.before, value);
                if self.editor.size(value) != width {
                    let op = if self.editor.size(value) < width {
                        Convert::SignExtend
                    } else {
                        Convert::Truncate
                    };
                    scalar = (self.editor).emit(
                        self.strip.setup,
                        Op::Convert(op, scalar),
                        lane.scalar(),
                    );
                }
                self.splat(scalar)
            }
            Kind::Counter(parameter) => self.counter(parameter, width, part)?,
            Kind::Carried(_) => return None,
            Kind::Load(index) => self.load(index, part)?,
            Kind::Binary(..)
                if width == 4
                    && let Some(sum) = self.sum_of_products(id, part) =>
            {
                sum
            }
            Kind::Binary(Binary::Mul, a, b) if width == 8 && self.are_halves(a, b) => {
                let (a, b) = (self.half(a, part)?, self.half(b, part)?);
                self.packed(Packed::MultiplyLow, a, b)
            }
            Kind::Binary(Binary::Mul, a, b) if let Some(factor) = self.graph.as_number(b) => {
                let a = self.part(a, width, part)?;
                self.multiply(a, factor, width)
            }
            Kind::Binary(op, a, b) => {
                let (a, b) = both(self, a, b)?;
                self.binary(op, a, b)
            }
            Kind::Unary(op, a) => {
                let a = self.part(a, width, part)?;
                self.emit(Op::Unary(op, a), lane)
            }
            Kind::Halved(a, count) => {
                let op = if self.graph[a].range.0 >= 0 {
                    Binary::UShr
                } else {
                    Binary::SShr
                };
                let a = self.part(a, width, part)?;
                self.with(op, a, count.min(8 * width - 1).into())
            }
            Kind::Shift(op, a, count, _) => {
                let count = (self.mining.evolution).place(self.editor, self.mining.before, count);
                let a = self.part(a, width, part)?;
                self.emit(Op::Binary(op, a, count), lane)
            }
            Kind::Wrap(a, bytes, sign) => {
                let a = self.part(a, width, part)?;
                self.normalise(a, width, bytes, sign)
            }
            Kind::Compare(op, a, b) => {
                let (_, sign) = self.widths.ordering(op == Compare::ULt, a, b);
                let (mut a, mut b) = both(self, a, b)?;
                // The machine compares only with signs.
                if sign == Sign::Unsigned && op != Compare::Eq {
                    [a, b] = [a, b].map(|it| self.with(Binary::Xor, it, -1 << (8 * width - 1)));
                }
                self.emit(
                    Op::Compare(if op == Compare::ULt { Compare::SLt } else { op }, a, b),
                    lane,
                )
            }
            Kind::Select(mask, a, b) => {
                let (mask, (a, b)) = (self.part(mask, width, part)?, both(self, a, b)?);
                let difference = self.binary(Binary::Xor, a, b);
                let change = self.binary(Binary::And, difference, mask);
                self.binary(Binary::Xor, change, b)
            }
            Kind::Extreme(op, a, b) => {
                let (_, mut sign) =
                    self.widths
                        .ordering(matches!(op, Packed::UMin | Packed::UMax), a, b);
                if width == 1
                    && [a, b]
                        .iter()
                        .all(|&it| self.graph.fits(it, 1, Sign::Unsigned))
                {
                    sign = Sign::Unsigned;
                }
                let (a, b) = both(self, a, b)?;
                self.extreme(op, sign, a, b)
            }
            Kind::Saturate(a, _, sign) => {
                let (low, high) = (
                    self.part(a, 2 * width, 2 * part)?,
                    self.part(a, 2 * width, 2 * part + 1)?,
                );
                self.packed(
                    if sign == Sign::Signed {
                        Packed::SNarrow
                    } else {
                        Packed::UNarrow
                    },
                    low,
                    high,
                )
            }
            Kind::Mean(a, b, _) => {
                let (a, b) = both(self, a, b)?;
                self.packed(Packed::UAverage, a, b)
            }
            Kind::Abs(a) => {
                let (a, zero) = (self.part(a, width, part)?, self.constant(0, lane));
                let sign = self.emit(Op::Compare(Compare::SLt, a, zero), lane);
                let flipped = self.binary(Binary::Xor, a, sign);
                self.binary(Binary::Sub, flipped, sign)
            }
            Kind::Bits(a) => {
                let a = self.part(a, width, part)?;
                self.cast(a, lane)
            }
            Kind::Convert(inst, a) => self.convert(inst, a, lane, part)?,
        })
    }

    /// Whether a product is of two unsigned 32-bit numbers, and is no shift.
    fn are_halves(&self, a: Id, b: Id) -> bool {
        let is_shift = (self.graph.as_number(b)).is_some_and(|it| (it as u64).is_power_of_two());
        !is_shift
            && [a, b]
                .iter()
                .all(|&it| self.graph.fits(it, 4, Sign::Unsigned))
    }

    /// The factors of a product of two 16-bit numbers that needs more bits itself.
    fn short_factors(&self, id: Id) -> Option<[Id; 2]> {
        let Kind::Binary(Binary::Mul, a, b) = self.graph[id].kind else {
            return None;
        };
        let is_shift = (self.graph.as_number(b)).is_some_and(|it| (it as u64).is_power_of_two());
        let are_short = [a, b]
            .iter()
            .all(|&it| self.graph.fits(it, 2, Sign::Signed));
        (are_short && !is_shift && self.widths.whole(id) > 2).then_some([a, b])
    }

    /// One such product, or the sum of two, in lanes of 4 bytes.
    fn sum_of_products(&mut self, id: Id, part: u32) -> Option<Value> {
        let (first, second) = match self.graph[id].kind {
            Kind::Binary(Binary::Add, a, b) if self.graph.floor <= 2 => {
                (self.short_factors(a)?, Some(self.short_factors(b)?))
            }
            _ => (self.short_factors(id)?, None),
        };
        let mut sides = [Value(0); 2];
        for (index, side) in sides.iter_mut().enumerate() {
            let pairs = if self.graph.floor <= 2 {
                let low = self.part(first[index], 2, part / 2)?;
                let high = match second {
                    Some(second) => self.part(second[index], 2, part / 2)?,
                    None => self.constant(0, Lane::I16),
                };
                self.interleave(low, high, part % 2, 2)
            } else {
                // The high halves must have a product of zero.
                let whole = self.part(first[index], 4, part)?;
                let is_clear = index == 0 || first.iter().any(|&it| self.graph[it].range.0 >= 0);
                self.normalise(whole, 4, if is_clear { 4 } else { 2 }, Sign::Unsigned)
            };
            *side = self.cast(pairs, Lane::I16);
        }
        Some(self.packed(Packed::MultiplyPairs, sides[0], sides[1]))
    }

    /// A conversion to or from floats, lane by lane unless it is between `I32` and `F32`.
    fn convert(&mut self, inst: Value, a: Id, lane: Lane, part: u32) -> Option<Value> {
        let op @ Op::Convert(kind, operand) = self.editor.op(inst) else {
            return None;
        };
        let (from, to) = (self.editor.size(operand), self.editor.size(inst));
        let is_signed = |this: &Self| {
            this.graph[a].float.is_none()
                && this.graph.fits(a, 4, Sign::Signed)
                && (kind == Convert::SignedToFloat || this.graph[a].range.0 >= 0)
        };
        (to == lane.scalar().size().get() as u32).then_some(())?;
        if lane == Lane::F32 && is_signed(self) {
            let a = self.part(a, 4, part)?;
            return Some(self.emit(Op::Convert(Convert::SignedToFloat, a), lane));
        } else if self.graph[a].float == Some(Scalar::F32)
            && lane == Lane::I32
            && kind == Convert::FloatToSigned
        {
            let a = self.part(a, 4, part)?;
            return Some(self.emit(applied(op, a), lane));
        }
        if lane == Lane::F64
            && (is_signed(self)
                || self.graph[a].float == Some(Scalar::F32) && self.graph.floor <= 4)
        {
            let half = self.half(a, part)?;
            return Some(self.packed(Packed::LowToDoubles, half, half));
        } else if lane == Lane::F32 && self.graph[a].float == Some(Scalar::F64) {
            let (low, high) = (self.part(a, 8, 2 * part)?, self.part(a, 8, 2 * part + 1)?);
            return Some(self.packed(Packed::DoublesToFloats, low, high));
        }
        (from >= self.graph.floor).then_some(())?;
        self.assemble(lane, |this, index| {
            let iteration = part * (VECTOR / to) + u32::from(index);
            let vector = this.part(a, from, iteration / (VECTOR / from))?;
            let scalar = this.extract(vector, iteration % (VECTOR / from));
            Some(
                this.editor
                    .emit(this.at, applied(op, scalar), lane.scalar()),
            )
        })
    }

    /// The two 4-byte lanes of a node that belong to one part of 8-byte lanes, at the start of a vector.
    fn half(&mut self, id: Id, part: u32) -> Option<Value> {
        if self.graph.floor > 4 {
            let wide = self.part(id, 8, part)?;
            return Some(self.quads(0b10_00_10_00, wide, wide, Lane::I32));
        }
        let whole = self.part(id, 4, part / 2)?;
        Some(match part % 2 {
            0 => whole,
            _ => self.quads(0b11_10_11_10, whole, whole, self.lane(whole)),
        })
    }

    fn counter(&mut self, parameter: Value, width: u32, part: u32) -> Option<Value> {
        let (ty, lane) = (self.editor.ty(parameter), integers(width));
        (ty == lane.scalar()).then_some(())?;
        if !self.counters.iter().any(|it| it.0 == parameter) {
            let change = self.mining.evolution.of(self.editor, parameter)?;
            let first = self.in_setup(|this| {
                this.assemble(lane, |this, index| {
                    let iteration = (this.editor).emit_with(
                        this.at,
                        Binary::Add,
                        this.mining.done,
                        index.into(),
                    );
                    Some(
                        this.mining
                            .value_in(this.editor, this.at, &change, ty, iteration),
                    )
                })
            })?;
            let step = (self.mining.evolution).place_sum(
                self.editor,
                self.mining.before,
                &change.step,
                ty,
            );
            self.counters.push((
                parameter,
                [self.strip.add_parameter(self.editor, first), step],
            ));
        }
        let [lanes, step] = self.counters.iter().find(|it| it.0 == parameter)?.1;
        Some(self.advance(lanes, step, self.skipped + part * (VECTOR / width)))
    }

    /// A counter's lanes, some iterations later.
    fn advance(&mut self, lanes: Value, step: Value, iterations: u32) -> Value {
        if iterations == 0 {
            return lanes;
        }
        let change =
            (self.editor).emit_with(self.strip.setup, Binary::Mul, step, iterations.into());
        let change = self.splat(change);
        self.binary(Binary::Add, lanes, change)
    }
}

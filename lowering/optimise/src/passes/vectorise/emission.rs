//! Writes the vector instructions of a plan, as the body of a strip.
//!
//! Each part of a stored value is computed just before it is stored, so few vectors are live at once. A
//! load is made when it is first needed, or else before the next store.

use cxxlift_ir::{Binary, Compare, Convert, Lane, Op, Packed, Scalar, Value, Values};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Id, Kind, applied, is_within, limits};
use super::reductions::{Combination, Reduction};
use super::widths::Widths;
use super::{Plan, Store, VECTOR};
use crate::analysis::evolution::Sign;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::mask;
use crate::transform::lanes::reinterpret;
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

    fn emit(&mut self, op: Op, lane: Lane) -> Value {
        self.editor.emit(self.at, op, Scalar::Vector(lane))
    }

    fn lane(&self, vector: Value) -> Lane {
        match self.editor.ty(vector) {
            Scalar::Vector(lane) => lane,
            other => lane_of(other),
        }
    }

    fn cast(&mut self, vector: Value, lane: Lane) -> Value {
        reinterpret(self.editor, self.at, vector, Scalar::Vector(lane))
    }

    /// Writes some instructions before the strip.
    fn in_setup<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let at = std::mem::replace(&mut self.at, self.strip.setup);
        let result = write(self);
        self.at = at;
        result
    }

    fn splat(&mut self, scalar: Value) -> Value {
        self.in_setup(|this| this.emit(Op::Splat(scalar), lane_of(this.editor.ty(scalar))))
    }

    fn constant(&mut self, number: i64, lane: Lane) -> Value {
        let scalar = self
            .editor
            .constant(number as u64 & mask(lane.scalar()), lane.scalar());
        self.splat(scalar)
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let b = self.cast(b, self.lane(a));
        self.emit(Op::Binary(op, a, b), self.lane(a))
    }

    fn with(&mut self, op: Binary, a: Value, number: i64) -> Value {
        let b = match op {
            Binary::Shl | Binary::UShr | Binary::SShr => {
                self.editor.constant(number as u64, Scalar::I32)
            }
            _ => self.constant(number, self.lane(a)),
        };
        self.emit(Op::Binary(op, a, b), self.lane(a))
    }

    fn packed(&mut self, op: Packed, a: Value, b: Value) -> Value {
        let ty = op.result(self.lane(a)).expect("it exists for these lanes");
        self.editor.emit(self.at, Op::Packed(op, a, b), ty)
    }

    /// `Quads` of vectors of any lanes.
    fn quads(&mut self, picks: u8, a: Value, b: Value, result: Lane) -> Value {
        let [a, b] = [a, b].map(|it| self.cast(it, Lane::I32));
        let picked = self.packed(Packed::Quads(picks), a, b);
        self.cast(picked, result)
    }

    /// Builds a vector from the value of each lane.
    fn assemble(
        &mut self,
        lane: Lane,
        mut value: impl FnMut(&mut Self, u8) -> Option<Value>,
    ) -> Option<Value> {
        let first = value(self, 0)?;
        let mut vector = self.emit(Op::Splat(first), lane);
        for index in 1..(u64::from(VECTOR) / lane.scalar().size().get()) as u8 {
            let value = value(self, index)?;
            vector = self.emit(Op::InsertLane(vector, value, index), lane);
        }
        Some(vector)
    }

    fn extract(&mut self, vector: Value, index: u32) -> Value {
        (self.editor).emit(
            self.at,
            Op::ExtractLane(vector, index as u8),
            self.lane(vector).scalar(),
        )
    }

    /// The lanes in one half of a vector, at twice their width.
    fn extend(&mut self, vector: Value, half: u32, sign: Sign) -> Value {
        let (lane, width) = (
            self.lane(vector),
            self.lane(vector).scalar().size().get() as u32,
        );
        let zero = self.constant(0, lane);
        let high = match sign {
            Sign::Signed => self.emit(Op::Compare(Compare::SLt, vector, zero), lane),
            Sign::Unsigned => zero,
        };
        self.interleave(vector, high, half, width)
    }

    fn interleave(&mut self, low: Value, high: Value, half: u32, width: u32) -> Value {
        let both = self.packed(
            [Packed::InterleaveLow, Packed::InterleaveHigh][half as usize],
            low,
            high,
        );
        self.cast(both, integers(2 * width))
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

    /// Extends the low bytes of each lane over the rest of it.
    fn normalise(&mut self, vector: Value, width: u32, bytes: u32, sign: Sign) -> Value {
        let unused = 8 * (i64::from(width) - i64::from(bytes));
        match sign {
            _ if unused <= 0 => vector,
            Sign::Unsigned => self.with(Binary::And, vector, limits(bytes, sign).1 as i64),
            Sign::Signed => {
                let raised = self.with(Binary::Shl, vector, unused);
                self.with(Binary::SShr, raised, unused)
            }
        }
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

    fn extreme(&mut self, op: Packed, sign: Sign, a: Value, b: Value) -> Value {
        let op = match (op, sign) {
            (Packed::Min, Sign::Unsigned) => Packed::UMin,
            (Packed::Max, Sign::Unsigned) => Packed::UMax,
            _ => op,
        };
        self.packed(op, a, b)
    }

    fn multiply(&mut self, a: Value, factor: i64, width: u32) -> Value {
        let factor = factor as u64 & mask(integers(width).scalar());
        let near = [
            (factor.wrapping_sub(1), Binary::Add),
            (factor.wrapping_add(1), Binary::Sub),
        ];
        match near
            .into_iter()
            .find(|it| it.0.is_power_of_two() && it.0.ilog2() < 8 * width)
        {
            _ if factor.is_power_of_two() => self.with(Binary::Shl, a, factor.ilog2().into()),
            Some((power, op)) if width > 2 => {
                let shifted = self.with(Binary::Shl, a, power.ilog2().into());
                self.binary(op, shifted, a)
            }
            _ => self.with(Binary::Mul, a, factor as i64),
        }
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

    /// The address of an access, in one of the iterations of this copy.
    fn address(&mut self, index: usize, iteration: u32) -> Value {
        let iteration = (self.editor).emit_with(
            self.at,
            Binary::Add,
            self.strip.index,
            (self.skipped + iteration).into(),
        );
        let address = &self.plan.accesses.0[index].address;
        (self.mining).value_in(self.editor, self.at, address, Scalar::I64, iteration)
    }

    /// If the elements of one part of an access are adjacent, the address of the lowest, and whether they
    /// are in reverse.
    fn adjacent(&mut self, index: usize, part: u32) -> Option<(Value, bool)> {
        let access = &self.plan.accesses.0[index];
        let (step, lanes) = (
            access
                .step()
                .filter(|it| it.unsigned_abs() == u64::from(access.size()))?,
            VECTOR / access.size(),
        );
        Some((
            self.address(index, part * lanes + if step < 0 { lanes - 1 } else { 0 }),
            step < 0,
        ))
    }

    fn reverse(&mut self, vector: Value) -> Value {
        const BACKWARDS: u8 = 0b00_01_10_11;
        const SWAPPED: u8 = 0b01_00_11_10;
        let lane = self.lane(vector);
        match lane.scalar().size().get() {
            8 => return self.quads(SWAPPED, vector, vector, lane),
            4 => return self.quads(BACKWARDS, vector, vector, lane),
            _ => {}
        }
        let mut words = self.cast(vector, Lane::I16);
        if lane == Lane::I8 {
            let [up, down] = [Binary::Shl, Binary::UShr].map(|op| self.with(op, words, 8));
            words = self.binary(Binary::Or, up, down);
        }
        for op in [Packed::LowWords(BACKWARDS), Packed::HighWords(BACKWARDS)] {
            words = self.packed(op, words, words);
        }
        self.quads(SWAPPED, words, words, lane)
    }

    /// The even or the odd lanes of two vectors.
    fn every_other(&mut self, [a, b]: [Value; 2], is_odd: bool) -> Value {
        let (lane, width) = (self.lane(a), self.lane(a).scalar().size().get() as u32);
        match (width, is_odd) {
            (8, false) => self.packed(Packed::InterleaveLow, a, b),
            (8, true) => self.packed(Packed::InterleaveHigh, a, b),
            (4, false) => self.quads(0b10_00_10_00, a, b, lane),
            (4, true) => self.quads(0b11_01_11_01, a, b, lane),
            _ => {
                let (sign, shift, narrow) = match width {
                    1 => (Sign::Unsigned, Binary::UShr, Packed::UNarrow),
                    _ => (Sign::Signed, Binary::SShr, Packed::SNarrow),
                };
                let [a, b] = [a, b].map(|it| match (self.cast(it, integers(2 * width)), is_odd) {
                    (pairs, true) => self.with(shift, pairs, 8 * i64::from(width)),
                    (pairs, false) => self.normalise(pairs, 2 * width, width, sign),
                });
                self.packed(narrow, a, b)
            }
        }
    }

    /// Gives the next instructions the site of an access.
    fn locate(&mut self, index: usize) {
        self.at.site = self.editor.body.values[self.plan.accesses.0[index].inst].site;
    }

    fn load(&mut self, index: usize, part: u32) -> Option<Value> {
        if let Some(&known) = self.loads.get(&(index, part)) {
            return Some(known);
        }
        self.locate(index);
        let access = &self.plan.accesses.0[index];
        let (lane, first) = (lane_of(access.ty), part * (VECTOR / access.size()));
        let vector = match self.adjacent(index, part) {
            Some((address, is_reversed)) => {
                let vector = (self.editor).emit_load(self.at, address, 0, Scalar::Vector(lane));
                if is_reversed {
                    self.reverse(vector)
                } else {
                    vector
                }
            }
            None if let Some(is_odd) = self.plan.accesses.follows_neighbour(access) => {
                let (address, start) = (
                    self.address(index, first),
                    -i32::from(is_odd) * access.size() as i32,
                );
                let both = [0, VECTOR as i32].map(|it| {
                    (self.editor).emit_load(self.at, address, start + it, Scalar::Vector(lane))
                });
                self.every_other(both, is_odd)
            }
            None => self.assemble(lane, |this, lane| {
                let address = this.address(index, first + u32::from(lane));
                Some(this.editor.emit_load(this.at, address, 0, access.ty))
            })?,
        };
        self.loads.insert((index, part), vector);
        Some(vector)
    }

    /// Makes one store, or a pair.
    fn store(&mut self, stores: &[Store]) -> Option<()> {
        let (accesses, index) = (&self.plan.accesses.0, stores[0].index);
        let width = accesses[index].size();
        for part in 0..self.count(width) {
            let vectors = stores.iter().map(|it| self.part(it.value, width, part));
            let vectors: Values = vectors.collect::<Option<_>>()?;
            for &load in stores.iter().flat_map(|it| &it.loads) {
                (0..self.count(accesses[load].size()))
                    .try_for_each(|part| self.load(load, part).map(drop))?;
            }
            if let [first, second] = stores {
                let low = usize::from(accesses[first.index].follows(&accesses[second.index])?);
                self.locate(second.index);
                let address = self.address(stores[low].index, part * (VECTOR / width));
                for (offset, op) in [(0, Packed::InterleaveLow), (VECTOR, Packed::InterleaveHigh)] {
                    let both = self.packed(op, vectors[low], vectors[1 - low]);
                    self.editor
                        .emit_store(self.at, address, offset as i32, both);
                }
                continue;
            }
            let vector = vectors[0];
            self.locate(index);
            if let Some((address, is_reversed)) = self.adjacent(index, part) {
                let vector = if is_reversed {
                    self.reverse(vector)
                } else {
                    vector
                };
                self.editor.emit_store(self.at, address, 0, vector);
                continue;
            }
            for lane in 0..VECTOR / width {
                let (address, value) = (
                    self.address(index, part * (VECTOR / width) + lane),
                    self.extract(vector, lane),
                );
                self.editor.emit_store(self.at, address, 0, value);
            }
        }
        Some(())
    }

    fn combine(&mut self, combination: Combination, a: Value, b: Value) -> Value {
        match combination {
            Combination::Binary(op) => self.binary(op, a, b),
            Combination::Extreme(op, sign) => self.extreme(op, sign, a, b),
        }
    }

    /// Gives this copy its own results of a reduction, and gives their next value.
    fn accumulate(&mut self, reduction: &Reduction) -> Option<Value> {
        let width = reduction.ty.size().get() as u32;
        let mut all = match reduction.combination {
            Combination::Binary(Binary::Add) => self.addends(reduction.contribution, width)?,
            _ => (0..self.count(width))
                .map(|it| self.part(reduction.contribution, width, it))
                .collect::<Option<_>>()?,
        };
        let first = self.part(reduction.identity, width, 0)?;
        let results = self.strip.add_parameter(self.editor, first);
        all.push(results);
        let next = all
            .into_iter()
            .reduce(|a, b| self.combine(reduction.combination, b, a))?;
        self.strip.pass(self.editor, results, next);
        Some(next)
    }

    /// Vectors of some width whose lanes add up to those of a node. They are added while they are narrow,
    /// as far as their range allows.
    fn addends(&mut self, id: Id, wanted: u32) -> Option<Vec<Value>> {
        let (mut width, mut range) = (self.widths.whole(id).min(wanted), self.graph[id].range);
        let mut all = Vec::new();
        match self
            .short_factors(id)
            .filter(|_| self.graph.floor <= 2 && wanted >= 4)
        {
            Some([a, b])
                if wanted == 4
                    || is_within((2 * range.0, 2 * range.1), limits(4, Sign::Signed)) =>
            {
                for part in 0..self.count(2) {
                    let (a, b) = (self.part(a, 2, part)?, self.part(b, 2, part)?);
                    all.push(self.packed(Packed::MultiplyPairs, a, b));
                }
                (width, range) = (4, (2 * range.0, 2 * range.1));
            }
            _ => (0..self.count(width))
                .try_for_each(|part| self.part(id, width, part).map(|it| all.push(it)))?,
        }
        while width < wanted {
            let sign = if range.0 >= 0 {
                Sign::Unsigned
            } else {
                Sign::Signed
            };
            let doubled = (2 * range.0, 2 * range.1);
            if all.len() > 1 && is_within(doubled, limits(width, sign)) {
                all = all
                    .chunks(2)
                    .map(|it| self.binary(Binary::Add, it[0], it[1]))
                    .collect();
                range = doubled;
            } else if width == 2 && is_within(range, limits(2, Sign::Signed)) {
                let ones = self.constant(1, Lane::I16);
                all = all
                    .into_iter()
                    .map(|it| self.packed(Packed::MultiplyPairs, it, ones))
                    .collect();
                (width, range) = (4, doubled);
            } else {
                all = all
                    .into_iter()
                    .flat_map(|it| [0, 1].map(|half| self.extend(it, half, sign)))
                    .collect();
                width *= 2;
            }
        }
        Some(all)
    }

    /// Combines all the lanes of a reduction's results, and its value before the strip.
    fn conclude(
        &mut self,
        reduction: &Reduction,
        totals: Vec<Value>,
        before: Value,
    ) -> Option<Value> {
        let (how, lane) = (reduction.combination, lane_of(reduction.ty));
        let mut all = totals.into_iter().reduce(|a, b| self.combine(how, a, b))?;
        // The first lane gets the result of twice as many at each step.
        for bytes in [8, 4, 2, 1]
            .into_iter()
            .filter(|&it| it >= reduction.ty.size().get())
        {
            let others = match bytes {
                8 => self.quads(0b11_10_11_10, all, all, lane),
                4 => self.quads(0b01_01_01_01, all, all, lane),
                _ => {
                    let words = self.cast(all, Lane::I32);
                    self.with(Binary::UShr, words, 8 * bytes as i64)
                }
            };
            let others = self.cast(others, lane);
            all = self.combine(how, all, others);
        }
        let (ty, total) = (reduction.ty, self.extract(all, 0));
        let op = match how {
            Combination::Binary(op) => Op::Binary(op, before, total),
            Combination::Extreme(op, sign) => {
                let (low, high) = if op == Packed::Min {
                    (total, before)
                } else {
                    (before, total)
                };
                let wins =
                    (self.editor).emit(self.at, Op::Compare(sign.less(), low, high), Scalar::I8);
                Op::Select(wins, total, before)
            }
        };
        Some(self.editor.emit(self.at, op, ty))
    }
}

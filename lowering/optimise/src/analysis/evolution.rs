//! How the integers of one inner loop change from each iteration to the next.
//!
//! A value is *invariant* if it is the same in every iteration, and could be computed before the loop. It
//! is [`Affine`] if it grows by an invariant step. Extending an affine integer keeps it affine only if it
//! never wraps. That may be promised, or follow from the loop's test, or be left for a check at run time.
//!
//! The terms of the answers need not exist before the loop. [`Evolution::place`] computes them there.

use cxxlift_ir::{Access, Binary, Compare, Convert, Op, Scalar, Unary, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::conditions::{Question, Statement};
use crate::analysis::inner_loops::{InnerLoop, InnerLoops, edge_of};
use crate::analysis::sums::{Affine, Sum};
use crate::editor::{Cursor, Editor, is_pure};
use crate::transform::fold::evaluate::{is_word, mask, signed, width};

/// How deep an expression is followed, and how many terms it may have.
const DEPTH: u32 = 24;
const TERMS: usize = 8;
/// The largest step of a value that is only assumed not to wrap.
pub(crate) const ASSUMED_STEP: u64 = 1 << 24;
/// An `I64` that starts and ends within so many bits has not wrapped.
const ASSUMED_BITS: u32 = 62;

/// How an integer's bits are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub fn of(extension: Convert) -> Option<Self> {
        match extension {
            Convert::SignExtend => Some(Self::Signed),
            Convert::ZeroExtend => Some(Self::Unsigned),
            _ => None,
        }
    }

    pub fn extension(self) -> Convert {
        match self {
            Self::Signed => Convert::SignExtend,
            Self::Unsigned => Convert::ZeroExtend,
        }
    }

    pub fn less(self) -> Compare {
        match self {
            Self::Signed => Compare::SLt,
            Self::Unsigned => Compare::ULt,
        }
    }

    /// The least and the greatest number of so many bits.
    pub fn limits(self, bits: u32) -> (i128, i128) {
        match self {
            Self::Signed => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
            Self::Unsigned => (0, (1 << bits) - 1),
        }
    }

    pub fn read(self, bits: u64, ty: Scalar) -> i128 {
        match self {
            Self::Signed => signed(bits, ty).into(),
            Self::Unsigned => (bits & mask(ty)).into(),
        }
    }
}

/// That an affine `I64` stays within the limits of a narrower type.
pub(crate) struct Assumption {
    pub value: Affine,
    pub limits: (i128, i128),
}

pub(crate) struct Evolution<'a> {
    pub loops: &'a InnerLoops,
    pub each: &'a InnerLoop,
    /// What the answers so far rest on. With `None`, as at first, nothing is assumed.
    pub assumptions: Option<Vec<Assumption>>,
    /// Loads that count as invariant if their addresses are.
    pub steady_loads: FxHashSet<Value>,
    invariants: FxHashMap<Value, bool>,
    /// For a value as it is, and for its extensions to 64 bits.
    known: FxHashMap<(Value, Option<Sign>), Option<Affine>>,
    /// Terms that are in no block.
    made: FxHashMap<(Op, Scalar), Value>,
    unplaced: FxHashSet<Value>,
    placed: FxHashMap<Value, Value>,
    depth: u32,
}

impl<'a> Evolution<'a> {
    pub fn new(loops: &'a InnerLoops, each: &'a InnerLoop) -> Self {
        Self {
            loops,
            each,
            assumptions: None,
            steady_loads: FxHashSet::default(),
            invariants: FxHashMap::default(),
            known: FxHashMap::default(),
            made: FxHashMap::default(),
            unplaced: FxHashSet::default(),
            placed: FxHashMap::default(),
            depth: 0,
        }
    }

    pub fn is_inside(&self, value: Value) -> bool {
        self.loops.home(self.each, value).is_some()
    }

    pub fn is_invariant(&mut self, editor: &Editor, value: Value) -> bool {
        if !self.is_inside(value) {
            return true;
        } else if let Some(&known) = self.invariants.get(&value) {
            return known;
        }
        let mut holds = self.depth < DEPTH
            && match editor.op(value) {
                Op::Load { access, .. } => {
                    matches!(access, Access::Plain | Access::Invariant)
                        && self.steady_loads.contains(&value)
                }
                // These may trap, or need instructions that a test in the loop has found.
                Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem, _, b) => {
                    is_word(editor.ty(b))
                        && (editor.bits(b)).is_some_and(|it| signed(it, editor.ty(b)) > 0)
                }
                Op::Snippet(..) => false,
                op => is_pure(op),
            };
        self.depth += 1;
        (editor.body).operands(value, |it| holds = holds && self.is_invariant(editor, it));
        self.depth -= 1;
        self.invariants.insert(value, holds);
        holds
    }

    /// What a parameter of the header gets on entry, and from the only latch.
    pub fn incoming(&self, editor: &Editor, parameter: Value) -> Option<(Value, Value)> {
        let parameters = &editor.body.blocks[self.each.header()].parameters;
        let position = parameters.iter().position(|&it| it == parameter)?;
        let edges = [self.each.entry, self.each.latch?];
        Some(
            edges
                .map(|it| edge_of(editor.body, it).arguments[position])
                .into(),
        )
    }

    /// How an integer of up to 64 bits changes, in its own type.
    pub fn of(&mut self, editor: &mut Editor, value: Value) -> Option<Affine> {
        self.ask(editor, value, None)
    }

    /// How the extension of a narrower integer to 64 bits changes.
    pub fn extended(&mut self, editor: &mut Editor, value: Value, sign: Sign) -> Option<Affine> {
        self.ask(editor, value, Some(sign))
    }

    /// How an integer changes as a number, which a signed `I64` holds without wrapping.
    pub fn as_number(&mut self, editor: &mut Editor, value: Value, sign: Sign) -> Option<Affine> {
        if editor.ty(value) != Scalar::I64 {
            return self.extended(editor, value, sign);
        }
        let change = self.of(editor, value)?;
        change
            .step
            .as_number()
            .filter(|it| it.unsigned_abs() <= ASSUMED_STEP)?;
        let (value, limits) = (change.clone(), sign.limits(ASSUMED_BITS));
        self.assumptions
            .as_mut()?
            .push(Assumption { value, limits });
        Some(change)
    }

    /// How the address of a load or a store changes.
    pub fn address(&mut self, editor: &mut Editor, access: Value) -> Option<Affine> {
        let (Op::Load {
            address, offset, ..
        }
        | Op::Store {
            address, offset, ..
        }) = editor.op(access)
        else {
            return None;
        };
        let offset = Affine::from(Sum::number(offset.into()));
        Some(self.of(editor, address)?.plus(&offset, 1))
    }

    fn ask(&mut self, editor: &mut Editor, value: Value, sign: Option<Sign>) -> Option<Affine> {
        if let Some(known) = self.known.get(&(value, sign)) {
            return known.clone();
        } else if self.depth >= DEPTH || !is_word(editor.ty(value)) {
            return None;
        }
        self.depth += 1;
        let ty = sign.map_or(editor.ty(value), |_| Scalar::I64);
        let found = self.take_apart(editor, value, sign);
        let found = found.filter(|it| it.start.terms.len().max(it.step.terms.len()) <= TERMS);
        let found = found.or_else(|| self.take_whole(editor, value, sign));
        let found = found.map(|it| it.map(|sum| sum.clone().within(ty)));
        self.depth -= 1;
        self.known.insert((value, sign), found.clone());
        found
    }

    /// Follows an operation to its operands.
    fn take_apart(
        &mut self,
        editor: &mut Editor,
        value: Value,
        sign: Option<Sign>,
    ) -> Option<Affine> {
        let (inst, ty) = (editor.body.values[value], editor.ty(value));
        let displaced = |base: Value, by: i64| Some(Sum::of(base).plus(&Sum::number(by), 1).into());
        let distributes = sign.is_none() || sign == Some(Sign::Signed) && inst.promises.is_exact;
        // What has been computed before the loop is not computed again, but for a constant distance.
        let is_open = self.is_inside(value);
        match inst.op {
            // The operands of another loop's value may not be at hand after that loop.
            _ if !is_open && self.loops.define(value) => None,
            Op::Const(bits) => {
                Some(Sum::number(sign.unwrap_or(Sign::Signed).read(bits, ty) as i64).into())
            }
            Op::Slot(slot, offset) => {
                displaced(editor.floating(Op::Slot(slot, 0), ty), offset.into())
            }
            Op::Symbol(id, offset) => displaced(editor.floating(Op::Symbol(id, 0), ty), offset),
            Op::Parameter if is_open => self.counter(editor, value, sign),
            Op::Binary(op, a, b)
                if distributes && (is_open || op == Binary::Add && editor.bits(b).is_some()) =>
            {
                let x = self.ask(editor, a, sign)?;
                match op {
                    Binary::Add => Some(x.plus(&self.ask(editor, b, sign)?, 1)),
                    Binary::Sub => Some(x.plus(&self.ask(editor, b, sign)?, -1)),
                    Binary::Shl => Some(x.times(1 << (editor.bits(b)? % u64::from(width(ty))))),
                    Binary::Mul => {
                        let y = self.ask(editor, b, sign)?;
                        self.product(editor, x, y, sign.map_or(ty, |_| Scalar::I64))
                    }
                    _ => None,
                }
            }
            Op::Unary(op @ (Unary::Neg | Unary::Not), a) if is_open && sign.is_none() => {
                let less = Affine::from(Sum::number(-i64::from(op == Unary::Not)));
                Some(less.plus(&self.of(editor, a)?, -1))
            }
            Op::Convert(Convert::Truncate, a) if is_open && sign.is_none() => {
                let whole = self.of(editor, a)?;
                Some(self.converted(editor, &whole, Convert::Truncate, ty))
            }
            Op::Convert(op, a) => {
                // A sign that has been extended does not read alike as an unsigned number.
                let inner = Sign::of(op)
                    .filter(|&it| (it, sign) != (Sign::Signed, Some(Sign::Unsigned)))?;
                let wide = self.extended(editor, a, inner)?;
                Some(match sign.is_some() || ty == Scalar::I64 {
                    true => wide,
                    false => self.converted(editor, &wide, Convert::Truncate, ty),
                })
            }
            _ => None,
        }
    }

    /// Takes a value as a term, or else assumes that it does not wrap.
    fn take_whole(
        &mut self,
        editor: &mut Editor,
        value: Value,
        sign: Option<Sign>,
    ) -> Option<Affine> {
        if self.is_invariant(editor, value) {
            let extend =
                |sign: Sign| self.make(editor, Op::Convert(sign.extension(), value), Scalar::I64);
            return Some(Sum::of(sign.map_or(value, extend)).into());
        }
        let sign = sign.filter(|_| self.assumptions.is_some())?;
        let narrow = self.of(editor, value)?;
        narrow
            .step
            .as_number()
            .filter(|it| it.unsigned_abs() <= ASSUMED_STEP)?;
        // This has the same low bits. So it is the extension, as long as it is within the limits.
        let wide = self.converted(editor, &narrow, sign.extension(), Scalar::I64);
        let (limits, value) = (sign.limits(width(editor.ty(value))), wide.clone());
        self.assumptions
            .as_mut()?
            .push(Assumption { value, limits });
        Some(wide)
    }

    /// A parameter of the header to which each iteration adds the same.
    fn counter(
        &mut self,
        editor: &mut Editor,
        parameter: Value,
        sign: Option<Sign>,
    ) -> Option<Affine> {
        let (first, next) = self.incoming(editor, parameter)?;
        // It may only be what another was one iteration earlier, as rotating a loop can leave it.
        if next != parameter && self.incoming(editor, next).is_some() {
            let Affine {
                start: second,
                step,
            } = self.ask(editor, next, sign)?;
            let start = self.ask(editor, first, sign)?.start;
            return (second.beyond(&start.clone().plus(&step, 1))? == 0)
                .then_some(Affine { start, step });
        }
        let (mut value, mut step) = (next, Sum::default());
        for _ in 0..DEPTH {
            if value == parameter {
                let start = self.ask(editor, first, sign)?.start;
                return Some(Affine { start, step });
            }
            let (rest, change, factor) = match editor.op(value) {
                Op::Binary(Binary::Add, a, b) if self.is_invariant(editor, a) => (b, a, 1),
                Op::Binary(Binary::Add, a, b) => (a, b, 1),
                Op::Binary(Binary::Sub, a, b) => (a, b, -1),
                _ => return None,
            };
            let cannot_wrap = sign.is_none_or(|sign| {
                sign == Sign::Signed && editor.body.values[value].promises.is_exact
                    || (value, rest) == (next, parameter)
                        && self.is_bounded(editor, parameter, sign)
            });
            if !cannot_wrap || !self.is_invariant(editor, change) {
                return None;
            }
            step = step.plus(
                &self.ask(editor, change, sign.map(|_| Sign::Signed))?.start,
                factor,
            );
            value = rest;
        }
        None
    }

    /// Whether a counter goes up by one, and only while it is less than something.
    fn is_bounded(&self, editor: &Editor, counter: Value, sign: Sign) -> bool {
        let (Some((first, next)), Some(latch)) = (self.incoming(editor, counter), self.each.latch)
        else {
            return false;
        };
        let bounds = |statement: Option<Statement>, value: Value| matches!(statement, Some((Question::Holds(op, a, _), true)) if op == sign.less() && a == value);
        let (ty, header) = (editor.ty(counter), self.each.header());
        let edges = (0..).zip(&editor.body.blocks[header].edges);
        let mut staying = edges.filter(|it| self.each.blocks.contains(&it.1.to));
        let starts_below = (editor.bits(first))
            .is_some_and(|it| sign.read(it, ty) < sign.limits(width(ty)).1)
            || self.each.guards.iter().any(|&it| bounds(Some(it), first));
        matches!(editor.op(next), Op::Binary(Binary::Add, _, one) if editor.bits(one) == Some(1))
            && (staying.all(|it| bounds(editor.statement_on_edge(header, it.0), counter))
                || starts_below && bounds(editor.statement_on_edge(latch.from, latch.edge), next))
    }

    fn product(&mut self, editor: &mut Editor, x: Affine, y: Affine, ty: Scalar) -> Option<Affine> {
        let (x, factor) = match (x.step.is_zero(), y.step.is_zero()) {
            (_, true) => (x, y.start),
            (true, _) => (y, x.start),
            _ => return None,
        };
        Some(x.map(|sum| {
            let mut total = Sum::default().plus(&factor, sum.constant);
            for &(a, outer) in &sum.terms {
                total = total.plus(&Sum::of(a), outer.wrapping_mul(factor.constant));
                for &(b, inner) in &factor.terms {
                    let term = self.make(editor, Op::Binary(Binary::Mul, a.min(b), a.max(b)), ty);
                    total = total.plus(&Sum::of(term), outer.wrapping_mul(inner));
                }
            }
            total
        }))
    }

    /// The same with each term converted.
    fn converted(
        &mut self,
        editor: &mut Editor,
        value: &Affine,
        op: Convert,
        ty: Scalar,
    ) -> Affine {
        value.map(|sum| {
            let mut sum = sum.clone();
            (sum.terms.iter_mut())
                .for_each(|it| it.0 = self.make(editor, Op::Convert(op, it.0), ty));
            sum
        })
    }

    fn make(&mut self, editor: &mut Editor, op: Op, ty: Scalar) -> Value {
        let made = *(self.made.entry((op, ty))).or_insert_with(|| editor.body.add_value(op, ty));
        self.unplaced.insert(made);
        made
    }

    /// Computes an invariant value before the loop, unless that has been done. So each `at` must be
    /// dominated by the earlier ones.
    pub fn place(&mut self, editor: &mut Editor, at: Cursor, value: Value) -> Value {
        if !self.is_inside(value) && !self.unplaced.contains(&value) {
            return value;
        } else if let Some(&placed) = self.placed.get(&value) {
            return placed;
        }
        let mut op = editor.op(value);
        op.operands_mut(|operand| *operand = self.place(editor, at, *operand));
        let placed = editor.emit(at, op, editor.ty(value));
        self.placed.insert(value, placed);
        placed
    }

    /// The same for a sum.
    pub fn place_sum(&mut self, editor: &mut Editor, at: Cursor, sum: &Sum, ty: Scalar) -> Value {
        let mut total = None;
        for &(term, multiple) in &sum.terms {
            let (op, multiple) = match total {
                Some(_) if multiple < 0 => (Binary::Sub, multiple.wrapping_neg()),
                _ => (Binary::Add, multiple),
            };
            let term = self.place(editor, at, term);
            let term = editor.emit_with(at, Binary::Mul, term, multiple);
            total = Some(total.map_or(term, |it| editor.emit(at, Op::Binary(op, it, term), ty)));
        }
        match total {
            Some(total) => editor.emit_with(at, Binary::Add, total, sum.constant),
            None => editor.constant(sum.constant as u64 & mask(ty), ty),
        }
    }
}

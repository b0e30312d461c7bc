//! The rules for tests of a value that only says how two others are ordered, as that of `<=>` does.
//!
//! Such a value is computed for each way in which the two may be ordered. The test then becomes the one
//! comparison that holds in the same cases.

use cxxlift_ir::{BlockId, Compare, Op, Scalar, Value};

use super::Combiner;
use crate::analysis::loops::closes_cycle;
use crate::editor::Cursor;
use crate::transform::fold::evaluate::{self, is_word};

/// How deep an expression is followed.
const DEPTH: u32 = 5;
/// The most edges into a block that each get a comparison, and the most such blocks in a row.
const EDGES: usize = 6;
const JOINS: u32 = 3;

/// The cases, as bits of a set.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// Two values, and the comparison that says whether the first is less. That stays unknown while they
/// have only been tested for equality.
#[derive(Clone, Copy)]
struct Pair(Value, Value, Option<Compare>);

/// The cases in which a comparison holds, and its form that means "less".
fn cases(op: Compare) -> (u8, Option<Compare>) {
    match op {
        Compare::Eq => (EQUAL, None),
        Compare::Ne => (LESS | GREATER, None),
        Compare::SLt | Compare::ULt | Compare::FLt => (LESS, Some(op)),
        Compare::SLe => (LESS | EQUAL, Some(Compare::SLt)),
        Compare::ULe => (LESS | EQUAL, Some(Compare::ULt)),
        Compare::FLe => (LESS | EQUAL, Some(Compare::FLt)),
        Compare::FEq => (EQUAL, Some(Compare::FLt)),
        Compare::FNe => (LESS | GREATER | UNORDERED, Some(Compare::FLt)),
        Compare::FUnordered => (UNORDERED, Some(Compare::FLt)),
    }
}

/// The same cases for the operands in reverse order.
fn mirrored(set: u8) -> u8 {
    set & (EQUAL | UNORDERED) | (set & LESS) << 2 | (set & GREATER) >> 2
}

/// Applies an operation in each of the four cases.
fn each(of: impl Fn(usize) -> Option<u64>) -> Option<[u64; 4]> {
    Some([of(0)?, of(1)?, of(2)?, of(3)?])
}

impl Combiner<'_, '_> {
    /// What a word is in each case, if it depends on nothing but the order of one pair.
    fn by_case(&self, value: Value, pair: &mut Option<Pair>, depth: u32) -> Option<[u64; 4]> {
        let ty = Some(self.ty(value)).filter(|&ty| is_word(ty))?;
        let mut of = |operand| self.by_case(operand, pair, depth.checked_sub(1)?);
        match self.op(value) {
            Op::Const(bits) => Some([bits; 4]),
            Op::Convert(op, a) => {
                let x = of(a)?;
                each(|at| evaluate::convert(op, x[at], self.ty(a), ty))
            }
            Op::Binary(op, a, b) => {
                let (x, y) = (of(a)?, of(b)?);
                each(|at| evaluate::binary(op, x[at], y[at], ty))
            }
            Op::Select(test, a, b) => {
                let (test, x, y) = (of(test)?, of(a)?, of(b)?);
                each(|at| Some(if test[at] != 0 { x[at] } else { y[at] }))
            }
            Op::Compare(op, a, b) => {
                let (set, less) = cases(op);
                let Pair(x, y, known) = pair.get_or_insert(Pair(a, b, less));
                *known = known.or(less);
                let set = match (a, b) {
                    _ if less.is_some() && less != *known => return None,
                    same if same == (*x, *y) => set,
                    reversed if reversed == (*y, *x) => mirrored(set),
                    _ => return None,
                };
                each(|at| Some(u64::from(set >> at & 1)))
            }
            _ => None,
        }
    }

    pub(super) fn ordering(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        use Compare::{Eq, FEq, FLe, FLt, FNe, FUnordered, Ne, SLe, SLt, ULe, ULt};
        let mut pair = None;
        let left = self.by_case(a, &mut pair, DEPTH)?;
        let right = self.by_case(b, &mut pair, DEPTH)?;
        let Pair(x, y, less) = pair?;
        let holds =
            each(|at| evaluate::compare(op, left[at], right[at], self.ty(a)).map(u64::from))?;
        let (all, forms): (u8, &[Compare]) = match less {
            Some(FLt) => (15, &[FEq, FNe, FLt, FLe, FUnordered]),
            Some(SLt) => (7, &[Eq, Ne, SLt, SLe]),
            _ => (7, &[Eq, Ne, ULt, ULe]),
        };
        let set = (0..4).map(|at| (holds[at] as u8) << at).sum::<u8>() & all;
        if set == 0 || set == all {
            return Some(self.constant((set != 0).into(), Scalar::I8));
        }
        let mut orders = [(set, x, y), (mirrored(set), y, x)].into_iter();
        let (form, x, y) = orders.find_map(|(set, x, y)| {
            Some((*forms.iter().find(|&&form| cases(form).0 == set)?, x, y))
        })?;
        Some(self.compare(form, x, y))
    }

    /// The constant that a value is whenever a test is other than zero, or whenever it is zero, if both
    /// depend on the order of one pair.
    pub(super) fn implied(&self, test: Value, is_set: bool, value: Value) -> Option<u64> {
        if self.bits(value).is_some() {
            return None;
        }
        let mut pair = None;
        let tests = self.by_case(test, &mut pair, DEPTH)?;
        let values = self.by_case(value, &mut pair, DEPTH)?;
        let count = if pair?.2 == Some(Compare::FLt) { 4 } else { 3 };
        let mut possible = (0..count)
            .filter(|&at| (tests[at] != 0) == is_set)
            .map(|at| values[at]);
        possible
            .next()
            .filter(|&first| possible.all(|other| other == first))
    }

    /// Whether a value is an ordering that is more than a comparison, or a select that may give one.
    fn is_ordering(&self, value: Value, joins: u32) -> bool {
        match self.op(value) {
            Op::Select(..) | Op::Convert(..) if self.by_case(value, &mut None, DEPTH).is_some() => {
                true
            }
            Op::Select(_, a, b) if joins > 0 => {
                let [x, y] = [a, b].map(|it| self.is_ordering(it, joins - 1));
                x && (y || self.bits(b).is_some()) || y && self.bits(a).is_some()
            }
            _ => false,
        }
    }

    /// Compares both sides of a select with a constant, if they are orderings.
    pub(super) fn before_select(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let chosen = if self.bits(a).is_some() { b } else { a };
        self.bits(a).or(self.bits(b))?;
        let (Op::Select(test, first, second), true) =
            (self.op(chosen), self.is_ordering(chosen, JOINS))
        else {
            return None;
        };
        let [first, second] = [first, second].map(|side| {
            let [x, y] = [a, b].map(|it| if it == chosen { side } else { it });
            self.compare(op, x, y)
        });
        Some(self.select(test, first, second))
    }

    /// The position of a parameter of this block, if each edge passes a constant or an ordering, and some
    /// edge an ordering.
    fn joined_orderings(&self, value: Value, block: BlockId, joins: u32) -> Option<usize> {
        let (body, edges) = (&*self.editor.body, self.cfg.predecessors(block));
        if self.op(value) != Op::Parameter
            || edges.len() > EDGES
            || closes_cycle(self.cfg, block)
            || joins == 0
        {
            return None;
        }
        let mut parameters = body.blocks[block].parameters.iter();
        let position = parameters.position(|&it| it == value)?;
        let mut has_ordering = false;
        for edge in edges {
            let argument = body.blocks[edge.from].edges[edge.edge as usize].arguments[position];
            if self.bits(argument).is_some() {
                continue;
            }
            let is_ordering = self.is_ordering(argument, JOINS)
                || (self.joined_orderings(argument, edge.from, joins - 1)).is_some();
            if !is_ordering || self.editor.invoked(edge.from).is_some() {
                return None;
            }
            has_ordering = true;
        }
        has_ordering.then_some(position)
    }

    /// Compares a parameter with a constant on each edge that passes it, as the comparison of two tuples
    /// needs. The outcomes become a new parameter.
    pub(super) fn before_join(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let at = self.at;
        let parameter = if self.bits(a).is_some() { b } else { a };
        self.bits(a).or(self.bits(b))?;
        let position = self.joined_orderings(parameter, at.block, JOINS)?;
        for edge in self.cfg.predecessors(at.block) {
            let (block, index) = (edge.from, edge.edge as usize);
            let argument = self.editor.body.blocks[block].edges[index].arguments[position];
            let [x, y] = [a, b].map(|it| if it == parameter { argument } else { it });
            self.at = Cursor { block, ..at };
            let outcome = self.compare(op, x, y);
            let edge = &mut self.editor.body.blocks[block].edges[index];
            edge.arguments.push(outcome);
        }
        self.at = at;
        Some(self.editor.body.add_parameter(at.block, Scalar::I8))
    }
}

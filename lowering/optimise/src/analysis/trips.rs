//! Finds how many times an inner loop runs, as an expression that can be computed before it.
//!
//! The loop must end in a test of an affine integer against one that is
//! invariant or comes to meet it. The
//! count is right only under conditions, such as that the counter starts below its limit. They are tested
//! at run time, so nothing is assumed of a loop that would wrap or never end.

use cxxlift_ir::{Binary, Compare, Convert, Edge, Op, Scalar, Value};

use crate::analysis::conditions::Question;
use crate::analysis::evolution::{Evolution, Sign};
use crate::analysis::sums::Sum;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::{mask, width};

/// The largest step of a counter.
const STEP: u64 = 1 << 24;

/// While what the loop goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Differs,
    /// The counter has not reached its limit.
    Before(Sign),
    /// The counter has not passed its limit.
    Until(Sign),
}

pub(crate) struct Trips {
    /// The counter at the first test.
    start: Sum,
    step: i64,
    limit: Sum,
    /// Whether a part of the step is the limit's, which comes down to meet the counter.
    limit_moves: bool,
    ty: Scalar,
    test: Test,
    /// The edge by which the test leaves the loop. If there are others, the count is only the most.
    pub exit: Edge,
    pub has_other_exits: bool,
}

impl Trips {
    pub fn find(editor: &mut Editor, evolution: &mut Evolution) -> Option<Self> {
        let (each, latch) = (evolution.each, evolution.each.latch?);
        let edges = each
            .blocks
            .iter()
            .flat_map(|&id| &editor.body.blocks[id].edges);
        let (question, answer) = editor.statement_on_edge(latch.from, latch.edge)?;
        let exit = editor.body.blocks[latch.from].edges[1 - latch.edge as usize].clone();
        let has_other_exits = edges.filter(|it| !each.blocks.contains(&it.to)).count() > 1;
        (!each.blocks.contains(&exit.to)).then_some(())?;
        let order = |sign: Sign, a: Value, b: Value| match answer {
            true => (Test::Before(sign), a, b),
            false => (Test::Until(sign), b, a),
        };
        let (test, low, high) = match question {
            Question::IsZero(a) if !answer => (Test::Differs, a, editor.constant(0, editor.ty(a))),
            Question::Holds(Compare::Eq, a, b) if !answer => (Test::Differs, a, b),
            Question::Holds(Compare::SLt, a, b) => order(Sign::Signed, a, b),
            Question::Holds(Compare::ULt, a, b) => order(Sign::Unsigned, a, b),
            _ => return None,
        };
        let ty = editor.ty(low);
        let (low, high) = (evolution.of(editor, low)?, evolution.of(editor, high)?);
        let steps = (low.step.as_number()?, high.step.as_number()?);
        let (counter, step, limit) = match steps {
            (up @ 1.., down @ ..0) => (low, up.checked_sub(down)?, high),
            (0, 0) => return None,
            (step, 0) if step > 0 || test == Test::Differs => (low, step, high),
            (0, step) if step < 0 || test == Test::Differs => (high, step, low),
            _ => return None,
        };
        (step.unsigned_abs() <= STEP.min(mask(ty) / 4)).then_some(Self {
            start: counter.start,
            step,
            limit: limit.start,
            limit_moves: steps.0 != 0 && steps.1 != 0,
            ty,
            test,
            exit,
            has_other_exits,
        })
    }

    /// How far the counter is from its limit at the first test.
    fn distance(&self) -> Sum {
        let direction = self.step.signum();
        let distance = Sum::default().plus(&self.limit, direction);
        distance.plus(&self.start, -direction).within(self.ty)
    }

    /// About how many times the loop runs, if that is a constant.
    pub fn estimate(&self) -> Option<u64> {
        let distance = self.distance().as_number()? as u64 & mask(self.ty);
        Some((distance / self.step.unsigned_abs()).saturating_add(1))
    }

    /// Computes the count as an `I64`, and adds the conditions under which it is right. A count of 2^64
    /// comes out as 0.
    pub fn place(
        &self,
        editor: &mut Editor,
        evolution: &mut Evolution,
        at: Cursor,
        conditions: &mut Vec<Value>,
    ) -> Value {
        let (ty, step) = (self.ty, self.step.abs());
        let mut require = |editor: &mut Editor, op: Compare, a: Value, b: Value| {
            conditions.push(editor.emit(at, Op::Compare(op, a, b), Scalar::I8));
        };
        let mut distance = evolution.place_sum(editor, at, &self.distance(), ty);
        // The iterations that the quotient leaves out.
        let mut others = 1;
        match self.test {
            Test::Differs if step == 1 => {}
            Test::Differs => {
                let rest = editor.emit_with(at, Binary::URem, distance, step);
                let zero = editor.constant(0, ty);
                require(editor, Compare::Eq, rest, zero);
            }
            Test::Before(sign) | Test::Until(sign) => {
                let [start, limit] =
                    [&self.start, &self.limit].map(|it| evolution.place_sum(editor, at, it, ty));
                let is_strict = self.test == Test::Before(sign);
                let mut precedes = |editor: &mut Editor, a: Value, b: Value| match self.step > 0 {
                    true => require(editor, sign.less(), a, b),
                    false => require(editor, sign.less(), b, a),
                };
                precedes(editor, start, limit);
                // The last step may go this far beyond the limit, and must not wrap.
                let excess = i128::from(step) - i128::from(is_strict);
                if excess > 0 {
                    let (least, most) = sign.limits(width(ty));
                    let edge = if self.step > 0 {
                        most - excess + 1
                    } else {
                        least + excess - 1
                    };
                    let edge = editor.constant(edge as u64 & mask(ty), ty);
                    precedes(editor, limit, edge);
                }
                if self.limit_moves {
                    let edge = sign.limits(width(ty)).0 + excess - 1;
                    let edge = editor.constant(edge as u64 & mask(ty), ty);
                    precedes(editor, edge, start);
                }
                if !is_strict || step > 1 {
                    distance = editor.emit_with(at, Binary::Add, distance, -i64::from(is_strict));
                    others = 2;
                }
            }
        }
        let mut count = editor.emit_with(at, Binary::UDiv, distance, step);
        if ty != Scalar::I64 {
            count = editor.emit(at, Op::Convert(Convert::ZeroExtend, count), Scalar::I64);
        }
        editor.emit_with(at, Binary::Add, count, others)
    }
}

//! Puts the tests of branches in a normal form, so that a repeated test is recognised even when it is
//! spelt differently. For example, `a <= b` on integers is the answer "no" to the question `b < a`.

use cxxlift_ir::{BlockId, Case, Compare, Exit, Op, Value};

use crate::editor::Editor;
use crate::transform::fold::evaluate::is_word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    IsZero(Value),
    Holds(Compare, Value, Value),
}

/// A question and its answer.
pub(crate) type Statement = (Question, bool);

impl Editor<'_> {
    /// The statement that holds exactly when the integer `test` is not zero.
    pub fn statement(&self, test: Value) -> Statement {
        let Op::Compare(op, a, b) = self.op(test) else {
            return (Question::IsZero(test), false);
        };
        match op {
            Compare::Eq | Compare::Ne if self.bits(b) == Some(0) && is_word(self.ty(a)) => {
                (Question::IsZero(a), op == Compare::Eq)
            }
            Compare::Eq | Compare::Ne => {
                let question = Question::Holds(Compare::Eq, a.min(b), a.max(b));
                (question, op == Compare::Eq)
            }
            Compare::SLe => (Question::Holds(Compare::SLt, b, a), false),
            Compare::ULe => (Question::Holds(Compare::ULt, b, a), false),
            _ => (Question::Holds(op, a, b), true),
        }
    }

    /// The statement that holds when a block takes one of its edges, if the block ends in a branch.
    pub fn statement_on_edge(&self, from: BlockId, edge: u32) -> Option<Statement> {
        let Exit::Branch(test) = self.body.blocks[from].exit else {
            return None;
        };
        let (question, answer) = self.statement(test);
        Some((question, answer == (edge == 0)))
    }
}

/// The statement itself, and others that follow from it.
pub(crate) fn consequences(statement: Statement) -> impl Iterator<Item = Statement> {
    let denied = match statement {
        (Question::Holds(op @ (Compare::SLt | Compare::ULt), a, b), true) => {
            Some([(op, b, a), (Compare::Eq, a.min(b), a.max(b))])
        }
        _ => None,
    };
    let deny = |(op, a, b)| (Question::Holds(op, a, b), false);
    std::iter::once(statement).chain(denied.into_iter().flatten().map(deny))
}

/// The edge that a switch takes on a value.
pub(crate) fn switch_edge(cases: &[Case], bits: u64) -> usize {
    let case = cases.get(cases.partition_point(|case| case.high < bits));
    let case = case.filter(|case| case.low <= bits);
    case.map_or(0, |case| case.edge as usize)
}

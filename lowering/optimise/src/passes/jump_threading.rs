//! Jump threading: finds the edges on which the test that ends a small block is already decided.
//!
//! ```text
//! Before                            After
//! b0: Branch v0, b1, b2(0)          b0: Branch v0, b1, b4
//! b1: Jump b2(v1)                   b1: Branch v1, b3, b4
//! b2(v2): Branch v2, b3, b4
//! ```
//!
//! Such an edge gets its own copy of the block, without the test. An edge that passes a comparison to a
//! block that only branches on it gets a copy too. This is what turns `&&`, `||`, a returned `bool` and
//! a returned `std::optional` back into plain control flow.

use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{Block, Compare, Edge, Exit, Op, Value};

use crate::analysis::Analyses;
use crate::analysis::conditions::{Question, consequences, switch_edge};
use crate::analysis::loops::closes_cycle;
use crate::analysis::size::is_copyable;
use crate::editor::Editor;
use crate::transform::fold::evaluate;
use crate::transform::tail_duplication::{Request, TailDuplication};

/// The most instructions in a block that is copied.
const BLOCK_INSTS: usize = 6;
/// How many branches before an edge are searched for the answer to a test.
const EARLIER_BRANCHES: usize = 4;

/// Tells whether anything changed.
pub(crate) fn run(
    editor: &mut Editor,
    analyses: &mut Analyses,
    copier: &mut TailDuplication,
) -> bool {
    let requests = find(editor, analyses.cfg());
    copier.run(editor, analyses, &requests)
}

/// The edges that are worth a copy of their target.
fn find(editor: &Editor, cfg: &Cfg) -> Vec<Request> {
    let mut requests = Vec::new();
    for &id in cfg.order() {
        let block = &editor.body.blocks[id];
        let (Exit::Branch(test) | Exit::Switch(test, _)) = block.exit else {
            continue;
        };
        // A copy of a loop's header would be a second entry to the loop.
        let predecessors = cfg.predecessors(id);
        if predecessors.len() < 2
            || closes_cycle(cfg, id)
            || !is_copyable(editor, block, BLOCK_INSTS)
        {
            continue;
        }
        for &incoming in predecessors {
            let entry = Entry {
                editor,
                block,
                edge: &editor.body.blocks[incoming.from].edges[incoming.edge as usize],
            };
            let leaves_by = match (&block.exit, entry.bits(test)) {
                (Exit::Switch(_, cases), Some(bits)) => Some(switch_edge(cases, bits)),
                (Exit::Switch(..), None) => continue,
                (_, Some(bits)) => Some(usize::from(bits == 0)),
                _ => entry
                    .recall(cfg, incoming, test)
                    .map(|holds| usize::from(!holds)),
            };
            // A comparison and a branch on it are one instruction when they are together.
            let fuses = block.insts.is_empty()
                && block.parameters.contains(&test)
                && entry
                    .outside(test)
                    .is_some_and(|test| matches!(editor.op(test), Op::Compare(..)));
            if leaves_by.is_some() || fuses {
                let edge = incoming;
                requests.push(Request { edge, leaves_by });
            }
        }
    }
    requests
}

/// A block as it is when entered by one edge.
struct Entry<'a> {
    editor: &'a Editor<'a>,
    block: &'a Block,
    edge: &'a Edge,
}

impl Entry<'_> {
    /// What a value is before the edge is taken, unless the block computes it.
    fn outside(&self, value: Value) -> Option<Value> {
        match self
            .block
            .parameters
            .iter()
            .position(|&parameter| parameter == value)
        {
            Some(index) => Some(self.edge.arguments[index]),
            None => (!self.block.insts.contains(&value)).then_some(value),
        }
    }

    /// The constant that a value is on this entry, if any. The block's few instructions bound the
    /// recursion.
    fn bits(&self, value: Value) -> Option<u64> {
        let editor = self.editor;
        if let Some(outside) = self.outside(value) {
            return editor.bits(outside);
        }
        match editor.op(value) {
            Op::Binary(op, a, b) => {
                evaluate::binary(op, self.bits(a)?, self.bits(b)?, editor.ty(a))
            }
            Op::Convert(op, a) => {
                evaluate::convert(op, self.bits(a)?, editor.ty(a), editor.ty(value))
            }
            Op::Compare(op, a, b) => {
                evaluate::compare(op, self.bits(a)?, self.bits(b)?, editor.ty(a)).map(u64::from)
            }
            _ => None,
        }
    }

    /// Whether a test holds, if the edge's arguments or the branches that lead to the edge decide it.
    fn recall(&self, cfg: &Cfg, mut incoming: Incoming, test: Value) -> Option<bool> {
        let editor = self.editor;
        let (question, expected) = editor.statement(self.outside(test).unwrap_or(test));
        let question = match question {
            _ if self.outside(test).is_some() => question,
            Question::IsZero(a) => Question::IsZero(self.outside(a)?),
            Question::Holds(op, a, b) => match (op, self.outside(a)?, self.outside(b)?) {
                (Compare::Eq, a, b) if a == b => return Some(expected),
                (Compare::Eq, a, b) => Question::Holds(op, a.min(b), a.max(b)),
                (_, a, b) => Question::Holds(op, a, b),
            },
        };
        if let Question::IsZero(a) = question
            && let Some(is_set) = editor.truth(a)
        {
            return Some(is_set != expected);
        }
        for _ in 0..EARLIER_BRANCHES {
            let statement = editor.statement_on_edge(incoming.from, incoming.edge);
            let mut known = statement.into_iter().flat_map(consequences);
            if let Some((_, answer)) = known.find(|known| known.0 == question) {
                return Some(answer == expected);
            }
            incoming = cfg.sole_predecessor(incoming.from)?;
        }
        None
    }
}

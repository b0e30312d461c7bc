//! Moves the step of a counter or a pointer down its block, to just before the first use of its result.
//!
//! ```text
//! Before                            After
//! b1(v1): v2 = Add v1, 4            b1(v1): v3 = Load [v1]
//!     v3 = Load [v1]                    v2 = Add v1, 4
//!     Branch v3, b1(v2), b2             Branch v3, b1(v2), b2
//! ```
//!
//! `*p++` steps first and then reads through the old pointer. Both values are live meanwhile, which costs
//! a register, and a move on each trip.

use cxxlift_ir::{Binary, Op, Value};

use crate::analysis::Analyses;
use crate::editor::Editor;

/// The most steps that are on their way down at one time.
const HELD: usize = 8;

pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) {
    let Some((cfg, _, loops)) = analyses.loops(editor.body) else {
        return;
    };
    let body = &mut *editor.body;
    let mut held: Vec<Value> = Vec::new();
    for &id in cfg
        .order()
        .iter()
        .filter(|&&id| loops.innermost(id).is_some())
    {
        for value in std::mem::take(&mut body.blocks[id].insts) {
            let is_step = matches!(body.op(value), Op::Binary(Binary::Add, a, b)
                if body.op(a) == Op::Parameter && matches!(body.op(b), Op::Const(_)));
            if is_step && held.len() < HELD {
                held.push(value);
                continue;
            }
            // A call may be the end of the block, and no register is saved by passing one.
            let is_needed = |step: &mut Value| {
                let mut is_needed = matches!(body.op(value), Op::Call(_));
                body.operands(value, |it| is_needed |= it == *step);
                is_needed
            };
            let needed: Vec<_> = held.extract_if(.., is_needed).collect();
            body.blocks[id]
                .insts
                .extend(needed.into_iter().chain([value]));
        }
        body.blocks[id].insts.append(&mut held);
    }
}

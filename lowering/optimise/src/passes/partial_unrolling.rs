//! Partial unrolling: runs several iterations of a small counted loop between its tests.
//!
//! ```text
//! Before                            After
//! for (i = 0; i < n; i++)           for (i = 0; i < (n & -4); i += 4)
//!     sum ^= f(p[i]);                   sum ^= f(p[i]), ..., sum ^= f(p[i + 3]);
//!                                   and then the loop as it was
//! ```

use cxxlift_ir::{Binary, Op, Value, Values};

use crate::analysis::Analyses;
use crate::analysis::sums::Affine;
use crate::editor::{Editor, is_pure};
use crate::transform::cloner::Cloner;
use crate::transform::strip_mining::StripMining;
use crate::transform::versioning::Versioning;

/// The most instructions of a loop that gets four copies, and two.
const FOUR_TIMES: u32 = 15;
const TWICE: u32 = 20;

/// Tells whether anything changed.
pub(crate) fn run(
    editor: &mut Editor,
    analyses: &mut Analyses,
    versioning: &mut Versioning,
    cloner: &mut Cloner,
) -> bool {
    versioning.each_loop(editor, analyses, TWICE, |editor, versioning, evolution| {
        let (&[block], size) = (&evolution.each.blocks[..], evolution.each.size) else {
            return None;
        };
        let insts = editor.body.blocks[block].insts.clone();
        let is_quick = |op: Op| match op {
            Op::Binary(
                Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem | Binary::FDiv,
                ..,
            ) => false,
            _ => is_pure(op) || matches!(op, Op::Load { .. } | Op::Store { .. }),
        };
        insts
            .iter()
            .all(|&it| is_quick(editor.op(it)))
            .then_some(())?;
        let copies = if size <= FOUR_TIMES { 4 } else { 2 };
        let mut mining = StripMining::new(editor, evolution, 2 * copies)?;
        // Each copy would need a pointer of its own for a step that is not constant, and a chain of
        // floating-point operations takes as long however it is tested.
        let gains = |(parameter, change): &(Value, Option<Affine>)| match change {
            Some(change) => change.step.as_number().is_some(),
            None => editor.ty(*parameter).is_integer(),
        };
        mining.parameters.iter().all(gains).then_some(())?;
        let mut strip = mining.open(editor, copies);
        let received: Values = (mining.carried.iter())
            .map(|&it| strip.add_parameter(editor, it))
            .collect();
        let mut carried = received.clone();
        for copy in 0..copies as i64 {
            let iteration = editor.emit_with(strip.body, Binary::Add, strip.index, copy);
            let mut nexts = Values::new();
            cloner.clear();
            for (parameter, change) in mining.parameters.clone() {
                let value = match change {
                    Some(change) => mining.value_in(
                        editor,
                        strip.body,
                        &change,
                        editor.ty(parameter),
                        iteration,
                    ),
                    None => {
                        nexts.push(mining.evolution.incoming(editor, parameter)?.1);
                        carried[nexts.len() - 1]
                    }
                };
                cloner.set(parameter, value);
            }
            for &value in &insts {
                let mut inst = editor.body.values[value];
                inst.op.operands_mut(|it| *it = cloner.get(*it));
                cloner.set(value, editor.body.append(strip.body.block, inst));
            }
            carried = nexts.into_iter().map(|it| cloner.get(it)).collect();
        }
        for (parameter, &next) in received.into_iter().zip(&carried) {
            strip.pass(editor, parameter, next);
        }
        mining.close(editor, strip, carried);
        mining.finish(editor, versioning);
        Some(size * copies as u32 + StripMining::SIZE)
    })
}

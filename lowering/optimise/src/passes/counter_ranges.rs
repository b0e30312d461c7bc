//! Counter ranges: takes tests of a counter that are expected to pass, such as bounds checks, out of an
//! inner loop.
//!
//! ```text
//! Before                            After
//! for (i = 0; i < n; i++) {         if (1 < size && n < size)
//!     if (!(i + 1 < size)) fail();      for (i = 0; i < n; i++) sum += p[i + 1];
//!     sum += p[i + 1];              else the loop as it was
//! }
//! ```
//!
//! Two integers that move by constant steps and do not wrap are in the same order throughout, if they are
//! at the first iteration and the last. `value-ranges` decides the tests that need no check at run time.

use cxxlift_ir::{BlockId, Compare, Exit, Scalar};

use crate::analysis::Analyses;
use crate::analysis::conditions::Question;
use crate::analysis::evolution::{ASSUMED_STEP, Evolution, Sign};
use crate::analysis::sums::Affine;
use crate::editor::Editor;
use crate::transform::cloner::Cloner;
use crate::transform::strip_mining::StripMining;
use crate::transform::versioning::Versioning;

/// The largest loop that is copied, and the most tests that it loses.
const SIZE: u32 = 120;
const TESTS: usize = 6;
/// Fewer iterations than this do not repay the checks.
const ITERATIONS: u64 = 4;

/// A branch that stays in the loop by an edge, as long as a comparison of two signed `I64`s holds.
struct Test {
    block: BlockId,
    stays: usize,
    op: Compare,
    operands: [Affine; 2],
}

/// Tells whether anything changed.
pub(crate) fn run(
    editor: &mut Editor,
    analyses: &mut Analyses,
    versioning: &mut Versioning,
    cloner: &mut Cloner,
) -> bool {
    versioning.each_loop(
        editor,
        analyses,
        SIZE,
        |editor, versioning, mut evolution| {
            let each = evolution.each;
            (each.can_be_copied(editor) && !each.has_hot_call(editor)).then_some(())?;
            evolution.assumptions = Some(Vec::new());
            let tests = each
                .blocks
                .iter()
                .filter_map(|&block| test(editor, &mut evolution, block));
            let tests: Vec<Test> = tests.take(TESTS).collect();
            tests.first()?;
            let mut mining = StripMining::with_other_exits(editor, evolution, ITERATIONS)?;
            let copy_of = versioning.copy_loop(editor, cloner, &mining.evolution);
            mining.require_modest_count(editor);
            for test in tests {
                let at = mining.before;
                let [a, b] = (test.operands.each_ref()).map(|it| {
                    mining
                        .evolution
                        .place_sum(editor, at, &it.start, Scalar::I64)
                });
                mining.require(editor, test.op, a, b);
                let [a, b] = test
                    .operands
                    .map(|it| mining.last_value(editor, at, &it, Scalar::I64));
                mining.require(editor, test.op, a, b);
                let answer = editor.constant((test.stays == 0).into(), Scalar::I8);
                editor.body.blocks[copy_of(test.block)].exit = Exit::Branch(answer);
            }
            mining.divert(editor, versioning, copy_of(each.header()));
            Some(each.size + StripMining::SIZE)
        },
    )
}

fn test(editor: &mut Editor, evolution: &mut Evolution, block: BlockId) -> Option<Test> {
    let (each, edges) = (evolution.each, &editor.body.blocks[block].edges);
    let fails = |to: BlockId| editor.body.blocks[to].is_cold && !each.blocks.contains(&to);
    let stays = 1usize.checked_sub(edges.iter().position(|it| fails(it.to))?)?;
    (each.latch?.from != block).then_some(())?;
    let (Question::Holds(less @ (Compare::SLt | Compare::ULt), a, b), answer) =
        editor.statement_on_edge(block, stays as u32)?
    else {
        return None;
    };
    let sign = if less == Compare::SLt {
        Sign::Signed
    } else {
        Sign::Unsigned
    };
    let (op, a, b) = if answer {
        (Compare::SLt, a, b)
    } else {
        (Compare::SLe, b, a)
    };
    // Nothing is assumed for a test that has to stay.
    [a, b]
        .iter()
        .all(|&it| {
            let step = evolution.of(editor, it).and_then(|it| it.step.as_number());
            step.is_some_and(|step| step.unsigned_abs() <= ASSUMED_STEP)
        })
        .then_some(())?;
    let operands = [
        evolution.as_number(editor, a, sign)?,
        evolution.as_number(editor, b, sign)?,
    ];
    Some(Test {
        block,
        stays,
        op,
        operands,
    })
}

//! Loop rotation: moves a loop's test from its top to its bottom.
//!
//! ```text
//! Before                            After
//! b0: Jump b1                       b0: v2 = Load [v0]
//! b1: v1 = Load [v0]                    Branch v2, b2, b3
//!     Branch v1, b2, b3             b2: Call @g()
//! b2: Call @g()                         v1 = Load [v0]
//!     Jump b1                           Branch v1, b2, b3
//! ```
//!
//! The entry gets its own copy of the header, which leaves the original at the end of the loop. An
//! iteration then takes one branch instead of two.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Exit};

use crate::analysis::Analyses;
use crate::analysis::loops::Loops;
use crate::analysis::size::is_copyable;
use crate::editor::Editor;
use crate::transform::loop_entries;
use crate::transform::tail_duplication::{Request, TailDuplication};

/// The most instructions in a header that is copied.
const HEADER_INSTS: usize = 10;

/// Tells whether any loop was rotated.
pub(crate) fn run(
    editor: &mut Editor,
    analyses: &mut Analyses,
    copier: &mut TailDuplication,
) -> bool {
    loop_entries::join(editor, analyses);
    let requests = analyses
        .loops(editor.body)
        .map(|(cfg, _, loops)| find(editor, cfg, loops));
    copier.run(editor, analyses, &requests.unwrap_or_default())
}

/// The entries of the loops that are worth rotating.
fn find(editor: &Editor, cfg: &Cfg, loops: &Loops) -> Vec<Request> {
    let mut requests = Vec::new();
    for &header in cfg.order().iter().filter(|&&block| loops.is_header(block)) {
        let block = &editor.body.blocks[header];
        let stays = |to| loops.continues(header, to);
        let leaves = |from: BlockId| {
            let block = &editor.body.blocks[from];
            let is_exit = |to: BlockId| !stays(to) && !editor.body.blocks[to].is_cold;
            matches!(block.exit, Exit::Branch(_)) && block.edges.iter().any(|edge| is_exit(edge.to))
        };
        let [entry] = cfg.entries(header) else {
            continue;
        };
        let is_tested_at_top = cfg.latches(header).iter().all(|latch| !leaves(latch.from));
        if is_tested_at_top
            && leaves(header)
            && !block.is_cold
            && is_copyable(editor, block, HEADER_INSTS)
        {
            requests.push(Request {
                edge: *entry,
                leaves_by: None,
            });
        }
    }
    requests
}

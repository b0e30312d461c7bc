//! Loop rotation: finds the loops whose test can move from the top to the bottom.
//!
//! The entry gets its own copy of the header, which leaves the original at the end of the loop. An
//! iteration then takes one branch instead of two.

use super::duplicate::Request;
use super::editor::Editor;
use super::loops::Loops;
use super::thread::is_copyable;
use crate::ir::cfg::Cfg;
use crate::ir::{BlockId, Exit};

/// The most instructions in a header that is copied.
const HEADER_INSTS: usize = 10;

pub(super) fn find(editor: &Editor, cfg: &Cfg, loops: &Loops, requests: &mut Vec<Request>) {
    requests.clear();
    for &header in cfg.order().iter().filter(|&&block| loops.is_header(block)) {
        let block = &editor.body.blocks[header];
        let stays = |to| to == header || loops.enclosing(to) == Some(header);
        let leaves = |from: BlockId| {
            let block = &editor.body.blocks[from];
            let is_exit = |to: BlockId| !stays(to) && !editor.body.blocks[to].is_cold;
            matches!(block.exit, Exit::Branch(_)) && block.edges.iter().any(|edge| is_exit(edge.to))
        };
        let [entry, latches @ ..] = cfg.predecessors(header) else {
            continue;
        };
        let is_tested_at_top = latches
            .iter()
            .all(|latch| cfg.leads_back(latch.from, header) && !leaves(latch.from));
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
}

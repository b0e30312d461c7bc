//! Loop rotation: finds the loops whose test can move from the top to the bottom.
//!
//! The entry gets its own copy of the header, which leaves the original at the end of the loop. An
//! iteration then takes one branch instead of two.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Edge, Exit};

use crate::analysis::loops::Loops;
use crate::editor::Editor;
use crate::passes::jump_threading::is_copyable;
use crate::transform::tail_duplication::Request;

/// The most instructions in a header that is copied.
const HEADER_INSTS: usize = 10;

/// Makes the edges that enter a loop meet before its header. Tells whether anything changed.
pub(crate) fn join_entries(editor: &mut Editor, cfg: &Cfg, loops: &Loops) -> bool {
    let mut is_changed = false;
    for &header in cfg.order().iter().filter(|&&block| loops.is_header(block)) {
        let entries = cfg.entries(header);
        if entries.len() > 1 {
            let body = &mut *editor.body;
            let (join, parameters) = (body.add_block(), body.blocks[header].parameters.clone());
            let add = |parameter| body.add_parameter(join, body.ty(parameter));
            let arguments = parameters.into_iter().map(add).collect();
            body.set_exit(
                join,
                Exit::Jump,
                [Edge {
                    to: header,
                    arguments,
                }],
            );
            for entry in entries {
                body.blocks[entry.from].edges[entry.edge as usize].to = join;
            }
            is_changed = true;
        }
    }
    is_changed
}

pub(crate) fn find(editor: &Editor, cfg: &Cfg, loops: &Loops, requests: &mut Vec<Request>) {
    requests.clear();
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
}

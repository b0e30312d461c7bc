//! Gives each loop one way in, before which code can be put.

use std::mem;

use cxxlift_ir::{Edge, Exit, Site};

use crate::analysis::Analyses;
use crate::analysis::inner_loops::{InnerLoop, InnerLoops, edge_mut};
use crate::editor::{Cursor, Editor};

/// Makes the edges that enter a loop meet before its header.
pub(crate) fn join(editor: &mut Editor, analyses: &mut Analyses) {
    let Some((cfg, _, loops)) = analyses.loops(editor.body) else {
        return;
    };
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
    if is_changed {
        analyses.invalidate(editor.body);
    }
}

/// The inner loops that are not cold, last first. So a loop's exit already leads to whatever has been put
/// before the next one.
pub(crate) fn hot_inner_loops(editor: &mut Editor, analyses: &mut Analyses) -> Option<InnerLoops> {
    analyses.loops(editor.body)?;
    join(editor, analyses);
    let (cfg, cold, loops) = analyses.frequencies(editor);
    let mut found = InnerLoops::find(editor, cfg, loops?);
    found.all.retain(|it| !cold.is_cold(it.header()));
    found.all.reverse();
    Some(found)
}

/// Puts a new block on the edge that enters a loop.
pub(crate) fn add_preheader(editor: &mut Editor, each: &InnerLoop) -> Cursor {
    let (block, site) = (editor.body.add_block(), Site::NONE);
    let edge = mem::replace(edge_mut(editor.body, each.entry), block.into());
    editor.jump(block, edge);
    Cursor { block, site }
}

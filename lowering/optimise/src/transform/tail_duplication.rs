//! Tail duplication: gives an edge its own copy of the block that it leads to.
//!
//! Jump threading and loop rotation are built on this. A value of the copied block ends up with several
//! definitions. So a value that other blocks use is first demoted.

use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{BlockId, Body};

use crate::analysis::Analyses;
use crate::analysis::liveness::LiveOut;
use crate::editor::Editor;
use crate::transform::cloner::{Cloner, Original};
use crate::transform::debug_bindings;
use crate::transform::demotion::Demotion;

/// An edge that is to get a copy of its target. The target must make no call.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub edge: Incoming,
    /// The edge by which the copy is known to leave.
    pub leaves_by: Option<usize>,
}

#[derive(Default)]
pub(crate) struct TailDuplication {
    targets: Vec<BlockId>,
    demotion: Demotion,
    cloner: Cloner,
}

impl TailDuplication {
    /// Carries out the requests, and tells whether there were any.
    pub fn run(
        &mut self,
        editor: &mut Editor,
        analyses: &mut Analyses,
        requests: &[Request],
    ) -> bool {
        if requests.is_empty() {
            return false;
        }
        let target =
            |body: &Body, edge: Incoming| body.blocks[edge.from].edges[edge.edge as usize].to;
        self.targets.clear();
        self.targets.extend(
            requests
                .iter()
                .map(|request| target(editor.body, request.edge)),
        );
        self.targets.sort_unstable();
        self.targets.dedup();
        debug_bindings::forget_blocks(editor, self.targets.iter().copied());
        let (cfg, live_out) = analyses.live_out(editor.body);
        self.demote(editor, cfg, live_out);
        // Later blocks go first, so that the copy of an earlier one leads to their copies.
        for request in requests.iter().rev() {
            let original = target(editor.body, request.edge);
            self.cloner.clear();
            self.cloner.copy_definitions(editor.body, original);
            let original = match request.leaves_by {
                Some(edge) => Original::OwnLeavingBy(original, edge),
                None => Original::Own(original),
            };
            let copy = self.cloner.copy_block(editor.body, original, |to| to);
            let copy = editor.body.blocks.push(copy);
            editor.body.blocks[request.edge.from].edges[request.edge.edge as usize].to = copy;
        }
        true
    }

    /// Makes the targets hand their values to other blocks through slots.
    fn demote(&mut self, editor: &mut Editor, cfg: &Cfg, live_out: &LiveOut) {
        for &id in &self.targets {
            let block = &editor.body.blocks[id];
            let values = block.parameters.iter().chain(&block.insts).copied();
            let exported: Vec<_> = values.filter(|&value| live_out.contains(value)).collect();
            for value in exported {
                self.demotion.demote(editor, value, id);
            }
        }
        self.demotion.finish(editor, cfg);
    }
}

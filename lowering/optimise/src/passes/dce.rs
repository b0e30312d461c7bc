//! Dead code elimination: removes the instructions and block parameters that no effect depends on.
//!
//! ```text
//! Before                            After
//! v1 = Load [v0]                    Return v0
//! v2 = Add v1, 1
//! Return v0
//! ```

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Access, BlockId, EntityRef, Op, Value};

use crate::analysis::Analyses;
use crate::editor::{Editor, is_pure, retain_parameters};
use crate::reset;

#[derive(Default)]
pub(crate) struct Dce {
    is_live: Vec<bool>,
    /// The block and position of each parameter.
    homes: Vec<(BlockId, u32)>,
    /// For each result of a call that only computes, that call.
    calls: Vec<Option<Value>>,
    pending: Vec<Value>,
    is_shrunk: Vec<bool>,
}

fn is_removable(op: Op) -> bool {
    let is_plain_load = matches!(
        op,
        Op::Load {
            access: Access::Plain,
            ..
        }
    );
    is_plain_load
        || is_pure(op)
        || matches!(op, Op::FrameAddress | Op::ReturnAddress | Op::StackMark)
}

impl Dce {
    /// Does not report whether anything changed, since removing dead code never gives another pass more
    /// to do.
    pub fn run(&mut self, editor: &mut Editor, analyses: &Analyses) {
        let cfg = analyses.cfg();
        self.mark(editor, cfg);
        let is_live = |value: &Value| self.is_live[value.index()];
        reset(&mut self.is_shrunk, editor.body.blocks.len(), false);
        for &id in cfg.order() {
            let block = &mut editor.body.blocks[id];
            block.insts.retain(is_live);
            self.is_shrunk[id.index()] =
                id != BlockId::ENTRY && !block.parameters.iter().all(is_live);
        }
        if self.is_shrunk.contains(&true) {
            retain_parameters(editor, cfg, &self.is_shrunk, |_, value| is_live(&value));
        }
    }

    fn mark(&mut self, editor: &Editor, cfg: &Cfg) {
        let body = &*editor.body;
        reset(&mut self.is_live, body.values.len(), false);
        reset(&mut self.calls, body.values.len(), None);
        self.homes.resize(body.values.len(), (BlockId::ENTRY, 0));
        let mut need = |pending: &mut Vec<Value>, value: Value| {
            if !std::mem::replace(&mut self.is_live[value.index()], true) {
                pending.push(value);
            }
        };
        let pending = &mut self.pending;
        for &id in cfg.order() {
            let block = &body.blocks[id];
            for (position, parameter) in (0..).zip(&block.parameters) {
                self.homes[parameter.index()] = (id, position);
            }
            for &value in &block.insts {
                match editor.call(value) {
                    Some(call)
                        if editor.info.options.assumptions.distinct_objects()
                            && editor.invoked(id) != Some(value)
                            && editor.effects(call).is_pure() =>
                    {
                        let results = call.results.iter();
                        results.for_each(|result| self.calls[result.index()] = Some(value));
                    }
                    _ if is_removable(body.op(value)) => {}
                    _ => need(pending, value),
                }
            }
            block.exit.operands(|value| need(pending, value));
        }
        while let Some(value) = pending.pop() {
            body.operands(value, |operand| need(pending, operand));
            if let Some(call) = self.calls[value.index()] {
                need(pending, call);
            }
            if body.op(value) == Op::Parameter {
                let (block, position) = self.homes[value.index()];
                for incoming in cfg.predecessors(block) {
                    let edge = &body.blocks[incoming.from].edges[incoming.edge as usize];
                    need(pending, edge.arguments[position as usize]);
                }
            }
        }
    }
}

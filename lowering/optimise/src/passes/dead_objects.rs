//! Dead object elimination: removes a slot or an allocation that is written and never read.
//!
//! ```text
//! Before                            After
//! v1 = Call @malloc(8)              Return v0
//! Store [v1], v0
//! Call @free(v1)
//! Return v0
//! ```
//!
//! An allocation that is removed counts as having succeeded. C++ does not let a call be left out that
//! names `operator new` or `operator delete` itself, so the front end makes those calls opaque.

use std::rc::Rc;

use cxxlift_ir::{Access, Binary, Compare, Op, Value};
use rustc_hash::FxHashSet;

use crate::analysis::Analyses;
use crate::analysis::library::Routine;
use crate::analysis::objects::{Object, Objects};
use crate::editor::Editor;
use crate::transform::debug_bindings;

/// Stands for the address of an allocation that is gone.
const NOT_NULL: u64 = 16;

#[derive(Default)]
pub(crate) struct DeadObjects {
    objects: Rc<Objects>,
    dead: FxHashSet<Object>,
}

impl DeadObjects {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        let cfg = analyses.cfg();
        let insts = || {
            cfg.order()
                .iter()
                .flat_map(|&id| &editor.body.blocks[id].insts)
                .copied()
        };
        self.dead.clear();
        if !editor.info.options.assumptions.distinct_objects() || editor.are_accesses_checked() {
            return false;
        }
        let mut consider = |operand| {
            if let Op::Slot(slot, _) = editor.op(operand) {
                self.dead.insert(Object::Slot(slot));
            }
        };
        if !editor.body.slots.is_empty() {
            insts().for_each(|inst| editor.body.operands(inst, &mut consider));
            (cfg.order().iter())
                .for_each(|&id| editor.body.blocks[id].exit_operands(&mut consider));
        }
        self.dead.extend(
            insts()
                .filter_map(|inst| allocated(editor, inst))
                .map(Object::Own),
        );
        // Most slots are plainly read, which is quicker to find than their objects are.
        for inst in insts().filter(|&it| matches!(editor.op(it), Op::Load { .. } | Op::Call(_))) {
            editor.body.operands(inst, |operand| {
                if let Op::Slot(slot, _) = editor.op(operand) {
                    self.dead.remove(&Object::Slot(slot));
                }
            });
        }
        if self.dead.is_empty() {
            return false;
        }
        self.objects = analyses.objects(editor);
        let cfg = analyses.cfg();
        self.dead
            .retain(|&object| self.objects.is_known() && !self.objects.escapes(object));
        for &inst in cfg
            .order()
            .iter()
            .flat_map(|&id| &editor.body.blocks[id].insts)
        {
            self.spare_what_is_needed(editor, inst);
        }
        for &id in cfg.order() {
            let exit = &editor.body.blocks[id].exit;
            if !matches!(exit, cxxlift_ir::Exit::Branch(_)) {
                exit.operands(|value| _ = self.dead.remove(&self.objects.of(editor, value)));
            }
        }
        let (mut is_changed, mut stale) = (false, Vec::new());
        for &id in cfg.order().iter().filter(|_| !self.dead.is_empty()) {
            let invoked = editor.invoked(id);
            let mut insts = std::mem::take(&mut editor.body.blocks[id].insts);
            insts.retain(|&inst| {
                let given = allocated(editor, inst);
                let target = given
                    .or(written(editor, inst))
                    .map(|it| self.objects.of(editor, it));
                let Some(object) = target.filter(|object| self.dead.contains(object)) else {
                    return true;
                };
                if let Object::Slot(slot) = object {
                    stale.push(slot);
                }
                if let Some(result) = given {
                    let address = editor.constant(NOT_NULL, editor.ty(result));
                    editor.replace(result, address);
                    editor.body.has_lost_allocation = true;
                }
                if invoked == Some(inst) {
                    editor.keep_edge(id, 0);
                }
                is_changed = true;
                false
            });
            editor.body.blocks[id].insts = insts;
        }
        debug_bindings::doubt_slots(editor, &mut stale);
        is_changed
    }

    /// Takes from `dead` the objects whose bytes or addresses an instruction depends on.
    fn spare_what_is_needed(&mut self, editor: &Editor, inst: Value) {
        let mut spare = |value| _ = self.dead.remove(&self.objects.of(editor, value));
        match editor.op(inst) {
            Op::Copy { from, .. } => spare(from),
            _ if written(editor, inst).is_some() && editor.call(inst).is_none() => {}
            Op::Call(call) if written(editor, inst).is_some() => {
                editor.body.calls[call]
                    .arguments
                    .iter()
                    .skip(1)
                    .copied()
                    .for_each(spare);
            }
            Op::Binary(Binary::Add, ..) | Op::Select(..) => {}
            Op::Compare(Compare::Eq | Compare::Ne, _, null) if editor.bits(null) == Some(0) => {}
            _ => editor.body.operands(inst, spare),
        }
    }
}

/// The result of a call that allocates and may be left out.
fn allocated(editor: &Editor, inst: Value) -> Option<Value> {
    let call = editor.call(inst)?;
    match (editor.info.routine(editor.body, call)?, &call.results[..]) {
        (Routine::Allocate | Routine::New, &[result]) => Some(result),
        _ => None,
    }
}

/// The address that an instruction writes or frees, if that is all that it does.
fn written(editor: &Editor, inst: Value) -> Option<Value> {
    match editor.op(inst) {
        Op::Store {
            address,
            access: Access::Plain,
            ..
        } => Some(address),
        Op::Copy { to, .. } | Op::Fill { to, .. } => Some(to),
        Op::Call(call) => {
            let call = &editor.body.calls[call];
            let is_free = editor.info.routine(editor.body, call) == Some(Routine::Free);
            call.arguments
                .first()
                .copied()
                .filter(|_| is_free && call.results.is_empty())
        }
        _ => None,
    }
}

//! Constant copies: reads a table from its constant data, instead of from a local copy of that.
//!
//! ```text
//! Before                            After
//! Copy slot0, @table, 64 bytes      v1 = Add @table, v0
//! v1 = Add slot0, v0                v2 = Load [v1]
//! v2 = Load [v1]
//! ```
//!
//! Nothing else may write the slot, and its address may serve only for reading, and for comparing with
//! other addresses in it. So no program can tell that the copy is missing.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Access, Binary, EntityRef, Op, Scalar, SlotId, SymbolId, Value};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::editor::Editor;

/// For each slot that is still a candidate, the data that all of it is copied from.
type Sources = FxHashMap<SlotId, (SymbolId, i64)>;

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let cfg = analyses.cfg();
    let insts = cfg
        .order()
        .iter()
        .flat_map(|&id| &editor.body.blocks[id].insts);
    let mut sources: Sources = insts.filter_map(|&inst| whole_copy(editor, inst)).collect();
    if !sources.is_empty() {
        drop_unfit(editor, cfg, &mut sources);
    }
    if sources.is_empty() {
        return false;
    }
    for &block in cfg.order() {
        let mut insts = std::mem::take(&mut editor.body.blocks[block].insts);
        insts
            .retain(|&inst| whole_copy(editor, inst).is_none_or(|it| !sources.contains_key(&it.0)));
        editor.body.blocks[block].insts = insts;
    }
    for value in editor.body.values.keys() {
        if let Op::Slot(slot, offset) = editor.op(value)
            && let Some(&(symbol, start)) = sources.get(&slot)
        {
            let address = Op::Symbol(symbol, start + i64::from(offset));
            let address = editor.floating(address, Scalar::I64);
            editor.replace(value, address);
        }
    }
    true
}

fn whole_copy(editor: &Editor, inst: Value) -> Option<(SlotId, (SymbolId, i64))> {
    let Op::Copy { to, from, size } = editor.op(inst) else {
        return None;
    };
    let (Op::Slot(slot, 0), Op::Symbol(symbol, start)) = (editor.op(to), editor.op(from)) else {
        return None;
    };
    editor.info.constant_data(symbol)?;
    (editor.body.slots[slot].size.get() == u64::from(size)).then_some((slot, (symbol, start)))
}

/// Removes the slots whose addresses are used in any other way.
fn drop_unfit(editor: &Editor, cfg: &Cfg, sources: &mut Sources) {
    let body = &*editor.body;
    let slot_of = |op| match op {
        Op::Slot(slot, _) => Some(slot),
        _ => None,
    };
    let mut within: Vec<_> = body.values.values().map(|inst| slot_of(inst.op)).collect();
    let mut unfit = Vec::new();
    let mut is_entered = vec![false; body.blocks.len()];
    for &id in cfg.order() {
        let block = &body.blocks[id];
        for &inst in &block.insts {
            let of = |value: Value| within[value.index()];
            match body.op(inst) {
                Op::Load {
                    access: Access::Plain | Access::Invariant,
                    ..
                } => {}
                Op::Copy { to, .. } => {
                    let copy = whole_copy(editor, inst);
                    if copy.is_none_or(|(slot, source)| sources.get(&slot) != Some(&source)) {
                        unfit.push(of(to));
                    }
                }
                Op::Binary(Binary::Add | Binary::Sub, a, b) if of(b).is_none() => {
                    within[inst.index()] = of(a);
                }
                Op::Compare(_, a, b) if of(a) == of(b) => {}
                _ => body.operands(inst, |operand| unfit.push(of(operand))),
            }
        }
        block
            .exit
            .operands(|operand| unfit.push(within[operand.index()]));
        for edge in &block.edges {
            let is_first = !std::mem::replace(&mut is_entered[edge.to.index()], true);
            for (argument, parameter) in edge.arguments.iter().zip(&body.blocks[edge.to].parameters)
            {
                let [passed, known] = [argument, parameter].map(|it| within[it.index()]);
                if is_first {
                    within[parameter.index()] = passed;
                } else if passed != known {
                    unfit.extend([passed, known]);
                }
            }
        }
    }
    for slot in unfit.iter().flatten() {
        sources.remove(slot);
    }
}

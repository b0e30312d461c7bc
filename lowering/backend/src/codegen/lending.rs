//! Finds the calls that may make themselves at home in what the function has taken with `alloca`.
//!
//! Other compilers keep nothing below an `alloca`, and hand-written assembly relies on that. libffi's
//! takes the allocation for the arguments of a further call, which overwrites all that is below, and
//! returns with `%rsp` raised. Cranelift's part of our frame is down there. So no value may stay in its
//! care across such a *lending* call, and `translate/stack.rs` rebuilds the part if `%rsp` has moved.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Body, Call, Definition, EntityRef, Exit, Op, Program, Scalar, Value};

/// Whether a call names a function that may be assembly, and may pass it an allocation.
pub(super) fn may_lend(call: &Call, body: &Body, program: &Program) -> bool {
    let Op::Symbol(callee, 0) = body.op(call.callee) else {
        return false;
    };
    let callee = &program.symbols[callee];
    let may_be_allocation = |&it: &Value| body.ty(it) == Scalar::I64 && !body.op(it).floats();
    matches!(callee.definition, Definition::None)
        && !callee.traits.never_returns
        && !program.signatures[call.signature].is_variadic
        && call.arguments.iter().any(may_be_allocation)
}

/// A place in a body: a block, and how many of its lending calls have returned by then.
#[derive(Clone, Copy)]
struct Point {
    block: BlockId,
    calls: u32,
}

/// The values that are live across a lending call, or are a result of one that is used.
pub(super) fn outliving_values(body: &Body, cfg: &Cfg, program: &Program) -> Vec<Value> {
    let mut definitions = vec![None; body.values.len()];
    let mut calls_in = vec![0; body.blocks.len()];
    let mut uses = Vec::new();
    let has_result_address = program.signatures[body.signature].has_result_address;
    for &id in cfg.order() {
        let block = &body.blocks[id];
        let mut here = Point {
            block: id,
            calls: 0,
        };
        for &parameter in &block.parameters {
            definitions[parameter.index()] = Some(here);
        }
        for &inst in &block.insts {
            body.operands(inst, |value| uses.push((value, here)));
            definitions[inst.index()] = Some(here);
            if let Op::Call(call) = body.op(inst) {
                let call = &body.calls[call];
                for &result in &call.results {
                    definitions[result.index()] = Some(here);
                }
                here.calls += u32::from(may_lend(call, body, program));
            }
        }
        block.exit_operands(|value| uses.push((value, here)));
        if has_result_address && matches!(block.exit, Exit::Return(_)) {
            uses.push((body.blocks[BlockId::ENTRY].parameters[0], here));
        }
        calls_in[id.index()] = here.calls;
    }

    // Each value is followed back from its uses to its definition, through each block at most once.
    uses.sort_by_key(|&(value, _)| value);
    let mut followed = vec![None; body.blocks.len()];
    let mut outliving = Vec::new();
    for (value, used) in uses {
        let Some(defined) = definitions[value.index()] else {
            continue;
        };
        let mut pending = vec![used];
        while let Some(point) = pending.pop().filter(|_| outliving.last() != Some(&value)) {
            let is_home = point.block == defined.block;
            if point.calls > if is_home { defined.calls } else { 0 } {
                outliving.push(value);
            } else if !is_home && followed[point.block.index()].replace(value) != Some(value) {
                pending.extend(cfg.predecessors(point.block).iter().map(|edge| Point {
                    block: edge.from,
                    calls: calls_in[edge.from.index()],
                }));
            }
        }
    }
    outliving
}

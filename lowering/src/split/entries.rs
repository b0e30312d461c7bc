//! Makes two functions of the state machine: one that resumes the coroutine, and one that destroys it.
//!
//! Each keeps its own edges of the entry's switch, and so only the code that those reach.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Body, Case, Edge, EntityRef, Exit, Op, Scalar};

/// Keeps, of the switch that ends `dispatch`, the edges for resuming. Gives a copy of the body that has
/// those for destroying instead.
pub(super) fn separate(body: &mut Body, dispatch: BlockId, final_points: &[u32]) -> Body {
    let mut destroy = body.clone();
    keep_cases(body, dispatch, 0, final_points);
    keep_cases(&mut destroy, dispatch, 1, &[]);
    destroy
}

/// Keeps the cases whose numbers leave this remainder when halved, unless the half is `barred`. The
/// frame holds the half.
fn keep_cases(body: &mut Body, dispatch: BlockId, remainder: u64, barred: &[u32]) {
    let block = &body.blocks[dispatch];
    let Exit::Switch(point, cases) = &block.exit else {
        unreachable!("the dispatch is a switch")
    };
    let mut edges: Vec<Edge> = vec![block.edges[0].clone()];
    let keep = |case: &Case| {
        edges.push(block.edges[case.edge as usize].clone());
        Case {
            low: case.low / 2,
            high: case.low / 2,
            edge: edges.len() as u32 - 1,
        }
    };
    let is_barred = |point: u64| barred.contains(&(point as u32));
    let kept = (cases.iter()).filter(|case| case.low % 2 == remainder && !is_barred(case.low / 2));
    let exit = Exit::Switch(*point, kept.map(keep).collect());
    body.set_exit(dispatch, exit, edges);
    forget_unreached_symbols(body);
}

/// Blanks the calls and addresses of code that is no longer reached. They would count as uses of their
/// symbols, and so hinder inlining.
fn forget_unreached_symbols(body: &mut Body) {
    let mut cfg = Cfg::default();
    cfg.compute(body);
    let mut is_used = vec![false; body.values.len()];
    let mut is_made = vec![false; body.calls.len()];
    for &id in cfg.order() {
        body.blocks[id].exit_operands(|operand| is_used[operand.index()] = true);
        for &inst in &body.blocks[id].insts {
            body.operands(inst, |operand| is_used[operand.index()] = true);
            if let Op::Call(call) = body.op(inst) {
                is_made[call.index()] = true;
            }
        }
    }
    for (inst, is_used) in body.values.values_mut().zip(is_used) {
        if !is_used && matches!(inst.op, Op::Symbol(..)) {
            inst.op = Op::Const(0);
        }
    }
    let null = body.add_value(Op::Const(0), Scalar::I64);
    for (call, is_made) in body.calls.values_mut().zip(is_made) {
        if !is_made {
            call.callee = null;
        }
    }
}

/// Makes a function return nothing.
pub(crate) fn drop_results(body: &mut Body) {
    for block in body.blocks.values_mut() {
        if let Exit::Return(values) = &mut block.exit {
            values.clear();
        }
    }
}

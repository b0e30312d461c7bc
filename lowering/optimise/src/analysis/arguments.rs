//! Finds the parameters of internal functions to which every call passes the same constant or address.
//!
//! A function counts only if nothing but direct calls can reach it. An argument that is a parameter of
//! the caller counts as that parameter's constant, and one that a function passes on to itself in the
//! same position does not count at all.

use cxxlift_abi::{Inlining, Linkage};
use cxxlift_ir::{
    BlockId, Body, Call, Definition, EntityRef, Op, Parameter, Program, SymbolId, Value,
};
use rustc_hash::FxHashMap;

use crate::analysis::call_graph::{CallGraph, Reference};

/// What the calls that have been seen pass to a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passed {
    Nothing,
    Always(Op),
    Various,
}

/// For each function that has any, the positions of its constant parameters and their values.
pub(crate) type ConstantArguments = FxHashMap<SymbolId, Vec<(usize, Op)>>;

pub(crate) fn find(program: &Program, graph: &CallGraph) -> ConstantArguments {
    let live = graph.postorder(graph.roots(), |_, _, _| true);
    let mut passed: FxHashMap<SymbolId, Vec<Passed>> = FxHashMap::default();
    for &function in &live {
        let symbol = &program.symbols[function];
        if let Definition::Body(body) = &symbol.definition
            && symbol.linkage == Linkage::Internal
            && symbol.traits.inlining != Inlining::Never
        {
            let start = |parameter: &Parameter| match parameter {
                Parameter::Piece(_) => Passed::Nothing,
                Parameter::Memory { .. } => Passed::Various,
            };
            let parameters = program.signatures[body.signature].parameters.iter();
            passed.insert(function, parameters.map(start).collect());
        }
    }
    let named = program.assembly_names.iter().map(|name| &name.1);
    for function in graph.roots().iter().chain(named) {
        passed.remove(function);
    }
    // The calls of each function that have not been seen yet, apart from its own.
    let mut unseen = vec![0u32; program.symbols.len()];
    for &from in &live {
        for &(to, kind) in graph.references(from) {
            match kind {
                Reference::Call => unseen[to.index()] += u32::from(to != from),
                _ => _ = passed.remove(&to),
            }
        }
    }
    let body_of = |function: SymbolId| match &program.symbols[function].definition {
        Definition::Body(body) => Some(&**body),
        _ => None,
    };
    let mut callers = live;
    callers.retain(|&it| {
        graph
            .references(it)
            .iter()
            .any(|to| passed.contains_key(&to.0))
    });
    for body in callers.iter().filter_map(|&caller| body_of(caller)) {
        other_uses(body, |function| _ = passed.remove(&function));
    }
    // Callers come before their callees, except in a cycle.
    for &caller in callers.iter().rev() {
        let Some(body) = body_of(caller) else {
            continue;
        };
        let calls = body
            .calls
            .values()
            .filter_map(|call| match body.op(call.callee) {
                Op::Symbol(callee, offset) => Some((callee, offset, call)),
                _ => None,
            });
        let (own, others): (Vec<_>, Vec<_>) = calls.partition(|call| call.0 == caller);
        for (callee, offset, call) in own.into_iter().chain(others) {
            if offset != 0 || body_of(callee).is_none_or(|it| it.signature != call.signature) {
                passed.remove(&callee);
            }
            let is_settled = unseen[caller.index()] == 0 && callee != caller;
            let known = passed.get(&caller).filter(|_| is_settled).cloned();
            if let Some(so_far) = passed.get_mut(&callee) {
                note_call(so_far, body, call, callee == caller, known.as_deref());
            }
            unseen[callee.index()] -= u32::from(callee != caller);
        }
    }
    let constants = |(function, passed): (SymbolId, Vec<Passed>)| {
        let constant = |(position, passed)| match passed {
            Passed::Always(op) => Some((position, op)),
            _ => None,
        };
        let all: Vec<_> = passed
            .into_iter()
            .enumerate()
            .filter_map(constant)
            .collect();
        (!all.is_empty()).then_some((function, all))
    };
    passed.into_iter().filter_map(constants).collect()
}

/// Adds a call's arguments to `so_far`. `known` is what the caller's own parameters are passed.
fn note_call(
    so_far: &mut [Passed],
    body: &Body,
    call: &Call,
    is_recursive: bool,
    known: Option<&[Passed]>,
) {
    let parameters = &body.blocks[BlockId::ENTRY].parameters;
    for (position, (so_far, &argument)) in so_far.iter_mut().zip(&call.arguments).enumerate() {
        let own = || parameters.iter().position(|&it| it == argument);
        let now = match body.op(argument) {
            op @ (Op::Const(_) | Op::Symbol(..)) => Passed::Always(op),
            _ if is_recursive && parameters[position] == argument => continue,
            _ => match known.and_then(|known| Some(known[own()?])) {
                Some(always @ Passed::Always(_)) => always,
                _ => Passed::Various,
            },
        };
        *so_far = match *so_far {
            Passed::Nothing => now,
            before if before == now => now,
            _ => Passed::Various,
        };
    }
}

/// Visits the symbols that a body uses other than to call them. The call graph misses such a use if the
/// same value is also called.
fn other_uses(body: &Body, mut visit: impl FnMut(SymbolId)) {
    let mut note = |operand: Value| {
        if let Op::Symbol(symbol, _) = body.op(operand) {
            visit(symbol);
        }
    };
    for block in body.blocks.values() {
        block.exit_operands(&mut note);
        for &inst in &block.insts {
            match body.op(inst) {
                Op::Call(call) => body.calls[call]
                    .arguments
                    .iter()
                    .copied()
                    .for_each(&mut note),
                _ => body.operands(inst, &mut note),
            }
        }
    }
}

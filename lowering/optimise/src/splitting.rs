//! Splits a function's cheap early exits off, so that they need no frame. This is the part of
//! `partial-inlining` that serves the callers which cannot be seen.
//!
//! ```text
//! Before                            After
//! f:  Branch v0, b1, b2             f:  Branch v0, b1, b2
//! b1: ...                           b1: Call @f.rest(v0)
//! b2: Return                            Return
//!                                   b2: Return
//! ```
//!
//! Cranelift saves registers at a function's start, whichever path needs them. So `f.rest` gets the whole
//! body, and `f` becomes a leaf whose one call the back end makes a jump.

use std::mem;

use cxxlift_abi::{Bytes, Checks, Convention, Inlining, Linkage, Model, Visibility};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Binding, BlockId, Body, Call, Definition, EntityRef, Exit, Home, Inst, LocalRole, Op, Program,
    Scalar, ScopeId, Site, Symbol, SymbolId, SymbolKind, SymbolName, Throws, Value, Values,
};
use cxxlift_itanium::mangle;

use crate::Pass;
use crate::analysis::loops::closes_cycle;
use crate::analysis::program_info::{ProgramInfo, Users};
use crate::editor::{Editor, Tables};
use crate::monitor::Monitor;
use crate::transform::compact::{Compact, Unused};
use crate::transform::early_exits::{Front, Setting};

/// Splits those of these finished functions that gain from it. `info` knows nothing of the new symbols,
/// so this is its last use.
pub(crate) fn run(info: ProgramInfo, model: &Model, monitor: &Monitor, functions: &[SymbolId]) {
    if info.options.keeps_frames || info.options.sanitizers.checks != Checks::NONE {
        return;
    }
    let mut splits = Vec::new();
    for &function in functions.iter().filter(|&&it| may_split(&info, it)) {
        monitor.run(Pass::PARTIAL_INLINING, function, || {
            let rest = SymbolId::new(info.program.symbols.len() + splits.len());
            let split = |entry| Some((function, entry, name_of_rest(&info, model, function)?));
            splits.extend(entry(&info, function, rest).and_then(split));
            false
        });
    }
    for (function, entry, name) in splits {
        add_rest(info.program, function, entry, name);
    }
}

/// Whether a function has callers that cannot be seen, and nothing depends on its having one frame.
fn may_split(info: &ProgramInfo, function: SymbolId) -> bool {
    let (Some(summary), Some(body)) = (info.summary(function), info.body(function)) else {
        return false;
    };
    let (symbol, signature) = (
        info.symbol(function),
        &info.program.signatures[body.signature],
    );
    let traits = symbol.traits;
    let wants_frame = traits.keeps_frame
        || traits.is_unoptimised
        || traits.realigns_stack
        || traits.wants_canary
        || traits.preserves_nothing
        || traits.returns_indirectly
        || traits.inlining == Inlining::Never
        || summary.needs_frame;
    info.users(function) == Users::Unknown
        && !(wants_frame || traits.is_cold || summary.is_recursive || signature.is_variadic)
        && symbol.section.is_none()
        && signature.convention == Convention::SystemV
        && signature.stack_size == Bytes::ZERO
        && !(signature.results.iter()).any(|it| matches!(it.home, Home::X87(_)))
        && body.calls.values().all(|call| !call.is_tail)
}

/// Gives `None` for a function that must keep its name in a backtrace, or has none to add to.
fn name_of_rest(info: &ProgramInfo, model: &Model, function: SymbolId) -> Option<SymbolName> {
    Some(match &info.symbol(function).name {
        SymbolName::Entity(entity) if mangle(model, entity).ok()? != "main" => {
            SymbolName::Part(entity.clone(), SymbolName::REST)
        }
        SymbolName::Parsed(name) => {
            SymbolName::Parsed(format!("{name}{}", SymbolName::REST).into())
        }
        _ => return None,
    })
}

/// Whether a function goes on after some call, and so is likely to save registers.
fn continues_after_call(body: &Body) -> bool {
    body.blocks.values().any(|block| {
        let mut last = block;
        if block.exit == Exit::Jump && body.blocks[block.edges[0].to].insts.is_empty() {
            last = &body.blocks[block.edges[0].to];
        }
        let is_call = |&inst: &Value| matches!(body.op(inst), Op::Call(_));
        let position = block.insts.iter().position(is_call);
        position.is_some_and(|position| match last.exit {
            Exit::Unreachable => false,
            Exit::Return(_) => position + 1 < block.insts.len(),
            _ => true,
        })
    })
}

/// The body that makes a function's early exits and otherwise calls `rest`, if that is worth it.
fn entry(info: &ProgramInfo, function: SymbolId, rest: SymbolId) -> Option<Body> {
    let whole = info.body(function)?;
    let (front, _) = Front::of(whole, info.program)?;
    let (mut cfg, mut ends) = (Cfg::default(), Vec::new());
    cfg.compute(whole);
    front.list_ends(whole, &mut ends);
    // The exit that skips a loop is seldom taken.
    let enters_loop = |&end: &BlockId| {
        let block = &whole.blocks[end];
        let is_jump = block.exit == Exit::Jump && !block.is_cold;
        closes_cycle(&cfg, end) || is_jump && closes_cycle(&cfg, block.edges[0].to)
    };
    if ends.is_empty() || ends.iter().any(enters_loop) || !continues_after_call(whole) {
        return None;
    }

    let mut body = Body::new(whole.signature);
    body.instruction_set = whole.instruction_set;
    let parameters = whole.blocks[BlockId::ENTRY].parameters.iter();
    let add = |&it| body.add_parameter(BlockId::ENTRY, whole.ty(it));
    let arguments: Values = parameters.map(add).collect();
    body.bindings = parameter_bindings(whole, info.program);
    let pieces = info.program.signatures[whole.signature].results.iter();
    let results: Values = pieces.map(|it| body.add_value(Op::Result, it.ty)).collect();
    let call = Call {
        callee: body.add_value(Op::Symbol(rest, 0), Scalar::I64),
        signature: whole.signature,
        arguments: arguments.clone(),
        results: results.clone(),
        throws: Throws::Propagates,
        is_opaque: true,
        is_tail: false,
        method: None,
    };
    let (call, slow) = (Op::Call(body.calls.push(call)), body.add_block());
    body.append(slow, Inst::new(call, None, Site::NONE));
    body.set_exit(slow, Exit::Return(results), []);
    body.blocks[slow].is_cold = true;

    let mut tables = Tables::default();
    let mut editor = Editor::new(&mut body, function, info, &mut tables);
    let start = (BlockId::ENTRY, arguments);
    front.copy(&mut editor, whole, start, Setting::Entry(slow));
    cfg.compute(editor.body);
    Compact::default().run(&mut editor, &cfg, Unused::Drop);
    Some(body)
}

/// Where a debugger finds the parameters of a compact body, as far as its first values hold them.
fn parameter_bindings(whole: &Body, program: &Program) -> Vec<Binding> {
    let count = whole.blocks[BlockId::ENTRY].parameters.len();
    let mut bindings = whole.bindings.clone();
    bindings.retain(|it| {
        it.scope == ScopeId::ROOT && program.locals[it.local].role != LocalRole::Variable
    });
    for binding in &mut bindings {
        (binding.holder).renumber(|it| (it.index() < count).then_some(it), |_| None);
    }
    bindings
}

/// Moves a function's body to a new symbol, and gives the function `entry` instead.
fn add_rest(program: &mut Program, function: SymbolId, entry: Body, name: SymbolName) {
    let own = &mut program.symbols[function];
    let mut rest = Symbol::new(name, SymbolKind::Function);
    (rest.linkage, rest.traits, rest.location) = (Linkage::Internal, own.traits, own.location);
    rest.traits.keeps_callers_frame = false;
    if matches!(own.linkage, Linkage::Vague | Linkage::Instantiated) {
        (rest.linkage, rest.visibility) = (Linkage::Vague, Visibility::Hidden);
        rest.group = own.group.or(Some(function));
    }
    rest.definition = mem::replace(&mut own.definition, Definition::Body(Box::new(entry)));
    program.symbols.push(rest);
}

//! Chooses the calls that become jumps: the tail calls that the source demands, and sibling calls.
//!
//! A sibling call is one whose results are at once returned as they are, whose arguments fit where the
//! function's own were, and whose callee cannot see the function's frame.

use cxxlift_abi::{Align, Convention, Error, Result};
use cxxlift_ir::{
    Block, BlockId, Body, Call, Exit, Home, Op, Parameter, Piece, Program, ScopeId, Throws, Traits,
    Value, Values,
};
use smallvec::SmallVec;

use super::survey::{Returns, Stack, Survey, callee_traits};
use crate::Options;

/// How many empty blocks may lie between a sibling call and its return.
const EMPTY_BLOCKS: usize = 4;

/// The calls of a body that become jumps, in order.
pub(super) fn choose(
    body: &Body,
    traits: Traits,
    survey: &Survey,
    program: &Program,
    options: &Options,
) -> Result<Vec<Value>> {
    let mut chosen = survey.tail_calls.clone();
    let own = &program.signatures[body.signature];
    if options.level.is_full()
        && options.sibling_calls
        && !(traits.keeps_frame || traits.is_unoptimised || survey.needs_frame)
        && (survey.stack, survey.returns) == (Stack::Fixed, Returns::Once)
        && own.convention == Convention::SystemV
        && !own.is_variadic
    {
        let mut exposed = None;
        for &id in survey.cfg.order() {
            if let Some(inst) = sibling_call(&body.blocks[id], body, program) {
                let exposed = exposed.get_or_insert_with(|| exposed_scopes(body, survey, program));
                if !exposed[body.values[inst].site.scope.0 as usize] {
                    chosen.push(inst);
                }
            }
        }
    }
    let has_pad = |&id: &BlockId| {
        let block = &body.blocks[id];
        matches!(block.exit, Exit::Invoke(_))
            && block
                .insts
                .last()
                .is_some_and(|it| survey.tail_calls.contains(it))
    };
    if !survey.tail_calls.is_empty() && survey.cfg.order().iter().any(has_pad) {
        return Err(Error::new(
            "a tail call cannot be made where its exceptions need a cleanup",
        ));
    }
    chosen.sort_unstable();
    Ok(chosen)
}

/// The block's last instruction, if it is a call that may be a jump as far as the call itself goes.
fn sibling_call(block: &Block, body: &Body, program: &Program) -> Option<Value> {
    let &inst = block.insts.last()?;
    let Op::Call(call) = body.op(inst) else {
        return None;
    };
    let (call, returned) = (&body.calls[call], returned_after(block, body)?);
    let traits = callee_traits(call, body, program);
    let (own, theirs) = (
        &program.signatures[body.signature],
        &program.signatures[call.signature],
    );
    let is_plain = !(call.is_tail
        || traits.keeps_callers_frame
        || traits.never_returns
        || traits.returns_indirectly)
        && call.throws != Throws::Terminates;
    // The stubs for these two kinds of call take the callee's address on the stack.
    let needs_stack = theirs.stack_align > Align::SIXTEEN
        || theirs.is_variadic && !matches!(body.op(call.callee), Op::Symbol(_, 0));
    let is_in_frame = |(parameter, &argument): (&Parameter, &Value)| {
        matches!(
            (parameter, body.op(argument)),
            (Parameter::Piece(_), Op::Slot(..))
        )
    };
    let is_plain = is_plain
        && !theirs
            .parameters
            .iter()
            .zip(&call.arguments)
            .any(is_in_frame);
    let fits = theirs.stack_size <= own.stack_size && !needs_stack;
    (is_plain && fits && gives_results(call, &returned, body, program)).then_some(inst)
}

/// What the function returns after a block, if it does nothing else first.
fn returned_after(block: &Block, body: &Body) -> Option<Values> {
    let mut edges = SmallVec::<[_; EMPTY_BLOCKS]>::new();
    let mut last = block;
    while last.exit == Exit::Jump && edges.len() < EMPTY_BLOCKS {
        edges.push(&last.edges[0]);
        last = Some(&body.blocks[last.edges[0].to]).filter(|it| it.insts.is_empty())?;
    }
    let Exit::Return(values) = &last.exit else {
        return None;
    };
    let origin = |&value: &Value| {
        edges.iter().rev().fold(value, |value, edge| {
            let position = body.blocks[edge.to]
                .parameters
                .iter()
                .position(|&it| it == value);
            position.map_or(value, |position| edge.arguments[position])
        })
    };
    Some(values.iter().map(origin).collect())
}

/// Whether a callee leaves the registers as the function's own return would.
fn gives_results(call: &Call, returned: &[Value], body: &Body, program: &Program) -> bool {
    let (own, theirs) = (
        &program.signatures[body.signature],
        &program.signatures[call.signature],
    );
    if own.has_result_address {
        return theirs.has_result_address
            && call.arguments[0] == body.blocks[BlockId::ENTRY].parameters[0];
    }
    let on_x87 = |pieces: &[Piece]| {
        pieces
            .iter()
            .filter(|it| matches!(it.home, Home::X87(_)))
            .count()
    };
    let is_given = |wanted| {
        call.results
            .iter()
            .zip(&theirs.results)
            .any(|given| given == wanted)
    };
    on_x87(&own.results) == on_x87(&theirs.results)
        && returned.iter().zip(&own.results).all(is_given)
}

/// For each scope, whether a callee there might know the address of something live in the frame.
fn exposed_scopes(body: &Body, survey: &Survey, program: &Program) -> Vec<bool> {
    let own = program.signatures[body.signature].parameters.iter();
    let in_memory: Values = (own.zip(&body.blocks[BlockId::ENTRY].parameters))
        .filter_map(|(parameter, &value)| {
            matches!(parameter, Parameter::Memory { .. }).then_some(value)
        })
        .collect();
    let mut exposed = vec![false; body.scopes.len()];
    let expose = |value: Value| match body.op(value) {
        Op::Slot(slot, _) => exposed[body.slots[slot].scope.0 as usize] = true,
        _ => exposed[ScopeId::ROOT.0 as usize] |= in_memory.contains(&value),
    };
    exposed_values(body, survey, program, expose);
    for (id, scope) in &body.scopes {
        exposed[id.0 as usize] |= exposed[scope.parent.0 as usize];
    }
    exposed
}

/// Visits each value that is used other than as the address of an access with a fixed extent.
pub(super) fn exposed_values(
    body: &Body,
    survey: &Survey,
    program: &Program,
    mut expose: impl FnMut(Value),
) {
    for &id in survey.cfg.order() {
        body.blocks[id].exit_operands(&mut expose);
        for &inst in &body.blocks[id].insts {
            match body.op(inst) {
                Op::Load { .. } | Op::Copy { .. } | Op::Fill { .. } => {}
                Op::Store { value, .. } => expose(value),
                Op::Call(call) => {
                    let call = &body.calls[call];
                    let passed = program.signatures[call.signature]
                        .parameters
                        .iter()
                        .zip(&call.arguments);
                    let pieces = passed.filter(|(it, _)| matches!(it, Parameter::Piece(_)));
                    pieces.for_each(|(_, &argument)| expose(argument));
                    expose(call.callee);
                }
                _ => body.operands(inst, &mut expose),
            }
        }
    }
}

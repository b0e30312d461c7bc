//! Splices a body into someone else's Cranelift function, the host. The body's parameters are then the
//! host's values, a return is a jump, and the bottom of the frame is not ours. Where the host has a
//! landing pad, the body is treated as if it were inlined at a call that unwinds to that pad.

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{self as clif, InstBuilder, UserExternalName};
use cranelift_frontend::FunctionBuilder;
use cxxlift_abi::Bytes;
use cxxlift_ir::{BlockId, Value};

use super::address::Place;
use super::control::Arguments;
use super::registers::{Operands, Shape};
use super::{Import, Source, Translation, Translator, clif_type};
use crate::code::{Fixup, Target};
use crate::codegen::host::Pad;

/// What the host's module calls a symbol.
#[derive(Clone, Debug)]
pub struct HostName {
    /// The name by which the host's functions refer to the symbol.
    pub name: UserExternalName,
    /// Whether the symbol is sure to be within reach of a displacement from the host's functions.
    pub is_colocated: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Host<'a> {
    /// The block in which the host's own code goes on after the body.
    after: clif::Block,
    /// A name for each of [`Translation::imports`]. It is empty in the rehearsal that finds the
    /// imports.
    pub names: &'a [HostName],
    /// Where an exception lands that leaves the body.
    pub pad: Option<&'a Pad>,
}

/// Translates a body at the builder's position, and leaves the builder in a sealed block after it.
/// The body has at most one result. Its clauses are added to those that `state` has.
pub(in crate::codegen) fn splice(
    source: Source,
    builder: &mut FunctionBuilder,
    state: &mut Translation,
    arguments: &[clif::Value],
    names: &[HostName],
    pad: Option<&Pad>,
) -> Option<clif::Value> {
    let after = builder.create_block();
    let results = &source.program.signatures[source.body.signature].results;
    let result =
        (results.first()).map(|piece| builder.append_block_param(after, clif_type(piece.ty)));

    let handlers = state.handlers.take();
    let mut translator = Translator::new(source, builder, state);
    translator.state.handlers = handlers;
    translator.host = Some(Host { after, names, pad });
    let parameters = &source.body.blocks[BlockId::ENTRY].parameters;
    for (&parameter, &argument) in parameters.iter().zip(arguments) {
        translator.define(parameter, argument);
    }
    translator.blocks();

    for index in after.index()..builder.func.dfg.num_blocks() {
        builder.seal_block(clif::Block::new(index));
    }
    builder.switch_to_block(after);
    result
}

impl Translator<'_, '_> {
    pub(super) fn rejoin(&mut self, host: Host, results: &[Value]) {
        let results: Arguments = results.iter().map(|&it| self.value(it).into()).collect();
        self.ins().jump(host.after, &results);
    }

    /// Hands an exception and its selector to the host's landing pad, instead of calling `resume`.
    pub(super) fn resume_in_host(&mut self, pad: &Pad, resume: Target, payload: [Value; 2]) {
        // The rehearsal has no pad, so it has given a number to that call.
        self.state.imports.push(Import::Symbol(resume, Fixup::Call));
        let payload = payload.map(|it| self.value(it).into());
        self.ins().jump(pad.block, &payload);
    }

    /// Has Cranelift copy the arguments that were stored for a call to where the callee finds them.
    /// In a function of our own they are there already.
    pub(super) fn hand_over_stack(&mut self, size: Bytes, shape: &mut Shape, all: &mut Operands) {
        if self.host.is_some() && size > Bytes::ZERO {
            shape.copied = size.get() as u32;
            all.push(self.address(Place::Frame(0)));
        }
    }
}

//! Translates a call that becomes a jump.
//!
//! Cranelift makes such calls only in its `tail` convention. With no argument on the stack, and we
//! tell it of none, that differs from System V only in having `%rcx` between the results in `%rax` and
//! `%rdx`. So a function that makes a tail call takes that convention, with a spare result.

use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use cxxlift_ir::{Call, Home, Parameter};
use smallvec::SmallVec;

use super::Translator;
use super::address::Place;
use super::call::outgoing;
use super::registers::{Operands, Shape, sent_type};

impl Translator<'_, '_> {
    /// Changes the function's convention, if it makes a tail call.
    pub(super) fn allow_tail_calls(&mut self) {
        if self.survey.tail_calls.is_empty() {
            return;
        }
        let signature = &mut self.builder.func.signature;
        signature.call_conv = CallConv::Tail;
        if signature
            .returns
            .get(1)
            .is_some_and(|it| it.value_type.is_int())
        {
            signature.returns.insert(1, AbiParam::new(types::I64));
        }
    }

    /// Adds the spare result to the contents of the result registers, if the function has one.
    pub(super) fn add_spare_result(&mut self, contents: &mut Operands) {
        if contents.len() < self.builder.func.signature.returns.len() {
            contents.insert(1, self.constant(types::I64, 0));
        }
    }

    /// Puts the arguments where the function's own were, and jumps. An object waits in the outgoing
    /// area until all have been read, because it may itself be one of the function's arguments.
    pub(super) fn tail_call(&mut self, call: &Call) {
        self.check_canaries();
        let source = &self.program.signatures[call.signature];
        let passed = || source.parameters.iter().zip(&call.arguments);
        for (&parameter, &argument) in passed() {
            if let Parameter::Memory { position, size, .. } = parameter {
                let from = self.place(argument, 0);
                self.copy(outgoing(position), from, size.get() as u32);
            }
        }
        let mut pieces = SmallVec::<[_; 8]>::new();
        for (&parameter, &argument) in passed() {
            match parameter {
                Parameter::Memory { position, size, .. } => {
                    let to = Place::Pointer(self.incoming(position), 0);
                    self.copy(to, outgoing(position), size.get() as u32);
                }
                Parameter::Piece(piece) => {
                    let value = self.value(argument);
                    if let Home::Stack(position) = piece.home {
                        let value = self.fit(piece.extension, sent_type(piece), value);
                        let to = Place::Pointer(self.incoming(position), 0);
                        self.store(to, value);
                    } else {
                        pieces.push((piece, value));
                    }
                }
            }
        }
        super::microsoft::mirror_arguments(source, &mut pieces);
        let shape = Shape::of(source);
        let arguments = self.pack(&shape.parameters, &pieces);
        let mut signature = clif::Signature::new(CallConv::Tail);
        signature.params = shape.parameters.types().map(AbiParam::new).collect();
        signature.returns = self.builder.func.signature.returns.clone();
        let signature = self.builder.import_signature(signature);
        self.mark_wide_arguments(source);
        match self.named_target(call.callee, source) {
            Some(target) => {
                let callee = self.function(target, signature);
                self.ins().return_call(callee, &arguments);
            }
            None => {
                let callee = self.value(call.callee);
                self.ins()
                    .return_call_indirect(signature, callee, &arguments);
            }
        }
    }
}

//! Translates calls: the body's own, which follow their `Signature`, and the ones that translation adds
//! to reach stubs and libraries.

use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, BlockCall, ExceptionTableData, ExceptionTableItem,
    ExceptionTag, ExtFuncData, FuncRef, InstBuilder, SigRef, Type, types,
};
use cranelift_codegen::isa::CallConv;
use cxxlift_abi::{Align, Bytes};
use cxxlift_ir::{Call, Catches, Edge, Home, Op, Parameter, Piece, Signature, Throws, Value};
use smallvec::SmallVec;

use super::address::Place;
use super::float::x87;
use super::registers::{Operands, Shape, sent_type};
use super::{Import, Translator};
use crate::code::{Fixup, Target};
use crate::codegen::survey::{Stack, callee_traits, numeric_callee, outgoing_size, returns_twice};
use crate::x86_64::{Stub, X87};

enum Callee {
    Direct(FuncRef),
    Indirect(clif::Value),
}

/// A call whose arguments are in place.
struct Prepared {
    shape: Shape,
    signature: SigRef,
    callee: Callee,
    arguments: Operands,
}

/// A position in the argument area of the next call.
pub(super) fn outgoing(position: Bytes) -> Place {
    Place::Frame(position.get() as i32)
}

impl Translator<'_, '_> {
    /// Translates a call that has no landing pad.
    pub(super) fn plain_call(&mut self, call: &Call) {
        let prepared = self.prepare(call);
        if call.throws == Throws::Terminates {
            // An exception terminates the program if its call is missing from the function's LSDA, so
            // the function must have one.
            self.handlers();
            return self.try_call(call, prepared, None);
        }
        if let (Throws::Propagates, Some(pad)) = (call.throws, self.host.and_then(|it| it.pad)) {
            let handlers = self.state.handlers.get_or_insert_default();
            let edge = pad.edge(self.builder.func, handlers, self.program);
            return self.try_call(call, prepared, Some(edge));
        }
        let inst = match prepared.callee {
            Callee::Direct(callee) => self.ins().call(callee, &prepared.arguments),
            Callee::Indirect(callee) => {
                (self.ins()).call_indirect(prepared.signature, callee, &prepared.arguments)
            }
        };
        let contents = Operands::from_slice(self.builder.inst_results(inst));
        self.receive(call, &prepared.shape, &contents);
    }

    /// Translates a call that has no landing pad and is in a cold block. A callee that
    /// [`numeric_callee`] accepts is called through a stub that preserves the registers.
    pub(super) fn cold_call(&mut self, call: &Call) {
        let callee = numeric_callee(call, self.body, self.program);
        let Some(callee) = callee.filter(|_| self.host.is_none() && self.survey.widest.is_none())
        else {
            return self.plain_call(call);
        };
        let (shape, arguments) = self.place_arguments(call);
        let mut signature = clif::Signature::new(CallConv::PreserveAll);
        signature.params = shape.parameters.types().map(AbiParam::new).collect();
        let signature = self.builder.import_signature(signature);
        let stub = self.function(Target::Stub(Stub::Preserving(callee)), signature);
        self.ins().call(stub, &arguments);
        let contents: Operands = ((0..).step_by(16).zip(shape.results.types()))
            .map(|(position, ty)| self.load(ty, Place::Frame(position)))
            .collect();
        self.receive(call, &shape, &contents);
    }

    /// Translates a call that may unwind along an edge, and leaves the builder where the call returns.
    pub(super) fn invoke(&mut self, call: &Call, catches: &Catches, unwind: &Edge) {
        let prepared = self.prepare(call);
        let program = self.program;
        let with_host = (self.host.and_then(|it| it.pad)).map(|pad| pad.around(catches));
        let catches = with_host.as_ref().unwrap_or(catches);
        let action = ExceptionTag::from_u32(self.handlers().action(catches, program));
        let pad = self.block_call(unwind);
        self.try_call(call, prepared, Some(ExceptionTableItem::Tag(action, pad)));
    }

    fn try_call(&mut self, call: &Call, prepared: Prepared, handler: Option<ExceptionTableItem>) {
        let next = self.add_block();
        let dfg = &mut self.builder.func.dfg;
        let count = dfg.signatures[prepared.signature].returns.len();
        for index in 0..count {
            let ty = dfg.signatures[prepared.signature].returns[index].value_type;
            dfg.append_block_param(next, ty);
        }
        let results = (0..count as u32).map(BlockArg::TryCallRet);
        let normal = BlockCall::new(next, results, &mut dfg.value_lists);
        let table = ExceptionTableData::new(prepared.signature, normal, handler);
        let table = dfg.exception_tables.push(table);
        let arguments = &prepared.arguments;
        match prepared.callee {
            Callee::Direct(callee) => self.ins().try_call(callee, arguments, table),
            Callee::Indirect(callee) => self.ins().try_call_indirect(callee, arguments, table),
        };
        self.builder.switch_to_block(next);
        let contents = Operands::from_slice(self.builder.block_params(next));
        self.receive(call, &prepared.shape, &contents);
    }

    /// Stores the arguments that go on the stack, and gives the contents of the registers.
    fn place_arguments(&mut self, call: &Call) -> (Shape, Operands) {
        let source = &self.program.signatures[call.signature];
        let mut pieces = SmallVec::<[(Piece, clif::Value); 8]>::new();
        for (&parameter, &argument) in source.parameters.iter().zip(&call.arguments) {
            match parameter {
                Parameter::Memory { position, size, .. } => {
                    let from = self.place(argument, 0);
                    self.copy(outgoing(position), from, size.get() as u32);
                }
                Parameter::Piece(piece) => {
                    let value = self.value(argument);
                    if let Home::Stack(position) = piece.home {
                        let value = self.fit(piece.extension, sent_type(piece), value);
                        self.store(outgoing(position), value);
                    } else {
                        pieces.push((piece, value));
                    }
                }
            }
        }
        super::microsoft::mirror_arguments(source, &mut pieces);
        let mut shape = Shape::of(source);
        let mut arguments = self.pack(&shape.parameters, &pieces);
        self.hand_over_stack(outgoing_size(source), &mut shape, &mut arguments);
        (shape, arguments)
    }

    fn prepare(&mut self, call: &Call) -> Prepared {
        let source = &self.program.signatures[call.signature];
        if self.survey.lends_stack_to(call, self.body, self.program) {
            self.lend_stack();
        }
        let (shape, arguments) = self.place_arguments(call);
        let signature = match callee_traits(call, self.body, self.program).preserves_nothing {
            true => self.clobbering_signature(&shape),
            false => self.signature(&shape),
        };
        let callee = match self.target(call.callee, source) {
            Some(target) => Callee::Direct(self.function(target, signature)),
            None => Callee::Indirect(self.value(call.callee)),
        };
        self.mark_wide_arguments(source);
        Prepared {
            shape,
            signature,
            callee,
            arguments,
        }
    }

    /// The function or stub that the call instruction names, if it is direct.
    fn target(&mut self, callee: Value, signature: &Signature) -> Option<Target> {
        let (stack_size, vectors) = (signature.stack_size.get() as u32, signature.sse_registers);
        let stub = match self.named_target(callee, signature) {
            _ if signature.stack_align > Align::SIXTEEN => Stub::Realign {
                stack_size,
                align: signature.stack_align,
                vectors,
            },
            None if signature.is_variadic => Stub::VariadicIndirect {
                stack_size,
                vectors,
            },
            named => return named,
        };
        let address = self.value(callee);
        self.store(outgoing(signature.stack_size), address);
        Some(Target::Stub(stub))
    }

    /// The function that is called by name, or a stub that takes nothing from the stack.
    pub(super) fn named_target(&self, callee: Value, signature: &Signature) -> Option<Target> {
        let Op::Symbol(callee, 0) = self.body.op(callee) else {
            return None;
        };
        // Our own variadic functions need no count of vector registers, so they are called directly. A
        // debugger could not step through the stub.
        if !signature.is_variadic || self.is_surely_ours(callee) {
            return Some(Target::Symbol(callee));
        }
        let vectors = signature.sse_registers;
        self.host
            .is_none()
            .then_some(Target::Stub(Stub::Variadic { callee, vectors }))
    }

    /// The signature of a callee without results that preserves no register. Cranelift's convention for
    /// its baseline compiler is such, and has its first arguments where System V does.
    fn clobbering_signature(&mut self, shape: &Shape) -> SigRef {
        let mut signature = clif::Signature::new(CallConv::Winch);
        signature.params = shape.parameters.types().map(AbiParam::new).collect();
        self.builder.import_signature(signature)
    }

    /// Defines a call's results. Those on the x87 stack must be popped even if nothing uses them.
    fn receive(&mut self, call: &Call, shape: &Shape, contents: &[clif::Value]) {
        let pieces = &self.program.signatures[call.signature].results;
        for (&piece, &result) in pieces.iter().zip(&call.results) {
            let value = match piece.home {
                Home::X87(_) => self.call_function(x87(X87::Pop), &[], types::I64X2),
                _ => self.unpack(&shape.results, contents, piece),
            };
            self.define(result, value);
        }
        if self.survey.stack != Stack::Fixed && returns_twice(call, self.body, self.program) {
            self.renew_saved_registers();
        } else if self.survey.lends_stack_to(call, self.body, self.program) {
            self.reclaim_stack();
        }
    }

    fn signature(&mut self, shape: &Shape) -> SigRef {
        *self.state.signatures.entry(*shape).or_insert_with(|| {
            let mut signature = clif::Signature::new(CallConv::SystemV);
            shape.write_to(&mut signature);
            self.builder.import_signature(signature)
        })
    }

    pub(super) fn function(&mut self, target: Target, signature: SigRef) -> FuncRef {
        let (name, colocated) = self.import(Import::Symbol(target, Fixup::Call));
        let data = ExtFuncData {
            name,
            signature,
            colocated,
            patchable: false,
        };
        self.builder.import_function(data)
    }

    /// Calls a stub or a library function for its result.
    pub(super) fn call_function(
        &mut self,
        callee: Target,
        arguments: &[clif::Value],
        result: Type,
    ) -> clif::Value {
        let inst = self.call_helper(callee, arguments, Bytes::ZERO, Some(result));
        self.helper_result(inst)
    }

    /// Calls a stub or a library function for its result, and passes its only argument on the stack.
    pub(super) fn call_function_on_stack(
        &mut self,
        callee: Target,
        argument: clif::Value,
        result: Type,
    ) -> clif::Value {
        self.store(outgoing(Bytes::ZERO), argument);
        let size = Bytes::new(self.type_of(argument).bytes().into());
        let inst = self.call_helper(callee, &[], size, Some(result));
        self.helper_result(inst)
    }

    fn helper_result(&mut self, inst: clif::Inst) -> clif::Value {
        match *self.builder.inst_results(inst) {
            [low, high] => self.ins().iconcat(low, high),
            ref results => results[0],
        }
    }

    /// Calls a stub or a library function for its effect.
    pub(super) fn call_procedure(&mut self, callee: Target, arguments: &[clif::Value]) {
        self.call_helper(callee, arguments, Bytes::ZERO, None);
    }

    /// Calls a stub or a library function. The `arguments` must all fit in registers, and the integers
    /// among them must come first.
    fn call_helper(
        &mut self,
        callee: Target,
        arguments: &[clif::Value],
        stack_size: Bytes,
        result: Option<Type>,
    ) -> clif::Inst {
        let mut shape = Shape::default();
        let mut contents = Operands::new();
        for &argument in arguments {
            let ty = self.type_of(argument);
            shape.parameters.push(ty);
            match ty {
                types::I128 => contents.extend(<[_; 2]>::from(self.ins().isplit(argument))),
                _ => contents.push(argument),
            }
        }
        self.hand_over_stack(stack_size, &mut shape, &mut contents);
        result.into_iter().for_each(|ty| shape.results.push(ty));
        let signature = self.signature(&shape);
        let callee = self.function(callee, signature);
        self.ins().call(callee, &contents)
    }
}

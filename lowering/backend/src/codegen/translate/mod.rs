//! Translates one body into Cranelift IR, through a `FunctionBuilder`.
//!
//! This module knows nothing of machine code or objects. What the function refers to is listed in
//! [`Translation::imports`], for the caller to resolve.
//!
//! Cranelift has no arithmetic on three of our scalars, so they travel as plain bits: `F16` as an
//! `i16`, and `F80` and `F128` as an `i64x2`. So does a wide vector, for which `snippet` does all the work.

mod address;
mod arithmetic;
mod call;
mod canary;
mod check;
mod control;
mod convert;
mod entry;
mod float;
mod guest;
mod memory;
mod microsoft;
mod packed;
mod products;
mod registers;
mod snippet;
mod stack;
mod switch;
mod tail_call;
mod vector;

use address::Place;
use cranelift_codegen::entity::packed_option::PackedOption;
use cranelift_codegen::ir::{self as clif, InstBuilder, SourceLoc, Type, types};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};
use cxxlift_abi::{Bytes, Error};
use cxxlift_ir::{
    Binary, Body, Compare, EntityRef, Lane, Op, Origin, Program, Scalar, Site, SymbolId, Value,
};
use guest::Host;
pub use guest::HostName;
pub(super) use guest::splice;
use registers::Shape;
use rustc_hash::FxHashMap;

use super::Handlers;
use super::frame::Frame;
use super::survey::{Returns, Survey};
use super::trace::Mark;
use crate::Options;
use crate::code::{Fixup, Target};
use crate::x86_64::rewrite;

/// The body to translate, with all that is known about it beforehand.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub body: &'a Body,
    pub survey: &'a Survey,
    pub frame: &'a Frame,
}

/// What an external name in the Cranelift IR stands for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Import {
    Symbol(Target, Fixup),
    /// The word at some offset from the thread pointer. At 0 that is the thread pointer itself.
    ThreadPointer,
}

/// What translation gives besides Cranelift IR, and the buffers that it keeps between functions.
#[derive(Default)]
pub(super) struct Translation {
    /// What each external name stands for, indexed by `UserExternalNameRef`.
    pub imports: Vec<Import>,
    /// The exception tables, as yet without their call sites. The tag of each exception edge in the
    /// Cranelift IR is its action in these tables.
    pub handlers: Option<Box<Handlers>>,
    /// What each source location in the Cranelift IR stands for, indexed by `SourceLoc`.
    pub marks: Vec<Mark>,
    /// What each marker in the Cranelift IR belongs to.
    pub sites: Vec<rewrite::Site>,
    /// Why the translation is of no use, if it is not.
    pub failure: Option<Error>,
    values: Vec<PackedOption<clif::Value>>,
    blocks: Vec<control::Start>,
    signatures: FxHashMap<Shape, clif::SigRef>,
    /// The signature of a stub that takes nothing in registers, and changes none.
    preserving: Option<clif::SigRef>,
    frame: Option<clif::StackSlot>,
    globals: FxHashMap<SymbolId, clif::GlobalValue>,
}

struct Translator<'a, 'f> {
    program: &'a Program,
    options: &'a Options,
    body: &'a Body,
    survey: &'a Survey,
    frame: &'a Frame,
    builder: &'a mut FunctionBuilder<'f>,
    state: &'a mut Translation,
    /// Whether the block that is being translated is hot.
    is_hot: bool,
    /// The function that the body is spliced into, unless it is a function of its own.
    host: Option<Host<'a>>,
}

/// Translates a body into the builder's function, which must be empty, and sets its signature.
pub(super) fn translate(source: Source, builder: &mut FunctionBuilder, state: &mut Translation) {
    let mut translator = Translator::new(source, builder, state);
    translator.enter();
    translator.blocks();
    translator.label_values();
}

/// The type in which Cranelift holds a scalar.
pub fn clif_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::I8 => types::I8,
        Scalar::I16 | Scalar::F16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 => types::I64,
        Scalar::I128 => types::I128,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
        Scalar::Vector(Lane::I8) => types::I8X16,
        Scalar::Vector(Lane::I16) => types::I16X8,
        Scalar::Vector(Lane::I32) => types::I32X4,
        Scalar::Vector(Lane::F32) => types::F32X4,
        Scalar::Vector(Lane::F64) => types::F64X2,
        _ => types::I64X2,
    }
}

impl<'a, 'f> Translator<'a, 'f> {
    fn new(
        source: Source<'a>,
        builder: &'a mut FunctionBuilder<'f>,
        state: &'a mut Translation,
    ) -> Self {
        let body = source.body;
        state.imports.clear();
        state.marks.clear();
        state.sites.clear();
        state.handlers = None;
        state.values.clear();
        state.values.resize(body.values.len(), None.into());
        state.blocks.clear();
        state.blocks.resize(body.blocks.len(), Default::default());
        state.signatures.clear();
        state.preserving = None;
        state.frame = None;
        state.globals.clear();
        let mut translator = Self {
            program: source.program,
            options: source.options,
            body,
            survey: source.survey,
            frame: source.frame,
            builder,
            state,
            is_hot: true,
            host: None,
        };
        // The frame must exist even if nothing here refers to it, because a callee may write to an
        // argument area in which nothing is stored.
        if source.frame.size > Bytes::ZERO {
            translator.frame_slot();
        }
        translator
    }

    fn ins(&mut self) -> FuncInstBuilder<'_, 'f> {
        self.builder.ins()
    }

    fn type_of(&self, value: clif::Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    fn locate(&mut self, site: Site) {
        let (marks, is_hot) = (&mut self.state.marks, self.is_hot);
        let mark = Mark {
            site,
            is_hot,
            passing: None,
        };
        if self.options.keeps_locations() && marks.last() != Some(&mark) {
            self.builder.set_srcloc(SourceLoc::new(marks.len() as u32));
            marks.push(mark);
        }
    }

    /// Asks Cranelift where it keeps the values that variables are bound to.
    fn label_values(&mut self) {
        for operand in self
            .body
            .bindings
            .iter()
            .flat_map(|it| it.holder.operands())
        {
            if let Origin::Value(value) = operand.origin
                && let Some(translated) = self.state.values[value.index()].take()
            {
                self.builder.func.collect_debug_info();
                self.builder
                    .set_val_label(translated, clif::ValueLabel::from_u32(value.0));
            }
        }
    }

    fn handlers(&mut self) -> &mut Handlers {
        self.state.handlers.get_or_insert_default()
    }

    fn define(&mut self, value: Value, translated: clif::Value) {
        self.state.values[value.index()] = translated.into();
        if let Some(position) = self.frame.demoted(value) {
            self.store_scalar(self.body.ty(value), Place::Frame(position), translated);
        }
    }

    /// The Cranelift value of an operand at the current position. A constant or an address is made
    /// afresh, and a demoted value may be loaded from the frame.
    fn value(&mut self, value: Value) -> clif::Value {
        let ty = || clif_type(self.body.ty(value));
        if let Some(translated) = self.state.values[value.index()].expand() {
            let reloads =
                self.survey.returns == Returns::Twice || self.survey.lends_stack || !self.is_hot;
            return match self.frame.demoted(value) {
                Some(position) if reloads => {
                    self.load_scalar(self.body.ty(value), Place::Frame(position))
                }
                _ => translated,
            };
        }
        match self.body.op(value) {
            Op::Const(_) if let Some(vector) = self.constant_vector(value) => vector,
            Op::Const(bits) => self.constant(ty(), bits),
            Op::Undefined => self.constant(ty(), 0),
            Op::Slot(..) | Op::Symbol(..) => {
                let place = self.place(value, 0);
                self.address(place)
            }
            Op::SelectorOf(clause) => {
                let program = self.program;
                let selector = self.handlers().selector(clause, program);
                self.constant(types::I64, selector as u64)
            }
            op => unreachable!("{value:?} = {op:?} is used where it is not defined"),
        }
    }

    /// A constant of any type, from its bits, zero-extended.
    fn constant(&mut self, ty: Type, bits: u64) -> clif::Value {
        match ty {
            types::F32 => self.ins().f32const(f32::from_bits(bits as u32)),
            types::F64 => self.ins().f64const(f64::from_bits(bits)),
            types::I128 => {
                let low = self.constant(types::I64, bits);
                self.ins().uextend(ty, low)
            }
            _ if ty.is_vector() => self.vector_constant(ty, bits.into()),
            _ => {
                let bits = bits & u64::MAX >> (64 - ty.bits());
                self.ins().iconst(ty, bits as i64)
            }
        }
    }

    fn instruction(&mut self, inst: Value) {
        let body = self.body;
        let result = match body.op(inst) {
            Op::Unary(op, a) => {
                let x = self.value(a);
                self.unary(op, body.ty(a), x)
            }
            Op::Binary(Binary::Mul, a, b) if let Some(product) = self.cheap_product(a, b) => {
                product
            }
            Op::Binary(op, a, b) => {
                let (x, y) = (self.value(a), self.value(b));
                self.binary(op, body.ty(a), x, y)
            }
            // A mask is the same as the mask of its lanes that are not zero.
            Op::Compare(Compare::Ne, mask, zero)
                if matches!(body.op(mask), Op::Compare(..))
                    && matches!(body.ty(mask), Scalar::Vector(_))
                    && self
                        .constant_bytes(zero)
                        .is_some_and(|it| it[..] == [0; 16]) =>
            {
                self.value(mask)
            }
            Op::Compare(op, a, b) => {
                let (x, y) = (self.value(a), self.value(b));
                let condition = self.compare(op, body.ty(a), x, y);
                self.reinterpret(clif_type(body.ty(inst)), condition)
            }
            Op::Overflows(op, a, b) => {
                let (x, y) = (self.value(a), self.value(b));
                self.overflows(op, x, y)
            }
            Op::Convert(op, a) => {
                let x = self.value(a);
                self.convert(op, body.ty(a), body.ty(inst), x)
            }
            Op::Select(condition, a, b) => self.select(condition, a, b),
            Op::Join(..) | Op::Splat(_) if let Some(vector) = self.constant_vector(inst) => vector,
            Op::Join(low, high) if body.ty(inst).is_wide() => {
                self.wide_join(body.ty(inst), low, high)
            }
            Op::Half(half, a) if body.ty(a).is_wide() => self.wide_half(half, a, body.ty(inst)),
            Op::Snippet(text, inputs, _) => {
                let text = &self.program.snippets[text];
                match self.snippet(text, inputs.as_slice(), body.values[inst].ty) {
                    Some(result) => result,
                    None => return,
                }
            }
            Op::Join(low, high) => {
                let (low, high) = (self.value(low), self.value(high));
                self.join(clif_type(body.ty(inst)), low, high)
            }
            Op::Half(half, a) => {
                let x = self.value(a);
                self.half(half, x)
            }
            Op::Packed(op, a, b) => {
                let (x, y) = (self.value(a), self.value(b));
                self.packed(op, x, y)
            }
            Op::Splat(a) => {
                let x = self.value(a);
                self.ins().splat(clif_type(body.ty(inst)), x)
            }
            Op::ExtractLane(a, lane) => {
                let x = self.value(a);
                self.ins().extractlane(x, lane)
            }
            Op::InsertLane(a, b, lane) => {
                let (x, y) = (self.value(a), self.value(b));
                self.ins().insertlane(x, y, lane)
            }
            Op::Load {
                address,
                offset,
                access,
            } => {
                let place = self.place(address, offset);
                self.load_as(access, body.ty(inst), place)
            }
            Op::Store {
                address,
                offset,
                value,
                access,
            } => {
                let place = self.place(address, offset);
                let stored = match (body.op(value), body.ty(value)) {
                    // Such bits can be stored without a register.
                    (Op::Const(bits), Scalar::F32) => self.constant(types::I32, bits),
                    (Op::Const(0), Scalar::F64) => self.constant(types::I64, 0),
                    _ => self.value(value),
                };
                return self.store_as(access, body.ty(value), place, stored);
            }
            Op::Copy { to, from, size } => {
                let (to, from) = (self.place(to, 0), self.place(from, 0));
                return self.copy(to, from, size);
            }
            Op::Fill { to, byte, size } => {
                let to = self.place(to, 0);
                return self.fill(to, byte, size);
            }
            Op::Update(op, address, operand) => {
                let (address, operand) = (self.value(address), self.value(operand));
                self.update(op, address, operand)
            }
            Op::CompareExchange {
                address,
                expected,
                new,
            } => {
                let [address, expected, new] = [address, expected, new].map(|x| self.value(x));
                self.ins().atomic_cas(memory::FLAGS, address, expected, new)
            }
            Op::Fence(fence) => return self.fence(fence),
            Op::Call(call) => return self.plain_call(&body.calls[call]),
            Op::ThreadLocal(variable) => self.thread_local(variable),
            Op::ThreadPointer => self.thread_pointer(),
            Op::VaStart(list) => return self.va_start(list),
            Op::Allocate(_, size) => self.allocate(size),
            Op::StackMark => self.stack_mark(),
            Op::Release(mark) => return self.release(mark),
            Op::Breakpoint => {
                self.ins().debugtrap();
                return;
            }
            Op::Check(..) => unreachable!("a check is translated with its block"),
            Op::FrameAddress => self.ins().get_frame_pointer(types::I64),
            Op::ReturnAddress => self.ins().get_return_address(types::I64),
            op @ (Op::Const(_)
            | Op::Undefined
            | Op::Slot(..)
            | Op::Symbol(..)
            | Op::Exception
            | Op::Selector
            | Op::SelectorOf(_)
            | Op::Parameter
            | Op::Result
            | Op::Recorded(_)) => unreachable!("{op:?} is not an instruction of the core form"),
        };
        self.define(inst, result);
    }
}

//! Packs the pieces of arguments or results into registers, and takes them out again.
//!
//! Cranelift sees only whole registers: the general ones in order, then the vector ones. A piece that
//! has a register to itself goes in as it is. Pieces that share one are shifted into 64-bit words, or
//! put into lanes if they are all `float`s.

use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, Type, types};
use cranelift_codegen::isa::CallConv;
use cxxlift_ir::{Extension, Half, Home, Parameter, Piece, Scalar, Signature};
use smallvec::SmallVec;

use super::{Translator, clif_type};

pub(super) const INTEGER_REGISTERS: usize = 6;
pub(super) const VECTOR_REGISTERS: usize = 8;

pub(super) type Operands = SmallVec<[clif::Value; 8]>;

/// The type that each register in use has for Cranelift.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Registers {
    types: [Type; INTEGER_REGISTERS + VECTOR_REGISTERS],
    integers: u8,
    vectors: u8,
}

/// A Cranelift signature that is cheap to make and to compare.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub parameters: Registers,
    pub results: Registers,
    /// The number of bytes that Cranelift is to copy to the argument area, from the address that an
    /// extra last parameter holds.
    pub copied: u32,
}

impl Shape {
    pub fn of(signature: &Signature) -> Self {
        let mut shape = Self::default();
        for parameter in &signature.parameters {
            if let Parameter::Piece(piece) = parameter {
                shape.parameters.add_piece(*piece);
                if let Some(copy) = super::microsoft::mirror(signature, *piece) {
                    shape.parameters.add_piece(copy);
                }
            }
        }
        for piece in &signature.results {
            shape.results.add_piece(*piece);
        }
        if signature.has_result_address {
            shape.results.push(types::I64);
        }
        shape
    }

    pub fn write_to(&self, signature: &mut clif::Signature) {
        signature.clear(CallConv::SystemV);
        signature
            .params
            .extend(self.parameters.types().map(AbiParam::new));
        if self.copied > 0 {
            let purpose = clif::ArgumentPurpose::StructArgument(self.copied);
            signature
                .params
                .push(AbiParam::special(types::I64, purpose));
        }
        signature
            .returns
            .extend(self.results.types().map(AbiParam::new));
    }
}

/// The register of a home, as an index into [`Registers::types`], and the byte within it.
fn locate(home: Home) -> Option<(usize, u8)> {
    match home {
        Home::Integer { register, byte } => Some((register.into(), byte)),
        Home::Sse { register, byte } => Some((INTEGER_REGISTERS + usize::from(register), byte)),
        Home::Ymm(register) | Home::Zmm(register) => {
            Some((INTEGER_REGISTERS + usize::from(register), 0))
        }
        _ => None,
    }
}

/// The type that a piece is sent as.
pub(super) fn sent_type(piece: Piece) -> Type {
    match (piece.extension, piece.ty) {
        (Extension::Zero | Extension::Sign, Scalar::I8 | Scalar::I16) => types::I32,
        (_, ty) => clif_type(ty),
    }
}

impl Registers {
    /// Takes the next register of the type's class, or the next two for an `i128`.
    pub fn push(&mut self, ty: Type) {
        match ty {
            types::I128 => (0..2).for_each(|_| self.push(types::I64)),
            _ if ty.is_int() => self.set(self.integers.into(), ty),
            _ => self.set(INTEGER_REGISTERS + usize::from(self.vectors), ty),
        }
    }

    /// Takes every register that is left, to its full width.
    pub fn fill(&mut self) {
        (usize::from(self.integers)..INTEGER_REGISTERS).for_each(|_| self.push(types::I64));
        (usize::from(self.vectors)..VECTOR_REGISTERS).for_each(|_| self.push(types::I64X2));
    }

    fn set(&mut self, register: usize, ty: Type) {
        self.types[register] = ty;
        match register.checked_sub(INTEGER_REGISTERS) {
            None => self.integers = self.integers.max(register as u8 + 1),
            Some(vector) => self.vectors = self.vectors.max(vector as u8 + 1),
        }
    }

    fn add_piece(&mut self, piece: Piece) {
        let Some((register, byte)) = locate(piece.home) else {
            return;
        };
        let (ty, before) = (sent_type(piece), self.types[register]);
        let is_alone = byte == 0 && before == types::INVALID;
        if register < INTEGER_REGISTERS {
            if ty.bytes() == 16 {
                self.set(register + 1, types::I64);
            }
            let fits = is_alone && ty.is_int() && ty != types::I128;
            return self.set(register, if fits { ty } else { types::I64 });
        }
        let all_floats = matches!(before, types::INVALID | types::F32 | types::F32X4);
        match ty {
            _ if is_alone && !ty.is_int() => self.set(register, ty),
            types::F32 if all_floats && byte % 4 == 0 => self.set(register, types::F32X4),
            _ => self.set(register, types::I64X2),
        }
    }

    /// The registers in use and their types, in Cranelift's order. A register that holds only padding
    /// gets a default type.
    pub fn used(&self) -> impl Iterator<Item = (usize, Type)> {
        let integers = (0..usize::from(self.integers)).map(|index| (index, types::I64));
        let vectors = (0..usize::from(self.vectors)).map(|at| (INTEGER_REGISTERS + at, types::F64));
        integers
            .chain(vectors)
            .map(|(register, unused)| match self.types[register] {
                types::INVALID => (register, unused),
                ty => (register, ty),
            })
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.used().map(|(_, ty)| ty)
    }

    /// The position of a register among Cranelift's parameters or results.
    fn position(&self, register: usize) -> usize {
        match register.checked_sub(INTEGER_REGISTERS) {
            None => register,
            Some(vector) => usize::from(self.integers) + vector,
        }
    }
}

impl Translator<'_, '_> {
    /// Gives the contents of each register. Pieces on the stack or on the x87 stack are passed over.
    pub(super) fn pack(
        &mut self,
        registers: &Registers,
        pieces: &[(Piece, clif::Value)],
    ) -> Operands {
        let mut contents = [None; INTEGER_REGISTERS + VECTOR_REGISTERS];
        for &(piece, value) in pieces {
            let Some((register, byte)) = locate(piece.home) else {
                continue;
            };
            let value = self.fit(piece.extension, sent_type(piece), value);
            if register < INTEGER_REGISTERS && self.type_of(value).bytes() == 16 {
                contents[register] = Some(self.half(Half::Low, value));
                contents[register + 1] = Some(self.half(Half::High, value));
            } else {
                let ty = registers.types[register];
                contents[register] = Some(self.insert(ty, contents[register], byte, value));
            }
        }
        let content = |(register, ty): (usize, Type)| {
            contents[register].unwrap_or_else(|| self.constant(ty, 0))
        };
        registers.used().map(content).collect()
    }

    /// Adds a value to a register of the given type, whose bytes in that place are still zero.
    fn insert(
        &mut self,
        ty: Type,
        content: Option<clif::Value>,
        byte: u8,
        value: clif::Value,
    ) -> clif::Value {
        if self.type_of(value).bits() == ty.bits() {
            return self.reinterpret(ty, value);
        }
        if ty == types::F32X4 {
            let content = content.unwrap_or_else(|| self.constant(ty, 0));
            return self.ins().insertlane(content, value, byte / 4);
        }
        let mut bits = self.reinterpret_low(types::I64, value);
        if !byte.is_multiple_of(8) {
            bits = self.ins().ishl_imm_u(bits, i64::from(byte % 8) * 8);
        }
        if ty.is_vector() {
            let zero = self.constant(ty, 0);
            bits = self.ins().insertlane(zero, bits, byte / 8);
        }
        content.map_or(bits, |content| self.ins().bor(content, bits))
    }

    /// Takes a piece out of its register, without trusting the bits above it.
    pub(super) fn unpack(
        &mut self,
        registers: &Registers,
        contents: &[clif::Value],
        piece: Piece,
    ) -> clif::Value {
        let (register, byte) = locate(piece.home).expect("the piece is in a register");
        let (position, ty) = (registers.position(register), clif_type(piece.ty));
        let mut content = contents[position];
        match self.type_of(content) {
            _ if register < INTEGER_REGISTERS && ty.bytes() == 16 => {
                return self.join(ty, content, contents[position + 1]);
            }
            whole if whole.bits() == ty.bits() => return self.reinterpret(ty, content),
            types::F32X4 => return self.ins().extractlane(content, byte / 4),
            types::I64X2 => content = self.ins().extractlane(content, byte / 8),
            _ => {}
        }
        if !byte.is_multiple_of(8) {
            content = self.ins().ushr_imm_u(content, i64::from(byte % 8) * 8);
        }
        self.reinterpret_low(ty, content)
    }
}

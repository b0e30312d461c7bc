//! Microsoft's calling convention, `ms_abi`.
//!
//! A call of such a function is an ordinary one, since its arguments are in registers that System V
//! uses too, and it preserves more. Its definition has Cranelift's `windows_fastcall` convention,
//! which saves those further registers.

use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use cxxlift_abi::{Bytes, Convention};
use cxxlift_ir::{Home, Parameter, Piece, Signature, Value};
use smallvec::SmallVec;

use super::Translator;
use super::address::Place;
use super::registers::{INTEGER_REGISTERS, Operands, Registers};

/// The copy in a general register that a variadic function gets of a piece in a vector register.
pub(super) fn mirror(signature: &Signature, piece: Piece) -> Option<Piece> {
    let Home::Sse { register, byte } = piece.home else {
        return None;
    };
    (signature.is_variadic && signature.convention == Convention::Microsoft).then(|| {
        let register = Home::MICROSOFT_REGISTERS[usize::from(register)];
        Piece {
            home: Home::Integer { register, byte },
            ..piece
        }
    })
}

pub(super) fn mirror_arguments(
    signature: &Signature,
    pieces: &mut SmallVec<[(Piece, clif::Value); 8]>,
) {
    for index in 0..pieces.len() {
        let (piece, value) = pieces[index];
        pieces.extend(mirror(signature, piece).map(|copy| (copy, value)));
    }
}

fn position_on_stack(position: usize) -> Bytes {
    Bytes::new(8 * position as u64)
}

impl Translator<'_, '_> {
    /// Gives the function one parameter for each of the four positions in registers.
    pub(super) fn take_microsoft_convention(&mut self, own: &Signature) {
        let in_vector = |position: u8| {
            let home = Home::Sse {
                register: position,
                byte: 0,
            };
            own.parameters
                .iter()
                .any(|it| matches!(it, Parameter::Piece(piece) if piece.home == home))
        };
        let parameter = |position| {
            AbiParam::new(if in_vector(position) {
                types::F64
            } else {
                types::I64
            })
        };
        let signature = &mut self.builder.func.signature;
        signature.call_conv = CallConv::WindowsFastcall;
        signature.params = (0..4).map(parameter).collect();
    }

    /// The contents of the registers as System V orders them, from those of the four positions. The
    /// variable arguments among them go to their room on the stack, just below the others.
    pub(super) fn receive_microsoft(
        &mut self,
        own: &Signature,
        registers: &Registers,
        positions: &[clif::Value],
    ) -> Operands {
        if self.survey.starts_va_list {
            for (position, &content) in positions
                .iter()
                .enumerate()
                .skip(own.integer_registers.into())
            {
                let room = self.incoming(position_on_stack(position));
                self.store(Place::Pointer(room, 0), content);
            }
        }
        let content = |(register, ty): (usize, clif::Type)| {
            let general = Home::MICROSOFT_REGISTERS
                .iter()
                .position(|&it| usize::from(it) == register);
            match register.checked_sub(INTEGER_REGISTERS).or(general) {
                None => self.constant(ty, 0),
                Some(position) if ty.is_vector() => {
                    let bits = self.reinterpret(types::I64, positions[position]);
                    self.ins().scalar_to_vector(ty, bits)
                }
                Some(position) => self.reinterpret_low(ty, positions[position]),
            }
        };
        registers.used().map(content).collect()
    }

    /// Points a `__builtin_ms_va_list` at the position after the named parameters.
    pub(super) fn microsoft_va_start(&mut self, own: &Signature, list: Value) {
        let next = match own.stack_size > position_on_stack(Home::MICROSOFT_REGISTERS.len()) {
            true => own.stack_size,
            false => position_on_stack(own.integer_registers.into()),
        };
        let (list, next) = (self.place(list, 0), self.incoming(next));
        self.store(list, next);
    }
}

//! Microsoft's convention, which the attribute `ms_abi` asks for.
//!
//! Each argument has one position of eight bytes, and goes by its address if it does not fill that
//! exactly as an integer would. The first four positions are registers, and have room on the stack too.

use cxxlift_abi::{Align, Bytes, Error, Model, Result, Type, TypeId};

use super::{CallLayout, Piece, Transfer, Used};
use crate::dialect::calls::{EMPTY_CLASSES_TAKE_NO_MEMORY, MICROSOFT_PASSES_BY_SIZE};
use crate::size::scalar;
use crate::{Abi, Home, Lane, Scalar};

/// What travels in a position or comes back in a register.
enum Carrier {
    General(Scalar),
    Vector(Scalar),
    Address,
}

impl Home {
    /// The numbers of rcx, rdx, r8 and r9, which take the first four arguments under `ms_abi`.
    pub const MICROSOFT_REGISTERS: [u8; 4] = [3, 2, 4, 5];
}

fn whole(scalar: Scalar, home: Home) -> Transfer {
    let offset = Bytes::ZERO;
    Transfer::Pieces(vec![Piece {
        offset,
        scalar,
        home,
    }])
}

fn place(carrier: &Carrier, position: usize) -> Transfer {
    let home = match (Home::MICROSOFT_REGISTERS.get(position), carrier) {
        (None, _) => Home::Stack(Bytes::new(8 * position as u64)),
        (Some(_), Carrier::Vector(_)) => Home::Sse {
            register: position as u8,
            byte: 0,
        },
        (Some(&register), _) => Home::Integer { register, byte: 0 },
    };
    match *carrier {
        Carrier::General(scalar) | Carrier::Vector(scalar) => whole(scalar, home),
        Carrier::Address => Transfer::Indirect(home),
    }
}

impl Abi {
    /// As [`Self::call_layout`], for a function with the attribute `ms_abi`. The count of general
    /// registers is that of the positions in registers of either class. A caller of a variadic
    /// function also copies each vector register to the general register of its position. The
    /// `unnamed` arguments match its `...`.
    pub fn microsoft_call_layout(
        &mut self,
        model: &Model,
        result: TypeId,
        named: &[TypeId],
        unnamed: &[TypeId],
    ) -> Result<CallLayout> {
        model.check(result)?;
        let result = self.microsoft_result(model, result)?;
        let (mut count, registers) = (
            usize::from(matches!(result, Transfer::Indirect(_))),
            Home::MICROSOFT_REGISTERS.len(),
        );
        let mut transfers = Vec::with_capacity(named.len() + unnamed.len());
        for (index, &ty) in named.iter().chain(unnamed).enumerate() {
            let carrier = self.carrier(model, ty)?;
            let is_copied_to_stack = count >= registers && !matches!(carrier, Carrier::Address);
            // `va_arg` cannot tell whether it has reached the stack, so it gives each its position.
            if is_copied_to_stack && index < named.len() && self.takes_no_memory(model, ty)? {
                transfers.push(Transfer::Nothing);
                continue;
            }
            transfers.push(place(&carrier, count));
            count += 1;
        }
        Ok(CallLayout {
            result,
            arguments: transfers,
            used: Used {
                integer: count.min(registers) as u8,
                stack: Bytes::new(8 * count.max(registers) as u64),
                stack_align: Align::EIGHT,
                ..Used::default()
            },
        })
    }

    fn microsoft_result(&mut self, model: &Model, ty: TypeId) -> Result<Transfer> {
        let structure = &model[model.unqualified(ty)];
        if *structure == Type::Void {
            return Ok(Transfer::Nothing);
        }
        let by_size = MICROSOFT_PASSES_BY_SIZE.holds(model.target());
        let is_vector = matches!(structure, Type::Vector(..));
        let carrier = match (scalar(model, ty), self.size_of(model, ty)?.get()) {
            (Some(Scalar::F80), _) if !by_size => return Ok(whole(Scalar::F80, Home::X87(0))),
            (Some(Scalar::F128), _) if !by_size => Carrier::Vector(Scalar::F128),
            (Some(Scalar::I128), _) if matches!(structure, Type::Integer(_) | Type::Enum(_)) => {
                Carrier::Vector(Scalar::I128)
            }
            (own, 16) if is_vector => Carrier::Vector(own.unwrap_or(Scalar::Vector(Lane::I64))),
            (_, 8) if is_vector && !by_size && !has_one_lane(structure) => {
                Carrier::Vector(Scalar::F64)
            }
            _ => self.carrier(model, ty)?,
        };
        Ok(match carrier {
            Carrier::General(scalar) => whole(
                scalar,
                Home::Integer {
                    register: 0,
                    byte: 0,
                },
            ),
            Carrier::Address if self.takes_no_memory(model, ty)? => Transfer::Nothing,
            _ => place(&carrier, 0),
        })
    }

    fn takes_no_memory(&mut self, model: &Model, ty: TypeId) -> Result<bool> {
        Ok(match model.as_class(ty) {
            Some(class) if EMPTY_CLASSES_TAKE_NO_MEMORY.holds(model.target()) => {
                !self.is_passed_by_address(model, class)? && self.is_all_padding(model, ty)?
            }
            _ => false,
        })
    }

    fn carrier(&mut self, model: &Model, ty: TypeId) -> Result<Carrier> {
        let size = self.size_of(model, ty)?;
        let by_size = MICROSOFT_PASSES_BY_SIZE.holds(model.target());
        Ok(match (&model[model.unqualified(ty)], scalar(model, ty)) {
            (&Type::Class(class), _) if self.is_passed_by_address(model, class)? => {
                Carrier::Address
            }
            (vector @ Type::Vector(..), _) if !by_size => match size.get() {
                8 | 16 if !has_one_lane(vector) => Carrier::Address,
                _ => {
                    let ty = model.describe_type(ty);
                    return Err(Error::new(format!(
                        "passing '{ty}' under ms_abi as Clang does is not supported"
                    )));
                }
            },
            (_, Some(Scalar::F16)) if !by_size => Carrier::Vector(Scalar::F16),
            (_, Some(float @ (Scalar::F32 | Scalar::F64))) => Carrier::Vector(float),
            (_, own) => match own.or(Scalar::integer(size)) {
                Some(scalar) if size.get() <= 8 => Carrier::General(scalar),
                _ => Carrier::Address,
            },
        })
    }
}

fn has_one_lane(ty: &Type) -> bool {
    matches!(ty, Type::Vector(_, 1))
}

//! How a call passes its values.
//!
//! A small aggregate travels as its separate members, each with its own home. So inlining and
//! scalar replacement see plain scalars, and only a call that survives them packs registers.

use cxxlift_abi::{Align, Bytes, Convention};

use super::{Home, Scalar};

ids! {
    /// Equal signatures have equal ids.
    SignatureId, "sig";
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub results: Vec<Piece>,
    /// The size of the argument area on the stack, a multiple of 8.
    pub stack_size: Bytes,
    /// The strictest alignment within that area.
    pub stack_align: Align,
    /// How many argument registers of each class the parameters take up. `va_start` begins after them.
    pub integer_registers: u8,
    pub sse_registers: u8,
    /// For a definition, whether more arguments may follow. For a call, whose signature lists all
    /// of its arguments, whether `%al` must be set.
    pub is_variadic: bool,
    /// Whether parameter 0 is the address of the result, which the callee also leaves in rax.
    /// There are no `results` then.
    pub has_result_address: bool,
    /// Under Microsoft's convention, `integer_registers` counts the registers of both classes.
    pub convention: Convention,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parameter {
    Piece(Piece),
    /// An object in the argument area. The caller gives the address of one to copy there, and the
    /// callee gets the address of its copy.
    Memory {
        position: Bytes,
        size: Bytes,
        align: Align,
    },
}

/// One scalar of an argument or a result, and the register or stack position in which it travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub ty: Scalar,
    pub home: Home,
    pub extension: Extension,
}

/// How the sender widens a narrow integer to 32 bits. The receiver never relies on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    /// The value is wide enough already, or is part of an aggregate.
    None,
    Zero,
    Sign,
}

impl Parameter {
    /// The type of the value that stands for the parameter in a body.
    #[inline]
    pub fn ty(self) -> Scalar {
        match self {
            Parameter::Piece(piece) => piece.ty,
            Parameter::Memory { .. } => Scalar::I64,
        }
    }
}

//! Snippets: a few machine instructions that Cranelift lacks, inline and in Cranelift's registers.
//!
//! A snippet is text in Intel's order of operands, with up to four inputs and one result:
//!
//! ```text
//! vptest $0,$1; sete $rb; movzx $r,$rb
//! ```
//!
//! | Text | Meaning |
//! |---|---|
//! | `$0` to `$3`, `$r` | An input, which is never written, and the result. The type decides the register's width, and an integer is 32 bits or 64 |
//! | `$rb`, `$0x` | The same register at another width: `b`, `w`, `d`, `q`, `x`, `y` or `z` |
//! | `$1n` | The count of a shift: an immediate if it is constant, and else in a vector register |
//! | `$td`, `$ux`, `$t2` | Two temporaries, at some width or at that of an input |
//! | `eax`, `xmm0`, `k1`, `tmm3` | That very register. Nothing else ever holds a value in a mask register |
//! | `[$0+$1*4+8]`, `[cell]`, `[=HEX]` | Memory; a scratch cell in the frame; constant bytes |
//! | `$r{$2}`, `$r{$2}{z}`, `$r{$2:$1}` | Under the mask `$2`: keeping, clearing or taking from `$1` the other lanes |
//! | `%8` after the last operand | A rounding mode, numbered as `_MM_FROUND_*` is |
//! | `copy a,b` | A move, which is left out if both are one register |
//! | `kmov a,b` | A move between a mask register and an integer, at the integer's size |
//! | `clobber a` | No instruction, but `a` counts as written |
//! | `A \| B` | Either form. The first that the instruction set has and that needs no move is taken |
//!
//! An instruction is written as AVX has it. Without AVX it loses its `v`, and a `copy` stands in for its
//! first source.
//!
//! `syntax` reads the text and `encoding` finds each instruction in the tables of `iced-x86`.
//! `expansion` puts in the registers, once `rewrite` has found which Cranelift chose.
//! `intrinsics` and `lanes` hold the snippets of the x86 intrinsics and of the operators on vectors.

#![allow(
    missing_docs,
    reason = "an internal item has a comment only where its name does not say enough"
)]

pub(super) mod encoding;
pub(super) mod expansion;
pub mod intrinsics;
pub mod lanes;
mod syntax;

use cxxlift_abi::{InstructionSet, Result};
use cxxlift_ir::Scalar;
use iced_x86::{Code, Register};
use smallvec::SmallVec;

/// Compares the 16 bytes at `$0` with those at `$1`, and if they are equal stores those at `$2` there, all
/// in one step. It leaves the old bytes at `$1`, and gives whether they were equal.
pub const EXCHANGE_16_BYTES: &str = "mov rax,[$1]; mov rdx,[$1+8]; mov rbx,[$2]; mov rcx,[$2+8];
    lock cmpxchg16b [$0]; mov [$1],rax; mov [$1+8],rdx; sete $rb";
/// Reads 16 aligned bytes in one step, which every processor with AVX promises.
pub const LOAD_16_BYTES: &str = "vmovdqa $r,[$0]";

/// What is known of an input before the registers are.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub ty: Scalar,
    /// Its bits, zero-extended, if it is such a constant.
    pub constant: Option<u64>,
}

/// A snippet whose instructions have been chosen.
#[derive(Debug)]
pub struct Snippet {
    forms: SmallVec<[Vec<Step>; 1]>,
}

impl Snippet {
    /// Reads a snippet. It fails if no form suits the types and the instruction set.
    pub fn new(
        text: &str,
        inputs: &[Input],
        result: Option<Scalar>,
        instruction_set: InstructionSet,
    ) -> Result<Self> {
        let reader = syntax::Reader {
            inputs,
            result,
            instruction_set,
        };
        let (mut forms, mut refusal) = (SmallVec::new(), None);
        for form in text.split('|') {
            match reader.form(form) {
                Ok(steps) => forms.push(steps),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        match refusal {
            Some(error) if forms.is_empty() => Err(error),
            _ => Ok(Self { forms }),
        }
    }

    /// The width at which an input is read, unless it is not.
    pub(crate) fn reads(&self, input: usize) -> Option<Width> {
        let views = self.forms.iter().flatten().flat_map(Step::views);
        let own = views.filter(|view| view.name == Name::Input(input as u8));
        own.map(|view| view.width).max()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
    Zmm,
}

impl Width {
    /// The width of the register that holds a value.
    pub fn of(ty: Scalar) -> Self {
        match ty {
            Scalar::I8 | Scalar::I16 | Scalar::F16 | Scalar::I32 => Self::Dword,
            Scalar::I64 => Self::Qword,
            Scalar::Vector256 => Self::Ymm,
            Scalar::Vector512 => Self::Zmm,
            _ => Self::Xmm,
        }
    }

    pub fn is_vector(self) -> bool {
        self >= Self::Xmm
    }

    pub fn bytes(self) -> u32 {
        1 << self as u32
    }
}

/// One of the registers that Cranelift hands out, whatever its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Physical {
    General(u8),
    Vector(u8),
}

impl Physical {
    /// The register that this is a part of, and the width of that part.
    pub fn of(register: Register) -> Option<(Self, Width)> {
        let number = register.full_register().number() as u8;
        let width = match register.size() {
            1 => Width::Byte,
            2 => Width::Word,
            4 => Width::Dword,
            8 => Width::Qword,
            16 => Width::Xmm,
            32 => Width::Ymm,
            _ => Width::Zmm,
        };
        match register {
            _ if register.is_gpr() => Some((Self::General(number), width)),
            _ if register.is_vector_register() => Some((Self::Vector(number), width)),
            _ => None,
        }
    }

    pub fn at(self, width: Width) -> Register {
        let (Self::General(number) | Self::Vector(number)) = self;
        let first = match width {
            // `%ah` to `%bh` come between `%bl` and `%spl`.
            Width::Byte if number >= 4 => Register::AH,
            Width::Byte => Register::AL,
            Width::Word => Register::AX,
            Width::Dword => Register::EAX,
            Width::Qword => Register::RAX,
            Width::Xmm => Register::XMM0,
            Width::Ymm => Register::YMM0,
            Width::Zmm => Register::ZMM0,
        };
        first + u32::from(number)
    }
}

/// A register as a snippet calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Name {
    Input(u8),
    Result,
    /// The first or second temporary, of which there is a general one and a vector one.
    Temporary {
        number: u8,
        is_vector: bool,
    },
    Fixed(Physical),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct View {
    pub name: Name,
    pub width: Width,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Register(View),
    /// A mask register or a tile.
    Special(Register),
    Immediate(i64),
    Memory(Memory),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Address {
        /// `None` stands for `%rsp`.
        base: Option<View>,
        index: Option<(View, u32)>,
        displacement: i32,
    },
    Cell,
    Literal(Box<[u8]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Copy,
    Clobber,
    Instruction(Code),
}

/// What a prefix can add to an instruction.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Decoration {
    pub mask: Option<Register>,
    pub is_zeroing: bool,
    pub is_locked: bool,
    /// The number of a rounding mode. Any of them also suppresses exceptions.
    pub rounding: Option<u8>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub action: Action,
    pub operands: SmallVec<[Operand; 4]>,
    pub decoration: Decoration,
}

impl Step {
    pub fn views(&self) -> impl Iterator<Item = View> {
        let views = self.operands.iter().flat_map(|operand| match *operand {
            Operand::Register(view) => [Some(view), None],
            Operand::Memory(Memory::Address { base, index, .. }) => [base, index.map(|it| it.0)],
            _ => [None, None],
        });
        views.flatten()
    }
}

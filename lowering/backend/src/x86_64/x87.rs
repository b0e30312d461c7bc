//! The instructions of the stubs that compute with `long double`.
//!
//! A `long double` travels to and from a stub in a vector register. It reaches the x87 stack
//! through the [`SCRATCH`] bytes at `%rsp`.

/// How much of the stack the instructions may use.
pub(super) const SCRATCH: u8 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum X87 {
    /// Leaves its argument on the x87 stack, where the function that calls the stub returns its result.
    Push,
    /// Takes a result from the x87 stack.
    Pop,
    Add,
    Subtract,
    Multiply,
    Divide,
    Equal,
    Less,
    LessOrEqual,
    Unordered,
    FromFloat,
    FromDouble,
    FromSigned,
    FromUnsigned,
    ToFloat,
    ToDouble,
    ToSigned,
}

const SPILL_FIRST: &[u8] = &[0x0f, 0x11, 0x44, 0x24, 0x10]; // movups %xmm0,16(%rsp)

#[rustfmt::skip]
const PUSH_FIRST: &[u8] = &[
    0x0f, 0x11, 0x44, 0x24, 0x10,             // movups %xmm0,16(%rsp)
    0xdb, 0x6c, 0x24, 0x10,                   // fldt   16(%rsp)
];
#[rustfmt::skip]
const PUSH_SECOND: &[u8] = &[
    0x0f, 0x11, 0x4c, 0x24, 0x00,             // movups %xmm1,0(%rsp)
    0xdb, 0x6c, 0x24, 0x00,                   // fldt   0(%rsp)
];
#[rustfmt::skip]
const PUSH_INTEGER: &[u8] = &[
    0x48, 0x89, 0x7c, 0x24, 0x10,             // mov    %rdi,16(%rsp)
    0xdf, 0x6c, 0x24, 0x10,                   // fildll 16(%rsp)
];
#[rustfmt::skip]
const UNDO_SIGN: &[u8] = &[
    0x48, 0x85, 0xff,                         // test   %rdi,%rdi
    0x79, 0x0c,                               // jns    1f
    0xc7, 0x44, 0x24, 0x10, 0, 0, 0x80, 0x5f, // movl   $0x1p64f,16(%rsp)
    0xd8, 0x44, 0x24, 0x10,                   // fadds  16(%rsp)
]; // 1:
#[rustfmt::skip]
const POP: &[u8] = &[
    0xdb, 0x7c, 0x24, 0x10,                   // fstpt  16(%rsp)
    0xf3, 0x0f, 0x7e, 0x44, 0x24, 0x10,       // movq   16(%rsp),%xmm0
    0x66, 0x0f, 0xc4, 0x44, 0x24, 0x18, 0x04, // pinsrw $4,24(%rsp),%xmm0
];
#[rustfmt::skip]
const POP_FLOAT: &[u8] = &[
    0xd9, 0x5c, 0x24, 0x10,                   // fstps  16(%rsp)
    0xf3, 0x0f, 0x10, 0x44, 0x24, 0x10,       // movss  16(%rsp),%xmm0
];
#[rustfmt::skip]
const POP_DOUBLE: &[u8] = &[
    0xdd, 0x5c, 0x24, 0x10,                   // fstpl  16(%rsp)
    0xf2, 0x0f, 0x10, 0x44, 0x24, 0x10,       // movsd  16(%rsp),%xmm0
];
#[rustfmt::skip]
const POP_TRUNCATED: &[u8] = &[
    0xd9, 0x7c, 0x24, 0x00,                   // fnstcw  0(%rsp)
    0x0f, 0xb7, 0x44, 0x24, 0x00,             // movzwl  0(%rsp),%eax
    0x80, 0xcc, 0x0c,                         // or      $0xc,%ah
    0x89, 0x44, 0x24, 0x08,                   // mov     %eax,8(%rsp)
    0xd9, 0x6c, 0x24, 0x08,                   // fldcw   8(%rsp)
    0xdf, 0x7c, 0x24, 0x10,                   // fistpll 16(%rsp)
    0xd9, 0x6c, 0x24, 0x00,                   // fldcw   0(%rsp)
    0x48, 0x8b, 0x44, 0x24, 0x10,             // mov     16(%rsp),%rax
];
#[rustfmt::skip]
const COMPARE: &[u8] = &[
    0xdf, 0xe9,                               // fucomip %st(1),%st
    0xdd, 0xd8,                               // fstp    %st(0)
];
#[rustfmt::skip]
const IF_ORDERED: &[u8] = &[
    0x0f, 0x9b, 0xc1,                         // setnp  %cl
    0x20, 0xc8,                               // and    %cl,%al
];

impl X87 {
    /// The stub's name, and the instructions that do its work.
    #[rustfmt::skip]
    pub(super) fn definition(self) -> (&'static str, &'static [&'static [u8]]) {
        match self {
            Self::Push => ("x87.push", &[PUSH_FIRST]),
            Self::Pop => ("x87.pop", &[POP]),
            Self::Add => ("x87.add", &[PUSH_SECOND, PUSH_FIRST,
                &[0xde, 0xc1], POP]),                     // faddp
            Self::Subtract => ("x87.subtract", &[PUSH_SECOND, PUSH_FIRST,
                &[0xde, 0xe1], POP]),                     // fsubp %st,%st(1)
            Self::Multiply => ("x87.multiply", &[PUSH_SECOND, PUSH_FIRST,
                &[0xde, 0xc9], POP]),                     // fmulp
            Self::Divide => ("x87.divide", &[PUSH_SECOND, PUSH_FIRST,
                &[0xde, 0xf1], POP]),                     // fdivp %st,%st(1)
            Self::Equal => ("x87.equal", &[PUSH_SECOND, PUSH_FIRST, COMPARE,
                &[0x0f, 0x94, 0xc0], IF_ORDERED]),        // sete  %al
            Self::Less => ("x87.less", &[PUSH_SECOND, PUSH_FIRST, COMPARE,
                &[0x0f, 0x92, 0xc0], IF_ORDERED]),        // setb  %al
            Self::LessOrEqual => ("x87.less_or_equal", &[PUSH_SECOND, PUSH_FIRST, COMPARE,
                &[0x0f, 0x96, 0xc0], IF_ORDERED]),        // setbe %al
            Self::Unordered => ("x87.unordered", &[PUSH_SECOND, PUSH_FIRST, COMPARE,
                &[0x0f, 0x9a, 0xc0]]),                    // setp  %al
            Self::FromFloat => ("x87.from_float", &[SPILL_FIRST,
                &[0xd9, 0x44, 0x24, 0x10], POP]),         // flds  16(%rsp)
            Self::FromDouble => ("x87.from_double", &[SPILL_FIRST,
                &[0xdd, 0x44, 0x24, 0x10], POP]),         // fldl  16(%rsp)
            Self::FromSigned => ("x87.from_signed", &[PUSH_INTEGER, POP]),
            Self::FromUnsigned => ("x87.from_unsigned", &[PUSH_INTEGER, UNDO_SIGN, POP]),
            Self::ToFloat => ("x87.to_float", &[PUSH_FIRST, POP_FLOAT]),
            Self::ToDouble => ("x87.to_double", &[PUSH_FIRST, POP_DOUBLE]),
            Self::ToSigned => ("x87.to_signed", &[PUSH_FIRST, POP_TRUNCATED]),
        }
    }
}

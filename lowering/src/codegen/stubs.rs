//! All machine code that Cranelift does not make: x87 arithmetic, the kinds of call that it
//! cannot express, thunks, and the instructions that replace its own.
//!
//! A stub is called like any function, and is local to its object. A `long double` travels to and
//! from one in a vector register, and stubs use the red zone to reach the x87 stack.

use cxxlift_abi::{Align, VTableFormat};
use cxxlift_itanium::Adjustment;
use gimli::write::CallFrameInstruction as Rule;

use super::code::{EPILOGUE, PROLOGUE, frame_rules};
use super::{Code, CodeRelocation, Fixup, Target};
use crate::ir::SymbolId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Stub {
    X87(X87),
    /// Tells a variadic function how many vector registers hold arguments, and jumps to it.
    Variadic {
        callee: SymbolId,
        vectors: u8,
    },
    /// The same, for a callee whose address follows the arguments on the stack.
    VariadicIndirect {
        stack_size: u32,
        vectors: u8,
    },
    /// Likewise, but first copies the arguments to a place that is more strictly aligned.
    Realign {
        stack_size: u32,
        align: Align,
        vectors: u8,
    },
    /// Calls a function and changes no register. What that returns in `%xmm0` and `%xmm1` is left at
    /// the start of the argument area.
    Preserving(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum X87 {
    /// Leaves its argument on the x87 stack, as a result for the caller's caller.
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

/// The opcode of `lea d(%rip),%reg`, which is how Cranelift takes a near symbol's address.
pub(super) const LEA: u8 = 0x8d;
/// The opcode of `mov d(%rip),%reg`, which is otherwise encoded alike.
pub(super) const LOAD: u8 = 0x8b;

/// An instruction to read the thread pointer, as long as the given start of `movabs $imm,%reg`
/// and its immediate, and with the same destination.
#[rustfmt::skip]
pub(super) fn read_thread_pointer([rex, opcode]: [u8; 2]) -> [u8; 10] {
    let (high, low) = (rex & 1, opcode & 7);
    [
        0x64, 0x48 | high << 2, 0x8b, low << 3 | 4, 0x25, 0, 0, 0, 0, // mov %fs:0,%reg
        0x90,                                                         // nop
    ]
}

/// `nopl 0(%rax)`, as long as a prologue.
pub(super) const LONG_NOP: [u8; 4] = [0x0f, 0x1f, 0x40, 0x00];
/// `ret`, and `int3` up to the length of an epilogue.
pub(super) const BARE_RETURN: [u8; 5] = [0xc3, 0xcc, 0xcc, 0xcc, 0xcc];

const RET: &[u8] = &[0xc3];
const SPILL_FIRST: &[u8] = &[0x0f, 0x11, 0x44, 0x24, 0xf0]; // movups %xmm0,-16(%rsp)

#[rustfmt::skip]
const PUSH_FIRST: &[u8] = &[
    0x0f, 0x11, 0x44, 0x24, 0xf0,             // movups %xmm0,-16(%rsp)
    0xdb, 0x6c, 0x24, 0xf0,                   // fldt   -16(%rsp)
];
#[rustfmt::skip]
const PUSH_SECOND: &[u8] = &[
    0x0f, 0x11, 0x4c, 0x24, 0xe0,             // movups %xmm1,-32(%rsp)
    0xdb, 0x6c, 0x24, 0xe0,                   // fldt   -32(%rsp)
];
#[rustfmt::skip]
const PUSH_INTEGER: &[u8] = &[
    0x48, 0x89, 0x7c, 0x24, 0xf0,             // mov    %rdi,-16(%rsp)
    0xdf, 0x6c, 0x24, 0xf0,                   // fildll -16(%rsp)
];
#[rustfmt::skip]
const UNDO_SIGN: &[u8] = &[
    0x48, 0x85, 0xff,                         // test   %rdi,%rdi
    0x79, 0x0c,                               // jns    1f
    0xc7, 0x44, 0x24, 0xf0, 0, 0, 0x80, 0x5f, // movl   $0x1p64f,-16(%rsp)
    0xd8, 0x44, 0x24, 0xf0,                   // fadds  -16(%rsp)
]; // 1:
#[rustfmt::skip]
const POP: &[u8] = &[
    0xdb, 0x7c, 0x24, 0xf0,                   // fstpt  -16(%rsp)
    0xf3, 0x0f, 0x7e, 0x44, 0x24, 0xf0,       // movq   -16(%rsp),%xmm0
    0x66, 0x0f, 0xc4, 0x44, 0x24, 0xf8, 0x04, // pinsrw $4,-8(%rsp),%xmm0
];
#[rustfmt::skip]
const POP_FLOAT: &[u8] = &[
    0xd9, 0x5c, 0x24, 0xf0,                   // fstps  -16(%rsp)
    0xf3, 0x0f, 0x10, 0x44, 0x24, 0xf0,       // movss  -16(%rsp),%xmm0
];
#[rustfmt::skip]
const POP_DOUBLE: &[u8] = &[
    0xdd, 0x5c, 0x24, 0xf0,                   // fstpl  -16(%rsp)
    0xf2, 0x0f, 0x10, 0x44, 0x24, 0xf0,       // movsd  -16(%rsp),%xmm0
];
#[rustfmt::skip]
const POP_TRUNCATED: &[u8] = &[
    0xd9, 0x7c, 0x24, 0xe0,                   // fnstcw  -32(%rsp)
    0x0f, 0xb7, 0x44, 0x24, 0xe0,             // movzwl  -32(%rsp),%eax
    0x80, 0xcc, 0x0c,                         // or      $0xc,%ah
    0x89, 0x44, 0x24, 0xe8,                   // mov     %eax,-24(%rsp)
    0xd9, 0x6c, 0x24, 0xe8,                   // fldcw   -24(%rsp)
    0xdf, 0x7c, 0x24, 0xf0,                   // fistpll -16(%rsp)
    0xd9, 0x6c, 0x24, 0xe0,                   // fldcw   -32(%rsp)
    0x48, 0x8b, 0x44, 0x24, 0xf0,             // mov     -16(%rsp),%rax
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
    /// The stub's name, and its instructions up to the `ret`.
    #[rustfmt::skip]
    fn definition(self) -> (&'static str, &'static [&'static [u8]]) {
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
                &[0xd9, 0x44, 0x24, 0xf0], POP]),         // flds  -16(%rsp)
            Self::FromDouble => ("x87.from_double", &[SPILL_FIRST,
                &[0xdd, 0x44, 0x24, 0xf0], POP]),         // fldl  -16(%rsp)
            Self::FromSigned => ("x87.from_signed", &[PUSH_INTEGER, POP]),
            Self::FromUnsigned => ("x87.from_unsigned", &[PUSH_INTEGER, UNDO_SIGN, POP]),
            Self::ToFloat => ("x87.to_float", &[PUSH_FIRST, POP_FLOAT]),
            Self::ToDouble => ("x87.to_double", &[PUSH_FIRST, POP_DOUBLE]),
            Self::ToSigned => ("x87.to_signed", &[PUSH_FIRST, POP_TRUNCATED]),
        }
    }
}

impl Stub {
    /// A name for debuggers and profilers.
    pub fn label(self) -> &'static str {
        match self {
            Stub::X87(operation) => operation.definition().0,
            Stub::Variadic { .. } | Stub::VariadicIndirect { .. } => "call.variadic",
            Stub::Realign { .. } => "call.realigned",
            Stub::Preserving(_) => "call.preserving",
        }
    }

    /// The function that it stands in for.
    pub(super) fn callee(self) -> Option<SymbolId> {
        match self {
            Stub::Variadic { callee, .. } | Stub::Preserving(callee) => Some(callee),
            _ => None,
        }
    }

    #[rustfmt::skip]
    pub(super) fn code(self) -> Code {
        let mut code = Code::empty();
        match self {
            Stub::X87(operation) => {
                code.bytes = operation.definition().1.concat();
                code.put(RET);
            }
            Stub::Variadic { callee, vectors } => {
                code.put(&[0xb8, vectors, 0, 0, 0]);           // mov  $vectors,%eax
                code.jump(callee);
            }
            Stub::VariadicIndirect { stack_size, vectors } => {
                code.put(&[0xb8, vectors, 0, 0, 0]);           // mov  $vectors,%eax
                code.put32(&[0xff, 0xa4, 0x24], stack_size + 8); // jmp *8+size(%rsp)
            }
            Stub::Realign { stack_size, align, vectors } => {
                let mask = align.get().wrapping_neg() as u32;
                code.put(&PROLOGUE);
                code.put32(&[0x41, 0xba], stack_size);         // mov  $size,%r10d
                code.put(&[0x4c, 0x29, 0xd4]);                 // sub  %r10,%rsp
                code.put32(&[0x48, 0x81, 0xe4], mask);         // and  $-align,%rsp
                code.put(&[0x4e, 0x8b, 0x5c, 0x15, 0x08]);     // 1: mov 8(%rbp,%r10),%r11
                code.put(&[0x4e, 0x89, 0x5c, 0x14, 0xf8]);     // mov  %r11,-8(%rsp,%r10)
                code.put(&[0x49, 0x83, 0xea, 0x08]);           // sub  $8,%r10
                code.put(&[0x7f, 0xf0]);                       // jg   1b
                code.put(&[0xb8, vectors, 0, 0, 0]);           // mov  $vectors,%eax
                code.put32(&[0xff, 0x95], stack_size + 16);    // call *16+size(%rbp)
                code.put(&EPILOGUE);
                code.unwind = frame_rules(&code.bytes, &[]);
            }
            Stub::Preserving(callee) => {
                code.put(&PROLOGUE);
                code.put32(&[0x48, 0x81, 0xec], 25 * 16);      // sub    $400,%rsp
                code.move_scratch_registers(0x11, 0x89);       // movups, mov  %reg,n(%rsp)
                code.transfer(0xe8, callee);                   // call   callee
                code.put(&[0x0f, 0x11, 0x45, 0x10]);           // movups %xmm0,16(%rbp)
                code.put(&[0x0f, 0x11, 0x4d, 0x20]);           // movups %xmm1,32(%rbp)
                code.move_scratch_registers(0x10, 0x8b);       // movups, mov  n(%rsp),%reg
                code.put(&EPILOGUE);
                code.unwind = frame_rules(&code.bytes, &[]);
            }
        }
        code
    }
}

/// Adjusts `this`, in argument register 0 or 1, and jumps. It leaves `%al` and the stack alone, so
/// it serves a variadic function too.
#[rustfmt::skip]
pub(super) fn thunk(target: SymbolId, register: u8, by: Adjustment, format: VTableFormat) -> Code {
    let this = if register == 0 { 7 } else { 6 };              // %rdi or %rsi
    let add_r11 = [0x4c, 0x01, 0xd8 | this];                   // add    %r11,%this
    let mut code = Code::empty();
    match i32::try_from(by.fixed().get()) {
        Ok(0) => {}
        Ok(fixed) => code.put32(&[0x48, 0x81, 0xc0 | this], fixed as u32), // add $fixed,%this
        Err(_) => {
            code.put(&[0x49, 0xbb]);                           // movabs $fixed,%r11
            code.put(&by.fixed().get().to_le_bytes());
            code.put(&add_r11);
        }
    }
    if let Some(slot) = by.from_vtable() {
        let load = match format {
            VTableFormat::Relative => [0x4d, 0x63, 0x9b],      // movslq slot(%r11),%r11
            _ => [0x4d, 0x8b, 0x9b],                           // mov    slot(%r11),%r11
        };
        code.put(&[0x4c, 0x8b, 0x18 | this]);                  // mov    (%this),%r11
        code.put32(&load, slot.get() as u32);
        code.put(&add_r11);
    }
    code.jump(target);
    code
}

/// The `resume` of a coroutine that may hand over to another. Cranelift has no tail calls in this
/// calling convention, so the actor returns the next frame and the jump is made here.
#[rustfmt::skip]
pub(super) fn trampoline(actor: SymbolId) -> Code {
    let mut code = Code::empty();
    code.put(&[0x50]);                                         // push %rax, to align the stack
    code.unwind.push((code.bytes.len() as u32, Rule::CfaOffset(16)));
    code.transfer(0xe8, actor);                                // call actor
    code.put(&[0x59]);                                         // pop  %rcx
    code.unwind.push((code.bytes.len() as u32, Rule::CfaOffset(8)));
    code.put(&[0x48, 0x85, 0xc0]);                             // test %rax,%rax
    code.put(&[0x74, 0x05]);                                   // jz   1f
    code.put(&[0x48, 0x89, 0xc7]);                             // mov  %rax,%rdi
    code.put(&[0xff, 0x20]);                                   // jmp  *(%rax)
    code.put(RET);                                             // 1: ret
    code
}

impl Code {
    fn empty() -> Self {
        Self {
            bytes: Vec::new(),
            align: Align::SIXTEEN,
            relocations: Vec::new(),
            unwind: Vec::new(),
            handlers: None,
            trace: None,
        }
    }

    fn put(&mut self, instruction: &[u8]) {
        self.bytes.extend_from_slice(instruction);
    }

    fn put32(&mut self, start: &[u8], immediate: u32) {
        self.put(start);
        self.put(&immediate.to_le_bytes());
    }

    /// Stores or loads each register that a callee may change, at 16 bytes each from `%rsp`.
    fn move_scratch_registers(&mut self, vector_opcode: u8, general_opcode: u8) {
        const GENERAL: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];
        let vectors = (0..16).map(|register| (register, 0x40, vec![0x0f, vector_opcode]));
        let general = GENERAL.map(|register| (register, 0x48, vec![general_opcode]));
        for (position, (register, rex, opcode)) in (0..).step_by(16).zip(vectors.chain(general)) {
            self.put(&[rex | register >> 3 << 2]);
            self.put(&opcode);
            self.put32(&[0x84 | (register & 7) << 3, 0x24], position);
        }
    }

    fn jump(&mut self, target: SymbolId) {
        self.transfer(0xe9, target); // jmp target
    }

    fn transfer(&mut self, opcode: u8, target: SymbolId) {
        self.relocations.push(CodeRelocation {
            position: self.bytes.len() as u32 + 1,
            fixup: Fixup::Call,
            target: Target::Symbol(target),
            addend: -4,
        });
        self.put32(&[opcode], 0);
    }
}

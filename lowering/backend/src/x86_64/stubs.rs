//! The machine code that Cranelift does not make: x87 arithmetic, the kinds of call that it cannot
//! express, moving the stack, and thunks.
//!
//! A stub is called like any function, and is local to its object. Like Cranelift's code, it keeps
//! nothing below `%rsp`, so an interrupt may use the same stack (`-mno-red-zone`).

use cxxlift_abi::{Align, VTableFormat};
use cxxlift_ir::SymbolId;
use cxxlift_itanium::Adjustment;
use gimli::X86_64;
use gimli::write::CallFrameInstruction as Rule;

use super::frame::{EPILOGUE, PROLOGUE, frame_rules};
use super::x87::{SCRATCH, X87};
use crate::code::{Code, CodeRelocation, Fixup, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Stub {
    X87(X87),
    /// Tells a variadic function how many vector registers hold arguments, and jumps to it.
    Variadic {
        callee: SymbolId,
        vectors: u8,
    },
    /// Does what `Variadic` does, for a callee whose address follows the arguments on the stack.
    VariadicIndirect {
        stack_size: u32,
        vectors: u8,
    },
    /// Copies the stack arguments to a place that is more strictly aligned, and calls a function. The
    /// callee's address and the count of vector registers are passed as for `VariadicIndirect`.
    Realign {
        stack_size: u32,
        align: Align,
        vectors: u8,
    },
    /// Calls a function and changes no register. What the function returns in `%xmm0` and `%xmm1` is
    /// left at the start of the argument area.
    Preserving(SymbolId),
    /// Calls a sanitizer's handler with the first four words of the argument area, and changes no
    /// register.
    Report(SymbolId),
    /// Lowers the caller's `%rsp` by the first argument, and touches each page on the way. The second
    /// argument is the number of bytes at `%rsp` that move along with it, which must be a multiple of
    /// 16 and not 0.
    GrowStack,
    /// Raises the caller's `%rsp` by the first argument, and moves bytes along as `GrowStack` does.
    ShrinkStack,
}

const RET: &[u8] = &[0xc3];

impl Stub {
    /// A name for debuggers and profilers.
    pub fn label(self) -> &'static str {
        match self {
            Stub::X87(operation) => operation.definition().0,
            Stub::Variadic { .. } | Stub::VariadicIndirect { .. } => "call.variadic",
            Stub::Realign { .. } => "call.realigned",
            Stub::Preserving(_) => "call.preserving",
            Stub::Report(_) => "call.report",
            Stub::GrowStack => "stack.grow",
            Stub::ShrinkStack => "stack.shrink",
        }
    }

    /// The function that the stub stands in for, if the stub is made for just one.
    pub fn callee(self) -> Option<SymbolId> {
        match self {
            Stub::Variadic { callee, .. } | Stub::Preserving(callee) | Stub::Report(callee) => {
                Some(callee)
            }
            _ => None,
        }
    }

    #[rustfmt::skip]
    pub fn code(self) -> Code {
        let mut code = Code::empty();
        match self {
            Stub::X87(operation) => {
                code.put(&[0x48, 0x83, 0xec, SCRATCH]);        // sub  $scratch,%rsp
                code.rule(Rule::CfaOffset(8 + i32::from(SCRATCH)));
                code.put(&operation.definition().1.concat());
                code.put(&[0x48, 0x83, 0xc4, SCRATCH]);        // add  $scratch,%rsp
                code.rule(Rule::CfaOffset(8));
                code.put(RET);
            }
            Stub::GrowStack => code.off_the_stack(&[
                &[0x48, 0x89, 0xe0],                           // mov    %rsp,%rax
                &[0x48, 0x81, 0xff, 0, 0x10, 0, 0],            // 1: cmp $4096,%rdi
                &[0x72, 0x15],                                 // jb     2f
                &[0x48, 0x81, 0xec, 0, 0x10, 0, 0],            // sub    $4096,%rsp
                &[0x48, 0x83, 0x0c, 0x24, 0],                  // orq    $0,(%rsp)
                &[0x48, 0x81, 0xef, 0, 0x10, 0, 0],            // sub    $4096,%rdi
                &[0xeb, 0xe2],                                 // jmp    1b
                &[0x48, 0x29, 0xfc],                           // 2: sub %rdi,%rsp
                &[0x31, 0xc9],                                 // xor    %ecx,%ecx
                &[0x0f, 0x10, 0x04, 0x08],                     // 3: movups (%rax,%rcx),%xmm0
                &[0x0f, 0x11, 0x04, 0x0c],                     // movups %xmm0,(%rsp,%rcx)
                &[0x48, 0x83, 0xc1, 0x10],                     // add    $16,%rcx
                &[0x48, 0x39, 0xf1],                           // cmp    %rsi,%rcx
                &[0x72, 0xef],                                 // jb     3b
            ]),
            Stub::ShrinkStack => code.off_the_stack(&[
                &[0x48, 0x8d, 0x04, 0x3c],                     // lea    (%rsp,%rdi),%rax
                &[0x0f, 0x10, 0x44, 0x34, 0xf0],               // 1: movups -16(%rsp,%rsi),%xmm0
                &[0x0f, 0x11, 0x44, 0x30, 0xf0],               // movups %xmm0,-16(%rax,%rsi)
                &[0x48, 0x83, 0xee, 0x10],                     // sub    $16,%rsi
                &[0x7f, 0xf0],                                 // jg     1b
                &[0x48, 0x89, 0xc4],                           // mov    %rax,%rsp
            ]),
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
                // Aligning must not skip a guard page. The copy then touches the rest, downwards.
                if let pages @ 1.. = (align.get() / 4096) as u32 {
                    code.put32(&[0x41, 0xba], pages);          // mov  $pages,%r10d
                    code.put32(&[0x48, 0x81, 0xec], 4096);     // 1: sub $4096,%rsp
                    code.put(&[0x48, 0x83, 0x0c, 0x24, 0]);    // orq  $0,(%rsp)
                    code.put(&[0x41, 0xff, 0xca]);             // dec  %r10d
                    code.put(&[0x75, 0xef]);                   // jnz  1b
                    code.put(&[0x48, 0x89, 0xec]);             // mov  %rbp,%rsp
                }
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
                code.unwind = frame_rules(&code.bytes, &[], &[]);
            }
            Stub::Report(handler) => {
                code.put(&PROLOGUE);
                code.put32(&[0x48, 0x81, 0xec], 25 * 16);      // sub    $400,%rsp
                code.move_scratch_registers(0x11, 0x89);       // movups, mov  %reg,n(%rsp)
                code.put(&[0x48, 0x8b, 0x7d, 0x10]);           // mov    16(%rbp),%rdi
                code.put(&[0x48, 0x8b, 0x75, 0x18]);           // mov    24(%rbp),%rsi
                code.put(&[0x48, 0x8b, 0x55, 0x20]);           // mov    32(%rbp),%rdx
                code.put(&[0x48, 0x8b, 0x4d, 0x28]);           // mov    40(%rbp),%rcx
                code.transfer(0xe8, handler);                  // call   handler
                code.move_scratch_registers(0x10, 0x8b);       // movups, mov  n(%rsp),%reg
                code.put(&EPILOGUE);
                code.unwind = frame_rules(&code.bytes, &[], &[]);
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
                code.unwind = frame_rules(&code.bytes, &[], &[]);
            }
        }
        code
    }
}

/// A thunk, which adjusts `this`, in one of the first four general registers, and jumps to `target`. It leaves `%al`
/// and the stack alone, so it serves a variadic function too.
#[rustfmt::skip]
pub(crate) fn thunk(target: SymbolId, register: u8, by: Adjustment, format: VTableFormat) -> Code {
    let this = [7, 6, 2, 1][usize::from(register)];            // %rdi, %rsi, %rdx or %rcx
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

/// The `resume` of a coroutine that may hand over to another. The actor returns the next
/// frame, and the jump is made here.
#[rustfmt::skip]
pub(crate) fn trampoline(actor: SymbolId) -> Code {
    let mut code = Code::empty();
    code.put(&[0x50]);                                         // push %rax, to align the stack
    code.rule(Rule::CfaOffset(16));
    code.transfer(0xe8, actor);                                // call actor
    code.put(&[0x59]);                                         // pop  %rcx
    code.rule(Rule::CfaOffset(8));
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
            outline: None,
        }
    }

    fn put(&mut self, instruction: &[u8]) {
        self.bytes.extend_from_slice(instruction);
    }

    fn put32(&mut self, start: &[u8], immediate: u32) {
        self.put(start);
        self.put(&immediate.to_le_bytes());
    }

    /// Adds a rule for the unwinder, from the next instruction on.
    fn rule(&mut self, rule: Rule) {
        self.unwind.push((self.bytes.len() as u32, rule));
    }

    /// Runs instructions that move `%rsp`, with the return address out of their way, and returns.
    #[rustfmt::skip]
    fn off_the_stack(&mut self, instructions: &[&[u8]]) {
        self.put(&[0x41, 0x5b]);                               // pop  %r11
        self.rule(Rule::CfaOffset(0));
        self.rule(Rule::Register(X86_64::RA, X86_64::R11));
        self.put(&instructions.concat());
        self.put(&[0x41, 0x53]);                               // push %r11
        self.rule(Rule::CfaOffset(8));
        self.put(RET);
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

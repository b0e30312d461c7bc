//! The registers that an operand of inline assembly can be in, and their names.

use crate::x86_64::snippet::lanes::view;

/// Each general register at 8, 4, 2 and 1 bytes, in the order that they are handed out. `%rbp` is
/// missing, because the stub keeps the address of the cells there.
const GENERAL: [[&str; 4]; 14] = [
    ["rax", "eax", "ax", "al"],
    ["rcx", "ecx", "cx", "cl"],
    ["rdx", "edx", "dx", "dl"],
    ["rsi", "esi", "si", "sil"],
    ["rdi", "edi", "di", "dil"],
    ["r8", "r8d", "r8w", "r8b"],
    ["r9", "r9d", "r9w", "r9b"],
    ["r10", "r10d", "r10w", "r10b"],
    ["r11", "r11d", "r11w", "r11b"],
    ["rbx", "ebx", "bx", "bl"],
    ["r12", "r12d", "r12w", "r12b"],
    ["r13", "r13d", "r13w", "r13b"],
    ["r14", "r14d", "r14w", "r14b"],
    ["r15", "r15d", "r15w", "r15b"],
];
const FIRST_PRESERVED: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    General(usize),
    Vector(usize),
    /// A mask register of AVX-512.
    Mask(usize),
    /// Counted from the top of the x87 stack.
    X87(usize),
}

impl Register {
    pub(super) fn general() -> impl Iterator<Item = Self> {
        (0..GENERAL.len()).map(Self::General)
    }

    pub(super) fn vectors() -> impl Iterator<Item = Self> {
        (0..16).map(Self::Vector)
    }

    /// The mask registers that can mask an instruction, which are all but the first.
    pub(super) fn masks() -> impl Iterator<Item = Self> {
        (1..8).map(Self::Mask)
    }

    pub(super) fn x87() -> impl Iterator<Item = Self> {
        (0..8).map(Self::X87)
    }

    /// The registers that a function must leave as it found them.
    pub(super) fn preserved() -> impl Iterator<Item = Self> {
        Self::general().skip(FIRST_PRESERVED)
    }

    /// The register that has this name at any size.
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = name
            .trim_start_matches('%')
            .replace("ymm", "xmm")
            .replace("zmm", "xmm");
        let name = if name == "st" { "st(0)" } else { &name };
        let mut all = Self::general()
            .chain(Self::vectors())
            .chain(Self::x87())
            .chain(Self::masks());
        all.find(|register| {
            let mut names = [8, 4, 2, 1].into_iter().map(|size| register.name(size));
            names.any(|own| own == name) || register.high_byte().is_some_and(|own| own == name)
        })
    }

    /// The register's name when it holds a value of `size` bytes.
    pub(super) fn name(self, size: u64) -> String {
        match self {
            Self::General(index) => {
                let column = 3 - size.next_power_of_two().min(8).trailing_zeros();
                GENERAL[index][column as usize].to_owned()
            }
            Self::Vector(index) => format!("{}mm{index}", view(size)),
            Self::Mask(index) => format!("k{index}"),
            Self::X87(index) => format!("st({index})"),
        }
    }

    pub(super) fn high_byte(self) -> Option<String> {
        let word = self.name(2);
        Some(format!("{}h", word.strip_suffix('x')?))
    }
}

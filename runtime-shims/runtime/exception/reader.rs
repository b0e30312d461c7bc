//! Reads the numbers and addresses that `.eh_frame` and language-specific data areas consist of.

use crate::terminate;

/// A `DW_EH_PE_*` value: how a number is stored, and what it is relative to.
#[derive(Clone, Copy, PartialEq)]
pub struct Encoding(pub u8);

impl Encoding {
    pub const OMITTED: Self = Self(0xff);
    const ULEB128: Self = Self(0x01);
    const SDATA4: Self = Self(0x0b);
    const SLEB128: Self = Self(0x09);

    /// Whether an address in this encoding has a fixed size, and can be read.
    pub fn is_plain(self) -> bool {
        matches!(self.0 & 0x77, 0x00 | 0x02..=0x04 | 0x10 | 0x12..=0x14)
    }

    fn format(self) -> Self {
        Self(self.0 & 0x0f)
    }

    fn is_signed(self) -> bool {
        self.0 & 0x08 != 0
    }

    fn is_indirect(self) -> bool {
        self.0 & 0x80 != 0
    }

    /// Whether a value counts from its own address. The only other base on x86-64 is zero.
    fn is_relative(self) -> bool {
        match self.0 & 0x70 {
            0x00 => false,
            0x10 => true,
            _ => unsupported(),
        }
    }

    /// The size of a value that has a fixed one.
    pub fn size(self) -> usize {
        match self.0 & 0x07 {
            2 => 2,
            3 => 4,
            0 | 4 => 8,
            _ => unsupported(),
        }
    }
}

fn unsupported() -> ! {
    terminate::fail(b"an exception table has an unknown encoding")
}

/// A position in a well-formed table.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Reader(pub *const u8);

impl Reader {
    pub fn read<T>(&mut self) -> T {
        // SAFETY: the table has what its format says, and `T` is only ever an integer.
        let value = unsafe { self.0.cast::<T>().read_unaligned() };
        *self = self.plus(size_of::<T>());
        value
    }

    /// Negative distances wrap around.
    pub fn plus(self, distance: usize) -> Self {
        Self(self.0.wrapping_add(distance))
    }

    /// Gives the value and its number of bits.
    fn leb128(&mut self) -> (usize, u32) {
        let (mut value, mut bits) = (0, 0);
        loop {
            let byte: u8 = self.read();
            value |= usize::from(byte & 0x7f).unbounded_shl(bits);
            bits += 7;
            if byte & 0x80 == 0 {
                return (value, bits);
            }
        }
    }

    pub fn unsigned(&mut self) -> usize {
        self.leb128().0
    }

    pub fn signed(&mut self) -> isize {
        let (value, bits) = self.leb128();
        let unused = usize::BITS.saturating_sub(bits);
        (value << unused) as isize >> unused
    }

    #[inline(always)]
    pub fn number(&mut self, encoding: Encoding) -> usize {
        match encoding.format() {
            Encoding::ULEB128 => self.unsigned(),
            Encoding::SDATA4 => self.read::<i32>() as usize,
            _ => self.rare_number(encoding),
        }
    }

    fn rare_number(&mut self, encoding: Encoding) -> usize {
        if encoding.format() == Encoding::SLEB128 {
            return self.signed() as usize;
        }
        match (encoding.size(), encoding.is_signed()) {
            (2, false) => self.read::<u16>().into(),
            (2, true) => self.read::<i16>() as usize,
            (4, false) => self.read::<u32>() as usize,
            (4, true) => self.read::<i32>() as usize,
            _ => self.read(),
        }
    }

    /// Zero is null in every encoding.
    #[inline(always)]
    pub fn address(&mut self, encoding: Encoding) -> usize {
        let (field, mut value) = (self.0 as usize, self.number(encoding));
        if value != 0 && encoding.is_relative() {
            value = value.wrapping_add(field);
        }
        if value != 0 && encoding.is_indirect() {
            value = Self(value as *const u8).read();
        }
        value
    }
}

//! Reads a function's language-specific data area, which says what each of its calls does about an
//! exception.
//!
//! ```text
//! header           the base of landing pads, the end of the type table, the encodings
//! call sites       start, length, landing pad, first action; in order of address
//! actions          selector, distance to the next action
//! type table       selector n, ..., selector 1
//! specifications   lists of selectors, each ending in 0
//! ```

use core::ffi::c_int;
use core::iter;

use crate::rtti::Type;
use crate::terminate;

/// A `DW_EH_PE_*` value: how a number is stored, and what it is relative to.
#[derive(Clone, Copy, PartialEq)]
struct Encoding(u8);

impl Encoding {
    const OMITTED: Self = Self(0xff);
    const ULEB128: Self = Self(0x01);
    const SLEB128: Self = Self(0x09);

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
    fn size(self) -> usize {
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

/// A position in a well-formed area.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Reader(*const u8);

impl Reader {
    fn read<T>(&mut self) -> T {
        // SAFETY: the area has what its format says, and `T` is only ever an integer.
        let value = unsafe { self.0.cast::<T>().read_unaligned() };
        *self = self.plus(size_of::<T>());
        value
    }

    /// Negative distances wrap around.
    fn plus(self, distance: usize) -> Self {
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

    fn unsigned(&mut self) -> usize {
        self.leb128().0
    }

    fn signed(&mut self) -> isize {
        let (value, bits) = self.leb128();
        let unused = usize::BITS.saturating_sub(bits);
        (value << unused) as isize >> unused
    }

    #[inline(always)]
    fn number(&mut self, encoding: Encoding) -> usize {
        match encoding.format() {
            Encoding::ULEB128 => self.unsigned(),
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
    fn address(&mut self, encoding: Encoding) -> usize {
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

/// What a call does about an exception.
pub struct CallSite {
    /// None if the exception just passes.
    pub landing_pad: Option<usize>,
    /// None if the landing pad only runs cleanups.
    first_action: Option<Reader>,
}

impl CallSite {
    /// The selectors of the landing pad's clauses, innermost first. A positive one is a handler, a
    /// negative one an exception specification, and zero a cleanup.
    pub fn selectors(&self) -> impl Iterator<Item = c_int> + Clone {
        let (mut action, mut is_only_cleanup) = (self.first_action, self.first_action.is_none());
        iter::from_fn(move || {
            if core::mem::take(&mut is_only_cleanup) {
                return Some(0);
            }
            let mut reader = action?;
            let selector = reader.signed();
            let (link, distance) = (reader, reader.signed());
            action = (distance != 0).then(|| link.plus(distance as usize));
            Some(selector as c_int)
        })
    }
}

/// An area whose header has been read.
pub struct Lsda {
    landing_pad_base: Option<usize>,
    type_encoding: Encoding,
    types_end: Reader,
    site_encoding: Encoding,
    sites: Reader,
    actions: Reader,
}

impl Lsda {
    /// Reads the area that a compiler put at `start`.
    #[inline]
    pub unsafe fn at(start: *const u8) -> Self {
        let mut reader = Reader(start);
        let landing_pad_base = match Encoding(reader.read()) {
            Encoding::OMITTED => None,
            encoding => Some(reader.address(encoding)),
        };
        let type_encoding = Encoding(reader.read());
        let distance = match type_encoding {
            Encoding::OMITTED => 0,
            _ => reader.unsigned(),
        };
        let types_end = reader.plus(distance);
        let site_encoding = Encoding(reader.read());
        let sites_size = reader.unsigned();
        Self {
            landing_pad_base,
            type_encoding,
            types_end,
            site_encoding,
            sites: reader,
            actions: reader.plus(sites_size),
        }
    }

    /// The entry that covers `instruction`. A call without one must not throw.
    #[inline]
    pub fn call_site(&self, function: usize, instruction: usize) -> Option<CallSite> {
        let (mut reader, offset) = (self.sites, instruction.wrapping_sub(function));
        while reader < self.actions {
            let start = reader.number(self.site_encoding);
            let length = reader.number(self.site_encoding);
            let pad = reader.number(self.site_encoding);
            let action = reader.unsigned();
            if offset.checked_sub(start)? < length {
                let base = self.landing_pad_base.unwrap_or(function);
                return Some(CallSite {
                    landing_pad: (pad != 0).then(|| base.wrapping_add(pad)),
                    first_action: (action != 0).then(|| self.actions.plus(action - 1)),
                });
            }
        }
        None
    }

    /// The type of the handler with a positive selector, or none for `catch (...)`.
    pub fn handler_type(&self, selector: usize) -> Option<Type> {
        let distance = selector * self.type_encoding.size();
        let address = (self.types_end.plus(distance.wrapping_neg())).address(self.type_encoding);
        // SAFETY: the table's entries point to type information.
        (address != 0).then(|| unsafe { Type::at_symbol(address as *const u8) })
    }

    /// The types that the specification with a negative selector allows.
    pub fn specification(&self, selector: c_int) -> impl Iterator<Item = Type> {
        let mut reader = self.types_end.plus(selector.unsigned_abs() as usize - 1);
        iter::from_fn(move || match reader.unsigned() {
            0 => None,
            selector => self.handler_type(selector),
        })
    }
}

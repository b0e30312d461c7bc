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

use super::reader::{Encoding, Reader};
use crate::rtti::Type;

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

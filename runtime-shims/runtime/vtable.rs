//! Reads virtual tables (section 2.5), in the format that the runtime is built for.
//!
//! An absolute entry has 64 bits. A relative one has 32: an offset is a plain number, a function is
//! its distance from the address point, and so is a cell that points to the type information.

use crate::rtti::Type;

const IS_RELATIVE: bool = cfg!(relative_vtables);
const ENTRY: isize = if IS_RELATIVE { 4 } else { 8 };

/// Where objects point in the table of a class without virtual bases.
pub const ADDRESS_POINT: isize = 2 * ENTRY;

/// The address point of a virtual table.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct VTable(*const u8);

impl VTable {
    /// The table of `object`, which must be of a dynamic class.
    pub unsafe fn of(object: *const u8) -> Self {
        // SAFETY: such an object starts with the pointer.
        unsafe { object.cast::<Self>().read() }
    }

    /// The table at a `_ZTV` symbol, of a class without virtual bases.
    pub const unsafe fn at_symbol(symbol: *const u8) -> Self {
        Self(symbol.wrapping_offset(ADDRESS_POINT))
    }

    /// The distance from the object to the complete object.
    pub fn offset_to_top(self) -> isize {
        // SAFETY: every table has this entry.
        unsafe { self.offset(-2 * ENTRY) }
    }

    /// The type of the complete object.
    pub fn dynamic_type(self) -> Type {
        // SAFETY: every table has this entry.
        unsafe {
            let entry = self.offset(-ENTRY);
            let cell = if IS_RELATIVE { entry } else { -ENTRY };
            self.0.wrapping_offset(cell).cast::<Type>().read()
        }
    }

    /// The entry `position` bytes from the address point, which the table must have.
    pub unsafe fn offset(self, position: isize) -> isize {
        let entry = self.0.wrapping_offset(position);
        // SAFETY: the caller names an entry.
        unsafe {
            if IS_RELATIVE {
                entry.cast::<i32>().read() as isize
            } else {
                entry.cast::<isize>().read()
            }
        }
    }

    /// The address of the function in a slot, which the table must have.
    pub unsafe fn function(self, slot: isize) -> *const u8 {
        // SAFETY: the caller names an entry.
        let entry = unsafe { self.offset(slot * ENTRY) };
        if IS_RELATIVE {
            self.0.wrapping_offset(entry)
        } else {
            entry as *const u8
        }
    }
}

/// The [`VTable`] of a class that the runtime defines.
macro_rules! vtable_of {
    ($class:tt) => {{
        let symbol = address_of!(mangled!("_ZTV", $class));
        // SAFETY: no class of the runtime has a virtual base.
        unsafe { $crate::vtable::VTable::at_symbol(symbol) }
    }};
}

pub(crate) use vtable_of;

//! The exception classes of `<exception>`, `<new>`, `<typeinfo>` and `<cxxabi.h>`, and the functions
//! that throw them (section 2.6). An object of each is only a pointer to a virtual table.

use core::ffi::c_char;
use core::mem::{MaybeUninit, transmute};

use super::{Thrown, throw};
use crate::rtti::type_of;
use crate::system;
use crate::vtable::{VTable, vtable_of};

/// After the two destructors.
const WHAT_SLOT: isize = 2;

macro_rules! exception_class {
    ($class:tt $(: $base:tt)?, $what:literal) => {
        class!($class $(: $base)?, size size_of::<VTable>(), [exception_class!(@what $class)]);
        const _: () = {
            #[unsafe(export_name = exception_class!(@what $class))]
            extern "C-unwind" fn what() -> *const c_char {
                $what.as_ptr()
            }
        };
    };
    (@what $class:tt) => {
        concat!("_ZNK", scope!($class), "4whatEv")
    };
}

exception_class!((std "9exception"), c"std::exception");
exception_class!((std "13bad_exception"): (std "9exception"), c"std::bad_exception");
exception_class!((std "9bad_alloc"): (std "9exception"), c"std::bad_alloc");
exception_class!((std "20bad_array_new_length"): (std "9bad_alloc"), c"std::bad_array_new_length");
exception_class!((std "8bad_cast"): (std "9exception"), c"std::bad_cast");
exception_class!((std "10bad_typeid"): (std "9exception"), c"std::bad_typeid");
exception_class!(
    ("9__gnu_cxx" "20recursive_init_error"): (std "9exception"),
    c"a static's initialiser needs that static"
);

// No object has these types. Handlers name them to catch what is not a C++ exception.
class!(("10__cxxabiv1" "15__forced_unwind"), size size_of::<VTable>(), ["__cxa_pure_virtual"]);
class!(("10__cxxabiv1" "19__foreign_exception"), size size_of::<VTable>(), ["__cxa_pure_virtual"]);

#[unsafe(export_name = "_ZN9__gnu_cxx20recursive_init_errorC1Ev")]
extern "C-unwind" fn construct_recursive_init_error(this: &mut MaybeUninit<VTable>) {
    this.write(vtable_of!(("9__gnu_cxx" "20recursive_init_error")));
}

#[unsafe(export_name = "_ZN9__gnu_cxx20recursive_init_errorC2Ev")]
extern "C-unwind" fn construct_recursive_init_error_base(this: &mut MaybeUninit<VTable>) {
    construct_recursive_init_error(this);
}

/// Throws a new object of one of the classes above.
#[cold]
fn throw_new(vtable: VTable) -> ! {
    let thrown = Thrown::allocate(size_of::<VTable>());
    // SAFETY: the pointer is the whole object, and its destructor does nothing.
    unsafe {
        thrown.address().cast::<VTable>().write(vtable);
        throw::throw(thrown, vtable.dynamic_type(), None)
    }
}

pub fn throw_bad_alloc() -> ! {
    throw_new(vtable_of!((std "9bad_alloc")))
}

pub fn throw_bad_exception() -> ! {
    throw_new(vtable_of!((std "13bad_exception")))
}

pub fn throw_recursive_init_error() -> ! {
    throw_new(vtable_of!(("9__gnu_cxx" "20recursive_init_error")))
}

#[unsafe(export_name = "__cxa_throw_bad_array_new_length")]
pub extern "C-unwind" fn throw_bad_array_new_length() -> ! {
    throw_new(vtable_of!((std "20bad_array_new_length")))
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_bad_cast() -> ! {
    throw_new(vtable_of!((std "8bad_cast")))
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_bad_typeid() -> ! {
    throw_new(vtable_of!((std "10bad_typeid")))
}

/// The result of `what()`, if the object is a `std::exception`.
pub fn what(thrown: &Thrown) -> Option<&[u8]> {
    type What = extern "C-unwind" fn(*const u8) -> *const c_char;
    let object = thrown.catch_as(type_of!((std "9exception")))?;
    // SAFETY: the slot holds `what`, whose result lives as long as the object.
    unsafe {
        let what = transmute::<*const u8, What>(VTable::of(object).function(WHAT_SLOT));
        let text = what(object);
        (!text.is_null()).then(|| system::c_string(text))
    }
}

//! `std::exception_ptr` and `std::nested_exception`: the members that their headers leave out of
//! line. `std::rethrow_exception` is with the other ways to throw.

use core::mem::MaybeUninit;

use super::{Thrown, current};
use crate::rtti::Type;
use crate::vtable::VTable;

/// `std::exception_ptr`, which holds a reference unless it is null.
type Pointer = Option<Thrown>;

/// The class is not trivial for calls, so the caller passes room for the result.
#[unsafe(export_name = "_ZSt17current_exceptionv")]
extern "C-unwind" fn current_exception(result: &mut MaybeUninit<Pointer>) -> &mut Pointer {
    result.write(current().map(Thrown::retain))
}

#[unsafe(export_name = "_ZNSt15__exception_ptr13exception_ptrC1EPv")]
extern "C-unwind" fn construct(this: &mut MaybeUninit<Pointer>, thrown: Option<Thrown>) {
    this.write(thrown.map(Thrown::retain));
}

#[unsafe(export_name = "_ZNSt15__exception_ptr13exception_ptrC2EPv")]
extern "C-unwind" fn construct_base(this: &mut MaybeUninit<Pointer>, thrown: Option<Thrown>) {
    construct(this, thrown);
}

#[unsafe(export_name = "_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv")]
extern "C-unwind" fn retain(this: &Pointer) {
    this.map(Thrown::retain);
}

/// The object's destructor may reach the pointer, so it is not borrowed.
#[unsafe(export_name = "_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv")]
unsafe extern "C-unwind" fn release(this: *mut Pointer) {
    // SAFETY: the pointer holds the reference that it gives up.
    unsafe {
        if let Some(thrown) = this.replace(None) {
            thrown.release();
        }
    }
}

#[unsafe(export_name = "_ZNKSt15__exception_ptr13exception_ptr6_M_getEv")]
extern "C-unwind" fn get(this: &Pointer) -> Option<Thrown> {
    *this
}

#[unsafe(export_name = "_ZNKSt15__exception_ptr13exception_ptr20__cxa_exception_typeEv")]
extern "C-unwind" fn exception_type(this: &Pointer) -> Option<Type> {
    this.map(Thrown::ty)
}

#[repr(C)]
struct Nested {
    vtable: VTable,
    pointer: Pointer,
}

unsafe fn destroy_nested(this: *mut u8) {
    // SAFETY: the caller passes a `std::nested_exception`.
    unsafe { release(&raw mut (*this.cast::<Nested>()).pointer) }
}

class!((std "16nested_exception"), size size_of::<Nested>(), destroy destroy_nested, []);

//! Every `operator new` and `operator delete`, and the new-handler.
//!
//! Only four of them reach libc. The others call the operator that the standard defines them by,
//! so a program that replaces those four has replaced them all.

use core::ptr;

use crate::exception::{self, standard};
use crate::terminate::{Handler, HandlerSlot};
use crate::{system, unwind};

/// `const std::nothrow_t&`.
type NoThrow = *const u8;

core::arch::global_asm!(constant!("_ZSt7nothrow", ".byte 0"));

static NEW_HANDLER: HandlerSlot = HandlerSlot::empty();

#[unsafe(export_name = "_ZSt15set_new_handlerPFvvE")]
extern "C-unwind" fn set_new_handler(handler: Option<Handler>) -> Option<Handler> {
    NEW_HANDLER.replace(handler)
}

#[unsafe(export_name = "_ZSt15get_new_handlerv")]
extern "C-unwind" fn get_new_handler() -> Option<Handler> {
    NEW_HANDLER.get()
}

/// Tries until there is memory, with a call of the new-handler after each failure.
fn insist(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    loop {
        let memory = allocate();
        if !memory.is_null() {
            return memory;
        }
        match NEW_HANDLER.get() {
            Some(handler) => handler(),
            None => standard::throw_bad_alloc(),
        }
    }
}

fn null_if_thrown(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let mut memory = ptr::null_mut();
    if let Some(thrown) = unwind::catching(|| memory = allocate()) {
        // SAFETY: the exception is in flight.
        unsafe { exception::discard(thrown) };
    }
    memory
}

fn allocate_aligned(size: usize, alignment: usize) -> *mut u8 {
    let (mut memory, alignment) = (ptr::null_mut(), alignment.max(size_of::<usize>()));
    // SAFETY: any arguments are allowed.
    match unsafe { system::posix_memalign(&mut memory, alignment, size) } {
        0 => memory,
        _ => ptr::null_mut(),
    }
}

/// Defines operators that pass some of their arguments to another, through `$wrapper` if given.
macro_rules! forwarding {
    ($(
        $symbol:literal $visibility:vis fn $name:ident($($parameter:ident: $type:ty),+)
        $(-> $result:ty)? = $call:expr $(, $wrapper:ident)?;
    )+) => {$(
        replaceable! {
            $symbol $visibility fn $name($($parameter: $type),+) $(-> $result)? {
                // SAFETY: the operator that is called has the same contract.
                let call = || unsafe { $call };
                $(let call = || $wrapper(call);)?
                call()
            }
        }
    )+};
}

replaceable! {
    // Objects of no size still need different addresses.
    "_Znwm" fn new(size: usize) -> *mut u8 {
        insist(|| system::malloc(size.max(1)))
    }
    "_ZnwmSt11align_val_t" fn new_aligned(size: usize, alignment: usize) -> *mut u8 {
        insist(|| allocate_aligned(size.max(1), alignment))
    }
}

forwarding! {
    "_Znam" pub fn new_array(size: usize) -> *mut u8 = new(size);
    "_ZnamSt11align_val_t" fn new_array_aligned(size: usize, alignment: usize) -> *mut u8
        = new_aligned(size, alignment);

    "_ZnwmRKSt9nothrow_t" fn try_new(size: usize, _tag: NoThrow) -> *mut u8
        = new(size), null_if_thrown;
    "_ZnamRKSt9nothrow_t" fn try_new_array(size: usize, _tag: NoThrow) -> *mut u8
        = new_array(size), null_if_thrown;
    "_ZnwmSt11align_val_tRKSt9nothrow_t"
    fn try_new_aligned(size: usize, alignment: usize, _tag: NoThrow) -> *mut u8
        = new_aligned(size, alignment), null_if_thrown;
    "_ZnamSt11align_val_tRKSt9nothrow_t"
    fn try_new_array_aligned(size: usize, alignment: usize, _tag: NoThrow) -> *mut u8
        = new_array_aligned(size, alignment), null_if_thrown;

    "_ZdlPv" fn delete(memory: *mut u8) = system::free(memory);
    "_ZdlPvm" pub fn delete_sized(memory: *mut u8, _size: usize) = delete(memory);
    "_ZdlPvRKSt9nothrow_t" fn delete_tried(memory: *mut u8, _tag: NoThrow) = delete(memory);

    "_ZdaPv" pub fn delete_array(memory: *mut u8) = delete(memory);
    "_ZdaPvm" fn delete_array_sized(memory: *mut u8, _size: usize) = delete_array(memory);
    "_ZdaPvRKSt9nothrow_t" fn delete_array_tried(memory: *mut u8, _tag: NoThrow)
        = delete_array(memory);

    "_ZdlPvSt11align_val_t" fn delete_aligned(memory: *mut u8, _alignment: usize)
        = system::free(memory);
    "_ZdlPvmSt11align_val_t"
    fn delete_aligned_sized(memory: *mut u8, _size: usize, alignment: usize)
        = delete_aligned(memory, alignment);
    "_ZdlPvSt11align_val_tRKSt9nothrow_t"
    fn delete_aligned_tried(memory: *mut u8, alignment: usize, _tag: NoThrow)
        = delete_aligned(memory, alignment);

    "_ZdaPvSt11align_val_t" fn delete_array_aligned(memory: *mut u8, alignment: usize)
        = delete_aligned(memory, alignment);
    "_ZdaPvmSt11align_val_t"
    fn delete_array_aligned_sized(memory: *mut u8, _size: usize, alignment: usize)
        = delete_array_aligned(memory, alignment);
    "_ZdaPvSt11align_val_tRKSt9nothrow_t"
    fn delete_array_aligned_tried(memory: *mut u8, alignment: usize, _tag: NoThrow)
        = delete_array_aligned(memory, alignment);
}

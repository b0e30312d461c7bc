//! Array construction and destruction (section 3.3.4): the `__cxa_vec_*` functions.
//!
//! Padding, if there is any, comes before the array and ends with the cookie, which holds the
//! number of elements. When a constructor or a destructor throws, the elements that are still alive
//! are destroyed and the memory is freed. A second exception from that terminates the program.

use core::cell::Cell;

use crate::exception::{self, standard};
use crate::heap;

type Method = Option<extern "C-unwind" fn(*mut u8)>;
type Allocate = unsafe extern "C-unwind" fn(usize) -> *mut u8;
type Free = unsafe extern "C-unwind" fn(*mut u8);
type FreeSized = unsafe extern "C-unwind" fn(*mut u8, usize);

/// The elements of an array that are alive, which are always its first.
struct Elements {
    start: *mut u8,
    size: usize,
    alive: Cell<usize>,
    destructor: Method,
}

impl Elements {
    fn new(start: *mut u8, alive: usize, size: usize, destructor: Method) -> Self {
        Self {
            start,
            size,
            alive: Cell::new(alive),
            destructor,
        }
    }

    /// Calls `constructor` with the offset of each element.
    fn construct(&self, count: usize, constructor: impl Fn(usize)) {
        let construct_all = || {
            for index in 0..count {
                constructor(index * self.size);
                self.alive.set(index + 1);
            }
        };
        exception::with_cleanup(construct_all, || self.destroy_until_thrown());
    }

    fn destroy(&self) {
        let destroy = || self.destroy_until_thrown();
        exception::with_cleanup(destroy, destroy);
    }

    fn destroy_until_thrown(&self) {
        let Some(destructor) = self.destructor else {
            return;
        };
        for index in (0..self.alive.get()).rev() {
            self.alive.set(index);
            destructor(self.start.wrapping_add(index * self.size));
        }
    }
}

fn cookie(array: *mut u8) -> *mut usize {
    array.cast::<usize>().wrapping_sub(1)
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_vec_ctor(
    array: *mut u8,
    count: usize,
    size: usize,
    constructor: Method,
    destructor: Method,
) {
    if let Some(constructor) = constructor {
        let construct = |offset| constructor(array.wrapping_add(offset));
        Elements::new(array, 0, size, destructor).construct(count, construct);
    }
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_vec_cctor(
    array: *mut u8,
    source: *mut u8,
    count: usize,
    size: usize,
    constructor: Option<extern "C-unwind" fn(*mut u8, *mut u8)>,
    destructor: Method,
) {
    if let Some(constructor) = constructor {
        let copy = |offset| constructor(array.wrapping_add(offset), source.wrapping_add(offset));
        Elements::new(array, 0, size, destructor).construct(count, copy);
    }
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_vec_dtor(array: *mut u8, count: usize, size: usize, destructor: Method) {
    Elements::new(array, count, size, destructor).destroy();
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __cxa_vec_cleanup(
    array: *mut u8,
    count: usize,
    size: usize,
    destructor: Method,
) {
    let elements = Elements::new(array, count, size, destructor);
    exception::without_throwing(|| elements.destroy_until_thrown());
}

/// `free` is given the memory and its size.
unsafe fn new(
    count: usize,
    size: usize,
    padding: usize,
    [constructor, destructor]: [Method; 2],
    allocate: Allocate,
    free: impl Fn(*mut u8, usize),
) -> *mut u8 {
    let Some(total) = (count.checked_mul(size)).and_then(|bytes| bytes.checked_add(padding)) else {
        standard::throw_bad_array_new_length();
    };
    // SAFETY: an allocation function takes any size.
    let memory = unsafe { allocate(total) };
    if memory.is_null() {
        return memory;
    }
    let array = memory.wrapping_add(padding);
    if padding != 0 {
        // SAFETY: padding has room for a cookie.
        unsafe { cookie(array).write_unaligned(count) };
    }
    let construct = || __cxa_vec_ctor(array, count, size, constructor, destructor);
    exception::with_cleanup(construct, || free(memory, total));
    array
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_vec_new(
    count: usize,
    size: usize,
    padding: usize,
    constructor: Method,
    destructor: Method,
) -> *mut u8 {
    let (allocate, free) = (heap::new_array, heap::delete_array);
    // SAFETY: the operators are a pair.
    unsafe {
        __cxa_vec_new2(
            count,
            size,
            padding,
            constructor,
            destructor,
            allocate,
            free,
        )
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_vec_new2(
    count: usize,
    size: usize,
    padding: usize,
    constructor: Method,
    destructor: Method,
    allocate: Allocate,
    free: Free,
) -> *mut u8 {
    let methods = [constructor, destructor];
    // SAFETY: the caller's functions are a pair.
    unsafe { new(count, size, padding, methods, allocate, |at, _| free(at)) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_vec_new3(
    count: usize,
    size: usize,
    padding: usize,
    constructor: Method,
    destructor: Method,
    allocate: Allocate,
    free: FreeSized,
) -> *mut u8 {
    let methods = [constructor, destructor];
    // SAFETY: the caller's functions are a pair.
    unsafe { new(count, size, padding, methods, allocate, |at, n| free(at, n)) }
}

/// `free` is given the memory and its size.
unsafe fn delete(
    array: *mut u8,
    size: usize,
    padding: usize,
    destructor: Method,
    free: impl Fn(*mut u8, usize),
) {
    if array.is_null() {
        return;
    }
    let count = match padding {
        0 => 0,
        // SAFETY: the array was made with the same padding.
        _ => unsafe { cookie(array).read_unaligned() },
    };
    let free = || free(array.wrapping_sub(padding), count * size + padding);
    exception::with_cleanup(|| __cxa_vec_dtor(array, count, size, destructor), free);
    free();
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_vec_delete(
    array: *mut u8,
    size: usize,
    padding: usize,
    destructor: Method,
) {
    // SAFETY: the array came from `operator new[]`.
    unsafe { __cxa_vec_delete2(array, size, padding, destructor, heap::delete_array) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_vec_delete2(
    array: *mut u8,
    size: usize,
    padding: usize,
    destructor: Method,
    free: Free,
) {
    // SAFETY: the caller passes the function that frees this array.
    unsafe { delete(array, size, padding, destructor, |at, _| free(at)) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn __cxa_vec_delete3(
    array: *mut u8,
    size: usize,
    padding: usize,
    destructor: Method,
    free: FreeSized,
) {
    // SAFETY: the caller passes the function that frees this array.
    unsafe { delete(array, size, padding, destructor, |at, n| free(at, n)) }
}

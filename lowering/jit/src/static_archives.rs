//! Stands in for what a linker takes from `crtbegin.o`, `libc_nonshared.a` and `libgcc.a`, which no shared
//! library exports, and for the functions that must know which JIT calls them.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::lifetime::Resident;
use crate::lowering::model::Result;
use crate::memory::{self, Access, Extent};
use crate::{machine, thread_locals};

unsafe extern "C" {
    fn __cxa_atexit(function: usize, argument: usize, owner: *const c_void) -> c_int;
    fn __cxa_at_quick_exit(function: usize, owner: *const c_void) -> c_int;
    fn __register_atfork(
        prepare: usize,
        parent: usize,
        child: usize,
        owner: *const c_void,
    ) -> c_int;
    fn __stack_chk_fail() -> !;

    safe fn __cpu_indicator_init() -> c_int;
    static __cpu_model: [u8; 16];
    static __cpu_features2: [u8; 12];
}

// Each of these gets its JIT as a fourth argument, which is the owner that `__cxa_finalize` is later given.

pub unsafe extern "C" fn at_exit(
    function: usize,
    argument: usize,
    _: usize,
    jit: *const Resident,
) -> c_int {
    // SAFETY: the loaded code answers for its function.
    unsafe { __cxa_atexit(function, argument, jit.cast()) }
}

unsafe extern "C" fn at_quick_exit(
    function: usize,
    _: usize,
    _: usize,
    jit: *const Resident,
) -> c_int {
    // SAFETY: the loaded code answers for its function.
    unsafe { __cxa_at_quick_exit(function, jit.cast()) }
}

/// The address of each function that stands in for another, by that one's symbol.
pub fn functions(resident: &Arc<Resident>) -> Result<FxHashMap<&'static str, usize>> {
    const SPACING: usize = 32;
    let with_context: [(&[&str], *const ()); 4] = [
        (&["__cxa_atexit", "atexit"], at_exit as _),
        (&["at_quick_exit"], at_quick_exit as _),
        (&["pthread_atfork"], __register_atfork as _),
        (
            &["__cxa_thread_atexit", "__cxa_thread_atexit_impl"],
            thread_locals::at_exit as _,
        ),
    ];
    let mut functions = FxHashMap::from_iter([
        (
            "__tls_get_addr",
            machine::thread_local_address as *const () as usize,
        ),
        (
            "__stack_chk_fail_local",
            __stack_chk_fail as *const () as usize,
        ),
        (
            "__cpu_indicator_init",
            __cpu_indicator_init as *const () as usize,
        ),
    ]);
    let code = Extent {
        size: SPACING * with_context.len(),
        align: SPACING,
    };
    let [code, ..] =
        (resident.loaded().memory).allocate([code, Extent::default(), Extent::default()])?;
    for ((symbols, function), address) in
        with_context.into_iter().zip(code.clone().step_by(SPACING))
    {
        let stub = machine::jump_with_context(function as usize, Arc::as_ptr(resident) as usize);
        // SAFETY: the stub is shorter than the spacing, and the piece is new.
        unsafe { (address as *mut u8).copy_from(stub.as_ptr(), stub.len()) };
        functions.extend(symbols.iter().map(|&symbol| (symbol, address)));
    }
    // SAFETY: the piece is complete.
    unsafe { memory::protect(&code, Access::Execute)? };
    Ok(functions)
}

/// The contents of a variable that code expects within reach of a displacement, so that each load gets a
/// copy. Nothing depends on the address of `__dso_handle`, since the functions above ignore it.
pub fn variable(symbol: &str) -> Option<&'static [u8]> {
    if symbol.starts_with("__cpu_") {
        __cpu_indicator_init();
    }
    // SAFETY: libgcc has filled its variables in, and never changes them again.
    unsafe {
        match symbol {
            "__dso_handle" => Some(&[0; 8]),
            "__cpu_model" => Some(&__cpu_model),
            "__cpu_features2" => Some(&__cpu_features2),
            _ => None,
        }
    }
}

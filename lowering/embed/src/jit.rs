//! Tells this process's unwinder of the functions in a `JITModule`. This is the crate's only file
//! with `unsafe`.

#![allow(unsafe_code)]

use cranelift_jit::JITModule;
use cranelift_module::{FuncOrDataId, ModuleResult};
use cxxlift_backend::host::{Described, Pointers, describe_frames};

use crate::UnwindModule;
use crate::model::Result;
use crate::module::module_error;

/// Functions with less than this between them have only padding there.
const PADDING_LIMIT: usize = 32;

// These are libgcc's, which Rust's standard library unwinds with too.
unsafe extern "C" {
    fn __register_frame(section: *const u64);
    fn __deregister_frame(section: *const u64);
}

/// An `.eh_frame` that the unwinder holds on to. Like the code, it is leaked unless it is freed.
pub(crate) struct Registration(*mut [u64]);

// SAFETY: it owns the section, which nothing writes to, and the unwinder has a lock of its own.
unsafe impl Send for Registration {}

impl Registration {
    /// `section` is a whole `.eh_frame` for finalised code, but for the mark of its end.
    fn new(section: &[u8]) -> Self {
        let word =
            |bytes: &[u8]| (bytes.iter().rev()).fold(0, |word, &it| word << 8 | u64::from(it));
        let words: Box<[u64]> = section.chunks(8).map(word).chain([0]).collect();
        let words = Box::into_raw(words);
        // SAFETY: the section is well formed and ends with zero. It stays until `free`.
        unsafe { __register_frame(words.cast()) };
        Self(words)
    }

    /// # Safety
    ///
    /// None of the section's functions may be running.
    unsafe fn free(self) {
        // SAFETY: `new` has registered the section, and has taken it from a box.
        unsafe {
            __deregister_frame(self.0.cast());
            drop(Box::from_raw(self.0));
        }
    }
}

impl UnwindModule<JITModule> {
    /// Takes over a JIT, which must be for x86-64 Linux. What it has defined already stays unknown to
    /// the unwinder.
    pub fn jit(module: JITModule) -> Result<Self> {
        Self::around(module)
    }

    /// Does what `JITModule::finalize_definitions` does, and registers the new functions with the
    /// unwinder.
    #[allow(
        clippy::result_large_err,
        reason = "it stands in for Cranelift's method"
    )]
    pub fn finalize_definitions(&mut self) -> ModuleResult<()> {
        self.inner.finalize_definitions()?;
        let address = |symbol: FuncOrDataId| self.inner.get_address(&symbol.into()).addr();
        let mut functions = std::mem::take(&mut self.described);
        functions.sort_by_cached_key(|function| address(function.code));
        // libgcc takes a section to own all the addresses from its first function to its last, and
        // searches no other for them. So each run of neighbours gets a section.
        let are_neighbours = |first: &Described<FuncOrDataId>, next: &Described<FuncOrDataId>| {
            address(next.code) < address(first.code) + first.rules.size() + PADDING_LIMIT
        };
        for run in functions.chunk_by(are_neighbours) {
            let mut section = describe_frames(run, Pointers::Absolute).map_err(module_error)?;
            for (position, symbol) in section.addresses {
                let address = address(symbol).to_le_bytes();
                section.bytes[position..][..address.len()].copy_from_slice(&address);
            }
            self.registered.push(Registration::new(&section.bytes));
        }
        Ok(())
    }

    /// Unregisters the functions, and then does what `JITModule::free_memory` does. A module that is
    /// merely dropped keeps its code, and so it stays registered.
    ///
    /// # Safety
    ///
    /// None of the module's functions may be running, or be called afterwards. No exception that one
    /// of them has thrown may still exist, since its type information may be in the module.
    pub unsafe fn free_memory(self) {
        // SAFETY: the caller promises what both need.
        unsafe {
            for registration in self.registered.into_iter().rev() {
                registration.free();
            }
            self.inner.free_memory();
        }
    }
}

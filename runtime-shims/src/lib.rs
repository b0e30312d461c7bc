//! The Itanium C++ ABI runtime as a static archive for x86-64 Linux, so that C++ objects link with
//! the C runtime alone: `cc program.o runtime.a`.
//!
//! It has guards, run-time type information, exceptions, `operator new` and `operator delete`, and
//! is binary-compatible with libstdc++'s `<new>`, `<typeinfo>`, `<exception>` and `<cxxabi.h>`.
//! This library only carries the archives. Their source is in the package's `runtime` folder.
//!
//! ```
//! use cxxlift_runtime::{VTableFormat, archive};
//!
//! assert!(archive(VTableFormat::Absolute).starts_with(b"!<arch>\n"));
//! ```

#![forbid(unsafe_code)]

pub use cxxlift_abi::VTableFormat;

static ABSOLUTE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/absolute/runtime.a"));
static RELATIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/relative/runtime.a"));

/// The contents of `runtime.a`, for a program whose virtual tables have this format.
pub fn archive(format: VTableFormat) -> &'static [u8] {
    if format == VTableFormat::Relative {
        RELATIVE
    } else {
        ABSOLUTE
    }
}

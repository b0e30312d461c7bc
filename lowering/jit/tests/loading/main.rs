//! Loading modules, and objects that g++ has compiled, into the process of the test.

// Each `unsafe` here loads or calls the code that is spelled out beside it.
#![allow(clippy::undocumented_unsafe_blocks)]

mod calls;
mod exceptions;
mod lifetime;
mod parts;
mod refusals;
mod support;
mod symbols;
mod thread_locals;
mod tools;

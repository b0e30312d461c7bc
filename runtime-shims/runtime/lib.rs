//! The Itanium C++ ABI runtime, over libc and the system's unwinder.
//!
//! Only this crate's own object goes into a program, without `core` or a Rust personality routine.
//! So nothing here may panic, format, or hold a value with a destructor across a call that throws.
//! Exceptions do cross these frames, which is why functions are `extern "C-unwind"`. Code that must
//! act on one goes through [`unwind::catching`] or [`unwind::on_unwinding`].
//!
//! Every exported function relies on its caller to keep the contract that the ABI gives it. A handle
//! such as [`rtti::Type`] stands for that promise, and so its methods are safe.

#![no_std]

#[macro_use]
mod symbols;

mod arrays;
mod exception;
mod hash;
mod heap;
mod rtti;
mod statics;
mod system;
mod terminate;
mod unwind;
mod vtable;

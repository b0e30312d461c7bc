//! The builder as a front end's author meets it, without Clang.

mod conversions;
mod heap;
mod key_functions;
mod misuse;
mod nesting;
mod random;
mod support;

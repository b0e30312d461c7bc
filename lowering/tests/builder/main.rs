//! The builder as a front end's author meets it, without Clang.

mod conversions;
mod misuse;
mod support;

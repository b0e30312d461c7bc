//! The builder as a front end's author meets it, without Clang.

mod branches;
mod conversions;
mod definitions;
mod hardening;
mod heap;
mod implied;
mod intrinsics;
mod key_functions;
mod misuse;
mod nesting;
mod random;
mod special_members;
mod support;
mod undefined;
mod wording;

//! What the flags and the attributes ask for by way of hardening, and what `_FORTIFY_SOURCE` needs.

use crate::handle::{Decl, Expr, Unit};
pub use ffi::{ArrayBounds, FunctionHardening, Hardening, Protector};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// The strength of the stack protector.
    #[derive(Debug)]
    enum Protector {
        /// No flag, or `-fno-stack-protector`.
        Off,
        /// `-fstack-protector`.
        Plain,
        /// `-fstack-protector-strong`.
        Strong,
        /// `-fstack-protector-all`.
        All,
    }

    /// The hardening flags. Text that is not given is empty.
    #[derive(Clone, Copy, Debug)]
    struct Hardening<'a> {
        /// Which functions have a canary.
        protector: Protector,
        /// `--param=ssp-buffer-size`.
        buffer_size: u32,
        /// `-mstack-protector-guard=global`.
        has_global_guard: bool,
        /// `-mstack-protector-guard-offset`, or the largest number.
        guard_offset: i32,
        /// `-mstack-protector-guard-reg`.
        guard_register: &'a [u8],
        /// `-mstack-protector-guard-symbol`.
        guard_symbol: &'a [u8],
        /// `-fcf-protection=branch`, or `full`.
        tracks_branches: bool,
        /// `-fcf-protection=return`, or `full`.
        has_shadow_stack: bool,
        /// `-ftrivial-auto-var-init=zero`.
        fills_with_zeros: bool,
        /// `-ftrivial-auto-var-init=pattern`.
        fills_with_pattern: bool,
        /// `-ftrivial-auto-var-init-max-size`, or 0.
        largest_filled: u32,
        /// `-ftrivial-auto-var-init-stop-after`, or 0.
        most_filled: u32,
    }

    /// The attributes of a function that bear on hardening.
    #[derive(Clone, Copy, Debug)]
    struct FunctionHardening {
        /// `stack_protect`.
        wants_canary: bool,
        /// `no_stack_protector`.
        shuns_canary: bool,
        /// `nocf_check`.
        is_untracked: bool,
        /// The parameters that `alloc_size` names, from 0 and without `this`. One that is missing is -1.
        size_parameters: [i32; 2],
    }

    /// How far the type of an array can be trusted to tell its size.
    #[derive(Debug)]
    enum ArrayBounds {
        /// Not at all, or the expression is no array.
        Unknown,
        /// It is a member, and cannot serve as a flexible one.
        Member,
        /// It is a variable that is not local.
        Variable,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Stmt = crate::session::ffi::Stmt;
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("hardening.h");

        type Unit = crate::session::ffi::Unit;
        fn hardening<'a>(unit: &'a Unit) -> Hardening<'a>;
        fn fortify_level(unit: &Unit) -> u32;
        fn function_hardening(decl: &Decl) -> FunctionHardening;
        fn is_left_unfilled(decl: &Decl) -> bool;
        fn measures_objects(unit: &Unit, decl: &Decl) -> bool;
        fn array_bounds(unit: &Unit, expr: &Stmt) -> ArrayBounds;
        fn is_untracked_pointer(expr: &Stmt) -> bool;
    }
}

impl<'a> Unit<'a> {
    /// The hardening flags.
    pub fn hardening(self) -> Hardening<'a> {
        ffi::hardening(self.0)
    }

    /// The level of `_FORTIFY_SOURCE` that the C library's headers have settled on, or 0.
    pub fn fortify_level(self) -> u32 {
        ffi::fortify_level(self.0)
    }
}

impl<'a> Decl<'a> {
    /// The attributes of this function that bear on hardening.
    pub fn hardening(self) -> FunctionHardening {
        ffi::function_hardening(self.0)
    }

    /// Whether an attribute exempts this variable, or all of this function's, from being filled.
    pub fn is_left_unfilled(self) -> bool {
        ffi::is_left_unfilled(self.0)
    }

    /// Whether this definition asks for the size of an object, itself or through a function that is always
    /// inlined.
    pub fn measures_objects(self, unit: Unit<'a>) -> bool {
        ffi::measures_objects(unit.0, self.0)
    }
}

impl<'a> Expr<'a> {
    /// How far the type of this array can be trusted, by `-fstrict-flex-arrays`.
    pub fn array_bounds(self, unit: Unit<'a>) -> ArrayBounds {
        ffi::array_bounds(unit.0, self.0)
    }

    /// Whether it points to a function whose type has `nocf_check`.
    pub fn is_untracked_pointer(self) -> bool {
        ffi::is_untracked_pointer(self.0)
    }
}

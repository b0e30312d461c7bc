//! What the source lets the optimiser assume, and what it forbids.

use crate::handle::{Decl, QualType, Stmt, Unit};

pub use ffi::{FunctionPromises, LoopLimits, Waivers};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// The assumptions that a unit takes back, by a flag that Clang has heard of, by
    /// `#pragma GCC optimize` or by the attribute `optimize`.
    #[derive(Clone, Copy, Debug)]
    struct Waivers {
        /// `wrapv`.
        overflow: bool,
        /// `no-strict-aliasing`.
        types: bool,
        /// `no-delete-null-pointer-checks`.
        null: bool,
        /// `-fno-assume-sane-operator-new`.
        objects: bool,
        /// `no-fast-math`.
        float_order: bool,
        /// `-ffreestanding`, or any form of `-fno-builtin`.
        library: bool,
    }

    /// What a function's attributes say of its effects.
    #[derive(Clone, Copy, Debug)]
    struct FunctionPromises {
        /// `const`.
        is_const: bool,
        /// `pure`.
        is_pure: bool,
        /// `malloc`.
        is_malloc: bool,
    }

    /// What the pragmas before a loop forbid.
    #[derive(Clone, Copy, Debug)]
    struct LoopLimits {
        /// `nounroll` and its like.
        forbids_unrolling: bool,
        /// `vectorize(disable)` and its like.
        forbids_vectors: bool,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
        type Stmt = crate::session::ffi::Stmt;
    }

    unsafe extern "C++" {
        include!("promises.h");

        type Unit = crate::session::ffi::Unit;

        fn waivers(unit: &Unit) -> Waivers;
        fn type_may_alias(ty: usize) -> bool;
        fn function_promises(decl: &Decl) -> FunctionPromises;
        fn loop_limits(unit: &Unit, stmt: &Stmt) -> LoopLimits;
    }
}

impl Unit<'_> {
    /// The assumptions that it takes back.
    pub fn waivers(self) -> Waivers {
        ffi::waivers(self.0)
    }
}

impl QualType<'_> {
    /// Whether the type, or that of any of its parts, has the attribute `may_alias`.
    pub fn may_alias(self) -> bool {
        ffi::type_may_alias(self.word())
    }
}

impl Decl<'_> {
    /// What this function's attributes say of its effects.
    pub fn promises(self) -> FunctionPromises {
        ffi::function_promises(self.0)
    }
}

impl<'a> Stmt<'a> {
    /// What the pragmas before this statement forbid.
    pub fn loop_limits(self, unit: Unit<'a>) -> LoopLimits {
        ffi::loop_limits(unit.0, self.0)
    }
}

//! What the checks for undefined behaviour need to know of the source.

use std::ops::RangeInclusive;

use crate::handle::{Decl, Expr, Location, QualType, Stmt, Unit};

pub use ffi::{CheckSettings, Extent, Provenance};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// What the language and the flags say of the checks.
    #[derive(Clone, Copy, Debug)]
    struct CheckSettings {
        /// `-ftrapv`.
        traps_on_overflow: bool,
        /// `-fwrapv`.
        wraps: bool,
        /// Any signed number may be shifted left, as in C++20.
        defines_shifts: bool,
        /// `-fsanitize-undefined-strip-path-components=`.
        stripped_components: i32,
    }

    /// What is known of the object that a glvalue designates, or that a pointer points to.
    #[derive(Clone, Copy, Debug, Default)]
    struct Provenance {
        /// It is named, or is reached through a reference or a member access, which is where its
        /// address is checked.
        is_sound: bool,
        /// It is a local variable, a temporary or `*this`, so it has the class that it seems to.
        has_own_type: bool,
        /// It lies in a packed member, and may be less aligned than its type.
        is_packed: bool,
        /// The expression is the name of a parameter that is passed by value.
        is_parameter: bool,
    }

    /// The least that any object of a type has, even as a base.
    #[derive(Clone, Copy, Debug)]
    struct Extent {
        /// In bytes. It is 0 if it is not known.
        size: u64,
        /// In bytes.
        align: u64,
    }

    struct RawPromise {
        location: u32,
        align: i64,
        offset: i64,
        argument: u32,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
        type Stmt = crate::session::ffi::Stmt;
    }

    unsafe extern "C++" {
        include!("undefined.h");

        type Unit = crate::session::ffi::Unit;

        fn check_settings(unit: &Unit) -> CheckSettings;
        fn quoted_type(unit: &Unit, ty: usize) -> String;
        fn provenance(expr: &Stmt) -> Provenance;
        fn extent(unit: &Unit, ty: usize) -> Extent;
        fn is_dynamic_class(ty: usize) -> bool;
        fn enumeration_range(unit: &Unit, ty: usize, least: &mut i64, most: &mut i64) -> bool;
        fn bounded_array(unit: &Unit, pointer: &Stmt) -> *const Stmt;
        fn nonnull_parameter(callee: &Decl, index: u32) -> u32;
        fn nonnull_result(function: &Decl) -> u32;
        fn start_location(node: &Stmt) -> u32;
        fn is_implicit_conversion(expr: &Stmt) -> bool;
        fn int_type(unit: &Unit) -> usize;
        fn promised_alignment(unit: &Unit, function: &Decl) -> RawPromise;
        fn assumption(node: &Stmt, index: usize) -> *const Stmt;
        fn is_ignored_type(unit: &Unit, ty: usize, check: &str) -> bool;
    }
}

/// What a function's attribute says of the alignment of its result.
#[derive(Clone, Copy, Debug)]
pub enum PromisedAlignment {
    /// `assume_aligned`: the alignment, and the offset from it.
    Fixed(i64, i64),
    /// `alloc_align`: the position of the argument that gives it, counted from 0 with `this`.
    Argument(usize),
}

impl<'a> Stmt<'a> {
    /// The operands of its `assume` attributes.
    pub fn assumptions(self) -> impl Iterator<Item = Expr<'a>> {
        // SAFETY: the result is null or an expression of the same unit.
        (0..).map_while(move |index| unsafe { ffi::assumption(self.0, index).as_ref() }.map(Expr))
    }
}

impl<'a> Unit<'a> {
    /// The type `int`.
    pub fn int_type(self) -> QualType<'a> {
        QualType::from_word(ffi::int_type(self.0)).expect("every unit has the built-in types")
    }

    /// What the language and the flags say of the checks for undefined behaviour.
    pub fn check_settings(self) -> CheckSettings {
        ffi::check_settings(self.0)
    }
}

impl<'a> Expr<'a> {
    /// What is known of the object of this glvalue or pointer.
    pub fn provenance(self) -> Provenance {
        ffi::provenance(self.0)
    }

    /// The array that has decayed to this pointer, unless it may be longer than its type says.
    pub fn bounded_array(self, unit: Unit<'a>) -> Option<Self> {
        // SAFETY: the result is null or an expression of the same unit.
        unsafe { ffi::bounded_array(unit.0, self.0).as_ref() }.map(Expr)
    }

    /// Whether it converts one integer to another, and no cast asks for that.
    pub fn is_implicit_conversion(self) -> bool {
        ffi::is_implicit_conversion(self.0)
    }

    /// Where its first token is. For a `new`, that is the first token of the type.
    pub fn start_location(self) -> Location<'a> {
        Location::from_raw(ffi::start_location(self.0))
    }
}

impl<'a> QualType<'a> {
    /// The type as a diagnostic shows it, such as `'size_t' (aka 'unsigned long')`.
    pub fn quoted(self, unit: Unit<'a>) -> String {
        ffi::quoted_type(unit.0, self.word())
    }

    /// The least size and alignment of its objects.
    pub fn extent(self, unit: Unit<'a>) -> Extent {
        ffi::extent(unit.0, self.word())
    }

    /// Whether it is a class with a virtual table.
    pub fn is_dynamic_class(self) -> bool {
        ffi::is_dynamic_class(self.word())
    }

    /// The values of an enumeration that has fewer than its underlying type.
    pub fn enumeration_range(self, unit: Unit<'a>) -> Option<RangeInclusive<i64>> {
        let (mut least, mut most) = (0, 0);
        ffi::enumeration_range(unit.0, self.word(), &mut least, &mut most).then_some(least..=most)
    }

    /// Whether a `type:` entry of an ignore list exempts it from a check. A class has only `vptr`.
    pub fn is_ignored(self, unit: Unit<'a>, check: &str) -> bool {
        ffi::is_ignored_type(unit.0, self.word(), check)
    }
}

impl<'a> Decl<'a> {
    /// Where a `nonnull` attribute covers this function's argument, counted from 0 without `this`.
    pub fn nonnull_parameter(self, index: usize) -> Option<Location<'a>> {
        known(ffi::nonnull_parameter(self.0, index.try_into().ok()?))
    }

    /// What an attribute says of the alignment of this function's result, and where it is.
    pub fn promised_alignment(self, unit: Unit<'a>) -> Option<(PromisedAlignment, Location<'a>)> {
        let raw = ffi::promised_alignment(unit.0, self.0);
        let promise = match raw.align {
            0 => PromisedAlignment::Argument(raw.argument as usize),
            align => PromisedAlignment::Fixed(align, raw.offset),
        };
        Some((promise, known(raw.location)?))
    }

    /// Where this function's `returns_nonnull` attribute is.
    pub fn nonnull_result(self) -> Option<Location<'a>> {
        known(ffi::nonnull_result(self.0))
    }
}

fn known<'a>(encoding: u32) -> Option<Location<'a>> {
    (encoding != 0).then(|| Location::from_raw(encoding))
}

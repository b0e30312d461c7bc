//! What the flags, the attributes and the ignore lists say of sanitizers. A sanitizer goes by its
//! name in `-fsanitize=`, and groups have been expanded.

use crate::handle::{Decl, Unit};

pub use ffi::Sanitizers;

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// What the flags say.
    #[derive(Clone, Debug)]
    struct Sanitizers {
        /// `-fsanitize=`.
        enabled: Vec<String>,
        /// `-fsanitize-recover=`.
        recoverable: Vec<String>,
        /// `-fsanitize-trap=`.
        trapping: Vec<String>,
        /// `-fsanitize-ignorelist=`.
        has_ignore_list: bool,
        /// `-fsanitize-address-use-after-scope`.
        checks_scopes: bool,
        /// `-fsanitize-address-use-after-return=never`.
        never_checks_returns: bool,
        /// `-fsanitize-address-use-after-return=always`.
        always_checks_returns: bool,
        /// `-fsanitize-address-poison-custom-array-cookie`.
        poisons_custom_cookies: bool,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("sanitizers.h");

        type Unit = crate::session::ffi::Unit;

        fn sanitizers(unit: &Unit) -> Sanitizers;
        fn exemptions(unit: &Unit, decl: &Decl) -> Vec<String>;
        fn ignored(unit: &Unit, decl: &Decl, symbol: &str, category: &str) -> Vec<String>;
    }
}

impl Unit<'_> {
    /// What the flags say of sanitizers.
    pub fn sanitizers(self) -> Sanitizers {
        ffi::sanitizers(self.0)
    }
}

impl<'a> Decl<'a> {
    /// The enabled sanitizers that the attributes of a function or variable turn off.
    pub fn exemptions(self, unit: Unit<'a>) -> Vec<String> {
        ffi::exemptions(unit.0, self.0)
    }

    /// Those that an ignore list turns off, by its symbol, its file or a variable's class. The
    /// `category` is what follows `=` in an entry, such as `init`.
    pub fn ignored_by(self, unit: Unit<'a>, symbol: &str, category: &str) -> Vec<String> {
        ffi::ignored(unit.0, self.0, symbol, category)
    }
}

//! Attributes, pragmas and builtins: Clang's lists of them, and what the source asks for with them.

use std::sync::OnceLock;

use crate::handle::{Decl, Location, Stmt, Unit};
pub use ffi::{CallReport, Requests, TlsModel};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    struct RawAttribute<'a> {
        name: &'a str,
        spelling: &'a str,
        location: u32,
    }

    /// What a call draws if it survives optimisation.
    #[derive(Debug)]
    enum CallReport {
        /// Nothing.
        Nothing,
        /// A warning.
        Warning,
        /// An error.
        Error,
    }

    /// The argument of `tls_model`.
    #[derive(Debug)]
    enum TlsModel {
        /// There is no such attribute.
        Unsaid,
        /// `global-dynamic` or `local-dynamic`.
        Dynamic,
        /// `initial-exec` or `local-exec`.
        Exec,
    }

    /// What the less common attributes of a function or variable ask for. Text that is not given is
    /// empty.
    #[derive(Clone, Copy, Debug)]
    struct Requests<'a> {
        /// `retain`.
        is_retained: bool,
        /// `selectany`.
        is_select_any: bool,
        /// `optnone`, or `#pragma clang optimize off`.
        is_unoptimised: bool,
        /// `force_align_arg_pointer`, or `-mstackrealign`.
        realigns_stack: bool,
        /// `gnu_inline`.
        is_gnu_inline: bool,
        /// `naked`.
        is_naked: bool,
        /// `disable_tail_calls`.
        keeps_frame: bool,
        /// `not_tail_called`.
        keeps_callers_frame: bool,
        /// `tls_model`.
        tls_model: TlsModel,
        /// `error` or `warning`.
        complains: bool,
        /// Their message.
        call_message: &'a [u8],
        /// `#pragma clang section text`, or `code_seg`.
        text_section: &'a [u8],
        /// `#pragma clang section bss`.
        bss_section: &'a [u8],
        /// `#pragma clang section data`.
        data_section: &'a [u8],
        /// `#pragma clang section rodata`.
        rodata_section: &'a [u8],
        /// `#pragma clang section relro`.
        relro_section: &'a [u8],
    }

    extern "Rust" {
        fn pragma_refusal(words: &str) -> String;
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Stmt = crate::session::ffi::Stmt;
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("extensions.h");

        type Unit = crate::session::ffi::Unit;
        fn all_attribute_names() -> Vec<String>;
        fn decl_attributes<'a>(decl: &'a Decl) -> Vec<RawAttribute<'a>>;
        fn stmt_attributes<'a>(stmt: &'a Stmt) -> Vec<RawAttribute<'a>>;
        fn has_attributes(stmt: &Stmt) -> bool;
        fn requests_of<'a>(unit: &Unit, decl: &'a Decl) -> Requests<'a>;
        fn call_report(unit: &Unit, callee: &Decl, location: u32) -> CallReport;
        fn calls_complainer(decl: &Decl) -> bool;
        fn used_statics(decl: &Decl) -> Vec<usize>;
        fn unit_features(unit: &Unit) -> Vec<String>;
        fn function_features(unit: &Unit, decl: &Decl, clone: u32) -> Vec<String>;
        fn has_static_tls(unit: &Unit) -> bool;
        fn has_assembly_name(decl: &Decl) -> bool;
        fn forbids_builtin(caller: &Decl, name: &str) -> bool;
        fn accesses_float_environment(unit: &Unit, decl: &Decl) -> bool;
        fn first_use(user: &Decl, used: &Decl) -> u32;
        fn pragma_names(unit: &Unit) -> Vec<String>;
        fn requested_library(decl: &Decl) -> &[u8];
        fn builtin_names(unit: &Unit) -> Vec<String>;
    }
}

/// Given a pragma's words, such as `clang section`, it gives the error if the pragma is refused.
type PragmaJudge = fn(&str) -> Option<String>;

static PRAGMA_JUDGE: OnceLock<PragmaJudge> = OnceLock::new();

/// Sets who refuses pragmas, for the life of the process. Only the first call counts.
pub fn judge_pragmas(judge: PragmaJudge) {
    PRAGMA_JUDGE.get_or_init(|| judge);
}

fn pragma_refusal(words: &str) -> String {
    let refusal = PRAGMA_JUDGE.get().and_then(|judge| judge(words));
    refusal.unwrap_or_default()
}

/// One use of an attribute.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Attribute<'a> {
    /// Its entry in [`attribute_names`].
    pub name: &'a str,
    /// Its name in the source.
    pub spelling: &'a str,
    /// Where it is.
    pub location: Location<'a>,
}

fn attributes(list: Vec<ffi::RawAttribute<'_>>) -> impl Iterator<Item = Attribute<'_>> {
    list.into_iter().map(|raw| Attribute {
        name: raw.name,
        spelling: raw.spelling,
        location: Location::from_raw(raw.location),
    })
}

/// Clang's name for each attribute that its AST can hold.
pub fn attribute_names() -> Vec<String> {
    ffi::all_attribute_names()
}

impl Unit<'_> {
    /// The words of each pragma that Clang knows under the unit's options.
    pub fn pragma_names(self) -> Vec<String> {
        ffi::pragma_names(self.0)
    }

    /// Each builtin that Clang has for the target, in any language.
    pub fn builtin_names(self) -> Vec<String> {
        ffi::builtin_names(self.0)
    }

    /// The features of the processor that the command line allows, in no order.
    pub fn target_features(self) -> Vec<String> {
        ffi::unit_features(self.0)
    }

    /// Whether `-ftls-model` names `initial-exec` or `local-exec`.
    pub fn has_static_tls(self) -> bool {
        ffi::has_static_tls(self.0)
    }
}

impl<'a> Decl<'a> {
    /// The attributes of the entity, of its type and of its parameters. One is left out if it asks
    /// nothing of this unit, as when its argument names the default.
    pub fn attributes(self) -> impl Iterator<Item = Attribute<'a>> {
        attributes(ffi::decl_attributes(self.fullest().0))
    }

    /// What the attributes of this function or variable ask for.
    pub fn requests(self, unit: Unit<'a>) -> Requests<'a> {
        ffi::requests_of(unit.0, self.fullest().0)
    }

    /// What a call of this function draws at a location, or else under the command line's options.
    pub fn call_report(self, unit: Unit<'a>, at: Option<Location<'a>>) -> CallReport {
        ffi::call_report(unit.0, self.0, at.map_or(0, |at| at.0))
    }

    /// Whether this definition calls a function that has the attribute `error` or `warning`.
    pub fn calls_complainer(self) -> bool {
        ffi::calls_complainer(self.0)
    }

    /// The local statics of this function that are marked `used` or `retain`, reachable or not.
    pub fn used_statics(self) -> Vec<Self> {
        Self::list(&ffi::used_statics(self.0))
    }

    /// The features of the processor that this function may use. `clone` is a position in its
    /// `target_clones`, if it has that attribute.
    pub fn target_features(self, unit: Unit<'a>, clone: u32) -> Vec<String> {
        ffi::function_features(unit.0, self.fullest().0, clone)
    }

    /// Whether it is static, `used` and in `extern "C"`, so that assembly may use its identifier.
    pub fn has_assembly_name(self) -> bool {
        ffi::has_assembly_name(self.0)
    }

    /// Whether this function's `no_builtin` covers a function of the library.
    pub fn forbids_builtin(self, name: &str) -> bool {
        ffi::forbids_builtin(self.0, name)
    }

    /// Whether any code of this definition may change the rounding mode or read the exception flags.
    pub fn accesses_float_environment(self, unit: Unit<'a>) -> bool {
        ffi::accesses_float_environment(unit.0, self.0)
    }

    /// Where this definition names an entity, or failing that where it is itself.
    pub fn use_of(self, used: Self) -> Location<'a> {
        Location::from_raw(ffi::first_use(self.0, used.0))
    }

    /// The library that a `#pragma comment(lib, ...)` names.
    pub fn requested_library(self) -> Option<&'a [u8]> {
        Some(ffi::requested_library(self.0)).filter(|name| !name.is_empty())
    }
}

impl<'a> Stmt<'a> {
    /// The attributes before this statement.
    pub fn attributes(self) -> impl Iterator<Item = Attribute<'a>> {
        let list = ffi::has_attributes(self.0).then(|| ffi::stmt_attributes(self.0));
        attributes(list.unwrap_or_default())
    }
}

//! The functions of the sanitizers' runtimes. Each takes and gives only integers and pointers.

use cxxlift_abi::Checks;
use cxxlift_ir::{
    Program, Sanitizers, SignatureId, Symbol, SymbolId, SymbolKind, SymbolName, UseAfterReturn,
};
use cxxlift_itanium::Entity;
use rustc_hash::FxHashMap;

use crate::transform::declarations::signature;

/// Joins a prefix and a suffix to each of some names.
macro_rules! family {
    ($prefix:literal, [$($name:literal),*], $suffix:literal) => {
        [$(concat!($prefix, $name, $suffix)),*]
    };
}

macro_rules! by_size {
    ($prefix:literal, $suffix:literal, $any:literal) => {{
        let [a, b, c, d] = family!($prefix, [1, 2, 4, 8], $suffix);
        [a, b, c, d, $any]
    }};
}

macro_rules! by_class {
    ($prefix:literal) => {
        family!($prefix, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10], "")
    };
}

/// The functions for an access of 1, 2, 4 and 8 bytes, and the one that takes a size.
pub(super) type BySize = [&'static str; 5];
pub(super) const ANY_SIZE: usize = 4;

/// For reads and for writes: AddressSanitizer's reports, its reports that return, and
/// ThreadSanitizer's checks.
pub(super) const REPORT: [BySize; 2] = [
    by_size!("__asan_report_load", "", "__asan_loadN"),
    by_size!("__asan_report_store", "", "__asan_storeN"),
];
pub(super) const REPORT_AND_RETURN: [BySize; 2] = [
    by_size!("__asan_report_load", "_noabort", "__asan_loadN_noabort"),
    by_size!("__asan_report_store", "_noabort", "__asan_storeN_noabort"),
];
pub(super) const RACE_CHECK: [BySize; 2] = [
    by_size!("__tsan_read", "", "__tsan_read_range"),
    by_size!("__tsan_write", "", "__tsan_write_range"),
];

/// For frames of up to 64 bytes, 128 bytes and so on.
pub(super) const TAKE_FRAME: [&str; 11] = by_class!("__asan_stack_malloc_");
pub(super) const ALWAYS_TAKE_FRAME: [&str; 11] = by_class!("__asan_stack_malloc_always_");
pub(super) const FREE_FRAME: [&str; 11] = by_class!("__asan_stack_free_");

/// An `int` that says whether frames are to be taken from the runtime.
pub(super) const USES_FRAMES: &str = "__asan_option_detect_stack_use_after_return";

const OTHERS_FOR_ADDRESS: &str = "__asan_init __asan_version_mismatch_check_v8 \
    __asan_register_globals __asan_unregister_globals __asan_before_dynamic_init \
    __asan_after_dynamic_init __asan_handle_no_return __asan_memcpy __asan_memset \
    __asan_allocas_unpoison __asan_set_shadow_00 __asan_set_shadow_f8";
const OTHERS_FOR_THREAD: &str = "__tsan_init __tsan_func_entry __tsan_func_exit";

/// The most arguments that any of them takes.
const MOST_ARGUMENTS: u8 = 3;

/// The symbols of those that a program may need. One that nothing refers to is not written.
pub(super) struct Runtime {
    symbols: FxHashMap<&'static str, SymbolId>,
    /// By the number of arguments.
    procedures: Vec<SignatureId>,
    /// For one argument and a result.
    pub function: SignatureId,
}

impl Runtime {
    pub fn declare(program: &mut Program, sanitizers: Sanitizers) -> Self {
        let mut names: Vec<&'static str> = Vec::new();
        if sanitizers.checks.has(Checks::ADDRESS) {
            names.extend([REPORT, REPORT_AND_RETURN].as_flattened().as_flattened());
            names.extend(match sanitizers.address.use_after_return() {
                UseAfterReturn::Always => ALWAYS_TAKE_FRAME,
                _ => TAKE_FRAME,
            });
            names.extend(FREE_FRAME.into_iter().chain([USES_FRAMES]));
            names.extend(OTHERS_FOR_ADDRESS.split(' '));
        } else {
            names.extend(RACE_CHECK.as_flattened());
            names.extend(OTHERS_FOR_THREAD.split(' '));
        }
        let symbols = names.into_iter().map(|name| {
            let (entity, kind) = match name {
                USES_FRAMES => (Entity::RuntimeObject(name), SymbolKind::Object),
                _ => (Entity::RuntimeFunction(name), SymbolKind::Function),
            };
            let mut symbol = Symbol::new(SymbolName::Entity(entity), kind);
            symbol.traits.never_throws = true;
            symbol.traits.never_returns = REPORT.iter().any(|it| it[..ANY_SIZE].contains(&name));
            // The runtime finds the instruction that it reports on by the address that it returns to.
            symbol.traits.keeps_callers_frame = true;
            (name, program.symbols.push(symbol))
        });
        let symbols = symbols.collect();
        let procedures = (0..=MOST_ARGUMENTS).map(|count| signature(program, count, 0));
        Self {
            symbols,
            procedures: procedures.collect(),
            function: signature(program, 1, 1),
        }
    }

    pub fn symbol(&self, name: &str) -> SymbolId {
        self.symbols[name]
    }

    pub fn procedure(&self, arguments: usize) -> SignatureId {
        self.procedures[arguments]
    }
}

/// The function of a family for an access of this size, and whether it takes the size.
pub(super) fn for_size(family: &BySize, size: u64) -> (&'static str, bool) {
    match size {
        1 | 2 | 4 | 8 => (family[size.ilog2() as usize], false),
        _ => (family[ANY_SIZE], true),
    }
}

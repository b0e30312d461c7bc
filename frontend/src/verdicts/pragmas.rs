//! What becomes of each pragma that Clang knows. A `/` stands for the space between its words.
//!
//! One that Clang does not know draws `-Wunknown-pragmas`, and is ignored as the standard says.

use super::Verdict::{Harmless, Honoured, Refused};
use super::table::Table;

pub(super) static TABLE: Table = Table::new(&[
    // The preprocessor does all that these ask.
    (
        Honoured,
        "once {push,pop}_macro include_alias {,GCC/,clang/}system_header {GCC,clang}/{poison,dependency}",
    ),
    // These become attributes, layouts or floating-point options, which the front end reads.
    (
        Honoured,
        "GCC/visibility STDC/FENV_ACCESS align alloc_text {bss,code,const,data}_seg clang/attribute
         clang/{fp,optimize,section} comment fenv_access float_control function ms_struct optimize
         options pack redefine_extname section strict_gs_check weak",
    ),
    // What these forbid the optimiser is honoured. What they ask of it is only a hint.
    (Honoured, "GCC/optimize {,GCC/}{,no}unroll clang/loop"),
    (
        Harmless("it only changes what Clang or an editor reports"),
        "GCC/{diagnostic,error,warning} STDC/ clang/{arc_cf_code_audited,assume_nonnull,deprecated}
         clang/{diagnostic,final,max_tokens_here,max_tokens_total,restrict_expansion}
         clang/unsafe_buffer_usage {,end}region mark message unused warning",
    ),
    (
        Harmless("it permits or hints at an optimisation"),
        "{,no}unroll_and_jam STDC/{CX_LIMITED_RANGE,FP_CONTRACT} intrinsic",
    ),
    (
        Harmless("the options that would give it a meaning are refused"),
        "acc omp",
    ),
    (
        Harmless("it means nothing on x86-64 Linux, with Clang either"),
        "OPENCL/{EXTENSION,FP_CONTRACT} detect_mismatch execution_character_set hdrstop init_seg
         {,un}managed pointers_to_members runtime_checks vtordisp",
    ),
    (
        Refused("set the rounding mode with fesetround, under FENV_ACCESS"),
        "STDC/FENV_ROUND",
    ),
    (Refused("there are no modules"), "clang/module/*"),
    (Refused("it is for testing Clang"), "clang/__debug"),
]);

/// The error for the pragma that starts with these words, if it is refused.
pub(crate) fn refusal(words: &str) -> Option<String> {
    TABLE.refusal(&words.replace(' ', "/"), format_args!("'#pragma {words}'"))
}

//! The flags that Clang does not know: cxxlift's own, and g++'s.
//!
//! `-x*` is any flag that starts with `-x`, and `-x<v>` takes a value, joined or as the next argument.
//! The longest match wins.

use super::Meaning::{self, Harmless, Link, Question, Unkept};
use super::accepted::{ALWAYS, DEBUG_FORM, IDLE, MESSAGES, PERMISSION, WORKINGS, passes};
use super::unkept::{
    ABI, EXTENSIONS, HARDENING, INSTRUMENTATION, MODULES, PLUGINS, SANITIZERS, SIDE_FILES, TARGET,
};
use super::{Own, Rows, strip_name};

pub const ROWS: Rows<Meaning> = &[
    (Meaning::Own(Own::Emit), "--emit=*"),
    (Meaning::Own(Own::Class), "--class=* --class<name>"),
    (Meaning::Own(Own::Function), "--function=* --function<name>"),
    (Meaning::Own(Own::Jobs), "--jobs=* --jobs<count>"),
    (Meaning::Own(Own::HeaderCache), "--header-cache=*"),
    (Meaning::Own(Own::CacheStatistics), "--cache-stats"),
    (Meaning::Own(Own::CacheClear), "--cache-clear"),
    (Meaning::Own(Own::Dialect), "--abi=*"),
    (Meaning::Own(Own::AbiVersion), "-fabi-version=*"),
    (Meaning::Own(Own::VerifyAbi), "--verify-abi"),
    (Meaning::Own(Own::ListPasses), "--list-passes"),
    (Meaning::Own(Own::DisablePass), "--disable-pass=*"),
    (Meaning::Own(Own::DumpAfter), "--dump-after=*"),
    (Meaning::Own(Own::PassLimit), "--pass-limit=*"),
    (Meaning::Own(Own::Runtime), "--runtime=*"),
    (Meaning::Own(Own::OnlySource), "--only-source=*"),
    (Meaning::Own(Own::DumpVersion), "-dumpfullversion"),
    (Meaning::Own(Own::Overflow), "-fno-trapv"),
    (Meaning::Own(Own::Help), "-h"),
    (Meaning::Own(Own::UniqueSymbols), "-fgnu-unique"),
    (Meaning::Own(Own::NoUniqueSymbols), "-fno-gnu-unique"),
    (
        Meaning::Own(Own::Coverage),
        "-f[no-]profile-abs-path -fprofile-note=* -fprofile-prefix-map=* -fno-instrument-functions
         -finstrument-functions-exclude-file-list=* -finstrument-functions-exclude-function-list=*",
    ),
    (Meaning::Own(Own::Hardening), "-f[no-]hardened -fstack-protector-explicit"),
    (Link, "-z<keyword> -e<symbol> --entry=* -symbolic"),
    (Question, "-print-sysroot"),
    (passes(&["vectorise"]), "-f[no-]tree-loop-vectorize"),
    (passes(&["loop-idioms"]), "-f[no-]tree-loop-distribute-patterns"),
    (passes(&["partial-inlining"]), "-f[no-]partial-inlining"),
    // Each of these families switches or tunes passes of g++'s optimiser.
    (
        PERMISSION,
        "-f[no-]inline-* -f[no-]unroll-* -f[no-]tree-* -f[no-]ipa-* -f[no-]align-* -f[no-]lto-*
         -f[no-]devirtualize-* -f[no-]gcse-* -f[no-]reorder-* -f[no-]loop-* -f[no-]graphite*
         -fvect-cost-model=* -f[no-]crossjumping -f[no-]thread-jumps
         -f[no-]guess-branch-probability -f[no-]conserve-stack -f[no-]enforce-eh-specs",
    ),
    (
        Harmless("the optimiser never makes this assumption"),
        "-f[no-]lifetime-dse -flifetime-dse=* -f[no-]allow-store-data-races",
    ),
    (
        ALWAYS,
        "-fconcepts -fweak -fno-modules-ts -fno-openacc
         -fno-stack-usage -fno-harden-* -mindirect-branch=keep
         -mno-indirect-branch-register -mno-avx* -mno-align-double -fno-unsigned-bitfields",
    ),
    (
        Harmless("a literal's suffix is the library's where that declares one, and else GNU's"),
        "-f[no-]ext-numeric-literals",
    ),
    (
        Harmless("Clang has limits of its own, and says when one is reached"),
        "-fconstexpr-ops-limit=* -fconstexpr-loop-limit=* -fconstexpr-cache-depth=*",
    ),
    (
        MESSAGES,
        "-fconcepts-diagnostics-depth=* -f[no-]diagnostics-show-caret
         -fdiagnostics-urls=* -ftrack-macro-expansion -ftrack-macro-expansion=*
         -fdiagnostics-plain-output -f[no-]diagnostics-show-labels -f[no-]pretty-templates",
    ),
    (
        WORKINGS,
        "-fpch-deps -f[no-]canonical-system-headers -fworking-directory -fdebug-cpp
         -fno-pch-validate-input-files-content",
    ),
    (
        DEBUG_FORM,
        "-fvar-tracking -f[no-]var-tracking-* -gno-as-loc-support -gno-as-locview-support
         -gno-describe-dies -gno-inline-points -gno-internal-reset-location-views
         -gno-statement-frontiers -gno-variable-location-views",
    ),
    (IDLE, "-fno-sanitize-sections=* -fprofile-partial-training"),
    (
        Unkept(HARDENING),
        "-mindirect-branch=* -mindirect-branch-register -fharden-* -fhardcfr-* -fstrub=* -fstack-limit-*
         -fvtable-verify=* -fzero-init-padding-bits=* -mcet-switch -mmanual-endbr",
    ),
    (Unkept(EXTENSIONS), "-mavx*"),
    (Unkept(SIDE_FILES), "-fdump-* -fopt-info*"),
    (Unkept(SANITIZERS), "-fsanitize*"),
    (
        Unkept(INSTRUMENTATION),
        "-fprofile-* -finstrument-functions-*",
    ),
    (Unkept(TARGET), "-mlong-double-*"),
    (Unkept(ABI), "-fabi-compat-version=* -fno-weak"),
    (Unkept(MODULES), "-fmodule* -fdeps-*"),
    (Unkept(PLUGINS), "-fplugin*"),
];

/// A flag that one of the [`ROWS`] knows.
#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub meaning: Meaning,
    /// How many bytes of the argument spell it. The rest is its value.
    pub length: usize,
    /// Whether its value is the next argument.
    pub takes_next: bool,
}

/// Finds the spelling that explains the most of `flag`.
pub fn look_up(flag: &[u8]) -> Option<Match> {
    let spellings = ROWS.iter().flat_map(|&(meaning, spellings)| {
        let spellings = spellings.split_ascii_whitespace();
        spellings.map(move |spelling| (meaning, spelling))
    });
    spellings
        .filter_map(|(meaning, spelling)| {
            let (name, tail) =
                spelling.split_at(spelling.find(['*', '<']).unwrap_or(spelling.len()));
            let rest = strip_name(flag, name)?;
            (rest.is_empty() || !tail.is_empty()).then_some(Match {
                meaning,
                length: flag.len() - rest.len(),
                takes_next: rest.is_empty() && tail.starts_with('<'),
            })
        })
        .max_by_key(|found| found.length)
}

//! Sets up Cranelift's back end for an instruction set.

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cxxlift_abi::{InstructionSet, Result};
use rustc_hash::FxHashMap;

use super::machine::internal;

/// The extensions that Cranelift can make use of, and its names for them.
const EXTENSIONS: [(&str, &str); 17] = [
    ("sse3", "has_sse3"),
    ("ssse3", "has_ssse3"),
    ("sse4.1", "has_sse41"),
    ("sse4.2", "has_sse42"),
    ("avx", "has_avx"),
    ("avx2", "has_avx2"),
    ("fma", "has_fma"),
    ("avx512f", "has_avx512f"),
    ("avx512vl", "has_avx512vl"),
    ("avx512dq", "has_avx512dq"),
    ("avx512vbmi", "has_avx512vbmi"),
    ("avx512bitalg", "has_avx512bitalg"),
    ("popcnt", "has_popcnt"),
    ("lzcnt", "has_lzcnt"),
    ("bmi", "has_bmi1"),
    ("bmi2", "has_bmi2"),
    ("cx16", "has_cmpxchg16b"),
];

/// The back ends that one thread has needed so far.
#[derive(Default)]
pub(super) struct Isas(FxHashMap<(InstructionSet, bool), OwnedTargetIsa>);

impl Isas {
    /// For a function that `is_rewritten`, Cranelift also tells where each block starts.
    pub fn get(&mut self, set: InstructionSet, is_rewritten: bool) -> Result<OwnedTargetIsa> {
        if let Some(known) = self.0.get(&(set, is_rewritten)) {
            return Ok(known.clone());
        }
        let new = back_end(set, is_rewritten)?;
        Ok(self.0.entry((set, is_rewritten)).or_insert(new).clone())
    }
}

/// Cranelift's optimiser stays off: after ours it gains nothing, and it moves computations in ways that
/// cost registers.
fn back_end(set: InstructionSet, lists_blocks: bool) -> Result<OwnedTargetIsa> {
    let word = |is_on: bool| if is_on { "true" } else { "false" };
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", "none"),
        ("enable_verifier", word(cfg!(debug_assertions))),
        ("machine_code_cfg_info", word(lists_blocks)),
        ("tls_model", "elf_gd"),
        ("preserve_frame_pointers", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ] {
        flags.set(name, value).map_err(internal)?;
    }
    let mut builder = isa::lookup_by_name("x86_64-unknown-linux-gnu").map_err(internal)?;
    for (_, name) in EXTENSIONS
        .iter()
        .filter(|(extension, _)| set.has(extension))
    {
        builder.enable(name).map_err(internal)?;
    }
    builder
        .finish(settings::Flags::new(flags))
        .map_err(internal)
}

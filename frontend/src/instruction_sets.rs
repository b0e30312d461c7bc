//! From the features of the processor, as Clang names them, to the model's instruction sets.

use cxxlift_abi::{Error, InstructionSet, Result};

/// The features of every x86-64 processor.
const BASELINE: [&str; 8] = ["64bit", "cmov", "cx8", "fxsr", "mmx", "sse", "sse2", "x87"];

/// The features whose instructions cannot be encoded. `-march` leaves them out, so that no macro
/// promises them.
pub(crate) const WITHHELD: [&str; 15] = [
    "amx-avx512",
    "amx-fp8",
    "amx-movrs",
    "amx-tf32",
    "avx10.2",
    "ccmp",
    "cf",
    "egpr",
    "movrs",
    "ndd",
    "nf",
    "ppx",
    "push2pop2",
    "usermsr",
    "zu",
];

/// The instruction set of a unit. It fails with a feature that is not one, such as a kind of hardening.
pub(crate) fn of_unit(mut features: Vec<String>) -> Result<InstructionSet> {
    features.sort_unstable();
    let mut more = features
        .iter()
        .filter(|name| !BASELINE.contains(&name.as_str()));
    more.try_fold(InstructionSet::default(), |set, name| {
        let refusal = |_| Error::new(format!("cannot honour the target feature '{name}'"));
        set.with(name).map_err(refusal)
    })
}

/// The instruction set of a function with a `target`. An intrinsic of a feature that is left out here
/// is refused where it is used.
pub(crate) fn of_function(features: &[String]) -> InstructionSet {
    (features.iter()).fold(InstructionSet::default(), |set, name| {
        set.with(name).unwrap_or(set)
    })
}

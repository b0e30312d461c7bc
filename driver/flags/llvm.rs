//! `-mllvm`, with which builds tune Clang's optimiser. Some of its options change what a program means,
//! such as the syntax of its assembly, so only the families that are known to be tuning are let through.

use std::ffi::OsString;

use super::{Flag, Meaning, accepted, unkept};
use crate::failure::{Result, fail};

/// How the names of the tuning options begin.
const TUNING: &str = "inline- inlinehint- inlinecold- inlinedefault- unroll- vectorize- vectorizer-
    force-vector- extra-vectorizer- slp- interleave- licm- polly enable-gvn- enable-loop
    enable-unroll- enable-dfa-jump-thread jump-threading- tail-dup- hot-cold-split import-instr-limit
    regalloc-enable-advisor x86-branches-within-32B-boundaries";

/// Gives `-mllvm OPTION` and `-Xclang -mllvm -Xclang OPTION` their verdict. Other flags stay as they are.
pub(super) fn judge(mut flag: Flag, rest: &mut impl Iterator<Item = OsString>) -> Result<Flag> {
    if flag.name == "-Xclang" && flag.value == "-mllvm" {
        match (rest.next(), rest.next()) {
            (Some(again), Some(option)) if again == "-Xclang" => {
                flag.words.extend([again, option.clone()]);
                flag.value = option;
            }
            _ => fail!("'-Xclang -mllvm' needs '-Xclang' and an option after it"),
        }
    } else if flag.name != "-mllvm" {
        return Ok(flag);
    }
    let option = flag.value.to_string_lossy();
    let option = option.trim_start_matches('-').split('=').next();
    let option = option.unwrap_or_default();
    // The option is part of the name, so that one does not take back another.
    flag.name = format!("-mllvm -{option}");
    flag.meaning = match TUNING.split_whitespace().any(|it| option.starts_with(it)) {
        true => accepted::PERMISSION,
        false => Meaning::Unkept(unkept::PLUGINS),
    };
    Ok(flag)
}

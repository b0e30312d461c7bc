//! Compares the instructions that the two compilers give each builtin, whatever their registers.
//!
//! This is all that can be checked of an instruction that the processor lacks.

use std::collections::{BTreeMap, BTreeSet};

use super::case::Case;
use crate::project::Project;

/// The starts of the mnemonics that only take operands to and from an instruction.
const PLUMBING: &str = "movb movw movl movq movz movs movu movd vmovu vmovd vmovq vzeroupper kmov push pop \
    ret subq addq andb orb orq xorl leaq set shlq shrq decl int3 pand pshufd";

/// The starts of the names of the builtins for which one compiler or the other chooses equivalent
/// instructions. These are checked only where they can run.
const REWRITTEN: &str = "addcarry align bextri blendp cmpb cmpd cmpp cmpq cmpw dpbf16 extract insert k loads \
    lzcnt palignr pblendd pblendw pclmul permd permti permvardi permvarsi prol pror pshufd pslldqi psrldqi \
    pternlog rdrand16 rdseed16 reduce_ select shuf sqrts stores subborrow tzcnt ucmp undef \
    vcvtps2ph256 vec_ vextract vinsert vfcmaddcph512_mask_ vfcmaddcsh_round vfmaddcph512_mask_ \
    vfmaddcsh_round vfmsub vpcomu vperm2f vpermilp vprot vpshld vpshrd xbegin";

/// An instruction without the numbers of its registers.
fn shape(instruction: &str) -> String {
    let (mnemonic, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
    let operand = |text: &str| match text {
        _ if text.starts_with("$") => text.to_owned(),
        _ if text.starts_with("%r") || text.starts_with("%e") => "%r".to_owned(),
        _ => text.replace(|it: char| it.is_ascii_digit(), ""),
    };
    let (before, after) = (operands.split('(').next(), operands.rsplit_once(')'));
    let operands = match (before, after) {
        (Some(before), Some((_, after))) => {
            format!(
                "{}m{after}",
                &before[..before.rfind(',').map_or(0, |at| at + 1)]
            )
        }
        _ => operands.to_owned(),
    };
    let operands: Vec<String> = operands.trim().split(',').map(operand).collect();
    let order = ["132", "213", "231"];
    let mnemonic = order
        .iter()
        .fold(mnemonic.replace("permt2", "permi2"), |it, order| {
            it.replace(order, "")
        });
    format!("{mnemonic} {}", operands.join(","))
}

/// The instructions of each function in an object.
fn instructions(project: &Project, own: &str) -> BTreeMap<String, BTreeSet<String>> {
    let listing = project.run(&format!(
        "llvm-objdump-22 -d --no-show-raw-insn --no-leading-addr {own}.o"
    ));
    let function = |text: &str| {
        let (name, body) = text.split_once(">:").unwrap();
        let lines = body
            .lines()
            .map(|line| line.split('#').next().unwrap().trim().replace('\t', " "));
        let lines = lines.map(|line| line.trim_start_matches("{vex} ").replace(", ", ","));
        (name.to_owned(), lines.map(|line| shape(&line)).collect())
    };
    listing
        .split(&format!("\n<{own}_"))
        .skip(1)
        .map(function)
        .collect()
}

/// A line for each builtin of which we have an instruction that Clang has not.
pub fn differences(project: &Project, cases: &[Case]) -> String {
    let [ours, theirs] = ["optimised", "clang"].map(|own| instructions(project, own));
    let starts =
        |text: &str, starts: &str| starts.split_whitespace().any(|it| text.starts_with(it));
    let mut lines = String::new();
    for case in cases.iter().filter(|case| !starts(&case.name, REWRITTEN)) {
        let (ours, theirs) = (&ours[&case.name], &theirs[&case.name]);
        let is_plumbing = |it: &&String| {
            PLUMBING
                .split_whitespace()
                .any(|start| it.starts_with(start))
                && !it.contains('{')
        };
        let extra: Vec<&String> = ours
            .difference(theirs)
            .filter(|it| !is_plumbing(it))
            .collect();
        if !extra.is_empty() {
            let clangs: Vec<&String> = theirs.iter().filter(|it| !is_plumbing(it)).collect();
            lines += &format!("{}: {extra:?}, and Clang has {clangs:?}\n", case.name);
        }
    }
    lines
}

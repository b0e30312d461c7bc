//! Calls of each of Clang's x86 builtins, from the list of them among its headers.

use std::collections::{BTreeMap, BTreeSet};

use super::case::{Argument, Case, Operand};
use crate::project::Project;

/// The features whose builtins are refused, unless another feature has them too.
const REFUSED: [&str; 7] = [
    "avx10.2",
    "amx-avx512",
    "amx-fp8",
    "amx-movrs",
    "amx-tf32",
    "movrs",
    "usermsr",
];

/// The starts of the names of those that need privileges, change the processor's state, or give another
/// answer each time.
const UNREPEATABLE: &str = "clrssbsy clui clzero emms enqcmd fx incssp invpcid ldmxcsr llwpcb lwp monitor \
    mwait ptwrite rd readeflags rstorssp saveprevssp senduipi setssbsy slwpcb stui tcmm tdp testui tile \
    tpause umonitor umwait undef vzero wb wr x loadiwkey encodekey aesenc128kl aesenc256kl aesdec128kl \
    aesdec256kl aesencwide aesdecwide";

/// Clang lists these, but cannot compile them for x86-64.
const ABANDONED: &str = "vcvtdq2ph256_mask vcvtudq2ph256_mask vcvtuw2ph128_mask vcvtuw2ph256_mask \
    vcvtw2ph128_mask vcvtw2ph256_mask readeflags_u32 writeeflags_u32";

/// The values that are tried for an immediate. Clang says which are out of its range.
const IMMEDIATES: [u32; 14] = [0, 1, 2, 3, 4, 4, 5, 8, 8, 9, 11, 13, 27, 177];
const TRIES: usize = 64;
const KEPT: usize = 3;

pub fn is_repeatable(case: &Case) -> bool {
    !(UNREPEATABLE.split(' ')).any(|start| case.name.starts_with(start))
}

/// Reads one type of a builtin's signature, such as `V4f` or `IUi`. It gives `None` for `void`.
fn parameter(text: &mut &str) -> Option<Argument> {
    let start = text.find(|it: char| it.is_ascii_lowercase()).unwrap();
    let end = text[start + 1..]
        .find(|it| !"CD*".contains(it))
        .map_or(text.len(), |at| start + 1 + at);
    let (prefix, letter, suffix) = (&text[..start], &text[start..=start], &text[start + 1..end]);
    *text = &text[end..];
    let sign = if prefix.contains('U') {
        "unsigned "
    } else {
        ""
    };
    let (lane, size, kind) = match letter {
        "c" => ("char", 1, 'i'),
        "s" => ("short", 2, 'i'),
        "i" if prefix.matches('L').count() == 1 => ("long", 8, 'i'),
        "i" if prefix.contains(['L', 'O', 'W']) => ("long long", 8, 'i'),
        "i" => ("int", 4, 'i'),
        "z" => ("unsigned long", 8, 'i'),
        "x" => ("_Float16", 2, 'h'),
        "y" => ("__bf16", 2, 'i'),
        "f" => ("float", 4, 'f'),
        "d" => ("double", 8, 'd'),
        _ => ("void", 0, 'i'),
    };
    let lanes: Option<u32> = prefix
        .trim_matches(|it: char| !it.is_ascii_digit())
        .parse()
        .ok();
    let (ty, register) = match lanes.map(|lanes| lanes * size) {
        Some(bytes) => (
            format!("{sign}{lane} __attribute__((vector_size({bytes})))"),
            (bytes >= 16 && letter != "y").then_some('x'),
        ),
        None => (format!("{sign}{lane}"), (kind == 'i').then_some('r')),
    };
    Some(match () {
        _ if suffix.contains('*') => Argument::Pointer(format!("{ty}*")),
        _ if prefix.starts_with('I') => Argument::Constant(0),
        _ if size == 0 => return None,
        _ => Argument::Random(Operand { ty, kind, register }),
    })
}

fn case(name: &str, mut signature: &str, features: &str) -> Case {
    let result = match parameter(&mut signature) {
        Some(Argument::Random(result)) => Some(result),
        _ => None,
    };
    let mut arguments = Vec::new();
    while !signature.is_empty() {
        arguments.extend(parameter(&mut signature));
    }
    let mut set_kind = |at: usize, kind: char| {
        if let Some(Argument::Random(operand)) = arguments.get_mut(at) {
            operand.kind = kind;
        }
    };
    if name.starts_with("gather") || name.starts_with("scatter") {
        let has_long_indices = name.contains("div") || name.starts_with("gatherq");
        set_kind(2, if has_long_indices { 'q' } else { 'x' });
    } else if name.starts_with("reduce_") {
        let lane = result.as_ref().unwrap().kind;
        (0..2).for_each(|at| set_kind(at, lane.to_ascii_uppercase()));
    } else if name.starts_with("loads") || name.starts_with("stores") {
        // Their headers clear the other bits.
        set_kind(2, '1');
    } else if name == "tilezero" {
        arguments[0] = Argument::Constant(0);
    } else if name == "prefetchi" {
        arguments[1] = Argument::Constant(0);
    }
    // Clang's list asks too little of these.
    let features = match name {
        "psllwi512" | "psrawi512" | "psrlwi512" => "avx512bw",
        "reduce_fmax_ph512" | "reduce_fmin_ph512" => "avx512fp16,avx512vl",
        _ => features,
    };
    let first = features.split('|').next().unwrap().replace(['(', ')'], "");
    Case {
        name: name.to_owned(),
        callee: format!("__builtin_ia32_{name}"),
        features: if first.is_empty() {
            "sse2".to_owned()
        } else {
            first
        },
        arguments,
        result,
    }
}

/// Each builtin that is not refused, with its immediates still to be chosen.
fn listed(project: &Project) -> Vec<Case> {
    let list = project.run(
        "cd $(llvm-config-22 --includedir)/clang/Basic
         grep -h 'Offsets{[0-9]* /[*] [a-z].*ALL_LANGUAGES' BuiltinsX86.inc BuiltinsX86_64.inc",
    );
    let read = |line: &str| {
        let comments = line
            .split("/* ")
            .skip(1)
            .map(|it| it.split_once(" */").unwrap().0);
        let fields: Vec<&str> = comments.collect();
        case(fields[0], fields[1], fields.get(3).unwrap_or(&""))
    };
    let is_refused = |case: &Case| {
        case.features.split(',').any(|it| REFUSED.contains(&it))
            || case.name.ends_with("_internal")
            || ABANDONED.split(' ').any(|name| name == case.name)
    };
    list.lines()
        .map(read)
        .filter(|case| !is_refused(case))
        .collect()
}

pub fn cases(project: &Project) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(1);
    let (listed, mut candidates) = (listed(project), Vec::new());
    for case in &listed {
        let count = (case.arguments.iter())
            .filter(|it| matches!(it, Argument::Constant(_)))
            .count();
        let mut seen = BTreeSet::new();
        for attempt in 0..TRIES * count.max(1) {
            let mut case = case.clone();
            for argument in &mut case.arguments {
                if let Argument::Constant(value) = argument {
                    // Clang does not check the rounding modes of some of these, and fails later.
                    let values = if ["vfm", "vfc", "cmpph512"]
                        .iter()
                        .any(|it| case.name.starts_with(it))
                    {
                        &[4, 8, 9, 11][..]
                    } else {
                        &IMMEDIATES
                    };
                    *value = *random.choice(values).unwrap();
                    // Only code generation knows that the later predicates came with AVX.
                    if *value >= 8
                        && case.name.starts_with("cmp")
                        && case.features.starts_with("sse")
                    {
                        case.features = "avx".to_owned();
                    }
                }
            }
            if seen.insert(case.function()) {
                case.name += &format!("_{attempt}");
                candidates.push(case);
            }
        }
    }
    let lines: String = candidates.iter().map(Case::function).collect();
    std::fs::write(project.path("candidates.cpp"), lines).unwrap();
    let errors = project.run(
        "clang++-22 '-DOWN(name)=own_##name' -fsyntax-only -ferror-limit=0 -fno-caret-diagnostics \
         candidates.cpp 2>&1 | grep ': error' | cut -d: -f2",
    );
    let invalid: BTreeSet<usize> = errors.lines().map(|line| line.parse().unwrap()).collect();
    let mut counts: BTreeMap<String, usize> = listed.into_iter().map(|it| (it.callee, 0)).collect();
    let valid = (1..)
        .zip(candidates)
        .filter(|(line, _)| !invalid.contains(line));
    let kept = valid.map(|(_, case)| case).filter(|case| {
        let count = counts.get_mut(&case.callee).unwrap();
        *count += 1;
        *count <= KEPT
    });
    let cases = kept.collect();
    counts.retain(|_, count| *count == 0);
    assert!(counts.is_empty(), "no valid call of {:?}", counts.keys());
    cases
}

//! Calls of each function that `<immintrin.h>` defines on vectors and masks.

use super::case::{Argument, Case, Operand};
use crate::project::Project;

const PREFIXES: [&str; 5] = ["_mm", "_m_", "_k", "_cvt", "_bls"];

/// Parts of the names of those that leave some lanes undefined, or whose results depend on more than their
/// operands, or on the order of the lanes.
const UNREPEATABLE: &str = "undefined 256_castps128 256_castpd128 256_castsi128 256_castph128 512_castps128 \
    512_castpd128 512_castsi128 512_castph128 512_castps256 512_castpd256 512_castsi256 512_castph256 \
    malloc _mm_free monitor mwait clzero _mm_empty _m_empty zeroall zeroupper kl_u8 iwkey encodekey";

fn operand(ty: &str) -> Operand {
    let kind = match ty.trim_start_matches("const ") {
        "float" | "__m128" | "__m256" | "__m512" => 'f',
        "double" | "__m128d" | "__m256d" | "__m512d" => 'd',
        "_Float16" | "__m128h" | "__m256h" | "__m512h" => 'h',
        _ => 'i',
    };
    Operand {
        ty: ty.replace("const", ""),
        kind,
        register: ["__m128", "__m256", "__m512"]
            .iter()
            .any(|it| ty.contains(it) && !ty.ends_with("bh"))
            .then_some('x'),
    }
}

/// Reads the text between `static` and the `{` of a definition.
fn case(declaration: &str) -> Option<Case> {
    let (before, parameters) = declaration.trim_end().strip_suffix(')')?.rsplit_once('(')?;
    let name = before.trim_end().rsplit([' ', ')', '*']).next()?;
    let features = declaration
        .split_once("__target__(\"")
        .map_or(Some("sse2"), |it| it.1.split('"').next())?;
    if !PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || UNREPEATABLE.split(' ').any(|part| name.contains(part))
    {
        return None;
    }
    // Any order of the lanes gives the same result on powers of two.
    let adjust = |mut operand: Operand| {
        if name.contains("reduce_") && operand.kind != 'i' {
            operand.kind.make_ascii_uppercase();
        }
        operand
    };
    let argument = |parameter: &str| {
        let ty = parameter
            .trim()
            .trim_end_matches(|it: char| it.is_alphanumeric() || it == '_')
            .trim();
        match ty.contains('*') {
            true => Argument::Pointer(ty.to_owned()),
            false => Argument::Random(adjust(operand(ty))),
        }
    };
    let parameters = parameters
        .split(',')
        .filter(|it| !matches!(it.trim(), "" | "void"));
    let mut words = before
        .split(' ')
        .filter(|it| !it.contains("inline") && !it.is_empty());
    Some(Case {
        name: name.to_owned(),
        callee: name.to_owned(),
        features: features.to_owned(),
        arguments: parameters.map(argument).collect(),
        result: words.next().filter(|&ty| ty != "void").map(operand),
    })
}

pub fn cases(project: &Project) -> Vec<Case> {
    let text =
        project.run("echo '#include <immintrin.h>' | clang++-22 -E -P -x c++ - | tr '\\n' ' '");
    let definitions = text.split("static ").filter_map(|it| it.split_once('{'));
    definitions
        .filter_map(|(declaration, _)| case(declaration))
        .collect()
}

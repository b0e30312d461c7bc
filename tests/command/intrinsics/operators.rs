//! Operators, shuffles, conversions and Clang's generic builtins, on vectors of each type and size.

use super::case::{Argument, Case, Operand};

/// Each type of lane, with its size and its kind in `driver.cpp`.
const LANES: [(&str, usize, char); 10] = [
    ("signed char", 1, 'i'),
    ("unsigned char", 1, 'i'),
    ("short", 2, 'i'),
    ("unsigned short", 2, 'i'),
    ("int", 4, 'i'),
    ("unsigned", 4, 'i'),
    ("long", 8, 'i'),
    ("unsigned long", 8, 'i'),
    ("float", 4, 'f'),
    ("double", 8, 'd'),
];

/// Expressions in the vectors `a`, `b` and `c`. `E(` and `R(` start an elementwise builtin and a reduction.
const ON_ANY: &str = "a + b; a - b; a * b; -a; a == b; a != b; a < b; a <= b; a > b; a >= b; a < b ? b : c; \
    a + a[1]; (a[1] = b[0], a)";
const ON_INTEGERS: &str = "a & b; a | b; a ^ ~b; a << (b & 7); a >> (b & 7); a << 3; a >> 5; a >> (b[0] & 7); \
    a / ((b & 63) | 1); !a; E(min, a, b); E(max, a, b); E(add_sat, a, b); E(sub_sat, a, b); E(popcount, a); \
    E(clzg, a, b); E(ctzg, a, b); E(fshl, a, b, c); E(fshr, a, b, c); E(bitreverse, a); \
    E(add_sat, a[0], b[0]); R(add, a); R(mul, a); R(xor, a); R(min, a); R(max, a)";
const ON_SIGNED: &str = "E(abs, a)";
const ON_FLOATS: &str =
    "a / b; E(abs, a); E(sqrt, a); E(fma, a, b, c); E(floor, a); E(copysign, a, b)";

pub const PRELUDE: &str = "#define E(name, ...) __builtin_elementwise_##name(__VA_ARGS__)
#define R(name, a) __builtin_reduce_##name(a)";

fn vector((lane, size, kind): (&str, usize, char), count: usize) -> Operand {
    let ty = format!("{lane} __attribute__((vector_size({})))", size * count);
    Operand {
        ty,
        kind,
        register: None,
    }
}

/// Indices of the sorts that an instruction exists for, and of any sort.
fn indices(random: &mut fastrand::Rng, lanes: usize, count: usize) -> Vec<usize> {
    let (run, start) = (1 << random.u32(..=count.ilog2()), random.usize(..2 * lanes));
    let pattern: Vec<usize> = (0..count).map(|_| random.usize(..2 * lanes)).collect();
    let sort = random.usize(..7);
    let index = |at: usize| match sort {
        0 => pattern[at],
        1 => pattern[at] % lanes,
        2 => pattern[at] / lanes * lanes + at % lanes,
        3 => pattern[at / run] / run * run + at % run,
        4 => at / run * run + pattern[at % run] % run + pattern[at % run] / lanes * lanes,
        5 => at / run * run + at % run / 2 + start % 2 * run / 2 + at % 2 * lanes,
        _ => start / run * run + at * (start % 2),
    };
    (0..count).map(|at| index(at) % (2 * lanes)).collect()
}

pub fn cases() -> Vec<Case> {
    let (mut random, mut cases) = (fastrand::Rng::with_seed(1), Vec::new());
    let mut add = |expression: &str, operand: &Operand, result: &Operand| {
        cases.push(Case {
            name: format!("line_{}", cases.len() + 1 + PRELUDE.lines().count()),
            callee: format!("[](auto a, auto b, auto c) {{ return {expression}; }}"),
            features: "sse2".to_owned(),
            arguments: vec![Argument::Random(operand.clone()); 3],
            result: Some(result.clone()),
        });
    };
    for (lane @ (name, size, kind), bytes) in LANES
        .iter()
        .flat_map(|&it| [8, 16, 32, 64].map(|bytes| (it, bytes)))
    {
        let count = bytes / size;
        if count < 2 {
            continue;
        }
        let own = vector(lane, count);
        let is_signed = kind == 'i' && !name.starts_with("unsigned");
        let more = if kind == 'i' { ON_INTEGERS } else { ON_FLOATS };
        let expressions = [ON_ANY, more]
            .into_iter()
            .chain(is_signed.then_some(ON_SIGNED));
        for expression in expressions.flat_map(|list| list.split(';')) {
            add(expression, &own, &own);
        }
        for _ in 0..12 {
            let results = random
                .choice([count, count, count, count / 2, count * 2, 2])
                .unwrap();
            let indices = indices(&mut random, count, results.clamp(2, 64 / size));
            let list: Vec<String> = indices.iter().map(usize::to_string).collect();
            add(
                &format!("__builtin_shufflevector(a, b, {})", list.join(", ")),
                &own,
                &own,
            );
        }
        for to in LANES.into_iter().filter(|to| to.1 * count <= 64) {
            // A number must fit the integer that it becomes.
            let (source, text) = match (kind, to.2) {
                ('f' | 'd', 'i') => (
                    vector((name, size, kind.to_ascii_uppercase()), count),
                    "a * a * 9",
                ),
                _ => (own.clone(), "a"),
            };
            let result = vector(to, count);
            add(
                &format!("__builtin_convertvector({text}, {})", result.ty),
                &source,
                &result,
            );
        }
    }
    cases
}

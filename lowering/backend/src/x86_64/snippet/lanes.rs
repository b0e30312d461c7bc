//! The snippets for operations on each lane of a vector, and for shuffles.
//!
//! Most list several forms, for each of which some instruction set is needed. Whoever asks tries the
//! snippet with [`Snippet::new`](super::Snippet::new), and does without it if that fails.

use cxxlift_ir::{Binary, Compare, Packed, Scalar, Unary};

/// The letters with which a mnemonic names its lanes.
fn suffix(lane: Scalar) -> Option<&'static str> {
    Some(match lane {
        Scalar::I8 => "b",
        Scalar::I16 => "w",
        Scalar::I32 => "d",
        Scalar::I64 => "q",
        Scalar::F16 => "ph",
        Scalar::F32 => "ps",
        Scalar::F64 => "pd",
        _ => return None,
    })
}

/// The same for a lane that is only moved.
fn bits_suffix(lane: Scalar) -> Option<&'static str> {
    suffix(Scalar::integer(lane.size())?)
}

/// Whether the second operand of a shift is one count for all lanes, or a vector of counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Count {
    One,
    PerLane,
}

pub fn binary(op: Binary, lane: Scalar, count: Count) -> Option<String> {
    let bitwise =
        |name: &str| format!("vp{name} $r,$0,$1 | vp{name}q $r,$0,$1 | v{name}ps $r,$0,$1");
    let (name, lanes) = (
        match op {
            Binary::And => return Some(bitwise("and")),
            Binary::Or => return Some(bitwise("or")),
            Binary::Xor => return Some(bitwise("xor")),
            Binary::Add => "padd",
            Binary::Sub => "psub",
            Binary::Mul => "pmull",
            Binary::FAdd => "add",
            Binary::FSub => "sub",
            Binary::FMul => "mul",
            Binary::FDiv => "div",
            Binary::Shl => "psll",
            Binary::UShr => "psrl",
            Binary::SShr => "psra",
            Binary::RotateLeft => "prol",
            Binary::RotateRight => "pror",
            _ => return None,
        },
        suffix(lane)?,
    );
    Some(match (op, count) {
        (Binary::Shl | Binary::UShr | Binary::SShr, Count::One) => {
            format!("v{name}{lanes} $r,$0,$1n")
        }
        (
            Binary::Shl | Binary::UShr | Binary::SShr | Binary::RotateLeft | Binary::RotateRight,
            _,
        ) => {
            format!("v{name}v{lanes} $r,$0,$1")
        }
        _ => format!("v{name}{lanes} $r,$0,$1"),
    })
}

pub fn unary(op: Unary, lane: Scalar) -> Option<String> {
    let name = match op {
        Unary::Sqrt => "sqrt",
        Unary::PopCount => "popcnt",
        Unary::LeadingZeros => "lzcnt",
        _ => return None,
    };
    let kind = if lane.is_integer() { "p" } else { "" };
    Some(format!("v{kind}{name}{} $r,$0", suffix(lane)?))
}

pub fn magnitude(lane: Scalar) -> Option<String> {
    Some(format!("vpabs{} $r,$0", suffix(lane)?))
}

pub fn packed(op: Packed, lane: Scalar) -> Option<String> {
    let name = match op {
        Packed::Min if lane.is_float() => "min",
        Packed::Max if lane.is_float() => "max",
        Packed::Min => "pmins",
        Packed::Max => "pmaxs",
        Packed::UMin => "pminu",
        Packed::UMax => "pmaxu",
        Packed::SAddSaturating => "padds",
        Packed::UAddSaturating => "paddus",
        Packed::SSubSaturating => "psubs",
        Packed::USubSaturating => "psubus",
        Packed::UAverage => "pavg",
        _ => return None,
    };
    Some(format!("v{name}{} $r,$0,$1", suffix(lane)?))
}

/// `$0 * $1 + $2` with one rounding, on vectors or on single numbers.
pub fn multiply_add(lane: Scalar, is_vector: bool) -> Option<String> {
    let lanes = suffix(lane).filter(|_| lane.is_float())?;
    let lanes = if is_vector {
        lanes
    } else {
        &lanes.replacen('p', "s", 1)
    };
    Some(format!(
        "copy $r,$2; vfmadd231{lanes} $r,$0,$1 | copy $r,$0; vfmadd213{lanes} $r,$1,$2 | \
         copy $r,$1; vfmadd213{lanes} $r,$0,$2 | vfmadd{lanes} $r,$0,$1,$2"
    ))
}

/// Snippets that give a lane of all ones where a comparison holds, the best first.
pub fn compare(op: Compare, lane: Scalar) -> Vec<String> {
    let (Some(lanes), Some(bits)) = (suffix(lane), bits_suffix(lane)) else {
        return Vec::new();
    };
    let (name, predicate) = match op {
        Compare::Eq => ("pcmp", 0),
        Compare::SLt => ("pcmp", 1),
        Compare::SLe => ("pcmp", 2),
        Compare::Ne => ("pcmp", 4),
        Compare::ULt => ("pcmpu", 1),
        Compare::ULe => ("pcmpu", 2),
        Compare::FEq => ("cmp", 0),
        Compare::FLt => ("cmp", 1),
        Compare::FLe => ("cmp", 2),
        Compare::FUnordered => ("cmp", 3),
        Compare::FNe => ("cmp", 4),
    };
    let direct = match op {
        Compare::Eq => format!("vpcmpeq{lanes} $r,$0,$1"),
        Compare::SLt => format!("vpcmpgt{lanes} $r,$1,$0"),
        Compare::ULe => format!("vpminu{lanes} $r,$0,$1; vpcmpeq{lanes} $r,$r,$0"),
        _ => format!("v{name}{lanes} $r,$0,$1,{predicate}"),
    };
    let mask = format!("v{name}{lanes} k2,$0,$1,{predicate}");
    let spread =
        format!("{mask}; vpmovm2{bits} $r,k2 | {mask}; vpternlog{bits} $r{{k2}}{{z}},$r,$r,255");
    vec![direct, spread]
}

/// A type of lane, and whether it is a signed integer.
pub type Number = (Scalar, bool);

/// Converts as many of the first lanes of `$0` as the result has.
pub fn convert(
    (from, is_signed): Number,
    (to, gives_signed): Number,
    source: char,
) -> Option<String> {
    let name = |(lane, is_signed): Number| {
        let sign = if is_signed { "" } else { "u" };
        Some(match lane {
            Scalar::I16 => format!("{sign}w"),
            Scalar::I32 => format!("{sign}dq"),
            Scalar::I64 => format!("{sign}qq"),
            _ => suffix(lane)?.to_owned(),
        })
    };
    let (a, b) = (suffix(from)?, suffix(to)?);
    let mnemonic = match (from.is_integer(), to.is_integer()) {
        (true, true) if from.size() > to.size() => format!("pmov{a}{b}"),
        (true, true) => format!("pmov{}x{a}{b}", if is_signed { "s" } else { "z" }),
        (false, true) => format!("cvtt{a}2{}", name((to, gives_signed))?),
        (false, false) if (from, to) == (Scalar::F32, Scalar::F16) => {
            return Some(format!("vcvtps2ph $r,$0{source},4"));
        }
        (_, false) => format!("cvt{}2{b}", name((from, is_signed))?),
    };
    Some(format!("v{mnemonic} $r,$0{source}"))
}

/// The letter for a vector register that holds at least this many bytes.
pub fn view(bytes: u64) -> char {
    match bytes {
        ..=16 => 'x',
        17..=32 => 'y',
        _ => 'z',
    }
}

/// Gives every lane the value of the first one of `$0`.
pub fn broadcast(lane: Scalar) -> Option<String> {
    let float = if lane.size().get() == 4 { "ss" } else { "sd" };
    Some(match lane {
        Scalar::F32 | Scalar::F64 => format!("vbroadcast{float} $r,$0x"),
        _ => format!("vpbroadcast{} $r,$0x", bits_suffix(lane)?),
    })
}

/// A snippet that picks lanes from two vectors, `$0` and `$1`. It has a constant vector as `$2` if it
/// has a `table`.
pub struct Shuffle {
    pub text: String,
    pub table: Option<Vec<u8>>,
}

/// The same shuffle of lanes that are twice as wide, if there is one.
fn paired(indices: &[u32]) -> Option<Vec<u32>> {
    let pair =
        |pair: &[u32]| (pair[0].is_multiple_of(2) && pair[1] == pair[0] + 1).then_some(pair[0] / 2);
    indices.chunks_exact(2).map(pair).collect()
}

/// The snippets that may do a shuffle, the best first. `indices` names a byte of the two sources for each
/// byte of the result, which has the size of one source.
pub fn shuffles(indices: &[u32]) -> Vec<Shuffle> {
    let size = indices.len() as u32;
    let mut found = Vec::new();
    let mut add = |text: String, table: Option<Vec<u8>>| found.push(Shuffle { text, table });
    let source = |index: u32, count: u32| index / count;
    let is_single = indices
        .iter()
        .all(|&it| source(it, size) == source(indices[0], size));
    let first = source(indices[0], size);

    // The shuffle in terms of lanes of 1, 2, 4, 8 and 16 bytes, as far as it can be put so.
    let levels: Vec<Vec<u32>> = std::iter::successors(Some(indices.to_vec()), |it| {
        paired(it).filter(|wider| wider.len() as u32 * 16 >= size && !wider.is_empty())
    })
    .collect();
    let fields = |numbers: &mut dyn DoubleEndedIterator<Item = u32>, bits: u32| {
        numbers
            .rev()
            .fold(0, |all, it| all << bits | it & ((1 << bits) - 1))
    };
    for (level, lanes) in levels.iter().enumerate().rev() {
        let (count, letter) = (lanes.len() as u32, ["b", "w", "d", "q", "dq"][level]);
        // What it does to the first 16 bytes, if it does the same to every 16.
        let each = 16 >> level;
        let is_repeated = (0..).zip(lanes).all(|(at, &index)| {
            let own = lanes[(at % each) as usize];
            own % count < each && index == own + at / each * each
        });
        let pattern = &lanes[..each as usize];
        let second = source(lanes[lanes.len().min(2) - 1], count);
        if lanes.iter().all(|&it| it == first * count) && level < 4 {
            add(format!("vpbroadcast{letter} $r,${first}x"), None);
        }
        if (0..).zip(lanes).all(|(at, &it)| it % count == at) {
            let mask = fields(&mut lanes.iter().take(8).map(|&it| source(it, count)), 1);
            match level {
                1 if is_repeated => add(format!("vpblendw $r,$0,$1,{mask}"), None),
                2 => add(format!("vblendps $r,$0,$1,{mask}"), None),
                _ => {}
            }
        }
        for (half, start) in [("l", 0), ("h", each / 2)] {
            let expected =
                (0..each).map(|at| [first, second][at as usize % 2] * count + start + at / 2);
            if is_repeated && level < 4 && expected.eq(pattern.iter().copied()) {
                let (pair, float) = (
                    ["bw", "wd", "dq", "qdq"][level],
                    ["", "", "ps", "pd"][level],
                );
                let operands = format!("$r,${first},${second}");
                add(
                    format!("vpunpck{half}{pair} {operands} | vunpck{half}{float} {operands}"),
                    None,
                );
            }
        }
        match (level, pattern) {
            (2, &[a, b, c, d])
                if is_repeated && (a / count, c / count) == (b / count, d / count) =>
            {
                let order = fields(&mut pattern.iter().copied(), 2);
                add(format!("vshufps $r,${first},${},{order}", c / count), None);
            }
            (3, _) if is_single && size == 32 => {
                let order = fields(&mut lanes.iter().copied(), 2);
                add(format!("vpermpd $r,${first},{order}"), None);
            }
            (4, _) if size == 32 => {
                let order = fields(&mut lanes.iter().copied(), 4);
                add(format!("vperm2f128 $r,$0,$1,{order}"), None);
            }
            _ => {}
        }
    }
    let stays_near = (0..)
        .zip(indices)
        .all(|(at, &it)| it % size / 16 == at / 16);
    if is_single && stays_near {
        let table = indices.iter().map(|&it| (it % 16) as u8).collect();
        add(format!("vpshufb $r,${first},$2"), Some(table));
    }
    for (level, lanes) in levels.iter().enumerate().take(4).rev() {
        let letter = ["b", "w", "d", "q"][level];
        let entry = |&index: &u32| u64::from(index).to_le_bytes().into_iter().take(1 << level);
        let table: Vec<u8> = lanes.iter().flat_map(entry).collect();
        if is_single {
            add(format!("vperm{letter} $r,$2,${first}"), Some(table.clone()));
        }
        let text =
            format!("copy $r,$0; vpermt2{letter} $r,$2,$1 | copy $r,$2; vpermi2{letter} $r,$0,$1");
        add(text, Some(table));
    }
    if (0..).zip(indices).all(|(at, &it)| it % size == at) {
        let table = indices
            .iter()
            .map(|&it| if it < size { 0 } else { 0xff })
            .collect();
        add("vpblendvb $r,$0,$1,$2".to_owned(), Some(table));
    }
    found
}

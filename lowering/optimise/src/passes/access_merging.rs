//! Access merging: reads or writes a word at once, where the program does it byte by byte.
//!
//! ```text
//! Before                            After
//! v1 = Load [v0]                    v1 = Load [v0]
//! v2 = Load [v0+1]                  v6 = SwapBytes v1
//! v3 = ZeroExtend v1
//! v4 = ZeroExtend v2
//! v5 = Shl v3, 8
//! v6 = Or v5, v4
//! ```
//!
//! The pass follows each byte of a value back to where it comes from. That also finds the shifts and
//! masks that swap the bytes of a word, and neighbouring stores of constants.

use std::mem;

use cxxlift_abi::Bytes;
use cxxlift_ir::{Binary, BlockId, Convert, Op, Scalar, Unary, Value};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::neighbours::{Touch, can_delay, sorted_stores};
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::is_word;

/// The most instructions that are followed from one value.
const FUEL: u32 = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Byte {
    Constant(u8),
    /// A byte of a value, counted from the least significant.
    Of(Value, u8),
}

const ZERO: Byte = Byte::Constant(0);

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let mut is_changed = false;
    for &block in analyses.cfg().order() {
        is_changed |= merge_values(editor, block) | merge_stores(editor, block);
    }
    editor.body.has_unaligned_words |= is_changed;
    is_changed
}

/// Where each byte of a word comes from. Those beyond its size are zero.
fn bytes(editor: &Editor, value: Value, fuel: &mut u32) -> [Byte; 8] {
    let size = editor.size(value) as usize;
    let own = || std::array::from_fn(|at| Byte::Of(value, at as u8));
    let mut bytes = traced(editor, value, fuel).unwrap_or_else(own);
    bytes[size..].fill(ZERO);
    bytes
}

fn traced(editor: &Editor, value: Value, fuel: &mut u32) -> Option<[Byte; 8]> {
    *fuel = fuel.checked_sub(1)?;
    let size = editor.size(value) as usize;
    let mut of = |operand| bytes(editor, operand, fuel);
    let mut all;
    match editor.op(value) {
        Op::Const(bits) => all = bits.to_le_bytes().map(Byte::Constant),
        Op::Convert(Convert::ZeroExtend | Convert::Truncate, a) if is_word(editor.ty(a)) => {
            all = of(a);
        }
        Op::Unary(Unary::SwapBytes, a) => {
            all = of(a);
            all[..size].reverse();
        }
        Op::Binary(op @ (Binary::Or | Binary::Add | Binary::Xor | Binary::And), a, b) => {
            all = of(a);
            for (x, y) in all.iter_mut().zip(of(b)) {
                *x = match (op, *x, y) {
                    (Binary::And, _, ZERO) => ZERO,
                    (Binary::And, x, Byte::Constant(u8::MAX)) => x,
                    (Binary::And, ..) => return None,
                    (_, byte, ZERO) | (_, ZERO, byte) => byte,
                    _ => return None,
                };
            }
        }
        Op::Binary(op, a, b) => {
            let count = editor.bits(b).filter(|count| count % 8 == 0)? as usize / 8 % size;
            all = of(a);
            match op {
                Binary::Shl | Binary::RotateLeft => all[..size].rotate_right(count),
                Binary::UShr | Binary::SShr | Binary::RotateRight => all[..size].rotate_left(count),
                _ => return None,
            }
            match op {
                Binary::Shl => all[..count].fill(ZERO),
                Binary::UShr => all[size - count..].fill(ZERO),
                Binary::SShr => {
                    (size - count..size).for_each(|at| all[at] = Byte::Of(value, at as u8))
                }
                _ => {}
            }
        }
        _ => return None,
    }
    Some(all)
}

/// The least of some numbers that count up or down in steps of one, and whether they count down.
fn progression(numbers: &[i64]) -> Option<(i64, bool)> {
    let steps_by = |step| numbers.windows(2).all(|pair| pair[1] - pair[0] == step);
    let is_reversed = steps_by(-1);
    (is_reversed || steps_by(1)).then_some((*numbers.iter().min()?, is_reversed))
}

/// The word that some bytes all come from, the first of them in it, and whether they are reversed.
fn part_of_word(bytes: &[Byte]) -> Option<(Value, i64, bool)> {
    let Byte::Of(word, _) = bytes[0] else {
        return None;
    };
    let numbers = bytes.iter().map(|&byte| match byte {
        Byte::Of(source, at) if source == word => Some(at.into()),
        _ => None,
    });
    let (first, is_reversed) = progression(&numbers.collect::<Option<Vec<_>>>()?)?;
    Some((word, first, is_reversed))
}

/// Emits the bytes of a word from the `first` on, as a value of this type.
fn emit_part(editor: &mut Editor, at: Cursor, part: (Value, i64, bool), ty: Scalar) -> Value {
    let (word, first, is_reversed) = part;
    let count = editor.constant(8 * first as u64, editor.ty(word));
    let mut value = editor.emit(at, Op::Binary(Binary::UShr, word, count), editor.ty(word));
    if editor.ty(word) != ty {
        value = editor.emit(at, Op::Convert(Convert::Truncate, value), ty);
    }
    match is_reversed {
        true => editor.emit(at, Op::Unary(Unary::SwapBytes, value), ty),
        false => value,
    }
}

fn merge_values(editor: &mut Editor, block: BlockId) -> bool {
    let is_candidate = |editor: &Editor, value| match editor.op(value) {
        Op::Binary(Binary::Or | Binary::Add, a, b) => {
            let is_shift = |it| {
                matches!(
                    editor.op(it),
                    Op::Binary(Binary::Shl | Binary::UShr | Binary::And, ..)
                )
            };
            let is_part = |it| matches!(editor.op(it), Op::Binary(..) | Op::Convert(..));
            is_word(editor.ty(value))
                && is_part(a)
                && is_part(b)
                && (is_shift(a)
                    || is_shift(b)
                    || matches!(editor.op(value), Op::Binary(Binary::Or, ..)))
        }
        _ => false,
    };
    if !(editor.body.blocks[block].insts.iter()).any(|&value| is_candidate(editor, value)) {
        return false;
    }
    let insts = mem::take(&mut editor.body.blocks[block].insts);
    let positions: FxHashMap<_, _> = insts.iter().copied().zip(0..).collect();
    let mut is_changed = false;
    for (position, &value) in insts.iter().enumerate() {
        let at = Cursor {
            block,
            site: editor.body.values[value].site,
        };
        let can_wait = |editor: &Editor, load| {
            (positions.get(&load)).is_some_and(|&from| can_delay(editor, &insts, from, position))
        };
        if is_candidate(editor, value)
            && let Some(merged) = merged_value(editor, at, value, can_wait)
        {
            editor.replace(value, merged);
            is_changed = true;
        }
        editor.body.blocks[block].insts.push(value);
    }
    is_changed
}

fn merged_value(
    editor: &mut Editor,
    at: Cursor,
    value: Value,
    can_wait: impl Fn(&Editor, Value) -> bool,
) -> Option<Value> {
    let all = traced(editor, value, &mut { FUEL })?;
    let bytes = &all[..=all.iter().rposition(|&byte| byte != ZERO)?];
    let ty = Scalar::integer(Bytes::new(bytes.len() as u64)).filter(|&ty| ty != Scalar::I8)?;
    let part = match part_of_word(bytes) {
        Some(part) => part,
        None => {
            let sources = bytes.iter().map(|&byte| match byte {
                Byte::Of(load, at) => Some((Touch::of(editor, load)?, i64::from(at))),
                Byte::Constant(_) => None,
            });
            let sources: Vec<_> = sources.collect::<Option<_>>()?;
            let addresses: Vec<_> = sources.iter().map(|(load, at)| load.start + at).collect();
            let ((start, is_reversed), some) = (progression(&addresses)?, sources[0].0);
            let mut loads = sources.iter().map(|source| source.0);
            if !loads.all(|load| load.anchor == some.anchor && can_wait(editor, load.value)) {
                return None;
            }
            let offset = some.offset.checked_add((start - some.start) as i32)?;
            (
                editor.emit_load(at, some.address, offset, ty),
                0,
                is_reversed,
            )
        }
    };
    let merged = emit_part(editor, at, part, ty);
    Some(match editor.ty(value) {
        same if same == ty => merged,
        wider => editor.emit(at, Op::Convert(Convert::ZeroExtend, merged), wider),
    })
}

/// What some neighbouring stores write together.
#[derive(Clone, Copy)]
enum Content {
    Constant(u64),
    Part((Value, i64, bool)),
}

/// How many of these stores, from the first on, write a word of this type, and what they write.
fn word_of_stores(
    editor: &Editor,
    stores: &[(usize, Touch)],
    ty: Scalar,
) -> Option<(usize, Content)> {
    let (size, mut all, mut count) = (ty.size().get() as usize, Vec::new(), 0);
    while all.len() < size {
        let store = stores.get(count)?.1;
        if store.size as usize >= size || count > 0 && !stores[count - 1].1.precedes(store) {
            return None;
        }
        if !is_word(editor.ty(store.value)) && editor.bits(store.value).is_none() {
            return None;
        }
        all.extend(&bytes(editor, store.value, &mut { FUEL })[..store.size as usize]);
        count += 1;
    }
    if all.len() > size {
        return None;
    }
    let constant = all.iter().rev().try_fold(0, |bits: u64, byte| match *byte {
        Byte::Constant(byte) => Some(bits << 8 | u64::from(byte)),
        Byte::Of(..) => None,
    });
    let content = constant.map(Content::Constant);
    Some((
        count,
        content.or_else(|| part_of_word(&all).map(Content::Part))?,
    ))
}

fn merge_stores(editor: &mut Editor, block: BlockId) -> bool {
    let insts = &editor.body.blocks[block].insts;
    let stores = sorted_stores(editor, insts);
    // For the position of each store that goes, the one that takes the place of its group, if it is last.
    let mut changes = FxHashMap::default();
    let mut rest = &stores[..];
    while rest.len() > 1 {
        let found = [Scalar::I64, Scalar::I32, Scalar::I16]
            .into_iter()
            .find_map(|ty| {
                let (count, content) = word_of_stores(editor, rest, ty)?;
                let mut positions = rest[..count].iter().map(|store| store.0);
                let last = positions.clone().max()?;
                (positions.all(|from| can_delay(editor, insts, from, last)))
                    .then_some((count, last, content, ty))
            });
        let Some((count, last, content, ty)) = found else {
            rest = &rest[1..];
            continue;
        };
        changes.extend(rest[..count].iter().map(|store| (store.0, None)));
        changes.insert(last, Some((rest[0].1, content, ty)));
        rest = &rest[count..];
    }
    if changes.is_empty() {
        return false;
    }
    for (position, value) in mem::take(&mut editor.body.blocks[block].insts)
        .into_iter()
        .enumerate()
    {
        let at = Cursor {
            block,
            site: editor.body.values[value].site,
        };
        match changes.get(&position) {
            None => editor.body.blocks[block].insts.push(value),
            Some(None) => {}
            Some(&Some((first, content, ty))) => {
                let word = match content {
                    Content::Constant(bits) => editor.constant(bits, ty),
                    Content::Part(part) => emit_part(editor, at, part, ty),
                };
                editor.emit_store(at, first.address, first.offset, word);
            }
        }
    }
    true
}

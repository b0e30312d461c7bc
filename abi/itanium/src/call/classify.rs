//! The classification of a type's eightbytes (the psABI's section 3.2.3), and its division into
//! pieces. Where compilers differ, the answer is g++'s.

use cxxlift_abi::{Align, Bytes, Model, Passing, Result, Type, TypeId};
use smallvec::{SmallVec, smallvec};

use super::leaves::{LARGEST_IN_REGISTERS, Leaf, LeafKind};
use crate::size::scalar;
use crate::{Abi, Lane, Scalar};

pub(super) const EIGHTBYTE: u64 = 8;

/// An eightbyte with more leaves than this moves as a whole.
const MAX_LEAVES: usize = 4;

/// The class of an eightbyte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    None,
    Integer,
    Sse,
    SseUp,
    X87,
    X87Up,
    Memory,
}

/// Scalars, and their offsets in an object.
pub(super) type Scalars = SmallVec<[(Bytes, Scalar); 4]>;

/// How a type travels, before registers are counted.
#[derive(Clone, Debug)]
pub(super) enum Mode {
    /// By address: it is not trivial for the purposes of calls.
    Address,
    Memory,
    /// In registers, if enough are left.
    Registers([Class; 2], Scalars),
    /// In memory as an argument, and on the x87's stack as a result.
    X87(Scalars),
}

#[derive(Clone, Debug)]
pub(super) struct Classification {
    pub(super) mode: Mode,
    /// The room that it takes if it goes on the stack.
    pub(super) size: Bytes,
    pub(super) align: Align,
}

impl Abi {
    pub(super) fn classify(&mut self, model: &Model, ty: TypeId) -> Result<Classification> {
        let (mut size, mut align) = self.size_and_align(model, ty)?;
        if let Some(scalar) = scalar(model, ty) {
            let mode = Mode::Registers(classes_of(scalar), smallvec![(Bytes::ZERO, scalar)]);
            return Ok(Classification { mode, size, align });
        }
        if let Some(known) = self.calls.classifications.get(&ty) {
            return Ok(known.clone());
        }
        let mut mode = match model[model.unqualified(ty)] {
            Type::Class(class)
                if model.passing(class) == Passing::Indirect
                    || self.layouts[&class].is_dynamic() =>
            {
                Mode::Address
            }
            Type::Complex(part) if scalar(model, part) == Some(Scalar::F80) => {
                Mode::X87(smallvec![
                    (Bytes::ZERO, Scalar::F80),
                    (Scalar::F80.size(), Scalar::F80)
                ])
            }
            _ if size > LARGEST_IN_REGISTERS => Mode::Memory,
            _ => mode_of(&self.leaves(model, ty)?, size),
        };
        if !matches!(mode, Mode::Address) && self.is_all_padding(model, ty)? {
            (size, align) = (Bytes::ZERO, Align::ONE);
            if let Mode::Memory = mode {
                mode = Mode::Registers([Class::None; 2], Scalars::new());
            }
        }
        let classification = Classification { mode, size, align };
        (self.calls.classifications).insert(ty, classification.clone());
        Ok(classification)
    }
}

fn classes_of(scalar: Scalar) -> [Class; 2] {
    match scalar {
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => [Class::Integer, Class::None],
        Scalar::I128 => [Class::Integer, Class::Integer],
        Scalar::F16 | Scalar::F32 | Scalar::F64 => [Class::Sse, Class::None],
        Scalar::F128 | Scalar::Vector(_) => [Class::Sse, Class::SseUp],
        Scalar::F80 => [Class::X87, Class::X87Up],
    }
}

fn merge(a: Class, b: Class) -> Class {
    match (a, b) {
        _ if a == b => a,
        (Class::None, other) | (other, Class::None) => other,
        (Class::Memory, _) | (_, Class::Memory) => Class::Memory,
        (Class::Integer, _) | (_, Class::Integer) => Class::Integer,
        (Class::X87 | Class::X87Up, _) | (_, Class::X87 | Class::X87Up) => Class::Memory,
        _ => Class::Sse,
    }
}

/// The class that a leaf gives to an eightbyte.
fn class_in(leaf: &Leaf, eightbyte: usize) -> Class {
    match leaf.kind {
        LeafKind::Memory => Class::Memory,
        _ if leaf.offset.align_to(leaf.align) != leaf.offset => Class::Memory,
        _ if !touches(leaf, eightbyte) => Class::None,
        LeafKind::Scalar(scalar) if leaf.size.get() > EIGHTBYTE => classes_of(scalar)[eightbyte],
        LeafKind::Scalar(scalar) => classes_of(scalar)[0],
        LeafKind::BitField | LeafKind::Padding => Class::Integer,
    }
}

fn start_of(eightbyte: usize) -> Bytes {
    Bytes::new(EIGHTBYTE * eightbyte as u64)
}

fn touches(leaf: &Leaf, eightbyte: usize) -> bool {
    leaf.offset < start_of(eightbyte + 1) && leaf.end() > start_of(eightbyte)
}

fn mode_of(leaves: &[Leaf], size: Bytes) -> Mode {
    let classes = [0, 1].map(|eightbyte| {
        let classes = leaves.iter().map(|leaf| class_in(leaf, eightbyte));
        classes.fold(Class::None, merge)
    });
    let whole = |scalar| smallvec![(Bytes::ZERO, scalar)];
    let classes = match classes {
        [Class::X87, Class::X87Up] => return Mode::X87(whole(Scalar::F80)),
        [Class::Memory | Class::X87, _] | [_, Class::Memory | Class::X87Up] => return Mode::Memory,
        [first, Class::SseUp] if first != Class::Sse => [first, Class::Sse],
        classes => classes,
    };
    let scalars = match (leaves, classes) {
        ([only], _) if let LeafKind::Scalar(scalar) = only.kind => smallvec![(only.offset, scalar)],
        (_, [_, Class::SseUp]) => whole(Scalar::Vector(Lane::I64)),
        _ => (0..2)
            .flat_map(|eightbyte| divide(leaves, eightbyte, classes[eightbyte], size))
            .collect(),
    };
    Mode::Registers(classes, scalars)
}

/// The pieces of one eightbyte: its leaves if they are few and apart, or else a cover of them.
fn divide(leaves: &[Leaf], eightbyte: usize, class: Class, size: Bytes) -> Scalars {
    let (start, limit) = (start_of(eightbyte), start_of(eightbyte + 1).min(size));
    let mut here: Vec<&Leaf> = (leaves.iter())
        .filter(|leaf| touches(leaf, eightbyte) && leaf.kind != LeafKind::Padding)
        .collect();
    here.sort_by_key(|leaf| leaf.offset);
    let are_apart = here.windows(2).all(|pair| pair[0].end() <= pair[1].offset);
    let as_scalar = |leaf: &&Leaf| match leaf.kind {
        LeafKind::Scalar(scalar) if start <= leaf.offset && leaf.end() <= limit => {
            Some((leaf.offset, scalar))
        }
        _ => None,
    };
    match here.iter().map(as_scalar).collect() {
        Some(scalars) if are_apart && here.len() <= MAX_LEAVES => scalars,
        _ => {
            let end = here.iter().map(|leaf| leaf.end()).max().unwrap_or(start);
            cover(start, end.min(limit), limit, class)
        }
    }
}

/// The fewest scalars that cover `start..end` and stay before `limit`.
fn cover(mut start: Bytes, end: Bytes, limit: Bytes, class: Class) -> Scalars {
    let ascending: &[Scalar] = match class {
        Class::Integer => &[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64],
        _ => &[Scalar::F16, Scalar::F32, Scalar::F64],
    };
    let mut scalars = Scalars::new();
    while start < end {
        let fitting = || (ascending.iter()).filter(|scalar| start + scalar.size() <= limit);
        let enough = fitting().find(|scalar| start + scalar.size() >= end);
        let scalar = *enough.or(fitting().next_back()).unwrap_or(&Scalar::I8);
        scalars.push((start, scalar));
        start += scalar.size();
    }
    scalars
}

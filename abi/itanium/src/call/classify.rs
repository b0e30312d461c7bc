//! How a type travels (the psABI's section 3.2.3), and its division into pieces.

use cxxlift_abi::{Align, Bytes, Error, Model, Result, Type, TypeId};
use smallvec::{SmallVec, smallvec};

use super::eightbytes::{Class, Classes, EIGHTBYTE, MEMORY, NOTHING, classes_of};
use super::leaves::Leaf;
use crate::dialect::calls::EMPTY_CLASSES_TAKE_NO_MEMORY;
use crate::size::scalar;
use crate::{Abi, Home, Lane, Piece, Scalar, Transfer};

/// An eightbyte with more leaves than this moves as a whole.
const MAX_LEAVES: usize = 4;

/// Scalars, and their offsets in an object.
pub(super) type Scalars = SmallVec<[(Bytes, Scalar); 4]>;

/// How a type travels, before registers are counted.
#[derive(Clone, Debug)]
pub(super) enum Mode {
    /// By address: it is not trivial for the purposes of calls.
    Address,
    Memory,
    /// In registers, if enough are left.
    Registers(Classes, Scalars),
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
            Type::Class(class) if self.is_passed_by_address(model, class)? => Mode::Address,
            Type::Complex(part) if scalar(model, part) == Some(Scalar::F80) => {
                Mode::X87(smallvec![
                    (Bytes::ZERO, Scalar::F80),
                    (Scalar::F80.size(), Scalar::F80)
                ])
            }
            _ => match self.eightbytes(model, ty, Bytes::ZERO)? {
                MEMORY => Mode::Memory,
                classes => mode_of(classes, &self.leaves(model, ty)?, size),
            },
        };
        if !matches!(mode, Mode::Address)
            && EMPTY_CLASSES_TAKE_NO_MEMORY.holds(model.target())
            && self.is_all_padding(model, ty)?
        {
            (size, align) = (Bytes::ZERO, Align::ONE);
            if let Mode::Memory = mode {
                mode = Mode::Registers(NOTHING, Scalars::new());
            }
        }
        let classification = Classification { mode, size, align };
        (self.calls.classifications).insert(ty, classification.clone());
        Ok(classification)
    }

    /// A vector as a result in registers, where it would be an argument in memory but for AVX. The
    /// `widest` register has this size.
    pub(super) fn vector_result(
        &mut self,
        model: &Model,
        ty: TypeId,
        lane: TypeId,
        widest: Bytes,
    ) -> Result<Transfer> {
        let size = self.size_of(model, ty)?;
        let register = Scalar::wide(size.min(widest)).unwrap_or(Scalar::Vector(Lane::I64));
        let count = size.get() / register.size().get();
        let scalars: &[Scalar] = match (count, self.size_of(model, lane)?.get()) {
            (0, _) => &[Scalar::F64],
            (1 | 2, ..=8) => &[register; 2][..count as usize],
            _ => {
                let ty = model.describe_type(ty);
                return Err(Error::new(format!(
                    "returning '{ty}' as Clang does is not supported"
                )));
            }
        };
        let piece = |(register, &scalar): (u8, &Scalar)| Piece {
            offset: Bytes::new(scalar.size().get() * u64::from(register)),
            scalar,
            home: Home::whole(register, scalar),
        };
        Ok(Transfer::Pieces((0..).zip(scalars).map(piece).collect()))
    }
}

fn start_of(eightbyte: usize) -> Bytes {
    Bytes::new(EIGHTBYTE * eightbyte as u64)
}

fn touches(leaf: &Leaf, eightbyte: usize) -> bool {
    leaf.offset < start_of(eightbyte + 1) && leaf.end() > start_of(eightbyte)
}

fn mode_of(classes: Classes, leaves: &[Leaf], size: Bytes) -> Mode {
    let whole = |scalar| smallvec![(Bytes::ZERO, scalar)];
    match classes {
        [Class::X87, Class::X87Up] => return Mode::X87(whole(Scalar::F80)),
        [Class::X87, _] => return Mode::Memory,
        _ => {}
    }
    let scalars = match (leaves, classes) {
        ([only], _)
            if let Some(scalar) = only.scalar
                && classes_of(scalar) == classes =>
        {
            smallvec![(only.offset, scalar)]
        }
        (_, [_, Class::SseUp]) => whole(Scalar::Vector(Lane::I64)),
        _ => (0..2)
            .filter(|&eightbyte| classes[eightbyte] != Class::None)
            .flat_map(|eightbyte| divide(leaves, eightbyte, classes[eightbyte], size))
            .collect(),
    };
    Mode::Registers(classes, scalars)
}

/// The pieces of one eightbyte: its leaves if they are few and apart, or else a cover of them.
fn divide(leaves: &[Leaf], eightbyte: usize, class: Class, size: Bytes) -> Scalars {
    let (start, limit) = (start_of(eightbyte), start_of(eightbyte + 1).min(size));
    let mut here: Vec<&Leaf> = (leaves.iter())
        .filter(|leaf| touches(leaf, eightbyte))
        .collect();
    here.sort_by_key(|leaf| leaf.offset);
    let are_apart = here.windows(2).all(|pair| pair[0].end() <= pair[1].offset);
    let as_scalar = |leaf: &&Leaf| match leaf.scalar {
        Some(scalar) if start <= leaf.offset && leaf.end() <= limit => Some((leaf.offset, scalar)),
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

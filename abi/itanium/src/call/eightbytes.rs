//! The classes of an object's eightbytes (the psABI's section 3.2.3).
//!
//! Each class and array is classified by itself, at the offset that it has in the whole object, and
//! the result is merged into what holds it.

use cxxlift_abi::{
    Align, Bits, Bytes, ClassDefinition, ClassId, ClassKey, Field, Float, Model, Result, Type,
    TypeId,
};

use super::leaves::stand_in;
use crate::dialect::calls::{
    ARRAYS_REPEAT_FIRST_ELEMENT, COMPLEX_HALF_SPILLS, COPYING_BY_DECLARATION,
    EMPTY_BASES_ARE_UNSEEN, FLEXIBLE_ARRAY_IS_UNSEEN, NULLPTR_IS_MEMORY,
    ONLY_SCALARS_ARE_MISALIGNED, SMALL_VECTORS_ARE_INTEGERS, UNNAMED_BIT_FIELDS_ARE_INTEGERS,
    ZERO_WIDTH_IN_C_IS_INTEGER, ZERO_WIDTH_IN_UNION_IS_INTEGER,
};
use crate::size::{flatten, scalar};
use crate::{Abi, Scalar, deeper};

pub(super) const EIGHTBYTE: u64 = 8;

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

/// The classes of the eightbyte in which something starts, and of the next.
pub(super) type Classes = [Class; 2];

pub(super) const MEMORY: Classes = [Class::Memory; 2];
pub(super) const NOTHING: Classes = [Class::None; 2];

impl Abi {
    /// The classes of a type at an offset in an argument or a result.
    pub(super) fn eightbytes(
        &mut self,
        model: &Model,
        ty: TypeId,
        offset: Bytes,
    ) -> Result<Classes> {
        let (target, ty) = (model.target(), model.unqualified(ty));
        let size = self.size_of(model, ty)?;
        if span(offset, size) > 2 {
            return Ok(MEMORY);
        }
        Ok(match model[ty] {
            Type::NullPtr | Type::Atomic(_) if NULLPTR_IS_MEMORY.holds(target) => MEMORY,
            Type::Atomic(inner) => deeper(|| self.eightbytes(model, inner, offset))?,
            Type::Class(class) => self.class_eightbytes(model, class, offset, size)?,
            Type::Array(_, None) if FLEXIBLE_ARRAY_IS_UNSEEN.holds(target) => NOTHING,
            // Only Clang has `__fp16`, and gives it no class of register.
            Type::Array(_, None) | Type::Float(Float::StoredHalf) => MEMORY,
            Type::Array(element, Some(length)) => {
                deeper(|| self.array_eightbytes(model, element, length, offset, size))?
            }
            Type::Complex(part) => {
                let first = self.eightbytes(model, part, offset)?;
                let spills = scalar(model, part) == Some(Scalar::F16)
                    && !offset.get().is_multiple_of(EIGHTBYTE)
                    && COMPLEX_HALF_SPILLS.holds(target);
                match spills || span(offset, size) == 2 {
                    true => [first[0]; 2],
                    false => first,
                }
            }
            Type::Vector(..) if size.get() <= 4 && SMALL_VECTORS_ARE_INTEGERS.holds(target) => {
                integers(offset, size)
            }
            Type::Vector(lane, _) => match stand_in(scalar(model, lane), size) {
                Some(stand_in) => scalar_at(model, stand_in, offset),
                None => MEMORY,
            },
            _ => match scalar(model, ty) {
                Some(scalar) => scalar_at(model, scalar, offset),
                // A pointer to a member function is two words.
                None => [scalar_at(model, Scalar::I64, offset)[0]; 2],
            },
        })
    }

    fn array_eightbytes(
        &mut self,
        model: &Model,
        element: TypeId,
        length: u64,
        offset: Bytes,
        size: Bytes,
    ) -> Result<Classes> {
        let stride = self.size_of(model, element)?;
        let mut classes = NOTHING;
        if ARRAYS_REPEAT_FIRST_ELEMENT.holds(model.target()) {
            if span(offset, size) > 0 {
                classes = self.eightbytes(model, element, offset)?;
            }
            if span(offset, stride) < 2 {
                classes[1] = classes[0];
            }
        } else {
            // Elements of no size are all at one offset.
            let count = length.min(size.get().max(1));
            for index in 0..count {
                let at = offset + Bytes::new(stride.get() * index);
                let inner = self.eightbytes(model, element, at)?;
                merge_at(&mut classes, offset, inner, at);
            }
        }
        Ok(clean_up(classes, span(offset, size)))
    }

    /// The classes of a class, of which only the first `size` bytes are its own if it is a base.
    fn class_eightbytes(
        &mut self,
        model: &Model,
        class: ClassId,
        offset: Bytes,
        size: Bytes,
    ) -> Result<Classes> {
        let (definition, layout) = (model.definition(class)?, self.layout(model, class)?);
        // g++ has another type for a base without its tail padding, which does not say how it is
        // passed.
        let is_seen = size == layout.size() || !COPYING_BY_DECLARATION.holds(model.target());
        if is_seen && self.is_passed_by_address(model, class)? {
            return Ok(MEMORY);
        }
        if let Some(&known) = self.calls.eightbytes.get(&(class, offset)) {
            return Ok(clean_up(known, span(offset, size)));
        }
        let mut classes = NOTHING;
        for base in definition.bases().iter().map(|base| base.class()) {
            let at = offset + layout.base_offset(base).unwrap_or_default();
            let inner = self.layout(model, base)?;
            let own = match inner.is_empty() {
                true if EMPTY_BASES_ARE_UNSEEN.holds(model.target()) => continue,
                false if COPYING_BY_DECLARATION.holds(model.target()) => inner.nvsize(),
                _ => inner.size(),
            };
            let inner = deeper(|| self.class_eightbytes(model, base, at, own))?;
            merge_at(&mut classes, offset, inner, at);
        }
        for (index, field) in definition.fields().iter().enumerate() {
            let within = layout.field_offset(index).unwrap_or_default();
            let at = offset + within.floor();
            let inner = match field.width() {
                Some(_) if model[class].key() == ClassKey::Union => {
                    union_bit_field(model, field, at)
                }
                Some(_) => struct_bit_field(model, definition, field, within, at),
                None if !ONLY_SCALARS_ARE_MISALIGNED.holds(model.target())
                    && at.align_to(self.expected_align(model, field.ty())?) != at =>
                {
                    MEMORY
                }
                None => deeper(|| self.eightbytes(model, field.ty(), at))?,
            };
            merge_at(&mut classes, offset, inner, at);
        }
        self.calls.eightbytes.insert((class, offset), classes);
        Ok(clean_up(classes, span(offset, size)))
    }

    /// The alignment that Clang asks of a member. An attribute counts on an enumeration, but not on
    /// an alias.
    fn expected_align(&mut self, model: &Model, ty: TypeId) -> Result<Align> {
        let stated = match model[flatten(model, ty).0] {
            Type::Enum(id) => model[id].stated_align(),
            _ => None,
        };
        stated.map_or_else(|| self.align_of(model, ty), Ok)
    }
}

pub(super) fn classes_of(scalar: Scalar) -> Classes {
    match scalar {
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => [Class::Integer, Class::None],
        Scalar::I128 => [Class::Integer, Class::Integer],
        Scalar::F16 | Scalar::F32 | Scalar::F64 => [Class::Sse, Class::None],
        Scalar::F128 | Scalar::Vector(_) => [Class::Sse, Class::SseUp],
        Scalar::F80 => [Class::X87, Class::X87Up],
        Scalar::Vector256 | Scalar::Vector512 => MEMORY,
    }
}

/// How many eightbytes lie between the start of the one that holds `offset` and the end of an
/// object there.
fn span(offset: Bytes, size: Bytes) -> u64 {
    (offset.get() % EIGHTBYTE + size.get()).div_ceil(EIGHTBYTE)
}

fn scalar_at(model: &Model, scalar: Scalar, offset: Bytes) -> Classes {
    match is_misaligned(model, offset, scalar.size()) {
        true => MEMORY,
        // Only an enumeration whose alignment is lowered can straddle. Clang forgets its upper part,
        // unless another member happens to bring that eightbyte along.
        false if classes_of(scalar)[0] == Class::Integer => integers(offset, scalar.size()),
        false => classes_of(scalar),
    }
}

fn is_misaligned(model: &Model, offset: Bytes, size: Bytes) -> bool {
    !offset.get().is_multiple_of(size.get()) && ONLY_SCALARS_ARE_MISALIGNED.holds(model.target())
}

fn integers(offset: Bytes, size: Bytes) -> Classes {
    [0, 1].map(|index| match index < span(offset, size) {
        true => Class::Integer,
        false => Class::None,
    })
}

/// In a union, g++ takes a bit-field for the smallest integer that holds it.
fn union_bit_field(model: &Model, field: &Field, offset: Bytes) -> Classes {
    let width = field.width().unwrap_or_default();
    let rule = match width {
        Bits::ZERO if ZERO_WIDTH_IN_C_IS_INTEGER.holds(model.target()) => {
            ZERO_WIDTH_IN_C_IS_INTEGER
        }
        Bits::ZERO => ZERO_WIDTH_IN_UNION_IS_INTEGER,
        _ => UNNAMED_BIT_FIELDS_ARE_INTEGERS,
    };
    let size = width.ceil().max(Bytes::new(1));
    if field.is_padding() && !rule.holds(model.target()) {
        NOTHING
    } else if is_misaligned(model, offset, Bytes::new(size.get().next_power_of_two())) {
        MEMORY
    } else {
        integers(offset, size)
    }
}

/// In a struct, it does so only if the bit-field is exactly an integer, and is aligned `within` it.
fn struct_bit_field(
    model: &Model,
    class: &ClassDefinition,
    field: &Field,
    within: Bits,
    offset: Bytes,
) -> Classes {
    let width = field.width().unwrap_or_default();
    if width == Bits::ZERO && ZERO_WIDTH_IN_C_IS_INTEGER.holds(model.target()) {
        return integers(offset, Bytes::ZERO);
    }
    if width == Bits::ZERO
        || field.is_padding() && !UNNAMED_BIT_FIELDS_ARE_INTEGERS.holds(model.target())
    {
        return NOTHING;
    }
    let size = (within + width).ceil() - within.floor();
    let is_integer = size.bits() == width
        && size.get().is_power_of_two()
        && within.get().is_multiple_of(width.get())
        && !(class.is_packed() || field.is_packed());
    match is_integer && is_misaligned(model, offset, size) {
        true => MEMORY,
        false => integers(offset, size),
    }
}

/// Merges the classes of a part at offset `at` into those of the object at `start`.
fn merge_at(classes: &mut Classes, start: Bytes, part: Classes, at: Bytes) {
    if part[0] == Class::Memory {
        *classes = MEMORY;
    }
    let skipped = (at.get() / EIGHTBYTE - start.get() / EIGHTBYTE) as usize;
    for (class, part) in classes.iter_mut().skip(skipped).zip(part) {
        *class = merge(*class, part);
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

/// The post-merger cleanup, for an object that spans that many eightbytes.
fn clean_up(classes: Classes, span: u64) -> Classes {
    match (classes, span) {
        (_, 0) if classes[0] != Class::Memory => NOTHING,
        ([Class::Memory, _] | [_, Class::Memory], _) => MEMORY,
        ([first, _], 1) => [first, Class::None],
        ([first, Class::X87Up], _) if first != Class::X87 => MEMORY,
        ([first, Class::SseUp], _) if first != Class::Sse => [first, Class::Sse],
        _ => classes,
    }
}

//! The size, alignment and representation of types (sections 2.2 and 2.3), and array cookies
//! (section 2.7).

use cxxlift_abi::{
    Align, Bytes, ClassId, ClassKey, Error, Field, Float, Model, Result, Type, TypeId,
};

use crate::dialect::tables::TYPEDEF_SHRINKS_COOKIE;
use crate::{Abi, Lane, Scalar, deeper};

/// The size of a pointer, and of a `ptrdiff_t`.
pub(crate) const POINTER: Bytes = Bytes::new(8);

/// The largest atomic type that is padded and aligned so that one instruction can access it.
const LARGEST_LOCK_FREE: Bytes = Bytes::new(16);

impl Abi {
    /// `sizeof`. A reference has the size of a pointer, and an array of unknown length has none.
    pub fn size_of(&mut self, model: &Model, ty: TypeId) -> Result<Bytes> {
        Ok(self.size_and_align(model, ty)?.0)
    }

    /// `alignof`. A reference has the alignment of a pointer.
    pub fn align_of(&mut self, model: &Model, ty: TypeId) -> Result<Align> {
        Ok(self.size_and_align(model, ty)?.1)
    }

    pub(crate) fn size_and_align(&mut self, model: &Model, ty: TypeId) -> Result<(Bytes, Align)> {
        model.check(ty)?;
        let fault = |what: &str| Error::new(format!("'{}' {what}", model.describe_type(ty)));
        let natural = |size: Bytes| {
            let align = Align::new(size.get().next_power_of_two());
            let align = align.ok_or_else(|| fault("is too large"))?;
            Ok((align.bytes(), align))
        };
        match model[model.unqualified(ty)] {
            Type::Bool => natural(Bytes::new(1)),
            Type::Integer(integer) => natural(integer.size()),
            Type::BitInt { width, .. } => {
                let size = bit_int_size(width);
                Ok((size, natural(size.min(POINTER))?.1))
            }
            Type::Float(float) => natural(float.size()),
            Type::MemberPointer(_, member) if is_function(model, member) => {
                Ok((POINTER + POINTER, Align::EIGHT))
            }
            Type::NullPtr
            | Type::Pointer(_)
            | Type::LValueReference(_)
            | Type::RValueReference(_)
            | Type::MemberPointer(..) => Ok((POINTER, Align::EIGHT)),
            Type::Enum(id) => self.size_and_align(model, model[id].underlying()),
            Type::Class(class) => {
                let layout = self.layout_ref(model, class)?;
                Ok((layout.size(), layout.align()))
            }
            Type::Complex(part) => {
                let (size, align) = self.size_and_align(model, part)?;
                Ok((size + size, align))
            }
            Type::Vector(lane, lanes) => natural(Bytes::new(
                self.size_of(model, lane)?.get() * u64::from(lanes),
            )),
            Type::Atomic(inner) => match deeper(|| self.size_and_align(model, inner))? {
                (Bytes::ZERO, align) => Ok((Bytes::new(1), align)),
                (size, _) if size <= LARGEST_LOCK_FREE => natural(size),
                large => Ok(large),
            },
            Type::Array(..) => {
                let (element, count) = flatten(model, ty);
                let (size, align) = self.size_and_align(model, element)?;
                let size = size.times(count).ok_or_else(|| fault("is too large"))?;
                Ok((size, align))
            }
            _ => Err(fault("has no size")),
        }
    }

    /// The machine's scalar that a type is, if it is one. Pointers to member functions, complex
    /// numbers, classes and arrays are not, and nor are vectors of other than 16 bytes or a `_BitInt`
    /// of more than 128 bits.
    pub fn scalar(&mut self, model: &Model, ty: TypeId) -> Result<Option<Scalar>> {
        model.check(ty)?;
        Ok(scalar(model, ty))
    }

    /// Whether zero-initialisation makes every byte zero. A null pointer to a data member is -1.
    pub fn is_zero_filled(&mut self, model: &Model, ty: TypeId) -> Result<bool> {
        model.check(ty)?;
        match model[innermost_value(model, ty)] {
            Type::MemberPointer(_, member) => Ok(is_function(model, member)),
            Type::Class(class) => Ok(self.layout_ref(model, class)?.is_zero_filled),
            _ => Ok(true),
        }
    }

    /// The alignment of a variable of a type. The psABI (section 3.1.2) gives an array of 16 bytes
    /// or more at least 16, and other compilers' code relies on that.
    pub fn variable_align(&mut self, model: &Model, ty: TypeId) -> Result<Align> {
        let align = self.align_of(model, ty)?;
        let is_large_array = matches!(model[ty], Type::Array(_, Some(_)))
            && self.size_of(model, ty)? >= Align::SIXTEEN.bytes();
        Ok(match is_large_array {
            true => align.max(Align::SIXTEEN),
            false => align,
        })
    }

    /// The size of the cookie before an array from `new[]`, if it has one. The number of elements
    /// is in the cookie's last eight bytes.
    pub fn array_cookie_size(&mut self, model: &Model, element: TypeId) -> Result<Bytes> {
        self.aligned_array_cookie_size(model, element, None)
    }

    /// The same for elements whose type is named by a `typedef` with an alignment of its own.
    pub fn aligned_array_cookie_size(
        &mut self,
        model: &Model,
        element: TypeId,
        align: Option<Align>,
    ) -> Result<Bytes> {
        let natural = self.align_of(model, element)?;
        let align = match align {
            Some(align) if align > natural || TYPEDEF_SHRINKS_COOKIE.holds(model.target()) => align,
            _ => natural,
        };
        Ok(align.bytes().max(POINTER))
    }
}

/// A `_BitInt` is as large as the smallest integer of up to 64 bits that holds it, or else as enough
/// of the largest (the psABI's section 3.1.2).
pub(crate) fn bit_int_size(width: u32) -> Bytes {
    Bytes::new(match u64::from(width.div_ceil(8)) {
        bytes @ ..=8 => bytes.next_power_of_two(),
        bytes => bytes.next_multiple_of(8),
    })
}

pub(crate) fn scalar(model: &Model, ty: TypeId) -> Option<Scalar> {
    match model[model.unqualified(ty)] {
        Type::Bool => Some(Scalar::I8),
        Type::Integer(integer) => Scalar::integer(integer.size()),
        Type::BitInt { width, .. } => Scalar::integer(bit_int_size(width)),
        Type::Float(Float::Half | Float::Brain | Float::StoredHalf) => Some(Scalar::F16),
        Type::Float(Float::Single) => Some(Scalar::F32),
        Type::Float(Float::Double) => Some(Scalar::F64),
        Type::Float(Float::Extended) => Some(Scalar::F80),
        Type::Float(Float::Quad) => Some(Scalar::F128),
        Type::MemberPointer(_, member) if is_function(model, member) => None,
        Type::NullPtr
        | Type::Pointer(_)
        | Type::LValueReference(_)
        | Type::RValueReference(_)
        | Type::MemberPointer(..) => Some(Scalar::I64),
        Type::Enum(id) => scalar(model, model[id].underlying()),
        Type::Atomic(inner) => scalar(model, inner),
        Type::Vector(lane, lanes) => {
            let lane = match (scalar(model, lane)?, lanes) {
                (Scalar::I8, 16) => Lane::I8,
                (Scalar::I16, 8) => Lane::I16,
                (Scalar::I32, 4) => Lane::I32,
                (Scalar::I64, 2) => Lane::I64,
                (Scalar::F32, 4) => Lane::F32,
                (Scalar::F64, 2) => Lane::F64,
                _ => return None,
            };
            Some(Scalar::Vector(lane))
        }
        _ => None,
    }
}

pub(crate) fn is_function(model: &Model, ty: TypeId) -> bool {
    matches!(model[model.unqualified(ty)], Type::Function(_))
}

/// A type as a number of elements that are not arrays. The number saturates.
pub(crate) fn flatten(model: &Model, mut ty: TypeId) -> (TypeId, u64) {
    let mut count = 1_u64;
    while let Type::Array(element, length) = model[ty] {
        count = count.saturating_mul(length.unwrap_or(0));
        ty = element;
    }
    (model.unqualified(ty), count)
}

/// A type without its array dimensions, qualifiers and `_Atomic`.
pub(crate) fn innermost_value(model: &Model, mut ty: TypeId) -> TypeId {
    while let Type::Array(inner, _) | Type::Qualified(_, inner) | Type::Atomic(inner) = model[ty] {
        ty = inner;
    }
    ty
}

/// The fields that zero-initialisation reaches, with their positions: in a union, only the first.
pub(crate) fn zero_initialised_fields(
    model: &Model,
    class: ClassId,
) -> Result<impl Iterator<Item = (usize, &Field)>> {
    let fields = model.definition(class)?.fields();
    let is_union = model[class].key() == ClassKey::Union;
    let members = (fields.iter().enumerate()).filter(|(_, field)| !field.is_padding());
    Ok(members.take(if is_union { 1 } else { fields.len() }))
}

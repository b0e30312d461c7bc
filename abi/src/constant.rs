//! Values known before the program runs. A constant has no type of its own: it is read as a value
//! of the type that it initialises.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{FloatConvert, Status};

use crate::{ClassId, FieldId, Float, FunctionId, Offset, TypeId, VariableId};

/// A constant value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Constant {
    /// Zero-initialisation, of any type. Pointers to members become null, which is not all zeros.
    Zero,
    /// An integer, `bool` or enumeration, or a pointer made from an integer. It is truncated to
    /// the type's width, and as a `bool` it is true unless it is zero.
    Integer(i128),
    /// A floating-point value, as the bits of its own type's format.
    Float(u128),
    /// A floating-point value in the given format. It is rounded to any type that it is in range of.
    Real(Float, u128),
    /// A pointer or reference, or an integer as wide as one.
    Address(Referent, Offset),
    /// A pointer to a member, and the classes that it is converted to, in turn. Each is a base of
    /// the one before, or derived from it, and the last is the class of the pointer's type. The list
    /// is empty when there is no conversion.
    MemberPointer(Member, Vec<ClassId>),
    /// The first bytes of an array of scalars or of a `_BitInt`, in memory order. The rest is zero.
    Bytes(Vec<u8>),
    /// The first elements of an array, vector or complex number, and the value of all the others.
    Elements(Vec<Constant>, Box<Constant>),
    /// A class's direct bases and its fields, each in declaration order. An unnamed bit-field has
    /// an entry, which is ignored. Pointers to virtual tables are filled in.
    Class(Vec<Constant>, Vec<Constant>),
    /// A union's active member.
    Union(FieldId, Box<Constant>),
}

impl Constant {
    /// A `double`, which initialises an object of any floating-point type as it does in C++.
    pub fn double(value: f64) -> Self {
        Self::Real(Float::Double, value.to_bits().into())
    }

    /// A `float`, likewise.
    pub fn float(value: f32) -> Self {
        Self::Real(Float::Single, value.to_bits().into())
    }

    /// The bits that it has in a floating-point format, unless it is no value of that format.
    pub fn float_bits(&self, format: Float) -> Option<u128> {
        let (given, bits) = match *self {
            Self::Float(bits) => (format, bits),
            Self::Real(given, bits) => (given, bits),
            _ => return None,
        };
        if !given.has_room_for(bits) {
            return None;
        }
        // The widest format holds every value of the others, so only the second step rounds.
        let exact = match given {
            _ if given == format => return Some(bits),
            Float::Half | Float::StoredHalf => convert::<Half, Quad>(bits),
            Float::Brain => convert::<BFloat, Quad>(bits),
            Float::Single => convert::<Single, Quad>(bits),
            Float::Double => convert::<Double, Quad>(bits),
            Float::Extended => convert::<X87DoubleExtended, Quad>(bits),
            Float::Quad => Some(bits),
        }?;
        match format {
            Float::Half | Float::StoredHalf => convert::<Quad, Half>(exact),
            Float::Brain => convert::<Quad, BFloat>(exact),
            Float::Single => convert::<Quad, Single>(exact),
            Float::Double => convert::<Quad, Double>(exact),
            Float::Extended => convert::<Quad, X87DoubleExtended>(exact),
            Float::Quad => Some(exact),
        }
    }
}

/// Rounds to the nearest value of another format, unless that overflows.
fn convert<From: FloatConvert<To>, To: rustc_apfloat::Float>(bits: u128) -> Option<u128> {
    let converted = From::from_bits(bits).convert(&mut false);
    (!converted.status.contains(Status::OVERFLOW)).then(|| converted.value.to_bits())
}

/// What has an address before the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Referent {
    /// A function.
    Function(FunctionId),
    /// A variable with static storage duration.
    Variable(VariableId),
    /// The `std::type_info` of a type.
    TypeInfo(TypeId),
}

/// What a pointer to a member points to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Member {
    /// A data member, after the anonymous structs and unions that lead to it.
    Field(Vec<FieldId>),
    /// A member function.
    Function(FunctionId),
}

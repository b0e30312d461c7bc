//! Values known before the program runs. A constant has no type of its own: it is read as a value
//! of the type that it initialises.

use crate::{ClassId, FieldId, FunctionId, Offset, TypeId, VariableId};

/// A constant value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Constant {
    /// Zero-initialisation, of any type. Pointers to members become null, which is not all zeros.
    Zero,
    /// An integer, `bool` or enumeration, or a pointer made from an integer. It is truncated to
    /// the type's width.
    Integer(i128),
    /// A floating-point value, as the bits of its own type's format.
    Float(u128),
    /// A pointer or reference, or an integer as wide as one.
    Address(Referent, Offset),
    /// A pointer to a member, and the classes that it is converted to, in turn. Each is a base of
    /// the one before, or derived from it. The list is empty when there is no conversion.
    MemberPointer(Member, Vec<ClassId>),
    /// The first bytes of an array of scalars, in memory order. The rest is zero.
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
    /// A `double`.
    pub fn double(value: f64) -> Self {
        Self::Float(value.to_bits().into())
    }

    /// A `float`.
    pub fn float(value: f32) -> Self {
        Self::Float(value.to_bits().into())
    }
}

/// What has an address before the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

//! How the builder sorts types, and checks operands against them.

use std::fmt::Display;

use cxxlift_abi::{Align, Bytes, ClassId, Float, Result, Type, TypeId};
use cxxlift_ir::{self as ir, Scalar};

use super::{Builder, Place, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Void,
    Bool,
    /// Enumerations included, and a `_BitInt` that fits a scalar.
    Integer(Sign),
    /// Any other `_BitInt`.
    WideInteger(Sign),
    Float,
    /// `__bf16`, on which the IR has no arithmetic.
    BrainFloat,
    /// References included.
    Pointer(TypeId),
    NullPtr,
    DataMember,
    FunctionMember,
    Complex(TypeId),
    Vector(TypeId, u32),
    Class(ClassId),
    Array(TypeId, Option<u64>),
    /// A type that no object has.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}

impl Kind {
    /// The sign of a type that converts as an integer.
    pub fn sign(self) -> Option<Sign> {
        match self {
            Kind::Integer(sign) => Some(sign),
            Kind::Bool => Some(Sign::Unsigned),
            _ => None,
        }
    }

    /// Whether it is one number.
    pub fn is_real(self) -> bool {
        use Kind::{Bool, BrainFloat, Float, Integer, WideInteger};
        matches!(
            self,
            Bool | Integer(_) | WideInteger(_) | Float | BrainFloat
        )
    }
}

impl Builder<'_> {
    pub(super) fn kind(&self, ty: TypeId) -> Kind {
        let model = self.model();
        match model[ty] {
            Type::Void => Kind::Void,
            Type::Bool => Kind::Bool,
            Type::Integer(integer) if integer.is_signed() => Kind::Integer(Sign::Signed),
            Type::Integer(_) => Kind::Integer(Sign::Unsigned),
            Type::BitInt { is_signed, width } => {
                let sign = if is_signed {
                    Sign::Signed
                } else {
                    Sign::Unsigned
                };
                match width {
                    ..=128 => Kind::Integer(sign),
                    _ => Kind::WideInteger(sign),
                }
            }
            Type::Float(Float::Brain) => Kind::BrainFloat,
            Type::Float(_) => Kind::Float,
            Type::NullPtr => Kind::NullPtr,
            Type::Pointer(to) | Type::LValueReference(to) | Type::RValueReference(to) => {
                Kind::Pointer(to)
            }
            Type::MemberPointer(_, member) => match model[member] {
                Type::Function(_) => Kind::FunctionMember,
                _ => Kind::DataMember,
            },
            Type::Complex(part) => Kind::Complex(part),
            Type::Vector(lane, lanes) => Kind::Vector(lane, lanes),
            Type::Class(class) => Kind::Class(class),
            Type::Array(element, length) => Kind::Array(element, length),
            Type::Enum(id) => self.kind(model[id].underlying()),
            Type::Qualified(_, inner) | Type::Atomic(inner) => self.kind(inner),
            _ => Kind::Other,
        }
    }

    /// The type of the values that an object of type `ty` holds.
    pub(super) fn value_type(&self, ty: TypeId) -> TypeId {
        let model = self.model();
        match model[ty] {
            Type::Qualified(_, inner) | Type::Atomic(inner) => self.value_type(inner),
            _ => ty,
        }
    }

    /// The same, for a type that the user gives.
    pub(super) fn checked_type(&self, ty: TypeId) -> Result<TypeId> {
        self.check(ty)?;
        Ok(self.value_type(ty))
    }

    /// The machine value that holds a type in this function, unless that lives in a temporary.
    pub(super) fn scalar(&mut self, ty: TypeId) -> Result<Option<Scalar>> {
        match (self.passed_scalar(ty)?, self.kind(ty)) {
            (None, Kind::Vector(_, lanes)) if lanes.is_power_of_two() => {
                let wide = Scalar::wide(self.size_of(ty)?);
                Ok(wide.filter(|wide| wide.size() <= self.instruction_set().vector_size()))
            }
            (scalar, _) => Ok(scalar),
        }
    }

    /// The same in any function, and so in a call.
    pub(super) fn passed_scalar(&mut self, ty: TypeId) -> Result<Option<Scalar>> {
        self.query(|abi, model| abi.scalar(model, ty))
    }

    /// The scalar for a type that has to have one.
    pub(super) fn required_scalar(&mut self, ty: TypeId) -> Result<Scalar> {
        match self.scalar(ty)? {
            Some(scalar) => Ok(scalar),
            None => self.expected("a scalar", ty),
        }
    }

    pub(super) fn size_of(&mut self, ty: TypeId) -> Result<Bytes> {
        self.query(|abi, model| abi.size_of(model, ty))
    }

    pub(super) fn align_of(&mut self, ty: TypeId) -> Result<Align> {
        self.query(|abi, model| abi.align_of(model, ty))
    }

    pub(super) fn pointer_to(&mut self, ty: TypeId) -> Result<TypeId> {
        self.with_module(|module| module.model.pointer(ty))
    }

    #[cold]
    pub(super) fn expected<T>(&self, what: &str, found: TypeId) -> Result<T> {
        let found = self.model().describe_type(found);
        self.fail(format!("expected {what}, found '{found}'"))
    }

    /// Fails unless a value of type `given` can stand for a `wanted` as it is. Any pointer stands
    /// for any other, unless they point to different classes: that would skip an adjustment.
    pub(super) fn require_type(&self, given: TypeId, wanted: TypeId) -> Result<()> {
        match self.agree(given, wanted) {
            true => Ok(()),
            false => self.mismatch(self.value_type(given), self.value_type(wanted)),
        }
    }

    fn agree(&self, given: TypeId, wanted: TypeId) -> bool {
        let (given, wanted) = (self.value_type(given), self.value_type(wanted));
        let model = self.model();
        given == wanted
            || match (self.kind(given), self.kind(wanted)) {
                (Kind::Pointer(a), Kind::Pointer(b)) => match [a, b].map(|to| model.as_class(to)) {
                    [Some(a), Some(b)] => a == b,
                    _ => true,
                },
                (Kind::Array(a, m), Kind::Array(b, n)) if m == n => self.agree(a, b),
                (Kind::DataMember, Kind::DataMember)
                | (Kind::FunctionMember, Kind::FunctionMember) => {
                    self.member_class(given) == self.member_class(wanted)
                }
                _ => false,
            }
    }

    /// The error for one type in the place of another, with the operation that leads there if the
    /// builder has one.
    #[cold]
    fn mismatch(&self, given: TypeId, wanted: TypeId) -> Result<()> {
        let model = self.model();
        let derives =
            |derived: TypeId, base: TypeId| match [derived, base].map(|it| model.as_class(it)) {
                [Some(derived), Some(base)] => model.is_derived_from(derived, base),
                _ => false,
            };
        let advice = match (self.kind(given), self.kind(wanted)) {
            (from, to) if from.is_real() && to.is_real() => "; `convert` converts it",
            (Kind::Pointer(from), Kind::Pointer(to)) if derives(from, to) => {
                "; `pointer_to_base` converts it"
            }
            _ if derives(given, wanted) => "; `to_base` gives its base",
            _ => "",
        };
        let [given, wanted] = [given, wanted].map(|ty| model.describe_type(ty));
        self.fail(format!("expected '{wanted}', found '{given}'{advice}"))
    }

    /// The class of a pointer-to-member type.
    pub(super) fn member_class(&self, ty: TypeId) -> Option<ClassId> {
        match self.model()[self.value_type(ty)] {
            Type::MemberPointer(class, _) => self.model().as_class(class),
            _ => None,
        }
    }

    /// An operand that must be of type `wanted`.
    pub(super) fn typed(&self, value: Value, wanted: TypeId) -> Result<ir::Value> {
        self.own(value.builder)?;
        self.require_type(value.ty, wanted)?;
        Ok(value.raw)
    }

    /// The same, with an error that says which operand it is.
    pub(super) fn typed_as(
        &self,
        value: Value,
        wanted: TypeId,
        role: impl Display,
    ) -> Result<ir::Value> {
        self.typed(value, wanted).map_err(|error| error.about(role))
    }

    /// An operand that must be a pointer or a reference, and what it points to.
    pub(super) fn pointer_operand(&self, value: Value) -> Result<(ir::Value, TypeId)> {
        self.own(value.builder)?;
        match self.kind(value.ty) {
            Kind::Pointer(pointee) => Ok((value.raw, pointee)),
            _ => self.expected("a pointer", value.ty),
        }
    }

    /// An operand that must be an integer, as an `I64`.
    pub(super) fn index_operand(&mut self, value: Value) -> Result<ir::Value> {
        self.own(value.builder)?;
        let kind = self.kind(value.ty);
        match kind.sign() {
            Some(sign) => Ok(self.resize(value.raw, sign, Scalar::I64)),
            None if matches!(kind, Kind::WideInteger(_)) => Ok(self.read_word(value.raw)),
            None => self.expected("an integer", value.ty),
        }
    }

    /// The class of a place that must have one.
    pub(super) fn class_of(&self, place: Place) -> Result<ClassId> {
        self.own(place.builder)?;
        match self.kind(place.ty) {
            Kind::Class(class) => Ok(class),
            _ => self.expected("an object of a class", place.ty),
        }
    }
}

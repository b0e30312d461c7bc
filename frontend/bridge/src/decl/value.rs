//! The values that Clang's constant evaluator computes, and the objects that they point to.

use super::raw::ffi::{self, RawValueKind};
use crate::handle::{self, Constant, Decl, Expr, QualType, Stmt, Unit};
use crate::node::join;

/// The structure of a constant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A null pointer of any kind, or what zero-initialisation leaves.
    Zero,
    /// An integer, or a pointer made from one.
    Integer(i128),
    /// The bits of a floating-point number.
    Float(u128),
    /// An address, and a number of bytes to add to it.
    Address(AddressBase<'a>, i64),
    /// The distance from the second label to the first.
    LabelDifference(Decl<'a>, Decl<'a>),
    /// A pointer to a member, and the classes that it is converted to, in turn.
    MemberPointer(Decl<'a>, Vec<Decl<'a>>),
    /// The first bytes of an array of numbers, or those of a `_BitInt` too large for `Integer`. The
    /// rest is zero.
    Bytes(Vec<u8>),
    /// The first elements of an array, vector or complex number, and the value of any others.
    Elements(Vec<Constant<'a>>, Option<Constant<'a>>),
    /// The bases and the fields of a class.
    Class(Vec<Constant<'a>>, Vec<Constant<'a>>),
    /// The active member of a union, and its value.
    Union(Decl<'a>, Constant<'a>),
    /// A value of a type that has no form here, such as a fixed-point number.
    Other,
}

/// What an address points into.
#[derive(Clone, Copy, Debug)]
pub enum AddressBase<'a> {
    /// A function, a variable or a constant object.
    Declared(Decl<'a>),
    /// What an expression creates or names: a string or compound literal, a temporary or a label.
    Expression(Expr<'a>),
    /// The `std::type_info` of a type.
    TypeInfo(QualType<'a>),
}

/// An object that an expression creates and that outlives every function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StaticObject<'a> {
    /// For a temporary: the variable that extends its lifetime, and its position among those that
    /// this variable extends.
    pub extended_by: Option<(Decl<'a>, u32)>,
    /// Its type.
    pub ty: QualType<'a>,
    /// Its value, unless it is initialised by running code.
    pub value: Option<Constant<'a>>,
}

impl<'a> Constant<'a> {
    /// The value's structure.
    pub fn value(self, unit: Unit<'a>) -> Value<'a> {
        read(ffi::describe_value(unit.0, self.0)).unwrap_or(Value::Other)
    }

    fn from_pointer(pointer: *const ffi::APValue) -> Option<Self> {
        // SAFETY: the accessors return null or a value that lives as long as the unit.
        unsafe { pointer.as_ref() }.map(Constant)
    }
}

fn read<'a>(raw: ffi::RawValue) -> Option<Value<'a>> {
    let decl = Decl::from_pointer(raw.decl);
    let bits = join(raw.low_bits, raw.high_bits);
    // SAFETY: the kinds that call this list values.
    let parts = || unsafe { handle::slice::<Constant<'a>>(&raw.parts) };
    Some(match raw.kind {
        RawValueKind::Zero => Value::Zero,
        RawValueKind::Integer => Value::Integer(bits.cast_signed()),
        RawValueKind::Float => Value::Float(bits),
        RawValueKind::Address => {
            // SAFETY: the expression is null or a node of the unit.
            let expr = unsafe { raw.expr.as_ref() }.map(Stmt);
            let base = match (decl, expr) {
                (Some(decl), _) => AddressBase::Declared(decl),
                (_, Some(expr)) => AddressBase::Expression(expr.as_expr()?),
                _ => AddressBase::TypeInfo(QualType::from_word(raw.ty)?),
            };
            Value::Address(base, raw.low_bits.cast_signed())
        }
        RawValueKind::LabelDifference => {
            Value::LabelDifference(decl?, Decl::from_pointer(raw.other_decl)?)
        }
        RawValueKind::MemberPointer => Value::MemberPointer(decl?, Decl::list(&raw.parts)),
        RawValueKind::Bytes => Value::Bytes(raw.bytes),
        RawValueKind::Elements => {
            Value::Elements(parts().to_vec(), Constant::from_pointer(raw.rest))
        }
        RawValueKind::Class => {
            let (bases, fields) = parts().split_at_checked(raw.base_count)?;
            Value::Class(bases.to_vec(), fields.to_vec())
        }
        RawValueKind::Union => Value::Union(decl?, Constant::from_pointer(raw.rest)?),
        _ => return None,
    })
}

impl<'a> Decl<'a> {
    /// The value of a constant object, or of a static or thread-local variable that is defined
    /// here, unless it is initialised by running code.
    pub fn static_value(self, unit: Unit<'a>) -> Option<Constant<'a>> {
        Constant::from_pointer(ffi::static_value(unit.0, self.0))
    }
}

impl<'a> Expr<'a> {
    /// The object of a temporary or compound literal that has static or thread storage duration.
    pub fn static_object(self, unit: Unit<'a>) -> Option<StaticObject<'a>> {
        let raw = ffi::static_object(unit.0, self.0);
        Some(StaticObject {
            extended_by: Decl::from_pointer(raw.owner).map(|owner| (owner, raw.position)),
            ty: QualType::from_word(raw.ty)?,
            value: Constant::from_pointer(raw.value),
        })
    }
}

//! The types that C++ adjusts, and those that it forbids ([dcl.meaning]).

use crate::{Error, FunctionType, Model, Qualifiers, RefQualifier, Result, Type, TypeId};

impl Model {
    /// The type that another one is a way to write, if it is not canonical.
    pub(crate) fn adjusted_type(&self, ty: &Type) -> Option<Type> {
        let structure = |ty: TypeId| &self[self.unqualified(ty)];
        match *ty {
            Type::LValueReference(inner) if self.is_reference(inner) => {
                self.pointee(inner).map(Type::LValueReference)
            }
            Type::RValueReference(inner) if self.is_reference(inner) => {
                Some(structure(inner).clone())
            }
            Type::Qualified(added, inner)
                if added.cv() != Qualifiers::NONE
                    && (self.is_reference(inner) || matches!(self[inner], Type::Function(_))) =>
            {
                Some(match added.contains(Qualifiers::RESTRICT) {
                    true => Type::Qualified(Qualifiers::RESTRICT, inner),
                    false => self[inner].clone(),
                })
            }
            Type::MemberPointer(class, member) if self.unqualified(class) != class => {
                Some(Type::MemberPointer(self.unqualified(class), member))
            }
            Type::Function(ref function) => {
                let mut adjusted = function.clone();
                for parameter in &mut adjusted.parameters {
                    *parameter = self.unqualified(*parameter);
                }
                (adjusted != *function).then(|| adjusted.into())
            }
            _ => None,
        }
    }

    pub(crate) fn check_type_rules(&self, ty: &Type) -> Result<()> {
        let is_void = |ty: TypeId| self.unqualified(ty) == TypeId::VOID;
        let is_for_members =
            |ty: TypeId| matches!(&self[ty], Type::Function(it) if is_qualified(it));
        let (part, role) = match *ty {
            Type::Pointer(to) if self.is_reference(to) || is_for_members(to) => (to, "pointed to"),
            Type::LValueReference(to) | Type::RValueReference(to)
                if is_void(to) || is_for_members(to) =>
            {
                (to, "referred to")
            }
            Type::MemberPointer(_, member) if is_void(member) || self.is_reference(member) => {
                (member, "what a pointer to member points to")
            }
            Type::Array(element, _) if matches!(self[element], Type::Array(_, None)) => {
                (element, "an element of an array")
            }
            Type::Atomic(value) if !self.can_be_atomic(value) => (value, "atomic"),
            Type::Qualified(added, inner)
                if added.contains(Qualifiers::RESTRICT) && !self.can_be_restricted(inner) =>
            {
                (inner, "qualified with __restrict")
            }
            _ => return Ok(()),
        };
        let part = self.describe_type(part);
        Err(Error::new(format!("'{part}' cannot be {role}")))
    }

    pub(crate) fn is_reference(&self, ty: TypeId) -> bool {
        matches!(
            self[self.unqualified(ty)],
            Type::LValueReference(_) | Type::RValueReference(_)
        )
    }

    fn can_be_atomic(&self, ty: TypeId) -> bool {
        match self[ty] {
            Type::Class(class) => self.is_defined(class),
            Type::Array(..) | Type::Atomic(_) | Type::Qualified(..) => false,
            ref other => super::is_object(other),
        }
    }

    fn can_be_restricted(&self, ty: TypeId) -> bool {
        match self[self.innermost_element(ty)] {
            Type::Pointer(to)
            | Type::LValueReference(to)
            | Type::RValueReference(to)
            | Type::MemberPointer(_, to) => !matches!(self[to], Type::Function(_)),
            ref other => matches!(other, Type::Dependent(_)),
        }
    }
}

/// Whether a function type has qualifiers, which only a method's may.
pub(super) fn is_qualified(function: &FunctionType) -> bool {
    function.qualifiers() != Qualifiers::NONE || function.ref_qualifier() != RefQualifier::None
}

//! Type encodings (section 5.1.5).

use cxxlift_abi::{
    Convention, Dependent, ExpressionId, Float, FunctionType, Id, Integer, Qualifiers,
    RefQualifier, Result, Type, TypeId,
};

use super::Mangler;
use super::prototypes::Place;
use super::substitution::Component;
use crate::dialect::names::CONSTRAINTS_HIDDEN;

impl<'m> Mangler<'m> {
    /// `<type>`.
    pub(super) fn ty(&mut self, id: TypeId) -> Result<()> {
        let ty = &self.model[id];
        if let Some(code) = builtin_type(ty) {
            return self.text(code);
        }
        if let Type::Dependent(dependent) = ty
            && self.unsubstitutable_type(dependent)?
        {
            return Ok(());
        }
        let (written, representative) = (self.original_type(id), self.representative(id)?);
        if self.substitutions.is_keying() {
            self.display(format_args!("{{{}}}", representative.index()));
            return Ok(());
        }
        self.substitutable(Component::Type(representative), |mangler| {
            mangler.compound_type(&mangler.model[written])
        })
    }

    pub(super) fn type_after(&mut self, code: &str, ty: TypeId) -> Result<()> {
        self.out.push_str(code);
        self.ty(ty)
    }

    pub(super) fn compound_type(&mut self, ty: &'m Type) -> Result<()> {
        let model = self.model;
        let (code, inner) = match *ty {
            Type::Complex(part) => ("C", part),
            Type::Pointer(pointee) => ("P", pointee),
            Type::LValueReference(referent) => ("R", referent),
            Type::RValueReference(referent) => ("O", referent),
            Type::Atomic(value) => ("U7_Atomic", value),
            Type::Qualified(qualifiers, inner) => {
                self.qualifiers(qualifiers);
                ("", inner)
            }
            Type::Vector(lane, lanes) => {
                self.display(format_args!("Dv{lanes}"));
                ("_", lane)
            }
            Type::Array(element, None) => ("A_", element),
            Type::Array(element, Some(length)) => {
                self.display(format_args!("A{length}"));
                ("_", element)
            }
            Type::BitInt { is_signed, width } => {
                let sign = if is_signed { 'B' } else { 'U' };
                self.display(format_args!("D{sign}{width}"));
                return self.text("_");
            }
            Type::Function(ref function) => return self.function_type(function, None),
            Type::MemberPointer(class, member) => return self.member_pointer(class, member),
            Type::Class(id) => return self.name(model[id].name().into()),
            Type::Enum(id) => return self.name(model[id].name().into()),
            Type::Dependent(ref dependent) => return self.dependent_type(dependent),
            _ => return self.opaque(),
        };
        self.type_after(code, inner)
    }

    pub(super) fn is_function(&self, ty: TypeId) -> bool {
        match self.model[ty] {
            Type::Function(_) | Type::Dependent(Dependent::ComputedNoexcept(..)) => true,
            Type::Dependent(Dependent::VendorQualified(_, inner)) => self.is_function(inner),
            _ => false,
        }
    }

    /// `<pointer-to-member-type>`.
    fn member_pointer(&mut self, class: TypeId, member: TypeId) -> Result<()> {
        self.type_after("M", class)?;
        if !self.is_function(member) {
            return self.ty(member);
        }
        // The class is part of a member function's type, so only the whole pointer can recur.
        self.compound_type(&self.model[member])?;
        self.substitutions.skip_number();
        Ok(())
    }

    /// `<function-type>`, with the condition of its `noexcept` if that is dependent.
    pub(super) fn function_type(
        &mut self,
        function: &FunctionType,
        condition: Option<ExpressionId>,
    ) -> Result<()> {
        if function.convention() == Convention::Microsoft {
            self.out.push_str("U6ms_abi");
        }
        self.qualifiers(function.qualifiers());
        match condition {
            Some(condition) => self.list("DO", &[condition], "E")?,
            None if function.is_noexcept() => self.out.push_str("Do"),
            None => {}
        }
        self.out.push('F');
        self.result(function)?;
        self.parameters(function)?;
        self.ref_qualifier(function.ref_qualifier());
        self.text("E")
    }

    /// The first type of a `<bare-function-type>`.
    pub(super) fn result(&mut self, function: &FunctionType) -> Result<()> {
        self.at(Place::Result, |mangler| {
            match mangler.generic_invoker(function) {
                Some((closure, arguments)) => mangler.invoker_result(closure, arguments, function),
                None => mangler.ty(function.result()),
            }
        })
    }

    /// `<bare-function-type>` without the result.
    pub(super) fn parameters(&mut self, function: &FunctionType) -> Result<()> {
        self.parameters_with(function, Place::Parameters, |_, _| {})
    }

    /// The same, calling `after` with the position of each parameter that has been written.
    pub(super) fn parameters_with(
        &mut self,
        function: &FunctionType,
        place: Place,
        after: impl Fn(&mut Self, usize),
    ) -> Result<()> {
        self.at(place, |mangler| {
            for (position, &parameter) in function.parameters().iter().enumerate() {
                mangler.ty(parameter)?;
                after(mangler, position);
            }
            Ok(())
        })?;
        if function.is_unprototyped() && function.is_variadic() {
            // C's `T()` says nothing of its parameters, and neither does its name.
        } else if function.is_variadic() {
            self.out.push('z');
        } else if function.parameters().is_empty() {
            self.out.push('v');
        }
        Ok(())
    }

    /// `<CV-qualifiers>`.
    pub(super) fn qualifiers(&mut self, qualifiers: Qualifiers) {
        for (qualifier, code) in [
            (Qualifiers::RESTRICT, 'r'),
            (Qualifiers::VOLATILE, 'V'),
            (Qualifiers::CONST, 'K'),
        ] {
            if qualifiers.contains(qualifier) {
                self.out.push(code);
            }
        }
    }

    /// `<ref-qualifier>`.
    pub(super) fn ref_qualifier(&mut self, qualifier: RefQualifier) {
        self.out.push_str(match qualifier {
            RefQualifier::None => "",
            RefQualifier::LValue => "R",
            RefQualifier::RValue => "O",
        });
    }

    /// `<template-param>`.
    pub(super) fn template_parameter(&mut self, depth: u32, position: u32) {
        self.out.push('T');
        if depth > 0 && (self.substitutions.is_keying() || !self.follows(CONSTRAINTS_HIDDEN)) {
            self.display(format_args!("L{}_", depth - 1));
        }
        self.ordinal(position);
    }
}

/// `<builtin-type>`. These are never substituted.
pub(super) fn builtin_type(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Void => "v",
        Type::Bool => "b",
        Type::NullPtr => "Dn",
        Type::Integer(Integer::Char | Integer::CharWithoutSign) => "c",
        Type::Integer(Integer::SignedChar) => "a",
        Type::Integer(Integer::UnsignedChar) => "h",
        Type::Integer(Integer::Char8) => "Du",
        Type::Integer(Integer::Char16) => "Ds",
        Type::Integer(Integer::Char32) => "Di",
        Type::Integer(Integer::WideChar | Integer::ShortWideChar) => "w",
        Type::Integer(Integer::Short) => "s",
        Type::Integer(Integer::UnsignedShort) => "t",
        Type::Integer(Integer::Int) => "i",
        Type::Integer(Integer::UnsignedInt) => "j",
        Type::Integer(Integer::Long) => "l",
        Type::Integer(Integer::UnsignedLong) => "m",
        Type::Integer(Integer::LongLong) => "x",
        Type::Integer(Integer::UnsignedLongLong) => "y",
        Type::Integer(Integer::Int128) => "n",
        Type::Integer(Integer::UnsignedInt128) => "o",
        Type::Float(Float::Half) => "DF16_",
        Type::Float(Float::Brain) => "DF16b",
        Type::Float(Float::StoredHalf) => "Dh",
        Type::Float(Float::Single) => "f",
        Type::Float(Float::Double) => "d",
        Type::Float(Float::Extended) => "e",
        Type::Float(Float::Quad) => "g",
        _ => return None,
    })
}

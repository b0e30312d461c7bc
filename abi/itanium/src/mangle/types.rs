//! Type encodings (section 5.1.5).

use cxxlift_abi::{
    Dependent, Float, FunctionType, Integer, Qualifiers, RefQualifier, Result, Type, TypeId,
};

use super::Mangler;
use super::substitution::Component;

impl<'m> Mangler<'m> {
    /// `<type>`.
    pub(super) fn ty(&mut self, id: TypeId) -> Result<()> {
        let ty = &self.model[id];
        match builtin_type(ty) {
            Some(code) => self.text(code),
            None => self.substitutable(Component::Type(id), |mangler| mangler.compound_type(ty)),
        }
    }

    fn compound_type(&mut self, ty: &'m Type) -> Result<()> {
        let model = self.model;
        let (code, inner) = match *ty {
            Type::Complex(part) => ("C", part),
            Type::Pointer(pointee) => ("P", pointee),
            Type::LValueReference(referent) => ("R", referent),
            Type::RValueReference(referent) => ("O", referent),
            Type::Atomic(value) => ("U7_Atomic", value),
            Type::Dependent(Dependent::Expansion(pattern)) => ("Dp", pattern),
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
            Type::Dependent(Dependent::Array(element, length)) => {
                self.out.push('A');
                self.template_parameter(length);
                ("_", element)
            }
            Type::Function(ref function) => return self.function_type(function),
            Type::MemberPointer(class, member) => return self.member_pointer(class, member),
            Type::Class(id) => return self.name(model[id].name().into()),
            Type::Enum(id) => return self.name(model[id].name().into()),
            Type::Dependent(Dependent::Named(ref name)) => return self.name((&**name).into()),
            Type::Dependent(Dependent::Parameter(at) | Dependent::ParameterPack(at)) => {
                self.template_parameter(at);
                return Ok(());
            }
            _ => return self.opaque(),
        };
        self.out.push_str(code);
        self.ty(inner)
    }

    /// `<pointer-to-member-type>`.
    fn member_pointer(&mut self, class: TypeId, member: TypeId) -> Result<()> {
        self.out.push('M');
        self.ty(class)?;
        let Type::Function(function) = &self.model[member] else {
            return self.ty(member);
        };
        // The class is part of a member function's type, so only the whole pointer can recur.
        self.function_type(function)?;
        self.substitutions.skip_number();
        Ok(())
    }

    /// `<function-type>`.
    fn function_type(&mut self, function: &FunctionType) -> Result<()> {
        self.qualifiers(function.qualifiers());
        self.out
            .push_str(if function.is_noexcept() { "DoF" } else { "F" });
        self.ty(function.result())?;
        self.parameters(function)?;
        self.ref_qualifier(function.ref_qualifier());
        self.text("E")
    }

    /// `<bare-function-type>` without the result.
    pub(super) fn parameters(&mut self, function: &FunctionType) -> Result<()> {
        for &parameter in function.parameters() {
            self.ty(parameter)?;
        }
        if function.is_variadic() {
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
    pub(super) fn template_parameter(&mut self, position: u32) {
        self.out.push('T');
        self.ordinal(position);
    }
}

/// `<builtin-type>`. These are never substituted.
fn builtin_type(ty: &Type) -> Option<&'static str> {
    Some(match ty {
        Type::Void => "v",
        Type::Bool => "b",
        Type::NullPtr => "Dn",
        Type::Integer(Integer::Char) => "c",
        Type::Integer(Integer::SignedChar) => "a",
        Type::Integer(Integer::UnsignedChar) => "h",
        Type::Integer(Integer::Char8) => "Du",
        Type::Integer(Integer::Char16) => "Ds",
        Type::Integer(Integer::Char32) => "Di",
        Type::Integer(Integer::WideChar) => "w",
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
        Type::Float(Float::Single) => "f",
        Type::Float(Float::Double) => "d",
        Type::Float(Float::Extended) => "e",
        Type::Float(Float::Quad) => "g",
        Type::Dependent(Dependent::Auto) => "Da",
        Type::Dependent(Dependent::DecltypeAuto) => "Dc",
        _ => return None,
    })
}

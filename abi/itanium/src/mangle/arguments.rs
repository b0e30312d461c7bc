//! Template arguments (section 5.1.5.10), and the expressions among them that need no evaluation
//! (sections 5.1.6.1 and 5.1.6.2).

use cxxlift_abi::{
    Designated, Error, Float, Result, TemplateArgument, TemplateParameter, Type, TypeId, Variant,
};

use super::Mangler;
use super::substitution::Component;

impl<'m> Mangler<'m> {
    /// `<template-args>`.
    pub(super) fn template_arguments(&mut self, arguments: &'m [TemplateArgument]) -> Result<()> {
        self.argument_list('I', arguments)
    }

    fn argument_list(&mut self, opening: char, arguments: &'m [TemplateArgument]) -> Result<()> {
        self.out.push(opening);
        for argument in arguments {
            self.template_argument(argument)?;
        }
        self.text("E")
    }

    /// `<template-arg>`.
    fn template_argument(&mut self, argument: &'m TemplateArgument) -> Result<()> {
        match argument {
            &TemplateArgument::Type(ty) => self.ty(ty),
            TemplateArgument::Template(name) => self
                .substitutable(Component::template(name), |mangler| {
                    mangler.name((&**name).into())
                }),
            TemplateArgument::Pack(arguments) => self.argument_list('J', arguments),
            TemplateArgument::Declared(parameter, argument) => {
                self.template_parameter_declaration(*parameter)?;
                self.template_argument(argument)
            }
            TemplateArgument::Integer(..)
            | TemplateArgument::Float(..)
            | TemplateArgument::Null(_)
            | TemplateArgument::Reference(_) => self.expression(argument),
            _ => {
                self.out.push('X');
                self.expression(argument)?;
                self.text("E")
            }
        }
    }

    /// `<template-param-decl>`.
    pub(super) fn template_parameter_declaration(
        &mut self,
        parameter: TemplateParameter,
    ) -> Result<()> {
        let (code, ty) = match parameter {
            TemplateParameter::Type => ("Ty", None),
            TemplateParameter::TypePack => ("TpTy", None),
            TemplateParameter::Value(ty) => ("Tn", Some(ty)),
            TemplateParameter::ValuePack(ty) => ("TpTn", Some(ty)),
            _ => return self.opaque(),
        };
        self.out.push_str(code);
        ty.map_or(Ok(()), |ty| self.ty(ty))
    }

    /// `<expression>`.
    fn expression(&mut self, value: &'m TemplateArgument) -> Result<()> {
        match *value {
            TemplateArgument::Integer(ty, value) => self.integer_literal(ty, value),
            TemplateArgument::Null(ty) => self.integer_literal(ty, 0),
            TemplateArgument::Float(ty, bits) => self.float_literal(ty, bits),
            TemplateArgument::Braced(ty, ref parts) => {
                self.out.push_str("tl");
                self.ty(ty)?;
                for part in parts {
                    self.expression(part)?;
                }
                self.text("E")
            }
            TemplateArgument::Address(ref target) => {
                self.out.push_str("ad");
                self.external_name(target)
            }
            TemplateArgument::Reference(ref target) => self.external_name(target),
            TemplateArgument::Parameter(position) => {
                self.template_parameter(position);
                Ok(())
            }
            TemplateArgument::ParameterExpansion(position) => {
                self.out.push_str("sp");
                self.template_parameter(position);
                Ok(())
            }
            _ => self.opaque(),
        }
    }

    fn integer_literal(&mut self, ty: TypeId, value: i128) -> Result<()> {
        self.out.push('L');
        self.ty(ty)?;
        let underlying = match self.model[ty] {
            Type::Enum(id) => self.model[id].underlying(),
            _ => ty,
        };
        if underlying == TypeId::UNSIGNED_INT128 {
            self.display(value.cast_unsigned());
        } else {
            self.number(value);
        }
        self.text("E")
    }

    fn float_literal(&mut self, ty: TypeId, bits: u128) -> Result<()> {
        let digits = match self.model[ty] {
            Type::Float(Float::Extended) => 20,
            Type::Float(format) => 2 * format.size().get() as usize,
            _ => {
                let ty = self.model.describe_type(ty);
                return Err(Error::new(format!("'{ty}' is not a floating-point type")));
            }
        };
        self.out.push('L');
        self.ty(ty)?;
        self.display(format_args!("{bits:0digits$x}"));
        self.text("E")
    }

    fn external_name(&mut self, target: &'m Designated) -> Result<()> {
        self.out.push_str("L_Z");
        self.nested(|mangler| match target {
            &Designated::Function(id) => mangler.function_encoding(id, Variant::Complete),
            &Designated::Variable(id) => mangler.variable_name(id),
            Designated::Field(name) => mangler.name((&**name).into()),
            _ => mangler.opaque(),
        })?;
        self.text("E")
    }
}

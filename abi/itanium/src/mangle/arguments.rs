//! Template arguments (section 5.1.5.10).

use cxxlift_abi::{Expression, ExpressionId, Name, Result, TemplateArgument};

use super::Mangler;
use super::prototypes::Place;
use super::substitution::Component;
use crate::dialect::names::{
    CONSTRAINTS_HIDDEN, OPEN_HEADS_NEVER_MATCH, UNCONVERTED_ARGUMENTS_BRACKETED,
};

impl<'m> Mangler<'m> {
    /// `<template-args>`.
    pub(super) fn template_arguments(&mut self, arguments: &'m [TemplateArgument]) -> Result<()> {
        self.constrained_arguments(arguments, None)
    }

    /// The same for a function template, with the `requires` clause of its head.
    pub(super) fn constrained_arguments(
        &mut self,
        arguments: &'m [TemplateArgument],
        constraint: Option<ExpressionId>,
    ) -> Result<()> {
        self.out.push('I');
        self.argument_list(arguments)?;
        if !self.follows(CONSTRAINTS_HIDDEN) {
            self.requires_clause(constraint)?;
        }
        self.text("E")
    }

    /// The same without anything of the template's head.
    pub(super) fn undeclared_arguments(&mut self, arguments: &'m [TemplateArgument]) -> Result<()> {
        self.out.push('I');
        for argument in arguments {
            self.template_argument(argument.undeclared())?;
        }
        self.text("E")
    }

    pub(super) fn argument_list(&mut self, arguments: &'m [TemplateArgument]) -> Result<()> {
        (arguments.iter()).try_for_each(|argument| self.template_argument(argument))
    }

    /// `<template-arg>`.
    pub(super) fn template_argument(&mut self, argument: &'m TemplateArgument) -> Result<()> {
        match argument {
            &TemplateArgument::Type(ty) => self.ty(ty),
            TemplateArgument::Template(name) => {
                let component = self.template_component(name)?;
                let component = self.as_argument(component);
                self.substitutable(component, |mangler| mangler.name((&**name).into()))
            }
            TemplateArgument::MemberTemplate(name) => {
                let owner = name.qualifier().and_then(|qualifier| qualifier.ty());
                let owner = owner.map(|ty| self.representative(ty)).transpose()?;
                let component = Component::member_template(owner, name.unqualified());
                let component = self.as_argument(component);
                self.substitutable(component, |mangler| mangler.member_template(name))
            }
            TemplateArgument::TemplateExpansion(pattern) => {
                self.out.push_str("Dp");
                self.template_argument(pattern)
            }
            TemplateArgument::Pack(arguments) => {
                self.out.push('J');
                self.argument_list(arguments)?;
                self.text("E")
            }
            TemplateArgument::Matching(_, argument) if !self.follows(OPEN_HEADS_NEVER_MATCH) => {
                self.template_argument(argument)
            }
            TemplateArgument::Declared(parameter, argument)
            | TemplateArgument::Matching(parameter, argument) => {
                if self.shows_declaration(*parameter, argument) {
                    self.at(Place::TemplateParameter, |mangler| {
                        mangler.template_parameter_declaration(*parameter)
                    })?;
                }
                self.template_argument(argument)
            }
            &TemplateArgument::Expression(expression) => self.expression_argument(expression),
            _ => self.bracketed(|mangler| mangler.value(argument)),
        }
    }

    /// A template without arguments.
    pub(super) fn template_name(&mut self, name: &'m Name) -> Result<()> {
        let component = self.template_component(name)?;
        self.substitutable(component, |mangler| mangler.name(name.into()))
    }

    /// An expression as a `<template-arg>`.
    pub(super) fn expression_argument(&mut self, expression: ExpressionId) -> Result<()> {
        let (inner, is_unconverted) = match self.model[expression] {
            Expression::Unconverted(inner) => (inner, true),
            _ => (expression, false),
        };
        let is_always_bracketed = match &self.model[inner] {
            Expression::Name(name) => name.qualifier().is_some_and(|it| it.ty().is_some()),
            Expression::Value(TemplateArgument::Reference(_)) => false,
            _ => is_unconverted,
        };
        match is_always_bracketed && self.follows(UNCONVERTED_ARGUMENTS_BRACKETED) {
            true => self.list("X", &[inner], "E"),
            false => self.bracketed(|mangler| mangler.expression(expression)),
        }
    }

    /// Puts `X` and `E` around an expression, unless it is an `<expr-primary>`.
    fn bracketed(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.out.len();
        write(self)?;
        if !self.out[start..].starts_with('L') {
            self.out.insert(start, 'X');
            self.out.push('E');
        }
        Ok(())
    }
}

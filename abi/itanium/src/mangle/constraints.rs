//! Constraints and the declarations of template parameters. The specification does not have them
//! yet: they follow its proposals 24 and 47.

use cxxlift_abi::{
    Dependent, Error, Expression, ExpressionId, Name, Requirement, Result, TemplateArgument,
    TemplateParameter, Type, TypeId,
};

use super::Mangler;
use super::names::Named;
use super::prototypes::Place;
use crate::dialect::names::{
    CONCEPT_ARGUMENTS_CONVERTED, CONSTRAINTS_HIDDEN, FEWER_CONSTRAINTS,
    FEWER_PARAMETER_DECLARATIONS,
};

impl Mangler<'_> {
    /// `Q <constraint-expression>`.
    pub(super) fn requires_clause(&mut self, constraint: Option<ExpressionId>) -> Result<()> {
        let Some(constraint) = constraint else {
            return Ok(());
        };
        self.out.push('Q');
        self.expression(constraint)
    }

    /// The clause after a lambda's parameters, which only Clang shows in the closure's name.
    pub(super) fn closure_constraint(&mut self, closure: &Name) -> Result<()> {
        if self.follows(FEWER_CONSTRAINTS) {
            return Ok(());
        }
        self.at(Place::Constraint, |it| {
            it.requires_clause(closure.constraint())
        })
    }

    /// Whether an argument of a function template shows the declaration of its parameter.
    pub(super) fn shows_declaration(
        &self,
        parameter: TemplateParameter,
        argument: &TemplateArgument,
    ) -> bool {
        match (parameter, argument) {
            _ if self.follows(CONSTRAINTS_HIDDEN) => false,
            _ if !self.follows(FEWER_PARAMETER_DECLARATIONS) => true,
            (_, TemplateArgument::Pack(elements)) if elements.is_empty() => false,
            (TemplateParameter::Value(ty) | TemplateParameter::ValuePack(ty), _) => {
                self.has_placeholder(ty)
            }
            _ => true,
        }
    }

    /// `<template-param-decl>`.
    pub(super) fn template_parameter_declaration(
        &mut self,
        parameter: TemplateParameter,
    ) -> Result<()> {
        use TemplateParameter::{
            Constrained, ConstrainedPack, Template, TemplatePack, TypePack, Value, ValuePack,
        };
        if let TypePack | ValuePack(_) | ConstrainedPack(_) | TemplatePack(_) = parameter {
            self.out.push_str("Tp");
        }
        let shows_concept = !self.follows(CONSTRAINTS_HIDDEN);
        match parameter {
            TemplateParameter::Type | TypePack => self.text("Ty"),
            Constrained(_) | ConstrainedPack(_) if !shows_concept => self.text("Ty"),
            Value(ty) | ValuePack(ty) => {
                self.out.push_str("Tn");
                match self.model[ty] {
                    Type::Dependent(Dependent::Constrained(ty, concept)) if shows_concept => {
                        self.constrained_placeholder(ty, concept)
                    }
                    _ => self.ty(ty),
                }
            }
            Constrained(concept) | ConstrainedPack(concept) => {
                self.out.push_str("Tk");
                self.type_constraint(concept)
            }
            Template(head) | TemplatePack(head) => self.nested(|it| it.template_head(head)),
            _ => self.opaque(),
        }
    }

    fn template_head(&mut self, head: TypeId) -> Result<()> {
        let Type::Dependent(Dependent::TemplateHead(parameters, constraint)) = &self.model[head]
        else {
            let ty = self.model.describe_type(head);
            return Err(Error::new(format!("'{ty}' is not the head of a template")));
        };
        self.out.push_str("Tt");
        for &parameter in parameters {
            self.template_parameter_declaration(parameter)?;
        }
        if !self.follows(FEWER_CONSTRAINTS) {
            self.requires_clause(*constraint)?;
        }
        self.text("E")
    }

    /// `auto` or `decltype(auto)` after a concept.
    pub(super) fn constrained_placeholder(
        &mut self,
        ty: TypeId,
        concept: ExpressionId,
    ) -> Result<()> {
        let is_auto = self.model[ty] == Type::Dependent(Dependent::Auto);
        self.out.push_str(if is_auto { "Dk" } else { "DK" });
        self.type_constraint(concept)
    }

    /// `<type-constraint>`.
    pub(super) fn type_constraint(&mut self, concept: ExpressionId) -> Result<()> {
        let written = match &self.model[concept] {
            Expression::Name(written) => written.template().map(|name| (written, name)),
            _ => None,
        };
        let Some((written, name)) = written else {
            return Err(Error::new("a type's constraint must name a concept"));
        };
        let named = |arguments| Named {
            arguments,
            ..name.into()
        };
        if !self.follows(CONCEPT_ARGUMENTS_CONVERTED) {
            let arguments = written.arguments().filter(|list| !list.is_empty());
            return self.nested(|mangler| mangler.name(named(arguments)));
        }
        self.name(named(None))?;
        match name.arguments() {
            None | Some([]) => Ok(()),
            Some(arguments) => self.template_arguments(arguments),
        }
    }

    /// A `requires` expression.
    pub(super) fn requires_expression(
        &mut self,
        parameters: Option<&[TypeId]>,
        requirements: &[Requirement],
    ) -> Result<()> {
        let write = |it: &mut Self| requirements.iter().try_for_each(|one| it.requirement(one));
        let is_hidden = |list: &&[TypeId]| list.is_empty() && self.follows(FEWER_CONSTRAINTS);
        match parameters.filter(|list| !is_hidden(list)) {
            Some(parameters) => {
                self.out
                    .push_str(if parameters.is_empty() { "rQv" } else { "rQ" });
                self.at(Place::Parameters, |it| {
                    parameters.iter().try_for_each(|&ty| it.ty(ty))
                })?;
                self.out.push('_');
                self.at(Place::Result, write)?;
            }
            None => {
                self.out.push_str("rq");
                write(self)?;
            }
        }
        self.text("E")
    }

    fn requirement(&mut self, requirement: &Requirement) -> Result<()> {
        match *requirement {
            Requirement::Expression {
                expression,
                is_noexcept,
                result,
            } => {
                self.out.push('X');
                self.expression(expression)?;
                if is_noexcept {
                    self.out.push('N');
                }
                result.map_or(Ok(()), |concept| {
                    self.out.push('R');
                    self.type_constraint(concept)
                })
            }
            Requirement::Type(ty) => {
                self.out.push('T');
                self.ty(ty)
            }
            Requirement::Nested(condition) => self.requires_clause(Some(condition)),
            _ => self.opaque(),
        }
    }
}

//! Names within expressions, and calls (section 5.1.6.3).
//!
//! Clang follows the specification, and writes an unresolved name as the source does. g++ keeps an
//! older form, in which the qualifier is a type.

use cxxlift_abi::{
    Dependent, Designated, Error, Expression, ExpressionId, FunctionId, IdExpression, Name,
    Qualifier, QualifierPart, Result, Scope, Type, Unqualified,
};

use super::Mangler;
use super::encoding::Role;
use super::operators::operator_name;
use crate::dialect::names::{
    CONCEPT_ARGUMENTS_CONVERTED, DEPENDENT_CALLEE_BY_NAME, DESTRUCTOR_IS_COMPLEMENT,
    IMPLICIT_THIS_SHOWN, MEMBER_FUNCTIONS_BY_SYMBOL, QUALIFIER_IS_TYPE, RESOLVED_OVERLOADS_BY_NAME,
};

impl<'m> Mangler<'m> {
    pub(super) fn dependent_call(
        &mut self,
        callee: ExpressionId,
        arguments: &[ExpressionId],
    ) -> Result<()> {
        let (function, is_parenthesised) = self.without_parentheses(callee);
        let Expression::Name(name) = function else {
            return self.resolved_call(callee, arguments);
        };
        let is_free_function = match name.entity() {
            Some(&Designated::Function(id)) => !self.is_member(id),
            entity => entity.is_none() && name.qualifier().is_none_or(|it| it.ty().is_none()),
        };
        if is_free_function && self.follows(DEPENDENT_CALLEE_BY_NAME) {
            self.out.push_str("cl");
            self.unresolved_name(name, None)?;
            // Only a call that looks in the namespaces of its arguments equals another that does.
            if self.substitutions.is_keying() && !arguments.is_empty() {
                self.display(is_parenthesised || name.qualifier().is_some());
            }
            return self.list("", arguments, "E");
        }
        if is_parenthesised
            && name.entity().is_none()
            && name.qualifier().is_none()
            && !self.follows(DEPENDENT_CALLEE_BY_NAME)
        {
            return self.list("cp", &[&[callee], arguments].concat(), "E");
        }
        self.resolved_call(callee, arguments)
    }

    pub(super) fn resolved_call(
        &mut self,
        callee: ExpressionId,
        arguments: &[ExpressionId],
    ) -> Result<()> {
        self.out.push_str("cl");
        match self.without_parentheses(callee).0 {
            reference @ (Expression::Name(_)
            | Expression::Member(..)
            | Expression::Arrow(..)
            | Expression::OwnMember(_)) => {
                let is_expansion =
                    |&id: &ExpressionId| matches!(self.model[id], Expression::Expansion(_));
                let arity = (!arguments.iter().any(is_expansion)).then_some(arguments.len());
                self.reference(reference, arity)?;
            }
            _ => self.expression(callee)?,
        }
        self.list("", arguments, "E")
    }

    /// What is within any parentheses, and whether there were some.
    fn without_parentheses(&self, outer: ExpressionId) -> (&'m Expression, bool) {
        let mut inner = outer;
        while let Expression::Parenthesised(operand) = self.model[inner] {
            inner = operand;
        }
        (&self.model[inner], inner != outer)
    }

    /// A name or a member access. If it is called, `arity` tells a unary operator from a binary one.
    pub(super) fn reference(
        &mut self,
        expression: &'m Expression,
        arity: Option<usize>,
    ) -> Result<()> {
        let name = match *expression {
            Expression::Name(ref name) => {
                return match name.entity() {
                    Some(entity) if !self.goes_by_name(entity, name) => self.external_name(entity),
                    _ => self.unresolved_name(name, arity),
                };
            }
            Expression::Member(object, ref name) => {
                self.list("dt", &[object], "").map(|()| name)?
            }
            Expression::Arrow(pointer, ref name) => {
                self.list("pt", &[pointer], "").map(|()| name)?
            }
            Expression::OwnMember(ref name) => {
                if self.follows(IMPLICIT_THIS_SHOWN) {
                    self.out.push_str("dtdefpT");
                }
                name
            }
            _ => return self.opaque(),
        };
        match name.entity() {
            Some(Designated::Variable(_)) if name.qualifier().is_some() => {
                self.unresolved_name(name, arity)
            }
            Some(entity @ (Designated::Function(_) | Designated::Variable(_)))
                if self.follows(MEMBER_FUNCTIONS_BY_SYMBOL) && !self.goes_by_name(entity, name) =>
            {
                self.external_name(entity)
            }
            _ => self.unresolved_name(name, arity),
        }
    }

    /// Whether a name is shown as written although its entity is known.
    fn goes_by_name(&self, entity: &Designated, written: &IdExpression) -> bool {
        self.follows(MEMBER_FUNCTIONS_BY_SYMBOL)
            && match *entity {
                Designated::Function(id) => {
                    let is_template = self.model[id].name().arguments().is_some();
                    (is_template && self.is_member(id))
                        || ((is_template || written.is_overloaded())
                            && self.follows(RESOLVED_OVERLOADS_BY_NAME))
                }
                Designated::Field(_) => written.qualifier().is_none(),
                _ => false,
            }
    }

    fn is_member(&self, function: FunctionId) -> bool {
        matches!(
            self.model[function].name().scope(),
            Scope::Class(_) | Scope::Dependent(_)
        )
    }

    /// The operator function that g++ has chosen for a call.
    pub(super) fn function_name(&mut self, function: FunctionId) -> Result<()> {
        self.out.push_str("L_Z");
        self.function_encoding(function, Role::Operand)?;
        self.text("E")
    }

    /// `<unresolved-name>`.
    fn unresolved_name(&mut self, name: &'m IdExpression, arity: Option<usize>) -> Result<()> {
        let is_by_type = self.follows(QUALIFIER_IS_TYPE);
        match name.qualifier() {
            Some(qualifier) if !is_by_type => self.unresolved_prefix(qualifier.levels())?,
            Some(qualifier) if let Some(ty) = qualifier.ty() => {
                self.out.push_str("sr");
                self.ty(ty)?;
            }
            _ => {}
        }
        self.base_unresolved_name(name, arity.filter(|_| !is_by_type))?;
        let converted = name
            .template()
            .filter(|_| self.follows(CONCEPT_ARGUMENTS_CONVERTED));
        match converted.and_then(Name::arguments).or(name.arguments()) {
            Some(arguments) => self.template_arguments(arguments),
            None => Ok(()),
        }
    }

    /// `<base-unresolved-name>` without its arguments.
    fn base_unresolved_name(&mut self, name: &'m IdExpression, arity: Option<usize>) -> Result<()> {
        match (name.unqualified(), name.destroyed()) {
            (_, Some(destroyed)) => return self.destructor_name(destroyed),
            (Unqualified::Identifier(identifier), _) => self.source_name(identifier),
            (Unqualified::Operator(operator), _) => {
                self.out.push_str("on");
                self.out
                    .push_str(operator_name(operator, arity.unwrap_or(2))?);
            }
            (&Unqualified::Conversion(ty), _) => {
                self.out.push_str("oncv");
                return self.ty(ty);
            }
            (Unqualified::LiteralOperator(suffix), _) => {
                self.out.push_str(if self.follows(QUALIFIER_IS_TYPE) {
                    "li"
                } else {
                    "onli"
                });
                self.source_name(suffix);
            }
            (other, _) => return Err(Error::new(format!("an expression cannot name {other:?}"))),
        }
        Ok(())
    }

    fn destructor_name(&mut self, destroyed: &'m Qualifier) -> Result<()> {
        let is_complement = self.follows(DESTRUCTOR_IS_COMPLEMENT);
        self.out.push_str(if is_complement { "co" } else { "dn" });
        match destroyed.ty().map(|ty| &self.model[ty]) {
            Some(&Type::Dependent(Dependent::Parameter(position))) if is_complement => {
                self.template_parameter(0, position);
                Ok(())
            }
            _ => destroyed
                .levels()
                .last()
                .map_or(self.opaque(), |level| self.level(level)),
        }
    }

    /// What comes before a `<base-unresolved-name>`.
    fn unresolved_prefix(&mut self, mut levels: &'m [QualifierPart]) -> Result<()> {
        if let [QualifierPart::Global, rest @ ..] = levels {
            self.out.push_str("gs");
            levels = rest;
        }
        let Some((last, earlier)) = levels.split_last() else {
            return Ok(());
        };
        self.out.push_str("sr");
        for level in earlier {
            if let QualifierPart::Type(_) = level {
                self.out.push('N');
            }
            self.level(level)?;
        }
        self.level(last)?;
        self.text(if matches!(last, QualifierPart::Type(_)) {
            ""
        } else {
            "E"
        })
    }

    /// `<unresolved-type>` or `<simple-id>`.
    fn level(&mut self, level: &'m QualifierPart) -> Result<()> {
        let name = match level {
            &QualifierPart::Type(ty) => return self.ty(ty),
            QualifierPart::Name(name) => {
                self.source_name(name.identifier().unwrap_or_default());
                self.abi_tags(name.tags(), &[]);
                name
            }
            QualifierPart::ClassPack => return self.class_pack(0),
            QualifierPart::ClassArgument(name) => {
                let component = self.template_component(name)?;
                self.substitution(component);
                name
            }
            _ => return self.opaque(),
        };
        name.arguments()
            .map_or(Ok(()), |arguments| self.template_arguments(arguments))
    }

    /// A member template of a dependent type, as an argument.
    pub(super) fn member_template(&mut self, name: &'m IdExpression) -> Result<()> {
        let owner = name.qualifier().and_then(Qualifier::ty);
        let Some(owner) = owner.filter(|_| self.follows(QUALIFIER_IS_TYPE)) else {
            return self.unresolved_name(name, None);
        };
        self.out.push('N');
        self.type_as_prefix(owner)?;
        self.base_unresolved_name(name, None)?;
        self.text("E")
    }
}

//! Dependent types and expressions. Parameters have no names, so a template's is shown as `$0` and
//! a function's as `{parm#1}`.

use super::{Describer, ELIDED};
use crate::{
    Dependent, Expression, ExpressionId, Fold, IdExpression, Name, Qualifier, QualifierPart, Query,
    Scope, SubobjectStep,
};

impl Describer<'_> {
    pub(super) fn dependent(self, ty: &Dependent) -> String {
        match *ty {
            Dependent::Parameter(position)
            | Dependent::ParameterPack(position)
            | Dependent::ClassPack(position) => format!("${position}"),
            Dependent::InnerParameter {
                depth, position, ..
            } => format!("${depth}.{position}"),
            Dependent::Expansion(pattern) => self.ty(pattern) + "...",
            Dependent::PackElement(pack, index) => {
                format!("{}...[{}]", self.ty(pack), self.expression(index))
            }
            Dependent::Named(ref name)
            | Dependent::CurrentInstantiation(ref name)
            | Dependent::Deduced(ref name) => self.name(name),
            Dependent::Elaborated(_, ty)
            | Dependent::Alias(_, ty)
            | Dependent::Either { clang: ty, .. }
            | Dependent::Known { meaning: ty, .. } => self.ty(ty),
            Dependent::Array(element, length) => format!("{}[${length}]", self.ty(element)),
            Dependent::ComputedArray(element, length) => {
                format!("{}[{}]", self.ty(element), self.expression(length))
            }
            Dependent::ComputedVector(lane, length) => {
                format!("{} vector[{}]", self.ty(lane), self.expression(length))
            }
            Dependent::ComputedNoexcept(ty, condition) => {
                format!("{} noexcept({})", self.ty(ty), self.expression(condition))
            }
            Dependent::Decltype(operand) => format!("decltype({})", self.expression(operand)),
            Dependent::Auto => "auto".to_owned(),
            Dependent::DecltypeAuto => "decltype(auto)".to_owned(),
            Dependent::Constrained(ty, concept) => {
                format!("{} {}", self.expression(concept), self.ty(ty))
            }
            Dependent::TemplateHead(..) => "template<...> class".to_owned(),
            Dependent::Builtin(ref keyword, None) => keyword.clone(),
            Dependent::Builtin(ref keyword, Some(ty)) => format!("{keyword}({})", self.ty(ty)),
            Dependent::BitInt { is_signed, width } => {
                let sign = if is_signed { "" } else { "unsigned " };
                format!("{sign}_BitInt({})", self.expression(width))
            }
            Dependent::VendorQualified(ref qualifier, ty) => format!("{} {qualifier}", self.ty(ty)),
            Dependent::Opaque => "?".to_owned(),
        }
    }

    pub(super) fn expression(self, id: ExpressionId) -> String {
        (self.descend()).map_or(ELIDED.to_owned(), |it| it.operation(&self.model[id]))
    }

    fn operation(self, expression: &Expression) -> String {
        let one = |id: &ExpressionId| self.expression(*id);
        let list = |ids: &[ExpressionId]| ids.iter().map(one).collect::<Vec<_>>().join(", ");
        match expression {
            Expression::Value(value) => self.argument(value),
            Expression::Nullptr => "nullptr".to_owned(),
            &Expression::Character(ty, value) => self.integer(ty, value),
            Expression::Parameter { position, .. } => format!("{{parm#{}}}", *position as u64 + 1),
            Expression::InnerTemplateParameter(depth, position) => format!("${depth}.{position}"),
            Expression::ClassPack(position) => format!("${position}"),
            Expression::This => "this".to_owned(),
            Expression::Name(name) | Expression::OwnMember(name) => self.id_expression(name),
            Expression::Member(object, name) => one(object) + "." + &self.id_expression(name),
            Expression::Arrow(object, name) => one(object) + "->" + &self.id_expression(name),
            Expression::Parenthesised(operand) => format!("({})", one(operand)),
            Expression::Prefix(operator, operand) => format!("{operator}{}", one(operand)),
            Expression::Postfix(operator, operand) => one(operand) + operator,
            Expression::Binary("[]", left, right) => format!("{}[{}]", one(left), one(right)),
            Expression::Binary(operator, left, right) => {
                format!("{} {operator} {}", one(left), one(right))
            }
            Expression::Conditional(condition, then, otherwise) => {
                format!("{} ? {} : {}", one(condition), one(then), one(otherwise))
            }
            Expression::Overloaded(operator, _, operands) => {
                format!("operator{operator}({})", list(operands))
            }
            Expression::Call(callee, arguments) | Expression::ResolvedCall(callee, arguments) => {
                format!("{}({})", one(callee), list(arguments))
            }
            Expression::DefaultArgument(inner)
            | Expression::Unconverted(inner)
            | Expression::Designated(_, inner)
            | Expression::Evaluated(inner, _) => one(inner),
            Expression::Cast(_, ty, operand) | Expression::Converted(ty, operand) => {
                format!("({}){}", self.ty(*ty), one(operand))
            }
            Expression::Construct(ty, arguments) | Expression::BracedConstruct(ty, arguments) => {
                format!("{}({})", self.ty(*ty), list(arguments))
            }
            Expression::Braced(ty, elements) => {
                let ty = ty.map(|ty| self.ty(ty)).unwrap_or_default();
                format!("{ty}{{{}}}", list(elements))
            }
            Expression::New { ty, array, .. } => format!("new {}", self.ty(array.unwrap_or(*ty))),
            Expression::Delete { operand, .. } => format!("delete {}", one(operand)),
            Expression::Query(query, operand) => {
                format!("{}({})", keyword(*query), self.argument(operand))
            }
            Expression::Trait(keyword, operands) => {
                format!("{keyword}({})", self.arguments(operands))
            }
            Expression::Expansion(pattern) => one(pattern) + "...",
            Expression::Fold(Fold::Left, operator, pattern, _) => {
                format!("(... {operator} {})", one(pattern))
            }
            Expression::Fold(Fold::Right, operator, pattern, _) => {
                format!("({} {operator} ...)", one(pattern))
            }
            Expression::Subobject { whole, path, .. } => {
                let steps = path.iter().map(|step| match step {
                    SubobjectStep::Field(name) | SubobjectStep::UnionMember(name, _) => {
                        format!(".{name}")
                    }
                    SubobjectStep::Element(index) => format!("[{index}]"),
                });
                format!("&{}{}", one(whole), steps.collect::<String>())
            }
            Expression::ConvertedMember { member, .. } => format!("&{}", self.designated(member)),
            _ => ELIDED.to_owned(),
        }
    }

    pub(super) fn id_expression(self, name: &IdExpression) -> String {
        let scope = name.qualifier().map(|it| self.qualifier(it) + "::");
        let last = Name::new(Scope::Global, name.unqualified().clone());
        let last = match (name.destroyed(), name.arguments()) {
            (Some(destroyed), _) => format!("~{}", self.qualifier(destroyed)),
            (_, Some(arguments)) => self.last_part(&last.with_arguments(arguments.to_vec())),
            _ => self.last_part(&last),
        };
        scope.unwrap_or_default() + &last
    }

    fn qualifier(self, qualifier: &Qualifier) -> String {
        let levels = qualifier.levels().iter().map(|level| match level {
            QualifierPart::Global => String::new(),
            QualifierPart::ClassPack => ELIDED.to_owned(),
            &QualifierPart::Type(ty) => self.ty(ty),
            QualifierPart::Name(name) | QualifierPart::ClassArgument(name) => self.last_part(name),
        });
        levels.collect::<Vec<_>>().join("::")
    }
}

fn keyword(query: Query) -> &'static str {
    match query {
        Query::SizeOf => "sizeof",
        Query::SizeOfPack => "sizeof...",
        Query::AlignOf => "alignof",
        Query::PreferredAlignOf => "__alignof__",
        Query::TypeId => "typeid",
        Query::Noexcept => "noexcept",
    }
}

//! The ids that names, types and expressions hold.

use crate::{
    ClassId, Dependent, Designated, Designator, Expression, ExpressionId, FunctionId, IdExpression,
    Initialiser, Name, NamespaceId, Qualifier, QualifierPart, Requirement, Scope, TemplateArgument,
    TemplateParameter, Type, TypeId, Unqualified, VariableId,
};

/// An id that a name holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mention {
    /// A type.
    Type(TypeId),
    /// A class, as a scope.
    Class(ClassId),
    /// A namespace, or the name of an initialised variable or member.
    Namespace(NamespaceId),
    /// A function.
    Function(FunctionId),
    /// A variable.
    Variable(VariableId),
    /// An expression.
    Expression(ExpressionId),
    /// No id, but a part that has no spelling.
    Opaque,
}

type Visit<'v> = &'v mut dyn FnMut(Mention);

/// A part of a name.
trait Part {
    fn mention(&self, visit: Visit<'_>);
}

/// Visits the mentions of each of some parts.
macro_rules! mention {
    ($visit:ident: $($part:expr),*) => {{ $($part.mention($visit);)* }};
}

impl Name {
    /// Calls `visit` with each id that the name holds. It does not look inside what they stand for.
    pub fn for_each_mention(&self, visit: &mut impl FnMut(Mention)) {
        self.mention(visit);
    }
}

impl Dependent {
    /// Calls `visit` with each id that the type holds. It does not look inside what they stand for.
    pub fn for_each_mention(&self, visit: &mut impl FnMut(Mention)) {
        self.mention(visit);
    }
}

impl Type {
    /// The same for any type. The name and the members of a class are not among its parts.
    pub fn for_each_mention(&self, visit: &mut impl FnMut(Mention)) {
        match self {
            Self::Dependent(dependent) => dependent.mention(visit),
            _ => self.for_each_part(|part| visit(Mention::Type(part))),
        }
    }
}

impl Expression {
    /// Calls `visit` with each id that it holds. It does not look inside what they stand for.
    pub fn for_each_mention(&self, visit: &mut impl FnMut(Mention)) {
        self.mention(visit);
    }
}

impl TemplateArgument {
    /// Calls `visit` with each id that it holds. It does not look inside what they stand for.
    pub fn for_each_mention(&self, visit: &mut impl FnMut(Mention)) {
        self.mention(visit);
    }
}

impl Part for TypeId {
    fn mention(&self, visit: Visit<'_>) {
        visit(Mention::Type(*self));
    }
}

impl Part for ExpressionId {
    fn mention(&self, visit: Visit<'_>) {
        visit(Mention::Expression(*self));
    }
}

impl Part for FunctionId {
    fn mention(&self, visit: Visit<'_>) {
        visit(Mention::Function(*self));
    }
}

impl<T: Part> Part for Option<T> {
    fn mention(&self, visit: Visit<'_>) {
        self.iter().for_each(|part| part.mention(visit));
    }
}

impl<T: Part> Part for [T] {
    fn mention(&self, visit: Visit<'_>) {
        self.iter().for_each(|part| part.mention(visit));
    }
}

impl<T: Part + ?Sized> Part for &T {
    fn mention(&self, visit: Visit<'_>) {
        (**self).mention(visit);
    }
}

impl Part for Name {
    fn mention(&self, visit: Visit<'_>) {
        match self.scope {
            Scope::Global => {}
            Scope::Namespace(id) | Scope::Initialiser(id) => visit(Mention::Namespace(id)),
            Scope::Class(id) => visit(Mention::Class(id)),
            Scope::Function(id) | Scope::DefaultArgument(id, _) => visit(Mention::Function(id)),
            Scope::Dependent(ty) => visit(Mention::Type(ty)),
        }
        mention!(visit: self.unqualified, self.written_type, self.arguments());
        if self.particulars.is_some() {
            mention!(visit: self.head_constraint(), self.constraint(), self.conditions());
            self.unsubstituted_type().mention(visit);
            if let Some(class) = self.befriended_by() {
                visit(Mention::Class(class));
            }
        }
    }
}

impl Part for Unqualified {
    fn mention(&self, visit: Visit<'_>) {
        match self {
            Self::Closure(parameters, signature) => mention!(visit: parameters, signature),
            Self::Conversion(ty) => ty.mention(visit),
            Self::ParameterObject(value) => value.mention(visit),
            _ => {}
        }
    }
}

impl Part for TemplateArgument {
    fn mention(&self, visit: Visit<'_>) {
        match self {
            Self::Type(ty)
            | Self::Integer(ty, _)
            | Self::WideInteger(ty, _)
            | Self::Float(ty, _)
            | Self::Null(ty) => {
                ty.mention(visit);
            }
            Self::Template(name) => name.mention(visit),
            Self::MemberTemplate(name) => name.mention(visit),
            Self::TemplateExpansion(pattern) => pattern.mention(visit),
            Self::Braced(ty, parts) => mention!(visit: ty, parts),
            Self::Address(target) | Self::Reference(target) => target.mention(visit),
            Self::Pack(parts) => parts.mention(visit),
            Self::Parameter(_) | Self::ParameterExpansion(_) => {}
            Self::Expression(expression) => expression.mention(visit),
            Self::Declared(parameter, argument) | Self::Matching(parameter, argument) => {
                mention!(visit: parameter, argument)
            }
            Self::Opaque => visit(Mention::Opaque),
        }
    }
}

impl Part for Designated {
    fn mention(&self, visit: Visit<'_>) {
        match self {
            &Self::Function(id) => visit(Mention::Function(id)),
            &Self::Variable(id) => visit(Mention::Variable(id)),
            Self::Field(name) => name.mention(visit),
        }
    }
}

impl Part for TemplateParameter {
    fn mention(&self, visit: Visit<'_>) {
        match self {
            Self::Type | Self::TypePack => {}
            Self::Value(ty) | Self::ValuePack(ty) | Self::Template(ty) | Self::TemplatePack(ty) => {
                ty.mention(visit);
            }
            Self::Constrained(concept) | Self::ConstrainedPack(concept) => concept.mention(visit),
        }
    }
}

impl Part for Dependent {
    fn mention(&self, visit: Visit<'_>) {
        match self {
            Self::Expansion(ty)
            | Self::Array(ty, _)
            | Self::Elaborated(_, ty)
            | Self::VendorQualified(_, ty) => ty.mention(visit),
            Self::PackElement(ty, expression)
            | Self::ComputedArray(ty, expression)
            | Self::ComputedVector(ty, expression)
            | Self::ComputedNoexcept(ty, expression)
            | Self::Constrained(ty, expression) => mention!(visit: ty, expression),
            Self::Named(name) | Self::CurrentInstantiation(name) | Self::Deduced(name) => {
                name.mention(visit);
            }
            Self::Decltype(expression)
            | Self::BitInt {
                width: expression, ..
            } => expression.mention(visit),
            Self::TemplateHead(parameters, constraint) => mention!(visit: parameters, constraint),
            Self::Known {
                written, meaning, ..
            } => mention!(visit: written, meaning),
            Self::Either { clang, gcc } => mention!(visit: clang, gcc),
            Self::Alias(name, meaning) => mention!(visit: name, meaning),
            Self::Builtin(_, operand) => operand.mention(visit),
            Self::Opaque => visit(Mention::Opaque),
            Self::Parameter(_)
            | Self::ParameterPack(_)
            | Self::InnerParameter { .. }
            | Self::ClassPack(_)
            | Self::Auto
            | Self::DecltypeAuto => {}
        }
    }
}

impl Part for Expression {
    fn mention(&self, visit: Visit<'_>) {
        match self {
            Self::Nullptr | Self::This | Self::InnerTemplateParameter(..) | Self::ClassPack(_) => {}
            Self::Value(value) | Self::Query(_, value) => value.mention(visit),
            Self::Character(ty, _)
            | Self::String(ty, _)
            | Self::Lambda(ty)
            | Self::NoValue(ty)
            | Self::Parameter { ty, .. } => ty.mention(visit),
            Self::Name(name) | Self::OwnMember(name) => name.mention(visit),
            Self::Member(object, name) | Self::Arrow(object, name) => mention!(visit: object, name),
            Self::Parenthesised(operand)
            | Self::Prefix(_, operand)
            | Self::Postfix(_, operand)
            | Self::DefaultArgument(operand)
            | Self::Unconverted(operand)
            | Self::Delete { operand, .. }
            | Self::Expansion(operand) => operand.mention(visit),
            Self::Binary(_, left, right)
            | Self::Evaluated(left, right)
            | Self::PackElement(left, right) => mention!(visit: left, right),
            Self::Conditional(condition, then, otherwise) => {
                mention!(visit: condition, then, otherwise);
            }
            Self::Overloaded(_, function, operands) => mention!(visit: function, operands),
            Self::Call(callee, arguments) | Self::ResolvedCall(callee, arguments) => {
                mention!(visit: callee, arguments);
            }
            Self::Imaginary(ty, operand)
            | Self::Cast(_, ty, operand)
            | Self::Converted(ty, operand)
            | Self::Subobject {
                ty, whole: operand, ..
            } => mention!(visit: ty, operand),
            Self::Construct(ty, arguments) | Self::BracedConstruct(ty, arguments) => {
                mention!(visit: ty, arguments)
            }
            Self::Braced(ty, elements) => mention!(visit: ty, elements),
            Self::Designated(designator, value) => mention!(visit: designator, value),
            Self::New {
                placement,
                ty,
                array,
                initialiser,
                ..
            } => mention!(visit: placement, ty, array, initialiser),
            Self::Throw(operand) => operand.mention(visit),
            Self::Trait(_, operands) => operands.mention(visit),
            Self::Fold(_, _, pattern, initial) => mention!(visit: pattern, initial),
            Self::Requires(parameters, requirements) => {
                mention!(visit: parameters.as_deref(), requirements);
            }
            Self::ConvertedMember { ty, member, .. } => mention!(visit: ty, member),
        }
    }
}

impl Part for Designator {
    fn mention(&self, visit: Visit<'_>) {
        match self {
            Self::Field(_) | Self::ActiveMember(_) => {}
            Self::Index(index) => index.mention(visit),
            Self::Range(first, last) => mention!(visit: first, last),
        }
    }
}

impl Part for Initialiser {
    fn mention(&self, visit: Visit<'_>) {
        if let Self::Parenthesised(parts) | Self::Braced(parts) = self {
            parts.mention(visit);
        }
    }
}

impl Part for Requirement {
    fn mention(&self, visit: Visit<'_>) {
        match self {
            Self::Expression {
                expression, result, ..
            } => mention!(visit: expression, result),
            Self::Type(ty) => ty.mention(visit),
            Self::Nested(condition) => condition.mention(visit),
        }
    }
}

impl Part for IdExpression {
    fn mention(&self, visit: Visit<'_>) {
        mention!(visit: self.qualifier(), self.unqualified(), self.destroyed(), self.arguments());
        mention!(visit: self.entity(), self.template());
    }
}

impl Part for Qualifier {
    fn mention(&self, visit: Visit<'_>) {
        for level in self.levels() {
            match level {
                QualifierPart::Global | QualifierPart::ClassPack => {}
                QualifierPart::Type(ty) => ty.mention(visit),
                QualifierPart::Name(name) | QualifierPart::ClassArgument(name) => {
                    name.mention(visit)
                }
            }
        }
        self.ty().mention(visit);
    }
}

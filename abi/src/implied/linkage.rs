//! The linkage that a name implies ([basic.link]).
//!
//! The parts of a type or a name are in the model before it is, so one look at its direct parts
//! decides.

use std::ops::BitOr;

use crate::{
    ExpressionId, Function, FunctionId, Implementation, Inlining, Linkage, Mention, Model, Name,
    NamespaceId, Scope, Symbol, Type, TypeId, Unqualified, Variable,
};

/// What a type or a name holds, however deeply.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reach {
    /// Something that no other object can name.
    is_internal: bool,
    /// A part that the model cannot describe, in which two names may differ.
    is_opaque: bool,
    is_dependent: bool,
}

impl BitOr for Reach {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self {
            is_internal: self.is_internal || other.is_internal,
            is_opaque: self.is_opaque || other.is_opaque,
            is_dependent: self.is_dependent || other.is_dependent,
        }
    }
}

impl Reach {
    fn of(linkage: Linkage) -> Self {
        Self {
            is_internal: linkage == Linkage::Internal,
            ..Self::default()
        }
    }
}

impl Model {
    pub(crate) fn record_reach(&mut self, id: TypeId) {
        let mut reach = Reach::default();
        match self[id] {
            Type::Class(class) => reach = Reach::of(self[class].linkage()),
            Type::Enum(id) => reach = Reach::of(self[id].linkage()),
            Type::Dependent(ref dependent) => {
                reach.is_dependent = true;
                dependent.for_each_mention(&mut |part| reach = reach | self.reach(part));
            }
            ref ty => ty.for_each_part(|part| reach = reach | self.reach(Mention::Type(part))),
        }
        self.implied.types.insert(id, reach);
    }

    pub(crate) fn record_expression_reach(&mut self, id: ExpressionId) {
        let mut reach = Reach::default();
        self[id].for_each_mention(&mut |part| reach = reach | self.reach(part));
        self.implied.expressions.insert(id, reach);
    }

    pub(crate) fn record_namespace_reach(&mut self, id: NamespaceId) {
        let reach = self.name_reach(&self[id]);
        self.implied.namespaces.insert(id, reach);
    }

    fn reach(&self, part: Mention) -> Reach {
        match part {
            Mention::Type(ty) => self.implied.types.get(&ty).copied().unwrap_or_default(),
            Mention::Class(id) => Reach::of(self[id].linkage()),
            Mention::Namespace(id) => self.implied.namespaces[&id],
            Mention::Function(id) => Reach::of(self[id].linkage()),
            Mention::Variable(id) => Reach::of(self[id].linkage()),
            Mention::Expression(id) => self.implied.expressions[&id],
            Mention::Opaque => Reach {
                is_opaque: true,
                ..Reach::default()
            },
        }
    }

    fn name_reach(&self, name: &Name) -> Reach {
        let mut reach = Reach {
            is_internal: name.is_static() || *name.unqualified() == Unqualified::AnonymousNamespace,
            ..Reach::default()
        };
        name.for_each_mention(&mut |part| reach = reach | self.reach(part));
        reach
    }

    pub(crate) fn is_opaque(&self, name: &Name) -> bool {
        self.name_reach(name).is_opaque
    }

    pub(crate) fn is_dependent(&self, ty: TypeId) -> bool {
        self.reach(Mention::Type(ty)).is_dependent
    }

    /// The innermost function whose body holds a name.
    pub(crate) fn local_to(&self, name: &Name) -> Option<FunctionId> {
        let mut names = std::iter::successors(Some(name), |name| self.enclosing(name));
        let first =
            names.find(|it| matches!(it.scope(), Scope::Function(_) | Scope::DefaultArgument(..)));
        match first?.scope() {
            Scope::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The linkage that a name forces on an entity, whose type is made from `parts`.
    fn linkage_of_name(&self, name: &Name, parts: &[TypeId]) -> Option<Linkage> {
        let is_internal = |&ty: &TypeId| self.reach(Mention::Type(ty)).is_internal;
        if self.name_reach(name).is_internal || parts.iter().any(is_internal) {
            return Some(Linkage::Internal);
        }
        Some(match self[self.local_to(name)?].linkage() {
            Linkage::External | Linkage::Internal | Linkage::Weak => Linkage::Internal,
            _ => Linkage::Vague,
        })
    }

    pub(crate) fn type_linkage(&self, name: &Name, stated: Linkage) -> Linkage {
        settle(Some(stated), self.linkage_of_name(name, &[]), stated)
    }

    pub(crate) fn function_linkage(&self, function: &Function) -> Linkage {
        let name = function.name();
        let forced = match function.symbol() {
            Symbol::Plain(_) => name.is_static().then_some(Linkage::Internal),
            _ => self.linkage_of_name(name, self.type_of(function).parameters()),
        };
        let plain = match (function.implementation(), function.inlining()) {
            (Implementation::Defaulted, _) => Linkage::Vague,
            // Other objects may define it too, or may count on this one.
            (_, Inlining::Hint) => Linkage::Instantiated,
            _ => Linkage::External,
        };
        settle(function.linkage.stated, forced, plain)
    }

    pub(crate) fn variable_linkage(&self, variable: &Variable) -> Linkage {
        let name = variable.name();
        let forced = match (variable.symbol(), variable.extended_by()) {
            (Symbol::Plain(_), _) => name.is_static().then_some(Linkage::Internal),
            // Other objects know a temporary only if they see the initialiser that makes it.
            (_, Some((owner, _))) => Some(match self[owner].linkage() {
                Linkage::External | Linkage::Internal | Linkage::Weak => Linkage::Internal,
                _ => Linkage::Vague,
            }),
            _ => self.linkage_of_name(name, &[variable.ty()]),
        };
        settle(variable.linkage.stated, forced, Linkage::External)
    }
}

fn settle(stated: Option<Linkage>, forced: Option<Linkage>, plain: Linkage) -> Linkage {
    match (stated, forced) {
        // To be inline or a template's instance does not make a thing known to other objects.
        (Some(Linkage::Vague | Linkage::Instantiated), Some(Linkage::Internal)) => {
            Linkage::Internal
        }
        _ => stated.or(forced).unwrap_or(plain),
    }
}

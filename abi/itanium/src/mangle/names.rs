//! Names and their scopes (sections 5.1.2, 5.1.5.1 and 5.1.7).

use cxxlift_abi::{
    Dependent, Error, FunctionId, FunctionKind, Name, NamespaceId, Qualifiers, Result, Scope,
    TemplateArgument, Type, TypeId, Unqualified,
};

use super::Mangler;
use super::encoding::Role;
use super::operators::operator_name;
use super::substitution::{Component, is_std};
use crate::dialect::names::{
    ALIAS_NAMES_SCOPE, ANONYMOUS_UNION_IS_STATIC, CONSTRAINTS_HIDDEN, CURRENT_INSTANTIATION_BARE,
    FRIEND_TEMPLATES_OUTSIDE_CLASS, INHERITED_BASE_IS_TYPE, INITIALISER_NOT_SUBSTITUTED,
    LOCAL_MEMBER_CLOSURE_NOT_LOCAL, NESTED_HEADS_HIDDEN, STATIC_IN_UNNAMED_NAMESPACE,
    TAGS_FOLLOW_SCOPES, TAGS_OF_DEFINITION_ONLY, TEMPLATE_INITIALISER_UNMARKED,
    UNNAMED_NAMESPACE_IS_STATIC, UNSCOPED_TEMPLATES_PLAIN, UNSCOPED_TEMPLATES_UNTAGGED,
};

/// A name, and what its mangling takes from the entity that bears it.
#[derive(Clone, Copy)]
pub(super) struct Named<'m, 't> {
    pub(super) name: &'m Name,
    pub(super) arguments: Option<&'m [TemplateArgument]>,
    pub(super) function: Option<(FunctionId, Role)>,
    /// The tags that the entity takes from its type.
    pub(super) implicit_tags: &'t [&'m str],
    /// Whether it is the name of the function or variable whose encoding this is.
    pub(super) is_object_or_function: bool,
    /// A function around it is written as one more part of the prefix.
    pub(super) has_function_in_prefix: bool,
}

impl<'m> From<&'m Name> for Named<'m, '_> {
    fn from(name: &'m Name) -> Self {
        Self {
            name,
            arguments: name.arguments(),
            function: None,
            implicit_tags: &[],
            is_object_or_function: false,
            has_function_in_prefix: false,
        }
    }
}

impl<'m> Named<'m, '_> {
    /// The name of one of its scopes.
    fn scope(self, name: &'m Name) -> Self {
        Self {
            has_function_in_prefix: self.has_function_in_prefix,
            ..name.into()
        }
    }
}

impl<'m> Mangler<'m> {
    /// `<name>`.
    pub(super) fn name(&mut self, named: Named<'m, '_>) -> Result<()> {
        if let Scope::Initialiser(_) = self.scope_of(named.name)
            && self.follows(LOCAL_MEMBER_CLOSURE_NOT_LOCAL)
        {
            return self.nested_name(Named {
                has_function_in_prefix: true,
                ..named
            });
        }
        let outermost = self.outermost_below_function(named.name);
        match self.scope_of(outermost) {
            Scope::Function(function) => self.enclosing_function(function)?,
            Scope::DefaultArgument(function, from_last) => {
                self.enclosing_function(function)?;
                self.out.push('d');
                self.ordinal(from_last);
            }
            _ => return self.unscoped_or_nested_name(named),
        }
        self.unscoped_or_nested_name(named)?;
        let is_numbered = matches!(
            outermost.unqualified(),
            Unqualified::Closure(..) | Unqualified::UnnamedType
        );
        match self.count_before(outermost).checked_sub(1) {
            Some(number @ ..10) if !is_numbered => self.display(format_args!("_{number}")),
            Some(number) if !is_numbered => self.display(format_args!("__{number}_")),
            _ => {}
        }
        Ok(())
    }

    /// The scope that a name is mangled in.
    pub(super) fn scope_of(&self, name: &Name) -> Scope {
        match (name.scope(), name.befriended_by()) {
            (scope, Some(_))
                if name.arguments().is_some() && self.follows(FRIEND_TEMPLATES_OUTSIDE_CLASS) =>
            {
                scope
            }
            (_, Some(class)) if !self.follows(CONSTRAINTS_HIDDEN) => Scope::Class(class),
            (Scope::Initialiser(owner), _)
                if self
                    .private_number(name)
                    .or(self.number_in_class(name))
                    .is_some() =>
            {
                self.model[owner].scope()
            }
            (scope, _) => scope,
        }
    }

    /// The name, or the class around it, that lies directly in a function or a namespace.
    fn outermost_below_function(&self, mut name: &'m Name) -> &'m Name {
        loop {
            name = match self.scope_of(name) {
                Scope::Class(class) => self.model[class].name(),
                Scope::Initialiser(member) => &self.model[member],
                _ => return name,
            };
        }
    }

    /// The start of a `<local-name>`.
    fn enclosing_function(&mut self, function: FunctionId) -> Result<()> {
        self.out.push('Z');
        let mark = self.tags.mark();
        self.nested(|mangler| mangler.function_encoding(function, Role::Scope))?;
        self.tags.forget_unwritten_since(mark);
        self.text("E")
    }

    fn unscoped_or_nested_name(&mut self, named: Named<'m, '_>) -> Result<()> {
        match self.scope_of(named.name) {
            _ if named.name.befriended_by().is_some() && !self.follows(CONSTRAINTS_HIDDEN) => {
                self.nested_name(named)
            }
            Scope::Global | Scope::Function(_) | Scope::DefaultArgument(..) => {
                self.path(named, true)
            }
            scope if is_std(self.model, scope) => self.path(named, true),
            _ => self.nested_name(named),
        }
    }

    /// `<nested-name>`.
    fn nested_name(&mut self, mut named: Named<'m, '_>) -> Result<()> {
        self.out.push('N');
        if let Some((function, _)) = named.function {
            let signature = self.model.signature_of(function);
            // `__restrict` on `this` does not take part in overloading.
            for qualifier in [Qualifiers::VOLATILE, Qualifiers::CONST] {
                if signature.qualifiers().contains(qualifier) {
                    self.qualifiers(qualifier);
                }
            }
            self.ref_qualifier(signature.ref_qualifier());
        }
        if named.name.has_explicit_object() {
            self.out.push('H');
        }
        // Clang gives implicit tags only to those templates whose names are not nested.
        if named.arguments.is_some() && !self.follows(TAGS_FOLLOW_SCOPES) {
            named.implicit_tags = &[];
        }
        self.path(named, !self.follows(NESTED_HEADS_HIDDEN))?;
        self.text("E")
    }

    /// The scopes of a name, its last part and its template arguments.
    fn path(&mut self, named: Named<'m, '_>, shows_head: bool) -> Result<()> {
        let inherited = (named.function)
            .filter(|_| self.follows(INHERITED_BASE_IS_TYPE))
            .and_then(|(function, _)| self.inherited_arguments(function));
        match inherited.or(named.arguments) {
            Some(arguments) if !shows_head => {
                self.template_prefix(named)?;
                self.undeclared_arguments(arguments)
            }
            Some(arguments) => {
                self.template_prefix(named)?;
                self.constrained_arguments(
                    arguments,
                    named
                        .name
                        .head_constraint()
                        .filter(|_| named.function.is_some()),
                )
            }
            None => self.scoped_name(named),
        }
    }

    /// `<template-prefix>`.
    pub(super) fn template_prefix(&mut self, named: Named<'m, '_>) -> Result<()> {
        let component = self.template_component(named.name)?;
        self.substitutable(component, |mangler| mangler.scoped_name(named))
    }

    fn scoped_name(&mut self, named: Named<'m, '_>) -> Result<()> {
        self.prefix(named)?;
        self.bare_name(named)?;
        let is_unscoped = self.is_unscoped_template(named);
        let is_untagged = (is_unscoped && self.follows(UNSCOPED_TEMPLATES_UNTAGGED))
            || (named.name.has_tags_on_declaration_only() && self.follows(TAGS_OF_DEFINITION_ONLY));
        let is_plain = is_unscoped && self.follows(UNSCOPED_TEMPLATES_PLAIN);
        self.abi_tags(
            if is_untagged { &[] } else { named.name.tags() },
            if is_plain { &[] } else { named.implicit_tags },
        );
        Ok(())
    }

    /// The `<prefix>` of a name. It stops at a function, which [`Self::name`] has written.
    fn prefix(&mut self, named: Named<'m, '_>) -> Result<()> {
        let (model, scope) = (self.model, self.scope_of(named.name));
        let (component, outer) = match scope {
            Scope::Namespace(_) if is_std(model, scope) => return self.text("St"),
            Scope::Namespace(id) => {
                self.tags.note_namespace(&model[id]);
                return self.substitutable(Component::Scope(scope), |mangler| {
                    mangler.prefix((&model[id]).into())?;
                    mangler.bare_name((&model[id]).into())
                });
            }
            Scope::Initialiser(id) => {
                let owner = Named {
                    is_object_or_function: model[id].arguments().is_none(),
                    ..named.scope(&model[id])
                };
                return self.initialiser_prefix(id, owner);
            }
            Scope::Class(id) => (Component::Type(id.ty()), named.scope(model[id].name())),
            Scope::Dependent(ty) => return self.type_as_prefix(ty),
            Scope::Function(id) if named.has_function_in_prefix => {
                let function = Some((id, Role::Scope));
                let outer = named.scope(model[id].name());
                (Component::Scope(scope), Named { function, ..outer })
            }
            _ => return Ok(()),
        };
        self.substitutable(component, |mangler| mangler.path(outer, true))
    }

    /// `<closure-prefix>`.
    fn initialiser_prefix(&mut self, id: NamespaceId, owner: Named<'m, '_>) -> Result<()> {
        let is_template = owner.arguments.is_some();
        let write = |mangler: &mut Self| {
            mangler.path(owner, true)?;
            match is_template && mangler.follows(TEMPLATE_INITIALISER_UNMARKED) {
                true => Ok(()),
                false => mangler.text("M"),
            }
        };
        match !is_template && self.follows(INITIALISER_NOT_SUBSTITUTED) {
            true => self.nested(write),
            false => self.substitutable(Component::Scope(Scope::Initialiser(id)), write),
        }
    }

    pub(super) fn type_as_prefix(&mut self, ty: TypeId) -> Result<()> {
        let named: Named<'m, '_> = match &self.model[ty] {
            Type::Dependent(Dependent::CurrentInstantiation(name))
                if self.follows(CURRENT_INSTANTIATION_BARE) =>
            {
                Named {
                    arguments: None,
                    ..(&**name).into()
                }
            }
            Type::Dependent(Dependent::Named(name) | Dependent::CurrentInstantiation(name)) => {
                (&**name).into()
            }
            &Type::Class(id) => self.model[id].name().into(),
            &Type::Enum(id) => self.model[id].name().into(),
            &Type::Dependent(Dependent::Alias(ref alias, meaning)) => {
                return self.alias_as_prefix(alias, meaning);
            }
            _ => return self.ty(ty),
        };
        let component = Component::Type(self.representative(ty)?);
        self.substitutable(component, |mangler| {
            match mangler.integer_sequence(named.name) {
                Some(sequence) => mangler.integer_pack(sequence),
                None => mangler.path(named, true),
            }
        })
    }

    /// The name of an alias, with the arguments of what it stands for, and substituted as that.
    fn alias_as_prefix(&mut self, alias: &'m Name, meaning: TypeId) -> Result<()> {
        let is_shown = self.follows(ALIAS_NAMES_SCOPE) && !self.substitutions.is_keying();
        let name = match &self.model[meaning] {
            Type::Dependent(Dependent::Named(name)) if is_shown && name.identifier().is_some() => {
                name
            }
            _ => return self.type_as_prefix(meaning),
        };
        let component = Component::Type(self.representative(meaning)?);
        self.substitutable(component, |mangler| {
            let Some(arguments) = name.arguments() else {
                return mangler.scoped_name(alias.into());
            };
            let is_member = matches!(name.scope(), Scope::Dependent(_));
            let template = mangler.template_component(if is_member { alias } else { name })?;
            mangler.substitutable(template, |mangler| mangler.scoped_name(alias.into()))?;
            mangler.template_arguments(arguments)
        })
    }

    /// Whether the identifier of a name has the `L` of internal linkage.
    fn is_marked_static(&self, named: Named<'m, '_>) -> bool {
        let name = named.name;
        let may_be_marked = name.is_static()
            || (named.is_object_or_function && self.follows(UNNAMED_NAMESPACE_IS_STATIC));
        if !may_be_marked
            || (self.is_unscoped_template(named) && self.follows(UNSCOPED_TEMPLATES_PLAIN))
        {
            return false;
        }
        let outer = |name: &&'m Name| match name.scope() {
            Scope::Namespace(id) => Some(&self.model[id]),
            _ => None,
        };
        let mut namespaces = std::iter::successors(Some(name), outer);
        match namespaces.any(|it| *it.unqualified() == Unqualified::AnonymousNamespace) {
            true => self.follows(STATIC_IN_UNNAMED_NAMESPACE),
            false => name.is_static(),
        }
    }

    fn is_unscoped_template(&self, named: Named<'m, '_>) -> bool {
        let scope = self.scope_of(named.name);
        named.is_object_or_function
            && named.arguments.is_some()
            && (scope == Scope::Global || is_std(self.model, scope))
    }

    /// `<unqualified-name>` without its tags.
    fn bare_name(&mut self, named: Named<'m, '_>) -> Result<()> {
        let name = named.name;
        if name.befriended_by().is_some() && !self.follows(CONSTRAINTS_HIDDEN) {
            self.out.push('F');
        }
        match (name.unqualified(), named.function) {
            (Unqualified::Identifier(identifier), _) => {
                if self.is_marked_static(named) {
                    self.out.push('L');
                }
                self.source_name(self.renamed_invoker(name).unwrap_or(identifier));
            }
            (Unqualified::AnonymousUnion(identifier), _) => {
                if name.is_static() && self.follows(ANONYMOUS_UNION_IS_STATIC) {
                    self.out.push('L');
                }
                self.source_name(identifier);
            }
            (Unqualified::Constructor, Some((function, role))) => {
                return self.constructor_name(function, role);
            }
            (Unqualified::Destructor, Some((_, role))) => {
                self.out.push('D');
                self.out.push(self.variant_digit(role));
            }
            (Unqualified::Operator(spelling), Some((function, _))) => {
                let this = usize::from(self.model[function].kind() != FunctionKind::Free);
                let operands = this + self.written_signature(function).parameters().len();
                self.out.push_str(operator_name(spelling, operands)?);
            }
            (&Unqualified::Conversion(ty), _) => {
                self.out.push_str("cv");
                return self.ty(ty);
            }
            (Unqualified::LiteralOperator(suffix), _) => {
                self.out.push_str("li");
                self.source_name(suffix);
            }
            (Unqualified::AnonymousNamespace, _) => self.source_name("_GLOBAL__N_1"),
            (Unqualified::UnnamedType | Unqualified::Closure(..), _) => {
                return self.unnamed_type_name(name);
            }
            (Unqualified::Bindings(identifiers), _) => {
                self.out.push_str("DC");
                for identifier in identifiers {
                    self.source_name(identifier);
                }
                self.out.push('E');
            }
            (&Unqualified::TemplateParameter(position), _) => self.template_parameter(0, position),
            (&Unqualified::InnerTemplateParameter(depth, position), _) => {
                self.template_parameter(depth, position);
            }
            (Unqualified::ParameterObject(value), _) => {
                self.out.push_str("TA");
                return self.template_argument(value);
            }
            _ => {
                let name = self.model.describe_name(name);
                return Err(Error::new(format!("only a function can be named '{name}'")));
            }
        }
        Ok(())
    }

    /// `<ctor-dtor-name>` of a constructor (section 5.1.4.3).
    fn constructor_name(&mut self, id: FunctionId, role: Role) -> Result<()> {
        let model = self.model;
        let inherited = model[id].inherited_constructor().map(|id| &model[id]);
        self.out
            .push_str(if inherited.is_some() { "CI" } else { "C" });
        self.out.push(self.variant_digit(role));
        let Some((inherited, base)) = inherited.and_then(|it| Some((it, it.kind().class()?)))
        else {
            return Ok(());
        };
        if self.follows(INHERITED_BASE_IS_TYPE) {
            return self.ty(base.ty());
        }
        self.name(model[base].name().into())?;
        match inherited.name().arguments() {
            Some(arguments) => {
                self.constrained_arguments(arguments, inherited.name().head_constraint())
            }
            None => Ok(()),
        }
    }
}

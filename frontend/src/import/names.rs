//! The names of declarations.

use cxxlift_abi::{Dialect, Name, NamespaceId, ObjectSize, Result, Scope, Unqualified};
use cxxlift_clang_bridge::{Decl, DeclKind, Enclosing, Form, LastName, Parts, View};
use cxxlift_itanium::Rule;
use cxxlift_lowering::Module;

use super::Importer;
use super::written::{Reader, unmangleable};

impl<'a> Importer<'a> {
    /// The name of an entity that the program uses.
    pub(super) fn name(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Name> {
        self.judge(decl.attributes())?;
        self.mentioned_name(module, decl)
    }

    /// The name of any entity, even one that we could not compile.
    pub(super) fn mentioned_name(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Name> {
        let decl = decl.canonical();
        let naming = self.mangler.naming(decl);
        let scope = self.scope(module, naming.scope)?;
        let gcc = match !naming.is_instantiated
            && Rule::VARIABLE_TEMPLATES_UNRESOLVED
                .holds(module.model().target().with_dialect(Dialect::Gcc))
        {
            true => View::GccKeepingVariableTemplates,
            false => View::Gcc,
        };
        let mut name = Name::new(scope, self.unqualified(module, naming.last, gcc)?)
            .with_tags(naming.tags)
            .with_occurrence(naming.occurrence)
            .with_static(naming.is_static)
            .with_explicit_object(naming.has_explicit_object);
        if let Some(parts) = naming.arguments {
            name = name.with_arguments(Reader::new(self, module, parts).arguments()?);
        }
        if let Some(written) = naming.written_type {
            name = name.with_written_type(self.signature_in_name(module, written, gcc)?);
            if self.has_met_class_pack
                && self.has_class_pack(module.model(), &name)
                && let Some(original) = self.mangler.unsubstituted_type(decl)
            {
                name = name.with_unsubstituted_type(self.signature_in_name(module, original, gcc)?);
            }
        }
        if naming.ordinal != naming.occurrence || naming.private_number.is_some() {
            name = (name.with_ordinal(naming.ordinal)).with_private_number(naming.private_number);
        }
        if self.namesakes.contains(&decl) {
            name = name.with_dialect(Dialect::Clang);
        }
        self.with_particulars(module, name, naming.particulars)
    }

    fn with_particulars(
        &mut self,
        module: &mut Module,
        mut name: Name,
        parts: Parts<'a>,
    ) -> Result<Name> {
        let (mut conditions, mut sizes) = (Vec::new(), Vec::new());
        for part in parts {
            let expression = part
                .expr()
                .map(|expr| self.expression_in_name(module, expr));
            let (expression, kind) = (expression.transpose()?, part.number() as u8);
            match (part.form(), part.decl()) {
                (Form::HeadConstraint, _) => name = name.with_head_constraint(expression),
                (Form::Constraint, _) => name = name.with_constraint(expression),
                (Form::NumberInClass, _) => name = name.with_number_in_class(part.number() as u32),
                (Form::TagsOnDeclarationOnly, _) => name = name.with_tags_on_declaration_only(true),
                (Form::GuardBeforeDeduction, _) => name = name.with_guard_before_deduction(true),
                (Form::Condition, _) => conditions.extend(expression),
                (Form::Friend, Some(class)) => {
                    name = name.with_befriended_by(self.declare_class(module, class)?);
                }
                (Form::ObjectSize, _) if part.is_flagged() => sizes.push(ObjectSize::Dynamic(kind)),
                (Form::ObjectSize, _) => sizes.push(ObjectSize::Static(kind)),
                _ => sizes.push(ObjectSize::None),
            }
        }
        Ok(match conditions.is_empty() && sizes.is_empty() {
            true => name,
            false => name.with_conditions(conditions).with_object_sizes(sizes),
        })
    }

    pub(super) fn scope(&mut self, module: &mut Module, scope: Enclosing<'a>) -> Result<Scope> {
        Ok(match scope {
            Enclosing::Global => Scope::Global,
            Enclosing::Declared(parent) => match parent.kind() {
                DeclKind::Class => Scope::Class(self.declare_class(module, parent)?),
                // A parameter list of C may declare a type, which the function's own type then needs.
                DeclKind::Function
                    if module.model().target().is_c()
                        && self.declaring.contains_key(&parent.canonical()) =>
                {
                    Scope::Global
                }
                DeclKind::Function => Scope::Function(self.function_in_name(module, parent)?),
                _ => Scope::Namespace(self.namespace(module, parent)?),
            },
            Enclosing::Pattern(parent) if parent.kind() == DeclKind::Function => {
                Scope::Function(self.mentioned_function(module, parent)?)
            }
            Enclosing::Pattern(parent) => {
                let ty = parent.declared_type(self.unit).ok_or_else(unmangleable)?;
                Scope::Dependent(self.type_in_name(module, ty)?)
            }
            Enclosing::DefaultArgument(function, from_last) => {
                Scope::DefaultArgument(self.function_in_name(module, function)?, from_last)
            }
            Enclosing::Initialiser(owner) => Scope::Initialiser(self.namespace(module, owner)?),
        })
    }

    pub(super) fn namespace(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<NamespaceId> {
        if let Some(&id) = self.namespaces.get(&decl) {
            return Ok(id);
        }
        let name = self.name(module, decl)?;
        let id = module.model_mut().namespace(name)?;
        self.namespaces.insert(decl, id);
        Ok(id)
    }

    fn unqualified(
        &mut self,
        module: &mut Module,
        last: LastName<'a>,
        gcc: View,
    ) -> Result<Unqualified> {
        Ok(match last {
            LastName::Identifier(identifier) => identifier.into(),
            LastName::Constructor => Unqualified::Constructor,
            LastName::Destructor => Unqualified::Destructor,
            LastName::Operator(spelling) => Unqualified::Operator(spelling),
            LastName::Conversion(ty) => Unqualified::Conversion(self.type_in_name(module, ty)?),
            LastName::LiteralOperator(suffix) => Unqualified::LiteralOperator(suffix.to_owned()),
            LastName::AnonymousNamespace => Unqualified::AnonymousNamespace,
            LastName::Unnamed => Unqualified::UnnamedType,
            LastName::AnonymousUnion(member) => Unqualified::AnonymousUnion(member.to_owned()),
            LastName::ParameterObject(value) => {
                Unqualified::ParameterObject(Reader::new(self, module, value).argument()?.into())
            }
            LastName::Bindings(identifiers) => Unqualified::Bindings(identifiers.into()),
            LastName::Closure(parameters, signature) => Unqualified::Closure(
                Reader::new(self, module, parameters).parameters()?.into(),
                self.signature_in_name(module, signature, gcc)?,
            ),
        })
    }
}

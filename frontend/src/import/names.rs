//! Names, and which of them our mangler can spell.
//!
//! A part that the model cannot describe is opaque, and so is whatever mentions it. Parts are
//! imported before the whole, so one look at a name's direct parts decides.

use cxxlift_abi::{
    Dependent, Designated, FunctionType, Mention, Model, Name, NamespaceId, Result, Scope,
    TemplateArgument, TemplateParameter, Type, TypeId, Unqualified,
};
use cxxlift_clang_bridge::{
    Argument, Decl, DeclKind, Enclosing, LastName, Parameter, QualType, Template,
};
use cxxlift_lowering::Module;

use super::{Importer, symbols};

impl<'a> Importer<'a> {
    pub(super) fn name(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Name> {
        self.judge(decl.attributes())?;
        let naming = self.mangler.naming(decl.canonical());
        let scope = self.scope(module, naming.scope)?;
        let written_type = naming
            .written_type
            .map(|ty| self.signature_in_name(module, ty));
        let name = Name::new(scope, self.unqualified(module, naming.last)?)
            .with_written_type(written_type.transpose()?)
            .with_tags(naming.tags)
            .with_occurrence(naming.occurrence)
            .with_static(naming.is_static)
            .with_explicit_object(naming.has_explicit_object);
        Ok(match naming.arguments {
            _ if naming.has_expression => name.with_arguments([TemplateArgument::Opaque]),
            Some(arguments) => name.with_arguments(self.arguments(module, arguments)?),
            None => name,
        })
    }

    pub(super) fn has_opaque_part(&self, model: &Model, name: &Name) -> bool {
        let mut is_opaque = false;
        name.for_each_mention(&mut |part| is_opaque |= self.is_opaque(model, part));
        is_opaque
    }

    pub(super) fn is_opaque(&self, model: &Model, part: Mention) -> bool {
        match part {
            Mention::Type(ty) => self.opaque_types.contains(&ty),
            Mention::Class(class) => self.opaque_types.contains(&class.ty()),
            Mention::Namespace(id) => self.opaque_scopes.contains(&id),
            Mention::Function(id) => symbols::is_supplied(model[id].symbol()),
            Mention::Variable(id) => symbols::is_supplied(model[id].symbol()),
            _ => true,
        }
    }

    pub(super) fn scope(&mut self, module: &mut Module, scope: Enclosing<'a>) -> Result<Scope> {
        Ok(match scope {
            Enclosing::Global => Scope::Global,
            Enclosing::Declared(parent) => match parent.kind() {
                DeclKind::Class => Scope::Class(self.declare_class(module, parent)?),
                DeclKind::Function => Scope::Function(self.function_in_name(module, parent)?),
                _ => Scope::Namespace(self.namespace(module, parent)?),
            },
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
        let is_opaque = self.has_opaque_part(module.model(), &name);
        let id = module.model_mut().namespace(name)?;
        self.opaque_scopes.extend(is_opaque.then_some(id));
        self.namespaces.insert(decl, id);
        Ok(id)
    }

    fn unqualified(&mut self, module: &mut Module, last: LastName<'a>) -> Result<Unqualified> {
        Ok(match last {
            LastName::Identifier(identifier) => identifier.into(),
            LastName::Constructor => Unqualified::Constructor,
            LastName::Destructor => Unqualified::Destructor,
            LastName::Operator(spelling) => Unqualified::Operator(spelling),
            LastName::Conversion(ty) => Unqualified::Conversion(self.type_in_name(module, ty)?),
            LastName::LiteralOperator(suffix) => Unqualified::LiteralOperator(suffix.to_owned()),
            LastName::AnonymousNamespace => Unqualified::AnonymousNamespace,
            LastName::Unnamed => Unqualified::UnnamedType,
            LastName::Private(number) => Unqualified::Identifier(format!("$_{number}")),
            LastName::Bindings(identifiers) => Unqualified::Bindings(identifiers.into()),
            LastName::Closure(parameters, signature) => {
                let parameters = parameters
                    .into_iter()
                    .map(|one| self.parameter(module, one));
                let parameters = parameters.collect::<Result<_>>()?;
                Unqualified::Closure(parameters, self.signature_in_name(module, signature)?)
            }
        })
    }

    /// A name may mention a type that we could not compile, as `is_same<T, __bf16>` does.
    fn type_in_name(&mut self, module: &mut Module, ty: QualType<'a>) -> Result<TypeId> {
        self.ty(module, ty)
            .or_else(|_| self.intern(module, Type::Dependent(Dependent::Opaque)))
    }

    /// The same for a function type.
    fn signature_in_name(&mut self, module: &mut Module, ty: QualType<'a>) -> Result<TypeId> {
        self.ty(module, ty).or_else(|_| {
            let opaque = self.intern(module, Type::Dependent(Dependent::Opaque))?;
            self.intern(module, Type::Function(FunctionType::new(opaque, [])))
        })
    }

    pub(super) fn template_name(&mut self, module: &mut Module, of: Template<'a>) -> Result<Name> {
        match of {
            Template::Declared(decl) => self.name(module, decl),
            Template::Parameter(position) => Ok(Name::new(
                Scope::Global,
                Unqualified::TemplateParameter(position),
            )),
            Template::Member(owner, identifier) => Ok(Name::new(
                Scope::Dependent(self.type_in_name(module, owner)?),
                identifier,
            )),
        }
    }

    pub(super) fn arguments(
        &mut self,
        module: &mut Module,
        arguments: Vec<Argument<'a>>,
    ) -> Result<Vec<TemplateArgument>> {
        arguments
            .into_iter()
            .map(|argument| self.argument(module, argument))
            .collect()
    }

    fn argument(
        &mut self,
        module: &mut Module,
        argument: Argument<'a>,
    ) -> Result<TemplateArgument> {
        use TemplateArgument as To;
        Ok(match argument {
            Argument::Type(ty) => To::Type(self.type_in_name(module, ty)?),
            Argument::Template(of) => To::Template(Box::new(self.template_name(module, of)?)),
            Argument::Integer(ty, value) => To::Integer(self.type_in_name(module, ty)?, value),
            Argument::Float(ty, bits) => To::Float(self.type_in_name(module, ty)?, bits),
            Argument::Null(ty) => To::Null(self.type_in_name(module, ty)?),
            Argument::Braced(ty, parts) => To::Braced(
                self.type_in_name(module, ty)?,
                self.arguments(module, parts)?.into(),
            ),
            Argument::Address(decl) => To::Address(self.designated(module, decl)?),
            Argument::Reference(decl) => To::Reference(self.designated(module, decl)?),
            Argument::Pack(parts) => To::Pack(self.arguments(module, parts)?.into()),
            Argument::Parameter(position) => To::Parameter(position),
            Argument::ParameterExpansion(position) => To::ParameterExpansion(position),
            Argument::Declared(parameter, argument) => To::Declared(
                self.parameter(module, parameter)?,
                Box::new(self.argument(module, *argument)?),
            ),
            _ => To::Opaque,
        })
    }

    fn designated(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Designated> {
        Ok(match decl.kind() {
            DeclKind::Function => Designated::Function(self.function_in_name(module, decl)?),
            DeclKind::Variable => Designated::Variable(self.declare_variable(module, decl)?),
            _ => Designated::Field(Box::new(self.name(module, decl)?)),
        })
    }

    fn parameter(&mut self, module: &mut Module, of: Parameter<'a>) -> Result<TemplateParameter> {
        let ty = of.ty.map(|ty| self.type_in_name(module, ty)).transpose()?;
        Ok(match (ty, of.is_pack) {
            (None, false) => TemplateParameter::Type,
            (None, true) => TemplateParameter::TypePack,
            (Some(ty), false) => TemplateParameter::Value(ty),
            (Some(ty), true) => TemplateParameter::ValuePack(ty),
        })
    }
}

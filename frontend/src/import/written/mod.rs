//! Reads the trees in a name, which the bridge gives as lists of parts. This file has the arguments
//! and parameters of templates.

mod expressions;
mod references;
mod types;

use cxxlift_abi::{
    Dependent, Designated, Error, Expression, Name, Result, Scope, TemplateArgument,
    TemplateParameter, TypeId, Unqualified,
};
use cxxlift_clang_bridge::{Form, Part, Parts};
use cxxlift_lowering::Module;

use super::Importer;
use super::mentions::Standpoint;

pub(super) struct Reader<'r, 'a> {
    importer: &'r mut Importer<'a>,
    module: &'r mut Module,
    parts: Parts<'a>,
    from: Standpoint,
}

pub(super) fn unmangleable() -> Error {
    Error::new("a part of the name has no mangling")
}

impl<'r, 'a> Reader<'r, 'a> {
    pub(super) fn new(
        importer: &'r mut Importer<'a>,
        module: &'r mut Module,
        parts: Parts<'a>,
    ) -> Self {
        Self {
            importer,
            module,
            parts,
            from: Standpoint::CLANG,
        }
    }

    pub(super) fn from(self, from: Standpoint) -> Self {
        Self { from, ..self }
    }

    fn next(&mut self) -> Result<Part<'a>> {
        self.parts.next().ok_or_else(unmangleable)
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.parts.skip_form(Form::End) {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match self.parts.skip_form(Form::Nothing) {
            true => Ok(None),
            false => read(self).map(Some),
        }
    }

    fn type_of(&mut self, part: Part<'a>) -> Result<TypeId> {
        let ty = part.ty().ok_or_else(unmangleable)?;
        self.importer.type_from(self.module, ty, self.from)
    }

    fn optional_type_of(&mut self, part: Part<'a>) -> Result<Option<TypeId>> {
        part.ty().map(|_| self.type_of(part)).transpose()
    }

    fn name_of(&mut self, part: Part<'a>) -> Result<Name> {
        let decl = part.decl().ok_or_else(unmangleable)?;
        self.importer.mentioned_name(self.module, decl)
    }

    fn entity_of(&mut self, part: Part<'a>) -> Result<Designated> {
        let decl = part.decl().ok_or_else(unmangleable)?;
        self.importer.mentioned(self.module, decl)
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<TemplateArgument>> {
        self.list(Self::argument)
    }

    pub(super) fn argument(&mut self) -> Result<TemplateArgument> {
        let part = self.next()?;
        if let Some(argument) = self.simple_argument(part)? {
            return Ok(argument);
        }
        Ok(match self.operation(part)? {
            Expression::Expansion(pattern)
                if let Expression::Value(TemplateArgument::Parameter(position)) =
                    self.module.model()[pattern] =>
            {
                TemplateArgument::ParameterExpansion(position)
            }
            expression => self.module.model_mut().expression(expression)?.into(),
        })
    }

    /// The argument that starts with a part, unless it is any other expression.
    fn simple_argument(&mut self, part: Part<'a>) -> Result<Option<TemplateArgument>> {
        use TemplateArgument as To;
        Ok(Some(match part.form() {
            Form::Type => To::Type(self.type_of(part)?),
            Form::Template | Form::TemplateTemplateParameter => {
                To::Template(self.template(part)?.into())
            }
            Form::MemberTemplate => To::MemberTemplate(self.id_expression()?.into()),
            Form::TemplateExpansion => To::TemplateExpansion(self.argument()?.into()),
            Form::Integer => To::Integer(self.type_of(part)?, part.number().cast_signed()),
            Form::WideInteger => To::WideInteger(self.type_of(part)?, part.text().into()),
            Form::Float => To::Float(self.type_of(part)?, part.number()),
            Form::Null => To::Null(self.type_of(part)?),
            Form::Braced => To::Braced(self.type_of(part)?, self.arguments()?.into()),
            Form::Address => To::Address(self.entity_of(part)?),
            Form::Reference => To::Reference(self.entity_of(part)?),
            Form::Enumerator => {
                let name = Name::new(Scope::Dependent(self.type_of(part)?), part.text());
                To::Reference(Designated::Field(name.into()))
            }
            Form::Pack => To::Pack(self.arguments()?.into()),
            Form::TemplateParameter if let (0, position) = part.place() => To::Parameter(position),
            Form::Declared => {
                let (parameters, argument) = (self.parameters()?, self.argument()?);
                let wrap = if part.is_flagged() {
                    To::Matching
                } else {
                    To::Declared
                };
                let declare = |argument: To, parameter| wrap(parameter, argument.into());
                parameters.into_iter().rev().fold(argument, declare)
            }
            _ => return Ok(None),
        }))
    }

    /// The template that starts with a part.
    fn template(&mut self, part: Part<'a>) -> Result<Name> {
        let parameter = match (part.form(), part.place()) {
            (Form::Template, _) => return self.name_of(part),
            (Form::TemplateTemplateParameter, (0, position)) => {
                Unqualified::TemplateParameter(position)
            }
            (Form::TemplateTemplateParameter, (depth, position)) => {
                Unqualified::InnerTemplateParameter(depth, position)
            }
            (Form::MemberTemplate, _) => {
                let member = self.id_expression()?;
                let scope = member.qualifier().and_then(|qualifier| qualifier.ty());
                let scope = scope.map_or(Scope::Global, |ty| self.scope_of(ty));
                return Ok(Name::new(scope, member.unqualified().clone()));
            }
            _ => return Err(unmangleable()),
        };
        Ok(Name::new(Scope::Global, parameter))
    }

    fn scope_of(&self, ty: TypeId) -> Scope {
        (self.module.model().as_class(ty)).map_or(Scope::Dependent(ty), Scope::Class)
    }

    /// The type of a part that stands before a `::`.
    fn owner_of(&mut self, part: Part<'a>) -> Result<Option<TypeId>> {
        let Some(written) = part.ty() else {
            return Ok(None);
        };
        let ty = self.type_of(part)?;
        let ty = self.module.model().unqualified(ty);
        match written
            .alias_template()
            .filter(|_| !self.from.is_in_argument)
        {
            Some(alias) if self.module.model().as_class(ty).is_none() => {
                let alias = self.importer.mentioned_name(self.module, alias)?;
                self.intern(Dependent::Alias(alias.into(), ty)).map(Some)
            }
            _ => Ok(Some(ty)),
        }
    }

    pub(super) fn parameters(&mut self) -> Result<Vec<TemplateParameter>> {
        self.list(Self::parameter)
    }

    fn parameter(&mut self) -> Result<TemplateParameter> {
        use TemplateParameter as To;
        let part = self.next()?;
        let (single, pack) = match part.form() {
            Form::DeclaresType => match self.optional(Self::expression)? {
                Some(concept) => (To::Constrained(concept), To::ConstrainedPack(concept)),
                None => (To::Type, To::TypePack),
            },
            Form::DeclaresValue => {
                let ty = self.type_of(part)?;
                (To::Value(ty), To::ValuePack(ty))
            }
            _ => {
                let head = Dependent::TemplateHead(
                    self.parameters()?.into(),
                    self.optional(Self::expression)?,
                );
                let head = self.intern(head)?;
                (To::Template(head), To::TemplatePack(head))
            }
        };
        Ok(if part.is_flagged() { pack } else { single })
    }
}

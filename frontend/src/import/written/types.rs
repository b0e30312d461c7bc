//! The types that occur only in names.

use cxxlift_abi::{Dependent, IdExpression, Keyword, Name, Result, Scope, Type, TypeId};
use cxxlift_clang_bridge::{Form, Part};

use super::{Reader, unmangleable};

impl<'a> Reader<'_, 'a> {
    pub(super) fn intern(&mut self, ty: Dependent) -> Result<TypeId> {
        self.module.model_mut().intern(Type::Dependent(ty))
    }

    pub(in crate::import) fn ty(&mut self) -> Result<TypeId> {
        use Dependent as To;
        let part = self.next()?;
        let (is_flagged, (depth, position)) = (part.is_flagged(), part.place());
        let ty = match part.form() {
            Form::Type => return self.type_of(part),
            Form::TemplateParameter if depth > 0 => To::InnerParameter {
                depth,
                position,
                is_pack: is_flagged,
            },
            Form::TemplateParameter if is_flagged => To::ParameterPack(position),
            Form::TemplateParameter => To::Parameter(position),
            Form::ClassPack => {
                self.importer.has_met_class_pack = true;
                To::ClassPack(position)
            }
            Form::Expansion => To::Expansion(self.type_of(part)?),
            Form::PackElement => To::PackElement(self.type_of(part)?, self.expression()?),
            Form::Member => return self.member_type(part),
            Form::Name => To::Named(self.name_of(part)?.into()),
            Form::Specialisation => {
                let template = self.next().and_then(|first| self.template(first))?;
                self.from.is_in_argument = true;
                To::Named(template.with_arguments(self.arguments()?).into())
            }
            Form::CurrentInstantiation => To::CurrentInstantiation(
                self.name_of(part)?.with_arguments(self.arguments()?).into(),
            ),
            Form::ComputedArray => {
                let (element, length) = (self.type_of(part)?, self.expression()?);
                return self.array(element, length);
            }
            Form::ComputedVector => To::ComputedVector(self.type_of(part)?, self.expression()?),
            Form::Vector => {
                let vector = Type::Vector(self.type_of(part)?, position);
                return self.module.model_mut().intern(vector);
            }
            Form::ComputedNoexcept => To::ComputedNoexcept(self.type_of(part)?, self.expression()?),
            Form::VendorQualified => {
                To::VendorQualified(part.text().to_owned(), self.type_of(part)?)
            }
            Form::Decltype => To::Decltype(self.expression()?),
            Form::Auto => {
                return self.placeholder(if is_flagged {
                    To::DecltypeAuto
                } else {
                    To::Auto
                });
            }
            Form::Deduced => {
                To::Deduced(self.next().and_then(|first| self.template(first))?.into())
            }
            Form::Trait => To::Builtin(part.text().to_owned(), self.optional_type_of(part)?),
            Form::BitInt => To::BitInt {
                is_signed: is_flagged,
                width: self.expression()?,
            },
            _ => return Err(unmangleable()),
        };
        self.intern(ty)
    }

    fn member_type(&mut self, part: Part<'a>) -> Result<TypeId> {
        let owner = self.owner_of(part)?;
        let name = Name::new(
            owner.map_or(Scope::Global, |ty| self.scope_of(ty)),
            part.text(),
        );
        let ty = self.intern(Dependent::Named(name.into()))?;
        let keyword = match self.next()?.text() {
            "" => return Ok(ty),
            "union" => Keyword::Union,
            "enum" => Keyword::Enum,
            _ => Keyword::Struct,
        };
        self.intern(Dependent::Elaborated(keyword, ty))
    }

    fn placeholder(&mut self, plain: Dependent) -> Result<TypeId> {
        let (ty, concept) = (self.intern(plain)?, self.next()?);
        if concept.form() == Form::Nothing {
            return Ok(ty);
        }
        let (name, arguments) = (self.name_of(concept)?, self.arguments()?);
        let concept = IdExpression::new(name.unqualified().clone())
            .with_arguments(arguments.clone())
            .with_template(name.with_arguments(arguments));
        let concept = self.module.model_mut().expression(concept)?;
        self.intern(Dependent::Constrained(ty, concept))
    }
}

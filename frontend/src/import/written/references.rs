//! The names within expressions.

use cxxlift_abi::{
    IdExpression, Name, Qualifier, QualifierPart, Result, Scope, TemplateArgument, Unqualified,
};
use cxxlift_clang_bridge::Form;

use super::expressions::operator;
use super::{Reader, unmangleable};

impl Reader<'_, '_> {
    pub(super) fn id_expression(&mut self) -> Result<IdExpression> {
        let last = self.next()?;
        let mut name = match last.form() {
            Form::Identifier => IdExpression::new(last.text()),
            Form::Operator => IdExpression::new(Unqualified::Operator(operator(last)?)),
            Form::Conversion => IdExpression::new(Unqualified::Conversion(self.type_of(last)?)),
            Form::LiteralOperator => {
                IdExpression::new(Unqualified::LiteralOperator(last.text().to_owned()))
            }
            Form::Destructor => IdExpression::destructor(self.qualifier()?),
            _ => return Err(unmangleable()),
        };
        name = name.with_qualifier(self.optional(Self::qualifier)?);
        if let Some(arguments) = self.written_arguments()? {
            name = name.with_arguments(arguments);
        }
        let meaning = self.next()?;
        Ok(match meaning.form() {
            Form::Reference => {
                (name.with_entity(self.entity_of(meaning)?)).with_overloaded(meaning.is_flagged())
            }
            Form::Template => {
                name.with_template(self.name_of(meaning)?.with_arguments(self.arguments()?))
            }
            _ => name,
        })
    }

    fn written_arguments(&mut self) -> Result<Option<Vec<TemplateArgument>>> {
        self.optional(|reader| reader.next().and_then(|_| reader.arguments()))
    }

    fn qualifier(&mut self) -> Result<Qualifier> {
        let part = self.next()?;
        let ty = self.owner_of(part)?;
        Ok(Qualifier::new(self.list(Self::level)?, ty))
    }

    fn level(&mut self) -> Result<QualifierPart> {
        let part = self.next()?;
        let (level, mut name): (fn(Name) -> QualifierPart, Name) = match part.form() {
            Form::Global => return Ok(QualifierPart::Global),
            Form::Type => return Ok(QualifierPart::Type(self.type_of(part)?)),
            Form::ClassPack => return self.written_arguments().map(|_| QualifierPart::ClassPack),
            Form::ClassArgument => (
                QualifierPart::ClassArgument,
                self.next().and_then(|it| self.template(it))?,
            ),
            Form::Level => {
                let tags = self.list(|reader| reader.next().map(|tag| tag.text()))?;
                (
                    QualifierPart::Name,
                    Name::new(Scope::Global, part.text()).with_tags(tags),
                )
            }
            _ => return Err(unmangleable()),
        };
        if let Some(arguments) = self.written_arguments()? {
            name = name.with_arguments(arguments);
        }
        Ok(level(name))
    }
}

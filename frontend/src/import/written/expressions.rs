//! Expressions.

use cxxlift_abi::{
    Cast, Dependent, Designator, Expression, ExpressionId, Fold, Initialiser, Offset, Query,
    Requirement, Result, SubobjectStep, TemplateArgument, Type, TypeId,
};
use cxxlift_clang_bridge::{Form, Part};

use super::{Reader, unmangleable};

/// The tokens of every operator that has a mangling.
const OPERATORS: &str = "+ - * / % & | ^ ~ ! = < > += -= *= /= %= &= |= ^= << >> <<= >>= == != <= >= \
    <=> && || ++ -- , ->* .* -> () [] new new[] delete delete[] co_await";

pub(super) fn operator(part: Part<'_>) -> Result<&'static str> {
    let mut operators = OPERATORS.split(' ');
    operators
        .find(|&tokens| tokens == part.text())
        .ok_or_else(unmangleable)
}

impl<'a> Reader<'_, 'a> {
    pub(in crate::import) fn expression(&mut self) -> Result<ExpressionId> {
        let part = self.next()?;
        let expression = match self.simple_argument(part)? {
            Some(value) => Expression::Value(value),
            None => self.operation(part)?,
        };
        self.module.model_mut().expression(expression)
    }

    fn expressions(&mut self) -> Result<Box<[ExpressionId]>> {
        self.list(Self::expression).map(Into::into)
    }

    /// The expression that starts with a part, which is not a simple argument.
    pub(super) fn operation(&mut self, part: Part<'a>) -> Result<Expression> {
        use Expression as To;
        let (depth, position) = part.place();
        Ok(match part.form() {
            Form::Nullptr => To::Nullptr,
            Form::Character => To::Character(self.type_of(part)?, part.number().cast_signed()),
            Form::String => To::String(self.type_of(part)?, part.bytes().into()),
            Form::Imaginary => To::Imaginary(self.type_of(part)?, self.expression()?),
            Form::Lambda => To::Lambda(self.type_of(part)?),
            Form::NoValue => To::NoValue(self.type_of(part)?),
            Form::TemplateParameter => To::InnerTemplateParameter(depth, position),
            Form::ClassPack => {
                self.importer.has_met_class_pack = true;
                To::ClassPack(position)
            }
            Form::Parameter => To::Parameter {
                depth,
                position,
                ty: self.type_of(part)?,
            },
            Form::This => To::This,
            Form::Name => To::Name(self.id_expression()?.into()),
            Form::Member => To::Member(self.expression()?, self.id_expression()?.into()),
            Form::Arrow => To::Arrow(self.expression()?, self.id_expression()?.into()),
            Form::OwnMember => To::OwnMember(self.id_expression()?.into()),
            Form::Parenthesised => To::Parenthesised(self.expression()?),
            Form::DefaultArgument => To::DefaultArgument(self.expression()?),
            Form::Unconverted => To::Unconverted(self.expression()?),
            Form::Evaluated => To::Evaluated(self.expression()?, self.expression()?),
            Form::Prefix => To::Prefix(operator(part)?, self.expression()?),
            Form::Postfix => To::Postfix(operator(part)?, self.expression()?),
            Form::Binary => To::Binary(operator(part)?, self.expression()?, self.expression()?),
            Form::Conditional => {
                To::Conditional(self.expression()?, self.expression()?, self.expression()?)
            }
            Form::Overloaded => {
                let function = part
                    .decl()
                    .map(|decl| self.importer.mentioned_function(self.module, decl));
                To::Overloaded(operator(part)?, function.transpose()?, self.expressions()?)
            }
            Form::Call => To::Call(self.expression()?, self.expressions()?),
            Form::ResolvedCall => To::ResolvedCall(self.expression()?, self.expressions()?),
            Form::Expansion => To::Expansion(self.expression()?),
            Form::PackElement => To::PackElement(self.expression()?, self.expression()?),
            Form::Fold => To::Fold(
                if part.is_flagged() {
                    Fold::Left
                } else {
                    Fold::Right
                },
                operator(part)?,
                self.expression()?,
                self.optional(Self::expression)?,
            ),
            Form::Throw => To::Throw(self.optional(Self::expression)?),
            Form::Delete | Form::DeleteArray => To::Delete {
                is_global: part.is_flagged(),
                is_array: part.form() == Form::DeleteArray,
                operand: self.expression()?,
            },
            Form::New | Form::NewArray => self.new_expression(part)?,
            Form::CStyleCast => self.cast(Cast::CStyle, part)?,
            Form::StaticCast => self.cast(Cast::Static, part)?,
            Form::DynamicCast => self.cast(Cast::Dynamic, part)?,
            Form::ConstCast => self.cast(Cast::Const, part)?,
            Form::ReinterpretCast => self.cast(Cast::Reinterpret, part)?,
            Form::Construct => To::Construct(self.type_of(part)?, self.expressions()?),
            Form::BracedConstruct => To::BracedConstruct(self.type_of(part)?, self.expressions()?),
            Form::BracedList => To::Braced(self.optional_type_of(part)?, self.expressions()?),
            Form::FieldDesignator | Form::ActiveMember | Form::IndexDesignator => {
                To::Designated(self.designator(part)?, self.expression()?)
            }
            Form::SizeOf => To::Query(Query::SizeOf, self.argument()?),
            Form::SizeOfPack => To::Query(Query::SizeOfPack, self.argument()?),
            Form::AlignOf => To::Query(Query::AlignOf, self.argument()?),
            Form::PreferredAlignOf => To::Query(Query::PreferredAlignOf, self.argument()?),
            Form::TypeId => To::Query(Query::TypeId, self.argument()?),
            Form::Noexcept => To::Query(Query::Noexcept, self.argument()?),
            Form::Trait => To::Trait(part.text().to_owned(), self.arguments()?.into()),
            Form::Requires => {
                let parameters =
                    self.list(|reader| reader.next().and_then(|it| reader.type_of(it)))?;
                let parameters = part.is_flagged().then(|| parameters.into());
                To::Requires(parameters, self.list(Self::requirement)?.into())
            }
            Form::Converted => To::Converted(self.type_of(part)?, self.expression()?),
            Form::Subobject => To::Subobject {
                ty: self.type_of(part)?,
                whole: self.expression()?,
                path: self.list(|reader| reader.next().map(step))?.into(),
                offset: Offset::new(part.offsets().0),
                is_past_end: part.is_flagged(),
            },
            Form::ConvertedMember => To::ConvertedMember {
                ty: self.type_of(part)?,
                member: self.entity_of(part)?,
                adjustment: Offset::new(part.offsets().0),
                offset: part.is_flagged().then(|| Offset::new(part.offsets().1)),
            },
            _ => return Err(unmangleable()),
        })
    }

    fn cast(&mut self, kind: Cast, part: Part<'a>) -> Result<Expression> {
        Ok(Expression::Cast(
            kind,
            self.type_of(part)?,
            self.expression()?,
        ))
    }

    fn designator(&mut self, part: Part<'a>) -> Result<Designator> {
        Ok(match part.form() {
            Form::FieldDesignator => Designator::Field(part.text().to_owned()),
            Form::ActiveMember => Designator::ActiveMember(part.text().to_owned()),
            _ => match (self.expression()?, self.optional(Self::expression)?) {
                (first, Some(last)) => Designator::Range(first, last),
                (index, None) => Designator::Index(index),
            },
        })
    }

    fn new_expression(&mut self, part: Part<'a>) -> Result<Expression> {
        let (ty, placement) = (self.type_of(part)?, self.expressions()?);
        let array = match (self.optional(Self::expression)?, part.form()) {
            (Some(length), _) => Some(self.array(ty, length)?),
            (_, Form::NewArray) => Some(self.module.model_mut().intern(Type::Array(ty, None))?),
            _ => None,
        };
        let initialiser = match self.next()?.form() {
            Form::Construct => Initialiser::Parenthesised(self.expressions()?),
            Form::BracedList => Initialiser::Braced(self.expressions()?),
            _ => Initialiser::None,
        };
        Ok(Expression::New {
            is_global: part.is_flagged(),
            placement,
            ty,
            array,
            initialiser,
        })
    }

    pub(super) fn array(&mut self, element: TypeId, length: ExpressionId) -> Result<TypeId> {
        match self.module.model()[length] {
            Expression::Value(TemplateArgument::Parameter(position)) => {
                self.intern(Dependent::Array(element, position))
            }
            Expression::Value(TemplateArgument::Integer(TypeId::UNSIGNED_LONG, length)) => {
                self.module.model_mut().array(element, length as u64)
            }
            _ => self.intern(Dependent::ComputedArray(element, length)),
        }
    }

    fn requirement(&mut self) -> Result<Requirement> {
        let part = self.next()?;
        Ok(match part.form() {
            Form::Type => Requirement::Type(self.type_of(part)?),
            Form::NestedRequirement => Requirement::Nested(self.expression()?),
            Form::Requirement => Requirement::Expression {
                expression: self.expression()?,
                is_noexcept: part.is_flagged(),
                result: self.optional(Self::expression)?,
            },
            _ => return Err(unmangleable()),
        })
    }
}

fn step(part: Part<'_>) -> SubobjectStep {
    match (part.form(), part.is_flagged()) {
        (Form::Element, _) => SubobjectStep::Element(part.number() as u64),
        (_, true) => SubobjectStep::UnionMember(part.text().to_owned(), part.place().1),
        (_, false) => SubobjectStep::Field(part.text().to_owned()),
    }
}

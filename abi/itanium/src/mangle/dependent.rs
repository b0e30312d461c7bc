//! The types that occur only in templates (sections 5.1.5.2 and 5.1.5.8).

use cxxlift_abi::{
    Dependent, Expression, ExpressionId, Keyword, Name, Result, Scope, TemplateArgument, Type,
    TypeId,
};

use super::Mangler;
use super::substitution::{Component, is_std};
use crate::dialect::names::{
    CONCEPT_ARGUMENTS_CONVERTED, CURRENT_INSTANTIATION_BARE, FEWER_CONSTRAINTS, INTEGER_PACK,
    INTEGER_PACK_CONVERTED, KEYWORDS_HIDDEN, KNOWN_TYPES_AS_WRITTEN, RESOLVES_BY_TYPES,
};

/// The arguments of Clang's `__make_integer_seq`: a template, the type of the elements, and their
/// number.
pub(super) type IntegerSequence<'m> = (&'m Name, TypeId, &'m TemplateArgument);

impl<'m> Mangler<'m> {
    /// Writes a type if it is not a candidate for substitution of its own, and says whether it was.
    pub(super) fn unsubstitutable_type(&mut self, ty: &'m Dependent) -> Result<bool> {
        match *ty {
            Dependent::Auto => self.text("Da"),
            Dependent::DecltypeAuto => self.text("Dc"),
            Dependent::Constrained(ty, _) if self.follows(FEWER_CONSTRAINTS) => self.ty(ty),
            Dependent::Constrained(ty, concept) => self.constrained_placeholder(ty, concept),
            Dependent::Deduced(ref template) => self.template_name(template),
            Dependent::Elaborated(_, ty) if self.follows(KEYWORDS_HIDDEN) => self.ty(ty),
            Dependent::Known { meaning, .. } if !self.follows(KNOWN_TYPES_AS_WRITTEN) => {
                self.ty(meaning)
            }
            Dependent::Known {
                written, meaning, ..
            } if let Type::Class(_) = self.model[meaning] => {
                let written = &self.model[written];
                self.substitutable(Component::Type(meaning), |it| it.compound_type(written))
            }
            Dependent::Either { gcc, .. } if self.follows(RESOLVES_BY_TYPES) => self.ty(gcc),
            Dependent::Either { clang: ty, .. } | Dependent::Alias(_, ty) => self.ty(ty),
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    pub(super) fn dependent_type(&mut self, ty: &'m Dependent) -> Result<()> {
        match *ty {
            Dependent::Parameter(position) | Dependent::ParameterPack(position) => {
                self.template_parameter(0, position);
                Ok(())
            }
            Dependent::InnerParameter {
                depth, position, ..
            } => {
                self.template_parameter(depth, position);
                Ok(())
            }
            Dependent::ClassPack(position) => self.class_pack(position),
            Dependent::Expansion(pattern) => self.type_after("Dp", pattern),
            Dependent::PackElement(pack, index) => {
                self.type_after("Dy", pack)?;
                self.expression(index)
            }
            Dependent::Named(ref name) => self.dependent_name(name),
            Dependent::CurrentInstantiation(ref name) => {
                self.name((&**name).into())?;
                // Clang numbers the specialisation that it spells apart from the class.
                if self.follows(CURRENT_INSTANTIATION_BARE) {
                    self.substitutions.skip_number();
                }
                Ok(())
            }
            Dependent::Elaborated(keyword, ty) => {
                self.out.push_str(match keyword {
                    Keyword::Union => "Tu",
                    Keyword::Enum => "Te",
                    _ => "Ts",
                });
                self.compound_type(&self.model[ty])
            }
            Dependent::Array(element, length) => {
                self.out.push('A');
                self.template_parameter(0, length);
                self.type_after("_", element)
            }
            Dependent::ComputedArray(element, length) => {
                self.list("A", &[length], "_")?;
                self.ty(element)
            }
            Dependent::ComputedVector(lane, length) => {
                self.list("Dv", &[length], "_")?;
                self.ty(lane)
            }
            Dependent::ComputedNoexcept(ty, condition) => match &self.model[ty] {
                Type::Function(function) => self.function_type(function, Some(condition)),
                _ => self.opaque(),
            },
            Dependent::Known { written, .. } => self.compound_type(&self.model[written]),
            Dependent::Decltype(operand) => self.list(
                if self.is_id_or_member(operand) {
                    "Dt"
                } else {
                    "DT"
                },
                &[operand],
                "E",
            ),
            Dependent::Builtin(ref keyword, operand) => {
                self.out.push('u');
                self.source_name(keyword);
                operand.map_or(Ok(()), |ty| {
                    self.type_after("I", ty).and_then(|()| self.text("E"))
                })
            }
            Dependent::BitInt { is_signed, width } => {
                self.out.push_str(if is_signed { "DB" } else { "DU" });
                match self.model[width] {
                    Expression::Value(TemplateArgument::Integer(_, bits)) => self.number(bits),
                    _ => self.expression(width)?,
                }
                self.text("_")
            }
            Dependent::VendorQualified(ref qualifier, ty) => {
                self.out.push('U');
                self.source_name(qualifier);
                match self.is_function(ty) {
                    true => self.compound_type(&self.model[ty]),
                    false => self.ty(ty),
                }
            }
            _ => self.opaque(),
        }
    }

    fn is_id_or_member(&self, operand: ExpressionId) -> bool {
        match &self.model[operand] {
            // Clang does not take a concept for a name here.
            Expression::Name(name) => {
                name.template().is_none() || self.follows(CONCEPT_ARGUMENTS_CONVERTED)
            }
            Expression::Member(..)
            | Expression::Arrow(..)
            | Expression::OwnMember(_)
            | Expression::Parameter { .. }
            | Expression::InnerTemplateParameter(..)
            | Expression::Value(TemplateArgument::Parameter(_)) => true,
            _ => false,
        }
    }

    /// Whether a type is to be deduced.
    pub(super) fn has_placeholder(&self, mut ty: TypeId) -> bool {
        loop {
            ty = match self.model[ty] {
                Type::Pointer(inner)
                | Type::LValueReference(inner)
                | Type::RValueReference(inner)
                | Type::Qualified(_, inner)
                | Type::MemberPointer(_, inner)
                | Type::Dependent(Dependent::Constrained(inner, _)) => inner,
                Type::Dependent(
                    Dependent::Auto | Dependent::DecltypeAuto | Dependent::Deduced(_),
                ) => {
                    return true;
                }
                _ => return false,
            };
        }
    }

    fn dependent_name(&mut self, name: &'m Name) -> Result<()> {
        let Some(sequence) = self.integer_sequence(name) else {
            return self.name(name.into());
        };
        let scope = sequence.0.scope();
        let is_nested = scope != Scope::Global && !is_std(self.model, scope);
        self.out.push_str(if is_nested { "N" } else { "" });
        self.integer_pack(sequence)?;
        self.text(if is_nested { "E" } else { "" })
    }

    /// The arguments of `__make_integer_seq`, if the library would not use it for this compiler.
    pub(super) fn integer_sequence(&self, name: &'m Name) -> Option<IntegerSequence<'m>> {
        let is_builtin =
            name.scope() == Scope::Global && name.identifier()? == "__make_integer_seq";
        match name
            .arguments()
            .filter(|_| is_builtin && self.follows(INTEGER_PACK))?
        {
            [
                TemplateArgument::Template(template),
                TemplateArgument::Type(ty),
                length,
            ] => Some((template, *ty, length)),
            _ => None,
        }
    }

    /// `Template<Type, __integer_pack(length)...>`.
    pub(super) fn integer_pack(
        &mut self,
        (template, ty, length): IntegerSequence<'m>,
    ) -> Result<()> {
        self.template_prefix(template.into())?;
        self.type_after("I", ty)?;
        self.out.push_str("JXspcl14__integer_pack");
        if self.follows(INTEGER_PACK_CONVERTED) {
            self.type_after("cv", ty)?;
        }
        self.value(length)?;
        self.text("EEEE")
    }
}

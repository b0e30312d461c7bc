//! Closure types and unnamed types (section 5.1.8), and the function that a closure converts to.

use cxxlift_abi::{
    ClassId, Dependent, Error, FunctionType, Name, Result, Scope, TemplateArgument, Type, TypeId,
    Unqualified,
};

use super::Mangler;
use super::prototypes::Place;
use super::substitution::Component;
use crate::dialect::names::{
    CLOSURE_HEAD_HIDDEN, CLOSURES_COUNTED_BY_SCOPE, CONSTRAINTS_HIDDEN, INVOKER_IS_FUN,
    INVOKER_RETURNS_DECLTYPE, LOCALS_COUNTED_AS_DECLARED, MEMBER_CLOSURE_IN_CLASS,
    PRIVATE_TYPES_NUMBERED,
};

/// Clang's name for the function that a closure converts to, which the model uses too.
const INVOKER: &str = "__invoke";

impl<'m> Mangler<'m> {
    /// `<unnamed-type-name>`.
    pub(super) fn unnamed_type_name(&mut self, name: &'m Name) -> Result<()> {
        if let Some(number) = self.private_number(name) {
            self.source_name(&format!("$_{number}"));
            return Ok(());
        }
        if let Unqualified::Closure(template_parameters, signature) = name.unqualified() {
            let Type::Function(signature) = &self.model[*signature] else {
                return Err(Error::new(
                    "the signature of a closure needs a function type",
                ));
            };
            self.out.push_str("Ul");
            if !self.follows(CLOSURE_HEAD_HIDDEN) {
                for &parameter in template_parameters {
                    self.template_parameter_declaration(parameter)?;
                }
            }
            if !self.follows(CONSTRAINTS_HIDDEN) {
                self.requires_clause(name.head_constraint())?;
            }
            self.parameters_with(signature, Place::ClosureParameters, |_, _| {})?;
            self.closure_constraint(name)?;
            self.out.push('E');
        } else {
            self.out.push_str("Ut");
        }
        self.ordinal(self.count_before(name));
        Ok(())
    }

    /// The number that stands for a type which no other unit can name, if it goes by one. g++ too
    /// has only a number for an unnamed type in a namespace, which counts much else in its unit.
    pub(super) fn private_number(&self, name: &Name) -> Option<u32> {
        let number = name.private_number()?;
        let has_no_other_name = *name.unqualified() == Unqualified::UnnamedType
            && matches!(name.scope(), Scope::Global | Scope::Namespace(_));
        (has_no_other_name || self.follows(PRIVATE_TYPES_NUMBERED)).then_some(number)
    }

    /// How many entities that would be named alike come before this one.
    pub(super) fn count_before(&self, name: &Name) -> u32 {
        let rule = match name.unqualified() {
            Unqualified::Closure(..) => CLOSURES_COUNTED_BY_SCOPE,
            _ => LOCALS_COUNTED_AS_DECLARED,
        };
        let ordinal = name.ordinal().filter(|_| self.follows(rule));
        (self.number_in_class(name).or(ordinal)).unwrap_or(name.occurrence())
    }

    /// The number of a closure that is named in the class, not in its member's initialiser.
    pub(super) fn number_in_class(&self, name: &Name) -> Option<u32> {
        (name.number_in_class()).filter(|_| self.follows(MEMBER_CLOSURE_IN_CLASS))
    }

    /// The identifier of the function that a closure converts to, if it is not Clang's.
    pub(super) fn renamed_invoker(&self, name: &Name) -> Option<&'static str> {
        let is_invoker = name.identifier() == Some(INVOKER) && self.closure_of(name).is_some();
        (is_invoker && self.follows(INVOKER_IS_FUN)).then_some("_FUN")
    }

    fn closure_of(&self, member: &Name) -> Option<ClassId> {
        let Scope::Class(class) = member.scope() else {
            return None;
        };
        let is_closure = matches!(
            self.model[class].name().unqualified(),
            Unqualified::Closure(..)
        );
        is_closure.then_some(class)
    }

    /// The closure and the template arguments, if this is the type of the function that a generic
    /// lambda converts to, and its result is to be written as a call.
    pub(super) fn generic_invoker(
        &self,
        signature: &FunctionType,
    ) -> Option<(ClassId, &'m [TemplateArgument])> {
        let name = self.model[self.template?].name();
        let closure = self.closure_of(name)?;
        let is_invoker = matches!(name.unqualified(), Unqualified::Conversion(_))
            || name.identifier() == Some(INVOKER);
        let applies = is_invoker
            && self.follows(INVOKER_RETURNS_DECLTYPE)
            && self.has_placeholder(signature.result());
        applies.then_some((closure, name.arguments()?))
    }

    /// `decltype((*(const Closure* const) 0).operator()<Parameters>(static_cast<Types&&>(parameters)))`.
    pub(super) fn invoker_result(
        &mut self,
        closure: ClassId,
        arguments: &[TemplateArgument],
        signature: &FunctionType,
    ) -> Result<()> {
        let made = |code| Component::Made(code, closure.ty());
        self.substitutable(made("DT"), |mangler| {
            mangler.out.push_str("DTcldtdeL");
            mangler.substitutable(made("KPK"), |mangler| {
                mangler.out.push('K');
                mangler.substitutable(made("PK"), |mangler| {
                    mangler.out.push('P');
                    mangler.made_type("K", closure.ty(), None)
                })
            })?;
            mangler.out.push_str("0EonclI");
            for (position, argument) in (0..).zip(arguments) {
                mangler.own_parameter(position, argument)?;
            }
            mangler.out.push('E');
            for (position, &parameter) in (0..).zip(signature.parameters()) {
                mangler.forwarded(position, parameter)?;
            }
            mangler.text("EE")
        })
    }

    /// The template parameter that has this argument, as an argument itself.
    fn own_parameter(&mut self, position: u32, argument: &TemplateArgument) -> Result<()> {
        let find = |dependent| self.model.find_type(&Type::Dependent(dependent));
        let pack = find(Dependent::ParameterPack(position));
        match (argument, find(Dependent::Parameter(position)), pack) {
            (TemplateArgument::Declared(_, argument), ..) => self.own_parameter(position, argument),
            (TemplateArgument::Type(_), Some(ty), _) => self.ty(ty),
            (TemplateArgument::Pack(_), _, Some(pack)) => {
                self.out.push('J');
                self.made_type("Dp", pack, find(Dependent::Expansion(pack)))?;
                self.text("E")
            }
            _ => {
                self.out.push('X');
                self.template_parameter(0, position);
                self.text("E")
            }
        }
    }

    /// `static_cast<Type&&>(parameter)`.
    fn forwarded(&mut self, position: u32, mut ty: TypeId) -> Result<()> {
        if let Type::Dependent(Dependent::Expansion(pattern)) = self.model[ty] {
            self.out.push_str("sp");
            ty = pattern;
        }
        self.out.push_str("sc");
        match self.model[ty] {
            Type::LValueReference(_) | Type::RValueReference(_) => self.ty(ty)?,
            _ => self.made_type("O", ty, self.model.find_type(&Type::RValueReference(ty)))?,
        }
        self.function_parameter(0, position, ty)
    }

    /// The type that `code` makes of another, which the model may have no id for.
    fn made_type(&mut self, code: &'static str, inner: TypeId, id: Option<TypeId>) -> Result<()> {
        match id {
            Some(id) => self.ty(id),
            None => self.substitutable(Component::Made(code, inner), |mangler| {
                mangler.out.push_str(code);
                mangler.ty(inner)
            }),
        }
    }
}

//! The rules for one declaration of a function ([dcl.fct], [class.mem]).

use super::types::is_qualified;
use crate::{
    Function, FunctionKind, FunctionType, Implementation, Model, Result, Scope, Type, Unqualified,
};

impl Model {
    pub(crate) fn check_function_rules(&self, function: &Function) -> Result<()> {
        self.check_name_rules(function.name(), function.symbol())?;
        let ty = self.type_of(function);
        let fault = (kind_fault(function, ty))
            .or_else(|| self.special_member_fault(function, ty))
            .or_else(|| self.operator_fault(function, ty));
        fault.map_or(Ok(()), |fault| self.refuse_function(function, fault))
    }

    /// The type of a function that has passed [`Self::check_function`].
    pub(crate) fn type_of(&self, function: &Function) -> &FunctionType {
        match &self[function.ty()] {
            Type::Function(signature) => signature,
            _ => unreachable!("a function's type is checked when it is added"),
        }
    }

    fn special_member_fault(&self, function: &Function, ty: &FunctionType) -> Option<&'static str> {
        let (name, kind) = (function.name(), function.kind());
        let inherited = function.inherited_constructor().map(|id| self[id].kind());
        match (kind, inherited) {
            (FunctionKind::Constructor(class), Some(FunctionKind::Constructor(base)))
                if base != class => {}
            (_, Some(_)) => {
                return Some("cannot inherit that: only a constructor inherits, from a base's");
            }
            _ => {}
        }
        match kind {
            FunctionKind::Constructor(class) if ty.parameters() == [class.ty()] => {
                return Some("must take its own class by reference");
            }
            FunctionKind::Destructor(_) if ty.is_variadic() => {
                return Some("cannot have parameters");
            }
            // A constraint makes a name opaque, and a destructor may have one.
            FunctionKind::Destructor(_) if name.arguments().is_some() && !self.is_opaque(name) => {
                return Some("cannot be a template");
            }
            _ => {}
        }
        let can_be_defaulted = match name.unqualified() {
            _ if inherited.is_some() => true,
            _ if name.arguments().is_some() || ty.is_variadic() => false,
            Unqualified::Destructor => true,
            Unqualified::Constructor => {
                ty.parameters().is_empty() || self.source_of(function).is_some()
            }
            Unqualified::Operator("=") => self.source_of(function).is_some(),
            Unqualified::Operator("==" | "!=" | "<" | ">" | "<=" | ">=" | "<=>") => true,
            _ => false,
        };
        (function.implementation() == Implementation::Defaulted && !can_be_defaulted)
            .then_some("cannot be defaulted: it is no special member and no comparison")
    }
}

/// Whether a function's name, scope and qualifiers suit its kind.
fn kind_fault(function: &Function, ty: &FunctionType) -> Option<&'static str> {
    use FunctionKind::{Constructor, Destructor, Free, Method};
    let (name, kind) = (function.name(), function.kind());
    let has_suitable_name = matches!(
        (kind, name.unqualified()),
        (Constructor(_), Unqualified::Constructor)
            | (Destructor(_), Unqualified::Destructor)
            | (Free, Unqualified::LiteralOperator(_))
            | (
                Free | Method(_),
                Unqualified::Identifier(_) | Unqualified::Operator(_) | Unqualified::Conversion(_)
            )
    );
    let is_member = matches!(name.scope(), Scope::Class(_));
    Some(if !has_suitable_name {
        "cannot be the name of this kind of function"
    } else if (kind.class()).is_some_and(|class| name.scope() != Scope::Class(class)) {
        "is not named as a member of its class"
    } else if is_qualified(ty) && !matches!(kind, Method(_)) {
        "cannot have qualifiers: it is not a method"
    } else if name.has_explicit_object()
        && (kind != Free || !is_member || ty.parameters().is_empty())
    {
        "has an explicit object, so it must be a member with a parameter and without `this`"
    } else if name.written_type().is_some() && name.arguments().is_none() {
        "has a written type, but is no specialisation of a template"
    } else {
        return None;
    })
}

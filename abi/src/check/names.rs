//! Which names each kind of entity may have, and the rules for variables.

use crate::{
    Error, Model, Name, Result, Scope, Symbol, TemplateArgument, Type, TypeId, Unqualified,
    Variable,
};

impl Model {
    /// The rules for the name of anything that is declared.
    pub(crate) fn check_name_rules(&self, name: &Name, symbol: &Symbol) -> Result<()> {
        let is_spelled_out = *symbol == Symbol::Mangled;
        let fault = match (name.unqualified(), name.scope()) {
            (
                Unqualified::Identifier(text)
                | Unqualified::AnonymousUnion(text)
                | Unqualified::LiteralOperator(text),
                _,
            ) if is_spelled_out && !is_identifier(text) => "is not an identifier",
            _ if *symbol == Symbol::Plain(String::new()) => "has an empty symbol",
            _ if !name.tags().iter().all(|tag| is_identifier(tag)) => {
                "has a tag that is not an identifier"
            }
            (_, Scope::Dependent(_)) => "cannot be declared in a dependent type",
            (_, Scope::Namespace(id)) if !is_namespace(self[id].scope()) => {
                "is in a namespace that lies in a class or a function"
            }
            (_, scope) if name.is_static() && !is_namespace(scope) => {
                "is not in a namespace, so `static` cannot give it internal linkage"
            }
            (Unqualified::Identifier(text), Scope::Class(class))
                if self[class].name().identifier() == Some(text) =>
            {
                "has the name of its class"
            }
            _ => return self.check_arguments(name.arguments().unwrap_or_default()),
        };
        self.refuse(name, fault)
    }

    pub(super) fn check_arguments(&self, arguments: &[TemplateArgument]) -> Result<()> {
        use TemplateArgument::{Braced, Declared, Float, Integer, Null, Pack};
        for argument in arguments {
            match argument {
                Pack(parts) | Braced(_, parts) => self.check_arguments(parts)?,
                Declared(_, inner) => self.check_arguments(std::slice::from_ref(inner))?,
                _ => {}
            }
            if let Integer(ty, _)
            | TemplateArgument::WideInteger(ty, _)
            | Float(ty, _)
            | Null(ty)
            | Braced(ty, _) = *argument
                && !self.is_value_of(argument, ty)
            {
                let ty = self.describe_type(ty);
                let message = format!("a template argument is not a value of type '{ty}'");
                return Err(Error::new(message));
            }
        }
        Ok(())
    }

    fn is_value_of(&self, argument: &TemplateArgument, ty: TypeId) -> bool {
        use TemplateArgument::{Braced, Float, Integer, Null, WideInteger};
        let fits = |value: i128, is_signed: bool, width: u64| {
            let spare = 128_u64.saturating_sub(width);
            match is_signed {
                true => value << spare >> spare == value,
                false if width > 128 => value >= 0,
                false => (value as u128).leading_zeros() >= spare as u32,
            }
        };
        match (argument, &self[self.unqualified(ty)]) {
            (Integer(..), &Type::Enum(id)) => self.is_value_of(argument, self[id].underlying()),
            (Integer(_, value), Type::Bool) => matches!(value, 0 | 1),
            (&Integer(_, value), Type::Integer(integer)) => {
                fits(value, integer.is_signed(), integer.size().bits().get())
            }
            (&Integer(_, value), &Type::BitInt { is_signed, width }) => {
                fits(value, is_signed, width.into())
            }
            (
                WideInteger(_, text),
                &Type::BitInt {
                    is_signed,
                    width: 129..,
                },
            ) => {
                let digits = text.strip_prefix('-').filter(|_| is_signed).unwrap_or(text);
                !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit())
            }
            (&Float(_, bits), Type::Float(format)) => format.has_room_for(bits),
            (Null(_), Type::NullPtr | Type::Pointer(_) | Type::MemberPointer(..))
            | (
                Braced(..),
                Type::Class(_) | Type::Array(..) | Type::Complex(_) | Type::Vector(..),
            )
            | (_, Type::Dependent(_)) => true,
            _ => false,
        }
    }

    pub(crate) fn check_type_name(&self, name: &Name) -> Result<()> {
        self.check_name_rules(name, &Symbol::Mangled)?;
        match name.unqualified() {
            Unqualified::Identifier(_) | Unqualified::UnnamedType | Unqualified::Closure(..)
                if !name.is_static() && !is_for_functions(name) =>
            {
                Ok(())
            }
            _ => self.refuse(name, "cannot be the name of a type"),
        }
    }

    /// The name may also be that of a variable or a member, for a [`Scope::Initialiser`].
    pub(crate) fn check_namespace_name(&self, name: &Name) -> Result<()> {
        self.check_name_rules(name, &Symbol::Mangled)?;
        match name.unqualified() {
            Unqualified::Identifier(_)
            | Unqualified::AnonymousNamespace
            | Unqualified::Bindings(_)
                if !is_for_functions(name) =>
            {
                Ok(())
            }
            _ => self.refuse(name, "cannot be the name of a namespace"),
        }
    }

    pub(crate) fn check_variable_rules(&self, variable: &Variable) -> Result<()> {
        let name = variable.name();
        if variable.extended_by().is_none() {
            self.check_name_rules(name, variable.symbol())?;
        }
        let is_for_variables = matches!(
            name.unqualified(),
            Unqualified::Identifier(_)
                | Unqualified::AnonymousUnion(_)
                | Unqualified::Bindings(_)
                | Unqualified::ParameterObject(_)
        );
        let fault = match self[self.innermost_element(variable.ty())] {
            Type::Void | Type::Function(_) | Type::Dependent(_) => {
                "needs an object or reference type"
            }
            _ if !is_for_variables || is_for_functions(name) => "cannot be the name of a variable",
            _ if matches!(name.scope(), Scope::Class(_)) && self.local_to(name).is_some() => {
                "cannot be a static data member of a local class"
            }
            _ => return Ok(()),
        };
        self.refuse(name, fault)
    }
}

pub(super) fn is_namespace(scope: Scope) -> bool {
    matches!(scope, Scope::Global | Scope::Namespace(_))
}

fn is_for_functions(name: &Name) -> bool {
    name.written_type().is_some() || name.has_explicit_object() || name.constraint().is_some()
}

/// It admits `$`, as both compilers do, and whatever is beyond ASCII.
fn is_identifier(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$' || !c.is_ascii();
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_allowed)
}

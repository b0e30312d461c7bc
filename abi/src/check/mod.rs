//! What is checked as a model grows, so that everything later can trust it.
//!
//! This file has what every model checks, because queries rely on it. The files beside it have the
//! rest of C++'s rules, which a trusted front end has already applied.

mod classes;
mod functions;
mod names;
mod operators;
mod types;

use std::fmt::Display;

use rustc_hash::FxHashSet;

use crate::id::ANY_MODEL;
use crate::{
    ClassDefinition, ClassId, ClassKey, Enum, Error, Expression, Field, Function, FunctionId,
    FunctionKind, Id, Location, Mention, Model, Name, Result, Type, TypeId, Unqualified, Variable,
};

/// How many namespaces, classes and functions may lie within one another.
const MAX_SCOPES: usize = 4096;

/// Enough for the product of any two of the widest that Clang has.
const MAX_BIT_INT_WIDTH: u32 = 1 << 25;

impl Model {
    pub(crate) fn owns(&self, id: impl Id) -> bool {
        id.owner() == self.owner || id.owner() == ANY_MODEL
    }

    /// Fails if an id belongs to another model.
    pub fn check(&self, id: impl Id) -> Result<()> {
        if self.owns(id) {
            Ok(())
        } else {
            Err(Error::new(format!("{id:?} belongs to another module")))
        }
    }

    /// An error about the entity that has a name.
    pub(crate) fn refuse<T>(&self, name: &Name, fault: impl Display) -> Result<T> {
        Err(Error::new(format!(
            "'{}' {fault}",
            self.describe_name(name)
        )))
    }

    /// An error about a function, which its parameters tell from its overloads.
    pub(crate) fn refuse_function<T>(&self, function: &Function, fault: impl Display) -> Result<T> {
        let function = self.describe_declaration(function);
        Err(Error::new(format!("'{function}' {fault}")))
    }

    /// An error about a class.
    pub(crate) fn refuse_class<T>(&self, class: ClassId, fault: impl Display) -> Result<T> {
        let name = self.describe_name(self[class].name());
        Err(Error::new(format!("class '{name}' {fault}")))
    }

    pub(crate) fn check_location(&self, location: Option<Location>) -> Result<()> {
        location.map_or(Ok(()), |location| self.check(location.file()))
    }

    pub(crate) fn check_mentions(&self, name: &Name) -> Result<()> {
        let mut outcome = Ok(());
        name.for_each_mention(&mut |mention| self.check_mention(mention, &mut outcome));
        outcome
    }

    pub(crate) fn check_name(&self, name: &Name) -> Result<()> {
        self.check_mentions(name)?;
        let mut scopes = std::iter::successors(Some(name), |name| self.enclosing(name));
        if scopes.nth(MAX_SCOPES).is_some() {
            return Err(Error::new(format!(
                "a name is nested too deeply: the limit is {MAX_SCOPES} scopes"
            )));
        }
        let closure = match *name.unqualified() {
            Unqualified::Closure(_, signature) => Some(signature),
            _ => None,
        };
        let mut signatures = closure.into_iter().chain(name.written_type());
        match signatures.find(|&ty| !matches!(self[ty], Type::Function(_))) {
            Some(ty) => Err(Error::new(format!(
                "'{}' needs a function type, not '{}'",
                self.describe_name(name),
                self.describe_type(ty)
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn check_expression(&self, expression: &Expression) -> Result<()> {
        let mut outcome = Ok(());
        expression.for_each_mention(&mut |part| self.check_mention(part, &mut outcome));
        outcome?;
        match expression {
            Expression::Value(value) if !self.is_trusting() => {
                self.check_arguments(std::slice::from_ref(value))
            }
            _ => Ok(()),
        }
    }

    fn check_mention(&self, mention: Mention, outcome: &mut Result<()>) {
        if outcome.is_ok() {
            *outcome = match mention {
                Mention::Type(id) => self.check(id),
                Mention::Class(id) => self.check(id),
                Mention::Namespace(id) => self.check(id),
                Mention::Function(id) => self.check(id),
                Mention::Variable(id) => self.check(id),
                Mention::Expression(id) => self.check(id),
                Mention::Opaque => Ok(()),
            };
        }
    }

    pub(crate) fn check_type(&self, ty: &Type) -> Result<()> {
        let require = |inner: TypeId, role: &str, allowed: fn(&Type) -> bool| {
            self.check(inner)?;
            match &self[self.unqualified(inner)] {
                Type::Dependent(_) => Ok(()),
                found if allowed(found) => Ok(()),
                _ => {
                    let inner = self.describe_type(inner);
                    Err(Error::new(format!("'{inner}' cannot be {role}")))
                }
            }
        };
        // A lane or a part has no padding, and fits a register.
        let is_number = |ty: &Type| match *ty {
            Type::BitInt { width, .. } => matches!(width, 8 | 16 | 32 | 64 | 128),
            _ => matches!(ty, Type::Integer(_) | Type::Float(_)),
        };
        match *ty {
            Type::Void | Type::Bool | Type::Integer(_) | Type::Float(_) | Type::NullPtr => Ok(()),
            Type::BitInt {
                width: 1..=MAX_BIT_INT_WIDTH,
                ..
            } => Ok(()),
            Type::BitInt { .. } => Err(Error::new(format!(
                "a _BitInt needs from 1 to {MAX_BIT_INT_WIDTH} bits"
            ))),
            Type::Complex(part) => require(part, "part of a complex number", is_number),
            Type::Vector(_, 0) => Err(Error::new("a vector needs at least one lane")),
            Type::Vector(lane, _) => require(lane, "a lane of a vector", is_number),
            Type::Pointer(inner)
            | Type::LValueReference(inner)
            | Type::RValueReference(inner)
            | Type::Atomic(inner)
            | Type::Qualified(_, inner) => self.check(inner),
            Type::Array(element, _) => require(element, "an element of an array", is_object),
            Type::Function(ref function) => {
                for (position, &parameter) in (1..).zip(function.parameters()) {
                    require(parameter, "a parameter", |ty| {
                        !matches!(ty, Type::Void | Type::Array(..) | Type::Function(_))
                    })
                    .map_err(|error| error.about(format!("parameter {position}")))?;
                }
                require(function.result(), "returned", |ty| {
                    !matches!(ty, Type::Array(..) | Type::Function(_))
                })
            }
            Type::MemberPointer(class, member) => {
                self.check(member)?;
                require(class, "the class of a pointer to member", |ty| {
                    matches!(ty, Type::Class(_))
                })
            }
            Type::Class(id) => self.check(id),
            Type::Enum(id) => self.check(id),
            Type::Dependent(ref dependent) => {
                let mut outcome = Ok(());
                dependent.for_each_mention(&mut |part| self.check_mention(part, &mut outcome));
                outcome
            }
        }
    }

    pub(crate) fn check_enum(&self, declaration: &Enum) -> Result<()> {
        self.check_name(declaration.name())?;
        self.check(declaration.underlying())?;
        match self[declaration.underlying()] {
            Type::Bool | Type::Integer(_) => Ok(()),
            _ => Err(Error::new(format!(
                "'{}' cannot underlie an enumeration",
                self.describe_type(declaration.underlying())
            ))),
        }
    }

    pub(crate) fn check_function(&self, function: &Function) -> Result<()> {
        self.check_name(function.name())?;
        self.check_location(function.location())?;
        self.check(function.ty())?;
        if let Some(class) = function.kind().class() {
            self.check(class)?;
        }
        if let Some(inherited) = function.inherited_constructor() {
            self.check(inherited)?;
        }
        let fault = match (&self[function.ty()], function.kind()) {
            (Type::Function(ty), FunctionKind::Constructor(_) | FunctionKind::Destructor(_))
                if ty.result() != TypeId::VOID =>
            {
                "must return void"
            }
            (Type::Function(ty), FunctionKind::Destructor(_)) if !ty.parameters().is_empty() => {
                "cannot have parameters"
            }
            (Type::Function(_), _) => return Ok(()),
            _ => "needs a function type",
        };
        let fault = format!(
            "{fault}: its type is '{}'",
            self.describe_type(function.ty())
        );
        (self.refuse(function.name(), fault)).map_err(|e| e.at(self.position(function.location())))
    }

    pub(crate) fn check_variable(&self, variable: &Variable) -> Result<()> {
        self.check_name(variable.name())?;
        self.check_location(variable.location())?;
        self.check(variable.ty())?;
        let extender = variable.extended_by();
        extender.map_or(Ok(()), |(extender, _)| self.check(extender))
    }

    pub(crate) fn check_definition(&self, id: ClassId, class: &ClassDefinition) -> Result<()> {
        let fault = |what: &str| self.refuse_class(id, what);
        if self.is_defined(id) {
            return fault("is defined twice");
        }
        let is_union = |class: ClassId| self[class].key() == ClassKey::Union;
        if is_union(id) && !(class.bases().is_empty() && class.virtual_functions().is_empty()) {
            return fault("is a union, and can have no base or virtual function");
        }
        let mut bases = FxHashSet::default();
        for base in class.bases() {
            if base.class() == id {
                return fault("inherits from itself");
            }
            let name = || self.describe_type(base.class().ty());
            self.definition(base.class()).map_err(|error| {
                error.about(format!("a base of '{}'", self.describe_type(id.ty())))
            })?;
            if is_union(base.class()) {
                return fault(&format!("inherits from a union, '{}'", name()));
            }
            if !bases.insert(base.class()) {
                return fault(&format!("has the same direct base twice, '{}'", name()));
            }
        }
        for field in class.fields() {
            self.check_field(id, field)?;
        }
        let mut virtuals = FxHashSet::default();
        for entry in class.virtual_functions() {
            self.check(entry.function())?;
            let kind = self[entry.function()].kind();
            let fault = |what: &str| {
                fault(&format!(
                    "{what}, '{}'",
                    self.describe_function(entry.function())
                ))
            };
            if kind != FunctionKind::Method(id) && kind != FunctionKind::Destructor(id) {
                return fault("lists a virtual function that is not its method or destructor");
            }
            if !virtuals.insert(entry.function()) {
                return fault("lists a virtual function twice");
            }
            for &overridden in entry.overrides() {
                self.check_override(entry.function(), overridden)?;
            }
        }
        if let Some(destructor) = class.destructor() {
            self.check(destructor)?;
            if self[destructor].kind() != FunctionKind::Destructor(id) {
                let function = self.describe_function(destructor);
                return fault(&format!(
                    "has a destructor that is not its own, '{function}'"
                ));
            }
        }
        let deallocator = class.deallocator();
        deallocator.map_or(Ok(()), |deallocator| self.check(deallocator.function()))
    }

    fn check_field(&self, id: ClassId, field: &Field) -> Result<()> {
        self.check(field.ty())?;
        let fault = match &self[self.innermost_element(field.ty())] {
            Type::Void => "has an incomplete type",
            &Type::Class(class) if !self.is_defined(class) => "has an incomplete type",
            Type::Function(_) | Type::Dependent(_) => "needs an object or reference type",
            _ => match (field.width(), &self[self.unqualified(field.ty())]) {
                (None, _)
                | (_, Type::Bool | Type::Integer(_) | Type::BitInt { .. } | Type::Enum(_)) => {
                    return Ok(());
                }
                _ => "is a bit-field, and needs an integer type",
            },
        };
        self.refuse_field(id, field, fault)
    }

    fn refuse_field(&self, class: ClassId, field: &Field, fault: &str) -> Result<()> {
        let [class, ty] = [class.ty(), field.ty()].map(|ty| self.describe_type(ty));
        Err(Error::new(match field.name() {
            "" => format!("an unnamed field of '{class}', of type '{ty}', {fault}"),
            name => format!("field '{class}::{name}' of type '{ty}' {fault}"),
        }))
    }

    fn check_override(&self, function: FunctionId, overridden: FunctionId) -> Result<()> {
        self.check(overridden)?;
        let is_destructor = |id: FunctionId| matches!(self[id].kind(), FunctionKind::Destructor(_));
        let fault = if self.virtual_function(overridden).is_none() {
            "is not a virtual function of a complete class"
        } else if is_destructor(function) != is_destructor(overridden)
            || self.signature_of(function).parameters()
                != self.signature_of(overridden).parameters()
        {
            "has another signature"
        } else {
            return Ok(());
        };
        self.refuse_override(function, overridden, fault)
    }

    pub(crate) fn refuse_override(
        &self,
        function: FunctionId,
        overridden: FunctionId,
        fault: &str,
    ) -> Result<()> {
        let [function, overridden] = [function, overridden].map(|id| self.describe_function(id));
        Err(Error::new(format!(
            "'{function}' cannot override '{overridden}', which {fault}"
        )))
    }
}

fn is_object(ty: &Type) -> bool {
    !matches!(
        ty,
        Type::Void | Type::Function(_) | Type::LValueReference(_) | Type::RValueReference(_)
    )
}

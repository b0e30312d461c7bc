//! What names designate: variables, captures, members and `this`.

use cxxlift_abi::{Constant, Error, Result, TypeId};
use cxxlift_clang_bridge::{Access, Decl, DeclKind, Duration, Expr, OffsetStep, QualType};
use cxxlift_lowering::{Place, Use, Value};
use rustc_hash::FxHashMap;

use super::expression::{Goal, Outcome};
use super::{Translator, unsupported};

/// The object of the lambda whose body is being translated.
pub(super) struct Closure<'a> {
    pub object: Place,
    /// The field for each captured variable, and under `None` for `this`.
    pub fields: FxHashMap<Option<Decl<'a>>, Decl<'a>>,
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn name(&mut self, expr: Expr<'a>, decl: Decl<'a>, goal: Goal) -> Result<Outcome> {
        if let Some(&local) = self.locals.get(&decl) {
            return Ok(local.into());
        }
        if let Some(field) = self.capture(Some(decl))? {
            return self.through_reference(field).map(Into::into);
        }
        match decl.kind() {
            // Naming a `thread_local` initialises it, even if nothing more is done with it.
            DeclKind::Variable if matches!(goal, Goal::Effects) && self.is_thread_local(decl) => {
                let variable = self.importer.variable(self.builder.module(), decl)?;
                self.builder.variable(variable).map(Into::into)
            }
            _ if matches!(goal, Goal::Effects) => Ok(Outcome::Done),
            DeclKind::Function => {
                let function = self.importer.function(self.builder.module(), decl)?;
                let pointer = self.builder.function_pointer(function)?;
                self.builder.deref(pointer).map(Into::into)
            }
            DeclKind::Enumerator => self.number(expr, decl.enumerator_value()).map(Into::into),
            DeclKind::Binding => match decl.local().binding {
                Some(binding) => self.evaluate(binding, goal),
                None => Err(unsupported("a binding that names nothing")),
            },
            DeclKind::Variable if self.is_automatic(decl) => self.copy_of_constant(expr, decl),
            DeclKind::Variable | DeclKind::ConstantObject => {
                let variable = self.importer.variable(self.builder.module(), decl)?;
                let object = self.builder.variable(variable)?;
                // Another declaration of the variable may have given an array's length.
                let (object, ty) = (self.through_reference(object)?, self.ty(expr.ty())?);
                self.builder.retype(object, ty).map(Into::into)
            }
            _ => Err(unsupported(format_args!(
                "a reference to a {}",
                decl.kind_name()
            ))),
        }
    }

    fn is_thread_local(&self, variable: Decl<'a>) -> bool {
        matches!(variable.variable(self.unit).duration, Duration::Thread)
    }

    fn is_automatic(&self, variable: Decl<'a>) -> bool {
        matches!(variable.variable(self.unit).duration, Duration::Automatic)
    }

    /// A name of which only the constant value is used. It may be neither defined nor captured.
    pub(super) fn constant_name(
        &mut self,
        expr: Expr<'a>,
        decl: Decl<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        if let Goal::Effects = goal {
            return Ok(Outcome::Done);
        }
        let is_reference = decl.ty().is_some_and(|ty| ty.is_reference());
        match (decl.known_value(), goal) {
            (Some(_), _) if is_reference => self.copy_of_constant(expr, decl),
            (Some(value), Goal::Value | Goal::Initialise(_)) => {
                let value = self
                    .importer
                    .constant(self.builder.module(), value, expr.ty())?;
                let ty = self.complete_type(expr.ty())?;
                self.builder.constant(ty, &value).map(Into::into)
            }
            (Some(_), _) if decl.definition().is_none() => self.copy_of_constant(expr, decl),
            _ => self.name(expr, decl, goal),
        }
    }

    /// An object with the value of a constant that cannot be reached itself.
    fn copy_of_constant(&mut self, expr: Expr<'a>, variable: Decl<'a>) -> Result<Outcome> {
        let Some(value) = variable.known_value() else {
            if self.importer.has_reported() {
                return Err(Error::new("the variable's declaration has failed"));
            }
            let name = variable.identifier();
            return Err(unsupported(format_args!(
                "a use of '{name}' outside its function"
            )));
        };
        if variable.ty().is_some_and(|ty| ty.is_reference()) {
            return self.constant_referent(value, expr.ty()).map(Into::into);
        }
        let value = self
            .importer
            .constant(self.builder.module(), value, expr.ty())?;
        let ty = self.complete_type(expr.ty())?;
        let copy = self.builder.local(ty)?;
        self.builder.initialise(copy, &value)?;
        Ok(copy.into())
    }

    /// The referent of a reference, and any other object as it is.
    pub(super) fn through_reference(&mut self, object: Place) -> Result<Place> {
        if !self.is_reference(object.ty()) {
            return Ok(object);
        }
        let address = self.builder.load(object)?;
        self.builder.deref(address)
    }

    fn capture(&mut self, variable: Option<Decl<'a>>) -> Result<Option<Place>> {
        let closure = self.closure.as_ref();
        let found = closure.and_then(|it| Some((it.object, *it.fields.get(&variable)?)));
        found
            .map(|(object, field)| self.field(object, field))
            .transpose()
    }

    pub(super) fn field(&mut self, object: Place, field: Decl<'a>) -> Result<Place> {
        let id = self.importer.field(self.builder.module(), field)?;
        let member = self.builder.field(object, id)?;
        Ok(match field.ty().filter(|_| self.has_type_rules) {
            Some(ty) => self.accessed_as(member, ty),
            None => member,
        })
    }

    pub(super) fn member(
        &mut self,
        expr: Expr<'a>,
        access: Access<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        if let (DeclKind::Field, Goal::Value | Goal::Place | Goal::Initialise(_)) =
            (access.member.kind(), goal)
        {
            let object = match access.arrow {
                true => {
                    let object = self.object_of(access.object)?;
                    self.check_use(access.object, object, Use::MemberAccess, expr)?;
                    object
                }
                false => self.used_place(access.object, Use::MemberAccess)?,
            };
            let field = self.field(object, access.member)?;
            return self.through_reference(field).map(Into::into);
        }
        self.discard(access.object)?;
        if access.constant {
            return self.constant_name(expr, access.member, goal);
        }
        self.name(expr, access.member, goal)
    }

    /// The object to the left of `.` or `->`.
    pub(super) fn object_of(&mut self, operand: Expr<'a>) -> Result<Place> {
        if let Some(ty) = operand.ty().pointee() {
            let object = self.pointee(operand)?;
            Ok(self.accessed_as(object, ty))
        } else {
            self.place(operand)
        }
    }

    /// An `offsetof` with an index that is not constant: the part's address in an object at 0.
    pub(super) fn offset_of(&mut self, expr: Expr<'a>, whole: QualType<'a>) -> Result<Value> {
        self.complete_type(whole)?;
        let start = self
            .builder
            .constant(TypeId::VOID_POINTER, &Constant::Zero)?;
        let mut part = self.object_at(start, whole)?;
        for step in expr.offset_steps() {
            part = match step {
                OffsetStep::Base(base) => {
                    let base = self.class(base)?;
                    self.builder.to_base(part, &[base])?
                }
                OffsetStep::Field(field) => self.field(part, field)?,
                OffsetStep::Element(index) => {
                    let index = self.value(index)?;
                    self.builder.element(part, index)?
                }
            };
        }
        let address = self.builder.address_of(part)?;
        self.builder.convert(address, TypeId::UNSIGNED_LONG)
    }

    /// `&Class::member`.
    pub(super) fn member_pointer(&mut self, expr: Expr<'a>, member: Decl<'a>) -> Result<Value> {
        let member = self.importer.member(self.builder.module(), member)?;
        let ty = self.ty(expr.ty())?;
        self.builder
            .constant(ty, &Constant::MemberPointer(member, Vec::new()))
    }

    /// The object that the function was called on.
    pub(super) fn own_object(&mut self) -> Result<Place> {
        self.saved_this
            .map_or_else(|| self.builder.this_object(), Ok)
    }

    pub(super) fn this(&mut self, expr: Expr<'a>) -> Result<Value> {
        // A base's initialiser may convert `this` to a virtual base, which reads a virtual table.
        if let Some(object) = self.context.awaiting_vtables {
            self.builder.install_vtable_pointers(object)?;
        }
        let ty = self.ty(expr.ty())?;
        let model = self.builder.model();
        let class = model
            .pointee(ty)
            .and_then(|pointee| model.as_class(pointee));
        let mut objects = self.unfinished[..self.context.visible_objects]
            .iter()
            .copied();
        let pointer = match objects.rfind(|object| model.as_class(object.ty()) == class) {
            Some(object) => self.builder.address_of(object)?,
            None => match self.capture(None)? {
                Some(field) if self.builder.model().pointee(field.ty()).is_some() => {
                    self.builder.load(field)?
                }
                Some(copy) => self.builder.address_of(copy)?,
                None => {
                    let object = self.own_object()?;
                    self.builder.address_of(object)?
                }
            },
        };
        self.builder.convert(pointer, ty)
    }
}

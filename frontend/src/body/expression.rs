//! Expressions: the one dispatch on their kind.
//!
//! The caller states a [`Goal`]. An expression that only selects or wraps another passes the goal
//! down, so that a class object is built in its final place and a conditional lvalue is read without
//! its address being taken. Any other gives its natural [`Outcome`], which is then fitted to the goal.

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_clang_bridge::{self as clang, Expr, ExprKind, InitList};
use cxxlift_lowering::{Place, Value};

use super::{Translator, unsupported};

/// What an expression is evaluated for.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// Its side effects.
    Effects,
    /// Its value. A glvalue is read.
    Value,
    /// The object that it designates. A prvalue gets a temporary.
    Place,
    /// To initialise this object, whose destruction is the caller's business.
    Initialise(Place),
}

/// What evaluating an expression gave.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    /// The expression is `void`, or the goal is met already.
    Done,
    Value(Value),
    Place(Place),
}

impl From<Value> for Outcome {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Place> for Outcome {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn discard(&mut self, expr: Expr<'a>) -> Result<()> {
        self.evaluate(expr, Goal::Effects).map(drop)
    }

    pub(super) fn value(&mut self, expr: Expr<'a>) -> Result<Value> {
        match self.evaluate(expr, Goal::Value)? {
            Outcome::Value(value) => Ok(value),
            _ => Ok(self.builder.void()),
        }
    }

    pub(super) fn place(&mut self, expr: Expr<'a>) -> Result<Place> {
        match self.evaluate(expr, Goal::Place)? {
            Outcome::Place(place) => Ok(place),
            _ => Err(unsupported("an object of type 'void'")),
        }
    }

    /// What a pointer expression points to.
    pub(super) fn pointee(&mut self, pointer: Expr<'a>) -> Result<Place> {
        let pointer = self.value(pointer)?;
        self.builder.deref(pointer)
    }

    /// Initialises an object, or binds a reference.
    pub(super) fn initialise(&mut self, object: Place, initialiser: Expr<'a>) -> Result<()> {
        if self.is_reference(object.ty()) && initialiser.is_glvalue() {
            let referent = self.referent(initialiser)?;
            let address = self.builder.address_of(referent)?;
            return self.builder.store(object, address);
        }
        self.evaluate(initialiser, Goal::Initialise(object))
            .map(drop)
    }

    /// Evaluates an expression, and gives the kind of outcome that the goal asks for.
    pub(super) fn evaluate(&mut self, expr: Expr<'a>, goal: Goal) -> Result<Outcome> {
        let (expr, kind) = expr.resolve(self.unit);
        let outcome = match self.context.materialised {
            Some((prvalue, object)) if prvalue == expr => Ok(object.into()),
            _ => self.dispatch(expr, &kind, goal),
        };
        let outcome = outcome.map(|outcome| match (outcome, &kind) {
            // Either side of a choice may be in a union.
            (Outcome::Place(object), ExprKind::Conditional { .. }) => {
                object.without_type_rules().into()
            }
            (Outcome::Place(object), _) if self.has_type_rules && expr.is_glvalue() => {
                self.accessed_as(object, expr.ty()).into()
            }
            _ => outcome,
        });
        let outcome = outcome.and_then(|outcome| match (outcome, goal) {
            (Outcome::Place(object), Goal::Value) if self.is_checked && expr.is_glvalue() => {
                self.checked_load(expr, object).map(Into::into)
            }
            _ => self.fit(outcome, goal),
        });
        outcome.or_else(|error| self.stand_in(expr, goal, error))
    }

    pub(super) fn fit(&mut self, outcome: Outcome, goal: Goal) -> Result<Outcome> {
        Ok(match (outcome, goal) {
            (Outcome::Done, _) | (_, Goal::Effects) => Outcome::Done,
            (Outcome::Value(_), Goal::Value) | (Outcome::Place(_), Goal::Place) => outcome,
            (Outcome::Place(place), Goal::Value) => self.builder.load(place)?.into(),
            (Outcome::Value(value), Goal::Place) => {
                let temporary = self.builder.local(value.ty())?;
                self.builder.store(temporary, value)?;
                temporary.into()
            }
            (Outcome::Value(value), Goal::Initialise(object)) => {
                let value = self.as_compatible(value, object.ty())?;
                self.builder.store(object, value)?;
                Outcome::Done
            }
            (Outcome::Place(place), Goal::Initialise(object)) if self.is_c => {
                self.copy_record(object, place)?;
                Outcome::Done
            }
            (Outcome::Place(place), Goal::Initialise(object)) => {
                let value = self.builder.load(place)?;
                self.builder.store(object, value)?;
                Outcome::Done
            }
        })
    }

    fn dispatch(&mut self, expr: Expr<'a>, kind: &ExprKind<'a>, goal: Goal) -> Result<Outcome> {
        match *kind {
            ExprKind::Number(bits) => self.number(expr, bits).map(Into::into),
            ExprKind::WideNumber => {
                let value = expr.evaluate(self.unit);
                self.evaluated(
                    expr,
                    value.ok_or_else(|| unsupported("this literal"))?,
                    goal,
                )
            }
            ExprKind::Imaginary(magnitude) => self.imaginary(expr, magnitude).map(Into::into),
            ExprKind::String(units) => self.string(expr, units, goal),
            ExprKind::Embed(&[byte]) => self.number(expr, byte.into()).map(Into::into),
            ExprKind::Embed(_) => Err(unsupported("this use of '#embed'")),
            ExprKind::Zero => self.constant(expr, &Constant::Zero, goal),
            ExprKind::Constant(inner) => match expr.stored_constant(self.unit) {
                Some(value) => self.evaluated(expr, value, goal),
                None => self.evaluate(inner, goal),
            },
            ExprKind::SourceLocation => {
                let value = expr.evaluate_location(self.unit, self.context.default_use);
                self.evaluated(
                    expr,
                    value.ok_or_else(|| unsupported("this location"))?,
                    goal,
                )
            }
            ExprKind::SizeOfVariable(ty, operand) => self.size_of_variable(ty, operand),
            ExprKind::CountOfVariable(ty, operand) => self.count_of_variable(ty, operand),
            ExprKind::OffsetOf(ty) => self.offset_of(expr, ty).map(Into::into),

            ExprKind::Name {
                decl,
                constant: true,
            } => self.constant_name(expr, decl, goal),
            ExprKind::Name { decl, .. } => self.name(expr, decl, goal),
            ExprKind::Member(access) => self.member(expr, access, goal),
            ExprKind::This => self.this(expr).map(Into::into),
            ExprKind::LabelAddress(label) => self.label_address(label).map(Into::into),

            ExprKind::Unary(operator, operand) => self.unary(expr, operator, operand, goal),
            ExprKind::Binary(operator, left, right) => {
                self.binary(expr, operator, left, right, goal)
            }
            ExprKind::CompoundAssign {
                operator,
                target,
                operand,
                computation,
            } => {
                let change = self.computed_change(expr, operator, operand, computation)?;
                self.assign(target, change, goal)
            }
            ExprKind::Subscript(left, right) => {
                self.subscript(expr, left, right, goal).map(Into::into)
            }
            ExprKind::Conditional {
                shared,
                condition,
                then,
                otherwise,
            } => self.conditional(expr, shared, condition, [then, otherwise], goal),
            ExprKind::Cast(kind, operand, path) => {
                self.record_written_lengths(expr)?;
                self.cast(expr, kind, operand, path, goal)
            }
            ExprKind::Call(ref call) => self.call(expr, call, goal),
            ExprKind::Atomic(ref atomic) => self.atomic(expr, atomic),
            ExprKind::VaArg(list) => self.va_arg(expr, list).map(Into::into),

            ExprKind::Construct(ref call) => {
                self.in_object(expr, goal, |this, object| this.construct(object, call))
            }
            ExprKind::InheritedConstruct(constructor) => {
                self.in_object(expr, goal, |this, base| {
                    this.construct_inherited(base, constructor)
                })
            }
            ExprKind::InitList(InitList { items: [], .. })
                if self.ty(expr.ty().unqualified())? == TypeId::VOID =>
            {
                Ok(Outcome::Done)
            }
            ExprKind::InitList(ref list) => {
                self.in_object(expr, goal, |this, object| match this.is_c {
                    true => this.c_init_list(object, list),
                    false => this.init_list(object, list, false),
                })
            }
            ExprKind::Lambda(captures) => self.in_object(expr, goal, |this, closure| {
                this.lambda(expr, closure, captures)
            }),
            ExprKind::InitializerList(array) => {
                self.in_object(expr, goal, |this, list| this.initializer_list(list, array))
            }
            ExprKind::ArrayLoop { source, element } => self.in_object(expr, goal, |this, array| {
                this.copy_array(array, source, element)
            }),
            ExprKind::Update(first, second) => self.in_object(expr, goal, |this, object| {
                this.initialise(object, first)?;
                this.with(
                    |context| &mut context.is_overriding,
                    true,
                    |this| this.initialise(object, second),
                )
            }),
            ExprKind::Uninitialised => Ok(Outcome::Done),
            ExprKind::ArrayIndex => {
                let index = self.context.array_index.map(Outcome::from);
                index.ok_or_else(|| unsupported("an array index outside its loop"))
            }
            ExprKind::Opaque(source) => self.opaque_value(expr, source, goal),

            // The statement or initialiser that holds a full-expression has opened its scope, and
            // whoever gives a prvalue its object sees to the destructor.
            ExprKind::Full(inner) | ExprKind::BindTemporary(inner) => self.evaluate(inner, goal),
            ExprKind::CompoundLiteral(inner) => {
                self.record_written_lengths(expr)?;
                match self.is_c && expr.is_glvalue() {
                    true => self.compound_literal(expr, inner).map(Into::into),
                    false => self.evaluate(inner, goal),
                }
            }
            ExprKind::Materialise(inner, storage) => {
                self.materialise(expr, inner, storage).map(Into::into)
            }
            ExprKind::DefaultArgument(inner) => self.default_use(expr, inner, goal),
            ExprKind::DefaultInitialiser(inner) => self.with(
                |context| &mut context.visible_objects,
                self.unfinished.len(),
                |this| this.default_use(expr, inner, goal),
            ),
            ExprKind::Statements(statements) => self.statement_expression(expr, statements, goal),

            ExprKind::New(ref new) => self.new_expression(expr, new).map(Into::into),
            ExprKind::Delete(ref delete) => self.delete(expr, delete).map(|()| Outcome::Done),
            ExprKind::Throw(operand) => self.throw(operand).map(|()| Outcome::Done),
            ExprKind::StaticTypeid(ty) => self.static_typeid(expr, ty).map(Into::into),
            ExprKind::DynamicTypeid {
                object,
                may_be_null,
            } => self
                .dynamic_typeid(expr, object, may_be_null)
                .map(Into::into),

            ExprKind::Swizzle { .. } => self.swizzle(expr, goal),
            ExprKind::Shuffle(operands) => self.shuffle(expr, operands).map(Into::into),
            ExprKind::Await(ref calls) => self.suspend(calls, goal),
            ExprKind::PseudoDestructor(object) => self.discard(object).map(|()| Outcome::Done),
            ExprKind::Other(name) => Err(unsupported(format_args!("the expression '{name}'"))),
        }
    }

    /// A value of the expression's type, from its bits.
    pub(super) fn number(&mut self, expr: Expr<'a>, bits: u128) -> Result<Value> {
        let ty = self.ty(expr.ty())?;
        let constant = match self.shape(ty) {
            Type::Float(_) => Constant::Float(bits),
            _ => Constant::Integer(bits as i128),
        };
        self.builder.constant(ty, &constant)
    }

    fn imaginary(&mut self, expr: Expr<'a>, magnitude: Expr<'a>) -> Result<Value> {
        let (ty, magnitude) = (self.ty(expr.ty())?, self.value(magnitude)?);
        let zero = self.builder.constant(magnitude.ty(), &Constant::Zero)?;
        self.builder.from_parts(ty, &[zero, magnitude])
    }

    fn string(&mut self, literal: Expr<'a>, units: &[u8], goal: Goal) -> Result<Outcome> {
        if let Goal::Initialise(_) = goal {
            return self.constant(literal, &Constant::Bytes(units.to_vec()), goal);
        }
        let variable = self.importer.string(self.builder.module(), literal)?;
        self.builder.variable(variable).map(Into::into)
    }

    /// Stands in for a prvalue whose value is known.
    fn constant(&mut self, expr: Expr<'a>, value: &Constant, goal: Goal) -> Result<Outcome> {
        let ty = self.complete_type(expr.ty())?;
        if matches!(self.shape(ty), Type::Class(_) | Type::Array(..)) {
            return self.in_object(expr, goal, |this, object| {
                this.builder.initialise(object, value)
            });
        }
        self.builder.constant(ty, value).map(Into::into)
    }

    /// Stands in for an expression that Clang has evaluated, to a value or for a glvalue an address.
    pub(super) fn evaluated(
        &mut self,
        expr: Expr<'a>,
        value: clang::Constant<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        if expr.is_glvalue() {
            return self.constant_referent(value, expr.ty()).map(Into::into);
        }
        let value = self
            .importer
            .constant(self.builder.module(), value, expr.ty())?;
        self.constant(expr, &value, goal)
    }

    /// The object of type `ty` at a constant address.
    pub(super) fn constant_referent(
        &mut self,
        address: clang::Constant<'a>,
        ty: clang::QualType<'a>,
    ) -> Result<Place> {
        let address = self.importer.value(self.builder.module(), address)?;
        let address = self.builder.constant(TypeId::VOID_POINTER, &address)?;
        self.object_at(address, ty)
    }

    /// The object of type `ty` that any pointer points to.
    pub(super) fn object_at(&mut self, address: Value, ty: clang::QualType<'a>) -> Result<Place> {
        let (storage, ty) = (self.builder.deref(address)?, self.ty(ty)?);
        self.builder.retype(storage, ty)
    }

    fn default_use(&mut self, using: Expr<'a>, default: Expr<'a>, goal: Goal) -> Result<Outcome> {
        let outermost = self.context.default_use.or(Some(using));
        self.with(
            |context| &mut context.default_use,
            outermost,
            |this| this.evaluate(default, goal),
        )
    }

    fn va_arg(&mut self, expr: Expr<'a>, list: Expr<'a>) -> Result<Place> {
        self.record_written_lengths(expr)?;
        // Only Microsoft's list is a plain pointer, and so an operand that does not decay.
        if list.is_glvalue() {
            let (list, ty) = (self.place(list)?, self.complete_type(expr.ty())?);
            let list = self.builder.address_of(list)?;
            return self.builder.microsoft_va_arg(list, ty);
        }
        let (list, ty) = (self.value(list)?, self.complete_type(expr.ty())?);
        self.builder.va_arg(list, ty)
    }
}

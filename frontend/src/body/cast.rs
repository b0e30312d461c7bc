//! Conversions, and the other questions that are asked of types at run time: `typeid`.

use cxxlift_abi::{Checks, ClassId, Constant, Result};
use cxxlift_clang_bridge::{BasePath, CastKind, Expr, ExprKind, QualType};
use cxxlift_lowering::{Place, Precondition, Use, Value};
use smallvec::SmallVec;

use super::expression::{Goal, Outcome};
use super::operator::Operand;
use super::{Translator, unsupported};

type Classes = SmallVec<[ClassId; 4]>;

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn cast(
        &mut self,
        expr: Expr<'a>,
        kind: CastKind,
        operand: Expr<'a>,
        path: BasePath<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        match kind {
            CastKind::NoOp => self.requalify(expr, operand, goal),
            CastKind::Load if self.is_c && operand.ty().as_class().is_some() => {
                self.load_record(expr, operand, goal)
            }
            CastKind::Load => self.value(operand).map(Into::into),
            CastKind::Decay => self.address(expr, operand).map(Into::into),
            CastKind::ToVoid => self.discard(operand).map(|()| Outcome::Done),
            CastKind::ToUnion => {
                self.in_object(expr, goal, |this, union| this.cast_to_union(union, operand))
            }
            CastKind::Scalar => {
                let ty = self.ty(expr.ty())?;
                if self.lane_count(ty) > 0
                    && let Some(value) = self.convert_first_lanes(operand, ty)?
                {
                    return Ok(value.into());
                }
                let value = self.value(operand)?;
                if self.checks(Checks::SUSPICIOUS) && expr.is_implicit_conversion() {
                    let from = Operand {
                        value,
                        ty: operand.ty(),
                    };
                    self.check_narrowing(expr, from, expr.ty(), None)?;
                }
                if self.is_checked {
                    self.require(
                        Precondition::Conversion(value, ty),
                        || expr.location(),
                        &[operand.ty(), expr.ty()],
                    )?;
                }
                self.builder.convert(value, ty).map(Into::into)
            }
            CastKind::Null => {
                self.discard(operand)?;
                let ty = self.ty(expr.ty())?;
                self.builder.constant(ty, &Constant::Zero).map(Into::into)
            }
            CastKind::ReinterpretValue => {
                let (value, ty) = (self.value(operand)?, self.ty(expr.ty())?);
                self.builder.bit_cast(value, ty).map(Into::into)
            }
            CastKind::ReinterpretPlace => {
                let (object, ty) = (self.place(operand)?, self.ty(expr.ty())?);
                self.builder.retype(object, ty).map(Into::into)
            }
            CastKind::BitCast if let Some(bits) = self.cast_bools(expr, operand)? => {
                Ok(bits.into())
            }
            CastKind::BitCast => {
                let (object, ty) = (self.place(operand)?, self.complete_type(expr.ty())?);
                let object = self.builder.retype(object, ty)?;
                self.builder.load(object).map(Into::into)
            }
            CastKind::ToBase
            | CastKind::ToBaseOfObject
            | CastKind::ToDerived
            | CastKind::Dynamic => {
                self.class(operand.ty())?;
                let moved = if expr.ty().pointee().is_some() {
                    let moved = self.move_pointer(expr, kind, operand, path)?;
                    if kind == CastKind::ToDerived {
                        self.check_pointer(expr, moved, Use::PointerDowncast, expr)?;
                    }
                    moved.into()
                } else {
                    let object = self.place(operand)?;
                    if let Some(usage) = use_by_cast(kind, path) {
                        self.check_use(operand, object, usage, expr)?;
                    }
                    let moved = self.relative(expr, kind, object, path)?;
                    if kind == CastKind::ToDerived {
                        self.check_use(expr, moved, Use::ReferenceDowncast, expr)?;
                    }
                    moved.into()
                };
                self.with_type_of(expr, moved)
            }
            CastKind::MemberToBase | CastKind::MemberToDerived => self
                .move_member_pointer(expr, kind, operand, path)
                .map(Into::into),
        }
    }

    fn requalify(&mut self, expr: Expr<'a>, operand: Expr<'a>, goal: Goal) -> Result<Outcome> {
        // Giving an `_Atomic` object its first value is no atomic operation. Its padding is compared.
        if let Goal::Initialise(object) = goal
            && self.is_atomic(object.ty())
        {
            self.builder.zero_initialise(object)?;
            let plain = self.without_atomic(object.ty());
            let plain = self.builder.retype(object, plain)?;
            return self.evaluate(operand, Goal::Initialise(plain));
        }
        let is_volatile = expr.is_glvalue() && expr.ty().is_volatile();
        let outcome = self.evaluate(operand, if is_volatile { Goal::Place } else { goal })?;
        self.with_type_of(expr, outcome)
    }

    /// Gives an outcome the qualifiers of an expression's type.
    fn with_type_of(&mut self, expr: Expr<'a>, outcome: Outcome) -> Result<Outcome> {
        Ok(match outcome {
            Outcome::Done => outcome,
            Outcome::Value(value) => {
                let ty = self.ty(expr.ty())?;
                let value = self.as_compatible(value, ty)?;
                self.builder.convert(value, ty)?.into()
            }
            // A temporary that holds a value is not as large as an `_Atomic` object may be.
            Outcome::Place(place) if self.is_c && !expr.is_glvalue() => {
                let ty = self.complete_type(expr.ty().value_type())?;
                self.builder.retype(place, ty)?.into()
            }
            Outcome::Place(place) => {
                let ty = self.ty(expr.ty())?;
                self.builder.retype(place, ty)?.into()
            }
        })
    }

    fn classes(&mut self, path: BasePath<'a>) -> Result<Classes> {
        path.types().map(|base| self.class(base)).collect()
    }

    fn move_pointer(
        &mut self,
        expr: Expr<'a>,
        kind: CastKind,
        operand: Expr<'a>,
        path: BasePath<'a>,
    ) -> Result<Value> {
        let (pointer, classes) = (self.value(operand)?, self.classes(path)?);
        if let Some(usage) = use_by_cast(kind, path) {
            self.check_pointer(operand, pointer, usage, expr)?;
        }
        match kind {
            CastKind::ToBase if !self.is_never_null(operand) => {
                self.builder.pointer_to_base(pointer, &classes)
            }
            CastKind::ToDerived if !self.is_never_null(operand) => {
                let derived = self.class(expr.ty())?;
                self.builder.pointer_to_derived(pointer, derived, &classes)
            }
            CastKind::Dynamic => {
                let ty = self.importer.rtti_type(self.builder.module(), expr.ty())?;
                self.builder.dynamic_cast(pointer, ty)
            }
            _ => {
                let object = self.builder.deref(pointer)?;
                let moved = self.relative(expr, kind, object, path)?;
                self.builder.address_of(moved)
            }
        }
    }

    fn is_never_null(&self, pointer: Expr<'a>) -> bool {
        matches!(pointer.kind(self.unit), ExprKind::This)
    }

    /// The base of an object, or the object around it, that a cast asks for.
    fn relative(
        &mut self,
        expr: Expr<'a>,
        kind: CastKind,
        object: Place,
        path: BasePath<'a>,
    ) -> Result<Place> {
        let (target, classes) = (self.class(expr.ty())?, self.classes(path)?);
        match (kind, &classes[..]) {
            (CastKind::ToDerived, _) => self.builder.to_derived(object, target, &classes),
            (CastKind::Dynamic, _) => self.builder.dynamic_cast_object(object, target),
            // An implicit constructor copies a virtual base even where its name would be ambiguous.
            (_, &[first, ref rest @ ..]) if path.starts_virtual => {
                let base = self.builder.to_virtual_base(object, first)?;
                self.builder.to_base(base, rest)
            }
            _ => self.builder.to_base(object, &classes),
        }
    }

    fn move_member_pointer(
        &mut self,
        expr: Expr<'a>,
        kind: CastKind,
        operand: Expr<'a>,
        path: BasePath<'a>,
    ) -> Result<Value> {
        let derived = if kind == CastKind::MemberToBase {
            operand
        } else {
            expr
        };
        let derived = derived.ty().member_pointer_class();
        let derived = derived.ok_or_else(|| unsupported("this conversion of a member pointer"))?;
        let derived = self.importer.class(self.builder.module(), derived)?;
        let mut path = self.classes(path)?;
        if kind == CastKind::MemberToDerived {
            path.pop();
            path.reverse();
            path.push(derived);
        }
        let (pointer, ty) = (self.value(operand)?, self.ty(expr.ty())?);
        self.builder.convert_member_pointer(pointer, ty, &path)
    }

    pub(super) fn static_typeid(&mut self, expr: Expr<'a>, ty: QualType<'a>) -> Result<Place> {
        let ty = self.importer.rtti_type(self.builder.module(), ty)?;
        let address = self.builder.type_info(ty)?;
        self.object_at(address, expr.ty())
    }

    pub(super) fn dynamic_typeid(
        &mut self,
        expr: Expr<'a>,
        object: Expr<'a>,
        may_be_null: bool,
    ) -> Result<Place> {
        self.class(object.ty())?;
        let (operand, object) = (object, self.place(object)?);
        self.check_use(operand, object, Use::DynamicOperation, operand)?;
        let address = if may_be_null {
            let pointer = self.builder.address_of(object)?;
            self.builder.pointee_type_info(pointer)?
        } else {
            self.builder.dynamic_type_info(object)?
        };
        self.object_at(address, expr.ty())
    }
}

/// What a cast does with its operand's object, if it reads the virtual table.
fn use_by_cast(kind: CastKind, path: BasePath<'_>) -> Option<Use> {
    match kind {
        CastKind::Dynamic => Some(Use::DynamicOperation),
        _ => path.starts_virtual.then_some(Use::VirtualUpcast),
    }
}

//! What the source requires for its behaviour to be defined, as preconditions for the builder to check.
//!
//! The builder's operations check nothing by themselves here: only the source shows which arithmetic is
//! the user's, and what reports should call the types. An address is checked once, where a pointer becomes
//! an object. So variables, `this`, members and references need no check of their own.

use cxxlift_abi::{Align, Bytes, Checks, Result, Type, TypeId};
use cxxlift_clang_bridge::{Decl, Expr, ExprKind, Location, PromisedAlignment, QualType};
use cxxlift_lowering::{
    Argument, BinaryOp, Builtin, Callee, Place, Precondition, Use, Value, Wording,
};

use super::Translator;
use super::operator::Operand;

/// Where an operator is written, and the type in which it computes.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub expr: Expr<'a>,
    pub ty: QualType<'a>,
}

impl<'a> From<Expr<'a>> for Operation<'a> {
    fn from(expr: Expr<'a>) -> Self {
        Self {
            expr,
            ty: expr.ty(),
        }
    }
}

impl<'a> Translator<'_, '_, 'a> {
    /// States a precondition, whose report is to show this location and these types.
    pub(super) fn require(
        &mut self,
        precondition: Precondition,
        at: impl Fn() -> Location<'a>,
        types: &[QualType<'a>],
    ) -> Result<()> {
        match self.is_checked {
            true => self.require_as_declared(precondition, at, None, types),
            false => Ok(()),
        }
    }

    fn require_as_declared(
        &mut self,
        precondition: Precondition,
        at: impl Fn() -> Location<'a>,
        declaration: Option<Location<'a>>,
        types: &[QualType<'a>],
    ) -> Result<()> {
        let importer = &mut *self.importer;
        self.builder.require(precondition, |module| {
            let wording = Wording::at(importer.location(module, at()))
                .with_declaration(declaration.and_then(|it| importer.location(module, it)));
            (types.iter()).fold(wording, |it, &ty| {
                it.with_type(importer.type_name(module, ty))
            })
        })
    }

    pub(super) fn checks(&self, any: Checks) -> bool {
        self.is_checked && self.builder.checks().has(any)
    }

    /// Evaluates an lvalue whose object is about to be used, and so cannot be the end of an array.
    pub(super) fn used_place(&mut self, expr: Expr<'a>, usage: Use) -> Result<Place> {
        if !self.is_checked {
            return self.place(expr);
        }
        let object = self.accessed_place(expr)?;
        self.check_use(expr, object, usage, expr).map(|()| object)
    }

    pub(super) fn accessed_place(&mut self, expr: Expr<'a>) -> Result<Place> {
        // Like Clang, this lets `&grid[rows][0]` pass for the end of a variable-length array.
        if self.is_checked && !expr.ty().is_variably_modified() {
            self.context.accessed = Some(expr.resolve(self.unit).0);
        }
        self.place(expr)
    }

    /// Evaluates a glvalue to which a reference is bound.
    pub(super) fn referent(&mut self, expr: Expr<'a>) -> Result<Place> {
        let object = self.place(expr)?;
        self.check_use(expr, object, Use::Binding, expr)
            .map(|()| object)
    }

    /// Checks the object that a glvalue designates or a pointer points to, for its use by `user`.
    pub(super) fn check_use(
        &mut self,
        source: Expr<'a>,
        object: Place,
        usage: Use,
        user: Expr<'a>,
    ) -> Result<()> {
        if !self.checks(Checks::NULL | Checks::ALIGNMENT | Checks::OBJECT_SIZE | Checks::VPTR) {
            return Ok(());
        }
        let written = source.ty();
        let mut ty = written
            .pointee()
            .filter(|_| !source.is_glvalue())
            .unwrap_or(written);
        if matches!(usage, Use::MemberCall | Use::Deletion | Use::VirtualUpcast) {
            ty = ty.canonical().unqualified();
        }
        let (known, at) = (source.provenance(), || user.location());
        // A load or a store knows that a member is packed, and a reference or `this` does not.
        let escapes = matches!(usage, Use::Binding | Use::MemberCall);
        let is_cast = matches!(usage, Use::PointerDowncast | Use::ReferenceDowncast);
        if (!known.is_sound || known.is_packed && escapes)
            && !matches!(self.shape(object.ty()), Type::Function(_))
        {
            let extent = ty.extent(self.unit);
            let align = Align::new(extent.align).filter(|_| escapes || !known.is_packed);
            let (size, align) = (Bytes::new(extent.size), align.unwrap_or_default());
            self.require(
                Precondition::Object {
                    object,
                    usage,
                    size,
                    align,
                },
                at,
                &[ty],
            )?;
        }
        if !matches!(usage, Use::Load | Use::Store | Use::Binding)
            && (is_cast || !known.has_own_type)
            && self.checks(Checks::VPTR)
            && ty.is_dynamic_class()
            && !self.importer.is_ignored(ty, "vptr")
        {
            self.importer
                .rtti_type(self.builder.module(), ty.unqualified())?;
            self.require(Precondition::DynamicType(object, usage), at, &[ty])?;
        }
        Ok(())
    }

    /// The same for the value of a pointer, which may be null.
    pub(super) fn check_pointer(
        &mut self,
        source: Expr<'a>,
        pointer: Value,
        usage: Use,
        user: Expr<'a>,
    ) -> Result<()> {
        if !self.is_checked {
            return Ok(());
        }
        let object = self.builder.deref(pointer)?;
        self.check_use(source, object, usage, user)
    }

    /// Checks the storage that a `new` is about to construct in.
    pub(super) fn check_storage(
        &mut self,
        new: Expr<'a>,
        pointer: Value,
        ty: QualType<'a>,
        is_array: bool,
    ) -> Result<()> {
        let (object, extent) = (self.builder.deref(pointer)?, ty.extent(self.unit));
        let precondition = Precondition::Object {
            object,
            usage: Use::Construction,
            size: Bytes::new(if is_array { 0 } else { extent.size }),
            align: Align::new(extent.align).unwrap_or_default(),
        };
        self.require(precondition, || new.start_location(), &[ty])
    }

    /// Reads the object of a glvalue.
    pub(super) fn checked_load(&mut self, expr: Expr<'a>, object: Place) -> Result<Value> {
        if !matches!(self.shape(object.ty()), Type::Class(_) | Type::Array(..)) {
            self.check_use(expr, object, Use::Load, expr)?;
        }
        let value = self.builder.load(object)?;
        self.check_loaded(expr, value).map(|()| value)
    }

    pub(super) fn check_loaded(&mut self, expr: Expr<'a>, value: Value) -> Result<()> {
        let precondition = match self.shape(value.ty()) {
            _ if !self.is_checked => return Ok(()),
            // The caller has computed a parameter, or has checked it.
            Type::Bool | Type::Enum(_) if self.is_boolean(value.ty()) => {
                (!expr.provenance().is_parameter).then_some(Precondition::Boolean(value))
            }
            Type::Enum(_) => (expr.ty().enumeration_range(self.unit))
                .map(|range| Precondition::Enumeration(value, range)),
            _ => None,
        };
        precondition.map_or(Ok(()), |it| {
            self.require(it, || expr.location(), &[expr.ty()])
        })
    }

    pub(super) fn check_arithmetic(
        &mut self,
        operation: Operation<'a>,
        op: BinaryOp,
        a: Operand<'a>,
        b: Operand<'a>,
    ) -> Result<()> {
        let at = || operation.expr.location();
        let (x, y) = (a.value, b.value);
        match op {
            _ if !self.is_checked => Ok(()),
            BinaryOp::Shl | BinaryOp::Shr => {
                self.require(Precondition::Arithmetic(op, x, y), at, &[a.ty, b.ty])?;
                if op == BinaryOp::Shl
                    && !(self.importer.check_settings.defines_shifts && self.is_signed_integer(x))
                {
                    self.require(Precondition::ShiftedValue(x, y), at, &[a.ty, b.ty])?;
                }
                Ok(())
            }
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul if self.may_wrap(operation.ty, x) => {
                Ok(())
            }
            _ => self.require(Precondition::Arithmetic(op, x, y), at, &[operation.ty]),
        }
    }

    fn is_signed_integer(&self, value: Value) -> bool {
        match *self.shape(value.ty()) {
            Type::Integer(integer) => integer.is_signed(),
            Type::BitInt { is_signed, .. } => is_signed,
            _ => false,
        }
    }

    /// Whether an ignore list lets arithmetic wrap in the type of this value.
    pub(super) fn may_wrap(&self, ty: QualType<'a>, value: Value) -> bool {
        match self.is_signed_integer(value) {
            true => self.importer.is_ignored(ty, "signed-integer-overflow"),
            false => self.importer.is_ignored(ty, "unsigned-integer-overflow"),
        }
    }

    /// Checks an implicit conversion that is about to be made, to a type or for a bit-field.
    pub(super) fn check_narrowing(
        &mut self,
        at: Expr<'a>,
        from: Operand<'a>,
        ty: QualType<'a>,
        object: Option<Place>,
    ) -> Result<()> {
        if !self.checks(Checks::SUSPICIOUS)
            || self.importer.is_ignored(ty, "implicit-integer-truncation")
        {
            return Ok(());
        }
        let precondition = match object
            .filter(|it| it.is_bit_field() && self.checks(Checks::IMPLICIT_BITFIELD_CONVERSION))
        {
            Some(field) => Precondition::BitField(from.value, field),
            None => {
                let to = self.ty(ty)?;
                if !matches!(self.shape(to), Type::Integer(_) | Type::BitInt { .. }) {
                    return Ok(());
                }
                Precondition::SameNumber(from.value, self.builder.convert(from.value, to)?)
            }
        };
        self.require(precondition, || at.location(), &[from.ty, ty])
    }

    /// Checks what the program says that it assumes, unless evaluating that would have an effect.
    pub(super) fn check_assumption(&mut self, condition: Expr<'a>) -> Result<()> {
        if !self.checks(Checks::BUILTIN) || condition.has_side_effects(self.unit) {
            return Ok(());
        }
        let holds = self.scoped(|this| this.value(condition))?;
        self.require(
            Precondition::Operand(Builtin::Assume, holds),
            || condition.location(),
            &[],
        )
    }

    /// Checks the result of a call against its callee's `assume_aligned` or `alloc_align`.
    pub(super) fn check_promised_alignment(
        &mut self,
        call: Expr<'a>,
        callee: Callee,
        arguments: &[Argument],
        pointer: Value,
    ) -> Result<()> {
        let (
            Callee::Direct(function) | Callee::Opaque(function) | Callee::Virtual(function),
            Type::Pointer(_),
            true,
        ) = (
            callee,
            self.shape(pointer.ty()),
            self.checks(Checks::ALIGNMENT),
        )
        else {
            return Ok(());
        };
        let callee = self.importer.function_decl(function);
        let Some((promise, declaration)) =
            callee.and_then(|it| it.fullest().promised_alignment(self.unit))
        else {
            return Ok(());
        };
        let (align, offset) = match promise {
            PromisedAlignment::Fixed(align, offset) => {
                (self.builder.integer(TypeId::LONG, align.into())?, offset)
            }
            PromisedAlignment::Argument(index) => match arguments.get(index) {
                Some(&Argument::Value(align)) => (align, 0),
                _ => return Ok(()),
            },
        };
        let offset = self.builder.integer(TypeId::LONG, offset.into())?;
        let precondition = Precondition::AssumedAlignment {
            pointer,
            align,
            offset,
        };
        self.require_as_declared(
            precondition,
            || call.location(),
            Some(declaration),
            &[call.ty()],
        )
    }

    /// `++` or `--`. A type that is narrower than `int` is promoted, and so cannot overflow.
    pub(super) fn check_step(
        &mut self,
        operation: Operation<'a>,
        op: BinaryOp,
        (object, old): (Place, Value),
    ) -> Result<()> {
        let can_overflow = match self.shape(old.ty()) {
            _ if !self.is_checked => false,
            Type::BitInt { .. } => true,
            Type::Integer(_) => self.size_of(old.ty())?.get() >= 4,
            _ => false,
        };
        let may_narrow = self.checks(Checks::SUSPICIOUS)
            && matches!(self.shape(old.ty()), Type::Integer(_))
            && (!can_overflow || object.is_bit_field());
        if may_narrow {
            let (promoted, ty) = match can_overflow {
                true => (old, operation.ty),
                false => (
                    self.builder.convert(old, TypeId::INT)?,
                    self.unit.int_type(),
                ),
            };
            let value = self.with_number(op, promoted, 1)?;
            self.check_narrowing(
                operation.expr,
                Operand { value, ty },
                operation.ty,
                Some(object),
            )?;
        }
        if !can_overflow {
            return Ok(());
        }
        let one = self.builder.integer(old.ty(), 1)?;
        let [a, b] = [old, one].map(|value| Operand {
            value,
            ty: operation.ty,
        });
        self.check_arithmetic(operation, op, a, b)
    }

    /// Checks an index that is added to a pointer, if that is an array whose length is known.
    pub(super) fn check_index(
        &mut self,
        user: Expr<'a>,
        pointer: Expr<'a>,
        index: Operand<'a>,
        is_accessed: bool,
    ) -> Result<bool> {
        let array = match self.checks(Checks::ARRAY_BOUNDS) {
            true => pointer.bounded_array(self.unit),
            false => None,
        };
        let Some(array) = array.map(Expr::ty) else {
            return Ok(false);
        };
        let ty = self.ty(array)?;
        let length = match (array.variable_length(self.unit), self.shape(ty)) {
            (Some(length), _) if self.lengths.contains_key(&length) => self.length(length)?,
            (None, &Type::Array(_, Some(length))) => self.size_value(length)?,
            _ => return Ok(false),
        };
        let (may_be_end, types) = (!is_accessed, [array, index.ty]);
        let precondition = Precondition::Index {
            index: index.value,
            length,
            may_be_end,
        };
        self.require(precondition, || user.location(), &types)
            .map(|()| true)
    }

    /// Checks the subscript of an array or a vector, which has given `element`.
    pub(super) fn check_subscript(
        &mut self,
        (expr, base): (Expr<'a>, Expr<'a>),
        index: Operand<'a>,
        (whole, element): (Place, Place),
        is_accessed: bool,
    ) -> Result<()> {
        if let &Type::Vector(_, lanes) = self.shape(whole.ty()) {
            let length = self.size_value(lanes.into())?;
            let precondition = Precondition::Index {
                index: index.value,
                length,
                may_be_end: !is_accessed,
            };
            return self.require(precondition, || expr.location(), &[base.ty(), index.ty]);
        }
        // An index that is within bounds cannot make the address wrap.
        if self.check_index(expr, base, index, is_accessed)? {
            return Ok(());
        }
        let (start, result) = (
            self.builder.address_of(whole)?,
            self.builder.address_of(element)?,
        );
        let pointer = self.builder.convert(start, result.ty())?;
        self.require(
            Precondition::Offset {
                pointer,
                count: index.value,
                result,
            },
            || expr.location(),
            &[],
        )
    }

    /// Checks the arguments of a call that its callee declares `nonnull`.
    pub(super) fn check_arguments(
        &mut self,
        callee: Decl<'a>,
        exprs: &[Expr<'a>],
        arguments: &[Argument],
    ) -> Result<()> {
        if !self.checks(Checks::NONNULL_ATTRIBUTE) {
            return Ok(());
        }
        let explicit = &arguments[arguments.len().saturating_sub(exprs.len())..];
        for (index, (expr, &argument)) in exprs.iter().zip(explicit).enumerate() {
            if let Argument::Value(pointer) = argument
                && let Type::Pointer(_) = self.shape(pointer.ty())
                && let declaration @ Some(_) = callee.nonnull_parameter(index)
                && !expr.provenance().is_sound
            {
                let precondition = Precondition::Argument(pointer, index as u32 + 1);
                self.require_as_declared(precondition, || expr.location(), declaration, &[])?;
            }
        }
        Ok(())
    }

    /// Checks the result of the statement `return`, if the function is declared `returns_nonnull`.
    pub(super) fn check_result(
        &mut self,
        value: Value,
        at: impl FnOnce() -> Location<'a>,
    ) -> Result<()> {
        match self.is_checked.then(|| self.definition.nonnull_result()) {
            Some(declaration @ Some(_)) => {
                let at = at();
                self.require_as_declared(Precondition::Result(value), || at, declaration, &[])
            }
            _ => Ok(()),
        }
    }

    /// Evaluates the operands of `__builtin_assume_aligned`.
    pub(super) fn assume_aligned(
        &mut self,
        operands: [Expr<'a>; 2],
        offset: Option<Expr<'a>>,
    ) -> Result<Value> {
        let (pointer, align) = (self.value(operands[0])?, self.value(operands[1])?);
        let offset = match offset {
            Some(offset) => self.value(offset)?,
            None => self.builder.integer(TypeId::LONG, 0)?,
        };
        let mut written = operands[0];
        while let ExprKind::Cast(_, inner, _) = written.kind(self.unit)
            && inner.ty().pointee().is_some()
            && inner.location() == written.location()
        {
            written = inner;
        }
        let precondition = Precondition::AssumedAlignment {
            pointer,
            align,
            offset,
        };
        self.require(precondition, || written.location(), &[written.ty()])
            .map(|()| pointer)
    }
}

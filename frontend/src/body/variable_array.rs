//! Variable-length arrays, and arithmetic on pointers, which may point to them.
//!
//! A length is evaluated where its type is written. The model knows such an array as one of
//! unknown length, so whatever needs its size is computed here.

use cxxlift_abi::{Align, Result, TypeId};
use cxxlift_clang_bridge::{Decl, Expr, QualType, TypeOperand};
use cxxlift_lowering::{BinaryOp, Precondition, Value, When};

use super::expression::Outcome;
use super::{Translator, unsupported};

impl<'a> Translator<'_, '_, 'a> {
    /// Evaluates the lengths that a type introduces where it is written.
    pub(super) fn record_lengths(&mut self, ty: QualType<'a>) -> Result<()> {
        if !ty.is_variably_modified() {
            return Ok(());
        }
        for operand in ty.operands(self.unit) {
            match operand {
                // Sema copies a length into the types that it derives from the written one.
                TypeOperand::Length(length) if self.lengths.contains_key(&length) => {}
                TypeOperand::Length(length) => {
                    let value = self.scoped(|this| this.value(length))?;
                    self.require(
                        Precondition::Length(value),
                        || length.start_location(),
                        &[length.ty()],
                    )?;
                    let value = self.builder.convert(value, TypeId::UNSIGNED_LONG)?;
                    // The type of an expression can outlive the branch that evaluates it.
                    let cell =
                        self.builder
                            .local_in(self.jumps.function_scope, value.ty(), None)?;
                    self.builder.store(cell, value)?;
                    self.lengths.insert(length, cell);
                }
                TypeOperand::TypeOf(operand) => self.scoped(|this| this.discard(operand))?,
            }
        }
        Ok(())
    }

    /// The same for the type that an expression spells, as a cast does.
    pub(super) fn record_written_lengths(&mut self, expr: Expr<'a>) -> Result<()> {
        let ty = expr.variably_modified_operand();
        ty.map_or(Ok(()), |ty| self.record_lengths(ty))
    }

    pub(super) fn length(&mut self, length: Expr<'a>) -> Result<Value> {
        match self.lengths.get(&length) {
            Some(&cell) => self.builder.load(cell),
            None => Err(unsupported(
                "a variable-length array whose length this function neither evaluates nor captures",
            )),
        }
    }

    /// Sees a type as a number of elements of a fixed size. Any but a variable-length array is one.
    fn flatten(&mut self, mut ty: QualType<'a>) -> Result<(Option<Value>, TypeId)> {
        let mut count = None;
        while ty.is_variably_modified()
            && let Some((length, element)) =
                ty.variable_length(self.unit).zip(ty.element(self.unit))
        {
            let length = self.length(length)?;
            count = Some(self.times(length, count)?);
            ty = element;
        }
        Ok((count, self.complete_type(ty)?))
    }

    fn times(&mut self, value: Value, factor: Option<Value>) -> Result<Value> {
        let Some(factor) = factor else {
            return Ok(value);
        };
        let value = self.builder.convert(value, factor.ty())?;
        self.builder.binary(BinaryOp::Mul, value, factor)
    }

    /// `sizeof`, of any type.
    pub(super) fn dynamic_size(&mut self, ty: QualType<'a>) -> Result<Value> {
        let (count, element) = self.flatten(ty)?;
        let size = self.size_of(element)?;
        let size = self.size_value(size.get())?;
        self.times(size, count)
    }

    pub(super) fn size_of_variable(
        &mut self,
        ty: QualType<'a>,
        operand: Option<Expr<'a>>,
    ) -> Result<Outcome> {
        self.evaluate_measured(ty, operand)?;
        self.dynamic_size(ty).map(Into::into)
    }

    pub(super) fn count_of_variable(
        &mut self,
        ty: QualType<'a>,
        operand: Option<Expr<'a>>,
    ) -> Result<Outcome> {
        self.evaluate_measured(ty, operand)?;
        let length = ty.variable_length(self.unit);
        self.length(length.ok_or_else(|| unsupported("this '_Countof'"))?)
            .map(Into::into)
    }

    /// Evaluates the operand of `sizeof` or `_Countof`, which is an expression or else a type.
    fn evaluate_measured(&mut self, ty: QualType<'a>, operand: Option<Expr<'a>>) -> Result<()> {
        match operand {
            Some(operand) => self.discard(operand),
            None => self.record_lengths(ty),
        }
    }

    /// `pointer + count`.
    pub(super) fn offset_pointer(
        &mut self,
        expr: Expr<'a>,
        pointer: Value,
        count: Value,
        pointee: QualType<'a>,
    ) -> Result<Value> {
        let (stride, element) = self.flatten(pointee)?;
        if stride.is_none() {
            return self.checked_offset(expr, pointer, count);
        }
        let (first, count) = (
            self.pointer_as(pointer, element)?,
            self.times(count, stride)?,
        );
        // The product has the unsigned type of a length, and may stand for a step back.
        let count = self.builder.convert(count, TypeId::LONG)?;
        let moved = self.checked_offset(expr, first, count)?;
        self.builder.convert(moved, pointer.ty())
    }

    fn checked_offset(&mut self, expr: Expr<'a>, pointer: Value, count: Value) -> Result<Value> {
        let result = self.builder.offset_pointer(pointer, count)?;
        let precondition = Precondition::Offset {
            pointer,
            count,
            result,
        };
        self.require(precondition, || expr.location(), &[])
            .map(|()| result)
    }

    /// `end - start`.
    pub(super) fn pointer_difference(
        &mut self,
        end: Value,
        start: Value,
        pointee: QualType<'a>,
    ) -> Result<Value> {
        let (Some(stride), element) = self.flatten(pointee)? else {
            return self.builder.pointer_difference(end, start);
        };
        let (end, start) = (
            self.pointer_as(end, element)?,
            self.pointer_as(start, element)?,
        );
        let elements = self.builder.pointer_difference(end, start)?;
        let stride = self.builder.convert(stride, elements.ty())?;
        self.builder.binary(BinaryOp::Div, elements, stride)
    }

    /// The same address as a pointer to `pointee`.
    pub(super) fn pointer_as(&mut self, pointer: Value, pointee: TypeId) -> Result<Value> {
        let ty = self.builder.model_mut().pointer(pointee)?;
        self.builder.convert(pointer, ty)
    }

    pub(super) fn declare_variable_array(
        &mut self,
        decl: Decl<'a>,
        ty: QualType<'a>,
        align: Option<Align>,
        initialiser: Option<Expr<'a>>,
    ) -> Result<()> {
        let (scope, size) = (self.builder.scope(), self.dynamic_size(ty)?);
        let (count, element) = self.flatten(ty)?;
        let count = count.map_or_else(|| self.size_value(1), Ok)?;
        let align = self.align_of(element)?.max(align.unwrap_or_default());
        let storage = self.filling(decl, |builder| builder.alloca_in(scope, size, align))?;
        let storage = self.with_object_bound(storage, size)?;
        let (array, first) = (
            self.object_at(storage, ty)?,
            self.pointer_as(storage, element)?,
        );
        if ty
            .element(self.unit)
            .is_some_and(QualType::is_variably_modified)
        {
            self.bind(decl, array)?;
        } else {
            self.locals.insert(decl, array);
            self.name_variable(decl, |builder, name| builder.name_array(array, name, count))?;
        }
        if let Some(initialiser) = initialiser {
            self.scoped(|this| this.initialise_counted(first, count, initialiser))?;
        }
        if self.builder.needs_destruction(element) {
            self.builder.begin_cleanup(scope, When::Always)?;
            self.builder.destroy_elements(first, count)?;
            self.builder.end_cleanup()?;
        }
        Ok(())
    }
}

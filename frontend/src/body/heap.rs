//! `new` and `delete`.
//!
//! ```text
//! new (a) T(x)     p = operator new(sizeof(T), a); if it may be null and is: skip the rest
//!                  on unwinding: operator delete(p, a); construct *p; disarm
//! ```

use cxxlift_abi::{Constant, Result, TypeId};
use cxxlift_clang_bridge::{Delete, Expr, ExprKind, New};
use cxxlift_lowering::{Argument, ArrayAllocation, Cleanup, Cookie, DeleteKind, Value, When};

use super::Translator;
use super::call::{Arguments, Position};

impl<'a> Translator<'_, 'a> {
    pub(super) fn new_expression(&mut self, expr: Expr<'a>, new: &New<'a>) -> Result<Value> {
        let (ty, pointer) = (self.complete_type(new.allocated)?, self.ty(expr.ty())?);
        let array = new
            .count
            .map(|count| self.measure_array(new, ty, count))
            .transpose()?;
        if !new.may_return_null {
            if let Some(array) = &array {
                self.builder.require_valid_length(array)?;
            }
            let (storage, arguments) = self.allocate(new, ty, array)?;
            let object = self.populate(new, ty, array, storage, &arguments)?;
            return self.builder.convert(object, pointer);
        }

        let (result, after) = (self.builder.local(pointer)?, self.builder.new_block());
        self.builder.initialise(result, &Constant::Zero)?;
        if let Some(array) = &array {
            self.proceed_if(array.is_valid(), after)?;
        }
        let (storage, arguments) = self.allocate(new, ty, array)?;
        let is_allocated = self.builder.convert(storage, TypeId::BOOL)?;
        self.proceed_if(is_allocated, after)?;
        let object = self.populate(new, ty, array, storage, &arguments)?;
        self.builder.store(result, object)?;
        self.builder.start_block(after)?;
        self.builder.load(result)
    }

    fn measure_array(
        &mut self,
        new: &New<'a>,
        element: TypeId,
        count: Expr<'a>,
    ) -> Result<ArrayAllocation> {
        let minimum = match new
            .initialiser
            .map(|initialiser| initialiser.kind(self.unit))
        {
            Some(ExprKind::InitList(list)) => list.items.len() as u64,
            Some(ExprKind::String(units)) => units.len() as u64 / self.size_of(element)?.get() + 1,
            _ => 0,
        };
        let cookie = if new.allocator.callee(self.unit).is_reserved_placement {
            Cookie::Never
        } else {
            cookie(new.array_delete_wants_size)
        };
        let length = self.value(count)?;
        self.builder
            .array_allocation(element, length, minimum, cookie)
    }

    /// Calls the allocation function. Gives the storage, and the arguments of the call.
    fn allocate(
        &mut self,
        new: &New<'a>,
        ty: TypeId,
        array: Option<ArrayAllocation>,
    ) -> Result<(Value, Arguments)> {
        let mut arguments = Arguments::default();
        if let (true, &[address]) = (
            new.allocator.callee(self.unit).is_reserved_placement,
            new.placement,
        ) {
            return Ok((self.value(address)?, arguments));
        }
        let allocator = self.function_id(new.allocator)?;
        let size = match array {
            Some(array) => array.size(),
            None => self.dynamic_size(new.allocated)?,
        };
        arguments.list.push(size.into());
        if new.passes_alignment {
            let parameters = self.builder.model().signature_of(allocator).parameters();
            let align_type = parameters.get(1).copied().unwrap_or(TypeId::UNSIGNED_LONG);
            let align = self.align_of(ty)?.get();
            arguments
                .list
                .push(self.builder.integer(align_type, align.into())?.into());
        }
        self.push_arguments(&mut arguments, new.placement, Position::Earlier)?;
        self.hand_over(&arguments)?;
        Ok((self.builder.call(allocator, &arguments.list)?, arguments))
    }

    /// Initialises fresh storage. Gives a pointer to the object, or to the first element.
    fn populate(
        &mut self,
        new: &New<'a>,
        ty: TypeId,
        array: Option<ArrayAllocation>,
        storage: Value,
        arguments: &Arguments,
    ) -> Result<Value> {
        let pointer = match &array {
            Some(array) => self.builder.place_array(array, storage)?,
            None => self.pointer_as(storage, ty)?,
        };
        let Some(initialiser) = new.initialiser else {
            return Ok(pointer);
        };
        let may_throw = initialiser.has_side_effects(self.unit);
        let release = if may_throw {
            self.release_on_unwinding(new, ty, storage, arguments)?
        } else {
            None
        };
        match array {
            Some(array) => self.initialise_counted(pointer, array.count(), initialiser)?,
            None => {
                let object = self.builder.deref(pointer)?;
                self.initialise(object, initialiser)?;
            }
        }
        release.map_or(Ok(()), |release| self.builder.disarm(release))?;
        Ok(pointer)
    }

    fn release_on_unwinding(
        &mut self,
        new: &New<'a>,
        ty: TypeId,
        storage: Value,
        arguments: &Arguments,
    ) -> Result<Option<Cleanup>> {
        let (Some(deallocator), [Argument::Value(size), rest @ ..]) =
            (new.deallocator, &arguments.list[..])
        else {
            return Ok(None);
        };
        let function = self.function_id(deallocator)?;
        self.builder
            .begin_cleanup(self.builder.scope(), When::Unwinding)?;
        if new.placement.is_empty() && !self.builder.model().signature_of(function).is_variadic() {
            let usual = self
                .importer
                .deallocator(self.builder.module(), deallocator)?;
            self.builder.deallocate(usual, storage, ty, Some(*size))?;
        } else {
            self.builder
                .call(function, &[&[storage.into()], rest].concat())?;
        }
        self.builder.end_cleanup().map(Some)
    }

    pub(super) fn delete(&mut self, delete: &Delete<'a>) -> Result<()> {
        self.complete_type(delete.destroyed)?;
        let pointer = self.value(delete.pointer)?;
        let deallocator = self
            .importer
            .deallocator(self.builder.module(), delete.deallocator)?;
        if delete.array {
            return self.builder.delete_array(
                pointer,
                Some(deallocator),
                cookie(delete.array_delete_wants_size),
            );
        }
        let kind = if delete.global {
            DeleteKind::Global
        } else {
            DeleteKind::Ordinary
        };
        self.builder.delete(pointer, Some(deallocator), kind)
    }
}

fn cookie(delete_wants_size: bool) -> Cookie {
    if delete_wants_size {
        Cookie::Always
    } else {
        Cookie::IfDestructible
    }
}

//! `new` and `delete`.
//!
//! ```text
//! new (a) T(x)     p = operator new(sizeof(T), a); if it may be null and is: skip the rest
//!                  on leaving early: operator delete(p, a); construct *p; disarm
//! ```

use cxxlift_abi::{Align, Constant, FunctionId, Result, TypeId};
use cxxlift_clang_bridge::{Decl, Delete, Expr, ExprKind, New, QualType};
use cxxlift_itanium::Rule;
use cxxlift_lowering::{Argument, ArrayAllocation, Cleanup, Cookie, DeleteKind, Use, Value, When};

use super::Translator;
use super::aggregate::element_count;
use super::call::{Arguments, Position};

/// The result of an allocation function, and what it was given.
struct Allocation {
    storage: Value,
    size: Value,
    align: Align,
    /// What follows the size: the alignment if it is passed, and the placement arguments.
    rest: Arguments,
}

impl<'a> Translator<'_, '_, 'a> {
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
            let allocation = self.allocate(new, ty, array)?;
            let object = self.populate(expr, new, ty, array, &allocation)?;
            return self.builder.convert(object, pointer);
        }

        let (result, after) = (self.builder.local(pointer)?, self.builder.new_block());
        self.builder.initialise(result, &Constant::Zero)?;
        if let Some(array) = &array {
            self.proceed_if(array.is_valid(), after)?;
        }
        let allocation = self.allocate(new, ty, array)?;
        let is_allocated = self.builder.convert(allocation.storage, TypeId::BOOL)?;
        self.proceed_if(is_allocated, after)?;
        let object = self.populate(expr, new, ty, array, &allocation)?;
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
            Some(ExprKind::InitList(list)) => element_count(list.items),
            Some(ExprKind::String(units)) => units.len() as u64 / self.size_of(element)?.get() + 1,
            _ => 0,
        };
        let cookie = if new.allocator.callee(self.unit).is_reserved_placement {
            Cookie::Never
        } else {
            self.cookie(new.allocated, new.array_delete_wants_size)
        };
        let length = self.value(count)?;
        let align = self.required_align(new.allocated);
        self.builder
            .aligned_array_allocation(element, align, length, minimum, cookie)
    }

    /// Calls the allocation function.
    fn allocate(
        &mut self,
        new: &New<'a>,
        ty: TypeId,
        array: Option<ArrayAllocation>,
    ) -> Result<Allocation> {
        let size = match array {
            Some(array) => array.size(),
            None => self.dynamic_size(new.allocated)?,
        };
        let mut align = self
            .align_of(ty)?
            .max(self.required_align(new.allocated).unwrap_or_default());
        if array.is_some_and(|array| array.has_cookie()) {
            align = align.max(Align::EIGHT);
        }
        let mut rest = Arguments::default();
        if let (true, &[address]) = (
            new.allocator.callee(self.unit).is_reserved_placement,
            new.placement,
        ) {
            let storage = self.value(address)?;
            rest.list.push(storage.into());
            return Ok(Allocation {
                storage,
                size,
                align,
                rest,
            });
        }
        let allocator = self.function_id(new.allocator)?;
        let mut arguments = Arguments::default().list;
        arguments.extend(self.type_tag(allocator)?);
        arguments.push(size.into());
        if new.passes_alignment {
            let parameters = self.builder.model().signature_of(allocator).parameters();
            let align_type = parameters.get(arguments.len()).copied();
            let align = self.builder.integer(
                align_type.unwrap_or(TypeId::UNSIGNED_LONG),
                align.get().into(),
            )?;
            rest.list.push(align.into());
        }
        self.push_arguments(&mut rest, new.placement, Position::Earlier)?;
        self.hand_over(&rest)?;
        arguments.extend_from_slice(&rest.list);
        let storage = self.builder.call(allocator, &arguments)?;
        Ok(Allocation {
            storage,
            size,
            align,
            rest,
        })
    }

    /// The `std::type_identity` that a type-aware `operator new` or `operator delete` takes first.
    fn type_tag(&mut self, function: FunctionId) -> Result<Option<Argument>> {
        let model = self.builder.model();
        match model.signature_of(function).parameters().first() {
            Some(&tag) if model.as_class(tag).is_some() => {
                Ok(Some(self.builder.local(tag)?.into()))
            }
            _ => Ok(None),
        }
    }

    /// Whether a `new` has no placement argument other than `std::nothrow`.
    fn takes_only_usual_arguments(&self, new: &New<'a>) -> bool {
        let class_of = |argument: &Expr<'a>| argument.ty().as_class();
        (new.placement.iter())
            .all(|it| class_of(it).is_some_and(|it| it.identifier() == "nothrow_t"))
    }

    /// Initialises fresh storage. Gives a pointer to the object, or to the first element.
    fn populate(
        &mut self,
        expr: Expr<'a>,
        new: &New<'a>,
        ty: TypeId,
        array: Option<ArrayAllocation>,
        allocation: &Allocation,
    ) -> Result<Value> {
        let storage = allocation.storage;
        let pointer = match &array {
            Some(array) => self.builder.place_array(array, storage)?,
            None => self.pointer_as(storage, ty)?,
        };
        if self.is_checked {
            self.check_storage(expr, pointer, new.allocated, array.is_some())?;
        }
        if let Some(array) = &array {
            let is_global =
                new.allocator.parent().is_none() && self.takes_only_usual_arguments(new);
            self.builder.protect_cookie(array, pointer, is_global)?;
        }
        let Some(initialiser) = new.initialiser else {
            return Ok(pointer);
        };
        let may_be_abandoned = initialiser.has_side_effects(self.unit);
        let release = if may_be_abandoned {
            self.release_if_abandoned(new, ty, allocation)?
        } else {
            None
        };
        match array {
            Some(array) => self.initialise_counted(pointer, array.count(), initialiser)?,
            None => {
                let object = self.builder.deref(pointer)?;
                let object = self.accessed_as(object, new.allocated);
                self.initialise(object, initialiser)?;
            }
        }
        release.map_or(Ok(()), |release| self.builder.disarm(release))?;
        Ok(pointer)
    }

    /// Has the storage freed if an exception or a jump leaves the initialiser, or its coroutine is
    /// destroyed there.
    fn release_if_abandoned(
        &mut self,
        new: &New<'a>,
        ty: TypeId,
        allocation: &Allocation,
    ) -> Result<Option<Cleanup>> {
        let does_something = |it: &Decl<'a>| !it.callee(self.unit).is_reserved_placement;
        let Some(deallocator) = new.deallocator.filter(does_something) else {
            return Ok(None);
        };
        let (function, &Allocation { storage, size, .. }) =
            (self.function_id(deallocator)?, allocation);
        self.builder
            .begin_cleanup(self.builder.scope(), When::Always)?;
        if new.placement.is_empty() && !self.builder.model().signature_of(function).is_variadic() {
            let usual = self
                .importer
                .deallocator(self.builder.module(), deallocator)?;
            let usual = usual.with_storage_align(allocation.align);
            self.builder.deallocate(usual, storage, ty, Some(size))?;
        } else {
            let mut arguments = match self.type_tag(function)? {
                Some(tag) => vec![tag, storage.into(), size.into()],
                None => vec![storage.into()],
            };
            arguments.extend_from_slice(&allocation.rest.list);
            self.builder.call(function, &arguments)?;
        }
        self.builder.end_cleanup().map(Some)
    }

    pub(super) fn delete(&mut self, expr: Expr<'a>, delete: &Delete<'a>) -> Result<()> {
        self.complete_type(delete.destroyed)?;
        let pointer = self.value(delete.pointer)?;
        let deallocator = self
            .importer
            .deallocator(self.builder.module(), delete.deallocator)?;
        let deallocator = deallocator.with_storage_align(self.required_align(delete.destroyed));
        if delete.array {
            return self.builder.delete_array(
                pointer,
                Some(deallocator),
                self.cookie(delete.destroyed, delete.array_delete_wants_size),
            );
        }
        self.check_pointer(delete.pointer, pointer, Use::Deletion, expr)?;
        let kind = if delete.global {
            DeleteKind::Global
        } else {
            DeleteKind::Ordinary
        };
        self.builder.delete(pointer, Some(deallocator), kind)
    }

    fn cookie(&self, element: QualType<'a>, delete_wants_size: bool) -> Cookie {
        // Where the size is wanted and g++ has no cookie, it passes 0, which the standard forbids.
        let is_needed = delete_wants_size
            || Rule::COOKIE_BY_DECLARATION.holds(self.builder.model().target())
                && element.declares_only_sized_array_delete(self.unit);
        match is_needed {
            true => Cookie::Always,
            false => Cookie::IfDestructible,
        }
    }
}

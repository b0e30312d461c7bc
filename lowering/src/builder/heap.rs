//! `new` and `delete` (Itanium ABI 2.7, 3.2.2).
//!
//! ```text
//! new T(x)        p = call operator new; on leaving early: deallocate p; construct *p; disarm
//! new T[n]        size = cookie + n * sizeof(T), checked; p = call operator new[]
//!                 store n just before p + cookie; initialise the elements there
//! delete p        if p: destroy *p, and deallocate p even if that throws
//!                 with a virtual destructor: call its deleting variant
//! ```
//!
//! The front end calls the allocation function itself, since that may take any arguments.
//! `global_heap` does it for the usual one.

use cxxlift_abi::{Align, Bytes, ClassId, Deallocator, FunctionId, Result, TypeId, Variant};
use cxxlift_ir::{self as ir, Access, Binary, Compare, Scalar};
use cxxlift_itanium::Entity;
use smallvec::SmallVec;

use super::global_heap::Form;
use super::handles::Role;
use super::kinds::Kind;
use super::{Argument, Builder, Purpose, Value, When, runtime};
use crate::Module;

/// When an array on the heap is preceded by its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cookie {
    /// If its elements have a destructor. This is the usual case.
    IfDestructible,
    /// Always: the class's usual `operator delete[]` takes a size. See also
    /// [`Rule::COOKIE_BY_DECLARATION`](cxxlift_itanium::Rule::COOKIE_BY_DECLARATION).
    Always,
    /// Never: the allocation function is `::operator new[](size_t, void*)`.
    Never,
}

/// Which `operator delete` a virtual destructor leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeleteKind {
    /// `delete p`: that of the object's dynamic type.
    Ordinary,
    /// `::delete p`: the one that the expression names.
    Global,
}

/// The sizes of an array that `new[]` allocates.
#[derive(Clone, Copy, Debug)]
pub struct ArrayAllocation {
    element: TypeId,
    cookie: Bytes,
    count: Value,
    size: Value,
    is_valid: Value,
}

impl ArrayAllocation {
    /// The number of elements, as an `unsigned long`.
    pub fn count(&self) -> Value {
        self.count
    }

    /// The bytes to allocate, as an `unsigned long`.
    pub fn size(&self) -> Value {
        self.size
    }

    /// Whether the elements are preceded by their number.
    pub fn has_cookie(&self) -> bool {
        self.cookie != Bytes::ZERO
    }

    /// A `bool`: false if the length is negative, too large, or less than the initialisers need.
    /// With an allocation function that does not throw, the result of `new` is then null.
    pub fn is_valid(&self) -> Value {
        self.is_valid
    }
}

/// # `delete`, and arrays from any allocator
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // void f(File* one, File* many) { delete one; delete[] many; }
/// # let model = module.model_mut();
/// # let file = model.declare_class("File")?;
/// # let nothing = model.function_type(TypeId::VOID, [])?;
/// # model.add_function(Function::constructor(file, nothing))?;
/// # model.add_function(Function::destructor(file, None))?;
/// # model.define_class(file, ClassDefinition::new().with_field(Field::new("handle", TypeId::INT)))?;
/// # let pointer = model.pointer(file.ty())?;
/// # let ty = model.function_type(TypeId::VOID, [pointer; 2])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (one, many) = (builder.argument(0)?, builder.argument(1)?);
/// builder.delete(one, None, DeleteKind::Ordinary)?;
/// builder.delete_array(many, None, Cookie::IfDestructible)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Works out the size of `new element[length]`, which has `minimum` explicit initialisers.
    /// `length` may be of any integer type.
    pub fn array_allocation(
        &mut self,
        element: TypeId,
        length: Value,
        minimum: u64,
        cookie: Cookie,
    ) -> Result<ArrayAllocation> {
        self.aligned_array_allocation(element, None, length, minimum, cookie)
    }

    /// The same for elements to which a `typedef` gives the alignment `align`. What frees
    /// the array must have the same [`Deallocator::storage_align`].
    pub fn aligned_array_allocation(
        &mut self,
        element: TypeId,
        align: Option<Align>,
        length: Value,
        minimum: u64,
        cookie: Cookie,
    ) -> Result<ArrayAllocation> {
        self.check(element)?;
        let length = self.saturated_length(length)?;
        let count = self.index_operand(length)?;
        let (stride, cookie) = (
            self.size_of(element)?,
            self.cookie_size(element, align, cookie)?,
        );
        let maximum = (i64::MAX as u64 - cookie.get()) / stride.get().max(1);
        // Taken as unsigned, a negative length is above any maximum.
        let is_wide = self.scalar_of(length.raw) == Scalar::I128;
        let whole = if is_wide { length.raw } else { count };
        let is_valid = match (self.known(whole), maximum.checked_sub(minimum)) {
            (Some(count), _) => self.boolean((minimum..=maximum).contains(&count)).raw,
            (None, None) => self.boolean(false).raw,
            (None, Some(span)) => {
                let excess = self.bin_with(Binary::Sub, whole, minimum.into());
                self.cmp_with(Compare::ULe, excess, span.into())
            }
        };
        let size = self.scale(count, stride);
        let size = self.add_constant(size, cookie.offset().get());
        Ok(ArrayAllocation {
            element,
            cookie,
            count: self.value(count, TypeId::UNSIGNED_LONG),
            size: self.value(size, TypeId::UNSIGNED_LONG),
            is_valid: self.value(is_valid, TypeId::BOOL),
        })
    }

    /// Throws `std::bad_array_new_length` unless the allocation is valid.
    pub fn require_valid_length(&mut self, allocation: &ArrayAllocation) -> Result<()> {
        self.own(allocation.is_valid.builder)?;
        if self.known(allocation.is_valid.raw) == Some(1) {
            return Ok(());
        }
        self.throw_unless(allocation.is_valid.raw, &runtime::BAD_ARRAY_LENGTH)
    }

    /// Writes the cookie into freshly allocated storage, and gives a pointer to the first element.
    pub fn place_array(&mut self, allocation: &ArrayAllocation, storage: Value) -> Result<Value> {
        self.own(allocation.count.builder)?;
        let (storage, _) = self.pointer_operand(storage)?;
        let first = self.add_constant(storage, allocation.cookie.offset().get());
        if allocation.cookie != Bytes::ZERO {
            let count = self.scale(
                allocation.count.raw,
                Bytes::new(self.leaves(allocation.element)),
            );
            let cookie = self.displace(first, -8);
            self.write(cookie, count, Access::Plain);
        }
        let ty = self.pointer_to(allocation.element)?;
        Ok(self.value(first, ty))
    }

    /// How many innermost elements a type has, which is what a cookie counts.
    fn leaves(&self, mut ty: TypeId) -> u64 {
        let mut count: u64 = 1;
        while let Kind::Array(element, length) = self.kind(ty) {
            (count, ty) = (count.wrapping_mul(length.unwrap_or(0)), element);
        }
        count
    }

    fn cookie_size(
        &mut self,
        element: TypeId,
        align: Option<Align>,
        cookie: Cookie,
    ) -> Result<Bytes> {
        match cookie {
            Cookie::IfDestructible if !self.needs_destruction(element) => Ok(Bytes::ZERO),
            Cookie::Never => Ok(Bytes::ZERO),
            _ => self.query(|abi, model| abi.aligned_array_cookie_size(model, element, align)),
        }
    }

    /// Calls a usual deallocation function on the storage of a `ty`, or of an array of them.
    /// `size` is what was allocated, and by default the size of `ty`.
    pub fn deallocate(
        &mut self,
        deallocator: Deallocator,
        storage: Value,
        ty: TypeId,
        size: Option<Value>,
    ) -> Result<()> {
        self.check(ty)?;
        let (storage, _) = self.pointer_operand(storage)?;
        let size = size.map(|size| self.index_operand(size)).transpose()?;
        self.release(deallocator, storage, ty, size)
    }

    fn release(
        &mut self,
        deallocator: Deallocator,
        storage: ir::Value,
        ty: TypeId,
        size: Option<ir::Value>,
    ) -> Result<()> {
        let function = deallocator.function();
        self.check(function)?;
        let parameters: SmallVec<[TypeId; 4]> =
            self.model().signature_of(function).parameters().into();
        let mut words: SmallVec<[Option<ir::Value>; 4]> = SmallVec::from_slice(&[Some(storage)]);
        if self.is_type_aware(deallocator) {
            words.insert(0, None);
        }
        if deallocator.is_destroying() {
            words.push(None);
        }
        if deallocator.takes_size() {
            words.push(Some(match size {
                Some(size) => size,
                None => self.size_of(ty).map(|size| self.size_word(size))?,
            }));
        }
        if deallocator.takes_alignment() {
            let align = self
                .align_of(ty)?
                .max(deallocator.storage_align().unwrap_or_default());
            words.push(Some(self.size_word(align.bytes())));
        }
        if words.len() != parameters.len() {
            let function = self.model().describe_function(deallocator.function());
            return self.fail(format!(
                "'{function}' does not take what its `Deallocator` says"
            ));
        }
        let mut arguments: SmallVec<[Argument; 4]> = SmallVec::new();
        for (word, parameter) in words.into_iter().zip(parameters) {
            arguments.push(match word {
                Some(word) => self
                    .plain_convert(self.value(word, TypeId::UNSIGNED_LONG), parameter)?
                    .into(),
                None => self.temporary(parameter)?.into(),
            });
        }
        self.call(function, &arguments).map(drop)
    }

    fn is_type_aware(&self, deallocator: Deallocator) -> bool {
        let (model, function) = (self.model(), deallocator.function());
        model.check(function).is_ok()
            && (model.signature_of(function).parameters().first())
                .is_some_and(|&first| model.as_class(first).is_some())
    }

    /// `delete pointer`. Without a deallocator, it uses the global `operator delete`.
    pub fn delete(
        &mut self,
        pointer: Value,
        deallocator: Option<Deallocator>,
        kind: DeleteKind,
    ) -> Result<()> {
        let (object, ty) = self.pointer_operand(pointer)?;
        let done = self.block();
        self.proceed_if(object, done);
        match (self.overridable_destructor(ty), kind) {
            (Some(destructor), DeleteKind::Ordinary) => {
                let callee = self.dispatched(destructor, Variant::Deleting, object)?;
                self.call_resolved(callee, &[], None)?;
            }
            (Some(destructor), DeleteKind::Global) => {
                let storage = self.most_derived(object);
                self.then_release(deallocator, storage, ty, None, |builder| {
                    let callee = builder.dispatched(destructor, Variant::Complete, object)?;
                    builder.call_resolved(callee, &[], None).map(drop)
                })?;
            }
            (None, _) => self.delete_exactly(deallocator, object, ty)?,
        }
        self.enter(done);
        Ok(())
    }

    /// The virtual destructor of a class that something may derive from.
    fn overridable_destructor(&self, ty: TypeId) -> Option<FunctionId> {
        let model = self.model();
        let definition = model.definition(model.as_class(ty)?).ok()?;
        let destructor = definition.destructor().filter(|_| !definition.is_final())?;
        model.virtual_function(destructor).map(|_| destructor)
    }

    fn delete_exactly(
        &mut self,
        deallocator: Option<Deallocator>,
        object: ir::Value,
        ty: TypeId,
    ) -> Result<()> {
        match deallocator {
            Some(deallocator) if deallocator.is_destroying() || !self.needs_destruction(ty) => {
                self.release(deallocator, object, ty, None)
            }
            _ => self.then_release(deallocator, object, ty, None, |builder| {
                builder.destroy(builder.place(object, ty, Role::Whole))
            }),
        }
    }

    /// Destroys something, and frees its storage however that ends. Only an array has a `size`.
    fn then_release(
        &mut self,
        deallocator: Option<Deallocator>,
        storage: ir::Value,
        ty: TypeId,
        size: Option<ir::Value>,
        destroy: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let scope = self.open_scope();
        self.begin_cleanup(scope, When::Always)?;
        match deallocator {
            Some(deallocator) => self.release(deallocator, storage, ty, size)?,
            None if size.is_some() => self.release_globally(Form::Array, storage, ty)?,
            None => self.release_globally(Form::Object, storage, ty)?,
        }
        self.end_cleanup()?;
        destroy(self)?;
        self.close_scope(scope)
    }

    /// `delete[] pointer`. Without a cookie the length is unknown, and the deallocation function
    /// must not take a size, but for a type-aware one, which Clang gives that of one element.
    /// Without a deallocator, it uses the global `operator delete[]`.
    pub fn delete_array(
        &mut self,
        pointer: Value,
        deallocator: Option<Deallocator>,
        cookie: Cookie,
    ) -> Result<()> {
        let (first, element) = self.pointer_operand(pointer)?;
        let element = self.model().innermost_element(element);
        let align = deallocator.and_then(|deallocator| deallocator.storage_align());
        let (cookie, done) = (self.cookie_size(element, align, cookie)?, self.block());
        self.proceed_if(first, done);
        if cookie == Bytes::ZERO {
            match deallocator {
                Some(deallocator)
                    if deallocator.takes_size() && !self.is_type_aware(deallocator) =>
                {
                    let function = self.model().describe_function(deallocator.function());
                    return self.fail(format!(
                        "'{function}' takes a size, which is unknown without a cookie"
                    ));
                }
                Some(deallocator) => self.release(deallocator, first, element, None)?,
                None => self.release_globally(Form::Array, first, element)?,
            }
        } else {
            let (count, stride) = (self.read_cookie(first)?, self.size_of(element)?);
            let bytes = self.scale(count, stride);
            let (end, cookie) = (self.bin(Binary::Add, first, bytes), cookie.offset().get());
            let (storage, size) = (
                self.add_constant(first, -cookie),
                self.add_constant(bytes, cookie),
            );
            self.then_release(deallocator, storage, element, Some(size), |builder| {
                builder.destroy_range(element, first, end)
            })?;
        }
        self.enter(done);
        Ok(())
    }
}

impl Module {
    /// Defines the deleting variant of a virtual destructor.
    pub(crate) fn define_deleting_destructor(
        &mut self,
        destructor: FunctionId,
        class: ClassId,
    ) -> Result<()> {
        let (ty, deallocator) = (class.ty(), self.model.definition(class)?.deallocator());
        let is_abstract = self.abi.is_abstract(&self.model, class)?;
        let symbol = self.symbol(Entity::Function(destructor, Variant::Deleting))?;
        let mut builder = Builder::for_helper(self, Purpose::Helper(symbol), TypeId::VOID, 1)?;
        if is_abstract {
            builder.trap();
        } else {
            builder.delete_exactly(deallocator, builder.incoming(0), ty)?;
        }
        builder.finish()
    }
}

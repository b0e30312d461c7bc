//! `new` and `delete` with the global allocation functions, which a front end need not declare.
//!
//! ```text
//! new T(x)        p = operator new(sizeof(T) [, alignof(T)])
//!                 on leaving early: operator delete(p [, alignof(T)]); construct *p
//! ```

use cxxlift_abi::{Align, Result, TypeId};
use cxxlift_ir as ir;

use super::handles::Role;
use super::runtime::{self, Runtime};
use super::{Builder, Cookie, Place, Value};

/// Whether storage is for one object or for an array.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Object,
    Array,
}

/// # `new`
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // File* f() { return new File(); }
/// # let model = module.model_mut();
/// # let file = model.declare_class("File")?;
/// # let nothing = model.function_type(TypeId::VOID, [])?;
/// # model.add_function(Function::constructor(file, nothing))?;
/// # model.add_function(Function::destructor(file, None))?;
/// # model.define_class(file, ClassDefinition::new().with_field(Field::new("handle", TypeId::INT)))?;
/// # let pointer = model.pointer(file.ty())?;
/// # let ty = model.function_type(pointer, [])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let made = builder.new_object(file.ty(), |builder, object| builder.value_initialise(object))?;
/// builder.ret(made)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// `new T`, with the global `operator new`. `initialise` records the object's initialisation; if
    /// that throws or jumps out, the storage is freed.
    pub fn new_object(
        &mut self,
        ty: TypeId,
        initialise: impl FnOnce(&mut Self, Place) -> Result<()>,
    ) -> Result<Value> {
        let size = self.size_of(ty).map(|size| self.size_word(size))?;
        self.with_global_storage(Form::Object, ty, size, |builder, storage| {
            let object = builder.place(storage, ty, Role::Whole);
            initialise(builder, object)?;
            builder.address_of(object)
        })
    }

    /// `new T[length]`, with the global `operator new[]`. What `initialise` records runs for each
    /// element; if it throws or jumps out, those that are done are destroyed and the storage is
    /// freed.
    pub fn new_array(
        &mut self,
        element: TypeId,
        length: Value,
        initialise: impl FnOnce(&mut Self, Place) -> Result<()>,
    ) -> Result<Value> {
        let allocation = self.array_allocation(element, length, 0, Cookie::IfDestructible)?;
        self.require_valid_length(&allocation)?;
        let size = allocation.size().raw;
        self.with_global_storage(Form::Array, element, size, |builder, storage| {
            let storage = builder.value(storage, TypeId::VOID_POINTER);
            let first = builder.place_array(&allocation, storage)?;
            builder.protect_cookie(&allocation, first, true)?;
            let mut array = builder.begin_elements(first, allocation.count())?;
            let each = builder.begin_element_loop(&mut array)?;
            initialise(builder, each.element())?;
            builder.end_element_loop(&array, each)?;
            builder.end_array(array).map(|()| first)
        })
    }

    fn with_global_storage(
        &mut self,
        form: Form,
        ty: TypeId,
        size: ir::Value,
        fill: impl FnOnce(&mut Self, ir::Value) -> Result<Value>,
    ) -> Result<Value> {
        let functions = match form {
            Form::Object => [&runtime::NEW, &runtime::NEW_ALIGNED],
            Form::Array => [&runtime::NEW_ARRAY, &runtime::NEW_ALIGNED_ARRAY],
        };
        let storage = self.call_aligned(functions, size, ty)?;
        let release =
            self.undo_if_abandoned(|builder| builder.release_globally(form, storage, ty))?;
        let filled = fill(self, storage);
        let pointer = self.located(filled)?;
        self.commit(release).map(|()| pointer)
    }

    /// Calls the global `operator delete` that takes no size.
    pub(super) fn release_globally(
        &mut self,
        form: Form,
        storage: ir::Value,
        ty: TypeId,
    ) -> Result<()> {
        let functions = match form {
            Form::Object => [&runtime::DELETE, &runtime::DELETE_ALIGNED],
            Form::Array => [&runtime::DELETE_ARRAY, &runtime::DELETE_ALIGNED_ARRAY],
        };
        self.call_aligned(functions, storage, ty).map(drop)
    }

    /// Calls the first function, or for an over-aligned type the second.
    fn call_aligned(
        &mut self,
        [plain, aligned]: [&Runtime; 2],
        argument: ir::Value,
        ty: TypeId,
    ) -> Result<ir::Value> {
        let align = self.align_of(ty)?;
        if align <= Align::SIXTEEN {
            return self.call_runtime(plain, &[argument]);
        }
        let align = self.size_word(align.bytes());
        self.call_runtime(aligned, &[argument, align])
    }
}

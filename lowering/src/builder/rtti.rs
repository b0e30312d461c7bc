//! `typeid` and `dynamic_cast` (Itanium ABI 2.9).
//!
//! ```text
//! typeid(*p)                p ? load(load(p) - 1 entry) : __cxa_bad_typeid()
//! dynamic_cast<void*>(p)    p ? p + load(load(p) - 2 entries) : null
//! dynamic_cast<D*>(p)       p ? __dynamic_cast(p, &typeid(B), &typeid(D), hint) : null
//! ```
//!
//! When optimising, a cast first tests inline whether the object is exactly a `D`. Type
//! information may be duplicated across shared libraries, so a miss proves nothing, and goes on to
//! the runtime.

use cxxlift_abi::{ClassId, Offset, Result, TypeId};
use cxxlift_ir::{self as ir, Access, Binary, Compare, Scalar};
use cxxlift_itanium::Entity;

use super::handles::{Address, Role};
use super::kinds::Kind;
use super::{Builder, Place, Value, runtime};
use crate::Level;

/// Where a `std::type_info` has the address of its name.
const NAME_OFFSET: i64 = 8;

/// # `typeid` and `dynamic_cast`
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // Square* f(Shape* shape) { return dynamic_cast<Square*>(shape); }
/// # let model = module.model_mut();
/// # let (shape, square) = (model.declare_class("Shape")?, model.declare_class("Square")?);
/// # let destructor = model.add_function(Function::destructor(shape, None))?;
/// # model.define_class(shape, ClassDefinition::new().with_virtual(destructor))?;
/// # model.define_class(square, ClassDefinition::new().with_base(shape))?;
/// # let (shape_pointer, square_pointer) = (model.pointer(shape.ty())?, model.pointer(square.ty())?);
/// # let ty = model.function_type(square_pointer, [shape_pointer])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let pointer = builder.argument(0)?;
/// let found = builder.dynamic_cast(pointer, square_pointer)?;
/// builder.ret(found)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// The address of a type's `std::type_info`, as a `void*`. References and top-level qualifiers
    /// are ignored.
    pub fn type_info(&mut self, ty: TypeId) -> Result<Value> {
        let symbol = self.with_module(|module| module.type_info_symbol(ty))?;
        let raw = self.symbol_address(symbol);
        Ok(self.value(raw, TypeId::VOID_POINTER))
    }

    /// The same for the dynamic type of an object of a polymorphic class.
    pub fn dynamic_type_info(&mut self, object: Place) -> Result<Value> {
        self.dynamic_class(object)?;
        let vtable = self.read_word(object.address);
        let raw = self.vtable_type_info(vtable);
        Ok(self.value(raw, TypeId::VOID_POINTER))
    }

    /// The same for `*pointer`. A null pointer throws `std::bad_typeid`.
    pub fn pointee_type_info(&mut self, pointer: Value) -> Result<Value> {
        let object = self.deref(pointer)?;
        self.throw_unless(pointer.raw, &runtime::BAD_TYPEID)?;
        self.dynamic_type_info(object)
    }

    /// `std::type_info::name`, given the address of a `std::type_info`.
    pub fn type_name(&mut self, type_info: Value) -> Result<Value> {
        let (type_info, _) = self.pointer_operand(type_info)?;
        let member = self.displace(type_info, NAME_OFFSET);
        let name = self.read_word(member);
        // The name of a type with internal linkage is marked with a star.
        let first = self.read(Scalar::I8, name, Access::Plain);
        let is_marked = self.cmp_with(Compare::Eq, first, b'*'.into());
        let rest = self.add_constant(name, 1);
        let (raw, ty) = (
            self.pick(is_marked, rest, name),
            self.pointer_to(TypeId::CHAR)?,
        );
        Ok(self.value(raw, ty))
    }

    /// `dynamic_cast` down or across, to a pointer to a class or to `void`.
    pub fn dynamic_cast(&mut self, pointer: Value, to: TypeId) -> Result<Value> {
        let object = self.deref(pointer)?;
        let (source, to) = (self.dynamic_class(object)?, self.checked_type(to)?);
        let target = self.model().pointee(to).map(|pointee| self.kind(pointee));
        let raw = self.unless_null(pointer.raw, |builder| match target {
            Some(Kind::Class(target)) => builder.find_subobject(pointer.raw, source, target),
            Some(Kind::Void) => Ok(builder.most_derived(pointer.raw)),
            _ => builder.expected("a pointer to a class or to void", to),
        })?;
        Ok(self.value(raw, to))
    }

    /// `dynamic_cast` to a reference to `target`. A failure throws `std::bad_cast`.
    pub fn dynamic_cast_object(&mut self, object: Place, target: ClassId) -> Result<Place> {
        let (source, ty) = (
            self.dynamic_class(object)?,
            self.qualified_like(target, object.ty)?,
        );
        let address = self.materialise(object.address);
        let found = self.find_subobject(address, source, target)?;
        self.throw_unless(found, &runtime::BAD_CAST)?;
        Ok(self.place(found, ty, Role::Unknown))
    }

    fn dynamic_class(&mut self, object: Place) -> Result<ClassId> {
        let class = self.class_of(object)?;
        if !self
            .query(|abi, model| abi.layout(model, class))?
            .is_dynamic()
        {
            return self.expected("an object of a polymorphic class", object.ty);
        }
        Ok(class)
    }

    fn find_subobject(
        &mut self,
        object: ir::Value,
        source: ClassId,
        target: ClassId,
    ) -> Result<ir::Value> {
        let hint = self.query(|abi, model| abi.cast_hint(model, source, target))?;
        let [source, target] = [source, target].map(|class| class.ty());
        let source = self.entity_address(Entity::TypeInfo(source))?;
        let target = self.entity_address(Entity::TypeInfo(target))?;
        let search = |builder: &mut Self| {
            let hint = builder.word(hint);
            builder.call_runtime(&runtime::DYNAMIC_CAST, &[object, source, target, hint])
        };
        // A hint that is not negative is the offset of the target's only public source base.
        if hint < 0 || self.module.options.level() == Level::O0 {
            return search(self);
        }
        let vtable = self.read_word(object);
        let actual = self.vtable_type_info(vtable);
        let to_top = self.vtable_prefix(vtable, 2);
        let to_top = self.vtable_entry(to_top);
        let is_target = self.cmp(Compare::Eq, actual, target);
        let is_that_base = self.cmp_with(Compare::Eq, to_top, -hint as u128);
        let is_exact = self.bin(Binary::And, is_target, is_that_base);
        self.either(
            is_exact,
            |builder| Ok(builder.add_constant(object, -hint)),
            search,
        )
    }

    /// The complete object that a polymorphic one is part of.
    pub(super) fn most_derived(&mut self, object: ir::Value) -> ir::Value {
        let address = self.add_vtable_offset(object.into(), self.entries_back(2));
        self.materialise(address)
    }

    fn entries_back(&self, entries: i64) -> Offset {
        let size = self.module.abi.vtable_entry_size(self.model());
        Offset::new(-entries * size.offset().get())
    }

    fn vtable_prefix(&mut self, vtable: ir::Value, entries: i64) -> Address {
        self.displace(vtable, self.entries_back(entries).get())
    }

    fn vtable_type_info(&mut self, vtable: ir::Value) -> ir::Value {
        let entry = self.vtable_prefix(vtable, 1);
        let address = self.vtable_function(vtable, entry);
        if self.has_relative_vtables() {
            self.read(Scalar::I64, address, Access::Invariant)
        } else {
            address
        }
    }
}

//! Conversions between a class and its bases, and the reading of virtual tables (Itanium ABI 2.5).
//!
//! ```text
//! (Base*)p                 p ? p + offset : null
//! (VirtualBase*)p          p ? p + load(load(p) + vbase offset offset) + offset : null
//! ```

use cxxlift_abi::{Bytes, ClassId, Offset, Result, TypeId, VTableFormat};
use cxxlift_ir::{self as ir, Access, Binary, Scalar};

use super::handles::{Address, Role};
use super::kinds::Sign;
use super::{Builder, Place, Use, Value};

/// # Bases and derived classes
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // struct Square : Shape {};
/// // Shape* f(Square* square) { return square; }
/// # let model = module.model_mut();
/// # let (shape, square) = (model.declare_class("Shape")?, model.declare_class("Square")?);
/// # let destructor = model.add_function(Function::destructor(shape, None))?;
/// # model.define_class(shape, ClassDefinition::new().with_virtual(destructor))?;
/// # model.define_class(square, ClassDefinition::new().with_base(shape))?;
/// # let (shape_pointer, square_pointer) = (model.pointer(shape.ty())?, model.pointer(square.ty())?);
/// # let ty = model.function_type(shape_pointer, [square_pointer])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let pointer = builder.argument(0)?;
/// let base = builder.pointer_to_base(pointer, &[shape])?;
/// builder.ret(base)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// A base subobject. Each class in `path` is a base of the one before it, and the last is the
    /// one wanted. A step may skip classes as long as it is not ambiguous.
    pub fn to_base(&mut self, object: Place, path: &[ClassId]) -> Result<Place> {
        let class = self.class_of(object)?;
        let found = self.query(|abi, model| abi.base_path(model, class, path))?;
        let Some(&base) = path.last() else {
            return Ok(object);
        };
        let address = self.locate_base(object, class, found.virtual_base(), found.offset())?;
        let ty = self.qualified_like(base, object.ty)?;
        Ok(self.part_of(object, address, ty, Role::Unknown))
    }

    /// A direct or indirect virtual base, even if other bases are of the same class.
    pub fn to_virtual_base(&mut self, object: Place, base: ClassId) -> Result<Place> {
        let (class, ty) = (
            self.class_of(object)?,
            self.qualified_like(base, object.ty)?,
        );
        let address = self.locate_base(object, class, Some(base), Bytes::ZERO)?;
        Ok(self.part_of(object, address, ty, Role::Unknown))
    }

    /// [`Self::to_base`] for a pointer. Null stays null.
    pub fn pointer_to_base(&mut self, pointer: Value, path: &[ClassId]) -> Result<Value> {
        let object = self.deref(pointer)?;
        let class = self.class_of(object)?;
        let found = self.query(|abi, model| abi.base_path(model, class, path))?;
        let ty = self.qualified_like(path.last().copied().unwrap_or(class), object.ty)?;
        let raw = match found.virtual_base() {
            None => self.move_unless_null(pointer.raw, found.offset().offset()),
            virtual_base => self.unless_null(pointer.raw, |builder| {
                let address = builder.locate_base(object, class, virtual_base, found.offset())?;
                Ok(builder.materialise(address))
            })?,
        };
        let ty = self.pointer_to(ty)?;
        Ok(self.value(raw, ty))
    }

    /// The object of class `derived` that holds a base: `static_cast`. `path` leads from `derived`
    /// to that base, as for [`Self::to_base`], through no virtual base.
    pub fn to_derived(&mut self, base: Place, derived: ClassId, path: &[ClassId]) -> Result<Place> {
        let offset = self.offset_to_derived(base, derived, path)?;
        let (address, ty) = (
            self.displace(base.address, offset.get()),
            self.qualified_like(derived, base.ty)?,
        );
        let object = self.part_of(base, address, ty, Role::Unknown);
        self.check_use(object, Use::ReferenceDowncast)?;
        Ok(object)
    }

    /// The same for a pointer. Null stays null.
    pub fn pointer_to_derived(
        &mut self,
        pointer: Value,
        derived: ClassId,
        path: &[ClassId],
    ) -> Result<Value> {
        let base = self.deref(pointer)?;
        let offset = self.offset_to_derived(base, derived, path)?;
        let (raw, ty) = (
            self.move_unless_null(pointer.raw, offset),
            self.qualified_like(derived, base.ty)?,
        );
        self.check_use(self.place(raw, ty, Role::Unknown), Use::PointerDowncast)?;
        let ty = self.pointer_to(ty)?;
        Ok(self.value(raw, ty))
    }

    fn offset_to_derived(
        &mut self,
        base: Place,
        derived: ClassId,
        path: &[ClassId],
    ) -> Result<Offset> {
        self.class_of(base)?;
        let found = self.query(|abi, model| abi.base_path(model, derived, path))?;
        let reached = path.last().copied().unwrap_or(derived).ty();
        (self.require_type(base.ty, reached))
            .map_err(|error| error.about("the end of the path"))?;
        if found.virtual_base().is_some() {
            let [base, derived] = [reached, derived.ty()].map(|ty| self.model().describe_type(ty));
            return self.fail(format!(
                "only dynamic_cast leads from '{base}' to '{derived}', since the way has a virtual base"
            ));
        }
        Ok(-found.offset().offset())
    }

    fn move_unless_null(&mut self, pointer: ir::Value, offset: Offset) -> ir::Value {
        if offset == Offset::ZERO {
            return pointer;
        }
        let moved = self.add_constant(pointer, offset.get());
        self.pick(pointer, moved, pointer)
    }

    pub(super) fn qualified_like(&mut self, class: ClassId, original: TypeId) -> Result<TypeId> {
        self.check(class)?;
        let (ty, qualifiers) = (class.ty(), self.model().qualifiers(original));
        self.with_module(|module| module.model.qualified(ty, qualifiers))
    }

    /// The address at `offset` within an object, or within one of its virtual bases.
    pub(super) fn locate_base(
        &mut self,
        object: Place,
        class: ClassId,
        virtual_base: Option<ClassId>,
        offset: Bytes,
    ) -> Result<Address> {
        let start = match (virtual_base, object.role) {
            (None, _) => object.address,
            (Some(base), Role::Whole | Role::Overlapping) => {
                self.complete_virtual_base(object, class, base)?
            }
            (Some(base), _) => {
                let entry = self.query(|abi, model| abi.vbase_offset_offset(model, class, base))?;
                self.add_vtable_offset(object.address, entry)
            }
        };
        Ok(self.displace(start, offset.offset().get()))
    }

    /// The address of a virtual base, in an object that is known to be complete.
    pub(super) fn complete_virtual_base(
        &mut self,
        object: Place,
        class: ClassId,
        base: ClassId,
    ) -> Result<Address> {
        match self
            .query(|abi, model| abi.layout(model, class))?
            .virtual_base_offset(base)
        {
            Some(offset) => Ok(self.displace(object.address, offset.offset().get())),
            None => self.lacks_base(class, "virtual base", base),
        }
    }

    #[cold]
    pub(super) fn lacks_base<T>(&self, class: ClassId, kind: &str, base: ClassId) -> Result<T> {
        let [class, base] = [class, base].map(|it| self.model().describe_type(it.ty()));
        self.fail(format!("class '{class}' has no {kind} '{base}'"))
    }

    /// An object's address plus the offset that its virtual table holds at `entry`.
    pub(super) fn add_vtable_offset(&mut self, object: Address, entry: Offset) -> Address {
        let vtable = self.read_word(object);
        let entry = self.displace(vtable, entry.get());
        let offset = self.vtable_entry(entry);
        self.displace_by(object, offset)
    }

    pub(super) fn has_relative_vtables(&self) -> bool {
        self.model().target().vtable_format() == VTableFormat::Relative
    }

    /// An entry of a virtual table, as an `I64`.
    pub(super) fn vtable_entry(&mut self, entry: Address) -> ir::Value {
        let width = if self.has_relative_vtables() {
            Scalar::I32
        } else {
            Scalar::I64
        };
        let value = self.read(width, entry, Access::Invariant);
        self.resize(value, Sign::Signed, Scalar::I64)
    }

    /// The address that an entry stands for, in the table with this address point.
    pub(super) fn vtable_function(&mut self, vtable: ir::Value, entry: Address) -> ir::Value {
        let value = self.vtable_entry(entry);
        if self.has_relative_vtables() {
            self.bin(Binary::Add, vtable, value)
        } else {
            value
        }
    }
}

//! Pointers to members (Itanium ABI 2.3). Constants come from [`Builder::constant`].
//!
//! ```text
//! data          an offset, or -1 for null
//! function      { ptr, adj }: ptr is an address, 1 + the offset of a virtual slot, or 0 for null
//! (x.*f)()      this = &x + adj; call (ptr & 1 ? load(load(this) + ptr - 1) : ptr) (this)
//! ```

use cxxlift_abi::{ClassId, Result, Type, TypeId};
use cxxlift_ir::{self as ir, Access, Binary, Compare};

use super::handles::Role;
use super::kinds::Kind;
use super::{Builder, Place, Value};

/// Where `adj` is in a pointer to a member function.
const ADJUSTMENT: i64 = 8;

/// # Pointers to members
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int f(Point p) { int Point::*which = &Point::y; return p.*which; }
/// # let model = module.model_mut();
/// # let point = model.declare_class("Point")?;
/// # let [x, y] = ["x", "y"].map(|name| Field::new(name, TypeId::INT));
/// # model.define_class(point, ClassDefinition::new().with_field(x).with_field(y))?;
/// # let ty = model.function_type(TypeId::INT, [point.ty()])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let ty = builder.model_mut().intern(Type::MemberPointer(point.ty(), TypeId::INT))?;
/// let y = Constant::MemberPointer(Member::Field(vec![point.field(1)]), vec![]);
/// let (object, which) = (builder.parameter(0)?, builder.constant(ty, &y)?);
/// let member = builder.member(object, which)?;
/// let value = builder.load(member)?;
/// builder.ret(value)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// `object.*pointer`, for a pointer to a data member of the object's own class.
    pub fn member(&mut self, object: Place, pointer: Value) -> Result<Place> {
        self.own(pointer.builder)?;
        self.class_of(object)?;
        let (&Type::MemberPointer(class, member), Kind::DataMember) =
            (&self.model()[pointer.ty], self.kind(pointer.ty))
        else {
            return self.expected("a pointer to a data member", pointer.ty);
        };
        self.require_type(object.ty, class).map_err(|error| {
            error.about(format!(
                "the object of '{}'",
                self.model().describe_type(pointer.ty)
            ))
        })?;
        let address = self.displace_by(object.address, pointer.raw);
        Ok(self.part_of(object, address, member, Role::Unknown))
    }

    /// Converts a pointer to a member to the type `ty`, of a derived or a base class. `path` lists
    /// the classes after the pointer's own, up to that of `ty`. Null stays null.
    pub fn convert_member_pointer(
        &mut self,
        pointer: Value,
        ty: TypeId,
        path: &[ClassId],
    ) -> Result<Value> {
        self.own(pointer.builder)?;
        let ty = self.checked_type(ty)?;
        let Some(from) = self.member_class(pointer.ty) else {
            return self.expected("a pointer to a member", pointer.ty);
        };
        let reached = path.last().copied().unwrap_or(from);
        if self.member_class(ty) != Some(reached) || self.kind(ty) != self.kind(pointer.ty) {
            let [from, class, to] =
                [pointer.ty, reached.ty(), ty].map(|it| self.model().describe_type(it));
            return self.fail(format!(
                "cannot convert '{from}' to '{to}' by a path that ends at '{class}'"
            ));
        }
        let distance = self
            .query(|abi, model| abi.member_pointer_adjustment(model, from, path))?
            .get();
        if distance == 0 {
            return Ok(self.value(pointer.raw, ty));
        }
        if self.kind(ty) == Kind::DataMember {
            let is_null = self.cmp_with(Compare::Eq, pointer.raw, u128::MAX);
            let moved = self.add_constant(pointer.raw, distance);
            let raw = self.pick(is_null, pointer.raw, moved);
            return Ok(self.value(raw, ty));
        }
        let [function, adjustment] = self.member_function_parts(pointer);
        let (adjustment, result) = (self.add_constant(adjustment, distance), self.temporary(ty)?);
        self.write(result.address, function, Access::Plain);
        let second = self.displace(result.address, ADJUSTMENT);
        self.write(second, adjustment, Access::Plain);
        self.freeze(result)
    }

    fn member_function_parts(&mut self, pointer: Value) -> [ir::Value; 2] {
        [0, ADJUSTMENT].map(|offset| {
            let address = self.displace(pointer.raw, offset);
            self.read_word(address)
        })
    }

    /// Equality, under which null pointers are equal whatever their adjustments.
    pub(super) fn same_member_function(&mut self, a: Value, b: Value) -> ir::Value {
        let ([f, i], [g, j]) = (self.member_function_parts(a), self.member_function_parts(b));
        let (same_function, same_adjustment) =
            (self.cmp(Compare::Eq, f, g), self.cmp(Compare::Eq, i, j));
        let is_null = self.cmp_with(Compare::Eq, f, 0);
        let same_object = self.bin(Binary::Or, same_adjustment, is_null);
        self.bin(Binary::And, same_function, same_object)
    }

    /// The function to call on an object, and its `this`.
    pub(super) fn bind_member_function(
        &mut self,
        pointer: Value,
        object: ir::Value,
    ) -> Result<(ir::Value, ir::Value)> {
        let [function, adjustment] = self.member_function_parts(pointer);
        let this = self.bin(Binary::Add, object, adjustment);
        let is_virtual = self.bin_with(Binary::And, function, 1);
        let look_up = |builder: &mut Self| {
            let vtable = builder.read_word(this);
            let entry = builder.displace(vtable, -1);
            let entry = builder.displace_by(entry, function);
            Ok(builder.vtable_function(vtable, entry))
        };
        Ok((self.either(is_virtual, look_up, |_| Ok(function))?, this))
    }
}

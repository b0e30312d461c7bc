//! Pointers to members (section 2.3).
//!
//! A pointer to a data member is the member's offset, or -1 when null. A pointer to a member
//! function is a pair: `ptr`, the function's address or one more than its slot's offset, and `adj`,
//! which is added to `this`.

use cxxlift_abi::{Bytes, ClassId, Error, FieldId, FunctionId, Model, Offset, Result, Variant};

use crate::bases::not_a_base;
use crate::{Abi, class_error};

/// The null pointer to a data member.
pub(crate) const NULL_DATA_MEMBER: Offset = Offset::new(-1);

impl Abi {
    /// What a conversion adds to a pointer to a data member of `from`, or to the `adj` of a pointer
    /// to a member function. Each step is a base of the class before it, or derived from it.
    pub fn member_pointer_adjustment(
        &mut self,
        model: &Model,
        from: ClassId,
        steps: &[ClassId],
    ) -> Result<Offset> {
        model.check(from)?;
        let (mut total, mut class) = (Offset::ZERO, from);
        for &next in steps {
            total += match self.fixed_base_offset(model, next, class)? {
                Some(offset) => offset,
                None => -self
                    .fixed_base_offset(model, class, next)?
                    .ok_or_else(|| not_a_base(model, next, class))?,
            };
            class = next;
        }
        Ok(total)
    }

    fn fixed_base_offset(
        &mut self,
        model: &Model,
        derived: ClassId,
        base: ClassId,
    ) -> Result<Option<Offset>> {
        let path = self.step_to_base(model, derived, base)?;
        if path.is_some_and(|path| path.virtual_base.is_some()) {
            let what = "cannot convert a pointer to a member across a virtual base";
            return Err(class_error(model, derived, what));
        }
        Ok(path.map(|path| path.offset.offset()))
    }

    /// The offset of a data member, after the anonymous structs and unions that lead to it.
    pub(crate) fn member_offset(&mut self, model: &Model, path: &[FieldId]) -> Result<Bytes> {
        let mut total = Bytes::ZERO;
        let mut holder = path.first().map(|field| field.class());
        for &id in path {
            let field = model.field(id)?;
            if field.width().is_some() || holder != Some(id.class()) {
                let name = model.describe_field(id);
                return Err(Error::new(format!("cannot point to member '{name}'")));
            }
            let offset = self.layout_ref(model, id.class())?.field_offset(id.index());
            total += offset.unwrap_or_default().floor();
            holder = model.as_class(field.ty());
        }
        Ok(total)
    }

    /// The `ptr` of a pointer to a virtual function, or `None` if the function is not virtual.
    pub(crate) fn virtual_member_ptr(
        &mut self,
        model: &Model,
        function: FunctionId,
    ) -> Result<Option<Offset>> {
        if model.virtual_function(function).is_none() {
            return Ok(None);
        }
        let slot = self.slot_offset(model, function, Variant::Complete)?;
        Ok(Some(slot + Offset::new(1)))
    }
}

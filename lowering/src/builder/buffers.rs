//! Tells the back end which slots hold arrays, so that it can guard them with a stack canary.

use cxxlift_abi::{ClassId, Result, TypeId};
use cxxlift_ir::{self as ir, Arrays, Op};

use super::Builder;
use super::kinds::Kind;
use crate::StackProtector;

fn has_buffer(arrays: Arrays) -> bool {
    matches!(arrays, Arrays::MemberBuffer | Arrays::WholeBuffer)
}

impl Builder<'_> {
    pub(super) fn note_arrays(&mut self, address: ir::Value, ty: TypeId) -> Result<()> {
        if self.module.options.code.stack_protector != StackProtector::None
            && let Op::Slot(slot, _) = self.recording.body.op(address)
        {
            self.recording.body.slots[slot].arrays = self.arrays_in(ty)?;
        }
        Ok(())
    }

    /// The type of the innermost elements of an array, or else the type itself.
    pub(super) fn element_type(&self, mut ty: TypeId) -> TypeId {
        while let Kind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    fn arrays_in(&mut self, ty: TypeId) -> Result<Arrays> {
        let element = self.element_type(ty);
        let is_buffer = match (self.kind(ty), self.kind(element)) {
            (Kind::Class(class), _) => return self.arrays_in_class(class),
            (Kind::Array(..), Kind::Class(class)) => has_buffer(self.arrays_in_class(class)?),
            (Kind::Array(_, Some(_)), Kind::Integer(_)) => {
                self.size_of(element)?.get() == 1
                    && self.size_of(ty)?.get() >= self.module.options.least_buffer
            }
            (Kind::Array(..), _) => false,
            _ => return Ok(Arrays::None),
        };
        Ok(if is_buffer {
            Arrays::WholeBuffer
        } else {
            Arrays::Whole
        })
    }

    fn arrays_in_class(&mut self, class: ClassId) -> Result<Arrays> {
        if let Some(&known) = self.module.arrays.get(&class) {
            return Ok(known);
        }
        // An opaque class has no parts to look at.
        let definition = self.model().definition(class).into_iter();
        let parts = definition.flat_map(|it| {
            let bases = it.bases().iter().map(|base| base.class().ty());
            bases.chain(it.fields().iter().map(|field| field.ty()))
        });
        let mut found = Arrays::None;
        for part in parts.collect::<Vec<_>>() {
            found = match self.arrays_in(part)? {
                Arrays::None => found,
                arrays if has_buffer(arrays) || has_buffer(found) => Arrays::MemberBuffer,
                _ => Arrays::Member,
            };
        }
        self.module.arrays.insert(class, found);
        Ok(found)
    }
}

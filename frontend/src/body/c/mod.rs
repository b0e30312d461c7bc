//! Where C asks for other code than the same words do in C++. The other files of `body` call these
//! at the point of difference.
//!
//! Sema makes no conversion between types that C calls compatible, such as an enumeration and its
//! integer, although they are two types to the builder. [`Translator::as_compatible`] supplies it.

mod call;
mod initialiser;
mod record;

use cxxlift_abi::{Result, Type, TypeId};
use cxxlift_lowering::Value;

use super::Translator;

impl Translator<'_, '_, '_> {
    /// A value as one of a type that is compatible with its own. In C++ it has that type already.
    pub(super) fn as_compatible(&mut self, value: Value, ty: TypeId) -> Result<Value> {
        if !self.is_c || value.ty() == ty {
            return Ok(value);
        }
        let ty = self.without_atomic(ty);
        match self.shape(ty) {
            // From C23 on, two definitions of a struct may be compatible.
            Type::Class(_) if value.ty() != ty => self.builder.bit_cast(value, ty),
            _ => self.builder.convert(value, ty),
        }
    }

    /// The type of the values that an object of a type holds.
    pub(super) fn without_atomic(&self, ty: TypeId) -> TypeId {
        match *self.shape(ty) {
            Type::Atomic(inner) => inner,
            _ => self.builder.model().unqualified(ty),
        }
    }

    pub(super) fn is_atomic(&self, ty: TypeId) -> bool {
        matches!(self.shape(ty), Type::Atomic(_))
    }
}

//! What a builder hands out. Each handle is good only for the builder that made it.

use cxxlift_abi::{Result, TypeId};
use cxxlift_ir::{self as ir, BlockId, Member, ScopeId};

use super::Builder;
use super::aliasing::Aliasing;

/// The result of a computation: a prvalue. Its type has no top-level qualifiers.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// The scalar itself. For a type that is no machine scalar, the address of a private copy.
    pub(super) raw: ir::Value,
    pub(super) ty: TypeId,
    pub(super) builder: u32,
}

impl Value {
    /// The value's type.
    pub fn ty(self) -> TypeId {
        self.ty
    }
}

/// An object, or the storage for one: a glvalue.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub(super) address: Address,
    pub(super) ty: TypeId,
    pub(super) role: Role,
    /// Whether it is volatile, or part of something that is.
    pub(super) is_volatile: bool,
    /// Whether it is what a pointer points to, so that using it calls for a check of that pointer.
    pub(super) is_pointee: bool,
    pub(super) aliasing: Aliasing,
    /// The innermost data member that it is, or is a part of.
    pub(super) member: Member,
    pub(super) builder: u32,
}

impl Place {
    /// The object's type.
    pub fn ty(self) -> TypeId {
        self.ty
    }

    /// Whether it is a bit-field, which has no address.
    pub fn is_bit_field(self) -> bool {
        matches!(self.role, Role::BitField { .. })
    }

    /// The width of a bit-field, without any bits beyond its type's.
    pub fn bit_width(self) -> Option<cxxlift_abi::Bits> {
        match self.role {
            Role::BitField { width, .. } => Some(cxxlift_abi::Bits::new(width.into())),
            _ => None,
        }
    }

    /// Whether it is a base that is being constructed or destroyed, from
    /// [`Builder::base_subobject`].
    pub fn is_base_subobject(self) -> bool {
        matches!(self.role, Role::Base(_))
    }
}

/// An address whose constant part can still fold into a load or a store.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub base: ir::Value,
    pub offset: i32,
}

impl From<ir::Value> for Address {
    fn from(base: ir::Value) -> Self {
        Self { base, offset: 0 }
    }
}

/// What is known about an object's surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Its dynamic type is its static type, and all of its bytes are its own.
    Whole,
    /// A most derived object whose tail padding may hold something else.
    Overlapping,
    /// Reached through a pointer, so it may be a base of something.
    Unknown,
    /// A base that is being constructed or destroyed, with its VTT if it has virtual bases.
    Base(Option<ir::Value>),
    /// The object of the current constructor or destructor, whose variant decides what it is.
    This,
    /// Starts at this bit of the byte at its address.
    BitField { shift: u8, width: u32 },
}

/// A label, which can be jumped to before or after it is started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub(super) id: BlockId,
    pub(super) builder: u32,
}

/// A stretch of code that owns locals and cleanups: a block statement, or a full-expression.
///
/// It is not [`model::Scope`](cxxlift_abi::Scope), which is the namespace, class or function that
/// encloses a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    pub(super) id: ScopeId,
    pub(super) depth: u32,
    pub(super) builder: u32,
}

/// Code that runs when control leaves a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cleanup {
    pub(super) entry: u32,
    pub(super) builder: u32,
}

impl Builder<'_> {
    /// Fails unless a handle with this mark is ours.
    pub(super) fn own(&self, builder: u32) -> Result<()> {
        if builder == self.serial {
            Ok(())
        } else {
            self.fail("a value, place, block or scope of another function is used")
        }
    }

    pub(super) fn value(&self, raw: ir::Value, ty: TypeId) -> Value {
        let builder = self.serial;
        Value { raw, ty, builder }
    }

    pub(super) fn place(&self, address: impl Into<Address>, ty: TypeId, role: Role) -> Place {
        let qualifiers = self.model().qualifiers(ty);
        Place {
            address: address.into(),
            ty,
            role,
            is_volatile: qualifiers.contains(cxxlift_abi::Qualifiers::VOLATILE),
            is_pointee: false,
            aliasing: Aliasing::Unsaid,
            member: Member::UNKNOWN,
            builder: self.serial,
        }
    }

    /// A part of another object.
    pub(super) fn part_of(&self, whole: Place, address: Address, ty: TypeId, role: Role) -> Place {
        let mut part = self.place(address, ty, role);
        part.is_volatile |= whole.is_volatile;
        (part.aliasing, part.member) = (self.aliasing_of_parts(whole), whole.member.as_aggregate());
        part
    }
}

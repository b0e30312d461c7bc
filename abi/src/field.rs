//! The non-static data members of classes.

use crate::{Access, Align, Bits, TypeId};

/// A non-static data member.
#[derive(Clone, Debug)]
pub struct Field {
    name: String,
    ty: TypeId,
    width: Option<Bits>,
    align: Option<Align>,
    type_align: Option<Align>,
    is_packed: bool,
    no_unique_address: bool,
    has_initialiser: bool,
    rank: u32,
    is_unused: bool,
    access: Access,
}

impl Field {
    /// A public member. The name is empty for an unnamed bit-field, an anonymous struct or union, or a
    /// lambda's capture.
    pub fn new(name: impl Into<String>, ty: TypeId) -> Self {
        Self {
            name: name.into(),
            ty,
            width: None,
            align: None,
            type_align: None,
            is_packed: false,
            no_unique_address: false,
            has_initialiser: false,
            rank: 0,
            is_unused: false,
            access: Access::Public,
        }
    }

    /// The member's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The member's type.
    pub fn ty(&self) -> TypeId {
        self.ty
    }

    /// Whether it is an unnamed bit-field, which holds no value.
    pub fn is_padding(&self) -> bool {
        self.width.is_some() && self.name.is_empty()
    }

    properties! {
        /// The width of a bit-field.
        width, with_width: Option<Bits>;
        /// The least alignment, from `alignas` on the member.
        align, with_align: Option<Align>;
        /// The alignment of the member's type, when an attribute on an alias raises or lowers it.
        type_align, with_type_align: Option<Align>;
        /// `__attribute__((packed))` on the member.
        is_packed, with_packed: bool;
        /// `[[no_unique_address]]`.
        no_unique_address, with_no_unique_address: bool;
        /// Whether it has a default member initialiser, which keeps its class from being a POD.
        /// [`Model::state_initialiser`](crate::Model::state_initialiser) gives its value.
        has_initialiser, with_initialiser: bool;
        /// Members are allocated by rising rank, and otherwise in their order. It is 0 by default.
        /// C++ leaves the order open only for a lambda's captures.
        rank, with_rank: u32;
        /// Whether it is a capture that only takes room. Such members come last in a definition, and
        /// constants and notes leave them out.
        is_unused, with_unused: bool;
        /// Who may use the member.
        access, with_access: Access;
    }
}

//! The image of an object in memory: its bytes, and the addresses that the linker fills in.

use cxxlift_abi::{Align, Bytes, Offset};

use crate::Entity;

/// The contents of a virtual table, a `std::type_info` or a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    pub(crate) size: Bytes,
    pub(crate) align: Align,
    pub(crate) bytes: Vec<u8>,
    pub(crate) references: Vec<Reference>,
}

impl Data {
    /// The size of the whole object.
    pub fn size(&self) -> Bytes {
        self.size
    }

    /// Its alignment.
    pub fn align(&self) -> Align {
        self.align
    }

    /// Its first bytes. The rest are zero, and so are the bytes under a reference.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The addresses in it, in order of position.
    pub fn references(&self) -> &[Reference] {
        &self.references
    }
}

/// An address within [`Data`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub(crate) position: Bytes,
    pub(crate) kind: ReferenceKind,
    pub(crate) target: Entity,
    pub(crate) addend: Offset,
}

impl Reference {
    /// Where the address is stored.
    pub fn position(&self) -> Bytes {
        self.position
    }

    /// How it is stored.
    pub fn kind(&self) -> ReferenceKind {
        self.kind
    }

    /// What it is the address of.
    pub fn target(&self) -> &Entity {
        &self.target
    }

    /// What is added to it.
    pub fn addend(&self) -> Offset {
        self.addend
    }
}

/// How an address is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    /// In 64 bits: target + addend.
    Absolute,
    /// In 32 bits: a function or its PLT entry + addend - the reference's own address.
    RelativeFunction,
    /// In 32 bits: a cell that holds the target's address + addend - the reference's own address.
    RelativeCell,
}

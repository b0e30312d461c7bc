//! The image of an object in memory: its bytes, and the addresses that the linker fills in.

use cxxlift_abi::{Align, Bits, Bytes, Error, Offset, Result};

use crate::Entity;

/// How far into an object anything other than zero may lie: the reach of the small code model.
const MAX_CONTENTS: Bytes = Bytes::new(1 << 31);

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

/// Writing sets bits and never clears them, and stores no trailing zeros.
impl Data {
    pub(crate) fn zeroed(size: Bytes, align: Align) -> Self {
        Self {
            size,
            align,
            ..Self::default()
        }
    }

    pub(crate) fn write(&mut self, at: Bytes, bytes: &[u8]) -> Result<()> {
        let Some(last) = bytes.iter().rposition(|&byte| byte != 0) else {
            return Ok(());
        };
        check_extent(at + Bytes::new(last as u64 + 1))?;
        let start = at.get() as usize;
        if self.bytes.len() <= start + last {
            self.bytes.resize(start + last + 1, 0);
        }
        for (old, new) in self.bytes[start..].iter_mut().zip(bytes) {
            *old |= new;
        }
        Ok(())
    }

    pub(crate) fn write_integer(&mut self, at: Bytes, size: Bytes, value: i128) -> Result<()> {
        self.write(at, &value.to_le_bytes()[..size.get() as usize])
    }

    /// Writes the low bits of a value, at most all 128.
    pub(crate) fn write_bits(&mut self, at: Bits, width: Bits, value: i128) -> Result<()> {
        let mask = u128::MAX.unbounded_shr(u128::BITS - width.get() as u32);
        let (value, shift) = (value as u128 & mask, (at.get() % 8) as u32);
        self.write(at.floor(), &(value << shift).to_le_bytes())?;
        let overflow = value.unbounded_shr(u128::BITS - shift) as u8;
        self.write(at.floor() + Bytes::new(16), &[overflow])
    }

    pub(crate) fn write_address(&mut self, position: Bytes, target: Entity, addend: Offset) {
        self.references.push(Reference {
            position,
            kind: ReferenceKind::Absolute,
            target,
            addend,
        });
    }

    /// Writes `count` copies of an image, one after another.
    pub(crate) fn repeat(&mut self, mut at: Bytes, image: &Self, count: u64) -> Result<()> {
        if image.bytes.is_empty() && image.references.is_empty() {
            return Ok(());
        }
        check_extent(at + image.size.times(count).unwrap_or(Bytes::LIMIT))?;
        for _ in 0..count {
            self.write(at, &image.bytes)?;
            let moved = image.references.iter().map(|reference| Reference {
                position: at + reference.position,
                ..reference.clone()
            });
            self.references.extend(moved);
            at += image.size;
        }
        Ok(())
    }
}

fn check_extent(end: Bytes) -> Result<()> {
    if end > MAX_CONTENTS {
        let message = format!("an initialiser has more than {MAX_CONTENTS} bytes");
        return Err(Error::new(message));
    }
    Ok(())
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

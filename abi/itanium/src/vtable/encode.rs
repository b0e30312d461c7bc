//! A virtual table group as bytes, in the absolute format or the relative one.
//!
//! In the relative format every entry has 32 bits. Offsets are plain numbers; a function is its
//! distance from the address point, and so is a cell that holds the address of the type
//! information. Pure and deleted functions are zero.

use cxxlift_abi::{Align, Bytes, Error, Model, Offset, Result, VTableFormat};

use super::{VTableEntry, VTableGroup};
use crate::{Data, Entity, Reference, ReferenceKind};

pub(crate) fn encode(model: &Model, group: &VTableGroup) -> Result<Data> {
    let is_relative = model.target().vtable_format() == VTableFormat::Relative;
    let width = super::entries(model, 1);
    let size = super::entries(model, group.entries().len());
    let mut data = Data::zeroed(size, Align::new(width.get()).unwrap_or_default());
    let mut address_point = Bytes::ZERO;
    for (index, &entry) in group.entries().iter().enumerate() {
        let position = super::entries(model, index);
        let mut kind = ReferenceKind::RelativeFunction;
        let target = match entry {
            VTableEntry::VCallOffset(offset)
            | VTableEntry::VBaseOffset(offset)
            | VTableEntry::OffsetToTop(offset) => {
                if is_relative && i32::try_from(offset.get()).is_err() {
                    let message = format!("offset {offset} does not fit a relative virtual table");
                    return Err(Error::new(message));
                }
                data.write_integer(position, width, offset.get().into())?;
                continue;
            }
            VTableEntry::TypeInfo(class) => {
                address_point = position + width;
                kind = ReferenceKind::RelativeCell;
                if !model.target().has_rtti() {
                    continue;
                }
                Entity::TypeInfo(class.ty())
            }
            VTableEntry::Function(function, variant) => Entity::Function(function, variant),
            VTableEntry::Thunk(thunk) => Entity::Thunk(Box::new(thunk)),
            VTableEntry::Unused(..) => continue,
            VTableEntry::Pure(..) | VTableEntry::Deleted(..) if is_relative => continue,
            VTableEntry::Pure(..) => Entity::RuntimeFunction("__cxa_pure_virtual"),
            VTableEntry::Deleted(..) => Entity::RuntimeFunction("__cxa_deleted_virtual"),
        };
        if is_relative {
            data.references.push(Reference {
                position,
                kind,
                target,
                addend: position.offset() - address_point.offset(),
            });
        } else {
            data.write_address(position, target, Offset::ZERO);
        }
    }
    Ok(data)
}

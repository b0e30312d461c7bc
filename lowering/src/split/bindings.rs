//! Follows the source's variables from their slots into the coroutine's frame.

use cxxlift_abi::{Align, Bytes};
use cxxlift_ir::{BlockId, Body, EntityRef, Holder, Operand, Origin, SlotId};

/// `moved` gives each slot's offset in the frame, and `anchor` holds the frame's address.
pub(super) fn follow(body: &mut Body, moved: &[Option<Bytes>], anchor: Option<SlotId>) {
    let frame = body.blocks[BlockId::ENTRY].parameters[0];
    let origin = anchor.map_or(Origin::Value(frame), Origin::Stored);
    let in_frame = |slot: SlotId, within: i64| {
        let offset = moved[slot.index()]?.offset().get() + within;
        (body.slots[slot].align <= Align::SIXTEEN).then_some(Operand { origin, offset })
    };
    for binding in &mut body.bindings {
        // A reference that was saved in a slot is an object like any other.
        if let Holder::Parts(parts) = &binding.holder
            && let [part] = parts[..]
            && let (Origin::Stored(slot), 0) = (part.value.origin, part.value.offset)
            && let Some(address) = in_frame(slot, 0)
        {
            binding.holder = Holder::At(address);
            continue;
        }
        binding.holder.update(|operand| match operand.origin {
            Origin::Slot(slot) if moved[slot.index()].is_some() => in_frame(slot, operand.offset),
            Origin::Stored(slot) if moved[slot.index()].is_some() => None,
            _ => Some(operand),
        });
    }
}

//! `__dynamic_cast` (section 2.9.7).
//!
//! Most casts need only the chain of single inheritance that starts at the object's type. Every
//! class on it is public, unambiguous and at the object's own address. Most others
//! succeed in a hierarchy that repeats no class, where a short walk that compares only addresses
//! proves the result. The rest take a full search.
//!
//! The hint is believed only when it leads to the target: Clang's can wrongly deny that the source
//! is a public base, when a virtual base is first reached privately.

use core::mem::MaybeUninit;
use core::ptr;

use super::search::{Address, Place, Search};
use super::{Bases, Type};
use crate::vtable::VTable;

/// How many bases the short walk takes on before it leaves a cast to the full search.
const SHORT_WALK: usize = 16;

/// A `hint` that is not negative is the offset of a public `source_type` base in `target`.
#[unsafe(export_name = "__dynamic_cast")]
pub(super) unsafe extern "C-unwind" fn dynamic_cast(
    source: *const u8,
    source_type: Type,
    target: Type,
    hint: isize,
) -> *const u8 {
    // SAFETY: the source is an object of a polymorphic class.
    let vtable = unsafe { VTable::of(source) };
    let offset_to_top = vtable.offset_to_top();
    let (object, object_type) = (source.wrapping_offset(offset_to_top), vtable.dynamic_type());

    let (mut class, mut has_target) = (object_type, false);
    loop {
        if class.is(target) {
            if hint >= 0 && hint == -offset_to_top {
                return object;
            }
            has_target = true;
        }
        match class.single_base() {
            Some(base) => class = base,
            None => break,
        }
    }
    // If the chain is the whole hierarchy, the source is on it.
    match (class.is_root(), has_target) {
        (true, true) => object,
        (true, false) => search_chain(object, object_type, target),
        (false, _) if class.has_distinct_bases() => {
            walk(object, object_type, target, source, source_type)
        }
        (false, _) => search(object, object_type, target, source, source_type),
    }
}

/// Looks for another copy of the target's type information.
#[inline(never)]
fn search_chain(object: *const u8, mut class: Type, target: Type) -> *const u8 {
    while class != target {
        match class.bases() {
            Bases::Single(base) => class = base,
            _ => return ptr::null(),
        }
    }
    object
}

/// With one subobject of each class, a cast succeeds if there are public paths to both.
#[inline(never)]
fn walk(
    object: *const u8,
    object_type: Type,
    target: Type,
    source: *const u8,
    source_type: Type,
) -> *const u8 {
    let mut queue = [MaybeUninit::uninit(); SHORT_WALK];
    let (mut queued, mut taken) = (0, 0);
    let (mut place, mut class) = (Address(object), object_type);
    let (mut found, mut has_source) = (ptr::null(), false);
    loop {
        if class.is(target) {
            found = place.0;
        }
        has_source |= class.is(source_type);
        if has_source && !found.is_null() {
            return found;
        }
        if let Some(base) = class.single_base() {
            class = base;
            continue;
        }
        for base in class.listed_bases() {
            if let Some(slot) = queue.get_mut(queued).filter(|_| base.is_public()) {
                slot.write((place.of_base(base), base.ty));
                queued += 1;
            }
        }
        let Some(next) = queue.get(taken).filter(|_| taken < queued) else {
            return search(object, object_type, target, source, source_type);
        };
        // SAFETY: the first `queued` entries have been written.
        (place, class) = unsafe { next.assume_init() };
        taken += 1;
    }
}

#[inline(never)]
fn search(
    object: *const u8,
    object_type: Type,
    target: Type,
    source: *const u8,
    source_type: Type,
) -> *const u8 {
    let source = Some((Address(source), source_type));
    let found = Search::run(Address(object), object_type, target, source).cast();
    found.map_or(ptr::null(), |address| address.0)
}

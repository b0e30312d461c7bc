//! Component type conflicts (section 2.4, step II): two subobjects of one type may not share an
//! address. Only empty classes can, so only they are tracked, and only at offsets where a later
//! component could land. An array costs no more than its elements at those offsets.

use std::ops::Range;

use cxxlift_abi::{Bytes, ClassId, Qualifiers};
use rustc_hash::FxHashSet;

use super::{ClassLayout, Layouts};

/// A run of objects of one class.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub(super) class: ClassId,
    /// Those of a member, where they make its type another one.
    pub(super) qualifiers: Qualifiers,
    pub(super) offset: Bytes,
    pub(super) role: Role,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    /// A base, without its virtual bases.
    Base,
    /// That many complete objects.
    Members(u64),
}

impl Part {
    pub(super) fn base(class: ClassId, offset: Bytes) -> Self {
        let role = Role::Base;
        Self {
            class,
            qualifiers: Qualifiers::NONE,
            offset,
            role,
        }
    }

    pub(super) fn moved(mut self, distance: Bytes) -> Self {
        self.offset += distance;
        self
    }
}

impl ClassLayout {
    /// The size of the largest empty class that it is or contains, or zero.
    pub(super) fn empty_extent(&self) -> Bytes {
        if self.is_empty {
            self.size
        } else {
            self.largest_empty
        }
    }
}

/// The type of an empty subobject.
type Kind = (ClassId, Qualifiers);

/// The empty subobjects allocated so far.
#[derive(Default)]
pub(super) struct EmptySubobjects {
    placed: FxHashSet<(Kind, Bytes)>,
    /// Just past the last offset in `placed`.
    end: Bytes,
}

impl EmptySubobjects {
    /// Whether a component made of `parts` cannot go at `offset`.
    pub(super) fn conflict(&self, layouts: &Layouts, parts: &[Part], offset: Bytes) -> bool {
        offset < self.end
            && within(layouts, parts, offset, Bytes::ZERO..self.end)
                .any(|subobject| self.placed.contains(&subobject))
    }

    /// Notes the empty subobjects that a component at `offset` has in `window`.
    pub(super) fn record(
        &mut self,
        layouts: &Layouts,
        parts: &[Part],
        offset: Bytes,
        window: Range<Bytes>,
    ) {
        for (kind, offset) in within(layouts, parts, offset, window) {
            self.placed.insert((kind, offset));
            self.end = self.end.max(offset + Bytes::new(1));
        }
    }
}

/// The empty subobjects of `parts`, moved by `distance`, whose offsets are in `window`.
fn within(
    layouts: &Layouts,
    parts: &[Part],
    distance: Bytes,
    window: Range<Bytes>,
) -> impl Iterator<Item = (Kind, Bytes)> {
    let mut pending: Vec<Part> = parts.iter().map(|part| part.moved(distance)).collect();
    std::iter::from_fn(move || {
        while let Some(mut part) = pending.pop() {
            let layout = &layouts[&part.class];
            let size = layout.size;
            if layout.empty_extent() == Bytes::ZERO || size == Bytes::ZERO {
                continue;
            }
            let before = window.start.get().saturating_sub(part.offset.get()) / size.get();
            let count = match part.role {
                Role::Base => 1,
                Role::Members(count) => count,
            };
            if before >= count {
                continue;
            }
            part.offset += Bytes::new(before * size.get());
            if part.offset >= window.end {
                continue;
            }
            if let Role::Members(_) = part.role {
                let role = Role::Members(count - before - 1);
                pending.push(Part { role, ..part }.moved(size));
                let bases = layout.virtual_bases.iter();
                pending.extend(bases.map(|&(base, at)| Part::base(base, part.offset + at)));
            }
            let holders = layout.empty_holders.iter();
            pending.extend(holders.map(|inner| inner.moved(part.offset)));
            if layout.is_empty && window.contains(&part.offset) {
                return Some(((part.class, part.qualifiers), part.offset));
            }
        }
        None
    })
}

//! Which classes are bases of which. Each base is visited once, however many paths lead to it.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::{ClassDefinition, ClassId, Model};

impl Model {
    /// Whether `base` is a proper base of a defined class.
    pub(super) fn derives_from(&self, class: ClassId, base: ClassId) -> bool {
        class != base && (self.known_definition(class)).is_some_and(|it| self.has_base(it, base))
    }

    pub(super) fn has_base(&self, definition: &ClassDefinition, base: ClassId) -> bool {
        self.count_subobjects(definition, base) > 0
    }

    /// How many base subobjects of one class an object has. The count saturates.
    pub(super) fn count_subobjects(&self, definition: &ClassDefinition, wanted: ClassId) -> u8 {
        // A class is defined after its bases, so it is counted before any of them is.
        let mut pending = BTreeMap::new();
        let mut shared = FxHashSet::default();
        let (mut definition, mut count) = (definition, 1_u8);
        loop {
            for base in definition.bases() {
                let added = match base.is_virtual() {
                    true => u8::from(shared.insert(base.class())),
                    false => count,
                };
                let key = (self.facts(base.class()).position, base.class());
                let total: &mut u8 = pending.entry(key).or_default();
                *total = total.saturating_add(added);
            }
            let Some(((_, class), total)) = pending.pop_last() else {
                return 0;
            };
            match self.known_definition(class) {
                Some(next) if class != wanted => (definition, count) = (next, total),
                _ => return total,
            }
        }
    }
}

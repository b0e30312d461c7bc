//! A model that holds both trusted declarations and checked ones, as when a front end imports
//! headers.
//!
//! Nothing is derived for a trusted class, but a checked one may have it as a base or a member. So
//! what its definition states is put into the form that derivation reads.

use std::sync::atomic::{AtomicBool, AtomicU16};

use super::{Conclusions, Facts, Stated};
use crate::{ClassDefinition, ClassId, FunctionId, Model, Scope, Unqualified};

impl Model {
    pub(crate) fn adopt_definition(&mut self, id: ClassId, definition: &ClassDefinition) {
        let destruction = self.stated_destruction(id, definition);
        let facts = Facts {
            position: self.defined_classes().len(),
            stated: Stated {
                is_pod: definition.pod_for_layout(),
                pod_obstacles: definition.pod_obstacles().unwrap_or_default(),
                passing: definition.passing(),
                deallocator: definition.deallocator(),
            },
            virtuals: self.stated_virtuals(definition),
            conclusions: Conclusions {
                pod_obstacles: definition.pod_obstacles().unwrap_or_default(),
                copying: Self::stated_copying(definition, &destruction),
                deallocation: self.stated_deallocation(id, definition),
            },
            destruction,
            holders: Vec::new(),
            denied_obstacles: AtomicU16::new(0),
            has_answered_passing: AtomicBool::new(false),
        };
        self.implied.classes.insert(id, facts);
    }

    /// Of a trusted class's members, only `operator delete` bears on a class that derives from it.
    pub(crate) fn adopt_function(&mut self, id: FunctionId) {
        let name = self[id].name();
        if let (Scope::Class(class), Unqualified::Operator("delete")) =
            (name.scope(), name.unqualified())
        {
            self.implied.members.entry(class).or_default().push(id);
        }
    }
}

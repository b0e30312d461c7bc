//! Member functions, and those that are declared after their class is defined.
//!
//! C++ has no late members, but a front end may well declare a function when it first uses it. One
//! that changes nothing is accepted. One that changes whether a class is a POD, or how it is passed,
//! constructed or assigned, is accepted until someone has asked. Any other is an error.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use super::{Conclusions, Subject};
use crate::model::Provenance;
use crate::{ClassId, FunctionId, FunctionKind, Id, Model, Result, Unqualified};

/// Why a sealed class refuses a change.
pub(super) const SEALED: &str = "the class has been shown to C++ without it";

impl Model {
    /// Says that a C++ compiler has been shown a defined class, as an importer of headers does. From
    /// now on it is an error to add what that compiler would have used instead of what it knows: a
    /// constructor, an assignment, an allocation function, another overload or a stated operation.
    pub fn seal_class(&mut self, class: ClassId) -> Result<()> {
        self.definition(class)?;
        self.implied.sealed.insert(class);
        Ok(())
    }

    /// Whether a new member of a sealed class could change what a name or an operation means.
    fn breaks_seal(&self, class: ClassId, id: FunctionId) -> bool {
        let name = self[id].name();
        if !self.implied.sealed.contains(&class) || self[id].is_implicit() {
            return false;
        }
        let is_special = matches!(
            name.unqualified(),
            Unqualified::Constructor
                | Unqualified::Operator("=" | "new" | "new[]" | "delete" | "delete[]")
        );
        let bases = self.definition(class).map_or(&[][..], |it| it.bases());
        let has_namesake = |owner: ClassId| {
            (self.find_methods(owner, name.unqualified().clone())).is_ok_and(|all| all != [id])
        };
        // C++ is never shown a template's instance, so that is as it would have been.
        name.arguments().is_none()
            && (is_special
                || has_namesake(class)
                || bases.iter().any(|it| has_namesake(it.class())))
    }

    /// Makes a new function a member of its class. The model changes only if there is no error.
    pub(crate) fn add_member(&mut self, class: ClassId, id: FunctionId) -> Result<()> {
        let is_late = self.is_defined(class);
        if is_late {
            if self.breaks_seal(class, id) {
                return self.refuse_late(id, SEALED);
            }
            if self.would_override(class, id)? {
                return self.refuse_late(id, "it is virtual");
            }
            if self[id].kind() == FunctionKind::Destructor(class)
                && !self.facts(class).destruction.is_waived
            {
                return self.refuse_late(id, "the class already has its destructor");
            }
        }
        self.implied.members.entry(class).or_default().push(id);
        let can_matter = matches!(
            self[id].name().unqualified(),
            Unqualified::Constructor | Unqualified::Operator("=" | "delete")
        );
        let is_trusted = self.classes[class.index()].provenance == Provenance::Trusted;
        if !is_late || !can_matter || is_trusted {
            return Ok(());
        }
        let mut replaced = Vec::new();
        let outcome = (self.revise(class, id, &mut replaced)).and_then(|()| {
            (self.review_operations(class)).or_else(|reason| self.refuse_late(id, &reason))
        });
        if outcome.is_err() {
            self.implied.members.entry(class).or_default().pop();
            for (class, earlier) in replaced {
                self.replace_conclusions(class, earlier);
            }
        }
        outcome
    }

    fn refuse_late(&self, id: FunctionId, reason: &str) -> Result<()> {
        let fault = format!("must be declared before its class is defined: {reason}");
        self.refuse_function(&self[id], fault)
    }

    /// Draws the conclusions about a class again, and about those that hold it if they change.
    fn revise(
        &mut self,
        class: ClassId,
        member: FunctionId,
        replaced: &mut Vec<(ClassId, Conclusions)>,
    ) -> Result<()> {
        let mut pending = BTreeSet::from([(self.facts(class).position, class)]);
        while let Some((_, id)) = pending.pop_first() {
            let facts = self.facts(id);
            let old = &facts.conclusions;
            let new = self.conclude(Subject {
                id,
                definition: self.definition(id)?,
                stated: facts.stated,
                virtuals: &facts.virtuals,
                destruction: &facts.destruction,
            })?;
            if new == *old {
                continue;
            }
            let name = || self.describe_name(self[id].name());
            if new.pod_obstacles.0 & facts.denied_obstacles.load(Ordering::Relaxed) != 0 {
                let reason = format!("'{}' has been laid out as a POD", name());
                return self.refuse_late(member, &reason);
            }
            if (new.copying.passing, new.copying.declared)
                != (old.copying.passing, old.copying.declared)
                && facts.has_answered_passing.load(Ordering::Relaxed)
            {
                let reason = format!(
                    "it changes how '{}' is passed, which has been relied on",
                    name()
                );
                return self.refuse_late(member, &reason);
            }
            if new.deallocation.chosen != old.deallocation.chosen {
                return self
                    .refuse_late(member, &format!("the destructor of '{}' calls it", name()));
            }
            pending.extend((facts.holders.iter()).map(|&it| (self.facts(it).position, it)));
            replaced.extend(self.replace_conclusions(id, new).map(|old| (id, old)));
        }
        Ok(())
    }

    fn replace_conclusions(&mut self, class: ClassId, new: Conclusions) -> Option<Conclusions> {
        new.fill_in(self.classes[class.index()].definition.as_mut()?);
        let facts = self.implied.classes.get_mut(&class)?;
        Some(std::mem::replace(&mut facts.conclusions, new))
    }
}

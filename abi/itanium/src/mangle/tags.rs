//! ABI tags (section 5.1.2), and how Clang finds those that an entity inherits.
//!
//! A variable takes the tags of its type, and a function those of its result, unless the rest of
//! its symbol shows them already. Both sets are found by writing a part of the name on trial and
//! taking it back. A trial does not see the tags of a component that is substituted.

use cxxlift_abi::{Name, Result, TypeId};

use super::Mangler;

/// The tags that the name so far has passed through.
#[derive(Default)]
pub(super) struct Tags<'m> {
    seen: Vec<(&'m str, Origin)>,
    /// Inside a trial, functions and variables take no tags from their types.
    is_suspended: bool,
    /// The trial is of a type that the symbol will not hold.
    is_reading_type: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The tag is written.
    Name,
    /// The tag is only implied by an inline namespace.
    Namespace,
}

impl<'m> Tags<'m> {
    pub(super) fn note_namespace(&mut self, name: &'m Name) {
        let tags = name.tags().iter();
        self.seen
            .extend(tags.map(|tag| (tag.as_str(), Origin::Namespace)));
    }

    pub(super) fn is_reading_type(&self) -> bool {
        self.is_reading_type
    }

    pub(super) fn mark(&self) -> usize {
        self.seen.len()
    }

    /// A local entity does not inherit what namespaces imply for its function.
    pub(super) fn forget_unwritten_since(&mut self, mark: usize) {
        let recent = self.seen.split_off(mark).into_iter();
        self.seen
            .extend(recent.filter(|&(_, origin)| origin == Origin::Name));
    }
}

impl<'m> Mangler<'m> {
    /// `<abi-tags>`.
    pub(super) fn abi_tags(&mut self, own: &'m [String], implicit: &[&'m str]) {
        let mut tags: Vec<&str> = own.iter().map(String::as_str).collect();
        tags.extend(implicit);
        tags.sort_unstable();
        tags.dedup();
        for tag in tags {
            self.out.push('B');
            self.source_name(tag);
            self.tags.seen.push((tag, Origin::Name));
        }
    }

    /// The tags that an entity would take from this type.
    pub(super) fn tags_of_type(&mut self, ty: TypeId) -> Result<Vec<&'m str>> {
        if self.tags.is_suspended {
            return Ok(Vec::new());
        }
        self.tags.is_reading_type = true;
        let tags = self.trial(|mangler| mangler.ty(ty));
        self.tags.is_reading_type = false;
        tags
    }

    /// Those of `tags` that `write` does not pass through.
    pub(super) fn tags_missing_from(
        &mut self,
        mut tags: Vec<&'m str>,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<&'m str>> {
        let mut shown = self.trial(write)?;
        shown.sort_unstable();
        tags.retain(|tag| shown.binary_search(tag).is_err());
        Ok(tags)
    }

    pub(super) fn without_implicit_tags(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let was_suspended = std::mem::replace(&mut self.tags.is_suspended, true);
        write(self)?;
        self.tags.is_suspended = was_suspended;
        Ok(())
    }

    /// The tags that `write` passes through. What it writes is taken back.
    fn trial(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<&'m str>> {
        let (length, count, mark) = (self.out.len(), self.substitutions.count(), self.tags.mark());
        self.without_implicit_tags(write)?;
        self.out.truncate(length);
        self.substitutions.truncate(count);
        Ok(self.tags.seen.drain(mark..).map(|(tag, _)| tag).collect())
    }
}

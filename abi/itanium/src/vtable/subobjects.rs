//! The dynamic subobjects of a class, and the final overriders of their functions.

use std::ops::Index;
use std::sync::Arc;

use cxxlift_abi::{Bytes, ClassId, FunctionId, Model, Result};
use rustc_hash::FxHashMap;

use super::overriding::Declared;
use crate::{Abi, BasePath, ClassLayout, PrimaryBase, class_error};

/// How many dynamic subobjects a class may have.
const MAX_SUBOBJECTS: usize = 1 << 20;

/// A position in [`Subobjects`]. They are numbered in inheritance graph order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SubobjectId(usize);

/// The class itself.
pub(crate) const TOP: SubobjectId = SubobjectId(0);

pub(crate) struct Subobject {
    pub(crate) class: ClassId,
    pub(crate) layout: Arc<ClassLayout>,
    pub(super) declared: Arc<Declared>,
    /// Its offset in the complete object.
    pub(crate) offset: Bytes,
    /// The virtual base in whose non-virtual part it lies, itself included, or else [`TOP`].
    pub(crate) anchor: SubobjectId,
    /// The subobject of which it is a direct non-virtual base.
    parent: Option<SubobjectId>,
    pub(super) primary: Option<SubobjectId>,
    /// Its direct non-virtual bases. The primary base, if it is one of them, is first.
    pub(super) bases: Vec<SubobjectId>,
}

/// A virtual function, in the subobject that declares it.
#[derive(Clone, Copy)]
pub(super) struct Overrider {
    pub(super) subobject: SubobjectId,
    pub(super) function: FunctionId,
}

/// A class and its dynamic bases, as they lie in some complete object.
pub(crate) struct Subobjects {
    all: Vec<Subobject>,
    /// The functions of the subobjects that have virtual bases, by root.
    above_virtual_bases: FxHashMap<FunctionId, Vec<Overrider>>,
}

impl Index<SubobjectId> for Subobjects {
    type Output = Subobject;
    fn index(&self, id: SubobjectId) -> &Subobject {
        &self.all[id.0]
    }
}

impl Abi {
    /// The subobjects of a complete object.
    pub(crate) fn subobjects(&mut self, model: &Model, class: ClassId) -> Result<Subobjects> {
        self.subobjects_in(model, class, class, Bytes::ZERO)
    }

    /// The subobjects of the `class` at `offset` in an object of class `complete`.
    pub(super) fn subobjects_in(
        &mut self,
        model: &Model,
        complete: ClassId,
        class: ClassId,
        offset: Bytes,
    ) -> Result<Subobjects> {
        let whole = self.layout(model, complete)?;
        let mut all: Vec<Subobject> = Vec::new();
        let mut virtual_bases = FxHashMap::default();
        let mut pending: Vec<(ClassId, Bytes, Option<SubobjectId>)> = vec![(class, offset, None)];
        while let Some((class, offset, parent)) = pending.pop() {
            let id = SubobjectId(all.len());
            match parent {
                Some(parent) => all[parent.0].bases.push(id),
                None if *virtual_bases.entry(class).or_insert(id) != id => continue,
                None => {}
            }
            if all.len() == MAX_SUBOBJECTS {
                let what = format!("has more than {MAX_SUBOBJECTS} dynamic subobjects");
                return Err(class_error(model, complete, &what));
            }
            let layout = self.layout(model, class)?;
            let bases = model.definition(class)?.bases().iter().rev();
            let bases = bases.map(|base| base.class());
            for base in bases.filter(|base| self.layouts[base].is_dynamic()) {
                pending.push(match layout.base_offset(base) {
                    Some(within) => (base, offset + within, Some(id)),
                    None => (
                        base,
                        whole.virtual_base_offset(base).unwrap_or_default(),
                        None,
                    ),
                });
            }
            all.push(Subobject {
                class,
                layout,
                declared: self.vtables.overriding.declared(model, class)?,
                offset,
                anchor: parent.map_or(id, |parent| all[parent.0].anchor),
                parent,
                primary: None,
                bases: Vec::new(),
            });
        }
        let mut above_virtual_bases: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, each) in all.iter_mut().enumerate() {
            each.primary = each.layout.primary_base().map(|primary| match primary {
                PrimaryBase::NonVirtual(_) => each.bases[0],
                PrimaryBase::Virtual(base) => virtual_bases[&base],
            });
            if each.layout.has_virtual_bases() {
                for (&root, &function) in each.declared.iter() {
                    above_virtual_bases
                        .entry(root)
                        .or_default()
                        .push(Overrider {
                            subobject: SubobjectId(index),
                            function,
                        });
                }
            }
        }
        Ok(Subobjects {
            all,
            above_virtual_bases,
        })
    }
}

impl Subobjects {
    /// Every subobject, in inheritance graph order.
    pub(crate) fn ids(&self) -> impl Iterator<Item = SubobjectId> + use<> {
        (0..self.all.len()).map(SubobjectId)
    }

    /// Whether a subobject is a virtual base.
    pub(super) fn is_virtual(&self, id: SubobjectId) -> bool {
        id != TOP && self[id].anchor == id
    }

    /// Whether a subobject is a non-virtual primary base, which never has a table of its own.
    pub(crate) fn is_non_virtual_primary(&self, id: SubobjectId) -> bool {
        let parent = self[id].parent;
        parent.is_some_and(|parent| self[parent].primary == Some(id))
    }

    /// Whether a subobject's table depends on where the virtual bases are.
    pub(crate) fn varies_with_complete_class(&self, id: SubobjectId) -> bool {
        self[id].anchor != TOP || self[id].layout.has_virtual_bases()
    }

    /// The way from the top to a subobject.
    pub(crate) fn path(&self, id: SubobjectId) -> BasePath {
        let anchor = self[id].anchor;
        BasePath {
            virtual_base: (anchor != TOP).then(|| self[anchor].class),
            offset: self[id].offset - self[anchor].offset,
        }
    }

    /// A subobject, its primary base, that base's primary base, and so on.
    pub(super) fn primary_chain(&self, id: SubobjectId) -> impl Iterator<Item = SubobjectId> {
        std::iter::successors(Some(id), |&id| self[id].primary)
    }

    /// A subobject and those of which it is a non-virtual base, up to its anchor.
    fn enclosing(&self, id: SubobjectId) -> impl Iterator<Item = SubobjectId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    fn has_virtual_base(&self, outer: SubobjectId, base: SubobjectId) -> bool {
        let layout = &self[outer].layout;
        layout.virtual_base_offset(self[base].class).is_some()
    }

    fn contains(&self, outer: SubobjectId, inner: SubobjectId) -> bool {
        self.has_virtual_base(outer, self[inner].anchor)
            || self.enclosing(inner).any(|id| id == outer)
    }

    /// The final overrider of the function with that root which subobject `id` declares.
    pub(super) fn final_overrider(
        &self,
        model: &Model,
        id: SubobjectId,
        root: FunctionId,
    ) -> Result<Overrider> {
        let anchor = self[id].anchor;
        let above = self.above_virtual_bases.get(&root);
        let mut above = (above
            .filter(|_| anchor != TOP)
            .into_iter()
            .flatten()
            .copied())
        .filter(|candidate| self.has_virtual_base(candidate.subobject, anchor));
        let dominates = |a: Overrider, b: Overrider| self.contains(a.subobject, b.subobject);
        let best = (above.clone()).reduce(|a, b| if dominates(b, a) { b } else { a });
        let found = match best {
            Some(best) => above.all(|other| dominates(best, other)).then_some(best),
            None => (self.enclosing(id))
                .filter_map(|subobject| {
                    let &function = self[subobject].declared.get(&root)?;
                    Some(Overrider {
                        subobject,
                        function,
                    })
                })
                .last(),
        };
        found.ok_or_else(|| {
            let name = model.describe_name(model[root].name());
            let what = format!("has no unique final overrider of '{name}'");
            class_error(model, self[TOP].class, &what)
        })
    }
}

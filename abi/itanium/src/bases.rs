//! The inheritance graph (section 2.1), and the way from an object to one of its bases.
//!
//! A class may have exponentially many paths and subobjects, so they are counted and never listed.

use cxxlift_abi::{Base, Bytes, ClassId, Error, Model, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Abi, class_error};

/// Where a base is, whatever the most derived class: first find the virtual base, if there is one,
/// then add the offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BasePath {
    pub(crate) virtual_base: Option<ClassId>,
    pub(crate) offset: Bytes,
}

impl BasePath {
    /// The last virtual step of the path.
    pub fn virtual_base(self) -> Option<ClassId> {
        self.virtual_base
    }

    /// The fixed distance after that step.
    pub fn offset(self) -> Bytes {
        self.offset
    }

    fn then(mut self, next: Self) -> Self {
        if next.virtual_base.is_some() {
            return next;
        }
        self.offset += next.offset;
        self
    }
}

/// How a class occurs among the bases of another. The counts saturate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Occurrence {
    /// One of the paths to it.
    pub(crate) path: BasePath,
    pub(crate) paths: u8,
    /// How many of those end in a virtual step.
    pub(crate) virtual_paths: u8,
    /// Whether any of them has a virtual step.
    pub(crate) is_morally_virtual: bool,
    non_virtual_subobjects: u8,
}

impl Occurrence {
    pub(crate) fn subobjects(&self) -> u8 {
        (self.non_virtual_subobjects).saturating_add(self.virtual_paths.min(1))
    }
}

impl Abi {
    /// The way from a class to a base. Each step is a direct base of the class before it, or else
    /// an unambiguous indirect one.
    pub fn base_path(
        &mut self,
        model: &Model,
        derived: ClassId,
        steps: &[ClassId],
    ) -> Result<BasePath> {
        model.check(derived)?;
        let (mut path, mut class) = (BasePath::default(), derived);
        for &base in steps {
            let step = self.step_to_base(model, class, base)?;
            path = path.then(step.ok_or_else(|| not_a_base(model, class, base))?);
            class = base;
        }
        Ok(path)
    }

    /// Whether a class has more than one subobject of class `base`.
    pub fn is_ambiguous_base(
        &mut self,
        model: &Model,
        derived: ClassId,
        base: ClassId,
    ) -> Result<bool> {
        model.check(base)?;
        let bases = self.occurrences(model, derived, |_| true)?;
        Ok(bases.get(&base).is_some_and(|found| found.subobjects() > 1))
    }

    /// One step of [`Self::base_path`], or `None` if `base` is not a base of `class`.
    pub(crate) fn step_to_base(
        &mut self,
        model: &Model,
        class: ClassId,
        base: ClassId,
    ) -> Result<Option<BasePath>> {
        model.check(base)?;
        self.layout_ref(model, class)?;
        let mut direct = model.definition(class)?.bases().iter();
        if direct.any(|direct| direct.class() == base) {
            return Ok(Some(self.direct_step(class, base)));
        }
        match self.occurrences(model, class, |_| true)?.get(&base) {
            Some(found) if found.subobjects() > 1 => {
                let base = model.describe_name(model[base].name());
                let what = format!("has more than one base '{base}'");
                Err(class_error(model, class, &what))
            }
            found => Ok(found.map(|found| found.path)),
        }
    }

    fn direct_step(&self, class: ClassId, base: ClassId) -> BasePath {
        let offset = self.layouts[&class].base_offset(base);
        BasePath {
            virtual_base: offset.is_none().then_some(base),
            offset: offset.unwrap_or_default(),
        }
    }

    /// The proper bases of a class that are reached by the edges that `follow` accepts.
    pub(crate) fn occurrences(
        &mut self,
        model: &Model,
        class: ClassId,
        follow: impl Fn(&Base) -> bool,
    ) -> Result<FxHashMap<ClassId, Occurrence>> {
        self.layout_ref(model, class)?;
        let itself = Occurrence {
            paths: 1,
            non_virtual_subobjects: 1,
            ..Occurrence::default()
        };
        let mut found = FxHashMap::from_iter([(class, itself)]);
        for derived in bases_first(model, class, |_| true)?.into_iter().rev() {
            let Some(&from) = found.get(&derived) else {
                continue;
            };
            let bases = model.definition(derived)?.bases();
            for base in bases.iter().filter(|base| follow(base)) {
                let to = found.entry(base.class()).or_default();
                // Later classes in this order lie further to the left, whose path is preferred.
                to.path = from.path.then(self.direct_step(derived, base.class()));
                to.paths = to.paths.saturating_add(from.paths);
                to.is_morally_virtual |= from.is_morally_virtual || base.is_virtual();
                if base.is_virtual() {
                    to.virtual_paths = to.virtual_paths.saturating_add(from.paths);
                } else {
                    to.non_virtual_subobjects =
                        to.non_virtual_subobjects.saturating_add(from.subobjects());
                }
            }
        }
        found.remove(&class);
        Ok(found)
    }
}

/// A class and its bases, each once and after its own bases. A class that is not `wanted` is left
/// out, and hides its bases.
pub(crate) fn bases_first(
    model: &Model,
    class: ClassId,
    wanted: impl Fn(ClassId) -> bool,
) -> Result<Vec<ClassId>> {
    let mut order = Vec::new();
    if !wanted(class) {
        return Ok(order);
    }
    let mut seen = FxHashSet::default();
    let mut path = vec![(class, model.definition(class)?.bases().iter())];
    while let Some((class, bases)) = path.last_mut() {
        let mut bases = bases.map(Base::class);
        match bases.find(|&base| wanted(base) && seen.insert(base)) {
            Some(base) => path.push((base, model.definition(base)?.bases().iter())),
            None => {
                order.push(*class);
                path.pop();
            }
        }
    }
    Ok(order)
}

pub(crate) fn not_a_base(model: &Model, class: ClassId, base: ClassId) -> Error {
    let base = model.describe_name(model[base].name());
    class_error(model, class, &format!("has no base '{base}'"))
}

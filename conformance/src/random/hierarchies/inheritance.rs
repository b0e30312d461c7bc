//! Just enough of C++'s rules of inheritance to write valid hierarchies and casts.

/// A class's index in its hierarchy. Bases come before the classes derived from them.
pub type ClassId = usize;

/// A direct base.
#[derive(Clone, Copy)]
pub struct Base {
    pub class: ClassId,
    pub is_virtual: bool,
    pub is_public: bool,
}

/// One way from a class down to one of its subobjects.
#[derive(Clone)]
pub struct Path {
    /// From the complete class to the subobject's.
    pub classes: Vec<ClassId>,
    /// For each of `classes`, the index of the nearest virtual base at or before it, or 0.
    roots: Vec<usize>,
    pub is_public: bool,
}

impl Path {
    pub fn class(&self) -> ClassId {
        self.classes[self.classes.len() - 1]
    }

    /// Equal for two paths exactly when they reach the same subobject.
    pub fn subobject(&self) -> &[ClassId] {
        self.subobject_at(self.classes.len() - 1)
    }

    pub fn crosses_virtual_base(&self) -> bool {
        self.roots.iter().any(|&root| root > 0)
    }

    fn subobject_at(&self, step: usize) -> &[ClassId] {
        &self.classes[self.roots[step]..=step]
    }
}

/// Every path from one class, starting with the path to the class itself.
pub struct Lattice {
    pub paths: Vec<Path>,
}

impl Lattice {
    pub fn new<'a>(class: ClassId, bases: impl Iterator<Item = (Base, &'a Lattice)>) -> Self {
        let mut paths = vec![Path {
            classes: vec![class],
            roots: vec![0],
            is_public: true,
        }];
        for (base, lattice) in bases {
            let shift = |&root: &usize| {
                if root > 0 || base.is_virtual {
                    root + 1
                } else {
                    0
                }
            };
            paths.extend(lattice.paths.iter().map(|path| {
                Path {
                    classes: [class].iter().chain(&path.classes).copied().collect(),
                    roots: [0]
                        .into_iter()
                        .chain(path.roots.iter().map(shift))
                        .collect(),
                    is_public: base.is_public && path.is_public,
                }
            }));
        }
        Self { paths }
    }

    /// The paths to subobjects of type `class`.
    pub fn paths_to(&self, class: ClassId) -> impl Iterator<Item = &Path> {
        self.paths.iter().filter(move |path| path.class() == class)
    }

    /// Whether there is exactly one subobject of type `class`.
    pub fn has_one(&self, class: ClassId) -> bool {
        let mut subobjects = self.paths_to(class).map(Path::subobject);
        subobjects
            .next()
            .is_some_and(|first| subobjects.all(|other| other == first))
    }

    /// Whether a pointer converts implicitly to a pointer to `class`.
    pub fn converts_to(&self, class: ClassId) -> bool {
        self.has_one(class) && self.paths_to(class).any(|path| path.is_public)
    }

    /// Whether each subobject has one final overrider of a function, given who `declares` it.
    pub fn has_final_overriders(&self, declares: impl Fn(ClassId) -> bool) -> bool {
        let first_declaration =
            |path: &Path| path.classes.iter().position(|&class| declares(class));
        let is_overridden = |subobject: &[ClassId]| {
            let mut ways = self
                .paths
                .iter()
                .filter(|path| path.subobject() == subobject);
            ways.any(|path| first_declaration(path) != Some(path.classes.len() - 1))
        };
        self.paths
            .iter()
            .filter(|target| declares(target.class()))
            .all(|target| {
                let ways = self
                    .paths
                    .iter()
                    .filter(|path| path.subobject() == target.subobject());
                let mut finals = ways
                    .filter_map(|path| Some(path.subobject_at(first_declaration(path)?)))
                    .filter(|overrider| !is_overridden(overrider));
                let first = finals.next();
                finals.all(|other| Some(other) == first)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Class 3 derives from 1 and 2, which both derive from 0.
    fn diamond(is_virtual: bool) -> Lattice {
        let base = |class, is_virtual| Base {
            class,
            is_virtual,
            is_public: true,
        };
        let top = Lattice::new(0, [].into_iter());
        let [left, right] =
            [1, 2].map(|side| Lattice::new(side, [(base(0, is_virtual), &top)].into_iter()));
        Lattice::new(
            3,
            [(base(1, false), &left), (base(2, false), &right)].into_iter(),
        )
    }

    #[test]
    fn only_a_virtual_base_is_shared() {
        assert!(diamond(true).converts_to(0));
        assert!(!diamond(false).converts_to(0));
    }

    #[test]
    fn both_sides_of_a_diamond_cannot_override_alone() {
        assert!(diamond(true).has_final_overriders(|class| class < 2));
        assert!(!diamond(true).has_final_overriders(|class| class < 3));
        assert!(diamond(false).has_final_overriders(|class| class < 3));
        assert!(diamond(true).has_final_overriders(|_| true));
    }
}

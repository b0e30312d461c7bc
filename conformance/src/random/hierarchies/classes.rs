//! Chooses the classes of a random hierarchy: their bases and their virtual functions.

use super::fields::{self, Field, FieldKind, Palette};
use super::inheritance::{Base, ClassId, Lattice, Path};
use crate::random::disputes::{self, Dispute};
use crate::random::draft::{Draft, Part};

const MAX_PATHS: usize = 14;

/// The virtual functions that a class may declare.
const METHODS: [&str; 5] = ["first()", "second()", "side() &", "side() &&", COVARIANT];
/// The one that returns a pointer to its own class.
pub const COVARIANT: &str = "self(bool really)";

pub struct Class {
    pub name: String,
    pub part: Part,
    /// Each direct base, and the part that names it in the class's head.
    pub bases: Vec<(Base, Part)>,
    pub lattice: Lattice,
    pub methods: Vec<(&'static str, Part)>,
    pub fields: Vec<Field>,
    pub virtual_destructor: Option<Part>,
    /// What is disputed about its shape, and so about that of every class derived from it.
    disputes: Vec<Dispute>,
}

impl Class {
    pub fn is_dynamic_itself(&self) -> bool {
        self.virtual_destructor.is_some() || !self.methods.is_empty()
    }

    fn declares(&self, method: &str) -> bool {
        self.methods.iter().any(|declared| declared.0 == method)
    }
}

/// Classes, of which each may be built on the earlier ones. The chances are in percent.
pub struct Hierarchy {
    pub classes: Vec<Class>,
    /// The chance of each attribute that packs.
    pub packing: u32,
    virtual_bases: u32,
    /// The chance that a class introduces each virtual function.
    dynamic: u32,
    /// The chance that a class has no field.
    bare: u32,
}

impl Hierarchy {
    /// `count` classes, named `letter` and a number.
    pub fn invent(draft: &mut Draft, letter: char, count: usize, dynamic: u32) -> Self {
        let mut hierarchy = Self {
            classes: Vec::new(),
            packing: draft.pick(&[0, 0, 10, 30]),
            virtual_bases: draft.pick(&[0, 30, 60, 90]),
            dynamic,
            bare: draft.pick(&[10, 40, 40, 80]),
        };
        while hierarchy.classes.len() < count {
            let name = format!("{letter}{}", hierarchy.classes.len());
            let class = hierarchy.class(draft, name);
            hierarchy.classes.extend(class);
        }
        hierarchy
    }

    /// The class of each subobject, once for each path to it.
    pub fn within<'a>(&'a self, class: &'a Class) -> impl Iterator<Item = &'a Class> {
        let bases = class.lattice.paths[1..].iter();
        [class]
            .into_iter()
            .chain(bases.map(|path| &self.classes[path.class()]))
    }

    /// A class on the earlier ones, or `None` if the dice made an invalid one.
    fn class(&self, draft: &mut Draft, name: String) -> Option<Class> {
        let (id, count) = (self.classes.len(), draft.pick(&[0, 1, 1, 2, 2, 2, 3]));
        let bases: Vec<Base> = (draft.some(count, 0..id).into_iter())
            .map(|class| Base {
                class,
                is_virtual: draft.percent(self.virtual_bases),
                is_public: draft.percent(85),
            })
            .collect();
        let lattices = bases
            .iter()
            .map(|&base| (base, &self.classes[base.class].lattice));
        let lattice = Lattice::new(id, lattices);
        if lattice.paths.len() > MAX_PATHS {
            return None;
        }
        let methods = self.methods(draft, &lattice)?;

        let part = draft.part(&[]);
        let edge = |base: Base| (base, draft.part(&[part, self.classes[base.class].part]));
        let bases = bases.into_iter().map(edge).collect();
        let method = |method: &'static str| {
            let own = draft.part(&[part]);
            draft.mark(
                own,
                method.ends_with('&').then_some(disputes::REF_QUALIFIERS),
            );
            (method, own)
        };
        let methods = methods.into_iter().map(method).collect();
        let is_small = |class: &&Class| {
            let mut fields = self.within(class).flat_map(|it| &it.fields);
            class.lattice.paths.len() <= 3 && fields.all(|it| it.kind != FieldKind::Whole)
        };
        let palette = Palette {
            classes: self.classes.iter().filter(is_small).collect(),
            bare: self.bare,
            packing: self.packing,
        };
        let mut class = Class {
            fields: fields::invent(draft, part, &palette),
            virtual_destructor: draft.percent(self.dynamic / 2).then(|| draft.part(&[part])),
            disputes: Vec::new(),
            name,
            part,
            bases,
            lattice,
            methods,
        };
        class.disputes = self.disputes(&class);
        draft.mark(part, class.disputes.clone());
        Some(class)
    }

    /// The functions that a new class declares, or `None` if it needs one that it cannot have.
    fn methods(&self, draft: &mut Draft, lattice: &Lattice) -> Option<Vec<&'static str>> {
        let mut methods = Vec::new();
        for method in draft.some(METHODS.len(), METHODS) {
            let declares = |id: ClassId| self.classes.get(id).is_some_and(|it| it.declares(method));
            let nearest = |path: &Path| path.classes.iter().copied().find(|&id| declares(id));
            let overridden: Vec<_> = lattice.paths.iter().filter_map(nearest).collect();
            let allowed =
                method != COVARIANT || overridden.iter().all(|&id| lattice.converts_to(id));
            let required = !lattice.has_final_overriders(declares);
            let wanted = draft.percent(if overridden.is_empty() {
                self.dynamic
            } else {
                45
            });
            match (allowed, required) {
                (false, true) => return None,
                (true, _) if required || wanted => methods.push(method),
                _ => {}
            }
        }
        Some(methods)
    }

    fn disputes(&self, class: &Class) -> Vec<Dispute> {
        let inherited = class
            .bases
            .iter()
            .map(|base| &self.classes[base.0.class].disputes);
        let mut found: Vec<Dispute> = inherited.flatten().copied().collect();
        for path in &class.lattice.paths[1..] {
            let (base, is_shared) = (&self.classes[path.class()], path.crosses_virtual_base());
            let is_repeated = !class.lattice.has_one(path.class());
            let is_covariant = class.declares(COVARIANT) && base.declares(COVARIANT);
            let may_be_empty = base.fields.is_empty() && !base.is_dynamic_itself();
            let conditions = [
                (is_shared, disputes::CONSTRUCTION_TABLES),
                (is_shared && may_be_empty, disputes::EMPTY_VIRTUAL_BASES),
                (is_shared && is_covariant, disputes::COVARIANT_THUNKS),
                (is_repeated && is_covariant, disputes::AMBIGUOUS_COVARIANCE),
            ];
            found.extend(conditions.iter().filter(|it| it.0).map(|it| it.1));
        }
        found
    }
}

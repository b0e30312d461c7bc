//! Chooses the classes of a random hierarchy: their bases, virtual functions and fields.

use super::draft::{Draft, Part};
use super::inheritance::{Base, ClassId, Lattice, Path};

const MAX_PATHS: usize = 14;

/// The virtual functions that a class may declare.
const METHODS: [&str; 4] = ["first", "second", "third", COVARIANT];
/// The one that returns a pointer to its own class.
pub const COVARIANT: &str = "self";

const SCALARS: &[&str] = &[
    "char",
    "char",
    "short",
    "int",
    "int",
    "long",
    "float",
    "long double",
];
const BIT_FIELDS: &[(&str, u32)] = &[
    ("unsigned char", 8),
    ("unsigned short", 16),
    ("unsigned", 32),
    ("unsigned long", 64),
];

#[derive(Clone, Copy, PartialEq)]
pub enum FieldKind {
    Scalar,
    Bits,
    Array,
    /// Empty and `[[no_unique_address]]`.
    Overlapping,
}

pub struct Field {
    pub name: String,
    pub declaration: String,
    pub kind: FieldKind,
}

pub struct Class {
    pub name: String,
    pub part: Part,
    pub bases: Vec<Base>,
    pub lattice: Lattice,
    pub methods: Vec<&'static str>,
    pub fields: Vec<Field>,
    pub virtual_destructor: bool,
}

struct Hierarchy<'a> {
    draft: &'a mut Draft,
    classes: Vec<Class>,
}

/// Five to eight classes, named `letter` and a number.
pub fn invent(draft: &mut Draft, letter: char) -> Vec<Class> {
    let (virtual_bases, dynamic) = (draft.pick(&[0, 30, 60, 90]), draft.pick(&[0, 25, 25, 40]));
    let count = draft.rng.usize(5..=8);
    let mut hierarchy = Hierarchy {
        draft,
        classes: Vec::new(),
    };
    while hierarchy.classes.len() < count {
        let name = format!("{letter}{}", hierarchy.classes.len());
        let invented = hierarchy.invent(name, virtual_bases, dynamic);
        hierarchy.classes.extend(invented);
    }
    hierarchy.classes
}

impl Hierarchy<'_> {
    /// A class on the earlier ones, or `None` if the dice made an invalid one. The chances are in
    /// percent: of a base being virtual, and of each function being introduced.
    fn invent(&mut self, name: String, virtual_bases: u32, dynamic: u32) -> Option<Class> {
        let (draft, classes) = (&mut *self.draft, &self.classes);
        let (id, count) = (classes.len(), draft.pick(&[0, 1, 1, 2, 2, 2, 3]));
        let bases: Vec<Base> = (draft.some(count, 0..id).into_iter())
            .map(|class| Base {
                class,
                is_virtual: draft.percent(virtual_bases),
                is_public: draft.percent(85),
            })
            .collect();
        let lattice = Lattice::new(
            id,
            bases
                .iter()
                .map(|&base| (base, &classes[base.class].lattice)),
        );
        if lattice.paths.len() > MAX_PATHS {
            return None;
        }
        let mut methods = Vec::new();
        for method in draft.some(METHODS.len(), METHODS) {
            let declares = |class: ClassId| class != id && classes[class].methods.contains(&method);
            let overridden: Vec<_> = lattice
                .paths
                .iter()
                .map(Path::class)
                .filter(|&c| declares(c))
                .collect();
            let allowed = method != COVARIANT || overridden.iter().all(|&c| lattice.converts_to(c));
            let required = !lattice.has_final_overriders(declares);
            let wanted = draft.percent(if overridden.is_empty() { dynamic } else { 45 });
            match (allowed, required) {
                (false, true) => return None,
                (true, _) if required || wanted => methods.push(method),
                _ => {}
            }
        }
        let needs: Vec<Part> = bases.iter().map(|base| classes[base.class].part).collect();
        Some(Class {
            fields: invent_fields(draft, &name),
            virtual_destructor: draft.percent(dynamic / 2),
            part: draft.part(&needs),
            name,
            bases,
            lattice,
            methods,
        })
    }
}

fn invent_fields(draft: &mut Draft, class: &str) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for number in 0..draft.pick(&[0, 0, 0, 1, 1, 2, 3, 4]) {
        let name = format!("{}_{number}", class.to_lowercase());
        let previous = fields.last().map(|field| field.kind);
        let (kind, declaration) = match draft.rng.u32(..10) {
            0..3 if previous != Some(FieldKind::Overlapping) => {
                let (storage, bits) = draft.pick(BIT_FIELDS);
                let gap = draft.pick(&["", "", "", "", "char : 0; ", "int : 0; ", "short : 5; "]);
                let widest = draft.pick(&[7, bits]);
                (
                    FieldKind::Bits,
                    format!("{gap}{storage} {name} : {}", draft.rng.u32(1..=widest)),
                )
            }
            3..6 if previous.is_some_and(|kind| kind != FieldKind::Bits) => {
                let tag = draft.pick(&["Tag", "OtherTag"]);
                (
                    FieldKind::Overlapping,
                    format!("[[no_unique_address]] {tag} {name}"),
                )
            }
            6 => (
                FieldKind::Array,
                format!("char {name}[{}]", draft.rng.u32(1..=6)),
            ),
            _ => {
                let alignment = if draft.percent(6) { "alignas(32) " } else { "" };
                (
                    FieldKind::Scalar,
                    format!("{alignment}{} {name}", draft.pick(SCALARS)),
                )
            }
        };
        fields.push(Field {
            name,
            declaration,
            kind,
        });
    }
    fields
}

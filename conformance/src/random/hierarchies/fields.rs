//! Chooses the data members of a random class.

use super::classes::Class;
use crate::random::disputes::{self, Dispute};
use crate::random::draft::{Draft, Part};

const SCALARS: &[&str] = &[
    "char",
    "char",
    "short",
    "int",
    "int",
    "long",
    "float",
    "long double",
    "void*",
    "Loose",
    "__int128",
];
const BIT_FIELDS: &[(&str, u32)] = &[
    ("unsigned char", 8),
    ("signed char", 8),
    ("bool", 1),
    ("Small", 8),
    ("unsigned short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("Whole", 32),
    ("unsigned long", 64),
    ("long long", 64),
    ("unsigned __int128", 128),
];
/// The prelude's classes, and what is disputed about each.
const CLASSES: &[(&str, Option<Dispute>)] = &[
    ("Tag", None),
    ("Tag", None),
    ("OtherTag", None),
    ("WideTag", Some(disputes::OVER_ALIGNED)),
    ("Pod", None),
    ("Built", None),
    ("Defaulted", Some(disputes::SPECIAL_MEMBERS)),
    ("Overlaid", Some(disputes::NO_UNIQUE_ADDRESS)),
];

#[derive(Clone, Copy, PartialEq)]
pub enum FieldKind {
    Scalar,
    Bits,
    /// An array or a class, of which only the address is taken.
    Whole,
    /// It has no name, or none that a test may use.
    Hidden,
}

pub struct Field {
    pub name: String,
    pub declaration: String,
    pub kind: FieldKind,
    pub part: Part,
}

/// What the fields of a class are chosen from.
pub struct Palette<'a> {
    /// Earlier classes that are small enough to be members.
    pub classes: Vec<&'a Class>,
    /// The chance in percent that a class has no field.
    pub bare: u32,
    /// The chance in percent of each attribute that packs.
    pub packing: u32,
}

pub fn invent(draft: &mut Draft, class: Part, palette: &Palette) -> Vec<Field> {
    let count = match draft.percent(palette.bare) {
        true => 0,
        false => draft.pick(&[1, 1, 1, 2, 2, 3, 4, 5]),
    };
    // A class leans to one kind of field, so that bit-fields meet bit-fields, and so on.
    let favourite = draft.rng.u32(..12);
    let field = |number| {
        let name = format!("m{number}");
        let (mut needs, mut marks) = (vec![class], Vec::new());
        let choice = if draft.percent(35) {
            favourite
        } else {
            draft.rng.u32(..12)
        };
        let (kind, mut declaration) = match choice {
            0..3 => bit_field(draft, &name, &mut marks),
            3..7 => {
                let mut of = draft.pick(CLASSES);
                if !palette.classes.is_empty() && draft.percent(40) {
                    let member = draft.pick(&palette.classes);
                    of = (&member.name, None);
                    needs.push(member.part);
                }
                marks.extend(of.1);
                let scope = if needs.len() > 1 { "::" } else { "" };
                let form = draft.pick(&[
                    "@",
                    "@[2]",
                    "[[no_unique_address]] @",
                    "[[no_unique_address]] @",
                ]);
                marks.extend(form.starts_with('[').then_some(disputes::NO_UNIQUE_ADDRESS));
                (
                    FieldKind::Whole,
                    form.replace('@', &format!("{scope}{} {name}", of.0)),
                )
            }
            7 => {
                let length = draft.rng.u32(0..=6);
                marks.extend((length == 0).then_some(disputes::ZERO_LENGTH));
                let element = draft.pick(&["char", "char", "int"]);
                (FieldKind::Whole, format!("{element} {name}[{length}]"))
            }
            _ => {
                let initialiser = if draft.percent(10) { " = 0" } else { "" };
                (
                    FieldKind::Scalar,
                    format!("{} {name}{initialiser}", draft.pick(SCALARS)),
                )
            }
        };
        if kind != FieldKind::Hidden && draft.percent(6) {
            let alignment = draft.pick(&[2, 4, 8, 16, 32]);
            declaration = format!("[[gnu::aligned({alignment})]] {declaration}");
            marks.push(match kind {
                FieldKind::Bits => disputes::BIT_FIELDS,
                _ => disputes::OVER_ALIGNED,
            });
        }
        if kind != FieldKind::Hidden && draft.percent(palette.packing / 2) {
            declaration = format!("[[gnu::packed]] {declaration}");
            marks.push(disputes::PACKING);
        }
        let (kind, declaration) = match draft.percent(5) {
            true => (
                FieldKind::Hidden,
                format!("protected: {declaration}; public:"),
            ),
            false => (kind, format!("{declaration};")),
        };
        let part = draft.part(&needs);
        draft.mark(part, marks);
        Field {
            name,
            declaration,
            kind,
            part,
        }
    };
    (0..count).map(field).collect()
}

fn bit_field(draft: &mut Draft, name: &str, marks: &mut Vec<Dispute>) -> (FieldKind, String) {
    let (of, bits) = draft.pick(BIT_FIELDS);
    let widest = draft.pick(&[7, bits]).min(bits);
    let mut width = draft.rng.u32(1..=widest);
    if draft.percent(6) {
        width = bits + draft.pick(&[1, 8, 24, 70, 130]);
        marks.push(disputes::BIT_FIELDS);
    }
    if draft.percent(75) {
        return (FieldKind::Bits, format!("{of} {name} : {width}"));
    }
    marks.push(disputes::BIT_FIELDS);
    (
        FieldKind::Hidden,
        format!("{of} : {}", draft.pick(&[0, width])),
    )
}

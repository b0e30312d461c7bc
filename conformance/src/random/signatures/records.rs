//! The types that random functions pass: scalars, and records with code to fill and show them.

use crate::random::disputes::{self, Dispute};
use crate::random::draft::{Draft, File, JOIN, Part};

/// Records stay small, because nearly every rule is about the first 16 bytes.
const MAX_SCALARS: usize = 8;

/// The integers that an ellipsis would promote.
pub const NARROW: &[&str] = &[
    "bool",
    "char",
    "unsigned char",
    "short",
    "unsigned short",
    "Byte",
    "Tiny",
];
const INTEGERS: &[&str] = &["int", "unsigned", "long", "Wide", "Text", "Field", "Null"];
const UNUSUAL: &[&str] = &[
    "long double",
    "__float128",
    "Int128",
    "Int128",
    "Method",
    "Pair32",
    "Pair64",
    "Pair80",
    "Floats2",
    "Floats4",
    "Shorts4",
];
const BIT_FIELDS: &[(&str, u32)] = &[
    ("unsigned char", 8),
    ("short", 16),
    ("int", 32),
    ("long", 64),
];

/// Members that hold no value. `@` is a name.
const FILLERS: &[(&str, Dispute)] = &[
    ("Empty @;", disputes::EMPTY_ARGUMENTS),
    ("Empty @[2];", disputes::EMPTY_ARGUMENTS),
    ("Empty @[9];", disputes::EMPTY_ARGUMENTS),
    ("Empty @[20];", disputes::EMPTY_ARGUMENTS),
    (
        "[[no_unique_address]] Empty @;",
        disputes::NO_UNIQUE_ADDRESS,
    ),
    (
        "[[no_unique_address]] Empty @;",
        disputes::NO_UNIQUE_ADDRESS,
    ),
    ("int : 0;", disputes::UNNAMED_BIT_FIELDS),
    ("long : 0;", disputes::UNNAMED_BIT_FIELDS),
    ("char : 3;", disputes::UNNAMED_BIT_FIELDS),
    ("int : 32;", disputes::UNNAMED_BIT_FIELDS),
    ("long : 64;", disputes::UNNAMED_BIT_FIELDS),
    ("int @[0];", disputes::ZERO_LENGTH),
    ("float @[0];", disputes::ZERO_LENGTH),
];

/// Members that bear on whether a class is trivial for calls. `@` is the class.
const SPECIAL_MEMBERS: &[&str] = &[
    "Anchor anchor;",
    "Handle handle;",
    "~@() {}",
    "~@() = default;",
    "virtual void unused() {}",
    "@() {}",
    "void operator=(const @&) {}",
    "@() = default; @(@&&) = default;",
    "@() = default; @(const @&) = default; template <class T> @(T*) {}",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Scalar,
    Struct,
    Union,
    Packed,
    Aligned,
    /// Has one of the [`SPECIAL_MEMBERS`], so it stays out of unions, bases and `...`.
    Special,
}

#[derive(Clone)]
pub struct Type {
    pub name: String,
    pub shape: Shape,
    pub part: Part,
    /// Whether it holds no value at all.
    pub is_hollow: bool,
    scalars: usize,
}

impl Type {
    fn scalar(name: &str) -> Self {
        Self {
            name: name.into(),
            shape: Shape::Scalar,
            is_hollow: false,
            scalars: 1,
            part: Part::FIXED,
        }
    }

    pub fn empty() -> Self {
        Self {
            shape: Shape::Struct,
            is_hollow: true,
            ..Self::scalar("Empty")
        }
    }

    /// A scalar that is floating-point about `reals` times in a hundred.
    pub fn any_scalar(draft: &mut Draft, reals: u32) -> Self {
        let group = match () {
            () if draft.percent(15) => UNUSUAL,
            () if draft.percent(reals) => &["float", "double"],
            () => draft.pick(&[NARROW, INTEGERS]),
        };
        Self::scalar(draft.pick(group))
    }

    /// A statement that gives `place` a new value. No reference binds to a bit-field or to a packed
    /// member, so scalars go by value.
    pub fn fill(&self, place: &str) -> String {
        match self.shape {
            Shape::Scalar => format!("{place} = any<{}>();", self.name),
            _ => format!("fill({place});"),
        }
    }

    /// A statement that writes down the value of `place`.
    pub fn show(&self, place: &str) -> String {
        match self.shape {
            Shape::Scalar => format!("print(({}){place});", self.name),
            _ => format!("show({place});"),
        }
    }
}

/// A record being written.
struct Record<'a> {
    draft: &'a mut Draft,
    made: Type,
    /// The values inside it: the part, the type and the place of each.
    values: Vec<(Part, Type, String)>,
}

/// Writes a record, with overloads of `fill` and `show` for it.
pub fn invent(draft: &mut Draft, name: String, earlier: &[Type]) -> Type {
    use Shape::{Aligned, Packed, Special, Struct, Union};
    let shape = draft.pick(&[
        Struct, Struct, Struct, Struct, Union, Packed, Aligned, Special,
    ]);
    let fits = |inner: &&Type| inner.shape != Special && inner.scalars <= 3 && shape != Packed;
    let small: Vec<&Type> = earlier.iter().filter(fits).collect();
    let made = Type {
        name,
        shape,
        part: draft.part(&[]),
        is_hollow: true,
        scalars: 0,
    };
    let mut record = Record {
        draft,
        made,
        values: Vec::new(),
    };
    let special = record.draft.pick(SPECIAL_MEMBERS);
    // An `Anchor` would rightly complain of being moved in such a class.
    let may_relocate = shape == Special && !special.starts_with("Anchor");
    record.attribute(may_relocate);
    record.bases(&small);
    let (reals, fillers) = (
        record.draft.pick(&[10, 50, 90]),
        record.draft.pick(&[0, 0, 10, 30, 80]),
    );
    for number in 0..record.draft.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5]) {
        let name = format!("m{number}");
        if record.draft.percent(fillers) {
            let (member, dispute) = record.draft.pick(FILLERS);
            record.optional(&[], Some(dispute), &member.replace('@', &name));
        } else {
            record.member(&name, reals, &small);
        }
    }
    if shape == Special {
        let member = special.replace('@', &record.made.name);
        let dispute = member
            .starts_with("Handle")
            .then_some(disputes::TRIVIAL_ABI);
        record.optional(&[], dispute, &member);
    }
    record.finish()
}

impl Record<'_> {
    fn fixed(&mut self, text: &str) {
        self.draft.write(self.made.part, File::Header, text);
    }

    fn optional(&mut self, needs: &[Part], dispute: Option<Dispute>, text: &str) -> Part {
        let part = self.draft.part(&[&[self.made.part], needs].concat());
        self.draft.mark(part, dispute);
        self.draft.write(part, File::Header, text);
        part
    }

    fn attribute(&mut self, may_relocate: bool) {
        let shape = self.made.shape;
        self.fixed(&format!(
            "{} {JOIN}",
            if shape == Shape::Union {
                "union"
            } else {
                "struct"
            }
        ));
        let alignment = self.draft.pick(&[8, 16, 32, 64]);
        let attribute = match shape {
            Shape::Packed => Some(("gnu::packed".into(), disputes::PACKING)),
            Shape::Aligned => Some((format!("gnu::aligned({alignment})"), disputes::OVER_ALIGNED)),
            _ if may_relocate && self.draft.percent(25) => {
                Some(("clang::trivial_abi".into(), disputes::TRIVIAL_ABI))
            }
            _ => None,
        };
        if let Some((attribute, dispute)) = attribute {
            self.optional(&[], Some(dispute), &format!("[[{attribute}]] {JOIN}"));
        }
    }

    fn bases(&mut self, small: &[&Type]) {
        let shape = self.made.shape;
        self.fixed(&format!("{} : {JOIN}", self.made.name));
        let base = self
            .draft
            .some(1, small.iter().filter(|it| it.shape != Shape::Union))
            .pop();
        if let Some(&base) = base.filter(|_| shape == Shape::Struct && self.draft.percent(25)) {
            let part = self.optional(&[base.part], None, &format!("::{}, {JOIN}", base.name));
            self.values
                .push((part, base.clone(), format!("(::{}&)value", base.name)));
            self.made.scalars += base.scalars;
        }
        self.fixed("{");
    }

    fn member(&mut self, name: &str, reals: u32, small: &[&Type]) {
        let (mut of, mut declarator) = (Type::any_scalar(self.draft, reals), String::new());
        let mut elements = vec![String::new()];
        if self.draft.percent(12) {
            let (storage, bits) = self.draft.pick(BIT_FIELDS);
            of = Type::scalar(storage);
            declarator = format!(" : {}", self.draft.rng.u32(1..=bits));
        } else {
            if !small.is_empty() && self.draft.percent(25) {
                of = self.draft.pick(small).clone();
            }
            if self.draft.percent(20) {
                let length = self.draft.rng.usize(1..=4);
                elements = (0..length).map(|index| format!("[{index}]")).collect();
                declarator = format!("[{length}]");
            }
        }
        let scalars = self.made.scalars + of.scalars.max(1) * elements.len();
        if scalars > MAX_SCALARS {
            return;
        }
        self.made.scalars = scalars;
        let dispute = (of.name == "Null").then_some(disputes::NULLPTR_MEMBERS);
        let scope = if of.shape == Shape::Scalar { "" } else { "::" };
        let part = self.optional(
            &[of.part],
            dispute,
            &format!("{scope}{} {name}{declarator};", of.name),
        );
        if self.made.shape == Shape::Union {
            // Only one member of a union holds a value.
            if !self.values.is_empty() && self.draft.percent(50) {
                return;
            }
            self.values.clear();
        }
        let value = |index: &String| (part, of.clone(), format!("value.{name}{index}"));
        self.values.extend(elements.iter().map(value));
    }

    fn finish(mut self) -> Type {
        self.made.is_hollow = self.values.iter().all(|(_, of, _)| of.is_hollow);
        let name = self.made.name.clone();
        self.fixed(&format!("}};\nstatic inline void fill({name}& value) {{"));
        for (part, of, place) in &self.values {
            self.draft.write(*part, File::Header, of.fill(place));
        }
        self.fixed(&format!(
            "}}\nstatic inline void show(const {name}& value) {{"
        ));
        self.fixed(&format!("note_alignment(&value, alignof({name}));"));
        for (part, of, place) in &self.values {
            self.draft.write(*part, File::Header, of.show(place));
        }
        self.fixed("}");
        self.made
    }
}

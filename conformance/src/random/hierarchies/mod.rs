//! Random class hierarchies whose members are spread over both halves.
//!
//! One half builds each class and the other measures it. The classes of one hierarchy are then
//! examined through every subobject while they are being built, when complete, and while they are
//! being destroyed. Those of the others are only measured, which takes little code.

mod classes;
mod fields;
mod inheritance;
mod probes;

use super::disputes;
use super::draft::{Draft, File, JOIN, Part};
use classes::{COVARIANT, Class, Hierarchy};

/// Members that may decide whether a class is a POD. `@` is the class.
const SPECIAL_MEMBERS: &[&str] = &[
    "@() = default;",
    "explicit @() = default;",
    "@() = default; @(const @&) = default;",
    "@() = default; @(int) = delete;",
    "@() = default; template <class T> @(T*) {}",
    "@& operator=(const @&) = default;",
    "@& operator=(const @&) = default; @& operator=(@&&) = default;",
    "@& operator=(const @&) = default; @& operator=(@&&) { return *this; }",
];

/// What the program does with a hierarchy.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Measured,
    Examined,
}

pub fn generate(draft: &mut Draft) {
    draft.standard = draft.pick(&[11, 14, 17, 17, 20, 20, 23]);
    draft.write(Part::FIXED, File::Prelude, include_str!("prelude.h"));
    let (mut measurements, mut tests) = (Vec::new(), Vec::new());
    for (letter, usage) in [
        ('A', Use::Examined),
        ('B', Use::Measured),
        ('C', Use::Measured),
    ] {
        let dynamic = match usage {
            Use::Examined => draft.pick(&[0, 20, 20, 35]),
            Use::Measured => draft.pick(&[0, 0, 4, 10]),
        };
        let count = draft.rng.usize(5..=7);
        let hierarchy = &Hierarchy::invent(draft, letter, count, dynamic);
        for class in &hierarchy.classes {
            let mut writer = Writer {
                draft,
                hierarchy,
                class,
                usage,
            };
            writer.definition();
            measurements.push(writer.measurement());
            if usage == Use::Examined {
                writer.examination();
                tests.push(writer.test());
            }
        }
    }
    // A difference of layout should show as one, and not as what it does to a call.
    measurements.extend(tests);
    draft.write_main(&measurements);
}

/// Writes the code for one class. In all of it, `object` points to the class.
struct Writer<'a> {
    draft: &'a mut Draft,
    hierarchy: &'a Hierarchy,
    class: &'a Class,
    usage: Use,
}

impl Writer<'_> {
    /// An optional part of the class, which uses a disputed feature.
    fn feature(&mut self, dispute: disputes::Dispute) -> Part {
        let part = self.draft.part(&[self.class.part]);
        self.draft.mark(part, [dispute]);
        part
    }

    fn header(&mut self, part: Part, text: impl std::fmt::Display) {
        self.draft.write(part, File::Header, text);
    }

    /// Writes a member function, defined inside the class or in one half.
    fn member(&mut self, part: Part, specifier: &str, result: &str, declarator: &str, body: &str) {
        let declaration = format!("{specifier}{result}{declarator}");
        match self.draft.pick(&[File::Header, File::A, File::B]) {
            File::Header => self.header(part, format_args!("{declaration} {{ {body} }}")),
            file => {
                self.header(part, format_args!("{declaration};"));
                let definition = format!("{result}{}::{declarator} {{ {body} }}", self.class.name);
                self.draft.write(part, file, definition);
            }
        }
    }

    fn definition(&mut self) {
        let (class, name) = (self.class, &self.class.name);
        if self.usage == Use::Examined {
            self.header(
                class.part,
                format_args!("struct {name}; void examine({name}*);"),
            );
        }
        let pragma = self.draft.percent(self.hierarchy.packing);
        let pragma = pragma.then(|| self.feature(disputes::PACKING));
        if let Some(part) = pragma {
            let limit = self.draft.pick(&[1, 2, 4, 8]);
            self.header(part, format_args!("#pragma pack(push, {limit})"));
        }
        self.head();
        for &(method, part) in &class.methods {
            let trace = format!("place(\"{name}::{method}\", this);").replace("bool really", "");
            if method == COVARIANT {
                let body = format!("{trace} return really ? this : nullptr;");
                self.member(part, "virtual ", &format!("{name}* "), method, &body);
            } else {
                self.member(part, "virtual ", "void ", method, &trace);
            }
        }
        self.special_members();
        for field in &class.fields {
            self.header(field.part, &field.declaration);
        }
        self.header(class.part, "};");
        if let Some(part) = pragma {
            self.header(part, "#pragma pack(pop)");
        }
    }

    fn head(&mut self) {
        let class = self.class;
        self.header(class.part, format_args!("struct {JOIN}"));
        if self.draft.percent(self.hierarchy.packing) {
            let part = self.feature(disputes::PACKING);
            self.header(part, format_args!("[[gnu::packed]] {JOIN}"));
        }
        if self.draft.percent(10) {
            let part = self.feature(disputes::OVER_ALIGNED);
            let alignment = self.draft.pick(&[2, 8, 16, 32]);
            self.header(part, format_args!("[[gnu::aligned({alignment})]] {JOIN}"));
        }
        self.header(class.part, format_args!("{} : {JOIN}", class.name));
        for (base, part) in &class.bases {
            let sharing = if base.is_virtual { "virtual " } else { "" };
            let access = if base.is_public { "" } else { "protected " };
            let name = &self.hierarchy.classes[base.class].name;
            self.header(*part, format_args!("{sharing}{access}::{name}, {JOIN}"));
        }
        self.header(class.part, "{");
    }

    fn special_members(&mut self) {
        let (class, name, usage) = (self.class, &self.class.name, self.usage);
        let body = |role: &str| match usage {
            Use::Examined => format!("if (trace(\"{role} of {name}\", this)) examine(this);"),
            Use::Measured => String::new(),
        };
        let chance = if usage == Use::Examined { 55 } else { 15 };
        if self.draft.percent(chance) {
            let part = self.draft.part(&[class.part]);
            self.member(part, "", "", &format!("{name}()"), &body("constructor"));
        } else if self.draft.percent(30) {
            let part = self.feature(disputes::SPECIAL_MEMBERS);
            let members = self.draft.pick(SPECIAL_MEMBERS).replace('@', name);
            self.header(part, members);
        }
        let destructor = format!("~{name}()");
        if let Some(part) = class.virtual_destructor {
            self.member(part, "virtual ", "", &destructor, &body("destructor"));
        } else if self.draft.percent(chance / 2) {
            let part = self.draft.part(&[class.part]);
            self.member(part, "", "", &destructor, &body("destructor"));
        } else if self.draft.percent(8) {
            let part = self.feature(disputes::SPECIAL_MEMBERS);
            self.header(part, format_args!("{destructor} = default;"));
        }
    }
}

//! Random class hierarchies whose members are spread over both halves.
//!
//! Each class is measured by both halves, and examined through every subobject while it is being
//! built, when complete, and while it is being destroyed. Left out, because g++ and Clang differ on
//! them: `[[no_unique_address]]` in a POD, in a nearly-empty class or beside a bit-field;
//! over-aligned nearly-empty classes; an out-of-line covariant override through a nearly-empty
//! virtual base; and `dynamic_cast` from a virtual base that is both public and not.

use super::classes::{self, COVARIANT, Class, Field, FieldKind};
use super::draft::{Draft, File, Part};
use super::inheritance::{ClassId, Path};

const HIERARCHIES: [char; 3] = ['A', 'B', 'C'];

pub fn generate(draft: &mut Draft) {
    draft.write(Part::FIXED, File::Header, include_str!("hierarchies.h"));
    draft.write(Part::FIXED, File::B, include_str!("hierarchies_heap.h"));
    let mut calls = Vec::new();
    for letter in HIERARCHIES {
        let classes = &classes::invent(draft, letter);
        for class in classes {
            let mut writer = Writer {
                draft,
                classes,
                class,
            };
            writer.definition();
            writer.examination();
            calls.push(writer.test());
        }
    }
    draft.write_main(&calls);
}

/// Writes the code for one class. In all of it, `object` points to the class.
struct Writer<'a> {
    draft: &'a mut Draft,
    classes: &'a [Class],
    class: &'a Class,
}

impl<'a> Writer<'a> {
    /// One path to each subobject that casts can reach, with its class and the cast.
    fn subobjects(&self) -> Vec<(&'a Path, &'a Class, String)> {
        let classes = self.classes;
        let mut found: Vec<(&Path, &Class, String)> = Vec::new();
        for path in &self.class.lattice.paths {
            let unambiguous = path
                .classes
                .windows(2)
                .all(|step| classes[step[0]].lattice.has_one(step[1]));
            if unambiguous
                && !found
                    .iter()
                    .any(|(seen, ..)| seen.subobject() == path.subobject())
            {
                // A C-style cast ignores access.
                let step = |cast, &class: &ClassId| format!("(::{}*){cast}", classes[class].name);
                let cast = path.classes[1..].iter().fold("object".to_owned(), step);
                found.push((path, &classes[path.class()], format!("({cast})")));
            }
        }
        found
    }

    fn any_subobject(&self, class: &Class, test: impl Fn(&Path, &Class) -> bool) -> bool {
        class
            .lattice
            .paths
            .iter()
            .any(|path| test(path, &self.classes[path.class()]))
    }

    fn has_virtual_bases(&self, class: &Class) -> bool {
        self.any_subobject(class, |path, _| path.crosses_virtual_base())
    }

    /// Declares a function in the header, opens its definition in `file`, and gives its part.
    fn open(&mut self, file: File, signature: &str) -> Part {
        let part = self.class.part;
        self.draft
            .write(part, File::Header, format_args!("{signature};"));
        self.draft.write(part, file, format_args!("{signature} {{"));
        part
    }

    /// Writes a member function, defined inside the class or in one half.
    fn member(&mut self, file: File, specifier: &str, result: &str, declarator: &str, body: &str) {
        let (part, name) = (self.class.part, &self.class.name);
        let declaration = format!("{specifier}{result}{declarator}");
        if file == File::Header {
            self.draft
                .write(part, file, format_args!("{declaration} {{ {body} }}"));
        } else {
            self.draft
                .write(part, File::Header, format_args!("{declaration};"));
            self.draft.write(
                part,
                file,
                format_args!("{result}{name}::{declarator} {{ {body} }}"),
            );
        }
    }

    fn anywhere(&mut self) -> File {
        self.draft.pick(&[File::Header, File::A, File::B])
    }

    fn definition(&mut self) {
        let Class {
            name,
            part,
            bases,
            methods,
            fields,
            virtual_destructor,
            ..
        } = self.class;
        let bases: Vec<String> = (bases.iter())
            .map(|base| {
                let sharing = if base.is_virtual { "virtual " } else { "" };
                let access = if base.is_public {
                    "public"
                } else {
                    "protected"
                };
                format!("{sharing}{access} ::{}", self.classes[base.class].name)
            })
            .collect();
        let bases = if bases.is_empty() {
            String::new()
        } else {
            format!(" : {}", bases.join(", "))
        };
        let head = format!("struct {name};\nvoid examine({name}*);\nstruct {name}{bases} {{");
        self.draft.write(*part, File::Header, head);

        for &method in methods {
            let (trace, mut file) = (
                format!("place(\"{name}::{method}\", this);"),
                self.anywhere(),
            );
            if method != COVARIANT {
                self.member(file, "virtual ", "void ", &format!("{method}()"), &trace);
                continue;
            }
            if self.any_subobject(self.class, |path, c| {
                path.crosses_virtual_base() && c.fields.is_empty()
            }) {
                file = File::Header;
            }
            let body = format!("{trace} return really ? this : nullptr;");
            self.member(
                file,
                "virtual ",
                &format!("{name}* "),
                &format!("{method}(bool really)"),
                &body,
            );
        }
        let file = self.anywhere();
        self.member(
            file,
            "",
            "void ",
            "direct()",
            &format!("place(\"{name}::direct\", this);"),
        );

        let trace =
            |event| format!("place(\"{event}{name}\", this); if (examining) examine(this);");
        let overlaps = fields
            .iter()
            .any(|field| field.kind == FieldKind::Overlapping);
        if overlaps || self.draft.percent(60) {
            let file = self.anywhere();
            self.member(file, "", "", &format!("{name}()"), &trace(""));
        }
        if *virtual_destructor || self.draft.percent(35) {
            let (file, specifier) = (
                self.anywhere(),
                if *virtual_destructor { "virtual " } else { "" },
            );
            self.member(file, specifier, "", &format!("~{name}()"), &trace("~"));
        }
        for field in fields {
            self.draft
                .write(*part, File::Header, format_args!("{};", field.declaration));
        }
        self.draft.write(*part, File::Header, "};");
    }

    /// `examine`: virtual calls and RTTI through each subobject, valid in a constructor too.
    fn examination(&mut self) {
        let ([file, _], name) = (self.draft.halves(), &self.class.name);
        let part = self.open(file, &format!("void examine({name}* object)"));
        for (path, class, cast) in self.subobjects() {
            let mut steps = vec![format!("place(\"\\n  {}\", {cast});", class.name)];
            steps.extend(class.methods.iter().map(|&method| match method {
                COVARIANT => format!(
                    "place(\"to\", {cast}->{method}(true)); place(\"to\", {cast}->{method}(false));"
                ),
                _ => format!("{cast}->{method}();"),
            }));
            if self.any_subobject(class, |_, c| c.virtual_destructor || !c.methods.is_empty()) {
                steps.push(format!(
                    "place(typeid(*{cast}).name(), dynamic_cast<void*>{cast});"
                ));
                let fair = |target: &&Class| {
                    let access: Vec<_> = target
                        .lattice
                        .paths_to(path.class())
                        .map(|p| p.is_public)
                        .collect();
                    let is_base = class
                        .lattice
                        .paths_to(target.lattice.paths[0].class())
                        .count()
                        > 0;
                    !is_base && access.windows(2).all(|pair| pair[0] == pair[1])
                };
                let known = &self.classes[..=self.class.lattice.paths[0].class()];
                for Class { name, .. } in self.draft.some(3, known.iter().filter(fair)) {
                    steps.push(format!(
                        "place(\"as {name}\", dynamic_cast<{name}*>{cast});"
                    ));
                }
            }
            steps
                .iter()
                .for_each(|step| self.draft.write_optional(&[part], file, step));
        }
        self.draft.write(part, file, "}");
    }

    /// Sizes and offsets, as the half that runs these statements sees them.
    fn measurements(&self) -> Vec<String> {
        let name = &self.class.name;
        let mut steps = vec![format!(
            "printf(\"\\n  size %zu align %zu\", sizeof({name}), alignof({name}));"
        )];
        if !self.has_virtual_bases(self.class) {
            steps.push(format!(
                "{{ struct Next : {name} {{ char c; }}; printf(\" next %zu\", __builtin_offsetof(Next, c)); }}"
            ));
        }
        steps.extend(
            self.subobjects()
                .iter()
                .map(|(_, base, cast)| format!("place(\"{}\", {cast});", base.name)),
        );
        steps.extend(self.class.fields.iter().map(|Field { name, kind, .. }| match kind {
            FieldKind::Bits => format!(
                "{{ unsigned char copy[sizeof *object]; object->{name} = 0; memcpy(copy, storage, sizeof copy); \
                 object->{name} = 1; place_bit(\"{name}\", copy, sizeof copy); }}"
            ),
            _ => format!("place(\"{name}\", &object->{name});"),
        }));
        steps
    }

    /// Assigning to a base must leave alone whatever lives in its tail padding.
    fn assignment(&mut self) -> Option<String> {
        let subobjects = self.subobjects();
        let flat = |(_, base, _): &&(_, &Class, _)| {
            !base.fields.is_empty() && !self.has_virtual_bases(base)
        };
        let bases: Vec<_> = subobjects[1..].iter().filter(flat).collect();
        let (_, Class { name, .. }, target) = self.draft.some(1, bases).pop()?;
        let (mut set, mut print) = (String::new(), String::new());
        for (_, class, cast) in &subobjects {
            let values = class
                .fields
                .iter()
                .filter(|f| matches!(f.kind, FieldKind::Scalar | FieldKind::Bits));
            for Field { name, .. } in values {
                set += &format!("{cast}->{name} = 1; ");
                print += &format!("printf(\"%d\", int({cast}->{name})); ");
            }
        }
        Some(format!(
            "{{\n{set}\nstatic {name} zeros; *{target} = zeros;\n{print}\n}}"
        ))
    }

    /// Statements that use pointers to members of bases, which `file` converts.
    fn member_pointers(&mut self, file: File) -> Vec<String> {
        let (class, name) = (self.class, &self.class.name);
        let mut choices = Vec::new();
        for (path, base, _) in self.subobjects() {
            if path.crosses_virtual_base() || !class.lattice.has_one(path.class()) {
                continue;
            }
            let base_name = &base.name;
            for method in base
                .methods
                .iter()
                .filter(|&&m| m != COVARIANT)
                .chain(&["direct"])
            {
                let (of, address) = (
                    format!("void ({name}::*)()"),
                    format!("&{base_name}::{method}"),
                );
                choices.push((of, address, "(object->*@())();"));
            }
            for field in base
                .fields
                .iter()
                .filter(|field| field.kind == FieldKind::Scalar)
            {
                let member = format!("{base_name}::{}", field.name);
                let of = format!("decltype({member}) {name}::*");
                choices.push((
                    of,
                    format!("&{member}"),
                    "place(\"field\", &(object->*@()));",
                ));
            }
        }
        let chosen = self.draft.some(3, choices).into_iter().enumerate();
        let steps = chosen.map(|(number, (of, address, usage))| {
            let function = format!("member_{name}_{number}");
            let part = self.open(file, &format!("auto {function}() -> {of}"));
            self.draft
                .write(part, file, format_args!("return ({of}){address};\n}}"));
            usage.replace('@', &function)
        });
        steps.collect()
    }

    /// Writes the class's test, and gives the statement that runs it.
    fn test(&mut self) -> (Part, String) {
        let ([here, there], name) = (self.draft.halves(), &self.class.name);
        let part = self.open(there, &format!("void measure({name}* object)"));
        self.measurements()
            .iter()
            .for_each(|step| self.draft.write_optional(&[part], there, step));
        self.draft.write(part, there, "}");
        self.open(there, &format!("void raise({name}* object)"));
        self.draft.write(part, there, "throw object;\n}");
        self.open(there, &format!("{name}* allocate_{name}(int count)"));
        self.draft.write(
            part,
            there,
            format_args!("return count ? new {name}[count] : new {name};\n}}"),
        );

        let mut steps = self.measurements();
        steps.extend(["measure(object);".into(), "examine(object);".into()]);
        steps.extend(self.member_pointers(there));
        steps.extend(self.assignment());
        for path in self.draft.some(3, &self.class.lattice.paths) {
            let base = &self.classes[path.class()].name;
            steps.push(format!(
                "try {{ raise(object); }} catch (const {base}* base) {{ place(\"caught {base}\", base); }} \
                 catch (...) {{ printf(\" missed {base}\"); }}"
            ));
        }
        let deletable = |(path, class, _): &(&Path, &Class, String)| {
            path.classes.len() == 1 || self.any_subobject(class, |_, c| c.virtual_destructor)
        };
        let owners: Vec<_> = self.subobjects().into_iter().filter(deletable).collect();
        let (_, _, owner) = self.draft.pick(&owners);

        self.open(here, &format!("void test_{name}()"));
        let test = self.draft.part(&[part]);
        let build =
            format!("examining = true; auto* object = new (storage) {name}; examining = false;");
        self.draft
            .write(test, here, format_args!("printf(\"{name}:\");\n{build}"));
        steps
            .iter()
            .for_each(|step| self.draft.write_optional(&[test], here, step));
        self.draft.write(
            test,
            here,
            format_args!("examining = true; object->~{name}(); examining = false;"),
        );
        self.draft
            .write_optional(&[test], here, format_args!("delete[] allocate_{name}(2);"));
        self.draft.write_optional(
            &[test],
            here,
            format_args!("object = allocate_{name}(0); delete {owner};"),
        );
        self.draft.write(part, here, "puts(\"\");\n}");
        (test, format!("test_{name}();"))
    }
}

//! The code that observes a class: each statement prints one fact, and is a part of its own.

use super::classes::{COVARIANT, Class};
use super::fields::{Field, FieldKind};
use super::inheritance::{ClassId, Path};
use super::{Use, Writer};
use crate::random::disputes;
use crate::random::draft::{File, Part};

/// A subobject that casts can reach.
struct Subobject<'a> {
    path: &'a Path,
    class: &'a Class,
    /// A pointer to it, from `object`.
    pointer: String,
    /// The classes on the way, as in `A3 > A1`.
    title: String,
    /// The parts without which the casts would mean something else.
    needs: Vec<Part>,
}

/// A function being written.
#[derive(Clone, Copy)]
struct Body {
    part: Part,
    file: File,
}

impl<'a> Writer<'a> {
    fn subobjects(&self) -> Vec<Subobject<'a>> {
        let classes = &self.hierarchy.classes;
        let mut found: Vec<Subobject> = Vec::new();
        for path in &self.class.lattice.paths {
            let steps = || path.classes.windows(2);
            let is_new = found
                .iter()
                .all(|seen| seen.path.subobject() != path.subobject());
            if !is_new || !steps().all(|step| classes[step[0]].lattice.has_one(step[1])) {
                continue;
            }
            // A C-style cast ignores access.
            let cast = |pointer, &id: &ClassId| format!("(::{}*){pointer}", classes[id].name);
            let pointer = path.classes[1..].iter().fold("object".to_owned(), cast);
            let edges = steps().flat_map(|step| {
                classes[step[0]]
                    .bases
                    .iter()
                    .filter(|base| base.0.class == step[1])
            });
            let names: Vec<&str> = path.classes.iter().map(|&id| &*classes[id].name).collect();
            found.push(Subobject {
                path,
                class: &classes[path.class()],
                pointer: format!("({pointer})"),
                title: names.join(" > "),
                needs: edges.map(|base| base.1).collect(),
            });
        }
        found
    }

    /// Opens the definition of a function in `file`, and declares it for the other half.
    fn open(&mut self, part: Part, file: File, signature: &str) -> Body {
        self.header(part, format_args!("{signature};"));
        self.draft.write(part, file, format_args!("{signature} {{"));
        Body { part, file }
    }

    fn put(&mut self, body: Body, text: &str) {
        self.draft.write(body.part, body.file, text);
    }

    /// A fact about the class, as the half that holds `body` sees it.
    fn fact(&mut self, body: Body, needs: &[Part], subject: &str, code: &str) -> Part {
        let subject = format!("{subject} in {}", body.file);
        let part = self.draft.probe(&[&[body.part], needs].concat(), &subject);
        self.put(
            Body { part, ..body },
            &format!("fact(\"{subject}\"); {code}"),
        );
        part
    }

    /// A fact about what is being done to an object.
    fn step(&mut self, body: Body, needs: &[Part], subject: &str, code: &str) -> Part {
        let part = self
            .draft
            .probe(&[&[body.part], needs].concat(), format_args!("{subject},"));
        self.put(
            Body { part, ..body },
            &format!("step(\"{subject}\"); {code}"),
        );
        part
    }

    /// Writes what measures the class, and gives the statement that runs it.
    pub(super) fn measurement(&mut self) -> (Part, String) {
        let (class, name) = (self.class, &self.class.name);
        let ([here, there], part) = (self.draft.halves(), self.draft.probe(&[class.part], name));
        let maker = self.open(part, here, &format!("{name}* make_{name}()"));
        self.put(maker, &format!("return new (storage) {name};\n}}"));
        let body = self.open(part, there, &format!("void measure({name}* object)"));
        for subobject in &self.subobjects()[1..] {
            let subject = format!("offset of base {}", subobject.title);
            self.fact(
                body,
                &subobject.needs,
                &subject,
                &format!("offset{};", subobject.pointer),
            );
        }
        for Field {
            name: field,
            kind,
            part,
            ..
        } in &class.fields
        {
            let (place, of) = (
                format!("object->{field}"),
                format!("decltype({name}::{field})"),
            );
            let code = match kind {
                FieldKind::Hidden => continue,
                FieldKind::Bits => {
                    format!(
                        "{place} = {of}(0); remember(sizeof *object); {place} = {of}(1); changed_bit();"
                    )
                }
                _ => format!("offset(&{place});"),
            };
            self.fact(body, &[*part], &format!("offset of {name}::{field}"), &code);
        }
        self.fact(
            body,
            &[],
            &format!("alignment of {name}"),
            &format!("number(alignof({name}));"),
        );
        self.fact(
            body,
            &[],
            &format!("size of {name}"),
            &format!("number(sizeof({name}));"),
        );
        let next = |head| {
            format!("{{ struct Next {head} char c; }}; number(__builtin_offsetof(Next, c)); }}")
        };
        let subject = format!("offset of the first byte after {name} as a base");
        self.fact(body, &[], &subject, &next(format!(": {name} {{")));
        if self.usage == Use::Measured && self.draft.percent(30) {
            let subject = format!("offset of the first byte after {name} as an overlapping member");
            let code = next(format!("{{ [[no_unique_address]] {name} member;"));
            let probe = self.fact(body, &[], &subject, &code);
            self.draft.mark(probe, [disputes::NO_UNIQUE_ADDRESS]);
        }
        self.put(body, "}");
        (part, format!("measure(make_{name}());"))
    }

    /// `examine`: virtual calls and RTTI through each subobject, valid in a constructor too.
    pub(super) fn examination(&mut self) {
        let ([file, _], part) = (self.draft.halves(), self.class.part);
        let body = Body { part, file };
        self.put(
            body,
            &format!("void examine({}* object) {{", self.class.name),
        );
        for subobject in self.subobjects() {
            let Subobject {
                class,
                pointer,
                title,
                needs,
                ..
            } = &subobject;
            for &(method, part) in &class.methods {
                let code = match method {
                    COVARIANT => format!(
                        "place(\"gives\", {pointer}->self(true)); place(\"gives\", {pointer}->self(false));"
                    ),
                    "side() &&" => format!("((::{}&&)*{pointer}).side();", class.name),
                    _ => format!("{pointer}->{};", method.trim_end_matches(" &")),
                };
                let subject = format!(
                    "call of {} through {title}",
                    method.replace("bool really", "")
                );
                self.step(body, &[needs, &[part][..]].concat(), &subject, &code);
            }
            if self.hierarchy.within(class).any(Class::is_dynamic_itself) {
                self.casts(body, &subobject);
            } else if subobject.path.crosses_virtual_base() {
                self.step(
                    body,
                    needs,
                    &format!("offset of base {title}"),
                    &format!("offset{pointer};"),
                );
            }
        }
        self.put(body, "}");
    }

    fn casts(&mut self, body: Body, from: &Subobject) {
        let Subobject { pointer, title, .. } = from;
        let needs = [from.needs.clone(), self.polymorphism(from.class)].concat();
        let code = format!("place(typeid(*{pointer}).text, dynamic_cast<void*>{pointer});");
        self.step(body, &needs, &format!("dynamic type of {title}"), &code);

        let known = &self.hierarchy.classes[..=self.class.lattice.paths[0].class()];
        let is_base = |target: &Class| {
            self.hierarchy
                .within(from.class)
                .any(|it| it.name == target.name)
        };
        for target in self.draft.some(2, known.iter().filter(|it| !is_base(it))) {
            let subject = format!("dynamic_cast of {title} to {}", target.name);
            let code = format!("offset(dynamic_cast<::{}*>{pointer});", target.name);
            let probe = self.step(
                body,
                &[&needs[..], &[target.part]].concat(),
                &subject,
                &code,
            );
            let has_access = |is_public| {
                (target.lattice.paths_to(from.path.class())).any(|it| it.is_public == is_public)
            };
            let is_disputed = has_access(true) && has_access(false);
            self.draft
                .mark(probe, is_disputed.then_some(disputes::CAST_HINT));
        }
    }

    /// Parts that together keep `class` polymorphic: one virtual function, and the way to it.
    fn polymorphism(&self, class: &Class) -> Vec<Part> {
        let own = class
            .virtual_destructor
            .or(class.methods.first().map(|method| method.1));
        let inherited = class.bases.iter().map(|(base, edge)| {
            (
                self.polymorphism(&self.hierarchy.classes[base.class]),
                *edge,
            )
        });
        let mut ways = inherited.filter(|(parts, _)| !parts.is_empty());
        match (own, ways.next()) {
            (Some(part), _) => vec![part],
            (None, Some((parts, edge))) => [parts, vec![edge]].concat(),
            (None, None) => Vec::new(),
        }
    }

    /// Assigning to a base must leave alone whatever lives in its tail padding.
    fn assignment(&mut self, body: Body) {
        let subobjects = self.subobjects();
        let is_flat = |it: &&Subobject| {
            !it.class
                .lattice
                .paths
                .iter()
                .any(Path::crosses_virtual_base)
        };
        let Some(target) = self
            .draft
            .some(1, subobjects[1..].iter().filter(is_flat))
            .pop()
        else {
            return;
        };
        let part = self.step(
            body,
            &target.needs,
            &format!("assignment to {}", target.title),
            "",
        );
        let mut checks = Vec::new();
        let is_outside =
            |it: &&Subobject| !it.path.subobject().starts_with(target.path.subobject());
        for Subobject {
            class,
            pointer,
            needs,
            ..
        } in subobjects.iter().filter(is_outside)
        {
            let is_value = |it: &&Field| matches!(it.kind, FieldKind::Scalar | FieldKind::Bits);
            for field in class.fields.iter().filter(is_value) {
                let part = self.draft.part(&[needs, &[part, field.part][..]].concat());
                let (own, body) = (
                    format!("{}::{}", class.name, field.name),
                    Body { part, ..body },
                );
                let place = format!("{pointer}->{}", field.name);
                self.put(body, &format!("{place} = decltype(::{own})(1);"));
                checks.push((body, format!("still_set(\"{own}\", {place});")));
            }
        }
        let (base, pointer) = (&target.class.name, &target.pointer);
        let code = format!("*{pointer} = *new (storage + sizeof storage / 2) {base}();");
        self.put(
            Body { part, ..body },
            &format!("{{ auto was = during; during = nullptr; {code} during = was; }}"),
        );
        checks
            .iter()
            .for_each(|(body, check)| self.put(*body, check));
    }

    /// Uses pointers to members of bases, which the other half converts.
    fn member_pointers(&mut self, body: Body, there: File) {
        let (name, mut choices) = (&self.class.name, Vec::new());
        for Subobject {
            path, class, needs, ..
        } in self.subobjects()
        {
            if path.crosses_virtual_base() || !self.class.lattice.has_one(path.class()) {
                continue;
            }
            for (method, part) in &class.methods {
                if let Some(method) = method.strip_suffix("()") {
                    let (member, of) = (
                        format!("{}::{method}", class.name),
                        format!("void ({name}::*)()"),
                    );
                    choices.push((
                        member,
                        of,
                        "(object->*@())();",
                        [&needs[..], &[*part]].concat(),
                    ));
                }
            }
            for field in class
                .fields
                .iter()
                .filter(|it| it.kind == FieldKind::Scalar)
            {
                let member = format!("{}::{}", class.name, field.name);
                let (of, needs) = (
                    format!("decltype({member}) {name}::*"),
                    [&needs[..], &[field.part]],
                );
                choices.push((member, of, "offset(&(object->*@()));", needs.concat()));
            }
        }
        for (number, (member, of, usage, needs)) in self.draft.some(2, choices).iter().enumerate() {
            let (function, subject) = (
                format!("member_{name}_{number}"),
                format!("pointer to {member}"),
            );
            let part = self.step(body, needs, &subject, &usage.replace('@', &function));
            let maker = self.open(part, there, &format!("auto {function}() -> {of}"));
            self.put(maker, &format!("return ({of})&{member};\n}}"));
        }
    }

    /// Throws, allocates and frees the class in the other half.
    fn catches_and_deletes(&mut self, body: Body, there: File) {
        let (classes, name) = (&self.hierarchy.classes, &self.class.name);
        let thrown = self
            .draft
            .pick(&self.class.lattice.paths.iter().collect::<Vec<_>>());
        let Class {
            name: base, part, ..
        } = &classes[thrown.class()];
        let code = format!(
            "try {{ raise(object); }} catch (const {base}* base) {{ offset(base); }} \
             catch (...) {{ printf(\" missed\"); }}"
        );
        let part = self.step(
            body,
            &[*part],
            &format!("catch of a pointer to {base}"),
            &code,
        );
        let raise = self.open(part, there, &format!("void raise({name}* object)"));
        self.put(raise, "throw object;\n}");

        self.put(
            body,
            &format!("during = \"while {name} is destroyed\"; examining = true;"),
        );
        self.put(
            body,
            &format!("object->~{name}(); during = \"for {name} on the heap\"; examining = false;"),
        );
        let part = self.draft.part(&[body.part]);
        let allocate = self.open(part, there, &format!("{name}* allocate_{name}(int count)"));
        self.put(
            allocate,
            &format!("return count ? new {name}[count] : new {name};\n}}"),
        );
        self.step(
            body,
            &[part],
            "new[] and delete[]",
            &format!("delete[] allocate_{name}(2); all_freed();"),
        );

        let can_delete =
            |it: &Subobject| it.needs.is_empty() || it.class.virtual_destructor.is_some();
        let owners = self.subobjects().into_iter().filter(can_delete);
        if let Some(mut owner) = self.draft.some(1, owners).pop() {
            owner
                .needs
                .extend(owner.class.virtual_destructor.into_iter().chain([part]));
            let code = format!("object = allocate_{name}(0); delete {};", owner.pointer);
            self.step(
                body,
                &owner.needs,
                &format!("delete through {}", owner.title),
                &code,
            );
        }
    }

    /// Writes the class's test, and gives the statement that runs it.
    pub(super) fn test(&mut self) -> (Part, String) {
        let (class, name) = (self.class, &self.class.name);
        let ([here, there], part) = (self.draft.halves(), self.draft.probe(&[class.part], name));
        let body = self.open(part, here, &format!("void test_{name}()"));
        self.put(
            body,
            &format!("during = \"while {name} is built\"; examining = true; step(\"start\");"),
        );
        self.put(body, &format!("auto* object = new (storage) {name};"));
        self.put(
            body,
            &format!("during = \"in a complete {name}\"; examining = false; examine(object);"),
        );
        self.member_pointers(body, there);
        // A base that packing has misaligned could be copied with instructions that need it aligned.
        if self.hierarchy.packing == 0 {
            self.assignment(body);
        }
        self.catches_and_deletes(body, there);
        self.put(body, "}");
        (part, format!("test_{name}();"))
    }
}

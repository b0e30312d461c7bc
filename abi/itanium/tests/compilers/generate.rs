//! Random classes, each written as one line of C++ and described to a model with no more than that
//! line says.

use std::fmt::Write;

use cxxlift_abi::{
    Access, Base, Bits, Class, ClassDefinition, ClassId, ClassKey, Field, Function, FunctionId,
    FunctionType, Implementation, Inheritance, Model, Name, Qualifiers, Result, Scope, Target,
    Type, TypeId, Unqualified, VirtualFunction, VirtualKind,
};
use fastrand::Rng;

/// What a class is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Data and special members, which decide layout and passing.
    Value,
    /// Virtual functions and virtual bases.
    Hierarchy,
    /// One `char` after a base, which shows whether the base lends its tail padding.
    Tail(ClassId),
    /// One new virtual function after a base, which shows how many slots the base has.
    LastSlot(ClassId),
}

/// A class in both forms.
pub struct Sample {
    pub class: ClassId,
    pub name: String,
    pub source: String,
    /// Its methods, and a C++ pointer to each.
    pub methods: Vec<(FunctionId, String)>,
    pub outcome: Result<()>,
}

pub struct Generator {
    pub model: Model,
    random: Rng,
    /// The classes that later ones may use.
    pub usable: Vec<ClassId>,
    count: u32,
}

impl Generator {
    pub fn new(seed: u64, target: Target) -> Self {
        Self {
            model: Model::new(target),
            random: Rng::with_seed(seed),
            usable: Vec::new(),
            count: 0,
        }
    }

    pub fn sample(&mut self, shape: Shape) -> Sample {
        self.count += 1;
        let name = format!("C{}", self.count);
        let is_union = shape == Shape::Value && self.one_in(8);
        let (key, word) = match is_union {
            true => (ClassKey::Union, "union"),
            false => (ClassKey::Struct, "struct"),
        };
        let class = self.model.declare_class(Class::new(&*name).with_key(key));
        let mut draft = Draft {
            sample: Sample {
                class: class.unwrap(),
                source: format!("{word} {name}"),
                name,
                methods: Vec::new(),
                outcome: Ok(()),
            },
            definition: ClassDefinition::new(),
            generator: self,
        };
        draft.fill(shape, is_union);
        let (mut sample, definition) = (draft.sample, draft.definition);
        sample.outcome =
            (sample.outcome).and_then(|()| self.model.define_class(sample.class, definition));
        sample
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    /// One of the last few classes, so that they meet again in later ones.
    fn recent(&mut self) -> Option<ClassId> {
        let start = self.usable.len().saturating_sub(8);
        self.random.choice(&self.usable[start..]).copied()
    }

    fn name(&self, class: ClassId) -> String {
        self.model.describe_type(class.ty())
    }
}

struct Draft<'a> {
    generator: &'a mut Generator,
    sample: Sample,
    definition: ClassDefinition,
}

impl Draft<'_> {
    fn fill(&mut self, shape: Shape, is_union: bool) {
        let count = match shape {
            Shape::Value => usize::from(!is_union && self.generator.one_in(5)),
            _ => self.generator.random.usize(..3),
        };
        let mut bases: Vec<ClassId> = match shape {
            Shape::Tail(base) | Shape::LastSlot(base) => vec![base],
            _ => (0..count).filter_map(|_| self.generator.recent()).collect(),
        };
        // Where C++ refuses a destructor that may throw for overriding one that cannot, the model
        // makes it `noexcept`. So only values have the first kind, and they override none.
        let model = &self.generator.model;
        let lists_virtuals = |&base: &ClassId| {
            !model
                .definition(base)
                .unwrap()
                .virtual_functions()
                .is_empty()
        };
        bases.retain(|base| shape != Shape::Value || !lists_virtuals(base));
        for (index, base) in bases.into_iter().enumerate() {
            let (inheritance, word) = match shape == Shape::Hierarchy && self.generator.one_in(2) {
                true => (Inheritance::Virtual, "virtual "),
                false => (Inheritance::NonVirtual, ""),
            };
            let (sign, name) = (
                if index == 0 { " :" } else { "," },
                self.generator.name(base),
            );
            self.write(format_args!("{sign} {word}{name}"));
            self.change(|it| it.with_base(Base::new(base, inheritance)));
        }
        self.write(format_args!(" {{ "));
        match shape {
            Shape::Value => {
                (0..self.generator.random.u32(1..3)).for_each(|index| self.field(index));
                self.special_members();
                self.destructor(shape);
            }
            Shape::Hierarchy => {
                self.methods(0..2);
                self.destructor(shape);
                self.methods(2..5);
            }
            Shape::Tail(_) => {}
            Shape::LastSlot(_) => {
                let ty = FunctionType::new(TypeId::VOID, []);
                self.method("last", ty, Some(VirtualKind::Ordinary));
            }
        }
        self.write(format_args!("public: char end; }};"));
        self.change(|it| it.with_field(Field::new("end", TypeId::CHAR)));
    }

    fn write(&mut self, text: std::fmt::Arguments) {
        self.sample.source.write_fmt(text).unwrap();
    }

    fn change(&mut self, change: impl FnOnce(ClassDefinition) -> ClassDefinition) {
        self.definition = change(std::mem::take(&mut self.definition));
    }

    fn intern(&mut self, ty: impl Into<Type>) -> TypeId {
        self.generator.model.intern(ty).unwrap()
    }

    fn add(&mut self, function: Function, kind: Option<VirtualKind>) -> Option<FunctionId> {
        let added = self.generator.model.add_function(function);
        let id = added
            .map_err(|error| self.sample.outcome = Err(error))
            .ok()?;
        if let Some(kind) = kind {
            self.change(|it| it.with_virtual(VirtualFunction::new(id).with_kind(kind)));
        }
        Some(id)
    }

    fn field(&mut self, index: u32) {
        let name = format!("m{index}");
        let held = self.generator.recent().map_or(TypeId::INT, ClassId::ty);
        let ty = match self.generator.random.u32(..24) {
            0 => self.intern(Type::LValueReference(TypeId::INT)),
            1 => self.intern(Type::RValueReference(TypeId::INT)),
            2 => self.intern(Type::Qualified(Qualifiers::CONST, TypeId::INT)),
            3 | 4 => self.intern(Type::Qualified(Qualifiers::CONST, held)),
            5 => self.intern(Type::Array(held, Some(2))),
            6..14 => held,
            _ => TypeId::INT,
        };
        let spelled = self.generator.model.describe_type(ty);
        let (access, label) = match self.generator.random.u32(..16) {
            0 => (Access::Private, "private"),
            1 => (Access::Protected, "protected"),
            _ => (Access::Public, "public"),
        };
        let (field, rest) = match self.generator.random.u32(..12) {
            0 if ty == TypeId::INT => (Field::new(&name, ty).with_initialiser(true), name + " = 1"),
            1 if ty == TypeId::INT => (
                Field::new("", ty).with_width(Bits::new(3)),
                ": 3".to_owned(),
            ),
            _ => (Field::new(&name, ty), name),
        };
        self.write(format_args!("{label}: Same<{spelled}> {rest}; public: "));
        self.change(|it| it.with_field(field.with_access(access)));
    }

    fn implementation(&mut self) -> (Implementation, &'static str) {
        match self.generator.random.u32(..5) {
            0 | 1 => (Implementation::UserProvided, ""),
            2 | 3 => (Implementation::Defaulted, " = default"),
            _ => (Implementation::Deleted, " = delete"),
        }
    }

    fn special_members(&mut self) {
        let (class, name) = (self.sample.class, self.sample.name.clone());
        let constant = self.intern(Type::Qualified(Qualifiers::CONST, class.ty()));
        let copied = self.intern(Type::LValueReference(constant));
        let changed = self.intern(Type::LValueReference(class.ty()));
        let moved = self.intern(Type::RValueReference(class.ty()));
        for (is_constructor, parameter, chances) in [
            (true, None, 12),
            (true, Some(copied), 6),
            (true, Some(changed), 16),
            (true, Some(moved), 6),
            (false, Some(copied), 12),
            (false, Some(moved), 12),
        ] {
            if !self.generator.one_in(chances) {
                continue;
            }
            let (implementation, end) = self.implementation();
            let spelled =
                parameter.map_or(String::new(), |it| self.generator.model.describe_type(it));
            let function = if is_constructor {
                self.write(format_args!("{name}({spelled}){end}; "));
                Function::constructor(
                    class,
                    self.intern(FunctionType::new(TypeId::VOID, parameter)),
                )
            } else {
                self.write(format_args!("{name}& operator=({spelled}){end}; "));
                let ty = self.intern(FunctionType::new(changed, parameter));
                Function::method(class, Unqualified::Operator("="), ty)
            };
            self.add(function.with_implementation(implementation), None);
        }
    }

    fn destructor(&mut self, shape: Shape) {
        let (chances, chances_of_virtual) = if shape == Shape::Value {
            (6, 8)
        } else {
            (3, 2)
        };
        if !self.generator.one_in(chances) {
            return;
        }
        let (implementation, end) = self.implementation();
        let is_virtual = self.generator.one_in(chances_of_virtual);
        let may_throw = shape == Shape::Value
            && implementation == Implementation::UserProvided
            && self.generator.one_in(3);
        let ty = may_throw.then(|| self.intern(FunctionType::new(TypeId::VOID, [])));
        let name = self.sample.name.clone();
        let start = if is_virtual { "virtual " } else { "" };
        let specification = if may_throw { " noexcept(false)" } else { "" };
        self.write(format_args!("{start}~{name}(){specification}{end}; "));
        let function = Function::destructor(self.sample.class, ty);
        self.add(
            function.with_implementation(implementation),
            is_virtual.then_some(VirtualKind::Ordinary),
        );
    }

    fn methods(&mut self, which: std::ops::Range<u32>) {
        for index in which {
            if !self.generator.one_in(3) {
                continue;
            }
            let plain = FunctionType::new(TypeId::VOID, []);
            let (name, ty) = match index {
                0 => ("f", plain),
                1 => {
                    let other = self.generator.recent().filter(|_| self.generator.one_in(6));
                    let result = Type::Pointer(other.unwrap_or(self.sample.class).ty());
                    ("clone", FunctionType::new(self.intern(result), []))
                }
                2 => ("f", plain.with_qualifiers(Qualifiers::CONST)),
                3 => ("f", FunctionType::new(TypeId::VOID, [TypeId::INT])),
                _ => ("g", plain.with_noexcept(!self.generator.one_in(4))),
            };
            let kind = match self.generator.random.u32(..8) {
                0 => Some(VirtualKind::Pure),
                1..4 => Some(VirtualKind::Ordinary),
                _ => None,
            };
            if kind.is_none() && index == 3 && self.generator.one_in(4) {
                self.write(format_args!("static void f(int); "));
                let name = Name::new(Scope::Class(self.sample.class), name);
                let ty = self.intern(ty);
                self.add(Function::free(name, ty), None);
            } else {
                self.method(name, ty, kind);
            }
        }
    }

    fn method(&mut self, name: &str, ty: FunctionType, kind: Option<VirtualKind>) {
        let result = self.generator.model.describe_type(ty.result());
        let parameters = if ty.parameters().is_empty() {
            ""
        } else {
            "int"
        };
        let qualifier = if ty.qualifiers() == Qualifiers::CONST {
            " const"
        } else {
            ""
        };
        let specification = if ty.is_noexcept() { " noexcept" } else { "" };
        let (start, end) = match kind {
            Some(VirtualKind::Pure) => ("virtual ", " = 0;"),
            Some(_) => ("virtual ", " { throw; }"),
            None => ("", " { throw; }"),
        };
        let after = format!("({parameters}){qualifier}{specification}");
        self.write(format_args!("{start}{result} {name}{after}{end} "));
        let function = Function::method(self.sample.class, name, self.intern(ty));
        let class = &self.sample.name;
        let pointer = format!("static_cast<{result} ({class}::*){after}>(&{class}::{name})");
        let added = self.add(function, kind);
        self.sample.methods.extend(added.map(|id| (id, pointer)));
    }
}

//! Random classes made of everything that bears on layout, in small families that reuse each other.

use std::collections::BTreeMap;
use std::fmt::Write;

use cxxlift_abi::{
    Access, Align, Base, Bits, Bytes, Class, ClassDefinition, ClassId, ClassKey, Field, Function,
    Implementation, Inheritance, Model, Qualifiers, Type, TypeId,
};
use cxxlift_itanium::Abi;
use fastrand::Rng;

use crate::Compiler;

const CLASSES: usize = 600;
const FAMILY: usize = 12;

/// Larger classes are not used again, so that sizes do not explode.
const LARGEST_PART: u64 = 128;

/// Every object is `storage`, which nothing constructs. A compiler finds the bases of a variable
/// without reading it.
const PRELUDE: &str = r#"
extern "C" int printf(const char*, ...);
typedef int Low __attribute__((aligned(1)));
typedef short High __attribute__((aligned(8)));
alignas(256) char storage[1 << 16];
void show(long number) { printf(" %ld", number); }
void show_bit() {
  char* byte = storage;
  while (!*byte) ++byte;
  show((byte - storage) * 8 + __builtin_ctz(*byte));
  *byte = 0;
}
struct Dynamic { virtual void f(); char c; };
template <class T> struct After : T { char probe; };
template <class T> struct Second : Dynamic, T { char probe; };
template <class T> struct Behind { [[no_unique_address]] T member; char probe; };
"#;

/// The name, type, size in bits and alignment by alias of each integer.
const INTEGERS: [(&str, TypeId, u64, Option<Align>); 8] = [
    ("char", TypeId::CHAR, 8, None),
    ("bool", TypeId::BOOL, 8, None),
    ("short", TypeId::SHORT, 16, None),
    ("int", TypeId::INT, 32, None),
    ("long", TypeId::LONG, 64, None),
    ("__int128", TypeId::INT128, 128, None),
    ("Low", TypeId::INT, 32, Some(Align::ONE)),
    ("High", TypeId::SHORT, 16, Some(Align::EIGHT)),
];

/// How often the classes of a family have each feature, in percent.
#[derive(Clone, Copy, Default)]
struct Style {
    base: u32,
    dynamic: u32,
    field: u32,
    bit_field: u32,
    packed: u32,
    aligned: u32,
    overlapping: u32,
}

struct Generator {
    model: Model,
    abi: Abi,
    random: Rng,
    style: Style,
    family: Vec<ClassId>,
    /// Whether anything may request an alignment. Where an empty class is large, what g++ does with
    /// the tail of an overlapping member depends on the classes that the file has defined before it.
    has_alignments: bool,
}

impl Generator {
    fn percent(&mut self, chance: u32) -> bool {
        self.random.u32(..100) < chance
    }

    fn start_family(&mut self) {
        self.family.clear();
        let kinds = [
            [70, 0, 30, 5],
            [85, 50, 20, 5],
            [20, 0, 70, 60],
            [40, 15, 60, 15],
        ];
        let [base, dynamic, field, bit_field] = kinds[self.random.usize(..kinds.len())];
        self.style = Style {
            base,
            dynamic,
            field,
            bit_field,
            packed: 30 * u32::from(self.percent(40)),
            aligned: 20 * u32::from(self.percent(50) && self.has_alignments),
            overlapping: 60 * u32::from(self.percent(60)),
        };
    }

    /// Whether it is `packed` and how it is aligned, which are also written to `source`.
    fn attributes(&mut self, packed: u32, source: &mut String) -> (bool, Option<Align>) {
        let is_packed = self.percent(packed);
        let align =
            Align::new(1 << self.random.u32(..6)).filter(|_| self.percent(self.style.aligned));
        if is_packed {
            source.push_str(" __attribute__((packed))");
        }
        if let Some(align) = align {
            write!(source, " __attribute__((aligned({})))", align.get()).unwrap();
        }
        (is_packed, align)
    }

    fn class(&mut self, name: &str) -> (ClassId, String) {
        let is_union = self.percent(6);
        let (key, mut source) = match is_union {
            true => (ClassKey::Union, "union".to_owned()),
            false => (ClassKey::Struct, "struct".to_owned()),
        };
        let class = self.model.declare_class(Class::new(name).with_key(key));
        let class = class.unwrap();
        let (is_packed, align) = self.attributes(self.style.packed, &mut source);
        let mut definition = ClassDefinition::new()
            .with_packed(is_packed)
            .with_align(align);
        write!(source, " {name}").unwrap();

        let mut bases = self.family.clone();
        bases.retain(|&base| !is_union && self.model[base].key() != ClassKey::Union);
        self.random.shuffle(&mut bases);
        bases.truncate(usize::from(self.percent(self.style.base)) * self.random.usize(1..4));
        for (index, base) in bases.into_iter().enumerate() {
            let (inheritance, word) = match self.percent(self.style.dynamic) {
                true => (Inheritance::Virtual, "virtual "),
                false => (Inheritance::NonVirtual, ""),
            };
            let sign = if index == 0 { " :" } else { "," };
            write!(
                source,
                "{sign} {word}{}",
                self.model.describe_type(base.ty())
            )
            .unwrap();
            definition = definition.with_base(Base::new(base, inheritance));
        }
        source.push_str(" { ");
        while self.percent(self.style.field) {
            let name = format!("m{}", definition.fields().len());
            definition = definition.with_field(self.field(&name, is_union, &mut source));
        }
        let signature = self.model.function_type(TypeId::VOID, []).unwrap();
        if !is_union && self.percent(self.style.dynamic / 2) {
            write!(source, "virtual void f{name}(); ").unwrap();
            let function = Function::method(class, &*format!("f{name}"), signature);
            definition = definition.with_virtual(self.model.add_function(function).unwrap());
        }
        if self.percent(30) {
            self.constructor(Function::constructor(class, signature), name, &mut source);
        }
        source.push_str("};");
        if self.percent(self.style.packed) {
            let limit = 1 << self.random.u32(..4);
            source = format!("_Pragma(\"pack({limit})\") {source} _Pragma(\"pack()\")");
            definition = definition.with_max_field_align(Align::new(limit));
        }
        self.model.define_class(class, definition).unwrap();
        let size = self.abi.size_of(&self.model, class.ty()).unwrap();
        (self.family).extend((size.get() <= LARGEST_PART).then_some(class));
        (class, source)
    }

    fn constructor(&mut self, function: Function, class: &str, source: &mut String) {
        let (implementation, end) = match self.random.u32(..3) {
            0 => (Implementation::UserProvided, ""),
            1 => (Implementation::Defaulted, " = default"),
            _ => (Implementation::Deleted, " = delete"),
        };
        let is_explicit = self.percent(30);
        let start = if is_explicit { "explicit " } else { "" };
        write!(source, "{start}{class}(){end}; ").unwrap();
        let function = function.with_implementation(implementation);
        (self.model.add_function(function.with_explicit(is_explicit))).unwrap();
    }

    fn field(&mut self, name: &str, is_in_union: bool, source: &mut String) -> Field {
        let (access, label) = match self.percent(5) {
            true => (Access::Private, "private: "),
            false => (Access::Public, ""),
        };
        source.push_str(label);
        let choices = INTEGERS.len() - 2 * usize::from(self.style.aligned == 0);
        let (integer, ty, bits, type_align) = INTEGERS[self.random.usize(..choices)];
        let field = if self.percent(self.style.bit_field) {
            let name = if self.percent(20) { "" } else { name };
            let width = match self.random.u32(..12) {
                0 => bits + self.random.u64(1..130),
                1..5 if name.is_empty() => 0,
                1..4 => bits.min(8 << self.random.u32(..4)),
                _ => self.random.u64(1..=bits),
            };
            write!(source, "{integer} {name} : {width}").unwrap();
            let field = Field::new(name, ty).with_width(Bits::new(width));
            field.with_type_align(type_align)
        } else if !self.family.is_empty() && self.percent(60) {
            self.class_member(name, source)
        } else if !is_in_union && self.percent(5) {
            write!(source, "int& {name}").unwrap();
            Field::new(name, self.intern(Type::LValueReference(TypeId::INT)))
        } else {
            write!(source, "{integer} {name}").unwrap();
            Field::new(name, ty).with_type_align(type_align)
        };
        let (is_packed, align) = self.attributes(self.style.packed / 3, source);
        let is_initialised = field.ty() == TypeId::CHAR
            && field.width().is_none()
            && !is_in_union
            && self.percent(20);
        source.push_str(if is_initialised { " = 1" } else { "" });
        source.push_str("; public: ");
        (field.with_packed(is_packed).with_align(align))
            .with_initialiser(is_initialised)
            .with_access(access)
    }

    fn class_member(&mut self, name: &str, source: &mut String) -> Field {
        let class = self.family[self.random.usize(..self.family.len())];
        let layout = self.abi.layout(&self.model, class).unwrap();
        let overlaps = self.percent(self.style.overlapping)
            && (!self.has_alignments || layout.virtual_bases().is_empty());
        let mut ty = class.ty();
        if self.percent(10) {
            ty = self.intern(Type::Qualified(Qualifiers::CONST, ty));
        }
        let start = if overlaps {
            "[[no_unique_address]] "
        } else {
            ""
        };
        write!(source, "{start}{} {name}", self.model.describe_type(ty)).unwrap();
        if self.percent(12) {
            let length = self.random.u64(..3);
            write!(source, "[{length}]").unwrap();
            ty = self.intern(Type::Array(ty, Some(length)));
        }
        Field::new(name, ty).with_no_unique_address(overlaps)
    }

    fn intern(&mut self, ty: Type) -> TypeId {
        self.model.intern(ty).unwrap()
    }

    /// Statements that print the layout of a class, and the numbers that they should print.
    fn question(&mut self, class: ClassId, name: &str) -> (String, Vec<u64>) {
        let layout = self.abi.layout(&self.model, class).unwrap();
        let mut asked = vec![
            (format!("show(sizeof({name}));"), layout.size().get()),
            (format!("show(alignof({name}));"), layout.align().get()),
        ];
        for (template, offset) in self.probes(class, name) {
            let probe = format!("show(__builtin_offsetof({template}<{name}>, probe));");
            asked.push((probe, offset));
        }
        let fields = self.model.definition(class).unwrap().fields();
        for (index, field) in (0..).zip(fields).filter(|(_, it)| !it.is_padding()) {
            let (member, offset) = (field.name(), layout.field_offset(index).unwrap().get());
            let statement = match field.width() {
                Some(_) => format!("(({name}*)storage)->{member} = 1; show_bit();"),
                None => format!("show(8 * __builtin_offsetof({name}, {member}));"),
            };
            asked.push((statement, offset));
        }
        let mut bases = BTreeMap::new();
        self.note_bases(class, Bytes::ZERO, &mut bases);
        for &(base, offset) in layout.virtual_bases() {
            self.note_bases(base, offset, &mut bases);
        }
        for (base, offsets) in bases {
            if let [offset] = offsets[..] {
                let base = self.model.describe_type(base.ty());
                let address = format!("static void* at = ({base}*)&object{name};");
                asked.push((
                    format!("{{ {address} show((char*)at - storage); }}"),
                    offset,
                ));
            }
        }
        asked.into_iter().unzip()
    }

    /// Where the templates of the prelude have their `probe`, which shows nvsize, nvalign and how
    /// much an overlapping member takes.
    fn probes(&mut self, class: ClassId, name: &str) -> Vec<(&'static str, u64)> {
        let member = Field::new("member", class.ty()).with_no_unique_address(true);
        let mut probes = vec![("Behind", ClassDefinition::new().with_field(member))];
        if self.model[class].key() != ClassKey::Union {
            let dynamic = self.model.declare_class("Dynamic").unwrap();
            probes.push(("After", ClassDefinition::new().with_base(class)));
            let second = ClassDefinition::new().with_base(dynamic).with_base(class);
            probes.push(("Second", second));
        }
        let measure = |(template, definition): (&'static str, ClassDefinition)| {
            let index = definition.fields().len();
            let probe = self.model.declare_class(&*format!("{template}{name}"));
            let (probe, last) = (probe.unwrap(), Field::new("probe", TypeId::CHAR));
            (self.model.define_class(probe, definition.with_field(last))).unwrap();
            let layout = self.abi.layout(&self.model, probe).unwrap();
            (template, layout.field_offset(index).unwrap().floor().get())
        };
        probes.into_iter().map(measure).collect()
    }

    /// Notes the offsets of a subobject and of its non-virtual bases.
    fn note_bases(&mut self, class: ClassId, at: Bytes, found: &mut BTreeMap<ClassId, Vec<u64>>) {
        found.entry(class).or_default().push(at.get());
        let layout = self.abi.layout(&self.model, class).unwrap();
        for base in self.model.definition(class).unwrap().bases().to_vec() {
            if !base.is_virtual() {
                let within = layout.base_offset(base.class()).unwrap();
                self.note_bases(base.class(), at + within, found);
            }
        }
    }
}

/// A model that has the prelude's `Dynamic`.
fn new_model(compiler: Compiler) -> cxxlift_abi::Result<Model> {
    let mut model = Model::new(compiler.target());
    let dynamic = model.declare_class("Dynamic")?;
    let signature = model.function_type(TypeId::VOID, [])?;
    let f = model.add_function(Function::method(dynamic, "f", signature))?;
    let definition = ClassDefinition::new().with_field(Field::new("c", TypeId::CHAR));
    model.define_class(dynamic, definition.with_virtual(f))?;
    Ok(model)
}

pub fn compare(compiler: Compiler, seed: u64) {
    let mut generator = Generator {
        model: new_model(compiler).unwrap(),
        abi: Abi::default(),
        random: Rng::with_seed(seed),
        style: Style::default(),
        family: Vec::new(),
        has_alignments: seed.is_multiple_of(2),
    };
    let (mut source, mut questions, mut answers) = (PRELUDE.to_owned(), String::new(), Vec::new());
    for index in 0..CLASSES {
        if index % FAMILY == 0 {
            generator.start_family();
        }
        let name = format!("C{index}");
        let (class, declaration) = generator.class(&name);
        let (question, answer) = generator.question(class, &name);
        writeln!(
            source,
            "{declaration} extern {name} object{name} asm(\"storage\");"
        )
        .unwrap();
        writeln!(questions, "{question} printf(\"\\n\");").unwrap();
        answers.push((declaration, answer));
    }
    let source = format!("{source}int main() {{\n{questions}}}");
    let printed = compiler.run(&source, &["-fno-access-control"]);
    assert_eq!(printed.lines().count(), CLASSES);
    for (index, (line, (_, ours))) in printed.lines().zip(&answers).enumerate() {
        let theirs = Vec::from_iter(line.split_whitespace().map(|it| it.parse::<u64>().unwrap()));
        let family = answers[index - index % FAMILY..=index].iter();
        let family = || Vec::from_iter(family.map(|it| &*it.0)).join("\n");
        assert_eq!(*ours, theirs, "seed {seed}, the last of\n{}", family());
    }
}

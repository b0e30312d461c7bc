//! What the model derives about random classes, and which of them it refuses, beside what Clang and
//! g++ say of the same declarations.

mod generate;
mod layouts;

use std::fmt::Write;
use std::ops::Range;
use std::process::Command;

use cxxlift_abi::{Dialect, Model, Standard, Target, TypeId, Variant};
use cxxlift_itanium::{Abi, CallLayout, Transfer};
use tempfile::TempDir;

use self::generate::{Generator, Sample, Shape};

const CLASSES_PER_SEED: usize = 150;

/// Larger classes are not used again, so that sizes do not explode.
const LARGEST_PART: u64 = 96;

/// A parameter is passed indirectly if its address is what the caller put in the first register.
const PRELUDE: &str = r#"
extern "C" int printf(const char*, ...);
template <class T> using Same = T;
template <class T> T& made() noexcept;
template <class T, class = void> constexpr bool can_destroy = false;
template <class T> constexpr bool can_destroy<T, decltype(made<T>().~T())> = true;
const volatile void* volatile seen;
template <class T> void take(T parameter) { seen = &parameter; }
template <class P> long word(P pointer) { return *(long*)&pointer; }
template <class P> void slot(P pointer) { printf(" %ld", word(pointer) & 1 ? word(pointer) - 1 : -1); }
template <class T> void describe(const char* name) {
  printf("%s size %ld end %ld abstract %d", name, sizeof(T), word(&T::end), __is_abstract(T));
  if constexpr (__is_abstract(T) || !can_destroy<T>) {
    printf(" none unpassed");
  } else {
    printf(__has_trivial_destructor(T) ? " none" : noexcept(made<T>().~T()) ? " noexcept" : " throwing");
    static char marker;
    void (*volatile call)(void*) = (void (*)(void*))take<T>;
    call(&marker);
    printf(seen == &marker ? " indirect" : " direct");
  }
}
"#;

/// A compiler, and the edition of C++ that it is asked for.
#[derive(Clone, Copy)]
struct Compiler(Dialect, Standard);

const CLANG: Compiler = Compiler(Dialect::Clang, Standard::Cxx20);
const GCC_17: Compiler = Compiler(Dialect::Gcc, Standard::Cxx17);
const GCC_20: Compiler = Compiler(Dialect::Gcc, Standard::Cxx20);

impl Compiler {
    fn target(self) -> Target {
        Target::default().with_dialect(self.0).with_standard(self.1)
    }

    /// The folder that it worked in, and its errors.
    fn compile(self, source: &str, flags: &[&str]) -> (TempDir, String) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.cpp"), source).unwrap();
        let (program, unlimited) = match self.0 {
            Dialect::Clang => ("clang++-22", "-ferror-limit=0"),
            _ => ("g++", "-fmax-errors=0"),
        };
        let standard = match self.1 {
            Standard::Cxx17 => "-std=c++17",
            _ => "-std=c++20",
        };
        let mut command = Command::new(program);
        (command.args([standard, unlimited, "-w", "a.cpp"])).args(flags);
        let output = command.current_dir(&folder).output().unwrap();
        (folder, String::from_utf8(output.stderr).unwrap())
    }

    /// What a program prints.
    fn run(self, source: &str, flags: &[&str]) -> String {
        let (folder, errors) = self.compile(source, flags);
        assert!(!errors.contains("error"), "{errors}");
        let output = Command::new(folder.path().join("a.out")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }
}

/// Statements that print what a compiler makes of a class.
fn question(sample: &Sample) -> String {
    let name = &sample.name;
    let slots = sample.methods.iter().map(|(_, it)| format!("slot({it});"));
    let slots: String = slots.collect();
    format!("describe<{name}>(\"{name}\"); {slots} printf(\"\\n\");\n")
}

/// What they should print. An abstract class is neither destroyed nor passed, and nor is one whose
/// destructor is deleted.
fn answer(model: &Model, abi: &mut Abi, sample: &Sample, is_passed: bool) -> String {
    let (class, name) = (sample.class, &sample.name);
    let (definition, layout) = (
        model.definition(class).unwrap(),
        abi.layout(model, class).unwrap(),
    );
    let (size, end) = (
        layout.size(),
        layout.field_offset(definition.fields().len() - 1),
    );
    let (end, is_abstract) = (
        end.unwrap().floor(),
        u8::from(abi.is_abstract(model, class).unwrap()),
    );
    let destruction = match definition.destructor().filter(|_| is_abstract == 0) {
        None => "none",
        Some(id) if model.signature(id).unwrap().is_noexcept() => "noexcept",
        Some(_) => "throwing",
    };
    let call = is_passed.then(|| abi.call_layout(model, TypeId::VOID, &[class.ty()]).unwrap());
    let passing = match call.as_ref().map(CallLayout::arguments) {
        None => "unpassed",
        Some([Transfer::Indirect(_)]) => "indirect",
        _ => "direct",
    };
    let mut line =
        format!("{name} size {size} end {end} abstract {is_abstract} {destruction} {passing}");
    for &(method, _) in &sample.methods {
        let slot = abi.slot_offset(model, method, Variant::Complete);
        write!(line, " {}", slot.map_or(-1, |slot| slot.get())).unwrap();
    }
    line
}

fn samples(generator: &mut Generator, shape: Shape) -> Vec<Sample> {
    let (mut samples, mut abi) = (Vec::new(), Abi::default());
    for _ in 0..CLASSES_PER_SEED {
        let sample = generator.sample(shape);
        // g++ accepts and refuses other classes than the standard does, where a part makes a
        // destructor deleted.
        let is_disputed = generator.model.target().dialect() == Dialect::Gcc
            && generator.model.has_deleted_destructor(sample.class);
        let (class, can_derive) = (sample.class, sample.outcome.is_ok() && !is_disputed);
        samples.push(sample);
        if can_derive {
            samples.push(generator.sample(match shape {
                Shape::Value => Shape::Tail(class),
                _ => Shape::LastSlot(class),
            }));
            let size = abi.layout(&generator.model, class).unwrap().size();
            generator
                .usable
                .extend((size.get() <= LARGEST_PART).then_some(class));
        }
    }
    samples
}

fn compare(compiler: Compiler, shape: Shape, seeds: Range<u64>) {
    let mut refusals = 0;
    for seed in seeds {
        let mut generator = Generator::new(seed, compiler.target());
        let samples = samples(&mut generator, shape);
        let (accepted, refused): (Vec<_>, Vec<_>) =
            samples.iter().partition(|it| it.outcome.is_ok());
        assert!(accepted.len() > CLASSES_PER_SEED);
        refusals += refused.len();
        let lines = |samples: &[&Sample]| -> String {
            samples.iter().map(|it| it.source.clone() + "\n").collect()
        };
        let declarations = PRELUDE.to_owned() + &lines(&accepted);

        let all = declarations.clone() + &lines(&refused);
        let (_, errors) = compiler.compile(&all, &["-fsyntax-only"]);
        for (line, sample) in (declarations.lines().count() + 1..).zip(refused) {
            let start = format!("a.cpp:{line}:");
            let agrees = (errors.lines()).any(|it| it.starts_with(&start) && it.contains("error"));
            assert!(
                agrees,
                "seed {seed}: {}: {:?}",
                sample.source, sample.outcome
            );
        }

        let questions: String = accepted.iter().map(|it| question(it)).collect();
        let printed = compiler.run(&format!("{declarations}int main() {{\n{questions}}}"), &[]);
        assert_eq!(printed.lines().count(), accepted.len());
        let abi = &mut Abi::default();
        for (theirs, sample) in printed.lines().zip(accepted) {
            let ours = answer(&generator.model, abi, sample, !theirs.contains("unpassed"));
            assert_eq!(ours, theirs, "seed {seed}: {}", sample.source);
        }
    }
    assert!(refusals > 0);
}

#[test]
fn values_as_clang_has_them() {
    compare(CLANG, Shape::Value, 0..3);
}

#[test]
fn hierarchies_as_clang_has_them() {
    compare(CLANG, Shape::Hierarchy, 0..3);
}

#[test]
fn values_as_gxx_has_them() {
    compare(GCC_17, Shape::Value, 12..15);
    compare(GCC_20, Shape::Value, 12..15);
}

#[test]
fn hierarchies_as_gxx_has_them() {
    compare(GCC_20, Shape::Hierarchy, 3..5);
}

#[test]
fn layouts_as_clang_has_them() {
    (0..4).for_each(|seed| layouts::compare(CLANG, seed));
}

#[test]
fn layouts_as_gxx_has_them() {
    (0..4).for_each(|seed| layouts::compare(GCC_17, seed));
    (4..8).for_each(|seed| layouts::compare(GCC_20, seed));
}

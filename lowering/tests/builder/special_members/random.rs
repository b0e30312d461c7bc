//! The special members of random classes beside g++'s: which exist, which are `noexcept`, what they
//! call in which order, what they destroy when a call throws, and their symbols.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use cxxlift_abi::{
    ClassId, Implementation, Means, Operation, Qualifiers, Result, Standard, Target, TypeId,
};
use cxxlift_lowering::{Builder, DebugInfo, Level, Module, Options, Output, Place};
use fastrand::Rng;

use super::classes::World;
use crate::support::define;

const LEAVES: usize = 14;
const CLASSES: usize = 110;

type Action = fn(&mut Builder, Place, Place) -> Result<()>;

/// What `harness.cpp` calls, in its order: what must be available, the code, and the same in C++.
const ACTIONS: [(Option<Operation>, Action, &str); 7] = [
    (
        Some(Operation::DefaultConstruct),
        |it, to, _| it.default_initialise(to),
        "new (to) T",
    ),
    (
        Some(Operation::CopyConstruct),
        |it, to, from| it.copy_construct(to, from),
        "new (to) T(*from)",
    ),
    (
        Some(Operation::MoveConstruct),
        |it, to, from| it.move_construct(to, from),
        "new (to) T((T&&)*from)",
    ),
    (
        Some(Operation::CopyAssign),
        |it, to, from| it.copy_assign(to, from),
        "*to = *from",
    ),
    (
        Some(Operation::MoveAssign),
        |it, to, from| it.move_assign(to, from),
        "*to = (T&&)*from",
    ),
    (
        Some(Operation::DefaultConstruct),
        |it, to, _| it.value_initialise(to),
        "new (to) T()",
    ),
    (None, |it, to, _| it.destroy(to), "to->~T()"),
];

/// The parts of the two programs that depend on the classes.
struct Program {
    object: Vec<u8>,
    header: String,
    /// What both programs have.
    common: String,
    /// What g++ compiles in the place of the object, with assertions of the model's answers.
    reference: String,
}

/// Whether the model has an action for a class, and whether it is known to be `noexcept` or not.
fn ask(
    module: &mut Module,
    class: ClassId,
    operation: Option<Operation>,
) -> Result<(bool, Option<bool>)> {
    let model = module.model_mut();
    let Some(operation) = operation else {
        return Ok((!model.has_deleted_destructor(class), None));
    };
    Ok(
        match model.means(class.ty(), operation, Qualifiers::NONE)? {
            Means::Function(id) => {
                let is_derived = model[id].implementation() == Implementation::Defaulted
                    && model[id].is_implicit();
                (
                    true,
                    is_derived.then(|| model.signature_of(id).is_noexcept()),
                )
            }
            means => (means == Means::Trivial, None),
        },
    )
}

fn generate(seed: u64, level: Level) -> Result<Program> {
    let target = Target::default().with_standard(Standard::Cxx20);
    let mut module = Module::new(
        Options::new()
            .with_target(target)
            .with_level(level)
            .with_debug_info(DebugInfo::Full),
    );
    let (mut world, mut random) = (World::default(), Rng::with_seed(seed));
    for index in 0..CLASSES {
        world.add(module.model_mut(), &mut random, index < LEAVES)?;
    }
    let (mut declarations, mut cases, mut reference) =
        (String::new(), String::new(), String::new());
    for (number, (.., text)) in ACTIONS.iter().enumerate() {
        let parameters = "T* to, T* from";
        writeln!(
            reference,
            "template <class T> concept has{number} = requires({parameters}) {{ {text}; }};
            template <class T> concept safe{number} = requires({parameters}) {{ {{ {text} }} noexcept; }};
            template <class T> void run{number}({parameters}) {{ {text}; }}"
        )
        .unwrap();
    }
    for (index, class) in world.classes.iter().enumerate() {
        let holds_table = class.holds_table;
        write!(
            cases,
            "{{{holds_table}, [](void* it) {{ visit(*(C{index}*)it); }}, {{"
        )
        .unwrap();
        let pointer = module.model_mut().pointer(class.id.ty())?;
        for (number, (operation, action, _)) in ACTIONS.into_iter().enumerate() {
            let (exists, is_noexcept) = ask(&mut module, class.id, operation)?;
            writeln!(
                reference,
                "static_assert(has{number}<C{index}> == {exists});"
            )
            .unwrap();
            if let Some(is_noexcept) = is_noexcept {
                writeln!(
                    reference,
                    "static_assert(safe{number}<C{index}> == {is_noexcept});"
                )
                .unwrap();
            }
            if !exists {
                cases += "0, ";
                continue;
            }
            let name = format!("act{index}_{number}");
            write!(cases, "{name}, ").unwrap();
            writeln!(declarations, "extern \"C\" Action {name};").unwrap();
            let body = format!("run{number}((C{index}*)to, (C{index}*)from);");
            writeln!(
                reference,
                "extern \"C\" void {name}(void* to, void* from) {{ {body} }}"
            )
            .unwrap();
            define(&mut module, &name, TypeId::VOID, &[pointer; 2], |builder| {
                let (to, from) = (builder.argument(0)?, builder.argument(1)?);
                let (to, from) = (builder.deref(to)?, builder.deref(from)?);
                action(builder, to, from)
            })?;
        }
        cases += "}},\n";
    }
    let (harness, functions) = (include_str!("harness.cpp"), world.source);
    Ok(Program {
        object: module.emit(Output::Object)?.bytes().to_vec(),
        header: world.header,
        common: format!(
            "{harness}#include \"classes.h\"\n{functions}{declarations}
            const Case cases[] = {{{cases}}};\nconst int case_count = {CLASSES};\n"
        ),
        reference: format!("#include <new>\n#include \"classes.h\"\n{reference}"),
    })
}

fn output(folder: &Path, program: impl AsRef<Path>, arguments: &[&str]) -> String {
    let mut command = Command::new(program.as_ref());
    let done = command
        .args(arguments)
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(
        done.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&done.stderr)
    );
    String::from_utf8(done.stdout).unwrap()
}

/// The constructors and assignments that an object defines. Without virtual bases either variant of
/// a constructor may stand for both.
fn special_symbols(folder: &Path, object: &str) -> BTreeSet<String> {
    let listing = output(folder, "nm", &["--defined-only", "--just-symbols", object]);
    let is_special = |it: &&str| {
        it.starts_with("_ZN") && ["C1E", "C2E", "aSE"].iter().any(|part| it.contains(part))
    };
    (listing
        .lines()
        .filter(is_special)
        .map(|it| it.replace("C2E", "C1E")))
    .collect()
}

fn compare(seed: u64, level: Level) {
    let program = generate(seed, level).unwrap();
    let mut folder = tempfile::tempdir().unwrap();
    // What a failure leaves is there to be read.
    folder.disable_cleanup(true);
    let path = folder.path();
    println!("seed {seed}, in {}", path.display());
    std::fs::write(path.join("ours.o"), program.object).unwrap();
    std::fs::write(path.join("classes.h"), program.header).unwrap();
    std::fs::write(path.join("common.cpp"), program.common).unwrap();
    std::fs::write(path.join("theirs.cpp"), program.reference).unwrap();
    // g++ 12 says that a class with a `const` member of an empty class has a default constructor, and
    // defines that only with `-fpermissive`.
    output(
        path,
        "g++",
        &[
            "-std=gnu++20",
            "-w",
            "-fpermissive",
            "-c",
            "common.cpp",
            "theirs.cpp",
        ],
    );
    let [ours, theirs] = ["ours", "theirs"].map(|name| {
        output(path, "g++", &[&format!("{name}.o"), "common.o", "-o", name]);
        output(path, path.join(name), &[])
    });
    let mut heading = "";
    for (our_line, their_line) in ours.lines().zip(theirs.lines()) {
        assert_eq!(our_line, their_line, "{heading}");
        if our_line.starts_with('C') {
            heading = our_line;
        }
    }
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.matches("thrown").count() > 5);
    if level == Level::O0 {
        let [ours, theirs] = ["ours.o", "theirs.o"].map(|it| special_symbols(path, it));
        assert!(ours.len() > 20);
        assert_eq!(Vec::from_iter(ours.difference(&theirs)), [""; 0]);
    }
    folder.disable_cleanup(false);
}

/// `CXXLIFT_SEEDS` asks for more programs than the two that are run by default.
#[test]
fn the_traces_are_those_of_gcc() {
    let count = std::env::var("CXXLIFT_SEEDS").map_or(2, |it| it.parse().unwrap());
    for seed in 0..count {
        compare(seed, [Level::O0, Level::O1][seed as usize % 2]);
    }
}

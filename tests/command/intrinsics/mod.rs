//! Every x86 intrinsic, and every operation on vectors, gives what Clang's code for it gives.
//!
//! Each is wrapped in a function that both compilers build. Where this processor has the instruction, the
//! two are run on the same random operands. Otherwise their instructions are compared.

mod builtins;
mod case;
mod encodings;
mod headers;
mod operators;

use std::collections::BTreeSet;

use self::case::Case;
use crate::project::Project;

const DRIVER: &str = include_str!("driver.cpp");

/// The features of this processor, as Clang names them.
fn native_features(project: &Project) -> BTreeSet<String> {
    let plan = project.run("clang++-22 -march=native -### -c -x c++ /dev/null 2>&1");
    let features = plan.split('"').filter_map(|word| word.strip_prefix('+'));
    features.map(str::to_owned).collect()
}

/// Has each compiler build the cases, with its name before those of the functions.
fn build(project: &Project, cases: &[Case], prelude: &str, compilers: &[(&str, &str)]) {
    let functions: String = cases.iter().map(Case::function).collect();
    std::fs::write(project.path("cases.cpp"), format!("{prelude}\n{functions}")).unwrap();
    for (name, command) in compilers {
        project.run(&format!(
            "{command} -w '-DOWN(name)={name}_##name' -c cases.cpp -o {name}.o"
        ));
    }
}

/// Runs the cases in some of our objects and in Clang's, and gives a line for each difference.
fn differences(project: &Project, cases: &[&Case], ours: &[&str]) -> String {
    let mut table = String::new();
    for case in cases {
        for own in ours {
            table += &format!("CASE({own}, {}, \"{}\")\n", case.name, case.kinds());
        }
    }
    std::fs::write(project.path("table.h"), table).unwrap();
    std::fs::write(project.path("driver.cpp"), DRIVER).unwrap();
    let objects: Vec<String> = ours.iter().map(|own| format!("{own}.o")).collect();
    let objects = objects.join(" ");
    project.run(&format!(
        "g++ -O1 driver.cpp clang.o {objects} -o driver; ./driver"
    ))
}

#[test]
fn each_builtin_does_what_clangs_does() {
    let project = Project::new(&[]);
    let (cases, native) = (builtins::cases(&project), native_features(&project));
    assert!(cases.len() > 2500, "{}", cases.len());
    let compilers = [
        ("clang", "clang++-22 -O1"),
        ("plain", "cxxlift -O0"),
        ("optimised", "cxxlift -O1"),
        ("polished", "cxxlift -O2"),
    ];
    build(&project, &cases, "", &compilers);
    let can_run = |case: &&Case| builtins::is_repeatable(case) && case.is_within(&native);
    let run: Vec<&Case> = cases.iter().filter(can_run).collect();
    let found = differences(&project, &run, &["plain", "optimised", "polished"])
        + &encodings::differences(&project, &cases);
    assert!(found.is_empty(), "{found}");
}

/// Most of these are written with operators on vectors, for which the instruction set decides the code.
#[test]
fn each_function_of_the_headers_does_what_clangs_does() {
    let project = Project::new(&[]);
    let native = native_features(&project);
    let mut cases = headers::cases(&project);
    assert!(cases.len() > 4000, "{}", cases.len());
    cases.retain(|case| case.is_within(&native));
    let compilers = [("clang", "clang++-22 -O1"), ("ours", "cxxlift -O1")];
    build(&project, &cases, "#include <immintrin.h>", &compilers);
    let found = differences(&project, &Vec::from_iter(&cases), &["ours"]);
    assert!(found.is_empty(), "{found}");
}

/// The instruction set decides which of several ways an operation takes.
#[test]
fn operations_on_vectors_give_what_clangs_do_in_each_instruction_set() {
    let project = Project::new(&[]);
    let (cases, native) = (operators::cases(), native_features(&project));
    let sets = ["sse4.2", "avx", "avx2", "avx512f"];
    let flags = sets
        .iter()
        .filter(|&&set| native.contains(set))
        .map(|set| format!("-O1 -m{set}"));
    let flags = flags.chain(["-O1", "-O0 -march=native", "-O1 -march=native"].map(str::to_owned));
    let commands: Vec<(String, String)> = flags
        .map(|flags| {
            (
                flags.replace(|it: char| !it.is_alphanumeric(), "_"),
                format!("cxxlift {flags}"),
            )
        })
        .collect();
    let mut compilers = vec![("clang", "clang++-22 -O0")];
    compilers.extend(
        commands
            .iter()
            .map(|(name, command)| (name.as_str(), command.as_str())),
    );
    build(&project, &cases, operators::PRELUDE, &compilers);
    let ours: Vec<&str> = compilers[1..].iter().map(|compiler| compiler.0).collect();
    let found = differences(&project, &Vec::from_iter(&cases), &ours);
    assert!(found.is_empty(), "{found}");
}

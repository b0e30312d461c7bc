//! Every case in `fixtures/`, and a few seeds of each random generator, as tests.

use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use cxxlift_conform::{Build, Compiler, Dialect, Fixture, Generator, Kind, Level, Workbench};
use libtest_mimic::{Arguments, Failed, Trial};

const SEEDS: [u64; 3] = [1, 2, 3];
/// The folders whose programs need an ABI runtime and no standard library.
const ABI_FOLDERS: [&str; 7] = [
    "construction/",
    "exceptions/",
    "heap/",
    "member_pointers/",
    "rtti/",
    "statics/",
    "vtables/",
];
const RELATIVE: &str = "-fexperimental-relative-c++-abi-vtables";

type Check = fn(&Fixture) -> anyhow::Result<()>;

/// What is asked of a fixture, each as a test of its own.
fn checks(fixture: &Fixture) -> Vec<(&'static str, Check)> {
    let is_program = fixture.kind == Kind::Program;
    let is_abi = ABI_FOLDERS
        .iter()
        .any(|folder| fixture.name.starts_with(folder));
    let all: [(bool, &str, Check); 8] = [
        (true, "cxxlift", |fixture| fixture.check(&cxxlift())),
        (is_program, "O2", runs_at_o2),
        (is_program, "g++", |fixture| fixture.confirm(Dialect::Gcc)),
        (fixture.is_disputed(), "clang-dialect", |fixture| {
            fixture.check(&cxxlift().with_flag("--abi=clang"))
        }),
        (fixture.is_disputed(), "clang++", |fixture| {
            fixture.confirm(Dialect::Clang)
        }),
        (is_program, "verify-abi", matches_clang),
        (is_abi, "shims", |fixture| {
            runs_on_shims(fixture, cxxlift(), &Compiler::gcc())
        }),
        (
            is_abi && !fixture.needs_absolute_vtables,
            "relative",
            |fixture| {
                let clang = Compiler::clang().with_flag(RELATIVE);
                runs_on_shims(fixture, cxxlift().with_flag(RELATIVE), &clang)
            },
        ),
    ];
    all.into_iter()
        .filter_map(|(applies, label, check)| applies.then_some((label, check)))
        .collect()
}

fn main() -> anyhow::Result<ExitCode> {
    let mut trials = Vec::new();
    for fixture in Fixture::all(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures"))? {
        for (label, check) in checks(&fixture) {
            let (name, fixture) = (format!("{}::{label}", fixture.name), fixture.clone());
            trials.push(trial(name, move || check(&fixture)));
        }
    }
    let save_to = Path::new(env!("CARGO_TARGET_TMPDIR"));
    for generator in Generator::ALL {
        for seed in SEEDS {
            let name = format!("random/{}/{seed}", generator.name());
            trials.push(trial(name, move || {
                generator.check(seed, [cxxlift(), Compiler::gcc()], save_to)
            }));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn trial(name: String, test: impl FnOnce() -> anyhow::Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || {
        test().map_err(|error| Failed::from(format!("{error:#}")))
    })
}

fn cxxlift() -> Compiler {
    Compiler::cxxlift(env!("CARGO_BIN_EXE_cxxlift"))
}

fn runs_at_o2(fixture: &Fixture) -> anyhow::Result<()> {
    let (cxxlift, expected) = (cxxlift(), fixture.expected()?);
    let build = Build::alone(&cxxlift, Level::O2);
    Ok(Workbench::new(&fixture.program)?.check(build, &expected)?)
}

/// Runs each build that cxxlift links, with `peer` compiling the other half in some.
fn runs_on_shims(fixture: &Fixture, cxxlift: Compiler, peer: &Compiler) -> anyhow::Result<()> {
    let cxxlift = cxxlift.with_flag("--runtime=shims");
    let expected = fixture.expected_in(cxxlift.dialect().context("cxxlift has a dialect")?)?;
    let mut bench = Workbench::new(&fixture.program)?;
    Build::all(&fixture.program, &cxxlift, peer)
        .into_iter()
        .filter(|&build| *build.halves[0] == cxxlift && fixture.excuse(build).is_none())
        .try_for_each(|build| bench.check(build, &expected).context(build.to_string()))
}

fn matches_clang(fixture: &Fixture) -> anyhow::Result<()> {
    let mut bench = Workbench::new(&fixture.program)?;
    for index in 0..fixture.program.sources.len() {
        bench.compile(&cxxlift().with_flag("--verify-abi"), Level::O0, index)?;
    }
    Ok(())
}

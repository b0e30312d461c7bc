//! Runs each file `PASS/NAME.ir` beside this one through that pass and its follow-up.
//!
//! A file holds the input, the line `; becomes`, and the output, which `cargo xtask bless-passes`
//! records. A file whose name starts with `keeps_` holds only input that the pass must leave alone.
//! The level is `-O1`, unless a line says `; at -O2`.

use std::path::Path;
use std::{env, fs};

use cxxlift_abi::{Model, Target};
use cxxlift_ir::text::{Names, parse, print};
use cxxlift_ir::{Assumptions, Level, Placement};
use cxxlift_optimise::{Options, Pass, run_passes};
use libtest_mimic::{Arguments, Failed, Trial};

const SEPARATOR: &str = "; becomes\n";

fn main() {
    let mut trials = Vec::new();
    for pass in Pass::all() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/passes")
            .join(pass.name());
        let files = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        let mut has_kind = [false; 2];
        for path in files {
            let name = path.file_stem().unwrap().to_string_lossy().into_owned();
            let keeps = name.starts_with("keeps_");
            has_kind[usize::from(keeps)] = true;
            let test = if keeps { check_kept } else { check_changed };
            trials.push(Trial::test(format!("{pass:?}/{name}"), move || {
                test(pass, &path)
            }));
        }
        trials.push(Trial::test(
            format!("{pass:?} has tests of both kinds"),
            move || {
                require(
                    has_kind == [true; 2],
                    "a pass needs one test that it changes, and one that it keeps",
                )
            },
        ));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn require(holds: bool, complaint: impl std::fmt::Display) -> Result<(), Failed> {
    if holds { Ok(()) } else { Err(complaint.into()) }
}

fn run(input: &str, passes: &[Pass]) -> Result<String, Failed> {
    let (level, assumptions) = match input.lines().any(|line| line == "; at -O2") {
        true => (Level::O2, Assumptions::of_cxx()),
        false => (Level::O1, Assumptions::new()),
    };
    let placement = Placement::Executable;
    let options = Options {
        level,
        assumptions,
        placement,
        ..Options::default()
    };
    let mut program = parse(input)?;
    run_passes(
        &mut program,
        &Model::new(Target::default()),
        &options,
        passes,
    )?;
    Ok(print(&program, &Names::new(&program, |_| None)))
}

fn check_kept(pass: Pass, path: &Path) -> Result<(), Failed> {
    let input = fs::read_to_string(path)?;
    let output = run(&input, &[pass])?;
    require(output == run(&input, &[])?, format!("it became:\n{output}"))
}

fn check_changed(pass: Pass, path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let (input, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
    let output = run(input, &[pass])?;
    require(output != run(input, &[])?, "the pass changed nothing")?;
    if env::var_os("CXXLIFT_BLESS").is_some() {
        return Ok(fs::write(
            path,
            format!("{}\n\n{SEPARATOR}\n{output}", input.trim_end()),
        )?);
    }
    require(
        output.trim() == expected.trim(),
        format!("it became:\n{output}"),
    )
}

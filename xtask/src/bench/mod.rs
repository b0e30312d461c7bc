//! Compile time, run time, code size and memory beside other compilers, as Markdown tables.
//!
//! Times are CPU time, so threads earn nothing. The compilers take turns, so that they share any
//! change in the machine's load, and each figure is the least of its rounds.

pub mod builds;
pub mod jit;
mod measure;
pub mod pieces;
mod projects;

use anyhow::{Context, Result};
use cxxlift_conform::{Compiler, Family};

pub use measure::{Contender, Headers, Program};
use measure::{Figures, measure, phases};

/// The first is the unit of every ratio but run time, and the second is the unit of that.
pub const BASELINES: [&str; 2] = ["clang++-22 -O0", "clang++-22 -O2"];

/// Those that follow the baselines, unless the user names others.
pub const CONTENDERS: &[(&str, Headers)] = &[
    ("g++ -O2", Headers::Parsed),
    ("cxxlift -O0", Headers::Parsed),
    ("cxxlift -O0 -g", Headers::Parsed),
    ("cxxlift -Og", Headers::Parsed),
    ("cxxlift -O1", Headers::Parsed),
    ("cxxlift -Os", Headers::Parsed),
    ("cxxlift -O2", Headers::Parsed),
    ("clang++-22 -O0", Headers::Precompiled),
    ("clang++-22 -O2", Headers::Precompiled),
    ("cxxlift -O1", Headers::Cached),
    ("cxxlift -O2", Headers::Cached),
];

/// A comparison of its own, whose first is the unit of every ratio.
pub const SANITIZED: [(&str, Headers); 3] = [
    (
        "clang++-22 -O1 -g -fsanitize=address,undefined",
        Headers::Parsed,
    ),
    (
        "cxxlift -O1 -g -fsanitize=address,undefined",
        Headers::Parsed,
    ),
    (
        "cxxlift -O1 -g -fsanitize=address,undefined",
        Headers::Cached,
    ),
];

/// Files with much code to generate, from Debian's googletest.
pub fn large_files() -> Vec<Program> {
    const ROOT: &str = "/usr/src/googletest";
    let folders = [
        "googletest",
        "googletest/include",
        "googlemock",
        "googlemock/include",
    ];
    let file = |(name, source): (&str, &str)| Program {
        name: name.into(),
        source: format!("{ROOT}/{name}/src/{source}").into(),
        flags: folders.map(|folder| format!("-I{ROOT}/{folder}")).into(),
        expected: None,
    };
    let files = [
        ("googletest", "gtest-all.cc"),
        ("googlemock", "gmock-all.cc"),
    ];
    files.map(file).into()
}

/// `contenders` must start with the [`BASELINES`].
pub fn run(contenders: &[Contender], programs: &[Program], rounds: u32) -> Result<()> {
    let (runnable, large): (Vec<_>, Vec<_>) = programs.iter().partition(|it| it.expected.is_some());
    let all: Vec<&Contender> = contenders.iter().collect();
    compare(&all, 1, &runnable, rounds)?;
    // A large file is one `#include` after another, so precompiling them leaves nothing to time.
    let parsing = all.into_iter().filter(|it| it.headers == Headers::Parsed);
    compare(&parsing.collect::<Vec<_>>(), 1, &large, rounds)?;
    let compilers = contenders.iter().map(|contender| &contender.compiler);
    match compilers.rev().find(|it| it.family() == Family::Cxxlift) {
        Some(cxxlift) => print_phases(cxxlift, programs),
        None => Ok(()),
    }
}

/// Compares the [`SANITIZED`] on the programs that run.
pub fn run_sanitized(contenders: &[Contender], programs: &[Program], rounds: u32) -> Result<()> {
    let runnable: Vec<&Program> = programs.iter().filter(|it| it.expected.is_some()).collect();
    compare(&contenders.iter().collect::<Vec<_>>(), 0, &runnable, rounds)
}

/// Indexed by program, and then by contender.
type Results = Vec<Vec<Figures>>;

/// `run_unit` is the index of the contender that run times are divided by.
fn compare(
    contenders: &[&Contender],
    run_unit: usize,
    programs: &[&Program],
    rounds: u32,
) -> Result<()> {
    let mut results = Results::new();
    for program in programs {
        eprintln!("{}", program.name);
        let folders: Result<Vec<_>, _> = contenders.iter().map(|_| tempfile::tempdir()).collect();
        let (folders, mut best) = (folders?, vec![None; contenders.len()]);
        for _ in 0..rounds {
            for ((contender, folder), best) in contenders.iter().zip(&folders).zip(&mut best) {
                let figures = measure(contender, program, folder.path())
                    .with_context(|| format!("{} with {}", program.name, contender.title()))?;
                *best = Some(figures.least(best.unwrap_or(figures)));
            }
        }
        results.push(best.into_iter().flatten().collect());
    }
    if !results.is_empty() {
        print_means(contenders, run_unit, &results);
        print_times(contenders, programs, &results);
    }
    Ok(())
}

fn print_means(contenders: &[&Contender], run_unit: usize, results: &Results) {
    print_heading("Geometric means", &["Compile", "Run", "Code", "Memory"]);
    for (column, contender) in contenders.iter().enumerate() {
        let mean = |figure: fn(&Figures) -> f64, baseline: usize| {
            let ratios = results
                .iter()
                .map(|row| figure(&row[column]) / figure(&row[baseline]));
            let mean = (ratios.map(f64::ln).sum::<f64>() / results.len() as f64).exp();
            if mean.is_nan() {
                String::new()
            } else {
                format!("{mean:.2}")
            }
        };
        let means = [
            mean(|figures| figures.compile, 0),
            mean(|figures| figures.run, run_unit),
            mean(|figures| figures.code, 0),
            mean(|figures| figures.memory, 0),
        ];
        print_row(&contender.title(), &means);
    }
}

fn print_times(contenders: &[&Contender], programs: &[&Program], results: &Results) {
    let names: Vec<&str> = programs.iter().map(|program| &*program.name).collect();
    print_heading("Compile / run, s", &names);
    for (column, contender) in contenders.iter().enumerate() {
        let cell = |row: &Vec<Figures>| match row[column] {
            Figures { compile, run, .. } if run.is_nan() => format!("{compile:.2}"),
            Figures { compile, run, .. } => format!("{compile:.2} / {run:.3}"),
        };
        print_row(
            &contender.title(),
            &results.iter().map(cell).collect::<Vec<_>>(),
        );
    }
}

fn print_phases(cxxlift: &Compiler, programs: &[Program]) -> Result<()> {
    for (index, program) in programs.iter().enumerate() {
        let (names, shares): (Vec<String>, Vec<String>) =
            phases(cxxlift, program)?.into_iter().unzip();
        if index == 0 {
            print_heading(&format!("`{cxxlift}`"), &names);
        }
        print_row(&program.name, &shares);
    }
    Ok(())
}

fn print_heading(title: &str, columns: &[impl AsRef<str>]) {
    println!();
    print_row(title, columns);
    println!("|---|{}", "---:|".repeat(columns.len()));
}

fn print_row(title: &str, cells: &[impl AsRef<str>]) {
    let cells: Vec<&str> = cells.iter().map(AsRef::as_ref).collect();
    println!("| {title} | {} |", cells.join(" | "));
}

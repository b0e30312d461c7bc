//! Compile time, run time, code size and memory on `fixtures/programs`, beside other compilers.
//!
//! Times are CPU time, so threads earn nothing. The compilers take turns, so that they share any
//! change in the machine's load, and each figure is the least of its rounds.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cxxlift_suite::{Compiler, Fixture};
use wait4::Wait4;

/// The first is the unit of every ratio but run time, and the second is the unit of that.
pub const BASELINES: [&str; 2] = ["clang++-22 -O0", "clang++-22 -O1"];

/// Each table's title, and the index of its baseline.
const TABLES: [(&str, usize); 4] = [
    ("compile, s", 0),
    ("run, s", 1),
    ("code, KiB", 0),
    ("compiler's memory, MiB", 0),
];

/// One compiler on one program, in the order of [`TABLES`].
type Figures = [f64; 4];

/// Prints a Markdown table for each figure. `compilers` must start with the [`BASELINES`].
pub fn run(compilers: &[Compiler], programs: &[Fixture], rounds: u32) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut results = Vec::new();
    for (number, program) in (1..).zip(programs) {
        eprintln!("[{number}/{}] {}", programs.len(), program.name);
        let mut best = vec![[f64::INFINITY; 4]; compilers.len()];
        for _ in 0..rounds {
            for (compiler, best) in compilers.iter().zip(&mut best) {
                let figures = measure(compiler, program, scratch.path())
                    .with_context(|| format!("{} with {compiler}", program.name))?;
                *best = std::array::from_fn(|index| best[index].min(figures[index]));
            }
        }
        results.push(best);
    }

    let columns = 0..compilers.len();
    for (table, (title, baseline)) in TABLES.into_iter().enumerate() {
        print_row(title, compilers.iter().map(Compiler::to_string));
        print_row("---", columns.clone().map(|_| "---:".into()));
        for (program, row) in programs.iter().zip(&results) {
            print_row(
                &program.name,
                row.iter().map(|figures| format!("{:.3}", figures[table])),
            );
        }
        let mean = |column: usize| {
            let logs = results
                .iter()
                .map(|row| (row[column][table] / row[baseline][table]).ln());
            format!("{:.2}x", (logs.sum::<f64>() / results.len() as f64).exp())
        };
        print_row("geometric mean", columns.clone().map(mean));
        println!();
    }
    Ok(())
}

fn print_row(title: &str, cells: impl Iterator<Item = String>) {
    println!(
        "| {title:<24} |{}",
        cells
            .map(|cell| format!(" {cell:>14} |"))
            .collect::<String>()
    );
}

fn measure(compiler: &Compiler, fixture: &Fixture, scratch: &Path) -> Result<Figures> {
    let [object, program, output] =
        ["program.o", "program", "stdout"].map(|name| scratch.join(name));
    let mut compile = compiler.command();
    compile
        .args(["-std=c++20", "-w", "-c"])
        .args(&fixture.program.flags[0]);
    let (compile_time, memory) = cost(
        compile
            .args(&fixture.program.sources)
            .arg("-o")
            .arg(&object),
    )?;

    let mut link = compiler.command();
    crate::succeed(
        link.arg(&object)
            .args(&fixture.program.link_flags)
            .arg("-o")
            .arg(&program),
    )?;
    let (run_time, _) = cost(Command::new(&program).stdout(File::create(&output)?))?;
    ensure!(
        fs::read_to_string(output)? == fixture.expected()?,
        "the program's output is wrong"
    );
    Ok([
        compile_time,
        run_time,
        code_bytes(&program)? / 1024.0,
        memory,
    ])
}

/// The CPU seconds and peak MiB of a command and its children.
fn cost(command: &mut Command) -> Result<(f64, f64)> {
    let done = command.spawn()?.wait4()?;
    ensure!(
        done.status.success(),
        "{} failed ({})",
        command.get_program().display(),
        done.status
    );
    let seconds = (done.rusage.utime + done.rusage.stime).as_secs_f64();
    Ok((seconds, done.rusage.maxrss as f64 / (1024.0 * 1024.0)))
}

/// The size of a program's `.text`.
fn code_bytes(program: &Path) -> Result<f64> {
    let listing = String::from_utf8(Command::new("size").arg("-A").arg(program).output()?.stdout)?;
    let mut words = listing
        .split_whitespace()
        .skip_while(|word| *word != ".text");
    Ok(words.nth(1).context("`size` shows no .text")?.parse()?)
}

//! The time from a small function to its first call, in `cxxlift-jit` and in `clang-repl`.
//!
//! Both define the same functions, one at a time in one process, and call each once. Each process reads
//! the wall clock itself, so its start is left out. A figure is the median over the functions, and the
//! least of the rounds.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{print_heading, print_row};

const FUNCTIONS: usize = 1000;
/// How many of them the first and the last columns are about.
const SAMPLE: usize = 100;
const REPL: &str = "clang-repl-22";

/// Prints the microseconds since its last call.
const LAP: &str = r#"extern "C" { int abs(int); int printf(const char*, ...); int clock_gettime(int, long*); }
double last; int lap(int result) { long t[2]; clock_gettime(1, t); double now = t[0] * 1e6 + t[1] / 1e3; printf("%.1f\n", now - last); last = now; return result; }
int start = lap(0);
"#;

/// `latency` is the example of that name in `cxxlift-jit`.
pub fn run(latency: &Path, rounds: u32) -> Result<()> {
    let mut script = tempfile::NamedTempFile::new()?;
    script.write_all(LAP.as_bytes())?;
    for n in 0..FUNCTIONS {
        let function =
            format!("int f{n}(int x) {{ if (x < 0) return abs(x); return x * 3 + {n}; }}");
        writeln!(script, "{function} int r{n} = lap(f{n}(7));")?;
    }
    let flags: [&[&str]; 3] = [&[], &["-O1"], &["-g"]];
    let titles = flags.map(|it| [&["cxxlift-jit"], it].concat().join(" "));
    let mut best = [[f64::INFINITY; 3]; 4];
    for _ in 0..rounds {
        let mut commands = Vec::from(flags.map(|flags| {
            let mut command = Command::new(latency);
            command.arg(FUNCTIONS.to_string()).args(flags);
            command
        }));
        let mut repl = Command::new(REPL);
        repl.stdin(script.reopen()?);
        commands.push(repl);
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let laps = laps(command)?;
            let figures = [
                laps[0],
                median(&laps[..SAMPLE]),
                median(&laps[FUNCTIONS - SAMPLE..]),
            ];
            *best = std::array::from_fn(|column| best[column].min(figures[column]));
        }
    }
    let columns = [
        "First function".into(),
        format!("First {SAMPLE}"),
        format!("Last {SAMPLE} of {FUNCTIONS}"),
    ];
    print_heading("Milliseconds", &columns);
    for (title, figures) in titles.iter().map(String::as_str).chain([REPL]).zip(best) {
        print_row(
            &format!("`{title}`"),
            &figures.map(|it| format!("{:.3}", it / 1e3)),
        );
    }
    Ok(())
}

/// The microseconds for each function. The first number that a command prints is about its start.
fn laps(command: &mut Command) -> Result<Vec<f64>> {
    let name = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {name}"))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let laps: Vec<f64> = text
        .split_whitespace()
        .skip(1)
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    ensure!(
        output.status.success() && laps.len() == FUNCTIONS,
        "{name} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(laps)
}

fn median(laps: &[f64]) -> f64 {
    let mut sorted = laps.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

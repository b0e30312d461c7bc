//! Run time of the many small pieces in `xtask/benchmarks`, which time themselves.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cxxlift_conform::Family;

use super::{Contender, Headers, print_heading, print_row};
use crate::succeed;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benchmarks");
const FILES: [&str; 3] = ["array_loops", "member_loops", "library_programs"];
/// A piece is listed if the last contender takes this much longer than the first.
const SLOW: f64 = 1.3;

/// The first is the unit of every ratio.
pub const CONTENDERS: [(&str, Headers); 4] = [
    ("clang++-22 -O2", Headers::Parsed),
    ("g++ -O2", Headers::Parsed),
    ("cxxlift -O1", Headers::Parsed),
    ("cxxlift -O2", Headers::Parsed),
];

struct Piece {
    name: String,
    time: f64,
    result: String,
}

pub fn run(contenders: &[Contender], rounds: u32) -> Result<()> {
    let (mut means, mut slow) = (vec![Vec::new(); contenders.len()], Vec::new());
    for file in FILES {
        let all = measure(
            contenders,
            &Path::new(FOLDER).join(format!("{file}.cpp")),
            rounds,
        )?;
        let ratios = |pieces: &[Piece]| -> Vec<f64> {
            (pieces
                .iter()
                .zip(&all[0])
                .map(|(it, unit)| it.time / unit.time))
            .collect()
        };
        for (pieces, means) in all.iter().zip(&mut means) {
            let logarithms = ratios(pieces).into_iter().map(f64::ln);
            means.push(format!(
                "{:.2}",
                (logarithms.sum::<f64>() / pieces.len() as f64).exp()
            ));
        }
        let last = all[0].iter().zip(ratios(&all[all.len() - 1]));
        slow.extend(
            last.filter(|it| it.1 > SLOW)
                .map(|(it, ratio)| format!("`{}` {ratio:.1}", it.name)),
        );
    }
    print_heading("Run", &FILES);
    for (contender, means) in contenders.iter().zip(means) {
        print_row(&contender.title(), &means);
    }
    println!("\nAbove {SLOW}: {}", slow.join(", "));
    Ok(())
}

/// For each contender, the least time of each piece.
fn measure(contenders: &[Contender], source: &Path, rounds: u32) -> Result<Vec<Vec<Piece>>> {
    let folder = tempfile::tempdir()?;
    let mut all: Vec<Vec<Piece>> = Vec::new();
    for round in 0..rounds {
        for (index, contender) in contenders.iter().enumerate() {
            let program = folder.path().join(index.to_string());
            if round == 0 {
                let mut build = contender.compiler.command();
                succeed(
                    build
                        .args(["-std=c++20", "-w"])
                        .arg(source)
                        .arg("-o")
                        .arg(&program),
                )?;
            }
            let output = Command::new(program).output()?;
            let pieces: Option<Vec<Piece>> = String::from_utf8(output.stdout)?
                .lines()
                .map(parse)
                .collect();
            let pieces = pieces
                .filter(|_| output.status.success())
                .context("a benchmark failed")?;
            // g++ evaluates arguments in another order, so it draws other random numbers.
            let reference = all
                .first()
                .filter(|_| contender.compiler.family() != Family::Gcc);
            for (piece, first) in pieces.iter().zip(reference.into_iter().flatten()) {
                ensure!(
                    piece.result == first.result,
                    "{} gives another result with {}",
                    piece.name,
                    contender.title()
                );
            }
            match all.get_mut(index) {
                Some(best) => (best.iter_mut().zip(pieces))
                    .for_each(|(best, it)| best.time = best.time.min(it.time)),
                None => all.push(pieces),
            }
        }
    }
    Ok(all)
}

fn parse(line: &str) -> Option<Piece> {
    let mut words = line.split(' ');
    Some(Piece {
        name: words.next()?.into(),
        time: words.next()?.parse().ok()?,
        result: words.next()?.into(),
    })
}

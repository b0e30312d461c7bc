//! Holds two compilers to a case whose output is on record, and says which of them departs from it.

use anyhow::Result;

use crate::fault::{first_difference, quote_line};
use crate::outcome::{Comparison, Finding, Outcome};
use crate::{Build, Compiler, Dialect, Family, Fault, Fixture, Level, Workbench};

/// Builds the case with each compiler alone and then, if it has two halves, with both mixtures.
pub fn judge(fixture: &Fixture, comparison: &Comparison) -> Result<Outcome> {
    let [a, b] = &comparison.compilers;
    let mut judge = Judge {
        fixture,
        bench: Workbench::with_patience(&fixture.program, comparison.patience)?,
        records: [fixture.expected()?, fixture.expected_in(Dialect::Clang)?],
        findings: Vec::new(),
    };
    judge.try_pairing([a, a]);
    judge.try_pairing([b, b]);
    let [gcc, clang] = &judge.records;
    if let Some((number, lines)) = first_difference(gcc, clang).filter(|_| a.is_at_odds_with(b)) {
        // Each has its own record, so no mixture could be right.
        let [gcc, clang] = lines.map(quote_line);
        let [a, b] = if a.dialect() == Some(Dialect::Gcc) {
            [a, b]
        } else {
            [b, a]
        };
        judge.findings.push(Finding {
            summary: format!("line {number} is {gcc} for {a}, and {clang} for {b}"),
            known: fixture.dispute.clone(),
            ..Finding::default()
        });
    } else if fixture.program.sources.len() == 2 && judge.findings.is_empty() {
        // A compiler that has failed alone would only fail again beside the other.
        judge.try_pairing([a, b]);
        judge.try_pairing([b, a]);
    }

    let mut findings = judge.findings;
    if let Some(last) = findings.last_mut() {
        last.files = fixture.files()?;
    }
    Ok(Outcome {
        findings,
        notes: Vec::new(),
    })
}

struct Judge<'a> {
    fixture: &'a Fixture,
    bench: Workbench,
    /// What g++'s dialect prints, and what Clang's does.
    records: [String; 2],
    findings: Vec<Finding>,
}

impl Judge<'_> {
    /// Tries a pairing at each level, and records its first fault.
    fn try_pairing(&mut self, halves: [&Compiler; 2]) {
        for level in Level::ALL {
            let build = Build {
                halves,
                levels: [level; 2],
            };
            if let Err(fault) = self.check(build) {
                let context = match build.is_mixed() {
                    true => "each is right alone, but ",
                    false => "",
                };
                self.findings.push(Finding {
                    summary: format!("{context}{build} {}", fault.what),
                    known: self.excuse(build).map(String::from),
                    log: fault.log(),
                    ..Finding::default()
                });
                return;
            }
        }
    }

    /// A compiler that claims neither dialect may print the record of either.
    fn check(&mut self, build: Build) -> Result<(), Fault> {
        let (output, [gcc, clang]) = (self.bench.run(build)?, &self.records);
        let expected = match build.halves.into_iter().find_map(Compiler::dialect) {
            Some(Dialect::Clang) => clang,
            None if output == *clang => clang,
            _ => gcc,
        };
        Fault::unless_equal(expected, &output)
    }

    /// The reason on record why a build fails. There is none for mixing cxxlift with the compiler
    /// whose dialect it claims.
    fn excuse(&self, build: Build) -> Option<&str> {
        let [a, b] = build.halves;
        if self.fixture.gcc_only.is_some() && a.dialect() != Some(Dialect::Gcc) {
            return self.fixture.gcc_only.as_deref();
        }
        let differs = build.halves.into_iter().find_map(|compiler| {
            let (reference, reason) = self.fixture.reference(compiler.dialect()?);
            reason.filter(|_| reference.family() == compiler.family())
        });
        match a.is_at_odds_with(b) {
            true => self.fixture.dispute.as_deref().or(differs),
            false => differs.filter(|_| !build.uses(Family::Cxxlift)),
        }
    }
}

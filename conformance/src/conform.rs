//! The whole suite on two compilers, with a table by section of the specification.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::random::Generator;
use crate::{Build, Compiler, Fault, Fixture, Kind, Level, Program, Workbench};

/// The folders of `fixtures/` that stand for parts of the specification, in its order.
const SECTIONS: [(&str, &str); 11] = [
    ("member_pointers", "2.3      Member pointers"),
    ("layout", "2.4      Class layout"),
    ("vtables", "2.5      Virtual tables and thunks"),
    ("construction", "2.6      Construction and VTTs"),
    ("heap", "2.7      Array cookies, new and delete"),
    ("statics", "2.8, 3.3 Guards, start and exit"),
    ("rtti", "2.9      Run-time type information"),
    ("calls", "3.1      Calls and the x86-64 psABI"),
    ("exceptions", "4        Exceptions and cleanups"),
    ("mangling", "5.1      Mangling"),
    ("linkage", "5.2      Vague linkage"),
];

/// What to run.
#[derive(Debug)]
pub struct Plan {
    /// The two compilers.
    pub compilers: [Compiler; 2],
    /// The seeds for each generator.
    pub seeds: RangeInclusive<u64>,
    /// Only cases whose names contain this are run.
    pub filter: String,
    /// Where shrunk random cases are saved.
    pub save_to: PathBuf,
    /// The folder of fixed cases.
    pub cases: PathBuf,
}

/// How one case went.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// Every build printed what it should.
    Agreed,
    /// Some did not, each for a reason that is on record.
    Known(String),
    /// One did not, and nothing explains it.
    Failed(String),
}

enum Case {
    Fixture(Fixture),
    Random(Generator, u64),
}

impl Case {
    fn name(&self) -> String {
        match self {
            Self::Fixture(fixture) => fixture.name.clone(),
            Self::Random(generator, seed) => format!("random/{}/{seed}", generator.name()),
        }
    }

    /// Its row of the table. Rows sort by the number first.
    fn row(&self) -> (u8, String) {
        match self {
            Self::Fixture(fixture) => {
                let folder = fixture.name.split('/').next().unwrap_or_default();
                match SECTIONS.iter().find(|section| section.0 == folder) {
                    Some(section) => (0, section.1.into()),
                    None => (1, format!("other    {folder}")),
                }
            }
            Self::Random(generator, _) => (2, format!("random   {}", generator.name())),
        }
    }

    fn judge(&self, plan: &Plan) -> Result<Verdict> {
        match self {
            Self::Fixture(fixture) => {
                let (mut bench, expected) =
                    (Workbench::new(&fixture.program)?, fixture.expected()?);
                let builds = builds(&fixture.program, &plan.compilers);
                let excuse = |build, _: &Fault| fixture.excuse(build);
                Ok(try_builds(&mut bench, &builds, &expected, excuse)
                    .unwrap_or_else(|(build, fault)| Verdict::Failed(format!("{build}: {fault}"))))
            }
            Self::Random(generator, seed) => generator.judge(*seed, &plan.compilers, &plan.save_to),
        }
    }
}

/// Each compiler alone and, for a program in two halves, both mixtures; all at each level.
pub(crate) fn builds<'a>(program: &Program, [a, b]: &'a [Compiler; 2]) -> Vec<Build<'a>> {
    let mut builds = Build::all(program, a, b);
    builds.extend(Level::ALL.map(|level| Build::alone(b, level)));
    builds
}

/// Tries each build, and stops at the first fault that has no excuse.
pub(crate) fn try_builds<'a, 'e>(
    bench: &mut Workbench,
    builds: &[Build<'a>],
    expected: &str,
    excuse: impl Fn(Build<'a>, &Fault) -> Option<&'e str>,
) -> Result<Verdict, (Build<'a>, Fault)> {
    let mut reasons = Vec::new();
    for &build in builds {
        if let Err(fault) = bench.check(build, expected) {
            let reason = excuse(build, &fault).ok_or((build, fault))?;
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
    }
    Ok(if reasons.is_empty() {
        Verdict::Agreed
    } else {
        Verdict::Known(reasons.join(" "))
    })
}

/// The verdict on each case. It displays as the table, after the cases that did not agree.
#[derive(Debug)]
pub struct Report {
    cases: Vec<(String, (u8, String), Verdict)>,
}

/// Runs the plan on every core, with a line of progress on standard error for each case.
pub fn run(plan: &Plan) -> Result<Report> {
    let fixtures = Fixture::all(&plan.cases)?
        .into_iter()
        .filter(|fixture| fixture.kind == Kind::Program);
    let seeded = |generator| {
        plan.seeds
            .clone()
            .map(move |seed| Case::Random(generator, seed))
    };
    let cases = fixtures
        .map(Case::Fixture)
        .chain(Generator::ALL.into_iter().flat_map(seeded));
    let cases: Vec<_> = cases
        .filter(|case| case.name().contains(&plan.filter))
        .collect();
    ensure!(
        !cases.is_empty(),
        "no case has '{}' in its name",
        plan.filter
    );

    let finished = AtomicUsize::new(0);
    let verdicts = cases.par_iter().map(|case| {
        let verdict = case
            .judge(plan)
            .unwrap_or_else(|error| Verdict::Failed(format!("{error:#}")));
        let word = match verdict {
            Verdict::Agreed => "agreed",
            Verdict::Known(_) => "known",
            Verdict::Failed(_) => "FAILED",
        };
        let count = finished.fetch_add(1, Ordering::Relaxed) + 1;
        eprintln!("[{count:>3}/{}] {word:<6} {}", cases.len(), case.name());
        (case.name(), case.row(), verdict)
    });
    Ok(Report {
        cases: verdicts.collect(),
    })
}

impl Report {
    /// Whether every disagreement is a known one.
    pub fn passed(&self) -> bool {
        !self
            .cases
            .iter()
            .any(|(_, _, verdict)| matches!(verdict, Verdict::Failed(_)))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let total = (u8::MAX, "total".to_owned());
        let mut rows = BTreeMap::<_, [usize; 3]>::new();
        for (name, row, verdict) in &self.cases {
            let column = match verdict {
                Verdict::Agreed => 0,
                Verdict::Known(reason) => writeln!(out, "known: {name}: {reason}").map(|()| 1)?,
                Verdict::Failed(detail) => writeln!(out, "FAILED: {name}: {detail}").map(|()| 2)?,
            };
            for row in [row, &total] {
                rows.entry(row).or_default()[column] += 1;
            }
        }
        writeln!(
            out,
            "\n{:<42}{:>7}{:>7}{:>7}",
            "section", "agreed", "known", "failed"
        )?;
        rows.iter()
            .try_for_each(|((_, title), [agreed, known, failed])| {
                writeln!(out, "{title:<42}{agreed:>7}{known:>7}{failed:>7}")
            })
    }
}

//! Builds a random program with two compilers, alone and mixed, and shrinks it where they differ.
//!
//! There is no recorded output. The first build is the reference, and the others must print what it
//! prints.

use anyhow::Result;

use super::difference::Difference;
use super::disputes::Dispute;
use super::draft::Draft;
use super::reference_first;
use crate::fault::Stage;
use crate::outcome::{Comparison, Finding, Levels, Outcome};
use crate::{Build, Compiler, Level, Workbench};

/// The most programs that are built to shrink a failure, and to shrink a known disagreement.
const ATTEMPTS: [usize; 2] = [300, 40];
/// The most faults of a reference compiler's own that are cut out of one program.
const OWN_FAULTS: usize = 3;

struct Trial<'a> {
    comparison: &'a Comparison,
    compilers: [&'a Compiler; 2],
    builds: Vec<Build<'a>>,
}

/// A program, and the first of its builds that goes wrong.
#[derive(Clone)]
struct Witness {
    draft: Draft,
    build: usize,
    difference: Box<Difference>,
    /// What the reference printed.
    expected: String,
}

/// The levels of the reference and of the other compiler. An optimising g++ takes several times as
/// long as all the rest, so few seeds have one.
fn levels_of(seed: u64) -> [Level; 2] {
    match seed % 8 {
        4 => [Level::O1, Level::O1],
        1 | 3 | 5 | 7 => [Level::O0, Level::O1],
        _ => [Level::O0, Level::O0],
    }
}

pub fn judge(mut draft: Draft, seed: u64, comparison: &Comparison) -> Result<Outcome> {
    let (trial, mut outcome) = (Trial::new(seed, comparison), Outcome::default());
    let all: Vec<usize> = (0..trial.builds.len()).collect();
    while let Some(witness) = trial.examine(&draft, &all)? {
        if let Some(reason) = trial.own_fault(&witness)? {
            // The rest of the program can still be compared.
            let witness = trial.shrink(witness, ATTEMPTS[1])?;
            let is_cut = draft.remove_cause(&witness.draft);
            outcome.findings.push(witness.finding(Some(reason)));
            if is_cut && outcome.findings.len() < OWN_FAULTS {
                continue;
            }
            outcome
                .notes
                .push("the rest of the program was not compared".into());
            break;
        }
        let applies = |dispute: Dispute| trial.is_exposed_to(dispute, &witness);
        if !draft.remove_disputed(applies) {
            outcome
                .findings
                .push(trial.shrink(witness, ATTEMPTS[0])?.finding(None));
            break;
        }
        // The difference is a known one only if it goes with the disputed features.
        if trial.examine(&draft, &[0, witness.build])?.is_none() {
            let witness = trial.shrink(witness, ATTEMPTS[1])?;
            let mut disputes = witness.draft.disputes();
            disputes.retain(|&dispute| trial.is_exposed_to(dispute, &witness));
            let reason = Dispute::explain(disputes, trial.compilers);
            outcome.findings.push(witness.finding(reason));
        }
    }
    Ok(outcome)
}

impl<'a> Trial<'a> {
    fn new(seed: u64, comparison: &'a Comparison) -> Self {
        let compilers @ [a, b] = reference_first(&comparison.compilers);
        let rounds = match comparison.levels {
            Levels::BySeed => vec![levels_of(seed)],
            Levels::Both => Level::ALL.map(|level| [level; 2]).into(),
        };
        let builds = |[first, second]: [Level; 2]| {
            let mixed = |halves, levels| Build { halves, levels };
            [
                Build::alone(a, first),
                Build::alone(b, second),
                mixed([a, b], [first, second]),
                mixed([b, a], [second, first]),
            ]
        };
        Self {
            comparison,
            compilers,
            builds: rounds.into_iter().flat_map(builds).collect(),
        }
    }

    fn with_bench<T>(&self, draft: &Draft, work: impl FnOnce(&mut Workbench) -> T) -> Result<T> {
        let folder = tempfile::tempdir()?;
        let program = draft.save(folder.path())?;
        Ok(work(&mut Workbench::with_patience(
            &program,
            self.comparison.patience,
        )?))
    }

    /// Tries the builds with these indices. The first is the reference for the others.
    fn examine(&self, draft: &Draft, builds: &[usize]) -> Result<Option<Witness>> {
        self.with_bench(draft, |bench| {
            let mut expected: Option<String> = None;
            for &index in builds {
                let build = self.builds[index];
                let reference = expected.as_deref().map(|text| (self.builds[0], text));
                match Difference::find(build, bench.run(build), reference) {
                    Ok(printed) => expected = Some(printed),
                    Err(difference) => {
                        return Some(Witness {
                            draft: draft.clone(),
                            build: index,
                            difference,
                            expected: expected.unwrap_or_default(),
                        });
                    }
                }
            }
            None
        })
    }

    /// The compiler of a build that is not mixed, and then the other one.
    fn culprit_first(&self, witness: &Witness) -> [&'a Compiler; 2] {
        let [a, b] = self.compilers;
        if self.builds[witness.build].halves[0] == a {
            [a, b]
        } else {
            [b, a]
        }
    }

    /// Whether a compiler's rejection is not simply that of an invalid program.
    fn is_valid(&self, witness: &Witness) -> Result<bool> {
        let [_, other] = self.culprit_first(witness);
        if witness.build > 0 || witness.difference.fault.stage != Stage::Compile {
            return Ok(true);
        }
        self.with_bench(&witness.draft, |bench| {
            (0..2).all(|half| bench.compile(other, Level::O0, half).is_ok())
        })
    }

    /// Says so if g++ or Clang goes wrong with no help from the compiler that it is compared with.
    fn own_fault(&self, witness: &Witness) -> Result<Option<String>> {
        let [culprit, other] = self.culprit_first(witness);
        let is_own = witness.difference.is_own && culprit.is_reference_for(other);
        let reason =
            || format!("{culprit} fails on its own here, which says nothing about {other}.");
        Ok((is_own && self.is_valid(witness)?).then(reason))
    }

    fn is_exposed_to(&self, dispute: Dispute, witness: &Witness) -> bool {
        let build = self.builds[witness.build];
        let is_optimised = |half: usize| {
            build.halves[half].family() == crate::Family::Clang && build.levels[half] != Level::O0
        };
        let needs_optimiser = matches!(dispute, Dispute::OptimisingClang(_));
        dispute.divides(self.compilers)
            && (!needs_optimiser || build.is_mixed() && (0..2).any(is_optimised))
    }

    /// The smallest program found whose same build goes wrong in the same way.
    fn shrink(&self, mut witness: Witness, attempts: usize) -> Result<Witness> {
        // Each attempt on a program that hangs would take the whole time allowed.
        if witness.difference.fault.timed_out {
            return Ok(witness);
        }
        let kind = |it: &Witness| (it.build, it.difference.fault.stage, it.difference.is_own);
        let (wanted, subject) = (kind(&witness), witness.difference.subject.clone());
        let mut builds = vec![0, witness.build];
        builds.dedup();
        witness
            .draft
            .clone()
            .shrink(subject.as_deref(), attempts, |smaller| {
                match self.examine(smaller, &builds)? {
                    Some(found) if kind(&found) == wanted && self.is_valid(&found)? => {
                        witness = found
                    }
                    _ => return Ok(false),
                }
                Ok(true)
            })?;
        Ok(witness)
    }
}

impl Witness {
    fn finding(self, known: Option<String>) -> Finding {
        let mut files = self.draft.files();
        files.push(("expected.stdout".into(), self.expected));
        Finding {
            log: self.difference.fault.log(),
            summary: self.difference.summary,
            known,
            files,
            saved: None,
        }
    }
}

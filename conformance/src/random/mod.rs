//! Seeded random programs in two halves, which print what they observe of the ABI.
//!
//! There is no recorded output: compilers are compared with one another. So each generator stays
//! clear of the known disagreements between g++ and Clang, which have fixtures of their own.

mod classes;
mod cleanups;
mod draft;
mod hierarchies;
mod inheritance;
mod signatures;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::conform::{self, Verdict};
use crate::{Build, Compiler, Family, Fault, Level, Stage, Workbench};
use draft::Draft;

/// A kind of random program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generator {
    /// Class hierarchies: layout, virtual tables, construction, RTTI and member pointers.
    Hierarchies,
    /// Function signatures: x86-64 argument classes.
    Signatures,
    /// Nested scopes, jumps and handlers, with a throw at every possible moment.
    Cleanups,
}

impl Generator {
    /// Every generator.
    pub const ALL: [Self; 3] = [Self::Hierarchies, Self::Signatures, Self::Cleanups];

    /// Its name in the names of cases.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hierarchies => "hierarchies",
            Self::Signatures => "signatures",
            Self::Cleanups => "cleanups",
        }
    }

    fn draft(self, seed: u64) -> Draft {
        let mut draft = Draft::new(seed);
        match self {
            Self::Hierarchies => hierarchies::generate(&mut draft),
            Self::Signatures => signatures::generate(&mut draft),
            Self::Cleanups => cleanups::generate(&mut draft),
        }
        draft
    }

    /// The one known disagreement that hierarchies with virtual bases cannot avoid.
    fn excuse(self, build: Build, fault: &Fault) -> Option<&'static str> {
        let [a, b] = build.halves.map(|half| half.family() == Family::Clang);
        let exposed = self == Self::Hierarchies && a != b && build.level != Level::O0;
        (exposed && fault.stage != Stage::Compile).then_some(
            "An optimising Clang drops VTTs and folds loads from them, \
             which is only safe with its own construction vtables.",
        )
    }

    /// Builds one seed's program in every mixture of two compilers. A failing one is shrunk and
    /// saved under `save_to`, as a folder that can be moved into `fixtures/`.
    ///
    /// The reference is the first compiler at `-O0`, or the second if the first is cxxlift.
    pub fn judge(self, seed: u64, compilers: &[Compiler; 2], save_to: &Path) -> Result<Verdict> {
        let reference = &compilers[usize::from(compilers[0].family() == Family::Cxxlift)];
        let reference = Build::alone(reference, Level::O0);
        let mut draft = self.draft(seed);
        let scratch = tempfile::tempdir()?;
        let program = draft.save(scratch.path())?;
        let mut bench = Workbench::new(&program)?;
        let builds = conform::builds(&program, compilers);
        let folder = save_to.join(format!("{}_{seed}", self.name()));
        let saved = || format!("saved in {}", folder.display());

        let mut expected = match bench.run(reference) {
            Ok(expected) => expected,
            Err(fault) => {
                draft.save(&folder)?;
                return Ok(Verdict::Failed(format!(
                    "{reference}: {fault}\n  {}",
                    saved()
                )));
            }
        };
        let excuse = |build, fault: &Fault| self.excuse(build, fault);
        let (build, mut fault) = match conform::try_builds(&mut bench, &builds, &expected, excuse) {
            Ok(verdict) => return Ok(verdict),
            Err(failure) => failure,
        };

        eprintln!(
            "shrinking random/{}/{seed}, which fails with {build}",
            self.name()
        );
        draft.shrink(|smaller| {
            let mut bench = Workbench::new(&smaller.save(scratch.path())?)?;
            let Ok(wanted) = bench.run(reference) else {
                return Ok(false);
            };
            let Some(found) = bench
                .check(build, &wanted)
                .err()
                .filter(|f| f.stage == fault.stage)
            else {
                return Ok(false);
            };
            (expected, fault) = (wanted, found);
            Ok(true)
        })?;
        draft.save(&folder).with_context(saved)?;
        fs::write(folder.join("expected.stdout"), expected)?;
        Ok(Verdict::Failed(format!(
            "{build}: {fault}\n  shrunk and {}",
            saved()
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_program() {
        for generator in Generator::ALL {
            assert_eq!(generator.draft(7).render(), generator.draft(7).render());
            assert_ne!(generator.draft(7).render(), generator.draft(8).render());
        }
    }
}

//! Seeded random programs, on which two compilers are compared with one another.

mod cleanups;
mod difference;
mod disputes;
mod draft;
mod hierarchies;
mod names;
mod signatures;
mod trial;

use std::path::Path;

use anyhow::{Result, bail};

use crate::Compiler;
use crate::outcome::{Comparison, Levels, Outcome};
use crate::process::PATIENCE;
use draft::Draft;

/// A kind of random program.
#[derive(Clone, Copy, Debug)]
pub struct Generator {
    name: &'static str,
    method: Method,
}

/// How the compilers are compared.
#[derive(Clone, Copy, Debug)]
enum Method {
    /// By what a program in two halves prints, which this function writes.
    Running(fn(&mut Draft)),
    /// By the symbols in their objects.
    Symbols,
}

impl Generator {
    /// Every generator.
    pub const ALL: [Self; 4] = [
        Self::new("cleanups", Method::Running(cleanups::generate)),
        Self::new("hierarchies", Method::Running(hierarchies::generate)),
        Self::new("names", Method::Symbols),
        Self::new("signatures", Method::Running(signatures::generate)),
    ];

    const fn new(name: &'static str, method: Method) -> Self {
        Self { name, method }
    }

    /// Its name in the names of cases.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Demands that two compilers agree on a seed at both levels, with no excuse. A program on
    /// which they do not is shrunk, and saved under `save_to`.
    pub fn check(self, seed: u64, compilers: [Compiler; 2], save_to: &Path) -> Result<()> {
        let comparison = Comparison {
            compilers,
            levels: Levels::Both,
            patience: PATIENCE,
            save_to: save_to.into(),
        };
        match self.judge(seed, &comparison)?.findings.first() {
            Some(finding) => bail!("{finding}"),
            None => Ok(()),
        }
    }

    pub(crate) fn judge(self, seed: u64, comparison: &Comparison) -> Result<Outcome> {
        let mut outcome = match self.method {
            Method::Running(generate) => {
                trial::judge(Draft::new(seed, generate), seed, comparison)?
            }
            Method::Symbols => names::judge(seed, comparison)?,
        };
        outcome.save(comparison, &format!("{}_{seed}", self.name))?;
        Ok(outcome)
    }
}

/// The compiler that the other is measured against, and then that other.
fn reference_first([a, b]: &[Compiler; 2]) -> [&Compiler; 2] {
    match b.is_reference_for(a) && !a.is_reference_for(b) {
        true => [b, a],
        false => [a, b],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_always_gives_the_same_program() {
        for generator in Generator::ALL {
            let text = |seed| match generator.method {
                Method::Running(generate) => Draft::new(seed, generate).files(),
                Method::Symbols => names::files(seed),
            };
            assert_eq!(text(7), text(7));
            assert_ne!(text(7), text(8));
        }
    }
}

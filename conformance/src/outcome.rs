//! What is asked of two compilers, and what one case shows about them.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::Compiler;

/// The levels of optimisation at which a random program is built.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Levels {
    /// One for each compiler, which changes from seed to seed.
    BySeed,
    /// Both for each compiler.
    Both,
}

/// Two compilers, and the terms on which they are compared.
pub struct Comparison {
    pub compilers: [Compiler; 2],
    pub levels: Levels,
    /// How long a compiler or a program may run.
    pub patience: Duration,
    /// Where shrunk programs are saved.
    pub save_to: PathBuf,
}

/// How one case went. The worse verdict is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Every build did what it should.
    Agreed,
    /// Some did not, each for a reason that is on record.
    Known,
    /// One did not, and nothing explains it.
    Failed,
}

impl Verdict {
    pub const ALL: [Self; 3] = [Self::Agreed, Self::Known, Self::Failed];

    pub fn word(self) -> &'static str {
        match self {
            Self::Agreed => "agreed",
            Self::Known => "known",
            Self::Failed => "failed",
        }
    }
}

/// One thing that went wrong in a case.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    /// Which side differs and in what, on one line.
    pub summary: String,
    /// The reason on record, if there is one.
    pub known: Option<String>,
    /// The command that failed and its messages, or nothing.
    pub log: String,
    /// The name and text of each file of the program that shows it.
    pub files: Vec<(String, String)>,
    /// The folder that holds those files, for a shrunk program.
    pub saved: Option<PathBuf>,
}

/// All that one case showed.
#[derive(Debug, Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// What was left out of the comparison, or of the findings, and why.
    pub notes: Vec<String>,
}

impl Outcome {
    pub fn verdict(&self) -> Verdict {
        let verdict = |finding: &Finding| match finding.known {
            Some(_) => Verdict::Known,
            None => Verdict::Failed,
        };
        (self.findings.iter().map(verdict).max()).unwrap_or(Verdict::Agreed)
    }

    /// Saves the program of each finding, in folders that are named after `stem`.
    pub fn save(&mut self, comparison: &Comparison, stem: &str) -> Result<()> {
        for (index, finding) in self.findings.iter_mut().enumerate() {
            let folder = comparison.save_to.join(match index {
                0 => stem.to_owned(),
                _ => format!("{stem}_{}", index + 1),
            });
            let write = |(name, text): &(String, String)| fs::write(folder.join(name), text);
            fs::create_dir_all(&folder)
                .and_then(|()| finding.files.iter().try_for_each(write))
                .with_context(|| format!("cannot write to '{}'", folder.display()))?;
            finding.saved = Some(folder);
        }
        Ok(())
    }
}

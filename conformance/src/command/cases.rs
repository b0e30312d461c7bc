//! Which cases a run has: those that the command carries or a folder holds, and the seeds.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::options::Options;
use crate::outcome::{Comparison, Outcome};
use crate::{Fixture, Generator, Kind, recorded};

/// The path and the bytes of each file under `cases/`.
const CARRIED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

pub enum Case {
    Recorded(Box<Fixture>),
    Random(Generator, u64),
}

impl Case {
    pub fn name(&self) -> String {
        match self {
            Self::Recorded(fixture) => fixture.name.clone(),
            Self::Random(generator, seed) => format!("random/{}/{seed}", generator.name()),
        }
    }

    pub fn judge(&self, comparison: &Comparison) -> Result<Outcome> {
        match self {
            Self::Recorded(fixture) => recorded::judge(fixture, comparison),
            Self::Random(generator, seed) => generator.judge(*seed, comparison),
        }
    }
}

/// The cases that the options choose. Compilers read files, so the carried ones go into `scratch`.
pub fn choose(options: &Options, scratch: &Path) -> Result<Vec<Case>> {
    let fixtures = match &options.cases {
        Some(folder) => Fixture::all(folder)?,
        None => {
            let folder = scratch.join("cases");
            for (name, bytes) in CARRIED {
                let path = folder.join(name);
                fs::create_dir_all(path.parent().unwrap_or(&folder))?;
                fs::write(path, bytes)?;
            }
            let carried = Fixture::all(folder)?.into_iter();
            carried.filter(|fixture| fixture.is_abi).collect()
        }
    };
    let programs = fixtures.into_iter().filter(|it| it.kind == Kind::Program);
    let mut cases: Vec<_> = programs.map(|it| Case::Recorded(it.into())).collect();
    for generator in Generator::ALL {
        cases.extend((options.seeds.clone()).map(|seed| Case::Random(generator, seed)));
    }

    for filter in &options.filters {
        ensure!(
            cases.iter().any(|case| case.name().contains(filter)),
            "no case has '{filter}' in its name; --list prints the names"
        );
    }
    if !options.filters.is_empty() {
        cases.retain(|case| options.filters.iter().any(|it| case.name().contains(it)));
    }
    for case in &cases {
        if let Case::Recorded(fixture) = case {
            fixture.expected()?;
        }
    }
    Ok(cases)
}

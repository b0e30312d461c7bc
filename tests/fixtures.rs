//! Every case in `fixtures/`, and a few seeds of each random generator, as tests.

use std::path::Path;
use std::process::ExitCode;

use cxxlift_suite::conform::Verdict;
use cxxlift_suite::random::Generator;
use cxxlift_suite::{Compiler, Fixture, Kind};
use libtest_mimic::{Arguments, Failed, Trial};

const SEEDS: [u64; 3] = [1, 2, 3];

fn main() -> anyhow::Result<ExitCode> {
    let mut trials = Vec::new();
    for fixture in Fixture::all()? {
        let (name, reference) = (fixture.name.clone(), fixture.clone());
        if fixture.kind == Kind::Program {
            trials.push(trial(format!("{name}::g++"), move || reference.confirm()));
        }
        trials.push(trial(format!("{name}::cxxlift"), move || {
            fixture.check(&cxxlift())
        }));
    }
    for generator in Generator::ALL {
        for seed in SEEDS {
            let name = format!("random/{}/{seed}", generator.name());
            trials.push(trial(name, move || agrees_with_gcc(generator, seed)));
        }
    }
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn trial(name: String, test: impl FnOnce() -> anyhow::Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || {
        test().map_err(|error| Failed::from(format!("{error:#}")))
    })
}

fn cxxlift() -> Compiler {
    Compiler::cxxlift(env!("CARGO_BIN_EXE_cxxlift"))
}

fn agrees_with_gcc(generator: Generator, seed: u64) -> anyhow::Result<()> {
    let save_to = Path::new(env!("CARGO_TARGET_TMPDIR"));
    match generator.judge(seed, &[cxxlift(), Compiler::gcc()], save_to)? {
        Verdict::Agreed => Ok(()),
        Verdict::Known(detail) | Verdict::Failed(detail) => anyhow::bail!(detail),
    }
}

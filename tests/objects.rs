//! What must hold of every object: each linker takes it, and its bytes never vary.

use anyhow::{Context, Result};
use cxxlift_conform::{Build, Compiler, Fixture, Level, Workbench};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");

/// Between them these need COMDAT groups, exception tables, initialisers and thread-local storage.
const SAMPLES: [&str; 5] = [
    "tour",
    "exceptions/across_files",
    "linkage/one_definition",
    "statics/start_and_exit_order",
    "statics/thread_local_wrappers",
];

fn cxxlift() -> Compiler {
    Compiler::cxxlift(env!("CARGO_BIN_EXE_cxxlift"))
}

fn samples_run_with(flags: &[&str]) -> Result<()> {
    let compiler = flags.iter().fold(cxxlift(), Compiler::with_flag);
    let compiler = compiler.with_flag("-Wl,--fatal-warnings");
    for name in SAMPLES {
        let fixture = Fixture::named(FIXTURES, name)?;
        let mut bench = Workbench::new(&fixture.program)?;
        for level in Level::ALL {
            let checked = bench.check(Build::alone(&compiler, level), &fixture.expected()?);
            checked.with_context(|| format!("{name} at {level}"))?;
        }
    }
    Ok(())
}

#[test]
fn bfd_links_them() -> Result<()> {
    samples_run_with(&["-fuse-ld=bfd"])
}

#[test]
fn gold_links_them() -> Result<()> {
    samples_run_with(&["-fuse-ld=gold"])
}

#[test]
fn lld_links_them() -> Result<()> {
    // Debian keeps the unversioned name `ld.lld` off the path.
    samples_run_with(&["-fuse-ld=lld", "-B/usr/lib/llvm-22/bin"])
}

#[test]
fn mold_links_them() -> Result<()> {
    samples_run_with(&["-fuse-ld=mold"])
}

#[test]
fn they_link_statically() -> Result<()> {
    samples_run_with(&["-static"])
}

#[test]
fn they_survive_section_garbage_collection() -> Result<()> {
    samples_run_with(&[
        "-ffunction-sections",
        "-fdata-sections",
        "-Wl,--gc-sections",
        "-no-pie",
    ])
}

#[test]
fn bytes_are_the_same_for_any_number_of_jobs() -> Result<()> {
    let mut bench = Workbench::new(&Fixture::named(FIXTURES, "programs/containers")?.program)?;
    for level in Level::ALL {
        let mut object = |jobs: u32| -> Result<Vec<u8>> {
            let compiler = cxxlift().with_flag(format!("--jobs={jobs}"));
            Ok(std::fs::read(bench.compile(&compiler, level, 0)?)?)
        };
        let serial = object(1)?;
        for jobs in [2, 7] {
            assert!(
                object(jobs)? == serial,
                "--jobs={jobs} changes the object at {level}"
            );
        }
    }
    Ok(())
}

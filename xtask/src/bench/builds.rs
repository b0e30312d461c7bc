//! The CPU time of whole builds and of rebuilds, with the header cache as it is by default.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use cxxlift_conform::Compiler;
use tempfile::TempDir;

use super::measure::cost;
use super::{print_heading, print_row, projects};

const STEPS: [&str; 5] = [
    "First clean build, empty cache",
    "Clean build of another project",
    "A file after its first edit",
    "A file after a later edit",
    "All files after a header's edit",
];

/// Every so many sources are edited.
const EDITED: usize = 5;

/// The seconds of Clang alone, of cxxlift, of Clang with one precompiled header of the standard headers,
/// and of Clang on one file that includes all the sources.
type Seconds = [f64; 4];

struct Build<'a> {
    cxxlift: &'a Compiler,
    clang: &'a Compiler,
    cache: &'a Path,
    folder: TempDir,
    seed: u64,
    sources: Vec<PathBuf>,
}

impl Build<'_> {
    fn compile(&self, compiler: &Compiler, source: &Path, more: &[&str]) -> Result<f64> {
        let mut command = compiler.command();
        command
            .env_remove("CXXLIFT_HEADER_CACHE")
            .env("XDG_CACHE_HOME", self.cache);
        command.current_dir(&self.folder).args(["-std=c++20", "-c"]);
        Ok(cost(
            command
                .arg(format!("-DPROJECT_{}", self.seed))
                .args(more)
                .arg(source),
        )?
        .0)
    }

    /// The seconds that each way takes to bring these sources up to date. The ways take turns.
    fn update(&self, sources: &[PathBuf]) -> Result<Seconds> {
        let mut seconds = [0.0; 4];
        for source in sources {
            seconds[0] += self.compile(self.clang, source, &[])?;
            seconds[1] += self.compile(self.cxxlift, source, &[])?;
            seconds[2] += self.compile(self.clang, source, &["-include-pch", "all.pch"])?;
        }
        seconds[3] = self.compile(self.clang, Path::new("unity.cc"), &[])?;
        Ok(seconds)
    }

    fn clean(&self) -> Result<Seconds> {
        let all = self
            .sources
            .iter()
            .map(|it| format!("#include \"{}\"\n", it.display()));
        fs::write(self.folder.path().join("unity.cc"), all.collect::<String>())?;
        fs::write(
            self.folder.path().join("all.hpp"),
            projects::standard_headers(),
        )?;
        let flags = ["-fpch-instantiate-templates", "-o", "all.pch"];
        let precompiling = self.compile(self.clang, Path::new("all.hpp"), &flags)?;
        let mut seconds = self.update(&self.sources)?;
        seconds[2] += precompiling;
        Ok(seconds)
    }

    /// Edits some sources, one at a time.
    fn edit(&self, round: usize) -> Result<Seconds> {
        let edited: Vec<PathBuf> = self.sources.iter().step_by(EDITED).cloned().collect();
        for (index, source) in edited.iter().enumerate() {
            append(source, &format!("int edit_{round}_{index};\n"))?;
        }
        let mut seconds = self.update(&edited)?;
        seconds[3] *= edited.len() as f64;
        Ok(seconds)
    }
}

fn append(path: &Path, text: &str) -> Result<()> {
    Ok(File::options()
        .append(true)
        .open(path)?
        .write_all(text.as_bytes())?)
}

/// Prints a table of ratios to the time of `clang` alone.
pub fn run(cxxlift: &Compiler, clang: &Compiler) -> Result<()> {
    let cache = tempfile::tempdir()?;
    let project = |seed: u64| -> Result<Build<'_>> {
        let folder = tempfile::tempdir()?;
        let sources = projects::write(seed, folder.path())?;
        Ok(Build {
            cxxlift,
            clang,
            cache: cache.path(),
            folder,
            seed,
            sources,
        })
    };
    eprintln!("builds");
    let (first, second) = (project(1)?, project(2)?);
    let mut rows = vec![
        first.clean()?,
        second.clean()?,
        second.edit(0)?,
        second.edit(1)?,
    ];
    append(
        &second.folder.path().join(projects::COMMON_HEADER),
        "extern int edited;\n",
    )?;
    rows.push(second.update(&second.sources)?);

    let columns = [
        format!("`{cxxlift}`"),
        "Clang, precompiled header".into(),
        "Clang, unity build".into(),
    ];
    print_heading(&format!("Against `{clang}`"), &columns);
    for (step, [plain, others @ ..]) in STEPS.into_iter().zip(rows) {
        print_row(
            step,
            &others.map(|seconds| format!("{:.2}", seconds / plain)),
        );
    }
    Ok(())
}

//! The command line.

use std::ffi::OsString;
use std::num::{NonZeroU32, NonZeroUsize};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lexopt::{Arg, Parser, ValueExt};

use crate::outcome::Levels;
use crate::process::PATIENCE;

const MAX_SEEDS: u64 = 100_000;

const HELP: &str = "\
Tests whether two C++ compilers agree on the Itanium C++ ABI.

Usage: cxxlift-conform --cxx COMMAND --cxx COMMAND [OPTION...]

  --cxx COMMAND      A compiler that takes g++'s flags, with any flags of its own. Give two.
                     Words are split and quoted as in a shell
  --only TEXT        Only the cases with TEXT in their names, such as layout/ or random/names.
                     May be repeated
  --seeds N|N-M      The seeds for each random generator (default 1-5)
  --both-levels      Build each random program at -O0 and -O1, instead of at the levels that
                     its seed chooses
  --cases FOLDER     Take the fixed cases from FOLDER, instead of the built-in ones
  --list             Print the names of the cases, and run nothing
  --out FOLDER       Where reports and shrunk programs go (default conform-report)
  --html FILE        The page (default index.html in that folder)
  --junit FILE       The JUnit XML (default junit.xml in that folder)
  -j, --jobs N       Run N cases at once (default: one for each core)
  --timeout SECONDS  Stop a compiler or a program after this long (default 300)
  -h, --help         Print this
  -V, --version      Print the version

Progress goes to standard error, and the findings and a table to standard output.
The exit status is 0 if every disagreement is a known one, 1 if a case failed, and 2 if the
suite could not run.

Example: cxxlift-conform --cxx g++ --cxx clang++
";

/// What the user asks for.
pub enum Request {
    Print(&'static str),
    List(Options),
    Run(Options),
}

pub struct Options {
    pub commands: Vec<OsString>,
    pub filters: Vec<String>,
    pub seeds: RangeInclusive<u64>,
    pub levels: Levels,
    pub cases: Option<PathBuf>,
    pub out: PathBuf,
    pub html: Option<PathBuf>,
    pub junit: Option<PathBuf>,
    pub jobs: Option<NonZeroUsize>,
    pub patience: Duration,
}

pub fn parse(mut parser: Parser) -> Result<Request> {
    let mut request: fn(Options) -> Request = Request::Run;
    let mut options = Options {
        commands: Vec::new(),
        filters: Vec::new(),
        seeds: 1..=5,
        levels: Levels::BySeed,
        cases: None,
        out: "conform-report".into(),
        html: None,
        junit: None,
        jobs: None,
        patience: PATIENCE,
    };
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("cxx") => options.commands.push(parser.value()?),
            Arg::Long("only") => options.filters.push(parser.value()?.string()?),
            Arg::Long("seeds") => options.seeds = seeds(&parser.value()?.string()?)?,
            Arg::Long("both-levels") => options.levels = Levels::Both,
            Arg::Long("cases") => options.cases = Some(parser.value()?.into()),
            Arg::Long("list") => request = Request::List,
            Arg::Long("out") => options.out = parser.value()?.into(),
            Arg::Long("html") => options.html = Some(parser.value()?.into()),
            Arg::Long("junit") => options.junit = Some(parser.value()?.into()),
            Arg::Long("jobs") | Arg::Short('j') => {
                let jobs = parser.value()?.parse();
                options.jobs = Some(jobs.context("--jobs needs a number above 0")?);
            }
            Arg::Long("timeout") => {
                let seconds = parser.value()?.parse::<NonZeroU32>();
                let seconds =
                    seconds.context("--timeout needs a whole number of seconds above 0")?;
                options.patience = Duration::from_secs(seconds.get().into());
            }
            Arg::Long("help") | Arg::Short('h') => return Ok(Request::Print(HELP)),
            Arg::Long("version") | Arg::Short('V') => {
                let version = concat!("cxxlift-conform ", env!("CARGO_PKG_VERSION"), "\n");
                return Ok(Request::Print(version));
            }
            _ => bail!("{}; --help lists the options", argument.unexpected()),
        }
    }
    Ok(request(options))
}

fn seeds(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (Ok(first), Ok(last)) = (first.parse::<u64>(), last.parse::<u64>()) else {
        bail!("--seeds needs a number or a range such as 1-100, not '{text}'");
    };
    ensure!(first <= last, "--seeds {text}: the first is after the last");
    ensure!(
        last - first < MAX_SEEDS,
        "--seeds {text}: one run takes at most {MAX_SEEDS} seeds"
    );
    Ok(first..=last)
}

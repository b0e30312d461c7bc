//! The project's chores, run as `cargo xtask CHORE`.

mod bench;
mod packages;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use cxxlift_conform::{Compiler, Fixture};
use lexopt::{Arg, Parser, ValueExt};

use bench::{Contender, Headers, Program};
use packages::Purpose;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures");

const USAGE: &str = "\
Usage: cargo xtask CHORE

  run FILE [FLAG...]     Build cxxlift; compile FILE with it (-O1 -std=c++20, then the flags); run it
  test [ARGUMENT...]     Run the tests; the arguments go to `cargo test`
  bless [TEXT]           Record the expected output of the fixtures with TEXT in their names
  bless-passes           Record the expected IR in the tests of the optimiser's passes
  conform --cxx A --cxx B
                         Run the conformance suite on two compilers, each a command with any flags.
                         The name `cxxlift` means the one in this checkout
      --seeds N|N-M      Seeds for each random generator (default 1-5)
      --only TEXT        Only the cases with TEXT in their names
      --help             The other options of cxxlift-conform. Here it runs all of fixtures/, builds
                         random programs at both levels, and writes to target/conform
  bench                  Time a release build beside Clang and g++, on fixtures/programs, on
                         two large files and on the builds of two generated projects
      --cxx COMMAND      Measure this beside Clang instead; may be repeated
      --only TEXT        Only the programs with TEXT in their names, or `builds`, `sanitizers` or `pieces`
      --rounds N         Take the least of N rounds (default 3)
  bench-jit              Time a small function from its definition to its first call, beside clang-repl
  setup                  Only install the Debian packages that the tests need

`run` and `test` install missing Debian packages, after saying which.";

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let chore = arguments.next().unwrap_or_default();
    let outcome = match chore.to_str().unwrap_or_default() {
        "run" => run(arguments.collect()),
        "test" => test(arguments.collect()),
        "bless" => bless(&arguments.next().unwrap_or_default().to_string_lossy()),
        "bless-passes" => bless_passes(),
        "conform" => conform(Parser::from_args(arguments)),
        "bench" => bench(Parser::from_args(arguments)),
        "bench-jit" => bench_jit(Parser::from_args(arguments)),
        "setup" => packages::install(Purpose::Test),
        "help" | "--help" | "-h" => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(anyhow::anyhow!("expected a chore\n\n{USAGE}")),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Vec<OsString>) -> Result<()> {
    ensure!(
        !arguments.is_empty(),
        "`run` needs a C++ file, such as fixtures/tour.cpp"
    );
    let scratch = tempfile::tempdir()?;
    let program = scratch.path().join("program");
    let mut compile = Command::new(build_cxxlift(Profile::Debug)?);
    succeed(
        compile
            .args(["-O1", "-std=c++20"])
            .args(arguments)
            .arg("-o")
            .arg(&program),
    )?;
    succeed(&mut Command::new(program))
}

fn test(arguments: Vec<OsString>) -> Result<()> {
    packages::install(Purpose::Test)?;
    succeed(
        cargo()
            .args(["test", "--workspace", "--no-fail-fast"])
            .args(arguments),
    )
}

/// The fixtures under `folder` with `filter` in their names.
fn fixtures(folder: &str, filter: &str) -> Result<Vec<Fixture>> {
    let mut fixtures = Fixture::all(FIXTURES)?;
    fixtures.retain(|fixture| fixture.name.starts_with(folder) && fixture.name.contains(filter));
    ensure!(
        !fixtures.is_empty(),
        "no fixture has '{filter}' in its name"
    );
    Ok(fixtures)
}

fn bless(filter: &str) -> Result<()> {
    for fixture in fixtures("", filter)? {
        if fixture
            .bless(|| build_cxxlift(Profile::Debug).map(Compiler::cxxlift))
            .context(fixture.name.clone())?
        {
            println!("updated {}", fixture.name);
        }
    }
    Ok(())
}

fn bless_passes() -> Result<()> {
    let test = ["test", "--package", "cxxlift-optimise", "--test", "passes"];
    succeed(cargo().args(test).env("CXXLIFT_BLESS", "1"))
}

fn conform(mut parser: Parser) -> Result<()> {
    let out = target_folder()?.join("conform");
    let defaults = ["--both-levels", "--cases", FIXTURES, "--out"];
    let mut arguments: Vec<OsString> = defaults.map(Into::into).into();
    arguments.push(out.into());
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("cxx") => {
                let command = with_our_cxxlift(&parser.value()?.string()?, Profile::Debug)?;
                arguments.extend(["--cxx".into(), command.into()]);
            }
            Arg::Long(name) => {
                arguments.push(format!("--{name}").into());
                arguments.extend(parser.optional_value());
            }
            Arg::Short(letter) => {
                arguments.push(format!("-{letter}").into());
                arguments.extend(parser.optional_value());
            }
            Arg::Value(value) => arguments.push(value),
        }
    }
    let passed = cxxlift_conform::command(arguments) == ExitCode::SUCCESS;
    ensure!(passed, "the conformance suite did not pass");
    Ok(())
}

fn bench(mut parser: Parser) -> Result<()> {
    let (mut commands, mut filter, mut rounds) = (Vec::new(), String::new(), 3);
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("cxx") => commands.push(parser.value()?.string()?),
            Arg::Long("only") => filter = parser.value()?.string()?,
            Arg::Long("rounds") => rounds = parser.value()?.parse::<NonZeroU32>()?.get(),
            _ => bail!("{}\n\n{USAGE}", argument.unexpected()),
        }
    }
    packages::install(Purpose::Test)?;
    if commands.is_empty() && matches!(&*filter, "" | "builds") {
        let cxxlift = Compiler::identify(with_our_cxxlift("cxxlift -O2", Profile::Release)?)?;
        bench::builds::run(&cxxlift, &Compiler::identify(bench::BASELINES[0])?)?;
        if !filter.is_empty() {
            return Ok(());
        }
    }
    let fixtures = fixtures("programs/", "")?;
    let mut programs: Vec<Program> =
        (fixtures.iter().map(Program::from_fixture)).collect::<Result<_>>()?;
    programs.extend(bench::large_files());
    if commands.is_empty() && matches!(&*filter, "" | "sanitizers") {
        bench::run_sanitized(&contenders(&bench::SANITIZED)?, &programs, rounds)?;
        if !filter.is_empty() {
            return Ok(());
        }
    }
    if commands.is_empty() && matches!(&*filter, "" | "pieces") {
        bench::pieces::run(&contenders(&bench::pieces::CONTENDERS)?, rounds)?;
        if !filter.is_empty() {
            return Ok(());
        }
    }
    programs.retain(|program| program.name.contains(&filter));
    ensure!(
        !programs.is_empty(),
        "no program has '{filter}' in its name"
    );
    let parsed = |command| (command, Headers::Parsed);
    let mut chosen: Vec<(&str, Headers)> = bench::BASELINES.map(parsed).into();
    chosen.extend(commands.iter().map(|command| parsed(command)));
    if commands.is_empty() {
        chosen.extend(bench::CONTENDERS);
    }
    bench::run(&contenders(&chosen)?, &programs, rounds)
}

fn contenders(commands: &[(&str, Headers)]) -> Result<Vec<Contender>> {
    let identify = |&(command, headers): &(&str, Headers)| {
        let compiler = Compiler::identify(with_our_cxxlift(command, Profile::Release)?)?;
        Ok(Contender { compiler, headers })
    };
    commands.iter().map(identify).collect()
}

fn bench_jit(mut parser: Parser) -> Result<()> {
    const ROUNDS: u32 = 5;
    if let Some(argument) = parser.next()? {
        bail!("{}\n\n{USAGE}", argument.unexpected());
    }
    packages::install(Purpose::Test)?;
    let example = ["--package", "cxxlift-jit", "--example", "latency"];
    succeed(cargo().args(["build", "--release"]).args(example))?;
    bench::jit::run(&target_folder()?.join("release/examples/latency"), ROUNDS)
}

/// `command`, in which a first word of `cxxlift` means the one in this checkout, newly built.
fn with_our_cxxlift(command: &str, profile: Profile) -> Result<String> {
    if command.split_whitespace().next() != Some("cxxlift") {
        return Ok(command.into());
    }
    let path = build_cxxlift(profile)?.display().to_string();
    Ok(command.replacen("cxxlift", &shlex::try_quote(&path)?, 1))
}

#[derive(Clone, Copy)]
enum Profile {
    /// What the tests use, so that Cranelift is compiled once for them and for `run`.
    Debug,
    Release,
}

fn build_cxxlift(profile: Profile) -> Result<PathBuf> {
    packages::install(Purpose::Build)?;
    let (name, folder) = match profile {
        Profile::Debug => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    succeed(cargo().args([
        "build",
        "--workspace",
        "--bin",
        "cxxlift",
        "--bin",
        "cxxlift-cc",
        "--bin",
        "cxxlift-llvm-ar",
        "--bin",
        "cxxlift-llvm-ranlib",
        "--profile",
        name,
    ]))?;
    Ok(target_folder()?.join(folder).join("cxxlift"))
}

/// `target`, wherever cargo has been told to keep it.
fn target_folder() -> Result<PathBuf> {
    let xtask = std::env::current_exe()?;
    Ok(xtask
        .ancestors()
        .nth(2)
        .context("xtask must be run by cargo")?
        .into())
}

fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    // `cargo run` describes xtask in these. Build scripts that watch them would run again.
    let describes_xtask =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(describes_xtask))
    {
        command.env_remove(name);
    }
    command
}

fn succeed(command: &mut Command) -> Result<()> {
    let name = Path::new(command.get_program())
        .file_name()
        .unwrap_or_default()
        .to_owned();
    let status = command
        .status()
        .with_context(|| format!("cannot run {}", name.display()))?;
    ensure!(status.success(), "{} failed ({status})", name.display());
    Ok(())
}

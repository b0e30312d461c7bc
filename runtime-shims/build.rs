//! Compiles `runtime/` into one archive for each format of virtual tables.
//!
//! Cargo's `staticlib` would bundle `core` and `compiler_builtins`, which clash with any other Rust
//! library in a program. So the archive holds only the crate's own object. That object stands alone
//! because optimisation inlines all that it uses of `core`, whatever Cargo's profile is.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

type Result = std::result::Result<(), Box<dyn Error>>;

const RUSTC_FLAGS: &[&str] = &[
    "--edition=2024",
    "--crate-name=cxxlift_shims",
    "--crate-type=lib",
    "--emit=obj",
    "--target=x86_64-unknown-linux-gnu",
    "-Copt-level=3",
    "-Ccodegen-units=1",
    "-Crelocation-model=pic",
    // With `abort`, a C++ exception could not cross a Rust frame.
    "-Cpanic=unwind",
];

fn main() -> Result {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-env-changed=AR");
    let output = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    build(&output.join("absolute"), &[])?;
    build(&output.join("relative"), &["--cfg=relative_vtables"])
}

fn build(folder: &Path, flags: &[&str]) -> Result {
    std::fs::create_dir_all(folder)?;
    let object = folder.join("runtime.o");
    let mut rustc = tool("RUSTC", "rustc");
    rustc.args(RUSTC_FLAGS).args(flags).arg("runtime/lib.rs");
    // A program is fit for control-flow enforcement only if all of its objects are, and rustc has no
    // stable flag for that.
    (rustc.env("RUSTC_BOOTSTRAP", "cxxlift_shims")).arg("-Zcf-protection=full");
    run(rustc.arg("-o").arg(&object))?;
    let archive = folder.join("runtime.a");
    run(tool("AR", "ar").arg("crsD").arg(archive).arg(object))
}

fn tool(variable: &str, default: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| default.into()))
}

fn run(command: &mut Command) -> Result {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{command:?} failed: {status}").into()),
        Err(error) => Err(format!("cannot run {command:?}: {error}").into()),
    }
}

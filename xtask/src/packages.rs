//! Installs the Debian packages that a chore needs and the machine lacks.

use std::process::Command;

use anyhow::{Context, Result};

use crate::succeed;

/// For building cxxlift and linking what it compiles.
const BUILD: &[&str] = &["g++", "libzstd-dev", "zlib1g-dev"];
/// Clang's libraries and headers, unless `LLVM_CONFIG` names others.
const CLANG: &[&str] = &["clang-22", "libclang-22-dev", "llvm-22-dev"];
/// The other compiler, the other linkers, the build tools, a project to build with them, and
/// libraries for the example language.
const TEST: &[&str] = &[
    "clang-22",
    "clang-tools-22",
    "binutils",
    "gdb",
    "gcovr",
    "llvm-22",
    "libclang-rt-22-dev",
    "libc++-22-dev",
    "libc++abi-22-dev",
    "lld-22",
    "mold",
    "make",
    "autoconf",
    "cmake",
    "ninja-build",
    "meson",
    "ccache",
    "distcc",
    "sccache",
    "googletest",
    "libtinyxml2-dev",
    "libyaml-cpp-dev",
    "valgrind",
];

/// What a chore is about to do.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Build,
    Test,
}

/// Installs what is missing, after saying what that is. Off Debian it only names the packages.
pub fn install(purpose: Purpose) -> Result<()> {
    let mut wanted = BUILD.to_vec();
    if std::env::var_os("LLVM_CONFIG").is_none() {
        wanted.extend(CLANG);
    }
    if purpose == Purpose::Test {
        wanted.extend(TEST);
    }
    wanted.sort_unstable();
    wanted.dedup();

    let query = ["--show", "--showformat=${db:Status-Status} ${Package}\n"];
    let Ok(listing) = Command::new("dpkg-query")
        .args(query)
        .args(&wanted)
        .output()
    else {
        eprintln!(
            "This is not Debian; assuming the equivalents of: {}",
            wanted.join(" ")
        );
        return Ok(());
    };
    let listing = String::from_utf8_lossy(&listing.stdout);
    wanted.retain(|name| {
        !listing
            .lines()
            .any(|line| line.strip_prefix("installed ") == Some(name))
    });
    if wanted.is_empty() {
        return Ok(());
    }

    let names = wanted.join(" ");
    eprintln!("Installing missing Debian packages: {names}");
    succeed(apt_get()?.arg("update"))
        .and_then(|()| {
            succeed(
                apt_get()?
                    .args(["install", "--no-install-recommends"])
                    .args(&wanted),
            )
        })
        .with_context(|| format!("cannot install {names}"))
}

fn apt_get() -> Result<Command> {
    let is_root = Command::new("id").arg("-u").output()?.stdout == b"0\n";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args([
        "DEBIAN_FRONTEND=noninteractive",
        "apt-get",
        "--yes",
        "--quiet",
    ]);
    // Standard output belongs to the program that `run` runs.
    command.stdout(std::io::stderr());
    Ok(command)
}

//! Finds Clang 22, compiles the accessors against it and links its front end statically.

use std::path::Path;
use std::process::{Command, exit};

/// The files that hold a `cxx::bridge`. Each names a header of inline accessors in `cpp/`, so that
/// a bridge is one C++ translation unit. They are few because each takes about 15 seconds.
const BRIDGES: &[&str] = &[
    "src/session.rs",
    "src/node.rs",
    "src/assembly.rs",
    "src/extensions.rs",
    "src/body_facts.rs",
    "src/debug_facts.rs",
    "src/options.rs",
    "src/oracle.rs",
    "src/prefix.rs",
    "src/decl/raw.rs",
    "src/naming/raw.rs",
];

/// Clang's archives, each before those that it uses. Its code generator is not among them.
const CLANG_LIBRARIES: &str = "Frontend Driver Options Parse Serialization Sema APINotes \
    AnalysisLifetimeSafety Analysis Edit ASTMatchers AST Lex Basic Support";

const LLVM_COMPONENTS: &str = "frontendopenmp frontendhlsl frontenddriver option profiledata \
    windowsdriver mcparser targetparser support";

const ADVICE: &str = "cxxlift needs Clang 22's libraries. On Debian, run:

    apt-get install g++ clang-22 libclang-22-dev llvm-22-dev libzstd-dev zlib1g-dev

If Clang 22 is installed elsewhere, set LLVM_CONFIG to the path of its llvm-config.";

fn main() {
    if let Err(cause) = build() {
        eprintln!("error: {cause}\n\n{ADVICE}");
        exit(1);
    }
}

fn build() -> Result<(), String> {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-changed=cpp");
    for bridge in BRIDGES {
        println!("cargo::rerun-if-changed={bridge}");
    }

    let version = llvm_config("--version")?;
    if !version.starts_with("22.") {
        return Err(format!("llvm-config reports version {version}"));
    }
    let headers = llvm_config("--includedir")?;
    let libraries = llvm_config("--libdir")?;
    for needed in [
        Path::new(&headers).join("clang/AST/Expr.h"),
        Path::new(&libraries).join("libclangSema.a"),
    ] {
        if !needed.exists() {
            return Err(format!("{} is missing", needed.display()));
        }
    }
    let llvm_libraries = llvm_config(&format!("--link-static --libs {LLVM_COMPONENTS}"))?;
    let binaries = llvm_config("--bindir")?;
    println!("cargo::rustc-env=CXXLIFT_CLANG_PATH={binaries}/clang++");

    cxx_build::bridges(BRIDGES)
        .std("c++17")
        .include("cpp")
        .flags(["-isystem", &headers, "-fno-exceptions"])
        .define("NDEBUG", None)
        .opt_level(1)
        .debug(false)
        .warnings(false)
        .try_compile("cxxlift-clang-accessors")
        .map_err(|error| error.to_string())?;

    // Without `-bundle`, rustc would copy hundreds of megabytes of archives into this crate.
    println!("cargo::rustc-link-search=native={libraries}");
    for library in CLANG_LIBRARIES.split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle=clang{library}");
    }
    for flag in llvm_libraries.split_whitespace() {
        let library = flag.trim_start_matches("-l");
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    for library in ["z", "zstd", "stdc++"] {
        println!("cargo::rustc-link-lib={library}");
    }
    Ok(())
}

fn llvm_config(arguments: &str) -> Result<String, String> {
    let program = std::env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".to_owned());
    let output = Command::new(&program)
        .args(arguments.split_whitespace())
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{program} {arguments} failed: {}", message.trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

//! Finds Clang 22, compiles the accessors against it and links its front end statically.

use std::path::{Path, PathBuf};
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
    "src/hardening.rs",
    "src/layouts.rs",
    "src/listing.rs",
    "src/options.rs",
    "src/promises.rs",
    "src/sanitizers.rs",
    "src/undefined.rs",
    "src/oracle.rs",
    "src/cache.rs",
    "src/dialogue.rs",
    "src/versions.rs",
    "src/decl/raw.rs",
    "src/naming/raw.rs",
];

/// Clang's archives, each before those that it uses. Its code generator is not among them.
const CLANG_LIBRARIES: &str = "Frontend Driver Options Parse Serialization Sema APINotes \
    AnalysisLifetimeSafety Analysis Edit ASTMatchers AST Lex Basic Support";

const LLVM_COMPONENTS: &str = "frontendopenmp frontendhlsl frontenddriver option profiledata \
    windowsdriver mcparser targetparser support";

/// An object of Clang's or LLVM's that is linked in a changed copy.
struct Change {
    archive: &'static str,
    object: &'static str,
    objcopy_arguments: &'static [&'static str],
}

const CHANGES: [Change; 2] = [
    // `cpp/layouts.h` replaces these functions, and calls them by their new names.
    Change {
        archive: "libclangAST.a",
        object: "RecordLayoutBuilder.cpp.o",
        objcopy_arguments: &[
            "--redefine-sym=_ZNK5clang10ASTContext18getASTRecordLayoutEPKNS_10RecordDeclE=cxxlift_clang_layout",
            "--redefine-sym=_ZNK5clang10ASTContext14getFieldOffsetEPKNS_9ValueDeclE=cxxlift_clang_field_offset",
        ],
    },
    // `cpp/tables.cpp` replaces these classes. To use a function that it lacks is a link error.
    Change {
        archive: "libLLVMSupport.a",
        object: "FoldingSet.cpp.o",
        objcopy_arguments: &[
            "--wildcard",
            "--localize-symbol=_ZN4llvm14FoldingSetBase*",
            "--localize-symbol=_ZN4llvm*FoldingSet*IteratorImpl*",
        ],
    },
];

/// The functions of the C library that the header cache replaces.
const ALLOCATOR: &str = "malloc free calloc realloc aligned_alloc posix_memalign";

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

    let copies = CHANGES.iter().map(|it| it.make(&binaries, &libraries));
    let is_release = std::env::var("PROFILE").is_ok_and(|profile| profile == "release");
    cxx_build::bridges(BRIDGES)
        .objects(copies.collect::<Result<Vec<_>, _>>()?)
        .files([
            "cpp/cache/arena.cpp",
            "cpp/precompiled/by_hand.cpp",
            "cpp/tables.cpp",
        ])
        .std("c++17")
        .include("cpp")
        .flags(["-isystem", &headers, "-fno-exceptions"])
        // Layouts, pragmas and the header cache reach into what Clang keeps private.
        .flag("-fno-access-control")
        .define("NDEBUG", None)
        // The linker takes our copies of Clang's inline functions, so their speed is Clang's too.
        .opt_level(if is_release { 2 } else { 1 })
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
    println!(
        "cargo::metadata=cache_link_arguments={}",
        cache_link_arguments()
    );
    Ok(())
}

/// What a program must be linked with to use the header cache: a fixed address, the allocator of
/// `cpp/cache/arena.cpp`, and wrappers around some of Clang's functions.
fn cache_link_arguments() -> String {
    let mut arguments = vec!["-no-pie".to_owned()];
    for name in ALLOCATOR.split_whitespace() {
        arguments.push(format!(
            "-Wl,--undefined=cxxlift_{name},--defsym={name}=cxxlift_{name},--export-dynamic-symbol={name}"
        ));
    }
    let wrappers = concat!(
        include_str!("cpp/cache/observer.h"),
        include_str!("cpp/cache/default_arguments.h")
    );
    let words = wrappers.split(|c: char| !c.is_alphanumeric() && c != '_');
    for symbol in words.filter(|word| word.starts_with("_ZN")) {
        arguments.push(format!("-Wl,--wrap={symbol}"));
    }
    arguments.join(" ")
}

impl Change {
    /// The copy, which the linker meets first and so takes instead.
    fn make(&self, binaries: &str, libraries: &str) -> Result<PathBuf, String> {
        let folder = std::env::var("OUT_DIR").map_err(|error| error.to_string())?;
        let archive = format!("{libraries}/{}", self.archive);
        let extraction = ["x", "--output", &folder, &archive, self.object];
        run(&format!("{binaries}/llvm-ar"), &extraction)?;
        let object = format!("{folder}/{}", self.object);
        let arguments = [self.objcopy_arguments, &[&object]].concat();
        run(&format!("{binaries}/llvm-objcopy"), &arguments)?;
        Ok(object.into())
    }
}

fn llvm_config(arguments: &str) -> Result<String, String> {
    let program = std::env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".to_owned());
    run(&program, &Vec::from_iter(arguments.split_whitespace()))
}

fn run(program: &str, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        let arguments = arguments.join(" ");
        return Err(format!("{program} {arguments} failed: {}", message.trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

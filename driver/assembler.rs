//! Assembly sources: Clang's preprocessor for those that ask for one, then the system's `as`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::compile::{diagnose, invocation};
use crate::failure::{Context, Result, fail};
use crate::request::{Goal, Request};
use crate::source::{Language, Source};
use crate::{cc, interrupt, output};

/// How the names start of the assembler's flags that ask for debug information.
const DEBUGGING: [&str; 3] = ["g", "compress-debug", "nocompress-debug"];

/// Likewise for the others that would change nothing in compiled code if it, too, were assembled.
const ONLY_FOR_ASSEMBLY: [&str; 8] = [
    "64",
    "noexecstack",
    "defsym",
    "I",
    "W",
    "warn",
    "no-warn",
    "fatal-warnings",
];

/// What a command line says to the assembler.
#[derive(Debug, Default)]
pub struct Assembler {
    /// From `-Wa,` and `-Xassembler`.
    pub flags: Vec<OsString>,
    /// From `-I`, for `.include` and `.incbin`.
    pub directories: Vec<OsString>,
}

impl Assembler {
    /// Adds the flags that commas separate in `list`.
    pub fn add_list(&mut self, list: &OsStr) {
        let flags = list.as_bytes().split(|&byte| byte == b',');
        self.flags
            .extend(flags.map(|flag| OsStr::from_bytes(flag).into()));
    }

    /// The flags for the assembly in a C++ file, whose debug information is the compiler's to write.
    pub fn flags_for_cxx(&self) -> impl Iterator<Item = &OsString> {
        self.flags.iter().filter(|flag| !is_among(flag, &DEBUGGING))
    }

    /// A flag that g++ would apply to compiled code as well, such as one that asks for a listing.
    pub fn flag_for_compiled_code(&self) -> Option<&OsString> {
        let mut flags = self.flags_for_cxx();
        flags.find(|flag| flag.as_bytes().starts_with(b"-") && !is_among(flag, &ONLY_FOR_ASSEMBLY))
    }
}

/// Whether a word is a flag whose name, after one dash or two, has one of these starts.
fn is_among(word: &OsStr, starts: &[&str]) -> bool {
    let word = word.to_string_lossy();
    let name = word.trim_start_matches('-');
    name != word && starts.iter().any(|start| name.starts_with(start))
}

/// Takes an assembly source as far as the request's goal. `for_clang` names it as the input.
pub fn compile(
    request: &Request,
    source: &Source,
    mut for_clang: Vec<OsString>,
    destination: &Path,
) -> Result {
    let has_macros = source.language == Language::AssemblyWithMacros;
    let preprocess = |result: &Path| {
        // After a flag for a standard of C++, Clang would define `__cplusplus` even here.
        for_clang.push("-std=gnu17".into());
        let arguments = for_clang
            .into_iter()
            .chain(["-E".into(), "-o".into(), result.into()]);
        diagnose(invocation(request, arguments.collect()).run_frontend_only())
    };
    match request.goal {
        Goal::Preprocess | Goal::Assembly if has_macros => return preprocess(destination),
        // As in g++, a source that is past this step is left alone.
        Goal::Preprocess | Goal::Assembly => return Ok(()),
        Goal::CheckSyntax | Goal::Object | Goal::Link => {}
        Goal::Layout => fail!(
            "'{}' is assembly, and has no classes",
            source.path.display()
        ),
        _ => fail!("'{}' is assembly, and has no IR", source.path.display()),
    }

    let (scratch, _held) = interrupt::scratch_directory()?;
    let text = scratch.join("source.s");
    let input = if has_macros {
        preprocess(&text)?;
        &text
    } else if let Some(clean) = without_byte_order_mark(&source.path) {
        output::write(&text, &clean)?;
        &text
    } else {
        &source.path
    };
    // The assembler's own dependency file names the object as the assembler knows it.
    let flags = &request.assembler.flags;
    if request.goal == Goal::Object && flags.iter().any(|flag| is_among(flag, &["MD"])) {
        return assemble(request, input, destination);
    }
    let object = scratch.join("object.o");
    assemble(request, input, &object)?;
    // A flag such as `--version` makes the assembler stop without an object, and without failing.
    if request.goal == Goal::CheckSyntax || !object.exists() {
        return Ok(());
    }
    let bytes = fs::read(object).context("cannot read the assembler's object")?;
    output::write(destination, &bytes)
}

fn assemble(request: &Request, input: &Path, object: &Path) -> Result {
    let mut arguments: Vec<OsString> = vec!["--64".into()];
    arguments.extend(request.quiet.then(|| "--no-warn".into()));
    let debugging = request.debugging.assembler_flags();
    arguments.extend(debugging.into_iter().map(OsString::from));
    for directory in &request.assembler.directories {
        arguments.extend(["-I".into(), directory.clone()]);
    }
    arguments.extend(request.assembler.flags.iter().cloned());
    arguments.extend(["-o".into(), object.into(), input.into()]);
    cc::run_tool("as", arguments)
}

/// The text of a plain file that starts with such a mark, which the assembler would take for part of
/// a name. A line marker takes its place, so that messages still name the user's file.
fn without_byte_order_mark(path: &Path) -> Option<Vec<u8>> {
    let text = path.is_file().then(|| fs::read(path))?.ok()?;
    let rest = text.strip_prefix("\u{feff}".as_bytes())?;
    let name = path.as_os_str().as_bytes().iter();
    let name: String = name.map(|byte| format!("\\{byte:03o}")).collect();
    Some([format!("# 1 \"{name}\"\n").as_bytes(), rest].concat())
}

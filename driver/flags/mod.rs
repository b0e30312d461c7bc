//! Every flag that the command knows, and what each one means to it.
//!
//! Clang's own table finds a flag's name and value, and sees through its aliases. [`accepted`] and
//! [`unkept`] then give a verdict on each of Clang's names. [`others`] has the flags that only g++ or
//! cxxlift knows. A flag that is in none of them is an error, so none is dropped without a decision.

mod accepted;
mod llvm;
mod others;
#[cfg(test)]
mod tests;
pub mod unkept;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use cxxlift_clang_bridge::{driver_flag, is_x86_processor};

use crate::failure::{Result, fail};
use crate::optimisation::Switch;

/// What a flag asks of the command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// The command acts on it itself.
    Own(Own),
    /// For Clang's preprocessor, parser or Sema, or for the front end to read back from them.
    Frontend,
    /// For `cc`, in order among the objects and libraries.
    Link,
    /// For Clang and for `cc`.
    FrontendAndLink,
    /// The program is right without it, for this reason. Nobody hears of it, so it defines no macro.
    Harmless(&'static str),
    /// Promises something that we do not deliver.
    Unkept(Promise),
    /// A question about the toolchain, which `cc` answers.
    Question,
}

/// The flags that the command acts on itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Own {
    Compile,
    Assembly,
    Preprocess,
    CheckSyntax,
    Emit,
    Class,
    Function,
    Output,
    Language,
    Mode,
    Standard,
    Permissive,
    Level,
    Switch(Switch),
    DebugInfo,
    DwarfVersion,
    FilePrefixMap,
    DebugPrefixMap,
    CompilationDirectory,
    Coverage,
    Jobs,
    Dialect,
    AbiVersion,
    VerifyAbi,
    HeaderCache,
    CacheStatistics,
    CacheClear,
    TimeReport,
    ListPasses,
    DisablePass,
    DumpAfter,
    PassLimit,
    Quiet,
    Verbose,
    Version,
    DumpVersion,
    DumpTarget,
    DumpResources,
    Help,
    ListDependencies,
    RecordDependencies,
    DependencyFile,
    DependencyTarget,
    IncludeDirectory,
    PassToPreprocessor,
    PassToClang,
    PassToAssembler,
    PassListToAssembler,
    PassToLinker,
    Inline,
    FunctionAlignment,
    Hardening,
    Parameter,
    UniqueSymbols,
    NoUniqueSymbols,
    Runtime,
    Sanitizer,
    Overflow,
    RelativeVTables,
    AbsoluteVTables,
    Linker,
    LinkerPath,
    ProgramDirectory,
    CxxLibrary,
    ExperimentalLibrary,
    StaticCxxLibrary,
    NoCxxLibrary,
    NoDefaultLibraries,
    OnlySource,
}

/// Something that a flag promises and cxxlift does not deliver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promise {
    /// The program behaves the same without it, so a warning is enough.
    Warn(&'static str),
    /// The program or the build would be wrong without it.
    Refuse(&'static str),
}

/// Meanings, each with its spellings. In a spelling, `-f[no-]x` is both `-fx` and `-fno-x`.
type Rows<T> = &'static [(T, &'static str)];

/// One flag of a command line.
#[derive(Debug)]
pub struct Flag {
    /// What it asks for.
    pub meaning: Meaning,
    /// Its name without the value. For an alias, the name of what that stands for.
    pub name: String,
    /// Its value, which is empty if it takes none.
    pub value: OsString,
    /// The one or two arguments in which it was written.
    pub words: Vec<OsString>,
}

impl Flag {
    /// Reads the flag that starts at `argument`, and takes its value from `rest` if it is there.
    pub fn read(argument: OsString, rest: &mut impl Iterator<Item = OsString>) -> Result<Self> {
        let bytes = argument.as_bytes();
        let (clang, other) = (driver_flag(bytes), others::look_up(bytes));
        // The spelling that explains more of the argument wins: `-emit-ast` is not `-e mit-ast`.
        let clang = clang.filter(|clang| other.is_none_or(|other| other.length <= clang.length));
        let (name, joined, takes_next) = match (&clang, other) {
            (Some(clang), _) => (clang.name.into(), clang.value.clone(), clang.takes_next),
            (None, Some(other)) => {
                let name = bytes.split_inclusive(|&byte| byte == b'=').next();
                let name = String::from_utf8_lossy(name.unwrap_or(bytes)).into_owned();
                (name, bytes[other.length..].to_vec(), other.takes_next)
            }
            (None, None) => fail!("unknown flag '{}'", argument.display()),
        };
        let mut words = vec![argument];
        let value = match takes_next.then(|| rest.next()) {
            None => OsString::from_vec(joined),
            Some(None) => fail!("'{}' needs a value", words[0].display()),
            Some(Some(next)) => {
                words.push(next.clone());
                next
            }
        };
        let meaning = match clang {
            Some(clang) => verdict(clang.name, clang.group, &value.to_string_lossy()),
            None => other.map(|other| other.meaning),
        };
        let Some(meaning) = meaning else {
            fail!("unknown flag '{}'", words[0].display());
        };
        let flag = Self {
            meaning,
            name,
            value,
            words,
        };
        llvm::judge(flag, rest)
    }

    /// The flag as the user wrote it.
    pub fn text(&self) -> String {
        let text = self.words.join(OsStr::new(" "));
        text.to_string_lossy().into_owned()
    }
}

/// The verdict on one of Clang's flags. The most particular rule wins.
fn verdict(name: &str, group: &str, value: &str) -> Option<Meaning> {
    let names_value = |spelling: &str| spelling.strip_prefix(name) == Some(value);
    let is_named = |name| move |spelling| strip_name(name, spelling).is_some_and(<[u8]>::is_empty);
    let is_in_family = |spelling: &str| match spelling.strip_suffix('*') {
        Some(start) => strip_name(name.as_bytes(), start).is_some(),
        None => spelling.starts_with('<') && bare(spelling) == bare(&group.replace(' ', "-")),
    };
    let is_unknown_processor = match name {
        "-march=" => !is_processor(value, true),
        "-mtune=" => !is_processor(value, false) && !["generic", "intel"].contains(&value),
        _ => false,
    };
    if is_unknown_processor {
        return Some(Meaning::Unkept(unkept::PROCESSOR));
    }
    find(accepted::VALUES, names_value)
        .or_else(|| find(accepted::ROWS, is_named(name.as_bytes())))
        .or_else(|| find(unkept::ROWS, is_named(name.as_bytes())).map(Meaning::Unkept))
        .or_else(|| {
            let opposite = opposite(name)?;
            let opposite = opposite.trim_end_matches('=');
            let is_opposite = |spelling: &str| spelling.trim_end_matches('=') == opposite;
            find(unkept::ROWS, is_opposite).map(|_| accepted::ALWAYS)
        })
        .or_else(|| find(unkept::ROWS, is_in_family).map(Meaning::Unkept))
}

fn find<T: Copy>(rows: Rows<T>, is_wanted: impl Fn(&'static str) -> bool) -> Option<T> {
    let has_it =
        |(_, spellings): &&(T, &'static str)| spellings.split_ascii_whitespace().any(&is_wanted);
    rows.iter().find(has_it).map(|&(found, _)| found)
}

/// The name of a group, which Clang puts in angle brackets more often than not.
fn bare(group: &str) -> &str {
    group.trim_matches(['<', '>'])
}

/// Whether Clang or g++ knows a processor by this name.
fn is_processor(name: &str, needs_64_bits: bool) -> bool {
    let others = "native eden-x2 eden-x4 lujiazui nano nano-1000 nano-2000 nano-3000 nano-x2
        nano-x4 shijidadao yongfeng";
    is_x86_processor(name, needs_64_bits) || others.split_whitespace().any(|it| it == name)
}

/// `-fno-x` for `-fx` and the reverse, and likewise for `-m` and `-g`.
pub fn opposite(name: &str) -> Option<String> {
    let (family, feature) = name.split_at_checked(2)?;
    matches!(family, "-f" | "-m" | "-g").then(|| match feature.strip_prefix("no-") {
        Some(feature) => format!("{family}{feature}"),
        None => format!("{family}no-{feature}"),
    })
}

/// What follows a spelling in `flag`.
fn strip_name<'a>(flag: &'a [u8], spelling: &str) -> Option<&'a [u8]> {
    let (family, feature) = spelling.split_at_checked(2)?;
    let rest = flag.strip_prefix(family.as_bytes())?;
    match feature.strip_prefix("[no-]") {
        Some(feature) => {
            (rest.strip_prefix(b"no-").unwrap_or(rest)).strip_prefix(feature.as_bytes())
        }
        None => rest.strip_prefix(feature.as_bytes()),
    }
}

//! Reads a command line into a [`Request`]. Nothing here touches a file.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use cxxlift_abi::{Dialect, Target};
use cxxlift_itanium::ReportFormat;
use cxxlift_lowering::Level;
use cxxlift_runtime::VTableFormat;

use crate::assembler::Assembler;
use crate::coverage::Coverage;
use crate::debugging::Debugging;
use crate::failure::{Result, fail};
use crate::flags::{Flag, Meaning, Own, unkept};
use crate::hardening::{self, Hardening};
use crate::linker::Linker;
use crate::optimisation::{Optimisation, Switch};
use crate::passes::{self, Passes};
use crate::promises::Promises;
use crate::sanitizers::Sanitizers;
use crate::source::{Language, Mode, Source};

/// Where the command stops. Of several, the earliest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Writes the runtime's archive, and compiles nothing.
    Runtime,
    Preprocess,
    CheckSyntax,
    Layout,
    Ir,
    Clif,
    Assembly,
    Object,
    #[default]
    Link,
}

/// Something to print instead of compiling.
#[derive(Debug, PartialEq)]
pub enum Query {
    Help,
    Version,
    BareVersion,
    Passes,
    Target,
    Resources,
    CacheStatistics,
    CacheClear,
    /// A flag whose answer is `cc`'s.
    Toolchain(Vec<OsString>),
}

/// One word of the link command.
#[derive(Debug, PartialEq)]
pub enum LinkItem {
    /// The object made from the source with this index.
    Compiled(usize),
    /// An object, archive or script that the user named.
    File(PathBuf),
    Flag(OsString),
}

/// Which libraries follow the user's on the link command. Of several, the last here wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Libraries {
    #[default]
    SharedCxx,
    StaticCxx,
    COnly,
    Nothing,
}

/// Which C++ runtime is linked, when [`Libraries`] asks for one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Runtime {
    /// libstdc++, or libc++.
    #[default]
    System,
    /// cxxlift's own, which has no standard library.
    Shims,
}

/// What the `-M` family has said, as far as the defaults for the rest depend on it.
#[derive(Debug, Default)]
pub struct Dependencies {
    pub recorded: bool,
    pub file_named: bool,
    pub target_named: bool,
}

/// Everything that a command line asks for.
#[derive(Debug, Default)]
pub struct Request {
    pub query: Option<Query>,
    pub goal: Goal,
    pub mode: Mode,
    pub sources: Vec<Source>,
    pub output: Option<PathBuf>,
    pub level: Level,
    pub optimisation: Optimisation,
    pub debugging: Debugging,
    pub coverage: Coverage,
    pub jobs: Option<NonZeroUsize>,
    pub frontend_flags: Vec<OsString>,
    pub dependencies: Dependencies,
    pub link_items: Vec<LinkItem>,
    pub libraries: Libraries,
    pub linker: Linker,
    pub sanitizers: Sanitizers,
    /// `-stdlib=libc++`.
    pub uses_libcxx: bool,
    /// `-fexperimental-library`.
    pub uses_experimental_library: bool,
    pub runtime: Runtime,
    pub vtable_format: VTableFormat,
    pub dialect: Option<Dialect>,
    /// `-fabi-version`, where 0 is that of the installed g++.
    pub abi_version: u32,
    pub assembler: Assembler,
    /// `-fno-gnu-unique`.
    pub avoids_unique_symbols: bool,
    /// `-fpermissive`.
    pub is_permissive: bool,
    pub hardening: Hardening,
    pub promises: Promises,
    /// Each flag that changes nothing, with the reason.
    pub harmless: Vec<(String, &'static str)>,
    /// The last `--header-cache`, which is empty to turn the cache off.
    pub header_cache: Option<OsString>,
    /// The form of the layout report, and the classes and functions that it is to show.
    pub report: Option<ReportFormat>,
    pub classes: Vec<String>,
    pub functions: Vec<String>,
    pub verify_abi: bool,
    pub time_report: bool,
    pub passes: Passes,
    pub quiet: bool,
    pub verbose: bool,
    /// In a child process: the index of its source, and the directory for objects to be linked.
    pub only_source: Option<(usize, PathBuf)>,
    /// The language that the last `-x` chose for the files after it.
    language: Option<Language>,
}

impl Request {
    /// Reads arguments whose response files have been expanded.
    pub fn parse(arguments: Vec<OsString>) -> Result<Self> {
        let mut request = Self::default();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            if argument == "-" || !argument.as_bytes().starts_with(b"-") {
                request.add_file(argument.into())?;
                continue;
            }
            request.add_flag(Flag::read(argument, &mut arguments)?)?;
        }
        if !request.debugging.is_on() {
            request.promises.waive(unkept::OTHER_DWARF);
            request.promises.waive(unkept::SPLIT_DWARF);
        }
        let mut flags = request.frontend_flags.iter();
        let rtti = flags.rfind(|it| *it == "-frtti" || *it == "-fno-rtti");
        let has_usual_rtti =
            rtti.is_none_or(|it| it == "-frtti") && request.vtable_format == VTableFormat::Absolute;
        (request.frontend_flags).extend(request.sanitizers.conclude(has_usual_rtti));
        hardening::conclude(&mut request);
        request.check()?;
        Ok(request)
    }

    /// The files that the user named for the linker.
    pub fn linker_inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.link_items.iter().filter_map(|item| match item {
            LinkItem::File(path) => Some(path),
            _ => None,
        })
    }

    /// Whether the user has given this flag for the link.
    pub fn has_link_flag(&self, flag: &str) -> bool {
        (self.link_items.iter()).any(|item| matches!(item, LinkItem::Flag(it) if it == flag))
    }

    /// Whether there is a link step. Headers alone are precompiled even without `-c`.
    pub fn links(&self) -> bool {
        let has_object = self
            .link_items
            .iter()
            .any(|item| !matches!(item, LinkItem::Flag(_)));
        self.goal == Goal::Link && (has_object || self.sources.is_empty())
    }

    /// Whether the link step adds a C++ runtime to what the user named.
    pub fn adds_runtime(&self) -> bool {
        self.libraries <= Libraries::StaticCxx
            && (self.mode == Mode::Cxx || self.runtime == Runtime::Shims)
    }

    fn links_system_runtime(&self) -> bool {
        let is_named = self.link_items.iter().any(
            |item| matches!(item, LinkItem::Flag(flag) if ["-lstdc++", "-lsupc++", "-lc++", "-lc++abi"].iter().any(|it| flag == it)),
        );
        self.links() && (is_named || (self.adds_runtime() && self.runtime == Runtime::System))
    }

    fn add_file(&mut self, path: PathBuf) -> Result {
        let language = match self.language {
            None => Language::of_file(&path, self.mode)?,
            chosen => chosen,
        };
        let Some(language) = language else {
            self.link_items.push(LinkItem::File(path));
            return Ok(());
        };
        if !language.is_header() {
            self.link_items.push(LinkItem::Compiled(self.sources.len()));
        }
        self.sources.push(Source { path, language });
        Ok(())
    }

    fn add_flag(&mut self, flag: Flag) -> Result {
        self.promises.note(&flag);
        if flag.name == "-ffp-model=" {
            let is_fast = flag.value == "fast" || flag.value == "aggressive";
            self.optimisation.set(Switch::AnyFloatOrder, is_fast);
        }
        match flag.meaning {
            Meaning::Own(own) => self.add_own_flag(own, flag)?,
            Meaning::Frontend => self.frontend_flags.extend(flag.words),
            Meaning::Link => self.add_link_flags(flag.words),
            Meaning::FrontendAndLink => {
                self.frontend_flags.extend_from_slice(&flag.words);
                self.add_link_flags(flag.words);
            }
            Meaning::Harmless(reason) => self.harmless.push((flag.text(), reason)),
            Meaning::Unkept(_) => {}
            Meaning::Question => self.query = Some(Query::Toolchain(flag.words)),
        }
        Ok(())
    }

    fn add_link_flags(&mut self, words: impl IntoIterator<Item = OsString>) {
        self.link_items
            .extend(words.into_iter().map(LinkItem::Flag));
    }

    fn add_own_flag(&mut self, own: Own, mut flag: Flag) -> Result {
        let value = flag.value.to_string_lossy().into_owned();
        match own {
            Own::Compile => self.stop_at(Goal::Object),
            Own::Assembly => self.stop_at(Goal::Assembly),
            Own::Preprocess => self.stop_at(Goal::Preprocess),
            Own::CheckSyntax => self.stop_at(Goal::CheckSyntax),
            Own::Emit => self.set_output_kind(&value)?,
            Own::Class => self.classes.push(value),
            Own::Function => self.functions.push(value),
            Own::Runtime => match value.as_str() {
                "system" => self.runtime = Runtime::System,
                "shims" => self.runtime = Runtime::Shims,
                _ => fail!("'{}': the choices are system and shims", flag.text()),
            },
            Own::RelativeVTables | Own::AbsoluteVTables => {
                self.vtable_format = match own {
                    Own::RelativeVTables => VTableFormat::Relative,
                    _ => VTableFormat::Absolute,
                };
                self.frontend_flags.extend(flag.words);
            }
            Own::Sanitizer => self.frontend_flags.extend(self.sanitizers.note(flag)),
            // As with g++, the last of these decides. Clang lets `-ftrapv` win wherever it stands.
            Own::Overflow => {
                self.frontend_flags.retain(|it| it != "-ftrapv");
                let is_clangs = flag.words.iter().all(|it| it != "-fno-trapv");
                self.frontend_flags
                    .extend(flag.words.into_iter().filter(|_| is_clangs));
            }
            Own::Output => self.output = Some(flag.value.into()),
            Own::Language => self.language = Language::named(&value)?,
            Own::Mode => {
                let mode = match value.as_str() {
                    "gcc" => Mode::C,
                    "g++" => Mode::Cxx,
                    _ => fail!("'{}': the choices are gcc and g++", flag.text()),
                };
                if mode != self.mode && !self.sources.is_empty() {
                    fail!("'{}' must come before the sources", flag.text());
                }
                self.mode = mode;
            }
            // One spelling lets each source find the flags that are for the other language.
            Own::Standard => self.frontend_flags.push(format!("-std={value}").into()),
            Own::Permissive => self.is_permissive = flag.name == "-fpermissive",
            Own::Level => self.set_level(&format!("{}{value}", &flag.name[2..]))?,
            Own::Switch(switch) => {
                self.optimisation.note(switch, &flag.name);
                // Clang takes this flag for `-fvectorize`. To g++ it covers straight-line code too.
                if flag.text().ends_with("tree-vectorize") {
                    (self.optimisation).note(Switch::Passes(&["slp"]), &flag.name);
                }
            }
            Own::DebugInfo => self.debugging.set_level(&flag.name),
            Own::DwarfVersion => {
                self.debugging.set_level("-g");
                if !matches!(&*flag.name, "-gdwarf" | "-gdwarf-5") {
                    flag.meaning = Meaning::Unkept(unkept::OTHER_DWARF);
                    self.promises.note(&flag);
                }
            }
            Own::FilePrefixMap | Own::DebugPrefixMap => {
                self.debugging.add_prefix(&flag.text(), &value)?;
                if own == Own::FilePrefixMap {
                    self.coverage.note(&flag)?;
                    self.frontend_flags.extend(flag.words);
                }
            }
            Own::CompilationDirectory => self.debugging.directory = Some(value),
            Own::Coverage => self.coverage.note(&flag)?,
            Own::Jobs => match value.parse() {
                Ok(jobs) => self.jobs = Some(jobs),
                Err(_) => fail!("'{}': expected a number of threads, 1 or more", flag.text()),
            },
            Own::HeaderCache => self.header_cache = Some(flag.value),
            Own::Dialect => match value.as_str() {
                "gcc" => self.dialect = Some(Dialect::Gcc),
                "clang" => self.dialect = Some(Dialect::Clang),
                _ => fail!("'{}': the choices are gcc and clang", flag.text()),
            },
            Own::AbiVersion => match value.parse() {
                Ok(version) => self.abi_version = version,
                Err(_) => fail!("'{}': expected a number", flag.text()),
            },
            Own::VerifyAbi => self.verify_abi = true,
            Own::TimeReport => self.time_report = true,
            Own::CacheStatistics => self.query = Some(Query::CacheStatistics),
            Own::CacheClear => self.query = Some(Query::CacheClear),
            Own::ListPasses => self.query = Some(Query::Passes),
            Own::DisablePass => (self.passes.disabled).extend(passes::named(&flag.text(), &value)?),
            Own::DumpAfter => (self.passes.dumped).extend(passes::named(&flag.text(), &value)?),
            Own::PassLimit => match value.parse() {
                Ok(runs) => self.passes.limit = Some(runs),
                Err(_) => fail!("'{}': expected a number of runs", flag.text()),
            },
            Own::Version => self.query = Some(Query::Version),
            Own::DumpVersion => self.query = Some(Query::BareVersion),
            Own::DumpTarget => self.query = Some(Query::Target),
            Own::DumpResources => self.query = Some(Query::Resources),
            Own::Help => self.query = Some(Query::Help),
            Own::Quiet => {
                self.quiet = true;
                self.frontend_flags.extend(flag.words);
            }
            Own::Verbose => {
                self.verbose = true;
                self.frontend_flags.extend(flag.words);
            }
            Own::ListDependencies => {
                self.stop_at(Goal::Preprocess);
                self.frontend_flags.extend(flag.words);
            }
            Own::RecordDependencies | Own::DependencyFile | Own::DependencyTarget => {
                self.dependencies.recorded |= own == Own::RecordDependencies;
                self.dependencies.file_named |= own == Own::DependencyFile;
                self.dependencies.target_named |= own == Own::DependencyTarget;
                self.frontend_flags.extend(flag.words);
            }
            Own::IncludeDirectory => {
                self.assembler.directories.push(flag.value);
                self.frontend_flags.extend(flag.words);
            }
            Own::PassToPreprocessor => {
                // Clang reads this one list as `-MD -MF FILE`.
                if let ["-MD" | "-MMD", _] = value.split(',').collect::<Vec<_>>()[..] {
                    (self.dependencies.recorded, self.dependencies.file_named) = (true, true);
                }
                self.frontend_flags.extend(flag.words);
            }
            Own::PassToAssembler => self.assembler.flags.push(flag.value),
            Own::PassListToAssembler => self.assembler.add_list(&flag.value),
            Own::PassToLinker => {
                self.add_link_flags(
                    flag.words
                        .into_iter()
                        .flat_map(|word| ["-Xlinker".into(), word]),
                );
            }
            // Clang ignores the flag, with which g++ takes back its opposite.
            Own::Inline => self.frontend_flags.retain(|word| word != "-fno-inline"),
            // Clang does not take g++'s limits on the padding, which follow a colon.
            Own::FunctionAlignment => {
                let bytes = value.split(':').next().unwrap_or_default();
                self.frontend_flags
                    .push(format!("{}{bytes}", flag.name).into());
            }
            Own::Hardening => self.frontend_flags.extend(self.hardening.note(flag)),
            Own::Parameter if value.starts_with("ssp-buffer-size=") => {
                self.frontend_flags.extend(flag.words)
            }
            Own::Parameter => self
                .harmless
                .push((flag.text(), "it tunes another compiler's passes")),
            Own::UniqueSymbols => self.avoids_unique_symbols = false,
            Own::NoUniqueSymbols => self.avoids_unique_symbols = true,
            Own::PassToClang => {
                if !is_safe_for_clang(&value) {
                    fail!("'{}' is not supported", flag.text());
                }
                self.frontend_flags.extend(flag.words);
            }
            Own::Linker => self.linker.name = Some(flag.value),
            Own::LinkerPath => self.linker.path = Some(flag.value),
            Own::ProgramDirectory => {
                self.linker.directories.push(flag.value.into());
                self.add_link_flags(flag.words);
            }
            Own::CxxLibrary => {
                self.uses_libcxx = match value.as_str() {
                    "libc++" => true,
                    "libstdc++" | "platform" => false,
                    _ => fail!("'{}': the choices are libstdc++ and libc++", flag.text()),
                };
                self.frontend_flags.extend(flag.words);
            }
            Own::ExperimentalLibrary => {
                self.uses_experimental_library = flag.name == "-fexperimental-library";
                self.frontend_flags.extend(flag.words);
            }
            Own::StaticCxxLibrary => self.libraries = self.libraries.max(Libraries::StaticCxx),
            Own::NoCxxLibrary => self.libraries = self.libraries.max(Libraries::COnly),
            Own::NoDefaultLibraries => {
                self.libraries = Libraries::Nothing;
                self.add_link_flags(flag.words);
            }
            Own::OnlySource => match value.split_once(',').map(|(i, dir)| (i.parse(), dir)) {
                Some((Ok(index), dir)) => self.only_source = Some((index, dir.into())),
                _ => fail!("'{}': expected INDEX,DIRECTORY", flag.text()),
            },
        }
        Ok(())
    }

    fn stop_at(&mut self, goal: Goal) {
        self.goal = self.goal.min(goal);
    }

    fn set_output_kind(&mut self, name: &str) -> Result {
        let (goal, report) = match name {
            "object" => (Goal::Object, None),
            "ir" => (Goal::Ir, None),
            "clif" => (Goal::Clif, None),
            "runtime" => (Goal::Runtime, None),
            "layout" => (Goal::Layout, Some(ReportFormat::Text)),
            "layout-json" => (Goal::Layout, Some(ReportFormat::Json)),
            "layout-html" => (Goal::Layout, Some(ReportFormat::Html)),
            _ => fail!(
                "'--emit={name}': the choices are object, ir, clif, runtime, layout, layout-json \
                 and layout-html"
            ),
        };
        self.stop_at(goal);
        self.report = report.or(self.report);
        Ok(())
    }

    /// Clang hears of the level too, because headers test `__OPTIMIZE__`.
    fn set_level(&mut self, name: &str) -> Result {
        let (level, for_clang) = match (name, name.parse::<u32>()) {
            (_, Ok(0)) => (Level::O0, "-O0"),
            ("g", _) => (Level::Og, "-O1"),
            ("s" | "z", _) => (Level::Os, "-Os"),
            ("", _) | (_, Ok(1)) => (Level::O1, "-O1"),
            ("fast", _) | (_, Ok(_)) => (Level::O2, "-O1"),
            _ => fail!("'-O{name}' is not an optimisation level"),
        };
        (self.level, self.optimisation.is_fast) = (level, name == "fast");
        self.frontend_flags.push(for_clang.into());
        Ok(())
    }

    fn check(&self) -> Result {
        self.promises.check(&self.sources)?;
        self.sanitizers.check()?;
        if self.uses_libcxx && self.runtime == Runtime::Shims {
            fail!(
                "'--runtime=shims' cannot go with '-stdlib=libc++': it is made for libstdc++'s headers"
            );
        }
        let has_input = !self.sources.is_empty() || self.linker_inputs().next().is_some();
        if self.goal == Goal::Runtime && has_input {
            fail!("'--emit=runtime' takes no input files");
        }
        if self.vtable_format == VTableFormat::Relative && has_input && self.links_system_runtime()
        {
            fail!(
                "cannot link '-fexperimental-relative-c++-abi-vtables' against {}: it has \
                 absolute virtual tables, and would misread the program's; use '--runtime=shims' alone",
                if self.uses_libcxx {
                    "libc++"
                } else {
                    "libstdc++"
                }
            );
        }
        if self.vtable_format == VTableFormat::Relative && self.dialect == Some(Dialect::Gcc) {
            fail!(
                "'--abi=gcc' cannot go with '-fexperimental-relative-c++-abi-vtables': g++ has no \
                 relative virtual tables"
            );
        }
        if self.abi_version != 0 && !Target::ABI_VERSIONS.contains(&self.abi_version) {
            let (first, last) = Target::ABI_VERSIONS.into_inner();
            fail!(
                "'-fabi-version={}' is not supported: the versions are {first} to {last}, and 0 for \
                 the installed g++'s",
                self.abi_version
            );
        }
        for (flag, names) in [("--class", &self.classes), ("--function", &self.functions)] {
            if !names.is_empty() && self.report.is_none() {
                fail!(
                    "'{flag}' needs '--emit=layout', '--emit=layout-json' or '--emit=layout-html'"
                );
            }
        }
        let is_document = self.goal == Goal::Layout && self.report != Some(ReportFormat::Text);
        if is_document && self.sources.len() > 1 {
            fail!("a report in JSON or HTML is one document, and takes one source");
        }
        let one_output_each = self.goal != Goal::CheckSyntax && !self.links();
        if self.output.is_some() && self.sources.len() > 1 && one_output_each {
            fail!(
                "'-o' names one file, but each of the {} sources makes one",
                self.sources.len()
            );
        }
        Ok(())
    }
}

/// Whether a word after `-Xclang` is a value, or a flag that the command would pass to Clang anyway.
/// CMake drives precompiled headers this way.
fn is_safe_for_clang(word: &str) -> bool {
    let flag = Flag::read(word.into(), &mut std::iter::once(OsString::new()));
    !word.starts_with('-')
        || ["-emit-pch", "-fno-pch-timestamp", "-fno-validate-pch"].contains(&word)
        || flag.is_ok_and(|flag| {
            matches!(
                flag.meaning,
                Meaning::Frontend | Meaning::Own(Own::IncludeDirectory | Own::Standard)
            )
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Request> {
        Request::parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn link_items_keep_their_order() {
        let request = parse("-la x.cpp y.o -Wall -l b").unwrap();
        let flag = |text: &str| LinkItem::Flag(text.into());
        let file = LinkItem::File("y.o".into());
        let expected = [
            flag("-la"),
            LinkItem::Compiled(0),
            file,
            flag("-l"),
            flag("b"),
        ];
        assert_eq!(request.link_items, expected);
    }

    #[test]
    fn a_language_holds_until_the_next() {
        let request = parse("-x c++ a.txt -x none b.txt c.ii").unwrap();
        let languages: Vec<_> = request
            .sources
            .iter()
            .map(|source| source.language)
            .collect();
        assert_eq!(languages, [Language::Cxx, Language::PreprocessedCxx]);
    }

    #[test]
    fn the_earliest_goal_and_the_last_level_win() {
        let request = parse("-E -c -O2 -O0 a.cpp").unwrap();
        assert_eq!((request.goal, request.level), (Goal::Preprocess, Level::O0));
    }
}

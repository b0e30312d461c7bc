//! Every flag that the command knows, and what each one means to it.
//!
//! A flag that is not in [`RULES`] is an error, so none is dropped without a decision.

/// What a flag asks of the command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// The command acts on it itself.
    Own(Own),
    /// For Clang's preprocessor, parser or Sema.
    Frontend,
    /// For `cc`, in order among the objects and libraries.
    Link,
    /// For both of those.
    FrontendAndLink,
    /// Permits or tunes something, or asks for what we always do: the object is right without it.
    Hint,
    /// Promises something that we do not deliver.
    Unkept(Promise),
    /// Takes back an earlier flag's promise.
    Waives(Promise),
    /// A question about the toolchain, which `cc` answers.
    Question,
}

/// The flags that the command acts on itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Own {
    Compile,
    Preprocess,
    CheckSyntax,
    Emit,
    Class,
    Output,
    Language,
    Level,
    DebugInfo,
    DwarfVersion,
    FilePrefixMap,
    DebugPrefixMap,
    CompilationDirectory,
    Jobs,
    VerifyAbi,
    HeaderCache,
    TimeReport,
    Quiet,
    Verbose,
    Version,
    DumpVersion,
    Help,
    ListDependencies,
    RecordDependencies,
    DependencyFile,
    DependencyTarget,
    PassToClang,
    Runtime,
    RelativeVTables,
    AbsoluteVTables,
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

use Meaning::{Frontend, FrontendAndLink, Hint, Link, Question, Unkept, Waives};
use Promise::{Refuse, Warn};

const SPLIT_DWARF: Promise = Warn("debug information stays in the object");
pub const OLD_DWARF: Promise = Warn("debug information is written as DWARF 5");
const STACK_PROTECTOR: Promise = Warn("no stack canaries are inserted");
const CONTROL_FLOW: Promise = Warn("no control-flow protection is inserted");
const CLEARED_LOCALS: Promise = Warn("uninitialised variables are not filled");
const CLEARED_REGISTERS: Promise = Warn("registers are not cleared on return");
const SPECULATION: Promise = Warn("no speculation barriers are inserted");
const EXTENSIONS: Promise = Warn("code is generated for baseline x86-64, without this extension");
const ASSEMBLER: Promise = Warn("objects are written without an assembler");
const SIDE_FILES: Promise = Warn("no such report or intermediate file is written");
const SANITIZERS: Promise = Refuse("sanitizers are not supported");
const INSTRUMENTATION: Promise = Refuse("coverage and profiling instrumentation are not supported");
const TARGET: Promise = Refuse("the only target is x86-64 Linux with the System V ABI");
const ABI: Promise = Refuse("this variant of the ABI is not supported");
const MODULES: Promise = Refuse("C++ modules are not supported");
const OPENMP: Promise = Refuse("OpenMP and OpenACC are not supported");
const TRAPS: Promise = Refuse("trapping on signed overflow is not supported");
const FAULTS: Promise = Refuse("exceptions thrown from faulting instructions are not supported");
const ROUNDING: Promise = Refuse("the optimiser assumes the default floating-point environment");
const TEXT_OUTPUT: Promise = Refuse("use --emit=ir or --emit=clif to read the generated code");
const LIBRARY: Promise = Refuse("the only supported standard library is libstdc++");
const PLUGINS: Promise = Refuse("there is no GCC or LLVM back end to pass this to");

/// Each meaning with its spellings. `-x*` is any flag that starts with `-x`; `-x<v>` takes a value,
/// joined or as the next argument; `-f[no-]x` is both `-fx` and `-fno-x`. The longest match wins.
const RULES: &[(Meaning, &str)] = &[
    (Meaning::Own(Own::Compile), "-c"),
    (Meaning::Own(Own::Preprocess), "-E"),
    (Meaning::Own(Own::CheckSyntax), "-fsyntax-only"),
    (Meaning::Own(Own::Emit), "--emit=*"),
    (Meaning::Own(Own::Class), "--class=* --class<name>"),
    (Meaning::Own(Own::Output), "-o<file>"),
    (Meaning::Own(Own::Language), "-x<language>"),
    (Meaning::Own(Own::Level), "-O*"),
    (Meaning::Own(Own::Jobs), "--jobs=* --jobs<count>"),
    (Meaning::Own(Own::HeaderCache), "--header-cache=*"),
    (Meaning::Own(Own::VerifyAbi), "--verify-abi"),
    (Meaning::Own(Own::TimeReport), "-ftime-report"),
    (Meaning::Own(Own::Quiet), "-w"),
    (Meaning::Own(Own::Verbose), "-v --verbose"),
    (Meaning::Own(Own::Version), "--version"),
    (
        Meaning::Own(Own::DumpVersion),
        "-dumpversion -dumpfullversion",
    ),
    (Meaning::Own(Own::Help), "--help -help -h"),
    (Meaning::Own(Own::ListDependencies), "-M -MM"),
    (Meaning::Own(Own::RecordDependencies), "-MD -MMD"),
    (Meaning::Own(Own::DependencyFile), "-MF<file>"),
    (
        Meaning::Own(Own::DependencyTarget),
        "-MT<target> -MQ<target>",
    ),
    (Meaning::Own(Own::PassToClang), "-Xclang<flag>"),
    (Meaning::Own(Own::Runtime), "--runtime=*"),
    (
        Meaning::Own(Own::RelativeVTables),
        "-fexperimental-relative-c++-abi-vtables",
    ),
    (
        Meaning::Own(Own::AbsoluteVTables),
        "-fno-experimental-relative-c++-abi-vtables",
    ),
    (Meaning::Own(Own::StaticCxxLibrary), "-static-libstdc++"),
    (Meaning::Own(Own::NoCxxLibrary), "-nostdlib++"),
    (
        Meaning::Own(Own::NoDefaultLibraries),
        "-nostdlib -nodefaultlibs -r",
    ),
    (Meaning::Own(Own::OnlySource), "--only-source=*"),
    // The preprocessor.
    (
        Frontend,
        "-D<macro> -U<macro> -I<dir> -isystem<dir> -iquote<dir> -idirafter<dir> -iprefix<dir>
         -iwithprefix<dir> -iwithprefixbefore<dir> -isysroot<dir> -include<file> -imacros<file>
         -include-pch<file> -nostdinc -nostdinc++ -nobuiltininc -undef -trigraphs -Wp,*
         -Xpreprocessor<flag> -MP -MG -P -C -CC -H -dM -dD -dI -f[no-]directives-only
         -frewrite-includes -finput-charset=* -fexec-charset=* -fmacro-prefix-map=*
         -f[no-]dollars-in-identifiers -f[no-]pch-instantiate-templates
         -f[no-]pch-validate-input-files-content",
    ),
    // Diagnostics.
    (
        Frontend,
        "-W* -pedantic -pedantic-errors -f[no-]diagnostics-color -fdiagnostics-color=*
         -f[no-]color-diagnostics -f[no-]diagnostics-show-option -f[no-]caret-diagnostics
         -f[no-]diagnostics-show-note-include-stack -fdiagnostics-show-template-tree
         -fdiagnostics-absolute-paths -fdiagnostics-parseable-fixits -f[no-]show-column
         -fno-elide-type -fmessage-length=* -ferror-limit=* -ftemplate-backtrace-limit=*
         -fmacro-backtrace-limit=* -fconstexpr-backtrace-limit=* -Qunused-arguments",
    ),
    // The front end then refers to other units' templates by Clang's names, not g++'s.
    (Frontend, "-fclang-abi-compat=latest"),
    // The language and the object. The front end reads these back from Clang's options.
    (
        Frontend,
        "-std=* --std=* -ansi -stdlib=libstdc++ -f[no-]exceptions -f[no-]cxx-exceptions -f[no-]rtti
         -f[no-]threadsafe-statics -f[no-]wrapv -f[no-]strict-overflow -fvisibility=*
         -f[no-]visibility-inlines-hidden -f[no-]PIC -f[no-]pic -f[no-]PIE -f[no-]pie
         -f[no-]signed-char -f[no-]unsigned-char -f[no-]short-enums -f[no-]short-wchar
         -f[no-]char8_t -f[no-]sized-deallocation -f[no-]aligned-new -faligned-new=*
         -f[no-]aligned-allocation -f[no-]builtin -fno-builtin-* -ffreestanding -fhosted
         -f[no-]operator-names -f[no-]gnu-keywords -f[no-]asm -f[no-]access-control
         -f[no-]elide-constructors -f[no-]ms-extensions -f[no-]declspec -f[no-]coroutines
         -f[no-]delayed-template-parsing -f[no-]lax-vector-conversions -flax-vector-conversions=*
         -ftemplate-depth=* -ftemplate-depth-* -fconstexpr-depth=* -fconstexpr-steps=*
         -fbracket-depth=* -foperator-arrow-depth=* -fgnuc-version=* -fstrict-flex-arrays=*
         -f[no-]function-sections -f[no-]data-sections",
    ),
    (FrontendAndLink, "-pthread --sysroot=* --sysroot<dir>"),
    (
        Link,
        "-l<library> -L<dir> -B<dir> -Wl,* -Xlinker<flag> -z<keyword> -T<script> -u<symbol>
         -e<symbol> -shared -static -static-pie -pie -no-pie -rdynamic -s -symbolic -nostartfiles
         -static-libgcc -shared-libgcc -fuse-ld=*",
    ),
    (
        Question,
        "-dumpmachine -print-search-dirs --print-search-dirs -print-file-name=* --print-file-name=*
         -print-prog-name=* --print-prog-name=* -print-libgcc-file-name -print-sysroot
         -print-multiarch -print-multi-directory -print-multi-os-directory -print-multi-lib",
    ),
    // Optimisations that we may or may not do.
    (
        Hint,
        "-f[no-]inline* -f[no-]unroll-* -f[no-]tree-* -f[no-]ipa-* -f[no-]align-* -f[no-]lto*
         -f[no-]fat-lto-objects -f[no-]use-linker-plugin -f[no-]vectorize -f[no-]slp-vectorize
         -f[no-]strict-aliasing -f[no-]strict-enums -f[no-]strict-vtable-pointers
         -f[no-]omit-frame-pointer -m[no-]omit-leaf-frame-pointer -f[no-]optimize-sibling-calls
         -f[no-]delete-null-pointer-checks -f[no-]lifetime-dse* -f[no-]devirtualize*
         -f[no-]semantic-interposition -f[no-]plt -f[no-]jump-tables -f[no-]merge-constants
         -f[no-]merge-all-constants -f[no-]gcse* -f[no-]schedule-insns* -f[no-]peel-loops
         -f[no-]expensive-optimizations -f[no-]reorder-* -f[no-]prefetch-loop-arrays
         -f[no-]finite-loops -ftls-model=*
         -f[no-]fast-math -f[no-]math-errno -f[no-]finite-math-only -f[no-]trapping-math
         -f[no-]unsafe-math-optimizations -f[no-]associative-math -f[no-]reciprocal-math
         -f[no-]signed-zeros -fcx-limited-range -ffp-contract=* -fexcess-precision=* -ffloat-store
         -fprofile-use* -fprofile-correction -march=* -mtune=* -mprefer-vector-width=*
         -mtls-dialect=* --param=* --param<setting> -pipe",
    ),
    // What we always do, and g++'s switches for things that Clang's parser needs no switch for.
    (
        Hint,
        "-m64 -mmmx -msse -msse2 -mfpmath=sse -mcmodel=small -m[no-]red-zone -mno-avx* -mno-sse3
         -mno-ssse3 -mno-sse4* -mno-fma --target=x86_64-linux-gnu --target=x86_64-pc-linux-gnu
         --target=x86_64-unknown-linux-gnu -f[no-]unwind-tables -f[no-]asynchronous-unwind-tables
         -f[no-]stack-clash-protection -fuse-cxa-atexit -fuse-init-array -fno-common -f[no-]ident
         -fno-gnu-unique -fabi-version=0 -fconcepts -fconcepts-diagnostics-depth=* -fpermissive
         -f[no-]ext-numeric-literals -fconstexpr-ops-limit=* -fconstexpr-loop-limit=*
         -fmax-errors=* -f[no-]diagnostics-show-caret -fdiagnostics-urls=* -ftrack-macro-expansion*
         -fpch-preprocess -fpch-deps -f[no-]canonical-system-headers -no-canonical-prefixes
         -f[no-]working-directory -frandom-seed=* -Wa,--noexecstack -f[no-]integrated-as
         -fno-sanitize* -fno-modules -fno-modules-ts -fopenmp-simd",
    ),
    // These only shape debug information, which `-g` has to ask for.
    (
        Hint,
        "-fdebug-* -f[no-]var-tracking* -f[no-]standalone-debug -f[no-]limit-debug-info -gz*
         -f[no-]eliminate-unused-debug-types -gno-* -gcolumn-info -grecord-* -gstrict-dwarf
         -gdwarf32",
    ),
    (
        Meaning::Own(Own::DebugInfo),
        "-g -g0 -g1 -g2 -g3 -ggdb -ggdb0 -ggdb1 -ggdb2 -ggdb3 -gline-tables-only -gmlt",
    ),
    (
        Meaning::Own(Own::DwarfVersion),
        "-gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5",
    ),
    (Meaning::Own(Own::FilePrefixMap), "-ffile-prefix-map=*"),
    (Meaning::Own(Own::DebugPrefixMap), "-fdebug-prefix-map=*"),
    (
        Meaning::Own(Own::CompilationDirectory),
        "-fdebug-compilation-dir=* -ffile-compilation-dir=*",
    ),
    (Unkept(SPLIT_DWARF), "-gsplit-dwarf"),
    (Waives(SPLIT_DWARF), "-gno-split-dwarf"),
    (Unkept(STACK_PROTECTOR), "-fstack-protector* -fhardened"),
    (Waives(STACK_PROTECTOR), "-fno-stack-protector"),
    (Unkept(CONTROL_FLOW), "-fcf-protection* -mshstk"),
    (Waives(CONTROL_FLOW), "-fcf-protection=none"),
    (Unkept(CLEARED_LOCALS), "-ftrivial-auto-var-init=*"),
    (
        Waives(CLEARED_LOCALS),
        "-ftrivial-auto-var-init=uninitialized",
    ),
    (Unkept(CLEARED_REGISTERS), "-fzero-call-used-regs=*"),
    (Waives(CLEARED_REGISTERS), "-fzero-call-used-regs=skip"),
    (
        Unkept(SPECULATION),
        "-mretpoline -mindirect-branch* -mfunction-return=* -mharden-sls=*
         -mspeculative-load-hardening",
    ),
    (
        Unkept(EXTENSIONS),
        "-msse3 -mssse3 -msse4* -mavx* -mfma -mf16c -mbmi* -mpopcnt -mlzcnt -maes -mpclmul -msha
         -mcx16 -mcrc32 -mmovbe -madx -mrdrnd -mrdseed",
    ),
    (Unkept(ASSEMBLER), "-Wa,* -Xassembler<flag>"),
    (
        Unkept(SIDE_FILES),
        "-save-temps* -fstack-usage -ftime-trace* -fdump-* -fopt-info* -Rpass*",
    ),
    (Unkept(SANITIZERS), "-fsanitize*"),
    (Waives(SANITIZERS), "-fno-sanitize=all"),
    (
        Unkept(INSTRUMENTATION),
        "--coverage -coverage -ftest-coverage -fprofile-* -fcoverage-* -finstrument-functions* -p
         -pg -fpatchable-function-entry=* -fxray-*",
    ),
    (
        Unkept(TARGET),
        "-m16 -m32 -mx32 --target=* -target<triple> -arch<name> -mabi=* -mcmodel=* -mfpmath=*
         -mno-sse -mno-sse2 -msoft-float -mgeneral-regs-only -mlong-double-*",
    ),
    (
        Unkept(ABI),
        "-fabi-version=* -fclang-abi-compat=* -fc++-abi=* -fpack-struct* -mms-bitfields
         -fpcc-struct-return -fno-use-cxa-atexit -fno-weak -fsjlj-exceptions -fsplit-stack",
    ),
    (
        Unkept(MODULES),
        "-fmodule* -fcxx-modules -fprebuilt-module-path=* --precompile -fdeps-*",
    ),
    (Unkept(OPENMP), "-fopenmp* -fopenacc"),
    (Waives(OPENMP), "-fno-openmp"),
    (Unkept(TRAPS), "-ftrapv"),
    (Waives(TRAPS), "-fno-trapv"),
    (Unkept(FAULTS), "-fnon-call-exceptions"),
    (Waives(FAULTS), "-fno-non-call-exceptions"),
    (Unkept(ROUNDING), "-frounding-math -fsignaling-nans"),
    (Waives(ROUNDING), "-fno-rounding-math"),
    (Unkept(TEXT_OUTPUT), "-S -emit-llvm"),
    (Unkept(LIBRARY), "-stdlib=*"),
    (
        Unkept(PLUGINS),
        "-mllvm<flag> -fplugin* -fpass-plugin=* -specs=*",
    ),
];

/// A flag that one of the [`RULES`] knows.
#[derive(Debug, PartialEq)]
pub struct Match {
    /// What it asks for.
    pub meaning: Meaning,
    /// Where its value is.
    pub value: Value,
}

/// Where a flag's value is.
#[derive(Debug, PartialEq)]
pub enum Value {
    /// In the same argument, from this byte on. Empty for a flag that takes none.
    Joined(usize),
    /// In the next argument.
    Next,
}

/// Finds the rule that spells out the most of `flag`.
pub fn look_up(flag: &[u8]) -> Option<Match> {
    let spellings = RULES.iter().flat_map(|&(meaning, spellings)| {
        spellings
            .split_ascii_whitespace()
            .map(move |spelling| (meaning, spelling))
    });
    spellings
        .filter_map(|(meaning, spelling)| {
            let (name, tail) =
                spelling.split_at(spelling.find(['*', '<']).unwrap_or(spelling.len()));
            let rest = strip_name(flag, name)?;
            let length = flag.len() - rest.len();
            let value = match (tail, rest) {
                ("", [_, ..]) => return None,
                ("" | "*", _) | (_, [_, ..]) => Value::Joined(length),
                (_, []) => Value::Next,
            };
            Some(((length, tail.is_empty()), Match { meaning, value }))
        })
        .max_by_key(|(closeness, _)| *closeness)
        .map(|(_, found)| found)
}

fn strip_name<'a>(flag: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let Some((family, feature)) = name.split_once("[no-]") else {
        return flag.strip_prefix(name.as_bytes());
    };
    let rest = flag.strip_prefix(family.as_bytes())?;
    rest.strip_prefix(b"no-")
        .unwrap_or(rest)
        .strip_prefix(feature.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(flag: &str) -> Option<Meaning> {
        look_up(flag.as_bytes()).map(|found| found.meaning)
    }

    #[test]
    fn the_longest_spelling_wins() {
        assert_eq!(meaning("-Wall"), Some(Frontend));
        assert_eq!(meaning("-Wl,-z,now"), Some(Link));
        assert_eq!(meaning("-fcf-protection=full"), Some(Unkept(CONTROL_FLOW)));
        assert_eq!(meaning("-fcf-protection=none"), Some(Waives(CONTROL_FLOW)));
        assert_eq!(meaning("-emit-llvm"), Some(Unkept(TEXT_OUTPUT)));
        assert_eq!(meaning("-fno-inline-functions"), Some(Hint));
        assert_eq!(meaning("-fno-rtti-at-all"), None);
    }

    #[test]
    fn values_are_joined_or_next() {
        assert_eq!(look_up(b"-I").unwrap().value, Value::Next);
        assert_eq!(look_up(b"-Iinclude").unwrap().value, Value::Joined(2));
        assert_eq!(look_up(b"-include-pch").unwrap().value, Value::Next);
        assert_eq!(look_up(b"-O").unwrap().value, Value::Joined(2));
    }

    #[test]
    fn no_spelling_is_hidden_by_another() {
        for &(expected, spellings) in RULES {
            for spelling in spellings.split_ascii_whitespace() {
                let flag = spelling.split('<').next().unwrap().replace('*', "?");
                for flag in [flag.replace("[no-]", ""), flag.replace("[no-]", "no-")] {
                    assert_eq!(meaning(&flag), Some(expected), "{flag}");
                }
            }
        }
    }
}

//! Clang's flags that are honoured or harmless, by the names in its table.
//!
//! Each is spelled in full, so that a flag which a later Clang adds is not accepted unseen.

use super::Meaning::{self, Frontend, FrontendAndLink, Harmless, Link, Question};
use super::{Own, Rows};
use crate::optimisation::Switch;

pub const ALWAYS: Meaning = Harmless("it asks for what cxxlift always does");
pub const PERMISSION: Meaning = Harmless("it permits or tunes an optimisation");
pub const EXACT_ARITHMETIC: Meaning =
    Harmless("arithmetic always follows IEEE 754 and the source's order, and sets errno");
pub const IDLE: Meaning = Harmless("it only shapes something that is not done");
pub const DEBUG_FORM: Meaning =
    Harmless("debug information always has one form, which says all that this asks for");
pub const MESSAGES: Meaning = Harmless("it only shapes messages");
pub const WORKINGS: Meaning = Harmless("it bears only on the workings of another compiler");

pub const fn switch(switch: Switch) -> Meaning {
    Meaning::Own(Own::Switch(switch))
}

pub const fn passes(names: &'static [&'static str]) -> Meaning {
    switch(Switch::Passes(names))
}

/// The values with which a flag has another verdict than its name has.
pub const VALUES: Rows<Meaning> = &[
    (
        ALWAYS,
        "--target=x86_64-linux-gnu --target=x86_64-pc-linux-gnu --target=x86_64-unknown-linux-gnu
         --target=x86_64-linux --target=x86_64-pc-linux --target=x86_64-unknown-linux
         --target=x86_64-redhat-linux --target=x86_64-redhat-linux-gnu --target=x86_64-suse-linux
         -mabi=sysv -mcmodel=small -mfpmath=sse -masm=att -mstack-alignment=16 -fc++-abi=itanium
         -rtlib=libgcc -rtlib=platform -unwindlib=libgcc -unwindlib=platform
         --rsp-quoting=posix
         -fzero-call-used-regs=skip -mfunction-return=keep -mharden-sls=none
         -fpatchable-function-entry=0 -fpatchable-function-entry=0,0 -fbasic-block-sections=none
         -fembed-bitcode=off -fdebug-default-version=5",
    ),
    // Fedora's files of specifications. That for compiling only makes -fPIE the default.
    (ALWAYS, "-specs=/usr/lib/rpm/redhat/redhat-hardened-cc1"),
    (WORKINGS, "-specs=/usr/lib/rpm/redhat/redhat-annobin-cc1"),
    (
        Link,
        "-specs=/usr/lib/rpm/redhat/redhat-hardened-ld
         -specs=/usr/lib/rpm/redhat/redhat-hardened-ld-errors
         -specs=/usr/lib/rpm/redhat/redhat-package-notes",
    ),
    (EXACT_ARITHMETIC, "-ffp-model=fast -ffp-model=aggressive"),
];

/// The most common flags come first, because the search stops at a match.
pub const ROWS: Rows<Meaning> = &[
    (Meaning::Own(Own::IncludeDirectory), "-I"),
    // The preprocessor.
    (
        Frontend,
        "-D -U -W -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore
         -iwithsysroot -isysroot -cxx-isystem -stdlib++-isystem --embed-dir= -include -imacros
         -include-pch -ivfsoverlay -vfsoverlay -nostdinc -nostdinc++ -nostdlibinc -nobuiltininc
         -ibuiltininc -resource-dir --system-header-prefix= --no-system-header-prefix= -undef
         -f[no-]trigraphs -f[no-]digraphs -Xpreprocessor -MP -MG -MV -fdepfile-entry= -P -C -CC -H
         -dM -dD -dI -fshow-skipped-includes -f[no-]directives-only -f[no-]rewrite-includes
         -f[no-]keep-system-includes -f[no-]minimize-whitespace -f[no-]use-line-directives
         -traditional-cpp -finput-charset= -fexec-charset= -fmacro-prefix-map=
         -f[no-]file-reproducible -f[no-]dollars-in-identifiers -f[no-]define-target-os-macros
         -f[no-]pch-instantiate-templates -fpch-validate-input-files-content
         -fno_pch-validate-input-files-content -fvalidate-ast-input-files-content -relocatable-pch
         -ignore-pch -fno-temp-file --no-default-config",
    ),
    (Meaning::Own(Own::Compile), "-c"),
    (Meaning::Own(Own::Assembly), "-S"),
    (Meaning::Own(Own::Preprocess), "-E"),
    (Meaning::Own(Own::CheckSyntax), "-fsyntax-only"),
    (Meaning::Own(Own::Output), "-o"),
    (Meaning::Own(Own::Language), "-x"),
    (Meaning::Own(Own::Mode), "--driver-mode="),
    (Meaning::Own(Own::Standard), "-std="),
    (Meaning::Own(Own::Permissive), "-f[no-]permissive"),
    (Meaning::Own(Own::Level), "-O -O0 -O4 -Ofast"),
    (Meaning::Own(Own::TimeReport), "-ftime-report"),
    (Meaning::Own(Own::Quiet), "-w"),
    (Meaning::Own(Own::Verbose), "-v"),
    (Meaning::Own(Own::Version), "--version"),
    (Meaning::Own(Own::DumpVersion), "-dumpversion"),
    (
        Meaning::Own(Own::DumpTarget),
        "-print-target-triple -print-effective-triple",
    ),
    (Meaning::Own(Own::DumpResources), "-print-resource-dir"),
    (Meaning::Own(Own::Help), "-help"),
    (Meaning::Own(Own::ListDependencies), "-M -MM"),
    (Meaning::Own(Own::RecordDependencies), "-MD -MMD"),
    (Meaning::Own(Own::DependencyFile), "-MF"),
    (Meaning::Own(Own::DependencyTarget), "-MT -MQ"),
    (Meaning::Own(Own::PassToPreprocessor), "-Wp,"),
    (Meaning::Own(Own::PassToClang), "-Xclang"),
    (Meaning::Own(Own::PassToAssembler), "-Xassembler"),
    (Meaning::Own(Own::PassListToAssembler), "-Wa,"),
    (Meaning::Own(Own::PassToLinker), "-rpath --no-undefined"),
    (Meaning::Own(Own::Inline), "-finline"),
    (Meaning::Own(Own::FunctionAlignment), "-falign-functions="),
    (
        Meaning::Own(Own::RelativeVTables),
        "-fexperimental-relative-c++-abi-vtables",
    ),
    (
        Meaning::Own(Own::AbsoluteVTables),
        "-fno-experimental-relative-c++-abi-vtables",
    ),
    (
        Meaning::Own(Own::Sanitizer),
        "-f[no-]sanitize= -f[no-]sanitize-recover= -f[no-]sanitize-trap= -fsanitize-ignorelist=
         -fno-sanitize-ignorelist -fsanitize-system-ignorelist= -f[no-]sanitize-link-runtime
         -f[no-]sanitize-link-c++-runtime -shared-libsan -static-libsan
         -f[no-]sanitize-address-use-after-scope -fsanitize-address-use-after-return=
         -f[no-]sanitize-address-poison-custom-array-cookie -fsanitize-address-field-padding=",
    ),
    (Meaning::Own(Own::Overflow), "-ftrapv -fwrapv"),
    (
        Frontend,
        "-fsanitize-undefined-strip-path-components= -fsanitize-undefined-ignore-overflow-pattern=
         -f[no-]sanitize-minimal-runtime -fsanitize-skip-hot-cutoff= -ftrapv-handler -ftrapv-handler=",
    ),
    (
        Harmless("it chooses among ways to make a check, and the same errors are found"),
        "-f[no-]sanitize-address-use-odr-indicator -f[no-]sanitize-address-globals-dead-stripping
         -f[no-]sanitize-address-outline-instrumentation -fsanitize-address-destructor=
         -fsanitize-thread-atomics -fsanitize-thread-func-entry-exit -fsanitize-thread-memory-access
         -fno-sanitize-stable-abi -f[no-]sanitize-merge= -f[no-]sanitize-handler-preserve-all-regs
         -f[no-]sanitize-annotate-debug-info= -fsanitize-debug-trap-reasons=",
    ),
    (
        Meaning::Own(Own::Coverage),
        "-coverage -f[no-]profile-arcs -f[no-]test-coverage -fprofile-update= -fprofile-dir=
         -fprofile-filter-files= -fprofile-exclude-files= -fcoverage-compilation-dir=
         -fcoverage-prefix-map= -finstrument-functions",
    ),
    (Meaning::Own(Own::Linker), "-fuse-ld="),
    (Meaning::Own(Own::LinkerPath), "--ld-path="),
    (Meaning::Own(Own::ProgramDirectory), "-B"),
    (Meaning::Own(Own::CxxLibrary), "-stdlib="),
    (Meaning::Own(Own::ExperimentalLibrary), "-f[no-]experimental-library"),
    (Meaning::Own(Own::StaticCxxLibrary), "-static-libstdc++"),
    (Meaning::Own(Own::NoCxxLibrary), "-nostdlib++"),
    (
        Meaning::Own(Own::NoDefaultLibraries),
        "-nostdlib -nodefaultlibs -r",
    ),
    (
        Meaning::Own(Own::DebugInfo),
        "-g -g0 -g2 -g3 -ggdb -ggdb0 -ggdb1 -ggdb2 -ggdb3 -glldb -gline-tables-only
         -gline-directives-only",
    ),
    (
        Meaning::Own(Own::DwarfVersion),
        "-gdwarf -gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 -gdwarf-6",
    ),
    (Meaning::Own(Own::FilePrefixMap), "-ffile-prefix-map="),
    (Meaning::Own(Own::DebugPrefixMap), "-fdebug-prefix-map="),
    (
        Meaning::Own(Own::CompilationDirectory),
        "-fdebug-compilation-dir= -ffile-compilation-dir=",
    ),
    (FrontendAndLink, "-pthread --sysroot="),
    (
        Link,
        "-l -L -Wl, -Xlinker -z -T -u -e -t -shared -static -static-pie -pie -no-pie -rdynamic -s
         -nostartfiles -nolibc -static-libgcc -shared-libgcc",
    ),
    // Diagnostics.
    (
        Frontend,
        "-Wall -WCL4 -Wdeprecated -Wno-deprecated -Winvalid-constexpr -Wno-invalid-constexpr
         -Winvalid-gnu-asm-cast -Wnonportable-cfstrings -Wno-nonportable-cfstrings -Wsystem-headers
         -Wno-system-headers -Wwrite-strings -Wno-write-strings -Wundef-prefix=
         -Wlarge-by-value-copy -Wlarge-by-value-copy= --warning-suppression-mappings= -R -pedantic
         -no-pedantic -pedantic-errors -fdiagnostics-color= -f[no-]color-diagnostics
         -fansi-escape-codes -f[no-]diagnostics-show-option -f[no-]caret-diagnostics
         -fcaret-diagnostics-max-lines= -f[no-]diagnostics-show-line-numbers
         -f[no-]diagnostics-show-note-include-stack -fdiagnostics-show-template-tree
         -fdiagnostics-absolute-paths -fdiagnostics-parseable-fixits -f[no-]diagnostics-fixit-info
         -fdiagnostics-format= -fdiagnostics-show-category= -fdiagnostics-print-source-range-info
         -f[no-]show-column -f[no-]show-source-location -fshow-overloads= -fno-elide-type
         -f[no-]spell-checking -fspell-checking-limit= -fmessage-length= -ftabstop= -ferror-limit=
         -ftemplate-backtrace-limit= -fmacro-backtrace-limit= -fconstexpr-backtrace-limit=
         -fmax-tokens= -fparse-all-comments -fcomment-block-commands=
         -fretain-comments-from-system-headers -f[no-]safe-buffer-usage-suggestions
         -serialize-diagnostics -Qunused-arguments",
    ),
    // The language, where Sema does all of the work.
    (
        Frontend,
        "-ansi -no-pthread -fno-wrapv -f[no-]wrapv-pointer -f[no-]strict-overflow -fvisibility=
         -f[no-]visibility-inlines-hidden -f[no-]visibility-inlines-hidden-static-local-var
         -fvisibility-ms-compat -fvisibility-global-new-delete= -fvisibility-global-new-delete-hidden
         -f[no-]short-enums -f[no-]char8_t
         -f[no-]sized-deallocation -faligned-new= -f[no-]aligned-allocation -fnew-alignment=
         -f[no-]check-new -f[no-]new-infallible -f[no-]coro-aligned-allocation
         -f[no-]assume-nothrow-exception-dtor -f[no-]operator-names -f[no-]gnu-keywords -f[no-]asm
         -f[no-]gnu-inline-asm -f[no-]gnu89-inline -f[no-]access-control -f[no-]ms-extensions
         -fms-compatibility-version= -fmsc-version= -f[no-]declspec -f[no-]coroutines
         -f[no-]delayed-template-parsing -flax-vector-conversions= -f[no-]assumptions
         -f[no-]pascal-strings -f[no-]raw-string-literals
         -f[no-]experimental-late-parse-attributes -f[no-]allow-editor-placeholders
         -f[no-]complete-member-pointers -f[no-]apple-pragma-pack -f[no-]xl-pragma-pack
         -fexperimental-new-constant-interpreter -ftemplate-depth= -fconstexpr-depth=
         -fconstexpr-steps= -fbracket-depth= -foperator-arrow-depth= -fgnuc-version=
         -fstrict-flex-arrays= -ffp-eval-method= -fno-cxx-modules",
    ),
    // The front end reads these back from Clang's options.
    (
        Frontend,
        "-f[no-]exceptions -f[no-]cxx-exceptions -f[no-]rtti -f[no-]threadsafe-statics -f[no-]PIC
         -f[no-]pic -f[no-]PIE -f[no-]pie -f[no-]builtin -fno-builtin- -ffreestanding -fhosted
         -f[no-]elide-constructors -fc++-static-destructors= -f[no-]function-sections
         -f[no-]data-sections -f[no-]rounding-math -f[no-]trapping-math -ffp-exception-behavior=
         -ffp-model= -fexcess-precision= -ftls-model= -m[no-]stackrealign -fno-inline
         -f[no-]inline-functions -finline-hint-functions -f[no-]omit-frame-pointer
         -m[no-]omit-leaf-frame-pointer -f[no-]jump-tables -f[no-]align-functions -f[no-]signed-char
         -f[no-]unsigned-char -f[no-]short-wchar -fclang-abi-compat= -f[no-]optimize-sibling-calls
         -m[no-]ms-bitfields",
    ),
    // Hardening.
    (
        Meaning::Own(Own::Hardening),
        "-f[no-]stack-protector -fstack-protector-strong -fstack-protector-all",
    ),
    (Meaning::Own(Own::Parameter), "--param"),
    (
        Frontend,
        "-fcf-protection= -ftrivial-auto-var-init= -ftrivial-auto-var-init-max-size=
         -ftrivial-auto-var-init-stop-after= -mstack-protector-guard= -mstack-protector-guard-offset=
         -mstack-protector-guard-reg= -mstack-protector-guard-symbol=",
    ),
    // Only C is changed by these.
    (Frontend, "-f[no-]common -fno-knr-functions"),
    (
        Question,
        "-dumpmachine -print-search-dirs -print-file-name= -print-prog-name= -print-libgcc-file-name
         -print-multiarch -print-multi-directory -print-multi-os-directory -print-multi-lib",
    ),
    // The instruction set.
    (
        Frontend,
        "-march= -m[no-]adx -m[no-]aes -m[no-]amx-bf16 -m[no-]amx-complex -m[no-]amx-fp16
         -m[no-]amx-int8 -m[no-]amx-tile -m[no-]avx -m[no-]avx10.1 -m[no-]avx2 -m[no-]avx512bf16
         -m[no-]avx512bitalg -m[no-]avx512bw -m[no-]avx512cd -m[no-]avx512dq -m[no-]avx512f
         -m[no-]avx512fp16 -m[no-]avx512ifma -m[no-]avx512vbmi -m[no-]avx512vbmi2 -m[no-]avx512vl
         -m[no-]avx512vnni -m[no-]avx512vp2intersect -m[no-]avx512vpopcntdq -m[no-]avxifma
         -m[no-]avxneconvert -m[no-]avxvnni -m[no-]avxvnniint16 -m[no-]avxvnniint8 -m[no-]bmi
         -m[no-]bmi2 -m[no-]cldemote -m[no-]clflushopt -m[no-]clwb -m[no-]clzero -m[no-]cmpccxadd
         -m[no-]crc32 -m[no-]cx16 -m[no-]enqcmd -m[no-]f16c -m[no-]fma -m[no-]fma4 -m[no-]fsgsbase
         -m[no-]gfni -m[no-]hreset -m[no-]invpcid -m[no-]kl -m[no-]lwp -m[no-]lzcnt -m[no-]movbe
         -m[no-]movdir64b -m[no-]movdiri -m[no-]mwaitx -m[no-]pclmul -m[no-]pconfig -m[no-]pku
         -m[no-]popcnt -m[no-]prefetchi -m[no-]prfchw -m[no-]ptwrite -m[no-]raoint -m[no-]rdpid
         -m[no-]rdpru -m[no-]rdrnd -m[no-]rdseed -m[no-]rtm -m[no-]sahf -m[no-]serialize -m[no-]sgx
         -m[no-]sha -m[no-]sha512 -m[no-]shstk -m[no-]sm3 -m[no-]sm4 -m[no-]sse3 -m[no-]sse4.1
         -m[no-]sse4.2 -m[no-]sse4a -m[no-]ssse3 -m[no-]tbm -m[no-]tsxldtrk -m[no-]uintr
         -m[no-]vaes -m[no-]vpclmulqdq -m[no-]waitpkg -m[no-]wbnoinvd -m[no-]widekl -m[no-]xop
         -m[no-]xsave -m[no-]xsavec -m[no-]xsaveopt -m[no-]xsaves",
    ),
    (Harmless("code is tuned for no processor in particular"), "-mtune="),
    // What the optimiser assumes, and what it does. Refusing one of the type rules refuses them all.
    (switch(Switch::TypeRules), "-f[no-]strict-aliasing -fno-pointer-tbaa -fno-struct-path-tbaa"),
    (Harmless("the type rules hold together, or not at all"), "-fpointer-tbaa -fstruct-path-tbaa"),
    (switch(Switch::DistinctObjects), "-f[no-]assume-sane-operator-new"),
    (switch(Switch::ValidReferences), "-f[no-]delete-null-pointer-checks"),
    (
        switch(Switch::AnyFloatOrder),
        "-f[no-]fast-math -f[no-]unsafe-math-optimizations -f[no-]associative-math",
    ),
    (passes(&["vectorise"]), "-f[no-]vectorize"),
    (passes(&["slp"]), "-f[no-]slp-vectorize"),
    (passes(&["loop-unrolling", "partial-unrolling"]), "-f[no-]unroll-loops"),
    (passes(&["constant-arguments"]), "-f[no-]ipa-cp"),
    (passes(&["unswitching"]), "-f[no-]unswitch-loops"),
    (
        passes(&["guessed-devirtualisation"]),
        "-f[no-]devirtualize -f[no-]devirtualize-speculatively",
    ),
    (
        Harmless("the optimiser never makes this assumption"),
        "-f[no-]finite-loops -f[no-]strict-enums
         -f[no-]strict-vtable-pointers -f[no-]assume-unique-vtables
         -f[no-]whole-program -f[no-]whole-program-vtables -f[no-]virtual-function-elimination
         -f[no-]convergent-functions -mthread-model",
    ),
    (
        Harmless("in a shared library, an exported definition can always be interposed"),
        "-f[no-]semantic-interposition",
    ),
    (
        Harmless("the linker and the loader reach the same definition either way"),
        "-f[no-]plt -f[no-]direct-access-external-data -mtls-dialect= -m[no-]tls-direct-seg-refs",
    ),
    (
        Harmless("only string literals are merged, and C++ gives them no address of their own"),
        "-f[no-]merge-constants -f[no-]merge-all-constants",
    ),
    (
        Harmless("unwind tables are always written, and cost only space"),
        "-f[no-]unwind-tables -f[no-]asynchronous-unwind-tables -f[no-]force-dwarf-frame
         -femit-dwarf-unwind=",
    ),
    (
        Harmless("a large frame is always probed page by page"),
        "-f[no-]stack-clash-protection -f[no-]stack-check",
    ),
    (
        Harmless("nothing is ever kept below the stack pointer"),
        "-m[no-]red-zone",
    ),
    (
        Harmless("the pragmas are skipped, and their loops run in order with the same result"),
        "-f[no-]openmp-simd",
    ),
    (
        Harmless("float and double are computed in SSE registers, with no excess precision"),
        "-f[no-]float-store",
    ),
    (
        EXACT_ARITHMETIC,
        "-f[no-]math-errno -f[no-]finite-math-only -f[no-]honor-infinities
         -f[no-]honor-nans
         -f[no-]reciprocal-math -f[no-]approx-func -f[no-]signed-zeros -f[no-]protect-parens
         -f[no-]cx-limited-range -f[no-]cx-fortran-rules -fcomplex-arithmetic= -ffp-contract=
         -fdenormal-fp-math= -flimited-precision= -fexperimental-strict-floating-point -mrecip
         -mrecip= -mieee-fp -mfancy-math-387",
    ),
    (
        PERMISSION,
        "-flto= -fno-lto -flto-jobs= -flto-partitions= -f[no-]fat-lto-objects
         -f[no-]unified-lto -f[no-]split-lto-unit -f[no-]use-linker-plugin
         -f[no-]unroll-all-loops
         -f[no-]slp-vectorize-aggressive -fveclib= -mprefer-vector-width= -mno-gather -mno-scatter
         -m[no-]vzeroupper -f[no-]loop-interchange -f[no-]experimental-loop-fusion
         -f[no-]force-emit-vtables
         -f[no-]align-loops -falign-loops= -f[no-]align-jumps -falign-jumps= -f[no-]align-labels
         -falign-labels= -malign-functions= -malign-jumps= -malign-loops= -malign-branch=
         -malign-branch-boundary= -mbranches-within-32B-boundaries -mpad-max-prefix-size=
         -finline-max-stacksize= -f[no-]inline-limit -finline-limit= -f[no-]default-inline
         -f[no-]inline-functions-called-once -f[no-]inline-small-functions
         -m[no-]inline-all-stringops -f[no-]branch-count-reg -f[no-]caller-saves -f[no-]defer-pop
         -f[no-]expensive-optimizations -f[no-]gcse -f[no-]gcse-after-reload -f[no-]gcse-las
         -f[no-]gcse-sm -f[no-]ivopts -f[no-]modulo-sched
         -f[no-]modulo-sched-allow-regmoves -f[no-]peel-loops -f[no-]prefetch-loop-arrays
         -f[no-]rename-registers -f[no-]reorder-blocks -f[no-]schedule-insns -f[no-]schedule-insns2
         -fsched-interblock -f[no-]strength-reduce -f[no-]tracer -f[no-]tree-dce -f[no-]tree-ter
         -f[no-]tree-vrp -f[no-]tree-salias -f[no-]tree-vectorizer-verbose -f[no-]unit-at-a-time
         -f[no-]unsafe-loop-optimizations -f[no-]vect-cost-model -f[no-]web
         -f[no-]variable-expansion-in-unroller -fforce-addr -f[no-]fine-grained-bitfield-accesses
         -f[no-]addrsig -m[no-]constructor-aliases -m[no-]global-merge -m[no-]outline
         -m[no-]skip-rax-setup -f[no-]split-machine-functions -f[no-]partition-static-data-sections
         -fextend-variable-liveness= -fprofile-use= -fprofile-instr-use= -f[no-]profile-instr-use
         -fprofile-sample-use= -fno-profile-sample-use -f[no-]profile-sample-accurate
         -f[no-]sample-profile-use-profi -fprofile-remapping-file= -f[no-]profile-correction
         -fmemory-profile-use= -fcodegen-data-use=",
    ),
    (
        Harmless("a template is instantiated where it is used, and the linker keeps one copy"),
        "-f[no-]implicit-templates -f[no-]implement-inlines",
    ),
    (
        ALWAYS,
        "-m64 -mmmx -msse -msse2 -mfxsr -mx87 -mhard-float -mlong-double-80 -mlittle-endian -mglibc
         -fdwarf-exceptions -freg-struct-return -fsigned-bitfields -ffor-scope
         -fextended-identifiers -m[no-]reserve-frame-pointer-reg",
    ),
    (
        Harmless("the extension is never used"),
        "-mno-mmx -mno-fxsr -mno-3dnow -mno-3dnowa -mno-mpx",
    ),
    (
        DEBUG_FORM,
        "-gdwarf32 -gz= -g[no-]column-info -g[no-]strict-dwarf -g[no-]record-command-line
         -g[no-]call-site-info -g[no-]inline-line-tables -g[no-]key-instructions
         -g[no-]omit-unreferenced-methods -g[no-]simple-template-names -g[no-]template-alias
         -g[no-]structor-decl-linkage-names -f[no-]standalone-debug -f[no-]debug-types-section
         -f[no-]debug-info-for-profiling -f[no-]debug-ranges-base-address -fno-var-tracking
         -f[no-]eliminate-unused-debug-types -f[no-]eliminate-unused-debug-symbols
         -f[no-]debug-macro -g[no-]pubnames -g[no-]gnu-pubnames -gdwarf-aranges",
    ),
    (
        MESSAGES,
        "-Wframe-larger-than= -Wlarger-than= -fmax-errors= -fdiagnostics-show-location=
         -f[no-]diagnostics-show-hotness -fdiagnostics-hotness-threshold=
         -fdiagnostics-misexpect-tolerance= --start-no-unused-arguments --end-no-unused-arguments",
    ),
    (
        Harmless("it changes the form of the object, and nothing that a linker makes of it"),
        "-Qy -Qn -f[no-]unique-section-names -f[no-]separate-named-sections -m[no-]relax-all
         -m[no-]incremental-linker-compatible -fbinutils-version= -mlinker-version=",
    ),
    (
        WORKINGS,
        "-pipe -canonical-prefixes -no-canonical-prefixes -f[no-]integrated-as -f[no-]integrated-cc1
         -fintegrated-objemitter -no-integrated-cpp -fpch-preprocess -fno-working-directory
         -frandom-seed= -f[no-]discard-value-names -f[no-]verify-intermediate-code
         -f[no-]global-isel -f[no-]verbose-asm -f[no-]preserve-as-comments -f[no-]dwarf2-cfi-asm
         -f[no-]dwarf-directory-asm -fdebug-pass-arguments -fdebug-pass-structure
         -fcrash-diagnostics= -fcrash-diagnostics-dir= -gen-reproducer= -cpp-precomp -no-cpp-precomp",
    ),
    (
        IDLE,
        "-f[no-]sanitize-stats
         -fsanitize-memory-track-origins= -fno-sanitize-memory-track-origins
         -f[no-]sanitize-memory-param-retval -f[no-]sanitize-memory-use-after-dtor
         -f[no-]sanitize-cfi-canonical-jump-tables
         -f[no-]sanitize-cfi-cross-dso -f[no-]sanitize-hwaddress-experimental-aliasing
         -f[no-]sanitize-alloc-token-extended -f[no-]sanitize-alloc-token-fast-abi
         -f[no-]sanitize-type-outline-instrumentation
         -fprofile-list= -mfentry
         -fopenmp-version= -ftime-trace-granularity=
         -ftime-trace-verbose -mlarge-data-threshold= -f[no-]split-dwarf-inlining
         -g[no-]codeview-command-line -g[no-]codeview-ghash -f[no-]unique-basic-block-section-names
         -f[no-]implicit-modules -f[no-]implicit-module-maps -fmodules-cache-path=
         -f[no-]skip-odr-check-in-gmf -f[no-]autolink",
    ),
];

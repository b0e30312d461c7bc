//! Clang's flags that promise something which cxxlift does not deliver, by the names in its table.
//!
//! The opposite of a flag that is spelled in full, with or without `no-`, asks for what cxxlift always
//! does. `-x*` is every other name that starts with `-x`, and `<group>` is every other name in one of
//! Clang's groups. Those two forms only ever refuse.

use super::Promise::{self, Refuse, Warn};
use super::Rows;

pub const SPLIT_DWARF: Promise = Warn("debug information stays in the object");
pub const OTHER_DWARF: Promise = Warn("debug information is written as DWARF 5");
pub const HARDENING: Promise = Refuse("this hardening is not supported");
pub const EXTENSIONS: Promise = Refuse("this extension of the instruction set is not supported");
pub const SIDE_FILES: Promise = Warn("no such report or intermediate file is written");
pub const SANITIZERS: Promise = Refuse("this sanitizer, or this variant of one, is not supported");
pub const INSTRUMENTATION: Promise = Refuse("this kind of profiling is not supported");
pub const PROCESSOR: Promise = Refuse("there is no x86-64 processor of that name");
pub const TARGET: Promise = Refuse("the only target is x86-64 Linux with the System V ABI");
pub const ABI: Promise = Refuse("this variant of the ABI is not supported");
pub const MODULES: Promise = Refuse("C++ modules are not supported");
pub const PLUGINS: Promise = Refuse("there is no GCC or LLVM back end to pass this to");

pub const ROWS: Rows<Promise> = &[
    (SPLIT_DWARF, "-gsplit-dwarf -gsplit-dwarf="),
    (OTHER_DWARF, "-fdebug-default-version="),
    (
        Warn("debug information is 32-bit DWARF, without the text of the sources"),
        "-gdwarf64 -gembed-source",
    ),
    (
        HARDENING,
        "-fzero-call-used-regs= -mretpoline -mretpoline-external-thunk -mindirect-branch-cs-prefix
         -mfunction-return= -mharden-sls= -mspeculative-load-hardening -mlvi-cfi -mlvi-hardening
         -mseses",
    ),
    (
        EXTENSIONS,
        "-m3dnow -m3dnowa -mamx-avx512 -mamx-fp8 -mamx-movrs -mamx-tf32 -mapxf -mapx-features=
         -mapx-inline-asm-use-gpr32 -mavx10.2 -mmovrs -mmpx -msse2avx -musermsr",
    ),
    (
        SIDE_FILES,
        "-save-temps= -save-stats= -dumpdir -fstack-usage -fstack-size-section -ftime-trace
         -ftime-trace= -ftime-report= -ftime-report-json -time -fproc-stat-report
         -fproc-stat-report= -Rpass= -Rpass-missed= -Rpass-analysis= -fsave-optimization-record
         -fsave-optimization-record= -foptimization-record-file= -foptimization-record-passes=
         -frecord-command-line",
    ),
    (
        SANITIZERS,
        "-fsanitize-stable-abi -fno-sanitize-thread-atomics -fno-sanitize-thread-func-entry-exit
         -fno-sanitize-thread-memory-access -fsanitize-coverage= -fexperimental-sanitize-metadata= -fsanitize-*
         -fexperimental-sanitize-* -falloc-token-max= -fallow-runtime-check-skip-hot-cutoff=
         -fmudflap -fmudflapth",
    ),
    (
        INSTRUMENTATION,
        "-p -pg -fprofile -fprofile-values
         -fprofile-generate -fprofile-generate= -fprofile-instr-generate -fprofile-instr-generate=
         -fcs-profile-generate -fcs-profile-generate= -fcreate-profile -ftemporal-profile
         -fcoverage-mapping -fcoverage-mcdc -fmemory-profile -fmemory-profile=
         -fcodegen-data-generate= -fpseudo-probe-for-profiling
         -finstrument-functions-after-inlining -finstrument-function-entry-bare
         -fpatchable-function-entry= -fxray-instrument -fjmc -mnop-mcount -mrecord-mcount
         -noprofilelib -f[no-]profile-* -f[no-]xray-*",
    ),
    (
        ABI,
        "-fc++-abi= -fpack-struct -fpack-struct=
         -funsigned-bitfields -fpcc-struct-return -fno-use-cxa-atexit -fno-use-init-array
         -fregister-global-dtors-with-atexit -fsjlj-exceptions -fseh-exceptions -fwasm-exceptions
         -fsplit-stack -femulated-tls -fno-rtti-data -fmax-type-align= -fextend-arguments=
         -malign-double -mdouble= -mlong-double-64 -mlong-double-128 -mregparm= -mrtd -regcall4
         -mstack-alignment= -funique-internal-linkage-names -funique-source-file-names
         -funique-source-file-identifier= -frandomize-layout-seed= -frandomize-layout-seed-file=",
    ),
    (
        Refuse("the code is in the small model, and uses SSE2 and the x87"),
        "-mcmodel= -mfpmath= -mno-sse -mno-sse2 -mno-x87 -msoft-float -mgeneral-regs-only
         -mno-implicit-float",
    ),
    (
        MODULES,
        "-fmodules -fcxx-modules -gmodules --precompile -fbuiltin-module-map -fsystem-module
         -fprebuilt-module-path= -fprebuilt-implicit-modules -fbuild-session-file=
         -fbuild-session-timestamp= -fforce-check-cxx20-modules-input-files -frewrite-imports
         -fno-strict-modules-decluse -fno_modules-validate-input-files-content -module-file-info
         -module-dependency-dir -print-library-module-manifest-path -Wsystem-headers-in-module=
         -f[no-]module*",
    ),
    (
        Refuse("OpenMP and OpenACC are not supported"),
        "-fopenmp -fopenmp= -fopenacc -fexperimental-openacc-macro-override -static-openmp
         -f[no-]openmp-* -fnoopenmp-* -Xopenmp-* --libomptarget-*",
    ),
    (
        Refuse("this way to handle exceptions is not supported"),
        "-fasync-exceptions -fignore-exceptions",
    ),
    (
        Refuse("exceptions thrown from faulting instructions are not supported"),
        "-fnon-call-exceptions",
    ),
    (
        Refuse("signalling NaNs and denormals get no special treatment"),
        "-fsignaling-nans -fsignaling-math -mdaz-ftz",
    ),
    (
        Refuse("what C++ leaves undefined is given no other meaning"),
        "-fno-strict-return -fno-strict-float-cast-overflow -ftrap-function=",
    ),
    (
        Refuse("this variant of the language is not supported"),
        "-fblocks -fenable-matrix -fmatrix-memory-layout= -ffixed-point -fasm-blocks
         -fborland-extensions -fms-compatibility -fms-volatile -fms-define-stdc -fwritable-strings
         -fsingle-precision-constant -fincremental-extensions -fno-for-scope -ffriend-injection
         -fno-extended-identifiers -traditional -std-default= -I- -remap -A -A- -isystem-after
         -fdefer-ts -fnamed-loops -fnested-functions",
    ),
    (
        Refuse("inline assembly is in AT&T syntax"),
        "-masm= -inline-asm=",
    ),
    (
        Warn("as in Clang, an inline function that nothing uses is dropped"),
        "-fkeep-inline-functions",
    ),
    (
        Refuse("a definition that nothing uses is dropped"),
        "-femit-all-decls -fkeep-static-consts
         -fkeep-persistent-storage-variables",
    ),
    (
        Refuse("the object has no such sections"),
        "-fno-zero-initialized-in-bss -fbasic-block-sections= -fbasic-block-address-map
         -fexperimental-call-graph-section -fsymbol-partition=",
    ),
    (
        Refuse("a precompiled header has no object of its own"),
        "-fpch-codegen -fpch-debuginfo",
    ),
    (
        Refuse("the only format of debug information is DWARF, for gdb and lldb"),
        "-gcodeview -gcoff -gstabs -gvms -gxcoff -gdbx -gsce -gfull -gused -gtoggle",
    ),
    (
        Refuse("use -S, --emit=ir or --emit=clif to read the generated code"),
        "-emit-llvm -emit-cir",
    ),
    (
        Refuse("the headers and the libraries are those of the system's cc"),
        "--gcc-toolchain= --gcc-install-dir= --gcc-triple= -ccc-gcc-name -ccc-install-dir
         -rtlib= -unwindlib= -frtlib-add-rpath -fno-rtlib-defaultlib
         --dyld-prefix= -muclibc -fmultilib-flag= -multi-lib-config= -stdlib -startfiles -nopie
         -pthreads -V -b -K -X -Z -y -Z-* -Zlinker-input",
    ),
    (
        PLUGINS,
        "-mllvm -mmlir -fplugin= -fplugin-arg- -fpass-plugin= -specs -specs= -dumpspecs -Xclangas
         -fembed-bitcode= -fthin-link-bitcode= -fthinlto-index= -fthinlto-distributor=
         -Xthinlto-distributor= -mlink-builtin-bitcode-postopt -fclangir -clangir-*
         -fno-integrated-objemitter -via-file-asm -d",
    ),
    (
        Refuse("this job of Clang's command is not one of cxxlift's"),
        "-- -### -fdriver-only --analyze --analyzer-* -Xanalyzer -emit-ast -emit-interface-stubs
         -emit-merged-ifs -interface-stub-version= --emit-static-lib -extract-api
         --extract-api-ignores= -emit-symbol-graph --emit-extension-symbol-graphs
         --symbol-graph-dir= --pretty-sgf --product-name= -verify-pch --verify-debug-info -MJ
         -gen-cdb-fragment-path -dependency-file -dependency-dot -object-file-name= --config=
         --config-system-dir= --config-user-dir= --rsp-quoting= -working-directory
         --autocomplete= --help-hidden --target-help -print-* --print-* -ccc-* -combine
         -pass-exit-codes -fallow-unsupported -Q -Xcompiler -Xparser -fast -fastcp -fastf",
    ),
    (
        Refuse("it is obsolete"),
        "-ffunction-attribute-list -fgnu -fprintf -fregs-graph -fripa -fsee -fspec-constr-count
         -ftls-model -f[no-]double-square-bracket-attributes",
    ),
    (
        Refuse("the only languages are C++ and C"),
        "-ObjC -ObjC++ -f[no-]objc-* -rewrite-objc -rewrite-legacy-objc -fgnu-runtime -fnext-runtime
         -f[no-]constant-* --constant-cfstrings -mconstant-cfstrings -mno-constant-cfstrings
         -m[no-]warn-* -fcf-runtime-abi= -f[no-]disable-block-* -f[no-]escaping-block-*
         -static-libclosure -f[no-]apinotes* -iapinotes-modules -f[no-]swift-*
         -fbootclasspath= -fclasspath=
         -fcompile-resource= -fencoding= -fextdirs= -foutput-class-dir= -fautomatic
         -f[no-]init-global-zero -f[no-]gpu-* -f[no-]offload-* --offload* --no-offload* -Xoffload-*
         -Xcuda-* -Xarch_* -gpulibc -nogpulibc -nohipwrapperinc -fembed-offload-object=
         -mprintf-kind= <gfortran-group> <opencl-group> <CUDA-group> <offload-group> <HIP-group>
         <SYCL-group> <HLSL-group> <clang-dxc-options>",
    ),
    (
        TARGET,
        "-m16 -m32 -mx32 -miamcu --target= -mabi= -mabi=quadword-atomics -mcpu= -mbig-endian -G
         -ffixed-* -f[no-]ptrauth-* -f[no-]aarch64-* -f[no-]altivec* -f[no-]android-*
         -f[no-]atomic-* -f[no-]auto-import* -f[no-]force-enable-int128 -ffuchsia-api-level=
         -f[no-]ropi -f[no-]rwpi -f[no-]zos-* -f[no-]zvector -fms-hotpatch -fms-memptr-rep=
         -fms-omit-default-lib -fms-runtime-lib= -fms-secure-* -f[no-]ms-tls-guards
         -fvisibility-dllexport= -fvisibility-externs-* -fvisibility-nodllstorageclass=
         -f[no-]visibility-from-* -fwinx64-* -maix* -m[no-]amdgpu-* -marm64x -m[no-]backchain
         -m[no-]branch-likely -mbranch-protection= -mcf-branch-label-scheme= -mcode-object-version=
         -mconsole -mcrc -m[no-]default-* -mdll -mdouble-float -meabi
         -menable-experimental-extensions -mfloat-abi= -mfpu= -mno-fmv -mguard= -mhwdiv= -mhwmult=
         -mignore-xcoff-visibility -mimplicit-it= -m[no-]long-calls -mmcu= -moslib=
         -m[no-]outline-atomics -m[no-]packed-stack -m[no-]pic-data-* -mqdsp6-compat -m[no-]regnames
         -m[no-]relax -mrvv-vector-bits= -msave-reg-params -m[no-]scalar-strict-align
         -msign-return-address= -msim -msingle-float -m[no-]stack-arg-probe -mstack-probe-size=
         -m[no-]strict-align -msvr4-struct-return -mthreads -mthumb -mtls-size= -m[no-]tocdata*
         -m[no-]unaligned-* -municode -m[no-]vector-strict-align -m[no-]vx -m[no-]wavefrontsize64
         -mwindows -m[no-]xcoff-* -mzos-* --wasm-opt --no-wasm-opt /vctools* /winsdk* /winsysroot
         <aarch64-features-group> <amdgpu-features-group> <arm-features-group>
         <hexagon-features-group> <loongarch-features-group> <m68k-features-group>
         <mips-features-group> <ppc-features-group> <riscv-features-group> <sparc-features-group>
         <ve-features-group> <wasm-features-group> <wasm-driver-features-group>",
    ),
    // Apple's systems, and their linker.
    (
        TARGET,
        "-arch -arch_* -F -iframework* -framework -darwin-* -fapple-kext -fapple-link-rtlib
         -f[no-]application-extension -f[no-]emit-compact-* -fuse-lipo= -mios-* -mmacos-* -mtvos-*
         -mwatchos-* -mtargetos= -mkernel -mdynamic-no-pic -mfix-and-continue -Mach -alias_list
         -all_load -allowable_client -bind_at_load -bundle* -client_name -compatibility_version
         -current_version -dead_strip -dsym-dir -dyli* -dynamic* -exported_symbols_list -filelist
         -flat_namespace -force_* -headerpad_max_install_names -image_base -init -install_name
         -keep_private_externs -lazy_* -multi_module -multiply_* -no_dead_strip_inits_and_terms
         -nodriverkitlib -nofixprebinding -nomultidefs -noprebind -noseglinkedit -object
         -pagezero_size -prebind* -preload -private_bundle -read_only_relocs -reexport* -sect* -seg*
         -single_module -sub_* -twolevel_* -umbrella -undefined -unexported_symbols_list -weak*
         -whatsloaded -why_load",
    ),
];

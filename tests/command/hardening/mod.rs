//! Hardening: each flag takes effect or is refused. The programs are beside this file.

use crate::project::Project;

const LEVELS: [&str; 2] = ["-O0", "-O2 -g"];

fn program(source: &str) -> Project {
    Project::new(&[("a.cpp", source)])
}

/// The names, among `ways`, for which `./p NAME SIZE` aborts with `message`. The others must succeed.
fn stopped(project: &Project, ways: &str, size: u32, message: &str) -> String {
    let names = project.run(&format!(
        "ulimit -c 0
         for way in {ways}; do
           status=$( (LIBC_FATAL_STDERR_=1 ./p $way {size} >out 2>err; echo $?) 2>/dev/null || :)
           if grep -q '{message}' err; then echo $way; elif [ \"$status\" != 0 ]; then echo $way:failed; fi
         done | xargs"
    ));
    names.trim().to_owned()
}

#[test]
fn each_strength_of_the_protector_chooses_its_functions() {
    let project = program(include_str!("canaries.cpp"));
    let list =
        |script: &str| project.run(&format!("{script} | grep -v _Z | LC_ALL=C sort -u | xargs"));
    for level in LEVELS {
        for (flags, prefixes) in [
            ("", "none"),
            ("-fstack-protector-all -fno-stack-protector", "none"),
            (
                "-fstack-protector-all -fstack-protector-explicit",
                "explicit",
            ),
            ("-fstack-protector", "explicit|plain"),
            (
                "-fstack-protector --param=ssp-buffer-size=4",
                "explicit|plain|strong_short",
            ),
            ("-fstack-protector-strong", "explicit|plain|strong"),
            ("-fstack-protector-all", "explicit|plain|strong|all"),
        ] {
            project.run(&format!("cxxlift {level} {flags} -c a.cpp"));
            let guarded = list(
                "objdump -dr a.o | awk '/>:$/ { name = $2 } /__stack_chk_fail/ { print name }' | tr -d '<>:'",
            );
            let expected = list(&format!("nm -j a.o | grep -E '^({prefixes})_'"));
            assert_eq!(guarded, expected, "{level} {flags}");
        }
    }
}

#[test]
fn a_canary_stops_what_runs_over_a_buffer() {
    let project = program(include_str!("smashing.cpp"));
    let ways = "plain outer member allocated variable sibling tail caught twice neighbours";
    for level in LEVELS {
        project.run(&format!(
            "cxxlift {level} -w -fstack-protector-strong a.cpp -o p"
        ));
        let stopped = |ways: &str, size| stopped(&project, ways, size, "stack smashing");
        assert_eq!(stopped(&format!("{ways} aligned"), 16), "", "{level}");
        assert_eq!(stopped(ways, 17), ways, "{level}");
        assert_eq!(
            stopped(&format!("{ways} aligned"), 100),
            format!("{ways} aligned"),
            "{level}"
        );
    }
}

#[test]
fn the_guard_is_where_the_flags_say() {
    let project = program("long __stack_chk_guard = 1; int main() { __stack_chk_guard = 2; }");
    let compile = "cxxlift -fstack-protector-all a.cpp -o p";
    project.run(&format!("{compile}; ./p; objdump -d p | grep -q %fs:0x28"));
    project.run(&format!(
        "{compile} -mstack-protector-guard=tls -mstack-protector-guard-reg=fs -mstack-protector-guard-offset=48
         ./p; objdump -d p | grep -q %fs:0x30"
    ));
    project.run(&format!("{compile} -mstack-protector-guard=global"));
    assert_eq!(stopped(&project, "any", 0, "stack smashing"), "any");
    project.refuses(
        &format!("{compile} -mstack-protector-guard-reg=gs"),
        "guard-reg",
    );
    project.refuses(
        &format!("{compile} -mstack-protector-guard-symbol=word"),
        "guard-symbol",
    );
}

#[test]
fn no_frame_skips_a_guard_page() {
    let project = program(include_str!("clashes.cpp"));
    for level in LEVELS {
        project.run(&format!(
            "cxxlift {level} -w -fstack-clash-protection -fstack-protector-strong a.cpp -o p
             for way in framed allocated variable aligned realigned; do ./p $way; done"
        ));
    }
}

#[test]
fn control_flow_enforcement_would_find_no_fault() {
    let project = program(include_str!("enforcement.cpp"));
    let run = |flags: &str| {
        project.run(&format!(
            "cxxlift -std=c++20 -w {flags} a.cpp -Wl,-z,now -o p; ./p"
        ))
    };
    for flags in [
        "-O0",
        "-O2 -g",
        "-O2 -fPIC -fstack-protector-all",
        "-O2 --runtime=shims",
    ] {
        let output = run(&format!("{flags} -fcf-protection"));
        assert_eq!(
            output, "total 67, stepped 1, unmarked 0, mismatched 0\n",
            "{flags}"
        );
    }
    assert!(!run("-O2 -fcf-protection=return").contains("unmarked 0"));
    assert!(!run("-O2 -fcf-protection=branch").contains("mismatched 0"));
}

#[test]
fn the_object_says_which_enforcement_it_is_fit_for() {
    let project = program("asm(\".text; g: ret\"); void f() { asm(\"nop\"); } int cet = __CET__;");
    let features = |script: &str| {
        project.run(&format!(
            "{script}; readelf -n a.o | sed -n 's/.*x86 feature: //p'"
        ))
    };
    for (kind, expected) in [
        ("full", "IBT, SHSTK\n"),
        ("branch", "IBT\n"),
        ("return", "SHSTK\n"),
    ] {
        let compile = format!("cxxlift -fcf-protection={kind} a.cpp");
        assert_eq!(features(&format!("{compile} -c")), expected);
        assert_eq!(features(&format!("{compile} -S; as a.s -o a.o")), expected);
        let link = format!(
            "{compile} -c -o b.o; cxxlift --emit=runtime -o r.a; ld -r b.o --whole-archive r.a -o a.o"
        );
        assert_eq!(features(&link), expected);
    }
    assert_eq!(
        features("cxxlift -fcf-protection -fcf-protection=none -D__CET__ -c a.cpp"),
        ""
    );
}

#[test]
fn swapcontext_returns_to_an_endbr64() {
    let project =
        program("#include <ucontext.h>\nint f(ucontext_t* it) { return swapcontext(it, it + 1); }");
    project.run(
        "cxxlift -O2 -fcf-protection -c a.cpp; objdump -d a.o | grep -A1 call | grep -q endbr64",
    );
}

#[test]
fn nocf_check_leaves_a_function_unmarked() {
    let project = Project::new(&[
        (
            "a.cpp",
            "[[gnu::nocf_check]] int f() { return 1; } int g() { return f(); }",
        ),
        (
            "b.cpp",
            "int g(int (*f)() __attribute__((nocf_check))) { return f(); }",
        ),
    ]);
    assert_eq!(
        project.run("cxxlift -fcf-protection -c a.cpp; objdump -d a.o | grep -c endbr64"),
        "1\n"
    );
    project.refuses("cxxlift -fcf-protection -c b.cpp", "nocf_check");
}

#[test]
fn variables_start_with_the_fill() {
    let project = program(include_str!("filling.cpp"));
    let names = "number real reals padding large variable alloca looped looped before between between \
                 passed entered entered kept result exempt";
    for flags in ["-O0", "-Og", "-O2 -g", "-O2 -x c"] {
        for (fill, byte, nan) in [("zero", "00", "00"), ("pattern", "aa", "ff")] {
            let line = |name| match name {
                "kept" | "exempt" => format!("{name} 55\n"),
                "padding" if flags.ends_with("-x c") => format!("{name} 00\n"),
                "real" | "reals" => format!("{name} {nan}\n"),
                _ => format!("{name} {byte}\n"),
            };
            let output = project.run(&format!(
                "cxxlift -w {flags} -ftrivial-auto-var-init={fill} a.cpp -o p; ./p"
            ));
            assert_eq!(
                output,
                names.split(' ').map(line).collect::<String>(),
                "{flags} {fill}"
            );
        }
    }
}

#[test]
fn a_fill_obeys_its_limits_and_goes_where_it_is_needless() {
    let project = program(
        "void use(void*); struct Pair { long a, b; };
         void f(long x) { char a[200]; use(a); char b[300]; use(b); Pair pair{x, x}; use(&pair); int c = 1; use(&c); }",
    );
    let fills = |flags: &str| {
        let compile = format!("cxxlift -ftrivial-auto-var-init=zero {flags} --emit=ir a.cpp -o -");
        project.run(&format!(
            "{compile} | awk '/Fill|Store.*, 0/ {{ n++ }} END {{ print n }}'"
        ))
    };
    assert_eq!(fills("-O0"), "4\n");
    assert_eq!(fills("-O2"), "2\n");
    assert_eq!(fills("-O0 -ftrivial-auto-var-init-max-size=200"), "3\n");
    assert_eq!(fills("-O0 -ftrivial-auto-var-init-stop-after=1"), "1\n");
}

#[test]
fn fortify_source_knows_members_and_heap_blocks() {
    let project = program(include_str!("overflows.cpp"));
    let constant = "local variable offset inlined member pointee element named nested printed limited \
                    heap cleared grown declared larger input created";
    let dynamic = "dynamic_heap dynamic_product dynamic_array dynamic_alloca dynamic_index dynamic_member \
                   dynamic_smaller dynamic_join dynamic_loop dynamic_created";
    let sound = "sound_across sound_tail sound_container sound_backwards sound_either sound_unknown sound_regrown";
    let stopped = |ways: &str, size| stopped(&project, ways, size, "buffer overflow detected");
    for flags in ["-O2", "-O2 -g -fPIC", "-O2 -x c"] {
        for (level, known) in [
            (2, constant.to_owned()),
            (3, format!("{constant} {dynamic}")),
        ] {
            project.run(&format!(
                "cxxlift -w {flags} -D_FORTIFY_SOURCE={level} a.cpp -o p"
            ));
            assert_eq!(
                stopped(&format!("{constant} {dynamic}"), 16),
                "",
                "{flags} {level}"
            );
            assert_eq!(stopped(&known, 17), known, "{flags} {level}");
            assert_eq!(stopped(sound, 40), "", "{flags} {level}");
        }
    }
    project.run("cxxlift -w -O2 -D_FORTIFY_SOURCE=2 -fstrict-flex-arrays=1 a.cpp -o p");
    assert_eq!(stopped(sound, 40), "sound_tail");
}

#[test]
fn object_sizes_of_each_type_see_through_selects_and_calls() {
    let project = program(
        "#include <cstdio>
         #include <cstdlib>
         struct S { char a[8], b[24]; };
         #define SIZES(f, p) std::printf(\"%ld %ld %ld %ld\\n\", f(p, 0), f(p, 1), f(p, 2), f(p, 3))
         int main(int n, char** unknown) {
           S s; char small[4];
           char *either = n > 1 ? small : s.a + 2, *block = (char*)std::malloc(n + 9);
           SIZES(__builtin_object_size, &s.b[4]);
           SIZES(__builtin_object_size, either);
           SIZES(__builtin_dynamic_object_size, either);
           SIZES(__builtin_object_size, block + 1);
           SIZES(__builtin_dynamic_object_size, block + 1);
           SIZES(__builtin_dynamic_object_size, unknown[0]);
         }",
    );
    assert_eq!(
        project.run("cxxlift -O2 a.cpp -o p; ./p"),
        "20 20 20 20\n30 6 4 0\n30 6 30 0\n-1 -1 0 0\n9 9 9 0\n-1 -1 0 0\n"
    );
}

#[test]
fn the_flags_of_distributions_draw_no_message() {
    let project = program(include_str!("smashing.cpp"));
    let debian = "-g -O2 -ffile-prefix-map=/build=. -fstack-protector-strong -fstack-clash-protection \
        -Wformat -Werror=format-security -fcf-protection -Wdate-time -D_FORTIFY_SOURCE=2 -Wl,-z,relro -Wl,-z,now";
    let ubuntu = "-g -O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -flto=auto -ffat-lto-objects \
        -fstack-protector-strong -fstack-clash-protection -Wformat -Werror=format-security -fcf-protection \
        -fdebug-prefix-map=/build=/usr/src -Wdate-time -D_FORTIFY_SOURCE=3 -Wl,-Bsymbolic-functions -Wl,-z,now";
    let fedora = "-O2 -flto=auto -ffat-lto-objects -fexceptions -g -grecord-gcc-switches -pipe -Wall \
        -Werror=format-security -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=3 -Wp,-D_GLIBCXX_ASSERTIONS \
        -specs=/usr/lib/rpm/redhat/redhat-hardened-cc1 -fstack-protector-strong \
        -specs=/usr/lib/rpm/redhat/redhat-annobin-cc1 -m64 -march=x86-64 -mtune=generic \
        -fasynchronous-unwind-tables -fstack-clash-protection -fcf-protection -mtls-dialect=gnu2 \
        -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -Wl,--as-needed -Wl,-z,now";
    for flags in [debian, ubuntu, fedora, "-O2 -fhardened"] {
        project.run(&format!(
            "cxxlift {flags} -Wno-vla -Werror a.cpp -o p
             readelf -d p | grep -q NOW; objdump -d --disassemble=main p | grep -q endbr64"
        ));
        assert_eq!(
            stopped(&project, "plain", 24, "stack smashing"),
            "plain",
            "{flags}"
        );
    }
}

#[test]
fn hardened_alone_links_nothing() {
    Project::hello().messages("cxxlift -fhardened -v");
}

#[test]
fn an_argument_aligned_beyond_a_page_arrives() {
    let project = program(
        "struct alignas(8192) Page { int number; };
         [[gnu::noinline]] int take(Page page) { return page.number - 5 + (long)&page % 8192; }
         int main() { return take({5}); }",
    );
    project.run("cxxlift -fstack-clash-protection a.cpp -o p; ./p");
}

#[test]
fn the_macros_say_what_is_on() {
    let project = Project::hello();
    for (flags, expected) in [
        ("", ""),
        (
            "-fstack-protector -fcf-protection=return",
            "__CET__ 2 __SSP__ 1",
        ),
        ("-fstack-protector-all", "__SSP_ALL__ 3"),
        ("-fstack-protector-explicit", "__SSP_EXPLICIT__ 4"),
        (
            "-O2 -fhardened",
            "_FORTIFY_SOURCE 3 _GLIBCXX_ASSERTIONS 1 __CET__ 3 __SSP_STRONG__ 2",
        ),
        (
            "-fno-stack-protector -fcf-protection=none -fhardened",
            "_GLIBCXX_ASSERTIONS 1",
        ),
        ("-fhardened -fno-hardened", ""),
    ] {
        let macros = project.run(&format!(
            "cxxlift {flags} -dM -E hello.cpp | grep -E 'SSP|CET|FORTIFY|_ASSERTIONS' | cut -c9- | LC_ALL=C sort | xargs"
        ));
        assert_eq!(macros.trim(), expected, "{flags}");
    }
}

#[test]
fn hardening_that_is_not_done_is_refused() {
    let project = Project::hello();
    let flags = "-fzero-call-used-regs=all -mretpoline -mharden-sls=all -mindirect-branch=thunk \
        -mindirect-branch-register -mfunction-return=thunk-extern -mspeculative-load-hardening \
        -fharden-compares -fstrub=all -mlvi-hardening -fsanitize=safe-stack";
    for flag in flags.split(' ') {
        let name = flag.trim_start_matches("-fsanitize=");
        project.refuses(&format!("cxxlift -w {flag} -c hello.cpp"), name);
    }
    project.refuses(
        "cxxlift -w -Wp,-fzero-call-used-regs=all -c hello.cpp",
        "-fzero-call-used-regs",
    );
    for attribute in [
        "zero_call_used_regs(\"all\")",
        "indirect_branch(\"thunk\")",
        "strub",
    ] {
        let name = attribute.split('(').next().unwrap();
        let source = format!("static_assert(!__has_attribute({name}));");
        program(&source).run("cxxlift -c a.cpp");
        program(&format!("[[gnu::{attribute}]] void f() {{}}"))
            .refuses("cxxlift -w -c a.cpp", name);
    }
}

//! What flags do to the code. That each flag has a verdict is tested beside the tables.

use crate::project::Project;

fn source(text: &str) -> Project {
    let text = format!("extern \"C\" int printf(const char*, ...);\n{text}\n");
    Project::new(&[("a.cpp", &text)])
}

/// What a program prints, which must be the same with and without optimisation.
#[track_caller]
fn printed(flags: &str, text: &str) -> String {
    let project = source(text);
    let [plain, optimised] = ["-O0", "-O2"]
        .map(|level| project.run(&format!("cxxlift -w {level} {flags} a.cpp; ./a.out")));
    assert_eq!(plain, optimised);
    plain
}

fn disassembly(project: &Project, flags: &str) -> String {
    project.run(&format!("cxxlift -O2 {flags} -c a.cpp; objdump -dr a.o"))
}

#[test]
fn inlining_can_be_turned_off() {
    let project = source(
        "extern \"C\" {
        [[gnu::always_inline]] inline int forced(int n) { return n + 1; }
        inline int hinted(int n) { return n + 2; }
        int plain(int n) { return n + 3; }
        int caller(int n) { return forced(n) * hinted(n) * plain(n); } }",
    );
    let called = |flags| {
        let code = disassembly(&project, flags);
        ["forced", "hinted", "plain"].map(|name| code.contains(&format!("PLT32\t{name}")))
    };
    assert_eq!(called(""), [false; 3]);
    assert_eq!(called("-fno-inline"), [false, true, true]);
    assert_eq!(called("-finline-hint-functions"), [false, false, true]);
    assert_eq!(called("-fno-inline -finline"), [false; 3]);
}

#[test]
fn a_leaf_keeps_its_frame_pointer_when_asked() {
    let project = source("int leaf(int n) { return n + 1; }");
    let has_frame = |flags| disassembly(&project, flags).contains("push   %rbp");
    assert!(has_frame("-fno-omit-frame-pointer"));
    assert!(has_frame(
        "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
    ));
    assert!(!has_frame(
        "-fno-omit-frame-pointer -momit-leaf-frame-pointer"
    ));
    assert!(!has_frame("-fno-omit-frame-pointer -fomit-frame-pointer"));
}

#[test]
fn a_switch_can_do_without_a_table() {
    let cases = (0..9).map(|n| format!("case {n}: printf(\"{}\"); break;", 9 - n));
    let text = format!(
        "int main(int n, char**) {{ for (n -= 2; n < 11; ++n) switch (n) {{ {} default: printf(\"-\"); }} }}",
        cases.collect::<String>()
    );
    let jumps_indirectly = |flags| disassembly(&source(&text), flags).contains("jmp    *");
    assert!(jumps_indirectly("") && !jumps_indirectly("-fno-jump-tables"));
    assert_eq!(printed("-fno-jump-tables", &text), "-987654321--");
}

#[test]
fn functions_are_aligned_as_asked() {
    let text = "void f() {} inline void g() {} static void h() {}
        int main() { printf(\"%ld\", (long(f) | long(g) | long(h)) % 256); }";
    assert_eq!(printed("-falign-functions=256", text), "0");
    assert_eq!(printed("-falign-functions=256:256:8", text), "0");
}

#[test]
fn the_assumptions_that_flags_forbid_are_never_made() {
    let flags = "-fno-strict-aliasing -fno-delete-null-pointer-checks -fno-lifetime-dse -fwrapv \
        -fno-strict-enums -fmath-errno -ffp-contract=off -fno-cx-limited-range";
    let text = r#"
        extern "C" { double sqrt(double); int* __errno_location(); }
        inline void* operator new(unsigned long, void* place) noexcept { return place; }
        int punned(int* i, float* f) { *i = 1; *f = 0; return *i; }
        struct Object { bool is_null() { return this == nullptr; } };
        bool is_null(int& reference) { return &reference == nullptr; }
        [[gnu::nonnull]] bool is_null(int* pointer) { return pointer == nullptr; }
        struct Lasting { int value; Lasting() {} ~Lasting() { value = 9; } };
        enum Small { zero, one };
        int main(int n, char**) {
          int word = 5, *null = (int*)long(n - 1);
          Lasting* lasting = new (&word) Lasting;
          printf("%d ", lasting->value);
          lasting->~Lasting();
          printf("%d ", word);
          printf("%d ", punned(&word, (float*)&word));
          printf("%d%d%d ", ((Object*)null)->is_null(), is_null(*null), is_null(null));
          printf("%d %d ", n + 0x7fffffff < n, Small(n + 6) > one);
          sqrt(-n);
          printf("%d ", *__errno_location());
          double near_one = 1 + n * 0x1p-30;
          _Complex double huge = {n * 1e300, 1e300};
          printf("%g %g", near_one * near_one - (1 + 0x1p-29), __real__(huge / huge));
        }"#;
    assert_eq!(printed(flags, text), "5 9 0 111 1 1 33 0 1");
}

#[test]
fn named_constants_are_never_merged() {
    let text = "static const char a[] = \"same\", b[] = \"same\";
        int main() { const char* volatile first = a; printf(\"%d %d\", first == b, first == \"same\"); }";
    assert_eq!(printed("-fno-merge-constants", text), "0 0");
}

#[test]
fn an_endless_loop_stays() {
    let project = source(
        "extern \"C\" unsigned ualarm(unsigned, unsigned);
        int main(int n, char**) { ualarm(1000, 0); while (n) n |= 2; }",
    );
    let script = "cxxlift -O2 -fno-finite-loops a.cpp; ./a.out & wait $! 2> /dev/null || echo $?";
    assert_eq!(project.run(script), "142\n");
}

#[test]
fn a_definition_in_a_library_can_be_interposed() {
    let project = Project::new(&[
        (
            "l.cpp",
            "int inner() { return 1; } int outer() { return inner(); }",
        ),
        (
            "a.cpp",
            "int outer(); int inner() { return 0; } int main() { return outer(); }",
        ),
    ]);
    project.run(
        "cxxlift -O2 -fPIC -fsemantic-interposition -fno-plt -shared l.cpp -o l.so
        cxxlift a.cpp ./l.so; ./a.out",
    );
}

#[test]
fn unique_symbols_can_be_avoided() {
    let project = source("inline int count; int next() { return ++count; }");
    let kind = |flags| {
        project.run(&format!(
            "cxxlift {flags} -c a.cpp; nm -P a.o | grep -o 'count .'"
        ))
    };
    assert_eq!(kind("-fno-gnu-unique"), "count V\n");
    assert_eq!(kind("-fno-gnu-unique -fgnu-unique"), "count u\n");
}

#[test]
fn loops_with_simd_pragmas_give_their_results() {
    let text = "int main(int n, char**) {
          int sum = 0, last = 0;
          #pragma omp simd reduction(+ : sum) lastprivate(last)
          for (int i = 0; i < 10 * n; ++i) sum += last = i;
          printf(\"%d %d\", sum, last);
        }";
    assert_eq!(printed("-fopenmp-simd", text), "45 9");
}

#[test]
fn options_of_llvm_are_accepted_only_if_they_tune() {
    let project = Project::new(&[("a.cpp", "int main() {}\n")]);
    for flags in [
        "-mllvm -inline-threshold=500",
        "-mllvm=--unroll-count=4",
        "-Xclang -mllvm -Xclang -inline-threshold=500",
    ] {
        project.run(&format!("cxxlift -Werror {flags} a.cpp; ./a.out"));
    }
    for flags in [
        "-mllvm -x86-asm-syntax=intel",
        "-Xclang -mllvm -Xclang -x86-asm-syntax=intel",
        "-mllvm -x86-asm-syntax=intel -mllvm -inline-threshold=500",
    ] {
        project.refuses(&format!("cxxlift {flags} a.cpp"), "-x86-asm-syntax=intel'");
    }
    project.refuses("cxxlift a.cpp -Xclang -mllvm", "needs '-Xclang'");
}

#[test]
fn variants_of_the_language_reach_the_code() {
    for (flags, text, expected) in [
        (
            "-fshort-enums",
            "enum A { a, b }; enum B { c = -1, d = 300 }; struct S { A x; B y : 10; };
            int main() { S s{b, c}; printf(\"%zu %zu %d %d\", sizeof(A), sizeof s, s.x, s.y); }",
            "1 4 1 -1",
        ),
        (
            "-fcheck-new",
            "struct S { void* operator new(unsigned long) { void* volatile p = 0; return p; } S() { printf(\"built \"); } };
            int main() { printf(\"%d\", new S == nullptr); }",
            "1",
        ),
        (
            "-ffp-eval-method=double",
            "int main(int n, char**) { float big = 0x1p24f * n, one = n, sum = one; sum += big + one;
              printf(\"%g %.0f\", double(big + one - big), sum); }",
            "1 16777218",
        ),
        (
            "-std=c++14 -fno-elide-constructors",
            "struct S { S() {} S(const S&) { printf(\"copy \"); } };
            S make() { S s; return s; } int main() { S s = make(); }",
            "copy copy ",
        ),
        (
            "-fms-extensions",
            "struct Base { int get() { return 3; } };
            struct S : Base { __declspec(align(64)) __int64 wide = 4i64; int f() { return __super::get(); } };
            __forceinline int twice(int n) { return 2 * n; }
            int main() { S s; printf(\"%zu %d\", alignof(S), twice(s.f()) + int(s.wide)); }",
            "64 10",
        ),
        (
            "-fpascal-strings",
            "int main() { const unsigned char* text = \"\\pabc\"; printf(\"%d %s\", text[0], text + 1); }",
            "3 abc",
        ),
    ] {
        assert_eq!(printed(flags, text), expected, "{flags}");
    }
}

#[test]
fn a_refused_option_cannot_slip_past_the_command() {
    let project = Project::hello();
    for (flags, name) in [
        ("-Wp,-fopenmp", "-fopenmp"),
        ("-Wp,-DA,-fsanitize=memory", "memory"),
        ("-Xpreprocessor -fno-use-cxa-atexit", "-fno-use-cxa-atexit"),
        ("-Wp,-fwchar-type=char", "-fwchar-type="),
    ] {
        project.refuses(
            &format!("cxxlift {flags} -c hello.cpp"),
            &format!("'{name}'"),
        );
    }
    assert_eq!(
        project.messages("cxxlift -Wp,-fstack-size-section -c hello.cpp"),
        "cxxlift: warning: Clang's option '-fstack-size-section' is not honoured: no such report is written\n"
    );
}

#[test]
fn a_processor_must_be_one_of_x86_64() {
    let project = Project::hello();
    for flag in [
        "-march=armv8-a",
        "-march=i686",
        "-march=",
        "-mtune=cortex-a53",
    ] {
        project.refuses(
            &format!("cxxlift {flag} -c hello.cpp"),
            &format!("'{flag}'"),
        );
    }
    project.run("cxxlift -march=nano-x4 -march=k8 -march=x86-64-v3 -mtune=intel -c hello.cpp");
}

#[test]
fn long_spellings_and_clangs_own_are_understood() {
    let project = source("int main() { printf(\"%d\", N); }");
    let script =
        "cxxlift --std c++20 --define-macro=N=4 --output=p --optimize=2 -target x86_64-linux-gnu \
        -rpath /somewhere --no-undefined -fno-spell-checking -gcolumn-info -faddrsig a.cpp
        ./p; readelf -d p | grep -c somewhere";
    assert_eq!(project.run(script), "41\n");
}

#[test]
fn verbose_output_says_why_a_flag_is_harmless() {
    let messages = Project::hello().messages("cxxlift -v -flto -c hello.cpp");
    assert!(messages.contains("'-flto' changes nothing: it permits"));
}

#[test]
fn a_response_file_that_is_a_pipe_reaches_every_source() {
    let project = Project::new(&[("a.cpp", "N"), ("b.cpp", "N")]);
    let text = project.run("echo -DN=3 | cxxlift -E -P @/dev/stdin a.cpp b.cpp");
    assert_eq!(text.split_whitespace().collect::<Vec<_>>(), ["3", "3"]);
}

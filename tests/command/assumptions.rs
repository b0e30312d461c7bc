//! What the optimiser assumes from `-O2` on, and the flags, attributes and pragmas that take it back.

use crate::project::Project;

/// It breaks the type rules, and prints 1 if they have been relied on.
const BREAKER: &str = r#"
    extern "C" int printf(const char*, ...);
    [[gnu::noinline]] int punned(int* i, float* f) { *i = 1; *f = 0; return *i; }
    int main() { int word; printf("%d", punned(&word, (float*)&word)); }
"#;

fn ir(text: &str, flags: &str) -> String {
    Project::new(&[("a.cpp", text)]).run(&format!("cxxlift --emit=ir {flags} a.cpp -o -"))
}

#[test]
fn types_separate_memory_only_from_o2_on() {
    let project = Project::new(&[("a.cpp", BREAKER)]);
    for (flags, printed) in [
        ("-O1", "0"),
        ("-O1 -fstrict-aliasing", "0"),
        ("-O2", "1"),
        ("-Os", "1"),
        ("-fno-strict-aliasing -O2", "0"),
        ("-O2 -Wp,-relaxed-aliasing", "0"),
        ("-O2 -fno-strict-aliasing -fstrict-aliasing", "1"),
    ] {
        let script = format!("cxxlift {flags} a.cpp; ./a.out");
        assert_eq!(project.run(&script), printed, "{flags}");
    }
}

#[test]
fn the_options_of_optimize_hold_for_the_unit() {
    let function = "int f(int* p) { return *p + 1; }";
    for (before, flags, has_types, is_exact) in [
        ("", "", true, true),
        ("", "-fwrapv", true, false),
        ("", "-fno-strict-overflow", true, false),
        ("#pragma GCC optimize(\"O3,unroll-loops\")", "", true, true),
        ("#pragma GCC optimize \"-fwrapv\"", "", true, false),
        (
            "_Pragma(\"GCC optimize(\\\"O2\\\", \\\"no-strict-aliasing\\\")\")",
            "",
            false,
            true,
        ),
        (
            "__attribute__((optimize(\"wrapv,no-strict-aliasing\")))",
            "",
            false,
            false,
        ),
        ("[[gnu::optimize(\"O3\", \"wrapv\")]]", "", true, false),
        ("[[gnu::optimize(0)]]", "", false, false),
    ] {
        let ir = ir(
            &format!("{before}\n{function}"),
            &format!("-O2 -Wall -Werror {flags}"),
        );
        assert_eq!(
            (ir.contains(" kinds "), ir.contains(" exact")),
            (has_types, is_exact),
            "{before} {flags}"
        );
    }
}

#[test]
fn a_stored_header_keeps_its_options_of_optimize() {
    let header = "#include <cstddef>\n#pragma GCC optimize(\"no-strict-aliasing\")\n";
    let source = format!("#include <lenient.h>\n{BREAKER}");
    let project = Project::new(&[("lenient.h", header), ("a.cpp", &source)]);
    let script = "touch -d yesterday lenient.h
        for run in 1 2 3 4; do cxxlift -O2 --header-cache=cache -isystem . a.cpp; ./a.out; done
        cxxlift -O2 -x c++-header lenient.h; cxxlift -O2 -I. -include lenient.h a.cpp; ./a.out";
    assert_eq!(project.run(script), "00000");
}

#[test]
fn a_reference_is_read_early_unless_it_may_be_null() {
    let text = "int f(const int& scale, const int* items, int count) {
        int sum = 0;
        for (int i = 0; i < count; ++i) if (items[i]) sum += scale;
        return sum; }";
    assert!(ir(text, "-O2").contains("pointee 0: 4 bytes"));
    assert!(!ir(text, "-O2 -fno-delete-null-pointer-checks").contains("pointee"));
}

#[test]
fn declared_effects_save_calls() {
    let text = "[[gnu::const]] int steady(int); [[gnu::pure]] int look(int); void change();
        int f(int n) {
          int sum = steady(n) + look(n) + look(n);
          change();
          (void)look(7);
          return sum + steady(n) + look(n);
        }";
    let calls = |flags| {
        let ir = ir(text, flags);
        ["Call @_Z6steady", "Call @_Z4look"].map(|call| ir.matches(call).count())
    };
    assert_eq!([calls("-O1"), calls("-O2")], [[2, 4], [1, 2]]);
}

#[test]
fn only_the_allocation_of_an_expression_is_left_out() {
    let allocates = |body: &str, flags| {
        let text = format!("#include <vector>\nint f(int n) {{ {body} }}");
        ir(&text, flags).contains("Call @_Znwm")
    };
    let expression = "int* p = new int(n); int m = *p; delete p; return m;";
    assert!(!allocates(expression, "-O2"));
    assert!(!allocates(
        "std::vector<int> v{n, 2}; return v[0] + v[1];",
        "-O2"
    ));
    assert!(allocates(expression, "-O1"));
    assert!(allocates(expression, "-O2 -fno-assume-sane-operator-new"));
    assert!(allocates(
        "operator delete(operator new(4)); return n;",
        "-O2"
    ));
}

#[test]
fn a_loop_is_not_unrolled_if_that_is_forbidden() {
    let calls = |pragma: &str, flags| {
        let text =
            format!("void g(int); void f() {{\n{pragma}\nfor (int i = 0; i < 3; ++i) g(i); }}");
        ir(&text, flags).matches("Call @").count()
    };
    assert_eq!(calls("", "-O2"), 3);
    assert_eq!(calls("", "-O2 -fno-unroll-loops"), 1);
    assert_eq!(calls("", "-O2 -fno-unroll-loops -funroll-loops"), 3);
    for pragma in ["nounroll", "GCC unroll 1", "clang loop unroll(disable)"] {
        assert_eq!(calls(&format!("#pragma {pragma}"), "-O2"), 1, "{pragma}");
    }
}

#[test]
fn nothing_is_vectorised_if_that_is_forbidden() {
    let has_vectors = |text: &str, flags| ir(text, &format!("-O2 {flags}")).contains("Vector");
    let in_loop = |pragma| {
        format!("void f(int* p, int n) {{\n{pragma}\nfor (int i = 0; i < n; ++i) p[i] += 3; }}")
    };
    assert!(has_vectors(&in_loop(""), "-fno-slp-vectorize"));
    assert!(!has_vectors(
        &in_loop("#pragma clang loop vectorize(disable)"),
        "-fno-slp-vectorize"
    ));
    for flags in [
        "-fno-vectorize -fno-slp-vectorize",
        "-fno-tree-vectorize",
        "-fno-tree-loop-vectorize -fno-tree-slp-vectorize",
    ] {
        assert!(!has_vectors(&in_loop(""), flags), "{flags}");
    }
    let straight = "void f(float* p) { p[0] *= p[4]; p[1] *= p[5]; p[2] *= p[6]; p[3] *= p[7]; }";
    assert!(has_vectors(straight, "-fno-vectorize"));
    assert!(!has_vectors(straight, "-fno-tree-vectorize"));
}

#[test]
fn floats_are_reordered_only_if_that_is_allowed() {
    let sum = "float f(const float* p, int n) { float s = 0; for (int i = 0; i < n; ++i) s += p[i]; return s; }";
    for (before, flags, is_reordered) in [
        ("", "-O2", false),
        ("", "-O2 -ffast-math", true),
        ("", "-Ofast", true),
        ("", "-Ofast -O2", false),
        ("", "-Ofast -fno-associative-math", false),
        ("", "-O2 -ffast-math -ffp-model=precise", false),
        ("#pragma float_control(precise, on)", "-Ofast", false),
        ("#pragma clang fp reassociate(off)", "-Ofast", false),
        ("[[gnu::optimize(\"no-fast-math\")]]", "-Ofast", false),
    ] {
        let ir = ir(&format!("{before}\n{sum}"), flags);
        assert_eq!(ir.contains("Vector"), is_reordered, "{before} {flags}");
    }
}

#[test]
fn a_loop_does_not_become_a_call_of_a_library_that_may_be_absent() {
    let text =
        "void f(char* p, unsigned long n) { for (unsigned long i = 0; i < n; ++i) p[i] = 0; }";
    assert!(ir(text, "-O2").contains("@memset"));
    for flag in [
        "-ffreestanding",
        "-fno-builtin",
        "-fno-builtin-memset",
        "-fno-tree-loop-distribute-patterns",
    ] {
        assert!(
            !ir(text, &format!("-O2 {flag}")).contains("@memset"),
            "{flag}"
        );
    }
    let own = format!("[[clang::no_builtin]] {text}");
    assert!(!ir(&own, "-O2").contains("@memset"));
}

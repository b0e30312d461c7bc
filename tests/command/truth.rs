//! What a program and its build system are told that cxxlift can do.

use crate::project::Project;

/// Each condition holds with cxxlift, however the source gets there.
const TESTS: &str = r#"
#define INDIRECTLY(name) __has_attribute(name)
#define REFUSED regcall
#if !defined __cxxlift__ || !defined __cxxlift_version__ || __cxxlift_major__ + __cxxlift_minor__ < 1
#error own macros
#endif
#if __has_builtin(__builtin_matrix_transpose) || __has_builtin(__builtin_eh_return) \
    || __has_builtin(__scoped_atomic_load) || __has_constexpr_builtin(__builtin_os_log_format_buffer_size)
#error refused builtins
#endif
#if !__has_builtin(__builtin_expect) || !__has_builtin(__builtin_coro_resume) || !__has_builtin(__is_same) \
    || !__has_builtin(__builtin_bit_cast) || !__has_builtin(__make_integer_seq) \
    || !__has_constexpr_builtin(__builtin_popcount)
#error honoured builtins
#endif
#if __has_attribute(swiftcall) || __has_attribute(__address_space__) || INDIRECTLY(REFUSED) \
    || __has_attribute(interrupt) || __has_attribute(matrix_type) || __has_cpp_attribute(clang::swiftcall) \
    || __has_cpp_attribute(_Clang::__swiftcall__) || __has_cpp_attribute(__gnu__::regcall) \
    || __has_declspec_attribute(cpu_dispatch)
#error refused attributes
#endif
#if !__has_attribute(const) || !__has_attribute(vector_size) || __has_cpp_attribute(nodiscard) != 201907 \
    || !__has_cpp_attribute(gnu::ifunc) || !__has_attribute(no_sanitize_address) \
    || !__has_declspec_attribute(noinline)
#error honoured attributes
#endif
#if __has_extension(swiftcc) || __has_extension(__matrix_types_scalar_division__) || __has_feature(modules) \
    || __has_feature(objc_bool) || !__has_feature(cxx_exceptions) || !__has_extension(c_atomic)
#error features
#endif
#if defined __cpp_modules || defined __SEG_FS || defined __MEMORY_SCOPE_DEVICE
#error macros
#endif
static_assert(!__has_attribute(swiftcall) && __has_attribute(weak));
"#;

#[test]
fn a_feature_test_says_no_to_what_is_refused() {
    let main = format!("#include \"tests.h\"\n{TESTS}\nint main() {{}}");
    let project = Project::new(&[("tests.h", TESTS), ("a.cpp", &main)]);
    project.run(
        "c='cxxlift -std=c++20 -fdeclspec -Werror'
        for abi in gcc clang; do $c --abi=$abi -c a.cpp; done
        $c -E a.cpp -o a.ii; $c -c a.ii; $c -M a.cpp; $c -fsyntax-only a.cpp
        for _ in miss hit; do $c --header-cache=cache -ftime-report -c a.cpp 2> report; done
        grep -q 'cache hit' report
        $c tests.h; $c -include tests.h -c a.cpp",
    );
    // The test is worth something only while Clang says yes.
    let messages =
        project.messages("rm tests.h.gch; ! clang++-22 -std=c++20 -fdeclspec -E tests.h");
    for wrong in [
        "refused builtins",
        "refused attributes",
        "features",
        "macros",
    ] {
        assert!(messages.contains(&format!("error: {wrong}")), "{messages}");
    }
    assert!(!messages.contains("error: honoured"), "{messages}");
}

/// They are in no table, because Clang does not count them as functions.
#[test]
fn the_builtins_that_are_keywords_compile() {
    let text = r#"
        typedef int Ints __attribute__((vector_size(16)));
        struct Pair { int a, b; };
        int main(int count, char**) {
          if (__builtin_available(macos 10.12, *))
            __builtin_printf("%d %zu %zu %zu %s", __builtin_choose_expr(1, count, 0),
              __builtin_vectorelements(Ints), __builtin_omp_required_simd_align(int),
              __builtin_structured_binding_size(Pair), __builtin_FILE_NAME());
        }"#;
    let printed = Project::new(&[("a.cpp", text)]).run("cxxlift ./a.cpp; ./a.out");
    assert_eq!(printed, "1 4 16 2 a.cpp");
}

#[test]
fn a_malformed_feature_test_is_clangs_to_report() {
    for operand in [
        "",
        "(",
        "()",
        "(1)",
        "(swiftcall",
        "(a::)",
        "(swiftcall, swiftcall)",
    ] {
        let text =
            format!("#if __has_cpp_attribute{operand}\n#endif\nint n = __has_builtin{operand}");
        Project::new(&[("a.cpp", &text)]).refuses("cxxlift -c a.cpp", "a.cpp:1:");
    }
}

#[test]
fn the_errors_of_a_file_stop_at_the_limit() {
    let calls = "__builtin_dwarf_sp_column();\n".repeat(30);
    let project = Project::new(&[("a.cpp", &format!("void f() {{\n{calls}}}"))]);
    let count = |flags| {
        let messages = project.messages(&format!("! cxxlift {flags} -c a.cpp"));
        (
            messages.matches("error:").count(),
            messages.contains("more errors"),
        )
    };
    assert_eq!(count(""), (19, true));
    assert_eq!(count("-ferror-limit=3"), (3, true));
    assert_eq!(count("-Wfatal-errors"), (1, true));
    assert_eq!(count("-ferror-limit=0"), (30, false));
}

#[test]
fn each_refused_flag_is_named() {
    let messages = Project::hello().messages("! cxxlift -m32 -fopenmp -c hello.cpp");
    assert!(
        messages.contains("'-m32'") && messages.contains("'-fopenmp'"),
        "{messages}"
    );
}

/// Flags, and whether a probe is to hear that they work.
const PROBED: [(&str, bool); 8] = [
    ("-Wshadow", true),
    ("-fno-strict-aliasing", true),
    ("-fstack-usage", false),
    ("-ftrivial-auto-var-init=zero", true),
    ("-fzero-call-used-regs=used", false),
    ("-Wlogical-op", false),
    ("-fno-such-flag", false),
    ("-fopenmp", false),
];

/// What a distribution passes to every compilation, probes included. The last has no effect.
const ALWAYS: &str = "-O2 -fstack-protector-strong -fcf-protection -frecord-gcc-switches";

fn for_each_probed(line: impl Fn(usize, &str, bool) -> String) -> String {
    let lines = PROBED.iter().enumerate();
    lines
        .map(|(index, &(flag, works))| line(index, flag, works) + "\n")
        .collect()
}

#[test]
fn cmake_hears_which_flags_work() {
    let checks = for_each_probed(|index, flag, works| {
        let wrong = if works { "NOT" } else { "" };
        format!(
            "check_cxx_compiler_flag({flag} HAS_{index})
            if({wrong} HAS_{index})\nmessage(FATAL_ERROR {flag})\nendif()"
        )
    });
    let list = format!(
        "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\ninclude(CheckCXXCompilerFlag)\n{checks}
        check_cxx_source_compiles(\"int main() {{}}\" WORKS)
        if(NOT WORKS)\nmessage(FATAL_ERROR source)\nendif()
        add_executable(a a.cpp)\ntarget_compile_options(a PRIVATE -Werror -fstack-size-section)"
    );
    let project = Project::new(&[("CMakeLists.txt", &list), ("a.cpp", "int main() {}")]);
    project.messages(&format!(
        "CXX=cxxlift CXXFLAGS='{ALWAYS}' cmake -GNinja -B out; ninja -C out; out/a"
    ));
}

#[test]
fn meson_hears_which_flags_work() {
    let checks = for_each_probed(|_, flag, works| {
        format!("assert(c.has_argument('{flag}') == {works}, '{flag}')")
    });
    let list = format!(
        "project('p', 'cpp', default_options: ['werror=true'])\nc = meson.get_compiler('cpp')\n{checks}
        assert(c.has_header('stdio.h'))
        executable('a', 'a.cpp', cpp_args: '-fstack-size-section')"
    );
    let project = Project::new(&[("meson.build", &list), ("a.cpp", "int main() {}")]);
    project.messages(&format!(
        "CXX=cxxlift CXXFLAGS='{ALWAYS}' meson setup out; ninja -C out; out/a"
    ));
}

#[test]
fn a_script_hears_which_flags_work() {
    let project = Project::new(&[
        ("conftest.cpp", "int main() {}"),
        ("a.cpp", "int main() {}"),
    ]);
    project.messages(&for_each_probed(|_, flag, works| {
        let status = u8::from(!works);
        format!(
            "for source in '-DNDEBUG conftest.cpp' '-x c++ /dev/null -o null.o' '-x c++ - -o in.o'; do
               status=0; cxxlift -c {ALWAYS} -Werror {flag} $source < a.cpp || status=$?; test $status = {status}
             done"
        )
    }));
    project.messages(&format!(
        "cxxlift {ALWAYS} conftest.cpp; cxxlift {ALWAYS} -Werror conftest.cpp
        cxxlift -Werror -Wlogical-op {ALWAYS} a.cpp"
    ));
}

//! `cxxlift-cc`, and C in either command. What C programs do is tested in `fixtures/c`.

use crate::project::Project;

/// A program that prints 4 as C and 1 as C++.
const EITHER: &str = "#include <stdio.h>\nint main(void) { printf(\"%zu\", sizeof 'a'); }\n";

#[test]
fn a_later_declaration_gives_a_tentative_array_its_length() {
    let project = Project::new(&[(
        "a.c",
        "int a[];\nextern int a[3];\nint b[];\nextern int b[];\n",
    )]);
    let sizes = project.run("cxxlift-cc -w -c a.c; nm -S -t d a.o | awk '{ print $4, $2 + 0 }'");
    assert_eq!(sizes, "a 12\nb 4\n");
}

#[test]
fn each_command_chooses_the_language_as_its_model_does() {
    let project = Project::new(&[("a.c", EITHER), ("a.cpp", EITHER), ("a.txt", EITHER)]);
    for (command, expected) in [
        ("cxxlift-cc a.c", "4"),
        ("cxxlift-cc a.cpp", "1"),
        ("cxxlift-cc -x c++ a.c", "1"),
        ("cxxlift-cc - < a.txt", "4"),
        ("cxxlift-cc -E a.c -o a.i; cxxlift-cc a.i", "4"),
        ("cxxlift -x cpp-output a.i", "4"),
        ("cxxlift a.c", "1"),
        ("cxxlift a.c --driver-mode=g++", "1"),
        ("cxxlift -x c a.cpp", "4"),
        (
            "ln -s \"$(command -v cxxlift-cc)\" linked; ./linked a.c",
            "4",
        ),
    ] {
        assert_eq!(
            project.run(&format!("{command}; ./a.out")),
            expected,
            "{command}"
        );
    }
    project.refuses("cxxlift a.c --driver-mode=gcc", "before the sources");
}

#[test]
fn it_links_only_the_c_library() {
    let project = Project::new(&[
        (
            "root.c",
            "double cbrt(double);\nint main(int n, char **v) { return cbrt(n) != 1; }\n",
        ),
        ("new.cpp", "int main() { delete new int; }\n"),
    ]);
    project.refuses("cxxlift-cc root.c", "cbrt");
    project.refuses("cxxlift-cc new.cpp", "operator new");
    project.run("cxxlift-cc root.c -lm; ./a.out; cxxlift-cc new.cpp -lstdc++; ./a.out");
    project.run("cxxlift-cc new.cpp --runtime=shims; ./a.out");
}

#[test]
fn a_standard_is_for_the_sources_of_its_language() {
    let project = Project::new(&[
        ("a.c", "long c(void) { return __STDC_VERSION__; }\n"),
        (
            "b.cpp",
            "extern \"C\" long c();\nint main() { __builtin_printf(\"%ld %ld\", c(), __cplusplus); }\n",
        ),
    ]);
    let output = project.run("cxxlift-cc -std=c99 --std c++14 a.c b.cpp; ./a.out");
    assert_eq!(output, "199901 201402");
    project.refuses("cxxlift-cc -std=c++14 -c a.c", "'-std=c++14'");
    project.refuses("cxxlift -std=c99 -c b.cpp", "'-std=c99'");
}

#[test]
fn an_atomic_of_an_odd_size_is_padded_in_clangs_dialect() {
    let source = "#include <stdatomic.h>
        struct three { char a, b, c; };
        struct { char tag; _Atomic struct three value; } it = {.tag = 1};
        int main(void) {
          struct three next = it.value = (struct three){2, 3, 4};
          int swapped = atomic_compare_exchange_strong(&it.value, &next, ((struct three){5, 6, 7}));
          struct three seen = atomic_exchange(&it.value, next);
          __builtin_printf(\"%zu %d %d\", sizeof it, swapped, seen.c);
        }";
    let project = Project::new(&[("a.c", source)]);
    assert_eq!(project.run("cxxlift-cc --abi=clang a.c; ./a.out"), "8 1 7");
}

#[test]
fn permissive_lets_old_c_through() {
    let source = "main() { long n = \"\"; int *p = &n; return later(); }\nlater() { return 0; }\n";
    let project = Project::new(&[("old.c", source)]);
    project.refuses("cxxlift-cc old.c", "implicit function declarations");
    project.refuses("cxxlift-cc -fpermissive -fno-permissive old.c", "error");
    let warnings = project.messages("cxxlift-cc -fpermissive old.c; ./a.out");
    assert!(warnings.contains("warning: call to undeclared function"));
}

#[test]
fn symbols_have_their_names_in_c() {
    let source = "int tentative; static int own = 1;
        static int count(void) { static int n = 1; { static int n = 2; own += n++; } return n++; }
        inline int inlined(void) { return 1; }
        int exported(void) { return count() + inlined(); }";
    let project = Project::new(&[("a.c", source)]);
    let symbols = |flags| {
        project.run(&format!(
            "cxxlift-cc -w {flags} -c a.c; nm -P a.o | cut -d' ' -f1,2 | LC_ALL=C sort | xargs"
        ))
    };
    let rest = "count t count.n d count.n.1 d exported T inlined U own d tentative";
    assert_eq!(symbols(""), format!("{rest} B\n"));
    assert_eq!(symbols("-fcommon -g"), format!("{rest} C\n"));
    assert_eq!(symbols("-fcommon -fno-common"), format!("{rest} B\n"));
    assert!(symbols("-fgnu89-inline").contains("inlined T"));
}

#[test]
fn a_precompiled_header_and_the_cache_change_nothing() {
    let header = "#include <stdio.h>
        int tentative, list[]; static int own; inline int twice(int n) { return 2 * n; }
        struct __attribute__((aligned(16), aligned(8))) last { char c; };\n";
    let source = "#include \"a.h\"
        extern int twice(int); int list[2];
        int main(void) { printf(\"%d\", twice(++own) + (int)sizeof(struct last)); }\n";
    let project = Project::new(&[("a.h", header), ("a.c", source), ("rest.c", &source[15..])]);
    let script = "cxxlift-cc -w -c a.c -o plain.o
        cxxlift-cc -w --header-cache=cache -c a.c -o cached.o; cmp plain.o cached.o
        cxxlift-cc -w a.h; cxxlift-cc -w -include-pch a.h.gch -c rest.c
        nm -j plain.o > plain; nm -j rest.o | cmp - plain
        cxxlift-cc rest.o; ./a.out";
    assert_eq!(project.run(script), "10");
}

#[test]
fn structs_have_a_layout_report() {
    let project = Project::new(&[(
        "a.h",
        "typedef struct { char c; struct {} none; long n; } Pair;\n",
    )]);
    let report = project.run("cxxlift-cc --emit=layout --class=Pair a.h");
    assert!(
        report.contains("size 16") && report.contains("none"),
        "{report}"
    );
}

#[test]
fn a_cc_that_is_cxxlift_is_refused() {
    let project = Project::new(&[("a.c", EITHER)]);
    project.run("mkdir bin; ln -s \"$(command -v cxxlift-cc)\" bin/cc");
    project.refuses("PATH=$PWD/bin:$PATH cc a.c", "is cxxlift itself");
}

#[test]
fn the_launcher_says_when_it_is_alone() {
    let project = Project::new(&[("a.c", EITHER)]);
    project.run("cp \"$(command -v cxxlift-cc)\" .");
    project.refuses("./cxxlift-cc a.c", "cannot run");
}

/// Builds a library and a program, and again after a change that only a dependency file reveals.
#[track_caller]
fn builds_and_rebuilds(files: &[(&str, &str)], configure: &str, build: &str, program: &str) {
    let sources = [
        (
            "answer.h",
            "#pragma once\n#include <stdio.h>\nint answer(void);\nenum { bonus = 0 };\n",
        ),
        (
            "answer.c",
            "#include \"answer.h\"\nint answer(void) { int new = 42; return new + bonus; }\n",
        ),
        (
            "main.c",
            "#include \"answer.h\"\nint main(void) { printf(\"%d\", answer()); }\n",
        ),
    ];
    let project = Project::new(&[&sources, files].concat());
    project.run(configure);
    for expected in ["42", "43"] {
        project.messages(build);
        assert_eq!(project.run(program), expected);
        project.run("sed -i 's/bonus = 0/bonus = 1/' answer.h");
    }
}

#[test]
fn cmake() {
    let lists = "cmake_minimum_required(VERSION 3.20)
        project(answer C)
        set(CMAKE_C_STANDARD 11)
        include(CheckFunctionExists)
        check_function_exists(cbrt HAS_CBRT)
        check_function_exists(memcpy HAS_MEMCPY)
        if(HAS_CBRT OR NOT HAS_MEMCPY OR stdc++ IN_LIST CMAKE_C_IMPLICIT_LINK_LIBRARIES
           OR NOT CMAKE_C_COMPILER_ID STREQUAL Clang OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
          message(FATAL_ERROR \"the compiler was misjudged\")
        endif()
        add_library(answer SHARED answer.c)
        target_precompile_headers(answer PRIVATE answer.h)
        add_executable(main main.c)
        target_link_libraries(main answer)";
    let configure = "CC=cxxlift-cc cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo";
    builds_and_rebuilds(
        &[("CMakeLists.txt", lists)],
        configure,
        "cmake --build build",
        "build/main",
    );
}

#[test]
fn meson() {
    let rules = "project('answer', 'c', default_options: ['c_std=c11', 'warning_level=3'])
        c = meson.get_compiler('c')
        assert(c.sizeof('long') == 8 and c.has_function('puts') and not c.has_header('vector'))
        assert(c.has_argument('-Wstrict-prototypes') and not c.has_argument('-std=c++17'))
        executable('main', 'main.c', link_with: library('answer', 'answer.c'))";
    let configure = "CC=cxxlift-cc meson setup build";
    builds_and_rebuilds(
        &[("meson.build", rules)],
        configure,
        "meson compile -C build",
        "build/main",
    );
}

#[test]
fn autoconf_and_make() {
    let script = "AC_INIT([answer], [1])
        AC_PROG_CC
        AC_CHECK_SIZEOF([long])
        AC_CHECK_FUNCS([memcpy no_such_function])
        AC_SEARCH_LIBS([cbrt], [m])
        test \"$GCC $ac_cv_sizeof_long $ac_cv_func_memcpy $ac_cv_func_no_such_function $ac_cv_search_cbrt\" \\
          = 'yes 8 yes no -lm' || AC_MSG_ERROR([the compiler was misjudged])
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT\n";
    let rules = "CC = @CC@\nCFLAGS = @CFLAGS@ -MMD\nmain: main.o answer.o\n-include *.d\n";
    let files = [("configure.ac", script), ("Makefile.in", rules)];
    builds_and_rebuilds(
        &files,
        "autoconf; ./configure CC=cxxlift-cc",
        "make",
        "./main",
    );
}

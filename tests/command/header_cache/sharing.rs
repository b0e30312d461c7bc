//! Files share one library of system headers, and each sees only what it includes.

use std::sync::LazyLock;

use super::comparison::Cache::{self, StepsAside, Used};
use super::comparison::{Case, compare, compare_with};
use crate::project::Project;

/// A cache that has the whole standard library, and some of POSIX.
static FULL: LazyLock<Project> = LazyLock::new(|| {
    let posix = [
        "unistd.h",
        "fcntl.h",
        "signal.h",
        "sys/stat.h",
        "math.h",
        "stdlib.h",
        "cxxabi.h",
    ];
    let all = posix.map(|name| format!("#include <{name}>\n")).concat();
    let project = Project::within(
        env!("CARGO_TARGET_TMPDIR"),
        &[("all.cpp", &format!("#include <bits/stdc++.h>\n{all}"))],
    );
    project.run("cxxlift --header-cache=cache -std=c++20 -c all.cpp");
    project
});

/// Each case has a copy of the cache, so that it learns nothing from the others.
#[track_caller]
fn with_library(flags: &str, source: &str) -> (Cache, String) {
    let project = Project::new(&[("main.cpp", &format!("{source}\n"))]);
    project.run(&format!(
        "mkdir cache; ln -s '{}'/*library cache",
        FULL.path("cache").display()
    ));
    let arguments = format!("-std=c++20 -g {flags} main.cpp");
    let arguments = Vec::from_iter(arguments.split_whitespace());
    compare_with(&project.path("cache"), &project.path(""), &arguments)
}

#[track_caller]
fn compiles(flags: &str, source: &str, cache: Cache) {
    assert_eq!(
        with_library(flags, source),
        (cache, String::new()),
        "{source}"
    );
}

#[test]
fn a_missing_include_is_still_an_error() {
    for source in [
        "#include <cstddef>\nstd::vector<int> v;",
        "#include <vector>\nint n = EOF;",
        "#include <vector>\nvoid f() { printf(\"\"); }",
        "#include <vector>\nvoid f(int *p) { std::sort(p, p); }",
        "#include <iosfwd>\nstd::ostringstream out;",
        "#include <ostream>\nstd::ostream &f(std::ostringstream &out) { return out; }",
        "#include <iosfwd>\n#include <vector>\nstd::vector<std::string> v(1);",
        "#include <cstddef>\nauto &type = typeid(int);",
        "#include <cstddef>\nauto list = {1, 2};",
        "#include <cstddef>\nauto order = 1 <=> 2;",
        "#include <cstddef>\nvoid f(void *p) { new (p) int; }",
        "#include <string>\nauto time = std::literals::operator\"\"ms(1);",
        "#include <cstdlib>\nfloat f(float x) { return std::sqrt(x); }",
        "#include <bits/stl_vector.h>",
    ] {
        let (cache, messages) = with_library("", source);
        assert!(
            cache == StepsAside && messages.contains("error"),
            "{source}"
        );
    }
}

#[test]
fn what_is_not_included_does_not_get_in_the_way() {
    for source in [
        "#include <vector>\nint y1, index, stdin, errno, EOF;\nstruct tm { char c; } time;",
        "#include <vector>\nextern \"C\" int puts(void *);\nint n = puts(0);",
        "#include <vector>\nnamespace std { struct mutex {} lock; }",
        "#include <vector>\n#if defined _GLIBCXX_MAP || defined __cpp_lib_format || defined NULL_\n#error\n#endif",
        "#include <iosfwd>\nvoid g(std::ostream &);\nvoid f(std::ostream &out) { g(out); }",
        "#include <cstdlib>\nusing namespace std;\nint count, vector;\nint map(int n) { return count + abs(n); }",
        "#include <cstdlib>\nint f(const char *text) { return atoi(text); }",
    ] {
        compiles("-O0", source, Used);
    }
}

#[test]
fn the_order_of_includes_is_free() {
    let names = "ctype.h unistd.h signal.h iostream cstdint math.h map fcntl.h thread cassert sys/stat.h regex";
    let mut names = Vec::from_iter(names.split(' '));
    let mut random = fastrand::Rng::with_seed(15);
    for flags in [
        "-O0",
        "-O2 -DNDEBUG",
        "-O1 -fvisibility=hidden",
        "-Os -Wall -Wextra",
    ] {
        random.shuffle(&mut names);
        let includes = names
            .iter()
            .enumerate()
            .map(|(n, name)| format!("#include <{name}>\nint before{n} = rand_();\n"));
        let source = format!(
            "int rand_();\n{}std::map<pid_t, timespec> m;\nintptr_t f(pthread_attr_t *) {{ std::cout << pow(2, m.size()); return m[getpid()].tv_sec; }}",
            String::from_iter(includes)
        );
        compiles(flags, &source, Used);
    }
}

#[test]
fn what_stands_above_an_include_counts() {
    let usage = "#include <vector>\n#include <cstdlib>\nint f(std::vector<int> &v) { return v[0] + sizeof(div_t) + rand(); }";
    for (above, cache) in [
        (
            "#define UNRELATED 1\nstruct s { s(int); };\nbool operator==(s, s);",
            Used,
        ),
        (
            "#include <cstddef>\nextern \"C\" {\n#include <stdlib.h>\n}",
            Used,
        ),
        ("namespace std { struct mine; }\nusing namespace std;", Used),
        ("#define _GLIBCXX_ASSERTIONS", StepsAside),
        ("#define private public", StepsAside),
        ("#define div_t other", StepsAside),
        ("#pragma pack(2)", StepsAside),
        ("#pragma GCC visibility push(hidden)", StepsAside),
        ("extern \"C\" int rand() noexcept;", StepsAside),
    ] {
        compiles("-w", &format!("{above}\n{usage}"), cache);
    }
    let (_, messages) = with_library("", "namespace n {\n#include <vector>\n}");
    assert!(messages.contains("error"));
}

/// Compiles sources in turn with one cache, and gives what that did with each.
fn in_turn(headers: &[(&str, &str)], sources: &[(&str, &str)]) -> Vec<Cache> {
    let project = Project::new(headers);
    let outcomes = sources.iter().enumerate().map(|(n, (flags, source))| {
        let name = format!("{n}.cpp");
        std::fs::write(project.path(&name), format!("{source}\n")).unwrap();
        let arguments = format!("-g -isystem . {flags} {name}");
        let arguments = Vec::from_iter(arguments.split_whitespace());
        compare_with(&project.path("cache"), &project.path(""), &arguments).0
    });
    outcomes.collect()
}

#[test]
fn another_library_may_depend_on_the_order() {
    let headers = [
        (
            "base.h",
            "#pragma once\nnamespace n { template <class T> int pick(T) { return 1; } }\n",
        ),
        (
            "call.h",
            "#include <base.h>\ntemplate <class T> int call(T t) { return n::pick(t); }\n",
        ),
        (
            "more.h",
            "#include <base.h>\nnamespace n { inline int pick(int) { return 2; } }\n",
        ),
        ("needy.h", "inline int needy() { return n::pick(0); }\n"),
    ];
    let sources = [
        "#include <more.h>\n#include <call.h>\n#include <needy.h>\nint n0 = call(0);",
        "#include <call.h>\n#include <more.h>\nint n1 = call(0);",
        "#include <call.h>\nint n2 = call(0);",
        "#include <call.h>\nint n3 = call('a');",
        "#include <needy.h>",
    ];
    let outcomes = in_turn(&headers, &sources.map(|it| ("", it)));
    assert_eq!(outcomes, [Used, StepsAside, StepsAside, Used, StepsAside]);
}

#[test]
fn a_specialisation_counts_only_where_it_is_included() {
    let headers = [
        (
            "s.h",
            "#pragma once\ntemplate <class T> struct s { static int f() { return 1; } };\n",
        ),
        (
            "partial.h",
            "#include <s.h>\ntemplate <class T> struct s<T *> { static int f() { return 2; } };\n",
        ),
        (
            "full.h",
            "#include <s.h>\ntemplate <> struct s<char> { static int f() { return 3; } };\n",
        ),
        (
            "extern.h",
            "#include <s.h>\nextern template struct s<long>;\n",
        ),
    ];
    let sources = [
        "#include <partial.h>\n#include <full.h>\n#include <extern.h>\nint n = s<int *>::f() + s<char>::f() + s<long>::f();",
        "#include <s.h>\nint n = s<int *>::f();",
        "#include <s.h>\nint n = s<char>::f();",
        "#include <s.h>\nint n = s<long>::f();",
    ];
    let outcomes = in_turn(&headers, &sources.map(|it| ("", it)));
    assert_eq!(outcomes, [Used, Used, StepsAside, StepsAside]);
}

#[test]
fn a_switch_that_matters_gets_a_library_of_its_own() {
    let headers = [(
        "a.h",
        "#ifndef N\n#define N 1\n#endif\ninline int value() { return N; }\n",
    )];
    let source = "#include <a.h>\nint n = value();";
    let defining = format!("#define N 4\n{source}");
    let sources = [
        ("", source),
        ("-DN=2", source),
        ("-DN=3", source),
        ("-DM=3", source),
        ("", &defining),
    ];
    assert_eq!(
        in_turn(&headers, &sources),
        [Used, StepsAside, Used, Used, Used]
    );
}

#[test]
fn a_system_header_that_changes_or_is_shadowed_is_read_again() {
    let project = Project::new(&[
        ("system/a.h", "inline int value() { return 1; }\n"),
        (
            "main.cpp",
            "#include <a.h>\nint main() { return value(); }\n",
        ),
    ]);
    let script =
        "run() { cxxlift --header-cache=cache -Iown -isystem system main.cpp; ./a.out || echo $?; }
        run; cp -p system/a.h old; sed s/1/2/ old > system/a.h; touch -r old system/a.h; run; run
        mkdir own; sed s/1/3/ old > own/a.h; run";
    assert_eq!(project.run(script), "1\n2\n2\n3\n");
}

#[test]
fn a_pragma_operator_in_a_header_pushes_and_pops() {
    let header = r#"_Pragma("GCC diagnostic push") _Pragma("push_macro(\"N\")")
        #pragma GCC diagnostic ignored "-Wunused-variable"
        #undef N
        inline int N() { int unused; return 2; }
        _Pragma("pop_macro(\"N\")") _Pragma("GCC diagnostic pop")"#;
    let case = |rest| Case::system(header, rest).with_flags("-DN=7 -Wall");
    case("int main() { return N; }").exits_with(7, Used);
    case("void f() { int mine; }").says("unused variable 'mine'", Used);
}

#[test]
fn the_headers_of_libcxx_are_shared_too() {
    let source = "#define min(a, b) 3\n#include <map>\nint before;\n#include <string>\n\
                  std::map<std::string, int> m{{\"a\", min(1, 2)}};\n";
    let project = Project::new(&[("a.cpp", source)]);
    let arguments = ["-stdlib=libc++", "-std=c++20", "-Wall", "-g", "a.cpp"];
    assert_eq!(compare(&project.path(""), &arguments), (Used, "".into()));
    let script = "cxxlift --header-cache=cache -stdlib=libc++ -c a.cpp; ls cache | grep -c library";
    assert_eq!(project.run(script), "1\n");
}

#[test]
fn a_key_function_in_a_header_counts_only_where_it_is_included() {
    let headers = [
        ("a.h", "#pragma once\nstruct s { virtual int f(); };\n"),
        ("b.h", "#include <a.h>\ninline int s::f() { return 1; }\n"),
    ];
    let sources = [
        ("", "#include <b.h>"),
        ("", "#include <b.h>\ns made;"),
        ("", "#include <a.h>\ns made;"),
    ];
    assert_eq!(in_turn(&headers, &sources), [Used, Used, StepsAside]);
}

#[test]
fn a_header_does_not_need_what_only_has_the_same_name() {
    let headers = [
        (
            "a.h",
            "struct type;\n#define check(x) x\nvoid swap(int &, int &);\n",
        ),
        (
            "b.h",
            "struct s { typedef int type; };\ntemplate <int> struct check {};\nvoid swap(s &, s &);\n",
        ),
    ];
    let sources = [
        ("", "#include <a.h>\n#include <b.h>"),
        ("", "#include <b.h>\ncheck<1> c;"),
        ("", "#include <b.h>\n#include <a.h>"),
    ];
    assert_eq!(in_turn(&headers, &sources), [Used; 3]);
}

#[test]
fn a_macro_with_parameters_counts_where_it_is_called() {
    let headers = [("a.h", "int one(int);\ninline int f() { return one(2); }\n")];
    let sources = [
        ("", "#include <a.h>\nint n = f();"),
        ("", "#define one(x) x\n#include <a.h>\nint n = f();"),
    ];
    assert_eq!(in_turn(&headers, &sources), [Used, StepsAside]);
}

#[test]
fn an_operator_for_a_new_class_counts_only_if_something_converts_to_that() {
    let header = |conversion: &str| {
        format!(
            "struct s {{ {conversion} }};
             template <class T> auto has_plus(T t) -> decltype(t + 1, 1) {{ return 1; }}
             inline int has_plus(...) {{ return 2; }}
             template <class T> int ask() {{ return has_plus(T()); }}
             inline int answer() {{ return ask<s>(); }}"
        )
    };
    let rest = "enum e {}; int operator+(e, int) { return 0; }\nint main() { return answer(); }";
    Case::system(&header(""), rest).exits_with(2, Used);
    let universal = header("template <class T> operator T &() { return *(T *)this; }");
    let rest =
        "struct c {}; int operator+(c &, int) { return 0; }\nint main() { return answer(); }";
    Case::system(&universal, rest).says("", StepsAside);
}

#[test]
fn an_instance_that_is_initialised_to_no_effect_can_be_shared() {
    let header = |body: &str| {
        format!(
            "inline int count;\ntemplate <int N> struct tag {{ tag() {{ {body} }} }};
             template <int N> const tag<N> fix{{}};\ninline const void *one() {{ return &fix<1>; }}"
        )
    };
    let rest = "int main() { return count + 5; }";
    Case::system(&header(""), rest).exits_with(5, Used);
    Case::system(&header("++count;"), rest).exits_with(6, StepsAside);
}

#[test]
fn a_printed_name_does_not_depend_on_who_first_named_the_instance() {
    let headers = [
        (
            "a.h",
            "#pragma once\ntemplate <class T, int N = sizeof(T), class U = T> struct s {};\n",
        ),
        ("b.h", "#include <a.h>\ns<int, 4> *first();\n"),
    ];
    let source = "#include <a.h>\ntemplate <class T> auto name() { return __PRETTY_FUNCTION__; }
                  auto text = name<s<int>>();";
    let sources = [("", "#include <b.h>"), ("", source)];
    assert_eq!(in_turn(&headers, &sources), [Used, Used]);
}

#[test]
fn a_defaulted_member_is_described_alike_whether_or_not_the_library_has_used_it() {
    let headers = [
        (
            "a.h",
            "#pragma once\nstruct s { virtual ~s() = default; virtual void f() = 0; };\n",
        ),
        (
            "b.h",
            "#include <a.h>\ninline void end(s *it) { it->s::~s(); }\n",
        ),
    ];
    let source = "#include <a.h>\nvoid g(s &it) { it.f(); }";
    let sources = [("", "#include <b.h>"), ("", source)];
    assert_eq!(in_turn(&headers, &sources), [Used, Used]);
}

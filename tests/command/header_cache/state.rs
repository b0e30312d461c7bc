//! What a header leaves behind is carried over, or else the cache steps aside.

use super::comparison::Cache::{StepsAside, Used};
use super::comparison::{Case, compare};
use crate::project::Project;

const NEXT: &str = "inline int next() { static int n; return ++n; }\n";

#[test]
fn pushed_macros() {
    let enter = "#define A 1\n#pragma push_macro(\"A\")\n#undef A\n#define A 2\n\
                 _Pragma(\"push_macro(\\\"A\\\")\")\n#undef A\n#define A 3\n\
                 #pragma push_macro(\"B\")\n#define B";
    let leave = "int a = A;\n#pragma pop_macro(\"A\")\nint b = A;\n#pragma pop_macro(\"A\")\n\
                 #pragma pop_macro(\"B\")\n#ifndef B\nint main() { return 16 * a + 4 * b + A; }\n#endif";
    Case::own(enter, leave).exits_with(57, Used);
    let rest = "#pragma pop_macro(\"N\")\nint main() { return N; }";
    Case::own("#pragma push_macro(\"N\")\n#define N 2", rest)
        .with_flags("-DN=1")
        .exits_with(1, Used);
    let rest = "#pragma pop_macro(\"__LINE__\")\nint main() { return __LINE__; }";
    Case::system("#pragma push_macro(\"__LINE__\")\n#undef __LINE__", rest).exits_with(4, Used);
}

#[test]
fn the_preprocessor() {
    Case::own("int a = __COUNTER__;", "int main() { return __COUNTER__; }").exits_with(1, Used);
    Case::own(
        "#pragma once\nint a = 1;",
        "int b;\n#include <a.h>\nint main() { return a; }",
    )
    .exits_with(1, Used);
    Case::own("#pragma GCC poison bad", "int bad;").says("poisoned", StepsAside);
    Case::own(
        "int size = sizeof __BASE_FILE__;",
        "int main() { return size; }",
    )
    .exits_with(9, StepsAside);
    let deprecated = "#define OLD 1\n#pragma clang deprecated(OLD, \"use NEW\")";
    Case::own(deprecated, "int a;").says("", Used);
    Case::own(deprecated, "int a = OLD;").says("use NEW", Used);
    Case::own("#define A 1\n#pragma clang final(A)", "#undef A").says("final", Used);
    Case::own("int a;", "int b;\n#pragma clang max_tokens_here 5")
        .with_flags("-Wmax-tokens")
        .says("tokens (6) exceeds", Used);
    Case::system("int concept;", "int f() { return concept; }")
        .with_flags("-std=c++17 -Wc++20-compat")
        .says("", StepsAside);
    Case::own("#pragma STDC FENV_ROUND FE_UPWARD", "").says("not supported", StepsAside);
    Case::own("#pragma comment(lib, \"m\")", "").says("", Used);
    Case::own("#pragma unheard_of", "").says("", Used);
    Case::own("int a;", "export module m;").says("error", StepsAside);
}

#[test]
fn pragmas_that_are_left_in_force() {
    let rest = "struct s { char a; int b : 3; long c; };\nextern \"C\" int name() { return sizeof(s); }\n\
                int value = 1;\ndouble sum(double x) { return x * x + 1; }";
    for pragma in [
        "pack(1)",
        "pack(push, 2)",
        "options align=packed",
        "GCC visibility push(hidden)",
        "redefine_extname name other",
        "weak name",
        "weak other = name",
        "clang section data=\"ours\"",
        "clang optimize off",
        "float_control(push)",
        "clang fp contract(off)",
        "STDC FENV_ACCESS ON",
        "GCC diagnostic push",
    ] {
        println!("{pragma}");
        Case::system(&format!("#pragma {pragma}"), rest)
            .with_flags("-w")
            .says("", StepsAside);
    }
}

#[test]
fn pragmas_that_are_taken_back() {
    let header = "#pragma pack(push, 1)\nstruct s { char a; int b; };\n#pragma pack(pop)\n\
                  #pragma GCC visibility push(hidden)\nint hidden();\n#pragma GCC visibility pop\n\
                  #pragma clang attribute push(__attribute__((cold)), apply_to = function)\n\
                  inline void cold() {}\n#pragma clang attribute pop\n\
                  #pragma redefine_extname old young\nextern \"C\" int old();\n\
                  int absent();\n#pragma weak absent";
    let rest = "struct t { char a; int b; };\nint hidden() { return 1; }\nint old() { return 2; }\n\
                int main() { cold(); return absent ? 0 : sizeof(s) + sizeof(t) + hidden() + old(); }";
    Case::own(header, rest).exits_with(16, Used);
}

#[test]
fn definitions_and_their_order() {
    let order = format!(
        "{NEXT}namespace a {{ int first = next(); }}\nstruct s {{ static inline int second = next(); }};\n\
         struct pair {{ int a, b; }};\nauto [third, fourth] = pair{{next(), next()}};"
    );
    let rest = "int fifth = next();\n\
                int main() { return a::first == 1 && s::second == 2 && third == 3 ? fifth : 0; }";
    Case::own(&order, rest).exits_with(5, Used);

    let no_effects = "int source = 1;\nstatic int copy = source;\nint changed = source = 2;\n\
                      inline int value() { return copy; }";
    Case::own(no_effects, "int main() { return value(); }").exits_with(1, Used);

    let unordered = format!(
        "{NEXT}namespace n {{ template <class T> int turn = next(); }}\n\
         template <class T> int ask() {{ return n::turn<T>; }}\n\
         template <class T> int outer() {{ return 4 * ask<char>() + ask<T>(); }}\n\
         inline int both() {{ return outer<int>(); }}"
    );
    let rest = "int f() { return ask<char>(); }\nint main() { return both(); }";
    Case::own(&unordered, rest).exits_with(9, Used);
    Case::system(&unordered, rest).exits_with(9, StepsAside);

    // `hidden` is instantiated before it is known to lead to the variable.
    let siblings = format!(
        "{NEXT}template <class T> int turn = next();\ntemplate <class T> int ask() {{ return turn<T>; }}\n\
         template <class T> int hidden() {{ return ask<T>(); }}\n\
         template <class T> int first() {{ return hidden<T>() + ask<char>() + ask<T>(); }}\n\
         template <class T> int second() {{ return hidden<T>(); }}\n\
         inline int both() {{ return 4 * first<int>() + second<int>(); }}"
    );
    Case::system(&siblings, "int main() { return both(); }").exits_with(22, StepsAside);

    let asking = format!(
        "#pragma GCC system_header\n{NEXT}template <class T> struct s {{ static inline int turn = next(); }};\n\
         template <class T> int ask() {{ return s<T>::turn; }}\ninline int f() {{ return ask<int>(); }}\n"
    );
    let both = "#include \"b.h\"\ninline int both() { return 4 * s<char>::turn + s<int>::turn; }";
    Case::own(both, "int main() { return both(); }")
        .with_file("include/b.h", &asking)
        .exits_with(9, Used);

    let hooks = "int total;\n[[gnu::constructor]] static void a() { total = 2; }\n\
                 [[gnu::constructor]] static void b() { total *= 3; }\n\
                 struct s { [[gnu::used]] static int kept() { return 1; } };\n\
                 template <class T> struct t { virtual T f() { return 1; } };\ntemplate struct t<int>;";
    Case::own(hooks, "int main() { return total; }").exits_with(6, Used);
}

#[test]
fn aliases_and_assembly() {
    let aliases = "extern \"C\" { int real() { return 2; } int datum = 3; }\n\
                   int other() __attribute__((alias(\"real\")));\n\
                   extern int twin __attribute__((alias(\"datum\")));\n\
                   static int maybe() __attribute__((weakref(\"missing\")));";
    Case::own(aliases, "int main() { return maybe ? 0 : other() + twin; }").exits_with(5, Used);
    let rest = "int other() __attribute__((alias(\"_ZL4idlev\")));\nint main() { return other(); }";
    Case::own("static int idle() { return 4; }", rest).exits_with(4, Used);
    let assembly = "asm(\".pushsection .data\\n.globl first\\nfirst: .long 1\");";
    let rest =
        "asm(\".long 6\\n.popsection\");\nextern int first[];\nint main() { return first[1]; }";
    Case::own(assembly, rest).exits_with(6, Used);
}

#[test]
fn the_numbers_of_local_and_unnamed_things() {
    let header = "inline int count() { { static int n; ++n; } static int n; return [] { return ++n; }(); }\n\
                  static auto first = [] { return 1; };\nstatic struct { int a = 2; } unnamed;\n\
                  template <class T> struct s { int a = [] { static int n; return ++n; }(); };\n\
                  template <class T> int id(T) { static int n; return ++n; }";
    let rest = "static auto second = [] { return 2; };\nstatic struct { int a = 3; } nameless;\n\
                int main() { return count() + s<int>().a + id(first) + id(second) + id(unnamed) + id(nameless); }";
    Case::system(header, rest).exits_with(6, Used);

    let header = "template <class T = decltype([] {})> int id() { static int n; return ++n; }\n\
                  inline int first() { return id(); }";
    Case::own(header, "int main() { return first(); }").exits_with(1, Used);
    Case::own(header, "int main() { return first() + id(); }").exits_with(2, Used);
}

#[test]
fn a_lambda_that_is_called_through_a_derived_class() {
    let header = "inline int value(int n) {\n  auto get = [n](this auto &) { return n; };\n\
                  struct first { int a; };\n  struct both : first, decltype(get) {} object{{}, get};\n\
                  return object();\n}";
    Case::own(header, "int main() { return value(3); }")
        .with_flags("-std=c++23")
        .exits_with(3, Used);
}

#[test]
fn members_that_share_a_name() {
    let header = "struct s { int _ = 1, _ = 2; };\ninline int value() { auto [a, b] = s(); return 4 * a + b; }";
    Case::own(header, "int main() { return value(); }")
        .with_flags("-std=c++26")
        .exits_with(6, Used);
}

#[test]
fn the_order_of_specialisations_in_debug_information() {
    let header = "template <int N> struct s { static constexpr int n = N; };\n\
                  static_assert(s<1>::n + s<2>::n + s<3>::n + s<4>::n + s<5>::n);";
    Case::own(header, "int main() { return s<6>::n + s<4>::n + s<2>::n; }").exits_with(12, Used);
}

#[test]
fn the_spelling_of_paths() {
    let header = "#include \"./b.h\"\n#line 7 \"../made//by.y\"\n\
                  inline const char *second() { return __builtin_FILE(); }";
    let other = "#pragma GCC system_header\n\
                 template <class T> const char *pretty(T) { return __PRETTY_FUNCTION__; }\n\
                 inline const char *first() { return __builtin_FILE(); }\n\
                 inline const char *third() { return pretty([] {}); }\n";
    let source = "#include \"a.h\"\n#include <again.h>\n#define NAME later\n#include \"../include/again.h\"\n\
                  extern \"C\" int printf(const char *, ...);\n\
                  int main() { printf(\"%s|%s|%s|%s\", first(), second(), third(), later()); }\n";
    let project = Project::new(&[
        ("sr c/a.h", header),
        ("sr c/b.h", other),
        (
            "include/again.h",
            "#ifdef NAME\nconst char *NAME() { return __FILE__; }\n#endif\n",
        ),
        ("sr c/main.cpp", source),
    ]);
    let arguments = ["-g", "-I./include/.", "./sr c/.//main.cpp"];
    assert_eq!(
        compare(&project.path(""), &arguments),
        (Used, String::new())
    );
    let run = |cache: &str| {
        project.run(&format!(
            "cxxlift --header-cache={cache} -I./include/. './sr c/.//main.cpp'; ./a.out"
        ))
    };
    let printed = run("cache");
    assert!(
        printed.starts_with("./sr c/././b.h|../made//by.y|"),
        "{printed}"
    );
    assert_eq!(printed, run(""));
}

#[test]
fn files_that_cannot_be_read_twice() {
    let project = Project::new(&[(
        "main.cpp",
        "#include <stddef.h>\nint main() { return N; }\n",
    )]);
    let script = "echo '#define N 3' | cxxlift --header-cache=cache -include /dev/stdin main.cpp; \
                  ./a.out || echo $?";
    assert_eq!(project.run(script), "3\n");
    let rest = "#ifdef AGAIN\nint f() { return 2; }\n#else\nint main() { return f(); }\n#endif";
    Case::own(
        "#ifndef AGAIN\n#define AGAIN\n#include \"../main.cpp\"\n#undef AGAIN\n#endif",
        rest,
    )
    .exits_with(2, StepsAside);
}

#[test]
fn dependency_files() {
    let header = "#pragma once\n#include <limits.h>\n#include \"../b.h\"\n#if __has_include(\"c.h\")\n#endif";
    let case = |flags| {
        Case::own(
            header,
            "int x;\n#include <stddef.h>\n#include \"include/a.h\"",
        )
        .with_file("b.h", "#ifndef FORCED\n#error\n#endif\n")
        .with_file("include/c.h", "")
        .with_file("forced.h", "#define FORCED\nstruct forced {};\n")
        .with_flags("-include forced.h")
        .with_flags(flags)
    };
    case("-MT target").says("", Used);
    case("-MMD -MP").says("", Used);
}

#[test]
fn diagnostics() {
    let template = "template <class T> int f(T t) { return t.missing; }";
    let private_field = "class c { int idle; public: c(); };";
    let in_header = "In file included from main.cpp:2";
    let ignored = "#pragma GCC diagnostic ignored \"-Wunused-variable\"";
    let unused = "void f() { int idle; }";
    for (header, rest, expected, cache) in [
        ("", unused, "main.cpp:3:16: warning: unused variable", Used),
        (ignored, unused, "", Used),
        ("", "int x = y;", "undeclared identifier", StepsAside),
        ("#warning careful", "", in_header, Used),
        ("syntax error", "", in_header, StepsAside),
        ("namespace open {", "}", "", StepsAside),
        ("static void idle() {}", "", "unused function", Used),
        (
            "static void f();\ninline void g() { f(); }",
            "",
            "is not defined",
            Used,
        ),
        (template, "int x = f(1);", in_header, StepsAside),
        (
            private_field,
            "c::c() {}",
            "private field 'idle' is not used",
            Used,
        ),
        (private_field, "c::c() { (void)idle; }", "", Used),
    ] {
        println!("{header}\n{rest}");
        let case = || Case::own(header, rest).with_flags("-Wall");
        case().says(expected, cache);
        case()
            .with_flags("-fdiagnostics-color=always")
            .says(if expected.is_empty() { "" } else { "\x1b[" }, cache);
    }
}

#[test]
fn diagnostics_that_rest_on_earlier_declarations() {
    let section = "[[gnu::section(\"ours\")]] int a = 1;";
    Case::own(section, "[[gnu::section(\"ours\")]] void f() {}")
        .says("section type conflict", StepsAside);
    let tagged = "void send(void *, int) __attribute__((pointer_with_type_tag(k, 1, 2)));\n\
                  static const int INT __attribute__((type_tag_for_datatype(k, int))) = 1;";
    Case::own(tagged, "void f(float *p) { send(p, INT); }").says("type tag", Used);
    let held = "struct s { [[deprecated]] typedef int old; };\n\
                template <class T> typename T::old h(T, long);\ntemplate <class T> int h(T, int);\n\
                inline int a() { return h(s(), 0); }";
    Case::own(held, "int b() { return a(); }").says("", Used);
    Case::own(held, "int b() { return h(s(), 0L); }").says("deprecated", Used);
    let deprecated = "template <class T> [[deprecated]] int old(T) { return 1; }\n\
                      template <class T> int inner(T t) { return old(t); }\n\
                      template <class T> int outer(T t) { return inner(t); }\n\
                      inline int value() { return outer(1); }";
    Case::system(deprecated, "int a = value();").says("", StepsAside);
    Case::system(deprecated, "int a = inner(1);").says("'old<int>' is deprecated", StepsAside);
    Case::own("struct s { char a; int b; };", "s a;")
        .with_flags("-Wpadded")
        .says("In file included from main.cpp:2", Used);
    let forced = "template <class T> constexpr int f(T t) { return t == -t; }\n";
    Case::own(
        "#pragma GCC diagnostic ignored \"-Wshadow\"\nconstexpr int n = f(1);\n\
         #pragma GCC diagnostic ignored \"-Wfloat-equal\"",
        "int a = f(1.0);",
    )
    .with_file("forced.h", forced)
    .with_flags("-include forced.h -Wfloat-equal")
    .says("comparing floating point", Used);
}

#[test]
fn a_closure_in_a_member_initialiser_is_named_after_the_member() {
    let header = "template <class T> struct serial {
          int first = [] { static int calls; return ++calls; }();
          int second = [] { static int calls = 10; return ++calls; }();
        };
        inline int next() { return serial<int>().second; }";
    Case::own(header, "int main() { return next(); }").exits_with(11, Used);
}

//! What the rest of a file declares reaches the templates and constraints of its headers.

use super::comparison::Cache::{StepsAside, Used};
use super::comparison::{Case, compare};
use crate::project::Project;

const MAIN: &str = "\nint main() { return value(); }";

/// The program gives 1 as the header has it, and 2 once `later` has been declared.
#[track_caller]
fn is_changed_by(header: &str, later: &str) {
    Case::system(header, MAIN).exits_with(1, Used);
    Case::system(header, &format!("{later}{MAIN}")).exits_with(2, StepsAside);
}

/// A header whose template calls `pick` with the arguments of a call to it.
fn calling(declarations: &str, arguments: &str) -> String {
    format!(
        "{declarations}\nint pick(...) {{ return 1; }}\n\
         template <class... T> int call(T... t) {{ return pick(t...); }}\n\
         inline int value() {{ return call({arguments}); }}"
    )
}

#[test]
fn an_overload() {
    let plain = calling("struct tag {};", "tag()");
    for later in [
        "int pick(tag) { return 2; }",
        "template <class T> int pick(T) { return 2; }",
        "struct wrapper { wrapper(tag) {} };\nint pick(wrapper) { return 2; }",
        "struct other {};\nint pick(tag, other = {}) { return 2; }",
        "namespace n { int pick(tag) { return 2; } }\nusing n::pick;",
        "inline namespace n { int pick(tag) { return 2; } }",
    ] {
        println!("{later}");
        is_changed_by(&plain, later);
    }
    is_changed_by(
        &calling("namespace n { struct tag {}; }", "n::tag()"),
        "namespace n { int pick(tag) { return 2; } }",
    );
    is_changed_by(
        &calling(
            "namespace n { struct tag {}; int pick(tag, int); }",
            "n::tag()",
        ),
        "namespace n { int pick(tag, int a = 2) { return a; } }",
    );
    is_changed_by(
        &calling(
            "struct any { template <class T> operator T() { return {}; } };",
            "any()",
        ),
        "struct other {};\nint pick(other) { return 2; }",
    );
    let braced = "struct tag {};\ninline int pick(const tag &, tag) { return 1; }\n\
                  template <class T> int call(T t) { return pick(t, {}); }\n\
                  inline int value() { return call(tag()); }";
    is_changed_by(
        braced,
        "struct other {};\nint pick(tag &, other) { return 2; }",
    );
    let allocating = "struct pool {};\ninline int used = 1, space;\n\
                      template <class T> void *operator new(decltype(sizeof 0), T) { return &space; }\n\
                      template <class T> int make(T t) { new (t) int; return used; }\n\
                      inline int value() { return make(pool()); }";
    is_changed_by(
        allocating,
        "void *operator new(decltype(sizeof 0), pool) { used = 2; return &space; }",
    );
    Case::own(&plain, &format!("int pick(tag) {{ return 2; }}{MAIN}")).exits_with(2, Used);
}

#[test]
fn a_deduction_guide() {
    let header = "template <class T> struct s { s(T) {} T t; };\n\
                  template <class T> int ask(T t) { return sizeof(s(t)); }\n\
                  inline int value() { return ask('a'); }";
    is_changed_by(header, "s(char) -> s<short>;");
}

#[test]
fn an_overload_that_cannot_be_chosen_does_not_count() {
    let header = calling(
        "namespace n { struct tag {}; int pick(tag, int); }",
        "n::tag()",
    );
    let rest = "int pick(n::tag) { return 2; }\nnamespace n {\nint pick(tag, int) { return 3; }\n\
                struct other {};\nint pick(const other &) { return 4; }\n\
                template <class T> struct box { box(T); };\ntemplate <class T> int pick(box<T>);\n}";
    Case::system(&header, &format!("{rest}{MAIN}")).exits_with(1, Used);
}

#[test]
fn a_specialisation() {
    let with = |declaration: &str, expression: &str| {
        format!(
            "{declaration}\ntemplate <class T> int ask() {{ return {expression}; }}\n\
             inline int value() {{ return ask<int *>(); }}"
        )
    };
    let class = with(
        "template <class T> struct s { enum { n = 1 }; };",
        "s<T>::n",
    );
    is_changed_by(
        &class,
        "template <class T> struct s<T *> { enum { n = 2 }; };",
    );
    is_changed_by(&class, "template <> struct s<int *> { enum { n = 2 }; };");
    let unrelated =
        format!("template <class T> struct s<T &> {{}};\ntemplate <> struct s<char> {{}};{MAIN}");
    Case::system(&class, &unrelated).exits_with(1, Used);
    is_changed_by(
        &with("template <class T> constexpr int n = 1;", "n<T>"),
        "template <class T> constexpr int n<T *> = 2;",
    );
    is_changed_by(
        &with("template <class T> int f() { return 1; }", "f<T>()"),
        "template <> int f<int *>() { return 2; }",
    );
    let member = "template <class T> struct s {\n  template <class U> static int f() { return 1; }\n\
                  template <class U> struct t { enum { n = 1 }; };\n};";
    is_changed_by(
        &with(member, "s<T>::template f<T>()"),
        "template <> template <class U> int s<int *>::f() { return 2; }",
    );
    is_changed_by(
        &with(member, "s<T>::template t<T>::n"),
        "template <class T> template <class U> struct s<T>::t<U *> { enum { n = 2 }; };",
    );
}

#[test]
fn a_class_that_is_completed() {
    let deleting = "struct s;\ninline int destroyed = 1;\ns *make();\n\
                    template <class T> int drop(T *p) { delete p; return destroyed; }\n\
                    inline int value() { return drop(make()); }";
    let rest =
        format!("struct s {{ ~s() {{ destroyed = 2; }} }};\ns *make() {{ return new s; }}{MAIN}");
    Case::system(deleting, &rest).exits_with(2, StepsAside);

    let measuring = |declaration: &str, class: &str| {
        format!(
            "{declaration}\ntemplate <class T> int size(char (*)[sizeof(T)]) {{ return 2; }}\n\
             template <class T> int size(...) {{ return 1; }}\n\
             template <class T> int ask() {{ return size<{class}>(0); }}\n\
             inline int value() {{ return ask<int>(); }}"
        )
    };
    is_changed_by(
        &measuring(
            "template <class T> struct s {};\ntemplate <class T> struct s<T *>;",
            "s<T *>",
        ),
        "template <class T> struct s<T *> {};",
    );
    let template = measuring("template <class T> struct s;", "s<T>");
    is_changed_by(&template, "template <class T> struct s {};");
    is_changed_by(&template, "template <> struct s<int> {};");
    is_changed_by(
        &measuring(
            "template <class T> struct s { struct t; };",
            "typename s<T>::t",
        ),
        "template <class T> struct s<T>::t {};",
    );
    Case::system(
        &measuring("struct s;\nstruct other;", "s"),
        &format!("struct other {{}};{MAIN}"),
    )
    .exits_with(1, Used);

    let failing = "struct s;\ntemplate <class T> int size() { return sizeof(T); }\n\
                   inline int value() { return size<s>(); }";
    Case::system(failing, &format!("struct s {{ char a[3]; }};{MAIN}")).exits_with(3, StepsAside);
}

#[test]
fn a_template_that_is_defined() {
    for (declaration, usage, definition) in [
        (
            "template <class T> struct s { static T n; };",
            "s<T>::n",
            "template <class T> T s<T>::n = 7;",
        ),
        (
            "template <class T> extern T n;",
            "n<T>",
            "template <class T> T n = 7;",
        ),
        (
            "template <class T> T f();",
            "f<T>()",
            "template <class T> T f() { return 7; }",
        ),
    ] {
        println!("{definition}");
        let rest = format!("{definition}{MAIN}");
        let call = usage.replace('T', "int");
        Case::system(
            &format!("{declaration}\ninline int value() {{ return {call}; }}"),
            &rest,
        )
        .exits_with(7, StepsAside);
        let nested = format!(
            "{declaration}\ntemplate <class T> int ask() {{ return {usage}; }}\n\
             inline int value() {{ return ask<int>(); }}"
        );
        Case::system(&nested, &rest).exits_with(7, StepsAside);
    }
}

#[test]
fn a_constant_that_is_defined() {
    let testing = |declaration: &str, expression: &str| {
        format!(
            "{declaration}\ntemplate <int N, int = N + {expression}> int test(int) {{ return 2; }}\n\
             template <int N> int test(...) {{ return 1; }}\n\
             template <int N> int ask() {{ return test<N>(0); }}\ninline int value() {{ return ask<0>(); }}"
        )
    };
    is_changed_by(&testing("extern const int n;", "n"), "const int n = 1;");
    is_changed_by(
        &testing("constexpr int f(int);", "f(N)"),
        "constexpr int f(int) { return 1; }",
    );
    let opaque = "enum e : int;\ntemplate <int N> struct s { using t = e; };";
    is_changed_by(&testing(opaque, "s<N>::t::one"), "enum e : int { one };");
}

#[test]
fn an_explicit_instantiation() {
    let header = "template <class T> struct s { int f() { return g(); } int g() { return 3; } };\n\
                  inline int value() { return s<int>().f(); }";
    Case::system(header, &format!("template struct s<int>;{MAIN}")).exits_with(3, StepsAside);
    Case::system(
        header,
        "extern template struct s<int>;\nint f() { return value(); }",
    )
    .says("", StepsAside);
    Case::system(header, &format!("template struct s<char>;{MAIN}")).exits_with(3, Used);
}

#[test]
fn a_friend_is_not_defined_too_soon() {
    let header = "struct flag { friend auto is_set(flag); };\n\
                  template <class T> struct setter { friend auto is_set(flag) { return true; } };\n\
                  template <class T> int set() { return sizeof(setter<T>); }\n\
                  inline int value() { return set<int>(); }";
    let rest = "template <class T> constexpr int test() { return requires(T t) { is_set(t); } ? 2 : 1; }\n\
                constexpr int n = test<flag>();\nint main() { return n; }";
    Case::system(header, rest).exits_with(1, StepsAside);
}

#[test]
fn a_constraint_stays_as_it_was_found() {
    let header = "template <class T> concept shown = requires(T t) { show(t); };\n\
                  struct s {};\nstatic_assert(!shown<s>);\n";
    let main = "int main() { return 1 + shown<s>; }";
    Case::own(header, main).exits_with(1, Used);
    Case::own(header, &format!("void show(s);\n{main}")).exits_with(1, Used);
    Case::system(&format!("{header}void show(s);"), main).exits_with(1, Used);
    Case::own(&format!("{header}struct t {{}};\nvoid show(t);"), main).exits_with(1, Used);

    let header =
        "template <class T> concept whole = sizeof(T) > 0;\nstruct s;\nstatic_assert(!whole<s>);\n";
    let main = "int main() { return 1 + whole<s>; }";
    Case::own(header, &format!("struct s {{}};\n{main}")).exits_with(1, Used);
    Case::system(&format!("{header}struct s {{}};"), main).exits_with(1, Used);
    let within = header.replace(
        "s;\nstatic_assert(!whole<s>);",
        "s { static_assert(!whole<s>); };",
    );
    Case::own(&within, main).exits_with(1, Used);
}

#[test]
fn ordinary_files_contradict_nothing() {
    let source = "#include <gtest/gtest.h>\n#include <string>\n#define MORE\n#include <deque>\n\
                  #include <complex>\n#include <thread>\n\
                  struct point { int x; };\nbool operator==(point a, point b) { return a.x == b.x; }\n\
                  std::ostream &operator<<(std::ostream &out, point p) { return out << p.x; }\n\
                  void swap(point &, point &);\ntemplate <class T> struct box {};\n\
                  template <class T> struct std::hash<box<T>> {};\n\
                  TEST(a, b) { EXPECT_EQ(point{1}, point{1}); EXPECT_EQ(std::string(\"a\"), \"a\"); }\n";
    let project = Project::new(&[("main.cpp", source)]);
    let arguments = "-std=c++20 -g -Wall -isystem /usr/src/googletest/googletest/include main.cpp";
    let arguments: Vec<_> = arguments.split(' ').collect();
    assert_eq!(
        compare(&project.path(""), &arguments),
        (Used, String::new())
    );
}

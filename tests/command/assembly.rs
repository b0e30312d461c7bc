//! `.s` and `.S` files, and the flags that bear on them.

use crate::project::Project;

const MAIN: &str = "extern \"C\" int printf(const char*, ...), value();\nint main() { printf(\"%d\", value()); }\n";

/// A function `value` that returns an expression, after some other lines.
fn function(before: &str, expression: &str) -> String {
    format!("{before}\n.text\n.globl value\nvalue: mov $({expression}), %eax\nret\n")
}

fn project(name: &str, text: &str) -> Project {
    Project::new(&[
        ("main.cpp", MAIN),
        (name, text),
        ("my headers/six.inc", ".set SIX, 6\n"),
        ("my headers/seven.h", "#define SEVEN 7\n"),
    ])
}

#[test]
fn the_assembler_gets_its_flags_and_the_include_path() {
    for name in ["value.s", "value.S"] {
        let project = project(name, &function(".include \"six.inc\"", "A + B + SIX"));
        let script = format!(
            "cxxlift -I 'my headers' -Wa,--noexecstack,-defsym,A=100 -Xassembler --defsym=B=20 main.cpp {name}
            ./a.out; readelf -lW a.out | awk '/GNU_STACK/ {{ print \"\", $7 }}'"
        );
        assert_eq!(project.run(&script), "126 RW\n");
    }
}

#[test]
fn the_preprocessor_is_the_one_that_cxx_files_get() {
    let lines = "#include \"seven.h\"
        #if !defined __ASSEMBLER__ || !defined __OPTIMIZE__ || defined __cplusplus
        #error
        #endif";
    let project = project("value.S", &function(lines, "__clang_major__ * SEVEN"));
    let script = "cxxlift -O2 -std=c++20 -Werror -Wall -Wthread-safety -fcolor-diagnostics -fno-rtti \
        -Qunused-arguments -iquote 'my headers' -Wa,--noexecstack main.cpp value.S; ./a.out";
    assert_eq!(project.run(script), "154");
}

#[test]
fn dependencies_are_named_after_the_object() {
    let project = project("value.S", &function("#include \"seven.h\"", "SEVEN"));
    let rule = "value.S my\\ headers/seven.h\n";
    for (flags, target) in [
        ("-MMD -c; cat value.d", "value.o"),
        ("-MMD -c -o other.o; cat other.d", "other.o"),
        ("-MMD -MT goal -MF rules -c; cat rules", "goal"),
        ("-Wp,-MMD,list -c -o third.o; cat list", "third.o"),
        ("-MM", "value.o"),
    ] {
        let script = format!("cxxlift -I'my headers' value.S {flags}");
        assert_eq!(project.run(&script), format!("{target}: {rule}"));
    }
    let script = "echo nop > plain.s; cxxlift -Wa,--MD,list -c plain.s; cat list";
    assert_eq!(project.run(script), "plain.o: plain.s\n");
}

#[test]
fn debug_information_has_the_sources_lines_and_the_mapped_paths() {
    for name in ["value.s", "value.S"] {
        let project = project(name, &function("", "1"));
        let line = |flags: &str| {
            project.run(&format!(
                "cxxlift -c {flags} {name}; addr2line -e value.o 0"
            ))
        };
        let expected = format!("/mapped/{name}:4\n");
        assert_eq!(line("-g -ffile-prefix-map=$PWD=/mapped"), expected);
        assert_eq!(line("-g1 -fdebug-compilation-dir /mapped"), expected);
        assert_eq!(line("-g -g0"), "??:?\n");
        project.run(&format!(
            "cxxlift -g -c {name} -o first.o; cxxlift -g -c {name} -o - | cmp - first.o"
        ));
    }
}

#[test]
fn every_goal_takes_assembly() {
    let project = project("value.s", &function("", "5"));
    assert_eq!(
        project.run("cxxlift -E value.s; cxxlift -fsyntax-only value.s; ls *.*"),
        "main.cpp\nvalue.s\n"
    );
    project.refuses("cxxlift --emit=ir value.s", "'value.s' is assembly");
    for language in ["assembler", "assembler-with-cpp"] {
        let script =
            format!("cxxlift -Wa,--noexecstack main.cpp -x {language} - < value.s; ./a.out");
        assert_eq!(project.run(&script), "5");
    }
}

#[test]
fn an_error_names_the_users_line_and_leaves_nothing() {
    for name in ["bad.s", "bad.S"] {
        let project = Project::new(&[(name, "nop\nbogus\n"), ("bad.o", "stale")]);
        project.refuses(&format!("cxxlift -c {name}"), &format!("{name}:2: Error"));
        assert!(!project.path("bad.o").exists());
    }
}

#[test]
fn a_flag_that_compiled_code_would_miss_draws_a_warning() {
    let project = project("value.s", &function("", "5"));
    project.run("cxxlift -Wa,-al=listing -c value.s; grep -q mov listing");
    let warning = project.messages("cxxlift -Wa,-al=listing -c main.cpp");
    assert!(warning.contains("'-al=listing' has no effect on compiled code"));
}

#[test]
fn assembly_inside_cxx_gets_the_assemblers_flags_too() {
    let project = project("value.cpp", &format!("asm(R\"({})\");", function("", "A")));
    let script =
        "cxxlift -g -Wa,--defsym,A=8,-g main.cpp value.cpp; readelf -wi a.out > dwarf; ./a.out";
    assert_eq!(project.run(script), "8");
}

#[test]
fn a_source_may_come_from_windows() {
    for name in ["caf\u{e9} au lait.s", "caf\u{e9} au lait.S"] {
        let project = project(
            name,
            "\u{feff}value: mov $4, %eax\r\nret\r\n.globl value\r\n",
        );
        let script = format!("cxxlift -Wa,--noexecstack main.cpp '{name}'; ./a.out");
        assert_eq!(project.run(&script), "4");
        let script = format!("echo bogus >> '{name}'; cxxlift -c '{name}'");
        project.refuses(&script, &format!("{name}:4: Error"));
    }
}

//! Runs each program of `programs/` as an object and in the JIT, and compares what it prints.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const LIBRARIES: [&str; 2] = ["-ltinyxml2", "-lyaml-cpp"];

fn sprig() -> Command {
    Command::new(env!("CARGO_BIN_EXE_sprig"))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What a command prints. It must succeed.
fn succeed(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", text(&stderr));
    text(&stdout)
}

fn build(program: &str, flags: &[&str], executable: &Path) {
    let object = executable.with_extension("o");
    succeed(sprig().args(flags).args([program, "-o"]).arg(&object));
    succeed(
        Command::new("g++")
            .arg(object)
            .args(LIBRARIES)
            .arg("-o")
            .arg(executable),
    );
}

fn check(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    let (program, executable) = (format!("programs/{name}.sprig"), folder.path().join("é b"));
    let expected = fs::read_to_string(format!("programs/{name}.out")).unwrap();
    for flags in [&[][..], &["-O"]] {
        assert_eq!(
            succeed(sprig().args(flags).args(LIBRARIES).arg(&program)),
            expected
        );
        build(&program, flags, &executable);
        let mut valgrind = Command::new("valgrind");
        valgrind.args([
            "--error-exitcode=1",
            "--leak-check=full",
            "--errors-for-leak-kinds=all",
        ]);
        assert_eq!(succeed(valgrind.arg(&executable)), expected);
    }
}

#[test]
fn words() {
    check("words");
}

#[test]
fn shapes() {
    check("shapes");
}

#[test]
fn xml() {
    check("xml");
}

#[test]
fn yaml() {
    check("yaml");
}

#[test]
fn gdb_shows_lines_and_variables() {
    let folder = tempfile::tempdir().unwrap();
    let executable = folder.path().join("shapes");
    build("programs/shapes.sprig", &[], &executable);
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx"]);
    for command in [
        "break shapes.sprig:27",
        "run",
        "backtrace",
        "print this->side",
        "info types __cxxlift",
    ] {
        gdb.args(["-ex", command]);
    }
    let shown = succeed(gdb.arg(executable));
    for part in [
        "sprig::Square::area (",
        "return self.side * self.side;",
        "shapes.sprig:54",
        "$1 = 2",
    ] {
        assert!(shown.contains(part), "{part} is not in: {shown}");
    }
    assert!(!shown.contains("typedef"), "{shown}");
}

/// `session.txt` has the inputs after `> ` or `. `, and between them what they print, errors included.
#[test]
fn the_prompt_goes_on_after_errors() {
    let (mut input, mut expected) = (String::new(), String::new());
    for line in include_str!("session.txt").split_inclusive('\n') {
        match line.strip_prefix("> ").or(line.strip_prefix(". ")) {
            Some(typed) => input += typed,
            None => expected += line,
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let (typed, shown) = (folder.path().join("typed"), folder.path().join("shown"));
    fs::write(&typed, input).unwrap();
    for flags in [&[][..], &["-O"]] {
        let both = fs::File::create(&shown).unwrap();
        let mut prompt = sprig();
        prompt.args(flags).stdin(fs::File::open(&typed).unwrap());
        succeed(prompt.stdout(both.try_clone().unwrap()).stderr(both));
        assert_eq!(fs::read_to_string(&shown).unwrap(), expected);
    }
}

#[test]
fn an_error_has_its_position_and_leaves_no_object() {
    let folder = tempfile::tempdir().unwrap();
    let deep = format!("print {}1;", "-(".repeat(5000));
    for (source, message) in [
        (
            "\nprint \"é\" + + 1;",
            "2:13: error: expected an expression, found '+'",
        ),
        ("fn f() {\n  1.size();\n}", "2:3: error: invalid suffix"),
        (
            "class A { var a: Nope; }",
            "1:18: error: unknown type name 'Nope'",
        ),
        (&deep, "error: expected at most 200 levels of nesting"),
    ] {
        fs::write(folder.path().join("a b.sprig"), source).unwrap();
        let mut command = sprig();
        command
            .current_dir(&folder)
            .args(["a b.sprig", "-o", "a.o"]);
        let output = command.output().unwrap();
        let said = text(&output.stderr);
        assert!(
            said.starts_with("a b.sprig:") && said.contains(message),
            "{said}"
        );
        assert_eq!(output.status.code(), Some(1));
        assert!(!folder.path().join("a.o").exists());
    }
}

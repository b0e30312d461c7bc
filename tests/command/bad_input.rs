//! Each mistake gives exit status 1, a message that names its cause, and no output.

use crate::project::{HELLO, Project};

#[test]
fn missing_inputs() {
    let project = Project::new(&[("folder.cpp/keep", ""), ("notes.txt", "")]);
    project.refuses("cxxlift", "no input files");
    project.refuses("cxxlift -c -O1", "no input files");
    project.refuses(
        "cxxlift absent.cpp",
        "cannot read 'absent.cpp': No such file",
    );
    project.refuses("cxxlift absent.o", "cannot read 'absent.o': No such file");
    project.refuses("cxxlift folder.cpp", "it is a directory");
    project.refuses("cxxlift -c notes.txt", "'notes.txt' is not a source file");
}

#[test]
fn malformed_flags() {
    let project = Project::hello();
    project.refuses("cxxlift -fbogus hello.cpp", "unknown flag '-fbogus'");
    project.refuses("cxxlift hello.cpp -o", "'-o' needs a value");
    project.refuses(
        "cxxlift -Ox hello.cpp",
        "'-Ox' is not an optimisation level",
    );
    project.refuses("cxxlift --jobs=0 hello.cpp", "'--jobs=0'");
    project.refuses("cxxlift --emit=asm hello.cpp", "'--emit=asm'");
    project.refuses("cxxlift -std=c++19 hello.cpp", "c++19");
    project.refuses(
        "cxxlift -c hello.cpp hello.cpp -o x.o",
        "'-o' names one file",
    );
}

#[test]
fn promises_that_would_not_be_kept() {
    let project = Project::hello();
    let flags = [
        "-fsanitize=memory",
        "-pg",
        "-m32",
        "--target=aarch64-linux-gnu",
        "-fopenmp",
        "-fnon-call-exceptions",
        "-fmodules-ts",
        "-emit-llvm",
        "-x objective-c",
        "-Xclang -fsanitize=memory",
    ];
    for flag in flags {
        project.refuses(&format!("cxxlift {flag} hello.cpp"), &format!("'{flag}'"));
    }
}

#[test]
fn bad_response_files() {
    let project = Project::new(&[("loop", "@loop"), ("open", "'-O1"), ("wide", "-\0c\0")]);
    project.refuses("cxxlift @absent", "cannot read response file 'absent'");
    project.refuses("cxxlift @loop", "'loop' includes itself");
    project.refuses("cxxlift @open", "never closed");
    project.refuses("cxxlift @wide", "save it as UTF-8");
}

#[test]
fn unwritable_outputs() {
    let project = Project::hello();
    project.refuses(
        "cxxlift -c hello.cpp -o absent/x.o",
        "cannot write 'absent/x.o'",
    );
    project.refuses(
        "cxxlift -c hello.cpp -o .",
        "cannot write '.': Is a directory",
    );
    project.refuses("cxxlift hello.cpp -o absent/x", "absent/x");
}

#[test]
fn an_input_is_never_overwritten() {
    let project = Project::hello();
    project.refuses("cxxlift -c hello.cpp -o ./hello.cpp", "is also an input");
    assert_eq!(project.run("cat hello.cpp"), HELLO);
}

#[test]
fn every_source_is_diagnosed_and_nothing_is_linked() {
    let project = Project::new(&[
        ("a.cpp", "int a = x;"),
        ("b.cpp", HELLO),
        ("c.cpp", "int c = y;"),
    ]);
    project.refuses("cxxlift a.cpp b.cpp c.cpp", "a.cpp:1:9: error");
    project.refuses("cxxlift a.cpp b.cpp c.cpp", "c.cpp:1:9: error");
}

#[test]
fn source_nested_too_deeply() {
    let project = Project::new(&[("deep.cpp", &format!("bool b = {}0;", "!".repeat(5_000_000)))]);
    project.refuses("cxxlift -c deep.cpp", "nested too deeply");
}

//! Running Clang in this process.

use std::path::PathBuf;

use cxxlift_clang_bridge::{Error, parse, run};

fn source(name: &str, text: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, text).unwrap();
    path
}

#[test]
fn the_consumer_sees_declarations_and_vtables() {
    let file = source(
        "vtable.cpp",
        "struct A { virtual void f(); };\nvoid A::f() {}\n",
    );
    let counts = parse(&[file], |unit| {
        (unit.declarations().len(), unit.vtables().len())
    });
    assert_eq!(counts.unwrap(), (2, 1));
}

#[test]
fn the_consumer_never_sees_a_unit_with_errors() {
    let file = source("broken.cpp", "int f() { return missing; }\n");
    let result = parse(&[file], |_| panic!("the consumer was called"));
    assert!(matches!(result, Err::<(), _>(Error::Diagnosed)));
}

#[test]
fn preprocessing_finds_clangs_own_headers() {
    let file = source("limits.cpp", "#include <limits.h>\nint bits = CHAR_BIT;\n");
    let output = file.with_extension("ii");
    run(
        &["-E".into(), "-P".into(), file, "-o".into(), output.clone()],
        |_| Ok(Default::default()),
    )
    .unwrap();
    assert!(
        std::fs::read_to_string(output)
            .unwrap()
            .contains("int bits = 8;")
    );
}

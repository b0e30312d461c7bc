//! What cannot be loaded is an error that names its cause, and changes nothing.

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::model::{Function, Location, Result, TypeId};
use cxxlift_jit::lowering::{Module, Options};

use crate::support::*;

#[test]
fn a_missing_symbol_is_named_with_its_declaration() -> Result<()> {
    let (mut jit, mut module) = (Jit::new()?, Module::new(Options::new()));
    let model = module.model_mut();
    let (ty, file) = (
        model.function_type(TypeId::INT, [])?,
        model.add_file("shapes.h"),
    );
    let absent = Function::free("absent", ty).with_location(Some(Location::new(file, 3, 5)));
    let absent = model.add_function(absent)?;
    assert_eq!(
        refusal(evaluate(&mut jit, &mut module, |it| it.call(absent, &[]))),
        "shapes.h:3:5: error: 'absent()' is not defined by anything loaded, the process or a library"
    );
    add_library(&mut jit, "int absent() { return 6; }");
    assert_eq!(
        evaluate(&mut jit, &mut module, |it| it.call(absent, &[]))?,
        6
    );
    Ok(())
}

#[test]
fn a_refused_object_runs_nothing_and_defines_nothing() -> Result<()> {
    let journal = Journal::default();
    let mut jit = journal.jit();
    load(
        &mut jit,
        "namespace n { int f(int) { return 1; } } int plain; thread_local int own;",
    )?;
    let cases: [(&str, &[&str], &str); 8] = [
        (
            "namespace n { int f(int) { return 2; } }",
            &[],
            "'n::f(int)' is defined twice",
        ),
        (
            "struct S { static int m; }; int* p = &S::m;",
            &[],
            "'S::m' is not defined",
        ),
        (
            "void operator delete(void*) noexcept {}",
            &[],
            "'operator delete(void*)' cannot be replaced",
        ),
        (
            "thread_local int t; int g() { return t; }",
            &["-fPIE"],
            "thread pointer: compile it with -fPIC",
        ),
        (
            "int* g() { return (int*)journal; }",
            &["-fno-pic"],
            "'journal' within reach of 32 bits",
        ),
        (
            "extern __thread int plain; int g() { return plain; }",
            &[],
            "'plain' is thread-local in only one",
        ),
        (
            "extern int own; int g() { return own; }",
            &[],
            "'own' is thread-local in only one",
        ),
        (
            r#"asm(".section both, \"awx\"; ret; .text");"#,
            &[],
            "'both' is both writable and executable",
        ),
    ];
    for (source, flags, expected) in cases {
        let object = object_with(&format!("int marker = (note(1), 1); {source}"), flags);
        let message = refusal(unsafe { jit.load_object(&object) });
        assert!(message.contains(expected), "{source}: {message}");
        assert!(jit.address("marker").is_err());
    }
    load(&mut jit, "int marker = (note(2), 1);")?;
    assert_eq!(journal.take(), [2]);
    Ok(())
}

#[test]
fn what_is_no_object_or_no_library_is_refused() -> Result<()> {
    let (mut jit, whole) = (Jit::new()?, object("int f() { return 1; }"));
    for bytes in [&b""[..], b"int f();", &std::fs::read("/bin/sh").unwrap()] {
        assert_eq!(
            refusal(unsafe { jit.load_object(bytes) }),
            "error: this is not a relocatable x86-64 ELF object"
        );
    }
    assert!(refusal(unsafe { jit.load_object(&whole[..whole.len() / 2]) }).contains("malformed"));
    assert!(
        refusal(unsafe { jit.load_objects(&[&whole, &whole]) }).contains("'f()' is defined twice")
    );
    let message = refusal(unsafe { jit.add_library("no-such") });
    assert!(
        message.starts_with("error: cannot open library 'no-such': libno-such.so: "),
        "{message}"
    );
    // The bytes need no alignment.
    unsafe { jit.load_object(&[&[0][..], &whole].concat()[1..])? };
    assert_eq!(call(&jit, "f"), 1);
    Ok(())
}

use crate::support::*;

fn assert_usable(world: &mut World) {
    let log = world.run(|code| {
        let text = code.text("fine");
        code.log(text)
    });
    assert_eq!(log.unwrap(), "fine");
}

#[test]
fn bad_flags() {
    for (flag, cause) in [
        ("-fno-such-flag", "-fno-such-flag"),
        ("-std=c++98", "C++11"),
        ("-E", "do not ask"),
        ("-fopenmp", "OpenMP"),
        ("-includeabsent.h", "'absent.h' file not found"),
    ] {
        let error = Headers::new([flag], Options::new())
            .err()
            .unwrap()
            .to_string();
        assert!(
            error.to_lowercase().contains(&cause.to_lowercase()),
            "{flag}: {error}"
        );
    }
}

#[test]
fn a_bad_header_leaves_nothing_behind() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let header = folder.path().join("draft.h");
    let good = "#pragma once\n#include <utility>\n#define DRAFT 1\nstruct Early { int a; };\n";
    for is_in_use in [false, true] {
        let mut world = World::new("");
        if is_in_use {
            assert_usable(&mut world);
        }
        let World {
            headers, module, ..
        } = &mut world;
        assert_says(
            headers.include(module, "<absent>"),
            &["'absent' file not found"],
        );
        assert_says(
            headers.include(module, "a\"\nint b;"),
            &["cannot be the name of a header"],
        );
        std::fs::write(&header, format!("{good}namespace open {{ Unknown x;")).unwrap();
        let error = headers.include(module, &header).unwrap_err();
        assert_eq!(error.message(), "unknown type name 'Unknown'");
        assert!(error.position().unwrap().ends_with("draft.h:5:18"));
        assert_says(headers.find_type(module, "Early"), &["Early"]);
        assert_says(headers.find_constant(module, "DRAFT"), &["DRAFT"]);

        std::fs::write(&header, good).unwrap();
        headers.include(module, &header)?;
        headers.find_type(module, "std::pair<Early, Noisy>")?;
        assert_usable(&mut world);
    }
    Ok(())
}

#[test]
fn unknown_and_ambiguous_names() {
    let mut world = World::new(
        "#include <vector>
        namespace a { struct Twin; } namespace b { struct Twin; } using namespace a; using namespace b;
        void pick(long); void pick(char*); void pick(float);",
    );
    let World {
        headers, module, ..
    } = &mut world;
    assert_says(
        headers.find_type(module, "std::vectr<int>"),
        &["vectr", "did you mean 'vector'"],
    );
    assert_says(
        headers.find_type(module, "Twin"),
        &["ambiguous", "a::Twin", "b::Twin"],
    );
    assert_says(headers.find_class(module, "int"), &["'int' is not a class"]);
    assert_says(
        headers.find_function(module, "pick"),
        &["'pick'", "overloaded", "<text>:"],
    );
    assert_says(
        headers.find_function(module, "test::length"),
        &["is not a function"],
    );
    assert_says(
        headers.find_variable(module, "nothing"),
        &["undeclared identifier 'nothing'"],
    );
    assert_says(
        headers.resolve(module, Form::Call("pick"), &[TypeId::INT]),
        &["ambiguous"],
    );
    assert_says(
        headers.resolve(module, Form::Call("pick"), &[TypeId::VOID_POINTER]),
        &["no matching", "void *"],
    );
    assert_says(
        headers.resolve(module, Form::Operator("%"), &[TypeId::INT]),
        &["no operator '%' takes 1"],
    );
    for name in ["", "int; int x", "a) + (b", "int // c", "int\n#define A"] {
        assert_says(headers.find_type(module, name), &["is not a name"]);
    }
    for name in ["std::vector<int", "std::", "struct", "1 +", "'"] {
        assert!(headers.find_type(module, name).is_err(), "{name}");
        assert!(headers.find_function(module, name).is_err(), "{name}");
    }
    let mut other = Module::new(Options::new());
    assert_says(headers.find_type(&mut other, "int"), &["not the one"]);
    assert_usable(&mut world);
}

#[test]
fn a_failed_instantiation_fails_each_time() {
    let mut world = World::new(
        "template <class T> void inner(T it) { static_assert(sizeof it == 1, \"one byte\"); }
        template <class T> void one(T it) { inner(it); }
        template <class T> void other(T it) { inner(it); }
        template <class T> struct Box { typename T::type it; };
        template <class T> struct Checked { static_assert(sizeof(T) == 1, \"too wide\"); };
        template <int N> struct Deep : Deep<N + 1> {};",
    );
    let World {
        headers, module, ..
    } = &mut world;
    for _ in 0..2 {
        for name in ["one", "other", "inner"] {
            assert_says(
                headers.resolve(module, Form::Call(name), &[TypeId::INT]),
                &["one byte", "<text>:"],
            );
            assert!(
                headers
                    .resolve(module, Form::Call(name), &[TypeId::CHAR])
                    .is_ok()
            );
        }
        assert_says(
            headers.instantiate_class(module, "Box", [TypeId::INT]),
            &["'int' cannot be used"],
        );
        assert_says(headers.find_type(module, "Checked<long>"), &["too wide"]);
        assert_says(
            headers.find_type(module, "Deep<0>"),
            &["recursive template instantiation"],
        );
    }
    assert_usable(&mut world);
}

#[test]
fn a_refused_expression_has_the_front_ends_position_and_records_nothing() -> Result<()> {
    let mut world = World::new("#include <string>");
    let (string, file) = (
        world.ty("std::string"),
        world.module.model_mut().add_file("main.toy"),
    );
    let log = world.run(|code| {
        code.builder.set_location(Some(Location::new(file, 3, 9)));
        let text = code.variable(string, &[])?;
        assert_says(
            code.method("sise", &[text]),
            &["main.toy:3:9: error: no member named 'sise'"],
        );
        code.method("size", &[text]).and_then(|it| code.log(it))
    })?;
    assert_eq!(log, "0");
    Ok(())
}

#[test]
fn a_missing_symbol_and_an_unsupported_definition() {
    let mut world = World::new(
        "namespace lib { int absent(double); } inline int use() { return lib::absent(1); }",
    );
    assert_says(
        world.run(|code| code.call("use", &[]).map(drop)),
        &["lib::absent(double)"],
    );
    assert_usable(&mut world);
    let source = "inline int odd() { typedef int three __attribute__((ext_vector_type(3))); three v{}; return v.x; }";
    world.headers.parse(&mut world.module, source).unwrap();
    assert_says(
        world.run(|code| code.call("odd", &[]).map(drop)),
        &["<text>:1:", "not supported"],
    );
    assert_usable(&mut world);
}

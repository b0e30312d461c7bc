use cxxlift_clang::lowering::{DebugInfo, Output};

use crate::support::*;

#[test]
fn a_map_of_strings() {
    at_each_level("#include <map>\n#include <string>", |world| {
        let map = world.ty("std::map<std::string, int>");
        let log = world.run(|code| {
            let map = code.variable(map, &[])?;
            for word in [
                "to",
                "be",
                "or",
                "a word that is too long to be short",
                "to",
            ] {
                let word = code.text(word);
                let count = code.operator("[]", &[map, word])?;
                code.evaluate(Form::Postfix("++"), &[count])?;
            }
            let (size, key) = (code.method("size", &[map])?, code.text("to"));
            let count = code.method("at", &[map, key])?;
            let first = code.method("begin", &[map])?;
            let first = code.operator("*", &[first])?;
            let first = code.evaluate(Form::Field("first"), &[first])?;
            let first = code.method("c_str", &[first])?;
            [size, count, first]
                .into_iter()
                .try_for_each(|it| code.log(it))
        })?;
        assert_eq!(log, "4 2 a word that is too long to be short");
        Ok(())
    });
}

#[test]
fn temporaries_last_as_long_as_the_scope() {
    let source = "
        inline const Noisy& pick(const Noisy& one, const Noisy& = 'd') { return one; }
        inline Noisy make(char name) { return Noisy(name); }
        inline void sink(Noisy) { test::log(\"sink\"); }";
    at_each_level(source, |world| {
        let noisy = world.ty("Noisy");
        let log = world.run(|code| {
            let (scope, a) = (code.builder.open_scope(), code.letter('a'));
            let picked = code.call("pick", &[a])?;
            let mark = code.letter('?');
            code.method("say", &[picked, mark])?;
            code.builder.close_scope(scope)?;

            let b = code.letter('b');
            let made = code.local(noisy, |code, place| {
                (code.headers).initialise(&mut code.builder, place, Form::Call("make"), &[b])
            })?;
            code.call("sink", &[made.into()])?;
            code.call("sink", &[Operand::Expiring(made)]).map(drop)
        })?;
        assert_eq!(log, "+a +d ?a -d -a +b cb sink mb sink -b -b -_");
        Ok(())
    });
}

#[test]
fn each_form() {
    let source = "
        #include <vector>
        #define LIMIT 9
        struct Flags { int low : 3; explicit operator long() const { return low * 2; } };
        struct Shape { virtual long sides() { return 0; } virtual ~Shape() { test::log(\"gone\"); } };
        struct Square : Noisy, Shape { long sides() override { return 4; } };";
    at_each_level(source, |world| {
        let [vector, flags, square, shape] =
            ["std::vector<long>", "Flags", "Square", "Shape*"].map(|it| world.ty(it));
        let log = world.run(|code| {
            let (limit, three) = (code.evaluate(Form::Name("LIMIT"), &[])?, code.int(3));
            let longs =
                [limit, three].map(|it| code.evaluate(Form::Convert(TypeId::LONG), &[it]).unwrap());
            for form in [Form::Construct(vector), Form::List(vector)] {
                let vector = code.evaluate(form, &longs)?;
                code.method("size", &[vector]).and_then(|it| code.log(it))?;
            }

            let flags = code.variable(flags, &[])?;
            let low = code.evaluate(Form::Field("low"), &[flags])?;
            code.operator("=", &[low, three])?;
            code.log(low)?;
            assert_says(
                code.evaluate(Form::Convert(TypeId::LONG), &[flags]),
                &["Flags", "long"],
            );
            code.evaluate(Form::Cast(TypeId::LONG), &[flags])
                .and_then(|it| code.log(it))?;

            let square = code.evaluate(Form::New(square), &[])?;
            let shape = code.evaluate(Form::Convert(shape), &[square])?;
            for name in ["sides", "Shape::sides"] {
                code.method(name, &[shape]).and_then(|it| code.log(it))?;
            }
            code.operator("delete", &[shape]).map(drop)
        })?;
        assert_eq!(log, "9 2 3 6 +n 4 0 gone -n");
        Ok(())
    });
}

#[test]
fn exceptions_are_caught_and_unwind_temporaries() {
    at_each_level("#include <stdexcept>\n#include <vector>", |world| {
        let [vector, noisy, error] =
            ["std::vector<int>", "Noisy", "std::out_of_range"].map(|it| world.ty(it));
        let log = world.run(|code| {
            let (vector, index) = (code.variable(vector, &[])?, code.int(2));
            let mut attempt = code.builder.begin_try(&[Some(error)])?;
            code.evaluate(Form::Construct(noisy), &[])?;
            code.method("at", &[vector, index])?;
            let caught = code.builder.begin_handler(&mut attempt)?.unwrap();
            code.method("what", &[caught.into()])
                .and_then(|it| code.log(it))?;
            code.builder.end_try(attempt)
        })?;
        assert!(log.starts_with("+n -n vector::_M_range_check"), "{log}");
        Ok(())
    });
}

#[test]
fn inline_functions_are_inlined_into_the_front_ends() -> Result<()> {
    let options = Options::new().with_level(Level::O1);
    let mut world = World::with(options, "#include <vector>");
    let ty = world.ty("unsigned long(const std::vector<int>&)");
    let id = world
        .module
        .model_mut()
        .add_function(Function::free("size", ty))?;
    world.define(id, |code| {
        let vector = code.argument(0)?;
        code.method("size", &[vector]).and_then(|it| code.ret(it))
    })?;
    let text = String::from_utf8(world.module.emit(Output::Ir)?.bytes().to_vec()).unwrap();
    assert!(text.contains("_Z4size") && !text.contains("call"), "{text}");
    Ok(())
}

#[test]
fn an_object_links_with_gcc_and_has_the_headers_types_for_a_debugger() -> Result<()> {
    let options = Options::new().with_debug_info(DebugInfo::Full);
    let mut world = World::with(options, "#include <iostream>\n#include <sstream>");
    let [stream, ty] = ["std::ostringstream", "int()"].map(|it| world.ty(it));
    let main = world
        .module
        .model_mut()
        .add_function(Function::free("main", ty))?;
    world.define(main, |code| {
        let (stream, number) = (code.variable(stream, &[])?, code.int(12));
        code.operator("<<", &[stream, number])?;
        let (out, text) = (
            code.evaluate(Form::Name("std::cout"), &[])?,
            code.method("str", &[stream])?,
        );
        code.operator("<<", &[out, text])?;
        let zero = code.int(0);
        code.ret(zero)
    })?;
    let World {
        headers, module, ..
    } = world;
    drop(headers);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("a.o"),
        module.emit(Output::Object)?.bytes(),
    )
    .unwrap();
    let script = "g++ a.o && ./a.out && gdb -batch -ex 'ptype std::ios_base::Init' a.out";
    let output = std::process::Command::new("sh")
        .args(["-c", script])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(
        output
            .stdout
            .starts_with(b"12type = class std::ios_base::Init"),
        "{output:?}"
    );
    Ok(())
}

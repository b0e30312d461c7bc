//! Names and operands that are not plain objects, and expressions that C++ must see as written.

use crate::support::*;

fn log_name(world: &mut World, name: &str) -> Result<String> {
    world.run(|code| {
        code.evaluate(Form::Name(name), &[])
            .and_then(|it| code.log(it))
    })
}

#[test]
fn a_constant_member_needs_no_definition() {
    let source = "struct A { static const int n = 5; }; template <class T> struct B { static const long n = sizeof(T); };";
    at_each_level(source, |world| {
        assert_eq!(
            [log_name(world, "A::n")?, log_name(world, "B<long>::n")?],
            ["5", "8"]
        );
        let a = world.ty("A");
        let log = world.run(|code| {
            let object = code.variable(a, &[])?;
            code.evaluate(Form::Field("n"), &[object])
                .and_then(|it| code.log(it))
        })?;
        assert_eq!(log, "5");
        Ok(())
    });
}

#[test]
fn a_volatile_object_is_a_place() {
    at_each_level(
        "struct Port { volatile int data; }; volatile int flag;",
        |world| {
            let port = world.ty("Port");
            let log = world.run(|code| {
                let (port, three) = (code.variable(port, &[])?, code.int(3));
                let data = code.evaluate(Form::Field("data"), &[port])?;
                let flag = code.evaluate(Form::Name("flag"), &[])?;
                code.operator("=", &[data, three])?;
                code.operator("=", &[flag, data])?;
                code.log(flag)
            })?;
            assert_eq!(log, "3");
            Ok(())
        },
    );
}

#[test]
fn a_narrow_bit_field_is_promoted_to_int() {
    at_each_level(
        "struct Bits { unsigned small : 5 = 6, whole : 32 = 1; };",
        |world| {
            let bits = world.ty("Bits");
            let log = world.run(|code| {
                let (bits, minus, seven) = (code.variable(bits, &[])?, code.int(-2), code.int(7));
                let small = code.evaluate(Form::Field("small"), &[bits])?;
                let whole = code.evaluate(Form::Field("whole"), &[bits])?;
                for (token, operands) in [
                    ("-", &[small, seven][..]),
                    ("<", &[minus, small]),
                    ("-", &[whole]),
                    ("/=", &[small, minus]),
                    ("+=", &[small, seven]),
                ] {
                    code.operator(token, operands).and_then(|it| code.log(it))?;
                }
                Ok(())
            })?;
            assert_eq!(log, "-1 1 4294967295 29 4");
            Ok(())
        },
    );
}

#[test]
fn constructing_from_nothing_is_value_initialisation() -> Result<()> {
    let mut world = World::new(
        "#include <initializer_list>
        struct Explicit { explicit Explicit() { test::log(\"made\"); } }; struct Holder { Explicit part; long n; };
        struct List { List(std::initializer_list<int>); };",
    );
    let [holder, list] = ["Holder", "List"].map(|it| world.ty(it));
    let log = world.run(|code| {
        assert_says(
            code.evaluate(Form::Construct(list), &[]),
            &["no matching constructor"],
        );
        let object = code.variable(holder, &[])?;
        code.evaluate(Form::Field("n"), &[object])
            .and_then(|it| code.log(it))
    })?;
    assert_eq!(log, "made 0");
    Ok(())
}

#[test]
fn a_written_expression_has_constants_and_overload_sets() {
    let source = r#"#include <sstream>
        struct Format { const char* text; consteval Format(const char* text) : text(text) {} };
        inline void say(Format format, int n) { test::log(format.text); test::log(n); }"#;
    at_each_level(source, |world| {
        let stream = world.ty("std::ostringstream");
        let log = world.run(|code| {
            let (out, four) = (code.variable(stream, &[])?, code.int(4));
            let written = |code: &mut Code, text| code.evaluate(Form::Written(text), &[out, four]);
            written(code, r#"say("{$0}; \"a@b\" ??/", $1 * 1'000)"#)?;
            written(code, r#"$0 << '"' << ($1 > 3 && &$0 != NULL) << std::endl"#)?;
            written(code, "test::log($0.str().c_str())")?;
            for (text, fault) in [
                ("$2", "there is no $2"),
                ("\"open", "does not end"),
                ("$0); ($1", "brackets"),
                ("[] { }", "brace"),
                ("R\"(\")\"", "raw string"),
                ("$0.nope", "no member named 'nope'"),
            ] {
                assert_says(written(code, text), &[fault]);
            }
            Ok(())
        })?;
        assert_eq!(log, "{$0}; \"a@b\" ??/ 4000 \"1\n");
        Ok(())
    });
}

#[test]
fn a_variable_is_found_only_by_its_name() -> Result<()> {
    let World {
        headers, module, ..
    } = &mut World::new(
        "int* pointer; void (*hook)(); struct Odd { int operator&(); } odd;\n#define target (*pointer)",
    );
    assert_says(
        headers.find_variable(module, "target"),
        &["'target' is not a variable"],
    );
    assert_says(
        headers.find_function(module, "*hook"),
        &["is not a function"],
    );
    let odd = headers.find_variable(module, "odd")?;
    assert_eq!(module.model()[odd].name().identifier(), Some("odd"));
    Ok(())
}

#[test]
fn the_enumerators_of_a_template_are_instantiated() -> Result<()> {
    let World {
        headers, module, ..
    } = &mut World::new(
        "template <class T> struct A { enum class E { x = sizeof(T) }; }; enum class None {};",
    );
    let [some, none, bad] =
        ["A<long>::E", "None", "A<void>::E"].map(|it| headers.find_enumeration(module, it));
    assert_eq!(headers.enumerators(module, some?)?, [("x".to_owned(), 8)]);
    assert_eq!(headers.enumerators(module, none?)?, []);
    assert_says(headers.enumerators(module, bad?), &["sizeof"]);
    let own = module.model_mut().add_enum(Enum::new("Own", TypeId::INT))?;
    headers.spell(module, own.ty())?;
    assert_says(headers.enumerators(module, own), &["'Own' is not imported"]);
    Ok(())
}

#[test]
fn warnings_are_not_about_the_importers_own_text() -> Result<()> {
    let (mut headers, mut module) = Headers::new(["-Weverything", "-Werror"], Options::new())?;
    headers.parse(
        &mut module,
        "struct A { int n; }; template <class T> struct B { T t; };",
    )?;
    let a = headers.find_type(&mut module, "A")?;
    headers.instantiate_class(&mut module, "B", [a])?;
    assert_eq!(headers.warnings(), [""; 0]);
    Ok(())
}

#[test]
fn several_are_in_use_at_once_and_on_several_threads() {
    let check = |size: usize| {
        let source = |size: usize| format!("template <class T> struct S {{ T a[{size}]; }};");
        let mut worlds = [size, size + 1].map(|size| (World::new(&source(size)), size));
        for (name, unit) in [("sizeof(S<char>)", 1), ("sizeof(S<int>)", 4)] {
            for (world, size) in &mut worlds {
                assert_eq!(log_name(world, name).unwrap(), (*size * unit).to_string());
            }
        }
    };
    std::thread::scope(|scope| drop([1, 3, 5].map(|size| scope.spawn(move || check(size)))));
}

#[test]
fn a_const_method_has_an_address() {
    let source = "struct A { long n = 9; long get() const& { return n; } };
        inline long call(void* get) { A a; return ((long (*)(A*))get)(&a); }";
    at_each_level(source, |world| {
        let get = world.headers.find_function(&mut world.module, "A::get")?;
        let log = world.run(|code| {
            let address = code.builder.function_pointer(get)?;
            let address = code.builder.convert(address, TypeId::VOID_POINTER)?;
            code.call("call", &[address.into()])
                .and_then(|it| code.log(it))
        })?;
        assert_eq!(log, "9");
        Ok(())
    });
}

use cxxlift_clang::lowering::itanium::mangle;

use crate::support::*;

const SOURCE: &str = r#"
#include <array>
#include <string>
#define ANSWER (6 * 7)
#define GREETING "hello"
namespace shapes {
enum class Kind : signed char { round = -1, square = 4 };
constexpr double half = 0.5;
inline int count = 3;
int area(int);
double area(double);
template <class T> T twice(T x) { return x + x; }
struct Box {
  static const int sides = 6;
  int get() const { return 1; }
  int get() { return 2; }
  template <class T> T get(T x) { return x; }
  void only();
  struct Lid* lid;
};
struct Lid { int size; };
}
"#;

fn symbol(world: &World, id: FunctionId) -> String {
    mangle(world.module.model(), &id.into()).unwrap()
}

#[test]
fn types_are_those_of_the_model() -> Result<()> {
    let mut world = World::new(SOURCE);
    assert_eq!(world.ty("std::size_t"), TypeId::UNSIGNED_LONG);
    assert_eq!(world.ty("std::string"), world.ty("std::basic_string<char>"));
    let World {
        headers, module, ..
    } = &mut world;
    let length = TemplateArgument::Integer(TypeId::UNSIGNED_LONG, 5);
    let array = headers.instantiate_class(module, "std::array", [TypeId::SHORT.into(), length])?;
    let (abi, model) = module.abi();
    assert_eq!(abi.size_of(model, array.ty())?.get(), 10);
    let alias = headers.spell(module, array.ty())?;
    assert_eq!(
        headers.find_type(module, &format!("{alias}::value_type"))?,
        TypeId::SHORT
    );

    let class = headers.find_class(module, "shapes::Box")?;
    let scope = Scope::Namespace(module.model_mut().namespace("shapes")?);
    assert_eq!(
        module.model_mut().declare_class(Name::new(scope, "Box"))?,
        class
    );
    let model = module.model();
    let lid = model
        .pointee(model.field(class.field(0))?.ty())
        .and_then(|it| model.as_class(it));
    assert!(!model.is_defined(lid.unwrap()));
    headers.complete(module, lid.unwrap())?;
    module.model().find_field(lid.unwrap(), "size").map(drop)
}

#[test]
fn constants_and_enumerations() -> Result<()> {
    let World {
        headers, module, ..
    } = &mut World::new(SOURCE);
    let kind = headers.find_enumeration(module, "shapes::Kind")?;
    let expected = [("round".to_owned(), -1), ("square".to_owned(), 4)];
    assert_eq!(headers.enumerators(module, kind)?, expected);
    for (name, ty, value) in [
        ("ANSWER", TypeId::INT, Constant::Integer(42)),
        ("shapes::Box::sides", TypeId::INT, Constant::Integer(6)),
        ("shapes::Kind::square", kind.ty(), Constant::Integer(4)),
        (
            "shapes::half",
            TypeId::DOUBLE,
            Constant::Float(0.5_f64.to_bits().into()),
        ),
        (
            "std::string::npos",
            TypeId::UNSIGNED_LONG,
            Constant::Integer(u64::MAX.into()),
        ),
    ] {
        assert_eq!(headers.find_constant(module, name)?, (ty, value), "{name}");
    }
    assert!(matches!(
        headers.find_constant(module, "GREETING")?.1,
        Constant::Address(..)
    ));
    assert_says(
        headers.find_constant(module, "shapes::count"),
        &["not a constant"],
    );
    Ok(())
}

#[test]
fn functions_by_name_by_type_and_by_arguments() -> Result<()> {
    let mut world = World::new(SOURCE);
    let [real, constant] = ["double(double)", "int() const"].map(|name| world.ty(name));
    let World {
        headers, module, ..
    } = &mut world;
    let found = [
        headers.find_function(module, "shapes::Box::only")?,
        headers.find_overload(module, "shapes::area", real)?,
        headers.find_overload(module, "shapes::Box::get", constant)?,
        headers.find_overload(module, "shapes::Box::get", real)?,
        headers.instantiate_function(module, "shapes::twice", [TypeId::LONG])?,
        (headers
            .resolve(module, Form::Call("shapes::area"), &[TypeId::SHORT])?
            .function())
        .unwrap(),
    ];
    let expected = [
        "_ZN6shapes3Box4onlyEv",
        "_ZN6shapes4areaEd",
        "_ZNK6shapes3Box3getEv",
        "_ZN6shapes3Box3getIdEET_S2_",
        "_ZN6shapes5twiceIlEET_S1_",
        "_ZN6shapes4areaEi",
    ];
    assert_eq!(found.map(|id| symbol(&world, id)), expected);
    Ok(())
}

#[test]
fn resolution_gives_the_function_and_the_category() -> Result<()> {
    let mut world = World::new(SOURCE);
    let [string, lvalue, xvalue, text, letter] = [
        "std::string",
        "std::string&",
        "std::string&&",
        "const char*",
        "char&",
    ]
    .map(|it| world.ty(it));
    for (form, operands, ty, callee) in [
        (
            Form::Operator("[]"),
            &[lvalue, TypeId::INT][..],
            letter,
            Some("operator[]"),
        ),
        (
            Form::Operator("+"),
            &[string, text],
            string,
            Some("operator+"),
        ),
        (Form::Call("std::move"), &[lvalue], xvalue, Some("move")),
        (
            Form::Construct(string),
            &[text],
            string,
            Some("basic_string"),
        ),
        (Form::Method("substr"), &[lvalue], string, Some("substr")),
        (
            Form::Operator("*"),
            &[TypeId::CHAR, TypeId::FLOAT],
            TypeId::FLOAT,
            None,
        ),
    ] {
        let resolution = world.headers.resolve(&mut world.module, form, operands)?;
        assert_eq!(resolution.ty(), ty, "{form:?}");
        let name = resolution
            .function()
            .map(|id| world.module.model().describe_function(id));
        assert_eq!(name.is_some(), callee.is_some(), "{form:?}");
        assert!(
            name.unwrap_or_default()
                .contains(callee.unwrap_or_default()),
            "{form:?}"
        );
    }
    Ok(())
}

#[test]
fn the_builder_uses_what_has_been_found() {
    at_each_level(SOURCE, |world| {
        let World {
            headers, module, ..
        } = world;
        let count = headers.find_variable(module, "shapes::count")?;
        let twice = headers.instantiate_function(module, "shapes::twice", [TypeId::INT])?;
        let log = world.run(|code| {
            let count = code.builder.variable(count)?;
            let count = code.builder.load(count)?;
            let result = code.builder.call(twice, &[count.into()])?;
            code.log(result.into())
        })?;
        assert_eq!(log, "6");
        Ok(())
    });
}

#[test]
fn the_front_end_defines_what_a_header_declares() {
    let source = "long hook(long); inline long use() { return hook(4) + 1; }";
    at_each_level(source, |world| {
        let hook = world.headers.find_function(&mut world.module, "hook")?;
        world.define(hook, |code| {
            let x = code.argument(0)?;
            let square = code.operator("*", &[x, x])?;
            code.ret(square)
        })?;
        let log = world.run(|code| code.call("use", &[]).and_then(|it| code.log(it)))?;
        assert_eq!(log, "17");
        Ok(())
    });
}

#[test]
fn flags_decide_what_headers_mean() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let header = folder.path().join("réglages à part.h");
    std::fs::write(
        &header,
        "\u{feff}#pragma once\r\nconst int width = WIDTH;\r\n#warning old\r\n",
    )
    .unwrap();
    let (mut headers, mut module) = Headers::new(["-DWIDTH=7", "-funsigned-char"], Options::new())?;
    headers.include(&mut module, &header)?;
    assert_eq!(
        headers.find_constant(&mut module, "width")?.1,
        Constant::Integer(7)
    );
    assert!(!module.model().target().has_signed_char());
    headers.include(&mut module, &header)?;
    assert!(matches!(headers.warnings(), [only] if only.contains("part.h:3:2: warning: old")));
    Ok(())
}

//! Builds this program through the API alone, links it with `cc` and runs it.
//!
//! ```cpp
//! struct Shape  { virtual int area() = 0; };
//! struct Square : Shape { int side;   Square(int);   int area() override { return side * side; } };
//! struct Strip  : Shape { int length; Strip(int);    int area() override { return length + length; } };
//!
//! void show(Shape& shape) { printf("area %d\n", shape.area()); }
//! int main() { Square a(5); Strip b(7); show(a); show(b); }
//! ```
//!
//! Run it with `cargo run -p cxxlift-lowering --example shapes`.

use std::error::Error;
use std::process::Command;

use cxxlift_abi::{
    ClassDefinition, ClassId, Field, Function, FunctionId, FunctionType, Result, TypeId,
    VirtualFunction, VirtualKind,
};
use cxxlift_lowering::{BinaryOp, Callee, Level, Module, Options, Output};

/// A class, its constructor and its `area`.
#[derive(Clone, Copy)]
struct Shape {
    class: ClassId,
    constructor: FunctionId,
    area: FunctionId,
}

fn declare(module: &mut Module, name: &str, parameters: &[TypeId]) -> Result<Shape> {
    let model = module.model_mut();
    let class = model.declare_class(name)?;
    let constructs = model.function_type(FunctionType::new(TypeId::VOID, parameters.to_vec()))?;
    let measures = model.function_type(FunctionType::new(TypeId::INT, []))?;
    Ok(Shape {
        class,
        constructor: model.add_function(Function::constructor(class, constructs))?,
        area: model.add_function(Function::method(class, "area", measures))?,
    })
}

fn define_base(module: &mut Module) -> Result<Shape> {
    let shape = declare(module, "Shape", &[])?;
    let area = VirtualFunction::new(shape.area).with_kind(VirtualKind::Pure);
    module
        .model_mut()
        .define_class(shape.class, ClassDefinition::new().with_virtual(area))?;

    let mut builder = module.define_function(shape.constructor)?;
    let this = builder.this_object()?;
    builder.install_vtable_pointers(this)?;
    builder.finish()?;
    Ok(shape)
}

/// A shape with one `int`, whose area is that `int` combined with itself.
fn define_derived(module: &mut Module, base: Shape, name: &str, op: BinaryOp) -> Result<Shape> {
    let shape = declare(module, name, &[TypeId::INT])?;
    let definition = ClassDefinition::new()
        .with_base(base.class)
        .with_field(Field::new("size", TypeId::INT))
        .with_virtual(VirtualFunction::new(shape.area).overriding(base.area));
    module.model_mut().define_class(shape.class, definition)?;

    let mut builder = module.define_function(shape.constructor)?;
    let this = builder.this_object()?;
    let base_object = builder.base_subobject(this, base.class)?;
    builder.construct(base_object, base.constructor, &[])?;
    builder.install_vtable_pointers(this)?;
    let (field, size) = (
        builder.field(this, shape.class.field(0))?,
        builder.argument(0)?,
    );
    builder.store(field, size)?;
    builder.finish()?;

    let mut builder = module.define_function(shape.area)?;
    let this = builder.this_object()?;
    let field = builder.field(this, shape.class.field(0))?;
    let size = builder.load(field)?;
    let area = builder.binary(op, size, size)?;
    builder.ret(area)?;
    builder.finish()?;
    Ok(shape)
}

fn define_show(module: &mut Module, base: Shape) -> Result<FunctionId> {
    let model = module.model_mut();
    let (text, reference) = (
        model.pointer(TypeId::CHAR)?,
        model.reference(model.class_type(base.class))?,
    );
    let prints = model.function_type(FunctionType::new(TypeId::INT, [text]).with_variadic(true))?;
    let printf = model.add_function(Function::extern_c("printf", prints))?;
    let shows = model.function_type(FunctionType::new(TypeId::VOID, [reference]))?;
    let show = model.add_function(Function::free("show", shows))?;

    let mut builder = module.define_function(show)?;
    let shape = builder.argument(0)?;
    let area = builder.call(Callee::Virtual(base.area), &[shape.into()])?;
    let format = builder.string("area %d\n")?;
    builder.call(printf, &[format.into(), area.into()])?;
    builder.finish()?;
    Ok(show)
}

fn build(level: Level) -> Result<Module> {
    let mut module = Module::new(Options::new().with_level(level));
    let base = define_base(&mut module)?;
    let square = define_derived(&mut module, base, "Square", BinaryOp::Mul)?;
    let strip = define_derived(&mut module, base, "Strip", BinaryOp::Add)?;
    let show = define_show(&mut module, base)?;

    let model = module.model_mut();
    let ty = model.function_type(FunctionType::new(TypeId::INT, []))?;
    let main = model.add_function(Function::extern_c("main", ty))?;
    let mut builder = module.define_function(main)?;
    for (shape, size) in [(square, 5), (strip, 7)] {
        let object = builder.local(builder.model().class_type(shape.class))?;
        let size = builder.integer(TypeId::INT, size)?;
        builder.construct(object, shape.constructor, &[size.into()])?;
        let as_base = builder.to_base(object, &[base.class])?;
        builder.call(show, &[as_base.into()])?;
    }
    let success = builder.integer(TypeId::INT, 0)?;
    builder.ret(success)?;
    builder.finish()?;
    Ok(module)
}

/// What the program prints.
fn link_and_run(level: Level) -> Result<String, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (object, program) = (folder.path().join("shapes.o"), folder.path().join("shapes"));
    std::fs::write(&object, build(level)?.emit(Output::Object)?.bytes())?;
    let mut link = Command::new("cc");
    link.arg(&object).arg("-o").arg(&program).arg("-lstdc++");
    if !link.status()?.success() {
        return Err("cc could not link the object".into());
    }
    Ok(String::from_utf8(Command::new(&program).output()?.stdout)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", link_and_run(Level::O1)?);
    Ok(())
}

#[test]
fn virtual_calls_reach_each_overrider() {
    for level in [Level::O0, Level::O1] {
        assert_eq!(link_and_run(level).unwrap(), "area 25\narea 14\n");
    }
}

//! Builds this program through the API alone, links it and runs it.
//!
//! ```cpp
//! struct Shape  { virtual int area() = 0; };
//! struct Square : Shape { int size; Square(int); int area() override { return size * size; } };
//! struct Strip  : Shape { int size; Strip(int);  int area() override { return size + size; } };
//!
//! void show(Shape& shape) { printf("area %d\n", shape.area()); }
//! int main() { Square a(5); show(a); Strip b(7); show(b); }
//! ```
//!
//! Run it with `cargo run -p cxxlift-lowering --example shapes`.

mod support;

use std::error::Error;

use cxxlift_lowering::model::{
    ClassDefinition, ClassId, Field, Function, FunctionId, Result, TypeId, VirtualFunction,
    VirtualKind,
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
    let constructs = model.function_type(TypeId::VOID, parameters.to_vec())?;
    let measures = model.function_type(TypeId::INT, [])?;
    Ok(Shape {
        class,
        constructor: model.add_function(Function::constructor(class, constructs))?,
        area: model.add_function(Function::method(class, "area", measures))?,
    })
}

fn define_base(module: &mut Module) -> Result<Shape> {
    let shape = declare(module, "Shape", &[])?;
    let area = VirtualFunction::new(shape.area).with_kind(VirtualKind::Pure);
    let definition = ClassDefinition::new().with_virtual(area);
    module.model_mut().define_class(shape.class, definition)?;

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
    let size = builder.argument(0)?;
    builder.store_field(this, shape.class.field(0), size)?;
    builder.finish()?;

    let mut builder = module.define_function(shape.area)?;
    let this = builder.this_object()?;
    let size = builder.load_field(this, shape.class.field(0))?;
    let area = builder.binary(op, size, size)?;
    builder.ret(area)?;
    builder.finish()?;
    Ok(shape)
}

fn define_show(module: &mut Module, base: Shape) -> Result<FunctionId> {
    let model = module.model_mut();
    let reference = model.reference(base.class.ty())?;
    let ty = model.function_type(TypeId::VOID, [reference])?;
    let show = model.add_function(Function::free("show", ty))?;

    let mut builder = module.define_function(show)?;
    let shape = builder.argument(0)?;
    let area = builder.call(Callee::Virtual(base.area), &[shape.into()])?;
    support::print(&mut builder, "area %d\n", &[area])?;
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
    let ty = model.function_type(TypeId::INT, [])?;
    let main = model.add_function(Function::extern_c("main", ty))?;
    let mut builder = module.define_function(main)?;
    for (shape, size) in [(square, 5), (strip, 7)] {
        let object = builder.local(shape.class.ty())?;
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

fn run(level: Level) -> Result<String, Box<dyn Error>> {
    let object = build(level)?.emit(Output::Object)?;
    support::link_and_run("g++", &[("shapes.o", object.bytes())])
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", run(Level::O1)?);
    Ok(())
}

#[test]
fn virtual_calls_reach_each_overrider() {
    for level in [Level::O0, Level::O1] {
        assert_eq!(run(level).unwrap(), "area 25\narea 14\n");
    }
}

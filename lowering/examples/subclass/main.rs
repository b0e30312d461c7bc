//! Derives a class from one that g++ has built, with multiple inheritance. C++ calls it back through
//! its second base, and it catches an exception that C++ throws. `library.cpp` is the other half.
//!
//! ```cpp
//! struct Tally : Widget {
//!   int total = 0;
//!   const char* name() const override { return "tally"; }
//!   int notify(int event) override {
//!     try { total += checked(event); }
//!     catch (std::exception& error) { printf("caught %s\n", error.what()); }
//!     return total;
//!   }
//! };
//! Widget* make_widget() { return new Tally; }
//! ```
//!
//! Run it with `cargo run -p cxxlift-lowering --example subclass`.

#[path = "../support/mod.rs"]
mod support;

use std::error::Error;

use cxxlift_lowering::model::{
    ClassDefinition, ClassId, Field, Function, FunctionId, FunctionType, Model, Name, Qualifiers,
    Result, Scope, TypeId, VTableHome, VirtualFunction, VirtualKind,
};
use cxxlift_lowering::{BinaryOp, Callee, Level, Module, Options, Output};

/// The declarations of `library.cpp` and `<exception>` that the new class needs.
struct Library {
    listener: ClassId,
    widget: ClassId,
    exception: ClassId,
    name: FunctionId,
    notify: FunctionId,
    checked: FunctionId,
    constructor: FunctionId,
    what: FunctionId,
}

fn declare_library(model: &mut Model) -> Result<Library> {
    let character = model.qualified(TypeId::CHAR, Qualifiers::CONST)?;
    let getter = FunctionType::new(model.pointer(character)?, []);
    let getter = model.intern(getter.with_qualifiers(Qualifiers::CONST))?;
    let handler = model.function_type(TypeId::INT, [TypeId::INT])?;
    let pure = |function| VirtualFunction::new(function).with_kind(VirtualKind::Pure);
    // For a class with a key function, whose tables are in the object that defines that function.
    let keyed = || ClassDefinition::new().with_vtable_home(VTableHome::Elsewhere);

    let named = model.declare_class("Named")?;
    let destructor = model.add_function(Function::destructor(named, None))?;
    let name = model.add_function(Function::method(named, "name", getter))?;
    let definition = keyed().with_virtual(destructor).with_virtual(pure(name));
    model.define_class(named, definition)?;

    let listener = model.declare_class("Listener")?;
    let notify = model.add_function(Function::method(listener, "notify", handler))?;
    let checked = model.add_function(Function::method(listener, "checked", handler))?;
    let definition = ClassDefinition::new()
        .with_virtual(pure(notify))
        .with_field(Field::new("heard", TypeId::INT));
    model.define_class(listener, definition)?;

    let widget = model.declare_class("Widget")?;
    let ty = model.function_type(TypeId::VOID, [])?;
    let constructor = model.add_function(Function::constructor(widget, ty))?;
    model.add_function(Function::destructor(widget, None))?;
    let definition = keyed().with_base(named).with_base(listener);
    model.define_class(widget, definition)?;

    let std = Scope::Namespace(model.namespace("std")?);
    let exception = model.declare_class(Name::new(std, "exception"))?;
    let what = model.add_function(Function::method(exception, "what", getter))?;
    let destructor = model.add_function(Function::destructor(exception, None))?;
    let definition = keyed().with_virtual(destructor);
    model.define_class(exception, definition.with_virtual(what))?;

    Ok(Library {
        listener,
        widget,
        exception,
        name,
        notify,
        checked,
        constructor,
        what,
    })
}

fn define_notify(
    module: &mut Module,
    library: &Library,
    tally: ClassId,
    notify: FunctionId,
) -> Result<()> {
    let mut builder = module.define_function(notify)?;
    let (this, event) = (builder.this_object()?, builder.argument(0)?);
    let total = builder.field(this, tally.field(0))?;

    let mut attempt = builder.begin_try(&[Some(library.exception.ty())])?;
    let listener = builder.to_base(this, &[library.listener])?;
    let amount = builder.call(library.checked, &[listener.into(), event.into()])?;
    let before = builder.load(total)?;
    let after = builder.binary(BinaryOp::Add, before, amount)?;
    builder.store(total, after)?;
    if let Some(error) = builder.begin_handler(&mut attempt)? {
        let message = builder.call(Callee::Virtual(library.what), &[error.into()])?;
        support::print(&mut builder, "caught %s\n", &[message])?;
    }
    builder.end_try(attempt)?;

    let result = builder.load(total)?;
    builder.ret(result)?;
    builder.finish()
}

fn build(level: Level) -> Result<Module> {
    let mut module = Module::new(Options::new().with_level(level));
    let model = module.model_mut();
    let library = declare_library(model)?;

    let tally = model.declare_class("Tally")?;
    let name = model.add_function(Function::method(tally, "name", model[library.name].ty()))?;
    let notify = Function::method(tally, "notify", model[library.notify].ty());
    let notify = model.add_function(notify)?;
    let definition = ClassDefinition::new()
        .with_base(library.widget)
        .with_field(Field::new("total", TypeId::INT));
    model.define_class(tally, definition)?;
    let pointer = model.pointer(library.widget.ty())?;
    let ty = model.function_type(pointer, [])?;
    let make_widget = model.add_function(Function::free("make_widget", ty))?;

    let mut builder = module.define_function(name)?;
    let text = builder.string("tally")?;
    builder.ret(text)?;
    builder.finish()?;

    define_notify(&mut module, &library, tally, notify)?;

    let mut builder = module.define_function(make_widget)?;
    let made = builder.new_object(tally.ty(), |builder, object| {
        let base = builder.base_subobject(object, library.widget)?;
        builder.construct(base, library.constructor, &[])?;
        builder.install_vtable_pointers(object)?;
        let total = builder.field(object, tally.field(0))?;
        builder.zero_initialise(total)
    })?;
    let widget = builder.pointer_to_base(made, &[library.widget])?;
    builder.ret(widget)?;
    builder.finish()?;
    Ok(module)
}

fn run(level: Level) -> Result<String, Box<dyn Error>> {
    let (library, object) = (
        include_bytes!("library.cpp"),
        build(level)?.emit(Output::Object)?,
    );
    support::link_and_run(
        "g++",
        &[("library.cpp", library), ("tally.o", object.bytes())],
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", run(Level::O1)?);
    Ok(())
}

#[test]
fn cxx_calls_it_back_and_it_catches() {
    let expected = "Widget()\na tally, of type 5Tally\nnotify(3) gives 3\n\
        caught a negative event\nnotify(-1) gives 3\nnotify(4) gives 7\n~Widget(), after 3 events\n";
    for level in [Level::O0, Level::O1] {
        assert_eq!(run(level).unwrap(), expected);
    }
}

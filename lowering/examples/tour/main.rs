//! The repository's `fixtures/tour.cpp`, built through the API alone. It is linked by `cc` with
//! cxxlift's own runtime, so no C++ compiler or library takes part.
//!
//! Run it with `cargo run -p cxxlift-lowering --example tour`.

mod birds;
#[path = "../support/mod.rs"]
mod support;

use std::error::Error;

use cxxlift_lowering::model::{
    ClassDefinition, ClassId, Constant, Field, Function, FunctionId, FunctionType, Linkage, Member,
    Name, Result, Scope, Target, Type, TypeId, VTableFormat, Variable,
};
use cxxlift_lowering::{
    Builder, Callee, Cookie, DeleteKind, Level, Module, Options, Output, Place, Value, When,
};

use birds::Birds;
use support::print;

/// How far a part is from the start of the whole.
fn offset(builder: &mut Builder, part: Place, whole: Place) -> Result<Value> {
    let (part, whole) = (builder.address_of(part)?, builder.address_of(whole)?);
    let part = builder.convert(part, TypeId::VOID_POINTER)?;
    builder.pointer_difference(part, whole)
}

fn layout_and_virtual_calls(builder: &mut Builder, birds: &Birds, duck: Place) -> Result<()> {
    let flyer = builder.to_base(duck, &[birds.flyer.id])?;
    let animal = builder.to_base(duck, &[birds.animal.id])?;
    let (abi, model) = builder.module().abi();
    let size = abi.size_of(model, duck.ty())?;
    let facts = [
        builder.integer(TypeId::UNSIGNED_LONG, size.get().into())?,
        offset(builder, flyer, duck)?,
        offset(builder, animal, duck)?,
    ];
    print(
        builder,
        "  %zu bytes, with Flyer at %ld and Animal at %ld\n",
        &facts,
    )?;

    let answers = [
        builder.call(Callee::Virtual(birds.moves), &[animal.into()])?,
        builder.call(Callee::Virtual(birds.lands), &[flyer.into()])?,
    ];
    print(builder, "  through thunks, it %s and lands %s\n", &answers)?;

    let pointer = builder.call(Callee::Virtual(birds.clones), &[animal.into()])?;
    let twin = builder.deref(pointer)?;
    let legs = builder.load_field(twin, birds.animal.id.field(0))?;
    print(builder, "  its twin has %d legs\n", &[legs])?;
    builder.delete(pointer, None, DeleteKind::Ordinary)
}

fn run_time_types(builder: &mut Builder, birds: &Birds, duck: Place) -> Result<()> {
    let swimmer = builder.to_base(duck, &[birds.swimmer.id])?;
    let type_info = builder.dynamic_type_info(swimmer)?;
    let name = builder.type_name(type_info)?;
    print(builder, "  this Swimmer's mangled type is %s\n", &[name])?;

    let flyer = builder.dynamic_cast_object(swimmer, birds.flyer.id)?;
    let wings = builder.load_field(flyer, birds.flyer.id.field(0))?;
    print(
        builder,
        "  cast across to Flyer, it has %d wings\n",
        &[wings],
    )
}

fn member_pointers(builder: &mut Builder, birds: &Birds, duck: Place) -> Result<()> {
    let land_type = builder.model()[birds.lands].ty();
    // A pointer to one of Flyer's members, converted to one to a member of Duck.
    let mut pointer_to = |member: Member, ty: TypeId| {
        let ty = builder
            .model_mut()
            .intern(Type::MemberPointer(duck.ty(), ty))?;
        builder.constant(ty, &Constant::MemberPointer(member, vec![birds.duck.id]))
    };
    let count = pointer_to(Member::Field(vec![birds.flyer.id.field(0)]), TypeId::INT)?;
    let action = pointer_to(Member::Function(birds.lands), land_type)?;

    let wings = builder.member(duck, count)?;
    let facts = [
        builder.load(wings)?,
        builder.call(Callee::Member(action), &[duck.into()])?,
    ];
    print(builder, "  with %d wings it lands %s\n", &facts)
}

/// `struct Noisy { const char* name; ~Noisy(); };`, whose destructor prints the name.
fn define_noisy(module: &mut Module) -> Result<ClassId> {
    let model = module.model_mut();
    let noisy = model.declare_class("Noisy")?;
    let ty = model.intern(FunctionType::new(TypeId::VOID, []).with_noexcept(true))?;
    let destructor = model.add_function(Function::destructor(noisy, ty))?;
    let definition = ClassDefinition::new()
        .with_field(Field::new("name", model.pointer(TypeId::CHAR)?))
        .with_destructor(destructor);
    model.define_class(noisy, definition)?;

    let mut builder = module.define_function(destructor)?;
    builder.begin_destructor_body()?;
    let this = builder.this_object()?;
    let name = builder.load_field(this, noisy.field(0))?;
    print(&mut builder, "  destroyed %s\n", &[name])?;
    builder.finish().map(|()| noisy)
}

fn christen(builder: &mut Builder, noisy: ClassId, object: Place, name: &str) -> Result<()> {
    let name = builder.string(name)?;
    builder.store_field(object, noisy.field(0), name)
}

fn exceptions(builder: &mut Builder, birds: &Birds, noisy: ClassId) -> Result<()> {
    let mut attempt = builder.begin_try(&[Some(birds.flyer.id.ty())])?;
    let local = builder.local(noisy.ty())?;
    christen(builder, noisy, local, "a local, by unwinding")?;
    builder.destroy_later(builder.scope(), local, When::Always)?;
    let throw = builder.begin_throw(birds.duck.id.ty())?;
    builder.construct(throw.object(), birds.duck.make, &[])?;
    builder.end_throw(throw)?;

    if let Some(flyer) = builder.begin_handler(&mut attempt)? {
        let answer = builder.call(Callee::Virtual(birds.lands), &[flyer.into()])?;
        print(builder, "  caught as a Flyer, it lands %s\n", &[answer])?;
    }
    builder.end_try(attempt)
}

fn arrays_and_statics(builder: &mut Builder, noisy: ClassId, main: FunctionId) -> Result<()> {
    let length = builder.integer(TypeId::INT, 2)?;
    let array = builder.new_array(noisy.ty(), length, |builder, element| {
        christen(builder, noisy, element, "an element")
    })?;
    builder.delete_array(array, None, Cookie::IfDestructible)?;

    let once = Variable::new(Name::new(Scope::Function(main), "once"), noisy.ty());
    let once = (builder.model_mut()).add_variable(once.with_linkage(Linkage::Internal))?;
    builder.module().define_variable(once, &Constant::Zero)?;
    for _ in 0..2 {
        let guarded = builder.begin_static_initialiser(once)?;
        let object = builder.variable(once)?;
        christen(builder, noisy, object, "a static, at exit")?;
        builder.destroy_at_exit(once)?;
        builder.end_static_initialiser(guarded)?;
    }
    Ok(())
}

fn build(options: Options) -> Result<Module> {
    let mut module = Module::new(options);
    let (birds, noisy) = (birds::define(&mut module)?, define_noisy(&mut module)?);
    let model = module.model_mut();
    let ty = model.function_type(TypeId::INT, [])?;
    let main = model.add_function(Function::extern_c("main", ty))?;

    let mut body = module.define_function(main)?;
    let builder = &mut body;
    print(builder, "Construction\n", &[])?;
    let duck = builder.local(birds.duck.id.ty())?;
    builder.construct(duck, birds.duck.make, &[])?;
    builder.destroy_later(builder.scope(), duck, When::Always)?;
    print(builder, "Layout and virtual calls\n", &[])?;
    layout_and_virtual_calls(builder, &birds, duck)?;
    print(builder, "Run-time types\n", &[])?;
    run_time_types(builder, &birds, duck)?;
    print(builder, "Member pointers\n", &[])?;
    member_pointers(builder, &birds, duck)?;
    print(builder, "Exceptions\n", &[])?;
    exceptions(builder, &birds, noisy)?;
    print(builder, "Arrays and statics\n", &[])?;
    arrays_and_statics(builder, noisy, main)?;
    let success = builder.integer(TypeId::INT, 0)?;
    builder.ret(success)?;
    body.finish()?;
    Ok(module)
}

fn run(level: Level, format: VTableFormat) -> Result<String, Box<dyn Error>> {
    let target = Target::default().with_vtable_format(format);
    let module = build(Options::new().with_level(level).with_target(target))?;
    let (object, runtime) = (
        module.emit(Output::Object)?,
        cxxlift_runtime::archive(format),
    );
    support::link_and_run("cc", &[("tour.o", object.bytes()), ("runtime.a", runtime)])
}

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", run(Level::O1, VTableFormat::Absolute)?);
    Ok(())
}

#[test]
fn it_prints_what_the_cxx_does() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/tour.stdout");
    let expected = std::fs::read_to_string(path).unwrap();
    for level in [Level::O0, Level::O1] {
        for format in [VTableFormat::Absolute, VTableFormat::Relative] {
            assert_eq!(run(level, format).unwrap(), expected);
        }
    }
}

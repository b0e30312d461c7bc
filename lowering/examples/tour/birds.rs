//! The tour's diamond: `Animal`; `Swimmer` and `Flyer`, which share it; and `Duck`, which is both.

use cxxlift_lowering::model::{
    Base, ClassDefinition, ClassId, Field, Function, FunctionId, FunctionType, Inheritance, Model,
    Qualifiers, Result, TypeId, VirtualFunction, VirtualKind,
};
use cxxlift_lowering::{Builder, Callee, Module, Place, When};

use crate::support::print;

/// A class and its special members.
#[derive(Clone, Copy)]
pub struct Class {
    pub id: ClassId,
    pub make: FunctionId,
    copy: FunctionId,
    destroy: FunctionId,
}

/// What the scenes use.
pub struct Birds {
    pub animal: Class,
    pub swimmer: Class,
    pub flyer: Class,
    pub duck: Class,
    pub moves: FunctionId,
    pub lands: FunctionId,
    pub clones: FunctionId,
}

pub fn define(module: &mut Module) -> Result<Birds> {
    let model = module.model_mut();
    let animal = declare(model, "Animal")?;
    let swimmer = declare(model, "Swimmer")?;
    let flyer = declare(model, "Flyer")?;
    let duck = declare(model, "Duck")?;

    let character = model.qualified(TypeId::CHAR, Qualifiers::CONST)?;
    let text = model.pointer(character)?;
    let stands = method(model, animal, "move", text)?;
    let swims = method(model, swimmer, "move", text)?;
    let waddles = method(model, duck, "move", text)?;
    let on_a_branch = method(model, flyer, "land", text)?;
    let on_a_pond = method(model, duck, "land", text)?;
    let (an_animal, a_duck) = (model.pointer(animal.id.ty())?, model.pointer(duck.id.ty())?);
    let clones = method(model, animal, "clone", an_animal)?;
    let clones_duck = method(model, duck, "clone", a_duck)?;

    let overriding = |function, base| VirtualFunction::new(function).overriding(base);
    let shared = Base::new(animal.id, Inheritance::Virtual);
    let definition = ClassDefinition::new()
        .with_field(Field::new("legs", TypeId::INT))
        .with_virtual(animal.destroy)
        .with_virtual(stands)
        .with_virtual(VirtualFunction::new(clones).with_kind(VirtualKind::Pure));
    model.define_class(animal.id, definition)?;
    let definition = ClassDefinition::new()
        .with_base(shared)
        .with_virtual(overriding(swims, stands))
        .with_virtual(overriding(swimmer.destroy, animal.destroy));
    model.define_class(swimmer.id, definition)?;
    let definition = ClassDefinition::new()
        .with_base(shared)
        .with_field(Field::new("wings", TypeId::INT))
        .with_virtual(on_a_branch)
        .with_virtual(overriding(flyer.destroy, animal.destroy));
    model.define_class(flyer.id, definition)?;
    let definition = ClassDefinition::new()
        .with_base(swimmer.id)
        .with_base(flyer.id)
        .with_virtual(overriding(waddles, swims))
        .with_virtual(overriding(on_a_pond, on_a_branch))
        .with_virtual(overriding(clones_duck, clones))
        .with_virtual(overriding(duck.destroy, swimmer.destroy).overriding(flyer.destroy));
    model.define_class(duck.id, definition)?;

    for (function, answer) in [
        (stands, "stands"),
        (swims, "swims"),
        (waddles, "waddles"),
        (on_a_branch, "on a branch"),
        (on_a_pond, "on a pond"),
    ] {
        let mut builder = module.define_function(function)?;
        let answer = builder.string(answer)?;
        builder.ret(answer)?;
        builder.finish()?;
    }

    // return new Duck(*this);
    let mut builder = module.define_function(clones_duck)?;
    let this = builder.this_object()?;
    let twin = builder.new_object(duck.id.ty(), |builder, twin| {
        builder.construct(twin, duck.copy, &[this.into()])
    })?;
    builder.ret(twin)?;
    builder.finish()?;

    define_special_members(module, animal, None, &[], None)?;
    define_special_members(module, swimmer, Some(animal), &[], Some(swims))?;
    define_special_members(module, flyer, Some(animal), &[], None)?;
    define_special_members(module, duck, Some(animal), &[swimmer, flyer], None)?;
    Ok(Birds {
        animal,
        swimmer,
        flyer,
        duck,
        moves: stands,
        lands: on_a_branch,
        clones,
    })
}

fn declare(model: &mut Model, name: &str) -> Result<Class> {
    let id = model.declare_class(name)?;
    let constant = model.qualified(id.ty(), Qualifiers::CONST)?;
    let original = model.reference(constant)?;
    let makes = model.function_type(TypeId::VOID, [])?;
    let copies = model.function_type(TypeId::VOID, [original])?;
    let destroys = model.intern(FunctionType::new(TypeId::VOID, []).with_noexcept(true))?;
    Ok(Class {
        id,
        make: model.add_function(Function::constructor(id, makes))?,
        copy: model.add_function(Function::constructor(id, copies))?,
        destroy: model.add_function(Function::destructor(id, destroys))?,
    })
}

/// `result name() const`.
fn method(model: &mut Model, class: Class, name: &str, result: TypeId) -> Result<FunctionId> {
    let ty = model.intern(FunctionType::new(result, []).with_qualifiers(Qualifiers::CONST))?;
    model.add_function(Function::method(class.id, name, ty))
}

/// Defines both constructors and the destructor. The default constructor sets each field to 2, and
/// prints what the virtual function `announced` returns.
fn define_special_members(
    module: &mut Module,
    class: Class,
    shared: Option<Class>,
    bases: &[Class],
    announced: Option<FunctionId>,
) -> Result<()> {
    for constructor in [class.make, class.copy] {
        let mut builder = module.define_function(constructor)?;
        let this = builder.this_object()?;
        let mut original = None;
        if constructor == class.copy {
            let reference = builder.argument(0)?;
            original = Some(builder.deref(reference)?);
        }
        if let Some(base) = shared {
            let after = builder.begin_virtual_bases(this)?;
            construct_base(&mut builder, base, Inheritance::Virtual, original)?;
            builder.start_block(after)?;
        }
        for &base in bases {
            construct_base(&mut builder, base, Inheritance::NonVirtual, original)?;
        }
        builder.install_vtable_pointers(this)?;
        for index in 0..builder.model().definition(class.id)?.fields().len() as u32 {
            let value = match original {
                Some(original) => builder.load_field(original, class.id.field(index))?,
                None => builder.integer(TypeId::INT, 2)?,
            };
            builder.store_field(this, class.id.field(index), value)?;
        }
        if let (Some(function), None) = (announced, original) {
            let answer = builder.call(Callee::Virtual(function), &[this.into()])?;
            print(&mut builder, "  a half-built duck %s\n", &[answer])?;
        }
        builder.finish()?;
    }

    let mut builder = module.define_function(class.destroy)?;
    builder.begin_destructor_body()?;
    builder.finish()
}

fn construct_base(
    builder: &mut Builder,
    base: Class,
    inheritance: Inheritance,
    original: Option<Place>,
) -> Result<()> {
    let this = builder.this_object()?;
    let object = builder.base_subobject(this, Base::new(base.id, inheritance))?;
    match original {
        Some(original) => {
            let original = builder.to_base(original, &[base.id])?;
            builder.construct(object, base.copy, &[original.into()])?;
        }
        None => builder.construct(object, base.make, &[])?,
    }
    builder.destroy_later(builder.scope(), object, When::Unwinding)?;
    Ok(())
}

//! Asks what a binding generator or a debugger needs to know of a class. Nothing is compiled.
//!
//! ```cpp
//! struct Point { float x, y; int layer; };
//! namespace ui {
//!   struct Object   { virtual ~Object(); char tag; };
//!   struct Drawable { virtual double draw(Point at, long flags); };
//!   struct Button : Object, Drawable { double draw(Point, long) override; short state; };
//! }
//! ```
//!
//! Run it with `cargo run -p cxxlift-itanium --example queries`.

use cxxlift_itanium::model::{
    ClassDefinition, ClassId, Field, Function, FunctionId, Model, Name, Result, Scope, TypeId,
    Variant,
};
use cxxlift_itanium::{Abi, Entity, ReportFormat, Transfer, mangle};

/// Gives `Button` and its `draw`.
fn describe(model: &mut Model) -> Result<(ClassId, FunctionId)> {
    let point = model.declare_class("Point")?;
    let definition = ClassDefinition::new()
        .with_field(Field::new("x", TypeId::FLOAT))
        .with_field(Field::new("y", TypeId::FLOAT))
        .with_field(Field::new("layer", TypeId::INT));
    model.define_class(point, definition)?;

    let ui = Scope::Namespace(model.namespace("ui")?);
    let draws = model.function_type(TypeId::DOUBLE, [point.ty(), TypeId::LONG])?;

    let object = model.declare_class(Name::new(ui, "Object"))?;
    let destructor = model.add_function(Function::destructor(object, None))?;
    let definition = ClassDefinition::new()
        .with_virtual(destructor)
        .with_field(Field::new("tag", TypeId::CHAR));
    model.define_class(object, definition)?;

    let drawable = model.declare_class(Name::new(ui, "Drawable"))?;
    let draw = model.add_function(Function::method(drawable, "draw", draws))?;
    model.define_class(drawable, ClassDefinition::new().with_virtual(draw))?;

    let button = model.declare_class(Name::new(ui, "Button"))?;
    let own_draw = model.add_function(Function::method(button, "draw", draws))?;
    let definition = ClassDefinition::new()
        .with_base(object)
        .with_base(drawable)
        .with_field(Field::new("state", TypeId::SHORT));
    model.define_class(button, definition)?;
    Ok((button, own_draw))
}

fn answers(
    abi: &mut Abi,
    model: &Model,
    class: ClassId,
    method: FunctionId,
) -> Result<Vec<String>> {
    let layout = abi.layout(model, class)?;
    let state = layout.field_offset(0).unwrap_or_default().floor();
    let mut lines = vec![
        format!("size {}, with state at {state}", layout.size()),
        format!("symbol {}", mangle(model, &method.into())?),
        format!(
            "slot at {}",
            abi.slot_offset(model, method, Variant::Complete)?
        ),
    ];
    for thunk in abi.thunks(model, method, Variant::Complete)? {
        lines.push(format!(
            "thunk {}",
            mangle(model, &Entity::Thunk(thunk.into()))?
        ));
    }
    let call = abi.function_layout(model, method, Variant::Complete)?;
    for (name, transfer) in ["this", "at", "flags"].into_iter().zip(call.arguments()) {
        if let Transfer::Pieces(pieces) = transfer {
            let homes = pieces.iter().map(|piece| piece.home().argument_register());
            let homes: Vec<&str> = homes.map(|name| name.unwrap_or("the stack")).collect();
            lines.push(format!("{name} in {}", homes.join(", ")));
        }
    }
    Ok(lines)
}

fn main() -> Result<()> {
    let (mut abi, mut model) = (Abi::default(), Model::default());
    let (button, draw) = describe(&mut model)?;
    println!("{}\n", answers(&mut abi, &model, button, draw)?.join("\n"));
    print!("{}", abi.report(&model, &[button], ReportFormat::Text)?);
    Ok(())
}

#[test]
fn the_answers_are_those_of_gxx() {
    let mut model = Model::default();
    let (button, draw) = describe(&mut model).unwrap();
    let expected = [
        "size 32, with state at 24",
        "symbol _ZN2ui6Button4drawE5Pointl",
        "slot at 16",
        "thunk _ZThn16_N2ui6Button4drawE5Pointl",
        "this in rdi",
        "at in xmm0, xmm0, rsi",
        "flags in rdx",
    ];
    let found = answers(&mut Abi::default(), &model, button, draw);
    assert_eq!(found.unwrap(), expected);
}

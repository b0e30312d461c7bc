//! An error names the class, the function, the argument's position and both types, as C++ spells them.

use cxxlift_abi::{
    ClassDefinition, ClassId, Constant, Field, Function, FunctionId, Qualifiers, Result, TypeId,
};
use cxxlift_lowering::{Builder, Callee, Module, Options, Place, Value};

use crate::support::define;

/// ```cpp
/// namespace geo {
///   struct Shape { Shape(int); ~Shape(); int sides; void scale(int, double) const; };
///   struct Square : Shape {};
///   Shape merge(const Shape&, Shape);
/// }
/// ```
struct Scene {
    shape: ClassId,
    square: ClassId,
    constructor: FunctionId,
    scale: FunctionId,
    merge: FunctionId,
    a_shape: Place,
    a_square: Place,
    one: Value,
}

fn set_up(builder: &mut Builder) -> Result<Scene> {
    use cxxlift_abi::{FunctionType, Name, Scope};
    let model = builder.model_mut();
    let geo = Scope::Namespace(model.namespace("geo")?);
    let shape = model.declare_class(Name::new(geo, "Shape"))?;
    let square = model.declare_class(Name::new(geo, "Square"))?;
    let ty = model.function_type(TypeId::VOID, [TypeId::INT])?;
    let constructor = model.add_function(Function::constructor(shape, ty))?;
    model.add_function(Function::destructor(shape, None))?;
    let ty = FunctionType::new(TypeId::VOID, [TypeId::INT, TypeId::DOUBLE]);
    let ty = model.intern(ty.with_qualifiers(Qualifiers::CONST))?;
    let scale = model.add_function(Function::method(shape, "scale", ty))?;
    model.define_class(
        shape,
        ClassDefinition::new().with_field(Field::new("sides", TypeId::INT)),
    )?;
    model.define_class(square, ClassDefinition::new().with_base(shape))?;
    let constant = model.qualified(shape.ty(), Qualifiers::CONST)?;
    let reference = model.reference(constant)?;
    let ty = model.function_type(shape.ty(), [reference, shape.ty()])?;
    let merge = model.add_function(Function::free(Name::new(geo, "merge"), ty))?;
    Ok(Scene {
        shape,
        square,
        constructor,
        scale,
        merge,
        a_shape: builder.local(shape.ty())?,
        a_square: builder.local(square.ty())?,
        one: builder.integer(TypeId::INT, 1)?,
    })
}

/// Checks that a misuse within `double f(int)` gives an error with these words, which names `f`.
#[track_caller]
fn says<T>(words: &str, misuse: impl FnOnce(&mut Builder, Scene) -> Result<T>) {
    let module = &mut Module::new(Options::new());
    let outcome = define(module, "f", TypeId::DOUBLE, &[TypeId::INT], |builder| {
        let scene = set_up(builder).unwrap();
        misuse(builder, scene).map(drop)
    });
    let error = outcome.unwrap_err().to_string();
    assert!(
        error.contains(words) && error.ends_with("(in function 'f')"),
        "{error}"
    );
}

#[test]
fn a_wrong_argument() {
    says(
        "argument 2 of 'geo::Shape::scale(int, double) const': expected 'double', found 'int'",
        |builder, it| builder.call(it.scale, &[it.a_shape.into(), it.one.into(), it.one.into()]),
    );
    says(
        "argument 1 of 'geo::Shape::Shape(int)': expected 'int', found 'geo::Square'",
        |builder, it| builder.construct(it.a_shape, it.constructor, &[it.a_square.into()]),
    );
    says(
        "argument 1 of 'geo::merge(geo::Shape const&, geo::Shape)': expected 'geo::Shape', found 'int'",
        |builder, it| {
            let number = builder.parameter(0)?;
            builder.call_into(it.a_shape, it.merge, &[number.into(), it.a_shape.into()])
        },
    );
    says(
        "argument 2 of 'geo::merge(geo::Shape const&, geo::Shape)': expected the place of a 'geo::Shape'",
        |builder, it| builder.call_into(it.a_shape, it.merge, &[it.a_shape.into(), it.one.into()]),
    );
    says(
        "argument 1 of a function of type 'void(int)': expected 'int', found 'bool'",
        |builder, it| {
            let (pointer, yes) = (
                builder.function_pointer(it.constructor)?,
                builder.boolean(true),
            );
            builder.call(Callee::Pointer(pointer), &[yes.into()])
        },
    );
}

#[test]
fn a_wrong_call() {
    says(
        "'geo::Shape::scale(int, double) const' takes 2 arguments besides its object, and is given 1",
        |builder, it| builder.call(it.scale, &[it.a_shape.into(), it.one.into()]),
    );
    says(
        "the object of 'geo::Shape::scale(int, double) const': expected 'geo::Shape', found \
        'geo::Square'; `to_base`",
        |builder, it| builder.call(it.scale, &[it.a_square.into()]),
    );
    says(
        "expected 'geo::Shape', found 'geo::Shape*'",
        |builder, it| {
            let ty = builder.model_mut().pointer(it.shape.ty())?;
            let unloaded = builder.local(ty)?;
            builder.call(it.scale, &[unloaded.into()])
        },
    );
    says(
        "a call of 'geo::Shape::scale(int, double) const' needs an object",
        |builder, it| builder.call(it.scale, &[]),
    );
    says(
        "const' has no virtual table slot: it is not virtual",
        |builder, it| builder.call(Callee::Virtual(it.scale), &[it.a_shape.into()]),
    );
    says(
        "'geo::Shape::Shape(int)' is a constructor",
        |builder, it| builder.call(it.constructor, &[]),
    );
    says(
        "'geo::Shape::Shape(int)' is not a constructor of 'geo::Square'",
        |builder, it| builder.construct(it.a_square, it.constructor, &[it.one.into()]),
    );
    says(
        "geo::Shape)': 'geo::Shape' is not trivial for calls, so it needs `call_into`",
        |builder, it| builder.call(it.merge, &[it.a_shape.into(); 2]),
    );
    says(
        "the result of 'geo::merge(geo::Shape const&, geo::Shape)': expected 'geo::Square', found 'geo::Shape'",
        |builder, it| builder.call_into(it.a_square, it.merge, &[it.a_shape.into(); 2]),
    );
}

#[test]
fn a_wrong_member() {
    says(
        "class 'geo::Square' has no data member named 'side'",
        |builder, it| builder.field_named(it.a_square, "side"),
    );
    says(
        "class 'geo::Shape' has no field 1: it has 1",
        |builder, it| builder.field(it.a_shape, it.shape.field(1)),
    );
    says(
        "the object of 'geo::Shape::sides': expected 'geo::Shape', found 'geo::Square'",
        |builder, it| builder.field(it.a_square, it.shape.field(0)),
    );
    says(
        "the value for 'geo::Shape::sides': expected 'int', found 'bool'",
        |builder, it| {
            let yes = builder.boolean(true);
            builder.store_field(it.a_shape, it.shape.field(0), yes)
        },
    );
    says(
        "class 'geo::Shape' has no direct non-virtual base 'geo::Square'",
        |builder, it| builder.base_subobject(it.a_shape, it.square),
    );
    says(
        "the member 'geo::Shape::sides': the constant is not a value of type 'int'",
        |builder, it| {
            builder.initialise(
                it.a_shape,
                &Constant::Class(vec![], vec![Constant::double(1.0)]),
            )
        },
    );
    says(
        "'geo::Square': it gives 0 bases and 0 fields, and the class has 1 and 0",
        |builder, it| builder.initialise(it.a_square, &Constant::Class(vec![], vec![])),
    );
}

#[test]
fn a_wrong_operand() {
    says(
        "the value that is returned: expected 'double', found 'int'",
        |builder, it| builder.ret(it.one),
    );
    says("reaches the end without returning 'double'", |_, _| Ok(()));
    says("no parameter 1: it has 1", |builder, _| builder.argument(1));
    says(
        "the condition: expected 'bool', found 'int'",
        |builder, it| builder.select(it.one, it.one, it.one),
    );
    says(
        "is stored: expected 'geo::Shape*', found 'geo::Square*'; `pointer_to_base`",
        |builder, it| {
            let ty = builder.model_mut().pointer(it.shape.ty())?;
            let (place, pointer) = (builder.local(ty)?, builder.address_of(it.a_square)?);
            builder.store(place, pointer)
        },
    );
    says(
        "the source: expected 'geo::Square', found 'geo::Shape'",
        |builder, it| builder.copy_assign(it.a_square, it.a_shape),
    );
    says("overlap at -2", |builder, it| {
        let block = builder.new_block();
        builder.switch(it.one, &[(-5..=-1, block), (-2..=-2, block)], block)
    });
    says(
        "'geo::Square' cannot be default-constructed: 'geo::Square' has the base 'geo::Shape'; \
        'geo::Shape' has no default constructor",
        |builder, it| builder.value_initialise(it.a_square),
    );
}

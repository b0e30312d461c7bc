//! Finding functions and variables, with their types, and giving loaded code the host's.

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::model::{
    ClassDefinition, Field, Function, Linkage, Result, TypeId, Variable,
};
use cxxlift_jit::lowering::{Module, Options};

use crate::support::*;

#[test]
fn loaded_code_calls_the_host() {
    extern "C-unwind" fn scale(number: i32, factor: f64) -> i32 {
        (f64::from(number) * factor) as i32
    }
    type Scale = unsafe extern "C-unwind" fn(i32, f64) -> i32;
    at_each_level(|jit, module| {
        let ty = (module.model_mut()).function_type(TypeId::INT, [TypeId::INT, TypeId::DOUBLE])?;
        let declared = module
            .model_mut()
            .add_function(Function::free("scale", ty))?;
        jit.define_function::<Scale>(module, declared, scale)?;
        let result = evaluate(jit, module, |it| {
            let six = it.integer(TypeId::INT, 6)?;
            let factor = it.convert(six, TypeId::DOUBLE)?;
            it.call(declared, &[six.into(), factor.into()])
        })?;
        assert_eq!(result, 36);
        let again = jit.define_function::<Scale>(module, declared, scale);
        assert_eq!(
            refusal(again),
            "error: 'scale(int, double)' is defined twice"
        );
        Ok(())
    });
}

#[test]
fn a_constructor_and_a_method_take_this_first() {
    at_each_level(|jit, module| {
        let model = module.model_mut();
        let class = model.declare_class("Cell")?;
        let ty = model.function_type(TypeId::VOID, [TypeId::INT])?;
        let constructor = Function::constructor(class, ty).with_linkage(Linkage::Internal);
        let constructor = model.add_function(constructor)?;
        let ty = model.function_type(TypeId::INT, [])?;
        let get = model.add_function(Function::method(class, "get", ty))?;
        model.define_class(
            class,
            ClassDefinition::new().with_field(Field::new("held", TypeId::INT)),
        )?;
        let mut builder = module.define_function(constructor)?;
        let (this, value) = (builder.this_object()?, builder.argument(0)?);
        builder.store_field(this, class.field(0), value)?;
        builder.finish()?;
        define(module, get, |it| {
            it.this_object()
                .and_then(|this| it.load_field(this, class.field(0)))
        })?;
        unsafe { jit.load(module)? };

        let construct: unsafe extern "C-unwind" fn(*mut i32, i32) =
            jit.function(module, constructor)?;
        let read: unsafe extern "C-unwind" fn(*const i32) -> i32 = jit.function(module, get)?;
        let mut cell = 0;
        unsafe { construct(&raw mut cell, 7) };
        assert_eq!(unsafe { read(&raw const cell) }, 7);
        assert!(refusal(jit.function::<GivesInt>(module, get)).ends_with("is 1 with 'this'"));
        Ok(())
    });
}

#[test]
fn a_type_that_does_not_fit_is_refused() -> Result<()> {
    let (mut jit, mut module) = (Jit::new()?, Module::new(Options::new()));
    let ty = module
        .model_mut()
        .function_type(TypeId::LONG, [TypeId::LONG])?;
    let labs = module
        .model_mut()
        .add_function(Function::extern_c("labs", ty))?;
    let right: unsafe extern "C-unwind" fn(i64) -> i64 = jit.function(&module, labs)?;
    assert_eq!(unsafe { right(-3) }, 3);
    assert_eq!(
        refusal(jit.function::<unsafe extern "C-unwind" fn(u64) -> i64>(&module, labs)),
        "error: 'labs(long)' does not have the type `unsafe extern \"C-unwind\" fn(u64) -> i64`: \
         parameter 1 is 'long'"
    );
    let result = jit.function::<unsafe extern "C-unwind" fn(i64) -> f64>(&module, labs);
    assert!(refusal(result).ends_with("it returns 'long'"));

    let count = counter(&mut module, Variable::new("count", TypeId::INT))?;
    unsafe { jit.load(&mut module)? };
    assert!(refusal(jit.variable::<i64>(&module, count)).ends_with("`i64`: it is 'int'"));
    let other = Module::new(Options::new());
    assert!(refusal(jit.address_of(&other, count)).contains("another"));
    Ok(())
}

#[test]
fn names_are_symbols_or_spelled_as_in_the_source() -> Result<()> {
    let mut jit = Jit::new()?;
    let source = "namespace shapes {
                      int count = 5;
                      int sides() { static int calls; return 4 + calls++; }
                      int area() { return 1; }
                      int area(int) { return 2; }
                  }";
    load(&mut jit, source)?;
    assert_eq!(call(&jit, "_ZN6shapes5sidesEv"), 4);
    assert_eq!(call(&jit, "shapes::sides"), 5);
    assert_eq!(call(&jit, "shapes::area()"), 1);
    assert_eq!(unsafe { *jit.address("shapes::count")?.cast::<i32>() }, 5);
    assert_eq!(
        refusal(jit.address("shapes::area")),
        "error: 'shapes::area' is ambiguous: it could be 'shapes::area()' (_ZN6shapes4areaEv) \
         or 'shapes::area(int)' (_ZN6shapes4areaEi)"
    );
    assert!(refusal(jit.address("shapes::side")).contains("'shapes::side' is not defined"));
    Ok(())
}

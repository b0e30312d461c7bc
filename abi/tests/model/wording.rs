//! An error names the class, the function and both types, as C++ spells them.

use cxxlift_abi::{Function, FunctionType, Model, Result, TypeId, Variable};

use crate::{class, empty, holding, method, refused, taking, with_f};

#[test]
fn declarations_that_disagree_show_both_types() -> Result<()> {
    let model = &mut Model::default();
    let [first, second] =
        [TypeId::INT, TypeId::LONG].map(|it| model.function_type(it, []).unwrap());
    model.add_function(Function::free("f", first))?;
    refused(
        model.add_function(Function::free("f", second)),
        "return type: 'int' and then 'long'",
    );
    model.add_variable(Variable::new("v", TypeId::INT))?;
    refused(
        model.add_variable(Variable::new("v", TypeId::DOUBLE)),
        "'int' and then 'double'",
    );
    let third = taking(model, [TypeId::CHAR]);
    model.add_function(Function::extern_c("g", first))?;
    refused(
        model.add_function(Function::extern_c("g", third)),
        "'int()' and 'void(char)'",
    );
    refused(
        model.function_type(TypeId::INT, [TypeId::INT, TypeId::VOID]),
        "parameter 2: 'void'",
    );
    Ok(())
}

#[test]
fn a_definition_shows_the_part_at_fault() -> Result<()> {
    let model = &mut Model::default();
    let (incomplete, (base, f)) = (model.declare_class("I")?, with_f(model, "B", empty())?);
    refused(
        class(model, "D", empty().with_base(incomplete)),
        "a base of 'D': class 'I' is incomplete",
    );
    refused(
        class(model, "D", holding(incomplete.ty())),
        "field 'D::m' of type 'I'",
    );
    refused(
        class(model, "D", empty().with_base(base).with_base(base)),
        "twice, 'B'",
    );
    refused(
        class(model, "D", empty().with_virtual(f)),
        "not its method or destructor, 'B::f()'",
    );
    let derived = model.declare_class("D")?;
    method(model, derived, "f", FunctionType::new(TypeId::INT, []))?;
    refused(
        model.define_class(derived, empty().with_base(base)),
        "'D::f()' cannot override 'B::f()', which returns 'void', and 'int' is not covariant",
    );
    let ty = taking(model, [base.ty()]);
    refused(
        model.add_function(Function::constructor(base, ty)),
        "'B::B(B)' must take its own class by",
    );
    Ok(())
}

//! Members that are declared after their class is defined.

use cxxlift_abi::{Function, Model, Passing, Result, TypeId};

use crate::{class, copy_constructor, empty, holding, method, plain, refused, taking, with_f};

#[test]
fn one_revises_its_class_and_the_holders_until_someone_has_asked() -> Result<()> {
    let model = &mut Model::default();
    let inner = class(model, "Inner", holding(TypeId::INT))?;
    let outer = class(model, "Outer", holding(inner.ty()))?;
    let copy = copy_constructor(model, inner);
    model.add_function(copy)?;
    for class in [inner, outer] {
        assert_eq!(model.definition(class)?.passing(), Some(Passing::Indirect));
        assert_eq!(model.passing(class), Passing::Indirect);
        assert!(!model.is_pod_for_layout(class));
    }
    Ok(())
}

#[test]
fn one_that_would_change_an_answer_is_an_error_and_changes_nothing() -> Result<()> {
    let model = &mut Model::default();
    let inner = class(model, "Inner", holding(TypeId::INT))?;
    let outer = class(model, "Outer", holding(inner.ty()))?;
    assert_eq!(model.passing(outer), Passing::Trivial);
    let copy = copy_constructor(model, inner);
    refused(model.add_function(copy), "changes how 'Outer' is passed");
    assert_eq!(model.passing(inner), Passing::Trivial);

    assert!(model.is_pod_for_layout(inner) && model.is_pod_for_layout(outer));
    let constructor = Function::constructor(inner, taking(model, []));
    refused(
        model.add_function(constructor),
        "'Inner' has been laid out as a POD",
    );
    Ok(())
}

#[test]
fn one_that_changes_nothing_is_accepted() -> Result<()> {
    let model = &mut Model::default();
    let dynamic = with_f(model, "Dynamic", empty())?.0;
    let stated = class(
        model,
        "Stated",
        empty()
            .with_passing(Passing::Trivial)
            .with_pod_for_layout(true),
    )?;
    for class in [dynamic, stated] {
        let before = (model.passing(class), model.is_pod_for_layout(class));
        let copy = copy_constructor(model, class);
        model.add_function(copy)?;
        method(model, class, "g", plain())?;
        assert_eq!(
            (model.passing(class), model.is_pod_for_layout(class)),
            before
        );
    }
    Ok(())
}

#[test]
fn an_overrider_or_a_destructor_cannot_be_late() -> Result<()> {
    let model = &mut Model::default();
    let base = with_f(model, "B", empty())?.0;
    let derived = class(model, "D", empty().with_base(base))?;
    refused(
        method(model, derived, "f", plain()),
        "'D::f()' must be declared before",
    );
    refused(
        model.add_function(Function::destructor(derived, None)),
        "'D::~D()' must be declared before",
    );
    Ok(())
}

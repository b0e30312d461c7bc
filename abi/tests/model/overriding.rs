use cxxlift_abi::{
    Base, Function, FunctionType, Inheritance, Model, Qualifiers, Result, TypeId, Unqualified,
    VirtualFunction, VirtualKind,
};

use crate::{
    class, constant_reference, empty, holding, member, method, plain, refused, taking, with_f,
};

#[test]
fn one_function_overrides_in_every_base() -> Result<()> {
    let model = &mut Model::default();
    let ((a, af), (b, bf)) = (with_f(model, "A", empty())?, with_f(model, "B", empty())?);
    let d = model.declare_class("D")?;
    let f = method(model, d, "f", plain())?;
    let partly = VirtualFunction::new(f).overriding(bf);
    model.define_class(d, empty().with_base(a).with_base(b).with_virtual(partly))?;
    assert_eq!(model.virtual_function(f).unwrap().overrides(), [af, bf]);
    Ok(())
}

#[test]
fn an_unlisted_overrider_needs_a_place_in_the_order() -> Result<()> {
    let model = &mut Model::default();
    let (base, derived) = (with_f(model, "B", empty())?.0, model.declare_class("D")?);
    let [e, f, g] = ["e", "f", "g"].map(|name| method(model, derived, name, plain()).unwrap());
    let listing = |first, second| {
        empty()
            .with_base(base)
            .with_virtual(first)
            .with_virtual(second)
    };
    refused(
        model.define_class(derived, listing(g, e)),
        "must list 'D::f()' as virtual",
    );
    model.define_class(derived, listing(e, g))?;
    let order = model.definition(derived)?.virtual_functions().iter();
    assert!(order.map(VirtualFunction::function).eq([e, f, g]));
    Ok(())
}

#[test]
fn what_is_said_to_override_must_do_so() -> Result<()> {
    let model = &mut Model::default();
    let ((base, f), (_, stranger)) = (with_f(model, "B", empty())?, with_f(model, "S", empty())?);
    for (class, name, ty, overridden, words) in [
        ("D1", "g", plain(), f, "another signature"),
        (
            "D2",
            "f",
            plain().with_qualifiers(Qualifiers::CONST),
            f,
            "another signature",
        ),
        (
            "D3",
            "f",
            plain().with_variadic(true),
            f,
            "another signature",
        ),
        ("D4", "f", plain(), stranger, "is not in a base"),
        (
            "D5",
            "f",
            FunctionType::new(TypeId::INT, []),
            f,
            "not covariant",
        ),
    ] {
        let derived = model.declare_class(class)?;
        let entry = VirtualFunction::new(method(model, derived, name, ty)?).overriding(overridden);
        refused(
            model.define_class(derived, empty().with_base(base).with_virtual(entry)),
            words,
        );
    }
    Ok(())
}

#[test]
fn a_covariant_result_may_drop_const_and_not_add_it() -> Result<()> {
    let model = &mut Model::default();
    for (is_base_constant, names) in [(true, ["A", "B"]), (false, ["C", "D"])] {
        let [base, derived] = names.map(|name| model.declare_class(name).unwrap());
        let results = match is_base_constant {
            true => [
                constant_reference(model, base),
                model.reference(derived.ty())?,
            ],
            false => [
                model.reference(base.ty())?,
                constant_reference(model, derived),
            ],
        };
        let f = method(model, base, "f", FunctionType::new(results[0], []))?;
        method(model, derived, "f", FunctionType::new(results[1], []))?;
        model.define_class(base, empty().with_virtual(f))?;
        assert_eq!(
            model.define_class(derived, empty().with_base(base)).is_ok(),
            is_base_constant
        );
    }
    Ok(())
}

#[test]
fn a_template_overrides_nothing_and_cannot_be_virtual() -> Result<()> {
    let model = &mut Model::default();
    let (base, derived) = (with_f(model, "B", empty())?.0, model.declare_class("D")?);
    let (name, ty) = (
        member(derived, "f").with_arguments([TypeId::INT]),
        taking(model, []),
    );
    let f = model.add_function(Function::new(
        cxxlift_abi::FunctionKind::Method(derived),
        name,
        ty,
    ))?;
    let definition = empty().with_base(base);
    refused(
        model.define_class(derived, definition.clone().with_virtual(f)),
        "cannot be virtual",
    );
    model.define_class(derived, definition)?;
    assert!(model.virtual_function(f).is_none());
    Ok(())
}

#[test]
fn an_implicit_assignment_that_would_override_must_be_declared() -> Result<()> {
    // struct D; struct B { virtual void operator=(const D&); }; struct D : B {};
    let model = &mut Model::default();
    let (base, derived) = (model.declare_class("B")?, model.declare_class("D")?);
    let source = constant_reference(model, derived);
    let ty = taking(model, [source]);
    let assignment = |class| Function::method(class, Unqualified::Operator("="), ty);
    let inherited = model.add_function(assignment(base))?;
    model.define_class(base, empty().with_virtual(inherited))?;
    refused(
        model.define_class(derived, empty().with_base(base)),
        "must declare its assignment",
    );
    let own = model.add_function(assignment(derived))?;
    model.define_class(derived, empty().with_base(base))?;
    assert_eq!(
        model.virtual_function(own).unwrap().overrides(),
        [inherited]
    );
    Ok(())
}

#[test]
fn two_final_overriders_are_an_error() -> Result<()> {
    let model = &mut Model::default();
    let shared = Base::new(with_f(model, "A", empty())?.0, Inheritance::Virtual);
    let [b, c] = ["B", "C"].map(|name| with_f(model, name, empty().with_base(shared)).unwrap().0);
    let both = empty().with_base(b).with_base(c);
    refused(
        class(model, "D", both.clone()),
        "class 'D' has no unique final overrider of 'A::f()'",
    );
    with_f(model, "D", both).map(drop)
}

#[test]
fn a_member_cannot_be_abstract() -> Result<()> {
    let model = &mut Model::default();
    let a = model.declare_class("A")?;
    let pure = VirtualFunction::new(model.add_function(Function::destructor(a, None))?);
    model.define_class(a, empty().with_virtual(pure.with_kind(VirtualKind::Pure)))?;
    refused(class(model, "H", holding(a.ty())), "is abstract");
    // The implicit destructor of a derived class overrides the pure one.
    let concrete = class(model, "C", empty().with_base(a))?;
    class(model, "H", holding(concrete.ty())).map(drop)
}

#[test]
fn the_depth_of_bases_is_limited() -> Result<()> {
    let model = &mut Model::default();
    let mut last = with_f(model, "C", empty())?.0;
    for level in 0..4096 {
        last = class(model, &format!("C{level}"), empty().with_base(last))?;
    }
    refused(
        class(model, "D", empty().with_base(last)),
        "more than 4096 deep",
    );
    Ok(())
}

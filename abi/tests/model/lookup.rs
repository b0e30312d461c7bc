//! Finding members by name.

use cxxlift_abi::{
    Base, Class, ClassId, ClassKey, Field, Function, Inheritance, Model, Name, Operation,
    Qualifiers, Result, Scope, TypeId, Unqualified,
};

use crate::{class, empty, holding, member, method, plain, refused, taking};

fn shared(base: ClassId) -> Base {
    Base::new(base, Inheritance::Virtual)
}

#[test]
fn a_field_is_found_in_the_nearest_class() -> Result<()> {
    let model = &mut Model::default();
    let a = class(
        model,
        "A",
        holding(TypeId::INT).with_field(Field::new("n", TypeId::INT)),
    )?;
    let b = class(model, "B", holding(TypeId::LONG).with_base(a))?;
    let c = class(model, "C", empty().with_base(b))?;
    let [m, n] = ["m", "n"].map(|name| model.find_field(c, name).unwrap());
    assert_eq!((m.bases(), m.field()), (&[b][..], b.field(0)));
    assert_eq!((n.bases(), n.field()), (&[b, a][..], a.field(1)));
    refused(
        model.find_field(c, "o"),
        "class 'C' has no data member named 'o'",
    );
    refused(model.find_field(c, ""), "has no data member named ''");
    let incomplete = model.declare_class("I")?;
    refused(model.find_field(incomplete, "m"), "'I' is incomplete");
    refused(Model::default().find_field(c, "m"), "another module");
    Ok(())
}

#[test]
fn a_field_is_found_in_anonymous_members() -> Result<()> {
    // struct S { int n; union { struct { int m; }; }; };
    let model = &mut Model::default();
    let outer = model.declare_class("S")?;
    let unnamed = |within| Class::new(Name::new(Scope::Class(within), Unqualified::UnnamedType));
    let union = model.declare_class(unnamed(outer).with_key(ClassKey::Union))?;
    let inner = model.declare_class(unnamed(union))?;
    model.define_class(inner, holding(TypeId::INT))?;
    model.define_class(union, empty().with_field(Field::new("", inner.ty())))?;
    let definition = empty().with_field(Field::new("n", TypeId::INT));
    model.define_class(outer, definition.with_field(Field::new("", union.ty())))?;
    let found = model.find_field(outer, "m")?;
    assert_eq!(found.anonymous_members(), [outer.field(1), union.field(0)]);
    assert_eq!(found.field(), inner.field(0));
    Ok(())
}

#[test]
fn a_name_in_two_subobjects_is_ambiguous() -> Result<()> {
    let model = &mut Model::default();
    let [a, b] = ["A", "B"].map(|name| class(model, name, holding(TypeId::INT)).unwrap());
    let both = class(model, "Both", empty().with_base(a).with_base(b))?;
    refused(
        model.find_field(both, "m"),
        "'m' is ambiguous in 'Both': both 'A' and 'B' have it",
    );

    let ty = taking(model, []);
    let counted = model.add_function(Function::free(member(a, "count"), ty))?;
    method(model, a, "f", plain())?;
    let [left, right] = ["L", "R"].map(|name| class(model, name, empty().with_base(a)).unwrap());
    let twice = class(model, "Twice", empty().with_base(left).with_base(right))?;
    refused(
        model.find_field(twice, "m"),
        "there is more than one base 'A'",
    );
    refused(
        model.find_method(twice, "f"),
        "there is more than one base 'A'",
    );
    assert_eq!(model.find_method(twice, "count")?, counted);
    Ok(())
}

#[test]
fn a_virtual_base_is_hidden_on_every_path() -> Result<()> {
    let model = &mut Model::default();
    let top = class(
        model,
        "Top",
        holding(TypeId::INT).with_field(Field::new("n", TypeId::INT)),
    )?;
    let left = class(model, "L", empty().with_base(shared(top)))?;
    let right = class(model, "R", holding(TypeId::INT).with_base(shared(top)))?;
    let diamond = class(model, "D", empty().with_base(left).with_base(right))?;
    assert_eq!(model.find_field(diamond, "m")?.field(), right.field(0));
    assert_eq!(model.find_field(diamond, "n")?.field(), top.field(1));

    let apart = class(model, "Apart", empty().with_base(top))?;
    let mixed = class(model, "Mixed", empty().with_base(apart).with_base(right))?;
    refused(model.find_field(mixed, "m"), "ambiguous");
    Ok(())
}

#[test]
fn exponentially_many_paths_are_not_followed() -> Result<()> {
    let model = &mut Model::default();
    let mut last = class(model, "Top", holding(TypeId::INT))?;
    for level in 0..100 {
        let [left, right] = ["L", "R"].map(|side| {
            class(
                model,
                &format!("{side}{level}"),
                empty().with_base(shared(last)),
            )
            .unwrap()
        });
        last = class(
            model,
            &format!("D{level}"),
            empty().with_base(left).with_base(right),
        )?;
    }
    assert_eq!(model.find_field(last, "m")?.bases().len(), 200);
    Ok(())
}

#[test]
fn member_functions_are_found_with_their_overloads() -> Result<()> {
    let model = &mut Model::default();
    let base = class(model, "B", holding(TypeId::INT))?;
    let f = method(model, base, "f", plain())?;
    let constant = method(model, base, "f", plain().with_qualifiers(Qualifiers::CONST))?;
    method(model, base, "g", plain())?;
    let ty = taking(model, [TypeId::INT]);
    let constructor = model.add_function(Function::constructor(base, ty))?;
    let derived = class(model, "D", empty().with_base(base))?;
    let g = model.add_function(Function::method(derived, "g", ty))?;

    model.special_member(base, Operation::CopyConstruct)?;
    assert_eq!(model.find_methods(derived, "f")?, [f, constant]);
    assert_eq!(model.find_method(derived, "g")?, g);
    assert_eq!(
        model.find_method(base, Unqualified::Constructor)?,
        constructor
    );
    refused(
        model.find_method(derived, "f"),
        "is overloaded: 'B::f()', 'B::f() const'",
    );
    refused(
        model.find_method(derived, Unqualified::Constructor),
        "has no member function named 'D'",
    );
    refused(model.find_method(derived, "m"), "'B::m' is a data member");
    refused(
        model.find_field(derived, "g"),
        "'D::g' is a member function",
    );
    Ok(())
}

#[test]
fn a_refused_function_is_not_found() -> Result<()> {
    let model = &mut Model::default();
    let plain = class(model, "S", empty())?;
    model
        .add_function(Function::destructor(plain, None))
        .unwrap_err();
    refused(
        model.find_method(plain, Unqualified::Destructor),
        "named '~S'",
    );
    Ok(())
}

//! Which `operator delete` a virtual destructor calls.

use cxxlift_abi::{
    Base, ClassDefinition, ClassId, Deallocator, Enum, Function, FunctionId, Inheritance, Model,
    Name, Result, Scope, TypeId, Unqualified,
};

use crate::{class, empty, member, refused, with_virtual_destructor};

const POINTER: TypeId = TypeId::VOID_POINTER;
const SIZE: TypeId = TypeId::UNSIGNED_LONG;

fn add_delete(model: &mut Model, class: ClassId, parameters: &[TypeId]) -> Result<FunctionId> {
    let ty = model.function_type(TypeId::VOID, parameters.to_vec())?;
    model.add_function(Function::free(
        member(class, Unqualified::Operator("delete")),
        ty,
    ))
}

/// A class with one `operator delete`.
fn deleting(
    model: &mut Model,
    name: &str,
    definition: ClassDefinition,
) -> Result<(ClassId, FunctionId)> {
    let class = model.declare_class(name)?;
    let function = add_delete(model, class, &[POINTER])?;
    model
        .define_class(class, definition)
        .map(|()| (class, function))
}

#[test]
fn the_choice_among_those_of_one_class() -> Result<()> {
    let model = &mut Model::default();
    let base = with_virtual_destructor(model, "Base")?;
    let std = Scope::Namespace(model.namespace("std")?);
    let tag = model
        .declare_class(Name::new(std, "destroying_delete_t"))?
        .ty();
    let alignment = model
        .add_enum(Enum::new(Name::new(std, "align_val_t"), SIZE))?
        .ty();
    let [a, b, c, d] = ["A", "B", "C", "D"].map(|name| model.declare_class(name).unwrap());
    let derived = || empty().with_base(base);

    add_delete(model, a, &[POINTER, TypeId::INT])?;
    refused(
        model.define_class(a, derived()),
        "no usual 'operator delete'",
    );
    let sized = Deallocator::new(add_delete(model, a, &[POINTER, SIZE])?).with_size(true);

    add_delete(model, b, &[POINTER, SIZE])?;
    let unsized_form = Deallocator::new(add_delete(model, b, &[POINTER])?);

    add_delete(model, c, &[POINTER])?;
    let object = model.pointer(c.ty())?;
    let destroying = Deallocator::new(add_delete(model, c, &[object, tag])?).with_destroying(true);

    for (class, expected) in [(a, sized), (b, unsized_form), (c, destroying)] {
        model.define_class(class, derived())?;
        assert_eq!(model.definition(class)?.deallocator(), Some(expected));
    }

    add_delete(model, d, &[POINTER])?;
    let aligned = Deallocator::new(add_delete(model, d, &[POINTER, alignment])?);
    refused(
        model.define_class(d, derived()),
        "must state the deallocator",
    );
    refused(
        model.define_class(d, derived().with_deallocator(aligned)),
        "does not take what",
    );
    model.define_class(d, derived().with_deallocator(aligned.with_alignment(true)))
}

#[test]
fn the_lookup_in_bases() -> Result<()> {
    let model = &mut Model::default();
    let root = with_virtual_destructor(model, "Root")?;
    let shared = Base::new(deleting(model, "Shared", empty())?.0, Inheritance::Virtual);
    let (hiding, expected) = deleting(model, "Hiding", empty().with_base(shared))?;
    let both = class(
        model,
        "Both",
        empty().with_base(root).with_base(shared).with_base(hiding),
    )?;
    assert_eq!(
        model.definition(both)?.deallocator(),
        Some(Deallocator::new(expected))
    );

    let rivals = empty()
        .with_base(hiding)
        .with_base(deleting(model, "Other", empty())?.0);
    let harmless = class(model, "Harmless", rivals)?;
    refused(
        class(model, "E", empty().with_base(root).with_base(harmless)),
        "more than one 'operator delete'",
    );
    Ok(())
}

#[test]
fn a_late_one_is_an_error_if_a_destructor_would_call_it() -> Result<()> {
    let model = &mut Model::default();
    let (root, mixin) = (
        with_virtual_destructor(model, "Root")?,
        class(model, "Mixin", empty())?,
    );
    let alone = class(model, "Alone", empty())?;
    class(model, "D", empty().with_base(root).with_base(mixin))?;
    refused(
        add_delete(model, mixin, &[POINTER]),
        "the destructor of 'D' calls it",
    );
    add_delete(model, alone, &[POINTER]).map(drop)
}

//! How objects are constructed and assigned: what is stated, what is too late, and why something is
//! unavailable. The builder's tests compare the rest with g++.

use cxxlift_abi::Operation::{
    CopyAssign, CopyConstruct, DefaultConstruct, MoveAssign, MoveConstruct,
};
use cxxlift_abi::{
    Align, Bytes, Class, ClassId, ClassKey, Constant, Field, Function, FunctionType,
    Implementation, Means, Model, Opaque, OpaquePassing, Operation, Qualifiers, Result, TypeId,
};

use crate::{class, copy_constructor, empty, holding, plain, refused, taking, with_f};

fn opaque(model: &mut Model, name: &str) -> Result<ClassId> {
    let class = model.declare_class(name)?;
    let opaque = Opaque::new(Bytes::new(24), Align::EIGHT, OpaquePassing::Indirect);
    model.define_opaque_class(class, opaque).map(|()| class)
}

fn means(model: &mut Model, class: ClassId, operation: Operation) -> Result<Means> {
    model.means(class.ty(), operation, Qualifiers::NONE)
}

#[test]
fn only_what_matters_must_be_stated() -> Result<()> {
    let model = &mut Model::default();
    let [a, b] = [opaque(model, "A")?, opaque(model, "B")?];
    let array = model.array(b.ty(), 3)?;
    let inner = class(model, "Inner", holding(a.ty()))?;
    let outer = class(model, "Outer", holding(array).with_base(inner))?;
    let unstated =
        |model: &mut Model| model.unstated_operations(outer.ty(), MoveConstruct, Qualifiers::NONE);
    assert_eq!(unstated(model)?, [(a, MoveConstruct), (b, MoveConstruct)]);
    refused(
        means(model, outer, MoveConstruct),
        "'Outer' cannot be move-constructed until `state_operation` says how 'A' is move-constructed",
    );
    model.state_operation(a, MoveConstruct, Means::Trivial)?;
    model.state_operation(b, MoveConstruct, Means::Unavailable)?;
    // The move constructor of `Outer` would be deleted, so its copy constructor is tried.
    assert_eq!(unstated(model)?, [(a, CopyConstruct), (b, CopyConstruct)]);
    for class in [a, b] {
        model.state_operation(class, CopyConstruct, Means::Trivial)?;
    }
    assert_eq!(unstated(model)?, []);
    assert_eq!(means(model, outer, MoveConstruct)?, Means::Trivial);
    Ok(())
}

#[test]
fn a_trusted_class_derives_nothing() -> Result<()> {
    let model = &mut Model::default();
    model.trust_front_end();
    let trusted = class(model, "T", holding(TypeId::INT))?;
    for operation in Operation::ALL {
        refused(means(model, trusted, operation), "`state_operation`");
        model.state_operation(trusted, operation, Means::Trivial)?;
        assert_eq!(means(model, trusted, operation)?, Means::Trivial);
    }
    refused(model.special_member(trusted, CopyAssign), "by no function");
    Ok(())
}

#[test]
fn an_answer_that_was_given_stands() -> Result<()> {
    let model = &mut Model::default();
    let (stated, derived) = (opaque(model, "O")?, class(model, "S", empty())?);
    model.state_operation(stated, CopyAssign, Means::Unavailable)?;
    model.state_operation(stated, CopyAssign, Means::Trivial)?;
    assert_eq!(means(model, stated, CopyAssign)?, Means::Trivial);
    model.state_operation(stated, CopyAssign, Means::Trivial)?;
    refused(
        model.state_operation(stated, CopyAssign, Means::Unavailable),
        "has been relied on",
    );
    assert_eq!(
        model.stated_operation(stated, CopyAssign),
        Some(Means::Trivial)
    );

    assert_eq!(means(model, derived, DefaultConstruct)?, Means::Trivial);
    let ty = taking(model, [TypeId::INT]);
    refused(
        model.add_function(Function::constructor(derived, ty)),
        "'S::S(int)' must be declared before its class is defined: it changes how 'S' is default-constructed",
    );
    Ok(())
}

#[test]
fn an_implicit_member_can_be_declared_again_only_as_defaulted() -> Result<()> {
    let model = &mut Model::default();
    let (dynamic, _) = with_f(model, "S", empty())?;
    let implicit = model.special_member(dynamic, CopyConstruct)?;
    assert_eq!(model.describe_function(implicit), "S::S(S const&)");
    assert!(model.signature_of(implicit).is_noexcept());
    let again = copy_constructor(model, dynamic);
    refused(
        model.add_function(again.clone()),
        "the implicit one has been relied on",
    );
    assert_eq!(
        model.add_function(again.with_implementation(Implementation::Defaulted))?,
        implicit
    );
    // To declare the copy constructor does not take the move constructor away.
    let moving = model.special_member(dynamic, MoveConstruct)?;
    assert_eq!(model.describe_function(moving), "S::S(S&&)");
    Ok(())
}

#[test]
fn a_statement_must_fit_its_class() -> Result<()> {
    let model = &mut Model::default();
    let (stated, (dynamic, f)) = (opaque(model, "O")?, with_f(model, "V", empty())?);
    refused(
        model.state_operation(dynamic, CopyConstruct, Means::Trivial),
        "has a virtual table",
    );
    refused(
        model.state_operation(stated, MoveAssign, Means::Function(f)),
        "class 'O' cannot be move-assigned by 'V::f()'",
    );
    let small = class(model, "Small", holding(TypeId::INT))?;
    let reference = model.reference(small.ty())?;
    let ty = taking(model, [reference; 2]);
    let copy = Means::Function(model.add_function(Function::free("copy", ty))?);
    refused(
        model.state_operation(small, CopyConstruct, copy),
        "must state its passing",
    );
    refused(
        model.state_operation(small, DefaultConstruct, copy),
        "takes a reference to 'Small'",
    );
    let incomplete = model.declare_class("I")?;
    refused(
        model.state_operation(incomplete, CopyAssign, Means::Trivial),
        "incomplete",
    );
    Ok(())
}

#[test]
fn an_initialiser_is_never_guessed() -> Result<()> {
    let model = &mut Model::default();
    let field = Field::new("n", TypeId::INT).with_initialiser(true);
    let holder = class(model, "S", holding(TypeId::INT).with_field(field))?;
    refused(
        means(model, holder, DefaultConstruct),
        "the initialiser of 'S::n' is unknown",
    );
    assert_eq!(means(model, holder, CopyConstruct)?, Means::Trivial);
    refused(
        model.state_initialiser(holder.field(0), Constant::Zero),
        "`with_initialiser`",
    );
    let ty = model.intern(plain())?;
    let wrong = model.add_function(Function::free("nothing", ty))?;
    refused(
        model.state_initialiser(holder.field(1), wrong),
        "returns 'int', not 'nothing()'",
    );
    let ty = model.intern(FunctionType::new(TypeId::INT, []))?;
    let next = model.add_function(Function::free("next", ty))?;
    model.state_initialiser(holder.field(1), next)?;
    refused(
        model.state_initialiser(holder.field(1), Constant::Zero),
        "two initialisers",
    );
    let constructor = model.special_member(holder, DefaultConstruct)?;
    assert!(!model.signature_of(constructor).is_noexcept());
    Ok(())
}

#[test]
fn what_is_unavailable_says_why() -> Result<()> {
    let model = &mut Model::default();
    let reference = model.reference(TypeId::INT)?;
    let alias = class(model, "Alias", holding(reference))?;
    let outer = class(model, "Outer", empty().with_base(alias))?;
    refused(
        model.special_member(outer, MoveAssign),
        "'Outer' cannot be move-assigned: 'Outer' has the base 'Alias'; 'Alias' has the member 'm' of \
        type 'int&'; 'int&' is a reference",
    );
    let (dynamic, _) = with_f(model, "V", empty())?;
    let union = model.declare_class(Class::new("U").with_key(ClassKey::Union))?;
    model.define_class(union, holding(dynamic.ty()))?;
    refused(
        model.special_member(union, CopyConstruct),
        "which is not copy-constructed trivially",
    );
    let constant = model.qualified(dynamic.ty(), Qualifiers::CONST)?;
    refused(
        model.require_means(constant, CopyAssign, Qualifiers::NONE),
        "'V const' has no 'operator=' that takes 'V&'",
    );
    Ok(())
}

#[test]
fn deep_nesting_needs_no_deep_stack() -> Result<()> {
    let model = &mut Model::default();
    let reference = model.reference(TypeId::INT)?;
    let mut last = class(model, "First", holding(reference))?;
    for level in 0..20_000 {
        last = class(model, &format!("S{level}"), holding(last.ty()))?;
    }
    assert_eq!(means(model, last, MoveConstruct)?, Means::Trivial);
    let error = model.special_member(last, CopyAssign).unwrap_err();
    assert!(
        error.message().len() < 400 && error.message().ends_with("'int&' is a reference"),
        "{error}"
    );
    Ok(())
}

#[test]
fn an_opaque_class_must_be_possible() -> Result<()> {
    let model = &mut Model::default();
    let id = model.declare_class("O")?;
    let mut define = |size, passing| {
        model.define_opaque_class(id, Opaque::new(Bytes::new(size), Align::EIGHT, passing))
    };
    refused(
        define(0, OpaquePassing::Indirect),
        "no positive multiple of its alignment",
    );
    refused(
        define(12, OpaquePassing::Indirect),
        "no positive multiple of its alignment",
    );
    refused(define(16, OpaquePassing::Memory), "passed in registers");
    refused(
        define(16, OpaquePassing::Like(vec![TypeId::INT; 2])),
        "like a struct of 8",
    );
    refused(
        define(16, OpaquePassing::Like(vec![TypeId::INT128])),
        "aligned to 16",
    );
    refused(
        define(8, OpaquePassing::Like(vec![TypeId::VOID])),
        "like 'void'",
    );
    define(24, OpaquePassing::Memory)?;
    refused(define(24, OpaquePassing::Memory), "defined twice");
    refused(
        class(model, "D", empty().with_base(id)),
        "inherits from 'O', which is opaque",
    );
    let overlapping = Field::new("m", id.ty()).with_no_unique_address(true);
    refused(
        class(model, "H", empty().with_field(overlapping)),
        "is opaque",
    );
    Ok(())
}

//! The cases that the random classes of `cxxlift-itanium`'s tests do not reach.

use cxxlift_abi::{
    Base, DeclaredCopying, Dialect, Function, FunctionKind, Implementation, Inheritance, Linkage,
    Model, Passing, Qualifiers, Result, Target, Type, TypeId, Unqualified,
};

use crate::{class, copy_constructor, empty, holding, member, taking, with_virtual_destructor};

#[test]
fn what_is_stated_wins_and_reaches_the_classes_that_hold_it() -> Result<()> {
    let model = &mut Model::new(Target::default().with_dialect(Dialect::Clang));
    for (name, passing) in [("T", Passing::Trivial), ("C", Passing::CalleeDestroys)] {
        let stated = model.declare_class(name)?;
        let copy = copy_constructor(model, stated);
        model.add_function(copy)?;
        model.add_function(Function::destructor(stated, None))?;
        model.define_class(
            stated,
            empty().with_passing(passing).with_pod_for_layout(true),
        )?;
        let holder = class(model, &format!("Holds{name}"), holding(stated.ty()))?;
        assert_eq!([stated, holder].map(|it| model.passing(it)), [passing; 2]);
        assert!(model.is_pod_for_layout(stated) && model.is_pod_for_layout(holder));
        assert!(model.definition(holder)?.destructor().is_some());
    }
    let opaque = class(
        model,
        "O",
        empty()
            .with_passing(Passing::Indirect)
            .with_pod_for_layout(false),
    )?;
    let holder = class(model, "HoldsO", holding(opaque.ty()))?;
    assert_eq!(model.passing(holder), Passing::Indirect);
    assert!(!model.is_pod_for_layout(holder));
    Ok(())
}

#[test]
fn the_implicit_destructor_is_declared_unless_it_is_waived() -> Result<()> {
    let model = &mut Model::default();
    let part = with_virtual_destructor(model, "Part")?;
    let holder = class(model, "Holder", holding(part.ty()))?;
    let implicit = &model[model.definition(holder)?.destructor().unwrap()];
    assert_eq!(implicit.kind(), FunctionKind::Destructor(holder));
    assert_eq!(
        (implicit.implementation(), implicit.linkage()),
        (Implementation::Defaulted, Linkage::Vague)
    );

    let waived = class(model, "Waived", holding(part.ty()).with_destructor(None))?;
    assert_eq!(model.definition(waived)?.destructor(), None);
    // The slots of a virtual destructor cannot be waived.
    let derived = class(
        model,
        "Derived",
        empty().with_base(part).with_destructor(None),
    )?;
    assert_eq!(model.definition(derived)?.virtual_functions().len(), 1);
    Ok(())
}

#[test]
fn a_destructor_throws_if_that_of_a_distant_virtual_base_does() -> Result<()> {
    // struct V { ~V() noexcept(false); }; struct M : virtual V { ~M() noexcept; }; struct D : M {};
    let model = &mut Model::default();
    let (v, m) = (model.declare_class("V")?, model.declare_class("M")?);
    let (throwing, quiet) = (
        taking(model, []),
        model.intern(crate::plain().with_noexcept(true))?,
    );
    model.add_function(Function::destructor(v, throwing))?;
    model.add_function(Function::destructor(m, quiet))?;
    model.define_class(v, empty())?;
    model.define_class(m, empty().with_base(Base::new(v, Inheritance::Virtual)))?;
    let d = class(model, "D", empty().with_base(m))?;
    assert_eq!(
        model[model.definition(d)?.destructor().unwrap()].ty(),
        throwing
    );
    Ok(())
}

#[test]
fn a_destructor_is_noexcept_if_it_overrides_one_that_is() -> Result<()> {
    let model = &mut Model::default();
    let (base, derived) = (
        with_virtual_destructor(model, "B")?,
        model.declare_class("D")?,
    );
    let declaration = Function::destructor(derived, taking(model, []));
    let destructor = model.add_function(declaration.clone())?;
    model.define_class(derived, empty().with_base(base))?;
    assert!(model.signature(destructor)?.is_noexcept());
    assert_eq!(model.add_function(declaration)?, destructor);
    Ok(())
}

#[test]
fn a_template_is_no_copy_constructor_but_may_move_a_member() -> Result<()> {
    // struct M { M(const M&) = default; template <class T> M(T&&); }; struct H { M m; };
    let model = &mut Model::default();
    let m = model.declare_class("M")?;
    let copy = copy_constructor(model, m).with_implementation(Implementation::Defaulted);
    model.add_function(copy)?;
    let expiring = model.intern(Type::RValueReference(m.ty()))?;
    let (name, ty) = (
        member(m, Unqualified::Constructor).with_arguments([m.ty()]),
        taking(model, [expiring]),
    );
    model.add_function(Function::new(FunctionKind::Constructor(m), name, ty))?;
    model.define_class(m, empty())?;
    let holder = class(model, "H", holding(m.ty()))?;
    assert_eq!(
        [m, holder].map(|it| model.passing(it)),
        [Passing::Trivial, Passing::Indirect]
    );
    Ok(())
}

#[test]
fn volatile_and_atomic_members() -> Result<()> {
    let model = &mut Model::default();
    let atomic = model.intern(Type::Atomic(TypeId::INT))?;
    let holder = class(model, "A", holding(atomic))?;
    assert!(!model.is_pod_for_layout(holder));
    // struct P {}; struct V { volatile P m; }; No constructor of P takes a volatile object.
    let part = class(model, "P", empty())?;
    let volatile = model.qualified(part.ty(), Qualifiers::VOLATILE)?;
    let holder = class(model, "V", holding(volatile))?;
    assert_eq!(model.passing(holder), Passing::Indirect);
    Ok(())
}

#[test]
fn gcc_ignores_trivial_abi() -> Result<()> {
    let model = &mut Model::default();
    let marked = model.declare_class("Marked")?;
    model.add_function(Function::destructor(marked, None))?;
    model.define_class(marked, empty().with_passing(Passing::CalleeDestroys))?;
    let holder = class(model, "Holder", holding(marked.ty()))?;
    assert_eq!(
        [marked, holder].map(|it| model.passing(it)),
        [Passing::Indirect; 2]
    );
    Ok(())
}

#[test]
fn a_class_that_only_a_member_makes_uncopyable_declares_nothing() -> Result<()> {
    let model = &mut Model::default();
    let pinned = model.declare_class("Pinned")?;
    let copy = copy_constructor(model, pinned);
    model.add_function(copy.with_implementation(Implementation::Deleted))?;
    model.define_class(pinned, empty())?;
    let holder = class(model, "Holder", holding(pinned.ty()))?;
    assert_eq!(
        model.definition(pinned)?.declared_copying(),
        Some(DeclaredCopying::Deleted)
    );
    assert_eq!(
        model.definition(holder)?.declared_copying(),
        Some(DeclaredCopying::Trivial)
    );
    assert_eq!(model.passing(holder), Passing::Indirect);
    Ok(())
}

#[test]
fn a_target_that_cannot_be_followed_takes_no_declaration() {
    let relative = Target::default().with_vtable_format(cxxlift_abi::VTableFormat::Relative);
    assert!(Model::new(relative).declare_class("S").is_ok());
    for target in [
        relative.with_dialect(Dialect::Gcc),
        Target::default().with_abi_version(11_u32),
    ] {
        assert_eq!(
            Model::new(target).declare_class("S").map(drop),
            target.check()
        );
        assert!(target.check().is_err());
    }
}

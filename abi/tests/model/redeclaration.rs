use cxxlift_abi::{
    Class, ClassKey, Dependent, Enum, Field, Function, FunctionType, Implementation, Linkage,
    Model, Name, Qualifiers, RefQualifier, Result, Scope, Storage, Symbol, TemplateArgument, Type,
    TypeId, Variable, Visibility,
};

use crate::{class, empty, holding, member, method, plain, refused, taking};

#[test]
fn a_later_declaration_gives_the_same_id_and_adds_its_properties() -> Result<()> {
    let model = &mut Model::default();
    assert_eq!(
        model.namespace(Name::from("n").with_tags(["t"]))?,
        model.namespace("n")?
    );

    let class = model.declare_class("S")?;
    let hidden = Class::new("S")
        .with_key(ClassKey::Class)
        .with_visibility(Visibility::Hidden);
    assert_eq!(model.declare_class(hidden)?, class);
    model.define_class(class, empty())?;
    assert_eq!(model.declare_class("S")?, class);
    assert_eq!(model[class].visibility(), Visibility::Hidden);

    let enumeration = Enum::new("E", TypeId::INT);
    assert_eq!(
        model.add_enum(enumeration.clone())?,
        model.add_enum(enumeration)?
    );

    // static void f(int); [[noreturn]] void f(const int);
    let constant = model.qualified(TypeId::INT, Qualifiers::CONST)?;
    let [first, second] = [TypeId::INT, constant].map(|ty| taking(model, [ty]));
    let f = model.add_function(Function::free(Name::from("f").with_static(true), first))?;
    assert_eq!(
        model.add_function(Function::free("f", second).with_never_returns(true))?,
        f
    );
    assert!(model[f].never_returns() && model[f].linkage() == Linkage::Internal);

    // extern int a[]; inline int a[3]; extern int a[];
    let [open, closed] =
        [None, Some(3)].map(|it| model.intern(Type::Array(TypeId::INT, it)).unwrap());
    let a = model.add_variable(Variable::new("a", open))?;
    assert_eq!(
        model.add_variable(Variable::new("a", closed).with_linkage(Linkage::Vague))?,
        a
    );
    assert_eq!(model.add_variable(Variable::new("a", open))?, a);
    assert_eq!(
        (model[a].ty(), model[a].linkage()),
        (closed, Linkage::Vague)
    );
    Ok(())
}

#[test]
fn what_differs_stays_apart() -> Result<()> {
    let model = &mut Model::default();
    let ty = taking(model, []);
    let f = model.add_function(Function::free("f", ty))?;
    let local = Name::new(Scope::Function(f), "S");
    assert_ne!(
        model.declare_class(local.clone())?,
        model.declare_class(local.with_occurrence(1))?
    );

    let opaque = model.intern(Type::Dependent(Dependent::Opaque))?;
    for argument in [TemplateArgument::Opaque, opaque.into()] {
        let name = Name::from("X").with_arguments([argument]);
        assert_ne!(
            model.declare_class(name.clone())?,
            model.declare_class(name)?
        );
    }

    let alias = Function::free("f", ty).with_symbol(Symbol::Plain("other".to_owned()));
    assert_ne!(model.add_function(alias)?, f);
    let anonymous = Variable::anonymous(TypeId::INT);
    assert_ne!(
        model.add_variable(anonymous.clone())?,
        model.add_variable(anonymous)?
    );

    let class = model.declare_class("f")?;
    let constant = plain().with_qualifiers(Qualifiers::CONST);
    assert_ne!(
        method(model, class, "g", plain())?,
        method(model, class, "g", constant)?
    );

    // template <class> void t(); template <class> int t();
    let (name, other) = (
        Name::from("t").with_arguments([TypeId::INT]),
        model.function_type(TypeId::INT, [])?,
    );
    assert_ne!(
        model.add_function(Function::free(name.clone(), ty))?,
        model.add_function(Function::free(name, other))?
    );
    Ok(())
}

#[test]
fn types_and_variables_that_contradict_an_earlier_declaration() -> Result<()> {
    let model = &mut Model::default();
    class(model, "S", empty())?;
    refused(class(model, "S", empty()), "defined twice");
    refused(
        model.declare_class(Class::new("S").with_key(ClassKey::Union)),
        "as a union",
    );
    refused(
        model.declare_class(Class::new("S").with_linkage(Linkage::Internal)),
        "linkage",
    );
    refused(
        model.declare_class(Class::new("S").with_visibility(Visibility::Hidden)),
        "visibility",
    );
    refused(
        model.declare_class(Name::from("S").with_tags(["t"])),
        "ABI tags",
    );

    model.add_enum(Enum::new("E", TypeId::INT))?;
    refused(
        model.add_enum(Enum::new("E", TypeId::LONG)),
        "underlying type",
    );

    let v = || Variable::new("v", TypeId::INT);
    model.add_variable(v().with_section("one".to_owned()))?;
    refused(
        model.add_variable(Variable::new("v", TypeId::LONG)),
        "its type",
    );
    refused(
        model.add_variable(v().with_storage(Storage::Thread)),
        "storage duration",
    );
    refused(
        model.add_variable(v().with_section("two".to_owned())),
        "section",
    );
    refused(
        model.add_variable(v().with_linkage(Linkage::Internal)),
        "linkage",
    );
    Ok(())
}

#[test]
fn functions_that_contradict_an_earlier_declaration() -> Result<()> {
    let model = &mut Model::default();
    let (class, ty) = (model.declare_class("S")?, taking(model, []));
    method(model, class, "m", plain())?;
    for (ty, words) in [
        (FunctionType::new(TypeId::INT, []), "return type"),
        (plain().with_noexcept(true), "exception specification"),
        (
            plain().with_ref_qualifier(RefQualifier::LValue),
            "ref-qualifier",
        ),
    ] {
        refused(method(model, class, "m", ty), words);
    }
    model.add_function(Function::free("f", ty))?;
    model.add_function(Function::extern_c("c", ty))?;
    for (function, words) in [
        (
            Function::free(member(class, "m"), ty),
            "both static and not",
        ),
        (
            Function::free(Name::from("f").with_static(true), ty),
            "linkage",
        ),
        (
            Function::free("f", ty).with_implementation(Implementation::Deleted),
            "= delete",
        ),
        (
            Function::extern_c("c", taking(model, [TypeId::INT])),
            "with two types",
        ),
    ] {
        refused(model.add_function(function), words);
    }
    Ok(())
}

#[test]
fn one_name_for_two_kinds_of_thing() -> Result<()> {
    let model = &mut Model::default();
    let (class, ty) = (model.declare_class("S")?, taking(model, []));
    refused(model.namespace("S"), "as a class and as a namespace");
    refused(
        model.add_enum(Enum::new("S", TypeId::INT)),
        "as an enumeration",
    );
    refused(
        model.declare_class(Name::from("S").with_arguments([TypeId::INT])),
        "class template",
    );
    // A variable or a function may hide a class, but not the other of the two.
    model.add_variable(Variable::new("S", TypeId::INT))?;
    refused(
        model.add_function(Function::free("S", ty)),
        "as a variable and as a function",
    );

    let scope = Scope::Namespace(model.namespace("n")?);
    model.declare_class(Name::new(scope, "Inner"))?;
    refused(
        model.add_variable(Variable::new("n", TypeId::INT)),
        "as a namespace and as a variable",
    );

    method(model, class, "m", plain())?;
    refused(
        model.define_class(class, holding(TypeId::INT)),
        "as a function and as a data member",
    );
    model.define_class(class, empty().with_field(Field::new("x", TypeId::INT)))?;
    refused(
        model.add_variable(Variable::new(member(class, "x"), TypeId::INT)),
        "as a data member",
    );
    Ok(())
}

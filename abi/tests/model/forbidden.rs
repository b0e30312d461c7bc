//! Types, names and single declarations that C++ forbids.

use cxxlift_abi::{
    Bits, Class, ClassKey, Enum, Field, Function, FunctionKind, FunctionType, Implementation,
    Location, Model, Name, Qualifiers, Result, Scope, TemplateArgument, Type, TypeId, Unqualified,
    Variable,
};

use crate::{class, empty, holding, member, plain, refused, taking};

const INT: TypeId = TypeId::INT;

#[test]
fn types() -> Result<()> {
    let model = &mut Model::default();
    let (reference, open) = (model.reference(INT)?, model.intern(Type::Array(INT, None))?);
    let for_methods = model.intern(plain().with_qualifiers(Qualifiers::CONST))?;
    let (class, function) = (model.declare_class("S")?.ty(), taking(model, []));
    for ty in [
        Type::Pointer(reference),
        Type::Pointer(for_methods),
        Type::LValueReference(TypeId::VOID),
        Type::RValueReference(for_methods),
        Type::MemberPointer(class, TypeId::VOID),
        Type::MemberPointer(class, reference),
        Type::Array(open, Some(2)),
        Type::Qualified(Qualifiers::RESTRICT, INT),
        Type::Atomic(class),
        Type::Atomic(reference),
        Type::Atomic(function),
    ] {
        refused(model.intern(ty), "cannot be");
    }
    Ok(())
}

#[test]
fn types_that_are_adjusted_instead() -> Result<()> {
    let model = &mut Model::default();
    let (lvalue, rvalue) = (
        model.reference(INT)?,
        model.intern(Type::RValueReference(INT))?,
    );
    let (constant, function) = (
        model.qualified(INT, Qualifiers::CONST)?,
        taking(model, [INT]),
    );
    for (ty, expected) in [
        (Type::LValueReference(rvalue), lvalue),
        (Type::RValueReference(lvalue), lvalue),
        (Type::RValueReference(rvalue), rvalue),
        (Type::Qualified(Qualifiers::CONST, lvalue), lvalue),
        (Type::Qualified(Qualifiers::CONST, function), function),
        (FunctionType::new(TypeId::VOID, [constant]).into(), function),
    ] {
        assert_eq!(model.intern(ty)?, expected);
    }
    Ok(())
}

#[test]
fn names() -> Result<()> {
    let model = &mut Model::default();
    let class = model.declare_class("S")?;
    let misplaced = Scope::Namespace(model.namespace(member(class, "n"))?);
    let specialised = |argument: TemplateArgument| Name::from("T").with_arguments([argument]);
    for (name, words) in [
        (Name::from("n::S"), "not an identifier"),
        (Name::from("3d"), "not an identifier"),
        (Name::from(""), "not an identifier"),
        (Name::from("T").with_tags([""]), "tag"),
        (member(class, "S"), "name of its class"),
        (member(class, Unqualified::Destructor), "name of a type"),
        (Name::new(misplaced, "T"), "lies in a class"),
        (Name::new(Scope::Dependent(INT), "T"), "dependent type"),
        (
            specialised(TemplateArgument::Integer(TypeId::UNSIGNED_CHAR, 256)),
            "not a value",
        ),
        (
            specialised(TemplateArgument::Integer(TypeId::UNSIGNED_LONG, -1)),
            "not a value",
        ),
        (
            specialised(TemplateArgument::Integer(TypeId::DOUBLE, 1)),
            "not a value",
        ),
        (
            specialised(TemplateArgument::Float(TypeId::FLOAT, 1 << 32)),
            "not a value",
        ),
        (
            specialised(TemplateArgument::Pack([TemplateArgument::Null(INT)].into())),
            "not a value",
        ),
    ] {
        refused(model.declare_class(name), words);
    }
    model.declare_class(specialised(TemplateArgument::Integer(TypeId::CHAR, -128)))?;
    model.declare_class("Größe$")?;
    refused(
        model.namespace(Name::new(Scope::Global, Unqualified::UnnamedType)),
        "name of a namespace",
    );
    refused(
        model.add_enum(Enum::new(Name::from("E").with_arguments([INT]), INT)),
        "enumeration",
    );
    Ok(())
}

#[test]
fn variables() -> Result<()> {
    let model = &mut Model::default();
    let (class, function) = (model.declare_class("S")?, taking(model, []));
    let scope = Scope::Function(model.add_function(Function::free("f", function))?);
    let local = model.declare_class(Name::new(scope, "Local"))?;
    for (variable, words) in [
        (Variable::new("v", TypeId::VOID), "object or reference type"),
        (Variable::new("v", function), "object or reference type"),
        (
            Variable::new(member(class, Unqualified::Constructor), INT),
            "name of a variable",
        ),
        (
            Variable::new(member(class, "v").with_static(true), INT),
            "not in a namespace",
        ),
        (Variable::new(member(local, "v"), INT), "local class"),
    ] {
        refused(model.add_variable(variable), words);
    }
    Ok(())
}

#[test]
fn functions() -> Result<()> {
    let model = &mut Model::default();
    let (s, nothing) = (model.declare_class("S")?, taking(model, []));
    let constant = model.intern(plain().with_qualifiers(Qualifiers::CONST))?;
    let variadic = model.intern(plain().with_variadic(true))?;
    let (by_value, free) = (
        taking(model, [s.ty()]),
        model.add_function(Function::free("f", nothing))?,
    );
    let defaulted = |function: Function| function.with_implementation(Implementation::Defaulted);
    let template = member(s, Unqualified::Destructor).with_arguments([INT]);
    for (function, words) in [
        (Function::method(s, "~S", nothing), "not an identifier"),
        (
            Function::method(s, "operator=", nothing),
            "not an identifier",
        ),
        (Function::method(s, "S", nothing), "name of its class"),
        (
            Function::method(s, Unqualified::Constructor, nothing),
            "this kind of function",
        ),
        (
            Function::new(FunctionKind::Method(s), "m", nothing),
            "not named as a member",
        ),
        (Function::free("g", constant), "cannot have qualifiers"),
        (Function::constructor(s, constant), "cannot have qualifiers"),
        (Function::constructor(s, by_value), "by reference"),
        (
            Function::constructor(s, nothing).with_inherited_constructor(free),
            "cannot inherit",
        ),
        (Function::destructor(s, variadic), "cannot have parameters"),
        (
            Function::new(FunctionKind::Destructor(s), template, nothing),
            "cannot be a template",
        ),
        (
            Function::free(member(s, "m").with_explicit_object(true), nothing),
            "explicit object",
        ),
        (
            Function::free(Name::from("g").with_written_type(nothing), nothing),
            "written type",
        ),
        (
            defaulted(Function::method(s, "m", nothing)),
            "cannot be defaulted",
        ),
        (
            defaulted(Function::constructor(s, taking(model, [INT]))),
            "cannot be defaulted",
        ),
        (Function::extern_c("", nothing), "empty symbol"),
    ] {
        refused(model.add_function(function), words);
    }
    Ok(())
}

#[test]
fn operators() -> Result<()> {
    let model = &mut Model::default();
    let (s, nothing) = (model.declare_class("S")?, taking(model, []));
    let (pointer, two) = (
        taking(model, [TypeId::VOID_POINTER]),
        taking(model, [s.ty(), INT]),
    );
    let inner = Scope::Namespace(model.namespace("n")?);
    let method = |sign, ty| Function::method(s, Unqualified::Operator(sign), ty);
    let free = |scope, sign, ty| Function::free(Name::new(scope, Unqualified::Operator(sign)), ty);
    for (function, words) in [
        (method(".", nothing), "not an operator"),
        (method("/", nothing), "number of parameters"),
        (method("+", two), "number of parameters"),
        (method("++", pointer), "postfix"),
        (method("delete", pointer), "always static"),
        (free(Scope::Global, "=", two), "must be a method"),
        (free(Scope::Class(s), "+", two), "must be a method"),
        (free(Scope::Global, "()", two), "must be a member"),
        (
            free(Scope::Global, "-", pointer),
            "a class or an enumeration",
        ),
        (free(inner, "delete", pointer), "be global"),
        (free(Scope::Global, "new", pointer), "a size first"),
        (free(Scope::Global, "delete", two), "'void*' first"),
        (
            Function::method(s, Unqualified::Conversion(INT), nothing),
            "type that it converts to",
        ),
        (
            Function::method(s, Unqualified::Conversion(INT), pointer),
            "without parameters",
        ),
        (
            Function::free(
                member(s, Unqualified::LiteralOperator("_k".into())),
                nothing,
            ),
            "in a namespace",
        ),
    ] {
        refused(model.add_function(function), words);
    }
    for function in [
        method("-", nothing),
        free(Scope::Global, "++", two),
        free(Scope::Class(s), "()", two),
    ] {
        model.add_function(function)?;
    }
    Ok(())
}

#[test]
fn classes() -> Result<()> {
    let model = &mut Model::default();
    let (reference, open) = (model.reference(INT)?, model.intern(Type::Array(INT, None))?);
    let (sealed, flexible) = (
        class(model, "F", empty().with_final(true))?,
        class(model, "X", holding(open))?,
    );
    let inner = model.declare_class(Name::new(Scope::Global, Unqualified::UnnamedType))?;
    model.define_class(inner, holding(INT))?;
    let bits = |name, width| Field::new(name, INT).with_width(Bits::new(width));
    for (definition, words) in [
        (empty().with_base(sealed), "which is final"),
        (holding(INT).with_base(flexible), "after the flexible array"),
        (
            holding(open).with_field(Field::new("n", INT)),
            "must be the last",
        ),
        (
            holding(INT).with_field(Field::new("m", INT)),
            "two members named 'm'",
        ),
        (
            holding(INT).with_field(Field::new("", inner.ty())),
            "two members named 'm'",
        ),
        (empty().with_field(bits("b", 0)), "no width"),
        (
            empty().with_field(bits("b", 1).with_no_unique_address(true)),
            "no_unique_address",
        ),
        (
            empty().with_field(bits("", 1).with_initialiser(true)),
            "no value",
        ),
    ] {
        refused(class(model, "S", definition), words);
    }
    // A lambda's captures have no names, and are not anonymous members.
    let closure = Unqualified::Closure([].into(), taking(model, []));
    let closure = model.declare_class(Name::new(Scope::Global, closure))?;
    let captures = [INT, inner.ty(), inner.ty()].map(|ty| Field::new("", ty));
    model.define_class(
        closure,
        captures
            .into_iter()
            .fold(empty(), |it, field| it.with_field(field)),
    )?;

    let union = model.declare_class(Class::new("U").with_key(ClassKey::Union))?;
    refused(
        model.define_class(union, holding(reference)),
        "a union cannot hold",
    );
    let [a, b] = ["a", "b"].map(|name| Field::new(name, INT).with_initialiser(true));
    refused(
        model.define_class(union, empty().with_field(a).with_field(b)),
        "more than one member",
    );
    Ok(())
}

#[test]
fn an_error_has_the_position_of_the_declaration() {
    let model = &mut Model::default();
    let at = Location::new(model.add_file("a.cpp"), 3, 7);
    let error = model.add_variable(Variable::new("v", TypeId::VOID).with_location(at));
    let expected = "a.cpp:3:7: error: 'v' needs an object or reference type";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

//! Names described by hand. Most are the specification's own examples.

use cxxlift_abi::{
    Class, Dependent, Dialect, Expression, Function, FunctionId, FunctionType, IdExpression, Model,
    Name, Qualifiers, Query, Result, Scope, Symbol, Target, TemplateArgument, TemplateParameter,
    Type, TypeId, Unqualified, Variable, Variant,
};
use cxxlift_itanium::{Entity, mangle, mangle_in, mangle_type};

fn free(
    model: &mut Model,
    name: Name,
    result: TypeId,
    parameters: &[TypeId],
) -> Result<FunctionId> {
    let ty = model.function_type(result, parameters.iter().copied())?;
    model.add_function(Function::free(name, ty))
}

fn symbol(model: &Model, function: FunctionId) -> Result<String> {
    mangle(model, &Entity::Function(function, Variant::Complete))
}

fn class(model: &mut Model, name: Name) -> Result<TypeId> {
    let class = model.declare_class(Class::new(name))?;
    Ok(class.ty())
}

#[test]
fn a_template_is_substituted_apart_from_its_specialisations() -> Result<()> {
    let mut model = Model::default();
    let template = Name::new(Scope::Namespace(model.namespace("N")?), "T");
    let owner = model.declare_class(Class::new(
        template.clone().with_arguments([TypeId::INT; 2]),
    ))?;
    let other = class(&mut model, template.with_arguments([TypeId::DOUBLE; 2]))?;
    let ty = model.function_type(TypeId::VOID, [other])?;
    let method = model.add_function(Function::method(owner, "mf", ty))?;
    assert_eq!(symbol(&model, method)?, "_ZN1N1TIiiE2mfENS0_IddEE");
    assert_eq!(
        model.describe_name(model[method].name()),
        "N::T<int, int>::mf"
    );
    Ok(())
}

#[test]
fn a_function_template_has_its_written_type() -> Result<()> {
    let mut model = Model::default();
    let parameter = model.intern(Type::Dependent(Dependent::Parameter(0)))?;
    let (known, dependent) = (model.pointer(TypeId::INT)?, model.pointer(parameter)?);
    let written = FunctionType::new(TypeId::VOID, [known, dependent, dependent]);
    let name = Name::from("f")
        .with_arguments([TypeId::INT])
        .with_written_type(model.intern(written)?);
    let function = free(&mut model, name, TypeId::VOID, &[known; 3])?;
    assert_eq!(symbol(&model, function)?, "_Z1fIiEvPiPT_S2_");
    Ok(())
}

#[test]
fn a_member_function_type_is_not_substituted() -> Result<()> {
    let mut model = Model::default();
    let ty = model.function_type(TypeId::VOID, [])?;
    let owner = class(&mut model, "S".into())?;
    let member = model.intern(Type::MemberPointer(owner, ty))?;
    let parameters = [model.pointer(ty)?, member, member];
    let function = free(&mut model, "f".into(), TypeId::VOID, &parameters)?;
    assert_eq!(symbol(&model, function)?, "_Z1fPFvvEM1SFvvES3_");
    Ok(())
}

#[test]
fn local_names_are_numbered() -> Result<()> {
    let mut model = Model::default();
    let scope = Scope::Function(free(&mut model, "g".into(), TypeId::VOID, &[TypeId::INT])?);
    let fourth = model.declare_class(Class::new(Name::new(scope, "S").with_occurrence(3)))?;
    let ty = model.function_type(TypeId::VOID, [TypeId::INT])?;
    let method = model.add_function(Function::method(fourth, "f", ty))?;
    assert_eq!(symbol(&model, method)?, "_ZZ1giEN1S1fE_2i");

    let call = FunctionType::new(TypeId::INT, []).with_qualifiers(Qualifiers::CONST);
    let call = model.intern(call)?;
    let closure = Name::new(scope, Unqualified::Closure([].into(), call)).with_occurrence(1);
    let closure = model.declare_class(Class::new(closure))?;
    let call = model.add_function(Function::method(closure, Unqualified::Operator("()"), call))?;
    assert_eq!(symbol(&model, call)?, "_ZZ1giENKUlvE0_clEv");

    let twelfth = Variable::new(Name::new(scope, "x").with_occurrence(11), TypeId::INT);
    let guard = Entity::Guard(model.add_variable(twelfth)?);
    assert_eq!(mangle(&model, &guard)?, "_ZGVZ1giE1x__10_");
    Ok(())
}

#[test]
fn tags_come_from_types_that_the_symbol_does_not_show() -> Result<()> {
    let mut model = Model::default();
    let scope = Scope::Namespace(model.namespace(Name::from("Foo").with_tags(["Foo"]))?);
    let tagged = class(&mut model, Name::new(scope, "A"))?;
    for (name, parameters, expected) in [
        (Name::new(scope, "f"), &[][..], "_ZN3Foo1fEv"),
        ("g".into(), &[tagged], "_Z1gN3Foo1AE"),
        ("h".into(), &[], "_Z1hB3Foov"),
    ] {
        let function = free(&mut model, name, tagged, parameters)?;
        assert_eq!(symbol(&model, function)?, expected);
    }
    for (name, ty, expected) in [("p", tagged, "_Z1pB3Foo"), ("q", TypeId::INT, "q")] {
        let variable = Entity::Variable(model.add_variable(Variable::new(name, ty))?);
        assert_eq!(mangle(&model, &variable)?, expected);
    }
    Ok(())
}

#[test]
fn an_opaque_name_must_be_supplied() -> Result<()> {
    let mut model = Model::default();
    let name = Name::from("X").with_arguments([TemplateArgument::Opaque]);
    let ty = class(&mut model, name)?;
    assert!(mangle_type(&model, ty).is_err());
    model.supply_type_name(ty, "1XILi1EE".to_owned())?;
    assert_eq!(mangle(&model, &Entity::TypeInfo(ty))?, "_ZTI1XILi1EE");

    let returns_it = free(&mut model, "f".into(), ty, &[])?;
    assert_eq!(symbol(&model, returns_it)?, "_Z1fv");

    let name = Name::from("v").with_arguments([TemplateArgument::Opaque]);
    let supplied = Symbol::Supplied("_Z1vILi1EE".to_owned());
    let owner = model.add_variable(Variable::new(name, ty).with_symbol(supplied))?;
    let temporary = Variable::anonymous(ty).with_extended_by(Some((owner, 37)));
    let temporary = Entity::Variable(model.add_variable(temporary)?);
    assert_eq!(mangle(&model, &temporary)?, "_ZGR1vILi1EE36_");
    assert_eq!(
        mangle_in(&model, &temporary, Dialect::Clang)?,
        "_ZGR1vILi1EE10_"
    );
    Ok(())
}

fn in_both(model: &Model, function: FunctionId) -> Result<[String; 2]> {
    let name = |dialect| mangle_in(model, &function.into(), dialect);
    Ok([name(Dialect::Gcc)?, name(Dialect::Clang)?])
}

fn dependent(model: &mut Model, ty: Dependent) -> Result<TypeId> {
    model.intern(Type::Dependent(ty))
}

/// `f<int>(int)`, where the template is written `result f(T)`.
fn specialisation(model: &mut Model, name: Name, result: TypeId) -> Result<FunctionId> {
    let t = dependent(model, Dependent::Parameter(0))?;
    let name = name.with_written_type(model.function_type(result, [t])?);
    free(model, name, TypeId::INT, &[TypeId::INT])
}

fn f_of_int() -> Name {
    Name::from("f").with_arguments([TypeId::INT])
}

#[test]
fn a_decltype_is_spelled_as_either_compiler_does() -> Result<()> {
    // template <class T> auto f(T x) -> decltype(std::declval<T>() + x);
    let mut model = Model::default();
    let ty = dependent(&mut model, Dependent::Parameter(0))?;
    let std = Scope::Namespace(model.namespace("std")?);
    let declval = IdExpression::new("declval")
        .with_qualifier(model.qualifier(std)?)
        .with_arguments([ty]);
    let declval = model.expression(declval)?;
    let call = model.expression(Expression::Call(declval, [].into()))?;
    let x = model.expression(Expression::Parameter {
        depth: 0,
        position: 0,
        ty,
    })?;
    let sum = model.expression(Expression::Binary("+", call, x))?;
    let result = dependent(&mut model, Dependent::Decltype(sum))?;
    assert_eq!(
        model.describe_type(result),
        "decltype(std::declval<$0>() + {parm#1})"
    );
    let f = specialisation(&mut model, f_of_int(), result)?;
    assert_eq!(
        in_both(&model, f)?,
        [
            "_Z1fIiEDTplcl7declvalIT_EEfp_ES0_",
            "_Z1fIiEDTplclsr3stdE7declvalIT_EEfp_ES0_"
        ]
    );
    Ok(())
}

#[test]
fn an_enable_if_is_spelled_as_either_compiler_does() -> Result<()> {
    // template <class T> typename std::enable_if<std::is_integral<T>::value, T>::type f(T);
    let mut model = Model::default();
    let t = dependent(&mut model, Dependent::Parameter(0))?;
    let std = Scope::Namespace(model.namespace("std")?);
    let named = |model: &mut Model, name: Name| dependent(model, Dependent::Named(name.into()));
    let is_integral = named(
        &mut model,
        Name::new(std, "is_integral").with_arguments([t]),
    )?;
    let value =
        IdExpression::new("value").with_qualifier(model.qualifier(Scope::Dependent(is_integral))?);
    let arguments = [
        TemplateArgument::Expression(model.expression(value)?),
        t.into(),
    ];
    let enable_if = named(
        &mut model,
        Name::new(std, "enable_if").with_arguments(arguments),
    )?;
    let result = named(&mut model, Name::new(Scope::Dependent(enable_if), "type"))?;
    let f = specialisation(&mut model, f_of_int(), result)?;
    assert_eq!(
        in_both(&model, f)?,
        [
            "_Z1fIiENSt9enable_ifIXsrSt11is_integralIT_E5valueES2_E4typeES2_",
            "_Z1fIiENSt9enable_ifIXsr3std11is_integralIT_EE5valueES1_E4typeES1_"
        ]
    );
    Ok(())
}

#[test]
fn constraints_are_shown_from_version_19() -> Result<()> {
    // template <small T> int f(T) requires (sizeof(T) > 1);
    let shown = "_Z1fITk5smalliEiT_QgtstS0_Li1E";
    for (version, expected) in [(18, "_Z1fIiEiT_"), (19, shown)] {
        let mut model = Model::new(Target::default().with_abi_version(version as u32));
        let t = dependent(&mut model, Dependent::Parameter(0))?;
        let small =
            model.expression(IdExpression::new("small").with_template(Name::from("small")))?;
        let size = model.expression(Expression::Query(Query::SizeOf, t.into()))?;
        let one = model.expression(TemplateArgument::Integer(TypeId::INT, 1))?;
        let argument = TemplateArgument::Declared(
            TemplateParameter::Constrained(small),
            Box::new(TypeId::INT.into()),
        );
        let name = Name::from("f")
            .with_arguments([argument])
            .with_constraint(model.expression(Expression::Binary(">", size, one))?);
        let f = specialisation(&mut model, name.clone(), TypeId::INT)?;
        assert_eq!(in_both(&model, f)?, [expected, shown]);
        let as_clang = specialisation(&mut model, name.with_dialect(Dialect::Clang), TypeId::INT)?;
        assert_eq!(symbol(&model, as_clang)?, shown);
    }
    Ok(())
}

#[test]
fn a_malformed_expression_is_an_error() -> Result<()> {
    let (mut model, mut other) = (Model::default(), Model::default());
    let foreign = other.expression(Expression::This)?;
    assert!(
        model
            .expression(Expression::Parenthesised(foreign))
            .is_err()
    );
    assert!(
        model
            .expression(TemplateArgument::Integer(TypeId::BOOL, 2))
            .is_err()
    );

    let mut deep = model.expression(Expression::This)?;
    let unknown = model.expression(Expression::Prefix("@", deep))?;
    for _ in 0..100_000 {
        deep = model.expression(Expression::Prefix("!", deep))?;
    }
    for (operand, fault) in [
        (unknown, "'@' is not an operator"),
        (deep, "nested too deeply"),
    ] {
        let result = dependent(&mut model, Dependent::Decltype(operand))?;
        let f = specialisation(&mut model, f_of_int(), result)?;
        let error = symbol(&model, f).unwrap_err();
        assert!(error.message().contains(fault), "{error}");
    }
    Ok(())
}

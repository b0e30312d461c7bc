use cxxlift_abi::{
    Enum, Function, Inlining, Linkage, Model, Name, Result, Scope, Symbol, TypeId, Unqualified,
    Variable,
};

use crate::{member, taking};

#[test]
fn what_no_other_object_can_name_is_internal() -> Result<()> {
    let model = &mut Model::default();
    let unnamed = model.namespace(Name::new(Scope::Global, Unqualified::AnonymousNamespace))?;
    let inner = Scope::Namespace(model.namespace(Name::new(Scope::Namespace(unnamed), "inner"))?);
    let class = model.declare_class(Name::new(inner, "S"))?;
    let pointer = model.pointer(class.ty())?;
    let instance = model.declare_class(Name::from("Box").with_arguments([pointer]))?;
    let enumeration = model.add_enum(Enum::new(member(instance, "E"), TypeId::INT))?;
    let linkages = [
        model[class].linkage(),
        model[instance].linkage(),
        model[enumeration].linkage(),
    ];
    assert_eq!(linkages, [Linkage::Internal; 3]);

    let (plain, takes_it) = (taking(model, []), taking(model, [pointer]));
    for (function, expected) in [
        (
            Function::free(Name::from("a").with_static(true), plain),
            Linkage::Internal,
        ),
        (Function::free("b", takes_it), Linkage::Internal),
        (
            Function::method(instance, "c", plain).with_linkage(Linkage::Vague),
            Linkage::Internal,
        ),
        (Function::extern_c("d", takes_it), Linkage::External),
        (
            Function::free("e", takes_it).with_linkage(Linkage::External),
            Linkage::External,
        ),
        (
            Function::free("f", plain).with_inlining(Inlining::Hint),
            Linkage::Instantiated,
        ),
        (Function::free("g", plain), Linkage::External),
    ] {
        let id = model.add_function(function)?;
        assert_eq!(
            model[id].linkage(),
            expected,
            "{}",
            model.describe_function(id)
        );
    }
    let variable = model.add_variable(Variable::new("v", pointer))?;
    assert_eq!(model[variable].linkage(), Linkage::Internal);
    Ok(())
}

#[test]
fn what_is_local_is_shared_if_its_function_is() -> Result<()> {
    let model = &mut Model::default();
    let ty = taking(model, []);
    for (name, linkage, expected) in [
        ("plain", Linkage::External, Linkage::Internal),
        ("inlined", Linkage::Vague, Linkage::Vague),
    ] {
        let scope =
            Scope::Function(model.add_function(Function::free(name, ty).with_linkage(linkage))?);
        let variable = model.add_variable(Variable::new(Name::new(scope, "count"), TypeId::INT))?;
        let temporary = Variable::new("", TypeId::INT).with_extended_by((variable, 0));
        let temporary = model.add_variable(temporary)?;
        let class = model.declare_class(Name::new(scope, "Local"))?;
        let method = model.add_function(Function::method(class, "f", ty))?;
        assert_eq!(
            [variable, temporary].map(|id| model[id].linkage()),
            [expected; 2]
        );
        assert_eq!(
            [model[class].linkage(), model[method].linkage()],
            [expected; 2]
        );
    }
    Ok(())
}

#[test]
fn main_is_not_mangled() -> Result<()> {
    let model = &mut Model::default();
    let ty = model.function_type(TypeId::INT, [])?;
    let main = model.add_function(Function::free("main", ty))?;
    assert_eq!(*model[main].symbol(), Symbol::Plain("main".to_owned()));
    Ok(())
}

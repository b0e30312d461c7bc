//! The definitions that C++ forbids are errors.

use cxxlift_abi::{
    ClassDefinition, Constant, Function, Implementation, Name, Referent, Result, Scope, Storage,
    TypeId, Variable, VirtualFunction, VirtualKind,
};
use cxxlift_lowering::{Module, Moment, Options, Output};

use crate::support::{define, run_with};

#[track_caller]
fn refused<T>(outcome: Result<T>, words: &str) {
    let error = outcome.map(drop).unwrap_err();
    assert!(error.message().contains(words), "{error}");
}

#[test]
fn functions() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let (class, ty) = (
        model.declare_class("S")?,
        model.function_type(TypeId::VOID, [])?,
    );
    let method = model.add_function(Function::method(class, "m", ty))?;
    let deleted = Function::free("gone", ty).with_implementation(Implementation::Deleted);
    let deleted = model.add_function(deleted)?;
    refused(module.define_function(method), "class 'S' is incomplete");
    refused(
        module.run_at(method, Moment::Start, None),
        "needs an object",
    );
    refused(module.define_function(deleted), "'gone()' is deleted");
    let calls_it = define(&mut module, "f", TypeId::VOID, &[], |it| {
        it.call(deleted, &[]).map(drop)
    });
    refused(calls_it, "'gone()' is deleted");
    Ok(())
}

#[test]
fn indirect_functions() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let (ty, resolving) = (
        model.function_type(TypeId::INT, [])?,
        model.function_type(TypeId::VOID_POINTER, [])?,
    );
    let chosen = model.add_function(Function::extern_c("chosen", ty))?;
    let seven = model.add_function(Function::extern_c("seven", ty))?;
    let resolver = model.add_function(Function::extern_c("resolver", resolving))?;
    refused(
        module.define_indirect_function(chosen, seven),
        "is no resolver",
    );
    module.define_indirect_function(chosen, resolver)?;
    let mut builder = module.define_function(resolver)?;
    let address = builder.function_pointer(seven)?;
    let address = builder.bit_cast(address, TypeId::VOID_POINTER)?;
    builder.ret(address)?;
    builder.finish()?;
    let source = r#"extern "C" { int chosen(); int seven() { return 7; } }
        int main() { __builtin_printf("%d", chosen()); }"#;
    assert_eq!(run_with(module, source), "7");
    Ok(())
}

#[test]
fn destroying_what_has_a_deleted_destructor() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let class = model.declare_class("S")?;
    let destructor = Function::destructor(class, None);
    model.add_function(destructor.with_implementation(Implementation::Deleted))?;
    model.define_class(class, ClassDefinition::new())?;
    let destroys = define(&mut module, "f", TypeId::VOID, &[], |it| {
        let object = it.local(class.ty())?;
        it.destroy(object)
    });
    refused(destroys, "the destructor of 'S' is deleted");
    Ok(())
}

#[test]
fn objects_of_an_abstract_class() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let (class, ty) = (
        model.declare_class("S")?,
        model.function_type(TypeId::VOID, [])?,
    );
    let pure = VirtualFunction::new(model.add_function(Function::method(class, "m", ty))?);
    model.define_class(
        class,
        ClassDefinition::new().with_virtual(pure.with_kind(VirtualKind::Pure)),
    )?;
    let variable = model.add_variable(Variable::new("v", class.ty()))?;
    refused(
        module.define_variable(variable, &Constant::Zero),
        "abstract",
    );
    refused(
        define(&mut module, "f", TypeId::VOID, &[class.ty()], |_| Ok(())),
        "abstract",
    );
    Ok(())
}

#[test]
fn initialisers() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let ty = model.function_type(TypeId::VOID, [])?;
    let scope = Scope::Function(model.add_function(Function::free("f", ty))?);
    let local = model.add_variable(Variable::new(Name::new(scope, "local"), TypeId::INT))?;
    let constant = model.add_variable(Variable::new("c", TypeId::INT).with_read_only(true))?;
    let variable = model.add_variable(Variable::new("v", TypeId::INT))?;
    refused(module.define_initialiser(local, None), "is local");
    refused(module.define_initialiser(constant, None), "is read-only");
    module.define_initialiser(variable, None)?.finish()?;
    refused(
        module.define_initialiser(variable, None),
        "two initialisers",
    );
    refused(
        module.emit(Output::Object),
        "'v' has an initialiser and no definition",
    );
    Ok(())
}

#[test]
fn aliases_and_literals() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let ty = model.function_type(TypeId::VOID, [])?;
    let function = Referent::Function(model.add_function(Function::free("f", ty))?);
    let [shared, private] =
        [("s", Storage::Static), ("t", Storage::Thread)].map(|(name, storage)| {
            let variable = Variable::new(name, TypeId::INT).with_storage(storage);
            Referent::Variable(model.add_variable(variable).unwrap())
        });
    let information = Referent::TypeInfo(TypeId::INT);
    for (alias, target) in [
        (function, shared),
        (shared, private),
        (information, information),
    ] {
        refused(module.define_alias(alias, target), "cannot be an alias");
    }
    refused(
        module.string_literal(TypeId::FLOAT, &[0; 4]),
        "character type",
    );
    Ok(())
}

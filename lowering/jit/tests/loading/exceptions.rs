//! Exceptions and panics that pass through loaded frames.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::model::{
    Class, ClassDefinition, Function, FunctionId, Linkage, Result, TypeId, Variable, VariableId,
};
use cxxlift_jit::lowering::{Builder, Module, Value, When};

use crate::support::*;

/// Declares `extern "C" int name(parameters)`.
fn import(module: &mut Module, name: &str, parameters: &[TypeId]) -> Result<FunctionId> {
    let ty = module
        .model_mut()
        .function_type(TypeId::INT, parameters.to_vec())?;
    module
        .model_mut()
        .add_function(Function::extern_c(name, ty))
}

/// Calls a function, with a cleanup that counts.
fn call_with_cleanup(
    builder: &mut Builder,
    callee: FunctionId,
    cleanups: VariableId,
) -> Result<Value> {
    let scope = builder.scope();
    builder.begin_cleanup(scope, When::Unwinding)?;
    increment(builder, cleanups)?;
    builder.end_cleanup()?;
    builder.call(callee, &[])
}

fn throw_int(builder: &mut Builder, number: i128) -> Result<Value> {
    let (throw, number) = (
        builder.begin_throw(TypeId::INT)?,
        builder.integer(TypeId::INT, number)?,
    );
    builder.store(throw.object(), number)?;
    builder.end_throw(throw).map(|()| number)
}

#[test]
fn exceptions_go_from_a_library_through_loaded_code_to_a_library() {
    at_each_level(|jit, module| {
        let library = r#"extern "C" int fail() { throw 5; }
            extern "C" int attempt(int (*run)()) { try { return run(); } catch (int n) { return -n; } }"#;
        add_library(jit, library);
        let (fail, attempt) = (
            import(module, "fail", &[])?,
            import(module, "attempt", &[TypeId::VOID_POINTER])?,
        );
        let cleanups = counter(module, Variable::new("cleanups", TypeId::INT))?;
        let through = line(module, |it| call_with_cleanup(it, fail, cleanups))?;
        let thrower = line(module, |it| throw_int(it, 8))?;
        unsafe { jit.load(module)? };
        for (callee, expected) in [(through, -5), (thrower, -8)] {
            let in_library = evaluate(jit, module, |it| {
                let callee = it.function_pointer(callee)?;
                it.call(attempt, &[callee.into()])
            })?;
            let in_later_part = evaluate(jit, module, |it| {
                let mut block = it.begin_try(&[Some(TypeId::INT)])?;
                it.call(callee, &[])?;
                let caught = it.begin_handler(&mut block)?.unwrap();
                let number = it.load(caught)?;
                it.ret(number)?;
                it.end_try(block)?;
                it.integer(TypeId::INT, 0)
            })?;
            assert_eq!([in_library, -in_later_part], [expected; 2]);
        }
        let uncaught = refusal(load_and_call(jit, module, through));
        assert_eq!(uncaught, "error: uncaught exception of type 'int'");
        assert_eq!(unsafe { *jit.variable::<i32>(module, cleanups)? }, 3);
        Ok(())
    });
}

#[test]
fn a_panic_runs_cleanups_and_passes_through_catch_and_initialisers() {
    extern "C-unwind" fn give_up() -> i32 {
        std::panic::resume_unwind(Box::new("given up"))
    }
    at_each_level(|jit, module| {
        let host = declare(module, "host", Linkage::External)?;
        jit.define_function::<GivesInt>(module, host, give_up)?;
        let cleanups = counter(module, Variable::new("cleanups", TypeId::INT))?;
        let through = line(module, |it| call_with_cleanup(it, host, cleanups))?;
        let payload = catch_unwind(AssertUnwindSafe(|| load_and_call(jit, module, through)));
        assert_eq!(payload.unwrap_err().downcast_ref(), Some(&"given up"));

        let global = counter(module, Variable::new("global", TypeId::INT))?;
        let mut builder = module.define_initialiser(global, None)?;
        builder.call(through, &[])?;
        builder.finish()?;
        assert!(catch_unwind(AssertUnwindSafe(|| unsafe { jit.load(module) })).is_err());
        assert!(jit.address_of(module, global).is_err());
        assert_eq!(evaluate(jit, module, |it| increment(it, cleanups))?, 3);
        assert_eq!(call(jit, "_ZSt19uncaught_exceptionsv"), 0);
        Ok(())
    });
}

#[test]
fn an_internal_class_is_caught_by_later_parts_and_not_by_another_module() {
    fn declare_fault(module: &mut Module) -> Result<TypeId> {
        let model = module.model_mut();
        let class = model.declare_class(Class::new("Fault").with_linkage(Linkage::Internal))?;
        model
            .define_class(class, ClassDefinition::new())
            .map(|()| class.ty())
    }
    at_each_level(|jit, module| {
        let (fault, fail) = (declare_fault(module)?, import(module, "fail", &[])?);
        define(module, fail, |it| {
            let throw = it.begin_throw(fault)?;
            it.end_throw(throw)?;
            it.integer(TypeId::INT, 0)
        })?;
        unsafe { jit.load(module)? };
        let mut other = Module::new(module.options().clone());
        let namesake = declare_fault(&mut other)?;
        let outcomes = [(module, fault), (&mut other, namesake)].map(|(module, fault)| {
            let fail = import(module, "fail", &[])?;
            let reference = module.model_mut().reference(fault)?;
            evaluate(jit, module, |it| {
                let mut block = it.begin_try(&[Some(reference)])?;
                it.call(fail, &[])?;
                it.begin_handler(&mut block)?;
                it.end_try(block)?;
                it.integer(TypeId::INT, 1)
            })
        });
        let [own, foreign] = outcomes;
        assert_eq!(own?, 1);
        assert_eq!(
            refusal(foreign),
            "error: uncaught exception of type 'Fault'"
        );
        Ok(())
    });
}

#[test]
fn an_exception_outlives_the_jit_that_threw_it() -> Result<()> {
    let (mut thrower, catcher) = (Jit::new()?, Jit::new()?);
    let source = r#"#include <exception>
        namespace { struct Own : std::exception { const char* what() const noexcept { return "still here"; } }; }
        int fail() { throw Own(); }"#;
    load(&mut thrower, source)?;
    let outcome = catcher.catch(move || {
        let dropped_by_unwinding = thrower;
        unsafe { function(&dropped_by_unwinding, "fail")() }
    });
    assert_eq!(
        refusal(outcome),
        "error: uncaught exception of type '(anonymous namespace)::Own': still here"
    );
    Ok(())
}

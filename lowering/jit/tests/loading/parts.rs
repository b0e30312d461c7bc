//! A module that goes on after each load.

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::itanium::Entity;
use cxxlift_jit::lowering::model::{
    Class, ClassDefinition, Constant, Function, FunctionId, Linkage, Name, Referent, Result, Scope,
    Storage, TypeId, VTableHome, Variable, Visibility,
};
use cxxlift_jit::lowering::{Builder, Callee, DebugInfo, Level, Module, Needed, Options, Value};

use crate::support::*;

fn internal(name: &str) -> Variable {
    Variable::new(name, TypeId::INT).with_linkage(Linkage::Internal)
}

/// Defines the body `static int count; return ++count;`.
fn define_counting(module: &mut Module, function: FunctionId) -> Result<()> {
    let name = Name::new(Scope::Function(function), "count");
    let count = counter(module, Variable::new(name, TypeId::INT))?;
    define(module, function, |it| increment(it, count))
}

/// Defines `function` if the module asks for it, and says whether it did.
fn define_if_needed(module: &mut Module, function: FunctionId) -> Result<bool> {
    let mut was_needed = false;
    while let Some(needed) = module.next_needed()? {
        if needed == Needed::Function(function) {
            define_counting(module, function)?;
            was_needed = true;
        }
    }
    Ok(was_needed)
}

#[test]
fn later_parts_use_what_earlier_ones_defined_whatever_its_linkage() {
    for linkage in [
        Linkage::External,
        Linkage::Internal,
        Linkage::Weak,
        Linkage::Instantiated,
    ] {
        at_each_level(|jit, module| {
            let count = Variable::new("count", TypeId::INT).with_linkage(linkage);
            let count = counter(module, count.with_visibility(Visibility::Hidden))?;
            unsafe { jit.load(module)? };
            let next = declare(module, "next", linkage)?;
            define(module, next, |it| increment(it, count))?;
            unsafe { jit.load(module)? };
            assert_eq!(evaluate(jit, module, |it| it.call(next, &[]))?, 1);
            assert_eq!(evaluate(jit, module, |it| increment(it, count))?, 2);
            assert_eq!(load_and_call(jit, module, next)?, 3);
            assert_eq!(unsafe { *jit.variable::<i32>(module, count)? }, 3);
            Ok(())
        });
    }
}

#[test]
fn an_inline_function_is_offered_again_and_keeps_its_static() {
    for linkage in [Linkage::Vague, Linkage::Internal] {
        at_each_level(|jit, module| {
            let next = declare(module, "next", linkage)?;
            for expected in 1..=3 {
                let caller = line(module, |it| it.call(next, &[]))?;
                // The optimiser leaves no copy for a later part to call.
                let is_wanted = expected == 1 || module.options().level() == Level::O1;
                assert_eq!(define_if_needed(module, next)?, is_wanted);
                assert_eq!(load_and_call(jit, module, caller)?, expected);
            }
            Ok(())
        });
    }
}

#[test]
fn a_kept_inline_function_is_offered_again_only_if_it_may_be_inlined() {
    for calls in [1, 200] {
        at_each_level(|jit, module| {
            let leaf = declare(module, "leaf", Linkage::External)?;
            define(module, leaf, |it| it.integer(TypeId::INT, 1))?;
            unsafe { jit.load(module)? };
            let kept = declare(module, "kept", Linkage::Vague)?;
            module.require(Referent::Function(kept))?;
            assert_eq!(module.next_needed()?, Some(Needed::Function(kept)));
            define(module, kept, |it| {
                for _ in 1..calls {
                    it.call(leaf, &[])?;
                }
                it.call(leaf, &[])
            })?;
            unsafe { jit.load(module)? };

            let caller = line(module, |it| it.call(kept, &[]))?;
            let is_wanted = calls == 1 && module.options().level() == Level::O1;
            assert_eq!(module.next_needed()?.is_some(), is_wanted);
            assert_eq!(load_and_call(jit, module, caller)?, 1);
            Ok(())
        });
    }
}

#[test]
fn an_inline_function_has_one_address() {
    at_each_level(|jit, module| {
        let next = declare(module, "next", Linkage::Vague)?;
        let mut addresses = Vec::new();
        for _ in 0..2 {
            let taker = line(module, |it| {
                let address = it.function_pointer(next)?;
                let number = it.bit_cast(address, TypeId::LONG)?;
                it.convert(number, TypeId::INT)
            })?;
            define_if_needed(module, next)?;
            addresses.push(load_and_call(jit, module, taker)?);
        }
        assert_eq!(addresses, [jit.address_of(module, next)? as i32; 2]);
        Ok(())
    });
}

#[test]
fn an_inline_function_that_nothing_calls_is_loaded_when_it_is_required() {
    at_each_level(|jit, module| {
        let next = declare(module, "next", Linkage::Vague)?;
        define_counting(module, next)?;
        assert!(refusal(load_and_call(jit, module, next)).contains("'next()' is not defined"));
        module.require(Referent::Function(next))?;
        assert!(define_if_needed(module, next)?);
        assert_eq!(load_and_call(jit, module, next)?, 1);
        Ok(())
    });
}

#[test]
fn the_type_of_a_class_that_was_incomplete_does_not_serve_the_complete_one() {
    at_each_level(|jit, module| {
        let model = module.model_mut();
        let (base, derived) = (
            model.declare_class("Base")?,
            model.declare_class("Derived")?,
        );
        let pointer = model.pointer(derived.ty())?;
        let throw_null = |it: &mut Builder| {
            let throw = it.begin_throw(pointer)?;
            it.zero_initialise(throw.object())?;
            it.end_throw(throw)
        };
        module.require(Referent::TypeInfo(pointer))?;
        unsafe { jit.load(module)? };

        let model = module.model_mut();
        model.define_class(base, ClassDefinition::new())?;
        model.define_class(derived, ClassDefinition::new().with_base(base))?;
        let handled = model.pointer(base.ty())?;
        let caught = evaluate(jit, module, |it| {
            let mut block = it.begin_try(&[Some(handled)])?;
            throw_null(it)?;
            it.begin_handler(&mut block)?;
            it.end_try(block)?;
            it.integer(TypeId::INT, 1)
        });
        assert_eq!(caught?, 1);
        Ok(())
    });
}

#[test]
fn a_coroutine_belongs_to_its_part() -> Result<()> {
    let mut module = Module::new(Options::new());
    let function = declare(&mut module, "generate", Linkage::External)?;
    let coroutine = module.declare_coroutine(function, TypeId::INT, &[])?;
    module.discard_part();
    assert!(refusal(module.define_actor(coroutine)).contains("in an earlier part"));
    Ok(())
}

#[test]
fn modules_share_inline_statics_and_keep_internal_ones_apart() {
    for (linkage, expected) in [
        (Linkage::Vague, [1, 2, 3, 4]),
        (Linkage::Internal, [1, 1, 2, 2]),
    ] {
        at_each_level(|jit, module| {
            let mut other = Module::new(module.options().clone());
            let mut results = Vec::new();
            for _ in 0..2 {
                for module in [&mut *module, &mut other] {
                    let next = declare(module, "next", linkage)?;
                    let caller = line(module, |it| it.call(next, &[]))?;
                    define_if_needed(module, next)?;
                    results.push(load_and_call(jit, module, caller)?);
                }
            }
            assert_eq!(results, expected);
            Ok(())
        });
    }
}

#[test]
fn a_local_static_is_initialised_once_by_all_the_copies_of_its_function() {
    at_each_level(|jit, module| {
        let runs = counter(module, internal("runs"))?;
        let get = declare(module, "get", Linkage::Internal)?;
        for _ in 0..3 {
            let caller = line(module, |it| it.call(get, &[]))?;
            while let Some(needed) = module.next_needed()? {
                assert_eq!(needed, Needed::Function(get));
                let name = Name::new(Scope::Function(get), "first");
                let first = counter(module, Variable::new(name, TypeId::INT))?;
                define(module, get, |it| {
                    let once = it.begin_static_initialiser(first)?;
                    let (place, run) = (it.variable(first)?, increment(it, runs)?);
                    it.store(place, run)?;
                    it.end_static_initialiser(once)?;
                    let place = it.variable(first)?;
                    it.load(place)
                })?;
            }
            assert_eq!(load_and_call(jit, module, caller)?, 1);
        }
        Ok(())
    });
}

#[test]
fn a_thread_local_is_initialised_when_a_later_part_first_uses_it() {
    for linkage in [Linkage::External, Linkage::Internal, Linkage::Vague] {
        at_each_level(|jit, module| {
            let own = Variable::new("own", TypeId::INT).with_storage(Storage::DynamicThread);
            let own = counter(module, own.with_linkage(linkage))?;
            let mut builder = module.define_initialiser(own, None)?;
            let (place, ten) = (builder.variable(own)?, builder.integer(TypeId::INT, 10)?);
            builder.store(place, ten)?;
            builder.finish()?;
            unsafe { jit.load(module)? };
            assert_eq!(evaluate(jit, module, |it| increment(it, own))?, 11);
            assert_eq!(evaluate(jit, module, |it| increment(it, own))?, 12);
            let read = |module: &mut Module| unsafe { *jit.variable::<i32>(module, own).unwrap() };
            assert_eq!(read(module), 12);
            let elsewhere = std::thread::scope(|scope| scope.spawn(|| read(module)).join());
            assert_eq!(elsewhere.unwrap(), 10);
            Ok(())
        });
    }
}

#[test]
fn a_class_has_one_virtual_table_and_one_type() {
    let homes = [VTableHome::WithKeyFunction, VTableHome::Here];
    for (linkage, home) in [Linkage::External, Linkage::Internal]
        .into_iter()
        .flat_map(|it| homes.map(|home| (it, home)))
    {
        at_each_level(|jit, module| {
            let model = module.model_mut();
            let class = model.declare_class(Class::new("Shape").with_linkage(linkage))?;
            let ty = model.function_type(TypeId::INT, [])?;
            let sides = model.add_function(Function::method(class, "sides", ty))?;
            let definition = ClassDefinition::new().with_virtual(sides);
            model.define_class(class, definition.with_vtable_home(home))?;
            let shape = counter(module, Variable::new("shape", class.ty()))?;
            define(module, sides, |it| it.integer(TypeId::INT, 4))?;
            let rebuild = |it: &mut Builder| {
                let object = it.variable(shape)?;
                it.install_vtable_pointers(object)?;
                it.call(Callee::Virtual(sides), &[object.into()])
            };
            let mut seen = Vec::new();
            for _ in 0..2 {
                assert_eq!(evaluate(jit, module, rebuild)?, 4);
                let table = unsafe { *jit.address_of(module, shape)?.cast::<*const usize>() };
                seen.push((table as usize, unsafe { *table.sub(1) }));
            }
            let table = jit.address_of(module, Entity::VTable(class))? as usize;
            let info = jit.address_of(module, Entity::TypeInfo(class.ty()))? as usize;
            assert_eq!(seen, [(table + 16, info); 2]);
            Ok(())
        });
    }
}

#[test]
fn a_failed_load_drops_its_part_and_the_functions_can_be_defined_again() {
    at_each_level(|jit, module| {
        let count = counter(module, internal("count"))?;
        assert_eq!(evaluate(jit, module, |it| increment(it, count))?, 1);
        let absent = declare(module, "absent", Linkage::External)?;
        let [good, bad] = ["good", "bad"].map(|it| declare(module, it, Linkage::External).unwrap());
        define(module, good, |it| increment(it, count))?;
        define(module, bad, |it| it.call(absent, &[]))?;
        assert!(refusal(unsafe { jit.load(module) }).contains("'absent()' is not defined"));
        assert!(refusal(jit.address_of(module, good)).contains("'good()' is not defined"));

        define(module, good, |it| increment(it, count))?;
        define(module, bad, |it| it.call(good, &[]))?;
        assert_eq!(load_and_call(jit, module, bad)?, 2);
        Ok(())
    });
}

#[test]
fn an_unfinished_function_is_dropped_with_its_part() {
    at_each_level(|jit, module| {
        let function = declare(module, "function", Linkage::External)?;
        let wrong = |it: &mut Builder| Ok(it.boolean(true));
        assert!(define(module, function, wrong).is_err());
        assert!(refusal(unsafe { jit.load(module) }).contains("not finished"));
        assert!(define(module, function, wrong).is_err());
        module.discard_part();
        let interrupted = define(module, function, |it| {
            it.module().discard_part();
            it.integer(TypeId::INT, 1)
        });
        assert!(refusal(interrupted).contains("its part was dropped"));
        define(module, function, |it| it.integer(TypeId::INT, 2))?;
        assert_eq!(load_and_call(jit, module, function)?, 2);
        Ok(())
    });
}

#[test]
fn literals_outlive_a_dropped_part() {
    at_each_level(|jit, module| {
        let text = module.string_literal(TypeId::CHAR, b"A\0")?;
        let pointer = module.model_mut().pointer(TypeId::CHAR)?;
        let cell = module
            .model_mut()
            .add_variable(Variable::anonymous(pointer))?;
        module.define_variable(
            cell,
            &Constant::Address(Referent::Variable(text), Default::default()),
        )?;
        module.discard_part();
        let first = |it: &mut Builder, pointer: Value| {
            let place = it.deref(pointer)?;
            let letter = it.load(place)?;
            it.convert(letter, TypeId::INT)
        };
        for _ in 0..2 {
            let through_cell = evaluate(jit, module, |it| {
                let place = it.variable(cell)?;
                let pointer = it.load(place)?;
                first(it, pointer)
            })?;
            let direct = evaluate(jit, module, |it| {
                it.string("A").and_then(|text| first(it, text))
            })?;
            assert_eq!([through_cell, direct], [65; 2]);
        }
        Ok(())
    });
}

#[test]
fn a_second_definition_in_a_later_part_is_refused() {
    for linkage in [Linkage::External, Linkage::Internal] {
        at_each_level(|jit, module| {
            let once = declare(module, "once", linkage)?;
            define(module, once, |it| it.integer(TypeId::INT, 1))?;
            let count = counter(
                module,
                Variable::new("count", TypeId::INT).with_linkage(linkage),
            )?;
            unsafe { jit.load(module)? };
            define(module, once, |it| it.integer(TypeId::INT, 2))?;
            assert_eq!(
                refusal(unsafe { jit.load(module) }),
                "error: 'once' is defined twice"
            );
            module.define_variable(count, &Constant::Zero)?;
            assert_eq!(
                refusal(unsafe { jit.load(module) }),
                "error: 'count' is defined twice"
            );
            assert_eq!(load_and_call(jit, module, once)?, 1);
            Ok(())
        });
    }
}

#[test]
fn a_part_does_not_grow_with_the_earlier_ones() -> Result<()> {
    let mut jit = Jit::new()?;
    let mut module = Module::new(Options::new().with_debug_info(DebugInfo::Full));
    let mut sizes = Vec::new();
    for number in 100..140 {
        let class = module
            .model_mut()
            .declare_class(&*format!("Class{number}"))?;
        module
            .model_mut()
            .define_class(class, ClassDefinition::new())?;
        let function = declare(&mut module, &format!("f{number}"), Linkage::External)?;
        define(&mut module, function, |it| it.integer(TypeId::INT, 1))?;
        sizes.push(unsafe { jit.load(&mut module)? }.bytes().len());
    }
    assert_eq!(sizes, [sizes[0]; 40]);
    Ok(())
}

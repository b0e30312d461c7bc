//! What cannot be embedded is an error with the reason, and leaves the host as it was.

use cranelift_codegen::ir::{InstBuilder, TrapCode, Value, types};
use cranelift_module::Linkage;
use cxxlift_embed::lowering::When;
use cxxlift_embed::model::{
    ClassDefinition, Field, Function, Model, Result, Storage, TypeId, Variable,
};
use cxxlift_embed::{Callee, Embedder};

use crate::functions::{Host, define};
use crate::library::Library;
use crate::object_module;

#[track_caller]
fn refused_for<T>(triple: &str, words: &str, body: impl FnOnce(&mut Host, &Library) -> Result<T>) {
    let (mut embedder, mut module) = (Embedder::default(), object_module(triple, "none"));
    let library = Library::new(embedder.model_mut()).unwrap();
    define(&mut embedder, &mut module, |host| {
        let before = host.builder.func.display().to_string();
        let error = body(host, &library).map(drop).unwrap_err();
        assert!(error.message().contains(words), "{error}");
        assert_eq!(host.builder.func.display().to_string(), before);
        assert_eq!(host.module.declarations().get_functions().count(), 0);
        Ok(None)
    });
}

#[track_caller]
fn refused<T>(words: &str, body: impl FnOnce(&mut Host, &Library) -> Result<T>) {
    refused_for("x86_64-unknown-linux-gnu", words, body);
}

#[test]
fn what_needs_a_landing_pad() {
    for construct in 0..3 {
        refused("needs a landing pad", |host, library| {
            host.cxx().lower(&[], |builder, _| {
                let (n, scope) = (builder.integer(TypeId::INT, 1)?, builder.open_scope());
                let mut attempt = None;
                match construct {
                    0 => attempt = Some(builder.begin_try(&[None])?),
                    1 => {
                        builder.begin_cleanup(scope, When::Unwinding)?;
                        builder.call(library.thrower, &[n.into()])?;
                        builder.end_cleanup()?;
                    }
                    _ => {
                        let inner = builder.open_noexcept_scope();
                        builder.call(library.thrower, &[n.into()])?;
                        builder.close_scope(inner)?;
                    }
                }
                builder.call(library.thrower, &[n.into()])?;
                if let Some(mut attempt) = attempt {
                    builder.begin_handler(&mut attempt)?;
                    builder.end_try(attempt)?;
                }
                builder.close_scope(scope).map(|()| builder.void())
            })
        });
    }
}

#[test]
fn what_a_cranelift_module_cannot_hold() {
    for storage in [Storage::Thread, Storage::DynamicThread] {
        refused("thread_local", |host, _| {
            let variable = Variable::new("v", TypeId::INT).with_storage(storage);
            let variable = host.embedder.model_mut().add_variable(variable)?;
            host.cxx().lower(&[], |builder, _| {
                let place = builder.variable(variable)?;
                builder.load(place)
            })
        });
    }
    refused("another kind of symbol", |host, library| {
        (host
            .module
            .declare_data("__dynamic_cast", Linkage::Import, false, false))
        .unwrap();
        let [root, ..] = host.words;
        host.cxx()
            .dynamic_cast(root, library.root, library.side.ty())
    });
    refused_for("x86_64-unknown-freebsd", "unsupported target", |host, _| {
        host.cxx().type_info(TypeId::INT)
    });
}

#[test]
fn operands_that_do_not_fit() {
    refused("expected i32 for 'int'", |host, library| {
        let [object, word, _] = host.words;
        host.cxx()
            .call(Callee::Virtual(library.value), &[object, word])
    });
    refused("takes 1 argument", |host, library| {
        host.cxx().call(library.thrower, &[])
    });
    refused("not a value of this function", |host, library| {
        host.cxx().call(library.thrower, &[Value::from_u32(999)])
    });
    refused("must go through memory", |host, library| {
        let [pair, ..] = host.words;
        host.cxx().call(library.swap_pair, &[pair])
    });
    refused("another module", |host, _| {
        let mut other = Model::default();
        let ty = other.function_type(TypeId::VOID, [])?;
        host.cxx()
            .call(other.add_function(Function::free("f", ty))?, &[])
    });
}

#[test]
fn a_block_that_has_ended() {
    let mut module = object_module("x86_64-unknown-linux-gnu", "none");
    define(&mut Embedder::default(), &mut module, |host| {
        host.builder.ins().trap(TrapCode::unwrap_user(1));
        let error = host.cxx().type_info(TypeId::INT).unwrap_err();
        assert!(error.message().contains("its block has ended"), "{error}");
        let next = host.builder.create_block();
        host.builder.switch_to_block(next);
        host.builder.seal_block(next);
        Ok(Some(host.builder.ins().iconst(types::I64, 0)))
    });
}

#[test]
fn an_implicit_destructor_that_needs_a_landing_pad() {
    refused("needs a landing pad", |host, _| {
        let model = host.embedder.model_mut();
        let (part, holder) = (model.declare_class("Part")?, model.declare_class("Holder")?);
        let may_throw = model.function_type(TypeId::VOID, [])?;
        model.add_function(Function::destructor(part, may_throw))?;
        model.define_class(part, ClassDefinition::new())?;
        let members = ["first", "second"].map(|name| Field::new(name, part.ty()));
        let definition =
            (members.into_iter()).fold(ClassDefinition::new(), ClassDefinition::with_field);
        model.define_class(holder, definition)?;
        let [object, ..] = host.words;
        host.cxx().destroy(object, holder.ty())
    });
}

#[test]
fn an_implicit_destructor_that_needs_a_thunk() {
    refused("cannot be embedded: it is code", |host, _| {
        let model = host.embedder.model_mut();
        let mut definition = ClassDefinition::new();
        for name in ["First", "Second"] {
            let base = model.declare_class(name)?;
            let destructor = model.add_function(Function::destructor(base, None))?;
            model.define_class(base, ClassDefinition::new().with_virtual(destructor))?;
            definition = definition.with_base(base);
        }
        let both = model.declare_class("Both")?;
        model.define_class(both, definition)?;
        let [object, ..] = host.words;
        host.cxx().destroy(object, both.ty())
    });
}

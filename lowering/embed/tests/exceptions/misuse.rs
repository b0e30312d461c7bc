//! A step that is forgotten is an error, at once or when the function is defined.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleReloc, default_libcall_names};
use cranelift_object::ObjectModule;
use cxxlift_embed::model::{Result, TypeId};
use cxxlift_embed::{Embedder, Region, UnwindModule};

use crate::library::{Compiler, unary};
use crate::object_compiler;

type Host<'a, 'f> = crate::library::Host<'a, 'f, ObjectModule>;

#[track_caller]
fn not_defined(words: &str, body: impl FnOnce(&mut Host) -> Result<()>) {
    let mut compiler = object_compiler("none");
    let outcome = compiler.define(|host| {
        body(host)?;
        host.builder.seal_all_blocks();
        Ok(host.argument)
    });
    let error = outcome.unwrap_err().to_string();
    assert!(
        error.contains(words) && error.contains("in function 'embedded"),
        "{error}"
    );
    // The module and the embedder are still of use.
    compiler.define(protected_call).unwrap();
}

#[track_caller]
fn refused<T>(words: &str, body: impl FnOnce(&mut Host) -> Result<T>) {
    object_compiler("none").build(|host| {
        let error = body(host).map(drop).unwrap_err();
        assert!(error.message().contains(words), "{error}");
        host.builder.seal_all_blocks();
        Ok(host.argument)
    });
}

fn region(host: &mut Host) -> Result<Region> {
    host.cxx().defer(|_| Ok(()))
}

fn protected_call(host: &mut Host) -> Result<Value> {
    let region = region(host)?;
    host.call(host.library.risk, host.argument)?;
    host.cxx().end(region).map(|()| host.argument)
}

#[test]
fn a_call_that_the_pad_would_miss() {
    not_defined("make it with `invoke`", |host| {
        let (region, risk) = (region(host)?, host.own_risk());
        host.builder.ins().call(risk, &[host.argument]);
        host.cxx().end(region)
    });
    not_defined("a cursor from `UnwindModule::at`", |host| {
        let (region, compiler) = (region(host)?, &mut *host.compiler);
        let mut plain = (compiler.embedder).at(&mut compiler.module, &mut host.builder);
        plain.call(host.library.risk, &[host.argument])?;
        host.cxx().end(region)
    });
    refused("the convention `system_v`", |host| {
        let _ = region(host)?;
        let (signature, callee) = (
            host.builder
                .import_signature(Signature::new(CallConv::Tail)),
            host.argument,
        );
        host.cxx().invoke_indirect(signature, callee, &[])
    });
}

#[test]
fn cranelifts_own_library_needs_no_pad() {
    let defined = object_compiler("none").define(|host| {
        let (region, target, word) = (
            region(host)?,
            host.compiler.module.target_config(),
            host.argument,
        );
        host.builder.call_memmove(target, word, word, word);
        host.cxx().end(region).map(|()| word)
    });
    defined.unwrap();
}

#[test]
fn a_way_out_that_skips_a_cleanup() {
    not_defined("returns from within a region", |host| {
        let region = region(host)?;
        host.builder.ins().return_(&[host.argument]);
        let next = host.builder.create_block();
        host.builder.switch_to_block(next);
        host.cxx().end(region)
    });
    not_defined("call `leave`", |host| {
        let [inside, after] = [(); 2].map(|()| host.builder.create_block());
        let region = region(host)?;
        (host.builder.ins()).brif(host.argument, after, &[], inside, &[]);
        host.builder.switch_to_block(inside);
        host.cxx().end(region)?;
        host.builder.ins().jump(after, &[]);
        host.builder.switch_to_block(after);
        Ok(())
    });
    not_defined("a region has not ended", |host| region(host).map(drop));
    not_defined("a region has not ended", |host| {
        let mut attempt = host.cxx().begin_try(&[None])?;
        host.cxx().begin_handler(&mut attempt).map(drop)
    });
}

#[test]
fn a_jump_into_a_region() {
    not_defined("leads into or out of a region", |host| {
        let [before, inside] = [(); 2].map(|()| host.builder.create_block());
        (host.builder.ins()).brif(host.argument, inside, &[], before, &[]);
        host.builder.switch_to_block(before);
        let region = region(host)?;
        host.builder.ins().jump(inside, &[]);
        host.cxx().end(region)?;
        host.builder.switch_to_block(inside);
        Ok(())
    });
}

#[test]
fn regions_out_of_order() {
    refused("before one that began within it", |host| {
        let (outer, _inner) = (region(host)?, region(host)?);
        host.cxx().end(outer)
    });
    refused("has ended already", |host| {
        let region = region(host)?;
        host.cxx().end(region)?;
        host.cxx().leave(region)
    });
    refused("after `leave`, return or jump", |host| {
        let region = region(host)?;
        host.cxx().leave(region)?;
        host.cxx().end(region)
    });
    refused("cannot be left early", |host| {
        let (region, _cleanup) = (region(host)?, host.cxx().begin_cleanup()?);
        host.cxx().leave(region)
    });
    refused("before all of its handlers", |host| {
        let attempt = host.cxx().begin_try(&[None])?;
        host.cxx().end_try(attempt)
    });
    refused("only the last may catch everything", |host| {
        host.cxx().begin_try(&[None, Some(TypeId::INT)])
    });
    refused("use `throw_new`", |host| {
        let (ty, object) = (host.library.failure.ty(), host.argument);
        host.cxx().throw(ty, object)
    });
}

#[test]
fn what_belongs_to_another() {
    refused("belongs to another function", |host| {
        let outer = region(host)?;
        let mut outcome = Ok(());
        // One function can be built in the middle of another.
        let nested = host.compiler.define(|nested| {
            outcome = nested.cxx().leave(outer);
            protected_call(nested)
        });
        nested.unwrap();
        host.cxx().end(outer).unwrap();
        outcome
    });
    refused("another embedder", |host| {
        let (_region, mut other) = (region(host)?, Embedder::default());
        let mut cxx = host.compiler.module.at(&mut other, &mut host.builder);
        cxx.begin_try(&[Some(TypeId::INT)])
    });
    let mut context = object_compiler("none").build(protected_call);
    let mut other = object_compiler("none").module;
    let id = other.declare_anonymous_function(&unary()).unwrap();
    let error = other.define_function(id, &mut context).unwrap_err();
    assert!(
        error.to_string().contains("no cursor of this module"),
        "{error}"
    );
}

#[test]
fn code_that_would_have_no_tables() {
    refused("take the cursor from `UnwindModule::at`", |host| {
        let compiler = &mut *host.compiler;
        let mut plain = (compiler.embedder).at(&mut compiler.module, &mut host.builder);
        plain.begin_try(&[None])
    });

    let mut compiler: Compiler<ObjectModule> = object_compiler("none");
    let (mut context, module) = (compiler.build(protected_call), &mut compiler.module);
    let id = module.declare_anonymous_function(&unary()).unwrap();
    context
        .compile(module.isa(), &mut ControlPlane::default())
        .unwrap();
    let buffer = &context.compiled_code().unwrap().buffer;
    let relocations: Vec<ModuleReloc> = (buffer.relocs().iter())
        .map(|it| ModuleReloc::from_mach_reloc(it, &context.func, id))
        .collect();
    let error = module.define_function_bytes(id, 16, buffer.data(), &relocations);
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("needs `define_function`")
    );

    let builder = JITBuilder::with_flags(&[("unwind_info", "false")], default_libcall_names());
    let error = UnwindModule::jit(JITModule::new(builder.unwrap()))
        .err()
        .unwrap();
    assert!(error.message().contains("`unwind_info` is off"), "{error}");
}

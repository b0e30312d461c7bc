//! The functions that `check_particular` checks, in the order of its enumeration.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use cranelift_module::{FuncId, Module};
use cxxlift_embed::model::{Result, TypeId};

use crate::library::{Compiler, Host, unary};

/// Calls the function that the argument points to.
fn call_argument<M: Module>(host: &mut Host<M>) -> Result<Value> {
    let (signature, five, callee) = (
        host.builder.import_signature(unary()),
        host.word(5),
        host.argument,
    );
    Ok(host.cxx().invoke_indirect(signature, callee, &[five])?[0])
}

/// `try { body } catch (ty e) { return read(e); }`.
fn catch<M: Module>(
    host: &mut Host<M>,
    ty: TypeId,
    body: impl FnOnce(&mut Host<M>) -> Result<()>,
    read: impl FnOnce(&mut Host<M>, Value) -> Value,
) -> Result<Value> {
    let mut attempt = host.cxx().begin_try(&[Some(ty)])?;
    body(host)?;
    let caught = host.cxx().begin_handler(&mut attempt)?.unwrap();
    let result = read(host, caught);
    host.cxx().leave(attempt.region())?;
    host.builder.ins().return_(&[result]);
    host.cxx().end_try(attempt)?;
    Ok(host.word(-1))
}

fn load<M>(host: &mut Host<M>, address: Value, offset: i32) -> Value {
    (host.builder.ins()).load(types::I64, MemFlagsData::new(), address, offset)
}

/// Keeps twenty values across a call of `thrower`, which uses every register that it must preserve.
fn crowd<M: Module>(host: &mut Host<M>, thrower: Option<FuncId>) -> Result<Value> {
    let (library, argument) = (host.library, host.argument);
    let one = host.builder.ins().udiv(argument, argument);
    let factor = host.builder.ins().imul(argument, one);
    // A division may trap, so the optimiser leaves it where it is.
    let kept: Vec<Value> = (1..=20)
        .map(|n| {
            let product = host.builder.ins().imul_imm_s(factor, n);
            host.builder.ins().udiv(product, one)
        })
        .collect();
    let sum = |host: &mut Host<M>| {
        let sum = kept
            .iter()
            .copied()
            .reduce(|a, b| host.builder.ins().iadd(a, b));
        sum.unwrap()
    };
    let Some(thrower) = thrower else {
        host.call(library.throw_int, argument)?;
        return Ok(sum(host));
    };
    let (thrower, other) = (host.refer(thrower), host.word(1001));
    let body = |host: &mut Host<M>| host.cxx().invoke(thrower, &[other]).map(drop);
    catch(host, TypeId::INT, body, |host, _| sum(host))
}

pub fn define_all<M: Module>(compiler: &mut Compiler<M>) -> Vec<FuncId> {
    let library = compiler.library;
    let thrower = compiler.define(|host| crowd(host, None)).unwrap();
    let functions = [
        compiler.define(|host| Ok(host.argument)),
        // It has no cursor at all.
        compiler.define(|host| {
            let (signature, five) = (host.builder.import_signature(unary()), host.word(5));
            let call = (host.builder.ins()).call_indirect(signature, host.argument, &[five]);
            Ok(host.builder.inst_results(call)[0])
        }),
        compiler.define(|host| crowd(host, Some(thrower))),
        // The call goes through a stub, which has a frame.
        compiler.define(|host| {
            catch(
                host,
                TypeId::INT,
                |host| host.call(library.throw_aligned, host.argument).map(drop),
                |host, n| host.builder.ins().sextend(types::I64, n),
            )
        }),
        compiler.define(|host| {
            let (ty, pair) = (library.pair.ty(), host.argument);
            catch(
                host,
                ty,
                |host| host.cxx().throw(ty, pair),
                |host, it| load(host, it, 8),
            )
        }),
        compiler.define(|host| {
            let pointer = host.argument;
            catch(
                host,
                library.base_pointer_reference,
                |host| host.cxx().throw(library.base_pointer, pointer),
                |host, reference| {
                    let pointer = load(host, reference, 0);
                    load(host, pointer, 0)
                },
            )
        }),
        // The module gets the copy constructor and the destructor, which no library has.
        compiler.define(|host| {
            let source = host.argument;
            let body = |host: &mut Host<M>| host.cxx().throw_new(library.copy_holder, &[source]);
            catch(host, library.holder.ty(), body, |host, it| {
                load(host, it, 8)
            })
        }),
        compiler.define(|host| {
            let eight = host.word(8);
            let region = host
                .cxx()
                .defer(move |cxx| cxx.call(library.note, &[eight]).map(drop))?;
            let result = call_argument(host)?;
            host.cxx().end(region).map(|()| result)
        }),
        compiler.define(|host| {
            let region = host.cxx().begin_noexcept()?;
            let result = call_argument(host)?;
            host.cxx().end(region).map(|()| result)
        }),
        // A cleanup throws while another exception passes.
        compiler.define(|host| {
            let cleanup = host.cxx().begin_cleanup()?;
            call_argument(host)?;
            let region = host.cxx().end_cleanup(cleanup)?;
            let result = call_argument(host)?;
            host.cxx().end(region).map(|()| result)
        }),
        // A handler of the host's does not get what a closure's `noexcept` stops.
        compiler.define(|host| {
            let body = |host: &mut Host<M>| {
                let lowered = host.cxx().lower(&[], |builder, _| {
                    let (n, scope) = (
                        builder.integer(TypeId::LONG, 1)?,
                        builder.open_noexcept_scope(),
                    );
                    builder.call(library.throw_int, &[n.into()])?;
                    builder.close_scope(scope).map(|()| builder.void())
                });
                lowered.map(drop)
            };
            catch(host, TypeId::INT, body, |host, _| host.word(0))
        }),
    ];
    functions.into_iter().map(Result::unwrap).collect()
}

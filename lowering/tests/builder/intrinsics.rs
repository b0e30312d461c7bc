//! Instruction sets and intrinsics, as a front end uses them.

use cxxlift_abi::{Function, InstructionSet, Target, Type, TypeId};
use cxxlift_lowering::{BinaryOp, Module, Options};

use crate::support::{define, run_with};

fn module_with(extension: &str) -> Module {
    let set = InstructionSet::default().with(extension).unwrap();
    Module::new(Options::new().with_target(Target::default().with_instruction_set(set)))
}

#[test]
fn an_intrinsic_works_on_vectors_that_arrive_in_registers() {
    let mut module = module_with("avx2");
    let wide = module
        .model_mut()
        .intern(Type::Vector(TypeId::INT, 8))
        .unwrap();
    define(&mut module, "mix", wide, &[wide, wide], |builder| {
        let (a, b) = (builder.argument(0)?, builder.argument(1)?);
        let order = builder.integer(TypeId::INT, 0x1b)?;
        let reversed = builder.intrinsic("pshufd256", &[a, order], wide)?;
        let sum = builder.binary(BinaryOp::Add, reversed, b)?;
        builder.ret(sum)
    })
    .unwrap();
    let source = r#"
        #pragma GCC target("avx2")
        using Wide = int __attribute__((vector_size(32)));
        extern "C" Wide mix(Wide, Wide);
        int main() {
          Wide v = {1, 2, 3, 4, 5, 6, 7, 8};
          v = mix(v, v * 10);
          __builtin_printf("%d %d", v[0], v[7]);
        }"#;
    assert_eq!(run_with(module, source), "14 85");
}

#[test]
fn a_misused_intrinsic_is_an_error() {
    for (name, count, cause) in [
        ("nothing", 1, "there is no such intrinsic"),
        ("pshufb128", 1, "it takes an argument 1"),
        ("pshufd", 2, "argument 1 must be a constant"),
        ("pdep_si", 2, "does not suit the operands"),
        ("aesenc128", 2, "it needs the instruction set 'aes'"),
    ] {
        let mut module = module_with("ssse3");
        let vector = module
            .model_mut()
            .intern(Type::Vector(TypeId::INT, 4))
            .unwrap();
        let outcome = define(&mut module, "f", vector, &[vector], |builder| {
            let a = builder.argument(0)?;
            let value = builder.intrinsic(name, &vec![a; count], vector)?;
            builder.ret(value)
        });
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(InstructionSet::default().with("avx3").is_err());
}

#[test]
fn a_function_cannot_be_defined_with_other_registers_than_it_was_called_with() {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let wide = model.intern(Type::Vector(TypeId::INT, 8)).unwrap();
    let ty = model.function_type(wide, vec![wide]).unwrap();
    let avx = InstructionSet::default().with("avx").unwrap();
    let caller = model
        .add_function(Function::free("caller", ty).with_instruction_set(avx))
        .unwrap();
    let callee = model.add_function(Function::free("callee", ty)).unwrap();
    let mut builder = module.define_function(caller).unwrap();
    let argument = builder.argument(0).unwrap();
    let result = builder.call(callee, &[argument.into()]).unwrap();
    builder.ret(result).unwrap();
    builder.finish().unwrap();
    let error = module.define_function(callee).err().unwrap().to_string();
    assert!(error.contains("state its own"), "{error}");
}

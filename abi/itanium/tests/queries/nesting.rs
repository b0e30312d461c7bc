//! The deepest types, names and classes get answers on a thread with an ordinary stack, and deeper
//! ones get errors.

use cxxlift_abi::{Constant, Function, Model, Name, Result, Scope, Type, TypeId};
use cxxlift_itanium::{Entity, ReportFormat, mangle_type};

use crate::{Program, fields};

#[test]
fn types() {
    let wrappers: [fn(TypeId) -> Type; 2] = [Type::Pointer, |ty| Type::Array(ty, Some(1))];
    for wrap in wrappers {
        let (p, mut ty) = (&mut Program::default(), TypeId::INT);
        for _ in 0..1024 {
            ty = p.model.intern(wrap(ty)).unwrap();
        }
        let error = p.model.intern(wrap(ty)).unwrap_err();
        assert!(error.message().contains("nested too deeply"), "{error}");
        assert!(p.model.describe_type(ty).contains("..."));
        assert!(mangle_type(&p.model, ty).unwrap().ends_with('i'));
        assert!(p.abi.size_of(&p.model, ty).unwrap().get() <= 8);
        let holder = p.ty(fields(&[ty]));
        p.abi.call_layout(&p.model, holder, &[holder]).unwrap();
        (p.abi.constant_data(&p.model, holder, &Constant::Zero)).unwrap();
    }
}

#[test]
fn a_type_that_doubles_at_each_level() {
    let (p, mut ty) = (&mut Program::default(), TypeId::INT);
    for _ in 0..200 {
        let function = p.model.function_type(ty, [ty, ty]).unwrap();
        ty = p.model.pointer(function).unwrap();
    }
    assert!(p.model.describe_type(ty).len() < 100_000);
    assert!(mangle_type(&p.model, ty).unwrap().len() < 10_000);
    p.abi.data(&p.model, &Entity::TypeName(ty)).unwrap();
}

/// The encoding of a class whose name is nested in one of three ways.
fn nested_symbol(way: u32, depth: usize) -> Result<String> {
    let model = &mut Model::default();
    let (ty, mut name) = (model.function_type(TypeId::VOID, [])?, Name::from("n"));
    for _ in 0..depth {
        name = match way {
            0 => Name::new(Scope::Namespace(model.namespace(name)?), "n"),
            1 => Name::from("t").with_arguments([model.declare_class(name)?.ty()]),
            _ => {
                let function = model.add_function(Function::free(name, ty))?;
                let class = model.declare_class(Name::new(Scope::Function(function), "Local"))?;
                Name::new(Scope::Class(class), "n")
            }
        };
    }
    assert!(model.describe_name(&name).contains("..."));
    let class = model.declare_class(name)?;
    mangle_type(model, class.ty())
}

#[test]
fn names() {
    for way in 0..3 {
        assert!(nested_symbol(way, 1000).unwrap().len() > 2000);
        let error = nested_symbol(way, 100_000).unwrap_err();
        assert!(error.message().contains("nested too deeply"), "{error}");
    }
}

#[test]
fn members_and_bases() {
    let p = &mut Program::default();
    let owner = p.class("Owner", fields(&[]));
    // A null pointer to a data member is not all zeros, so a constant has to find it.
    let pointer = p.model.intern(Type::MemberPointer(owner.ty(), TypeId::INT));
    let innermost = p.class("S", fields(&[pointer.unwrap()]).with_base(owner));
    let (mut holder, mut derived) = (innermost, innermost);
    for _ in 0..4094 {
        holder = p.class("S", fields(&[holder.ty()]));
        derived = p.class("S", fields(&[]).with_base(derived));
    }
    for class in [holder, derived] {
        let data = p.abi.constant_data(&p.model, class.ty(), &Constant::Zero);
        assert_eq!(data.unwrap().bytes(), [0xff; 8]);
        let call = p.abi.call_layout(&p.model, TypeId::VOID, &[class.ty()]);
        assert_eq!(call.unwrap().integer_registers(), 1);
        p.abi
            .report(&p.model, &[class], ReportFormat::Text)
            .unwrap();
        let both = p.ty(fields(&[class.ty()]).with_base(owner));
        assert_eq!(p.abi.size_of(&p.model, both).unwrap().get(), 16);
    }
}

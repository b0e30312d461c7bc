//! What a model derives from declarations, and what it refuses. The expected values are those that
//! Clang 22 gives for the C++ in the comments.

mod deallocators;
mod forbidden;
mod late;
mod linkage;
mod lookup;
mod operations;
mod overriding;
mod redeclaration;
mod special_members;
mod wording;

use std::fmt::Debug;

use cxxlift_abi::{
    ClassDefinition, ClassId, Field, Function, FunctionId, FunctionType, Model, Name, Qualifiers,
    Result, Scope, TypeId, Unqualified,
};

/// Checks that an outcome is an error whose message has these words.
#[track_caller]
fn refused(outcome: Result<impl Debug>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.message().contains(words), "{error}");
}

fn empty() -> ClassDefinition {
    ClassDefinition::new()
}

/// A definition with one member.
fn holding(ty: TypeId) -> ClassDefinition {
    empty().with_field(Field::new("m", ty))
}

fn class(model: &mut Model, name: &str, definition: ClassDefinition) -> Result<ClassId> {
    let class = model.declare_class(name)?;
    model.define_class(class, definition).map(|()| class)
}

/// `void(parameters)`.
fn taking<const N: usize>(model: &mut Model, parameters: [TypeId; N]) -> TypeId {
    model.function_type(TypeId::VOID, parameters).unwrap()
}

fn member(class: ClassId, name: impl Into<Unqualified>) -> Name {
    Name::new(Scope::Class(class), name)
}

fn method(model: &mut Model, class: ClassId, name: &str, ty: FunctionType) -> Result<FunctionId> {
    let ty = model.intern(ty)?;
    model.add_function(Function::method(class, name, ty))
}

/// `void()`.
fn plain() -> FunctionType {
    FunctionType::new(TypeId::VOID, [])
}

/// `const C&`.
fn constant_reference(model: &mut Model, class: ClassId) -> TypeId {
    let constant = model.qualified(class.ty(), Qualifiers::CONST).unwrap();
    model.reference(constant).unwrap()
}

/// `C(const C&)`.
fn copy_constructor(model: &mut Model, class: ClassId) -> Function {
    let source = constant_reference(model, class);
    Function::constructor(class, taking(model, [source]))
}

/// `struct NAME { virtual ~NAME(); };`
fn with_virtual_destructor(model: &mut Model, name: &str) -> Result<ClassId> {
    let class = model.declare_class(name)?;
    let destructor = model.add_function(Function::destructor(class, None))?;
    model
        .define_class(class, empty().with_virtual(destructor))
        .map(|()| class)
}

/// `struct NAME { virtual void f(); };`, after whatever `definition` has.
fn with_f(
    model: &mut Model,
    name: &str,
    definition: ClassDefinition,
) -> Result<(ClassId, FunctionId)> {
    let class = model.declare_class(name)?;
    let f = method(model, class, "f", plain())?;
    model
        .define_class(class, definition.with_virtual(f))
        .map(|()| (class, f))
}

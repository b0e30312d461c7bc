//! Who defines a function that the front end declares as defaulted.

use cxxlift_abi::{
    ClassDefinition, ClassId, Constant, Field, Function, FunctionId, Implementation, Inlining,
    Linkage, Operation, Result, TypeId,
};
use cxxlift_lowering::{Module, Needed, Options, Output};

use crate::support::{define, dump, run_with};

const PROGRAM: &str = r#"
#include <cstdio>
extern "C" int f();
int main() { printf("%d", f()); }
"#;

struct Unit {
    module: Module,
    outer: ClassId,
    /// The constructors.
    of_inner: FunctionId,
    of_outer: FunctionId,
}

/// ```cpp
/// struct Inner { int id; inline Inner(); };
/// struct Outer { Inner inner; int extra /* = ... */; Outer() = default; };
/// int f() { Outer outer; return outer.inner.id; }
/// ```
fn unit(has_initialiser: bool, linkage: Linkage) -> Result<Unit> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let (inner, outer) = (model.declare_class("Inner")?, model.declare_class("Outer")?);
    let ty = model.function_type(TypeId::VOID, [])?;
    let of_inner =
        model.add_function(Function::constructor(inner, ty).with_inlining(Inlining::Hint))?;
    model.define_class(
        inner,
        ClassDefinition::new().with_field(Field::new("id", TypeId::INT)),
    )?;
    let defaulted = Function::constructor(outer, ty).with_implementation(Implementation::Defaulted);
    let of_outer = model.add_function(defaulted.with_linkage(linkage))?;
    let definition = ClassDefinition::new()
        .with_field(Field::new("inner", inner.ty()))
        .with_field(Field::new("extra", TypeId::INT).with_initialiser(has_initialiser));
    model.define_class(outer, definition)?;
    define(&mut module, "f", TypeId::INT, &[], |builder| {
        let object = builder.local(outer.ty())?;
        builder.construct(object, of_outer, &[])?;
        let member = builder.field(object, outer.field(0))?;
        let id = builder.load_field(member, inner.field(0))?;
        builder.ret(id)
    })?;
    Ok(Unit {
        module,
        outer,
        of_inner,
        of_outer,
    })
}

/// Defines a constructor that stores a number at the start of its object.
fn define_storing(module: &mut Module, constructor: FunctionId, number: i128) -> Result<()> {
    let mut builder = module.define_function(constructor)?;
    let object = builder.this_object()?;
    let start = builder.retype(object, TypeId::INT)?;
    builder.initialise(start, &Constant::Integer(number))?;
    builder.finish()
}

#[test]
fn the_module_defines_what_the_front_end_leaves_and_asks_for_what_that_needs() -> Result<()> {
    let Unit {
        mut module,
        of_inner,
        of_outer,
        ..
    } = unit(false, Linkage::Vague)?;
    assert_eq!(module.next_needed()?, Some(Needed::Function(of_outer)));
    assert_eq!(module.next_needed()?, Some(Needed::Function(of_inner)));
    define_storing(&mut module, of_inner, 3)?;
    assert_eq!(module.next_needed()?, None);
    assert_eq!(run_with(module, PROGRAM), "3");
    Ok(())
}

#[test]
fn the_front_end_can_define_it_when_asked_or_at_any_later_time() -> Result<()> {
    for (has_initialiser, waits) in [(false, false), (false, true), (true, true)] {
        let Unit {
            mut module,
            of_outer,
            ..
        } = unit(has_initialiser, Linkage::Vague)?;
        assert_eq!(module.next_needed()?, Some(Needed::Function(of_outer)));
        while waits && module.next_needed()?.is_some() {}
        define_storing(&mut module, of_outer, 8)?;
        assert_eq!(run_with(module, PROGRAM), "8");
    }
    Ok(())
}

#[test]
fn one_that_nobody_can_define_is_an_error() -> Result<()> {
    let error = unit(true, Linkage::Vague)?
        .module
        .emit(Output::Object)
        .unwrap_err();
    let expected = "error: the initialiser of 'Outer::extra' is unknown: give it with \
        `state_initialiser` (in function 'Outer::Outer')";
    assert_eq!(error.to_string(), expected);

    let Unit {
        mut module,
        outer,
        of_inner,
        ..
    } = unit(true, Linkage::Vague)?;
    while module.next_needed()?.is_some() {}
    module
        .model_mut()
        .state_initialiser(outer.field(1), Constant::Zero)?;
    define_storing(&mut module, of_inner, 4)?;
    assert_eq!(run_with(module, PROGRAM), "4");
    Ok(())
}

#[test]
fn one_that_a_single_object_holds_is_defined_only_on_request() -> Result<()> {
    assert!(!dump(unit(false, Linkage::External)?.module).contains("_ZN5InnerC"));
    let Unit {
        mut module,
        of_inner,
        of_outer,
        ..
    } = unit(false, Linkage::External)?;
    module.define_defaulted(of_outer)?;
    let error = module.define_defaulted(of_inner).unwrap_err();
    assert!(
        error
            .message()
            .contains("'Inner::Inner()' is not a defaulted"),
        "{error}"
    );
    define_storing(&mut module, of_inner, 6)?;
    assert_eq!(run_with(module, PROGRAM), "6");
    Ok(())
}

#[test]
fn a_trivial_member_is_a_function_for_whoever_asks() -> Result<()> {
    let Unit {
        mut module,
        outer,
        of_inner,
        ..
    } = unit(false, Linkage::Vague)?;
    define_storing(&mut module, of_inner, 0)?;
    let assignment = module.special_member(outer, Operation::MoveAssign)?;
    define(
        &mut module,
        "assignment",
        TypeId::VOID_POINTER,
        &[],
        |builder| {
            let pointer = builder.function_pointer(assignment)?;
            builder.ret(pointer)
        },
    )?;
    let program = r#"
        #include <cstdio>
        extern "C" int* (*assignment())(int*, int*);
        int main() {
          int to[3] = {}, from[3] = {1, 2, 3}, *it = assignment()(to, from);
          printf("%d%d%d", it[0], it[1], it[2]);
        }
    "#;
    assert_eq!(run_with(module, program), "120");
    Ok(())
}

#[test]
fn an_assignment_to_a_base_spares_what_lies_in_its_tail_padding() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let (base, ty) = (
        model.declare_class("Base")?,
        model.function_type(TypeId::VOID, [])?,
    );
    model.add_function(Function::constructor(base, ty))?;
    let definition = ClassDefinition::new()
        .with_field(Field::new("wide", TypeId::LONG))
        .with_field(Field::new("narrow", TypeId::CHAR));
    model.define_class(base, definition)?;
    let reference = model.reference(base.ty())?;
    define(
        &mut module,
        "assign",
        TypeId::VOID,
        &[reference; 2],
        |builder| {
            let (to, from) = (builder.argument(0)?, builder.argument(1)?);
            let (to, from) = (builder.deref(to)?, builder.deref(from)?);
            builder.copy_assign(to, from)
        },
    )?;
    let program = r#"
        #include <cstdio>
        struct Base { long wide; char narrow; Base() {} };
        struct Derived : Base { char tail; Derived(char c) { wide = narrow = tail = c; } };
        extern "C" void assign(Base&, Base&);
        int main() { Derived to('a'), from('b'); assign(to, from); printf("%c%c", to.narrow, to.tail); }
    "#;
    assert_eq!(run_with(module, program), "ba");
    Ok(())
}

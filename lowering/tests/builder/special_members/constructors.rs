//! A front end's own constructor, which leaves some of its bases and members to the library.

use cxxlift_abi::{
    Base, Class, ClassDefinition, ClassId, ClassKey, Constant, Field, Function, FunctionId,
    Inheritance, Model, Name, Qualifiers, Result, Scope, TypeId, Unqualified, VirtualFunction,
    VirtualKind,
};
use cxxlift_lowering::{BinaryOp, Builder, Callee, Level, Module, Options, Part};

use crate::support::{define, run_with};

const PROGRAM: &str = r#"
#include <cstdio>
static int until_throw;
struct Noisy { int id; Noisy(); Noisy(int); ~Noisy(); };
Noisy::Noisy() : Noisy(0) {}
Noisy::Noisy(int n) : id(n) { if (--until_throw == 0) throw 0; printf("+%d ", id); }
Noisy::~Noisy() { printf("-%d ", id); }
struct Middle : virtual Noisy {};
struct Whole : Middle {
  Noisy first, second;
  int twice = 2 * second.id;
  union { long wide = 5; int narrow; };
  Whole(int n);
};
extern "C" int read_id(Whole&);
int main() {
  for (int count = 1; count < 5; ++count) try {
    until_throw = count;
    Whole whole(7);
    printf("[%d %d %d] ", whole.twice, whole.narrow, read_id(whole));
  } catch (int) { puts("thrown"); }
}
"#;

struct Classes {
    noisy: ClassId,
    numbered: FunctionId,
    whole: ClassId,
    union: ClassId,
    constructor: FunctionId,
    twice: FunctionId,
}

/// The classes of `PROGRAM`.
fn declare(model: &mut Model) -> Result<Classes> {
    let [noisy, middle, whole] =
        ["Noisy", "Middle", "Whole"].map(|it| model.declare_class(it).unwrap());
    let (nothing, number) = (
        model.function_type(TypeId::VOID, [])?,
        model.function_type(TypeId::VOID, [TypeId::INT])?,
    );
    model.add_function(Function::constructor(noisy, nothing))?;
    let numbered = model.add_function(Function::constructor(noisy, number))?;
    model.add_function(Function::destructor(noisy, None))?;
    model.define_class(
        noisy,
        ClassDefinition::new().with_field(Field::new("id", TypeId::INT)),
    )?;
    model.define_class(
        middle,
        ClassDefinition::new().with_base(Base::new(noisy, Inheritance::Virtual)),
    )?;
    let name = Name::new(Scope::Class(whole), Unqualified::UnnamedType);
    let union = model.declare_class(Class::new(name).with_key(ClassKey::Union))?;
    let definition = ClassDefinition::new()
        .with_field(Field::new("wide", TypeId::LONG).with_initialiser(true))
        .with_field(Field::new("narrow", TypeId::INT));
    model.define_class(union, definition)?;
    model.state_initialiser(union.field(0), Constant::Integer(5))?;
    let constructor = model.add_function(Function::constructor(whole, number))?;
    let definition = ClassDefinition::new()
        .with_base(middle)
        .with_field(Field::new("first", noisy.ty()))
        .with_field(Field::new("second", noisy.ty()))
        .with_field(Field::new("twice", TypeId::INT).with_initialiser(true))
        .with_field(Field::new("", union.ty()));
    model.define_class(whole, definition)?;
    let ty = model.function_type(TypeId::INT, [])?;
    let twice = model.add_function(Function::method(whole, "initial_twice", ty))?;
    model.state_initialiser(whole.field(2), twice)?;
    Ok(Classes {
        noisy,
        numbered,
        whole,
        union,
        constructor,
        twice,
    })
}

/// `Whole(int n) : Noisy(1), second(n), narrow(n) {}`, or the same without `narrow`.
fn build(level: Level, sets_narrow: bool) -> Result<Module> {
    let mut module = Module::new(Options::new().with_level(level));
    let it = declare(module.model_mut())?;
    let mut parts = vec![it.whole.field(1).into(), Part::VirtualBase(it.noisy)];
    parts.extend(sets_narrow.then_some(Part::Field(it.union.field(1))));
    let mut builder = module.define_function(it.constructor)?;
    builder.begin_constructor_body_with(&parts, |builder, part, place| {
        let (n, one) = (builder.argument(0)?, builder.integer(TypeId::INT, 1)?);
        match part {
            Part::Field(id) if id.class() == it.union => builder.store(place, n),
            Part::Field(_) => builder.construct(place, it.numbered, &[n.into()]),
            _ => builder.construct(place, it.numbered, &[one.into()]),
        }
    })?;
    builder.finish()?;

    let mut builder = module.define_function(it.twice)?;
    let object = builder.this_object()?;
    let second = builder.field_named(object, "second")?;
    let id = builder.load_field(second, it.noisy.field(0))?;
    let sum = builder.binary(BinaryOp::Add, id, id)?;
    builder.ret(sum)?;
    builder.finish()?;

    // int read_id(Whole& whole) { return 100 * whole.id + whole.narrow; }
    let reference = module.model_mut().reference(it.whole.ty())?;
    define(
        &mut module,
        "read_id",
        TypeId::INT,
        &[reference],
        |builder| {
            let object = builder.argument(0)?;
            let object = builder.deref(object)?;
            let (id, narrow) = (
                builder.field_named(object, "id")?,
                builder.field_named(object, "narrow")?,
            );
            let (id, narrow) = (builder.load(id)?, builder.load(narrow)?);
            let hundred = builder.integer(TypeId::INT, 100)?;
            let product = builder.binary(BinaryOp::Mul, id, hundred)?;
            let sum = builder.binary(BinaryOp::Add, product, narrow)?;
            builder.ret(sum)
        },
    )?;
    Ok(module)
}

#[test]
fn parts_are_built_in_order_and_destroyed_if_one_throws() {
    let unwinding = "thrown\n+1 -1 thrown\n+1 +0 -0 -1 thrown\n";
    let printed = run_with(build(Level::O0, true).unwrap(), PROGRAM);
    assert_eq!(printed, format!("{unwinding}+1 +0 +7 [14 7 107] -7 -0 -1 "));
    let printed = run_with(build(Level::O1, false).unwrap(), PROGRAM);
    assert_eq!(printed, format!("{unwinding}+1 +0 +7 [14 5 105] -7 -0 -1 "));
}

#[test]
fn a_list_of_parts_must_be_possible() {
    let refused = |words: &str, parts: fn(&Classes) -> Vec<Part>| {
        let mut module = Module::new(Options::new());
        let it = declare(module.model_mut()).unwrap();
        let mut builder = module.define_function(it.constructor).unwrap();
        let outcome = builder
            .begin_constructor_body_with(&parts(&it), |it, _, place| it.value_initialise(place));
        let error = outcome.unwrap_err();
        assert!(error.message().contains(words), "{error}");
    };
    refused(
        "'Noisy' is not a direct non-virtual base of 'Whole'",
        |it| vec![Part::Base(it.noisy)],
    );
    refused("'Noisy::id' is not a member of 'Whole'", |it| {
        vec![it.noisy.field(0).into()]
    });
    refused("'Whole::first' is initialised twice", |it| {
        vec![it.whole.field(0).into(); 2]
    });
    refused("narrow' is initialised twice", |it| {
        vec![it.whole.field(3).into(), it.union.field(1).into()]
    });
    refused("are in one union", |it| {
        vec![it.union.field(0).into(), it.union.field(1).into()]
    });
    let module = &mut Module::new(Options::new());
    let outcome = define(module, "f", TypeId::VOID, &[], |it: &mut Builder| {
        it.begin_constructor_body()
    });
    assert!(
        outcome
            .unwrap_err()
            .message()
            .contains("only for a constructor")
    );
}

#[test]
fn an_abstract_class_leaves_its_virtual_bases_to_the_complete_object() -> Result<()> {
    let program = r#"
        #include <cstdio>
        struct Shared { Shared(int); Shared(const Shared&); virtual Shared& operator=(const Shared&); };
        Shared::Shared(int n) { printf("made %d, ", n); }
        Shared::Shared(const Shared&) { printf("copied, "); }
        Shared& Shared::operator=(const Shared&) { printf("assigned, "); return *this; }
        struct Abstract : virtual Shared { virtual int f() = 0; };
        struct Concrete : Abstract { Concrete(); int f(); };
        int Concrete::f() { return 5; }
        struct Other : Shared {
          Other() : Shared(2) {}
          Shared& operator=(const Shared&) { puts("other"); return *this; }
        };
        extern "C" int run(Shared&);
        int main() { Other other; printf("%d", run(other)); }
    "#;
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let [shared, open, concrete] =
        ["Shared", "Abstract", "Concrete"].map(|it| model.declare_class(it).unwrap());
    let constant = model.qualified(shared.ty(), Qualifiers::CONST)?;
    let (target, source) = (model.reference(shared.ty())?, model.reference(constant)?);
    let [numbered, _] = [TypeId::INT, source].map(|parameter| {
        let ty = model.function_type(TypeId::VOID, [parameter]).unwrap();
        model
            .add_function(Function::constructor(shared, ty))
            .unwrap()
    });
    let ty = model.function_type(target, [source])?;
    let assignment =
        model.add_function(Function::method(shared, Unqualified::Operator("="), ty))?;
    model.define_class(shared, ClassDefinition::new().with_virtual(assignment))?;
    let ty = model.function_type(TypeId::INT, [])?;
    let [pure, f] =
        [open, concrete].map(|it| model.add_function(Function::method(it, "f", ty)).unwrap());
    let definition = ClassDefinition::new()
        .with_base(Base::new(shared, Inheritance::Virtual))
        .with_virtual(VirtualFunction::new(pure).with_kind(VirtualKind::Pure));
    model.define_class(open, definition)?;
    let ty = model.function_type(TypeId::VOID, [])?;
    let constructor = model.add_function(Function::constructor(concrete, ty))?;
    model.define_class(concrete, ClassDefinition::new().with_base(open))?;

    // Concrete::Concrete() : Shared(1) {}
    let mut builder = module.define_function(constructor)?;
    builder.begin_constructor_body_with(&[Part::VirtualBase(shared)], |builder, _, place| {
        let one = builder.integer(TypeId::INT, 1)?;
        builder.construct(place, numbered, &[one.into()])
    })?;
    builder.finish()?;
    // int run(Shared& any) { Concrete a, b(a); a = b; any = any; return b.f(); }
    define(&mut module, "run", TypeId::INT, &[target], |builder| {
        let (a, b) = (builder.local(concrete.ty())?, builder.local(concrete.ty())?);
        builder.default_initialise(a)?;
        builder.copy_construct(b, a)?;
        builder.copy_assign(a, b)?;
        let any = builder.argument(0)?;
        let any = builder.deref(any)?;
        builder.copy_assign(any, any)?;
        let result = builder.call(Callee::Virtual(f), &[b.into()])?;
        builder.ret(result)
    })?;
    assert_eq!(
        run_with(module, program),
        "made 2, made 1, copied, assigned, other\n5"
    );
    Ok(())
}

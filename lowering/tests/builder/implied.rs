//! Code for declarations that say no more than their C++ does, run beside code that g++ builds.

use cxxlift_abi::{
    Base, ClassDefinition, ClassId, Constant, Field, Function, Inheritance, Inlining, Linkage,
    Model, Name, Qualifiers, Result, Scope, TypeId, Unqualified, VTableHome, Variable,
};
use cxxlift_lowering::{DebugInfo, Level, Module, Options, Output};

use crate::support::{define, dump, run_with};

const LIBRARY: &str = r#"
#include <cstdio>
#include <cstdlib>
struct Noisy { int id; ~Noisy(); };
Noisy::~Noisy() { printf("~Noisy %d\n", id); }
struct First { virtual int f(); };
int First::f() { return 0; }
struct Second { virtual ~Second(); virtual int g(); static void operator delete(void*, size_t); };
Second::~Second() { puts("~Second"); }
int Second::g() { return 1; }
void Second::operator delete(void* p, size_t size) { printf("delete %zu\n", size); ::operator delete(p); }
extern "C" Second* make();
extern "C" void drop_pair();
int main() {
  Second* made = make();
  printf("g %d\n", made->g());
  delete made;
  drop_pair();
}
"#;

/// `Noisy`, `First` and `Second`.
fn declare_library(model: &mut Model) -> Result<[ClassId; 3]> {
    let [noisy, first, second] =
        ["Noisy", "First", "Second"].map(|it| model.declare_class(it).unwrap());
    let elsewhere = || ClassDefinition::new().with_vtable_home(VTableHome::Elsewhere);
    model.add_function(Function::destructor(noisy, None))?;
    model.define_class(
        noisy,
        ClassDefinition::new().with_field(Field::new("id", TypeId::INT)),
    )?;
    let ty = model.function_type(TypeId::INT, [])?;
    let f = model.add_function(Function::method(first, "f", ty))?;
    model.define_class(first, elsewhere().with_virtual(f))?;
    let destructor = model.add_function(Function::destructor(second, None))?;
    let g = model.add_function(Function::method(second, "g", ty))?;
    let ty = model.function_type(TypeId::VOID, [TypeId::VOID_POINTER, TypeId::UNSIGNED_LONG])?;
    let name = Name::new(Scope::Class(second), Unqualified::Operator("delete"));
    model.add_function(Function::free(name, ty))?;
    model.define_class(second, elsewhere().with_virtual(destructor).with_virtual(g))?;
    Ok([noisy, first, second])
}

/// ```cpp
/// struct Both : First, /* virtual */ Second { Noisy noisy{7}; int g() { return 2; } };
/// Second* make() { return new Both; }
/// struct Pair { Noisy both[2]; };
/// void drop_pair() { Pair pair{{{1}, {2}}}; }
/// ```
fn derive_from_library(options: Options, inheritance: Inheritance) -> Result<Module> {
    let mut module = Module::new(options);
    let model = module.model_mut();
    let [noisy, first, second] = declare_library(model)?;
    let (both, pair) = (model.declare_class("Both")?, model.declare_class("Pair")?);
    let ty = model.function_type(TypeId::INT, [])?;
    model.add_function(Function::method(both, "g", ty))?;
    let definition = ClassDefinition::new()
        .with_base(first)
        .with_base(Base::new(second, inheritance));
    model.define_class(both, definition.with_field(Field::new("noisy", noisy.ty())))?;
    let array = model.array(noisy.ty(), 2)?;
    model.define_class(
        pair,
        ClassDefinition::new().with_field(Field::new("both", array)),
    )?;
    let pointer = model.pointer(second.ty())?;
    let numbered = |id| Constant::Class(vec![], vec![Constant::Integer(id)]);

    let again = model.add_function(Function::method(both, "g", ty))?;
    let mut builder = module.define_function(again)?;
    let two = builder.integer(TypeId::INT, 2)?;
    builder.ret(two)?;
    builder.finish()?;
    define(&mut module, "make", pointer, &[], |builder| {
        let value = Constant::Class(vec![Constant::Zero; 2], vec![numbered(7)]);
        let made = builder.new_object(both.ty(), |builder, it| builder.initialise(it, &value))?;
        let made = builder.pointer_to_base(made, &[second])?;
        builder.ret(made)
    })?;
    define(&mut module, "drop_pair", TypeId::VOID, &[], |builder| {
        let elements = Constant::Elements(vec![numbered(1), numbered(2)], Constant::Zero.into());
        let object = builder.local(pair.ty())?;
        builder.initialise(object, &Constant::Class(vec![], vec![elements]))?;
        builder.destroy(object)
    })?;
    Ok(module)
}

#[test]
fn implicit_destructors_and_overriders_run() -> Result<()> {
    let debugged = Options::new().with_debug_info(DebugInfo::Full);
    for options in [debugged, Options::new().with_level(Level::O1)] {
        for inheritance in [Inheritance::NonVirtual, Inheritance::Virtual] {
            let printed = run_with(derive_from_library(options.clone(), inheritance)?, LIBRARY);
            assert_eq!(
                printed,
                "g 2\n~Noisy 7\n~Second\ndelete 24\n~Noisy 2\n~Noisy 1\n"
            );
        }
    }
    Ok(())
}

#[test]
fn a_later_declaration_reaches_a_symbol_that_is_in_use() -> Result<()> {
    // int f(); extern "C" int g() { return f(); } inline int f() { return 5; }
    let mut module = Module::new(Options::new());
    let ty = module.model_mut().function_type(TypeId::INT, [])?;
    let f = module.model_mut().add_function(Function::free("f", ty))?;
    define(&mut module, "g", TypeId::INT, &[], |builder| {
        let result = builder.call(f, &[])?;
        builder.ret(result)
    })?;
    module
        .model_mut()
        .add_function(Function::free("f", ty).with_inlining(Inlining::Hint))?;
    let mut builder = module.define_function(f)?;
    let five = builder.integer(TypeId::INT, 5)?;
    builder.ret(five)?;
    builder.finish()?;
    // The link fails unless our definition gives way.
    let program = r#"
        extern "C" int g(), printf(const char*, ...);
        int f() { return 5; }
        int main() { printf("%d", g()); }"#;
    assert_eq!(run_with(module, program), "5");
    Ok(())
}

#[test]
fn a_definition_settles_the_linkage() -> Result<()> {
    let mut module = Module::new(Options::new());
    let variable = Variable::new("v", TypeId::INT);
    let id = module.model_mut().add_variable(variable.clone())?;
    module.define_variable(id, &Constant::Zero)?;
    module
        .model_mut()
        .add_variable(variable.with_linkage(Linkage::Vague))?;
    let error = module.emit(Output::Object).unwrap_err();
    assert_eq!(
        error.message(),
        "'v' is given another linkage after its definition"
    );
    Ok(())
}

#[test]
fn a_constructor_may_be_late_unless_the_tail_padding_has_been_kept() -> Result<()> {
    let mut module = Module::new(Options::new());
    for (name, last, is_accepted) in [("Full", TypeId::INT, true), ("Padded", TypeId::CHAR, false)]
    {
        let model = module.model_mut();
        let (class, ty) = (
            model.declare_class(name)?,
            model.function_type(TypeId::VOID, [])?,
        );
        let fields = ClassDefinition::new().with_field(Field::new("a", TypeId::INT));
        model.define_class(class, fields.with_field(Field::new("b", last)))?;
        let (abi, model) = module.abi();
        abi.layout(model, class)?;
        let added = module
            .model_mut()
            .add_function(Function::constructor(class, ty));
        assert_eq!(added.is_ok(), is_accepted);
    }
    Ok(())
}

#[test]
fn a_number_is_rounded_to_the_type_that_it_initialises() -> Result<()> {
    let mut module = Module::new(Options::new());
    for (name, ty, value) in [
        ("narrow", TypeId::FLOAT, Constant::double(0.1)),
        ("wide", TypeId::DOUBLE, Constant::float(0.1)),
        ("extended", TypeId::LONG_DOUBLE, Constant::double(-0.1)),
        ("truth", TypeId::BOOL, Constant::Integer(256)),
    ] {
        let id = module.model_mut().add_variable(Variable::new(name, ty))?;
        module.define_variable(id, &value)?;
        define(&mut module, &format!("get_{name}"), ty, &[], |builder| {
            let value = builder.constant(ty, &value)?;
            builder.ret(value)
        })?;
    }
    let program = r#"
        extern "C" int printf(const char*, ...);
        #define CHECK(T, name, value) extern T name; extern "C" T get_##name(); \
          int name##_is_right = printf("%d%d", name == T(value), get_##name() == T(value));
        CHECK(float, narrow, 0.1) CHECK(double, wide, 0.1f) typedef long double X; CHECK(X, extended, -0.1)
        CHECK(char, truth, 1)
        int main() {}"#;
    assert_eq!(run_with(module, program), "11111111");
    Ok(())
}

#[test]
fn a_string_is_constant_and_still_serves_for_a_char_pointer() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let constant = model.qualified(TypeId::CHAR, Qualifiers::CONST)?;
    let (literal, writable) = (model.pointer(constant)?, model.pointer(TypeId::CHAR)?);
    let ty = model.function_type(TypeId::INT, [writable])?;
    let puts = model.add_function(Function::extern_c("puts", ty))?;
    define(&mut module, "f", writable, &[], |builder| {
        let text = builder.string("text")?;
        assert_eq!(text.ty(), literal);
        builder.call(puts, &[text.into()])?;
        let local = builder.local(writable)?;
        builder.store(local, text)?;
        builder.ret(text)
    })?;
    assert!(dump(module).contains("puts"));
    Ok(())
}

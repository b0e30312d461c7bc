//! `new` and `delete` with the global allocation functions.

use cxxlift_abi::{Align, ClassDefinition, ClassId, Field, Function, FunctionId, TypeId};
use cxxlift_lowering::{Cookie, DeleteKind, Module, Options};

use crate::support::{define, run_with};

const PROGRAM: &str = r#"
#include <cstdio>
#include <cstdlib>
#include <new>
using Align = std::align_val_t;
void* say(const char* what, size_t size) { printf("%s %zu, ", what, size); return aligned_alloc(64, 256); }
void* operator new(size_t size) { return say("new", size); }
void* operator new[](size_t size) { return say("new[]", size); }
void* operator new(size_t size, Align) { return say("aligned new", size); }
void* operator new[](size_t size, Align) { return say("aligned new[]", size); }
void operator delete(void* p) noexcept { puts("delete"); free(p); }
void operator delete[](void* p) noexcept { puts("delete[]"); free(p); }
void operator delete(void* p, Align) noexcept { puts("aligned delete"); free(p); }
void operator delete[](void* p, Align) noexcept { puts("aligned delete[]"); free(p); }
int fuse;
struct S { S(); ~S(); };
S::S() { if (--fuse == 0) throw 0; printf("S, "); }
S::~S() { printf("~S, "); }
extern "C" void both();
int main() {
  for (int length : {9, 1, 3}) try { fuse = length; both(); } catch (int) {}
}
"#;

/// The class `S`, and its constructor.
fn declare(module: &mut Module, align: Option<Align>) -> (ClassId, FunctionId) {
    let model = module.model_mut();
    let class = model.declare_class("S").unwrap();
    let ty = model.function_type(TypeId::VOID, []).unwrap();
    let constructor = model
        .add_function(Function::constructor(class, ty))
        .unwrap();
    let definition = ClassDefinition::new()
        .with_field(Field::new("m", TypeId::LONG))
        .with_destructor(model.add_function(Function::destructor(class, ty)).unwrap())
        .with_align(align);
    model.define_class(class, definition).unwrap();
    (class, constructor)
}

fn run(align: Option<Align>) -> String {
    let mut module = Module::new(Options::new());
    let (class, constructor) = declare(&mut module, align);
    let defined = define(&mut module, "both", TypeId::VOID, &[], |builder| {
        let one = builder.new_object(class.ty(), |b, it| b.construct(it, constructor, &[]))?;
        builder.delete(one, None, DeleteKind::Ordinary)?;
        let two = builder.integer(TypeId::INT, 2)?;
        let two = builder.new_array(class.ty(), two, |b, it| b.construct(it, constructor, &[]))?;
        builder.delete_array(two, None, Cookie::IfDestructible)
    });
    defined.unwrap();
    run_with(module, &format!("#include <initializer_list>\n{PROGRAM}"))
}

#[test]
fn only_a_jump_abandons_an_array_and_not_the_end_of_its_scope() {
    let mut module = Module::new(Options::new());
    let (class, constructor) = declare(&mut module, None);
    let array = module.model_mut().array(class.ty(), 2).unwrap();
    let defined = define(&mut module, "both", TypeId::VOID, &[], |builder| {
        let out = builder.new_block();
        for jumps in [false, true] {
            let (place, scope) = (builder.local(array)?, builder.open_scope());
            let mut elements = builder.begin_array(place)?;
            for _ in 0..2 {
                let element = builder.next_element(&mut elements)?;
                builder.construct(element, constructor, &[])?;
            }
            if jumps {
                builder.jump(out)?;
            }
            builder.close_scope(scope)?;
            builder.end_array(elements)?;
        }
        builder.start_block(out)
    });
    defined.unwrap();
    let program = format!("#include <initializer_list>\n{PROGRAM}").replace("{9, 1, 3}", "{9}");
    assert_eq!(run_with(module, &program), "S, S, S, S, ~S, ");
}

#[test]
fn storage_is_freed_by_the_matching_function_even_after_a_throw() {
    let expected = "new 8, S, ~S, delete\nnew[] 24, S, S, ~S, ~S, delete[]\n\
        new 8, delete\n\
        new 8, S, ~S, delete\nnew[] 24, S, ~S, delete[]\n";
    assert_eq!(run(None), expected);
    let aligned = (expected
        .replace("new", "aligned new")
        .replace("delete", "aligned delete"))
    .replace(" 8", " 64")
    .replace(" 24", " 192");
    assert_eq!(run(Align::new(64)), aligned);
}

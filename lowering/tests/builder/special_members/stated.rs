//! Opaque classes, and operations that are stated, beside the real classes in g++'s code.

use cxxlift_abi::Operation::{
    CopyAssign, CopyConstruct, DefaultConstruct, MoveAssign, MoveConstruct,
};
use cxxlift_abi::{
    Align, Bytes, ClassDefinition, Field, Function, Means, Opaque, OpaquePassing, Qualifiers,
    Result, TypeId, Unqualified,
};
use cxxlift_lowering::{DebugInfo, Module, Options, When};

use crate::support::{define, run_with};

#[test]
fn an_opaque_class_travels_as_the_real_one() -> Result<()> {
    use OpaquePassing::{Like, Memory};
    let classes = [
        (
            "long a; double b;",
            16,
            8,
            Like(vec![TypeId::LONG, TypeId::DOUBLE]),
        ),
        ("float a, c, b;", 12, 4, Like(vec![TypeId::FLOAT; 3])),
        (
            "float a; int b;",
            8,
            4,
            Like(vec![TypeId::FLOAT, TypeId::INT]),
        ),
        ("char a, c, b;", 3, 1, Like(vec![TypeId::CHAR; 3])),
        (
            "alignas(16) float a; float b;",
            16,
            16,
            Like(vec![TypeId::FLOAT; 2]),
        ),
        ("double a, c, b;", 24, 8, Memory),
    ];
    let mut module = Module::new(Options::new().with_debug_info(DebugInfo::Full));
    let (mut declarations, mut calls) = ("#include <cstdio>\n".to_owned(), String::new());
    for (index, (members, size, align, passing)) in classes.into_iter().enumerate() {
        let model = module.model_mut();
        let [inner, outer] = ["O", "H"].map(|it| {
            model
                .declare_class(format!("{it}{index}").as_str())
                .unwrap()
        });
        let opaque = Opaque::new(Bytes::new(size), Align::new(align).unwrap(), passing);
        model.define_opaque_class(inner, opaque)?;
        model.state_operation(inner, CopyConstruct, Means::Trivial)?;
        let definition = ClassDefinition::new()
            .with_field(Field::new("before", TypeId::FLOAT))
            .with_field(Field::new("held", inner.ty()));
        model.define_class(outer, definition)?;
        // O pick(O, H holder) { return holder.held; }
        define(
            &mut module,
            &format!("pick{index}"),
            inner.ty(),
            &[inner.ty(), outer.ty()],
            |builder| {
                let (result, holder) = (builder.result()?, builder.parameter(1)?);
                let held = builder.field_named(holder, "held")?;
                builder.copy_construct(result, held)?;
                builder.ret_in_place()
            },
        )?;
        declarations += &format!(
            "struct O{index} {{ {members} }}; struct H{index} {{ float before; O{index} held; }};
            extern \"C\" O{index} pick{index}(O{index}, H{index});\n"
        );
        calls += &format!(
            "{{ auto it = pick{index}({{.a = 1, .b = 2}}, {{3, {{.a = 4, .b = 5}}}});
            printf(\"%d%d \", int(it.a), int(it.b)); }}\n"
        );
    }
    let printed = run_with(module, &format!("{declarations}int main() {{ {calls} }}"));
    assert_eq!(printed, "45 ".repeat(6));
    Ok(())
}

const LIBRARY: &str = r#"
#include <cstdio>
#include <new>
#include <string>
struct Text {
  std::string value;
  Text(const char* = "new");
  Text(const Text&);
  Text& operator=(const Text&);
  ~Text();
};
Text::Text(const char* text) : value(text) { printf("+%s ", text); }
Text::Text(const Text& other) : value(other.value + "'") { printf("+%s ", value.c_str()); }
Text& Text::operator=(const Text& other) { value = other.value; printf("=%s ", value.c_str()); return *this; }
Text::~Text() { printf("-%s ", value.c_str()); }
void make(Text& storage) { new (&storage) Text; }
void steal(Text& to, Text& from) { to.value = "stolen"; from.value = "robbed"; }
extern "C" void run();
int main() { run(); }
"#;

#[test]
fn a_holder_uses_the_functions_that_are_stated() -> Result<()> {
    let mut module = Module::new(Options::new());
    let model = module.model_mut();
    let (text, holder) = (model.declare_class("Text")?, model.declare_class("Holder")?);
    model.add_function(Function::destructor(text, None))?;
    let opaque = Opaque::new(Bytes::new(32), Align::EIGHT, OpaquePassing::Indirect);
    model.define_opaque_class(text, opaque)?;
    model.define_class(
        holder,
        ClassDefinition::new().with_field(Field::new("text", text.ty())),
    )?;

    let constant = model.qualified(text.ty(), Qualifiers::CONST)?;
    let (target, source) = (model.reference(text.ty())?, model.reference(constant)?);
    let copy = Function::constructor(text, model.function_type(TypeId::VOID, [source])?);
    let assign = model.function_type(target, [source])?;
    for (operation, function) in [
        (
            DefaultConstruct,
            Function::free("make", model.function_type(TypeId::VOID, [target])?),
        ),
        (CopyConstruct, copy.clone()),
        (MoveConstruct, copy),
        (
            CopyAssign,
            Function::method(text, Unqualified::Operator("="), assign),
        ),
        (
            MoveAssign,
            Function::free("steal", model.function_type(TypeId::VOID, [target; 2])?),
        ),
    ] {
        let function = model.add_function(function)?;
        model.state_operation(text, operation, Means::Function(function))?;
    }
    define(&mut module, "run", TypeId::VOID, &[], |builder| {
        let [a, b, c] = [(); 3].map(|()| builder.local(holder.ty()).unwrap());
        builder.value_initialise(a)?;
        builder.copy_construct(b, a)?;
        builder.move_construct(c, b)?;
        builder.copy_assign(a, c)?;
        builder.move_assign(b, c)?;
        for object in [a, b, c] {
            builder.destroy_later(builder.scope(), object, When::Always)?;
        }
        Ok(())
    })?;
    assert_eq!(
        run_with(module, LIBRARY),
        "+new +new' +new'' =new'' -robbed -stolen -new'' "
    );
    Ok(())
}

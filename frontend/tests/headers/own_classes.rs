//! The front end's classes, as C++ uses them.

use crate::support::*;

fn add_method(
    world: &mut World,
    class: ClassId,
    name: impl Into<Unqualified>,
    ty: &str,
) -> Result<FunctionId> {
    let ty = world.ty(ty);
    world
        .module
        .model_mut()
        .add_function(Function::method(class, name, ty))
}

fn add_constructor(world: &mut World, class: ClassId, ty: &str) -> Result<FunctionId> {
    let ty = world.ty(ty);
    world
        .module
        .model_mut()
        .add_function(Function::constructor(class, ty))
}

fn add_class(
    world: &mut World,
    name: impl Into<Class>,
    fields: &[(&str, TypeId)],
) -> Result<ClassId> {
    let model = world.module.model_mut();
    let class = model.declare_class(name)?;
    let fields = fields.iter().map(|&(name, ty)| Field::new(name, ty));
    model.define_class(
        class,
        fields.fold(ClassDefinition::new(), ClassDefinition::with_field),
    )?;
    Ok(class)
}

#[test]
fn a_class_derives_from_an_interface() {
    let source = "
        #include <memory>
        class Task {
          long step;
          virtual long work(long) const = 0;
        protected:
          explicit Task(long step = 5) : step(step) {}
          long stride() const { return step; }
        public:
          virtual ~Task() { test::log(\"~Task\"); }
          long run() const { return work(100); }
          static void operator delete(void* p, unsigned long size) { test::log(size); ::operator delete(p); }
        };
        inline void finish(std::unique_ptr<Task> task) { test::log(task->run()); }";
    at_each_level(source, |world| {
        let [noisy, task] = ["Noisy", "Task"].map(|it| world.class(it));
        let mine = world.module.model_mut().declare_class("Mine")?;
        let constructor = add_constructor(world, mine, "void()")?;
        let work = add_method(world, mine, "work", "long(long) const")?;
        let definition = ClassDefinition::new().with_base(noisy).with_base(task);
        world.module.model_mut().define_class(mine, definition)?;
        world.define(constructor, |code| code.builder.begin_constructor_body())?;
        world.define(work, |code| {
            let this = code.builder.this()?.into();
            let (stride, x) = (code.method("stride", &[this])?, code.argument(0)?);
            code.operator("+", &[stride, x]).and_then(|it| code.ret(it))
        })?;
        let name = world.headers.spell(&mut world.module, mine.ty())?;
        let log = world.run(|code| {
            let owner = code.call(&format!("std::make_unique<{name}>"), &[])?;
            let object = code.operator("*", &[owner])?;
            assert_says(
                code.method("stride", &[object]),
                &["'stride' is a protected member"],
            );
            code.call("finish", &[owner]).map(drop)
        })?;
        assert_eq!(log, "+n 105 ~Task -n 24");
        Ok(())
    });
}

#[test]
fn a_base_with_virtual_bases_is_constructed_from_operands() {
    at_each_level("#include <sstream>", |world| {
        let base = world.class("std::istringstream");
        let mine = world.module.model_mut().declare_class("Reader")?;
        let constructor = add_constructor(world, mine, "void(const char*)")?;
        (world.module.model_mut()).define_class(mine, ClassDefinition::new().with_base(base))?;
        world.define(constructor, |code| {
            let (text, headers) = (code.argument(0)?, &mut *code.headers);
            let parts = [cxxlift_clang::lowering::Part::Base(base)];
            (code.builder).begin_constructor_body_with(&parts, |builder, _, place| {
                headers.construct(builder, place, &[text])
            })
        })?;
        let log = world.run(|code| {
            let text = code.text("31 cows");
            let (reader, number) = (
                code.variable(mine.ty(), &[text])?,
                code.variable(TypeId::LONG, &[])?,
            );
            code.operator(">>", &[reader, number])?;
            code.log(number)
        })?;
        assert_eq!(log, "31");
        Ok(())
    });
}

#[test]
fn templates_take_its_classes_members_and_operators() {
    at_each_level(
        "#include <algorithm>\n#include <string>\n#include <vector>",
        |world| {
            let string = world.ty("std::string");
            let scope = Scope::Namespace(world.module.model_mut().namespace("zoo")?);
            let fields = [
                ("name", string),
                ("class", TypeId::INT),
                ("errno", TypeId::CHAR),
            ];
            let animal = add_class(world, Name::new(scope, "Animal"), &fields)?;
            let vector =
                world
                    .headers
                    .instantiate_class(&mut world.module, "std::vector", [animal.ty()])?;

            let compare = "bool(const zoo::Animal&, const zoo::Animal&)";
            let ty = world.ty(compare);
            let less = Function::free(Name::new(scope, Unqualified::Operator("<")), ty);
            let less = world.module.model_mut().add_function(less)?;
            world.headers.expose(&mut world.module, less)?;
            let order = world.module.model_mut().declare_class("Backwards")?;
            let greater = add_method(world, order, Unqualified::Operator("()"), compare)?;
            world
                .module
                .model_mut()
                .define_class(order, ClassDefinition::new())?;
            for (id, token) in [(less, "<"), (greater, ">")] {
                world.define(id, |code| {
                    let names = [0, 1].map(|index| {
                        let animal = code.argument(index).unwrap();
                        code.evaluate(Form::Field("name"), &[animal]).unwrap()
                    });
                    code.operator(token, &names).and_then(|it| code.ret(it))
                })?;
            }

            let log = world.run(|code| {
                let animals = code.variable(vector.ty(), &[])?;
                for name in ["gnu", "an ant with a name that needs the heap", "yak"] {
                    let name = code.text(name);
                    let animal = code.evaluate(Form::List(animal.ty()), &[name])?;
                    code.method("push_back", &[animals, animal])?;
                }
                let [begin, end] = ["begin", "end"].map(|it| code.method(it, &[animals]).unwrap());
                let [begin, end] =
                    [begin, end].map(|it| it.place(&mut code.builder).unwrap().into());
                let backwards = code.evaluate(Form::Construct(order.ty()), &[])?;
                for operands in [&[begin, end][..], &[begin, end, backwards]] {
                    code.call("std::sort", operands)?;
                    let first = code.method("front", &[animals])?;
                    let name = code.evaluate(Form::Field("name"), &[first])?;
                    code.method("c_str", &[name]).and_then(|it| code.log(it))?;
                }
                Ok(())
            })?;
            assert_eq!(log, "an ant with a name that needs the heap yak");
            Ok(())
        },
    );
}

#[test]
fn cxx_sees_the_same_layout() -> Result<()> {
    let mut world =
        World::new("template <class T> constexpr long shape = sizeof(T) * 100 + alignof(T);");
    let empty = add_class(&mut world, "Empty", &[])?;
    let model = world.module.model_mut();
    let [byte, word] =
        [TypeId::CHAR, TypeId::LONG].map(|ty| move |name: &str| Field::new(name, ty));
    let plain = || {
        ClassDefinition::new()
            .with_field(byte("a"))
            .with_field(word("b"))
    };
    let definitions = [
        (plain().with_packed(true), 901),
        (plain().with_max_field_align(Align::new(2)), 1002),
        (plain().with_align(Align::new(64)), 6464),
        (
            plain().with_field(byte("c").with_align(Align::new(32))),
            6432,
        ),
        (
            plain()
                .with_field(word("c").with_width(Bits::new(3)))
                .with_field(byte("d")),
            2408,
        ),
        (
            plain().with_field(Field::new("e", empty.ty()).with_no_unique_address(true)),
            1608,
        ),
        (
            plain()
                .with_base(Base::new(empty, Inheritance::Virtual))
                .with_final(true),
            2408,
        ),
    ];
    let mut classes = Vec::new();
    for (number, (definition, expected)) in definitions.into_iter().enumerate() {
        let class = model.declare_class(
            Name::from("Case")
                .with_arguments([TemplateArgument::Integer(TypeId::INT, number as i128)]),
        )?;
        model.define_class(class, definition)?;
        classes.push((class, expected));
    }
    let World {
        headers, module, ..
    } = &mut world;
    for (class, expected) in classes {
        let name = format!("shape<{}>", headers.spell(module, class.ty())?);
        assert_eq!(
            headers.find_constant(module, &name)?.1,
            Constant::Integer(expected)
        );
    }
    Ok(())
}

#[test]
fn it_completes_a_class_that_a_header_declares() {
    let source = "struct Handle; template <class T> long number(T* it) { return it->number; }
        inline Handle* same(Handle* it) { return it; }";
    at_each_level(source, |world| {
        let declared = world.class("Handle");
        let handle = add_class(world, "Handle", &[("number", TypeId::LONG)])?;
        assert_eq!(handle, declared);
        let log = world.run(|code| {
            let eight = code.evaluate(Form::Name("8L"), &[])?;
            let object = code.variable(handle.ty(), &[eight])?;
            let pointer = code.operator("&", &[object])?;
            let pointer = code.call("same", &[pointer])?;
            code.call("number", &[pointer]).and_then(|it| code.log(it))
        })?;
        assert_eq!(log, "8");
        Ok(())
    });
}

#[test]
fn a_class_that_both_sides_define_is_refused() -> Result<()> {
    let mut world = World::new("struct Node { char a, b; }; inline Node make() { return {}; }");
    let node = add_class(&mut world, "Node", &[("value", TypeId::DOUBLE)])?;
    for _ in 0..2 {
        assert_says(
            world.headers.spell(&mut world.module, node.ty()),
            &["'Node'", "redefinition"],
        );
        assert_says(
            world.headers.find_function(&mut world.module, "make"),
            &["'Node' is defined both"],
        );
    }
    Ok(())
}

#[test]
fn what_the_model_states_holds_in_cxx() {
    at_each_level("#include <vector>", |world| {
        let model = world.module.model_mut();
        let [counter, opaque] = ["Counter", "Opaque"].map(|it| model.declare_class(it).unwrap());
        let field = Field::new("count", TypeId::LONG).with_initialiser(true);
        model.define_class(counter, ClassDefinition::new().with_field(field))?;
        model.state_initialiser(counter.field(0), Constant::Integer(77))?;
        model.define_opaque_class(
            opaque,
            Opaque::new(Bytes::new(8), Align::EIGHT, OpaquePassing::Indirect),
        )?;
        let constant = model.qualified(opaque.ty(), Qualifiers::CONST)?;
        let (reference, source) = (model.reference(opaque.ty())?, model.reference(constant)?);
        let ty = model.function_type(TypeId::VOID, [reference, source])?;
        let clone = model.add_function(Function::free("clone", ty))?;
        model.state_operation(opaque, Operation::DefaultConstruct, Means::Trivial)?;
        model.state_operation(opaque, Operation::CopyConstruct, Means::Function(clone))?;
        world.define(clone, |code| {
            let text = code.text("clone");
            code.log(text)
        })?;

        let [counters, opaques] = [counter, opaque].map(|it| {
            world
                .headers
                .instantiate_class(&mut world.module, "std::vector", [it.ty()])
                .unwrap()
        });
        let log = world.run(|code| {
            let two = code.int(2);
            let counters = code.variable(counters.ty(), &[two])?;
            let last = code.method("back", &[counters])?;
            code.evaluate(Form::Field("count"), &[last])
                .and_then(|it| code.log(it))?;
            let original = code.variable(opaque.ty(), &[])?;
            code.variable(opaques.ty(), &[two, original]).map(drop)
        })?;
        assert_eq!(log, "77 clone clone");
        Ok(())
    });
}

#[test]
fn a_class_of_any_name_has_its_namespace_and_is_named_in_errors() -> Result<()> {
    let mut world = World::new("template <class T> long pick_from(T it) { return pick(it); }");
    let model = world.module.model_mut();
    let geo = Scope::Namespace(model.namespace("geo")?);
    let outer = Scope::Class(model.declare_class(Name::new(geo, "Outer"))?);
    let classes: [(Class, &str); 4] = [
        (Name::new(outer, "Inner").into(), "'geo::Outer::Inner'"),
        (
            Name::new(geo, "Box").with_arguments([TypeId::INT]).into(),
            "'geo::Box<int>'",
        ),
        (
            Class::new(Name::new(geo, "Own")).with_linkage(Linkage::Internal),
            "'geo::Own'",
        ),
        (Name::new(geo, "class").into(), "'geo::class'"),
    ];
    for (class, name) in classes {
        let class = add_class(&mut world, class, &[("new", TypeId::LONG)])?;
        let model = world.module.model_mut();
        let ty = model.function_type(TypeId::LONG, [class.ty()])?;
        let pick = model.add_function(Function::free(Name::new(geo, "pick"), ty))?;
        world.headers.expose(&mut world.module, pick)?;
        world.define(pick, |code| {
            let object = code.builder.parameter(0)?.into();
            code.evaluate(Form::Field("new"), &[object])
                .and_then(|it| code.ret(it))
        })?;
        let log = world.run(|code| {
            let six = code.evaluate(Form::Name("6L"), &[])?;
            let object = code.evaluate(Form::List(class.ty()), &[six])?;
            assert_says(code.operator("-", &[object]), &[name]);
            code.call("pick_from", &[object])
                .and_then(|it| code.log(it))
        })?;
        assert_eq!(log, "6");
        let alias = world.headers.spell(&mut world.module, class.ty())?;
        assert_says(
            world.headers.find_enumeration(&mut world.module, &alias),
            &[name],
        );
    }
    Ok(())
}

#[test]
fn a_member_that_cxx_would_have_used_cannot_come_late() -> Result<()> {
    let mut world = World::new("");
    let noisy = world.ty("Noisy");
    let class = add_class(&mut world, "Late", &[("part", noisy)])?;
    add_method(&mut world, class, "f", "void(long)")?;
    world.headers.spell(&mut world.module, class.ty())?;
    for outcome in [
        add_constructor(&mut world, class, "void()"),
        add_constructor(&mut world, class, "void(const Late&)"),
        add_method(
            &mut world,
            class,
            Unqualified::Operator("="),
            "void(Late&&)",
        ),
        add_method(&mut world, class, "f", "void(int)"),
    ] {
        assert_says(outcome, &["shown to C++"]);
    }
    let model = world.module.model_mut();
    assert_says(
        model.state_operation(class, Operation::CopyAssign, Means::Trivial),
        &["shown to C++"],
    );
    add_method(&mut world, class, "g", "void()")?;
    let again = add_method(&mut world, class, "f", "void(long)")?;
    world.define(again, |code| {
        assert_says(code.call("query", &[]), &["undeclared identifier 'query'"]);
        Ok(())
    })
}

#[test]
fn a_function_that_cxx_knows_can_be_exposed_again() -> Result<()> {
    let mut world = World::new(
        "#include <cstring>\nlong hook(long); inline long call() { return hook(strlen(test::logged) + 1); }",
    );
    let [ty, length] = ["long(long)", "unsigned long(const char*)"].map(|it| world.ty(it));
    let model = world.module.model_mut();
    let hook = model.add_function(Function::free("hook", ty))?;
    let own = model.add_function(Function::free("own", ty))?;
    let strlen = model.add_function(Function::extern_c("strlen", length))?;
    let imported = world.headers.find_function(&mut world.module, "call")?;
    for id in [hook, own, strlen, imported, own] {
        world.headers.expose(&mut world.module, id)?;
    }
    for id in [hook, own] {
        world.define(id, |code| code.argument(0).and_then(|it| code.ret(it)))?;
    }
    let log = world.run(|code| {
        let sum = code.evaluate(
            Form::Written("call() + own(20) + strlen(test::logged)"),
            &[],
        )?;
        code.log(sum)
    })?;
    assert_eq!(log, "21");
    Ok(())
}

#[test]
fn cxx_sees_each_kind_of_member() -> Result<()> {
    let mut world = World::new("#include <map>\n#include <type_traits>");
    let nothing = world.ty("void()");
    let model = world.module.model_mut();
    let owner = model.add_function(Function::free("owner", nothing))?;
    let class = model.declare_class(Name::new(Scope::Function(owner), "Local"))?;
    let colour = Enum::new(Name::new(Scope::Class(class), "Colour"), TypeId::CHAR);
    let colour = model.add_enum(colour)?.ty();
    let ty = model.function_type(TypeId::LONG, [])?;
    let seven = model.add_function(Function::free(Name::new(Scope::Class(class), "seven"), ty))?;
    let to_long = Unqualified::Conversion(TypeId::LONG);
    let to_long = add_method(&mut world, class, to_long, "long() const")?;
    let definition = ClassDefinition::new()
        .with_field(Field::new("colour", colour))
        .with_field(Field::new("secret", TypeId::LONG).with_access(Access::Private));
    world.module.model_mut().define_class(class, definition)?;
    for (id, text) in [(seven, "7L"), (to_long, "$0.secret + $0.seven() + 1")] {
        world.define(id, |code| {
            let this = (id == to_long)
                .then(|| code.builder.this_object())
                .transpose()?;
            let operands = Vec::from_iter(this.map(Operand::Place));
            code.evaluate(Form::Written(text), &operands)
                .and_then(|it| code.ret(it))
        })?;
    }
    let [local, colour] =
        [class.ty(), colour].map(|it| world.headers.spell(&mut world.module, it).unwrap());
    let log = world.run(|code| {
        let object = code.variable(class.ty(), &[])?;
        assert_says(
            code.evaluate(Form::Field("secret"), &[object]),
            &["private member of 'owner::Local'"],
        );
        for text in [
            "$0 * 2".to_owned(),
            format!("{local}::seven()"),
            format!("std::is_enum_v<{colour}> + sizeof($0.colour)"),
            format!("std::map<{colour}, {local}>()[$0.colour]"),
        ] {
            code.evaluate(Form::Written(&text), &[object])
                .and_then(|it| code.log(it))?;
        }
        Ok(())
    })?;
    assert_eq!(log, "16 7 2 8");
    Ok(())
}

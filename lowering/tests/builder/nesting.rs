//! The deepest types and classes compile on a thread with an ordinary stack.

use cxxlift_abi::{ClassDefinition, Constant, Field, Name, Scope, Spelling, TypeId, Variable};
use cxxlift_lowering::{DebugInfo, Module, Options, Output};

use crate::support::define;

#[test]
fn with_debug_information() {
    let mut module = Module::new(Options::new().with_debug_info(DebugInfo::Full));
    let model = module.model_mut();
    let [mut pointer, mut array, mut holder] = [TypeId::INT; 3];
    for _ in 0..1023 {
        (pointer, array) = (
            model.pointer(pointer).unwrap(),
            model.array(array, 1).unwrap(),
        );
    }
    let (mut scope, mut alias) = (Scope::Global, model.spell(TypeId::INT).unwrap());
    for level in 0..4000 {
        scope = Scope::Namespace(model.namespace(Name::new(scope, "n")).unwrap());
        let class = model.declare_class(&*format!("S{level}")).unwrap();
        let definition = ClassDefinition::new().with_field(Field::new("m", holder));
        model.define_class(class, definition).unwrap();
        holder = class.ty();
    }
    for _ in 0..100_000 {
        let spelling = Spelling::Alias(Name::from("A").into(), alias, None);
        alias = model.spell(spelling).unwrap();
    }
    model.note_type(alias).unwrap();
    let variable = model.add_variable(Variable::new(Name::new(scope, "v"), array));
    (module.define_variable(variable.unwrap(), &Constant::Zero)).unwrap();
    let defined = define(&mut module, "f", holder, &[holder, pointer], |builder| {
        builder.type_info(pointer)?;
        builder.type_info(array)?;
        builder.name_parameter(1, "p")?;
        let object = builder.parameter(0)?;
        builder.name_local(object, "object")?;
        let copy = builder.load(object)?;
        builder.ret(copy)
    });
    defined.unwrap();
    assert!(module.emit(Output::Object).unwrap().bytes().len() > 100_000);
}

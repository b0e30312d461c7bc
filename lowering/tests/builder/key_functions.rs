//! Which object gets a class's virtual table when the front end does not say.

use cxxlift_abi::{Base, ClassDefinition, Function, Inheritance, Linkage, TypeId};
use cxxlift_lowering::{Level, Module, Options};

use crate::support::{dump, run_with};

const PROGRAM: &str = r#"
#include <cstdio>
#include <typeinfo>
struct Root {};
struct Shape : virtual Root {
  virtual int early() { return 1; }
  virtual int key();
  virtual int late();
  Shape();
};
Shape::Shape() {}
int Shape::late() { return 3; }
int main() {
  Shape* volatile shape = new Shape;
  printf("%d %d %s", shape->key(), shape->late(), typeid(*shape).name());
}
"#;

/// `Shape`, with these of its functions defined.
fn shape(level: Level, defined: &[&str]) -> Module {
    let mut module = Module::new(Options::new().with_level(level));
    let model = module.model_mut();
    let [root, class] = ["Root", "Shape"].map(|name| model.declare_class(name).unwrap());
    model.define_class(root, ClassDefinition::new()).unwrap();
    let ty = model.function_type(TypeId::INT, []).unwrap();
    let mut definition = ClassDefinition::new().with_base(Base::new(root, Inheritance::Virtual));
    let mut bodies = Vec::new();
    let linkages = [Linkage::Vague, Linkage::External, Linkage::External];
    for ((name, linkage), result) in ["early", "key", "late"].into_iter().zip(linkages).zip(1..) {
        let function = Function::method(class, name, ty).with_linkage(linkage);
        let function = model.add_function(function).unwrap();
        definition = definition.with_virtual(function);
        bodies.extend(defined.contains(&name).then_some((function, result)));
    }
    model.define_class(class, definition).unwrap();
    for (function, result) in bodies {
        let mut builder = module.define_function(function).unwrap();
        let result = builder.integer(TypeId::INT, result).unwrap();
        builder.ret(result).unwrap();
        builder.finish().unwrap();
    }
    module
}

#[test]
fn the_key_function_brings_the_tables_that_gxx_expects() {
    for level in [Level::O0, Level::O1] {
        let module = shape(level, &["early", "key"]);
        assert_eq!(run_with(module, PROGRAM), "2 3 5Shape");
    }
    assert!(dump(shape(Level::O1, &["early", "key"])).contains("_ZTT5Shape"));
}

#[test]
fn other_functions_bring_nothing() {
    assert!(!dump(shape(Level::O0, &["early", "late"])).contains("_ZTV5Shape"));
}

//! Inputs on which a naive method would not finish, and misuse.

use cxxlift_abi::{Base, ClassId, Constant, TypeId, Variant};
use cxxlift_itanium::Entity;

use crate::{Program, field, fields, shared};

fn diamonds(p: &mut Program, mut top: ClassId, count: u32, base: fn(ClassId) -> Base) -> ClassId {
    for _ in 0..count {
        let [left, right] = ["L", "R"].map(|name| p.class(name, fields(&[]).with_base(base(top))));
        top = p.class("D", fields(&[]).with_base(left).with_base(right));
    }
    top
}

#[test]
fn stacked_diamonds() {
    let p = &mut Program::default();
    let (root, _) = p.with_f("A", fields(&[TypeId::LONG]), &[]);
    let repeated = diamonds(p, root, 12, Base::from);
    let group = p.abi.vtable_group(&p.model, &Entity::VTable(repeated));
    assert_eq!(group.unwrap().tables().len(), 1 << 12);
    let vast = diamonds(p, root, 40, Base::from);
    assert_eq!(p.abi.layout(&p.model, vast).unwrap().size().get(), 16 << 40);
    assert_eq!(p.abi.cast_hint(&p.model, root, vast), Ok(-3));
    let joined = diamonds(p, root, 30, shared);
    let tables = p.abi.construction_vtables(&p.model, joined).unwrap();
    assert_eq!(tables.len(), 3 * 30 - 1);
}

#[test]
fn many_functions_under_deep_inheritance() {
    let p = &mut Program::default();
    let mut class = p.model.declare_class("A").unwrap();
    let mut functions: Vec<_> = (0..999)
        .map(|number| p.method(class, &format!("f{number}"), TypeId::VOID))
        .collect();
    functions.push(p.method(class, "f", TypeId::VOID));
    let definition = (functions.iter()).fold(fields(&[]), |class, &f| class.with_virtual(f));
    p.model.define_class(class, definition).unwrap();
    let mut last = functions[999];
    for _ in 0..100 {
        (class, last) = p.with_f("B", fields(&[]).with_base(class), &[last]);
    }
    let slot = p.abi.slot_offset(&p.model, last, Variant::Complete);
    assert_eq!(slot.unwrap().get(), 999 * 8);
    let table = p.abi.data(&p.model, &Entity::VTable(class)).unwrap();
    assert_eq!(table.references().len(), 1001);
}

#[test]
fn huge_arrays_of_empty_classes() {
    let p = &mut Program::default();
    let empty = p.class("E", fields(&[]));
    let array = p.model.array(empty.ty(), 1 << 40).unwrap();
    let holder = p.ty(fields(&[array]));
    let overlapping = field(holder).with_no_unique_address(true);
    let ty = p.ty(fields(&[]).with_base(empty).with_field(overlapping));
    assert_eq!(p.abi.size_of(&p.model, ty).unwrap().get(), (1 << 40) + 1);
    let filler = Box::new(Constant::Class(vec![], vec![]));
    let data = (p.abi).constant_data(&p.model, array, &Constant::Elements(vec![], filler));
    assert!(data.unwrap().bytes().is_empty());
}

#[test]
fn types_without_a_size_are_errors() {
    let p = &mut Program::default();
    let half = p.model.array(TypeId::CHAR, 1 << 56).unwrap();
    let large_class = p.ty(fields(&[half, half]));
    let large_array = p.model.array(half, 1 << 20).unwrap();
    let incomplete = p.model.declare_class("I").unwrap();
    let deep = (0..4098).fold(TypeId::INT, |inner, _| p.ty(fields(&[inner])));
    for (ty, cause) in [
        (large_class, "is too large"),
        (large_array, "is too large"),
        (TypeId::VOID, "has no size"),
        (incomplete.ty(), "is incomplete"),
        (deep, "4096 deep"),
        (Program::default().ty(fields(&[])), "another module"),
    ] {
        let error = p.abi.size_of(&p.model, ty).unwrap_err();
        assert!(error.message().ends_with(cause), "{error}");
    }
}

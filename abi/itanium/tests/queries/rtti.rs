use cxxlift_abi::{
    Access, Base, Class, FunctionType, Linkage, Qualifiers, Type, TypeId, VTableHome,
};
use cxxlift_itanium::Entity;

use crate::{Program, fields, shared};

#[test]
fn classes() {
    let p = &mut Program::default();
    let a = p.class("A", fields(&[TypeId::INT]));
    let b = p.class("B", fields(&[]).with_base(a));
    let [c, d] = ["C", "D"].map(|name| p.class(name, fields(&[]).with_base(shared(a))));
    let hidden = Base::from(d).with_access(Access::Private);
    let e = p.class("E", fields(&[]).with_base(c).with_base(hidden));
    // Flags and base count share a word: 2 | 2 << 32 is a diamond with two bases.
    for (class, kind, members) in [
        (a, "17__class", "_ZTS1A"),
        (b, "20__si_class", "_ZTS1B _ZTI1A"),
        (c, "21__vmi_class", "_ZTS1C 4294967296 _ZTI1A -6141"),
        (e, "21__vmi_class", "_ZTS1E 8589934594 _ZTI1C 2 _ZTI1D 2048"),
    ] {
        let expected = format!("_ZTVN10__cxxabiv1{kind}_type_infoE+16 {members}");
        assert_eq!(p.dump(Entity::TypeInfo(class.ty())), expected);
    }
}

#[test]
fn who_defines_type_information() {
    let p = &mut Program::default();
    let incomplete = p.model.declare_class("I").unwrap();
    let incomplete = incomplete.ty();
    let keyed = fields(&[]).with_vtable_home(VTableHome::Elsewhere);
    let keyed = p.with_f("K", keyed, &[]).0;
    let keyed = keyed.ty();
    let [constant, volatile] = [Qualifiers::CONST, Qualifiers::VOLATILE]
        .map(|qualifiers| p.model.qualified(TypeId::INT, qualifiers).unwrap());
    let [to_incomplete, to_keyed, to_constant, to_volatile] =
        [incomplete, keyed, constant, volatile].map(|ty| p.model.pointer(ty).unwrap());
    for (ty, linkage) in [
        (to_constant, Linkage::External),
        (to_volatile, Linkage::Vague),
        (keyed, Linkage::External),
        (to_keyed, Linkage::Vague),
        (to_incomplete, Linkage::Internal),
    ] {
        let emission = p.abi.emission(&p.model, &Entity::TypeInfo(ty)).unwrap();
        assert_eq!(emission.linkage(), linkage, "{}", p.model.describe_type(ty));
    }
    let info = p.dump(Entity::TypeInfo(to_incomplete));
    assert!(
        info.ends_with("pointer_type_infoE+16 _ZTSP1I 8 _ZTI1I"),
        "{info}"
    );
}

#[test]
fn only_the_name_of_an_internal_type_has_a_star() {
    for (linkage, expected) in [(Linkage::Internal, "*P1S"), (Linkage::Vague, "P1S")] {
        let p = &mut Program::default();
        let class = p.model.declare_class(Class::new("S").with_linkage(linkage));
        let pointer = Type::Pointer(class.unwrap().ty());
        let name = Entity::TypeName(p.model.intern(pointer).unwrap());
        let name = p.abi.data(&p.model, &name).unwrap();
        assert_eq!(name.bytes(), expected.as_bytes());
        assert_eq!(name.size().get(), expected.len() as u64 + 1);
    }
}

#[test]
fn a_pointer_keeps_qualifiers_and_noexcept_in_its_flags() {
    let p = &mut Program::default();
    let element = p.model.qualified(TypeId::INT, Qualifiers::CONST).unwrap();
    let function = FunctionType::new(TypeId::VOID, []).with_noexcept(true);
    for (pointee, expected) in [
        (Type::Array(element, Some(3)), "_ZTSPA3_Ki 1 _ZTIA3_i"),
        (Type::Function(function), "_ZTSPDoFvvE 64 _ZTIFvvE"),
    ] {
        let pointee = p.model.intern(pointee).unwrap();
        let pointer = p.model.pointer(pointee).unwrap();
        let info = p.dump(Entity::TypeInfo(pointer));
        assert!(info.ends_with(expected), "{info}");
    }
}

#[test]
fn cast_hints() {
    let p = &mut Program::default();
    let (root, _) = p.with_f("root", fields(&[TypeId::LONG]), &[]);
    let [left, right] = ["left", "right"].map(|name| p.class(name, fields(&[]).with_base(root)));
    let twice = p.class("twice", fields(&[]).with_base(left).with_base(right));
    // The virtual base is reached privately first, and publicly later.
    let private = shared(left).with_access(Access::Private);
    let hidden = p.class("hidden", fields(&[]).with_base(private));
    let shown = p.class("shown", fields(&[]).with_base(shared(left)));
    let whole = p.class("whole", fields(&[]).with_base(hidden).with_base(shown));
    let casts = [(right, twice), (root, twice), (root, hidden), (root, whole)];
    let hints = casts.map(|(source, target)| p.abi.cast_hint(&p.model, source, target).unwrap());
    assert_eq!(hints, [16, -3, -2, -1]);
}

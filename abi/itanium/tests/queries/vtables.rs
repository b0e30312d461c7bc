use cxxlift_abi::{
    Bytes, ClassId, FunctionId, Target, TypeId, VTableFormat, Variant, VirtualFunction, VirtualKind,
};
use cxxlift_itanium::{Entity, mangle};

use crate::{Program, fields, shared};

/// `A { virtual void f(); }`, `B : virtual A { int i; }`, the same `C`, and `D : B, C { void f(); }`.
/// `A` is the primary base of both `B` and `C`, and in `D` only `B` keeps it.
fn diamond(p: &mut Program) -> ([ClassId; 4], FunctionId) {
    let (a, f) = p.with_f("A", fields(&[]), &[]);
    let [b, c] = ["B", "C"].map(|name| p.class(name, fields(&[TypeId::INT]).with_base(shared(a))));
    let (d, f) = p.with_f("D", fields(&[]).with_base(b).with_base(c), &[f]);
    ([a, b, c, d], f)
}

fn thunks(p: &mut Program, function: FunctionId) -> Vec<String> {
    let thunks = p.abi.thunks(&p.model, function, Variant::Complete).unwrap();
    let symbol = |thunk| mangle(&p.model, &Entity::Thunk(Box::new(thunk))).unwrap();
    thunks.into_iter().map(symbol).collect()
}

#[test]
fn a_lost_primary_base() {
    let p = &mut Program::default();
    let ([a, _, c, d], f) = diamond(p);
    let own = "0 0 0 _ZTI1D _ZN1D1fEv -16 -16 -16 _ZTI1D 0";
    assert_eq!(p.dump(Entity::VTable(d)), own);
    let c_in_d = Entity::ConstructionVTable(d, c, Bytes::new(16));
    assert_eq!(p.dump(c_in_d), "-16 -16 0 _ZTI1C 0 0 16 _ZTI1C _ZN1A1fEv");
    assert_eq!(
        p.abi.vbase_offset_offset(&p.model, d, a).unwrap().get(),
        -32
    );
    // No slot of D's holds this thunk, but one of a derived class may.
    assert_eq!(thunks(p, f), ["_ZTv0_n24_N1D1fEv"]);
    let misplaced = Entity::ConstructionVTable(d, c, Bytes::new(8));
    assert!(p.abi.data(&p.model, &misplaced).is_err());
}

#[test]
fn constructors_read_the_vtt() {
    let p = &mut Program::default();
    let ([a, b, c, d], _) = diamond(p);
    let vtt = "_ZTV1D+32 _ZTC1D0_1B+32 _ZTC1D0_1B+32 _ZTC1D16_1C+32 _ZTC1D16_1C+64 \
               _ZTV1D+32 _ZTV1D+72";
    assert_eq!(p.dump(Entity::Vtt(d)), vtt);
    let starts = [b.into(), c.into(), shared(a)].map(|base| p.abi.sub_vtt_index(&p.model, d, base));
    assert_eq!(starts, [Ok(Some(1)), Ok(Some(3)), Ok(None)]);
    let pointers = p.abi.vtable_pointers(&p.model, d).unwrap();
    let pointers: Vec<_> = (pointers.iter())
        .map(|p| (p.virtual_base(), p.offset().get(), p.vtt_index()))
        .collect();
    let expected = [
        (None, 0, Some(0)),
        (Some(a), 0, Some(5)),
        (None, 16, Some(6)),
    ];
    assert_eq!(pointers, expected);
}

#[test]
fn relative_entries_count_from_the_address_point() {
    // struct A { virtual void f(); int a; }; struct B : virtual A { void f(); };
    let dump = |has_rtti| {
        let target = Target::default().with_vtable_format(VTableFormat::Relative);
        let p = &mut Program::new(target.with_rtti(has_rtti));
        let (a, f) = p.with_f("A", fields(&[TypeId::INT]), &[]);
        let (b, _) = p.with_f("B", fields(&[]).with_base(shared(a)), &[f]);
        p.dump(Entity::VTable(b))
    };
    let expected = "8 0 _ZTI1B-4 _ZN1B1fEv -8 -8 _ZTI1B-4 _ZTv0_n12_N1B1fEv";
    assert_eq!(dump(true), expected);
    assert_eq!(dump(false), expected.replace("_ZTI1B-4", "0"));
}

#[test]
fn a_covariant_thunk_has_both_compilers_names() {
    // struct V { virtual V* f(); }; struct W : virtual V {}; struct D : W { D* f(); };
    let p = &mut Program::default();
    let [v, d] = ["V", "D"].map(|name| p.model.declare_class(name).unwrap());
    let [vf, df] = [v, d].map(|class| {
        let pointer = p.model.pointer(class.ty()).unwrap();
        p.method(class, "f", pointer)
    });
    p.model
        .define_class(v, fields(&[]).with_virtual(vf))
        .unwrap();
    let w = p.class("W", fields(&[]).with_base(shared(v)));
    let derived = (fields(&[]).with_base(w)).with_virtual(VirtualFunction::new(df).overriding(vf));
    p.model.define_class(d, derived).unwrap();
    let expected = ["_ZTch0_v0_n32_N1D1fEv", "_ZTcv0_n24_v0_n32_N1D1fEv"];
    assert_eq!(thunks(p, df), expected);
    let slot = p.abi.slot_offset(&p.model, df, Variant::Complete);
    assert_eq!(slot.unwrap().get(), 8);
}

#[test]
fn a_class_is_abstract_until_every_pure_function_is_overridden() {
    let p = &mut Program::default();
    let a = p.model.declare_class("A").unwrap();
    let f = p.method(a, "f", TypeId::VOID);
    let pure = fields(&[]).with_virtual(VirtualFunction::new(f).with_kind(VirtualKind::Pure));
    p.model.define_class(a, pure).unwrap();
    let (b, _) = p.with_f("B", fields(&[]).with_base(a), &[f]);
    let c = p.class("C", fields(&[]).with_base(a));
    let d = p.class("D", fields(&[]).with_base(b).with_base(c));
    let answers = [a, b, d].map(|class| p.abi.is_abstract(&p.model, class).unwrap());
    assert_eq!(answers, [true, false, true]);
    assert_eq!(p.dump(Entity::VTable(a)), "0 _ZTI1A __cxa_pure_virtual");
}

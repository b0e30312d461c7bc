use cxxlift_abi::{Constant, Member, Type, TypeId};

use crate::{Program, bits, field, fields};

fn image(p: &mut Program, ty: TypeId, value: Constant) -> String {
    let data = p.abi.constant_data(&p.model, ty, &value).unwrap();
    p.words(&data)
}

fn integers<const N: usize>(values: [i128; N]) -> Vec<Constant> {
    values.map(Constant::Integer).into()
}

#[test]
fn bit_fields_are_truncated_and_merged() {
    let p = &mut Program::default();
    let class = fields(&[])
        .with_field(bits("a", TypeId::INT, 3))
        .with_field(bits("", TypeId::INT, 2))
        .with_field(bits("b", TypeId::INT, 9));
    let ty = p.ty(class);
    let value = Constant::Class(vec![], integers([-1, 3, 0x301]));
    assert_eq!(image(p, ty, value), (7 | 0x101 << 5).to_string());
}

#[test]
fn any_integer_but_zero_is_true() {
    let p = &mut Program::default();
    let ty = p.ty(fields(&[TypeId::BOOL]).with_field(bits("b", TypeId::BOOL, 1)));
    assert_eq!(
        image(p, ty, Constant::Class(vec![], integers([256, 2]))),
        "1 1"
    );
}

#[test]
fn an_overlapping_member_spares_its_neighbour() {
    let p = &mut Program::default();
    let empty = p.ty(fields(&[]));
    let ty = p.ty(fields(&[TypeId::CHAR]).with_field(field(empty).with_no_unique_address(true)));
    let members = vec![Constant::Integer(5), Constant::Class(vec![], vec![])];
    assert_eq!(image(p, ty, Constant::Class(vec![], members)), "5");
}

#[test]
fn member_pointers_and_virtual_table_pointers() {
    let p = &mut Program::default();
    let (a, _) = p.with_f("A", fields(&[]), &[]);
    let (b, f) = p.with_f("B", fields(&[TypeId::LONG]), &[]);
    let d = p.class("D", fields(&[]).with_base(a).with_base(b));
    let whole = d.ty();
    let [data, method] = [TypeId::LONG, p.model[f].ty()]
        .map(|member| p.model.intern(Type::MemberPointer(whole, member)).unwrap());
    let to = |member| Constant::MemberPointer(member, vec![d]);
    assert_eq!(image(p, data, to(Member::Field(vec![b.field(0)]))), "16");
    assert_eq!(image(p, method, to(Member::Function(f))), "1 8");
    assert_eq!(
        p.abi
            .member_pointer_adjustment(&p.model, d, &[b])
            .unwrap()
            .get(),
        -8
    );

    let nulls = p.model.array(data, 2).unwrap();
    let holder = p.ty(fields(&[method, nulls]));
    assert_eq!(image(p, holder, Constant::Zero), "0 0 -1 -1");

    let bases = vec![Constant::Zero, Constant::Class(vec![], integers([7]))];
    let object = Constant::Class(bases, vec![]);
    assert_eq!(image(p, whole, object), "_ZTV1D+16 _ZTV1D+40 7");
}

#[test]
fn the_constant_sizes_a_flexible_array() {
    let p = &mut Program::default();
    let flexible = p.model.intern(Type::Array(TypeId::INT, None)).unwrap();
    let ty = p.ty(fields(&[TypeId::INT, flexible]));
    let elements = Constant::Elements(integers([2, 0]), Box::new(Constant::Zero));
    let value = Constant::Class(vec![], vec![Constant::Integer(1), elements]);
    assert_eq!(image(p, ty, value), "1 2 0");
}

#[test]
fn a_constant_must_suit_its_type() {
    let p = &mut Program::default();
    let pair = p.model.array(TypeId::INT, 2).unwrap();
    let truths = p.model.array(TypeId::BOOL, 2).unwrap();
    let base = p.class("S", fields(&[TypeId::INT]));
    let (class, derived) = (base.ty(), p.ty(fields(&[]).with_base(base)));
    let [of_derived, to_long] = [(derived, TypeId::INT), (class, TypeId::LONG)]
        .map(|(class, member)| p.model.intern(Type::MemberPointer(class, member)).unwrap());
    let to_member = || Constant::MemberPointer(Member::Field(vec![base.field(0)]), vec![]);
    for (ty, value) in [
        (TypeId::INT, Constant::double(1.0)),
        (TypeId::FLOAT, Constant::double(1e300)),
        (TypeId::FLOAT, Constant::Float(1.0_f64.to_bits().into())),
        (TypeId::LONG_DOUBLE, Constant::Float(1 << 80)),
        (TypeId::DOUBLE, Constant::Integer(1)),
        (TypeId::NULLPTR, Constant::Integer(1)),
        (truths, Constant::Bytes(vec![2])),
        (of_derived, to_member()),
        (to_long, to_member()),
        (pair, Constant::Bytes(vec![1; 9])),
        (
            pair,
            Constant::Elements(integers([1, 2, 3]), Box::new(Constant::Zero)),
        ),
        (class, Constant::Class(vec![], vec![])),
    ] {
        let error = p.abi.constant_data(&p.model, ty, &value).unwrap_err();
        assert!(error.message().contains("not a value of type"), "{error}");
    }
}

use cxxlift_abi::{Align, Class, ClassKey, Passing, Standard, Target, Type, TypeId};
use cxxlift_itanium::{Home, Transfer};

use crate::{Program, bits, field, fields, fresh};

fn home(home: Home) -> String {
    match home {
        Home::Integer { register, byte } => format!("r{register}.{byte}"),
        Home::Sse { register, byte } => format!("x{register}.{byte}"),
        Home::X87(register) => format!("st{register}"),
        Home::Stack(position) => format!("s{position}"),
        wide => format!("{wide:?}"),
    }
}

/// The result's transfer and then each argument's.
fn call(p: &mut Program, result: TypeId, arguments: &[TypeId]) -> Vec<String> {
    let layout = p.abi.call_layout(&p.model, result, arguments).unwrap();
    let transfers = [layout.result()].into_iter().chain(layout.arguments());
    let describe = |transfer: &Transfer| match transfer {
        Transfer::Nothing => "nothing".to_owned(),
        Transfer::Memory(position) => format!("memory {position}"),
        Transfer::Indirect(at) => format!("address {}", home(*at)),
        Transfer::Pieces(pieces) => (pieces.iter())
            .map(|piece| format!("{:?} {}", piece.scalar(), home(piece.home())))
            .collect::<Vec<_>>()
            .join(", "),
    };
    transfers.map(describe).collect()
}

fn argument(p: &mut Program, ty: TypeId) -> String {
    call(p, TypeId::VOID, &[ty]).remove(1)
}

fn union(p: &mut Program, members: &[TypeId]) -> TypeId {
    let union = Class::new(&*fresh("U")).with_key(ClassKey::Union);
    let union = p.model.declare_class(union).unwrap();
    p.model.define_class(union, fields(members)).unwrap();
    union.ty()
}

#[test]
fn aggregates_divide_into_their_members() {
    let p = &mut Program::default();
    let [seven, no_integers] = [7, 0].map(|length| p.model.array(TypeId::CHAR, length).unwrap());
    let flexible = p.model.intern(Type::Array(TypeId::INT, None)).unwrap();
    let gapped = fields(&[TypeId::FLOAT]).with_field(bits("", TypeId::INT, 8));
    let whole_bits = p.ty(fields(&[]).with_field(bits("i", TypeId::INT, 32)));
    for (class, expected) in [
        (fields(&[TypeId::INT, TypeId::FLOAT]), "I32 r0.0, F32 r0.4"),
        (fields(&[TypeId::FLOAT; 3]), "F32 x0.0, F32 x0.4, F32 x1.0"),
        (
            fields(&[TypeId::DOUBLE, TypeId::NULLPTR]),
            "F64 x0.0, I64 r0.0",
        ),
        (fields(&[seven]), "I32 r0.0, I16 r0.4, I8 r0.6"),
        (gapped, "F32 r0.0"),
        (fields(&[TypeId::FLOAT, no_integers]), "F32 r0.0"),
        (fields(&[TypeId::FLOAT, flexible]), "memory 0"),
        (
            fields(&[TypeId::CHAR, TypeId::INT]).with_packed(true),
            "memory 0",
        ),
        (
            fields(&[TypeId::CHAR, whole_bits]).with_packed(true),
            "memory 0",
        ),
        (fields(&[TypeId::LONG; 3]), "memory 0"),
        (fields(&[]).with_passing(Passing::Indirect), "address r0.0"),
    ] {
        let ty = p.ty(class);
        assert_eq!(argument(p, ty), expected);
    }
}

#[test]
fn unions_are_covered() {
    let p = &mut Program::default();
    let longs = p.model.array(TypeId::LONG, 2).unwrap();
    for (members, expected) in [
        ([TypeId::FLOAT, TypeId::DOUBLE], "F64 x0.0"),
        ([TypeId::FLOAT, TypeId::CHAR], "I32 r0.0"),
        ([TypeId::LONG_DOUBLE, longs], "I64 r0.0, I64 r1.0"),
        ([TypeId::LONG_DOUBLE, TypeId::INT], "memory 0"),
    ] {
        let ty = union(p, &members);
        assert_eq!(argument(p, ty), expected);
    }
}

#[test]
fn what_does_not_fit_leaves_its_register_to_the_next() {
    let p = &mut Program::default();
    let pair = p.ty(fields(&[TypeId::LONG; 2]));
    let large = p.ty(fields(&[TypeId::LONG; 3]));
    let arguments = [
        pair,
        pair,
        pair,
        TypeId::LONG_DOUBLE,
        TypeId::INT128,
        TypeId::CHAR,
    ];
    let expected = [
        "address r0.0",
        "I64 r1.0, I64 r2.0",
        "I64 r3.0, I64 r4.0",
        "I64 s0, I64 s8",
        "F80 s16",
        "I128 s32",
        "I8 r5.0",
    ];
    assert_eq!(call(p, large, &arguments), expected);
}

#[test]
fn long_doubles_return_on_the_x87_stack() {
    let p = &mut Program::default();
    let wrapped = p.ty(fields(&[]).with_field(field(TypeId::LONG_DOUBLE)));
    let complex = p.model.intern(Type::Complex(TypeId::LONG_DOUBLE)).unwrap();
    assert_eq!(call(p, wrapped, &[wrapped]), ["F80 st0", "memory 0"]);
    assert_eq!(
        call(p, complex, &[complex]),
        ["F80 st0, F80 st1", "memory 0"]
    );
}

#[test]
fn a_large_empty_class_takes_nothing() {
    let p = &mut Program::default();
    let empty = p.ty(fields(&[]).with_align(Align::new(32)));
    let expected = ["nothing", "nothing", "I64 r0.0"];
    assert_eq!(call(p, empty, &[empty, TypeId::LONG]), expected);
}

#[test]
fn gcc_11_counts_a_bit_field_without_bits_in_c() {
    for (standard, version, expected) in [
        (Standard::C, 16_u32, "F32 r0.0, F32 r0.4"),
        (Standard::C, 17, "F32 x0.0, F32 x0.4"),
        (Standard::Cxx17, 16, "F32 x0.0, F32 x0.4"),
    ] {
        let target = Target::default().with_standard(standard);
        let p = &mut Program::new(target.with_abi_version(version));
        let members = fields(&[TypeId::FLOAT])
            .with_field(bits("", TypeId::INT, 0))
            .with_field(field(TypeId::FLOAT));
        let class = p.class("S", members);
        assert_eq!(argument(p, class.ty()), expected);
    }
}

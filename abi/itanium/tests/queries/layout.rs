use cxxlift_abi::{
    Align, Bytes, ClassDefinition, Dialect, Function, Implementation, PodObstacles, Qualifiers,
    Standard, Target, Type, TypeId,
};
use cxxlift_itanium::PrimaryBase;

use crate::{Program, bits, field, fields, shared};

/// The size, dsize and alignment in bytes, and the fields' offsets in bits.
fn measure(p: &mut Program, definition: ClassDefinition) -> ([u64; 3], Vec<u64>) {
    let class = p.class("S", definition);
    let layout = p.abi.layout(&p.model, class).unwrap();
    let offsets = (0..).map_while(|index| layout.field_offset(index));
    let sizes = [layout.size(), layout.dsize(), layout.align().bytes()];
    (sizes.map(Bytes::get), offsets.map(|at| at.get()).collect())
}

#[test]
fn only_a_non_pod_lends_its_tail_padding() {
    let p = &mut Program::default();
    for (is_pod, expected) in [
        (false, ([8, 6, 4], vec![40])),
        (true, ([12, 9, 4], vec![64])),
    ] {
        let base = fields(&[TypeId::INT, TypeId::CHAR]).with_pod_for_layout(is_pod);
        let base = p.class("Base", base);
        assert_eq!(
            measure(p, fields(&[TypeId::CHAR]).with_base(base)),
            expected
        );
    }
}

#[test]
fn empty_objects_of_one_type_stay_apart() {
    let p = &mut Program::default();
    let empty = p.class("E", fields(&[]));
    let e = empty.ty();
    // struct : E { E e; int i; }
    let derived = fields(&[e, TypeId::INT]).with_base(empty);
    assert_eq!(measure(p, derived), ([8, 8, 4], vec![8, 32]));
    // struct { [[no_unique_address]] E a, b; char c; }
    let overlapping = fields(&[])
        .with_field(field(e).with_no_unique_address(true))
        .with_field(field(e).with_no_unique_address(true))
        .with_field(field(TypeId::CHAR));
    assert_eq!(measure(p, overlapping), ([2, 1, 1], vec![0, 8, 0]));
}

#[test]
fn bit_fields() {
    // struct { char a; int b : 30; int : 0; char c; char w : 70; char z; }
    let class = fields(&[TypeId::CHAR])
        .with_field(bits("b", TypeId::INT, 30))
        .with_field(bits("", TypeId::INT, 0))
        .with_field(field(TypeId::CHAR))
        .with_field(bits("w", TypeId::CHAR, 70))
        .with_field(field(TypeId::CHAR));
    let expected = ([32, 32, 8], vec![0, 32, 64, 64, 128, 200]);
    assert_eq!(measure(&mut Program::default(), class), expected);
}

#[test]
fn packing() {
    let p = &mut Program::default();
    let non_pod = p.ty(fields(&[TypeId::INT, TypeId::CHAR]).with_pod_for_layout(false));
    let packed = fields(&[TypeId::CHAR, TypeId::INT, non_pod])
        .with_field(bits("c", TypeId::INT, 3))
        .with_packed(true);
    assert_eq!(measure(p, packed), ([20, 17, 4], vec![0, 8, 64, 128]));
    let pragma = fields(&[TypeId::CHAR])
        .with_field(bits("b", TypeId::INT, 30))
        .with_field(field(TypeId::LONG))
        .with_max_field_align(Align::new(2));
    assert_eq!(measure(p, pragma), ([14, 14, 2], vec![0, 8, 48]));
}

#[test]
fn an_indirect_primary_base_lies_in_its_host() {
    // struct V : R, virtual S, virtual T {}, where T : virtual S, as in section 2.4.
    let p = &mut Program::default();
    let [r, s] = ["R", "S"].map(|name| p.with_f(name, fields(&[]), &[]).0);
    let t = p.class("T", fields(&[]).with_base(shared(s)));
    let v = fields(&[]).with_base(r).with_base(shared(s));
    let v = p.class("V", v.with_base(shared(t)));
    let layout = p.abi.layout(&p.model, v).unwrap();
    assert_eq!(layout.primary_base(), Some(PrimaryBase::NonVirtual(r)));
    assert_eq!(layout.virtual_bases(), [s, t].map(|c| (c, Bytes::new(8))));
    assert_eq!((layout.size().get(), layout.nvsize().get()), (16, 8));
}

#[test]
fn paths_to_bases() {
    let p = &mut Program::default();
    let a = p.class("A", fields(&[TypeId::INT]));
    let [b, c] = ["B", "C"].map(|name| p.class(name, fields(&[TypeId::INT]).with_base(a)));
    let d = p.class("D", fields(&[]).with_base(b).with_base(c));
    let e = p.class("E", fields(&[]).with_base(shared(d)));
    let path = p.abi.base_path(&p.model, e, &[c, a]).unwrap();
    assert_eq!((path.virtual_base(), path.offset().get()), (Some(d), 8));
    let ambiguous = p.abi.base_path(&p.model, e, &[a]).unwrap_err();
    assert_eq!(ambiguous.message(), "class 'E' has more than one base 'A'");
    let unrelated = p.abi.base_path(&p.model, b, &[c]).unwrap_err();
    assert_eq!(unrelated.message(), "class 'B' has no base 'C'");
}

#[test]
fn atomics_vectors_and_cookies() {
    let p = &mut Program::default();
    let three = p.ty(fields(&[TypeId::CHAR; 3]));
    for (ty, size, cookie) in [
        (Type::Atomic(three), 4, 8),
        (Type::Vector(TypeId::FLOAT, 3), 16, 16),
        (Type::Complex(TypeId::LONG_DOUBLE), 32, 16),
        (Type::Array(TypeId::INT, None), 0, 8),
    ] {
        let ty = p.model.intern(ty).unwrap();
        assert_eq!(p.abi.size_of(&p.model, ty), Ok(Bytes::new(size)));
        assert_eq!(
            p.abi.array_cookie_size(&p.model, ty),
            Ok(Bytes::new(cookie))
        );
    }
}

#[test]
fn an_array_variable_of_sixteen_bytes_is_aligned_to_sixteen() {
    let p = &mut Program::default();
    for (length, expected) in [(3, 4), (4, 16), (5, 16)] {
        let array = p.model.array(TypeId::INT, length).unwrap();
        let align = p.abi.variable_align(&p.model, array).unwrap();
        assert_eq!(align.get(), expected);
    }
}

/// The sizes of a class for g++ 11 to 16 and then for Clang, in C++20. The figures that the tests
/// expect are those of these compilers.
fn sizes(describe: impl Fn(&mut Program) -> ClassDefinition) -> Vec<u64> {
    let usual = Target::default().with_standard(Standard::Cxx20);
    let versions = (16..=21_u32).map(|version| usual.with_abi_version(version));
    let size = |target| {
        let p = &mut Program::new(target);
        let definition = describe(p);
        measure(p, definition).0[0]
    };
    (versions
        .chain([usual.with_dialect(Dialect::Clang)])
        .map(size))
    .collect()
}

#[test]
fn what_is_a_pod_depends_on_the_version() {
    let instantiated = PodObstacles::DECLARED_CONSTRUCTOR | PodObstacles::INSTANTIATED_CONSTRUCTOR;
    for (obstacles, expected) in [
        (PodObstacles::INITIALISER, [12, 8, 8, 8, 8, 8, 8]),
        (PodObstacles::DECLARED_CONSTRUCTOR, [8, 8, 8, 8, 8, 12, 12]),
        (instantiated, [8, 8, 8, 8, 8, 8, 12]),
        (
            PodObstacles::UNSATISFIED_ASSIGNMENT,
            [8, 8, 12, 12, 12, 12, 8],
        ),
    ] {
        let derived = |p: &mut Program| {
            let base = fields(&[TypeId::INT, TypeId::CHAR]).with_pod_obstacles(obstacles);
            fields(&[TypeId::CHAR]).with_base(p.class("Base", base))
        };
        assert_eq!(sizes(derived), expected, "{obstacles:?}");
    }
}

#[test]
fn where_empty_objects_and_overlapping_members_end_depends_on_the_version() {
    let behind = |p: &mut Program, inner: ClassDefinition| {
        let member = field(p.ty(inner)).with_no_unique_address(true);
        (fields(&[]).with_field(member)).with_field(field(TypeId::CHAR))
    };
    // struct : E { const E e; }
    let qualified = |p: &mut Program| {
        let empty = p.class("E", fields(&[]));
        let constant = p
            .model
            .intern(Type::Qualified(Qualifiers::CONST, empty.ty()));
        fields(&[constant.unwrap()]).with_base(empty)
    };
    assert_eq!(sizes(qualified), [1, 1, 1, 2, 2, 2, 2]);
    // The member is of struct : virtual E {}, where E is empty and alignas(16).
    let with_empty_base = |p: &mut Program| {
        let empty = p.class("E", fields(&[]).with_align(Align::SIXTEEN));
        behind(p, fields(&[]).with_base(shared(empty)))
    };
    assert_eq!(sizes(with_empty_base), [32, 16, 16, 16, 16, 16, 16]);
    // The member is of struct { short a : 7, b : 2; }, which is no POD.
    let with_bit_fields = |p: &mut Program| {
        let inner = (fields(&[]).with_pod_for_layout(false))
            .with_field(bits("a", TypeId::SHORT, 7))
            .with_field(bits("b", TypeId::SHORT, 2));
        behind(p, inner)
    };
    assert_eq!(sizes(with_bit_fields), [4, 2, 4, 4, 4, 4, 4]);
}

#[test]
fn a_late_defaulted_constructor_is_refused_only_where_it_changes_the_layout() {
    for (standard, is_implicit, is_accepted) in [
        (Standard::Cxx17, false, true),
        (Standard::Cxx20, false, false),
        (Standard::Cxx20, true, true),
    ] {
        let p = &mut Program::new(Target::default().with_standard(standard));
        let class = p.class("S", fields(&[TypeId::INT, TypeId::CHAR]));
        p.abi.layout(&p.model, class).unwrap();
        let constructor =
            Function::constructor(class, p.model.function_type(TypeId::VOID, []).unwrap());
        let late =
            (constructor.with_implementation(Implementation::Defaulted)).with_implicit(is_implicit);
        assert_eq!(p.model.add_function(late).is_ok(), is_accepted);
    }
}

//! Every conversion, and every pair that might fold, against what g++ computes without folding.

use std::fmt::Write;

use cxxlift_abi::{Constant, Function, TypeId};
use cxxlift_lowering::{Callee, Level, Module, Options};

use crate::support::{define, dump, run_with};

const SCALARS: [TypeId; 17] = [
    TypeId::BOOL,
    TypeId::SIGNED_CHAR,
    TypeId::UNSIGNED_CHAR,
    TypeId::SHORT,
    TypeId::UNSIGNED_SHORT,
    TypeId::INT,
    TypeId::UNSIGNED_INT,
    TypeId::LONG,
    TypeId::UNSIGNED_LONG,
    TypeId::INT128,
    TypeId::UNSIGNED_INT128,
    TypeId::FLOAT16,
    TypeId::FLOAT,
    TypeId::DOUBLE,
    TypeId::LONG_DOUBLE,
    TypeId::FLOAT128,
    TypeId::VOID_POINTER,
];
const FLOATS: std::ops::Range<usize> = 11..16;

const ORACLE: &str = r#"
#include <cstdio>
#include <type_traits>
using U = unsigned __int128;
template <class T> constexpr bool is_float = !std::is_integral_v<T> && !std::is_pointer_v<T>;
template <class To, class From> To cast(From x) {
    if constexpr (std::is_pointer_v<From> && !std::is_pointer_v<To>) return (To)(unsigned long)x;
    else if constexpr (std::is_pointer_v<To> && !std::is_pointer_v<From>) return (To)(unsigned long)x;
    else return (To)x;
}
// Whether the conversion is defined: a float must be within an integer's range.
template <class To, class From> bool fits(From x) {
    if constexpr (is_float<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
        __float128 top = 2 * (__float128)(U(1) << (8 * sizeof(To) - 1 - std::is_signed_v<To>));
        return (__float128)x < top && (__float128)x > (std::is_signed_v<To> ? -top : -1);
    }
    return true;
}
int checked, wrong;
template <class A, class B> void test(const char* name, B (*there)(A), A (*back)(A), A x) {
    if (!fits<B>(x)) return;
    B b = cast<B>(x);
    bool right = there(x) == b && (!fits<A>(b) || back(x) == cast<A>(b));
    checked++;
    if (!right && wrong++ < 20) std::printf("%s is wrong\n", name);
}
template <class A, class B> void all(const char* name, B (*there)(A), A (*back)(A)) {
    for (int bit = 0; bit < 128; bit++)
        for (int step = -1; step <= 1; step++) {
            __int128 n = (U(1) << bit) + step;
            test(name, there, back, cast<A>(n));
            test(name, there, back, cast<A>(__int128(-U(n))));
            if constexpr (is_float<A>) test(name, there, back, A(cast<A>(n) / 7));
        }
}
"#;

#[test]
fn every_pair_of_scalar_types_converts_as_in_gxx() {
    for level in [Level::O0, Level::O1] {
        let mut module = Module::new(Options::new().with_level(level));
        let (mut source, mut calls) = (ORACLE.to_owned(), String::new());
        for (i, &a) in SCALARS.iter().enumerate() {
            for (j, &b) in SCALARS.iter().enumerate() {
                if [a, b].contains(&TypeId::VOID_POINTER)
                    && (FLOATS.contains(&i) || FLOATS.contains(&j))
                {
                    continue;
                }
                let (there, back) = (format!("there_{i}_{j}"), format!("back_{i}_{j}"));
                for (name, result) in [(&there, b), (&back, a)] {
                    let converts = define(&mut module, name, result, &[a], |builder| {
                        let x = builder.argument(0)?;
                        let converted = builder.convert(x, b)?;
                        let converted = builder.convert(converted, result)?;
                        builder.ret(converted)
                    });
                    converts.unwrap();
                }
                let [a, b] = [a, b].map(|ty| module.model().describe_type(ty));
                writeln!(
                    source,
                    "extern \"C\" {{ {b} {there}({a}); {a} {back}({a}); }}"
                )
                .unwrap();
                writeln!(calls, "all(\"{a} to {b}\", {there}, {back});").unwrap();
            }
        }
        write!(
            source,
            "int main() {{ {calls} std::printf(\"%d %d\", checked > 150000, wrong); }}"
        )
        .unwrap();
        assert_eq!(run_with(module, &source), "1 0", "at {level:?}");
    }
}

/// The optimised IR of a function that converts its argument along a chain of types.
fn round_trip(level: Level, chain: &[TypeId]) -> String {
    let mut module = Module::new(Options::new().with_level(level));
    let converts = define(&mut module, "f", chain[0], &chain[..1], |builder| {
        let mut value = builder.argument(0)?;
        for &ty in chain.iter().skip(1).chain(&chain[..1]) {
            value = builder.convert(value, ty)?;
        }
        builder.ret(value)
    });
    converts.unwrap();
    dump(module)
}

#[test]
fn a_conversion_that_changes_no_bit_records_nothing() {
    for chain in [
        [TypeId::INT, TypeId::UNSIGNED_INT],
        [TypeId::VOID_POINTER, TypeId::LONG],
    ] {
        assert_eq!(
            round_trip(Level::O0, &chain),
            round_trip(Level::O0, &chain[..1])
        );
    }
}

#[test]
fn exact_pairs_fold_and_lossy_ones_do_not() {
    let folds = |a, b| round_trip(Level::O1, &[a, b]) == round_trip(Level::O1, &[a]);
    assert!(folds(TypeId::SHORT, TypeId::LONG));
    assert!(folds(TypeId::UNSIGNED_CHAR, TypeId::INT128));
    assert!(folds(TypeId::VOID_POINTER, TypeId::UNSIGNED_INT128));
    assert!(folds(TypeId::FLOAT, TypeId::DOUBLE));
    assert!(folds(TypeId::DOUBLE, TypeId::LONG_DOUBLE));
    assert!(folds(TypeId::INT, TypeId::DOUBLE));
    assert!(folds(TypeId::UNSIGNED_SHORT, TypeId::FLOAT));
    assert!(!folds(TypeId::INT, TypeId::FLOAT));
    assert!(!folds(TypeId::LONG, TypeId::DOUBLE));
    assert!(!folds(TypeId::LONG, TypeId::INT));
    assert!(!folds(TypeId::DOUBLE, TypeId::FLOAT));
}

#[test]
fn a_pair_of_bit_casts_folds() {
    let mut module = Module::new(Options::new().with_level(Level::O1));
    let casts = define(
        &mut module,
        "f",
        TypeId::DOUBLE,
        &[TypeId::DOUBLE],
        |builder| {
            let x = builder.argument(0)?;
            let bits = builder.bit_cast(x, TypeId::LONG)?;
            let restored = builder.bit_cast(bits, TypeId::DOUBLE)?;
            builder.ret(restored)
        },
    );
    casts.unwrap();
    assert_eq!(dump(module), round_trip(Level::O1, &[TypeId::DOUBLE]));
}

#[test]
fn a_call_through_a_cast_constant_pointer_is_direct() {
    let compile = |through_pointer: bool| {
        let mut module = Module::new(Options::new().with_level(Level::O1));
        let model = module.model_mut();
        let ty = model.function_type(TypeId::INT, []).unwrap();
        let callee = model.add_function(Function::extern_c("g", ty)).unwrap();
        let calls = define(&mut module, "f", TypeId::INT, &[], |builder| {
            let mut target = Callee::Direct(callee);
            if through_pointer {
                let pointer = builder.function_pointer(callee)?;
                let erased = builder.convert(pointer, TypeId::UNSIGNED_LONG)?;
                target = Callee::Pointer(builder.convert(erased, pointer.ty())?);
            }
            let result = builder.call(target, &[])?;
            builder.ret(result)
        });
        calls.unwrap();
        dump(module)
    };
    // A call through a pointer is not taken for one of the C library, whatever its name.
    assert_eq!(compile(true).replace(" opaque", ""), compile(false));
}

#[test]
fn an_invalid_conversion_names_both_types() {
    let mut module = Module::new(Options::new());
    let error = define(&mut module, "f", TypeId::VOID, &[], |builder| {
        let half = builder.constant(TypeId::DOUBLE, &Constant::double(0.5))?;
        builder.convert(half, TypeId::VOID_POINTER).map(drop)
    });
    assert_eq!(
        error.unwrap_err().message(),
        "cannot convert 'double' to 'void*'"
    );
}

use std::io::Write;

use cxxlift_abi::{Model, Result, Target, VTableFormat};
use cxxlift_lowering::{Module, Options};

use super::{Counts, compare};
use crate::import::{Importer, Peer};

const DIAMOND: &str = "
    struct A { virtual void f(); int a; };
    struct B : virtual A {};
    struct C : virtual A {};
    struct D : B, C { void f(); };
    void D::f() {}";

/// Imports the definitions of a source, lets `plant` tamper with the model, and compares.
fn verify(source: &str, format: VTableFormat, plant: fn(&mut Model)) -> Result<Counts> {
    let mut file = tempfile::NamedTempFile::with_suffix(".cpp").unwrap();
    file.write_all(source.as_bytes()).unwrap();
    let compared = cxxlift_clang_bridge::parse(&[file.path()], |unit| {
        let target = Target::default().with_vtable_format(format);
        let mut module = Module::new(Options::default().with_target(target));
        module.model_mut().trust_front_end();
        let mut importer = Importer::new(unit, Peer::Target, Default::default());
        for decl in unit.required_definitions() {
            importer.function(&mut module, decl)?;
        }
        plant(module.model_mut());
        compare(&importer, &mut module)
    });
    compared.unwrap()
}

#[test]
fn counts_what_it_compared() {
    let expected = Counts {
        layouts: 4,
        vtables: 4,
        vtts: 3,
        construction_vtables: 2,
        thunks: 1,
        names: 6,
        ..Counts::default()
    };
    assert_eq!(
        verify(DIAMOND, VTableFormat::Absolute, |_| ()),
        Ok(expected)
    );
}

/// Clang is not told that the format is relative, so our offsets lie elsewhere than its own.
#[test]
fn catches_a_planted_offset() {
    let error = verify(DIAMOND, VTableFormat::Relative, |_| ()).unwrap_err();
    let expected = "'_ZTv0_n12_N1D1fEv' here and '_ZTv0_n24_N1D1fEv' there";
    assert!(error.message().ends_with(expected), "{error}");
    assert!(error.position().is_some_and(|at| at.ends_with(":5:28")));

    let source = "struct A {}; struct B : virtual A {}; void f(B) {}";
    let error = verify(source, VTableFormat::Relative, |_| ()).unwrap_err();
    assert!(error.message().starts_with("a layout of 'B'"), "{error}");
}

#[test]
fn catches_a_planted_name() {
    let rename = |model: &mut Model| {
        let ty = model.defined_classes()[0].ty();
        model.supply_type_name(ty, "1Z".to_owned()).unwrap();
    };
    let error = verify(DIAMOND, VTableFormat::Absolute, rename).unwrap_err();
    let expected = "a symbol of 'A' differs from Clang's: '_ZTS1Z' here and '_ZTS1A' there";
    assert_eq!(error.message(), expected);
}

#[test]
fn accepts_what_the_policy_lists() {
    let covariant = "
        struct V { virtual V* f(); }; struct W : virtual V {}; struct D : W { D* f(); };
        D* D::f() { return this; }";
    let ref_qualified = "
        struct A { virtual void f() &; virtual void f() &&; virtual void g(); int a; };
        struct B : virtual A { void g(); };
        void B::g() {}";
    let ambiguous = "
        struct A { virtual A* f(); }; struct B : A { B* f(); }; struct C : A { C* f(); };
        struct D : virtual B, C { D* f(); };
        D* D::f() { return this; }";
    for (source, differences) in [(covariant, 0), (ref_qualified, 3), (ambiguous, 1)] {
        let counts = verify(source, VTableFormat::Absolute, |_| ()).unwrap();
        assert_eq!(counts.intended_differences, differences);
    }
}

//! Functions with a version for each kind of processor, and how a program tells those apart.

use crate::handle::{Decl, Unit};
pub use ffi::{ProcessorTest, Versioning};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    /// How a function comes by its versions.
    #[derive(Debug)]
    enum Versioning {
        /// It has only one.
        None,
        /// Each is declared apart, with a `target` attribute.
        Target,
        /// `target_clones` lists them, and they share one definition.
        Clones,
    }

    /// What libgcc's description of the processor must hold.
    #[derive(Clone, Copy, Debug, Default)]
    struct ProcessorTest {
        /// Which word of `__cpu_model` is to equal `identity`: the vendor, the type or the subtype.
        word: u32,
        /// It is 0 if any processor will do.
        identity: u32,
        /// The bits that must be set in the last word of `__cpu_model`, and in `__cpu_features2`.
        features: [u32; 4],
    }

    struct RawVersion {
        decl: usize,
        index: u32,
        number: u32,
        architecture: String,
        features: Vec<String>,
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("versions.h");

        type Unit = crate::session::ffi::Unit;
        fn versioning(decl: &Decl) -> Versioning;
        fn versions(unit: &Unit, decl: &Decl) -> Vec<RawVersion>;
        fn add_to_test(name: &str, test: &mut ProcessorTest) -> bool;
    }
}

/// One version of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Version<'a> {
    /// Its declaration, which clones share.
    pub decl: Decl<'a>,
    /// For a clone, its position in the attribute.
    pub index: u32,
    /// The same, counted as if the default came last.
    pub number: u32,
    /// What follows `arch=`, or nothing.
    pub architecture: String,
    /// The features that it names, the most demanding first.
    pub features: Vec<String>,
}

impl Version<'_> {
    /// Whether it is the one for any processor.
    pub fn is_default(&self) -> bool {
        self.architecture.is_empty() && self.features.is_empty()
    }
}

/// The test for a processor that has all of these names: features, levels such as `x86-64-v3`, and
/// at most one vendor or model. It fails with a name that libgcc cannot be asked about.
pub fn processor_test<'n>(
    names: impl IntoIterator<Item = &'n str>,
) -> Result<ProcessorTest, &'n str> {
    let mut test = ProcessorTest::default();
    let unknown = (names.into_iter()).find(|name| !ffi::add_to_test(name, &mut test));
    unknown.map_or(Ok(test), Err)
}

impl<'a> Decl<'a> {
    /// How this function comes by its versions.
    pub fn versioning(self) -> Versioning {
        ffi::versioning(self.0)
    }

    /// All the versions of this function, in the order in which they are to be tried.
    pub fn versions(self, unit: Unit<'a>) -> Vec<Version<'a>> {
        let version = |raw: ffi::RawVersion| Version {
            decl: Self::list(&[raw.decl])[0],
            index: raw.index,
            number: raw.number,
            architecture: raw.architecture,
            features: raw.features,
        };
        let all = ffi::versions(unit.0, self.0);
        all.into_iter().map(version).collect()
    }
}

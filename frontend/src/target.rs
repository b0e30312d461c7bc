//! Chooses the ABI of a compilation, before Clang parses anything.

use std::path::Path;
use std::sync::OnceLock;

use cxxlift_abi::{Dialect, Error, Result, Standard, Target, VTableFormat};
use cxxlift_clang_bridge::{Circumstances, Setup, revise_layouts};

use crate::layouts::Layouts;
use crate::unit::Checking;
use crate::verdicts::{attributes, features};

const ABI_MACRO: &str = "__GXX_ABI_VERSION";

/// What Clang itself gives that macro.
const CLANG_ABI_MACRO: u32 = 1002;

/// What the user has said about the ABI, and the target that this comes to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    pub(crate) dialect: Option<Dialect>,
    /// As `-fabi-version` takes it, so 0 is that of the installed g++.
    pub(crate) abi_version: u32,
    target: OnceLock<Target>,
}

impl Choice {
    /// Takes from `other` what has not been said here, where that is not its default.
    pub(crate) fn complete_from(&mut self, other: Target) {
        let other = other.with_vtable_format(VTableFormat::Absolute);
        let usual = Target::default();
        if other.dialect() != usual.dialect() {
            self.dialect = self.dialect.or(Some(other.dialect()));
        }
        if self.abi_version == 0 && other.abi_version() != usual.abi_version() {
            self.abi_version = other.abi_version();
        }
    }

    /// Settles [`Self::target`], and says what Clang must do differently for it.
    pub(crate) fn prepare(
        &self,
        circumstances: &Circumstances,
        checking: Checking,
    ) -> Result<Setup, String> {
        let target = (self.resolve(circumstances)).map_err(|error| error.message().to_owned())?;
        let clangs = target.with_dialect(Dialect::Clang);
        if target.dialect() != clangs.dialect() {
            revise_layouts(Layouts::new(target, clangs, checking));
        }
        Ok(setup(*self.target.get_or_init(|| target)))
    }

    /// The target, which is known from the moment that Clang has read its arguments.
    pub(crate) fn target(&self) -> Target {
        *self
            .target
            .get()
            .expect("the bridge prepares before it parses")
    }

    fn resolve(&self, circumstances: &Circumstances) -> Result<Target> {
        let format = match circumstances.relative_vtables {
            true => VTableFormat::Relative,
            false => VTableFormat::Absolute,
        };
        let mut target = Target::default()
            .with_vtable_format(format)
            .with_rtti(circumstances.rtti)
            .with_signed_char(circumstances.is_char_signed)
            .with_short_wide_char(circumstances.is_wide_char_short)
            .with_standard(standard(circumstances.standard));
        if circumstances.clang_release != 0 {
            target = target.with_clang_version(circumstances.clang_release);
        }
        match (self.dialect, circumstances.uses_libcxx) {
            (Some(Dialect::Gcc), true) => {
                return Err(Error::new(
                    "g++'s ABI cannot go with '-stdlib=libc++', which is built with Clang's",
                ));
            }
            (Some(dialect), _) => target = target.with_dialect(dialect),
            (None, true) => target = target.with_dialect(Dialect::Clang),
            (None, false) => {}
        }
        let version = match (target.dialect(), self.abi_version) {
            (Dialect::Gcc, 0) => installed_version(&circumstances.library_directories),
            (Dialect::Gcc, version) => Some(version),
            (_, 0) => None,
            (_, version) => {
                return Err(Error::new(format!(
                    "'-fabi-version={version}' names a version of g++'s ABI, but the ABI is Clang's"
                )));
            }
        };
        let target = version.map_or(target, |version| target.with_abi_version(version));
        target.check().map(|()| target)
    }
}

fn setup(target: Target) -> Setup {
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let mut setup = Setup {
        withheld_macros: features::withheld_macros(),
        defined_macros: owned(&features::OWN_MACROS),
        withheld_features: owned(&crate::instruction_sets::WITHHELD),
        ignored_attributes: owned(&[attributes::ignored_in(target), attributes::GCC_ONLY].concat()),
    };
    let version = match target.dialect() {
        Dialect::Gcc => 1000 + target.abi_version(),
        _ => CLANG_ABI_MACRO,
    };
    setup.withheld_macros.push(ABI_MACRO.to_owned());
    setup.defined_macros.push(format!("{ABI_MACRO}={version}"));
    setup
}

fn standard(year: u32) -> Standard {
    match year {
        0 => Standard::C,
        1..2011 => Standard::Cxx98,
        2011..2014 => Standard::Cxx11,
        2014..2017 => Standard::Cxx14,
        2017..2020 => Standard::Cxx17,
        2020..2023 => Standard::Cxx20,
        2023..2026 => Standard::Cxx23,
        2026.. => Standard::Cxx26,
    }
}

/// The version nearest to that of the GCC which Clang's driver has found, by the name of its
/// directory: `PREFIX/lib/gcc/TRIPLE/RELEASE`.
fn installed_version(directories: &[String]) -> Option<u32> {
    let release = directories.iter().find_map(|directory| {
        let mut parts = Path::new(directory).iter().rev();
        let (release, kind) = (parts.next()?.to_str()?, parts.nth(1)?);
        let major = release.split(|it: char| !it.is_ascii_digit()).next()?;
        (kind == "gcc" || kind == "gcc-cross").then(|| major.parse::<u32>().ok())?
    })?;
    // Each release since g++ 11, whose version is 16, has added one.
    let (first, last) = Target::ABI_VERSIONS.into_inner();
    Some(release.saturating_add(5).clamp(first, last))
}

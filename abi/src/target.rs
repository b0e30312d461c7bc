//! The machine and the flavour of the ABI that a model is meant for.

use std::ops::RangeInclusive;
use std::str::FromStr;

use target_lexicon::{Architecture, Environment, OperatingSystem, Triple};

use crate::{Error, InstructionSet, Result};

/// How virtual tables refer to functions and type information.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum VTableFormat {
    /// 64-bit addresses, as the Itanium ABI has them.
    #[default]
    Absolute,
    /// 32-bit distances from the address point, as Clang's
    /// `-fexperimental-relative-c++-abi-vtables` has them.
    Relative,
}

/// Whose ABI to follow where g++ and Clang differ. No object can agree with both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// g++'s, at [`Target::abi_version`]. It built the C++ libraries of a Linux system.
    Gcc,
    /// Clang's, at [`Target::clang_version`].
    Clang,
}

/// An edition of C++, or C. g++ lays out some classes differently in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Standard {
    /// C, in any edition. A struct without members has no size, and an object needs no C++ runtime
    /// to run its cleanups. Its debug information says C.
    C,
    /// C++98 and C++03.
    Cxx98,
    /// C++11.
    Cxx11,
    /// C++14.
    Cxx14,
    /// C++17.
    Cxx17,
    /// C++20.
    Cxx20,
    /// C++23.
    Cxx23,
    /// C++26.
    Cxx26,
}

/// A target. The only machine is x86-64 Linux, and the default ABI is that of g++ 12 in C++17.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    vtable_format: VTableFormat,
    has_rtti: bool,
    instruction_set: InstructionSet,
    dialect: Option<Dialect>,
    abi_version: u32,
    clang_version: u32,
    standard: Standard,
    has_signed_char: bool,
    has_short_wide_char: bool,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            vtable_format: VTableFormat::Absolute,
            has_rtti: true,
            instruction_set: InstructionSet::default(),
            dialect: None,
            abi_version: 17,
            clang_version: 22,
            standard: Standard::Cxx17,
            has_signed_char: true,
            has_short_wide_char: false,
        }
    }
}

impl Target {
    /// The values of [`Self::abi_version`] that can be followed: those of g++ 11 to 16.
    pub const ABI_VERSIONS: RangeInclusive<u32> = 16..=21;

    /// The values of [`Self::clang_version`] that can be followed.
    pub const CLANG_VERSIONS: RangeInclusive<u32> = 16..=22;

    /// The target that a triple such as `x86_64-unknown-linux-gnu` names.
    pub fn from_triple(triple: &str) -> Result<Self> {
        match Triple::from_str(triple) {
            Ok(Triple {
                architecture: Architecture::X86_64,
                operating_system: OperatingSystem::Linux,
                environment: Environment::Gnu | Environment::Musl | Environment::Unknown,
                ..
            }) => Ok(Self::default()),
            _ => Err(Error::new(format!(
                "unsupported target '{triple}': the only target is x86-64 Linux"
            ))),
        }
    }

    /// Whose ABI it is. The default is g++'s, but Clang's with relative virtual tables, which g++
    /// does not have.
    pub fn dialect(&self) -> Dialect {
        self.dialect.unwrap_or(match self.vtable_format {
            VTableFormat::Absolute => Dialect::Gcc,
            VTableFormat::Relative => Dialect::Clang,
        })
    }

    /// Whether [`Self::standard`] is C.
    pub fn is_c(&self) -> bool {
        self.standard == Standard::C
    }

    /// Sets [`Self::dialect`].
    #[must_use]
    pub fn with_dialect(mut self, dialect: Dialect) -> Self {
        self.dialect = Some(dialect);
        self
    }

    /// Fails if no compiler has this ABI, or if it is a version that cannot be followed. A
    /// [`Model`](crate::Model) for such a target refuses every class, function and variable.
    pub fn check(&self) -> Result<()> {
        if !Self::CLANG_VERSIONS.contains(&self.clang_version) {
            let (first, last) = Self::CLANG_VERSIONS.into_inner();
            return Err(Error::new(format!(
                "the ABI of Clang {} is not supported: the versions are {first} to {last}",
                self.clang_version
            )));
        }
        if self.dialect() != Dialect::Gcc {
            return Ok(());
        }
        if self.vtable_format == VTableFormat::Relative {
            return Err(Error::new(
                "g++'s ABI has no relative virtual tables: they need Clang's",
            ));
        }
        if !Self::ABI_VERSIONS.contains(&self.abi_version) {
            let (first, last) = Self::ABI_VERSIONS.into_inner();
            return Err(Error::new(format!(
                "version {} of g++'s ABI is not supported: the versions are {first} to {last}",
                self.abi_version
            )));
        }
        Ok(())
    }

    properties! {
        /// The number that g++'s `-fabi-version` takes, which only [`Dialect::Gcc`] heeds. It is 17
        /// for g++ 12, the default, and one more for each release since.
        abi_version, with_abi_version: u32;
        /// The release that Clang's `-fclang-abi-compat` names, which only [`Dialect::Clang`] heeds.
        /// The default is 22.
        clang_version, with_clang_version: u32;
        /// Whether `char` is signed. Under `-funsigned-char` it is not, and [`TypeId::CHAR`](crate::TypeId::CHAR)
        /// is [`Integer::CharWithoutSign`](crate::Integer::CharWithoutSign).
        has_signed_char, with_signed_char: bool;
        /// Whether `wchar_t` is as `-fshort-wchar` has it, so that [`TypeId::WIDE_CHAR`](crate::TypeId::WIDE_CHAR)
        /// is [`Integer::ShortWideChar`](crate::Integer::ShortWideChar).
        has_short_wide_char, with_short_wide_char: bool;
        /// The language that the other objects of the program are compiled as.
        standard, with_standard: Standard;
        /// The format of virtual tables. Every object of a program must use the same one.
        vtable_format, with_vtable_format: VTableFormat;
        /// The extensions that code may use, unless its function has a set of its own.
        instruction_set, with_instruction_set: InstructionSet;
        /// Whether virtual tables point to type information. Under `-fno-rtti` they do not.
        has_rtti, with_rtti: bool;
    }
}

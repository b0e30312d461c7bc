//! The machine and the flavour of the ABI that a model is meant for.

use std::str::FromStr;

use target_lexicon::{Architecture, Environment, OperatingSystem, Triple};

use crate::{Error, Result};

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

/// A target. The default, and the only machine, is x86-64 Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    vtable_format: VTableFormat,
    has_rtti: bool,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            vtable_format: VTableFormat::Absolute,
            has_rtti: true,
        }
    }
}

impl Target {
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

    properties! {
        /// The format of virtual tables. Every object of a program must use the same one.
        vtable_format, with_vtable_format: VTableFormat;
        /// Whether virtual tables point to type information. Under `-fno-rtti` they do not.
        has_rtti, with_rtti: bool;
    }
}

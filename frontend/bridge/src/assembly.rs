//! GNU `asm` statements and declarations.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::handle::{Decl, Expr, Stmt, Unit};

#[cxx::bridge(namespace = "cxxlift")]
mod ffi {
    struct RawOperand {
        name: String,
        constraint: String,
        bound_to: String,
        value: *const Stmt,
    }

    struct RawLabel {
        name: String,
        label: *const Decl,
    }

    #[derive(Default)]
    struct RawAssembly {
        text: String,
        is_basic: bool,
        labels: Vec<RawLabel>,
        outputs: Vec<RawOperand>,
        inputs: Vec<RawOperand>,
        clobbers: Vec<String>,
    }

    extern "Rust" {
        fn escape_assembly(text: &[u8]) -> String;
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Stmt = crate::session::ffi::Stmt;
        type Decl = crate::session::ffi::Decl;
    }

    unsafe extern "C++" {
        include!("assembly.h");

        type Unit = crate::session::ffi::Unit;
        fn include_directories(unit: &Unit) -> Vec<u8>;
        fn is_basic_assembly(node: &Stmt) -> bool;
        fn describe_assembly(node: &Stmt, parts: &mut RawAssembly) -> bool;
        fn assembly_text(decl: &Decl) -> String;
    }
}

/// Bytes that are not UTF-8 can only be in one of the assembler's strings, where an escape means the
/// same.
fn escape_assembly(text: &[u8]) -> String {
    let mut escaped = String::new();
    for chunk in text.utf8_chunks() {
        escaped += chunk.valid();
        escaped.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    escaped
}

/// An `asm` statement.
#[derive(Clone, Debug)]
pub struct AssemblyStatement<'a> {
    /// The template, as written.
    pub text: String,
    /// Whether it has no colon, so that a `%` in it means nothing.
    pub is_basic: bool,
    /// The labels of an `asm goto`, each with its name.
    pub labels: Vec<(String, Decl<'a>)>,
    /// The operands after the first colon.
    pub outputs: Vec<AssemblyOperand<'a>>,
    /// The operands after the second colon.
    pub inputs: Vec<AssemblyOperand<'a>>,
    /// What else it changes.
    pub clobbers: Vec<String>,
}

/// `[name] "constraint" (value)`
#[derive(Clone, Debug)]
pub struct AssemblyOperand<'a> {
    /// Its name, or nothing.
    pub name: String,
    /// Its constraint.
    pub constraint: String,
    /// The register of the variable that it names, as in `register long x asm("r10")`, or nothing.
    pub bound_to: String,
    /// Its expression.
    pub value: Expr<'a>,
}

impl<'a> Stmt<'a> {
    /// Whether it is an `asm` statement that has no colon.
    pub fn is_basic_assembly(self) -> bool {
        ffi::is_basic_assembly(self.0)
    }

    /// The statement's parts, if it is an `asm` statement.
    pub fn assembly(self) -> Option<AssemblyStatement<'a>> {
        let mut raw = ffi::RawAssembly::default();
        if !ffi::describe_assembly(self.0, &mut raw) {
            return None;
        }
        let operand = |raw: ffi::RawOperand| {
            Some(AssemblyOperand {
                name: raw.name,
                constraint: raw.constraint,
                bound_to: raw.bound_to,
                // SAFETY: an operand is null or a node of the same unit.
                value: Stmt(unsafe { raw.value.as_ref() }?).as_expr()?,
            })
        };
        Some(AssemblyStatement {
            text: raw.text,
            is_basic: raw.is_basic,
            labels: (raw.labels.into_iter())
                .map(|it| Some((it.name, Decl::from_pointer(it.label)?)))
                .collect::<Option<_>>()?,
            outputs: raw
                .outputs
                .into_iter()
                .map(operand)
                .collect::<Option<_>>()?,
            inputs: raw.inputs.into_iter().map(operand).collect::<Option<_>>()?,
            clobbers: raw.clobbers,
        })
    }
}

impl Unit<'_> {
    /// The directories that `#include` searches, and so `.incbin` and `.include` too.
    pub fn include_directories(self) -> Vec<PathBuf> {
        let terminated = ffi::include_directories(self.0);
        let paths = terminated
            .split(|&byte| byte == 0)
            .filter(|it| !it.is_empty());
        paths.map(|path| OsStr::from_bytes(path).into()).collect()
    }
}

impl Decl<'_> {
    /// The text of an `asm` declaration, or nothing for any other.
    pub fn assembly_text(self) -> String {
        ffi::assembly_text(self.0)
    }
}

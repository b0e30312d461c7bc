//! Runs the system's assembler on a module's assembly, and merges what it makes into our object.
//!
//! The assembly and our own code then behave as if they were one assembly file. `source` tells the
//! assembler of our symbols, and `merge` reads back what the assembly has defined and what it has done
//! to our symbols.

mod merge;
mod source;

use std::process::Command;

use cxxlift_abi::{Error, Result};
use cxxlift_ir::EntityRef;
pub(super) use merge::Alias;
use rustc_hash::FxHashSet;
use source::Source;

use super::Writer;
use crate::codegen::Compiled;

/// The assembler's object, and what it was told of ours.
pub(super) struct Assembled {
    bytes: Vec<u8>,
    source: Source,
}

impl Writer<'_> {
    /// Declares the second names by which assembly may refer to our definitions, as local symbols.
    pub(super) fn declare_assembly_names(&mut self) {
        if self.program.assembly_names.is_empty() {
            return;
        }
        let mut taken: FxHashSet<&str> = self.names.iter().map(String::as_str).collect();
        for (name, id) in &self.program.assembly_names {
            if let Some(within) = self.symbols[id.index()]
                && taken.insert(name)
            {
                let symbol = self
                    .object
                    .add_local(name, self.object.symbols[within.0].kind);
                self.globals.insert(name, symbol);
                self.settled.insert(symbol, true);
                self.aliases.push(Alias::new(symbol, within));
            }
        }
    }

    /// Runs the assembler, or gives `None` if there is no assembly. Our definitions must have been
    /// declared.
    pub(super) fn assemble(
        &self,
        compiled: &Compiled,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Assembled>> {
        let Some(source) = self.assembler_source(compiled) else {
            return Ok(None);
        };
        let failed = |cause| Error::new(format!("cannot run 'as' for inline assembly: {cause}"));
        let folder = tempfile::tempdir().map_err(failed)?;
        let [input, object] = ["inline.s", "inline.o"].map(|name| folder.path().join(name));
        std::fs::write(&input, &source.text).map_err(failed)?;
        let output = Command::new("as")
            .arg("--64")
            .args(&self.options.assembler_flags)
            .arg(&input)
            .arg("-o")
            .arg(&object)
            .output()
            .map_err(failed)?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let messages = messages.replace(&*input.to_string_lossy(), "<inline assembly>");
        let messages = messages.trim_end();
        if !output.status.success() {
            return Err(Error::new(format!(
                "the assembler refuses inline assembly:\n{messages}"
            )));
        }
        warnings.extend((!messages.is_empty()).then(|| messages.to_owned()));
        let bytes = std::fs::read(object).map_err(failed)?;
        Ok(Some(Assembled { bytes, source }))
    }
}

//! What coverage and `-finstrument-functions` need of the source.

use cxxlift_abi::Result;
use cxxlift_clang_bridge::{Decl, DeclKind, Location};
use cxxlift_lowering::Builder;

use super::Translator;

/// Follows the attributes that exempt a function. One that the compiler declared has no lines to count.
pub(super) fn exempt(builder: &mut Builder<'_>, definition: Decl<'_>) {
    let options = builder.module().options();
    if options.coverage().is_none() && options.call_hooks().is_none() {
        return;
    }
    if definition.kind() == DeclKind::Function && definition.details().is_implicit {
        builder.omit_coverage();
    }
    for attribute in definition.attributes() {
        match attribute.name {
            "NoProfileFunction" => builder.omit_coverage(),
            "NoInstrumentFunction" => builder.omit_call_hooks(),
            _ => {}
        }
    }
}

impl<'a> Translator<'_, '_, 'a> {
    /// Under coverage, counts the line of something that may run less often than the code before it.
    pub(super) fn count_line(&mut self, location: impl FnOnce() -> Location<'a>) {
        if self.counts_lines {
            self.locate(location);
            self.builder.count_line();
        }
    }

    /// Translates something that branches. Under coverage it then goes back to the location where it
    /// began, so that the cleanups and whatever follows the branches do not count as a part of the last.
    pub(super) fn keeping_line<T>(
        &mut self,
        translate: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let start = self.builder.location();
        let result = translate(self)?;
        if self.counts_lines {
            self.builder.set_location(start);
        }
        Ok(result)
    }
}

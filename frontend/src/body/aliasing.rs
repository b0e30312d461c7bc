//! Tells the builder which objects obey the type rules, and what must not be done to loops.
//!
//! Only what an expression of the source designates obeys them. The accesses that builtins make through their
//! pointer operands are left unsaid, and so may touch anything.

use cxxlift_clang_bridge::{QualType, Stmt};
use cxxlift_lowering::{LoopChange, Place};

use super::Translator;

impl<'a> Translator<'_, '_, 'a> {
    /// An object that the source accesses as having a type, with the `typedef`s that it is written with.
    pub(super) fn accessed_as(&mut self, object: Place, ty: QualType<'a>) -> Place {
        if !self.has_type_rules {
            return object;
        }
        let known = self.importer.may_alias.entry(ty);
        match *known.or_insert_with(|| ty.may_alias()) {
            true => object.without_type_rules(),
            false => object.with_type_rules(),
        }
    }

    /// Passes on what the pragmas before a statement forbid.
    pub(super) fn limit_loop(&mut self, stmt: Stmt<'a>) {
        let limits = stmt.loop_limits(self.unit);
        if limits.forbids_unrolling {
            self.builder.forbid(LoopChange::Unrolling);
        }
        if limits.forbids_vectors {
            self.builder.forbid(LoopChange::Vectorising);
        }
    }
}

//! The builtins behind `_FORTIFY_SOURCE`.
//!
//! ```text
//! __memcpy_chk(to, from, n, room)      if n > room: __chk_fail();  memcpy(to, from, n)
//! ```
//!
//! The C library's wrappers are inlined, and the optimiser then finds the sizes. Spelling out the
//! test lets it remove that, and turn a small copy into moves.

use cxxlift_abi::{Result, TypeId};
use cxxlift_clang_bridge::{Expr, ExprKind};
use cxxlift_lowering::{Comparison, Value};

use super::Builtin;
use crate::body::Translator;

/// The bit of `__builtin_object_size`'s mode that asks for a lower bound.
const MINIMUM: u128 = 2;

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn fortify_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        Ok(Some(match (builtin.name, builtin.arguments) {
            ("object_size" | "dynamic_object_size", &[pointer, mode]) => {
                if (mode.evaluate_number(self.unit)).is_some_and(|mode| mode & MINIMUM != 0) {
                    self.size_value(0)?
                } else if self.is_plain_name(pointer) {
                    let pointer = self.value(pointer)?;
                    self.builder.object_size(pointer)?
                } else {
                    self.size_value(u64::MAX)?
                }
            }
            ("__memcpy_chk" | "__memmove_chk" | "__memset_chk", &[to, from, size, room]) => {
                let [to, from, size, room] = self.values([to, from, size, room])?;
                let fits = self.builder.compare(Comparison::Le, size, room)?;
                let [proceed, fail] = [(); 2].map(|()| self.builder.new_block());
                self.builder.branch(fits, proceed, fail)?;
                self.builder.start_block(fail)?;
                self.call_external("__chk_fail", TypeId::VOID, &[])?;
                self.builder.unreachable();
                self.builder.start_block(proceed)?;
                match builtin.name {
                    "__memcpy_chk" => self.builder.copy_bytes(to, from, size)?,
                    "__memmove_chk" => self.builder.move_bytes(to, from, size)?,
                    _ => self.builder.fill_bytes(to, from, size)?,
                }
                to
            }
            _ => return Ok(None),
        }))
    }

    /// Whether it only reads a local. The operand of `__builtin_object_size` must have no effect.
    fn is_plain_name(&self, expr: Expr<'a>) -> bool {
        match expr.resolve(self.unit).1 {
            ExprKind::Cast(_, operand, _) => self.is_plain_name(operand),
            ExprKind::Name { decl, .. } => self.locals.contains_key(&decl),
            _ => false,
        }
    }
}

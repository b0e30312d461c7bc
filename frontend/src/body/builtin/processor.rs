//! Builtins that ask about the processor, or give it hints.

use cxxlift_abi::{Result, TypeId};
use cxxlift_clang_bridge::{Expr, ExprKind};
use cxxlift_lowering::{BinaryOp, Ordering, Value};

use super::Builtin;
use crate::body::versions::test_processor;
use crate::body::{Translator, unsupported};

/// `FLT_ROUNDS` for the x87's four modes, two bits each: to nearest, down, up and towards zero.
const ROUNDING_MODES: i128 = 0b00_10_11_01;

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn processor_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        Ok(Some(match (builtin.name, builtin.arguments) {
            // x86 keeps its caches coherent.
            ("__clear_cache", arguments) => {
                arguments
                    .iter()
                    .try_for_each(|&argument| self.discard(argument))?;
                self.builder.fence(Ordering::AcquireRelease);
                self.builder.void()
            }
            ("nontemporal_load", &[pointer]) => {
                let object = self.pointee(pointer)?;
                self.builder.load(object)?
            }
            ("nontemporal_store", &[value, pointer]) => {
                let [value, pointer] = self.values([value, pointer])?;
                self.store_at(pointer, value).map(|()| value)?
            }
            ("cpu_init", _) => self.call_external("__cpu_indicator_init", TypeId::INT, &[])?,
            ("cpu_is" | "cpu_supports", &[feature]) => self.supports(feature)?,
            ("flt_rounds", _) => {
                // The mode is in bits 10 and 11.
                let mode = self.call_external("fegetround", TypeId::INT, &[])?;
                let position = self.with_number(BinaryOp::Shr, mode, 9)?;
                let table = self.builder.integer(TypeId::INT, ROUNDING_MODES)?;
                let entry = self.builder.binary(BinaryOp::Shr, table, position)?;
                self.with_number(BinaryOp::And, entry, 3)?
            }
            _ => return Ok(None),
        }))
    }

    fn supports(&mut self, feature: Expr<'a>) -> Result<Value> {
        let name = match feature.kind(self.unit) {
            // In C the literal decays and then gains a `const`.
            ExprKind::Cast(_, literal, _) => return self.supports(literal),
            ExprKind::String(name) => String::from_utf8_lossy(name),
            _ => return Err(unsupported("a feature that is not named by a literal")),
        };
        test_processor(self.builder, [&*name])
    }
}

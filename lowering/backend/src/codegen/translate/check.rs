//! Translates the checks for undefined behaviour.
//!
//! ```text
//! brif fault, cold, next       cold: store the arguments; call a stub; jump next
//! ```
//!
//! The stub changes no register and takes its arguments from the stack, so a check that goes on after
//! its report costs the code around it no moves and no spills.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, TrapCode, types};
use cranelift_codegen::isa::CallConv;
use cxxlift_abi::Bytes;
use cxxlift_ir::{Binary, Op, Prover, Report, ReportId, Site, Test, Value};

use super::Translator;
use super::address::Place;
use super::call::outgoing;
use super::registers::Operands;
use crate::code::{Fixup, Target};
use crate::x86_64::Stub;

/// No address of a user's program has a higher bit set, unless it asks the kernel for one.
const ADDRESS_BITS: u32 = 47;
/// How many words the runtime's cache of virtual tables has.
const CACHED_TYPES: i64 = 128;

/// A check whose operands have been translated.
struct Check<'a> {
    report: &'a Report,
    site: Site,
}

impl Translator<'_, '_> {
    /// Gives the result of the arithmetic that is checked, if the check has computed that too.
    pub(super) fn check(
        &mut self,
        (test, report): (Test, ReportId),
        operands: &[Value],
        site: Site,
    ) -> Option<(Op, clif::Value)> {
        let report = &self.program.reports[report];
        let check = Check { report, site };
        match (test, operands) {
            (Test::Fault, &[condition, ref arguments @ ..]) => {
                let fault = self.affirmation(condition);
                self.fail_if(&check, fault, |this| this.values(arguments));
            }
            (Test::Object | Test::ObjectOrNull, &[address, align, _]) => {
                let align = self.prover().constant(align).unwrap_or(1);
                let x = (test == Test::Object || align > 1).then(|| self.value(address))?;
                let fault = match (test, align) {
                    (Test::ObjectOrNull, _) => self.ins().band_imm_s(x, align - 1),
                    (_, 1) => self.compare_with(IntCC::Equal, x, 0),
                    // The bits up to the lowest that is set. For null that is all of them, or -1.
                    _ => {
                        let before = self.ins().iadd_imm_s(x, -1);
                        let low = self.ins().bxor(before, x);
                        self.compare_with(IntCC::SignedLessThan, low, 2 * align - 1)
                    }
                };
                self.fail_if(&check, fault, |_| [x][..].into());
            }
            (Test::Sum | Test::Difference | Test::Product, &[a, b]) => {
                return self.check_arithmetic(&check, test, a, b);
            }
            (Test::Offset | Test::UnsignedOffset, &[base, result, index, size]) => {
                let size = self.prover().constant(size).unwrap_or(1);
                self.check_offset(&check, test, [base, result, index], size);
            }
            (Test::DynamicType, &[address, table, key, _]) => {
                self.check_dynamic_type(&check, [address, table, key]);
            }
            _ => unreachable!("{test:?} has the wrong number of operands"),
        }
        None
    }

    fn prover(&self) -> Prover<'_> {
        Prover {
            body: self.body,
            program: self.program,
            holds: &|_| false,
        }
    }

    fn values(&mut self, values: &[Value]) -> Operands {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn compare_with(&mut self, relation: IntCC, x: clif::Value, number: i64) -> clif::Value {
        let number = self.constant(self.type_of(x), number as u64);
        self.ins().icmp(relation, x, number)
    }

    fn check_arithmetic(
        &mut self,
        check: &Check,
        test: Test,
        a: Value,
        b: Value,
    ) -> Option<(Op, clif::Value)> {
        let x = self.value(a);
        let greatest = i64::MAX >> (64 - self.type_of(x).bits());
        let step = match (test, self.prover().constant(b)) {
            (Test::Sum, step) => step,
            (Test::Difference, Some(step)) => step.checked_neg(),
            _ => None,
        };
        let mut computed = None;
        let fault = match step {
            Some(step @ 0..) => self.compare_with(IntCC::SignedGreaterThan, x, greatest - step),
            Some(step) => self.compare_with(IntCC::SignedLessThan, x, -greatest - 1 - step),
            None => {
                let y = self.value(b);
                let (op, (result, fault)) = match test {
                    Test::Sum => (Binary::Add, self.ins().sadd_overflow(x, y)),
                    Test::Difference => (Binary::Sub, self.ins().ssub_overflow(x, y)),
                    _ => (Binary::Mul, self.ins().smul_overflow(x, y)),
                };
                computed = Some((Op::Binary(op, a, b), result));
                fault
            }
        };
        self.fail_if(check, fault, |this| this.values(&[a, b]));
        computed
    }

    fn check_offset(&mut self, check: &Check, test: Test, operands: [Value; 3], size: i64) {
        let is_signed = test == Test::Offset;
        let distance = (self.prover().constant(operands[2])).and_then(|it| it.checked_mul(size));
        let is_small = self.prover().significant_bits(operands[2], 2) + size.max(1).ilog2() < 63;
        let (base, result) = (self.value(operands[0]), self.value(operands[1]));
        let arguments = |_: &mut Self| [base, result][..].into();
        // The lower address of the two is null or has wrapped exactly if the higher is within the step.
        match distance {
            Some(0) => return,
            Some(step) if step > 0 || is_signed => {
                let higher = if step > 0 { result } else { base };
                let fault =
                    self.compare_with(IntCC::UnsignedLessThanOrEqual, higher, step.wrapping_abs());
                return self.fail_if(check, fault, arguments);
            }
            _ => {}
        }
        // Nothing is wrong if both addresses are ordinary and the index is modest.
        let index = self.value(operands[2]);
        let [x, y] = [base, result].map(|it| self.ins().iadd_imm_s(it, -1));
        let mut bits = self.ins().bor(x, y);
        if !is_signed {
            bits = self.ins().bor(bits, index);
        } else if !is_small {
            let raised = self.ins().iadd_imm_s(index, i32::MAX as i64);
            bits = self.ins().bor(bits, raised);
        }
        let modest = ADDRESS_BITS.min(62u32.saturating_sub(size.max(1).ilog2()));
        let modest = self.constant(types::I64, modest.into());
        let is_unusual = self.ins().ushr(bits, modest);
        let is_wrong = |this: &mut Self| {
            let size = this.constant(types::I64, size as u64);
            let (distance, overflows) = this.ins().smul_overflow(index, size);
            let [was_null, is_null] =
                [base, result].map(|it| this.compare_with(IntCC::Equal, it, 0));
            let mut wraps = this.ins().icmp(IntCC::UnsignedLessThan, result, base);
            if is_signed {
                let goes_back = this.compare_with(IntCC::SignedLessThan, distance, 0);
                wraps = this.ins().bxor(wraps, goes_back);
            }
            let meets_null = this.ins().bxor(was_null, is_null);
            let fault = this.ins().bor(overflows, wraps);
            this.ins().bor(fault, meets_null)
        };
        self.fail_if_both(check, is_unusual, is_wrong, arguments);
    }

    /// The runtime keeps whatever hash it is given, at that hash's remainder.
    fn check_dynamic_type(&mut self, check: &Check, [address, table, key]: [Value; 3]) {
        let (table, key, three) = (
            self.value(table),
            self.value(key),
            self.constant(types::I64, 3),
        );
        let entry = self.ins().ushr(table, three);
        let hash = self.ins().bxor(entry, key);
        let index = self.ins().band_imm_s(hash, CACHED_TYPES - 1);
        let offset = self.ins().ishl(index, three);
        let cache = super::Import::Symbol(Target::Runtime("__ubsan_vptr_type_cache"), Fixup::Got);
        let cache = self.global(cache, 0);
        let cache = self.ins().symbol_value(types::I64, cache);
        let cell = self.ins().iadd(cache, offset);
        let cached = self.load(types::I64, Place::Pointer(cell, 0));
        let misses = self.ins().icmp(IntCC::NotEqual, cached, hash);
        let arguments = |this: &mut Self| [this.value(address), hash][..].into();
        self.fail_if_both(check, misses, |this| this.value(address), arguments);
    }

    /// Reports if an integer is not zero.
    fn fail_if(
        &mut self,
        check: &Check,
        fault: clif::Value,
        arguments: impl FnOnce(&mut Self) -> Operands,
    ) {
        if check.report.handler.is_none() {
            self.ins().trapnz(fault, const { TrapCode::unwrap_user(1) });
            return;
        }
        self.aside(check, fault, |this, next| {
            this.report(check, arguments, next)
        });
    }

    /// The same if a second integer is not zero either, which is computed out of line.
    fn fail_if_both(
        &mut self,
        check: &Check,
        suspicion: clif::Value,
        fault: impl FnOnce(&mut Self) -> clif::Value,
        arguments: impl FnOnce(&mut Self) -> Operands,
    ) {
        self.aside(check, suspicion, |this, next| {
            let (fault, failure) = (fault(this), this.add_block());
            this.ins().brif(fault, failure, &[], next, &[]);
            this.builder.switch_to_block(failure);
            this.report(check, arguments, next);
        });
    }

    /// Runs cold code if an integer is not zero. That code ends its block, and is given the next.
    fn aside(
        &mut self,
        check: &Check,
        test: clif::Value,
        translate: impl FnOnce(&mut Self, clif::Block),
    ) {
        let next = self.add_block();
        let was_hot = std::mem::replace(&mut self.is_hot, false);
        let cold = self.add_block();
        self.ins().brif(test, cold, &[], next, &[]);
        self.builder.switch_to_block(cold);
        self.locate(check.site);
        translate(self, next);
        self.is_hot = was_hot;
        self.builder.switch_to_block(next);
        self.locate(check.site);
    }

    fn report(
        &mut self,
        check: &Check,
        arguments: impl FnOnce(&mut Self) -> Operands,
        next: clif::Block,
    ) {
        let (Some(handler), Some((records, offset))) = (check.report.handler, check.report.record)
        else {
            return self.trap();
        };
        let mut arguments = arguments(self);
        for argument in &mut arguments {
            if self.type_of(*argument) != types::I64 {
                *argument = self.ins().uextend(types::I64, *argument);
            }
        }
        arguments.insert(0, self.address(Place::Symbol(records, offset as i32)));
        // Unoptimised code keeps little in registers, and its backtraces should start at the mistake.
        let is_plain = !self.options.level.is_full() || self.survey.widest.is_some();
        if is_plain || !check.report.returns {
            self.call_procedure(Target::Symbol(handler), &arguments);
        } else {
            for (position, argument) in (0..).step_by(8).zip(arguments) {
                self.store(outgoing(Bytes::new(position)), argument);
            }
            let signature = *self.state.preserving.get_or_insert_with(|| {
                (self.builder).import_signature(clif::Signature::new(CallConv::PreserveAll))
            });
            let stub = self.function(Target::Stub(Stub::Report(handler)), signature);
            self.ins().call(stub, &[]);
        }
        match check.report.returns {
            true => _ = self.ins().jump(next, &[]),
            false => self.trap(),
        }
    }
}

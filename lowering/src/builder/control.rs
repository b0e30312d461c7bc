//! Blocks and jumps.
//!
//! `goto`, `break` and `continue` are plain jumps: whatever cleanups an edge leaves behind are run
//! on it.

use std::ops::RangeInclusive;

use cxxlift_abi::{Result, TypeId};
use cxxlift_ir::{self as ir, Binary, BlockId, Case, Compare, Edge, Exit, Scalar};
use rustc_hash::FxHashMap;

use super::kinds::{Kind, Sign};
use super::{Block, Builder, Comparison, Value};

/// # Blocks and jumps
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int f(int n) { while (n > 9) n /= 10; return n; }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::INT, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let n = builder.parameter(0)?;
/// let [test, body, after] = [(); 3].map(|()| builder.new_block());
/// builder.start_block(test)?;
/// let (value, nine) = (builder.load(n)?, builder.integer(TypeId::INT, 9)?);
/// let is_large = builder.compare(Comparison::Gt, value, nine)?;
/// builder.branch(is_large, body, after)?;
/// builder.start_block(body)?;
/// let ten = builder.integer(TypeId::INT, 10)?;
/// let quotient = builder.binary(BinaryOp::Div, value, ten)?;
/// builder.store(n, quotient)?;
/// builder.jump(test)?;
/// builder.start_block(after)?;
/// builder.ret(value)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// A label. If anything jumps to it, it must be started before the function is finished.
    pub fn new_block(&mut self) -> Block {
        let (id, builder) = (self.block(), self.serial);
        Block { id, builder }
    }

    /// Puts a label here, in the scopes that are open. Control falls into it from above.
    pub fn start_block(&mut self, block: Block) -> Result<()> {
        self.own(block.builder)?;
        if self.recording.is_started(block.id) {
            return self.fail("a block is started twice");
        }
        self.enter(block.id);
        Ok(())
    }

    /// Starts a block that nothing will jump back to, if control can get there. If it cannot,
    /// [`Self::is_reachable`] stays false, so the code that follows need not be recorded.
    pub fn start_block_if_reached(&mut self, block: Block) -> Result<()> {
        self.own(block.builder)?;
        if self.is_reachable() || self.recording.is_jumped_to(block.id) {
            self.start_block(block)?;
        }
        Ok(())
    }

    /// Says that a block seldom runs.
    pub fn mark_cold(&mut self, block: Block) -> Result<()> {
        self.own(block.builder)?;
        self.recording.body.blocks[block.id].is_cold = true;
        Ok(())
    }

    /// Says that the branch which leads to a block is expected to go the other way. This decides only the
    /// layout, whereas a [cold](Self::mark_cold) block is also less optimised.
    pub fn mark_unlikely(&mut self, block: Block) -> Result<()> {
        self.own(block.builder)?;
        self.recording.body.blocks[block.id].is_unlikely = true;
        Ok(())
    }

    /// False after a jump, a return or a throw, until more is recorded or a block is started.
    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    /// Jumps to a block. On the way run the cleanups of the scopes that are left, and on a
    /// backward jump also those recorded since the block was started.
    pub fn jump(&mut self, to: Block) -> Result<()> {
        self.own(to.builder)?;
        self.goto(to.id, []);
        Ok(())
    }

    /// Jumps to `then` if a `bool` is true, and else to `otherwise`.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Result<()> {
        let condition = self.typed_as(condition, TypeId::BOOL, "the condition")?;
        self.own(then.builder)?;
        self.own(otherwise.builder)?;
        self.fork(condition, then.id, otherwise.id);
        Ok(())
    }

    /// Jumps to the case whose range holds an integer, or else to `default`. Bounds are truncated
    /// to the integer's type. Ranges may be empty, and must not overlap.
    pub fn switch(
        &mut self,
        value: Value,
        cases: &[(RangeInclusive<i128>, Block)],
        default: Block,
    ) -> Result<()> {
        self.own(value.builder)?;
        self.own(default.builder)?;
        if let Kind::WideInteger(_) = self.kind(value.ty) {
            return self.compare_with_each(value, cases, default);
        }
        let Some(sign) = self.kind(value.ty).sign() else {
            return self.expected("an integer to switch on", value.ty);
        };
        let scalar = self.scalar_of(value.raw);
        let max = u128::MAX >> (128 - scalar.size().bits().get());
        let sign_bit = if sign == Sign::Signed { max / 2 + 1 } else { 0 };
        let mut ranges: Vec<(u128, u128, BlockId)> = Vec::with_capacity(cases.len());
        for (range, block) in cases {
            self.own(block.builder)?;
            let [low, high] = [range.start(), range.end()].map(|&bound| bound as u128 & max);
            if low ^ sign_bit > high ^ sign_bit {
                continue;
            } else if low > high {
                ranges.extend([(low, max, block.id), (0, high, block.id)]);
            } else {
                ranges.push((low, high, block.id));
            }
        }
        ranges.sort_unstable();
        if let Some(pair) = ranges.windows(2).find(|pair| pair[0].1 >= pair[1].0) {
            let shared = (pair[1].0 ^ sign_bit).wrapping_sub(sign_bit) as i128;
            return self.fail(format!("the cases of a switch overlap at {shared}"));
        }
        if let Some(bits) = self.known_wide(value.raw) {
            let case = ranges.iter().find(|case| (case.0..=case.1).contains(&bits));
            self.goto(case.map_or(default.id, |case| case.2), []);
        } else if scalar == Scalar::I128 {
            self.test_each(value.raw, &ranges, default.id);
        } else {
            self.dispatch(value.raw, &ranges, default.id);
        }
        Ok(())
    }

    fn compare_with_each(
        &mut self,
        value: Value,
        cases: &[(RangeInclusive<i128>, Block)],
        default: Block,
    ) -> Result<()> {
        for (range, block) in cases {
            let next = self.block();
            for (relation, &bound) in [
                (Comparison::Ge, range.start()),
                (Comparison::Le, range.end()),
            ] {
                let bound = self.integer(value.ty, bound)?;
                let holds = self.compare(relation, value, bound)?;
                self.proceed_if(holds.raw, next);
            }
            self.jump(*block)?;
            self.enter(next);
        }
        self.jump(default)
    }

    fn known_wide(&self, value: ir::Value) -> Option<u128> {
        match self.recording.body.op(value) {
            ir::Op::Join(low, high) => {
                Some(u128::from(self.known(high)?) << 64 | u128::from(self.known(low)?))
            }
            _ => self.known(value).map(u128::from),
        }
    }

    fn test_each(&mut self, value: ir::Value, ranges: &[(u128, u128, BlockId)], default: BlockId) {
        for &(low, high, block) in ranges {
            let distance = self.bin_with(Binary::Sub, value, low);
            let span = self.bits(Scalar::I128, high - low);
            let is_outside = self.cmp(Compare::ULt, span, distance);
            self.proceed_if(is_outside, block);
        }
        self.goto(default, []);
    }

    fn dispatch(&mut self, value: ir::Value, ranges: &[(u128, u128, BlockId)], default: BlockId) {
        let mut edges: Vec<Edge> = vec![default.into()];
        let mut numbers: FxHashMap<BlockId, u32> = FxHashMap::from_iter([(default, 0)]);
        let cases = ranges.iter().map(|&(low, high, block)| Case {
            low: low as u64,
            high: high as u64,
            edge: *numbers.entry(block).or_insert_with(|| {
                edges.push(block.into());
                edges.len() as u32 - 1
            }),
        });
        let exit = Exit::Switch(value, cases.collect());
        self.end_block(exit, edges);
    }

    /// Says that control never gets here.
    pub fn unreachable(&mut self) {
        self.end_block(Exit::Unreachable, []);
    }

    /// Stops the program with an illegal instruction.
    pub fn trap(&mut self) {
        self.end_block(Exit::Trap, []);
    }
}

//! Fills a local before it is initialised, so that reading it too early shows nothing of earlier frames.
//!
//! ```text
//! T x;                          local x; fill x, padding and all
//! goto in; { T x; in: ... }     fill x; jump in
//! ```
//!
//! A local that some jump passes is also filled wherever its scope is entered, and not on that jump
//! alone: in C it keeps its value while control stays in the scope. Its slot then belongs to the whole
//! function, so that filling it from outside overwrites nothing else.

use std::cmp::Reverse;
use std::ops::Range;

use cxxlift_abi::{Bytes, Result, TypeId};
use cxxlift_ir::{self as ir, BlockId, Inst, Op, Scalar, ScopeId, Site};
use rustc_hash::FxHashMap;

use super::kinds::Kind;
use super::{Builder, Place};

/// What a local holds before it is initialised: `-ftrivial-auto-var-init`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fill {
    /// Whatever was there.
    #[default]
    None,
    /// Zeros.
    Zero,
    /// Bytes of 0xAA, which make no valid pointer. A floating-point variable, or an array of such
    /// numbers, has bytes of 0xFF, which make a NaN.
    Pattern,
}

#[derive(Default)]
pub(super) struct Filling {
    is_off: bool,
    /// The locals that have been filled, in order.
    locals: Vec<Filled>,
    /// For each scope that control can fall into, the block and the position at which it opens.
    openings: FxHashMap<ScopeId, (BlockId, usize)>,
}

#[derive(Clone, Copy)]
struct Filled {
    address: ir::Value,
    fill: Op,
    scope: ScopeId,
    /// When it was recorded.
    time: u32,
}

/// # What locals start with
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// let mut module = Module::new(Options::new().with_fill(Fill::Zero));
/// // void f() { int zero; int garbage [[clang::uninitialized]]; }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID, [])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let zero = builder.local(TypeId::INT)?;
/// builder.set_filling(false);
/// let garbage = builder.local(TypeId::INT)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Says whether the locals and the storage from `alloca` that follow are filled as the options ask,
    /// which at first they are. Gives the earlier setting.
    pub fn set_filling(&mut self, is_on: bool) -> bool {
        !std::mem::replace(&mut self.filling.is_off, !is_on)
    }

    /// Fills an object as a new local would be. It is for a variable that is built in [`Self::result`].
    pub fn fill_as_local(&mut self, object: Place) -> Result<()> {
        if self.is_filling() {
            let (address, size) = (self.whole_address(object)?, self.owned_size(object)?);
            if let Some(byte) = self.next_fill(object.ty, Some(size)) {
                self.fill_range(address, byte, size)?;
            }
        }
        Ok(())
    }

    fn is_filling(&self) -> bool {
        self.module.options.fill != Fill::None && !self.filling.is_off
    }

    /// The byte for the next local, unless a limit leaves that alone.
    fn next_fill(&mut self, ty: TypeId, size: Option<Bytes>) -> Option<u8> {
        let options = &self.module.options;
        let is_too_large = size
            .zip(options.largest_filled)
            .is_some_and(|(it, most)| it.get() > most);
        if is_too_large || (options.most_filled).is_some_and(|most| self.module.filled >= most) {
            return None;
        }
        self.module.filled += 1;
        let number = match self.kind(self.element_type(ty)) {
            Kind::Complex(part) | Kind::Vector(part, _) => self.kind(part),
            kind => kind,
        };
        Some(match (self.module.options.fill, number) {
            (Fill::Pattern, Kind::Float | Kind::BrainFloat) => 0xff,
            (Fill::Pattern, _) => 0xaa,
            _ => 0,
        })
    }

    pub(super) fn fill_local(&mut self, scope: ScopeId, local: Place) -> Result<()> {
        if !self.is_filling() {
            return Ok(());
        }
        let size = self.size_of(local.ty)?;
        let Some(byte) = self.next_fill(local.ty, Some(size)) else {
            return Ok(());
        };
        if self.is_reachable() {
            self.fill_range(local.address, byte, size)?;
        }
        // No frame has room for a larger one.
        if let (true, Ok(size @ 1..=0x4000_0000)) =
            (scope == self.scope().id, u32::try_from(size.get()))
        {
            let (address, time) = (local.address.base, self.recording.tick());
            let fill = Op::Fill {
                to: address,
                byte,
                size,
            };
            self.filling.locals.push(Filled {
                address,
                fill,
                scope,
                time,
            });
        }
        Ok(())
    }

    pub(super) fn fill_allocation(&mut self, storage: ir::Value, size: ir::Value) -> Result<()> {
        if self.is_filling()
            && let Some(byte) = self.next_fill(TypeId::VOID, None)
        {
            let byte = self.bits(Scalar::I32, byte.into());
            self.fill(storage, byte, size)?;
        }
        Ok(())
    }

    pub(super) fn note_opening(&mut self, scope: ScopeId) {
        if let Some(block) = self
            .current
            .filter(|_| self.module.options.fill != Fill::None)
        {
            let position = self.recording.body.blocks[block].insts.len();
            self.filling.openings.insert(scope, (block, position));
        }
    }

    /// Fills the locals that some jump passes, once all jumps are known.
    pub(super) fn fill_bypassed(&mut self) {
        let Filling {
            locals,
            mut openings,
            ..
        } = std::mem::take(&mut self.filling);
        if locals.is_empty() {
            return;
        }
        let extent = |local: &Filled| self.recording.extent(local.scope).clone();
        let lives: Vec<_> = locals.iter().map(|it| it.time..extent(it).end).collect();
        let mut passed: Vec<_> = self.entrances(&lives).into_iter().map(|it| it.1).collect();
        passed.sort_unstable_by_key(|&index| (locals[index].scope, index));
        passed.dedup();
        let passed: Vec<_> = passed.into_iter().map(|index| locals[index]).collect();

        let blocks = &self.recording.body.blocks;
        let scopes: Vec<_> = passed.iter().map(extent).collect();
        let jumps = self.entrances(&scopes).into_iter();
        let mut fills: Vec<_> = jumps
            .map(|(block, index)| ((block, blocks[block].insts.len()), passed[index].fill))
            .collect();
        openings.insert(ScopeId::ROOT, (BlockId::ENTRY, 0));
        fills.extend(
            passed
                .iter()
                .filter_map(|it| Some((*openings.get(&it.scope)?, it.fill))),
        );

        let body = &mut self.recording.body;
        for local in passed {
            if let Op::Slot(slot, _) = body.op(local.address) {
                body.slots[slot].scope = ScopeId::ROOT;
            }
        }
        fills.sort_by_key(|&(position, _)| Reverse(position));
        for group in fills.chunk_by(|a, b| a.0 == b.0) {
            let ((block, position), ty, site) = (group[0].0, None, Site::NONE);
            let insts = group
                .iter()
                .map(|&(_, op)| body.values.push(Inst::new(op, ty, site)));
            body.blocks[block].insts.splice(position..position, insts);
        }
    }

    /// Each block that jumps into one of some spans of time from outside it, with that span's index. The
    /// spans are in order of their starts, and any two are nested or apart.
    fn entrances(&self, spans: &[Range<u32>]) -> Vec<(BlockId, usize)> {
        // From each time on, the innermost span that holds it.
        let mut innermost = vec![(0, None)];
        let mut enclosing: Vec<Option<usize>> = Vec::with_capacity(spans.len());
        let mut open: Option<usize> = None;
        for index in (0..spans.len()).map(Some).chain([None]) {
            let start = index.map_or(u32::MAX, |index| spans[index].start);
            while let Some(ended) = open.filter(|&it| spans[it].end <= start) {
                open = enclosing[ended];
                innermost.push((spans[ended].end, open));
            }
            enclosing.push(open);
            open = index;
            innermost.push((start, open));
        }

        let mut found = Vec::new();
        let mut last_source = vec![None; spans.len()];
        for (id, block) in &self.recording.body.blocks {
            let from = self.recording.times(id).end;
            for edge in &block.edges {
                let to = self.recording.times(edge.to).start;
                let mut span = innermost[innermost.partition_point(|it| it.0 <= to) - 1].1;
                while let Some(index) = span.filter(|&it| !spans[it].contains(&from))
                    && last_source[index].replace(id) != Some(id)
                {
                    found.push((id, index));
                    span = enclosing[index];
                }
            }
        }
        found
    }
}

//! Finds where a body's sites, slots and values end up in its machine code, for debug information.
//!
//! Cranelift carries a number on each instruction and a label on each value that we ask about. Neither
//! has a bearing on the code that Cranelift makes.

use std::ops::Range;

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, LabelValueLoc, ValueLocRange};
use cxxlift_ir::{Body, LocationId, Site, SlotId, Value};
use gimli::{Register, X86_64};
use rustc_hash::FxHashMap;

use super::frame::{Frame, slack};
use super::survey::{Stack, Survey};
use crate::x86_64::polish::{Passing, Registers};

/// The return address and the saved `%rbp` lie between the canonical frame address and `%rbp`.
const LINKAGE_SIZE: i64 = 16;

const CALLEE_SAVED: [Register; 5] = [
    X86_64::RBX,
    X86_64::R12,
    X86_64::R13,
    X86_64::R14,
    X86_64::R15,
];

/// Where the parts of one body are in its machine code. Offsets in the code count from the function's
/// first instruction.
#[derive(Default)]
pub(crate) struct Trace {
    /// Where the code of a site starts, in order. Code without a site goes with what precedes it.
    pub sites: Vec<(u32, Site)>,
    /// The return address of each call, in order.
    pub calls: Vec<u32>,
    /// Each slot's distance from the canonical frame address. An over-aligned slot is at the resulting
    /// address rounded down to its alignment.
    pub slots: FxHashMap<SlotId, i64>,
    /// Whether the distances of slots count from the canonical frame address rounded down to a multiple
    /// of 16.
    pub is_realigned: bool,
    /// For each value that a variable is bound to, the stretches of code over which its home is known.
    /// They are in order and disjoint.
    pub values: FxHashMap<Value, Vec<(Range<u32>, ValueHome)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueHome {
    Register(Register),
    /// At this distance from the canonical frame address.
    Frame(i64),
    /// At this distance from `%rsp`, in a frame that moves.
    Stack(i64),
}

/// What the number on an instruction stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Mark {
    pub site: Site,
    pub is_hot: bool,
    /// How it uses the registers, if it is a call in a function that is to be polished.
    pub passing: Option<Passing>,
}

/// Where an instruction is after the code has been rearranged. It may be in several places, or in none.
pub(crate) struct Moved {
    pub from: u32,
    pub to: Range<u32>,
    /// The registers that are live before it. Only those are sure to hold what they did.
    pub live: Registers,
    pub is_call: bool,
}

/// A function that has just been compiled.
pub(super) struct Traced<'a> {
    pub body: &'a Body,
    pub survey: &'a Survey,
    pub frame: &'a Frame,
    pub marks: &'a [Mark],
    pub compiled: &'a CompiledCode,
    pub machine: &'a dyn TargetIsa,
}

/// Where the prologue leaves `%rsp`, from the canonical frame address.
pub(super) fn bottom(compiled: &CompiledCode) -> i64 {
    let layout = compiled.buffer.frame_layout();
    -LINKAGE_SIZE - layout.map_or(0, |layout| i64::from(layout.frame_to_fp_offset))
}

impl Traced<'_> {
    pub fn trace(&self) -> Trace {
        let buffer = &self.compiled.buffer;
        let mut trace = Trace::default();
        let mut hot_end = buffer.total_size();
        for span in buffer.get_srclocs_sorted() {
            let Some(mark) = self.marks.get(span.loc.bits() as usize) else {
                continue;
            };
            if !mark.is_hot {
                hot_end = hot_end.min(span.start);
            }
            let is_new = trace.sites.last().is_none_or(|last| last.1 != mark.site);
            if is_new && span.start < span.end && mark.site.location != LocationId::NONE {
                trace.sites.push((span.start, mark.site));
            }
        }
        if !self.body.bindings.is_empty() {
            trace.calls = buffer.call_sites().map(|site| site.ret_addr).collect();
            trace.slots = self.slots();
            trace.is_realigned = self.survey.stack == Stack::Realigned;
            for (label, ranges) in &self.compiled.value_labels_ranges {
                let homes = self.homes(ranges, &trace.calls, hot_end);
                trace.values.insert(Value::new(label.index()), homes);
            }
        }
        trace
    }

    fn slots(&self) -> FxHashMap<SlotId, i64> {
        let bottom = match self.frame.anchored {
            Some(anchored) => -LINKAGE_SIZE - i64::from(anchored.depth + anchored.start),
            None => bottom(self.compiled),
        };
        let home = |&id: &SlotId| {
            let slack = slack(&self.body.slots[id]).offset().get();
            (id, bottom + i64::from(self.frame.slot(id)) + slack)
        };
        self.survey.slots.iter().map(home).collect()
    }

    /// Keeps those parts of Cranelift's ranges for a value that can be trusted. Cranelift does not
    /// track values in cold code, yet lets a range run on into it. Cranelift also counts an argument as
    /// live until the call returns, whereas a debugger in the callee would find the register
    /// overwritten.
    fn homes(
        &self,
        ranges: &[ValueLocRange],
        calls: &[u32],
        hot_end: u32,
    ) -> Vec<(Range<u32>, ValueHome)> {
        let trusted = |range: &ValueLocRange| {
            let home = match range.loc {
                LabelValueLoc::Reg(register) => ValueHome::Register(Register(
                    self.machine.map_regalloc_reg_to_dwarf(register).ok()?,
                )),
                LabelValueLoc::CFAOffset(offset) if self.survey.stack != Stack::Fixed => {
                    ValueHome::Stack(offset - bottom(self.compiled))
                }
                LabelValueLoc::CFAOffset(offset) => ValueHome::Frame(offset),
            };
            let mut end = range.end.min(hot_end);
            if matches!(home, ValueHome::Register(register) if !CALLEE_SAVED.contains(&register))
                && let Some(call) = calls.get(calls.partition_point(|&call| call <= range.start))
            {
                end = end.min(call - 1);
            }
            Some((range.start..end, home))
        };
        let mut homes: Vec<_> = ranges.iter().filter_map(trusted).collect();
        homes.sort_by_key(|(range, _)| range.start);
        let mut covered = 0;
        homes.retain_mut(|(range, _)| {
            range.start = range.start.max(covered);
            covered = covered.max(range.end);
            range.start < range.end
        });
        homes
    }
}

impl Trace {
    /// Adjusts every offset in the code. The code of a site or a range may vanish.
    pub fn move_positions(&mut self, adjust: impl Fn(&mut u32)) {
        self.calls.iter_mut().for_each(&adjust);
        self.sites.iter_mut().for_each(|site| adjust(&mut site.0));
        self.sites.reverse();
        self.sites.dedup_by_key(|site| site.0);
        self.sites.reverse();
        for homes in self.values.values_mut() {
            homes.retain_mut(|(range, _)| {
                adjust(&mut range.start);
                adjust(&mut range.end);
                range.start < range.end
            });
        }
    }

    /// Follows the instructions to their new places, which are given in order.
    pub fn rearrange(&mut self, mut moves: Vec<Moved>) {
        let old = std::mem::take(&mut self.sites);
        for moved in &moves {
            if let Some((_, site)) = old[..old.partition_point(|it| it.0 <= moved.from)].last()
                && self.sites.last().is_none_or(|last| last.1 != *site)
            {
                self.sites.push((moved.to.start, *site));
            }
        }
        let calls = moves.iter().filter(|it| it.is_call);
        self.calls = calls.map(|it| it.to.end).collect();
        moves.sort_by_key(|it| it.from);
        for homes in self.values.values_mut() {
            let mut new: Vec<(Range<u32>, ValueHome)> = Vec::new();
            for (range, home) in homes.drain(..) {
                let later = &moves[moves.partition_point(|it| it.from < range.start)..];
                for moved in later.iter().take_while(|it| it.from < range.end) {
                    let mut to = moved.to.clone();
                    match home {
                        ValueHome::Register(register) if !moved.live.has_dwarf(register) => {
                            continue;
                        }
                        ValueHome::Register(register) if !CALLEE_SAVED.contains(&register) => {
                            to.end -= u32::from(moved.is_call);
                        }
                        _ => {}
                    }
                    match new.last_mut() {
                        Some(last) if (last.0.end, last.1) == (to.start, home) => {
                            last.0.end = to.end
                        }
                        _ => new.push((to, home)),
                    }
                }
            }
            new.sort_by_key(|(range, _)| range.start);
            *homes = new;
        }
    }

    /// Follows the values whose spill slots have moved. `moved` counts from `%rsp`, which is at `bottom`.
    pub(super) fn move_spills(&mut self, moved: &FxHashMap<i32, i32>, bottom: i64) {
        for (_, home) in self.values.values_mut().flatten() {
            let (offset, base) = match home {
                ValueHome::Register(_) => continue,
                ValueHome::Frame(offset) => (offset, bottom),
                ValueHome::Stack(offset) => (offset, 0),
            };
            if let Some(&cell) = moved.get(&((*offset - base) as i32)) {
                *offset = base + i64::from(cell);
            }
        }
    }

    /// Adjusts the offsets after the code has lost its first `removed` bytes and been cut to `length`.
    pub fn shorten(&mut self, removed: u32, length: u32) {
        let moved = |offset: &mut u32| *offset = offset.saturating_sub(removed).min(length);
        self.sites.iter_mut().for_each(|(start, _)| moved(start));
        self.sites.retain(|&(start, _)| start < length);
        for (range, _) in self.values.values_mut().flatten() {
            moved(&mut range.start);
            moved(&mut range.end);
        }
    }
}

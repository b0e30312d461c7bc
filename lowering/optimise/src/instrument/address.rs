//! AddressSanitizer's work on one function: its frame, and a check before each access.
//!
//! ```text
//! Load I32 [p]       last = p + 3; s = Load I8 [shadow of last]
//!                    if s != 0 and (last & 7) >= s: __asan_report_load4(p)
//!                    Load I32 [p]
//! ```
//!
//! It is the last byte that is looked up, which costs an aligned access nothing and finds an unaligned
//! one that runs over the end. An access needs no check if it is surely valid, or if its bytes have
//! been checked on every way to it since anything could have been freed.

use cxxlift_abi::Checks;
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Binary, Block, BlockId, Body, Compare, Convert, EntityRef, Exit, Op, Origin, Parameter,
    Program, Sanitizers, Scalar, ScopeId, SymbolId, UseAfterReturn, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::accesses::{self, Touch, is_report, touches};
use super::frame::{self, Frame, Layout, Life};
use super::runtime::{ANY_SIZE, REPORT, REPORT_AND_RETURN, Runtime};
use super::scopes::Scopes;
use super::shadow::{self, GRANULE};
use super::splicer::Splicer;
use crate::editor::{Editor, exit_operands_mut, operands_mut};

/// No red zone between heap blocks or variables is smaller, so a range of up to this size is valid if
/// its ends are.
const SMALLEST_RED_ZONE: u64 = 16;
/// A copy or a fill of more than this is left to the runtime.
const LARGEST_INLINE_RANGE: u64 = 32;
/// A larger range can only be an argument.
const WIDEST_VECTOR: u64 = 64;
/// The most ranges that are remembered as checked.
const MOST_REMEMBERED: usize = 24;

/// Bytes at constant distances from a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Range {
    base: Op,
    /// It tells apart the values that are computed alike.
    value: Option<Value>,
    start: i64,
    end: i64,
}

type Checked = SmallVec<[Range; 4]>;

/// Instruments a function, and gives the description of its frame if it has one.
pub(super) fn instrument(
    editor: &mut Editor,
    cfg: &Cfg,
    runtime: &Runtime,
    sanitizers: Sanitizers,
    description: SymbolId,
) -> Option<String> {
    let (body, program) = (&mut *editor.body, &*editor.info.program);
    let is_checked = sanitizers.checks.has(Checks::ADDRESS);
    let allocates = (body.values.values()).any(|inst| matches!(inst.op, Op::Allocate(..)));
    if !is_checked && !allocates {
        return None;
    }
    // After a second return, nothing is known of the shadow, and a block that was lent may be gone.
    let returns_twice = body.calls.values().any(|call| {
        let traits = editor.info.traits(body, call);
        traits.returns_twice || traits.may_return_twice
    });
    let layout = is_checked.then(|| {
        copy_arguments(body, cfg, program);
        Layout::new(body, &accesses::exposed_slots(body, cfg, program))
    });
    let layout = layout.flatten();
    let text = layout.as_ref().map(|it| it.description(body, program));
    let scopes = (layout.as_ref())
        .filter(|_| sanitizers.address.use_after_scope() && !returns_twice)
        .and_then(|it| Scopes::plan(body, cfg, it, |inst| is_observer(body, program, inst)));

    let mut function = Function {
        checked: vec![None; body.blocks.len()],
        code: Splicer::new(body, runtime),
        program,
        sanitizers,
        frame: None,
        scopes,
        stack_top: None,
    };
    let after_return = match returns_twice {
        true => UseAfterReturn::Never,
        false => sanitizers.address.use_after_return(),
    };
    let entry = function.code.open(BlockId::ENTRY);
    function.stack_top = allocates.then(|| function.code.emit(Op::StackMark, Scalar::I64));
    if let Some(layout) = layout {
        function.enter(layout, after_return, [editor.function, description]);
    }
    function.rebuild(BlockId::ENTRY, entry, cfg);
    for &id in &cfg.order()[1..] {
        let original = function.code.open(id);
        function.rebuild(id, original, cfg);
    }
    if function.frame.is_some() || allocates {
        let (frame, top) = (function.frame.as_ref(), function.stack_top);
        function.code.before_exits(|code| leave(code, frame, top));
    }
    text
}

struct Function<'a> {
    code: Splicer<'a>,
    program: &'a Program,
    sanitizers: Sanitizers,
    frame: Option<Frame>,
    scopes: Option<Scopes>,
    /// In a function that allocates on the stack, what it allocates below.
    stack_top: Option<Value>,
    /// For each block that has been rebuilt, what is known to be valid at its end.
    checked: Vec<Option<Checked>>,
}

impl Function<'_> {
    fn enter(&mut self, layout: Layout, after_return: UseAfterReturn, symbols: [SymbolId; 2]) {
        let valid: Option<FxHashSet<ScopeId>> = self.scopes.as_ref().map(|scopes| {
            let first = scopes.entry(BlockId::ENTRY).unwrap_or(ScopeId::ROOT);
            let inner = scopes.steps(ScopeId::ROOT, first).map(|step| step.0);
            inner.chain([ScopeId::ROOT]).collect()
        });
        let life = |scope: ScopeId| match valid.as_ref().is_none_or(|it| it.contains(&scope)) {
            true => Life::InScope,
            false => Life::OutOfScope,
        };
        self.frame = Some(Frame::enter(
            &mut self.code,
            layout,
            after_return,
            symbols,
            life,
        ));
    }

    fn rebuild(&mut self, id: BlockId, mut original: Block, cfg: &Cfg) {
        let mut checked = self.checked_at_start(id, cfg);
        let mut state = self.scopes.as_ref().and_then(|scopes| scopes.entry(id));
        let insts = std::mem::take(&mut original.insts);
        // Nothing can follow the call that ends an `Invoke`.
        let invoked = insts
            .last()
            .filter(|_| matches!(original.exit, Exit::Invoke(_)));
        for &inst in &insts {
            self.code.site = self.code.body.values[inst].site;
            if let (Some(scopes), Some(frame), Some(state)) =
                (&self.scopes, &self.frame, &mut state)
                && let wanted = scopes.state_in(self.code.site.scope)
                && wanted != *state
                && is_observer(self.code.body, self.program, inst)
            {
                scopes.change(
                    &mut self.code,
                    frame,
                    std::mem::replace(state, wanted),
                    wanted,
                );
                checked.clear();
            }
            if invoked == Some(&inst) {
                self.relocate_exit(&mut original);
            }
            self.instruction(inst, &mut checked);
        }
        self.code.site = original.exit_site;
        if invoked.is_none() {
            self.relocate_exit(&mut original);
        }
        if let Some(state) = state
            && self.change_on_edges(&mut original, state)
        {
            checked.clear();
        }
        self.code.close(original);
        self.checked[id.index()] = Some(checked);
    }

    /// What holds at the end of every predecessor. A loop starts with nothing.
    fn checked_at_start(&self, id: BlockId, cfg: &Cfg) -> Checked {
        let mut ends = cfg
            .predecessors(id)
            .iter()
            .map(|it| self.checked[it.from.index()].as_ref());
        let mut common = ends.next().flatten().cloned().unwrap_or_default();
        for end in ends {
            common.retain(|range| end.is_some_and(|end| end.contains(range)));
        }
        common
    }

    fn relocate_exit(&mut self, block: &mut Block) {
        if let Some(frame) = &self.frame {
            let mut relocate = |value: &mut Value| *value = frame.relocate(&mut self.code, *value);
            block.exit.operands_mut(&mut relocate);
            (block.edges.iter_mut().flat_map(|edge| &mut edge.arguments)).for_each(relocate);
        }
    }

    /// Brings the state to what each successor starts with, and says whether that takes anything.
    fn change_on_edges(&mut self, block: &mut Block, state: ScopeId) -> bool {
        let (Some(scopes), Some(frame)) = (&self.scopes, &self.frame) else {
            return false;
        };
        let (last, mut is_changed) = (self.code.block, false);
        for edge in &mut block.edges {
            let Some(wanted) = scopes.entry(edge.to).filter(|&wanted| wanted != state) else {
                continue;
            };
            let onward = (block.exit != Exit::Jump).then(|| self.code.split(edge));
            scopes.change(&mut self.code, frame, state, wanted);
            onward
                .into_iter()
                .for_each(|it| self.code.end(Exit::Jump, [it]));
            (self.code.block, is_changed) = (last, true);
        }
        is_changed
    }

    /// Appends an instruction, with what must come before it.
    fn instruction(&mut self, inst: Value, checked: &mut Checked) {
        let (body, op) = (&*self.code.body, self.code.body.op(inst));
        let mut doubtful = touches(body, self.program, inst);
        let synchronises = doubtful.iter().any(|it| synchronises(*it));
        doubtful.retain(|touch| {
            self.sanitizers.checks.has(Checks::ADDRESS)
                && !touch.is_surely_valid(body, self.program)
                && remember(checked, range_of(body, *touch))
        });
        if let Some(frame) = &self.frame {
            for touch in &mut doubtful {
                touch.address = frame.relocate(&mut self.code, touch.address);
            }
            frame.relocate_operands(&mut self.code, inst);
        }
        if doubtful.iter().any(|it| it.size > LARGEST_INLINE_RANGE) && self.leave_to_runtime(inst) {
            return;
        }
        doubtful.into_iter().for_each(|touch| self.check(touch));

        match op {
            Op::Call(call)
                if is_report(self.code.body, self.program, &self.code.body.calls[call]) => {}
            Op::Call(call) => {
                checked.clear();
                let callee = self.code.body.op(self.code.body.calls[call].callee);
                if self.code.is_tail_call(inst) {
                    leave(&mut self.code, self.frame.as_ref(), self.stack_top);
                } else if matches!(callee, Op::Symbol(id, _) if self.program.symbols[id].traits.never_returns)
                {
                    // The frames that it abandons would keep their red zones.
                    self.code.call("__asan_handle_no_return", &[]);
                }
            }
            Op::Release(mark) => {
                checked.clear();
                unpoison_allocations(&mut self.code, mark);
            }
            _ if synchronises => checked.clear(),
            _ => {}
        }
        self.code.keep(inst);
    }

    /// Replaces a copy or a fill by the runtime's, and says whether the instruction is one.
    fn leave_to_runtime(&mut self, inst: Value) -> bool {
        let (name, to, source, size) = match self.code.body.op(inst) {
            Op::Copy { to, from, size } => ("__asan_memcpy", to, from, size),
            Op::Fill { to, byte, size } => ("__asan_memset", to, self.code.word(byte.into()), size),
            _ => return false,
        };
        let size = self.code.word(size.into());
        self.code.call(name, &[to, source, size]);
        true
    }

    fn check(&mut self, touch: Touch) {
        let (code, size) = (&mut self.code, touch.size);
        let goes_on = self.sanitizers.recovery.has(Checks::ADDRESS);
        // A word that the source names as one is aligned, so its granule is valid whole or not at all.
        let is_whole = size == GRANULE && !code.body.has_unaligned_words;
        // Only the runtime's own check names the first byte that is not valid, and so knows why.
        let in_one_granule = is_whole || matches!(size, 1 | 2 | 4);
        let tell = |code: &mut Splicer| {
            let reports = if goes_on { &REPORT_AND_RETURN } else { &REPORT };
            let name = reports[touch.direction as usize][if in_one_granule {
                size.ilog2() as usize
            } else {
                ANY_SIZE
            }];
            let arguments = [
                code.plus(touch.address, touch.offset.into()),
                code.word(size),
            ];
            code.call(name, &arguments[..2 - usize::from(in_one_granule)]);
        };
        if size > WIDEST_VECTOR {
            return tell(code);
        }
        let (report, mut after) = (code.cold_block(), code.block);
        let earlier = (0..size.saturating_sub(GRANULE)).step_by(SMALLEST_RED_ZONE as usize);
        for byte in earlier.chain([if is_whole { 0 } else { size - 1 }]) {
            let address = code.plus(touch.address, i64::from(touch.offset) + byte as i64);
            let index = code.shadow_index(address);
            let valid = code.load(Scalar::I8, index, shadow::OFFSET);
            after = code.new_block();
            // A granule that is followed by more of the access must be whole too.
            if is_whole || byte != size - 1 {
                code.branch(valid, report, after);
            } else {
                let closer = code.cold_block();
                code.branch(valid, closer, after);
                let low = code.emit(Op::Convert(Convert::Truncate, address), Scalar::I8);
                let within = code.binary(Binary::And, low, GRANULE - 1);
                let is_beyond = code.compare(Compare::SLe, valid, within);
                code.branch(is_beyond, report, after);
            }
            code.block = after;
        }

        code.block = report;
        tell(code);
        match goes_on {
            true => code.jump(after, &[]),
            false => code.end(Exit::Unreachable, []),
        }
        code.block = after;
    }
}

/// Whether another thread may have freed something, or may use something of ours, after an access.
fn synchronises(touch: Touch) -> bool {
    matches!(touch.access, Access::Atomic | Access::Sequential)
}

/// Whether an instruction could notice which of the frame's variables are poisoned.
fn is_observer(body: &Body, program: &Program, inst: Value) -> bool {
    // The code generator may call the C library for a long copy or fill, and the runtime checks that.
    let is_seen = |touch: &Touch| {
        touch.size > LARGEST_INLINE_RANGE
            || synchronises(*touch)
            || !touch.is_surely_valid(body, program)
    };
    matches!(body.op(inst), Op::Call(call) if !is_report(body, program, &body.calls[call]))
        || touches(body, program, inst).iter().any(is_seen)
}

fn range_of(body: &Body, touch: Touch) -> Range {
    let (value, shift) = match body.op(touch.address) {
        Op::Binary(Binary::Add, base, step) if let Op::Const(bits) = body.op(step) => {
            (base, bits as i64)
        }
        _ => (touch.address, 0),
    };
    let (base, start) = (body.op(value), shift.wrapping_add(touch.offset.into()));
    Range {
        base,
        value: (!base.floats()).then_some(value),
        start,
        end: start.saturating_add(touch.size as i64),
    }
}

/// Notes that a range is checked, and says whether that is news.
fn remember(checked: &mut Checked, range: Range) -> bool {
    let covers = |it: &Range| {
        (it.base, it.value) == (range.base, range.value)
            && it.start <= range.start
            && range.end <= it.end
    };
    if checked.iter().any(covers) {
        return false;
    }
    if checked.len() == MOST_REMEMBERED {
        checked.remove(0);
    }
    checked.push(range);
    true
}

fn leave(code: &mut Splicer, frame: Option<&Frame>, stack_top: Option<Value>) {
    stack_top
        .into_iter()
        .for_each(|top| unpoison_allocations(code, top));
    frame.into_iter().for_each(|frame| frame.leave(code));
}

/// Removes the red zones of what has been allocated below a mark.
fn unpoison_allocations(code: &mut Splicer, mark: Value) {
    let lowest = code.emit(Op::StackMark, Scalar::I64);
    code.call("__asan_allocas_unpoison", &[lowest, mark]);
}

/// Moves each object from the argument area to a slot, so that it can get red zones.
fn copy_arguments(body: &mut Body, cfg: &Cfg, program: &Program) {
    let parameters = program.signatures[body.signature].parameters.iter();
    let objects = parameters
        .zip(&body.blocks[BlockId::ENTRY].parameters)
        .filter_map(|it| match it {
            (&Parameter::Memory { size, align, .. }, &value) => Some((value, size.get(), align)),
            _ => None,
        });
    let objects: Vec<_> = objects.collect();
    let mut copies = FxHashMap::default();
    for &(value, size, align) in &objects {
        let slot = frame::add_slot(body, size, align);
        copies.insert(
            value,
            (slot, body.add_value(Op::Slot(slot, 0), Scalar::I64)),
        );
    }
    if copies.is_empty() {
        return;
    }
    let replace = |value: &mut Value| *value = copies.get(value).map_or(*value, |it| it.1);
    for &id in cfg.order() {
        for inst in body.blocks[id].insts.clone() {
            operands_mut(body, inst, replace);
        }
        exit_operands_mut(body, id, replace);
    }
    for binding in &mut body.bindings {
        binding.holder.update(|mut operand| {
            if let Origin::Value(value) = operand.origin
                && let Some(&(slot, _)) = copies.get(&value)
            {
                operand.origin = Origin::Slot(slot);
            }
            Some(operand)
        });
    }
    for (from, size, _) in objects {
        let op = Op::Copy {
            to: copies[&from].1,
            from,
            size: size as u32,
        };
        let copy = body
            .values
            .push(cxxlift_ir::Inst::new(op, None, cxxlift_ir::Site::NONE));
        body.blocks[BlockId::ENTRY].insts.insert(0, copy);
    }
}

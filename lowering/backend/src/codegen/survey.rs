//! Gathers what must be known of a whole body before its first instruction is translated: which blocks
//! are hot, what the frame must hold, and which values must go through memory.

use cxxlift_abi::{Align, Bytes};
use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{
    Allocation, BlockId, Body, Call, Cold, Definition, EntityRef, Exit, Home, Op, Piece, Program,
    Scalar, Signature, SlotId, SymbolId, Throws, Traits, Value,
};

use super::canary::Tier;
use super::lending::{may_lend, outliving_values};

/// Cranelift's register allocator takes quadratic time in the number of values that stay live into
/// cleanups. Beyond this many, they are handed over in memory.
const VALUES_INTO_COLD_CODE: usize = 256;
/// The register allocator is also quadratic in the number of edges that pass a value to one block. A
/// block with more edges than this is a wide join, whose arguments are passed in memory.
const EDGES_INTO_BLOCK: usize = 2048;

/// How often a call in the body may return, which decides whether Cranelift can keep values for us.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Returns {
    #[default]
    Once,
    /// The body calls something like `setjmp`. By the second return, registers are stale and spill
    /// slots have been reused, so only memory that we placed ourselves still holds its value.
    Twice,
}

/// Whether `%rsp` stays where the prologue puts it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stack {
    #[default]
    Fixed,
    /// The body allocates on the stack, or has arrays that a [`canary`](super::canary) guards.
    Moving,
    /// The body first aligns `%rsp`, which its caller may have left misaligned. It may allocate on the
    /// stack too.
    Realigned,
}

/// The facts about one body. The buffers are reused from one body to the next.
#[derive(Default)]
pub(super) struct Survey {
    pub cfg: Cfg,
    cold: Cold,
    /// The slots that are referred to.
    pub slots: Vec<SlotId>,
    /// The values that are stored where they are defined, and loaded where they are used.
    pub demoted: Vec<Value>,
    /// The blocks whose arguments are passed in memory.
    pub wide_joins: Vec<BlockId>,
    /// The most that any call passes on the stack.
    pub outgoing: Bytes,
    pub returns: Returns,
    pub stack: Stack,
    /// Whether it takes more of the stack as it runs.
    pub allocates: bool,
    /// The tier of each slot, if the function has a canary. [`Self::compute`] gives it none.
    pub tiers: Option<Vec<Tier>>,
    /// Whether it uses `alloca`, and has a [`lending`](super::lending) call.
    pub lends_stack: bool,
    pub starts_va_list: bool,
    /// The largest wide vector, if the body has one.
    pub widest: Option<Scalar>,
    /// Whether it has a snippet or a wide vector, so that its code must be rewritten.
    pub is_rewritten: bool,
    /// The calls that are to be jumps. [`Self::compute`] lists those that must be.
    pub tail_calls: Vec<Value>,
    /// Whether the body gives out the address of its frame, or saves registers there for others to find.
    pub needs_frame: bool,
    pub instructions: usize,
    /// Whether the function has `optnone`.
    pub is_unoptimised: bool,
    /// For each value, the stretch of code that defines it.
    stretches: Vec<u32>,
}

impl Survey {
    pub fn compute(&mut self, body: &Body, traits: Traits, program: &Program) {
        self.cfg.compute(body);
        self.slots.clear();
        self.demoted.clear();
        self.wide_joins.clear();
        self.outgoing = Bytes::ZERO;
        self.returns = Returns::Once;
        self.stack = Stack::Fixed;
        self.tiers = None;
        self.lends_stack = false;
        self.starts_va_list = false;
        self.tail_calls.clear();
        self.needs_frame = false;
        self.instructions = 0;
        self.is_unoptimised = traits.is_unoptimised;
        self.widest = None;
        if body.instruction_set.vector_size().get() > 16 {
            let types = body.values.values().filter_map(|inst| inst.ty);
            self.widest = types.filter(|ty| ty.is_wide()).max_by_key(|ty| ty.size());
        }
        self.is_rewritten = self.widest.is_some();

        for rank in (0..self.cfg.order().len()).rev() {
            let block = self.cfg.order()[rank];
            self.scan(block, body, program);
        }
        self.lends_stack = self.lends_stack && self.has_lending_call(body, program);
        self.allocates = self.stack == Stack::Moving;
        if traits.realigns_stack {
            self.stack = Stack::Realigned;
        }
        self.slots.sort_unstable();
        self.slots.dedup();
        self.cold.compute(body, &self.cfg, |call| {
            let traits = callee_traits(call, body, program);
            traits.is_cold || traits.never_returns
        });
        if self.returns == Returns::Twice || self.instructions > VALUES_INTO_COLD_CODE {
            self.choose_demoted(body, program);
        }
        if self.lends_stack {
            (self.demoted).extend(outliving_values(body, &self.cfg, program));
            self.demoted.sort_unstable();
            self.demoted.dedup();
        }
    }

    fn has_lending_call(&self, body: &Body, program: &Program) -> bool {
        let blocks = self.cfg.order().iter().map(|&id| &body.blocks[id]);
        let mut insts = blocks.flat_map(|block| &block.insts);
        insts.any(|&inst| match body.op(inst) {
            Op::Call(call) => may_lend(&body.calls[call], body, program),
            _ => false,
        })
    }

    /// Whether a call's callee may overwrite Cranelift's part of the frame, and raise `%rsp`.
    pub fn lends_stack_to(&self, call: &Call, body: &Body, program: &Program) -> bool {
        self.lends_stack && may_lend(call, body, program)
    }

    /// Gathers the facts about one block.
    fn scan(&mut self, id: BlockId, body: &Body, program: &Program) {
        let block = &body.blocks[id];
        let mut note_slot = |value| {
            if let Op::Slot(slot, _) = body.op(value)
                && self.slots.last() != Some(&slot)
            {
                self.slots.push(slot);
            }
        };
        for &inst in &block.insts {
            body.operands(inst, &mut note_slot);
            match body.op(inst) {
                Op::Call(call) => {
                    let call = &body.calls[call];
                    if returns_twice(call, body, program) {
                        self.returns = Returns::Twice;
                    }
                    self.needs_frame |= callee_traits(call, body, program).preserves_nothing;
                    self.tail_calls.extend(call.is_tail.then_some(inst));
                    let size = outgoing_size(&program.signatures[call.signature]);
                    self.outgoing = self.outgoing.max(size);
                    if block.is_cold && numeric_callee(call, body, program).is_some() {
                        self.outgoing = self.outgoing.max(Bytes::new(32));
                    }
                }
                // libgcc takes a `long double` on the stack.
                Op::Convert(_, from) if body.ty(from) == Scalar::F80 => {
                    self.outgoing = self.outgoing.max(Scalar::F80.size());
                }
                Op::Allocate(kind, _) => {
                    self.stack = Stack::Moving;
                    self.lends_stack |= kind == Allocation::Alloca;
                }
                Op::Release(_) | Op::StackMark => self.stack = Stack::Moving,
                // A report's arguments may go on the stack.
                Op::Check(..) => self.outgoing = self.outgoing.max(Bytes::new(32)),
                Op::Snippet(..) => self.is_rewritten = true,
                Op::VaStart(_) => self.starts_va_list = true,
                Op::FrameAddress => self.needs_frame = true,
                _ => {}
            }
        }
        body.blocks[id].exit_operands(note_slot);
        self.instructions += block.insts.len() + 1;
        if self.is_wide_join(id, body) {
            self.wide_joins.push(id);
        }
    }

    /// Whether a block has so many edges into it that its arguments are to be passed in memory. An
    /// argument is stored before it is known whether its edge is taken, so the argument must exist by
    /// then, and no branch may lead to the block both ways.
    fn is_wide_join(&self, id: BlockId, body: &Body) -> bool {
        let can_store = |incoming: &Incoming| {
            let from = &body.blocks[incoming.from];
            match from.exit {
                Exit::Invoke(_) => incoming.edge == 0,
                Exit::Branch(_) => from.edges[0].to != from.edges[1].to,
                _ => true,
            }
        };
        let incoming = self.cfg.predecessors(id);
        incoming.len() > EDGES_INTO_BLOCK && incoming.iter().all(can_store)
    }

    /// Whether an instruction is a call that is to be a jump.
    pub fn is_tail_call(&self, inst: Value) -> bool {
        self.tail_calls.binary_search(&inst).is_ok()
    }

    /// Whether a block can be reached without unwinding and without taking an unlikely branch.
    pub fn is_hot(&self, block: BlockId) -> bool {
        !self.cold.is_cold(block)
    }

    /// Demotes the values that are used outside the stretch of code that defines them.
    ///
    /// With [`Returns::Twice`], a stretch ends with its block or with the results of a call that
    /// returns twice. Otherwise all hot code is one stretch, and only uses in cold code count.
    fn choose_demoted(&mut self, body: &Body, program: &Program) {
        const UNTRACKED: u32 = 0;
        let Self {
            stretches, demoted, ..
        } = self;
        stretches.clear();
        stretches.resize(body.values.len(), UNTRACKED);
        let mut note_use = |stretches: &mut [u32], stretch: u32, value: Value| {
            let defined = &mut stretches[value.index()];
            if *defined != UNTRACKED && *defined != stretch {
                *defined = UNTRACKED;
                demoted.push(value);
            }
        };
        let has_result_address = program.signatures[body.signature].has_result_address;
        let mut stretch = UNTRACKED;
        for &id in self.cfg.order() {
            let block = &body.blocks[id];
            stretch = match self.returns {
                Returns::Twice => stretch + 1,
                Returns::Once => u32::from(!self.cold.is_cold(id)),
            };
            for &parameter in &block.parameters {
                stretches[parameter.index()] = stretch;
            }
            for &inst in &block.insts {
                body.operands(inst, |value| note_use(stretches, stretch, value));
                stretches[inst.index()] = stretch;
                if let Op::Call(call) = body.op(inst) {
                    let call = &body.calls[call];
                    for &result in &call.results {
                        stretches[result.index()] = stretch;
                    }
                    stretch += u32::from(returns_twice(call, body, program));
                }
            }
            body.blocks[id].exit_operands(|value| note_use(stretches, stretch, value));
            if has_result_address && matches!(block.exit, Exit::Return(_)) {
                note_use(
                    stretches,
                    stretch,
                    body.blocks[BlockId::ENTRY].parameters[0],
                );
            }
        }
        if self.returns == Returns::Once && demoted.len() <= VALUES_INTO_COLD_CODE {
            demoted.clear();
        }
    }
}

/// What a call puts on the stack: its arguments and, for a stub, perhaps the callee's address.
pub(super) fn outgoing_size(signature: &Signature) -> Bytes {
    let through_stub = signature.is_variadic || signature.stack_align > Align::SIXTEEN;
    signature.stack_size + Bytes::new(if through_stub { 8 } else { 0 })
}

/// The callee, if it is another object's function from numbers to numbers, all in vector registers.
///
/// No vector register survives a call, and Cranelift spills a value everywhere if it must anywhere. So
/// such a call in a cold block, like the one with which `sqrt` sets `errno`, goes through a stub that
/// preserves every register.
pub(super) fn numeric_callee(call: &Call, body: &Body, program: &Program) -> Option<SymbolId> {
    let Op::Symbol(callee, 0) = body.op(call.callee) else {
        return None;
    };
    let (symbol, signature) = (
        &program.symbols[callee],
        &program.signatures[call.signature],
    );
    let is_in_vector = |piece: &Piece| matches!(piece.home, Home::Sse { .. });
    let is_numeric = signature.sse_registers > 0
        && signature.integer_registers == 0
        && outgoing_size(signature) == Bytes::ZERO
        && signature.results.iter().all(is_in_vector);
    let is_plain = call.throws == Throws::Never && !symbol.traits.returns_twice;
    (is_numeric && is_plain && matches!(symbol.definition, Definition::None)).then_some(callee)
}

pub(super) fn returns_twice(call: &Call, body: &Body, program: &Program) -> bool {
    let traits = callee_traits(call, body, program);
    traits.returns_twice || traits.may_return_twice
}

pub(super) fn callee_traits(call: &Call, body: &Body, program: &Program) -> Traits {
    match body.op(call.callee) {
        Op::Symbol(callee, _) => program.symbols[callee].traits,
        _ => Traits::default(),
    }
}

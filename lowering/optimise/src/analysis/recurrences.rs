//! Estimates how long each value in a loop must wait for the values that the previous trip has left.
//!
//! A counter is left out, because the processor can run far ahead with it.

use cxxlift_ir::{Binary, BlockId, Convert, EntityRef, Op, Unary, Value};

use crate::analysis::Analyses;
use crate::editor::Editor;

/// How a value depends on the parameters of its loop's header.
#[derive(Clone, Copy, Default)]
struct Chain {
    header: Option<BlockId>,
    /// A bit for each parameter. Those after the 32nd share the bits.
    roots: u32,
    /// The cycles from the latest of them.
    cycles: u32,
}

#[derive(Default)]
pub(crate) struct Recurrences {
    /// The header of each block's innermost loop.
    headers: Vec<Option<BlockId>>,
    chains: Vec<Chain>,
}

/// Roughly the cycles until an instruction's result is there.
fn latency(editor: &Editor, value: Value) -> u32 {
    use Binary::{FAdd, FDiv, FMul, FSub, Mul, SDiv, SRem, UDiv, URem};
    match editor.op(value) {
        Op::Binary(SDiv | UDiv | SRem | URem, _, divisor) => match editor.bits(divisor) {
            Some(divisor) if divisor.is_power_of_two() => 2,
            Some(_) => 8,
            None => 20,
        },
        Op::Binary(FDiv, ..) | Op::Unary(Unary::Sqrt, _) => 15,
        Op::Load { .. } => 5,
        Op::Binary(Mul | FAdd | FSub | FMul, ..) => 3,
        Op::Convert(Convert::Truncate | Convert::ZeroExtend, _) => 0,
        _ => 1,
    }
}

impl Recurrences {
    pub fn of(editor: &Editor, analyses: &mut Analyses) -> Self {
        let body = &*editor.body;
        let Some((cfg, _, loops)) = analyses.loops(body) else {
            return Self::default();
        };
        let mut this = Self {
            headers: body.blocks.keys().map(|id| loops.innermost(id)).collect(),
            chains: vec![Chain::default(); body.values.len()],
        };
        for &id in cfg.order() {
            let header @ Some(_) = loops.innermost(id) else {
                continue;
            };
            for (index, &parameter) in body.blocks[id].parameters.iter().enumerate() {
                let passed = |edge: &cxxlift_ir::cfg::Incoming| {
                    body.blocks[edge.from].edges[edge.edge as usize].arguments[index]
                };
                let counts = |next| match editor.op(next) {
                    Op::Binary(Binary::Add, a, step) => a == parameter && editor.op(step).floats(),
                    _ => false,
                };
                this.chains[parameter.index()] = if header != Some(id) {
                    let chains = cfg
                        .predecessors(id)
                        .iter()
                        .map(|it| this.chain(id, passed(it)));
                    chains.fold(Chain::default(), Chain::with)
                } else {
                    let is_counter = cfg.latches(id).iter().map(passed).all(counts);
                    Chain {
                        header,
                        roots: u32::from(!is_counter) << (index % 32),
                        cycles: 0,
                    }
                };
            }
            for &value in &body.blocks[id].insts {
                let mut chain = Chain::default();
                body.operands(value, |it| chain = chain.with(this.chain(id, it)));
                chain.cycles = chain.cycles.saturating_add(latency(editor, value));
                this.chains[value.index()] = chain;
            }
        }
        this
    }

    /// The chain of a value that a block uses, as far as it is in that block's innermost loop.
    fn chain(&self, block: BlockId, value: Value) -> Chain {
        let chain = self.chains.get(value.index()).copied();
        let is_own = |it: &Chain| it.roots != 0 && it.header == self.headers[block.index()];
        chain.filter(is_own).unwrap_or_default()
    }

    /// Whether a value that a block uses depends on the previous trip.
    pub fn carries(&self, block: BlockId, value: Value) -> bool {
        self.chain(block, value).roots != 0
    }

    /// How many cycles later than two values a test is known, if it depends on what they do.
    pub fn delay(&self, block: BlockId, test: Value, [a, b]: [Value; 2]) -> u32 {
        let test = self.chain(block, test);
        let values = self.chain(block, a).with(self.chain(block, b));
        match test.roots & values.roots {
            0 => 0,
            _ => test.cycles.saturating_sub(values.cycles),
        }
    }
}

impl Chain {
    fn with(self, other: Self) -> Self {
        Self {
            header: self.header.or(other.header),
            roots: self.roots | other.roots,
            cycles: self.cycles.max(other.cycles),
        }
    }
}

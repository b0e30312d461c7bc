//! Adds instructions to a finished body, in time that is linear in its size.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Binary, BlockId, Body, Call, Edge, Exit, Inst, Op, Scalar, SignatureId, Site, SymbolId,
    Throws, Update, Value, Values,
};

use super::CounterUpdate;

/// The place before the instruction that had this index when the insertions began.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Point {
    pub block: BlockId,
    pub index: usize,
}

impl Point {
    pub const ENTRY: Self = Self::start_of(BlockId::ENTRY);

    pub const fn start_of(block: BlockId) -> Self {
        Self { block, index: 0 }
    }
}

/// A function that returns nothing and never throws.
#[derive(Clone, Copy)]
pub(super) struct Routine {
    pub symbol: SymbolId,
    pub signature: SignatureId,
}

#[must_use = "the instructions are placed by `finish`"]
pub(super) struct Insertions<'b> {
    pub body: &'b mut Body,
    waiting: Vec<(Point, Value)>,
}

impl<'b> Insertions<'b> {
    pub fn new(body: &'b mut Body) -> Self {
        let waiting = Vec::new();
        Self { body, waiting }
    }

    pub fn address(&mut self, symbol: SymbolId) -> Value {
        self.body.add_value(Op::Symbol(symbol, 0), Scalar::I64)
    }

    /// A point that control passes exactly when it takes an edge. `cfg` is that of the original body.
    pub fn on_edge(&mut self, cfg: &Cfg, from: BlockId, edge: usize) -> Point {
        let source = &self.body.blocks[from];
        let Edge { to, arguments } = source.edges[edge].clone();
        if source.edges.len() == 1 {
            let (block, index) = (from, source.insts.len());
            return Point { block, index };
        }
        if cfg.predecessors(to).len() == 1 {
            return Point::start_of(to);
        }
        let (site, is_cold) = (source.exit_site, self.body.blocks[to].is_cold);
        let block = self.body.add_block();
        // What an unwind edge passes is defined on that edge alone, so it goes through parameters.
        let forward = |&value: &Value| self.body.add_parameter(block, self.body.ty(value));
        let arguments = arguments.iter().map(forward).collect();
        (self.body).set_exit(block, Exit::Jump, [Edge { to, arguments }]);
        self.body.blocks[block].exit_site = site;
        self.body.blocks[block].is_cold = is_cold;
        self.body.blocks[from].edges[edge].to = block;
        Point::start_of(block)
    }

    /// The instruction takes the site of the one after it, so a debugger finds no new place to stop.
    pub fn add(&mut self, point: Point, op: Op, ty: Option<Scalar>) -> Value {
        let block = &self.body.blocks[point.block];
        let site = match block.insts.get(point.index) {
            _ if point == Point::ENTRY => Site::NONE,
            Some(&next) => self.body.values[next].site,
            None => block.exit_site,
        };
        let value = self.body.values.push(Inst::new(op, ty, site));
        self.waiting.push((point, value));
        value
    }

    pub fn call(&mut self, point: Point, routine: Routine, arguments: &[Value]) {
        let call = Call {
            callee: self.address(routine.symbol),
            signature: routine.signature,
            arguments: Values::from_slice(arguments),
            results: Values::new(),
            throws: Throws::Never,
            is_opaque: true,
            is_tail: false,
            method: None,
        };
        let call = self.body.calls.push(call);
        self.add(point, Op::Call(call), None);
    }

    /// Adds one to an element of an array of integers.
    pub fn increment(
        &mut self,
        point: Point,
        (array, index): (SymbolId, usize),
        ty: Scalar,
        update: CounterUpdate,
    ) {
        let position = index as i64 * ty.size().offset().get();
        let address = (self.body).add_value(Op::Symbol(array, position), Scalar::I64);
        let one = self.body.add_value(Op::Const(1), ty);
        if update == CounterUpdate::Atomic {
            self.add(point, Op::Update(Update::Add, address, one), Some(ty));
            return;
        }
        let (offset, access) = (0, Access::Plain);
        let load = Op::Load {
            address,
            offset,
            access,
        };
        let old = self.add(point, load, Some(ty));
        let value = self.add(point, Op::Binary(Binary::Add, old, one), Some(ty));
        let store = Op::Store {
            address,
            offset,
            value,
            access,
        };
        self.add(point, store, None);
    }

    /// Instructions for one point keep the order in which they were added.
    pub fn finish(mut self) {
        self.waiting.sort_by_key(|&(point, _)| point);
        for additions in self.waiting.chunk_by(|a, b| a.0.block == b.0.block) {
            let insts = &mut self.body.blocks[additions[0].0.block].insts;
            let (old, mut copied) = (std::mem::take(insts), 0);
            for &(point, value) in additions {
                insts.extend(&old[copied..point.index]);
                insts.push(value);
                copied = point.index;
            }
            insts.extend(&old[copied..]);
        }
    }
}

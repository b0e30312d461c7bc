//! Lists the innermost loops of a function, with their blocks and the values that leave them.
//!
//! A loop is listed only if one edge enters it, and it holds no other cycle.

use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{BlockId, Body, Edge, EntityRef, Op, Value};

use crate::analysis::conditions::Statement;
use crate::analysis::loops::Loops;
use crate::analysis::size::block_size;
use crate::editor::Editor;
use crate::transform::cloner::definitions;

/// How many blocks before a loop are searched for the tests that lead to it.
const GUARDS: usize = 4;

pub(crate) struct InnerLoop {
    /// In reverse postorder, so the header is first.
    pub blocks: Vec<BlockId>,
    pub entry: Incoming,
    /// The edge back to the header, if there is only one.
    pub latch: Option<Incoming>,
    pub size: u32,
    /// Its values that are used outside it, other than on an edge from it to a plain block.
    pub exported: Vec<Value>,
    /// Some of what holds when it is entered.
    pub guards: Vec<Statement>,
}

pub(crate) struct InnerLoops {
    pub all: Vec<InnerLoop>,
    /// For each value that a listed loop defines, its block and that loop's header.
    homes: Vec<Option<(BlockId, BlockId)>>,
}

impl InnerLoop {
    pub fn header(&self) -> BlockId {
        self.blocks[0]
    }

    pub fn has_hot_call(&self, editor: &Editor) -> bool {
        let hot = self
            .blocks
            .iter()
            .map(|&id| &editor.body.blocks[id])
            .filter(|it| !it.is_cold);
        hot.flat_map(|it| &it.insts)
            .any(|&it| editor.call(it).is_some())
    }

    /// Whether its exported values can be demoted. The result of a call that may unwind cannot.
    pub fn can_be_copied(&self, editor: &Editor) -> bool {
        self.exported.iter().all(|&it| editor.op(it) != Op::Result)
    }
}

pub(crate) fn edge_of(body: &Body, edge: Incoming) -> &Edge {
    &body.blocks[edge.from].edges[edge.edge as usize]
}

pub(crate) fn edge_mut(body: &mut Body, edge: Incoming) -> &mut Edge {
    &mut body.blocks[edge.from].edges[edge.edge as usize]
}

impl InnerLoops {
    pub fn find(editor: &Editor, cfg: &Cfg, loops: &Loops) -> Self {
        let body = &*editor.body;
        let mut is_plain = vec![true; body.blocks.len()];
        for &id in cfg.order() {
            if let Some(outer) = loops.enclosing(id) {
                is_plain[outer.index()] &= cfg.latches(id).is_empty();
            }
        }
        let mut found = Self {
            all: Vec::new(),
            homes: vec![None; body.values.len()],
        };
        let mut numbers: Vec<Option<usize>> = vec![None; body.blocks.len()];
        let mut is_exported = vec![false; body.values.len()];
        for &id in cfg.order() {
            if loops.is_header(id)
                && is_plain[id.index()]
                && let Some(each) = begin(editor, cfg, id)
            {
                numbers[id.index()] = Some(found.all.len());
                found.all.push(each);
            }
            let header = loops.innermost(id);
            if let Some(header) = header
                && let Some(number) = numbers[header.index()]
            {
                let each = &mut found.all[number];
                each.blocks.push(id);
                each.size = each.size.saturating_add(block_size(editor, id));
                definitions(body, id).for_each(|it| found.homes[it.index()] = Some((id, header)));
            }
            let mut note = |value: Value, user: Option<BlockId>| {
                if let Some((_, home)) = found.homes[value.index()]
                    && Some(home) != user
                    && !std::mem::replace(&mut is_exported[value.index()], true)
                    && let Some(number) = numbers[home.index()]
                {
                    found.all[number].exported.push(value);
                }
            };
            let block = &body.blocks[id];
            (block.insts.iter()).for_each(|&value| body.operands(value, |it| note(it, header)));
            block.exit_operands(|it| note(it, header));
            // Code may be put before the next loop, and use what it is entered with.
            for edge in block.edges.iter().filter(|it| loops.is_header(it.to)) {
                (edge.arguments.iter()).for_each(|&it| note(it, Some(edge.to)));
            }
        }
        found
    }

    /// Whether any of the loops defines a value.
    pub fn define(&self, value: Value) -> bool {
        self.homes.get(value.index()).is_some_and(Option::is_some)
    }

    /// The block that defines a value, if it is one of this loop's.
    pub fn home(&self, each: &InnerLoop, value: Value) -> Option<BlockId> {
        let (block, header) = (*self.homes.get(value.index())?)?;
        (header == each.header()).then_some(block)
    }
}

fn begin(editor: &Editor, cfg: &Cfg, header: BlockId) -> Option<InnerLoop> {
    let &[entry] = cfg.entries(header) else {
        return None;
    };
    // These can be passed only along the edge that unwinds, so no block could be put on that.
    let unwinds = |&it: &Value| matches!(editor.op(it), Op::Exception | Op::Selector);
    let way = std::iter::successors(Some(entry), |it| cfg.sole_predecessor(it.from)).take(GUARDS);
    let guards = way.filter_map(|it| editor.statement_on_edge(it.from, it.edge));
    (!edge_of(editor.body, entry).arguments.iter().any(unwinds)).then(|| InnerLoop {
        blocks: Vec::new(),
        entry,
        latch: <[Incoming; 1]>::try_from(cfg.latches(header))
            .ok()
            .map(|it| it[0]),
        size: 0,
        exported: Vec::new(),
        guards: guards.collect(),
    })
}

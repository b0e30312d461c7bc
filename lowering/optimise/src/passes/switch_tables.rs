//! Switch conversion: a switch that only chooses constants loads them from tables.
//!
//! ```text
//! Before                                    After
//! b0: Switch v0, b1(0), 1: b1(31),          b0: v1 = Sub v0, 1
//!         2: b1(28), 3: b1(31), ...             Branch (ULe v1, 11), b2, b1(0)
//!                                           b2: v2 = Load [@table + v1]
//!                                               Jump b1(v2)
//! ```
//!
//! A pass cannot add symbols, since functions are optimised in parallel. So [`declare`] first goes over
//! the whole program and adds the tables that the pass will want.

use cxxlift_abi::{Align, Bytes, Linkage, Offset};
use cxxlift_ir::{
    Binary, Block, BlockId, Body, Compare, Convert, Data, Definition, Edge, Exit, Mutability, Op,
    Program, Relocation, Scalar, Symbol, SymbolId, SymbolKind, SymbolName, Value,
};
use cxxlift_itanium::ReferenceKind;
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::is_word;

const FEWEST_CASES: usize = 4;
/// A table has at most this many entries for each case, and in all.
const ENTRIES_PER_CASE: u64 = 10;
const ENTRIES: u64 = 4096;
/// The most values that a switch passes on.
const COLUMNS: usize = 8;

/// The constants and addresses of one table.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Table {
    /// The type of an entry, which may be narrower than that of the value.
    ty: Scalar,
    entries: Vec<Op>,
}

pub(crate) type Tables = FxHashMap<Table, SymbolId>;

/// Where one of the values that the switch passes on comes from.
enum Column {
    Same(Value),
    Loaded(Table, Scalar),
}

/// What a switch becomes.
struct Plan {
    test: Value,
    low: u64,
    high: u64,
    /// The block that all cases lead to, or `None` if they all return.
    join: Option<BlockId>,
    columns: Vec<Column>,
}

/// Where an edge leads, as [`Plan::join`] has it, and what it takes there.
fn outcome<'a>(body: &'a Body, edge: &'a Edge) -> (Option<BlockId>, &'a [Value]) {
    let block = &body.blocks[edge.to];
    match &block.exit {
        _ if !block.insts.is_empty() || !block.parameters.is_empty() => {}
        Exit::Return(results) => return (None, results),
        Exit::Jump => return (Some(block.edges[0].to), &block.edges[0].arguments),
        _ => {}
    }
    (Some(edge.to), &edge.arguments)
}

fn is_undefined(block: &Block) -> bool {
    block.insts.is_empty() && block.exit == Exit::Unreachable
}

fn plan(program: &Program, body: &Body, block: &Block) -> Option<Plan> {
    let Exit::Switch(test, cases) = &block.exit else {
        return None;
    };
    let (low, high) = (cases.first()?.low, cases.last()?.high);
    if cases.len() < FEWEST_CASES
        || high - low >= ENTRIES.min(ENTRIES_PER_CASE * cases.len() as u64)
    {
        return None;
    }
    let first = cases[0].edge as usize;
    let gap = if is_undefined(&body.blocks[block.edges[0].to]) {
        first
    } else {
        0
    };
    let mut edges = vec![gap; (high - low) as usize + 1];
    for case in cases {
        edges[(case.low - low) as usize..=(case.high - low) as usize].fill(case.edge as usize);
    }
    let (join, model) = outcome(body, &block.edges[first]);
    let row = |edge: usize| Some(outcome(body, &block.edges[edge])).filter(|it| it.0 == join);
    let rows: Vec<_> = edges.into_iter().map(row).collect::<Option<_>>()?;
    let column = |(index, &model): (usize, &Value)| {
        let (values, ty) = (rows.iter().map(|row| row.1[index]), body.ty(model));
        if values.clone().all(|it| it == model) {
            return Some(Column::Same(model));
        }
        let entries = values
            .map(|it| entry(program, body.op(it)))
            .collect::<Option<Vec<_>>>()?;
        let fits = |ty: &Scalar| {
            let fits =
                |it: &Op| matches!(*it, Op::Const(bits) if bits >> ty.size().bits().get() == 0);
            entries.iter().all(fits)
        };
        let narrow = [Scalar::I8, Scalar::I16, Scalar::I32]
            .into_iter()
            .find(fits);
        let table = Table {
            ty: narrow.filter(|_| is_word(ty)).unwrap_or(ty),
            entries,
        };
        (is_word(ty) || matches!(ty, Scalar::F32 | Scalar::F64))
            .then_some(Column::Loaded(table, ty))
    };
    let columns = (model.len() <= COLUMNS).then(|| model.iter().enumerate().map(column))?;
    Some(Plan {
        test: *test,
        low,
        high,
        join,
        columns: columns.collect::<Option<_>>()?,
    })
}

/// What a table holds for a value, if it can hold it. The linker may drop a local symbol of a group, and
/// chooses the address of an indirect function late.
fn entry(program: &Program, op: Op) -> Option<Op> {
    match op {
        Op::Undefined => Some(Op::Const(0)),
        Op::Const(_) => Some(op),
        Op::Symbol(id, _) => {
            let symbol = &program.symbols[id];
            let is_droppable = symbol.linkage == Linkage::Internal && symbol.group.is_some();
            (!is_droppable && !matches!(symbol.definition, Definition::Indirect(_))).then_some(op)
        }
        _ => None,
    }
}

/// Adds the tables for the switches of some functions. Gives them, and the functions that have such a
/// switch.
pub(crate) fn declare(program: &mut Program, functions: &[SymbolId]) -> (Tables, Vec<SymbolId>) {
    let (mut tables, mut users) = (Tables::default(), Vec::new());
    for &function in functions {
        let symbol = &program.symbols[function];
        let (Definition::Body(body), false) = (&symbol.definition, symbol.traits.is_unoptimised)
        else {
            continue;
        };
        let plans: Vec<_> = (body
            .blocks
            .values()
            .filter_map(|it| plan(program, body, it)))
        .collect();
        users.extend((!plans.is_empty()).then_some(function));
        for column in plans.into_iter().flat_map(|plan| plan.columns) {
            if let Column::Loaded(table, _) = column {
                (tables.entry(table)).or_insert_with_key(|it| program.symbols.push(it.symbol()));
            }
        }
    }
    (tables, users)
}

impl Table {
    fn symbol(&self) -> Symbol {
        let (size, mut bytes, mut relocations) = (self.ty.size().get(), Vec::new(), Vec::new());
        for &entry in &self.entries {
            if let Op::Symbol(target, addend) = entry {
                relocations.push(Relocation {
                    position: Bytes::new(bytes.len() as u64),
                    kind: ReferenceKind::Absolute,
                    target,
                    addend: Offset::new(addend),
                });
            }
            let bits = if let Op::Const(bits) = entry { bits } else { 0 };
            bytes.extend(&bits.to_le_bytes()[..size as usize]);
        }
        let mut symbol = Symbol::new(SymbolName::Anonymous, SymbolKind::Object);
        (symbol.linkage, symbol.align) = (Linkage::Internal, Align::new(size).unwrap_or_default());
        symbol.definition = Definition::Data(Box::new(Data {
            size: Bytes::new(bytes.len() as u64),
            bytes,
            relocations,
            mutability: Mutability::ReadOnly,
        }));
        symbol
    }
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let mut is_changed = false;
    for &id in analyses.cfg().order() {
        let is_declared = |column: &Column| match column {
            Column::Same(_) => true,
            Column::Loaded(table, _) => editor.info.tables.contains_key(table),
        };
        let plan = plan(editor.info.program, editor.body, &editor.body.blocks[id]);
        if let Some(plan) = plan.filter(|plan| plan.columns.iter().all(is_declared)) {
            convert(editor, id, &plan);
            is_changed = true;
        }
    }
    is_changed
}

fn convert(editor: &mut Editor, id: BlockId, plan: &Plan) {
    use Scalar::I64;
    let (site, default) = (
        editor.body.blocks[id].exit_site,
        editor.body.blocks[id].edges[0].clone(),
    );
    let mut at = Cursor { block: id, site };
    let with = |editor: &mut Editor, at, op, value, bits| {
        let constant = editor.constant(bits, I64);
        match bits {
            0 => value,
            _ => editor.emit(at, Op::Binary(op, value, constant), I64),
        }
    };
    let widen = |editor: &mut Editor, at, value, ty| match editor.ty(value) == ty {
        true => value,
        false => editor.emit(at, Op::Convert(Convert::ZeroExtend, value), ty),
    };
    let index = widen(editor, at, plan.test, I64);
    let index = with(editor, at, Binary::Sub, index, plan.low);
    if !is_undefined(&editor.body.blocks[default.to]) {
        let last = editor.constant(plan.high - plan.low, I64);
        let is_within = editor.emit(at, Op::Compare(Compare::ULe, index, last), Scalar::I8);
        at.block = editor.body.add_block();
        (editor.body).set_exit(id, Exit::Branch(is_within), [at.block.into(), default]);
    }
    let value = |column: &Column| match column {
        Column::Same(value) => *value,
        Column::Loaded(table, ty) => {
            let start = editor.floating(Op::Symbol(editor.info.tables[table], 0), I64);
            let offset = with(
                editor,
                at,
                Binary::Shl,
                index,
                table.ty.size().get().ilog2().into(),
            );
            let address = editor.emit(at, Op::Binary(Binary::Add, start, offset), I64);
            let entry = editor.emit_load(at, address, 0, table.ty);
            widen(editor, at, entry, *ty)
        }
    };
    let arguments = plan.columns.iter().map(value).collect();
    match plan.join {
        Some(to) => editor.jump(at.block, Edge { to, arguments }),
        None => editor.body.set_exit(at.block, Exit::Return(arguments), []),
    }
    editor.body.blocks[at.block].exit_site = site;
}

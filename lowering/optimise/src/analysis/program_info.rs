//! What the passes may assume about the rest of the program.

use cxxlift_abi::{Linkage, Model, Visibility};
use cxxlift_ir::{
    Body, Call, Data, Definition, EntityRef, Mutability, Op, Placement, Program, Scalar, Symbol,
    SymbolId, Traits,
};
use cxxlift_itanium::ReferenceKind;

use crate::Options;
use crate::analysis::arguments::{self, ConstantArguments};
use crate::analysis::call_graph::{CallGraph, Reference};
use crate::analysis::hidden_variables;
use crate::analysis::library::Routine;
use crate::analysis::summary::Summary;
use crate::passes::switch_tables::Tables;
use crate::transform::declarations::MemoryRoutines;

/// Who uses a function, as the program was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Users {
    None,
    /// There is exactly one call, which the given function makes.
    Sole(SymbolId),
    /// There are several calls, and no other use.
    Callers,
    /// The function is a root or its address is taken, so it is emitted even if all its calls are
    /// inlined.
    Unknown,
}

pub(crate) struct ProgramInfo<'a> {
    pub program: &'a mut Program,
    pub options: &'a Options,
    pub constant_arguments: ConstantArguments,
    /// The tables that have been declared for `switch-tables`.
    pub tables: Tables,
    pub memory_routines: Option<MemoryRoutines>,
    summaries: Vec<Option<Summary>>,
    users: Vec<Users>,
    routines: Vec<Option<Routine>>,
    /// Whether no pointer can reach each symbol. It is empty if that is not known.
    is_hidden: Vec<bool>,
}

/// The definition that a symbol is another name for, or else the symbol itself.
pub(crate) fn resolve_alias(program: &Program, symbol: SymbolId) -> SymbolId {
    match program.symbols[symbol].definition {
        Definition::Alias(target) => target,
        _ => symbol,
    }
}

impl<'a> ProgramInfo<'a> {
    pub fn new(
        program: &'a mut Program,
        model: &Model,
        options: &'a Options,
        graph: &CallGraph,
    ) -> Self {
        let mut users = vec![Users::None; program.symbols.len()];
        for from in program.symbols.keys() {
            for &(to, kind) in graph.references(from) {
                let users = &mut users[resolve_alias(program, to).index()];
                *users = match (kind, *users) {
                    (Reference::Alias, same) => same,
                    (Reference::Call, Users::None) => Users::Sole(from),
                    (Reference::Call, Users::Sole(_) | Users::Callers) => Users::Callers,
                    _ => Users::Unknown,
                };
            }
        }
        for &root in graph.roots() {
            users[resolve_alias(program, root).index()] = Users::Unknown;
        }
        Self {
            constant_arguments: ConstantArguments::default(),
            tables: Tables::default(),
            is_hidden: match options.assumptions.distinct_objects() && !options.has_later_parts {
                true => hidden_variables::find(program, graph),
                false => Vec::new(),
            },
            summaries: vec![None; users.len()],
            routines: program
                .symbols
                .values()
                .map(|symbol| Routine::of(symbol, model))
                .collect(),
            program,
            options,
            memory_routines: None,
            users,
        }
    }

    /// Finds the constant arguments anew, and gives the functions that have gained some.
    pub fn find_constant_arguments(&mut self, graph: &CallGraph) -> Vec<SymbolId> {
        if self.options.has_later_parts {
            return Vec::new();
        }
        let found = arguments::find(self.program, graph);
        let before = std::mem::replace(&mut self.constant_arguments, found);
        let is_new = |it: &&SymbolId| before.get(it) != self.constant_arguments.get(it);
        let mut gainers: Vec<_> = self
            .constant_arguments
            .keys()
            .filter(is_new)
            .copied()
            .collect();
        gainers.sort_unstable();
        gainers
    }

    pub fn learn(&mut self, function: SymbolId, summary: Summary) {
        self.summaries[function.index()] = Some(summary);
    }

    pub fn symbol(&self, symbol: SymbolId) -> &Symbol {
        &self.program.symbols[symbol]
    }

    /// Whether a symbol is a variable that is only ever accessed by its name.
    pub fn is_hidden(&self, symbol: SymbolId) -> bool {
        self.is_hidden.get(symbol.index()) == Some(&true)
    }

    pub fn users(&self, function: SymbolId) -> Users {
        self.users[function.index()]
    }

    pub fn body(&self, function: SymbolId) -> Option<&Body> {
        match &self.symbol(function).definition {
            Definition::Body(body) => Some(body),
            _ => None,
        }
    }

    /// The summary of a function, if an earlier wave of `schedule` has simplified it.
    pub fn summary(&self, function: SymbolId) -> Option<&Summary> {
        self.summaries[function.index()].as_ref()
    }

    /// Whether the linker or the loader may put something else in the place of our definition.
    pub fn is_replaceable(&self, symbol: SymbolId) -> bool {
        let symbol = self.symbol(symbol);
        let is_interposable = self.options.placement == Placement::Anywhere
            && symbol.visibility == Visibility::Default;
        symbol.linkage == Linkage::Weak || symbol.linkage == Linkage::External && is_interposable
    }

    /// Whether the linker may take another unit's copy of a function, which was optimised otherwise.
    pub fn has_other_copies(&self, function: SymbolId) -> bool {
        !matches!(
            self.symbol(function).linkage,
            Linkage::Internal | Linkage::External
        )
    }

    /// The function that a direct call reaches.
    pub fn callee(&self, body: &Body, call: &Call) -> Option<SymbolId> {
        match body.op(call.callee) {
            Op::Symbol(symbol, 0) if self.is_replaceable(symbol) => Some(symbol),
            Op::Symbol(symbol, 0) => {
                let target = resolve_alias(self.program, symbol);
                Some(if self.is_replaceable(target) {
                    symbol
                } else {
                    target
                })
            }
            _ => None,
        }
    }

    /// The summary of a function, if what runs is sure to behave like our definition.
    pub fn binding_summary(&self, function: SymbolId) -> Option<&Summary> {
        let summary = self.summary(function);
        summary.filter(|_| {
            !self.is_replaceable(function) && !self.symbol(function).traits.may_differ_elsewhere
        })
    }

    /// What is declared of a call's target, and what has been inferred.
    pub fn traits(&self, body: &Body, call: &Call) -> Traits {
        let Some(callee) = self.callee(body, call) else {
            return Traits::default();
        };
        let mut traits = self.symbol(callee).traits;
        if let Some(summary) = self.binding_summary(callee) {
            traits.never_throws |= !summary.may_throw;
            traits.never_returns |= !summary.may_return;
        }
        traits
    }

    pub fn routine(&self, body: &Body, call: &Call) -> Option<Routine> {
        self.routines[self.callee(body, call)?.index()].filter(|_| !call.is_opaque)
    }

    /// Whether a call may change memory that its caller can see.
    pub fn may_write(&self, body: &Body, call: &Call) -> bool {
        let callee = self.callee(body, call);
        let summary = callee.and_then(|callee| self.binding_summary(callee));
        summary.is_none_or(|summary| summary.may_write)
            && !self.routine(body, call).is_some_and(Routine::only_reads)
    }

    /// The contents of an object, if they never change.
    pub fn constant_data(&self, symbol: SymbolId) -> Option<&Data> {
        let symbol = self.symbol(symbol);
        let Definition::Data(data) = &symbol.definition else {
            return None;
        };
        let is_constant = matches!(data.mutability, Mutability::ReadOnly | Mutability::String);
        (is_constant && symbol.linkage != Linkage::Weak).then_some(data)
    }

    /// The constant or address that a load from constant data gives.
    pub fn load(&self, symbol: SymbolId, offset: i64, ty: Scalar) -> Option<Op> {
        let data = self.constant_data(symbol)?;
        let start = u64::try_from(offset).ok()?;
        let end = start + ty.size().get();
        if end > data.size.get() || ty.size().get() > 8 {
            return None;
        }
        // No relocation is longer than 8 bytes.
        let relocations = &data.relocations;
        let first = relocations.partition_point(|r| r.position.get() + 8 <= start);
        if let Some(relocation) = relocations.get(first).filter(|r| r.position.get() < end) {
            let is_whole = relocation.position.get() == start
                && relocation.kind == ReferenceKind::Absolute
                && ty == Scalar::I64;
            return is_whole.then_some(Op::Symbol(relocation.target, relocation.addend.get()));
        }
        let byte = |index: u64| data.bytes.get(index as usize).copied().unwrap_or(0);
        let bytes = (start..end).rev().map(byte);
        Some(Op::Const(
            bytes.fold(0, |bits, byte| bits << 8 | u64::from(byte)),
        ))
    }
}

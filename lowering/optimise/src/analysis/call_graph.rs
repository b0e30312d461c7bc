//! The call graph: which symbols each definition calls, or refers to in any other way.
//!
//! A body's tables are read as they stand, so a reference from dead code counts until the body has
//! been compacted.

use cxxlift_abi::Linkage;
use cxxlift_ir::{Body, Clause, Definition, EntityRef, Exit, Op, Program, Symbol, SymbolId};

use crate::reset;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reference {
    /// One direct call.
    Call,
    /// The target of an alias, or a bond between the members of a COMDAT group.
    Alias,
    /// A function that a virtual call is likely to reach. This alone does not keep it.
    Guess,
    /// Any other use.
    Address,
}

pub(crate) struct CallGraph {
    /// The targets of all references, grouped by the symbol that makes them.
    references: Vec<(SymbolId, Reference)>,
    /// For each symbol, where its group starts in `references`.
    starts: Vec<usize>,
    roots: Vec<SymbolId>,
}

impl CallGraph {
    pub fn new(program: &Program) -> Self {
        let symbols = || program.symbols.iter();
        let bond = |(member, symbol): (SymbolId, &Symbol)| {
            Some((symbol.group.or(symbol.accompanies)?, member))
        };
        let mut members: Vec<_> = symbols().filter_map(bond).collect();
        members.sort_unstable();
        let mut members = members.into_iter().peekable();
        let (mut references, mut starts, mut is_callee) = (Vec::new(), vec![0], Vec::new());
        for (id, symbol) in symbols() {
            let mut refer = |target, kind| references.push((target, kind));
            match &symbol.definition {
                Definition::None | Definition::Assembly(_) => {}
                Definition::Body(body) => scan(program, body, &mut is_callee, &mut refer),
                Definition::Data(data) => {
                    let targets = data.relocations.iter().map(|relocation| relocation.target);
                    targets.for_each(|target| refer(target, Reference::Address));
                }
                Definition::Alias(target) => refer(*target, Reference::Alias),
                Definition::Thunk { target, .. }
                | Definition::Trampoline(target)
                | Definition::Indirect(target) => refer(*target, Reference::Address),
            }
            if let Some(leader) = symbol.group {
                refer(leader, Reference::Alias);
            }
            while let Some((_, member)) = members.next_if(|&(leader, _)| leader == id) {
                refer(member, Reference::Alias);
            }
            starts.push(references.len());
        }
        let roots = symbols().filter(|(_, symbol)| is_root(symbol));
        let hooks = program.hooks.iter().map(|hook| hook.function);
        let roots = roots.map(|(id, _)| id).chain(hooks).collect();
        Self {
            references,
            starts,
            roots,
        }
    }

    /// The symbols that are kept although nothing refers to them.
    pub fn roots(&self) -> &[SymbolId] {
        &self.roots
    }

    pub fn references(&self, from: SymbolId) -> &[(SymbolId, Reference)] {
        &self.references[self.starts[from.index()]..self.starts[from.index() + 1]]
    }

    /// The symbols that `starts` reach through the references that `follows` accepts. `follows` is
    /// given a reference's source, target and kind. Except in a cycle, a symbol comes after those that
    /// it refers to.
    pub fn postorder(
        &self,
        starts: &[SymbolId],
        follows: impl Fn(SymbolId, SymbolId, Reference) -> bool,
    ) -> Vec<SymbolId> {
        let mut is_found = vec![false; self.starts.len()];
        let mut find = |symbol: SymbolId| !std::mem::replace(&mut is_found[symbol.index()], true);
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        for &start in starts {
            if find(start) {
                stack.push((start, self.references(start).iter()));
            }
            while let Some((from, rest)) = stack.last_mut() {
                match rest.find(|&&(to, kind)| follows(*from, to, kind) && find(to)) {
                    Some(&(to, _)) => stack.push((to, self.references(to).iter())),
                    None => order.extend(stack.pop().map(|(done, _)| done)),
                }
            }
        }
        order
    }
}

fn is_root(symbol: &Symbol) -> bool {
    let is_exported = matches!(
        symbol.linkage,
        Linkage::External | Linkage::Instantiated | Linkage::Weak
    );
    (is_exported || symbol.is_used) && !matches!(symbol.definition, Definition::None)
}

/// Calls `refer` for each reference that a body makes. `is_callee` is only a buffer.
fn scan(
    program: &Program,
    body: &Body,
    is_callee: &mut Vec<bool>,
    refer: &mut impl FnMut(SymbolId, Reference),
) {
    reset(is_callee, body.values.len(), false);
    for call in body.calls.values() {
        if let Op::Symbol(callee, _) = body.op(call.callee) {
            is_callee[call.callee.index()] = true;
            refer(callee, Reference::Call);
        } else if let Some(method) = call.method {
            let guesses = program.methods[method].overriders.iter();
            guesses.for_each(|&guess| refer(guess, Reference::Guess));
        }
    }
    let mut take_address = |clause| match clause {
        Clause::Type(symbol) => refer(symbol, Reference::Address),
        Clause::Any => {}
        Clause::Filter(filter) => {
            let types = program.filters[filter].iter();
            types.for_each(|&symbol| refer(symbol, Reference::Address));
        }
    };
    for block in body.blocks.values() {
        if let Exit::Invoke(catches) = &block.exit {
            catches.clauses.iter().copied().for_each(&mut take_address);
        }
    }
    for inst in body.values.values() {
        if let Op::SelectorOf(clause) = inst.op {
            take_address(clause);
        }
    }
    for (inst, &is_callee) in body.values.values().zip(&*is_callee) {
        if let (Op::Symbol(symbol, _) | Op::ThreadLocal(symbol), false) = (inst.op, is_callee) {
            refer(symbol, Reference::Address);
        }
    }
}

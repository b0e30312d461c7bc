//! Numbers a function's catch clauses and chains them into actions, as its exception tables (the
//! language-specific data area, or LSDA) need them.
//!
//! A selector is positive for an entry of the type table, and negative for an exception
//! specification. An action is a selector and a link to the action to try next, so call sites in
//! nested try blocks share the end of their chains.

use cxxlift_ir::{Catches, Clause, Program, SymbolId};
use gimli::leb128::write::{signed, unsigned};
use rustc_hash::FxHashMap;

use crate::code::CallSite;

/// The selector of an action that catches nothing but still lands.
const CLEANUP: i64 = 0;
const INFALLIBLE: &str = "writing to a vector succeeds";

#[derive(Default)]
pub(crate) struct Handlers {
    /// The call sites, by address. An exception from a call that none of them covers terminates the
    /// program.
    pub call_sites: Vec<CallSite>,
    /// The encoded action table.
    pub actions: Vec<u8>,
    /// The `std::type_info` for selector 1, 2 and so on. `None` catches everything.
    pub types: Vec<Option<SymbolId>>,
    /// The encoded exception specifications: lists of selectors, each ending in 0.
    pub specifications: Vec<u8>,
    selectors: FxHashMap<Clause, i64>,
    chains: FxHashMap<(i64, u32), u32>,
}

impl Handlers {
    /// What the personality routine gives a landing pad when this clause catches.
    pub(super) fn selector(&mut self, clause: Clause, program: &Program) -> i64 {
        if let Some(&selector) = self.selectors.get(&clause) {
            return selector;
        }
        let selector = match clause {
            Clause::Type(info) => self.add_type(Some(info)),
            Clause::Any => self.add_type(None),
            Clause::Filter(filter) => {
                let start = self.specifications.len();
                for &info in &program.filters[filter] {
                    let allowed = self.selector(Clause::Type(info), program);
                    unsigned(&mut self.specifications, allowed as u64).expect(INFALLIBLE);
                }
                self.specifications.push(0);
                -1 - start as i64
            }
        };
        self.selectors.insert(clause, selector);
        selector
    }

    fn add_type(&mut self, info: Option<SymbolId>) -> i64 {
        self.types.push(info);
        self.types.len() as i64
    }

    /// Encodes the chain of actions for a call's clauses. The result is one more than the position of
    /// the chain's first action, or 0 for a mere cleanup.
    pub(super) fn action(&mut self, catches: &Catches, program: &Program) -> u32 {
        let mut next = 0;
        if catches.has_cleanup
            && catches
                .clauses
                .last()
                .is_some_and(|&last| last != Clause::Any)
        {
            next = self.link(CLEANUP, next);
        }
        for &clause in catches.clauses.iter().rev() {
            let selector = self.selector(clause, program);
            next = self.link(selector, next);
        }
        next
    }

    fn link(&mut self, selector: i64, next: u32) -> u32 {
        *self.chains.entry((selector, next)).or_insert_with(|| {
            let action = self.actions.len() as u32 + 1;
            signed(&mut self.actions, selector).expect(INFALLIBLE);
            let distance = match next {
                0 => 0,
                _ => i64::from(next - 1) - self.actions.len() as i64,
            };
            signed(&mut self.actions, distance).expect(INFALLIBLE);
            action
        })
    }

    /// Adds the next call site, or extends the one before if that adjoins it and has the same landing
    /// pad and action.
    pub(crate) fn add_call_site(&mut self, site: CallSite) {
        match self.call_sites.last_mut() {
            Some(last)
                if (last.end, last.landing_pad, last.action)
                    == (site.start, site.landing_pad, site.action) =>
            {
                last.end = site.end;
            }
            _ => self.call_sites.push(site),
        }
    }
}

//! When AddressSanitizer takes each variable of a frame to be in scope.
//!
//! The IR does not mark where a scope begins or ends, but each instruction knows the scope that it
//! came from. Only some instructions could notice which variables are poisoned: calls, and accesses
//! that are checked or that synchronise. Before each such *observer*, the variables of its own scope
//! and of those around it are made valid, and all others poisoned. That holds whatever jump or
//! exception has led there, and a loop whose observers share one scope has nothing to do.
//!
//! A *state* is the innermost scope whose variables are valid, among the scopes that have any.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Body, EntityRef, ScopeId, Value};

use super::frame::{Frame, Layout, Life};
use super::splicer::Splicer;

/// How many variables may be poisoned or made valid for each instruction of a function, and besides.
/// A function with thousands of jumps into large scopes would take more, and has no scope checked.
const COST_PER_INSTRUCTION: usize = 16;
const FREE_COST: usize = 4096;

pub(super) struct Scopes {
    /// For each scope, the state within it.
    states: Vec<ScopeId>,
    /// For each scope, the state around it.
    outer: Vec<ScopeId>,
    /// For each block, the state at its start. There is none where no observer can follow.
    entries: Vec<Option<ScopeId>>,
}

impl Scopes {
    /// There is nothing if checking the scopes would take too much code.
    pub fn plan(
        body: &Body,
        cfg: &Cfg,
        layout: &Layout,
        is_observer: impl Fn(Value) -> bool,
    ) -> Option<Self> {
        let (mut states, mut outer) = (vec![ScopeId::ROOT], vec![ScopeId::ROOT]);
        for (id, scope) in body.scopes.iter().skip(1) {
            let around = states[scope.parent.index()];
            states.push(if layout.has_variables(id) { id } else { around });
            outer.push(around);
        }
        let entries = vec![None; body.blocks.len()];
        let mut plan = Self {
            states,
            outer,
            entries,
        };
        let observed = |id: BlockId| {
            let observers = body.blocks[id]
                .insts
                .iter()
                .filter(|&&inst| is_observer(inst));
            observers.map(|&inst| body.values[inst].site.scope)
        };
        let mut matters = vec![false; body.blocks.len()];
        for &id in cfg.order().iter().rev() {
            let leads_on = |to: BlockId| matters[to.index()] || cfg.leads_back(id, to);
            let may_follow = body.blocks[id].edges.iter().any(|edge| leads_on(edge.to));
            matters[id.index()] = may_follow || observed(id).next().is_some();
        }

        let mut budget = FREE_COST + COST_PER_INSTRUCTION * body.values.len();
        let mut spend = |plan: &Self, from: ScopeId, to: ScopeId| {
            let cost = plan.steps(from, to).map(|it| layout.cost(it.0)).sum();
            budget.checked_sub(cost).map(|rest| budget = rest)
        };
        let mut exits = vec![ScopeId::ROOT; body.blocks.len()];
        for &id in cfg.order().iter().filter(|id| matters[id.index()]) {
            let inherited = cfg.entries(id).first().map(|it| exits[it.from.index()]);
            let own = observed(id).next().map(|scope| plan.state_in(scope));
            let mut state = match cfg.sole_predecessor(id) {
                Some(_) => inherited,
                None => own.or(inherited),
            }
            .unwrap_or(ScopeId::ROOT);
            plan.entries[id.index()] = Some(state);
            for scope in observed(id) {
                let next = plan.state_in(scope);
                spend(&plan, std::mem::replace(&mut state, next), next)?;
            }
            exits[id.index()] = state;
        }
        for &id in cfg.order() {
            for edge in &body.blocks[id].edges {
                let from = exits[id.index()];
                spend(&plan, from, plan.entry(edge.to).unwrap_or(from))?;
            }
        }
        Some(plan)
    }

    pub fn state_in(&self, scope: ScopeId) -> ScopeId {
        self.states[scope.index()]
    }

    pub fn entry(&self, block: BlockId) -> Option<ScopeId> {
        self.entries[block.index()]
    }

    /// The scopes that are left and entered between two states. A scope comes after its parent, so
    /// the later of two is never around the other.
    pub fn steps(
        &self,
        mut from: ScopeId,
        mut to: ScopeId,
    ) -> impl Iterator<Item = (ScopeId, Life)> {
        std::iter::from_fn(move || {
            let (scope, life) = match from.cmp(&to) {
                std::cmp::Ordering::Equal => return None,
                std::cmp::Ordering::Greater => (&mut from, Life::OutOfScope),
                std::cmp::Ordering::Less => (&mut to, Life::InScope),
            };
            Some((std::mem::replace(scope, self.outer[scope.index()]), life))
        })
    }

    pub fn change(&self, code: &mut Splicer, frame: &Frame, from: ScopeId, to: ScopeId) {
        for (scope, life) in self.steps(from, to) {
            frame.set_life(code, scope, life);
        }
    }
}

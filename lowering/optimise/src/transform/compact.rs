//! Rebuilds a body's tables with only what is in use, and its blocks in reverse postorder.
//!
//! This is the form in which a body is inlined, and in which the back end gets it.

use std::mem;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Body, EntityRef, Inst, Op, PrimaryMap, Scope, ScopeId, Slot, SlotId, Value};

use crate::editor::{Editor, exit_operands_mut};
use crate::reset;
use crate::transform::debug_bindings;

/// A body with more scopes than this keeps only those that slots need. Otherwise a long chain of
/// inlined calls would take quadratic space.
const DESCRIPTIVE_SCOPES: usize = 1 << 15;

/// Whether slots that nothing uses are kept for a debugger.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unused {
    Drop,
    KeepVariables,
}

#[derive(Default)]
pub(crate) struct Compact {
    values: Vec<Option<Value>>,
    slots: Vec<Option<SlotId>>,
    scopes: Vec<ScopeId>,
    is_scope_needed: Vec<bool>,
    /// The new value table, until its size is known.
    new_values: PrimaryMap<Value, Inst>,
}

impl Compact {
    /// Needs an up-to-date `cfg`. Blocks and values are renumbered, so afterwards both `cfg` and the
    /// editor's tables are stale.
    pub fn run(&mut self, editor: &mut Editor, cfg: &Cfg, unused: Unused) {
        reset(&mut self.values, editor.body.values.len(), None);
        let mut calls = PrimaryMap::new();
        let mut blocks = PrimaryMap::with_capacity(cfg.order().len());
        editor.resolve_all(cfg);
        debug_bindings::resolve(editor);
        let keeps_sites = editor.info.options.keeps_locations;
        let body = &mut *editor.body;
        let old_values = mem::take(&mut body.values);
        let mut renumber = |table: &mut PrimaryMap<Value, Inst>, value: &mut Value| {
            let inst = old_values[*value];
            *value = *self.values[value.index()].get_or_insert_with(|| table.push(inst));
        };
        let table = &mut self.new_values;
        for &id in cfg.order() {
            let block = &mut body.blocks[id];
            for value in block.parameters.iter_mut().chain(&mut block.insts) {
                renumber(table, value);
                let mut op = table[*value].op;
                op.operands_mut(|operand| renumber(table, operand));
                if let Op::Call(id) = &mut op {
                    let mut call = body.calls[*id].clone();
                    renumber(table, &mut call.callee);
                    let values = call.arguments.iter_mut().chain(&mut call.results);
                    values.for_each(|value| renumber(table, value));
                    *id = calls.push(call);
                }
                table[*value].op = op;
            }
            exit_operands_mut(body, id, |operand| renumber(table, operand));
            let block = &mut body.blocks[id];
            for edge in &mut block.edges {
                edge.to.0 = cfg.rank(edge.to) as u32;
            }
            blocks.push(mem::take(block));
        }
        (body.values, body.blocks, body.calls) = (table.clone(), blocks, calls);
        table.clear();
        self.compact_slots(body, unused);
        self.compact_scopes(body, keeps_sites && body.scopes.len() <= DESCRIPTIVE_SCOPES);
        self.compact_bindings(body);
    }

    fn compact_bindings(&self, body: &mut Body) {
        body.bindings
            .retain(|it| it.scope == ScopeId::ROOT || self.is_scope_needed[it.scope.index()]);
        for binding in &mut body.bindings {
            binding.scope = self.scopes[binding.scope.index()];
            (binding.holder).renumber(
                |value| self.values[value.index()],
                |slot| self.slots[slot.index()],
            );
        }
    }

    fn compact_slots(&mut self, body: &mut Body, unused: Unused) {
        let is_kept = |slot: &Slot| unused == Unused::KeepVariables && slot.local.is_some();
        self.slots.clear();
        self.slots.extend(
            body.slots
                .values()
                .map(|slot| is_kept(slot).then_some(SlotId(0))),
        );
        for inst in body.values.values() {
            if let Op::Slot(slot, _) = inst.op {
                self.slots[slot.index()] = Some(slot);
            }
        }
        let mut kept = PrimaryMap::new();
        for (&slot, renumbered) in body.slots.values().zip(&mut self.slots) {
            *renumbered = renumbered.map(|_| kept.push(slot));
        }
        body.slots = kept;
        for inst in body.values.values_mut() {
            if let Op::Slot(slot, _) = &mut inst.op {
                *slot = self.slots[slot.index()].expect("a slot in use is kept");
            }
        }
    }

    /// Drops the scopes that nothing needs. Each is replaced by its parent, so those that stay nest as
    /// they did.
    fn compact_scopes(&mut self, body: &mut Body, keeps_sites: bool) {
        let is_needed = &mut self.is_scope_needed;
        reset(is_needed, body.scopes.len(), false);
        if keeps_sites {
            let exits = body.blocks.values().map(|block| block.exit_site);
            let sites = body.values.values().map(|inst| inst.site).chain(exits);
            sites.for_each(|site| is_needed[site.scope.index()] = true);
        }
        body.slots
            .values()
            .for_each(|slot| is_needed[slot.scope.index()] = true);
        if keeps_sites {
            for (id, scope) in body.scopes.iter().rev() {
                is_needed[scope.parent.index()] |= is_needed[id.index()];
            }
        }
        self.scopes.clear();
        self.scopes.push(ScopeId::ROOT);
        let mut kept = PrimaryMap::from_iter([body.scopes[ScopeId::ROOT]]);
        for (&scope, &is_needed) in body.scopes.values().zip(&*is_needed).skip(1) {
            let parent = self.scopes[scope.parent.index()];
            self.scopes.push(match is_needed {
                true => kept.push(Scope { parent, ..scope }),
                false => parent,
            });
        }
        body.scopes = kept;
        let sites = body.values.values_mut().map(|inst| &mut inst.site);
        let sites = sites.chain(body.blocks.values_mut().map(|block| &mut block.exit_site));
        let scopes = sites.map(|site| &mut site.scope);
        for scope in scopes.chain(body.slots.values_mut().map(|slot| &mut slot.scope)) {
            *scope = self.scopes[scope.index()];
        }
    }
}

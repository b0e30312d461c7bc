//! Describes what lies within a function: lexical blocks, inlined frames and local variables (DWARF 5,
//! sections 3.3.8, 3.5 and 4.1).
//!
//! Most scopes of a body are full-expressions. A scope gets an entry only if it has code, and either
//! holds a variable or is an inlined call.

use std::ops::Range;

use cxxlift_abi::Type;
use cxxlift_ir::{Binding, Body, EntityRef, Level, LocalRole, LocationId, ScopeId, SymbolId};
use gimli::write::{self, AttributeValue, RangeList};

use super::functions::Original;
use super::types::Written;
use super::{Describer, Entry, Function, address};

/// For each scope, the nearest scope that is to have an entry: itself, or one around it.
fn described_scopes(body: &Body, merges_outermost: bool) -> Vec<ScopeId> {
    let mut is_described: Vec<_> = body
        .scopes
        .values()
        .map(|it| it.inlined.is_some())
        .collect();
    for binding in &body.bindings {
        is_described[binding.scope.index()] = true;
    }
    // A function's outermost block is merged with the scope of its parameters, so that its variables
    // stay in sight up to the closing brace.
    let is_outermost = |&index: &usize| {
        let scope = body.scopes[ScopeId::new(index)];
        is_described[index] && scope.parent == ScopeId::ROOT && scope.inlined.is_none()
    };
    let outermost: Vec<_> = (1..body.scopes.len())
        .filter(is_outermost)
        .take(2)
        .collect();
    if let ([only], true) = (&outermost[..], merges_outermost) {
        is_described[*only] = false;
    }
    let mut nearest = vec![ScopeId::ROOT];
    for (id, scope) in body.scopes.iter().skip(1) {
        nearest.push(match is_described[id.index()] {
            true => id,
            false => nearest[scope.parent.index()],
        });
    }
    nearest
}

/// The code of each described scope, with that of the scopes within it.
fn scope_ranges(function: &Function, nearest: &[ScopeId]) -> Vec<Vec<Range<u32>>> {
    let mut ranges = vec![Vec::<Range<u32>>::new(); nearest.len()];
    ranges[0].push(0..function.size);
    let around = |scope: ScopeId| nearest[function.body.scopes[scope].parent.index()];
    let changes = function
        .trace
        .sites
        .iter()
        .map(|&(at, site)| (at, nearest[site.scope.index()]));
    let mut current = ScopeId::ROOT;
    for (at, next) in changes.chain([(function.size, ScopeId::ROOT)]) {
        let (mut left, mut entered) = (std::mem::replace(&mut current, next), next);
        // A scope comes after its parent, so the later of the two is not their common ancestor.
        while left != entered {
            if left > entered {
                ranges[left.index()]
                    .last_mut()
                    .into_iter()
                    .for_each(|range| range.end = at);
                left = around(left);
            } else {
                ranges[entered.index()].push(at..at);
                entered = around(entered);
            }
        }
    }
    ranges
}

impl Describer<'_> {
    /// Adds a function's blocks and variables to its entry `root`, which already has the `parameters`.
    pub(super) fn blocks(&mut self, function: &Function, root: Entry, parameters: &[Entry]) {
        let (program, body) = (self.subject.program, function.body);
        let is_library = program.symbols[function.symbol]
            .traits
            .is_from_system_header;
        let level = self.subject.options.level;
        let nearest = described_scopes(
            body,
            level == Level::O0 || level == Level::Og && !is_library,
        );
        let ranges = scope_ranges(function, &nearest);
        let mut bindings: Vec<_> = body.bindings.iter().collect();
        bindings.sort_by_key(|it| (nearest[it.scope.index()], program.locals[it.local].role));
        let mut bindings = &bindings[..];

        let mut entries = vec![root; nearest.len()];
        for (index, (scope, ranges)) in body.scopes.values().zip(&ranges).enumerate() {
            let count = bindings.partition_point(|it| nearest[it.scope.index()].index() == index);
            let own = bindings.split_off(..count).unwrap_or_default();
            let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else {
                continue;
            };
            let parent = entries[nearest[scope.parent.index()].index()];
            let (entry, frame) = match scope.inlined {
                _ if index == 0 => (root, Frame::Own(parameters)),
                Some((callee, call)) => (
                    self.inlined_frame(parent, callee, call),
                    Frame::Inlined(self.original(callee)),
                ),
                None => (
                    self.add(parent, gimli::DW_TAG_lexical_block),
                    Frame::Own(&[]),
                ),
            };
            if index != 0 {
                self.set_ranges(entry, function, ranges);
            }
            entries[index] = entry;
            self.locals(entry, frame, own, function, first.start..last.end);
        }
    }

    fn inlined_frame(&mut self, parent: Entry, callee: SymbolId, call: LocationId) -> Entry {
        let original = self.abstract_function(self.original(callee));
        let entry = self.add(parent, gimli::DW_TAG_inlined_subroutine);
        self.refer(entry, gimli::DW_AT_abstract_origin, original);
        if let Some(call) = self.subject.program.locations[call] {
            let file = AttributeValue::FileIndex(Some(self.file(call.file())));
            self.set(entry, gimli::DW_AT_call_file, file);
            self.set_number(entry, gimli::DW_AT_call_line, call.line());
            self.set_number(entry, gimli::DW_AT_call_column, call.column());
        }
        entry
    }

    /// Describes the variables of one scope, whose code lies within `code`.
    fn locals(
        &mut self,
        parent: Entry,
        frame: Frame,
        bindings: &[&Binding],
        function: &Function,
        code: Range<u32>,
    ) {
        let locals = &self.subject.program.locals;
        let all = || bindings.iter().map(|binding| &locals[binding.local]);
        let hidden = usize::from(all().any(|local| local.role == LocalRole::This));
        let captures_this = all().any(|it| it.role == LocalRole::Variable && it.name == "this");
        let mut previous = None;
        for (binding, local) in bindings.iter().zip(all()) {
            let (position, name) = match local.role {
                LocalRole::This if captures_this => (Some(0), "__closure"),
                LocalRole::This => (Some(0), "this"),
                LocalRole::Parameter(index) => (Some(hidden + index), local.name.as_str()),
                LocalRole::Variable => (None, local.name.as_str()),
            };
            let parameters = match frame {
                Frame::Own(parameters) => parameters,
                Frame::Inlined(original) => &self.abstracts[&original].parameters,
            };
            let (declaration, entry) = match (position.and_then(|at| parameters.get(at)), frame) {
                (Some(&parameter), Frame::Own(_)) => (parameter, parameter),
                (Some(&parameter), Frame::Inlined(_)) => {
                    let entry = self.add(parent, gimli::DW_TAG_formal_parameter);
                    self.refer(entry, gimli::DW_AT_abstract_origin, parameter);
                    (parameter, entry)
                }
                (None, _) => {
                    let entry = self.add(parent, gimli::DW_TAG_variable);
                    match (local.length.and(previous), &self.model[local.ty]) {
                        (Some(length), &Type::Array(element, _)) => {
                            let ty = self.variable_array(element, length);
                            self.refer(entry, gimli::DW_AT_type, ty);
                            self.set_flag(length, gimli::DW_AT_artificial);
                        }
                        _ => self.set_type(entry, Written::new(local.ty, local.spelling)),
                    }
                    previous = Some(entry);
                    (entry, entry)
                }
            };
            if self
                .dwarf
                .unit
                .get(declaration)
                .get(gimli::DW_AT_name)
                .is_none()
            {
                self.set_text(declaration, gimli::DW_AT_name, name);
                self.set_declared_at(
                    declaration,
                    local.location.filter(|_| local.role != LocalRole::This),
                );
            }
            if let Some(location) = self.location(function, binding, code.clone()) {
                self.set(entry, gimli::DW_AT_location, location);
            }
        }
    }

    /// Says which of a function's code an entry covers.
    ///
    /// A linker that drops the function puts 0 in place of each address in it. A length would survive
    /// that and claim the start of memory, so a function that may be dropped has both ends of each
    /// range as addresses.
    pub(super) fn set_ranges(&mut self, entry: Entry, function: &Function, ranges: &[Range<u32>]) {
        let may_be_dropped = self.may_be_dropped(function.symbol);
        let at = |offset| address(function.symbol, offset);
        if let [only] = ranges {
            self.set(
                entry,
                gimli::DW_AT_low_pc,
                AttributeValue::Address(at(only.start)),
            );
            let end = match may_be_dropped {
                true => AttributeValue::Address(at(only.end)),
                false => AttributeValue::Udata((only.end - only.start).into()),
            };
            return self.set(entry, gimli::DW_AT_high_pc, end);
        }
        let base = (!may_be_dropped).then(|| write::Range::BaseAddress { address: at(0) });
        let list = ranges.iter().map(|range| match may_be_dropped {
            true => write::Range::StartEnd {
                begin: at(range.start),
                end: at(range.end),
            },
            false => write::Range::OffsetPair {
                begin: range.start.into(),
                end: range.end.into(),
            },
        });
        let list = self
            .dwarf
            .unit
            .ranges
            .add(RangeList(base.into_iter().chain(list).collect()));
        self.set(
            entry,
            gimli::DW_AT_ranges,
            AttributeValue::RangeListRef(list),
        );
    }
}

/// Where the entries for a scope's parameters are.
#[derive(Clone, Copy)]
enum Frame<'e> {
    Own(&'e [Entry]),
    Inlined(Original),
}

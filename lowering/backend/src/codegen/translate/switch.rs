//! Translates a switch into a binary search among single cases, ranges, tests of bits and jump
//! tables.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData, types};
use cxxlift_ir::{Binary, Case, Convert, Edge, Exit, Extension, Op, Value};

use super::Translator;

/// Fewer cases than this are compared one by one.
const FEWEST_IN_TABLE: usize = 5;
/// A table has at most this many entries for each case in it.
const ENTRIES_PER_CASE: u64 = 8;
/// This many clusters or fewer are tried in turn.
const LINEAR_SEARCH: usize = 3;

/// This many cases that lead to one place are tested as the bits of a word.
const FEWEST_IN_MASK: usize = 3;

/// What the search in one switch works with.
#[derive(Clone, Copy)]
struct Search<'a> {
    value: clif::Value,
    /// The value is known to be at most this.
    largest: u64,
    /// The block for each edge. The first is the default.
    targets: &'a [clif::Block],
    /// Whether the value is sure to be that of some case.
    is_exhaustive: bool,
    /// Whether the switch has only one cluster.
    is_alone: bool,
}

/// Whether some cases all lead to one place, and are within the width of a word.
fn is_mask(cases: &[Case]) -> bool {
    cases.len() >= FEWEST_IN_MASK
        && cases[cases.len() - 1].high - cases[0].low < 64
        && cases.iter().all(|case| case.edge == cases[0].edge)
}

/// Cuts the cases into runs that are dense enough for a table or a mask, and single cases.
fn clusters(mut cases: &[Case]) -> Vec<&[Case]> {
    let mut clusters = Vec::new();
    while let Some(first) = cases.first() {
        // Counting `FEWEST_IN_TABLE` cases in advance lets a run get past a gap near its start.
        let is_dense = |&(index, case): &(usize, &Case)| {
            case.high - first.low < ENTRIES_PER_CASE * (index + FEWEST_IN_TABLE) as u64
        };
        let run = cases.iter().enumerate().take_while(is_dense).count();
        let is_alike = |case: &&Case| case.edge == first.edge && case.high - first.low < 64;
        let alike = cases.iter().take_while(is_alike).count();
        let (cluster, rest) = cases.split_at(match run {
            FEWEST_IN_TABLE.. => run,
            _ if alike >= FEWEST_IN_MASK => alike,
            _ => 1,
        });
        clusters.push(cluster);
        cases = rest;
    }
    clusters
}

impl Translator<'_, '_> {
    pub(super) fn switch(&mut self, value: Value, cases: &[Case], edges: &[Edge]) {
        let default = &self.body.blocks[edges[0].to];
        let is_exhaustive = self.options.level.is_full()
            && default.insts.is_empty()
            && default.exit == Exit::Unreachable;
        let (largest, value) = (self.largest(value), self.value(value));
        let wide = if self.type_of(value) == types::I64 {
            types::I64
        } else {
            types::I32
        };
        let value = self.fit(Extension::Zero, wide, value);
        // An edge with arguments gets a block of its own, so that they are computed only if it is
        // taken.
        let target = |edge: &Edge| match edge.arguments.is_empty() {
            true => self.edge(edge).0,
            false => self.add_block(),
        };
        let targets: Vec<_> = edges.iter().map(target).collect();
        let clusters = match self.options.jump_tables {
            true => clusters(cases),
            false => cases.chunks(1).collect(),
        };
        let search = Search {
            value,
            largest,
            targets: &targets,
            is_exhaustive,
            is_alone: clusters.len() == 1,
        };
        self.search(search, &clusters);
        for (edge, &target) in edges.iter().zip(&targets) {
            if !edge.arguments.is_empty() {
                self.builder.switch_to_block(target);
                self.jump(edge);
            }
        }
    }

    /// An upper bound on an integer, from its type and the instruction that gives it.
    fn largest(&self, value: Value) -> u64 {
        let of_type = |it| u64::MAX >> 64_u64.saturating_sub(self.body.ty(it).size().bits().get());
        let own = of_type(value);
        match self.body.op(value) {
            Op::Convert(Convert::ZeroExtend, narrow) => self.largest(narrow),
            Op::Binary(op, _, b) => match (op, self.body.op(b)) {
                (Binary::And, Op::Const(mask)) => mask,
                (Binary::URem, Op::Const(divisor @ 1..)) => divisor - 1,
                (Binary::UShr, Op::Const(count)) => own >> (count % u64::from(own.count_ones())),
                _ => own,
            },
            _ => own,
        }
    }

    /// Emits the search among some clusters. Each level of recursion halves them, so the depth is
    /// logarithmic.
    fn search(&mut self, search: Search, clusters: &[&[Case]]) {
        let Search { value, targets, .. } = search;
        if clusters.len() > LINEAR_SEARCH {
            let (below, above) = clusters.split_at(clusters.len() / 2);
            let blocks = [self.add_block(), self.add_block()];
            let is_below = self.test(IntCC::UnsignedLessThan, value, above[0][0].low);
            self.ins().brif(is_below, blocks[0], &[], blocks[1], &[]);
            for (block, half) in blocks.into_iter().zip([below, above]) {
                self.builder.switch_to_block(block);
                self.search(search, half);
            }
            return;
        }
        let Some((last, others)) = clusters.split_last() else {
            self.ins().jump(targets[0], &[]);
            return;
        };
        for cluster in others {
            let next = self.add_block();
            self.try_cluster(search, cluster, Some(next));
            self.builder.switch_to_block(next);
        }
        self.try_cluster(search, last, (!search.is_exhaustive).then_some(targets[0]));
    }

    /// Goes to the case of a cluster that has the value. If the value is beyond them all it goes to
    /// `otherwise`, and without that it cannot be.
    fn try_cluster(&mut self, search: Search, cluster: &[Case], otherwise: Option<clif::Block>) {
        let Search { value, targets, .. } = search;
        let (mut low, mut high) = (cluster[0].low, cluster[cluster.len() - 1].high);
        let first = targets[cluster[0].edge as usize];
        let is_table = cluster.len() > 1 && !is_mask(cluster);
        // A few more entries save the subtraction or the test, if no other cluster has those values.
        if is_table && search.is_alone {
            let spare = cluster.len() as u64;
            low = if low <= spare { 0 } else { low };
            high = high.max(
                Some(search.largest)
                    .filter(|it| it.saturating_sub(high) <= spare)
                    .unwrap_or(0),
            );
        }
        let mut index = value;
        if low != 0 && low != high {
            let low = self.constant(self.type_of(value), low);
            index = self.ins().isub(value, low);
        }
        if let Some(otherwise) = otherwise.filter(|_| low > 0 || high < search.largest) {
            let is_within = match low == high {
                true => self.test(IntCC::Equal, value, low),
                false => self.test(IntCC::UnsignedLessThanOrEqual, index, high - low),
            };
            if cluster.len() == 1 {
                self.ins().brif(is_within, first, &[], otherwise, &[]);
                return;
            }
            // Cranelift lays out a branch's second successor first.
            let (is_beyond, within) = (self.opposite(is_within), self.add_block());
            self.ins().brif(is_beyond, otherwise, &[], within, &[]);
            self.builder.switch_to_block(within);
        } else if cluster.len() == 1 {
            self.ins().jump(first, &[]);
            return;
        }
        if !is_table {
            let bits = cluster.iter().flat_map(|case| case.low..=case.high);
            let mask = self.constant(types::I64, bits.map(|it| 1 << (it - low)).sum());
            let one = self.constant(types::I64, 1);
            let bit = self.ins().ishl(one, index);
            let is_case = self.ins().band(mask, bit);
            self.ins().brif(is_case, first, &[], targets[0], &[]);
            return;
        }
        let mut blocks = vec![targets[0]; (high - low) as usize + 1];
        for case in cluster {
            let range = (case.low - low) as usize..=(case.high - low) as usize;
            blocks[range].fill(targets[case.edge as usize]);
        }
        let dfg = &mut self.builder.func.dfg;
        let entries: Vec<_> = (blocks.iter().map(|&block| dfg.block_call(block, &[]))).collect();
        // The index is in range, so the last entry can serve as Cranelift's default. Polishing relies
        // on that too, and removes Cranelift's own test.
        let (last, entries) = entries.split_last().expect("a cluster has cases");
        let table = self
            .builder
            .create_jump_table(JumpTableData::new(*last, entries));
        let index = self.fit(Extension::Zero, types::I32, index);
        self.ins().br_table(index, table);
    }

    fn test(&mut self, condition: IntCC, value: clif::Value, constant: u64) -> clif::Value {
        let constant = self.constant(self.type_of(value), constant);
        self.ins().icmp(condition, value, constant)
    }
}

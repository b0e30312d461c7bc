//! Carries out a plan, in one walk in reverse postorder.

use std::mem;

use cxxlift_ir::{Convert, Op, Scalar, Tag, Value};
use rustc_hash::FxHashMap;

use super::lane_of;
use super::plan::{Kind, Node, Plan, Point};
use crate::editor::{Cursor, Editor, exit_operands_mut, operands_mut};

struct Emitter<'a, 'b> {
    editor: &'a mut Editor<'b>,
    plan: &'a Plan<'a>,
    /// The vector of each node that has been emitted.
    vectors: FxHashMap<usize, Value>,
    /// For each of their lanes, the instruction that takes it out of the vector.
    extracted: FxHashMap<Value, Value>,
}

pub(super) fn emit(editor: &mut Editor, plan: &Plan) {
    let mut nodes: FxHashMap<Point, Vec<usize>> = FxHashMap::default();
    for (index, node) in plan.nodes.iter().enumerate() {
        nodes.entry(node.point).or_default().push(index);
    }
    let mut seeds = FxHashMap::default();
    for seed in &plan.seeds {
        seeds.extend(
            seed.stores
                .iter()
                .map(|store| ((seed.block, store.0), seed)),
        );
    }
    let (vectors, extracted) = Default::default();
    let mut out = Emitter {
        editor,
        plan,
        vectors,
        extracted,
    };
    let nodes_at = |point| nodes.get(&point).into_iter().flatten().copied();
    let mut joins = Vec::new();
    for &block in plan.cfg.order() {
        let insts = mem::take(&mut out.editor.body.blocks[block].insts);
        let first = insts.first().map(|&it| out.editor.body.values[it].site);
        let site = first.unwrap_or(out.editor.body.blocks[block].exit_site);
        for node in nodes_at((block, 0)) {
            out.node(Cursor { block, site }, node);
            joins.push(&plan.nodes[node]);
        }
        for (position, value) in insts.into_iter().enumerate() {
            let at = Cursor {
                block,
                site: out.editor.body.values[value].site,
            };
            match seeds.get(&(block, position)) {
                Some(seed) if seed.last() == position => {
                    let (vector, first) = (out.vector(at, &seed.lanes), seed.stores[0].1);
                    out.editor
                        .emit_store(at, out.scalar(first.address), first.offset, vector);
                    let tags = seed.stores.iter().map(|store| store.1.tag);
                    let (_, store) = out
                        .editor
                        .body
                        .values
                        .last_mut()
                        .expect("it was just added");
                    store.promises.tag = tags.fold(first.tag, Tag::common);
                }
                Some(_) => {}
                None => {
                    operands_mut(out.editor.body, value, |it| renew(&out.extracted, it));
                    out.editor.body.blocks[block].insts.push(value);
                }
            }
            nodes_at((block, position + 1)).for_each(|node| out.node(at, node));
        }
        exit_operands_mut(out.editor.body, block, |it| renew(&out.extracted, it));
    }
    joins.into_iter().for_each(|node| out.pass_arguments(node));
}

fn renew(extracted: &FxHashMap<Value, Value>, operand: &mut Value) {
    *operand = extracted.get(operand).copied().unwrap_or(*operand);
}

impl Emitter<'_, '_> {
    fn vector_type(&self, lanes: &[Value]) -> Scalar {
        Scalar::Vector(lane_of(self.editor.ty(lanes[0])).expect("the plan has checked the type"))
    }

    fn scalar(&self, mut value: Value) -> Value {
        renew(&self.extracted, &mut value);
        value
    }

    /// The vector of a node, which dominates whatever uses all its lanes, or else a new one.
    fn vector(&mut self, at: Cursor, lanes: &[Value]) -> Value {
        if let Some(node) = self.plan.node(lanes) {
            return self.vectors[&node];
        }
        let ty = self.vector_type(lanes);
        let mut vector = self.editor.emit(at, Op::Splat(self.scalar(lanes[0])), ty);
        for (index, &lane) in (0..).zip(lanes).filter(|entry| *entry.1 != lanes[0]) {
            vector = self
                .editor
                .emit(at, Op::InsertLane(vector, self.scalar(lane), index), ty);
        }
        vector
    }

    fn node(&mut self, at: Cursor, index: usize) {
        let node = &self.plan.nodes[index];
        let ty = self.vector_type(&node.lanes);
        let mut operand = |index: usize| self.vector(at, &node.operands[index]);
        let op = match node.kind {
            Kind::Load(_) | Kind::Parameter => None,
            Kind::Unary(op) => Some(Op::Unary(op, operand(0))),
            Kind::Binary(op) => Some(Op::Binary(op, operand(0), operand(1))),
            Kind::Shift(op, count) => Some(Op::Binary(op, operand(0), count)),
            Kind::Packed(op) => Some(Op::Packed(op, operand(0), operand(1))),
            Kind::SignedToFloat => Some(Op::Convert(Convert::SignedToFloat, operand(0))),
        };
        let vector = match (op, node.kind) {
            (Some(op), _) => self.editor.emit(at, op, ty),
            (_, Kind::Load(first)) => {
                let load = self
                    .editor
                    .emit_load(at, self.scalar(first.address), first.offset, ty);
                let values = &mut self.editor.body.values;
                let tags = node.lanes.iter().map(|&lane| values[lane].promises.tag);
                values[load].promises.tag = tags.fold(first.tag, Tag::common);
                load
            }
            _ => self.editor.body.add_parameter(at.block, ty),
        };
        self.vectors.insert(index, vector);
        for (index, &lane) in (0..).zip(&node.lanes) {
            let extracted =
                self.editor
                    .emit(at, Op::ExtractLane(vector, index), self.editor.ty(lane));
            self.extracted.insert(lane, extracted);
        }
    }

    /// Makes each edge pass a vector to the parameter of a node.
    fn pass_arguments(&mut self, node: &Node) {
        for (edge, lanes) in self
            .plan
            .cfg
            .predecessors(node.point.0)
            .iter()
            .zip(&node.operands)
        {
            let block = edge.from;
            let site = self.editor.body.blocks[block].exit_site;
            let vector = self.vector(Cursor { block, site }, lanes);
            let edge = &mut self.editor.body.blocks[block].edges[edge.edge as usize];
            edge.arguments.push(vector);
        }
    }
}

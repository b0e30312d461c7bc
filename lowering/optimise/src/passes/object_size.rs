//! Answers the questions of `__builtin_object_size`, and removes the bounds that were there for them.
//!
//! ```text
//! Before                            After
//! v2 = ObjectBound v0, v1           v3 = Add v0, 4
//! v3 = Add v2, 4                    v5 = ULe 4, v1
//! v4 = DynamicObjectSize v3         v6 = Sub v1, 4
//!                                   v4 = Select v5, v6, 0
//! ```
//!
//! For an answer at run time, the start and the size of the object follow its pointer through each select
//! and join. A question without an answer stays, since a caller that inlines the function may know more.

use cxxlift_ir::{Binary, Compare, Convert, Inst, Op, Scalar, Unary, Value};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::origins::{Extent, Limit, Origin, Origins, STEPS, Size};
use crate::editor::Editor;

fn is_work(op: Op) -> bool {
    match op {
        Op::Unary(question, _) => question.unknown_size().is_some(),
        Op::Binary(op, ..) => matches!(op, Binary::ObjectBound | Binary::MemberBound),
        _ => false,
    }
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let cfg = analyses.cfg();
    let insts = cfg
        .order()
        .iter()
        .flat_map(|&id| &editor.body.blocks[id].insts);
    let work: Vec<Value> = insts
        .copied()
        .filter(|&it| is_work(editor.op(it)))
        .collect();
    if work.is_empty() {
        return false;
    }
    let mut measurer = Measurer {
        origins: Origins::new(editor, cfg),
        route: Route::default(),
        bounds: FxHashMap::default(),
        added: FxHashMap::default(),
    };
    let mut is_changed = false;
    for value in work {
        let answer = match editor.op(value) {
            Op::Unary(question, pointer) => measurer.answer(editor, value, question, pointer),
            Op::Binary(_, pointer, _) => Some(pointer),
            _ => None,
        };
        if let Some(answer) = answer {
            editor.replace(value, answer);
            is_changed = true;
        }
    }
    for &id in cfg.order() {
        let insts = &mut editor.body.blocks[id].insts;
        let with_added = |&inst: &Value| {
            measurer
                .added
                .remove(&inst)
                .into_iter()
                .flatten()
                .chain([inst])
        };
        *insts = insts.iter().flat_map(with_added).collect();
    }
    is_changed
}

/// A pointer, and which object it is asked about.
type Subject = (Value, Extent);

/// The steps from a pointer to all the objects that it may point into.
#[derive(Clone, Default)]
struct Route {
    /// A `Sum` is listed as its pointer, `Displaced` by nothing.
    steps: FxHashMap<Subject, Origin>,
    objects: u32,
}

struct Measurer<'a> {
    origins: Origins<'a>,
    route: Route,
    /// The start and the size of each subject's object.
    bounds: FxHashMap<Subject, [Value; 2]>,
    /// The instructions that are to go before each of the old ones.
    added: FxHashMap<Value, Vec<Value>>,
}

/// Moving backwards by a constant may leave a member for the object around it.
fn after_step(extent: Extent, distance: i64) -> Extent {
    if distance < 0 { Extent::Object } else { extent }
}

impl Measurer<'_> {
    fn answer(
        &mut self,
        editor: &mut Editor,
        at: Value,
        question: Unary,
        pointer: Value,
    ) -> Option<Value> {
        let extent = match question {
            Unary::MemberSize | Unary::DynamicMemberSize => Extent::Member,
            _ => Extent::Object,
        };
        let [most, least] =
            [Limit::Upper, Limit::Lower].map(|it| self.origins.limit(editor, pointer, extent, it));
        let constant = match question {
            Unary::LeastObjectSize => least,
            Unary::ObjectSize | Unary::MemberSize => most,
            _ if most.is_some() && most == least => most,
            _ => return self.compute(editor, at, (pointer, extent)),
        };
        Some(editor.constant(constant?, Scalar::I64))
    }

    /// Adds the code that computes the room beyond a pointer, if all of its objects are known.
    fn compute(&mut self, editor: &mut Editor, at: Value, subject: Subject) -> Option<Value> {
        self.route = Route::default();
        let mut steps = STEPS;
        if !self.finds_object(editor, subject, &mut steps) {
            return None;
        }
        let [start, size] = self.bounds(editor, subject);
        let none = editor.constant(0, Scalar::I64);
        let offset = self.add(editor, at, Op::Binary(Binary::Sub, subject.0, start));
        let is_within = self.add(editor, at, Op::Compare(Compare::ULe, offset, size));
        let room = self.add(editor, at, Op::Binary(Binary::Sub, size, offset));
        Some(self.add(editor, at, Op::Select(is_within, room, none)))
    }

    /// Extends the route, if it leads to some object and to nothing unknown. A counter that starts at 0
    /// leads to neither.
    fn finds_object(&mut self, editor: &Editor, subject: Subject, steps: &mut u32) -> bool {
        let before = self.route.clone();
        let is_found = self.trace(editor, subject, steps) && self.route.objects > before.objects;
        if !is_found {
            self.route = before;
        }
        is_found
    }

    /// Extends the route, and tells whether it meets nothing unknown.
    fn trace(&mut self, editor: &Editor, subject: Subject, steps: &mut u32) -> bool {
        if self.route.steps.contains_key(&subject) {
            return true;
        } else if *steps == 0 {
            return false;
        }
        *steps -= 1;
        let (pointer, extent) = subject;
        let origin = self.origins.of(editor, pointer, extent);
        self.route.steps.insert(subject, origin);
        let sources = match origin {
            Origin::Object { .. } => {
                self.route.objects += 1;
                return true;
            }
            Origin::Nothing => return true,
            Origin::Unknown => return false,
            Origin::Displaced(base, distance) => {
                return self.trace(editor, (base, after_step(extent, distance)), steps);
            }
            Origin::Sum(a, b) => {
                // Within a loop, a sum leads back to a pointer that is already on the route.
                let mut operands = [a, b].into_iter();
                let is_on_route = |it: &Value| {
                    let origin = self.route.steps.get(&(*it, extent));
                    origin.is_some_and(|origin| !matches!(origin, Origin::Nothing))
                };
                let base = (operands.clone().find(is_on_route)).or_else(|| {
                    operands.find(|&it| self.finds_object(editor, (it, extent), steps))
                });
                (self.route.steps).extend(base.map(|base| (subject, Origin::Displaced(base, 0))));
                return base.is_some();
            }
            Origin::Select(_, a, b) => vec![a, b],
            Origin::Join(block, position) => self.origins.incoming(editor, block, position),
        };
        (sources.into_iter()).all(|source| self.trace(editor, (source, extent), steps))
    }

    /// The start and the size of the object, for a pointer on the route.
    fn bounds(&mut self, editor: &mut Editor, subject: Subject) -> [Value; 2] {
        if let Some(&known) = self.bounds.get(&subject) {
            return known;
        }
        let (pointer, extent) = subject;
        let bounds = match self.route.steps[&subject] {
            Origin::Object { size, .. } => {
                let start = match editor.op(pointer) {
                    Op::Slot(slot, _) => editor.floating(Op::Slot(slot, 0), Scalar::I64),
                    Op::Symbol(symbol, _) => editor.floating(Op::Symbol(symbol, 0), Scalar::I64),
                    _ => pointer,
                };
                [start, self.size(editor, size)]
            }
            Origin::Displaced(base, distance) => {
                self.bounds(editor, (base, after_step(extent, distance)))
            }
            Origin::Select(condition, a, b) => {
                let (a, b) = (
                    self.bounds(editor, (a, extent)),
                    self.bounds(editor, (b, extent)),
                );
                [0, 1]
                    .map(|part| self.add(editor, pointer, Op::Select(condition, a[part], b[part])))
            }
            Origin::Join(block, position) => {
                let first = editor.body.blocks[block].parameters.len();
                let parameters = [(); 2].map(|()| editor.body.add_parameter(block, Scalar::I64));
                self.bounds.insert(subject, parameters);
                let edges = self.origins.cfg.predecessors(block);
                // Each edge gets its places at once, since another of the block's parameters may be met.
                for edge in edges {
                    let edge = &mut editor.body.blocks[edge.from].edges[edge.edge as usize];
                    edge.arguments.extend(parameters);
                }
                for (edge, source) in edges
                    .iter()
                    .zip(self.origins.incoming(editor, block, position))
                {
                    let passed = self.bounds(editor, (source, extent));
                    let edge = &mut editor.body.blocks[edge.from].edges[edge.edge as usize];
                    edge.arguments[first..first + 2].copy_from_slice(&passed);
                }
                parameters
            }
            _ => [0, u64::MAX].map(|bits| editor.constant(bits, Scalar::I64)),
        };
        self.bounds.insert(subject, bounds);
        bounds
    }

    fn size(&mut self, editor: &mut Editor, size: Size) -> Value {
        let ((first, second), at) = match size {
            Size::Constant(size) => return editor.constant(size, Scalar::I64),
            Size::Product { factors, at } => (factors, at),
        };
        let mut widen = |factor| match editor.ty(factor) {
            Scalar::I64 => factor,
            _ => self.add(editor, at, Op::Convert(Convert::ZeroExtend, factor)),
        };
        match (widen(first), second.map(widen)) {
            (first, Some(second)) => self.add(editor, at, Op::Binary(Binary::Mul, first, second)),
            (first, None) => first,
        }
    }

    /// Makes an instruction that is to go before another.
    fn add(&mut self, editor: &mut Editor, before: Value, op: Op) -> Value {
        let ty = Some(match op {
            Op::Compare(..) => Scalar::I8,
            _ => Scalar::I64,
        });
        let site = editor.body.values[before].site;
        let value = editor.body.values.push(Inst::new(op, ty, site));
        self.added.entry(before).or_default().push(value);
        value
    }
}

//! Finds that each iteration only combines a carried value with something that does not depend on it. The
//! lanes can then keep results of their own, which are combined after the loop.

use cxxlift_ir::{Binary, Packed, Scalar, Value};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Id, Kind, limits};
use super::reading::Reader;
use crate::analysis::evolution::Sign;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Combination {
    Binary(Binary),
    /// `Min` or `Max`.
    Extreme(Packed, Sign),
}

pub(super) struct Reduction {
    pub ty: Scalar,
    pub combination: Combination,
    /// What an iteration combines the value with, and what would leave it as it is.
    pub contribution: Id,
    pub identity: Id,
}

struct Search<'a> {
    graph: &'a mut Graph,
    parameter: Value,
    bytes: u32,
    combination: Combination,
    identity: Id,
    known: FxHashMap<Id, Option<Id>>,
}

impl Reduction {
    pub fn find(reader: &mut Reader, parameter: Value) -> Option<Self> {
        use Binary::{Add, And, FAdd, FMul, Mul, Or, Xor};
        let (_, next) = reader.evolution.incoming(reader.editor, parameter)?;
        let (next, ty, bytes) = (
            reader.read(next)?,
            reader.editor.ty(parameter),
            reader.editor.size(parameter),
        );
        let mut candidates: Vec<(Combination, Id)> = Vec::new();
        if !ty.is_float() {
            for (op, identity) in [(Add, 0), (Xor, 0), (Or, 0), (And, -1), (Mul, 1)] {
                candidates.push((Combination::Binary(op), reader.graph.number(identity)));
            }
            for sign in [Sign::Signed, Sign::Unsigned] {
                let (least, most) = limits(bytes, sign);
                for (op, identity) in [(Packed::Min, most), (Packed::Max, least)] {
                    candidates.push((
                        Combination::Extreme(op, sign),
                        reader.graph.number(identity as i64),
                    ));
                }
            }
        } else if reader.editor.info.options.assumptions.any_float_order() {
            for (op, identity) in [(FAdd, -0.0f32), (FMul, 1.0)] {
                let bits = if ty == Scalar::F32 {
                    identity.to_bits().into()
                } else {
                    f64::from(identity).to_bits()
                };
                let identity = reader.editor.constant(bits, ty);
                candidates.push((Combination::Binary(op), reader.read(identity)?));
            }
        }
        candidates.into_iter().find_map(|(combination, identity)| {
            let (graph, known) = (&mut reader.graph, FxHashMap::default());
            let mut search = Search {
                graph,
                parameter,
                bytes,
                combination,
                identity,
                known,
            };
            let contribution = search.contribution(next)?;
            Some(Self {
                ty,
                combination,
                contribution,
                identity,
            })
        })
    }
}

impl Search<'_> {
    /// What the carried value has been combined with to give a node.
    fn contribution(&mut self, id: Id) -> Option<Id> {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let found = self.find(id);
        self.known.insert(id, found);
        found
    }

    fn find(&mut self, id: Id) -> Option<Id> {
        let split = |graph: &Graph, a: Id, b: Id| match (graph[a].is_carried, graph[b].is_carried) {
            (true, false) => Some((a, b)),
            (false, true) => Some((b, a)),
            _ => None,
        };
        match (self.graph[id].kind, self.combination) {
            (Kind::Carried(parameter), _) => (parameter == self.parameter).then_some(self.identity),
            (Kind::Wrap(inner, bytes, _), _) if bytes >= self.bytes => self.contribution(inner),
            (Kind::Select(mask, a, b), _) if !self.graph[mask].is_carried => {
                let (a, b) = (self.contribution(a)?, self.contribution(b)?);
                Some(self.graph.select(mask, a, b, self.bytes))
            }
            (Kind::Binary(op, a, b), Combination::Binary(wanted)) => {
                let (chain, other) = split(self.graph, a, b)?;
                let subtracts = matches!(
                    (op, wanted),
                    (Binary::Sub, Binary::Add) | (Binary::FSub, Binary::FAdd)
                );
                (op == wanted || subtracts && chain == a).then_some(())?;
                Some(match self.contribution(chain)? {
                    earlier if earlier == self.identity && !subtracts => other,
                    earlier => self.graph.binary(op, earlier, other),
                })
            }
            (Kind::Extreme(op, a, b), Combination::Extreme(wanted, sign)) => {
                let (chain, other) = split(self.graph, a, b)?;
                let is_read_alike = match (op, wanted) {
                    (Packed::UMin, Packed::Min) | (Packed::UMax, Packed::Max) => {
                        (self.bytes, sign) == (8, Sign::Unsigned)
                    }
                    _ => {
                        op == wanted
                            && [a, b]
                                .iter()
                                .all(|&it| self.graph.fits(it, self.bytes, sign))
                    }
                };
                is_read_alike.then_some(())?;
                Some(match self.contribution(chain)? {
                    earlier if earlier == self.identity => other,
                    // Only its low bytes are known to be right.
                    earlier => {
                        let earlier = self.graph.wrap(earlier, self.bytes, sign);
                        self.graph.extreme(op, earlier, other)
                    }
                })
            }
            _ => None,
        }
    }
}

//! Chooses the width of the lanes in which each node is computed, in bytes.
//!
//! A node is computed no narrower than its operands come, since narrowing its result takes less than
//! narrowing each of those. It is computed no wider than its range needs, and extended if more is asked.

use cxxlift_ir::{Binary, Compare, Packed};

use super::accesses::Accesses;
use super::graph::{Graph, Id, Kind, MASK};
use crate::analysis::evolution::Sign;
use crate::editor::Editor;

pub(super) struct Widths<'a> {
    graph: &'a Graph,
    /// For each node, the width in which it comes. A uniform one comes in any, and has 0.
    natives: Vec<u32>,
}

impl<'a> Widths<'a> {
    pub fn new(editor: &Editor, graph: &'a Graph, accesses: &Accesses) -> Self {
        let mut widths = Self {
            graph,
            natives: Vec::new(),
        };
        for id in graph.ids() {
            let widest = graph[id]
                .kind
                .operands()
                .map(|it| widths.natives[it.0])
                .max()
                .unwrap_or(0);
            let native = match graph[id].kind {
                Kind::Number(_) | Kind::Uniform(_) => 0,
                _ if let Some(ty) = graph[id].float => ty.size().get() as u32,
                Kind::Counter(value) | Kind::Carried(value) | Kind::Convert(value, _) => {
                    editor.size(value)
                }
                Kind::Load(index) => accesses.0[index].size(),
                Kind::Shift(.., bytes)
                | Kind::Mean(.., bytes)
                | Kind::Saturate(_, bytes, _)
                | Kind::Wrap(_, bytes, _) => bytes,
                Kind::Bits(a) => widths.fit(a, Sign::Signed),
                Kind::Binary(Binary::Mul, ..) => widest.max(2),
                Kind::Halved(a, _) => widest.max(2).max(widths.least_fit(a)),
                Kind::Abs(a) => widest.max(widths.fit(a, Sign::Signed)),
                Kind::Compare(op, a, b) => widths.ordering(op == Compare::ULt, a, b).0,
                Kind::Extreme(op, a, b) => {
                    widths
                        .ordering(matches!(op, Packed::UMin | Packed::UMax), a, b)
                        .0
                }
                Kind::Binary(..) | Kind::Unary(..) | Kind::Select(..) => widest,
            };
            widths.natives.push(native);
        }
        widths
    }

    /// The fewest bytes that hold a node.
    pub fn fit(&self, id: Id, sign: Sign) -> u32 {
        [1, 2, 4]
            .into_iter()
            .find(|&it| self.graph.fits(id, it, sign))
            .unwrap_or(8)
    }

    fn least_fit(&self, id: Id) -> u32 {
        self.fit(id, Sign::Signed).min(self.fit(id, Sign::Unsigned))
    }

    /// The width in which two nodes are compared, and how their lanes are read.
    pub fn ordering(&self, is_unsigned: bool, a: Id, b: Id) -> (u32, Sign) {
        let least = self.natives[a.0]
            .max(self.natives[b.0])
            .max(self.graph.floor);
        let [signed, unsigned] = [Sign::Signed, Sign::Unsigned]
            .map(|it| least.max(self.fit(a, it)).max(self.fit(b, it)));
        match () {
            () if self.graph[a].float.is_some() => (self.fit(a, Sign::Signed), Sign::Signed),
            // Extending a sign keeps the unsigned order.
            () if is_unsigned => (signed, Sign::Unsigned),
            () if unsigned < signed => (unsigned, Sign::Unsigned),
            () => (signed, Sign::Signed),
        }
    }

    /// The width in which a node is computed, when lanes of some width are wanted.
    pub fn own(&self, id: Id, wanted: u32) -> u32 {
        let (node, native) = (&self.graph[id], self.natives[id.0].max(self.graph.floor));
        match node.kind {
            Kind::Number(_) | Kind::Uniform(_) => wanted,
            Kind::Wrap(..) => native.min(wanted),
            Kind::Binary(..) | Kind::Select(..) if node.float.is_none() && node.range != MASK => {
                native.max(wanted.min(self.least_fit(id)))
            }
            _ => native,
        }
    }

    /// The narrowest width in which a node is computed whole.
    pub fn whole(&self, id: Id) -> u32 {
        self.own(id, self.least_fit(id).max(self.graph.floor))
    }
}

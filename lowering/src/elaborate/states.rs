//! The lists of entries in force. Equal lists have equal ids, and lists share their tails.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::Throws;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct State(u32);

impl State {
    /// The two empty lists.
    pub const PROPAGATING: Self = Self(0);
    pub const TERMINATING: Self = Self(1);

    pub fn outermost(outside: Throws) -> Self {
        match outside {
            Throws::Terminates => Self::TERMINATING,
            Throws::Propagates | Throws::Never => Self::PROPAGATING,
        }
    }
}

/// A stretch of recording time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn contains(self, time: u32) -> bool {
        self.start < time && time < self.end
    }
}

/// An entry in a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Link {
    arming: u32,
    pub span: Span,
    /// Whether only a flag tells if it is in force.
    pub is_uncertain: bool,
}

impl Link {
    pub fn armed(arming: usize, span: Span) -> Self {
        Self {
            arming: arming as u32,
            span,
            is_uncertain: false,
        }
    }

    pub fn arming(self) -> usize {
        self.arming as usize
    }
}

/// Some entries, newest first.
pub(super) type Links = SmallVec<[Link; 4]>;

#[derive(Clone, Copy)]
struct Node {
    top: Option<(Link, State)>,
    length: u32,
    /// When all of the list is in force.
    span: Span,
}

pub(super) struct States {
    nodes: Vec<Node>,
    ids: FxHashMap<(Link, State), State>,
}

impl States {
    pub fn new() -> Self {
        let (top, span) = (
            None,
            Span {
                start: 0,
                end: u32::MAX,
            },
        );
        Self {
            nodes: vec![
                Node {
                    top,
                    length: 0,
                    span
                };
                2
            ],
            ids: FxHashMap::default(),
        }
    }

    fn node(&self, state: State) -> Node {
        self.nodes[state.0 as usize]
    }

    /// The newest entry, and the rest.
    pub fn pop(&self, state: State) -> Option<(Link, State)> {
        self.node(state).top
    }

    pub fn is_all_in_force(&self, state: State, time: u32) -> bool {
        self.node(state).span.contains(time)
    }

    pub fn push(&mut self, rest: State, link: Link) -> State {
        let below = self.node(rest);
        *self.ids.entry((link, rest)).or_insert_with(|| {
            self.nodes.push(Node {
                top: Some((link, rest)),
                length: below.length + 1,
                span: Span {
                    start: below.span.start.max(link.span.start),
                    end: below.span.end.min(link.span.end),
                },
            });
            State(self.nodes.len() as u32 - 1)
        })
    }

    pub fn push_all(&mut self, rest: State, links: &[Link]) -> State {
        links
            .iter()
            .rev()
            .fold(rest, |rest, &link| self.push(rest, link))
    }

    /// The list without the entry of that span, which it need not hold.
    pub fn remove(&mut self, state: State, span: Span) -> State {
        let (mut newer, mut rest) = (Links::new(), state);
        while let Some((link, below)) = self
            .pop(rest)
            .filter(|(link, _)| link.span.start >= span.start)
        {
            if link.span == span {
                return self.push_all(below, &newer);
            }
            newer.push(link);
            rest = below;
        }
        state
    }

    /// What two lists hold above their common tail, and that tail.
    pub fn split(&self, mut a: State, mut b: State) -> (Links, Links, State) {
        let (mut only_a, mut only_b) = (Links::new(), Links::new());
        while a != b {
            let (state, links) = if self.node(a).length >= self.node(b).length {
                (&mut a, &mut only_a)
            } else {
                (&mut b, &mut only_b)
            };
            let Some((link, rest)) = self.pop(*state) else {
                break;
            };
            links.push(link);
            *state = rest;
        }
        (only_a, only_b, a)
    }
}

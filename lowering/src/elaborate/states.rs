//! The lists of entries in force. Equal lists have equal ids, and lists share their tails.

use std::cmp::Reverse;

use cxxlift_ir::Throws;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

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

    /// The list without the entries of those spans, which it need not hold.
    ///
    /// All that is newer than a removed entry must be linked anew, so one call for many entries
    /// costs no more than one for the oldest of them.
    pub fn remove(&mut self, state: State, spans: impl Iterator<Item = Span>) -> State {
        let mut spans: SmallVec<[Span; 4]> = spans.collect();
        spans.sort_unstable_by_key(|span| Reverse(span.start));
        let (mut kept, mut rest) = (Links::new(), state);
        for span in spans {
            while let Some((link, below)) = self
                .pop(rest)
                .filter(|(link, _)| link.span.start >= span.start)
            {
                rest = below;
                if link.span == span {
                    break;
                }
                kept.push(link);
            }
        }
        self.push_all(rest, &kept)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn span(start: u32) -> Span {
        Span {
            start,
            end: u32::MAX,
        }
    }

    fn list(states: &mut States, starts: impl IntoIterator<Item = u32>) -> State {
        starts.into_iter().fold(State::PROPAGATING, |rest, start| {
            states.push(rest, Link::armed(start as usize, span(start)))
        })
    }

    #[test]
    fn removal_takes_any_order_repeats_and_absent_entries() {
        let mut states = States::new();
        let all = list(&mut states, [2, 4, 6, 8, 10]);
        for (removed, left) in [
            (&[][..], &[2, 4, 6, 8, 10][..]),
            (&[1, 5, 11], &[2, 4, 6, 8, 10]),
            (&[4, 10, 4, 7], &[2, 6, 8]),
            (&[6, 2, 10, 8, 4], &[]),
        ] {
            let result = states.remove(all, removed.iter().copied().map(span));
            assert_eq!(result, list(&mut states, left.iter().copied()));
        }
    }

    #[test]
    fn removing_every_other_entry_links_the_rest_once() {
        let mut states = States::new();
        let all = list(&mut states, 0..1000);
        let before = states.nodes.len();
        let result = states.remove(all, (0..1000).step_by(2).map(span));
        assert_eq!(states.nodes.len() - before, 500);
        assert_eq!(result, list(&mut states, (1..1000).step_by(2)));
    }
}

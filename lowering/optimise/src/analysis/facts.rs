//! What memory is known to hold at a point of a function, and how writes and joins change that.

use cxxlift_ir::{BlockId, Kinds, Scalar, Tag, Value};

use crate::analysis::alias::{Footprint, Overlap, Place};
use crate::analysis::objects::Objects;
use crate::editor::Editor;

/// The most joins in a row that a value is followed through.
const JOINS: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Value(Value),
    /// Every byte of the place has this value.
    Bytes(u8),
    /// The memory is as it was when this call read it.
    ReadBy(Value),
    /// A value that depends on the edge by which a block was entered.
    Joined(Join),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Join {
    pub block: BlockId,
    pub ty: Scalar,
    /// How many joins in a row the value depends on.
    depth: u8,
    /// Whether the value is unknown on one edge, where it would have to be loaded.
    pub is_partial: bool,
}

/// What some memory is known to hold.
#[derive(Clone, Copy)]
pub(crate) struct Fact {
    pub memory: Footprint,
    pub content: Content,
    /// The types that may have been stored there since. The fact holds only for loads of other types.
    stale: Kinds,
    /// Whether another member may have been stored there since. The fact then holds only for loads with
    /// its own tag.
    needs_tag: bool,
}

impl Fact {
    pub fn new(memory: Footprint, content: Content) -> Self {
        Self {
            memory,
            content,
            stale: Kinds::NONE,
            needs_tag: false,
        }
    }

    /// Weakens the fact for a write, and tells whether anything is left of it.
    pub fn outlives(&mut self, editor: &Editor, objects: &Objects, write: &Footprint) -> bool {
        let own = self.memory;
        match objects.overlap(editor, &own, write) {
            Overlap::Never => return true,
            Overlap::Retyped if own.tag.kinds.meet(write.tag.kinds) => self.needs_tag = true,
            Overlap::Retyped => self.stale = self.stale | write.tag.kinds,
            Overlap::Maybe => {
                self.stale = self.stale | write.tag.kinds;
                let has_other_base =
                    |it: Place| write.place.is_none_or(|place| place.base != it.base);
                return own.place.is_some_and(has_other_base) && !self.stale.contain(own.tag.kinds);
            }
        }
        true
    }

    /// Where the fact's bytes are, if it holds for a read with a tag.
    pub fn place_for(&self, tag: Tag) -> Option<Place> {
        let holds = !self.stale.meet(tag.kinds) && (!self.needs_tag || tag == self.memory.tag);
        self.memory.place.filter(|_| holds)
    }

    /// Weakens the fact to what also holds where these do, and tells whether anything is left of it.
    pub fn meet(&mut self, others: &[Self]) -> bool {
        let is_same =
            |it: &&Self| it.content == self.content && it.memory.place == self.memory.place;
        let Some(other) = others.iter().find(is_same) else {
            return false;
        };
        self.stale = self.stale | other.stale;
        self.needs_tag |= other.needs_tag;
        !self.needs_tag || self.memory.tag == other.memory.tag
    }

    /// The type and the depth of joins of what the fact says, if that is one value.
    fn shape(&self, editor: &Editor) -> Option<(Scalar, u8)> {
        match self.content {
            Content::Value(value) => Some((editor.ty(value), 0)),
            Content::Joined(join) => Some((join.ty, join.depth)),
            Content::Bytes(_) | Content::ReadBy(_) => None,
        }
    }
}

/// The latest fact that gives the value of a place.
pub(crate) fn value_at<'a>(
    editor: &Editor,
    facts: &'a [Fact],
    place: Place,
    ty: Scalar,
) -> Option<&'a Fact> {
    let gives_it = |fact: &&Fact| {
        fact.memory.place == Some(place)
            && fact
                .shape(editor)
                .is_some_and(|it| it.0 == ty && it.1 < JOINS)
    };
    facts.iter().rfind(gives_it)
}

/// What holds at the start of a block of the place that `seed` is about, if each edge has a value for it.
/// `ends` gives the facts on each edge, and whether a load could be added there.
pub(crate) fn join(
    editor: &Editor,
    block: BlockId,
    seed: &Fact,
    ends: &[(&[Fact], bool)],
) -> Option<Fact> {
    let (place, (ty, _)) = (seed.memory.place?, seed.shape(editor)?);
    let mut join = Join {
        block,
        ty,
        depth: 1,
        is_partial: false,
    };
    let mut fact = *seed;
    for &(facts, can_load) in ends {
        match value_at(editor, facts, place, ty) {
            Some(known) if !known.needs_tag || known.memory.tag == fact.memory.tag => {
                fact.stale = fact.stale | known.stale;
                fact.needs_tag |= known.needs_tag;
                join.depth = join.depth.max(known.shape(editor)?.1 + 1);
            }
            None if can_load && !join.is_partial => join.is_partial = true,
            _ => return None,
        }
    }
    fact.content = Content::Joined(join);
    Some(fact).filter(|_| ty != Scalar::F80)
}

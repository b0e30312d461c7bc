//! Finds the objects that a pointer may point into, and how many of their bytes lie beyond it.
//!
//! A size that is too small would stop a correct program. So any step that is not understood makes the
//! whole answer unknown, and so does a search that takes too long.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Binary, BlockId, Definition, Op, Value};
use rustc_hash::FxHashMap;

use crate::editor::Editor;

/// The most steps that one search takes.
pub(crate) const STEPS: u32 = 256;

/// What counts as the object that a pointer is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Extent {
    Object,
    Member,
}

#[derive(Clone, Copy)]
pub(crate) enum Size {
    Constant(u64),
    /// An integer, or the product of two, that are known before the instruction `at`.
    Product {
        factors: (Value, Option<Value>),
        at: Value,
    },
}

/// One step from a pointer towards its object.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// The pointer is this far into an object. If that is a member, `whole` is the same pointer, but
    /// without the member's bound.
    Object {
        offset: i64,
        size: Size,
        whole: Option<Value>,
    },
    /// The pointer is another plus a constant.
    Displaced(Value, i64),
    /// One of the two is a pointer, and the other a distance.
    Sum(Value, Value),
    Select(Value, Value, Value),
    /// The pointer is the parameter at this position of a block.
    Join(BlockId, usize),
    /// It is null or undefined, so nothing is written through it.
    Nothing,
    Unknown,
}

/// Where a body's block parameters and the results of its calls come from.
pub(crate) struct Origins<'a> {
    pub cfg: &'a Cfg,
    known: FxHashMap<Value, Origin>,
}

impl<'a> Origins<'a> {
    pub fn new(editor: &Editor, cfg: &'a Cfg) -> Self {
        let mut known = FxHashMap::default();
        for &id in cfg.order() {
            let block = &editor.body.blocks[id];
            if id != BlockId::ENTRY {
                let parameters = block.parameters.iter().enumerate();
                known.extend(parameters.map(|(position, &it)| (it, Origin::Join(id, position))));
            }
            known.extend(
                block
                    .insts
                    .iter()
                    .filter_map(|&inst| allocation(editor, inst)),
            );
        }
        Self { cfg, known }
    }

    pub fn of(&self, editor: &Editor, pointer: Value, extent: Extent) -> Origin {
        let object = |offset, size| Origin::Object {
            offset,
            size,
            whole: None,
        };
        let given = |size| Size::Product {
            factors: (size, None),
            at: pointer,
        };
        match editor.op(pointer) {
            Op::Const(0) | Op::Undefined => Origin::Nothing,
            Op::Slot(slot, offset) => object(
                offset.into(),
                Size::Constant(editor.body.slots[slot].size.get()),
            ),
            Op::Symbol(id, offset) => match editor.info.symbol(id) {
                // The linker gives a common symbol the largest size that any object asks for.
                symbol if symbol.is_common || editor.info.is_replaceable(id) => Origin::Unknown,
                symbol => match &symbol.definition {
                    Definition::Data(data) => object(offset, Size::Constant(data.size.get())),
                    _ => Origin::Unknown,
                },
            },
            Op::Binary(Binary::ObjectBound, _, size) => object(0, given(size)),
            Op::Binary(Binary::MemberBound, whole, size) => match extent {
                Extent::Object => Origin::Displaced(whole, 0),
                Extent::Member => Origin::Object {
                    offset: 0,
                    size: given(size),
                    whole: Some(whole),
                },
            },
            Op::Binary(Binary::Add, a, b) => match editor.bits(b) {
                Some(distance) => Origin::Displaced(a, distance as i64),
                None => Origin::Sum(a, b),
            },
            Op::Select(condition, a, b) => Origin::Select(condition, a, b),
            _ => self.known.get(&pointer).copied().unwrap_or(Origin::Unknown),
        }
    }

    /// What each edge passes to a block's parameter.
    pub fn incoming(&self, editor: &Editor, block: BlockId, position: usize) -> Vec<Value> {
        let edges = self.cfg.predecessors(block).iter();
        let edges = edges.map(|it| &editor.body.blocks[it.from].edges[it.edge as usize]);
        edges.map(|edge| edge.arguments[position]).collect()
    }

    /// A constant that the room beyond a pointer never passes.
    pub fn limit(
        &self,
        editor: &Editor,
        pointer: Value,
        extent: Extent,
        limit: Limit,
    ) -> Option<u64> {
        let mut search = Search {
            editor,
            origins: self,
            limit,
            joins: Vec::new(),
            steps: STEPS,
            has_found_object: false,
        };
        let room = search.room(pointer, 0, extent);
        room.filter(|_| search.has_found_object)
    }
}

/// The result of a call that allocates, and its object.
fn allocation(editor: &Editor, at: Value) -> Option<(Value, Origin)> {
    let call = editor.call(at)?;
    let (first, second) = editor.info.traits(editor.body, call).size_arguments?;
    let argument = |position: u8| {
        let argument = call.arguments.get(usize::from(position)).copied();
        argument.filter(|&it| editor.ty(it).is_integer() && editor.size(it) <= 8)
    };
    let second = match second {
        Some(second) => Some(argument(second)?),
        None => None,
    };
    let size = Size::Product {
        factors: (argument(first)?, second),
        at,
    };
    let (offset, whole) = (0, None);
    Some((
        *call.results.first()?,
        Origin::Object {
            offset,
            size,
            whole,
        },
    ))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Limit {
    Upper,
    Lower,
}

struct Search<'a> {
    editor: &'a Editor<'a>,
    origins: &'a Origins<'a>,
    limit: Limit,
    /// The joins on the way here, each with the distance that was asked about.
    joins: Vec<(Value, i64)>,
    steps: u32,
    has_found_object: bool,
}

impl Search<'_> {
    /// The limit of the room at `distance` from a pointer.
    fn room(&mut self, pointer: Value, distance: i64, extent: Extent) -> Option<u64> {
        self.steps = self.steps.checked_sub(1)?;
        match self.origins.of(self.editor, pointer, extent) {
            Origin::Object {
                offset,
                size,
                whole,
            } => {
                let (size, offset) = (self.constant(size), offset.checked_add(distance)?);
                let offset = u64::try_from(offset).ok();
                let own = match whole {
                    None => size?.saturating_sub(offset?),
                    Some(whole) => {
                        let outer = self.room(whole, distance, Extent::Object);
                        // A pointer that has left a member, as `container_of` does, is in the whole.
                        let Some(own) = size.zip(offset).and_then(|(it, at)| it.checked_sub(at))
                        else {
                            return outer;
                        };
                        own.min(outer.unwrap_or(own))
                    }
                };
                self.has_found_object = true;
                Some(own)
            }
            Origin::Displaced(base, step) => self.room(base, distance.checked_add(step)?, extent),
            Origin::Select(_, a, b) => self.among(&[a, b], distance, extent),
            Origin::Join(block, position) => {
                if let Some(&(_, earlier)) = self.joins.iter().find(|it| it.0 == pointer) {
                    // A loop that moves its pointer forwards has the most room on its first trip.
                    return match self.limit {
                        Limit::Upper => (distance >= earlier).then_some(0),
                        Limit::Lower => (distance == earlier).then_some(u64::MAX),
                    };
                }
                self.joins.push((pointer, distance));
                let incoming = self.origins.incoming(self.editor, block, position);
                let room = self.among(&incoming, distance, extent);
                self.joins.pop();
                room
            }
            Origin::Nothing => (self.limit == Limit::Upper).then_some(0),
            Origin::Sum(..) | Origin::Unknown => None,
        }
    }

    fn among(&mut self, pointers: &[Value], distance: i64, extent: Extent) -> Option<u64> {
        let rooms = pointers.iter().map(|&it| self.room(it, distance, extent));
        let rooms = rooms.collect::<Option<Vec<_>>>()?.into_iter();
        match self.limit {
            Limit::Upper => rooms.max(),
            Limit::Lower => rooms.min(),
        }
    }

    fn constant(&self, size: Size) -> Option<u64> {
        let bits = |value| match self.editor.op(value) {
            Op::Const(bits) => Some(bits),
            _ => None,
        };
        match size {
            Size::Constant(size) => Some(size),
            Size::Product {
                factors: (a, b), ..
            } => bits(a)?.checked_mul(b.map_or(Some(1), bits)?),
        }
    }
}

//! Induction variables: gives an inner loop counters from which the machine forms its addresses for free.
//!
//! ```text
//! Before                               After
//! b1(v1: I32):                         b0: v7 = Add v0, 4 * SignExtend v9
//!     v2 = Add v9, v1 exact            b1(v8: I64):
//!     v3 = Shl (SignExtend v2), 2          Store [v7 + (Shl v8, 2)], 0
//!     Store [v0 + v3], 0                   v6 = Add v8, 1
//!     v4 = Add v1, 1 exact                 Branch (SLt (Truncate v6), v5), b1(v6), b2
//!     Branch (SLt v4, v5), b1(v4), b2
//! ```
//!
//! One counter becomes the *index*, and is widened to 64 bits. An address whose step is 1, 2, 4 or 8 times
//! its step is then an invariant base plus the scaled index. An address with any other step gets a pointer
//! that each iteration advances. Addresses at constant distances share their base or their pointer.

use cxxlift_ir::{Binary, BlockId, Convert, Inst, Op, Scalar, Site, Value};

use crate::analysis::Analyses;
use crate::analysis::evolution::{Evolution, Sign};
use crate::analysis::inner_loops::edge_mut;
use crate::analysis::sums::{Affine, Sum};
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::mask;
use crate::transform::loop_entries::{add_preheader, hot_inner_loops};

/// The largest loop, and the most parameters of its header.
const SIZE: u32 = 600;
const PARAMETERS: usize = 24;
/// Each base or pointer takes a register all through the loop, and a call leaves few.
const GROUPS: usize = 10;
const GROUPS_AROUND_CALLS: usize = 2;
/// The greatest distance within a group.
const DISPLACEMENT: u64 = 1 << 24;

/// Accesses whose addresses are at constant distances from one another.
struct Group {
    address: Affine,
    members: Vec<(Value, i32)>,
}

struct Index {
    parameter: Value,
    /// What it gets for the next iteration.
    next: Value,
    /// How it is extended, unless it has 64 bits.
    sign: Option<Sign>,
    start: Sum,
    step: i64,
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let Some(found) = hot_inner_loops(editor, analyses) else {
        return false;
    };
    let mut is_changed = false;
    for each in found
        .all
        .iter()
        .filter(|it| it.size <= SIZE && it.latch.is_some())
    {
        if editor.body.blocks[each.header()].parameters.len() <= PARAMETERS {
            is_changed |= improve(editor, Evolution::new(&found, each));
        }
    }
    is_changed
}

fn improve(editor: &mut Editor, mut evolution: Evolution) -> bool {
    let each = evolution.each;
    let hot = each
        .blocks
        .iter()
        .map(|&id| &editor.body.blocks[id])
        .filter(|it| !it.is_cold);
    let insts: Vec<Value> = hot.flat_map(|it| &it.insts).copied().collect();
    let has_calls = each.has_hot_call(editor);
    let mut groups = groups(editor, &mut evolution, &insts);
    groups.truncate(if has_calls {
        GROUPS_AROUND_CALLS
    } else {
        GROUPS
    });
    let extensions = extensions(editor, &mut evolution, &insts);
    let gain = |index: &Index| {
        let groups = groups
            .iter()
            .filter(|it| index.scale(&it.address).is_some());
        2 * groups.count()
            + extensions
                .iter()
                .filter(|it| index.offset(&it.1).is_some())
                .count()
    };
    let index = indices(editor, &mut evolution)
        .into_iter()
        .filter(|it| gain(it) > 0)
        .max_by_key(gain);
    let is_merged = merge_counters(
        editor,
        &mut evolution,
        index.as_ref().map(|it| it.parameter),
    );
    if index.is_none() && (groups.is_empty() || has_calls) {
        return is_merged;
    }

    let mut rewriter = Rewriter {
        before: add_preheader(editor, each),
        evolution,
    };
    let index = index.map(|it| (rewriter.widen(editor, &it), it));
    for (inst, value) in extensions {
        if let Some((wide, index)) = &index
            && let Some(offset) = index.offset(&value)
        {
            let offset = editor.constant(offset as u64, Scalar::I64);
            editor.body.values[inst].op = Op::Binary(Binary::Add, *wide, offset);
        }
    }
    for group in groups {
        match index
            .as_ref()
            .and_then(|it| Some((it, it.1.scale(&group.address)?)))
        {
            Some(((wide, index), scale)) => rewriter.index_by(editor, &group, *wide, index, scale),
            None if has_calls => {}
            None => rewriter.walk(editor, &group),
        }
    }
    true
}

/// Replaces each counter that is a constant away from an earlier one. Tells whether there were any.
fn merge_counters(editor: &mut Editor, evolution: &mut Evolution, index: Option<Value>) -> bool {
    let (header, mut is_changed) = (evolution.each.header(), false);
    let mut parameters = editor.body.blocks[header].parameters.clone();
    // One that only follows another cannot stand for it.
    let follows = |it: Value| {
        (evolution.incoming(editor, it)).is_none_or(|it| editor.op(it.1) == Op::Parameter)
    };
    parameters.sort_by_key(|&it| (Some(it) != index, follows(it)));
    let mut kept: Vec<(Value, Affine)> = Vec::new();
    for parameter in parameters {
        let (Some(change), ty) = (evolution.of(editor, parameter), editor.ty(parameter)) else {
            continue;
        };
        let mut alike = kept.iter().filter(|it| editor.ty(it.0) == ty);
        let Some((other, distance)) = alike.find_map(|it| Some((it.0, change.beyond(&it.1)?)))
        else {
            kept.push((parameter, change));
            continue;
        };
        let distance = editor.constant(distance as u64 & mask(ty), ty);
        let sum = editor
            .body
            .add_value(Op::Binary(Binary::Add, other, distance), ty);
        editor.body.blocks[header].insts.insert(0, sum);
        editor.replace(parameter, sum);
        is_changed = true;
    }
    is_changed
}

/// The accesses that move, but for those whose address is a parameter already.
fn groups(editor: &mut Editor, evolution: &mut Evolution, insts: &[Value]) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for &inst in insts {
        if let Op::Load { address, .. } | Op::Store { address, .. } = editor.op(inst)
            && editor.op(address) != Op::Parameter
            && let Some(address) = evolution
                .address(editor, inst)
                .filter(|it| !it.step.is_zero())
        {
            let near = |group: &Group| {
                (address.beyond(&group.address)).filter(|it| it.unsigned_abs() < DISPLACEMENT)
            };
            match (groups.iter_mut()).find_map(|it| Some((near(it)?, it))) {
                Some((distance, group)) => group.members.push((inst, distance as i32)),
                None => groups.push(Group {
                    address,
                    members: vec![(inst, 0)],
                }),
            }
        }
        if groups.len() > 2 * GROUPS {
            break;
        }
    }
    groups.sort_by_key(|it| std::cmp::Reverse(it.members.len()));
    groups
}

/// The extensions to 64 bits that are affine.
fn extensions(
    editor: &mut Editor,
    evolution: &mut Evolution,
    insts: &[Value],
) -> Vec<(Value, Affine)> {
    let affine = |&inst: &Value| match editor.op(inst) {
        Op::Convert(Convert::SignExtend | Convert::ZeroExtend, _)
            if editor.ty(inst) == Scalar::I64 =>
        {
            Some((inst, evolution.of(editor, inst)?))
        }
        _ => None,
    };
    insts.iter().filter_map(affine).collect()
}

/// The parameters that could be the index.
fn indices(editor: &mut Editor, evolution: &mut Evolution) -> Vec<Index> {
    let mut all = Vec::new();
    for parameter in editor.body.blocks[evolution.each.header()]
        .parameters
        .clone()
    {
        let signs: &[Option<Sign>] = match editor.ty(parameter) {
            Scalar::I64 => &[None],
            Scalar::I32 => &[Some(Sign::Unsigned), Some(Sign::Signed)],
            _ => &[],
        };
        for &sign in signs {
            let change = match sign {
                Some(sign) => evolution.extended(editor, parameter, sign),
                None => evolution.of(editor, parameter),
            };
            if let Some(Affine { start, step }) = change
                && let Some((_, next)) = evolution.incoming(editor, parameter)
                && matches!(editor.op(next), Op::Binary(..))
                && let Some(step) = step
                    .as_number()
                    .filter(|it| (1..DISPLACEMENT).contains(&it.unsigned_abs()))
            {
                all.push(Index {
                    next,
                    parameter,
                    sign,
                    start,
                    step,
                });
            }
        }
    }
    all
}

impl Index {
    /// By what the index must be multiplied to move as an address does.
    fn scale(&self, address: &Affine) -> Option<i64> {
        let scale = [1, 2, 4, 8]
            .into_iter()
            .find(|it| address.step.as_number() == Some(it * self.step))?;
        // The index might be a pointer itself. One object's address is never made from another's.
        let cancels = |term: &(Value, i64)| address.start.terms.contains(term);
        (scale > 1 || self.sign.is_some() || self.start.terms.iter().all(cancels)).then_some(scale)
    }

    /// By what constant a value exceeds the index.
    fn offset(&self, value: &Affine) -> Option<i64> {
        (value.step.as_number()? == self.step).then(|| value.start.beyond(&self.start))?
    }
}

struct Rewriter<'a> {
    evolution: Evolution<'a>,
    before: Cursor,
}

impl Rewriter<'_> {
    fn place(&mut self, editor: &mut Editor, sum: &Sum) -> Value {
        self.evolution
            .place_sum(editor, self.before, sum, Scalar::I64)
    }

    /// Adds an `I64` to the header's parameters. It gives that, and what makes its next value, which is as
    /// yet in no block.
    fn add_counter(&mut self, editor: &mut Editor, start: &Sum, step: &Sum) -> (Value, Value) {
        let (start, step) = (self.place(editor, start), self.place(editor, step));
        let each = self.evolution.each;
        let counter = editor.body.add_parameter(each.header(), Scalar::I64);
        let next = editor
            .body
            .add_value(Op::Binary(Binary::Add, counter, step), Scalar::I64);
        editor.body.blocks[self.before.block].edges[0]
            .arguments
            .push(start);
        each.latch
            .into_iter()
            .for_each(|it| edge_mut(editor.body, it).arguments.push(next));
        (counter, next)
    }

    /// Gives the index as an `I64`. The narrow counter becomes its low half.
    fn widen(&mut self, editor: &mut Editor, index: &Index) -> Value {
        if index.sign.is_none() {
            return index.parameter;
        }
        let narrow_next = index.next;
        let (wide, next) = self.add_counter(editor, &index.start, &Sum::number(index.step));
        let low = editor
            .body
            .add_value(Op::Convert(Convert::Truncate, wide), Scalar::I32);
        editor.body.blocks[self.evolution.each.header()]
            .insts
            .insert(0, low);
        editor.replace(index.parameter, low);
        self.insert_before(editor, narrow_next, &[next]);
        let site = editor.body.values[narrow_next].site;
        editor.body.values[narrow_next] = Inst::new(
            Op::Convert(Convert::Truncate, next),
            Some(Scalar::I32),
            site,
        );
        wide
    }

    fn insert_before(&self, editor: &mut Editor, inst: Value, new: &[Value]) {
        let site: Site = editor.body.values[inst].site;
        new.iter()
            .for_each(|&it| editor.body.values[it].site = site);
        let block: Option<BlockId> = self.evolution.loops.home(self.evolution.each, inst);
        let insts = &mut editor.body.blocks[block.expect("it is in the loop")].insts;
        let position = insts
            .iter()
            .position(|&it| it == inst)
            .expect("it is in its block");
        insts.splice(position..position, new.iter().copied());
    }

    fn index_by(
        &mut self,
        editor: &mut Editor,
        group: &Group,
        wide: Value,
        index: &Index,
        scale: i64,
    ) {
        let mut base = group.address.start.clone().plus(&index.start, -scale);
        let shift = Some(base.constant)
            .filter(|it| it.unsigned_abs() < DISPLACEMENT)
            .unwrap_or(0);
        base.constant -= shift;
        let (base, count) = (
            self.place(editor, &base),
            editor.constant(scale.ilog2().into(), Scalar::I64),
        );
        for &(member, distance) in &group.members {
            let scaled = editor
                .body
                .add_value(Op::Binary(Binary::Shl, wide, count), Scalar::I64);
            let address = editor
                .body
                .add_value(Op::Binary(Binary::Add, base, scaled), Scalar::I64);
            self.insert_before(editor, member, &[scaled, address]);
            readdress(editor, member, address, distance + shift as i32);
        }
    }

    /// Gives a group a pointer of its own.
    fn walk(&mut self, editor: &mut Editor, group: &Group) {
        let (pointer, next) = self.add_counter(editor, &group.address.start, &group.address.step);
        let latch = self.evolution.each.latch.expect("the loop has one");
        let position =
            editor.body.blocks[latch.from].insts.len() - editor.invoked(latch.from).iter().len();
        editor.body.blocks[latch.from].insts.insert(position, next);
        for &(member, distance) in &group.members {
            readdress(editor, member, pointer, distance);
        }
    }
}

fn readdress(editor: &mut Editor, access: Value, to: Value, by: i32) {
    if let Op::Load {
        address, offset, ..
    }
    | Op::Store {
        address, offset, ..
    } = &mut editor.body.values[access].op
    {
        (*address, *offset) = (to, by);
    }
}

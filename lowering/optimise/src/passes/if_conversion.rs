//! If-conversion: a branch that only chooses between a few cheap values becomes a `Select`.
//!
//! ```text
//! Before                            After
//! b0: Branch v0, b1, b2             b0: v3 = Add v1, 1
//! b1: v3 = Add v1, 1                    v4 = Select v0, v1, v2
//!     Store [v9], v1                    Store [v9], v4
//!     Jump b3(v3)                       v5 = Select v0, v3, v1
//! b2: Store [v9], v2                    Jump b3(v5)
//!     Jump b3(v1)
//! ```
//!
//! Such a branch often depends on data and cannot be predicted, as in a binary search, a heap or a merge.
//! If both sides load, or both store, one access does for the two.
//!
//! A `Select` must wait for its test, which a predicted branch does not. So a branch stays if the source
//! says which way it goes, or if a slow test would become part of what each trip of a loop waits for.

use std::mem;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Access, Binary, BlockId, Compare, Convert, Edge, Exit, Op, Scalar, Unary, Value};

use crate::analysis::Analyses;
use crate::analysis::recurrences::Recurrences;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::is_word;

/// How much a branch may cost once it is converted.
struct Limits {
    /// The instructions that are made unconditional.
    work: u32,
    /// The `Select`s.
    choices: usize,
    /// The cycles that are added to a chain of dependencies which runs round a loop.
    delay: u32,
}

/// For a test that may well go either way.
const EVEN: Limits = Limits {
    work: 6,
    choices: 4,
    delay: 16,
};
/// For a test of equality, which mostly goes one way.
const LOPSIDED: Limits = Limits {
    work: 4,
    choices: 2,
    delay: 3,
};
/// The most instructions in a side that is looked at.
const INSTS: usize = 10;

/// One of the two paths from a branch to the block where they meet.
struct Side {
    /// The block on the way, which nothing else enters.
    arm: Option<BlockId>,
    work: u32,
    /// The arm's only load or store, whose value no other of its instructions uses.
    access: Option<Value>,
    edge: Edge,
    /// The arm's instructions that the other arm has too, each with its twin there.
    twins: Vec<(Value, Value)>,
    /// What those cost on both sides.
    saved: u32,
}

impl Side {
    /// The value that stands for one of this side's once both sides run.
    fn shared(&self, value: Value) -> Value {
        let twin = self.twins.iter().find(|it| it.0 == value);
        twin.map_or(value, |it| it.1)
    }
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let (mut recurrences, mut is_changed) = (None, false);
    for rank in 0..analyses.cfg().order().len() {
        let (cfg, block) = (analyses.cfg(), analyses.cfg().order()[rank]);
        let Exit::Branch(test) = editor.body.blocks[block].exit else {
            continue;
        };
        let [taken, mut other] =
            [0, 1].map(|index| side(editor, cfg, &editor.body.blocks[block].edges[index]));
        if taken.edge.to != other.edge.to {
            continue;
        }
        find_twins(editor, &taken, &mut other);
        let Some(choices) = choices(editor, &taken, &other) else {
            continue;
        };
        let limits = match is_lopsided(editor, test) {
            true => LOPSIDED,
            false => EVEN,
        };
        if taken.work + other.work > limits.work + other.saved || choices.len() > limits.choices {
            continue;
        }
        let chains = recurrences.get_or_insert_with(|| Recurrences::of(editor, analyses));
        let is_worthwhile = |&(a, b): &(Value, Value)| match editor.ty(a) {
            Scalar::F32 | Scalar::F64 => {
                is_extreme(editor, test, a, b)
                    || !chains.carries(block, a) && !chains.carries(block, b)
            }
            ty => is_word(ty) && chains.delay(block, test, [a, b]) <= limits.delay,
        };
        if is_word(editor.ty(test)) && choices.iter().all(is_worthwhile) {
            convert(editor, block, test, taken, &other);
            is_changed = true;
        }
    }
    is_changed
}

fn side(editor: &Editor, cfg: &Cfg, edge: &Edge) -> Side {
    let block = &editor.body.blocks[edge.to];
    let is_arm = cfg.sole_predecessor(edge.to).is_some()
        && block.exit == Exit::Jump
        && block.parameters.is_empty()
        && !block.is_cold
        && !block.is_unlikely
        && block.insts.len() <= INSTS;
    let arm = || {
        let (mut work, mut access) = (0, None);
        for &value in &block.insts {
            let mut needs_access = false;
            (editor.body).operands(value, |it| needs_access |= Some(it) == access);
            match place(editor, value) {
                _ if needs_access => return None,
                Some(_) if access.is_none() => access = Some(value),
                _ => work += cost(editor, value)?,
            }
        }
        Some(Side {
            arm: Some(edge.to),
            work,
            access,
            edge: block.edges[0].clone(),
            twins: Vec::new(),
            saved: 0,
        })
    };
    is_arm.then(arm).flatten().unwrap_or_else(|| Side {
        arm: None,
        work: 0,
        access: None,
        edge: edge.clone(),
        twins: Vec::new(),
        saved: 0,
    })
}

/// Finds what the second side computes as the first does. That runs either way, and so costs nothing.
fn find_twins(editor: &Editor, taken: &Side, other: &mut Side) {
    let (Some(first), Some(second)) = (taken.arm, other.arm) else {
        return;
    };
    for &value in &editor.body.blocks[second].insts {
        let mut op = editor.op(value);
        op.operands_mut(|it| *it = other.shared(*it));
        let is_twin = |&&it: &&Value| editor.op(it) == op && editor.ty(it) == editor.ty(value);
        if let Some(cost) = cost(editor, value)
            && let Some(&twin) = editor.body.blocks[first].insts.iter().find(is_twin)
        {
            other.twins.push((value, twin));
            other.saved += 2 * cost;
        }
    }
    for index in 0..other.edge.arguments.len() {
        other.edge.arguments[index] = other.shared(other.edge.arguments[index]);
    }
}

/// The address and the offset of a plain load or store.
fn place(editor: &Editor, value: Value) -> Option<(Value, i32)> {
    match editor.op(value) {
        Op::Load {
            address,
            offset,
            access: Access::Plain,
        }
        | Op::Store {
            address,
            offset,
            access: Access::Plain,
            ..
        } => Some((address, offset)),
        _ => None,
    }
}

/// The pairs of values between which the branch chooses, if its sides can be made one.
fn choices(editor: &Editor, taken: &Side, other: &Side) -> Option<Vec<(Value, Value)>> {
    let mut choices = Vec::new();
    for (&a, &b) in taken.edge.arguments.iter().zip(&other.edge.arguments) {
        match (Some(a) == taken.access, Some(b) == other.access) {
            (false, false) => choices.extend((a != b).then_some((a, b))),
            (true, true) => {}
            _ => return None,
        }
    }
    let (Some(a), Some(b)) = (taken.access, other.access) else {
        return (taken.access == other.access).then_some(choices);
    };
    match (editor.op(a), editor.op(b)) {
        (Op::Load { .. }, Op::Load { .. }) if editor.ty(a) == editor.ty(b) => {}
        (Op::Store { value: x, .. }, Op::Store { value: y, .. })
            if editor.ty(x) == editor.ty(y) =>
        {
            choices.extend((x != other.shared(y)).then_some((x, y)));
        }
        _ => return None,
    }
    let [x, y] = [place(editor, a)?, place(editor, b)?];
    let y = (other.shared(y.0), y.1);
    // A slot whose address is chosen could no longer become values.
    let is_slot = |address| matches!(editor.op(address), Op::Slot(..));
    choices.extend((x != y).then_some((x.0, y.0)));
    (x == y || !is_slot(x.0) && !is_slot(y.0)).then_some(choices)
}

fn convert(editor: &mut Editor, block: BlockId, test: Value, mut taken: Side, other: &Side) {
    for side in [&taken, other] {
        let insts = side
            .arm
            .map(|arm| mem::take(&mut editor.body.blocks[arm].insts));
        let pure = insts
            .into_iter()
            .flatten()
            .filter(|&it| Some(it) != side.access);
        editor.body.blocks[block].insts.extend(pure);
    }
    let site = editor.body.blocks[block].exit_site;
    let at = Cursor { block, site };
    for &(own, twin) in &other.twins {
        let promises = editor.body.values[own].promises;
        let kept = &mut editor.body.values[twin].promises;
        *kept = kept.common(promises);
    }
    let choose = |editor: &mut Editor, a: Value, b: Value| match a == other.shared(b) {
        true => a,
        false => editor.emit(at, Op::Select(test, a, b), editor.ty(a)),
    };
    let mut loaded = None;
    if let (Some(a), Some(b)) = (taken.access, other.access) {
        let [x, y] = [a, b].map(|it| place(editor, it).expect("it is an access"));
        let offset = if x.1 == y.1 { x.1 } else { 0 };
        let [x, y] = [x, y].map(|(address, own)| match own == offset {
            true => address,
            false => {
                let own = editor.constant(i64::from(own) as u64, Scalar::I64);
                editor.emit(at, Op::Binary(Binary::Add, address, own), Scalar::I64)
            }
        });
        let (address, access) = (choose(editor, x, y), Access::Plain);
        let mut inst = editor.body.values[a];
        inst.promises = inst.promises.common(editor.body.values[b].promises);
        inst.op = match (inst.op, editor.op(b)) {
            (Op::Store { value: x, .. }, Op::Store { value: y, .. }) => Op::Store {
                address,
                offset,
                value: choose(editor, x, y),
                access,
            },
            _ => Op::Load {
                address,
                offset,
                access,
            },
        };
        loaded = Some(editor.body.append(block, inst));
    }
    for (a, &b) in taken.edge.arguments.iter_mut().zip(&other.edge.arguments) {
        *a = match loaded {
            Some(loaded) if Some(*a) == taken.access => loaded,
            _ => choose(editor, *a, b),
        };
    }
    editor.jump(block, taken.edge);
}

/// What it costs to run an instruction needlessly, unless it is slow or may trap.
fn cost(editor: &Editor, value: Value) -> Option<u32> {
    use Binary::{Add, And, FAdd, FMul, FSub, Mul, Or, SDiv, SShr, Shl, Sub, UDiv, UShr, Xor};
    let is_number = |ty| is_word(ty) || matches!(ty, Scalar::F32 | Scalar::F64);
    let is_small_power = |it| {
        editor
            .bits(it)
            .is_some_and(|it| it.is_power_of_two() && it < 128)
    };
    let cost = match editor.op(value) {
        Op::Binary(Add | Sub | And | Or | Xor | Shl | UShr | SShr, ..) => 1,
        Op::Binary(Binary::RotateLeft | Binary::RotateRight, ..) => 1,
        Op::Binary(Mul | FAdd | FSub | FMul, ..) => 2,
        Op::Binary(SDiv | UDiv, _, divisor) if is_small_power(divisor) => 3,
        Op::Convert(Convert::ZeroExtend | Convert::SignExtend | Convert::Truncate, _) => 1,
        Op::Compare(_, a, _) if is_number(editor.ty(a)) => 1,
        Op::Unary(Unary::Sqrt, _) => return None,
        Op::Unary(..) | Op::Select(..) => 1,
        _ => return None,
    };
    is_number(editor.ty(value)).then_some(cost)
}

/// Whether a test is for one value among many. That of a single bit or of a flag is not.
fn is_lopsided(editor: &Editor, test: Value) -> bool {
    let is_bit = |value: Value| match editor.op(value) {
        Op::Binary(Binary::And, _, mask) => editor.bits(mask).is_none_or(u64::is_power_of_two),
        Op::Binary(Binary::SRem | Binary::URem, _, divisor) => editor.bits(divisor) == Some(2),
        _ => false,
    };
    match editor.op(test) {
        Op::Compare(Compare::Eq | Compare::Ne, a, _) => !is_bit(a),
        Op::Compare(op, ..) => matches!(op, Compare::FEq | Compare::FNe | Compare::FUnordered),
        _ => editor.ty(test) != Scalar::I8 && !is_bit(test),
    }
}

/// Whether a choice between floats is their minimum or maximum, which takes one instruction.
fn is_extreme(editor: &Editor, test: Value, a: Value, b: Value) -> bool {
    matches!(editor.op(test), Op::Compare(Compare::FLt, x, y) if [(x, y), (y, x)].contains(&(a, b)))
}

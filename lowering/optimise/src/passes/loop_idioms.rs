//! Loop idioms: has the C library fill or copy what a counted loop would, element by element.
//!
//! ```text
//! Before                            After
//! for (i = 0; i < n; i++)           if (n >= 12 && !(q < p && p < q + n)) memmove(p, q, 4 * n);
//!     p[i] = q[i];                  else the loop as it was
//! ```

use cxxlift_ir::{Access, Binary, Call, Compare, Convert, Op, Scalar, Throws, Value};

use crate::analysis::Analyses;
use crate::analysis::evolution::Evolution;
use crate::analysis::sums::Affine;
use crate::editor::{Editor, is_pure};
use crate::transform::fold::evaluate::mask;
use crate::transform::strip_mining::StripMining;
use crate::transform::versioning::Versioning;

const SIZE: u32 = 24;
/// The fewest elements for which a call is faster than the loop.
const ELEMENTS: u64 = 12;
/// A loop that is known to store no more bytes than this is left to be vectorised.
const FEW_BYTES: u64 = 256;

/// What a loop stores.
enum Source {
    /// An integer whose low byte is in every byte.
    Byte(Value),
    Memory(Affine),
}

/// Tells whether anything changed.
pub(crate) fn run(
    editor: &mut Editor,
    analyses: &mut Analyses,
    versioning: &mut Versioning,
) -> bool {
    let Some(routines) = editor.info.memory_routines else {
        return false;
    };
    versioning.each_loop(
        editor,
        analyses,
        SIZE,
        |editor, versioning, mut evolution| {
            let (to, size, source) = recognise(editor, &mut evolution)?;
            let mut mining = StripMining::new(editor, evolution, ELEMENTS)?;
            let is_long = (mining.trips.estimate()).is_none_or(|it| it > FEW_BYTES / size as u64);
            (is_long && mining.may_run_all() && mining.carried.is_empty()).then_some(())?;
            let (at, is_forward) = (mining.before, to.step.constant > 0);
            let bytes = editor.emit_with(at, Binary::Mul, mining.count, size);
            let mut lowest = |editor: &mut Editor, address: &Affine| match is_forward {
                true => (mining.evolution).place_sum(editor, at, &address.start, Scalar::I64),
                false => mining.last_value(editor, at, address, Scalar::I64),
            };
            let to = lowest(editor, &to);
            let (callee, second) = match source {
                Source::Byte(byte) => {
                    let byte = mining.evolution.place(editor, at, byte);
                    (
                        routines.fill,
                        editor.emit(at, Op::Convert(Convert::ZeroExtend, byte), Scalar::I64),
                    )
                }
                Source::Memory(from) => {
                    // The loop must not read what it has written.
                    let from = lowest(editor, &from);
                    let (behind, ahead) = if is_forward { (from, to) } else { (to, from) };
                    let lead = editor.emit(at, Op::Binary(Binary::Sub, ahead, behind), Scalar::I64);
                    mining.require(editor, Compare::ULe, bytes, lead);
                    (routines.copy, from)
                }
            };
            let call = Call {
                callee: editor.floating(Op::Symbol(callee, 0), Scalar::I64),
                signature: routines.signature,
                arguments: [to, second, bytes].into_iter().collect(),
                results: Default::default(),
                throws: Throws::Never,
                is_opaque: true,
                is_tail: false,
                method: None,
            };
            let call = editor.body.calls.push(call);
            editor.emit_effect(mining.next, Op::Call(call));
            mining.done = mining.count;
            mining.finish(editor, versioning);
            Some(StripMining::SIZE)
        },
    )
}

/// The address and the size of a loop's only store, and what it stores, if the loop does nothing else.
fn recognise(editor: &mut Editor, evolution: &mut Evolution) -> Option<(Affine, i64, Source)> {
    let &[block] = &evolution.each.blocks[..] else {
        return None;
    };
    let insts = editor.body.blocks[block].insts.iter().copied();
    let accesses: Vec<Value> = insts.filter(|&it| !is_pure(editor.op(it))).collect();
    let (&store, loads) = accesses.split_last()?;
    let Op::Store {
        value,
        access: Access::Plain,
        ..
    } = editor.op(store)
    else {
        return None;
    };
    let (to, ty) = (evolution.address(editor, store)?, editor.ty(value));
    let (step, size) = (to.step.as_number()?, i64::from(editor.size(value)));
    // Not all the bytes of an `F80` are stored.
    (step.unsigned_abs() == size as u64 && ty != Scalar::F80).then_some(())?;
    let source = match (loads, editor.op(value)) {
        ([], Op::Const(bits))
            if bits == 0 || size <= 8 && bits == u64::from_le_bytes([bits as u8; 8]) & mask(ty) =>
        {
            Source::Byte(editor.constant(bits & 0xff, Scalar::I8))
        }
        ([], _) if ty == Scalar::I8 && evolution.is_invariant(editor, value) => Source::Byte(value),
        (
            &[load],
            Op::Load {
                access: Access::Plain,
                ..
            },
        ) if load == value => Source::Memory(
            (evolution.address(editor, load)).filter(|it| it.step.as_number() == Some(step))?,
        ),
        _ => return None,
    };
    Some((to, size, source))
}

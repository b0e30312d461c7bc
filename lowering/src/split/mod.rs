//! Turns the actor of a coroutine into a state machine.
//!
//! ```text
//! before      ...; is_destroyed = Suspend(point, next); branch is_destroyed, destroyed, resumed
//! after       ...; return next
//! entry       switch frame.point: point -> resumed
//! ```
//!
//! A copy whose entry leads to `destroyed` instead destroys the coroutine (`entries`).
//!
//! Cleanups are elaborated by then, so each `destroyed` edge already leads through the right ones.
//! What must outlive a return moves to the coroutine's frame (`residents`).

mod bindings;
mod entries;
mod residents;

use cxxlift_abi::{Align, Bytes, Error, Result};
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, BlockId, Body, Case, Edge, EntityRef, Exit, Op, Recorded, Scalar, SlotId, Values,
};

pub(crate) use self::entries::drop_results;

/// Offsets within a frame must fit an `i32`.
const FRAME_LIMIT: Bytes = Bytes::new(0x7000_0000);

pub(crate) struct Machine {
    pub frame_size: Bytes,
    /// Whether the actor can return another coroutine to resume.
    pub transfers: bool,
    /// The body that destroys the coroutine.
    pub destroy: Body,
}

/// The case of the entry's switch that resumes from a point. The next one destroys the coroutine there.
fn resuming(point: u32) -> u32 {
    2 * point
}

/// Makes room at the end of a frame. A frame is aligned as `operator new` aligns it, so something
/// stricter is at the first suitable address from the returned offset on.
pub(crate) fn place(end: &mut Bytes, size: Bytes, align: Align) -> Result<Bytes> {
    let start = end.align_to(align.min(Align::SIXTEEN));
    *end = start + size + (align.max(Align::SIXTEEN).bytes() - Align::SIXTEEN.bytes());
    if *end > FRAME_LIMIT {
        return Err(Error::new(format!(
            "the coroutine's frame is too large: it needs at least {end} bytes, and the limit is {FRAME_LIMIT}"
        )));
    }
    Ok(start)
}

/// The frame's point is at offset `point`, and its fixed part has `fixed_size` bytes. The `anchor`
/// holds the frame's address for a debugger, and so stays on the stack, as does the `started` flag. From the
/// `final_points` the coroutine can only be destroyed.
pub(crate) fn split(
    body: &mut Body,
    point: Bytes,
    fixed_size: Bytes,
    anchor: Option<SlotId>,
    started: Option<SlotId>,
    final_points: &[u32],
) -> Result<Machine> {
    let mut cfg = Cfg::default();
    cfg.compute(body);
    let null = body.add_value(Op::Const(0), Scalar::I64);
    let mut suspends = vec![false; body.scopes.len()];
    let mut targets: Vec<(u32, Edge)> = Vec::new();
    let (mut transfers, mut start) = (false, None);
    for &id in cfg.order() {
        let last = body.blocks[id].insts.last().map(|&last| body.values[last]);
        let block = &mut body.blocks[id];
        if let Exit::Return(values) = &mut block.exit {
            values.push(null);
        } else if let Some((Op::Recorded(Recorded::Suspend { point, next }), site)) =
            last.map(|inst| (inst.op, inst.site))
        {
            block.insts.pop();
            targets.extend(
                [resuming(point) + 1, resuming(point)]
                    .into_iter()
                    .zip(block.edges.drain(..)),
            );
            block.exit = Exit::Return(Values::from_slice(&[next]));
            suspends[site.scope.index()] = true;
            transfers |= body.op(next) != Op::Const(0);
            start = start.or((point == 0).then_some(id));
        }
    }
    let Some(start) = start else {
        return Err(Error::new("an actor must call `begin_coroutine_body`"));
    };
    for scope in body.scopes.keys().rev() {
        suspends[body.scopes[scope].parent.index()] |= suspends[scope.index()];
    }
    dispatch(body, start, point, targets);

    let frame_size = residents::move_to_frame(body, &suspends, fixed_size, anchor, started)?;
    for inst in body.values.values_mut() {
        if inst.op == Op::Recorded(Recorded::FrameSize) {
            inst.op = Op::Const(frame_size.get());
        }
    }
    Ok(Machine {
        frame_size,
        transfers,
        destroy: entries::separate(body, start, final_points),
    })
}

/// Ends the block before the first suspension with the switch. The code up to there only finds the
/// frame's members, and runs each time that the actor does.
fn dispatch(body: &mut Body, block: BlockId, point: Bytes, mut targets: Vec<(u32, Edge)>) {
    let (address, offset) = (
        body.blocks[BlockId::ENTRY].parameters[0],
        point.get() as i32,
    );
    let access = Access::Plain;
    let number = body.add_value(
        Op::Load {
            address,
            offset,
            access,
        },
        Scalar::I32,
    );
    body.blocks[block].insts.push(number);
    targets.sort_by_key(|target| target.0);
    let cases = (1..).zip(&targets).map(|(edge, target)| Case {
        low: target.0.into(),
        high: target.0.into(),
        edge,
    });
    let (exit, never) = (Exit::Switch(number, cases.collect()), body.add_block());
    let edges = targets.into_iter().map(|target| target.1);
    body.set_exit(block, exit, std::iter::once(never.into()).chain(edges));
}

//! ThreadSanitizer: tells the runtime of each access, and of entering and leaving each function.
//!
//! ```text
//! __tsan_func_entry(return address)
//! __tsan_read4(p); Load I32 [p]
//! __tsan_func_exit(), also if an exception passes
//! ```
//!
//! The builder has already turned atomic operations into calls, so an access that is still marked as
//! atomic is one that it has told the runtime of. A slot that is not exposed is only this thread's.

use cxxlift_abi::Checks;
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, BlockId, Body, Catches, Clause, Edge, EntityRef, Exit, Hook, Moment, Op, Program,
    Scalar, Throws, Value,
};
use rustc_hash::FxHashSet;

use super::accesses::{self, Direction, Touch, touches};
use super::globals::define_calls;
use super::runtime::{self, RACE_CHECK, Runtime};
use super::splicer::Splicer;
use crate::editor::Editor;

const EXIT: &str = "__tsan_func_exit";

pub(super) fn start_runtime(program: &mut Program, runtime: &Runtime) {
    let function = define_calls(
        program,
        runtime,
        "tsan.module_ctor",
        &[("__tsan_init", &[])],
    );
    let (moment, priority) = (Moment::Start, Some(0));
    program.hooks.push(Hook {
        function,
        moment,
        priority,
    });
}

pub(super) fn instrument(editor: &mut Editor, cfg: &Cfg, runtime: &Runtime, checks: Checks) {
    let (body, info) = (&mut *editor.body, editor.info);
    let is_exposed = accesses::exposed_slots(body, cfg, info.program);
    let is_shared = |body: &Body, touch: &Touch| {
        let is_exempt = matches!(body.op(touch.address), Op::Symbol(id, _)
            if info.constant_data(id).is_some() || info.symbol(id).traits.unchecked.has(Checks::THREAD));
        checks.has(Checks::THREAD)
            && matches!(touch.access, Access::Plain | Access::Volatile)
            && touch.slot(body).is_none_or(|slot| is_exposed[slot.index()])
            && !is_exempt
    };
    let shared = cfg
        .order()
        .iter()
        .map(|&id| shared_touches(body, info.program, id, is_shared));
    let shared: Vec<Vec<(Value, Touch)>> = shared.collect();
    if body.calls.is_empty() && shared.iter().all(Vec::is_empty) {
        return;
    }

    let mut code = Splicer::new(body, runtime);
    let mut pad = None;
    for (&id, mut shared) in cfg.order().iter().zip(shared) {
        let mut original = code.open(id);
        if id == BlockId::ENTRY {
            let caller = code.emit(Op::ReturnAddress, Scalar::I64);
            code.call("__tsan_func_entry", &[caller]);
        }
        let mut invoked = None;
        // The code at a pad goes on unwinding if it has no handler for the exception.
        if let Exit::Invoke(catches) = &mut original.exit {
            catches.has_cleanup |= !catches.clauses.contains(&Clause::Any);
            invoked = original.insts.last().copied();
        }
        for inst in std::mem::take(&mut original.insts) {
            code.site = code.body.values[inst].site;
            while let Some((_, touch)) = shared.pop_if(|it| it.0 == inst) {
                let (name, takes_size) =
                    runtime::for_size(&RACE_CHECK[touch.direction as usize], touch.size);
                let arguments = [
                    code.plus(touch.address, touch.offset.into()),
                    code.word(touch.size),
                ];
                code.call(name, &arguments[..1 + usize::from(takes_size)]);
            }
            let propagates = matches!(code.body.op(inst), Op::Call(call) if code.body.calls[call].throws == Throws::Propagates);
            if code.is_tail_call(inst) {
                code.call(EXIT, &[]);
            }
            code.keep(inst);
            if propagates && invoked != Some(inst) && !code.is_tail_call(inst) {
                unwind_through(&mut code, &mut pad);
            }
        }
        code.close(original);
    }
    code.before_exits(|code| code.call(EXIT, &[]));
}

/// The accesses of a block that the runtime is to hear of, last first. A read is left out if the same
/// bytes are written before anything could synchronise, since whatever races with it races with that.
fn shared_touches(
    body: &Body,
    program: &Program,
    block: BlockId,
    is_shared: impl Fn(&Body, &Touch) -> bool,
) -> Vec<(Value, Touch)> {
    let (mut shared, mut written) = (Vec::new(), FxHashSet::default());
    for &inst in body.blocks[block].insts.iter().rev() {
        if matches!(body.op(inst), Op::Call(_)) && !written.is_empty() {
            written = FxHashSet::default();
        }
        for touch in touches(body, program, inst).into_iter().rev() {
            let bytes = (touch.address, touch.offset, touch.size);
            let is_news = match touch.direction {
                Direction::Read => !written.contains(&bytes),
                Direction::Write => true,
            };
            if is_news && is_shared(body, &touch) {
                written.extend((touch.direction == Direction::Write).then_some(bytes));
                shared.push((inst, touch));
            }
        }
    }
    shared
}

/// Gives the call that has just been appended an unwind edge, to a pad that only resumes.
fn unwind_through(code: &mut Splicer, pad: &mut Option<BlockId>) {
    let to = *pad.get_or_insert_with(|| {
        let pad = code.cold_block();
        let [exception, selector] = [(); 2].map(|()| code.body.add_parameter(pad, Scalar::I64));
        code.body
            .set_exit(pad, Exit::Resume(exception, selector), []);
        pad
    });
    let arguments = [Op::Exception, Op::Selector].map(|op| code.body.add_value(op, Scalar::I64));
    let (next, arguments) = (code.new_block(), arguments.into_iter().collect());
    let catches = Catches {
        has_cleanup: true,
        ..Catches::default()
    };
    code.end(
        Exit::Invoke(Box::new(catches)),
        [next.into(), Edge { to, arguments }],
    );
    code.block = next;
}

//! What a call does to memory: as declared, as the C library does it, or as its callee's body shows.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Call, Exit, Kinds, Op, Parameter, Throws, Value};

use crate::analysis::alias::{Effect, Footprint};
use crate::analysis::library::Routine;
use crate::analysis::loops::has_cycle;
use crate::analysis::objects::{Object, Objects};
use crate::editor::Editor;

/// A set of a call's arguments, by position. The last bit stands for all the later ones too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Arguments(u32);

impl Arguments {
    const NONE: Self = Self(0);
    const ALL: Self = Self(u32::MAX);

    pub fn has(self, position: usize) -> bool {
        self.0 >> position.min(31) & 1 != 0
    }

    fn add(&mut self, position: usize) {
        self.0 |= 1 << position.min(31);
    }
}

/// The memory that a call may read, or that it may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reach {
    /// The objects that these point into.
    pub arguments: Arguments,
    /// Whether there is also all that has escaped.
    pub is_shared: bool,
    pub kinds: Kinds,
}

impl Reach {
    pub const NOTHING: Self = Self {
        arguments: Arguments::NONE,
        is_shared: false,
        kinds: Kinds::NONE,
    };
    const EVERYTHING: Self = Self {
        arguments: Arguments::ALL,
        is_shared: true,
        kinds: Kinds::ALL,
    };

    /// What the arguments with these bits point into.
    const fn through(bits: u32) -> Self {
        Self {
            arguments: Arguments(bits),
            is_shared: false,
            kinds: Kinds::ALL,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Effects {
    pub reads: Reach,
    pub writes: Reach,
    /// The arguments that may be kept, returned or turned into numbers.
    pub captures: Arguments,
    /// The arguments whose objects are still there when the call returns, whatever else it frees.
    pub spares: Arguments,
    /// Whether the call is sure to end, and does nothing that is not said here but perhaps throw.
    pub is_total: bool,
    /// Whether the result is null or the only address of a new object.
    pub allocates: bool,
    /// Whether the result is null or in the object of the first argument, which is not captured by that.
    pub returns_first: bool,
}

impl Effects {
    const NONE: Self = Self {
        reads: Reach::NOTHING,
        writes: Reach::NOTHING,
        captures: Arguments::NONE,
        spares: Arguments::NONE,
        is_total: true,
        allocates: false,
        returns_first: false,
    };
    const UNKNOWN: Self = Self {
        reads: Reach::EVERYTHING,
        writes: Reach::EVERYTHING,
        captures: Arguments::ALL,
        is_total: false,
        ..Self::NONE
    };

    /// Whether the call only computes its results, so that it can be merged with another or dropped.
    pub fn is_pure(self) -> bool {
        self.is_total && self.writes == Reach::NOTHING && !self.allocates
    }

    /// Whether the call may end the life of an object that its caller can reach.
    pub fn may_free(self) -> bool {
        self.writes.is_shared
    }

    fn of_routine(routine: Routine, call: &Call) -> Option<Self> {
        let (first, second, both) = (Reach::through(1), Reach::through(2), Reach::through(3));
        let returning_first = Self {
            returns_first: true,
            ..Self::NONE
        };
        Some(match (routine, call.arguments.len()) {
            (Routine::Copy | Routine::Move, 3) => Self {
                reads: second,
                writes: first,
                ..returning_first
            },
            (Routine::Fill, 3) => Self {
                writes: first,
                ..returning_first
            },
            (Routine::Length, 1) => Self {
                reads: first,
                ..Self::NONE
            },
            (Routine::Compare, 3) => Self {
                reads: both,
                ..Self::NONE
            },
            (Routine::Search, 2 | 3) => Self {
                reads: both,
                ..returning_first
            },
            // A program may have an allocator of its own, which does anything else.
            (Routine::Allocate | Routine::New, _) => Self {
                allocates: true,
                ..Self::UNKNOWN
            },
            (Routine::Free, 1 | 2) => Self {
                captures: Arguments::NONE,
                ..Self::UNKNOWN
            },
            _ => return None,
        })
    }
}

impl Editor<'_> {
    pub fn effects(&self, call: &Call) -> Effects {
        let (body, info) = (&*self.body, self.info);
        let mut effects = Effects::UNKNOWN;
        let callee = info.callee(body, call);
        let callee = callee.filter(|_| info.options.assumptions.distinct_objects());
        let Some(callee) = callee else {
            if !info.may_write(body, call) {
                effects.writes = Reach::NOTHING;
            }
            return effects;
        };
        let routine = info.routine(body, call);
        if let Some(known) = routine.and_then(|routine| Effects::of_routine(routine, call)) {
            return known;
        }
        if let Some(summary) = info.binding_summary(callee) {
            let inferred = summary.effects.filter(|it| it.0 == call.signature);
            match inferred {
                Some((_, inferred)) => effects = inferred,
                None if !summary.may_write => effects.writes = Reach::NOTHING,
                None => {}
            }
            // The linker may take a copy that still makes the reads which ours has lost.
            if info.has_other_copies(callee) {
                effects.reads = Reach::EVERYTHING;
            }
        }
        let traits = &info.symbol(callee).traits;
        if traits.only_reads && !call.results.is_empty() && !traits.never_returns {
            (effects.writes, effects.is_total, effects.allocates) = (Reach::NOTHING, true, false);
            // What it would capture, it may have been found to read only as shared memory.
            effects.reads.arguments.0 |= effects.captures.0;
            if traits.ignores_memory {
                effects.reads = Reach::NOTHING;
            }
            if call.results.iter().map(|&it| self.size(it)).sum::<u32>() < 8 {
                effects.captures = Arguments::NONE;
            }
        } else {
            effects.allocates |= traits.allocates;
        }
        // What a function computes may also depend on the floating-point environment.
        effects.is_total &= !call.is_tail && !body.accesses_float_environment;
        effects
    }

    /// Whether the instruction after this one is sure to be reached.
    pub fn goes_on(&self, inst: Value) -> bool {
        match self.op(inst) {
            Op::Call(call) => {
                let call = &self.body.calls[call];
                call.throws == Throws::Never
                    && (self.effects(call).is_total || self.has_only_errno(call))
            }
            Op::Check(..) => false,
            _ => true,
        }
    }

    fn has_only_errno(&self, call: &Call) -> bool {
        self.info.options.assumptions.distinct_objects() && self.is_mathematical(call)
    }
}

/// The effects of a call of the function, as its body shows them.
pub(crate) fn infer(editor: &Editor, cfg: &Cfg, objects: &Objects) -> Option<Effects> {
    if !objects.is_known() || editor.info.symbol(editor.function).traits.is_unoptimised {
        return None;
    }
    let body = &*editor.body;
    let signature = &editor.info.program.signatures[body.signature];
    let parameters = &body.blocks[BlockId::ENTRY].parameters;
    let position = |object| match object {
        Object::Own(value) | Object::Argument(value) => {
            parameters.iter().take(64).position(|&it| it == value)
        }
        _ => None,
    };
    let is_copied =
        |position: usize| matches!(signature.parameters[position], Parameter::Memory { .. });
    let add = |reach: &mut Reach, footprint: Footprint| {
        match (footprint.object, position(footprint.object)) {
            (Object::Slot(_), _) => return,
            (_, Some(position)) if is_copied(position) => return,
            (_, Some(position)) => reach.arguments.add(position),
            (_, None) => reach.is_shared = true,
        }
        reach.kinds = reach.kinds | footprint.tag.kinds;
    };
    let mut effects = Effects::NONE;
    (effects.is_total, effects.spares) = (!has_cycle(cfg), Arguments(u32::MAX >> 1));
    let mut gives_new_objects = signature.results.len() == 1;
    for &id in cfg.order() {
        let block = &body.blocks[id];
        for &value in &block.insts {
            objects.reads(editor, value, |it| add(&mut effects.reads, it));
            objects.writes(editor, value, |it| add(&mut effects.writes, it));
            effects.is_total &= editor.goes_on(value);
            // Callers rely on an argument that is not captured to be there after the call.
            if let Some(call) = editor.call(value)
                && editor.info.routine(body, call) == Some(Routine::Free)
                && let Some(freed) = call
                    .arguments
                    .first()
                    .and_then(|&it| position(objects.of(editor, it)))
            {
                effects.captures.add(freed);
            }
        }
        effects.is_total &= !matches!(
            block.exit,
            Exit::Resume(..) | Exit::Terminate(_) | Exit::Trap
        );
        if let Exit::Return(values) = &block.exit {
            // An object that is written after the last call has outlived it.
            let mut written = Arguments::NONE;
            let last = block.insts.iter().rev().take_while(|&&it| {
                !matches!(editor.effect(it), Effect::Anything) && editor.call(it).is_none()
            });
            for &value in last {
                if let Op::Store { address, .. } = editor.op(value) {
                    position(objects.of(editor, address))
                        .into_iter()
                        .for_each(|it| written.add(it));
                }
            }
            effects.spares.0 &= written.0;
            for object in values.iter().map(|&value| objects.of(editor, value)) {
                let is_new = matches!(object, Object::Own(value) if editor.op(value) == Op::Result);
                gives_new_objects &= object == Object::Null || is_new && !objects.escapes(object);
                position(object)
                    .into_iter()
                    .for_each(|it| effects.captures.add(it));
            }
        }
    }
    effects.allocates = gives_new_objects && effects.writes.is_shared;
    for (position, &parameter) in parameters.iter().enumerate() {
        if is_copied(position) {
            effects.reads.arguments.add(position);
            effects.reads.kinds = Kinds::ALL;
        } else if position >= 31 || objects.escapes(objects.of(editor, parameter)) {
            effects.captures.add(position);
        }
    }
    Some(effects).filter(|_| !signature.is_variadic && parameters.len() < 32)
}

//! Landing pads. Each takes an exception and its selector.
//!
//! ```text
//! pad of a cleanup      run it, where a second exception terminates; jump to the pad of the rest
//! pad of a try block    for each handler: if selector == its own: jump to it
//!                       jump to the pad of the rest
//! pad of nothing        resume
//! ```
//!
//! An exception that is bound to end in `std::terminate` gets no pad. The standard leaves it open
//! whether the stack is unwound then, and a debugger is better served if it is not.

use std::rc::Rc;

use cxxlift_abi::Result;
use cxxlift_ir::{
    BlockId, CallId, Catches, Clause, Compare, Edge, Exit, Op, Scalar, Throws, Value, Values,
};

use super::edges::Tail;
use super::recording::When;
use super::states::{Link, State};
use super::{Action, Elaborator};

/// What happens to an exception in some state.
#[derive(Clone)]
pub(super) enum Unwinding {
    Direct(Throws),
    Pad(BlockId, Rc<Catches>),
}

impl Elaborator<'_> {
    /// Gives the call at the end of a block its unwind edge. Gives the block that follows the call.
    pub(super) fn protect(
        &mut self,
        call: CallId,
        block: BlockId,
        state: State,
    ) -> Result<BlockId> {
        if self.body.calls[call].throws != Throws::Propagates {
            return Ok(block);
        }
        match self.unwinding(state)? {
            Unwinding::Direct(throws) => {
                self.body.calls[call].throws = throws;
                Ok(block)
            }
            Unwinding::Pad(to, catches) => {
                let arguments =
                    [Op::Exception, Op::Selector].map(|op| self.body.add_value(op, Scalar::I64));
                let (after, arguments) = (self.body.add_block(), Values::from_slice(&arguments));
                let exit = Exit::Invoke(Box::new(Catches::clone(&catches)));
                self.body
                    .set_exit(block, exit, [after.into(), Edge { to, arguments }]);
                Ok(after)
            }
        }
    }

    fn unwinding(&mut self, mut state: State) -> Result<Unwinding> {
        let mut missing: Vec<(State, Link, State)> = Vec::new();
        let mut unwinding = loop {
            if let Some(known) = self.pads.get(&state) {
                break known.clone();
            }
            let Some((link, rest)) = self.states.pop(state) else {
                let terminates = state == State::TERMINATING;
                break Unwinding::Direct(if terminates {
                    Throws::Terminates
                } else {
                    Throws::Propagates
                });
            };
            missing.push((state, link, rest));
            match &self.entry_of(link).action {
                Action::Terminate => break Unwinding::Direct(Throws::Terminates),
                Action::Try(handlers)
                    if handlers.iter().any(|handler| handler.0 == Clause::Any) =>
                {
                    break Unwinding::Direct(Throws::Propagates);
                }
                _ => state = rest,
            }
        };
        for (state, link, rest) in missing.into_iter().rev() {
            unwinding = self.add_pad(link, rest, unwinding)?;
            self.pads.insert(state, unwinding.clone());
        }
        Ok(unwinding)
    }

    fn add_pad(&mut self, link: Link, rest: State, outer: Unwinding) -> Result<Unwinding> {
        let action = &self.entry_of(link).action;
        let mut catches = match (action, &outer) {
            (Action::Terminate | Action::Cleanup(When::Normal, _), _)
            | (Action::Cleanup(..), Unwinding::Direct(Throws::Terminates)) => return Ok(outer),
            (_, Unwinding::Pad(_, catches)) => Catches::clone(catches),
            (_, Unwinding::Direct(Throws::Terminates)) => Catches {
                clauses: [Clause::Any].into_iter().collect(),
                has_cleanup: false,
            },
            (_, Unwinding::Direct(_)) => Catches::default(),
        };
        let pad = self.body.add_block();
        let [exception, selector] = [(); 2].map(|()| self.body.add_parameter(pad, Scalar::I64));
        let end = match action {
            Action::Cleanup(_, region) => {
                catches.has_cleanup = true;
                let around = State::outermost(self.recording.second_exception);
                self.run_cleanup(link, region, pad, around)?
            }
            Action::Try(handlers) => {
                catches
                    .clauses
                    .insert_many(0, handlers.iter().map(|handler| handler.0));
                if let Some(any) = catches
                    .clauses
                    .iter()
                    .position(|&clause| clause == Clause::Any)
                {
                    catches.clauses.truncate(any + 1);
                }
                self.dispatch(pad, handlers, [exception, selector], rest)?
            }
            Action::Terminate => None,
        };
        if let Some(end) = end {
            match outer {
                Unwinding::Pad(to, _) => {
                    let arguments = Values::from_slice(&[exception, selector]);
                    self.connect(Tail::Open(end), Edge { to, arguments });
                }
                Unwinding::Direct(Throws::Terminates) => {
                    self.body.set_exit(end, Exit::Terminate(exception), [])
                }
                Unwinding::Direct(_) => {
                    self.body
                        .set_exit(end, Exit::Resume(exception, selector), [])
                }
            }
        }
        Ok(Unwinding::Pad(pad, Rc::new(catches)))
    }

    /// Tests for each handler in turn. Gives the block that is reached when none matches.
    fn dispatch(
        &mut self,
        mut block: BlockId,
        handlers: &[(Clause, BlockId)],
        [exception, selector]: [Value; 2],
        state: State,
    ) -> Result<Option<BlockId>> {
        for &(clause, to) in handlers {
            let handler = Edge {
                to,
                arguments: Values::from_slice(&[exception]),
            };
            if clause == Clause::Any {
                return self
                    .follow(Tail::Open(block), state, handler)
                    .map(|()| None);
            }
            let own = self.body.add_value(Op::SelectorOf(clause), Scalar::I64);
            let matches = self
                .body
                .add_value(Op::Compare(Compare::Eq, selector, own), Scalar::I8);
            self.body.blocks[block].insts.push(matches);
            let next = self.body.add_block();
            self.body
                .set_exit(block, Exit::Branch(matches), [next.into(), next.into()]);
            self.follow(Tail::Edge(block, 0), state, handler)?;
            block = next;
        }
        Ok(Some(block))
    }
}

//! Translates blocks and their exits.
//!
//! Blocks are translated in reverse postorder, so that each value is defined before it is used. A block
//! that is reached by a single jump needs no Cranelift block: it continues its predecessor's, unless
//! only one of the two is hot.

use cranelift_codegen::ir::{self as clif, BlockArg, BlockCall, InstBuilder, TrapCode};
use cxxlift_ir::{BlockId, Edge, EntityRef, Exit, Op, Site};
use smallvec::SmallVec;

use super::address::Place;
use super::registers::Operands;
use super::{Translator, clif_type};
use crate::code::Target;

const RESUME: Target = Target::Runtime("_Unwind_Resume");

/// Where a block's code starts.
#[derive(Clone, Copy, Default)]
pub(super) enum Start {
    /// No edge to the block has been translated yet.
    #[default]
    Unknown,
    Block(clif::Block),
    WithinPredecessor,
}

pub(super) type Arguments = SmallVec<[BlockArg; 4]>;

impl Translator<'_, '_> {
    pub(super) fn blocks(&mut self) {
        self.chain(BlockId::ENTRY);
        for &id in self.survey.cfg.order() {
            if let Start::Block(block) = self.state.blocks[id.index()] {
                self.builder.switch_to_block(block);
                for (index, &parameter) in self.body.blocks[id].parameters.iter().enumerate() {
                    let ty = self.body.ty(parameter);
                    let received = match self.frame.mailbox(parameter) {
                        Some(position) => self.load_scalar(ty, Place::Frame(position)),
                        None => self.builder.block_params(block)[index],
                    };
                    self.define(parameter, received);
                }
                self.chain(id);
            }
        }
    }

    /// Translates a block, and the blocks that continue it within the same Cranelift block.
    fn chain(&mut self, mut id: BlockId) {
        loop {
            self.is_hot = self.survey.is_hot(id);
            let Some(edge) = self.block(id) else { return };
            let is_as_hot = self.survey.is_hot(edge.to) == self.is_hot;
            if !is_as_hot || self.survey.cfg.predecessors(edge.to).len() > 1 {
                return self.jump(edge);
            }
            let arguments: Operands = edge.arguments.iter().map(|&x| self.value(x)).collect();
            let parameters = &self.body.blocks[edge.to].parameters;
            for (&parameter, argument) in parameters.iter().zip(arguments) {
                self.define(parameter, argument);
            }
            id = edge.to;
            self.state.blocks[id.index()] = Start::WithinPredecessor;
        }
    }

    /// Adds a Cranelift block for part of the block that is being translated. It is cold if that block
    /// is.
    pub(super) fn add_block(&mut self) -> clif::Block {
        let block = self.builder.create_block();
        if !self.is_hot {
            self.builder.set_cold_block(block);
        }
        block
    }

    pub(super) fn edge(&mut self, edge: &Edge) -> (clif::Block, Arguments) {
        let parameters = &self.body.blocks[edge.to].parameters;
        let mut arguments = Arguments::new();
        for (&parameter, &value) in parameters.iter().zip(&edge.arguments) {
            match (self.body.op(value), self.frame.mailbox(parameter)) {
                (Op::Exception, _) => arguments.push(BlockArg::TryCallExn(0)),
                (Op::Selector, _) => arguments.push(BlockArg::TryCallExn(1)),
                (_, None) => arguments.push(self.value(value).into()),
                (_, Some(position)) => {
                    let value = self.value(value);
                    self.store_scalar(self.body.ty(parameter), Place::Frame(position), value);
                }
            }
        }
        if let Start::Block(block) = self.state.blocks[edge.to.index()] {
            return (block, arguments);
        }
        let block = self.builder.create_block();
        for &parameter in &parameters[..arguments.len()] {
            (self.builder).append_block_param(block, clif_type(self.body.ty(parameter)));
        }
        if !self.survey.is_hot(edge.to) {
            self.builder.set_cold_block(block);
        }
        self.state.blocks[edge.to.index()] = Start::Block(block);
        (block, arguments)
    }

    pub(super) fn block_call(&mut self, edge: &Edge) -> BlockCall {
        let (block, arguments) = self.edge(edge);
        self.builder.func.dfg.block_call(block, &arguments)
    }

    pub(super) fn jump(&mut self, edge: &Edge) {
        let (block, arguments) = self.edge(edge);
        self.ins().jump(block, &arguments);
    }

    pub(super) fn trap(&mut self) {
        self.ins().trap(const { TrapCode::unwrap_user(1) });
    }
}

impl<'a> Translator<'a, '_> {
    /// Translates a block's instructions and its exit, but leaves a final jump to the caller.
    fn block(&mut self, id: BlockId) -> Option<&'a Edge> {
        let body = self.body;
        let block = &body.blocks[id];
        let invoked = usize::from(matches!(block.exit, Exit::Invoke(_)));
        let (insts, call) = block.insts.split_at(block.insts.len() - invoked);
        let mut computed = None;
        for &inst in insts {
            self.locate(body.values[inst].site);
            match body.op(inst) {
                Op::Call(call) if self.survey.is_tail_call(inst) => {
                    self.tail_call(&body.calls[call]);
                    return None;
                }
                Op::Call(call) if block.is_cold => self.cold_call(&body.calls[call]),
                Op::Check(test, report, inputs) => {
                    let site = body.values[inst].site;
                    computed = self.check((test, report), inputs.as_slice(), site);
                }
                op if let Some((_, result)) = computed.take().filter(|it| it.0 == op) => {
                    self.define(inst, result);
                }
                _ => self.instruction(inst),
            }
        }
        self.locate(match (call, &block.exit) {
            (&[call], _) => body.values[call].site,
            // Whether a jump becomes an instruction depends on the layout. It gets no site, so that
            // stepping in a debugger does not depend on the layout too.
            (_, Exit::Jump) => Site::NONE,
            _ => block.exit_site,
        });
        match &block.exit {
            Exit::Jump => return Some(&block.edges[0]),
            Exit::Invoke(catches) => {
                let Op::Call(call) = body.op(call[0]) else {
                    unreachable!("{id:?} does not end in a call");
                };
                self.invoke(&body.calls[call], catches, &block.edges[1]);
                return Some(&block.edges[0]);
            }
            Exit::Branch(condition) => {
                // Cranelift lays out a branch's second successor first, and edge 0 is meant to follow,
                // so the test is negated. A back edge is the exception: it takes a single jump only as
                // the first successor.
                let (test, [yes, no]) = match self.survey.cfg.leads_back(id, block.edges[0].to) {
                    true => (self.affirmation(*condition), [0, 1]),
                    false => (self.negation(*condition), [1, 0]),
                };
                let (yes, no) = (self.edge(&block.edges[yes]), self.edge(&block.edges[no]));
                self.ins().brif(test, yes.0, &yes.1, no.0, &no.1);
            }
            Exit::Switch(value, cases) => self.switch(*value, cases, &block.edges),
            Exit::Return(results) => match self.host {
                Some(host) => self.rejoin(host, results),
                None => self.leave(results),
            },
            Exit::Resume(exception, selector)
                if let Some(pad) = self.host.and_then(|it| it.pad) =>
            {
                self.resume_in_host(pad, RESUME, [*exception, *selector]);
            }
            Exit::Resume(exception, _) => {
                let exception = self.value(*exception);
                self.call_procedure(RESUME, &[exception]);
                self.trap();
            }
            Exit::Terminate(exception) => {
                let exception = self.value(*exception);
                self.call_procedure(Target::Runtime("__cxa_begin_catch"), &[exception]);
                self.call_procedure(Target::Runtime("_ZSt9terminatev"), &[]);
                self.trap();
            }
            Exit::Unreachable | Exit::Trap => self.trap(),
        }
        None
    }
}

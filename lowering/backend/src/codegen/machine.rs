//! Runs Cranelift on a translated function, and collects the code, relocations and call sites.
//!
//! Cranelift's own position-independent mode loads every address from the GOT. We leave it off, so
//! that an address is `lea symbol(%rip)`, and turn that into a load only where one is needed.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{ExternalName, GlobalValueData, LibCall, Opcode, UserFuncName};
use cranelift_codegen::isa::unwind::UnwindInst;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::{
    CompiledCode, Context, FinalizedMachExceptionHandler, FinalizedMachReloc, FinalizedRelocTarget,
};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cxxlift_abi::{Align, Bytes, Error, Result};
use cxxlift_ir::{Body, Level, Program, SymbolId};

use super::frame::Frame;
use super::isa::Isas;
use super::survey::{Returns, Stack, Survey};
use super::trace::{Trace, Traced, bottom};
use super::translate::{Import, Source, Translation, translate};
use super::{Handlers, canary, outline, tail_calls};
use crate::Options;
use crate::code::{CallSite, Code, CodeRelocation, Fixup, Target};
use crate::x86_64::polish::{self, Goal};
use crate::x86_64::rewrite::{Outcome, Plan, rewrite};
use crate::x86_64::snippet::Width;
use crate::x86_64::{check_frame, frame_rules, leaf, patches, tail_jumps};

/// How many cells a function is first compiled with, without and with wide vectors. Few need more.
const NARROW_CELLS: u32 = 4;
const WIDE_CELLS: u32 = 16;

pub(super) fn internal(cause: impl std::fmt::Debug) -> Error {
    Error::new(format!("internal error in code generation: {cause:?}"))
}

/// What one thread needs to compile functions. It keeps its buffers from one function to the next.
pub(super) struct Compiler<'a> {
    program: &'a Program,
    options: &'a Options,
    isas: Isas,
    survey: Survey,
    frame: Frame,
    translation: Translation,
    builder: FunctionBuilderContext,
    context: Context,
}

impl<'a> Compiler<'a> {
    pub fn new(program: &'a Program, options: &'a Options) -> Self {
        Self {
            program,
            options,
            isas: Isas::default(),
            survey: Survey::default(),
            frame: Frame::default(),
            translation: Translation::default(),
            builder: FunctionBuilderContext::new(),
            context: Context::new(),
        }
    }

    pub fn compile(&mut self, id: SymbolId, body: &Body) -> Result<Code> {
        let mut room = None;
        loop {
            let mut code = self.run_cranelift(id, body, room)?;
            if !self.is_rewritten() {
                return self.polish(code);
            }
            match self.rewrite(id, body, &mut code)? {
                None => return self.polish(code),
                // Cranelift gives out the same registers again, so the second time is the last.
                needed if needed > room => room = needed,
                _ => return Err(internal("a larger frame has not made room for the spills")),
            }
        }
    }

    fn is_rewritten(&self) -> bool {
        self.survey.is_rewritten || self.options.control_flow_protection.tracks_branches()
    }

    /// What the code is polished for, if it is. A second return from a call, or a callee that takes
    /// over the frame, would break what polishing knows of registers and spill slots.
    fn goal(&self) -> Option<Goal> {
        let is_ordinary = self.survey.returns == Returns::Once && !self.survey.lends_stack;
        match self.options.level {
            _ if !is_ordinary || self.survey.is_unoptimised => None,
            Level::O2 => Some(Goal::Speed),
            Level::Os => Some(Goal::Size),
            _ => None,
        }
    }

    fn polish(&self, mut code: Code) -> Result<Code> {
        if let (Some(goal), Some(outline)) = (self.goal(), code.outline.take()) {
            let compiled = (self.context.compiled_code()).expect("it has just been compiled");
            let is_fixed = self.survey.stack == Stack::Fixed && has_own_part_at_bottom(compiled);
            let plan = polish::Plan {
                goal,
                results: outline::results(&self.context.func.signature),
                spills: is_fixed.then_some(self.frame.size.get() as i32),
            };
            polish::polish(&mut code, &outline, &plan)?;
        }
        Ok(code)
    }

    /// Whether the code is decoded again, for which Cranelift must tell where its blocks start.
    fn is_decoded(&self) -> bool {
        self.is_rewritten() || self.goal().is_some()
    }

    /// Where indirect branches enter a function, in order: at its start, at its landing pads, and after
    /// each call that can return by a jump.
    fn indirect_targets(&self, id: SymbolId, code: &Code) -> Vec<u32> {
        let traits = |id: SymbolId| self.program.symbols[id].traits;
        let sites = code.handlers.iter().flat_map(|it| &it.call_sites);
        let pads = sites.map(|site| site.landing_pad).filter(|&pad| pad != 0);
        let returns = code.relocations.iter().filter_map(|relocation| {
            let callee = traits(match (relocation.fixup, relocation.target) {
                (Fixup::Call, Target::Symbol(callee)) => callee,
                (Fixup::Call, Target::Stub(stub)) => stub.callee()?,
                _ => return None,
            });
            (callee.returns_twice || callee.returns_indirectly).then_some(relocation.position + 4)
        });
        let entry = (!traits(id).is_untracked).then_some(0);
        let mut targets: Vec<_> = pads.chain(returns).chain(entry).collect();
        targets.sort_unstable();
        targets
    }

    /// Rewrites the code that has just been compiled, or else gives the room that its cells need.
    fn rewrite(&self, id: SymbolId, body: &Body, code: &mut Code) -> Result<Option<u32>> {
        let compiled = (self.context.compiled_code()).expect("it has just been compiled");
        if !has_own_part_at_bottom(compiled) {
            return Err(internal("our part of the frame is not at its bottom"));
        }
        let results = &self.program.signatures[body.signature].results;
        let is_tracked = self.options.control_flow_protection.tracks_branches();
        let targets = is_tracked.then(|| self.indirect_targets(id, code));
        let plan = Plan {
            indirect_targets: targets.as_deref(),
            sites: &self.translation.sites,
            instruction_set: body.instruction_set,
            width: self.survey.widest.map_or(Width::Xmm, Width::of),
            has_wide_result: results.iter().any(|piece| piece.ty.is_wide()),
            blocks: &compiled.bb_starts,
            cells: self.frame.cells.clone(),
            spills: self.frame.size.get() as i32,
        };
        match rewrite(code, &plan)? {
            Outcome::NeedsRoom(bytes) => return Ok(Some(bytes)),
            Outcome::Done(moved) => {
                if let Some(trace) = &mut code.trace {
                    trace.move_spills(&moved, bottom(compiled));
                }
            }
        }
        Ok(None)
    }

    fn run_cranelift(&mut self, id: SymbolId, body: &Body, room: Option<u32>) -> Result<Code> {
        let machine = self.translate(id, body, room)?;
        if self.goal().is_some() {
            outline::mark(&mut self.context.func, &mut self.translation.marks);
        }
        let outcome = self
            .context
            .compile(&*machine, &mut ControlPlane::default());
        outcome.map_err(|error| internal(error.inner))?;
        let compiled = self
            .context
            .compiled_code()
            .expect("it has just been compiled");
        let buffer = &compiled.buffer;

        if self.survey.stack != Stack::Fixed
            && !saves_registers_at_top(&buffer.unwind_info, self.frame.saved_registers)
        {
            return Err(internal(
                "the saved registers are not where a moving frame leaves them",
            ));
        }
        let returns = count_exits(&self.context, |it| it == Opcode::Return);
        check_frame(buffer.data(), returns)?;
        let jumps = match self.survey.tail_calls.is_empty() {
            true => Vec::new(),
            false => {
                let count = count_exits(&self.context, |it| it.is_return() && it != Opcode::Return);
                tail_jumps(
                    buffer.data(),
                    buffer.call_sites().map(|site| site.ret_addr),
                    count,
                )?
            }
        };
        let mut bytes = buffer.data().to_vec();
        let mut relocations = Vec::with_capacity(buffer.relocs().len());
        for relocation in buffer.relocs() {
            relocations.extend(relocate(relocation, &self.translation.imports, &mut bytes)?);
        }
        let mut handlers = self.translation.handlers.take();
        if let Some(handlers) = &mut handlers {
            add_call_sites(compiled, handlers);
        }
        let alignment = buffer.alignment;
        let mut code = Code {
            align: Align::SIXTEEN.max(Align::new(alignment.into()).unwrap_or_default()),
            relocations,
            unwind: frame_rules(&bytes, &buffer.unwind_info, &jumps),
            handlers,
            bytes,
            trace: (self.options.keeps_locations())
                .then(|| Box::new(self.trace(body, compiled, &*machine))),
            outline: (self.goal())
                .map(|_| Box::new(outline::outline(compiled, &self.translation.marks))),
        };
        if self.options.level.is_full()
            && !self.options.leaf_frames
            && leaf::is_leaf(&self.context, compiled, jumps.len())
        {
            // Rewriting relies on the positions of the blocks.
            let kept_alignment = if self.is_decoded() {
                u32::MAX
            } else {
                alignment
            };
            leaf::remove_frame(&mut code, returns, &jumps, kept_alignment);
        }
        Ok(code)
    }

    fn trace(&self, body: &Body, compiled: &CompiledCode, machine: &dyn TargetIsa) -> Trace {
        let traced = Traced {
            body,
            survey: &self.survey,
            frame: &self.frame,
            marks: &self.translation.marks,
            compiled,
            machine,
        };
        traced.trace()
    }

    pub fn print(
        &mut self,
        id: SymbolId,
        body: &Body,
        describe: impl Fn(Target) -> Result<String>,
    ) -> Result<String> {
        self.translate(id, body, None)?;
        let function = &mut self.context.func;
        function.name = UserFuncName::testcase(describe(Target::Symbol(id))?);
        let stencil = &mut function.stencil;
        let callees = stencil
            .dfg
            .ext_funcs
            .values_mut()
            .map(|callee| &mut callee.name);
        let globals = stencil
            .global_values
            .values_mut()
            .filter_map(|global| match global {
                GlobalValueData::Symbol { name, .. } => Some(name),
                _ => None,
            });
        for name in callees.chain(globals) {
            let ExternalName::User(index) = *name else {
                continue;
            };
            *name = ExternalName::testcase(match self.translation.imports[index.index()] {
                Import::Symbol(target, Fixup::ThreadOffset) => describe(target)? + "@tpoff",
                Import::Symbol(target, _) => describe(target)?,
                Import::ThreadPointer => "thread_pointer".to_owned(),
            });
        }
        Ok(function.display().to_string())
    }

    /// Gives the back end that is to compile the result. `room` is for the cells of the frame.
    fn translate(
        &mut self,
        id: SymbolId,
        body: &Body,
        room: Option<u32>,
    ) -> Result<OwnedTargetIsa> {
        let traits = self.program.symbols[id].traits;
        self.survey.compute(body, traits, self.program);
        let protector = self.options.stack_protector;
        canary::choose(body, traits, &mut self.survey, self.program, protector);
        let machine = self.isas.get(body.instruction_set, self.is_decoded())?;
        let guess = match self.survey.widest {
            Some(wide) => WIDE_CELLS * wide.size().get() as u32,
            None => u32::from(self.survey.is_rewritten) * NARROW_CELLS * 16,
        };
        self.frame.cells = 0..room.unwrap_or(guess) as i32;
        self.survey.tail_calls =
            tail_calls::choose(body, traits, &self.survey, self.program, self.options)?;
        let convention = self.program.signatures[body.signature].convention;
        self.frame.compute(body, &self.survey, convention)?;
        self.context.clear();
        let source = Source {
            program: self.program,
            options: self.options,
            body,
            survey: &self.survey,
            frame: &self.frame,
        };
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        translate(source, &mut builder, &mut self.translation);
        builder.seal_all_blocks();
        builder.finalize(machine.frontend_config());
        self.translation.failure.take().map_or(Ok(machine), Err)
    }
}

/// The number of exits of some kind in a compiled function that can be reached from its entry.
fn count_exits(context: &Context, is_counted: impl Fn(Opcode) -> bool) -> usize {
    let function = &context.func;
    let exits = (context.domtree.cfg_rpo()).filter_map(|&block| function.layout.last_inst(block));
    exits
        .filter(|&exit| is_counted(function.dfg.insts[exit].opcode()))
        .count()
}

fn has_own_part_at_bottom(compiled: &CompiledCode) -> bool {
    let layout = compiled.buffer.frame_layout();
    layout.is_some_and(|it| it.stackslots.values().all(|slot| slot.offset == 0))
}

fn saves_registers_at_top(prologue: &[(u32, UnwindInst)], room: Bytes) -> bool {
    prologue.iter().any(|(_, inst)| {
        matches!(*inst, UnwindInst::DefineNewFrame { offset_downward_to_clobbers: size, .. }
            if u64::from(size) <= room.get())
    })
}

/// Turns one of Cranelift's relocations into ours, and patches its instruction to match.
fn relocate(
    relocation: &FinalizedMachReloc,
    imports: &[Import],
    bytes: &mut [u8],
) -> Result<Option<CodeRelocation>> {
    let import = match relocation.target {
        FinalizedRelocTarget::ExternalName(ExternalName::User(index)) => imports[index.index()],
        FinalizedRelocTarget::ExternalName(ExternalName::LibCall(LibCall::ElfTlsGetAddr)) => {
            Import::Symbol(Target::Runtime("__tls_get_addr"), Fixup::Call)
        }
        _ => return Err(internal(relocation)),
    };
    let field = relocation.offset as usize;
    let (target, fixup) = match (import, relocation.kind) {
        (Import::ThreadPointer, Reloc::Abs8) => {
            patches::read_thread_pointer(bytes, field, relocation.addend as i32)?;
            return Ok(None);
        }
        (
            Import::Symbol(target, fixup @ (Fixup::Got | Fixup::ThreadOffset)),
            Reloc::X86CallPCRel4,
        ) => {
            patches::load_instead_of_address(bytes, field)?;
            (target, fixup)
        }
        (Import::Symbol(target, fixup @ (Fixup::Call | Fixup::Direct)), Reloc::X86CallPCRel4)
        | (Import::Symbol(target, fixup @ Fixup::Call), Reloc::X86CallPLTRel4)
        | (Import::Symbol(target, fixup @ Fixup::ThreadIndex), Reloc::ElfX86_64TlsGd) => {
            (target, fixup)
        }
        _ => return Err(internal(relocation)),
    };
    Ok(Some(CodeRelocation {
        position: relocation.offset,
        fixup,
        target,
        addend: relocation.addend,
    }))
}

pub(super) fn add_call_sites(compiled: &CompiledCode, handlers: &mut Handlers) {
    let mut previous = 0;
    for site in compiled.buffer.call_sites() {
        let (start, end) = (previous, site.ret_addr);
        previous = end;
        let (landing_pad, action) = match site.exception_handlers {
            [FinalizedMachExceptionHandler::Tag(action, pad)] => (*pad, action.as_u32()),
            // Only a `try_call` has a frame offset. One without a handler must not throw, so it is left
            // out of the table, and an exception from it terminates the program.
            _ if site.frame_offset.is_some() => continue,
            _ => (0, 0),
        };
        handlers.add_call_site(CallSite {
            start,
            end,
            landing_pad,
            action,
        });
    }
}

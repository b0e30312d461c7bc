//! Gathers what [`polish`](crate::x86_64::polish) must know of a function from Cranelift: which code is
//! cold, and which registers each call reads.
//!
//! Cranelift tells where the code of each source location ends up. So calls and cold instructions get
//! locations of their own before it runs.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{AbiParam, ArgumentPurpose, Function, Opcode, Signature, SourceLoc};
use cranelift_codegen::isa::CallConv;
use cxxlift_ir::Site;

use super::trace::Mark;
use crate::x86_64::polish::{Outline, Passing, Registers};

/// How many of some parameters are in general and in vector registers.
fn classes(parameters: &[AbiParam]) -> (usize, usize) {
    let integers = parameters
        .iter()
        .filter(|it| it.value_type.is_int())
        .count();
    (integers, parameters.len() - integers)
}

/// The registers that a function's caller may read once it has returned.
pub(super) fn results(signature: &Signature) -> Registers {
    let (integers, vectors) = classes(&signature.returns);
    match signature.call_conv {
        CallConv::SystemV | CallConv::Tail => Registers::results(integers, vectors),
        _ => Registers::ALL,
    }
}

fn passing(signature: &Signature) -> Option<Passing> {
    use CallConv::{PreserveAll, SystemV, Tail};
    let (integers, vectors) = classes(&signature.params);
    // Cranelift calls `memcpy` for an argument that it copies itself.
    let is_plain = (signature.params.iter()).all(|it| it.purpose == ArgumentPurpose::Normal);
    (is_plain && matches!(signature.call_conv, SystemV | Tail | PreserveAll)).then(|| Passing {
        arguments: Registers::arguments(integers, vectors),
        is_standard: signature.call_conv == SystemV,
    })
}

/// Gives each call, and each instruction of a cold block, a mark that says so.
pub(super) fn mark(function: &mut Function, marks: &mut Vec<Mark>) {
    let mut block = function.layout.entry_block();
    while let Some(current) = block {
        let is_hot = !function.layout.is_cold(current);
        let mut next = function.layout.first_inst(current);
        while let Some(inst) = next {
            next = function.layout.next_inst(inst);
            let dfg = &function.dfg;
            let passing = match dfg.call_signature(inst) {
                Some(signature) => passing(&dfg.signatures[signature]),
                None => (dfg.insts[inst].opcode() == Opcode::TlsValue).then(|| Passing {
                    arguments: Registers::arguments(1, 0),
                    is_standard: true,
                }),
            };
            if is_hot && passing.is_none() {
                continue;
            }
            let old = marks.get(function.srcloc(inst).bits() as usize);
            let mark = Mark {
                site: old.map_or(Site::NONE, |it| it.site),
                is_hot,
                passing,
            };
            if marks.last() != Some(&mark) {
                marks.push(mark);
            }
            function.set_srcloc(inst, SourceLoc::new(marks.len() as u32 - 1));
        }
        block = function.layout.next_block(current);
    }
}

pub(super) fn outline(compiled: &CompiledCode, marks: &[Mark]) -> Outline {
    let mut outline = Outline {
        blocks: compiled.bb_starts.clone(),
        ..Outline::default()
    };
    let mut cold = None;
    for span in compiled.buffer.get_srclocs_sorted() {
        let Some(mark) = marks.get(span.loc.bits() as usize) else {
            continue;
        };
        if !mark.is_hot && span.start < span.end {
            cold = cold.or(Some(span.start));
        }
        outline
            .calls
            .extend(mark.passing.map(|it| (span.start..span.end, it)));
    }
    // The first cold instruction may follow moves in its block, which have no mark.
    let starts = || outline.blocks.iter().copied();
    outline.cold = cold.and_then(|cold| starts().filter(|&start| start <= cold).max());
    outline
}

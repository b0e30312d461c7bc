//! Saves and restores registers with `push` and `pop`, which take a quarter of the bytes.
//!
//! ```text
//! Before                                  After
//! push %rbp; mov %rsp,%rbp                push %rbp; mov %rsp,%rbp
//! sub $32,%rsp; mov %rbx,16(%rsp)         push %rbx; sub $24,%rsp
//! ...                                     ...
//! mov 16(%rsp),%rbx; add $32,%rsp         add $24,%rsp; pop %rbx
//! mov %rbp,%rsp; pop %rbp; ret            pop %rbp; ret
//! ```
//!
//! The registers stay within the top of the frame that Cranelift set aside for them, and nothing else moves.

use iced_x86::{Code, Instruction, Mnemonic, Register};

use super::graph::Graph;
use super::idioms::{family, set_immediate};
use super::inst::{
    Inst, Registers, Workshop, displacement, index_of, register, set_address, with_registers,
};

/// The return address and the saved `%rbp` lie between the canonical frame address and `%rbp`.
const LINKAGE_SIZE: i32 = 16;

/// What the prologue does after it has set `%rbp`.
struct Frame {
    size: i32,
    /// Each register that it saves, and where, from `%rsp`.
    saved: Vec<(Register, i32)>,
}

/// Gives the distance from `%rsp` to `%rbp`, if that is the same from the prologue to each epilogue.
pub(super) fn run(graph: &mut Graph, shop: &mut Workshop) -> Option<i32> {
    let insts = &graph.blocks[1].insts;
    let marks = insts
        .iter()
        .take_while(|it| it.op.mnemonic() == Mnemonic::Endbr64);
    let marks = marks.count();
    let frame = prologue(&insts[marks..])?;
    let count = frame.saved.len();
    // Nothing changes unless every state is as this prologue leaves it, and every epilogue mirrors it.
    let most = graph
        .states
        .all
        .iter()
        .map(|it| it.saved.iter().flatten().count());
    if most.max() != Some(count + 1) {
        return None;
    }
    let mut epilogues = Vec::new();
    for (id, block) in graph.blocks.iter().enumerate() {
        let pops_frame = |inst: &Inst| is(&inst.op, Mnemonic::Pop, Register::RBP);
        if let Some(end) = block.insts.iter().rposition(pops_frame) {
            epilogues.push((id, epilogue(&block.insts[..end], &frame)?, end));
        }
    }
    let all = graph.blocks.iter().flat_map(|block| &block.insts);
    let changes = all.filter(|it| it.passing.is_none() && it.writes.meets(Registers::FRAME));
    let expected = (2 + usize::from(frame.size > 0)) * (1 + epilogues.len());
    let distance = (changes.count() == expected).then_some(frame.size);
    let rest = frame.size - 8 * count as i32;
    let mut make = |model: &Inst, op| shop.remake(model, op).expect("x86-64 has it");
    let adjust = |code| {
        let mut op = with_registers(code, &[Register::RSP]);
        set_immediate(&mut op, family(code).expect("it is arithmetic"), rest);
        (rest > 0).then_some(op)
    };
    for (id, start, end) in epilogues {
        let insts = &mut graph.blocks[id].insts;
        let pops = frame
            .saved
            .iter()
            .rev()
            .map(|it| it.0)
            .chain([Register::RBP]);
        let pops = pops.map(|register| with_registers(Code::Pop_r64, &[register]));
        let ops: Vec<_> = match count == 0 && rest > 0 {
            true => vec![Instruction::with(Code::Leaveq)],
            false => adjust(Code::Add_rm64_imm32)
                .into_iter()
                .chain(pops)
                .collect(),
        };
        let model = insts[start];
        insts.splice(start..=end, ops.into_iter().map(|op| make(&model, op)));
    }
    if count == 0 {
        return distance;
    }
    let (insts, first) = (&mut graph.blocks[1].insts, marks + 2);
    for (index, &(register, _)) in frame.saved.iter().enumerate() {
        let push = with_registers(Code::Push_r64, &[register]);
        insts[first + index] = make(&insts[first + index + 1], push);
        let number = if register == Register::RBX {
            3
        } else {
            register.number()
        };
        for state in &mut graph.states.all {
            if let Some(offset) = &mut state.saved[number] {
                *offset = -LINKAGE_SIZE - 8 * (index as i32 + 1);
            }
        }
    }
    let last = insts.remove(first + count);
    let model = Inst {
        frame: graph.states.at(last.origin + last.size() as u32),
        ..last
    };
    if let Some(op) = adjust(Code::Sub_rm64_imm32) {
        insts.insert(first + count, make(&model, op));
    }
    distance
}

/// Reaches places in the frame from `%rbp` where that takes fewer bytes.
pub(super) fn count_from_top(graph: &mut Graph, size: i32, shop: &mut Workshop) {
    for inst in graph.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        let mut op = inst.op;
        if op.memory_base() == Register::RSP && (1..size).contains(&displacement(&op)) {
            set_address(
                &mut op,
                Register::RBP,
                index_of(&inst.op),
                displacement(&inst.op) - size,
            );
            if let Some(new) = shop.remake(inst, op).filter(|new| new.size() < inst.size()) {
                *inst = new;
            }
        }
    }
}

fn is(op: &Instruction, mnemonic: Mnemonic, first: Register) -> bool {
    op.mnemonic() == mnemonic && register(op, 0) == Some(first)
}

fn is_move(op: &Instruction, to: Register, from: Register) -> bool {
    is(op, Mnemonic::Mov, to) && register(op, 1) == Some(from)
}

/// The number by which an instruction changes `%rsp`.
fn adjustment(op: &Instruction, mnemonic: Mnemonic) -> Option<i32> {
    let number = is(op, mnemonic, Register::RSP).then(|| op.try_immediate(1).ok())??;
    i32::try_from(number).ok()
}

/// The preserved register that an instruction moves to or from the frame, and the place there.
fn transfer(op: &Instruction, code: Code, at: u32) -> Option<(Register, i32)> {
    let is_transfer = op.code() == code
        && op.memory_base() == Register::RSP
        && op.memory_index() == Register::None;
    let preserved = Registers::PRESERVED - Registers::FRAME;
    let moved = register(op, at).filter(|&it| is_transfer && preserved.meets(Registers::of(it)));
    Some((moved?, displacement(op)))
}

fn prologue(insts: &[Inst]) -> Option<Frame> {
    let [push, set, rest @ ..] = insts else {
        return None;
    };
    if !is(&push.op, Mnemonic::Push, Register::RBP)
        || !is_move(&set.op, Register::RBP, Register::RSP)
    {
        return None;
    }
    let size = (rest.first()).and_then(|it| adjustment(&it.op, Mnemonic::Sub));
    let saves = rest.iter().skip(1).take_while(|_| size.is_some());
    let saved: Vec<_> = (saves.map_while(|it| transfer(&it.op, Code::Mov_rm64_r64, 1))).collect();
    let size = size.unwrap_or(0);
    let bottom = size - 8 * saved.len().next_multiple_of(2) as i32;
    let is_at_top = (saved.iter().zip((bottom..).step_by(8))).all(|(it, place)| it.1 == place);
    is_at_top.then_some(Frame { size, saved })
}

/// Where the epilogue starts, given the instructions before its `pop %rbp`.
fn epilogue(insts: &[Inst], frame: &Frame) -> Option<usize> {
    let (reset, mut rest) = insts.split_last()?;
    if let Some((free, before)) = rest.split_last()
        && let Some(size) = adjustment(&free.op, Mnemonic::Add)
    {
        rest = (size == frame.size).then_some(before)?;
    } else if frame.size > 0 {
        return None;
    }
    let start = rest.len().checked_sub(frame.saved.len())?;
    let restored = (rest[start..].iter()).map(|it| transfer(&it.op, Code::Mov_r64_rm64, 0));
    let is_mirror = restored.eq(frame.saved.iter().copied().map(Some));
    (is_mirror && is_move(&reset.op, Register::RSP, Register::RBP)).then_some(start)
}

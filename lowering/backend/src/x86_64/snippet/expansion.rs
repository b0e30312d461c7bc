//! Puts registers into a snippet.
//!
//! Cranelift has chosen those of the inputs and of the result, and may have given the result that of an
//! input. Any other register is *borrowed*: it is saved in the frame before the snippet, and restored
//! afterwards. That is needed for a temporary, for a register that the snippet names, for an operand
//! that is in such a register or only in memory, and for a result that would overwrite an input too
//! early. The common snippets borrow nothing.

use iced_x86::{Code, Instruction, Register};
use smallvec::SmallVec;

use super::encoding::{Placed, assemble};
use super::{Action, Decoration, Memory, Name, Operand, Physical, Snippet, Step, View, Width};

/// The general registers that may be borrowed, which are all but `%rsp` and `%rbp`.
const GENERAL: [u8; 14] = [11, 10, 9, 8, 7, 6, 2, 1, 0, 3, 12, 13, 14, 15];

/// Where an input is when the snippet starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::x86_64) enum Source {
    Register(Physical),
    /// At this distance from `%rsp`.
    Frame(i32),
}

/// What an expansion needs of the function that it goes in.
pub(in crate::x86_64) trait Host {
    /// The width at which any vector register may hold a value.
    fn vector_width(&self) -> Width;
    fn has_avx(&self) -> bool;
    /// The distance from `%rsp` of a cell that holds any register until the snippet ends.
    fn cell(&mut self) -> i32;
    /// Appends an instruction. If it has a literal, its operand in memory counts from `%rip`.
    fn emit(&mut self, instruction: Instruction, literal: Option<&[u8]>);

    /// Appends a move between registers or to or from the frame.
    fn transfer(&mut self, width: Width, to: Placed, from: Placed) {
        use Code::*;
        let [load, store] = match width {
            Width::Zmm => [EVEX_Vmovups_zmm_k1z_zmmm512, EVEX_Vmovups_zmmm512_k1z_zmm],
            Width::Ymm => [VEX_Vmovups_ymm_ymmm256, VEX_Vmovups_ymmm256_ymm],
            Width::Xmm if self.has_avx() => [VEX_Vmovups_xmm_xmmm128, VEX_Vmovups_xmmm128_xmm],
            Width::Xmm => [Movups_xmm_xmmm128, Movups_xmmm128_xmm],
            Width::Qword => [Mov_r64_rm64, Mov_rm64_r64],
            _ => [Mov_r32_rm32, Mov_rm32_r32],
        };
        let is_load = matches!(to, Placed::Register(_));
        let code = if is_load { load } else { store };
        self.emit(assemble(code, &[to, from], Decoration::default()), None);
    }
}

/// A register at the width at which it is moved.
fn whole(register: Physical, width: Width) -> Placed {
    Placed::Register(register.at(width.max(Width::Dword)))
}

/// The registers of the names in one form of a snippet.
#[derive(Default)]
struct Assignment(SmallVec<[(Name, Physical); 8]>);

impl Assignment {
    fn of(&self, name: Name) -> Option<Physical> {
        let entry = self.0.iter().find(|entry| entry.0 == name);
        entry.map(|entry| entry.1)
    }

    fn register(&self, view: View) -> Register {
        let register = self.of(view.name).expect("every name has a register");
        register.at(view.width)
    }

    /// Whether a step moves a register to itself.
    fn is_idle(&self, step: &Step) -> bool {
        let mut registers = step.views().map(|view| self.of(view.name));
        step.action == Action::Copy && registers.next().flatten() == registers.next().flatten()
    }

    /// Whether the result is written while an input in the same register is still to be read.
    fn overwrites_input(&self, steps: &[Step]) -> bool {
        let writes =
            |step: &Step| step.views().any(|view| view.name == Name::Result) && !self.is_idle(step);
        let later = steps.iter().skip_while(|step| !writes(step)).skip(1);
        later.flat_map(Step::views).any(|view| {
            matches!(view.name, Name::Input(_)) && self.of(view.name) == self.of(Name::Result)
        })
    }
}

impl Snippet {
    /// Appends the snippet's instructions. An input that it does not read has no source.
    pub(in crate::x86_64) fn expand(
        &self,
        inputs: &[Option<Source>],
        result: Option<Physical>,
        host: &mut impl Host,
    ) {
        let mut given = Assignment::default();
        given.0.extend(result.map(|it| (Name::Result, it)));
        for (index, source) in (0..).zip(inputs) {
            if let Some(Source::Register(register)) = *source {
                given.0.push((Name::Input(index), register));
            }
        }
        let cost = |steps: &&Vec<Step>| {
            let moves = steps.iter().filter(|step| step.action == Action::Copy);
            let count = moves.filter(|step| !given.is_idle(step)).count();
            (given.overwrites_input(steps), count)
        };
        let steps = (self.forms.iter().min_by_key(cost)).expect("a snippet has a form");

        let (assignment, borrowed) = assign(steps, &given);
        let widest = |name: Name| {
            let views = steps.iter().flat_map(Step::views);
            views.filter(|it| it.name == name).map(|it| it.width).max()
        };
        let mut saved = SmallVec::<[(Width, Placed, Placed); 4]>::new();
        for &register in borrowed.iter().filter(|&&it| Some(it) != result) {
            let width = match register {
                Physical::General(_) => Width::Qword,
                Physical::Vector(_) => host.vector_width(),
            };
            let (register, cell) = (whole(register, width), Placed::in_frame(host.cell()));
            host.transfer(width, cell, register);
            saved.push((width, register, cell));
        }
        for (index, source) in (0..).zip(inputs) {
            let name = Name::Input(index);
            let (Some(source), Some(width), Some(to)) =
                (*source, widest(name), assignment.of(name))
            else {
                continue;
            };
            match source {
                Source::Register(from) if from == to => {}
                Source::Register(from) => {
                    host.transfer(width, whole(to, width), whole(from, width))
                }
                Source::Frame(at) => host.transfer(width, whole(to, width), Placed::in_frame(at)),
            }
        }
        let mut cell = None;
        for step in steps {
            emit(step, &assignment, &mut cell, host);
        }
        if let (Some(to), Some(width)) = (result, widest(Name::Result))
            && let Some(from) = assignment.of(Name::Result).filter(|&from| from != to)
        {
            host.transfer(width, whole(to, width), whole(from, width));
        }
        for (width, register, cell) in saved {
            host.transfer(width, register, cell);
        }
    }
}

/// Gives every name of a form a register. Also gives the registers that are borrowed.
fn assign(steps: &[Step], given: &Assignment) -> (Assignment, SmallVec<[Physical; 4]>) {
    let views = || steps.iter().flat_map(Step::views);
    let (mut assignment, mut borrowed) = (Assignment::default(), SmallVec::<[Physical; 4]>::new());
    for view in views() {
        if let Name::Fixed(register) = view.name
            && !borrowed.contains(&register)
        {
            assignment.0.push((view.name, register));
            borrowed.push(register);
        }
    }
    let is_result_early = given.overwrites_input(steps);
    for view in views() {
        if assignment.of(view.name).is_some() {
            continue;
        }
        let is_early = view.name == Name::Result && is_result_early;
        let own = (given.of(view.name)).filter(|it| !is_early && !borrowed.contains(it));
        let register = own.unwrap_or_else(|| {
            let vectors = (0..16).rev().map(Physical::Vector);
            let mut all = (GENERAL.map(Physical::General).into_iter()).chain(vectors);
            let free = all.find(|register| {
                matches!(register, Physical::Vector(_)) == view.width.is_vector()
                    && !borrowed.contains(register)
                    && given.0.iter().all(|entry| entry.1 != *register)
            });
            let free = free.expect("no snippet needs every register");
            borrowed.push(free);
            free
        });
        assignment.0.push((view.name, register));
    }
    (assignment, borrowed)
}

fn emit(step: &Step, assignment: &Assignment, cell: &mut Option<i32>, host: &mut impl Host) {
    let mut literal = None;
    let mut operands = SmallVec::<[Placed; 5]>::new();
    for operand in &step.operands {
        operands.push(match operand {
            &Operand::Register(view) => Placed::Register(assignment.register(view)),
            &Operand::Special(register) => Placed::Register(register),
            &Operand::Immediate(number) => Placed::Immediate(number),
            Operand::Memory(Memory::Cell) => {
                Placed::in_frame(*cell.get_or_insert_with(|| host.cell()))
            }
            Operand::Memory(Memory::Literal(bytes)) => {
                literal = Some(&**bytes);
                Placed::Memory {
                    base: Register::RIP,
                    index: None,
                    displacement: 0,
                }
            }
            &Operand::Memory(Memory::Address {
                base,
                index,
                displacement,
            }) => Placed::Memory {
                base: base.map_or(Register::RSP, |view| assignment.register(view)),
                index: index.map(|(view, scale)| (assignment.register(view), scale)),
                displacement,
            },
        });
    }
    match (step.action, &step.operands[..]) {
        // It would clear the values that Cranelift keeps there, and such a function has its own.
        (Action::Instruction(Code::VEX_Vzeroupper), _) if host.vector_width() > Width::Xmm => {}
        (Action::Instruction(code), _) => {
            host.emit(assemble(code, &operands, step.decoration), literal);
        }
        (Action::Copy, &[Operand::Register(to), Operand::Register(from)])
            if !assignment.is_idle(step) =>
        {
            let width = to.width.max(from.width).max(Width::Dword);
            let [to, from] = [to, from].map(|view| assignment.register(View { width, ..view }));
            host.transfer(width, Placed::Register(to), Placed::Register(from));
        }
        _ => {}
    }
}

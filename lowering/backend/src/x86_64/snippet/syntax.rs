//! Reads one form of a snippet, in the language that the [parent](super) describes.
//!
//! What is known of the inputs is applied here. A mask of all ones is dropped, lanes that are taken from
//! a vector of zeros are cleared instead, and a constant count becomes an immediate.

use cxxlift_abi::{Error, InstructionSet, Result};
use cxxlift_ir::Scalar;
use iced_x86::Register;
use smallvec::{SmallVec, smallvec};

use super::encoding::choose;
use super::{Action, Decoration, Input, Memory, Name, Operand, Physical, Step, View, Width};

/// `_MM_FROUND_CUR_DIRECTION`.
const CURRENT_ROUNDING: u8 = 4;

/// The general registers that a snippet may name, in the order of their numbers, without their first
/// letter.
const GENERAL: [&str; 8] = ["ax", "cx", "dx", "bx", "", "", "si", "di"];

type Operands = SmallVec<[Operand; 4]>;

pub(super) struct Reader<'a> {
    pub inputs: &'a [Input],
    pub result: Option<Scalar>,
    pub instruction_set: InstructionSet,
}

fn unreadable(text: &str) -> Error {
    Error::new(format!("'{text}' does not suit the operands"))
}

/// What comes before a separator, and what follows if there is one.
fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    let parts = text.split_once(separator);
    parts.map_or((text, None), |(before, after)| (before, Some(after)))
}

fn plain(action: Action, operands: Operands) -> Step {
    Step {
        action,
        operands,
        decoration: Decoration::default(),
    }
}

fn width_named(letter: &str) -> Option<Width> {
    use Width::{Byte, Dword, Qword, Word, Xmm, Ymm, Zmm};
    let index = "bwdqxyz".find(letter).filter(|_| letter.len() == 1)?;
    Some([Byte, Word, Dword, Qword, Xmm, Ymm, Zmm][index])
}

fn fixed(register: Physical, width: Width) -> Operand {
    let name = Name::Fixed(register);
    Operand::Register(View { name, width })
}

impl Reader<'_> {
    pub fn form(&self, text: &str) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for step in text.split(';').map(str::trim) {
            self.step(step, &mut steps)?;
        }
        Ok(steps)
    }

    fn step(&self, text: &str, steps: &mut Vec<Step>) -> Result<()> {
        let unlocked = text.trim_start_matches("lock ");
        let (mnemonic, rest) = unlocked.split_once(' ').unwrap_or((unlocked, ""));
        let (rest, rounding) = rest.split_once('%').unwrap_or((rest, ""));
        let mut decoration = Decoration {
            rounding: rounding.parse().ok().filter(|&it| it != CURRENT_ROUNDING),
            is_locked: unlocked != text,
            ..Decoration::default()
        };
        let (mut operands, mut masking) = (Operands::new(), None);
        for operand in rest.split_terminator(',') {
            let (operand, braces) = split(operand, '{');
            masking = masking.or(braces);
            operands.push(self.operand(operand).ok_or_else(|| unreadable(text))?);
        }
        if let Some(braces) = masking {
            self.mask(braces, &operands[0], &mut decoration, steps)?;
        }
        match mnemonic {
            "copy" => steps.push(plain(Action::Copy, operands)),
            "clobber" => steps.push(plain(Action::Clobber, operands)),
            "kmov" => steps.push(self.move_mask(operands)?),
            _ => self.instruction(mnemonic, operands, decoration, steps)?,
        }
        Ok(())
    }

    fn instruction(
        &self,
        mnemonic: &str,
        mut operands: Operands,
        decoration: Decoration,
        steps: &mut Vec<Step>,
    ) -> Result<()> {
        let set = self.instruction_set;
        let with_avx = choose(mnemonic, &operands, decoration, set);
        let is_late_predicate = mnemonic.starts_with("vcmp")
            && matches!(operands.last(), Some(Operand::Immediate(8..)));
        let code = match mnemonic.strip_prefix('v') {
            Some(older) if with_avx.is_err() && !set.has("avx") && !is_late_predicate => {
                if let [_, _, _, Operand::Register(_)] = operands[..] {
                    let first = fixed(Physical::Vector(0), Width::Xmm);
                    steps.push(plain(Action::Copy, smallvec![first, operands.remove(3)]));
                }
                let mut found = choose(older, &operands, decoration, set);
                if found == Err(None) && operands.len() > 2 {
                    let source = operands.remove(1);
                    steps.push(plain(Action::Copy, smallvec![operands[0].clone(), source]));
                    found = choose(older, &operands, decoration, set);
                }
                found.map_err(|needed| needed.or(with_avx.err().flatten()))
            }
            _ => with_avx,
        };
        let code = code.map_err(|needed| match needed {
            Some(extension) => Error::new(format!("it needs the instruction set '{extension}'")),
            None => unreadable(mnemonic),
        })?;
        steps.push(Step {
            action: Action::Instruction(code),
            operands,
            decoration,
        });
        Ok(())
    }

    /// Reads what follows the `{` after a destination, and adds the steps that prepare for it.
    fn mask(
        &self,
        braces: &str,
        destination: &Operand,
        decoration: &mut Decoration,
        steps: &mut Vec<Step>,
    ) -> Result<()> {
        let (inner, after) = braces.split_once('}').ok_or_else(|| unreadable(braces))?;
        let (mask, others) = split(inner, ':');
        let operand = |text| self.operand(text).ok_or_else(|| unreadable(braces));
        decoration.mask = match operand(mask)? {
            Operand::Special(register) => Some(register),
            _ if self.input(mask).is_some_and(is_all_ones) => return Ok(()),
            integer => {
                steps.push(self.move_mask(smallvec![Operand::Special(Register::K1), integer])?);
                Some(Register::K1)
            }
        };
        decoration.is_zeroing = after == "{z}";
        match others {
            Some(others) if self.input(others).is_some_and(|it| it.constant == Some(0)) => {
                decoration.is_zeroing = true;
            }
            Some(others) => {
                let operands = smallvec![destination.clone(), operand(others)?];
                steps.push(plain(Action::Copy, operands));
            }
            None => {}
        }
        Ok(())
    }

    /// A mask of eight bits moves as one of sixteen, which needs no further extension.
    fn move_mask(&self, operands: Operands) -> Result<Step> {
        let ty = operands.iter().find_map(|operand| match operand {
            Operand::Register(view) => self.type_of(view.name),
            _ => None,
        });
        let mnemonic = match ty {
            Some(Scalar::I64) => "kmovq",
            Some(Scalar::I32) => "kmovd",
            _ => "kmovw",
        };
        let mut steps = Vec::new();
        self.instruction(mnemonic, operands, Decoration::default(), &mut steps)?;
        Ok(steps.remove(0))
    }

    fn type_of(&self, name: Name) -> Option<Scalar> {
        match name {
            Name::Input(index) => Some(self.inputs.get(usize::from(index))?.ty),
            Name::Result => self.result,
            _ => None,
        }
    }

    fn input(&self, text: &str) -> Option<Input> {
        let index: usize = text.strip_prefix('$')?.get(..1)?.parse().ok()?;
        self.inputs.get(index).copied()
    }

    fn operand(&self, text: &str) -> Option<Operand> {
        let numbered = |prefix| text.strip_prefix(prefix)?.parse::<u8>().ok();
        if let Some(inner) = text.strip_prefix('[') {
            return self.memory(inner.strip_suffix(']')?).map(Operand::Memory);
        }
        if text.starts_with('$') {
            let count = self.input(text).and_then(|input| input.constant);
            return match count.filter(|_| text.ends_with('n')) {
                Some(count) => Some(Operand::Immediate(count.min(255) as i64)),
                None => self.view(text).map(Operand::Register),
            };
        }
        if let Some(number) = numbered("xmm") {
            return Some(fixed(Physical::Vector(number), Width::Xmm));
        }
        for (prefix, first) in [("k", Register::K0), ("tmm", Register::TMM0)] {
            if let Some(number @ 0..8) = numbered(prefix) {
                return Some(Operand::Special(first + u32::from(number)));
            }
        }
        for (prefix, width) in [('e', Width::Dword), ('r', Width::Qword)] {
            if let Some(rest) = text.strip_prefix(prefix) {
                let number = GENERAL.iter().position(|&name| name == rest)?;
                return Some(fixed(Physical::General(number as u8), width));
            }
        }
        text.parse().ok().map(Operand::Immediate)
    }

    fn view(&self, text: &str) -> Option<View> {
        let (letter, suffix) = text.strip_prefix('$')?.split_at_checked(1)?;
        if let Some(number) = "tu".find(letter) {
            let like_input = || Some(Width::of(self.input(&format!("${suffix}"))?.ty));
            let width = width_named(suffix).or_else(like_input)?;
            let (number, is_vector) = (number as u8, width.is_vector());
            let name = Name::Temporary { number, is_vector };
            return Some(View { name, width });
        }
        let name = match letter {
            "r" => Name::Result,
            _ => Name::Input(letter.parse().ok()?),
        };
        let own = Width::of(self.type_of(name)?);
        let width = match suffix {
            "" => own,
            "n" if !own.is_vector() => Width::Xmm,
            _ => width_named(suffix).filter(|width| width.is_vector() == own.is_vector())?,
        };
        Some(View { name, width })
    }

    fn memory(&self, text: &str) -> Option<Memory> {
        if text == "cell" {
            return Some(Memory::Cell);
        }
        if let Some(digits) = text.strip_prefix('=') {
            let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
            let bytes: Option<_> = (0..digits.len()).step_by(2).map(byte).collect();
            return bytes.map(Memory::Literal);
        }
        let mut terms = text.split('+');
        let base = match terms.next()? {
            "rsp" => None,
            base => Some(self.view(base).filter(|view| view.width == Width::Qword)?),
        };
        let (mut index, mut displacement) = (None, 0);
        for term in terms {
            match term.split_once('*') {
                Some((register, scale)) => {
                    let scale = scale.parse().ok().filter(|it| matches!(it, 1 | 2 | 4 | 8));
                    index = Some((self.view(register)?, scale?));
                }
                None => displacement = term.parse().ok()?,
            }
        }
        Some(Memory::Address {
            base,
            index,
            displacement,
        })
    }
}

fn is_all_ones(input: Input) -> bool {
    let unused = 64u64.saturating_sub(input.ty.size().bits().get());
    input.constant == Some(u64::MAX >> unused)
}

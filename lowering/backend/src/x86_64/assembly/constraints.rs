//! Gives each operand of an `asm` statement a place that its constraint allows.
//!
//! A register is preferred to an immediate, and an immediate to memory. The alternatives of a
//! constraint are not told apart: a letter in any of them counts. Operands get registers of their own
//! for as long as there are enough. If there are not, every operand that may be in memory is put there.

use cxxlift_abi::{Error, Result};

use super::registers::Register;
use super::{CELL, Operand, reference};

/// In a statement with a wide vector, each vector register has this many cells, after all the others.
const WIDE_CELLS: usize = 4;

const MEMORY: [char; 5] = ['m', 'o', 'V', 'g', 'X'];
const IMMEDIATE: [char; 14] = [
    'i', 'n', 's', 'e', 'Z', 'I', 'J', 'K', 'L', 'M', 'N', 'O', 'g', 'X',
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Register),
    /// The operand is in memory. A register holds its address, unless the template never names it.
    Memory(Option<Register>),
    /// The operand could be in a register or in memory, and the template is given its cell.
    Cell,
    Immediate(i64),
    /// An output that is a condition of the flags.
    Flag,
    /// A label of an `asm goto`.
    Label,
}

#[derive(Clone)]
pub struct Allocation {
    /// For each operand, its place and its cell. Operands that share a register share a cell.
    pub places: Vec<(Location, usize)>,
    /// How many cells there are.
    pub cells: usize,
    pub(super) clobbered: Vec<Register>,
}

impl Location {
    pub(super) fn register(self) -> Option<Register> {
        match self {
            Location::Register(register) | Location::Memory(Some(register)) => Some(register),
            _ => None,
        }
    }

    pub fn is_x87(self) -> bool {
        matches!(self, Location::Register(Register::X87(_)))
    }
}

enum Demand {
    Fixed(Location),
    AnyOf(Vec<Register>),
    Memory,
    SameAs(usize),
}

fn registers_for(letter: char, size: u64) -> Vec<Register> {
    let general = |name| {
        Register::named(name)
            .filter(|_| size <= 8)
            .into_iter()
            .collect()
    };
    match letter {
        'a' | 'A' => general("rax"),
        'b' => general("rbx"),
        'c' => general("rcx"),
        'd' => general("rdx"),
        'S' => general("rsi"),
        'D' => general("rdi"),
        'Q' if size <= 8 => Register::general()
            .filter(|it| it.high_byte().is_some())
            .collect(),
        'r' | 'q' | 'R' | 'l' | 'g' | 'X' | 'p' if size <= 8 => Register::general().collect(),
        'x' | 'v' if size <= 64 => Register::vectors().collect(),
        'k' if size <= 8 => Register::masks().collect(),
        // This is the second letter of `Yz`.
        'z' if size <= 64 => vec![Register::Vector(0)],
        't' => vec![Register::X87(0)],
        'u' => vec![Register::X87(1)],
        'f' => Register::x87().collect(),
        _ => Vec::new(),
    }
}

/// Whether an input with this constraint can be nothing but a constant or a constant address.
pub fn is_only_immediate(constraint: &str) -> bool {
    let is_other = |letter| MEMORY.contains(&letter) || !registers_for(letter, 8).is_empty();
    constraint.contains(IMMEDIATE)
        && !constraint.contains(is_other)
        && !constraint.contains(['{', '['])
}

fn demand(operand: &Operand, operands: &[Operand]) -> Result<Demand> {
    let text = operand.constraint.trim_start_matches(['=', '+', '&', '%']);
    let refusal = |why: &str| {
        let constraint = operand.constraint;
        Error::new(format!(
            "the assembly operand with constraint '{constraint}' {why}"
        ))
    };
    if operand.is_label() {
        return Ok(Demand::Fixed(Location::Label));
    }
    if text.starts_with("@cc") {
        return Ok(Demand::Fixed(Location::Flag));
    }
    if let Some((_, name)) = text.split_once('{') {
        let register = Register::named(name.trim_end_matches('}'));
        let register = register.ok_or_else(|| refusal("names a register that is not supported"))?;
        return Ok(Demand::Fixed(Location::Register(register)));
    }
    if let Some((output, _)) = reference(text, operands) {
        return match operands[output].is_output && !operand.is_output {
            true => Ok(Demand::SameAs(output)),
            false => Err(refusal("must be an input that names an output")),
        };
    }
    let size = operand.size.get();
    let registers: Vec<_> = text
        .chars()
        .flat_map(|letter| registers_for(letter, size))
        .collect();
    match (&registers[..], operand.constant) {
        (&[only], _) => Ok(Demand::Fixed(Location::Register(only))),
        ([_, ..], _) => Ok(Demand::AnyOf(registers)),
        (_, Some(value)) if text.contains(IMMEDIATE) => {
            Ok(Demand::Fixed(Location::Immediate(value)))
        }
        _ if text.contains(MEMORY) => Ok(Demand::Memory),
        _ if text.contains(IMMEDIATE) => Err(refusal("must be an integer constant")),
        _ => Err(refusal(&format!(
            "and a size of {size} bytes is not supported"
        ))),
    }
}

pub fn allocate(template: &str, operands: &[Operand], clobbers: &[String]) -> Result<Allocation> {
    let mut clobbered = Vec::new();
    for name in clobbers {
        if matches!(name.trim_start_matches('%'), "rbp" | "ebp" | "bp") {
            return Err(Error::new(
                "assembly that clobbers the frame pointer is not supported",
            ));
        }
        if name == "unwind" {
            return Err(Error::new(
                "assembly that throws an exception is not supported",
            ));
        }
        // A name that is no register of ours, such as `cc` or `memory`, needs nothing: the stub is
        // called like a function, and every call clobbers the flags and memory.
        clobbered.extend(Register::named(name));
    }
    let demands = operands.iter().map(|operand| demand(operand, operands));
    let mut demands: Vec<Demand> = demands.collect::<Result<_>>()?;
    let named = super::template::named_operands(template, operands)?;
    let mut locations = locate(operands, &demands, &named, &clobbered);
    if locations.is_none() {
        for (index, operand) in operands.iter().enumerate() {
            if matches!(demands[index], Demand::AnyOf(_))
                && operand.constraint.contains(MEMORY)
                && operand.size <= CELL
                && !is_tied(&demands, index)
            {
                demands[index] = Demand::Fixed(Location::Cell);
            }
        }
        locations = locate(operands, &demands, &named, &clobbered);
    }
    let locations =
        locations.ok_or_else(|| Error::new("the assembly needs more registers than there are"))?;
    let has_wide = (locations.iter().zip(operands)).any(|(location, operand)| {
        matches!(location, Location::Register(Register::Vector(_))) && operand.size.get() > 16
    });
    let place = |(index, &location): (usize, &Location)| {
        let register = location.register();
        let first = locations
            .iter()
            .position(|other| register.is_some() && other.register() == register);
        let first = first.unwrap_or(index);
        match register {
            Some(Register::Vector(_)) if has_wide => {
                (location, operands.len() + WIDE_CELLS * first)
            }
            _ => (location, first),
        }
    };
    let places = locations.iter().enumerate().map(place).collect();
    let cells = operands.len() * (1 + WIDE_CELLS * usize::from(has_wide));
    Ok(Allocation {
        places,
        cells,
        clobbered,
    })
}

/// Whether an input must be in the same place as this output.
fn is_tied(demands: &[Demand], output: usize) -> bool {
    (demands.iter()).any(|it| matches!(*it, Demand::SameAs(to) if to == output))
}

/// A place for each operand, if there are enough registers.
fn locate(
    operands: &[Operand],
    demands: &[Demand],
    named: &[usize],
    clobbered: &[Register],
) -> Option<Vec<Location>> {
    let fixed = |demand: &Demand| match *demand {
        Demand::Fixed(location) => location,
        _ => Location::Memory(None),
    };
    let mut locations: Vec<Location> = demands.iter().map(fixed).collect();

    for (index, demand) in demands.iter().enumerate() {
        let candidates = match demand {
            Demand::AnyOf(registers) => registers.clone(),
            Demand::Memory if named.contains(&index) => Register::general().collect(),
            Demand::SameAs(output) => {
                locations[index] = locations[*output];
                continue;
            }
            _ => continue,
        };
        // An input may share an output's register, unless the output is written early or is read too.
        let can_share = |other: usize| {
            let output = &operands[other];
            let is_taken =
                output.is_read() || output.constraint.contains('&') || is_tied(demands, other);
            !operands[index].is_output
                && !is_taken
                && matches!(locations[other], Location::Register(_))
        };
        let find = |may_share: bool| {
            candidates.iter().copied().find(|&register| {
                let mut users =
                    (0..operands.len()).filter(|&it| locations[it].register() == Some(register));
                // The x87 stack must have no gaps, so its registers are shared whenever they can be.
                // Its inputs are gone before its outputs come.
                let is_x87 = matches!(register, Register::X87(_));
                (is_x87 || !clobbered.contains(&register))
                    && users.all(|other| (may_share || is_x87) && can_share(other))
            })
        };
        let register = find(false).or_else(|| find(true))?;
        locations[index] = match demand {
            Demand::Memory => Location::Memory(Some(register)),
            _ => Location::Register(register),
        };
    }
    Some(locations)
}

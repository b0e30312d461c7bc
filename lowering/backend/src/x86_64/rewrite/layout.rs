//! Takes a function's code apart into instructions, and puts it together again after some have changed
//! their lengths.
//!
//! Cranelift puts a jump table right after the jump that uses it, and constants after all the code.
//! Whatever does not lead to the start of an instruction, a table or the constants is an internal error.

use std::collections::BTreeSet;
use std::ops::Range;

use cxxlift_abi::{Align, Error, Result};
use iced_x86::{Decoder, DecoderOptions, Encoder, Instruction, Mnemonic, OpKind};

use crate::code::Code;
use crate::x86_64::{PADDING, unexpected};

/// Cranelift aligns no constant more strictly.
const CONSTANT_ALIGNMENT: usize = 16;
pub(in crate::x86_64) const SHORT_JUMP: usize = 2;

/// A position that the bytes of a piece depend on. Old positions are those in Cranelift's code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::x86_64) enum Reference {
    None,
    /// The piece is a jump to an old position, which depends on a condition if it has the code of one.
    Jump {
        condition: Option<u8>,
        target: u32,
    },
    /// The field at this distance within the piece counts from `%rip` to an old position.
    Relative {
        field: u8,
        target: u32,
    },
    /// The same, to a position among the literals.
    Literal {
        field: u8,
        position: u32,
    },
    /// The piece is an entry of the jump table at an old position.
    Entry {
        table: u32,
        target: u32,
    },
}

/// An instruction of Cranelift's, or an entry of a jump table.
pub(in crate::x86_64) struct Item {
    start: u32,
    length: u8,
    instruction: Option<Instruction>,
    pub reference: Reference,
    is_relocated: bool,
}

impl Item {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.start as usize + usize::from(self.length)
    }

    pub fn instruction(&self) -> Option<&Instruction> {
        self.instruction.as_ref()
    }

    /// Whether it has no field that the linker or the layout fills in.
    pub fn is_free_standing(&self) -> bool {
        !self.is_relocated && self.reference == Reference::None
    }
}

pub(in crate::x86_64) struct Decoded {
    pub items: Vec<Item>,
    /// Where the constants start.
    pub data: usize,
}

impl Decoded {
    /// Takes apart a function whose blocks start at these positions.
    pub fn of(code: &Code, blocks: &[u32]) -> Result<Self> {
        let bytes = &code.bytes;
        let fields: BTreeSet<u32> = code.relocations.iter().map(|it| it.position).collect();
        let mut labels: BTreeSet<u32> = blocks.iter().copied().collect();
        let mut decoder = Decoder::new(64, bytes, DecoderOptions::NONE);
        let (mut items, mut at, mut data, mut table) = (Vec::new(), 0, bytes.len(), None);
        let is_padding =
            |rest: &[u8]| rest.len() < CONSTANT_ALIGNMENT && rest.iter().all(|&it| it == 0);
        while !is_padding(&bytes[at..data]) {
            let start = at as u32;
            table = table.filter(|&table: &u32| table >= start || !labels.contains(&start));
            if let Some(table) = table.filter(|&table| table <= start) {
                let entry = bytes[at..].first_chunk().copied().unwrap_or_default();
                let target = table.wrapping_add_signed(i32::from_le_bytes(entry));
                labels.insert(target);
                items.push(Item {
                    start,
                    length: 4,
                    instruction: None,
                    reference: Reference::Entry { table, target },
                    is_relocated: false,
                });
                at += 4;
            } else {
                decoder.set_ip(at as u64);
                let is_inside = decoder.set_position(at).is_ok();
                let instruction = decoder.decode();
                if !is_inside || instruction.is_invalid() {
                    return Err(unexpected("an instruction", &bytes[at..]));
                }
                at += instruction.len();
                let is_relocated = fields.range(start..at as u32).next().is_some();
                let reference = match is_relocated {
                    true => Reference::None,
                    false => reference_of(&instruction, &decoder),
                };
                match reference {
                    Reference::Jump { target, .. } => drop(labels.insert(target)),
                    Reference::Relative { target, .. } if is_table(bytes, at, target) => {
                        table = Some(target);
                    }
                    Reference::Relative { target, .. } => data = data.min(target as usize),
                    _ => {}
                }
                items.push(Item {
                    start,
                    length: instruction.len() as u8,
                    instruction: Some(instruction),
                    reference,
                    is_relocated,
                });
            }
            if at > data {
                return Err(unexpected("constants only after the code", &bytes[data..]));
            }
        }
        Ok(Self { items, data })
    }
}

fn reference_of(instruction: &Instruction, decoder: &Decoder) -> Reference {
    if instruction.op0_kind() == OpKind::NearBranch64 {
        // `iced-x86` numbers the conditions as the processor does, but from 1.
        let condition = (instruction.condition_code() as u8).checked_sub(1);
        let target = instruction.near_branch64() as u32;
        return Reference::Jump { condition, target };
    }
    if !instruction.is_ip_rel_memory_operand() {
        return Reference::None;
    }
    Reference::Relative {
        field: decoder
            .get_constant_offsets(instruction)
            .displacement_offset() as u8,
        target: instruction.ip_rel_memory_address() as u32,
    }
}

/// Whether the instructions from `at` to `target` are those with which Cranelift jumps through a table.
fn is_table(bytes: &[u8], at: usize, target: u32) -> bool {
    let between = bytes.get(at..target as usize).unwrap_or_default();
    let instructions = Decoder::new(64, between, DecoderOptions::NONE).into_iter();
    let expected = [Mnemonic::Movsxd, Mnemonic::Add, Mnemonic::Jmp];
    instructions.map(|it| it.mnemonic()).eq(expected)
}

/// An instruction of the new code, or a gap in it.
struct Piece {
    /// The old position of the item that it comes from.
    origin: u32,
    /// Where it is in [`Listing::bytes`]. For a jump only the length has meaning.
    bytes: Range<usize>,
    reference: Reference,
    position: u32,
}

/// The new code. Each item has at least one piece.
#[derive(Default)]
pub(super) struct Listing {
    pieces: Vec<Piece>,
    bytes: Vec<u8>,
    literals: Vec<u8>,
    /// The gap that the next instruction goes in.
    filling: Option<usize>,
    encoder: Option<Encoder>,
    failure: Option<Error>,
}

impl Listing {
    /// Starts on the pieces of an item, with a gap.
    pub fn start(&mut self, item: &Item) {
        self.pieces.push(Piece {
            origin: item.start,
            bytes: 0..0,
            reference: Reference::None,
            position: 0,
        });
    }

    /// The gap with which the current item starts.
    pub fn gap(&self) -> usize {
        self.pieces.len() - 1
    }

    /// Has the next instruction go in a gap.
    pub fn fill(&mut self, gap: usize) {
        self.filling = Some(gap);
    }

    /// Puts bytes before the current item, after which it starts anew with a gap.
    pub fn insert(&mut self, bytes: &[u8]) {
        self.push(bytes, Reference::None);
        self.push(&[], Reference::None);
    }

    /// Appends the current item as it is.
    pub fn keep(&mut self, item: &Item, bytes: &[u8]) {
        match item.reference {
            Reference::Jump { condition, .. } => {
                let long = &[0; 6][usize::from(condition.is_none())..];
                self.push(long, item.reference);
            }
            reference => self.push(bytes, reference),
        }
    }

    pub fn add(&mut self, instruction: &Instruction, literal: Option<&[u8]>) {
        let mut encoder = self.encoder.take().unwrap_or_else(|| Encoder::new(64));
        if let Err(cause) = encoder.encode(instruction, 0) {
            let code = instruction.code();
            self.failure = Some(unexpected(&format!("to encode {code:?} ({cause})"), &[]));
        }
        let reference = literal.map_or(Reference::None, |literal| Reference::Literal {
            field: encoder.get_constant_offsets().displacement_offset() as u8,
            position: self.literal(literal),
        });
        let mut buffer = encoder.take_buffer();
        self.push(&buffer, reference);
        buffer.clear();
        encoder.set_buffer(buffer);
        self.encoder = Some(encoder);
    }

    /// The position of a literal, which is a multiple of its size.
    fn literal(&mut self, bytes: &[u8]) -> u32 {
        const SEARCHED: usize = 64;
        let known = self.literals.chunks_exact(bytes.len()).enumerate().rev();
        if let Some((index, _)) = known.take(SEARCHED).find(|&(_, it)| it == bytes) {
            return (index * bytes.len()) as u32;
        }
        let position = self.literals.len().next_multiple_of(bytes.len());
        self.literals.resize(position, 0);
        self.literals.extend_from_slice(bytes);
        position as u32
    }

    fn push(&mut self, bytes: &[u8], reference: Reference) {
        let range = self.bytes.len()..self.bytes.len() + bytes.len();
        self.bytes.extend_from_slice(bytes);
        let last = self.pieces.len() - 1;
        match self.filling.take() {
            Some(gap) => self.pieces[gap].bytes = range,
            None => self.pieces.push(Piece {
                origin: self.pieces[last].origin,
                bytes: range,
                reference,
                position: 0,
            }),
        }
    }

    /// Gives each piece its position, and tells where the last one ends.
    fn place(&mut self) -> u32 {
        let mut position = 0;
        for piece in &mut self.pieces {
            piece.position = position;
            position += piece.bytes.len() as u32;
        }
        position
    }

    /// The new position of the item that starts at an old one.
    fn label(&self, old: u32) -> Option<u32> {
        let first = self.pieces.partition_point(|piece| piece.origin < old);
        let piece = self.pieces.get(first).filter(|piece| piece.origin == old)?;
        Some(piece.position)
    }

    /// Gives a jump two bytes if its target is near. That brings others nearer, hence the rounds.
    fn shorten_jumps(&mut self) {
        const ROUNDS: usize = 3;
        for _ in 0..ROUNDS {
            self.place();
            for index in 0..self.pieces.len() {
                let piece = &self.pieces[index];
                if let Reference::Jump { target, .. } = piece.reference
                    && let Some(target) = self.label(target)
                    && i8::try_from(distance(piece.position + SHORT_JUMP as u32, target)).is_ok()
                {
                    self.pieces[index].bytes = 0..SHORT_JUMP;
                }
            }
        }
    }

    /// Replaces a function's code, whose constants start at `data`.
    pub fn finish(mut self, code: &mut Code, data: usize) -> Result<()> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        self.shorten_jumps();
        let end = self.place();
        let constants = &code.bytes[data..];
        let new_data = match constants {
            [] => end as usize,
            _ => (end as usize).next_multiple_of(CONSTANT_ALIGNMENT) + data % CONSTANT_ALIGNMENT,
        };
        if !self.literals.is_empty() {
            let largest = self.literals.len().min(64).next_power_of_two();
            code.align = code
                .align
                .max(Align::new(largest as u64).unwrap_or_default());
        }
        let mut literals = new_data + constants.len();
        if !self.literals.is_empty() {
            literals = literals.next_multiple_of(code.align.get().min(64) as usize);
        }
        let label = |old: u32| match (old as usize).checked_sub(data) {
            Some(within) => Ok((new_data + within) as u32),
            None => (self.label(old)).ok_or_else(|| unexpected("a label at an instruction", &[])),
        };

        let mut bytes = Vec::with_capacity(literals + self.literals.len());
        for piece in &self.pieces {
            let (start, next) = (bytes.len(), piece.position + piece.bytes.len() as u32);
            bytes.extend_from_slice(&self.bytes[piece.bytes.clone()]);
            let own = &mut bytes[start..];
            let (field, value) = match piece.reference {
                Reference::None => continue,
                Reference::Jump { condition, target } => {
                    write_jump(own, condition, distance(next, label(target)?));
                    continue;
                }
                Reference::Relative { field, target } => (field, distance(next, label(target)?)),
                Reference::Literal { field, position } => {
                    (field, distance(next, literals as u32 + position))
                }
                Reference::Entry { table, target } => (0, distance(label(table)?, label(target)?)),
            };
            own[usize::from(field)..][..4].copy_from_slice(&value.to_le_bytes());
        }
        bytes.resize(new_data, PADDING);
        bytes.extend_from_slice(constants);
        bytes.resize(literals, 0);
        bytes.extend_from_slice(&self.literals);
        code.bytes = bytes;

        // A position within an instruction counts from the last piece of its item, which is itself.
        code.move_positions(|old| {
            self.label(old).unwrap_or_else(|| {
                let piece = &self.pieces[self.pieces.partition_point(|it| it.origin < old) - 1];
                piece.position + (old - piece.origin).min(piece.bytes.len() as u32)
            })
        });
        Ok(())
    }
}

pub(in crate::x86_64) fn distance(from: u32, to: u32) -> i32 {
    to.wrapping_sub(from) as i32
}

pub(in crate::x86_64) fn write_jump(bytes: &mut [u8], condition: Option<u8>, distance: i32) {
    let [a, b, c, d] = distance.to_le_bytes();
    match (bytes.len(), condition) {
        (SHORT_JUMP, None) => bytes.copy_from_slice(&[0xeb, a]),
        (SHORT_JUMP, Some(condition)) => bytes.copy_from_slice(&[0x70 | condition, a]),
        (_, None) => bytes.copy_from_slice(&[0xe9, a, b, c, d]),
        (_, Some(condition)) => bytes.copy_from_slice(&[0x0f, 0x80 | condition, a, b, c, d]),
    }
}

//! Steps from a frame to its caller by `.eh_frame`, so that the search for a handler can do without
//! the unwinder.
//!
//! The unwinder recovers every register of every frame. A search needs only the return address and
//! the two registers that compilers base a frame on, which takes a fraction of the time. This reads
//! the rules that compilers give ordinary functions, and gives up on any other.

use core::ptr;

use super::reader::{Encoding, Reader};
use crate::unwind::{self, Site};

// DWARF's numbers for registers.
const RBP: usize = 6;
const RSP: usize = 7;
const RETURN_ADDRESS: usize = 16;

// Call frame instructions. The first three have an operand in their low six bits.
const ADVANCE_LOC: u8 = 0x40;
const OFFSET: u8 = 0x80;
const RESTORE: u8 = 0xc0;
const NOP: u8 = 0x00;
const ADVANCE_LOC1: u8 = 0x02;
const ADVANCE_LOC2: u8 = 0x03;
const ADVANCE_LOC4: u8 = 0x04;
const REMEMBER_STATE: u8 = 0x0a;
const RESTORE_STATE: u8 = 0x0b;
const DEF_CFA: u8 = 0x0c;
const DEF_CFA_REGISTER: u8 = 0x0d;
const DEF_CFA_OFFSET: u8 = 0x0e;
const GNU_ARGS_SIZE: u8 = 0x2e;

/// The top of the stack after a call and `push rbp`.
#[repr(C)]
pub struct FrameRecord {
    rbp: usize,
    return_address: usize,
}

/// A live frame, stopped at a call.
#[derive(Clone, Copy)]
pub struct Registers {
    return_address: usize,
    rsp: usize,
    rbp: usize,
}

/// What `.eh_frame` says of a frame.
pub struct Description {
    pub personality: Option<usize>,
    pub site: Site,
    common: Common,
    instructions: Instructions,
}

/// The start and the end of a run of call frame instructions.
type Instructions = (Reader, Reader);

impl Registers {
    /// The frame that made the call.
    pub fn above(record: &FrameRecord) -> Self {
        Self {
            return_address: record.return_address,
            rsp: ptr::from_ref(record).addr() + size_of::<FrameRecord>(),
            rbp: record.rbp,
        }
    }

    pub fn stack_pointer(self) -> usize {
        self.rsp
    }

    #[inline]
    pub fn describe(self) -> Option<Description> {
        let instruction = self.return_address.wrapping_sub(1);
        let (entry, function) = unwind::find_description(instruction)?;
        let (mut reader, end) = open(Reader(entry))?;
        let common = reader;
        let common = Common::read(common.plus((reader.read::<u32>() as usize).wrapping_neg()))?;
        // The function's start and length.
        reader = reader.plus(2 * common.address_encoding.size());
        let length = reader.unsigned();
        let instructions = (reader.plus(length), end);
        let lsda = (common.lsda_encoding).map_or(0, |encoding| reader.address(encoding));
        Some(Description {
            personality: common.personality,
            site: Site {
                lsda: lsda as *const u8,
                function,
                instruction,
            },
            common,
            instructions,
        })
    }

    #[inline]
    pub fn caller(self, description: &Description) -> Option<Self> {
        let Description { site, common, .. } = description;
        let mut rules = Rules::default();
        rules.follow(common.instructions, usize::MAX)?;
        rules.follow(description.instructions, site.instruction - site.function)?;
        let base = match rules.base {
            RSP => self.rsp,
            RBP => self.rbp,
            _ => return None,
        };
        let rsp = base.wrapping_add(rules.offset);
        let saved = |slot: usize| Reader(rsp.wrapping_sub(8 * slot) as *const u8).read();
        Some(Self {
            return_address: saved(rules.return_address_slot?),
            rsp,
            rbp: rules.rbp_slot.map_or(self.rbp, saved),
        })
    }
}

/// The contents of an entry, unless its length has 64 bits.
fn open(mut reader: Reader) -> Option<(Reader, Reader)> {
    let length: u32 = reader.read();
    (length != u32::MAX).then(|| (reader, reader.plus(length as usize)))
}

/// A common information entry.
struct Common {
    personality: Option<usize>,
    lsda_encoding: Option<Encoding>,
    address_encoding: Encoding,
    instructions: Instructions,
}

impl Common {
    #[inline]
    fn read(entry: Reader) -> Option<Self> {
        let (mut reader, end) = open(entry)?;
        // Its identifier, version 1, and an augmentation that has a length.
        (reader.read::<[u8; 6]>() == *b"\0\0\0\0\x01z").then_some(())?;
        let mut letters = reader;
        while reader.read::<u8>() != 0 {}
        // Code counts in bytes, slots are 8 bytes downwards, and the return address is register 16.
        (reader.read::<[u8; 3]>() == [1, 0x78, RETURN_ADDRESS as u8]).then_some(())?;
        let length = reader.unsigned();
        let mut common = Self {
            personality: None,
            lsda_encoding: None,
            address_encoding: Encoding(0),
            instructions: (reader.plus(length), end),
        };
        loop {
            let encoding =
                |reader: &mut Reader| Some(Encoding(reader.read())).filter(|e| e.is_plain());
            match letters.read::<u8>() {
                0 => return Some(common),
                b'R' => common.address_encoding = encoding(&mut reader)?,
                b'L' => common.lsda_encoding = Some(encoding(&mut reader)?),
                b'P' => {
                    let encoding = encoding(&mut reader)?;
                    common.personality = Some(reader.address(encoding));
                }
                _ => return None,
            }
        }
    }
}

/// How to find the caller's registers. Its stack pointer is `base + offset`, and a slot is a number
/// of words below that.
#[derive(Clone, Copy, Default)]
struct Rules {
    base: usize,
    offset: usize,
    rbp_slot: Option<usize>,
    return_address_slot: Option<usize>,
}

impl Rules {
    /// Applies the instructions that come into force within `distance` bytes of code.
    #[inline(always)]
    fn follow(&mut self, (mut reader, end): Instructions, mut distance: usize) -> Option<()> {
        let (initial, mut remembered) = (*self, None);
        while reader < end {
            let byte: u8 = reader.read();
            let (code, operand) = match byte & 0xc0 {
                0 => (byte, 0),
                code => (code, usize::from(byte & 0x3f)),
            };
            let mut advance = 0;
            match (code, operand) {
                (NOP, _) => {}
                (ADVANCE_LOC, _) => advance = operand,
                (ADVANCE_LOC1, _) => advance = reader.read::<u8>().into(),
                (ADVANCE_LOC2, _) => advance = reader.read::<u16>().into(),
                (ADVANCE_LOC4, _) => advance = reader.read::<u32>() as usize,
                (DEF_CFA, _) => (self.base, self.offset) = (reader.unsigned(), reader.unsigned()),
                (DEF_CFA_REGISTER, _) => self.base = reader.unsigned(),
                (DEF_CFA_OFFSET, _) => self.offset = reader.unsigned(),
                (OFFSET, RBP) => self.rbp_slot = Some(reader.unsigned()),
                (OFFSET, RETURN_ADDRESS) => self.return_address_slot = Some(reader.unsigned()),
                (OFFSET, RSP) | (RESTORE, RETURN_ADDRESS) => return None,
                (OFFSET | GNU_ARGS_SIZE, _) => _ = reader.unsigned(),
                (RESTORE, RBP) => self.rbp_slot = initial.rbp_slot,
                (RESTORE, _) => {}
                (REMEMBER_STATE, _) if remembered.is_none() => remembered = Some(*self),
                (RESTORE_STATE, _) => *self = remembered.take()?,
                _ => return None,
            }
            match distance.checked_sub(advance) {
                Some(rest) => distance = rest,
                None => break,
            }
        }
        Some(())
    }
}

//! Overwrites instructions in Cranelift's code with ones that Cranelift cannot be asked for.
//!
//! Each patch takes a function's code and the position of the field that Cranelift wants relocated.

use cxxlift_abi::Result;

use super::unexpected;

/// Turns `lea symbol(%rip),%reg` into `mov symbol(%rip),%reg`, so that the field can lead to an entry
/// of the global offset table.
pub(crate) fn load_instead_of_address(code: &mut [u8], field: usize) -> Result<()> {
    const LEA: u8 = 0x8d;
    const MOV: u8 = 0x8b;
    let is_from_rip = |modrm: u8| modrm & 0b1100_0111 == 0b101;
    match &mut code[field.saturating_sub(3)..] {
        [0x48 | 0x4c, opcode @ LEA, modrm, _, _, _, _, ..] if is_from_rip(*modrm) => *opcode = MOV,
        found => return Err(unexpected("`lea` from %rip", found)),
    }
    Ok(())
}

/// Turns `movabs $symbol,%reg` into a read at `offset` from the thread pointer, which needs no relocation.
#[rustfmt::skip]
pub(crate) fn read_thread_pointer(code: &mut [u8], field: usize, offset: i32) -> Result<()> {
    let found = &mut code[field.saturating_sub(2)..];
    let Some(movabs @ [0x48 | 0x49, 0xb8..=0xbf, ..]) = found.first_chunk_mut::<10>() else {
        return Err(unexpected("`movabs`", found));
    };
    let (high, low) = (movabs[0] & 1, movabs[1] & 7);
    let [a, b, c, d] = offset.to_le_bytes();
    *movabs = [
        0x64, 0x48 | high << 2, 0x8b, low << 3 | 4, 0x25, a, b, c, d, // mov %fs:offset,%reg
        0x90,                                                         // nop
    ];
    Ok(())
}

//! Machine code as text, for people to read.

use iced_x86::{Decoder, DecoderOptions, Formatter, GasFormatter, Instruction, OpKind};

/// The length and the text of the instruction that `bytes` starts with. A byte that starts none
/// stands alone.
///
/// `operand` is the offset of the next field that the linker fills, the symbol for it, and what
/// follows that symbol in an address.
pub(crate) fn disassemble(bytes: &[u8], operand: Option<(u64, &str, &str)>) -> (usize, String) {
    let instruction = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    if instruction.is_invalid() {
        return (1, "(data)".to_owned());
    }
    let operand = operand.filter(|&(offset, ..)| offset < instruction.len() as u64);
    (instruction.len(), text_of(&instruction, operand))
}

fn text_of(instruction: &Instruction, operand: Option<(u64, &str, &str)>) -> String {
    let (mut formatter, mut text) = (GasFormatter::new(), String::new());
    let options = formatter.options_mut();
    options.set_rip_relative_addresses(true);
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    if instruction.op0_kind() == OpKind::NearBranch64 {
        formatter.format_mnemonic(instruction, &mut text);
        return match operand {
            Some((_, symbol, _)) => format!("{text} {symbol}"),
            None => format!("{text} .{:+}", instruction.near_branch64().cast_signed()),
        };
    }
    formatter.format(instruction, &mut text);
    match operand {
        Some((_, symbol, suffix)) => text.replace("(%rip)", &format!("{symbol}{suffix}(%rip)")),
        None => text,
    }
}

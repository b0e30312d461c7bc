//! Fills in the template of an `asm` statement: `%0`, `%[name]` and their modifiers, `%%`, `%=` and
//! `{AT&T|Intel}`.

use cxxlift_abi::{Error, Result};

use super::registers::Register;
use super::{Location, Operand, cell_position, reference};

/// Copies a template, and replaces each mention of an operand with what `fill` gives for the operand's
/// index and modifier.
fn substitute(
    mut template: &str,
    operands: &[Operand],
    serial: usize,
    mut fill: impl FnMut(usize, Option<char>) -> Option<String>,
) -> Result<String> {
    let mut text = String::new();
    let mut is_in_choice = false;
    while let Some(start) = template.find(['%', '{', '|', '}']) {
        text.push_str(&template[..start]);
        let (mark, rest) = template[start..].split_at(1);
        template = match (mark, rest.chars().next()) {
            ("%", Some(literal @ ('%' | '{' | '|' | '}'))) => {
                text.push(literal);
                &rest[1..]
            }
            ("%", Some('=')) => {
                text.push_str(&serial.to_string());
                &rest[1..]
            }
            ("%", next) => {
                let modifier = next.filter(char::is_ascii_alphabetic);
                let found = reference(&rest[usize::from(modifier.is_some())..], operands);
                let filled = found.and_then(|(index, rest)| Some((fill(index, modifier)?, rest)));
                let (operand, rest) = filled.ok_or_else(|| {
                    let shown: String = rest
                        .chars()
                        .take_while(char::is_ascii_alphanumeric)
                        .collect();
                    Error::new(format!(
                        "'%{shown}' in the assembly does not suit its operands"
                    ))
                })?;
                text.push_str(&operand);
                rest
            }
            ("{", _) => {
                is_in_choice = true;
                rest
            }
            ("|", _) if is_in_choice => &rest[rest.find('}').unwrap_or(rest.len())..],
            ("}", _) if is_in_choice => {
                is_in_choice = false;
                rest
            }
            _ => {
                text.push_str(mark);
                rest
            }
        };
    }
    Ok(text + template)
}

/// The operands that the template mentions.
pub(super) fn named_operands(template: &str, operands: &[Operand]) -> Result<Vec<usize>> {
    let mut named = Vec::new();
    substitute(template, operands, 0, |index, _| {
        named.push(index);
        Some(String::new())
    })?;
    Ok(named)
}

/// The template with its operands filled in. `base` is the register that points to the storage.
pub(super) fn expand(
    template: &str,
    operands: &[Operand],
    places: &[(Location, usize)],
    serial: usize,
    base: &str,
) -> Result<String> {
    substitute(template, operands, serial, |index, modifier| {
        match (places[index].0, operands[index].symbol) {
            (Location::Cell, _) if modifier != Some('z') => {
                let skipped = match modifier {
                    None | Some('b' | 'w' | 'k' | 'q' | 'x' | 'P') => 0,
                    Some('H') => 8,
                    _ => return None,
                };
                let position = cell_position(places[index].1).get() + skipped;
                Some(format!("{position}(%{base})"))
            }
            (Location::Label, _) => spell_address(&label(serial, index), modifier),
            (Location::Immediate(0), Some(symbol)) => spell_address(symbol, modifier),
            (Location::Immediate(offset), Some(symbol)) => {
                spell_address(&format!("{symbol}{offset:+}"), modifier)
            }
            (location, _) => spell(location, operands[index].size.get(), modifier),
        }
    })
}

/// The name in a stub of the label that is this operand.
pub(super) fn label(serial: usize, index: usize) -> String {
    format!(".Lcxxlift.label.{serial}.{index}")
}

fn spell_address(address: &str, modifier: Option<char>) -> Option<String> {
    Some(match modifier {
        None | Some('b' | 'w' | 'k' | 'q') => format!("${address}"),
        Some('c' | 'l' | 'p' | 'P') => address.to_owned(),
        Some('a') => format!("{address}(%rip)"),
        _ => return None,
    })
}

fn spell(location: Location, own_size: u64, modifier: Option<char>) -> Option<String> {
    const SIZES: [(char, char, u64); 4] =
        [('b', 'b', 1), ('w', 'w', 2), ('k', 'l', 4), ('q', 'q', 8)];
    let resized = SIZES.iter().find(|(letter, ..)| Some(*letter) == modifier);
    let size = resized.map_or(own_size, |&(.., size)| size);
    let modifier = modifier.filter(|_| resized.is_none());
    Some(match (location, modifier) {
        (_, Some('z')) => SIZES.iter().find(|(.., it)| *it == size)?.1.to_string(),
        (Location::Register(Register::Vector(index)), Some(letter @ ('x' | 't' | 'g'))) => {
            format!(
                "%{}",
                Register::Vector(index).name(16 << "xtg".find(letter)?)
            )
        }
        (Location::Register(register), None | Some('x' | 'P')) => {
            format!("%{}", register.name(size))
        }
        (Location::Register(register), Some('h')) => format!("%{}", register.high_byte()?),
        (Location::Register(register), Some('V')) => register.name(size),
        (Location::Register(register), Some('a'))
        | (Location::Memory(Some(register)), None | Some('x' | 'P')) => {
            format!("(%{})", register.name(8))
        }
        (Location::Memory(Some(register)), Some('H')) => format!("8(%{})", register.name(8)),
        (Location::Immediate(value), None) => format!("${value}"),
        (Location::Immediate(value), Some('c' | 'p' | 'P' | 'a')) => value.to_string(),
        (Location::Immediate(value), Some('n')) => value.wrapping_neg().to_string(),
        _ => return None,
    })
}

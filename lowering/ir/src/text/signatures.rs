//! Signatures as text, in both directions:
//!
//! ```text
//! passing(I8 rdi Sign, F32 xmm0+4, Memory(24, 8) stack+0) giving(I64 rax) registers(1, 1) stack(24, 8)
//! ```
//!
//! `variadic`, `result_address` and `microsoft` may follow. A plain signature, which has each value in the next
//! register of its class, is not written at all.

use cxxlift_abi::{Align, Bytes, Convention};

use super::scanner::{Parsed, Scanner};
use super::{displaced, list};
use crate::{Extension, Home, Parameter, Piece, Scalar, Signature};

const ARGUMENTS: &[&str] = &["rdi", "rsi", "rdx", "rcx", "r8", "r9"];
const RESULTS: &[&str] = &["rax", "rdx"];

/// The signature that text implies by saying only the types. There is none if registers run out.
pub(super) fn plain(parameters: &[Scalar], results: &[Scalar]) -> Option<Signature> {
    let place = |types: &[Scalar], most_integers: usize, most_vectors: u8| {
        let (mut integers, mut vectors) = (0, 0);
        let mut pieces = Vec::new();
        for &ty in types {
            let (home, taken) = match ty {
                Scalar::I128 | Scalar::F80 => return None,
                _ if ty.is_integer() => (
                    Home::Integer {
                        register: integers,
                        byte: 0,
                    },
                    &mut integers,
                ),
                _ => (
                    Home::Sse {
                        register: vectors,
                        byte: 0,
                    },
                    &mut vectors,
                ),
            };
            *taken += 1;
            if usize::from(integers) > most_integers || vectors > most_vectors {
                return None;
            }
            pieces.push(Piece {
                ty,
                home,
                extension: Extension::None,
            });
        }
        Some((pieces, integers, vectors))
    };
    let (parameters, integer_registers, sse_registers) = place(parameters, ARGUMENTS.len(), 8)?;
    Some(Signature {
        parameters: parameters.into_iter().map(Parameter::Piece).collect(),
        results: place(results, RESULTS.len(), 2)?.0,
        integer_registers,
        sse_registers,
        stack_align: Align::SIXTEEN,
        ..Signature::default()
    })
}

/// The text of a signature, with a space before it. It is empty for a plain signature.
pub(super) fn print(signature: &Signature) -> String {
    let parameters: Vec<Scalar> = signature.parameters.iter().map(|it| it.ty()).collect();
    let results: Vec<Scalar> = signature.results.iter().map(|it| it.ty).collect();
    if plain(&parameters, &results).as_ref() == Some(signature) {
        return String::new();
    }
    let parameter = |parameter: &Parameter| match *parameter {
        Parameter::Piece(piece) => print_piece(piece, ARGUMENTS),
        Parameter::Memory {
            position,
            size,
            align,
        } => {
            format!("Memory({size}, {}) stack+{position}", align.get())
        }
    };
    let mut text = format!(
        " passing({}) giving({}) registers({}, {})",
        list(&signature.parameters, parameter),
        list(&signature.results, |&piece| print_piece(piece, RESULTS)),
        signature.integer_registers,
        signature.sse_registers,
    );
    if (signature.stack_size, signature.stack_align) != (Bytes::ZERO, Align::SIXTEEN) {
        text += &format!(
            " stack({}, {})",
            signature.stack_size,
            signature.stack_align.get()
        );
    }
    text.extend(signature.is_variadic.then_some(" variadic"));
    text.extend(signature.has_result_address.then_some(" result_address"));
    text.extend((signature.convention == Convention::Microsoft).then_some(" microsoft"));
    text
}

fn print_piece(piece: Piece, integers: &[&str]) -> String {
    let home = match piece.home {
        Home::Integer { register, byte } => displaced(integers[usize::from(register)], byte),
        Home::Sse { register, byte } => displaced(format!("xmm{register}"), byte),
        Home::X87(register) => format!("st{register}"),
        Home::Stack(position) => format!("stack+{position}"),
        wide => wide.argument_register().unwrap_or_default().to_owned(),
    };
    match piece.extension {
        Extension::None => format!("{:?} {home}", piece.ty),
        extension => format!("{:?} {home} {extension:?}", piece.ty),
    }
}

/// The signature that comes next, if one is written.
pub(super) fn parse(line: &mut Scanner) -> Parsed<Option<Signature>> {
    if !line.eat("passing(") {
        return Ok(None);
    }
    let parameters = line.list(")", |line| {
        if !line.eat("Memory(") {
            return parse_piece(line, ARGUMENTS).map(Parameter::Piece);
        }
        let (size, align) = size_and_align(line)?;
        line.expect("stack")?;
        let position = line.size()?;
        Ok(Parameter::Memory {
            position,
            size,
            align,
        })
    })?;
    line.expect("giving(")?;
    let results = line.list(")", |line| parse_piece(line, RESULTS))?;
    line.expect("registers(")?;
    let [integer_registers, sse_registers] = line.list(")", Scanner::number)?[..] else {
        return line.error("expected two counts of registers");
    };
    let (stack_size, stack_align) = match line.eat("stack(") {
        true => size_and_align(line)?,
        false => (Bytes::ZERO, Align::SIXTEEN),
    };
    Ok(Some(Signature {
        parameters,
        results,
        stack_size,
        stack_align,
        integer_registers,
        sse_registers,
        is_variadic: line.eat("variadic"),
        has_result_address: line.eat("result_address"),
        convention: match line.eat("microsoft") {
            true => Convention::Microsoft,
            false => Convention::SystemV,
        },
    }))
}

fn size_and_align(line: &mut Scanner) -> Parsed<(Bytes, Align)> {
    let size = line.size()?;
    line.expect(",")?;
    let align = line.align()?;
    line.expect(")").map(|()| (size, align))
}

fn parse_piece(line: &mut Scanner, integers: &[&str]) -> Parsed<Piece> {
    let ty = line.scalar()?;
    let numbered = |word: &str, prefix: &str| word.strip_prefix(prefix)?.parse::<u8>().ok();
    let home = if line.eat("stack") {
        Home::Stack(line.size()?)
    } else if let Some(register) = line.try_word(|word| numbered(word, "st")) {
        Home::X87(register)
    } else if let Some(register) = line.try_word(|word| numbered(word, "ymm")) {
        Home::Ymm(register)
    } else if let Some(register) = line.try_word(|word| numbered(word, "zmm")) {
        Home::Zmm(register)
    } else if let Some(register) = line.try_word(|word| numbered(word, "xmm")) {
        Home::Sse {
            register,
            byte: line.offset()?,
        }
    } else {
        let register = line.known("a register", |word| {
            integers.iter().position(|&it| it == word)
        })?;
        Home::Integer {
            register: register as u8,
            byte: line.offset()?,
        }
    };
    let extension = line
        .one_of(&[Extension::Zero, Extension::Sign])
        .unwrap_or(Extension::None);
    Ok(Piece {
        ty,
        home,
        extension,
    })
}

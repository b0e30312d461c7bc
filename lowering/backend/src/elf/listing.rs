//! Writes an [`Object`] as text, of which GNU `as` makes an equivalent object.
//!
//! ```text
//! main:   .reloc .+1, R_X86_64_PLT32, puts-4
//!         .byte 0xe8,0x00,0x00,0x00,0x00      # call puts
//! ```
//!
//! Code is given as bytes, with each instruction in a comment. The assembler could choose other
//! encodings, and the unwind tables, the jump tables and the debug information all hold offsets.

use std::fmt::{self, Write};

use object::elf;
use rustc_hash::FxHashSet;

use super::tables::{Object, Relocation, Section, Symbol};
use crate::x86_64::disassemble;

/// The psABI's kinds of relocation by number, without `R_X86_64_`.
const RELOCATIONS: &str = "NONE 64 PC32 GOT32 PLT32 COPY GLOB_DAT JUMP_SLOT RELATIVE GOTPCREL 32 32S \
    16 PC16 8 PC8 DTPMOD64 DTPOFF64 TPOFF64 TLSGD TLSLD DTPOFF32 GOTTPOFF TPOFF32 PC64 GOTOFF64 \
    GOTPC32 GOT64 GOTPCREL64 GOTPC64 GOTPLT64 PLTOFF64 SIZE32 SIZE64 GOTPC32_TLSDESC TLSDESC_CALL \
    TLSDESC IRELATIVE RELATIVE64 PC32_BND PLT32_BND GOTPCRELX REX_GOTPCRELX CODE_4_GOTPCRELX \
    CODE_4_GOTTPOFF CODE_4_GOTPC32_TLSDESC CODE_5_GOTPCRELX CODE_5_GOTTPOFF CODE_5_GOTPC32_TLSDESC \
    CODE_6_GOTPCRELX CODE_6_GOTTPOFF CODE_6_GOTPC32_TLSDESC";

const FLAGS: [(u32, char); 9] = [
    (elf::SHF_ALLOC, 'a'),
    (elf::SHF_WRITE, 'w'),
    (elf::SHF_EXECINSTR, 'x'),
    (elf::SHF_MERGE, 'M'),
    (elf::SHF_STRINGS, 'S'),
    (elf::SHF_TLS, 'T'),
    (elf::SHF_GNU_RETAIN, 'R'),
    (elf::SHF_EXCLUDE, 'e'),
    (elf::SHF_GROUP, 'G'),
];

/// Data that starts with this many zeros, or printable characters, is shown as such.
const SHORTEST_RUN: usize = 4;
const BYTES_PER_LINE: usize = 16;

pub(super) fn write(object: &Object, source_name: &str) -> Vec<u8> {
    let mut listing = Listing {
        object,
        names: names(object),
        relocations: RELOCATIONS.split_ascii_whitespace().collect(),
        out: String::new(),
    };
    // Writing to a string cannot fail.
    let _ = listing.object(source_name);
    listing.out.into_bytes()
}

/// A string as the assembler reads it.
fn quoted(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// A name as the assembler reads it, which knows no escapes there but those of `"` and `\`.
fn spelled(name: &str) -> String {
    let is_plain = !name.starts_with(|it: char| it.is_ascii_digit() || it == '$')
        && (name.chars()).all(|it| it.is_ascii_alphanumeric() || "_.$".contains(it));
    match is_plain {
        true => name.to_owned(),
        false => format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")),
    }
}

/// The name of each symbol. Local ones may lack a name or share one, so those get a number.
///
/// The assembler drops a name that starts with `.L`, and refers to the section instead. That suits
/// the symbol of a section, but not what is reached through the GOT or lies among merged strings.
fn names(object: &Object) -> Vec<String> {
    let is_local = |symbol: &Symbol| symbol.binding == elf::STB_LOCAL;
    let globals = object.symbols.iter().filter(|symbol| !is_local(symbol));
    let mut taken: FxHashSet<String> = globals.map(|symbol| symbol.name.to_string()).collect();
    let name = |(index, symbol): (usize, &Symbol)| {
        if symbol.kind == elf::STT_SECTION {
            return format!(".Lsection{index}");
        }
        let mut name = symbol.name.to_string();
        if is_local(symbol) {
            if name.is_empty() || name.starts_with(".L") {
                name = format!("local{name}.{index}");
            }
            while !taken.insert(name.clone()) {
                name = format!("{name}.{index}");
            }
        }
        spelled(&name)
    };
    object.symbols.iter().enumerate().map(name).collect()
}

struct Listing<'o> {
    object: &'o Object<'o>,
    names: Vec<String>,
    relocations: Vec<&'static str>,
    out: String,
}

impl Listing<'_> {
    fn object(&mut self, source_name: &str) -> fmt::Result {
        if !source_name.is_empty() {
            writeln!(self.out, "\t.file {}", quoted(source_name.as_bytes()))?;
        }
        let mut labels = vec![Vec::new(); self.object.sections.len()];
        for (index, symbol) in self.object.symbols.iter().enumerate() {
            match symbol.definition {
                Some((at, _)) => labels[at.section.0].push((at.offset.get(), index)),
                None => self.declare(index)?,
            }
        }
        for (section, mut labels) in self.object.sections.iter().zip(labels) {
            labels.sort_unstable();
            self.begin(section)?;
            self.contents(section, &labels)?;
        }
        Ok(())
    }

    /// Says all that there is to say of a symbol, but for its place in a section.
    fn declare(&mut self, index: usize) -> fmt::Result {
        let (symbol, name, out) = (
            &self.object.symbols[index],
            &self.names[index],
            &mut self.out,
        );
        let binding = match symbol.binding {
            elf::STB_LOCAL => None,
            elf::STB_WEAK | elf::STB_GNU_UNIQUE => Some("weak"),
            _ => Some("globl"),
        };
        let visibility = match symbol.visibility {
            elf::STV_INTERNAL => Some("internal"),
            elf::STV_HIDDEN => Some("hidden"),
            elf::STV_PROTECTED => Some("protected"),
            _ => None,
        };
        for directive in binding.into_iter().chain(visibility) {
            writeln!(out, "\t.{directive} {name}")?;
        }
        let kind = match symbol.kind {
            _ if symbol.binding == elf::STB_GNU_UNIQUE => Some("gnu_unique_object"),
            elf::STT_FUNC => Some("function"),
            elf::STT_GNU_IFUNC => Some("gnu_indirect_function"),
            elf::STT_OBJECT => Some("object"),
            elf::STT_TLS => Some("tls_object"),
            _ => None,
        };
        if let Some(kind) = kind {
            writeln!(out, "\t.type {name}, @{kind}")?;
        }
        match (symbol.definition, symbol.unplaced) {
            (Some((_, size)), _) if size.get() != 0 => {
                writeln!(out, "\t.size {name}, {}", size.get())
            }
            (None, Some(it)) if it.section == elf::SHN_COMMON => {
                writeln!(out, "\t.comm {name}, {}, {}", it.size.get(), it.value)
            }
            (None, Some(it)) => writeln!(out, "\t.set {name}, {}", it.value),
            _ => Ok(()),
        }
    }

    fn begin(&mut self, section: &Section) -> fmt::Result {
        let flags = section.flags | section.group.map_or(0, |_| elf::SHF_GROUP);
        let letters = FLAGS.iter().filter(|(flag, _)| flags & flag != 0);
        let letters: String = letters.map(|&(_, letter)| letter).collect();
        let kind = match section.kind {
            elf::SHT_PROGBITS => "progbits".to_owned(),
            elf::SHT_NOBITS => "nobits".to_owned(),
            elf::SHT_NOTE => "note".to_owned(),
            elf::SHT_INIT_ARRAY => "init_array".to_owned(),
            elf::SHT_FINI_ARRAY => "fini_array".to_owned(),
            elf::SHT_PREINIT_ARRAY => "preinit_array".to_owned(),
            other => format!("{other:#x}"),
        };
        let name = spelled(&section.name);
        write!(self.out, "\n\t.section {name}, \"{letters}\", @{kind}")?;
        if flags & elf::SHF_MERGE != 0 {
            self.out += ", 1";
        }
        if let Some(group) = section.group {
            write!(
                self.out,
                ", {}, comdat",
                spelled(&self.object.groups[group.0].name)
            )?;
        }
        writeln!(self.out, "\n\t.balign {}", section.align.get())
    }

    /// `labels` holds offsets and the indices of their symbols, in order.
    fn contents(&mut self, section: &Section, labels: &[(u64, usize)]) -> fmt::Result {
        let mut relocations: Vec<_> = (section.relocations.iter())
            .map(|&(offset, relocation)| (offset.get(), relocation))
            .collect();
        relocations.sort_by_key(|&(offset, _)| offset);
        let (mut relocations, mut labels) = (&relocations[..], labels);
        let (size, mut at) = (section.size.get(), 0);
        while at < size {
            while let Some((&(_, symbol), rest)) = labels.split_first().filter(|it| it.0.0 == at) {
                self.declare(symbol)?;
                writeln!(self.out, "{}:", self.names[symbol])?;
                labels = rest;
            }
            let end = labels.first().map_or(size, |label| label.0.min(size));
            at += match section.bytes.get(at as usize..end as usize) {
                Some(bytes) if section.flags & elf::SHF_EXECINSTR != 0 => {
                    self.instruction(bytes, at, &mut relocations)?
                }
                Some(bytes) => self.data(bytes, at, &mut relocations)?,
                None => writeln!(self.out, "\t.zero {}", end - at).map(|()| end - at)?,
            };
        }
        self.relocate(at, u64::MAX, &mut relocations)?;
        // Assembly can put a symbol at the end of its section, or outside it.
        for &(offset, symbol) in labels {
            self.declare(symbol)?;
            let distance = offset.wrapping_sub(size).cast_signed();
            writeln!(self.out, "\t.set {}, .{distance:+}", self.names[symbol])?;
        }
        Ok(())
    }

    fn operand(&self, relocation: Relocation) -> String {
        let symbol = &self.object.symbols[relocation.target.0];
        let section = (symbol.definition).map(|(at, _)| &self.object.sections[at.section.0]);
        // The linker moves merged strings apart. Only an offset from the section itself follows its
        // string, and not one from a label at the start.
        let name = match section {
            Some(it) if symbol.kind == elf::STT_SECTION && it.flags & elf::SHF_MERGE != 0 => {
                spelled(&it.name)
            }
            _ => self.names[relocation.target.0].clone(),
        };
        match (name, relocation.addend) {
            (name, 0) => name,
            (name, addend) => format!("{name}{addend:+}"),
        }
    }

    /// Writes the pending relocations that lie before `end`, while the text stands at `at`.
    fn relocate(&mut self, at: u64, end: u64, pending: &mut &[(u64, Relocation)]) -> fmt::Result {
        while let Some((&(offset, relocation), rest)) =
            pending.split_first().filter(|it| it.0.0 < end)
        {
            let kind = self
                .relocations
                .get(relocation.kind as usize)
                .unwrap_or(&"?");
            let operand = self.operand(relocation);
            writeln!(
                self.out,
                "\t.reloc .+{}, R_X86_64_{kind}, {operand}",
                offset - at
            )?;
            *pending = rest;
        }
        Ok(())
    }

    /// Writes the first instruction of `bytes`, and gives its length.
    fn instruction(
        &mut self,
        bytes: &[u8],
        at: u64,
        pending: &mut &[(u64, Relocation)],
    ) -> Result<u64, fmt::Error> {
        let operand = pending.first().map(|&(offset, relocation)| {
            let suffix = match relocation.kind {
                elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
                    "@GOTPCREL"
                }
                elf::R_X86_64_GOTTPOFF => "@gottpoff",
                elf::R_X86_64_TLSGD => "@tlsgd",
                _ => "",
            };
            (
                offset - at,
                self.names[relocation.target.0].as_str(),
                suffix,
            )
        });
        let (length, text) = disassemble(bytes, operand);
        self.relocate(at, at + length as u64, pending)?;
        writeln!(self.out, "\t.byte {:<40}# {text}", listed(&bytes[..length]))?;
        Ok(length as u64)
    }

    /// Writes a line's worth of `bytes`, and gives how many that is.
    fn data(
        &mut self,
        bytes: &[u8],
        at: u64,
        pending: &mut &[(u64, Relocation)],
    ) -> Result<u64, fmt::Error> {
        if let [(offset, relocation), rest @ ..] = *pending
            && (*offset, relocation.kind) == (at, elf::R_X86_64_64)
            && self.object.symbols[relocation.target.0].binding != elf::STB_LOCAL
            && bytes.len() >= 8
            && rest.first().is_none_or(|next| next.0 >= at + 8)
        {
            *pending = rest;
            let operand = self.operand(*relocation);
            return writeln!(self.out, "\t.quad {operand}").map(|()| 8);
        }
        self.relocate(at, at + 1, pending)?;
        let free = pending.first().map_or(u64::MAX, |next| next.0 - at);
        let bytes = &bytes[..free.min(bytes.len() as u64) as usize];
        let is_text = |byte: &u8| matches!(byte, b' '..=b'~' | b'\t' | b'\n');
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        let text = bytes.iter().take_while(|byte| is_text(byte)).count();
        let (length, line) = if zeros >= SHORTEST_RUN {
            (zeros, format!(".zero {zeros}"))
        } else if text >= SHORTEST_RUN && bytes.get(text) == Some(&0) {
            (text + 1, format!(".string {}", quoted(&bytes[..text])))
        } else if text >= SHORTEST_RUN {
            (text, format!(".ascii {}", quoted(&bytes[..text])))
        } else {
            let starts_text = |index: &usize| {
                (bytes.get(*index..index + SHORTEST_RUN)).is_some_and(|run| run.iter().all(is_text))
            };
            let most = bytes.len().min(BYTES_PER_LINE);
            let length = (1..most).find(starts_text).unwrap_or(most);
            (length, format!(".byte {}", listed(&bytes[..length])))
        };
        writeln!(self.out, "\t{line}").map(|()| length as u64)
    }
}

fn listed(bytes: &[u8]) -> String {
    let numbers: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
    numbers.join(",")
}

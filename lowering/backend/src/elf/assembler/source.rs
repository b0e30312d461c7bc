//! Writes the assembler's input: the module's assembly, between declarations of the symbols that it
//! names.
//!
//! ```text
//! .section .cxxlift.symbol.0; .globl f; f:      an empty stand-in for each of our definitions
//! the assembly outside functions, then a function for each statement
//! .section .cxxlift.references; .quad g         one use of each symbol that we import
//! ```
//!
//! Directives such as `.set`, `.weak` and `.symver` then act as they would among a compiler's output.

use std::fmt::Write as _;

use cxxlift_abi::{Linkage, Visibility};
use cxxlift_ir::{Definition, EntityRef, SymbolId, SymbolName};
use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::Target;
use crate::codegen::Compiled;
use crate::elf::Writer;
use crate::elf::tables::{Symbol, SymbolIndex};

/// The start of the name of a stand-in's section. The stand-in's index in [`Source::defined`] follows.
pub(super) const STAND_IN: &str = ".cxxlift.symbol.";
/// The section with an address for each of [`Source::imported`].
pub(super) const REFERENCES: &str = ".cxxlift.references";

pub(super) struct Source {
    pub text: String,
    pub defined: Vec<SymbolIndex>,
    pub imported: Vec<String>,
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$') || !letter.is_ascii()
}

/// Tells which names some assembly may use, so that a large unit need not declare them all.
fn mentions(assembly: &str) -> impl Fn(&str) -> bool {
    // A macro can put a name together, and an included file can hold any name.
    let hides_names = [".macro", ".irp", ".include"]
        .iter()
        .any(|it| assembly.contains(it));
    let words = assembly.split(|letter| !is_in_name(letter));
    let words: FxHashSet<&str> = words
        .flat_map(|word| [word, word.trim_start_matches('$')])
        .collect();
    move |name| {
        let is_name = !name.is_empty() && name.chars().all(is_in_name);
        is_name && (hides_names || words.contains(name))
    }
}

/// A symbol's binding as the assembler is told it. A unique symbol is declared weak, because the
/// assembler would need a group for it.
pub(super) fn declared_binding(symbol: &Symbol) -> u8 {
    match symbol.binding {
        elf::STB_GNU_UNIQUE => elf::STB_WEAK,
        binding => binding,
    }
}

/// For each symbol that code refers to, the function that does so, or `None` if several do.
fn sole_callers(compiled: &Compiled) -> FxHashMap<SymbolId, Option<SymbolId>> {
    let mut callers = FxHashMap::default();
    for (caller, code) in (0..).map(SymbolId).zip(&compiled.functions) {
        for relocation in code.iter().flat_map(|code| &code.relocations) {
            if let Target::Symbol(callee) = relocation.target {
                let sole: &mut Option<_> = callers.entry(callee).or_insert(Some(caller));
                *sole = sole.filter(|&sole| sole == caller);
            }
        }
    }
    callers
}

/// The directives that let other objects see a function of the assembler's, if they may.
fn binding(name: &str, symbol: &cxxlift_ir::Symbol) -> String {
    let directive = match symbol.linkage {
        Linkage::Internal => return String::new(),
        Linkage::External => ".globl",
        _ => ".weak",
    };
    match symbol.visibility {
        Visibility::Hidden => format!("{directive} {name}; .hidden {name}"),
        Visibility::Protected => format!("{directive} {name}; .protected {name}"),
        _ => format!("{directive} {name}"),
    }
}

fn stand_in(number: usize, symbol: &Symbol) -> String {
    let name = format!("\"{}\"", symbol.name);
    let (flags, kind) = match symbol.kind {
        elf::STT_FUNC => ("a", "function"),
        elf::STT_TLS => ("awT", "tls_object"),
        _ => ("a", "object"),
    };
    let binding = match declared_binding(symbol) {
        elf::STB_LOCAL => String::new(),
        elf::STB_WEAK => format!(".weak {name}"),
        _ => format!(".globl {name}"),
    };
    let visibility = match symbol.visibility {
        elf::STV_HIDDEN => format!(".hidden {name}"),
        elf::STV_PROTECTED => format!(".protected {name}"),
        _ => String::new(),
    };
    format!(
        ".section {STAND_IN}{number},\"{flags}\",@nobits\n{binding}\n{visibility}\n\
         .type {name},@{kind}\n{name}:\n"
    )
}

impl<'a> Writer<'a> {
    pub(super) fn assembler_source(&self, compiled: &Compiled) -> Option<Source> {
        let assembly = self.assembly(compiled);
        if assembly.is_empty() {
            return None;
        }
        let is_mentioned = mentions(&assembly);
        let mut source = Source {
            text: String::new(),
            defined: Vec::new(),
            imported: Vec::new(),
        };
        for (index, symbol) in (0..).map(SymbolIndex).zip(&self.object.symbols) {
            if is_mentioned(&symbol.name) && self.globals.get(&*symbol.name) == Some(&index) {
                source.text += &stand_in(source.defined.len(), symbol);
                source.defined.push(index);
            }
        }
        let _ = writeln!(
            source.text,
            ".text\n{assembly}\n.att_syntax\n.section {REFERENCES}"
        );

        let mut imports = self.imports(compiled);
        imports.retain(|(name, _)| is_mentioned(name) && !self.globals.contains_key(name));
        let mut is_weak = FxHashMap::<&str, bool>::default();
        for &(name, linkage) in &imports {
            *is_weak.entry(name).or_insert(true) &= linkage == Linkage::Weak;
        }
        for (name, _) in imports {
            let Some(is_weak) = is_weak.remove(name) else {
                continue;
            };
            if is_weak {
                let _ = writeln!(source.text, ".weak \"{name}\"");
            }
            let _ = writeln!(source.text, ".quad \"{name}\"");
            source.imported.push(name.to_owned());
        }
        Some(source)
    }

    fn assembly(&self, compiled: &Compiled) -> String {
        let mut text = self.program.assembly.clone();
        let mut callers = None;
        for (id, (symbol, name)) in (0..)
            .map(SymbolId)
            .zip(self.program.symbols.values().zip(self.names))
        {
            if let Definition::Assembly(body) = &symbol.definition {
                let callers = callers.get_or_insert_with(|| sole_callers(compiled));
                // A naked function is placed and seen as its own declaration says.
                let is_naked = matches!(symbol.name, SymbolName::Entity(_));
                let owner = if is_naked {
                    Some(id)
                } else {
                    callers.get(&id).copied().flatten()
                };
                let (section, binding) =
                    (self.statement_section(name, owner), binding(name, symbol));
                let align = symbol.align.get().max(16);
                let is_target = is_naked
                    && !symbol.traits.is_untracked
                    && self.options.control_flow_protection.tracks_branches();
                let mark = if is_target { "; endbr64" } else { "" };
                // Earlier assembly may have left another syntax or section in force.
                let _ = writeln!(
                    text,
                    ".att_syntax; {section}; .balign {align}; {binding}\n\
                     .type {name},@function; {name}: .cfi_startproc{mark}\n\
                     {body}\n.cfi_endproc; .size {name},.-{name}"
                );
            }
        }
        text
    }

    /// The directive for the section of a statement's stub. A stub with only one caller shares that
    /// caller's named section and COMDAT group, so that the linker places, keeps and drops the two
    /// together.
    fn statement_section(&self, name: &str, caller: Option<SymbolId>) -> String {
        let is_plain = |name: &&str| !name.contains(['"', '\\', '\n']);
        let caller = caller.map(|id| (id, &self.program.symbols[id]));
        let named = caller
            .and_then(|(_, it)| it.section.as_ref())
            .map(|it| it.name.as_str());
        let group = caller
            .filter(|(_, it)| matches!(it.linkage, Linkage::Vague | Linkage::Instantiated))
            .map(|(id, it)| self.names[it.group.unwrap_or(id).index()].as_str())
            .filter(is_plain);
        let section = match (named.filter(is_plain), group) {
            (Some(named), _) => named.to_owned(),
            (None, Some(group)) => format!(".text.{group}"),
            _ if self.options.function_sections => format!(".text.{name}"),
            _ => ".text".to_owned(),
        };
        match group {
            Some(group) => format!(".section \"{section}\",\"axG\",@progbits,\"{group}\",comdat"),
            None => format!(".section \"{section}\",\"ax\",@progbits"),
        }
    }

    /// Each reference of ours to a name that the program does not define.
    fn imports(&self, compiled: &Compiled) -> Vec<(&'a str, Linkage)> {
        let mut imports = Vec::new();
        for (symbol, name) in self.program.symbols.values().zip(self.names) {
            if let (Definition::None, SymbolName::Entity(_)) = (&symbol.definition, &symbol.name) {
                imports.push((name.as_str(), symbol.linkage));
            }
        }
        for code in compiled.all_code() {
            imports.extend(
                code.handlers
                    .as_ref()
                    .map(|_| (self.personality, Linkage::External)),
            );
            for relocation in &code.relocations {
                if let Target::Runtime(name) = relocation.target {
                    imports.push((name, Linkage::External));
                }
            }
        }
        imports
    }
}

//! Reads a program's symbols. `parse_body` reads what is inside a function.

use std::collections::HashMap;

use cxxlift_abi::{Inlining, Linkage, Offset, ThreadModel, Visibility};
use cxxlift_itanium::{Adjustment, ReferenceKind};

use super::names::marks;
use super::parse_body::parse_body;
use super::scanner::{Parsed, Scanner, SyntaxError};
use crate::verify::verify;
use crate::{
    Data, Definition, Hook, Moment, Mutability, Program, Relocation, Section, Signature,
    SignatureId, Symbol, SymbolId, SymbolKind, SymbolName,
};

const SYMBOLS: &[&str] = &[
    "declare",
    "function",
    "data",
    "alias",
    "assembly",
    "indirect",
    "trampoline",
    "thunk",
];
const DIRECTIVES: [&str; 4] = ["at", "top_level", "assembly_name", "library"];

/// Reads what [`print`](super::print()) writes of a program in core form, and verifies each function.
pub fn parse(text: &str) -> Result<Program, SyntaxError> {
    let lines: Vec<Scanner> = Scanner::lines(text).collect();
    let mut parser = Parser::default();
    // Symbols get their ids first, because one may be used before it is written.
    for mut line in lines
        .iter()
        .copied()
        .filter(|line| SYMBOLS.contains(&line.peek()))
    {
        parser.declare(&mut line)?;
    }
    let continues =
        |line: &Scanner| !SYMBOLS.contains(&line.peek()) && !DIRECTIVES.contains(&line.peek());
    for paragraph in lines.chunk_by(|_, next| continues(next)) {
        let (mut head, mut rest) = (paragraph[0], &paragraph[1..]);
        match SYMBOLS.contains(&head.peek()) {
            true => parser.symbol(&mut head, &mut rest)?,
            false => parser.directive(&mut head)?,
        }
        head.finish()?;
        rest.iter().try_for_each(Scanner::finish)?;
    }
    Ok(parser.program)
}

#[derive(Default)]
pub(super) struct Parser {
    pub program: Program,
    symbols: HashMap<String, SymbolId>,
    signatures: HashMap<Signature, SignatureId>,
}

impl Parser {
    fn declare(&mut self, line: &mut Scanner) -> Parsed<()> {
        use Linkage::{AvailableExternally, External, Instantiated, Internal, Vague, Weak};
        let kind = match line.word() {
            "data" => SymbolKind::Object,
            _ => SymbolKind::Function,
        };
        let linkages = [
            External,
            Internal,
            Vague,
            Instantiated,
            Weak,
            AvailableExternally,
        ];
        let linkage = line.choice("a linkage", &linkages)?;
        let name = line.name()?;
        let symbol = Symbol::new(SymbolName::Parsed(name.as_str().into()), kind);
        let id = self.program.symbols.push(Symbol { linkage, ..symbol });
        match self.symbols.insert(name, id) {
            Some(_) => line.error("an earlier symbol has this name"),
            None => Ok(()),
        }
    }

    /// The symbol whose name comes next.
    pub fn reference(&self, line: &mut Scanner) -> Parsed<SymbolId> {
        let name = line.name()?;
        let symbol = self.symbols.get(&name).copied();
        symbol.map_or_else(|| line.error(format!("@{name} is not declared")), Ok)
    }

    pub fn intern(&mut self, signature: Signature) -> SignatureId {
        let entry = self.signatures.entry(signature);
        *entry.or_insert_with_key(|new| self.program.signatures.push(new.clone()))
    }

    /// Reads a symbol's properties and definition, and takes from `rest` the lines that belong to it.
    fn symbol(&mut self, head: &mut Scanner, rest: &mut &[Scanner]) -> Parsed<()> {
        let (keyword, _linkage) = (head.word(), head.word());
        let id = self.reference(head)?;
        self.program.symbols[id] = self.properties(head, self.program.symbols[id].clone())?;
        let mut target = || head.expect("=").and_then(|()| self.reference(head));
        self.program.symbols[id].definition = match keyword {
            "alias" => Definition::Alias(target()?),
            "indirect" => Definition::Indirect(target()?),
            "trampoline" => Definition::Trampoline(target()?),
            "thunk" => {
                let target = target()?;
                thunk(head, target)?
            }
            "function" => {
                let body = parse_body(self, head, std::mem::take(rest))?;
                verify(&body, &self.program.signatures).or_else(|fault| head.error(fault))?;
                Definition::Body(Box::new(body))
            }
            "data" => Definition::Data(Box::new(self.data(head, std::mem::take(rest))?)),
            "assembly" => {
                let whole =
                    |mut line: Scanner| line.string().and_then(|it| line.finish().map(|()| it));
                let lines = std::mem::take(rest).iter().copied().map(whole);
                Definition::Assembly(lines.collect::<Parsed<String>>()?.into())
            }
            _ => Definition::None,
        };
        Ok(())
    }

    fn properties(&self, line: &mut Scanner, mut symbol: Symbol) -> Parsed<Symbol> {
        use SymbolKind::{Function, Object, ThreadLocal};
        loop {
            if let Some(mark) = marks(&mut symbol).into_iter().find(|mark| line.eat(mark.0)) {
                *mark.1 = true;
            } else if let Some(kind) = line.one_of(&[Function, Object, ThreadLocal]) {
                symbol.kind = kind;
            } else if let Some(visibility) =
                line.one_of(&[Visibility::Hidden, Visibility::Protected])
            {
                symbol.visibility = visibility;
            } else if line.eat("inline") {
                symbol.traits.inlining = line.choice(
                    "Hint, Always or Never",
                    &[Inlining::Hint, Inlining::Always, Inlining::Never],
                )?;
            } else if line.eat("static_model") {
                symbol.thread_model = ThreadModel::Static;
            } else if line.eat("align") {
                symbol.align = line.align()?;
            } else if matches!(line.peek(), "section" | "zeros_section") {
                let (is_for_zeros, name) = (line.word() != "section", line.string()?);
                symbol.section = Some(Section { name, is_for_zeros });
            } else if line.eat("group") {
                symbol.group = Some(self.reference(line)?);
            } else if line.eat("accompanies") {
                symbol.accompanies = Some(self.reference(line)?);
            } else {
                return Ok(symbol);
            }
        }
    }

    fn data(&self, head: &mut Scanner, lines: &[Scanner]) -> Parsed<Data> {
        use Mutability::{Opaque, ReadOnly, String, Writable};
        use ReferenceKind::{Absolute, RelativeCell, RelativeFunction};
        head.expect(":")?;
        let size = head.size()?;
        head.expect("bytes").and_then(|()| head.expect(","))?;
        let mutability = head.choice("a mutability", &[Writable, ReadOnly, Opaque, String])?;
        let (mut bytes, mut relocations) = (Vec::new(), Vec::new());
        for line in &mut lines.to_vec() {
            if line.starts_with('"') {
                bytes.extend(line.bytes()?);
            } else {
                let position = line.size()?;
                line.expect(":")?;
                let kind = line.choice(
                    "a kind of relocation",
                    &[Absolute, RelativeFunction, RelativeCell],
                )?;
                let (target, addend) = (self.reference(line)?, Offset::new(line.offset()?));
                relocations.push(Relocation {
                    position,
                    kind,
                    target,
                    addend,
                });
            }
            line.finish()?;
        }
        if !relocations.is_sorted_by_key(|it| it.position) {
            return head.error("the relocations are not in order of position");
        }
        if bytes.len() as u64 > size.get() {
            return head.error("there are more bytes than the size says");
        }
        Ok(Data {
            size,
            bytes,
            relocations,
            mutability,
        })
    }

    fn directive(&mut self, line: &mut Scanner) -> Parsed<()> {
        if line.eat("at") {
            let moment = line.choice("Start or Exit", &[Moment::Start, Moment::Exit])?;
            let function = self.reference(line)?;
            let priority = line.eat("priority").then(|| line.number()).transpose()?;
            self.program.hooks.push(Hook {
                function,
                moment,
                priority,
            });
        } else if line.eat("top_level") {
            self.program.assembly += &line.string()?;
        } else if line.eat("assembly_name") {
            let name = line.string()?;
            let symbol = line.expect("=").and_then(|()| self.reference(line))?;
            self.program.assembly_names.push((name, symbol));
        } else if line.eat("library") {
            self.program.libraries.push(line.string()?);
        } else {
            return line.expected("a symbol or a directive");
        }
        Ok(())
    }
}

fn thunk(line: &mut Scanner, target: SymbolId) -> Parsed<Definition> {
    fn part<T: std::str::FromStr>(line: &mut Scanner, word: &str) -> Parsed<T> {
        line.expect(",").and_then(|()| line.expect(word))?;
        line.number()
    }
    let (register, fixed) = (part(line, "argument")?, part(line, "fixed")?);
    let slot = (!line.is_done())
        .then(|| part(line, "vtable"))
        .transpose()?;
    let adjustment = Adjustment::new(Offset::new(fixed), slot.map(Offset::new));
    Ok(Definition::Thunk {
        target,
        register,
        adjustment,
    })
}

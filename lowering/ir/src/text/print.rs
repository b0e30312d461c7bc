//! Writes a program's symbols. `print_body` writes what is inside a function.

use std::cell::Cell;

use cxxlift_abi::{Align, Inlining, ThreadModel, Visibility};

use super::names::{Names, marks};
use super::print_body::Printer;
use super::{displaced, list, quoted, signatures};
use crate::{Body, Definition, EntityRef, Program, Symbol, SymbolId, SymbolKind, SymbolName};

type Namer<'a> = &'a dyn Fn(SymbolId) -> String;

/// The text of a whole program, which [`parse`](super::parse()) reads.
pub fn print(program: &Program, names: &Names) -> String {
    let is_mentioned = vec![Cell::new(false); program.symbols.len()];
    let name = &|symbol: SymbolId| {
        is_mentioned[symbol.index()].set(true);
        names.of(symbol)
    };
    let definitions: Vec<Option<String>> = (program.symbols.keys())
        .map(|id| definition(program, name, id))
        .collect();
    let directives = directives(program, name);
    let paragraphs = program
        .symbols
        .keys()
        .zip(definitions)
        .filter_map(|(id, text)| {
            let declaration = || title("declare", program, name, id, SymbolKind::Function) + "\n";
            text.or_else(|| is_mentioned[id.index()].get().then(declaration))
        });
    let directives = (!directives.is_empty()).then(|| directives.join("\n") + "\n");
    paragraphs.chain(directives).collect::<Vec<_>>().join("\n")
}

/// The text of one function with this body, which need not be in the program at the moment.
pub fn print_function(program: &Program, names: &Names, id: SymbolId, body: &Body) -> String {
    function(program, &|symbol| names.of(symbol), id, body)
}

fn function(program: &Program, name: Namer, id: SymbolId, body: &Body) -> String {
    let signature = &program.signatures[body.signature];
    let mut head = title("function", program, name, id, SymbolKind::Function);
    let extensions: Vec<String> = body.instruction_set.extensions().map(quoted).collect();
    if !extensions.is_empty() {
        head += &format!(" using({})", extensions.join(", "));
    }
    match signatures::print(signature).as_str() {
        "" if signature.results.is_empty() => {}
        "" => {
            head += &format!(
                " -> {}",
                list(&signature.results, |it| format!("{:?}", it.ty))
            )
        }
        written => head += written,
    }
    let mut lines = vec![head];
    Printer {
        body,
        name,
        program: Some(program),
    }
    .body(program, &mut lines);
    lines.join("\n") + "\n"
}

fn definition(program: &Program, name: Namer, id: SymbolId) -> Option<String> {
    let code = |keyword| title(keyword, program, name, id, SymbolKind::Function);
    Some(match &program.symbols[id].definition {
        Definition::None => return None,
        Definition::Body(body) => function(program, name, id, body),
        Definition::Data(data) => {
            let title = title("data", program, name, id, SymbolKind::Object);
            let mut text = format!("{title}: {} bytes, {:?}\n", data.size, data.mutability);
            if data.bytes.iter().any(|&byte| byte != 0) {
                text += &format!("    {}\n", quoted(&data.bytes));
            }
            for it in &data.relocations {
                let target = displaced(name(it.target), it.addend.get());
                text += &format!("    {}: {:?} {target}\n", it.position, it.kind);
            }
            text
        }
        Definition::Alias(target) => format!("{} = {}\n", code("alias"), name(*target)),
        Definition::Indirect(resolver) => format!("{} = {}\n", code("indirect"), name(*resolver)),
        Definition::Trampoline(actor) => format!("{} = {}\n", code("trampoline"), name(*actor)),
        Definition::Assembly(text) => {
            let lines = text
                .split_inclusive('\n')
                .map(|line| format!("    {}\n", quoted(line)));
            format!("{}\n{}", code("assembly"), lines.collect::<String>())
        }
        Definition::Thunk {
            target,
            register,
            adjustment,
        } => {
            let (target, fixed) = (name(*target), adjustment.fixed().get());
            let slot = (adjustment.from_vtable()).map(|slot| format!(", vtable {}", slot.get()));
            let (title, slot) = (code("thunk"), slot.unwrap_or_default());
            format!("{title} = {target}, argument {register}, fixed {fixed}{slot}\n")
        }
    })
}

/// A symbol's linkage, its name, and each property that is not the usual one.
fn title(keyword: &str, program: &Program, name: Namer, id: SymbolId, usual: SymbolKind) -> String {
    let symbol = &program.symbols[id];
    let mut words = vec![format!("{keyword} {:?} {}", symbol.linkage, name(id))];
    let mut properties = Symbol {
        traits: symbol.traits,
        is_used: symbol.is_used,
        is_retained: symbol.is_retained,
        is_common: symbol.is_common,
        ..Symbol::new(SymbolName::Anonymous, symbol.kind)
    };
    let marks = marks(&mut properties).into_iter().filter(|mark| *mark.1);
    words.extend(marks.map(|mark| mark.0.to_owned()));
    let mut say = |is_unusual: bool, text: String| words.extend(is_unusual.then_some(text));
    let inlining = symbol.traits.inlining;
    say(symbol.kind != usual, format!("{:?}", symbol.kind));
    say(
        symbol.visibility != Visibility::Default,
        format!("{:?}", symbol.visibility),
    );
    say(
        inlining != Inlining::Default,
        format!("inline {inlining:?}"),
    );
    let is_static = symbol.thread_model == ThreadModel::Static;
    say(
        is_static && symbol.kind == SymbolKind::ThreadLocal,
        "static_model".to_owned(),
    );
    say(
        symbol.align != Align::ONE,
        format!("align {}", symbol.align.get()),
    );
    if let Some(section) = &symbol.section {
        let word = if section.is_for_zeros {
            "zeros_section"
        } else {
            "section"
        };
        words.push(format!("{word} {}", quoted(&section.name)));
    }
    if keyword != "declare" {
        words.extend(symbol.group.map(|leader| format!("group {}", name(leader))));
        words.extend(
            symbol
                .accompanies
                .map(|other| format!("accompanies {}", name(other))),
        );
    }
    words.join(" ")
}

/// What a program holds besides its symbols.
fn directives(program: &Program, name: Namer) -> Vec<String> {
    let hooks = program.hooks.iter().map(|hook| {
        let priority = hook
            .priority
            .map(|it| format!(" priority {it}"))
            .unwrap_or_default();
        format!("at {:?} {}{priority}", hook.moment, name(hook.function))
    });
    let assembly =
        (program.assembly.split_inclusive('\n')).map(|it| format!("top_level {}", quoted(it)));
    let names = (program.assembly_names.iter())
        .map(|(text, symbol)| format!("assembly_name {} = {}", quoted(text), name(*symbol)));
    let libraries = program
        .libraries
        .iter()
        .map(|it| format!("library {}", quoted(it)));
    hooks
        .chain(assembly)
        .chain(names)
        .chain(libraries)
        .collect()
}

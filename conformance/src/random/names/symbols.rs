//! The names that one compiler gives to many templates, from as few compilations as it allows.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use anyhow::Result;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::grammar::Tree;
use crate::fault::{Stage, cause};
use crate::{Compiler, Family, Fault, Level, Program, Workbench};

const SOURCE: &str = "names.cpp";
/// The lines of the source before the first template. Each template then has two.
const HEAD_LINES: usize = 2;

/// The symbols of one template, spelt as if it were called `f`, or why the compiler gave none.
pub type Names = Result<BTreeSet<String>, Fault>;

/// The files of a program that instantiates each template under the name beside it.
pub fn files(standard: u32, templates: &[(String, &Tree)]) -> Vec<(String, String)> {
    let mut source = format!("// flags: -std=c++{standard}\n#include \"prelude.h\"\n");
    for (name, tree) in templates {
        let [declaration, usage] = tree.render(name);
        source += &format!("{declaration}\nvoid use_{name}() {{ {usage}; }}\n");
    }
    let prelude = include_str!("prelude.h").into();
    vec![(SOURCE.into(), source), ("prelude.h".into(), prelude)]
}

/// One compiler, in one edition of C++.
pub struct Namer<'a> {
    pub compiler: &'a Compiler,
    pub standard: u32,
    pub patience: Duration,
}

impl Namer<'_> {
    /// The names of each of `trees`. Those that the compiler refuses are set aside, by the lines
    /// that its messages mention or else by halving, and the rest are compiled again.
    pub fn names(&self, trees: &[&Tree]) -> Result<Vec<Names>> {
        let mut names: Vec<Names> = vec![Ok(BTreeSet::new()); trees.len()];
        let mut batches = vec![(0..trees.len()).collect::<Vec<_>>()];
        while let Some(batch) = batches.pop() {
            if batch.is_empty() {
                continue;
            }
            let templates: Vec<_> = batch.iter().map(|&at| (name(at), trees[at])).collect();
            let fault = match self.compile(&templates)? {
                Ok(symbols) => {
                    batch
                        .iter()
                        .for_each(|&at| names[at] = Ok(symbols_of(&name(at), &symbols)));
                    continue;
                }
                Err(fault) => fault,
            };
            let mut rest = Vec::new();
            for (place, &at) in batch.iter().enumerate() {
                match complaint(&fault, place) {
                    Some(complaint) => names[at] = Err(complaint),
                    None => rest.push(at),
                }
            }
            if rest.len() < batch.len() {
                batches.push(rest);
            } else if batch.len() == 1 || fault.timed_out {
                batch.iter().for_each(|&at| names[at] = Err(fault.clone()));
            } else {
                batches.extend(batch.chunks(batch.len().div_ceil(2)).map(Vec::from));
            }
        }
        Ok(names)
    }

    fn compile(&self, templates: &[(String, &Tree)]) -> Result<Result<Vec<String>, Fault>> {
        let folder = tempfile::tempdir()?;
        for (name, text) in files(self.standard, templates) {
            fs::write(folder.path().join(name), text)?;
        }
        let mut flags = vec![format!("-std=c++{}", self.standard)];
        if matches!(self.compiler.family(), Family::Clang | Family::Cxxlift) {
            flags.push("-ferror-limit=0".into());
        }
        let program = Program {
            sources: vec![folder.path().join(SOURCE)],
            flags: vec![flags],
            link_flags: Vec::new(),
        };
        let mut bench = Workbench::with_patience(&program, self.patience)?;
        Ok(bench
            .compile(self.compiler, Level::O0, 0)
            .and_then(|object| {
                let symbols = fs::read(object)
                    .map_err(Into::into)
                    .and_then(|it| used_definitions(&it));
                symbols.map_err(|error| {
                    Fault::new(
                        Stage::Compile,
                        format!("writes no readable object: {error}"),
                    )
                })
            }))
    }
}

/// The name of the template at `index`. None is the start of another.
fn name(index: usize) -> String {
    format!("f{index:04}")
}

fn symbols_of(name: &str, symbols: &[String]) -> BTreeSet<String> {
    let mangled = format!("{}{name}", name.len());
    let own = symbols.iter().filter(|symbol| symbol.contains(&mangled));
    own.map(|symbol| symbol.replace(&mangled, "1f")).collect()
}

/// The external symbols that an object both defines and uses, and its local ones. That leaves out
/// the second names that compilers define only for the sake of other compilers, or of their own
/// older versions. Compilers disagree on whether a signature that mentions a constant is local.
fn used_definitions(bytes: &[u8]) -> Result<Vec<String>> {
    let (object, mut names) = (object::File::parse(bytes)?, Vec::new());
    for symbol in object.symbols().filter(|it| it.is_local()) {
        names.push(symbol.name()?.to_owned());
    }
    for (_, relocation) in object.sections().flat_map(|section| section.relocations()) {
        if let RelocationTarget::Symbol(index) = relocation.target() {
            let symbol = object.symbol_by_index(index)?;
            if symbol.is_global() && !symbol.is_undefined() {
                names.push(symbol.name()?.to_owned());
            }
        }
    }
    Ok(names)
}

/// What a failed compilation says about the template at `place` in its source, if anything.
fn complaint(fault: &Fault, place: usize) -> Option<Fault> {
    let marks = [1, 2].map(|line| format!("{SOURCE}:{}:", HEAD_LINES + 2 * place + line));
    let lines = (fault.messages.lines()).filter(|line| marks.iter().any(|it| line.contains(it)));
    lines.clone().next()?;
    let what = match cause(lines) {
        // The position would be that in a file of many templates, which nobody sees.
        Some(line) => match line.split_once(": ").map_or(&*line, |(_, message)| message) {
            message if message.starts_with("internal") => format!("crashes: {message}"),
            message => format!("rejects it: {message}"),
        },
        None => fault.what.clone(),
    };
    Some(Fault::new(Stage::Compile, what))
}

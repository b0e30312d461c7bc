//! Sprig, a small language that uses C++ headers. This file is the command: it makes an object, runs a
//! program, or gives a prompt.

mod code;
mod lexer;
mod parser;
mod syntax;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cxxlift_clang::Headers;
use cxxlift_clang::lowering::model::{Error, FunctionId, Result};
use cxxlift_clang::lowering::{DebugInfo, Level, Module, Options, Output};
use cxxlift_jit::Jit;

use crate::code::Compiler;
use crate::lexer::{Kind, Token};

const USAGE: &str = "\
usage: sprig [FLAG]... [PROGRAM [-o OBJECT]]

Runs a program, or compiles it to an object. Without a program it gives a prompt.

  -O      optimises
  -lNAME  lets the program use a shared library when it runs here
  -IDIR, -DMACRO, -std=c++23 and the other flags of one word are Clang's, for the headers";

#[derive(Default)]
struct Arguments {
    program: Option<PathBuf>,
    object: Option<PathBuf>,
    is_optimised: bool,
    libraries: Vec<String>,
    flags: Vec<OsString>,
}

fn main() -> ExitCode {
    let Some(arguments) = arguments() else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    ExitCode::from(run(&arguments).unwrap_or_else(|error| {
        eprintln!("{error}");
        1
    }) as u8)
}

fn arguments() -> Option<Arguments> {
    let mut arguments = Arguments {
        flags: vec!["-std=c++20".into()],
        ..Arguments::default()
    };
    let mut words = std::env::args_os().skip(1);
    while let Some(word) = words.next() {
        match &*word.to_string_lossy() {
            "-h" | "--help" => return None,
            "-o" => arguments.object = Some(words.next()?.into()),
            "-O" => arguments.is_optimised = true,
            flag if flag.starts_with("-l") => arguments.libraries.push(flag[2..].to_owned()),
            flag if flag.starts_with('-') => arguments.flags.push(word),
            _ if arguments.program.is_none() => arguments.program = Some(word.into()),
            _ => return None,
        }
    }
    (arguments.object.is_none() || arguments.program.is_some()).then_some(arguments)
}

/// Does what the arguments say, and gives the exit status.
fn run(arguments: &Arguments) -> Result<i32> {
    let file = arguments
        .program
        .as_ref()
        .map_or("<prompt>".into(), |it| it.to_string_lossy());
    let options = Options::new()
        .with_level(if arguments.is_optimised {
            Level::O1
        } else {
            Level::O0
        })
        .with_debug_info(DebugInfo::Full)
        .with_source_name(&*file);
    let (headers, mut module) = Headers::new(&arguments.flags, options)?;
    let mut compiler = Compiler {
        headers,
        file: module.model_mut().add_file(&*file),
        globals: HashMap::new(),
        namespace: "sprig".to_owned(),
        can_print: false,
    };
    let Some(program) = &arguments.program else {
        return prompt(&mut compiler, &mut module, &mut start_jit(arguments)?);
    };
    let source = std::fs::read_to_string(program).map_err(|cause| file_error(program, cause))?;
    let items = parser::parse(&file, &lexer::tokens(&file, &source, 1)?)?;
    let main = compiler.compile(&mut module, &items, "main")?;
    match &arguments.object {
        None => call(&mut start_jit(arguments)?, &mut module, main),
        Some(path) => {
            let object = module.emit(Output::Object)?;
            std::fs::write(path, object.bytes()).map_err(|cause| file_error(path, cause))?;
            Ok(0)
        }
    }
}

fn start_jit(arguments: &Arguments) -> Result<Jit> {
    let mut jit = Jit::new()?;
    for library in &arguments.libraries {
        // SAFETY: the user vouches for the library.
        unsafe { jit.add_library(library)? };
    }
    Ok(jit)
}

/// Loads what has been defined since the last load, and calls its entry.
fn call(jit: &mut Jit, module: &mut Module, entry: FunctionId) -> Result<i32> {
    // SAFETY: the user vouches for the program, which is as unsafe as C++.
    unsafe {
        jit.load(module)?;
        let entry: unsafe extern "C-unwind" fn() -> i32 = jit.function(module, entry)?;
        jit.catch(|| entry())
    }
}

/// Runs each input once its brackets are closed. After an error, its names are as they were before.
fn prompt(compiler: &mut Compiler, module: &mut Module, jit: &mut Jit) -> Result<i32> {
    let mut line = 1;
    while let Some(text) = read_input()? {
        let before = compiler.globals.clone();
        compiler.namespace = format!("line{line}");
        let outcome = lexer::tokens("<prompt>", &text, line)
            .and_then(|tokens| parser::parse("<prompt>", &tokens))
            .and_then(|items| compiler.compile(module, &items, &format!("run_line{line}")))
            .and_then(|entry| call(jit, module, entry));
        if let Err(error) = outcome {
            eprintln!("{}", error.at(format!("<prompt>:{line}:1")));
            module.discard_part();
            compiler.globals = before;
        }
        line += text.lines().count() as u32;
    }
    Ok(0)
}

fn read_input() -> Result<Option<String>> {
    let (mut text, mut open) = (String::new(), 0);
    while text.is_empty() || open > 0 {
        if io::stdin().is_terminal() {
            eprint!("{}", if text.is_empty() { "> " } else { ". " });
        }
        let mut bytes = Vec::new();
        let count = io::stdin().lock().read_until(b'\n', &mut bytes);
        if count.map_err(|cause| file_error(Path::new("<prompt>"), cause))? == 0 {
            break;
        }
        let line = String::from_utf8_lossy(&bytes);
        let tokens = lexer::tokens("", &line, 1).unwrap_or_default();
        open += tokens.iter().map(brackets_opened).sum::<i32>();
        text += &line;
    }
    Ok((!text.is_empty()).then_some(text))
}

fn brackets_opened(token: &Token) -> i32 {
    match (token.kind, token.text.as_str()) {
        (Kind::Symbol, "{" | "(") => 1,
        (Kind::Symbol, "}" | ")") => -1,
        _ => 0,
    }
}

fn file_error(path: &Path, cause: io::Error) -> Error {
    Error::new(format!("{}: {cause}", path.display()))
}

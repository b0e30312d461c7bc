//! The flags that list, disable, dump and count the optimiser's passes.

use std::fmt::Write;

use cxxlift_lowering::{Options, Pass};

use crate::failure::{Result, fail};

/// What the command line says of passes.
#[derive(Debug, Default)]
pub struct Passes {
    pub disabled: Vec<Pass>,
    pub dumped: Vec<Pass>,
    pub limit: Option<u64>,
}

impl Passes {
    pub fn apply(&self, options: Options) -> Options {
        let options = self
            .disabled
            .iter()
            .copied()
            .fold(options, Options::without_pass);
        let options = self
            .dumped
            .iter()
            .copied()
            .fold(options, Options::with_dump_after);
        options.with_pass_limit(self.limit)
    }
}

/// The passes in the value of a flag, which has commas between their names.
pub fn named(flag: &str, names: &str) -> Result<Vec<Pass>> {
    let pass = |name: &str| match Pass::named(name) {
        Some(pass) => Ok(pass),
        None => fail!("'{flag}': there is no pass '{name}'; --list-passes lists them"),
    };
    names.split(',').map(pass).collect()
}

/// A line for each pass, with its name first.
pub fn list() -> String {
    Pass::all().fold(String::new(), |mut text, pass| {
        let _ = writeln!(text, "{:<25} {}", pass.name(), pass.summary());
        text
    })
}

//! The flags that say what the optimiser may assume, and those that turn its transformations off.

use cxxlift_lowering::{Assumptions, Level, Options, Pass};

/// Something that a flag turns on or off. Of the flags for one thing, the last decides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Switch {
    TypeRules,
    DistinctObjects,
    ValidReferences,
    AnyFloatOrder,
    /// The passes with these names.
    Passes(&'static [&'static str]),
}

/// What the command line says of each switch, in order.
#[derive(Debug, Default)]
pub struct Optimisation {
    said: Vec<(Switch, bool)>,
    /// Whether the last level is `-Ofast`.
    pub is_fast: bool,
}

impl Optimisation {
    /// Notes a flag, by its name.
    pub fn note(&mut self, switch: Switch, name: &str) {
        self.set(switch, !name.starts_with("-fno-"));
    }

    pub fn set(&mut self, switch: Switch, is_on: bool) {
        self.said.push((switch, is_on));
    }

    /// Applies the switches to the defaults of a level. No flag adds an assumption below `-O2`.
    pub fn apply(&self, level: Level, mut options: Options) -> Options {
        let last = |switch| self.said.iter().rfind(|it| it.0 == switch).map(|it| it.1);
        let names_of = |pass: Pass| {
            let is_about =
                |switch| matches!(switch, Switch::Passes(names) if names.contains(&pass.name()));
            self.said.iter().rfind(|it| is_about(it.0))
        };
        for pass in Pass::all().filter(|&pass| names_of(pass).is_some_and(|it| !it.1)) {
            options = options.without_pass(pass);
        }
        if !matches!(level, Level::O2 | Level::Os) {
            return options;
        }
        let holds = |switch| last(switch).unwrap_or(true);
        options.with_assumptions(
            Assumptions::of_cxx()
                .with_type_rules(holds(Switch::TypeRules))
                .with_distinct_objects(holds(Switch::DistinctObjects))
                .with_valid_references(holds(Switch::ValidReferences))
                .with_any_float_order(last(Switch::AnyFloatOrder).unwrap_or(self.is_fast)),
        )
    }
}

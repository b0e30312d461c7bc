//! Random loops over memory that keep the promises which alias analysis relies on.
//!
//! Memory is made of pairs of words, and every pointer is to the start of a pair. So a word has one type
//! and is one member, however it is reached.

use std::fmt::Write;

use cxxlift_ir::Level;
use cxxlift_ir::text::parse;

use super::generate::Random;
use super::{at, compare, optimise, text};
use crate::Pass;

/// Functions with every kind of effect. `through` changes what its argument's first word points to.
const CALLEES: &str = "declare External @outside
function Internal @reads inline Never -> I64
  b0(v0: I64, v1: I64):
    v2: I64 = Load [v1+8] kinds 2
    v3: I64 = Add v2, v0
    Return v3
function Internal @writes inline Never -> I64
  b0(v0: I64, v1: I64):
    Store [v1], v0 kinds 1
    Return 1
function Internal @forwards inline Never -> I64
  b0(v0: I64, v1: I64):
    v2: I64 = Call @writes(v0, v1)
    v3: I64 = Call @outside(v0, 48)
    Return v3
function Internal @through inline Never -> I64
  b0(v0: I64, v1: I64):
    v2: I64 = Load [v1]
    v3: I64 = Load [v2] kinds 1
    Store [v2+8], v0 kinds 2
    Return v3
";

/// Slots 0 and 1 are objects, 2 is the running sum, 3 holds a pointer, and 4 and 5 count iterations.
/// Slot 6 is a copy of the sum that sometimes lags.
const ENTRY: &str = "function External @root -> I64
    slot0: 32 bytes, align 8
    slot1: 32 bytes, align 8
    slot2: 8 bytes, align 8
    slot3: 8 bytes, align 8
    slot4: 8 bytes, align 8
    slot5: 8 bytes, align 8
    slot6: 8 bytes, align 8
    pointee 1: 32 bytes
  b0(v0: I64, v1: I64):
    Fill slot0, 32 bytes of 1
    Fill slot1, 32 bytes of 2
    Store [slot2], v0
    Store [slot6], v0
    Store [slot3], v1
    v2: I64 = And v0, 16
    v3: I64 = Add v1, v2 inside
";

struct Text<'a> {
    random: &'a mut Random,
    lines: String,
    values: u32,
    blocks: u32,
    /// Whether the second slot is only written.
    has_dead_slot: bool,
}

impl Text<'_> {
    fn line(&mut self, line: &str) {
        writeln!(self.lines, "{line}").unwrap();
    }

    fn value(&mut self, ty: &str, op: &str) -> String {
        self.values += 1;
        self.line(&format!("v{}: {ty} = {op}", self.values));
        format!("v{}", self.values)
    }

    fn label(&mut self) -> String {
        self.blocks += 1;
        format!("b{}", self.blocks)
    }

    fn sum(&mut self) -> String {
        let load = self.random.pick(&["Load [slot2]", "Load [slot6]"]);
        self.value("I64", load)
    }

    fn add_to_sum(&mut self, value: &str) {
        let sum = self.sum();
        let sum = self.value("I64", &format!("Mul {sum}, 3"));
        let sum = self.value("I64", &format!("Add {sum}, {value}"));
        self.line(&format!("Store [slot2], {sum}"));
        if self.random.below(8) > 0 {
            self.line(&format!("Store [slot6], {sum}"));
        }
    }

    fn pointer(&mut self) -> String {
        let base = self
            .random
            .pick(&["v1", "v1", "slot0", "slot1"][..4 - usize::from(self.has_dead_slot)]);
        match self.random.below(8) {
            0 => "v3".into(),
            1 => self.value("I64", "Load [slot3]"),
            2 | 3 => {
                let sum = self.sum();
                let distance = self.value("I64", &format!("And {sum}, 16"));
                self.value("I64", &format!("Add {base}, {distance} inside"))
            }
            _ => base.into(),
        }
    }

    /// The place of a word, and a tag that is true of it.
    fn word(&mut self) -> (String, String) {
        let (pointer, index) = (self.pointer(), self.random.below(2));
        let (kinds, offset) = (1 << index, 8 * index);
        let tag = match self.random.below(6) {
            0 => String::new(),
            1 => format!("kinds 3 member 1 at {offset}"),
            2 => format!("kinds {kinds} member 1 at {offset}"),
            _ => format!("kinds {kinds}"),
        };
        (format!("[{pointer}+{offset}]"), tag)
    }

    fn call(&mut self) {
        let names = ["outside", "reads", "reads", "writes", "forwards", "through"];
        let (callee, sum) = (self.random.pick(&names), self.sum());
        let number = self.random.pick(&["v0", &sum]).to_owned();
        let pointer = match callee {
            "through" => "slot3".into(),
            _ => self.pointer(),
        };
        let result = self.value("I64", &format!("Call @{callee}({number}, {pointer})"));
        if self.random.below(2) == 0 {
            let (next, pad) = (self.label(), self.label());
            self.values += 2;
            let (exception, selector) = (self.values - 1, self.values);
            self.line(&format!(
                "Invoke {{...}}, {next}, {pad}(Exception, Selector)"
            ));
            self.line(&format!(
                "{pad}(v{exception}: I64, v{selector}: I64) cold:\nJump b1\n{next}():"
            ));
        }
        self.add_to_sum(&result);
    }

    /// Goes on in a new block for some values of the sum, and else at a label.
    fn unless(&mut self, otherwise: &str, mask: u32) {
        let (sum, then) = (self.sum(), self.label());
        let test = self.value("I64", &format!("And {sum}, {mask}"));
        self.line(&format!("Branch {test}, {then}, {otherwise}\n{then}():"));
    }

    fn repeat(&mut self, depth: u32) {
        let (counter, header, after) = (4 + depth, self.label(), self.label());
        self.line(&format!(
            "Store [slot{counter}], v2\nJump {header}\n{header}():"
        ));
        (0..=self.random.below(4)).for_each(|_| self.statement(depth + 1));
        let count = self.value("I64", &format!("Load [slot{counter}]"));
        let count = self.value("I64", &format!("Add {count}, 7"));
        let test = self.value("I8", &format!("ULt {count}, 30"));
        self.line(&format!(
            "Store [slot{counter}], {count}\nBranch {test}, {header}, {after}\n{after}():"
        ));
    }

    fn statement(&mut self, depth: u32) {
        match self.random.below(16) {
            0..2 if depth < 2 => self.repeat(depth),
            0..5 => {
                let (place, tag) = self.word();
                let old = self.value("I64", &format!("Load {place} {tag}"));
                let new = self.value("I64", &format!("Add {old}, 5"));
                self.line(&format!("Store {place}, {new} {tag}"));
            }
            5..8 => {
                let (place, tag) = self.word();
                let value = self.value("I64", &format!("Load {place} {tag}"));
                self.add_to_sum(&value);
            }
            8 if self.has_dead_slot => {
                let pointer = self.value("I64", "Add slot1, v2 inside");
                self.line(&format!("Store [{pointer}], v0"));
            }
            8..10 => {
                let ((place, tag), sum) = (self.word(), self.sum());
                self.line(&format!("Store {place}, {sum} {tag}"));
            }
            10 => {
                let pointer = self.pointer();
                self.line(&format!("Store [slot3], {pointer}"));
            }
            11 => self.call(),
            12 => self.unless("b1", 7),
            _ => {
                let after = self.label();
                self.unless(&after, 2);
                match self.random.below(3) {
                    0 => self.call(),
                    _ => self.statement(depth),
                }
                self.line(&format!("Jump {after}\n{after}():"));
            }
        }
    }
}

fn random_text(random: &mut Random) -> String {
    let lines = [CALLEES, ENTRY].concat();
    let has_dead_slot = random.below(2) == 0;
    let mut it = Text {
        has_dead_slot,
        random,
        lines,
        values: 3,
        blocks: 1,
    };
    (0..it.random.below(3)).for_each(|_| it.statement(0));
    it.repeat(0);
    (0..it.random.below(3)).for_each(|_| it.statement(0));
    it.line("Jump b1\nb1():");
    for word in 0..if has_dead_slot { 4 } else { 8 } {
        let value = it.value("I64", &format!("Load [slot{}+{}]", word / 4, word % 4 * 8));
        it.add_to_sum(&value);
    }
    let sum = it.sum();
    it.lines + &format!("Return {sum}\n")
}

#[test]
fn loops_over_memory_behave_as_before() {
    let passes = [
        "scalar-promotion",
        "licm",
        "dead-objects",
        "parameter-merging",
    ]
    .map(|it| Pass::named(it).unwrap());
    let mut changed = [0; 4];
    for seed in 0..900 {
        let random = &mut Random(seed);
        let source = random_text(random);
        let parsed = || parse(&source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let (mut program, mut options) = (parsed(), at(Level::O2));
        assert_eq!(compare(&mut program, &options, random), 6);
        if seed < 500 {
            let (mut without, index) = (parsed(), seed as usize % 4);
            options.controls.disabled.push(passes[index]);
            optimise(&mut without, &options, 1);
            changed[index] += usize::from(text(&without) != text(&program));
        }
    }
    assert!(changed.iter().all(|&count| count >= 5), "{changed:?}");
}

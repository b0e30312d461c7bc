//! Random programs that recurse, make virtual calls and run coroutines, for the passes that reshape
//! such calls.

use std::fmt::Write;

use cxxlift_ir::interpret::{Host, Interpreter, Outcome, Stop};
use cxxlift_ir::text::parse;
use cxxlift_ir::{Level, Program, SymbolId, SymbolName};

use super::generate::Random;
use super::{at, optimise, text};
use crate::{Controls, Options, Pass};

/// Each program starts with these, so they have the first ids.
const DECLARATIONS: &str = "\
    declare External @observe\n\
    declare External @_Znwm never_throws\n\
    declare External @release never_throws\n";
/// The bytes that `@root` is given, which are followed by room for the heap's blocks.
const OBJECT: usize = 64;
const BLOCK: usize = 64;
const BLOCKS: usize = 8;

#[derive(Default)]
struct Runtime {
    observed: Vec<u128>,
    is_allocated: [bool; BLOCKS],
}

impl Host for Runtime {
    fn call(&mut self, function: SymbolId, arguments: &[u128], _: &mut [u8]) -> Outcome {
        match function.0 {
            0 => {
                self.observed.push(arguments[0]);
                match (arguments[0] + self.observed.len() as u128) % 23 {
                    0 => Err(Stop::Throws(function)),
                    _ => Ok(Vec::new()),
                }
            }
            1 => {
                let free = self.is_allocated.iter().position(|it| !it);
                let index = free.ok_or(Stop::Unsupported)?;
                self.is_allocated[index] = true;
                Ok(vec![(OBJECT + index * BLOCK) as u128])
            }
            _ => {
                let index = (arguments[0] as usize - OBJECT) / BLOCK;
                let block = self.is_allocated.get_mut(index).filter(|it| **it);
                *block.ok_or(Stop::Faults)? = false;
                Ok(Vec::new())
            }
        }
    }
}

/// What `@root` gives, what is observed, its object afterwards, and how many blocks are still allocated.
fn behave(program: &Program, input: u64) -> (Outcome, Vec<u128>, Vec<u8>, usize) {
    let is_root = |name: &SymbolName| matches!(name, SymbolName::Parsed(it) if &**it == "root");
    let mut symbols = program.symbols.iter();
    let (root, _) = symbols.find(|it| is_root(&it.1.name)).unwrap();
    let memory = vec![0; OBJECT + BLOCKS * BLOCK];
    let mut run = Interpreter::new(program, memory, Runtime::default());
    let outcome = run.call(root, vec![input.into(), 0]);
    assert!(
        !matches!(outcome, Err(Stop::Faults | Stop::Unsupported)),
        "{outcome:?} for {input}\n{}",
        text(program)
    );
    let blocks = run.host.is_allocated.iter().filter(|it| **it).count();
    // The first word may hold an address.
    let object = run.memory[8..OBJECT].to_vec();
    (outcome, run.host.observed, object, blocks)
}

/// Compares programs before and after optimisation, and requires each pass to change many of them.
pub(super) fn check(write: fn(&mut Random) -> String, passes: &[Pass]) {
    const PROGRAMS: u64 = 200;
    let mut changed = vec![0; passes.len()];
    for seed in 0..PROGRAMS {
        let random = &mut Random(seed);
        let source = format!("{DECLARATIONS}{}", write(random));
        let read = || parse(&source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let inputs = [0, 1, 2, 3, 5, random.bits(), random.bits()];
        let expected = inputs.map(|input| behave(&read(), input));
        let optimised = |disabled: Option<Pass>| {
            let controls = Controls {
                disabled: disabled.into_iter().collect(),
                ..Controls::default()
            };
            let (mut program, level) = (read(), at(Level::O2));
            optimise(&mut program, &Options { controls, ..level }, 1);
            let after = text(&program);
            for (input, expected) in inputs.iter().zip(&expected) {
                assert_eq!(behave(&program, *input), *expected, "{source}\n{after}");
            }
            after
        };
        let with_all = optimised(None);
        for (&pass, count) in passes.iter().zip(&mut changed) {
            *count += u64::from(optimised(Some(pass)) != with_all);
        }
    }
    let is_enough = |&count: &u64| count >= PROGRAMS / 10;
    assert!(changed.iter().all(is_enough), "{passes:?}: {changed:?}");
}

/// Writes a function's lines, in which `v0` is a number and `v1` the address of a word or more.
struct Lines<'a> {
    random: &'a mut Random,
    text: String,
    values: u32,
    /// The numbers that may be used here.
    known: Vec<String>,
}

impl<'a> Lines<'a> {
    fn new(random: &'a mut Random, head: &str) -> Self {
        let (text, known) = (format!("{head}\n"), vec!["v0".into()]);
        Self {
            random,
            text,
            values: 100,
            known,
        }
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn start(&mut self, block: u32) {
        self.line(&format!("b{block}():"));
        self.known.truncate(1);
    }

    fn define(&mut self, operation: &str) -> String {
        self.values += 1;
        let name = format!("v{}", self.values);
        self.line(&format!("{name}: I64 = {operation}"));
        name
    }

    fn operand(&mut self) -> String {
        let index = self.random.below(self.known.len() as u32 + 1);
        let known = self.known.get(index as usize).cloned();
        known.unwrap_or_else(|| self.random.below(9).to_string())
    }

    /// Up to two steps, which have effects only if `effects` allows.
    fn work(&mut self, effects: bool) {
        for _ in 0..self.random.below(3) {
            let (a, b) = (self.operand(), self.operand());
            let op = self.random.pick(&["Add", "Mul", "Xor", "Sub"]);
            let operation = match self.random.below(if effects { 5 } else { 3 }) {
                0 => "Load [v1+8]".to_owned(),
                1 | 2 => format!("{op} {a}, {b}"),
                3 => return self.line(&format!("Store [v1+8], {a}")),
                _ => return self.line(&format!("Call @observe({a})")),
            };
            let value = self.define(&operation);
            self.known.push(value);
        }
    }
}

/// A function with a base case and two ways to recurse, which `@root` calls in a loop.
fn recursion(random: &mut Random) -> String {
    const OPS: [&str; 6] = ["Add", "Sub", "Mul", "And", "Or", "Xor"];
    let (effects, has_slot) = (random.below(2) == 0, random.below(5) == 0);
    let usual = random.pick(&OPS);
    let head = "function Internal @walk -> I64\nslot0: 16 bytes, align 8\nb0(v0: I64, v1: I64):";
    let mut f = Lines::new(random, head);
    f.work(effects);
    f.line("Branch v0, b1, b4");
    f.start(1);
    f.line("v2: I64 = Add v0, -1\nv3: I64 = And v0, 1\nBranch v3, b2, b3");
    for block in [2, 3] {
        f.start(block);
        let mut result = String::new();
        for _ in 0..=f.random.below(2) {
            f.known.extend(Some(result).filter(|it| !it.is_empty()));
            f.work(effects);
            let object = if has_slot { "slot0" } else { "v1" };
            if has_slot {
                f.line("Store [slot0, +8], v0");
            }
            result = f.define(&format!("Call @walk(v2, {object})"));
        }
        let is_busy = effects && f.random.below(3) == 0;
        f.work(is_busy);
        for _ in 0..f.random.below(3) {
            let (any, other) = (f.random.pick(&OPS), f.operand());
            let op = f.random.pick(&[usual, usual, usual, any]);
            let operation = match f.random.below(8) {
                0 => format!("{op} {result}, {result}"),
                1 | 2 => format!("{op} {other}, {result}"),
                _ => format!("{op} {result}, {other}"),
            };
            result = f.define(&operation);
        }
        f.line(&format!("Jump b5({result})"));
    }
    f.start(4);
    f.work(effects);
    let result = f.operand();
    f.line(&format!("Jump b5({result})\nb5(v4: I64):\nReturn v4"));
    f.text + &root("v6: I64 = Call @walk(v5, v1)", f.random)
}

/// A `@root` that makes a call for `v5` from a small number down to 0, and may catch what it throws.
fn root(call: &str, random: &mut Random) -> String {
    let exit = random.pick(&["Jump b2", "Invoke {...}, b2, b4"]);
    format!(
        "function External @root -> I64
         b0(v0: I64, v1: I64):
           v2: I64 = URem v0, 6
           Jump b1(v2, 0)
         b1(v5: I64, v3: I64):
           {call}
           {exit}
         b2():
           v7: I64 = Mul v3, 31
           v8: I64 = Add v7, v6
           v9: I64 = Add v5, -1
           Branch v5, b1(v9, v8), b3
         b3():
           Return v8
         b4():
           Return v3\n"
    )
}

#[test]
fn recursion_gives_what_it_did() {
    let passes = [
        Pass::TAIL_RECURSION,
        Pass::RECURSIVE_INLINING,
        Pass::PARTIAL_INLINING,
    ];
    check(recursion, &passes);
}

/// An exported function with a few tests, some of which leave early, before a call.
fn early_exits(random: &mut Random) -> String {
    let mut f = Lines::new(
        random,
        "function External @guarded -> I64\nb0(v0: I64, v1: I64):",
    );
    for test in 0..=f.random.below(3) {
        let has_effects = f.random.below(4) == 0;
        f.work(has_effects);
        let (operand, mask) = (f.operand(), 1 + f.random.below(3));
        let condition = f.define(&format!("And {operand}, {mask}"));
        let (exit, next) = (2 * test + 1, 2 * test + 2);
        f.line(&format!("Branch {condition}, b{exit}, b{next}\nb{exit}():"));
        let known = f.known.len();
        f.work(true);
        let result = f.operand();
        f.line(&format!("Return {result}\nb{next}():"));
        f.known.truncate(known);
    }
    f.line("Call @observe(v0)\nv2: I64 = Load [v1+8]\nReturn v2");
    f.text + &root("v6: I64 = Call @guarded(v5, v1)", f.random)
}

#[test]
fn early_exits_can_be_split_off() {
    check(early_exits, &[Pass::PARTIAL_INLINING]);
}

/// Functions that are too large to inline, and pass one another constants and parameters.
fn chains(random: &mut Random) -> String {
    let mut text = String::new();
    for index in 0..4 {
        let (linkage, name) = match index {
            3 => ("External", "top".to_owned()),
            _ => ("Internal", format!("f{index}")),
        };
        let head = format!("function {linkage} @{name} -> I64\nslot0: 2048 bytes, align 8");
        let mut f = Lines::new(random, &format!("{head}\nb0(v0: I64, v1: I64):"));
        f.line("Store Volatile [slot0], v0\nCall @observe(v0)");
        for _ in 0..index.min(1 + f.random.below(2)) {
            let (callee, argument) = (
                f.random.below(index),
                f.random.pick(&["v0", "v0", "4", "5"]),
            );
            let target = match f.random.below(8) {
                0 => f.define(&format!("Select v0, @f{callee}, @f0")),
                _ => format!("@f{callee}"),
            };
            let result = f.define(&format!("Call {target}({argument}, v1)"));
            f.known.push(result);
        }
        f.work(true);
        let result = f.operand();
        text += &format!("{}Return {result}\n", f.text);
    }
    text + &root("v6: I64 = Call @top(v5, v1)", random)
}

#[test]
fn constant_arguments_are_what_every_call_passes() {
    check(chains, &[Pass::CONSTANT_ARGUMENTS]);
}

/// Three methods, and a call that reaches each in turn and guesses some of them.
fn virtual_calls(random: &mut Random) -> String {
    let mut text = String::new();
    for index in 0..3 {
        let head = format!("function Internal @m{index} -> I64\nb0(v0: I64, v1: I64):");
        let mut f = Lines::new(random, &head);
        f.work(true);
        f.work(true);
        let result = f.operand();
        text += &format!("{}Return {result}\n", f.text);
    }
    let guesses = random.pick(&["@m0", "@m2, @m1", "@m0, @m1, @m2"]);
    let call = format!(
        "v10: I64 = And v5, 1
         v11: I64 = And v5, 2
         v12: I64 = Select v10, @m0, @m1
         v13: I64 = Select v11, v12, @m2
         v6: I64 = Call v13(v5, v1) guess({guesses})"
    );
    text + &root(&call, random)
}

#[test]
fn guesses_change_no_result() {
    check(virtual_calls, &[Pass::GUESSED_DEVIRTUALISATION]);
}

/// A coroutine with a few states, and an owner that destroys it on some paths and leaves it in the
/// object on the others. What is left there is destroyed later, once the stack has been reused.
fn coroutine(random: &mut Random) -> String {
    let mut text = "function Internal @resume resumes_coroutine
        b0(v1: I64):
          v0: I64 = Load [v1+24]
          v2: I32 = Load [v1+16]
          v3: I64 = Add v0, -1
          Store [v1+24], v3
          Switch v2 {0: edge 1, 1: edge 2}, b3, b1, b2\n"
        .to_owned();
    for block in 1..=3 {
        let next = 1 + random.below(2);
        let effect = random.pick(&["", "", "Call @observe(v0)"]);
        text += &format!("b{block}():\nStore [v1+16], {next}:I32\n{effect}\nBranch v0, b5, b4\n");
    }
    let destroy = |value: u32| format!("v{value}: I64 = Load [v2+8]\nCall v{value}(v2) terminates");
    let mut ending = |value| match random.below(6) {
        0 => "Store [v1], v2".to_owned(),
        _ => destroy(value),
    };
    let (normally, unwinding) = (ending(10), ending(11));
    let exit = random.pick(&[true, true, true, false]);
    let (publish, exit, withdraw) = match exit {
        true => ("", "Invoke {cleanup}, b2, b4(Exception, Selector)", ""),
        false => ("Store [v1], v2", "Jump b2", "Store [v1], 0"),
    };
    text += &format!(
        "b4():
           Store [v1], 0
           Return
         b5():
           Return
         function Internal @destroy destroys_coroutine
         b0(v0: I64):
           v1: I8 = Load [v0+20]
           Branch v1, b1, b2
         b1():
           Call @release(v0)
           Return
         b2():
           Return
         function Internal @owner inline Never -> I64
         b0(v0: I64, v1: I64):
           v2: I64 = Call @_Znwm(32)
           Store [v2], @resume
           Store [v2+8], @destroy
           Store [v2+16], 0:I32
           v3: I64 = IsOnHeap v2
           v4: I8 = Truncate v3
           Store [v2+20], v4
           Store [v2+24], v0
           {publish}
           Jump b1(0)
         b1(v5: I64):
           v6: I64 = Load [v2]
           Call v6(v2)
           {exit}
         b2():
           v7: I64 = Load [v2]
           v8: I32 = Load [v2+16]
           v9: I64 = ZeroExtend v8
           v14: I64 = Mul v5, 3
           v15: I64 = Add v14, v9
           Branch v7, b1(v15), b3
         b3():
           {withdraw}
           {normally}
           Return v15
         b4(v12: I64, v13: I64):
           {unwinding}
           Resume v12, v13
         function Internal @sweep inline Never
           slot0: 256 bytes, align 16
         b0(v0: I64):
           Store Volatile [slot0, +8], 0
           Store Volatile [slot0, +16], 0
           v2: I64 = Load [v0]
           Branch v2, b1, b2
         b1():
           Store [v0], 0
           {}
           Return
         b2():
           Return
         function Internal @step inline Never -> I64
         b0(v0: I64, v1: I64):
           v2: I64 = Call @owner(v0, v1)
           Invoke {{...}}, b1(v2), b1(7)
         b1(v3: I64):
           Call @sweep(v1)
           Return v3\n",
        destroy(3)
    );
    text + &root("v6: I64 = Call @step(v5, v1)", random)
}

#[test]
fn coroutines_run_alike_on_the_stack() {
    check(
        coroutine,
        &[Pass::COROUTINE_ELISION, Pass::STATE_PROPAGATION],
    );
}

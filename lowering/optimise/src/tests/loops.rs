//! Random counted loops over arrays that may overlap, for the passes that work on loops.

use std::fmt::Write;

use cxxlift_ir::interpret::{Host, Interpreter, Outcome, Stop};
use cxxlift_ir::text::parse;
use cxxlift_ir::{Definition, Level, Program, SymbolId, SymbolName};
use cxxlift_itanium::Entity;

use super::generate::Random;
use super::{at, optimise, text};
use crate::Pass;

const MEMORY: usize = 1 << 14;
const INTEGERS: [&str; 4] = ["I8", "I16", "I32", "I64"];

fn bits_of(ty: &str) -> u32 {
    ty[1..].parse().unwrap()
}

fn constant(number: i64, ty: &str) -> String {
    format!("{}:{ty}", number as u64 & u64::MAX >> (64 - bits_of(ty)))
}

/// Writes `f(p, q, r, n, k)`.
struct Writer<'a> {
    random: &'a mut Random,
    text: String,
    values: u32,
    blocks: u32,
    /// The counter, as a 64-bit index, and the type of most elements.
    index: String,
    counter: (String, &'static str),
    element: &'static str,
    /// How many elements most accesses move by.
    stride: i64,
}

impl Writer<'_> {
    fn name(&mut self) -> String {
        self.values += 1;
        format!("v{}", self.values)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn emit(&mut self, ty: &str, op: String) -> String {
        let name = self.name();
        self.line(format!("{name}: {ty} = {op}"));
        name
    }

    fn resize(&mut self, value: String, from: &str, to: &str) -> String {
        let op = match bits_of(from).cmp(&bits_of(to)) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => "Truncate",
            _ => self.random.pick(&["SignExtend", "ZeroExtend"]),
        };
        self.emit(to, format!("{op} {value}"))
    }

    fn place(&mut self, ty: &str) -> String {
        let size = i64::from(bits_of(ty) / 8);
        let step = size
            * if self.random.below(8) > 0 {
                self.stride
            } else {
                self.random.pick(&[-1, -1, 2, 3, 0])
            };
        let scaled = self.emit(
            "I64",
            format!("Mul {}, {}", self.index, constant(step, "I64")),
        );
        let base = self.random.below(if self.stride == 2 { 2 } else { 3 });
        let address = self.emit("I64", format!("Add v{base}, {scaled}"));
        format!(
            "[{address}+{}]",
            size * self
                .random
                .pick(&[0, 0, 0, self.stride - 1, self.stride - 1, 1, 2, 17])
        )
    }

    fn number(&mut self, ty: &str) -> String {
        let any = self.random.number() as i64;
        let number = self.random.pick(&[
            0, 1, 3, 5, -1, -7, 100, 127, -128, 255, 256, 32767, -32768, 65535, any,
        ]);
        constant(number, ty)
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = self.random.pick(&[self.element, "I32"]);
        let (a, b) = (self.integer(ty, depth), self.integer(ty, 0));
        let op = self.random.pick(&["Eq", "Ne", "SLt", "SLe", "ULt", "ULe"]);
        self.emit("I8", format!("{op} {a}, {b}"))
    }

    /// `test ? a : b`, as an instruction or as a branch.
    fn choose(&mut self, ty: &str, test: &str, a: &str, b: &str) -> String {
        if self.random.below(3) > 0 {
            return self.emit(ty, format!("Select {test}, {a}, {b}"));
        }
        let (name, block) = (self.name(), self.blocks);
        self.blocks += 1;
        self.line(format!(
            "Branch {test}, b{block}({a}), b{block}({b})\nb{block}({name}: {ty}):"
        ));
        name
    }

    fn extreme(&mut self, ty: &str, a: &str, b: &str, tested: &str) -> String {
        let op = self.random.pick(&["SLt", "SLt", "SLe", "ULt"]);
        let (x, y) = self.random.pick(&[(tested, b), (b, tested)]);
        let test = self.emit("I8", format!("{op} {x}, {y}"));
        let (x, y) = self.random.pick(&[(a, b), (b, a)]);
        self.choose(ty, &test, x, y)
    }

    fn integer(&mut self, ty: &'static str, depth: u32) -> String {
        let below = depth.saturating_sub(1);
        match self.random.below(if depth == 0 { 7 } else { 22 }) {
            0..4 => {
                let any = self.random.pick(&INTEGERS);
                let element = self
                    .random
                    .pick(&[self.element, self.element, self.element, any]);
                let place = self.place(element);
                let loaded = self.emit(element, format!("Load {place}"));
                self.resize(loaded, element, ty)
            }
            4 => self.number(ty),
            5 => {
                let narrow = self.random.pick(&INTEGERS);
                let uniform = self.resize("v4".into(), "I64", narrow);
                self.resize(uniform, narrow, ty)
            }
            6 => self.resize(self.counter.0.clone(), self.counter.1, ty),
            7..12 => {
                let (a, b) = (self.integer(ty, below), self.integer(ty, below));
                let op = self
                    .random
                    .pick(&["Add", "Add", "Sub", "Mul", "Mul", "And", "Or", "Xor"]);
                self.emit(ty, format!("{op} {a}, {b}"))
            }
            12 | 13 => {
                let a = self.integer(ty, below);
                let op =
                    self.random
                        .pick(&["Shl", "UShr", "SShr", "SShr", "RotateLeft", "RotateRight"]);
                let count = constant(self.random.below(bits_of(ty)).into(), ty);
                let count = self.random.pick(&[&count[..], &count, "1", "4", "v4"]);
                self.emit(ty, format!("{op} {a}, {count}"))
            }
            14 => {
                let (a, op) = (
                    self.integer(ty, below),
                    self.random.pick(&["SDiv", "SDiv", "UDiv", "SRem", "URem"]),
                );
                let divisor = constant(self.random.pick(&[2, 3, 4, 9, 10, 64, 100, 127]), ty);
                self.emit(ty, format!("{op} {a}, {divisor}"))
            }
            15 => {
                let (a, op) = (
                    self.integer(ty, below),
                    self.random.pick(&["Neg", "Not", "PopCount"]),
                );
                self.emit(ty, format!("{op} {a}"))
            }
            16 => {
                let (test, a, b) = (
                    self.condition(below),
                    self.integer(ty, below),
                    self.integer(ty, 0),
                );
                self.choose(ty, &test, &a, &b)
            }
            17 => {
                let (a, b) = (self.integer(ty, below), self.integer(ty, 0));
                self.extreme(ty, &a, &b, &a)
            }
            18 => {
                let (a, bounds) = (
                    self.integer(ty, below),
                    self.random
                        .pick(&[[0, 255], [-128, 127], [-32768, 32767], [3, 90]]),
                );
                let [low, high] = bounds.map(|it| constant(it, ty));
                let is_high = self.emit("I8", format!("SLt {high}, {a}"));
                let inner = self.choose(ty, &is_high, &high, &a);
                if self.random.below(3) == 0 {
                    return self.extreme(ty, &inner, &low, &a);
                }
                let is_low = self.emit("I8", format!("SLt {a}, {low}"));
                self.choose(ty, &is_low, &low, &inner)
            }
            19 => {
                let a = self.integer(ty, below);
                let (negated, test) = (
                    self.emit(ty, format!("Neg {a}")),
                    self.emit("I8", format!("SLt {a}, 0:{ty}")),
                );
                self.choose(ty, &test, &negated, &a)
            }
            20 => {
                let (a, b, op) = (
                    self.condition(0),
                    self.condition(0),
                    self.random.pick(&["And", "Or", "Xor"]),
                );
                let both = self.emit("I8", format!("{op} {a}, {b}"));
                self.resize(both, "I8", ty)
            }
            _ => {
                let other = self.random.pick(&INTEGERS);
                let a = if self.random.below(3) == 0 {
                    self.through_floats(other, below)
                } else {
                    self.integer(other, depth)
                };
                self.resize(a, other, ty)
            }
        }
    }

    fn through_floats(&mut self, ty: &str, depth: u32) -> String {
        let float = self.random.pick(&["F32", "F32", "F64"]);
        let [a, b] = [depth, 0].map(|depth| {
            let (small, op) = (
                self.integer("I8", depth),
                self.random.pick(&["SignedToFloat", "UnsignedToFloat"]),
            );
            self.emit(float, format!("{op} {small}"))
        });
        let result = match self.random.pick(&["FAdd", "FSub", "FMul", "FLt", "FLe"]) {
            op @ ("FLt" | "FLe") => {
                let test = self.emit("I8", format!("{op} {a}, {b}"));
                let (x, y) = self.random.pick(&[(&a, &b), (&b, &a)]);
                self.choose(float, &test, x, y)
            }
            op => self.emit(float, format!("{op} {a}, {b}")),
        };
        let other = self.random.pick(&["F32", "F64"]);
        let result = if other == float {
            result
        } else {
            self.emit(other, format!("FloatResize {result}"))
        };
        let whole = self.emit("I32", format!("FloatToSigned {result}"));
        self.resize(whole, "I32", ty)
    }

    fn reduce(&mut self, ty: &'static str, total: &str) -> String {
        let depth = self.random.below(3);
        if self.random.below(8) == 0 {
            let (test, flag) = (self.condition(0), constant(self.random.below(2).into(), ty));
            return self.choose(ty, &test, &flag, total);
        }
        let term = self.integer(ty, depth);
        let next = match self.random.pick(&[
            "Add", "Add", "Add", "Sub", "Xor", "Or", "And", "Mul", "", "",
        ]) {
            "" => self.extreme(ty, total, &term, total),
            op => self.emit(ty, format!("{op} {total}, {term}")),
        };
        match self.random.below(8) {
            0 => {
                let test = self.condition(0);
                self.choose(ty, &test, &next, total)
            }
            1 => self.reduce(ty, &next),
            _ => next,
        }
    }

    /// Returns early unless something that moves with the counter is in order with a bound.
    fn bounds_check(&mut self) {
        let ty = self.random.pick(&[self.counter.1, "I64"]);
        let (counter, offset) = (
            self.resize(self.counter.0.clone(), self.counter.1, ty),
            self.random.pick(&[0, 1, -2, 90, i64::MAX - 40]),
        );
        let moving = self.emit(ty, format!("Add {counter}, {}", constant(offset, ty)));
        let bound = self.random.pick(&["v3", "v3", "v4", "v0"]);
        let bound = self.resize(bound.into(), "I64", ty);
        let (op, (a, b)) = (
            self.random.pick(&["SLt", "SLe", "ULt", "ULe"]),
            self.random
                .pick(&[(&moving, &bound), (&moving, &bound), (&bound, &moving)]),
        );
        let (test, block) = (self.emit("I8", format!("{op} {a}, {b}")), self.blocks);
        self.blocks += 2;
        let (next, index) = (block + 1, self.index.clone());
        self.line(format!(
            "Branch {test}, b{next}, b{block}\nb{block}() cold:\nReturn {index}\nb{next}():"
        ));
    }

    /// Writes a loop that is entered from the current block, and gives an `I64` that it has computed.
    fn counted_loop(&mut self) -> String {
        let ty = self.random.pick(&["I32", "I32", "I64", "I64", "I8"]);
        let step: i64 = self.random.pick(&[1, 1, 1, 1, 1, -1, -1, 2, 3, -4]);
        let length = self.resize("v3".into(), "I64", ty);
        let low = constant(self.random.pick(&[0, 0, 0, 1, 5, -3]), ty);
        let (start, limit) = if step > 0 {
            (low, length)
        } else {
            (length, low)
        };
        let any = self.random.pick(&INTEGERS);
        let (total, total_ty) = (
            self.name(),
            self.random.pick(&[self.element, "I32", "I64", any]),
        );
        let (header, counter, seed) = (self.blocks, self.name(), self.number(total_ty));
        self.blocks += 2;
        self.line(format!(
            "Jump b{header}({start}, {seed})\nb{header}({counter}: {ty}, {total}: {total_ty}):"
        ));
        (self.counter, self.index) = (
            (counter.clone(), ty),
            self.resize(counter.clone(), ty, "I64"),
        );

        let kinds = self
            .random
            .pick(&["s", "s", "sss", "r", "r", "sr", "ss", "rs", "c", "f", "us"]);
        let (mut next_total, mut last) = (total.clone(), counter.clone());
        let mut last_ty = ty;
        if self.random.below(5) == 0 {
            self.bounds_check();
        }
        for kind in kinds.chars() {
            let (element, depth) = (self.element, self.random.below(4));
            if kind == 'r' {
                next_total = self.reduce(total_ty, &total);
                continue;
            }
            let (block, wide) = (self.blocks, self.random.pick(&[element, "I32"]));
            let value = match kind {
                'c' => self.integer(element, 0),
                'f' | 'u' => constant(self.random.pick(&[0, -1, 1]), element),
                _ => {
                    let value = self.integer(wide, depth);
                    self.resize(value, wide, element)
                }
            };
            if kind == 'u' {
                self.blocks += 2;
                let odd = self.emit("I64", "And v4, 1".into());
                self.line(format!(
                    "Branch {odd}, b{block}, b{}\nb{block}():",
                    block + 1
                ));
            }
            let place = self.place(element);
            self.line(format!("Store {place}, {value}"));
            match kind {
                'u' => self.line(format!("Jump b{0}\nb{0}():", block + 1)),
                _ if self.random.below(6) == 0 => (last, last_ty) = (value, element),
                _ => {}
            }
        }
        let exact = self.random.pick(&["", " exact"]);
        let next = self.emit(ty, format!("Add {counter}, {}{exact}", constant(step, ty)));
        let (op, tested) = (
            self.random.pick(&["SLt", "SLt", "ULt", "Ne", "SLe", "ULe"]),
            self.random.pick(&[&next, &next, &counter]),
        );
        let mut limit = limit;
        if self.random.below(8) == 0 {
            let change = self.emit(ty, format!("Mul {counter}, {}", constant(-2, ty)));
            limit = self.emit(ty, format!("Add {limit}, {change}"));
        }
        let (a, b) = if step > 0 {
            (tested, &limit)
        } else {
            (&limit, tested)
        };
        let test = self.emit("I8", format!("{op} {a}, {b}"));
        self.line(format!(
            "Branch {test}, b{header}({next}, {next_total}), b{0}\nb{0}():",
            header + 1
        ));
        let [a, b] = [(next_total, total_ty), (last, last_ty)]
            .map(|(value, ty)| self.resize(value, ty, "I64"));
        self.emit("I64", format!("Add {a}, {b}"))
    }
}

fn random_function(random: &mut Random) -> String {
    let mut writer = Writer {
        element: random.pick(&INTEGERS),
        stride: random.pick(&[1, 1, 1, 2]),
        random,
        text: "function External @f -> I64\nb0(v0: I64, v1: I64, v2: I64, v3: I64, v4: I64):\n"
            .into(),
        values: 4,
        blocks: 1,
        index: String::new(),
        counter: (String::new(), ""),
    };
    let mut result = writer.counted_loop();
    if writer.random.below(4) == 0 {
        let second = writer.counted_loop();
        result = writer.emit("I64", format!("Xor {result}, {second}"));
    }
    format!("{}Return {result}\n", writer.text)
}

/// `memset` and `memmove`.
struct Library<'a>(&'a Program);

impl Host for Library<'_> {
    fn call(&mut self, function: SymbolId, arguments: &[u128], memory: &mut [u8]) -> Outcome {
        let [to, second, size] = [0, 1, 2].map(|it| arguments[it] as usize);
        match matches!(
            self.0.symbols[function].name,
            SymbolName::Entity(Entity::RuntimeFunction("memmove"))
        ) {
            true => memory.copy_within(second..second + size, to),
            false => memory[to..to + size].fill(second as u8),
        }
        Ok(Vec::new())
    }
}

fn behave(
    program: &Program,
    memory: &[u8],
    arguments: [u64; 5],
    is_original: bool,
) -> (Outcome, Vec<u8>) {
    let mut interpreter = Interpreter::new(program, memory.to_vec(), Library(program));
    (interpreter.checks_promises, interpreter.fuel) =
        (is_original, if is_original { 400 } else { 4000 });
    let mut bodies = program
        .symbols
        .iter()
        .filter(|it| matches!(it.1.definition, Definition::Body(_)));
    let outcome = interpreter.call(bodies.next().unwrap().0, arguments.map(u128::from).into());
    (outcome, interpreter.memory)
}

#[test]
fn loops_behave_as_before() {
    let passes = [
        Pass::UNSWITCHING,
        Pass::LOOP_IDIOMS,
        Pass::VECTORISE,
        Pass::INDUCTION,
        Pass::PARTIAL_UNROLLING,
        Pass::COUNTER_RANGES,
    ];
    let (mut changed, mut compared) = ([0; 6], 0);
    let seeds: u64 = std::env::var("CXXLIFT_LOOP_SEEDS").map_or(600, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let random = &mut Random(seed);
        let source = random_function(random);
        let original = parse(&source).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let optimised = |without: Option<Pass>| {
            let (mut program, mut options) = (parse(&source).unwrap(), at(Level::O2));
            options.controls.disabled.extend(without);
            optimise(&mut program, &options, 1);
            program
        };
        let (turn, program) = (seed as usize % passes.len(), optimised(None));
        let other = optimised(Some(passes[turn]));
        changed[turn] += u32::from(text(&program) != text(&other));

        let small = |bits: u64| bits as u8 & if bits >> 8 & 3 == 0 { 0x83 } else { 0xff };
        let memory: Vec<u8> = (0..MEMORY).map(|_| small(random.bits())).collect();
        for _ in 0..4 {
            let near = random.below(3) == 0;
            let [p, q, r] = [4096, 8192, 12288].map(|far| {
                if near {
                    8192 + u64::from(random.below(40))
                } else {
                    far
                }
            });
            let length = random.pick(&[0, 7, 16, 32, 33, 48, 64, 70]) + random.below(2);
            let arguments = [p, q, r, length.into(), random.number()];
            let expected = behave(&original, &memory, arguments, true);
            if !matches!(
                expected.0,
                Err(Stop::Unspecified | Stop::Faults | Stop::Exhausted)
            ) {
                assert!(expected.0.is_ok(), "{:?}\n{source}", expected.0);
                for program in [&program, &other] {
                    let actual = behave(program, &memory, arguments, false);
                    assert!(
                        actual == expected,
                        "seed {seed}, {arguments:?}: {:?}, not {:?}\n{source}\n{}",
                        actual.0,
                        expected.0,
                        text(program)
                    );
                }
                compared += 1;
            }
        }
    }
    assert!(
        compared > 2 * seeds && changed.iter().all(|&it| it > 0),
        "{compared}, {changed:?}"
    );
    assert!(u64::from(changed[2]) > seeds / 30, "{changed:?}");
}

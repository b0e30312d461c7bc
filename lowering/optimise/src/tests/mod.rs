//! Runs seeded random programs before and after optimisation, and compares all that they do.

mod branches;
mod calls;
mod generate;
mod loops;
mod memory;
mod outside;
mod scalars;

use std::num::NonZeroUsize;

use cxxlift_abi::{Bytes, Inlining, Linkage, Model, Target};
use cxxlift_ir::interpret::{Interpreter, Outcome, Stop};
use cxxlift_ir::text::{Names, parse, print};
use cxxlift_ir::verify::verify;
use cxxlift_ir::{
    Assumptions, Binary, Body, Convert, Definition, Exit, Extension, Home, Level, Op, Parameter,
    Piece, Program, SCALARS, Scalar, Signature, Symbol, SymbolId, SymbolKind, SymbolName, Workers,
};

use self::generate::{Random, Writer};
use self::outside::{HEAP, Outside};
use crate::{Controls, Options, Pass};

const FULL_LEVELS: [Level; 4] = [Level::O1, Level::O2, Level::O2, Level::Os];

/// A program of one undefined function followed by these bodies. The last body is the only root.
fn program(bodies: impl IntoIterator<Item = (Body, Inlining)>) -> Program {
    let piece = Piece {
        ty: Scalar::I64,
        home: Home::Stack(Bytes::ZERO),
        extension: Extension::None,
    };
    let mut program = Program::default();
    program.signatures.push(Signature {
        parameters: vec![Parameter::Piece(piece); 2],
        results: vec![piece],
        ..Signature::default()
    });
    let declared = Symbol::new(SymbolName::Anonymous, SymbolKind::Function);
    program.symbols.push(declared.clone());
    for (body, inlining) in bodies {
        assert_eq!(verify(&body, &program.signatures), Ok(()));
        let mut symbol = declared.clone();
        (symbol.linkage, symbol.traits.inlining) = (Linkage::Internal, inlining);
        symbol.definition = Definition::Body(Box::new(body));
        program.symbols.push(symbol);
    }
    let root = root(&program);
    program.symbols[root].is_used = true;
    program
}

fn root(program: &Program) -> SymbolId {
    let is_body = |id: &SymbolId| matches!(program.symbols[*id].definition, Definition::Body(_));
    program.symbols.keys().rfind(is_body).unwrap()
}

fn text(program: &Program) -> String {
    print(program, &Names::new(program, |_| None))
}

fn at(level: Level) -> Options {
    let assumptions = match level {
        Level::O2 | Level::Os => Assumptions::of_cxx(),
        _ => Assumptions::new(),
    };
    Options {
        level,
        assumptions,
        ..Options::default()
    }
}

fn optimise(program: &mut Program, options: &Options, threads: usize) {
    let model = Model::new(Target::default());
    let workers = Workers::new(NonZeroUsize::new(threads));
    let before = text(program);
    if let Err(error) = super::run(program, &model, options, workers) {
        panic!("{error}\n{before}\n{}", text(program));
    }
}

/// The outcome of a run, what the outside observed, and the memory afterwards.
type Behaviour = (Outcome, Vec<u128>, Vec<u8>);

/// All that a program does with an input.
fn behave(program: &Program, input: [u64; 2]) -> Behaviour {
    interpret(program, input, |_| {})
}

/// The same for a program that has not been optimised, and so must keep its promises.
fn behave_as_promised(program: &Program, input: [u64; 2]) -> Behaviour {
    interpret(program, input, |it| it.checks_promises = true)
}

fn interpret(
    program: &Program,
    input: [u64; 2],
    set_up: fn(&mut Interpreter<Outside>),
) -> Behaviour {
    let mut memory: Vec<u8> = (0..HEAP as u8).collect();
    memory[0..8].copy_from_slice(&input[0].to_le_bytes());
    memory[8..16].copy_from_slice(&input[1].to_le_bytes());
    let mut interpreter = Interpreter::new(program, memory, Outside::default());
    set_up(&mut interpreter);
    let outcome = interpreter.call(root(program), vec![input[0].into(), 0]);
    assert!(
        !matches!(outcome, Err(Stop::Faults | Stop::Unsupported)),
        "{outcome:?}\n{}",
        text(program)
    );
    (outcome, interpreter.host.observed, interpreter.memory)
}

/// Optimises a program, and gives the number of inputs on which it could be compared.
fn compare(program: &mut Program, options: &Options, random: &mut Random) -> usize {
    let inputs = [(); 6].map(|()| [(); 2].map(|()| random.number()));
    let (before, expected) = (
        text(program),
        inputs.map(|input| behave_as_promised(program, input)),
    );
    optimise(program, options, 1);
    let cases = inputs.into_iter().zip(expected);
    let cases = cases.filter(|(_, expected)| expected.0 != Err(Stop::Unspecified));
    let check = |(input, expected): &([u64; 2], _)| {
        let actual = behave(program, *input);
        assert!(
            actual == *expected,
            "{input:?}: {actual:?}, not {expected:?}\n{before}\n{}",
            text(program)
        );
    };
    cases.inspect(check).count()
}

fn random_program(random: &mut Random, functions: u32) -> Program {
    program((1..=functions).map(|callees| {
        let inlining = random.pick(&[Inlining::Always, Inlining::Hint, Inlining::Never]);
        (Writer::new(random).function(callees), inlining)
    }))
}

#[test]
fn programs_behave_as_before() {
    let mut compared = 0;
    for seed in 0..1000 {
        let random = &mut Random(seed);
        let level = random.pick(&[
            Level::O0,
            Level::Og,
            Level::O1,
            Level::O2,
            Level::O2,
            Level::Os,
        ]);
        compared += compare(
            &mut random_program(random, 1 + seed as u32 % 4),
            &at(level),
            random,
        );
    }
    assert!(compared > 5000);
}

#[test]
fn any_run_of_any_pass_may_be_left_out() {
    let passes: Vec<Pass> = Pass::all().collect();
    let mut compared = 0;
    for seed in 0..1500 {
        let random = &mut Random(seed);
        let mut controls = Controls::default();
        match seed % 3 {
            0 => controls.limit = Some(random.below(150).into()),
            _ => controls.disabled = (0..seed % 3).map(|_| random.pick(&passes)).collect(),
        }
        let options = Options {
            controls,
            ..at(random.pick(&FULL_LEVELS))
        };
        compared += compare(
            &mut random_program(random, 1 + seed as u32 % 4),
            &options,
            random,
        );
    }
    assert!(compared > 7500);
}

#[test]
fn a_program_is_the_same_once_it_has_been_printed_and_parsed() {
    for seed in 0..300 {
        let random = &mut Random(seed);
        let mut program = random_program(random, 1 + seed as u32 % 4);
        if seed % 2 == 0 {
            optimise(&mut program, &at(Level::O1), 1);
        }
        // Text leaves out the symbols that nothing mentions, and the comparison goes by their ids.
        let all = program
            .symbols
            .keys()
            .map(|symbol| (symbol.to_string(), symbol));
        program.assembly_names = all.collect();
        let printed = text(&program);
        let parsed = parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
        assert_eq!(text(&parsed), printed);
        let input = [random.number(), random.number()];
        assert_eq!(behave(&parsed, input), behave(&program, input), "{printed}");
    }
}

#[test]
fn folded_expressions_keep_their_values() {
    let mut compared = 0;
    for seed in 0..3000 {
        let random = &mut Random(seed);
        let mut writer = Writer::new(random);
        let address = writer.argument();
        let second = writer.load((address, 8), Scalar::I64);
        writer.known.push(second);
        for offset in (0..HEAP as i32).step_by(8) {
            let value = writer.compute();
            writer.store((address, offset), value);
        }
        writer.ret(second);
        let mut program = program([(writer.body, Inlining::Default)]);
        compared += compare(&mut program, &at(random.pick(&FULL_LEVELS)), random);
    }
    assert!(compared > 15_000);
}

#[test]
fn division_by_a_constant_is_exact() {
    let random = &mut Random(0);
    for round in 0..2000 {
        let ty = random.pick(&[Scalar::I32, Scalar::I64]);
        let op = random.pick(&[Binary::SDiv, Binary::SRem, Binary::UDiv, Binary::URem]);
        let any = random.bits() >> random.below(64);
        let special = random.number();
        let divisor = random.pick(&[round / 10, any, any.wrapping_neg(), special]);
        let mut writer = Writer::new(random);
        let (address, divisor) = (writer.argument(), writer.constant(divisor, ty));
        // An imprecise reciprocal shows first just below a large multiple of the divisor.
        let any = writer.load((address, 0), ty);
        let rest = writer.emit(Op::Binary(Binary::URem, any, divisor), ty);
        let multiple = writer.emit(Op::Binary(Binary::Sub, any, rest), ty);
        let below = Op::Binary(Binary::Sub, multiple, writer.constant(1, ty));
        for (offset, dividend) in [(8, any), (16, multiple), (24, writer.emit(below, ty))] {
            let result = writer.emit(Op::Binary(op, dividend, divisor), ty);
            writer.store((address, offset), result);
        }
        writer.ret(address);
        compare(
            &mut program([(writer.body, Inlining::Default)]),
            &at(Level::O1),
            random,
        );
    }
}

/// Every valid conversion from a scalar that is not a vector.
fn conversions(from: Scalar) -> impl Iterator<Item = (Convert, Scalar)> {
    use Convert::{
        Bits, FloatResize, FloatToSigned, FloatToUnsigned, SignExtend, SignedToFloat, Truncate,
        UnsignedToFloat, ZeroExtend,
    };
    SCALARS
        .into_iter()
        .filter(move |&to| to != from)
        .flat_map(move |to| {
            let numeric: &[Convert] = match (from.is_float(), to.is_float()) {
                (false, false) if from.size() < to.size() => &[ZeroExtend, SignExtend],
                (false, false) => &[Truncate],
                (false, true) => &[SignedToFloat, UnsignedToFloat],
                (true, false) => &[FloatToSigned, FloatToUnsigned],
                (true, true) => &[FloatResize],
            };
            let ops = numeric
                .iter()
                .copied()
                .chain((from.size() == to.size()).then_some(Bits));
            ops.map(move |op| (op, to))
        })
}

/// Converts a constant, or else what is in memory, and stores the result.
fn convert(
    random: &mut Random,
    from: Scalar,
    bits: Option<u64>,
    steps: &[(Convert, Scalar)],
) -> Program {
    let mut writer = Writer::new(random);
    let address = writer.argument();
    let mut value = match bits {
        Some(bits) => writer.constant(bits, from),
        None => writer.load((address, 0), from),
    };
    for &(op, to) in steps {
        value = writer.emit(Op::Convert(op, value), to);
    }
    writer.store((address, 16), value);
    writer.ret(address);
    program([(writer.body, Inlining::Default)])
}

fn root_body(program: &Program) -> &Body {
    match &program.symbols[root(program)].definition {
        Definition::Body(body) => body,
        _ => panic!("the root was pruned"),
    }
}

#[test]
fn conversions_fold_exactly() {
    let random = &mut Random(0);
    let mut compared = 0;
    for from in SCALARS {
        for first in conversions(from) {
            for second in conversions(first.1) {
                let bits = Some(random.number());
                for (bits, steps) in [(None, &[first, second][..]), (bits, &[first])] {
                    compared += compare(
                        &mut convert(random, from, bits, steps),
                        &at(Level::O1),
                        random,
                    );
                }
            }
        }
    }
    assert!(compared > 15_000);
}

#[test]
fn round_trips_that_lose_nothing_vanish() {
    use Scalar::{F32, F64, F80, I16, I32, I64};
    for (from, there, middle, back, vanishes) in [
        (I16, Convert::SignExtend, I64, Convert::Truncate, true),
        (F64, Convert::Bits, I64, Convert::Bits, true),
        (F32, Convert::FloatResize, F80, Convert::FloatResize, true),
        (F64, Convert::FloatResize, F32, Convert::FloatResize, false),
        (
            I32,
            Convert::SignedToFloat,
            F64,
            Convert::FloatToSigned,
            true,
        ),
        (
            I32,
            Convert::SignedToFloat,
            F32,
            Convert::FloatToSigned,
            false,
        ),
        (
            I64,
            Convert::UnsignedToFloat,
            F80,
            Convert::FloatToUnsigned,
            true,
        ),
    ] {
        let mut program = convert(&mut Random(0), from, None, &[(there, middle), (back, from)]);
        optimise(&mut program, &at(Level::O1), 1);
        let mut insts = root_body(&program).values.values();
        assert_eq!(
            !insts.any(|inst| matches!(inst.op, Op::Convert(..))),
            vanishes,
            "{from:?} through {middle:?}"
        );
    }
}

#[test]
fn threads_do_not_change_the_output() {
    let [serial, parallel] = [1, 4].map(|threads| {
        let mut program = random_program(&mut Random(7), 400);
        for symbol in program.symbols.values_mut() {
            symbol.is_used = true;
            symbol.traits.inlining = Inlining::Hint;
        }
        optimise(&mut program, &at(Level::O2), threads);
        assert!(
            root_body(&program)
                .blocks
                .values()
                .any(|block| block.exit != Exit::Unreachable)
        );
        text(&program)
    });
    assert!(serial == parallel);
}

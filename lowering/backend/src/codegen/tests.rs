//! Tests that every operation compiles on every type that the IR's verifier accepts, with several kinds
//! of operand. Cranelift cannot compile some instructions on some types, and only trying shows which.
//!
//! What the operations compute is checked by the programs in `fixtures/machine`.

use std::num::NonZeroUsize;
use std::process::Command;

use cxxlift_abi::{Align, Bytes, Model};
use cxxlift_ir::text::{Names, parse, print};
use cxxlift_ir::verify::verify;
use cxxlift_ir::{
    Access, Arrays, Binary, BlockId, Body, Compare, Convert, Definition, Exit, Half, Inst, LANES,
    Lane, Level, Op, Overflow, Packed, Program, SCALARS, Scalar, ScopeId, Signature, SignatureId,
    Site, Slot, Symbol, SymbolId, SymbolKind, SymbolName, Unary, Update, Value, Workers,
};

use super::{Compiled, compile};
use crate::Options;

const OBJECT: SymbolId = SymbolId(0);
const ENTRY: BlockId = BlockId::ENTRY;

fn scalars() -> Vec<Scalar> {
    [&SCALARS[..], &LANES.map(Scalar::Vector)].concat()
}

#[rustfmt::skip]
fn unary_operations(a: Value) -> Vec<Op> {
    use {Convert::*, Unary::*};
    let mut all = vec![Op::Half(Half::Low, a), Op::Half(Half::High, a), Op::Splat(a)];
    all.extend([0, 1].map(|lane| Op::ExtractLane(a, lane)));
    all.extend([Neg, Not, PopCount, LeadingZeros, TrailingZeros, SwapBytes, FNeg, FAbs, Sqrt, Move]
        .map(|op| Op::Unary(op, a)));
    all.extend([ZeroExtend, SignExtend, Truncate, FloatResize, SignedToFloat, UnsignedToFloat,
        FloatToSigned, FloatToUnsigned, Bits].map(|op| Op::Convert(op, a)));
    all
}

#[rustfmt::skip]
fn binary_operations(a: Value, b: Value) -> Vec<Op> {
    use {Binary::*, Compare::*, Overflow::*};
    let mut all = vec![Op::Join(a, b), Op::InsertLane(a, b, 1), Op::Select(b, a, a)];
    all.push(Op::CompareExchange { address: b, expected: a, new: a });
    all.extend([Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, UShr, SShr, RotateLeft,
        RotateRight, FAdd, FSub, FMul, FDiv].map(|op| Op::Binary(op, a, b)));
    all.extend([Eq, Ne, SLt, SLe, ULt, ULe, FEq, FNe, FLt, FLe, FUnordered]
        .map(|op| Op::Compare(op, a, b)));
    all.extend([Packed::Min, Packed::Max, Packed::UMin, Packed::UMax, Packed::SAddSaturating,
        Packed::USubSaturating, Packed::UAverage, Packed::InterleaveLow, Packed::InterleaveHigh]
        .map(|op| Op::Packed(op, a, b)));
    all.extend([SAdd, UAdd, SSub, USub, SMul, UMul].map(|op| Op::Overflows(op, a, b)));
    all.extend([Update::Exchange, Update::Add, Update::Nand, Update::SMin, Update::UMax]
        .map(|op| Op::Update(op, b, a)));
    all
}

fn append(body: &mut Body, op: Op, ty: Option<Scalar>) -> Value {
    let site = Site::NONE;
    body.append(ENTRY, Inst::new(op, ty, site))
}

/// An operand that is the given constant, or else a value that is loaded from memory.
fn operand(body: &mut Body, ty: Scalar, constant: Option<u64>) -> Value {
    if let Some(bits) = constant {
        let unused = 64_u64.saturating_sub(ty.size().bits().get());
        return body.add_value(Op::Const(bits & u64::MAX >> unused), ty);
    }
    let load = Op::Load {
        address: body.add_value(Op::Symbol(OBJECT, 0), Scalar::I64),
        offset: 16 * body.values.len() as i32,
        access: Access::Plain,
    };
    append(body, load, Some(ty))
}

fn store(body: &mut Body, address: Op, value: Value) {
    let store = Op::Store {
        address: body.add_value(address, Scalar::I64),
        offset: 0,
        value,
        access: Access::Plain,
    };
    append(body, store, None);
}

fn empty_body() -> Body {
    let mut body = Body::new(SignatureId(0));
    body.set_exit(ENTRY, Exit::Return(Default::default()), []);
    body
}

fn empty_program() -> Program {
    let object = Symbol::new(SymbolName::Label("object"), SymbolKind::Object);
    Program {
        symbols: [object].into_iter().collect(),
        signatures: [Signature::default()].into_iter().collect(),
        ..Program::default()
    }
}

fn add_function(program: &mut Program, body: Body) {
    let mut symbol = Symbol::new(SymbolName::Label("function"), SymbolKind::Function);
    symbol.definition = Definition::Body(Box::new(body));
    program.symbols.push(symbol);
}

/// Adds a function for each operation that is valid on the operands in `start`.
fn add_valid(program: &mut Program, start: &Body, operations: Vec<Op>, results: &[Scalar]) {
    for op in operations {
        for &ty in results {
            let lacks_root = !matches!(ty, Scalar::F32 | Scalar::F64 | Scalar::Vector(_));
            if matches!(op, Op::Unary(Unary::Sqrt, _)) && lacks_root {
                continue;
            }
            let mut body = start.clone();
            let result = append(&mut body, op, Some(ty));
            store(&mut body, Op::Symbol(OBJECT, 0), result);
            if verify(&body, &program.signatures).is_ok() {
                add_function(program, body);
            }
        }
    }
}

fn every_operation() -> Program {
    let mut program = empty_program();
    let constants = [None, Some(0), Some(2), Some(u64::MAX)];
    for (ty, constant) in scalars()
        .into_iter()
        .flat_map(|ty| constants.map(|c| (ty, c)))
    {
        let mut start = empty_body();
        let a = operand(&mut start, ty, constant);
        add_valid(&mut program, &start, unary_operations(a), &scalars());

        let lane = match ty {
            Scalar::Vector(lane) => lane.scalar(),
            _ => Scalar::I8,
        };
        let mask = scalars().into_iter().find(
            |mask| matches!(mask, Scalar::Vector(other) if other.scalar().size() == lane.size()),
        );
        let results = [
            ty,
            Scalar::I8,
            Scalar::I128,
            mask.expect("each lane has an integer"),
        ];
        for other in [ty, lane, Scalar::I64] {
            let mut start = empty_body();
            let (a, b) = (
                operand(&mut start, ty, None),
                operand(&mut start, other, constant),
            );
            add_valid(&mut program, &start, binary_operations(a, b), &results);
        }
    }
    for lane in [Lane::I16, Lane::I32] {
        let (mut start, ty) = (empty_body(), Scalar::Vector(lane));
        let (a, b) = (operand(&mut start, ty, None), operand(&mut start, ty, None));
        let shuffles = [Packed::Quads, Packed::LowWords, Packed::HighWords];
        let shuffles = (0..=u8::MAX).flat_map(|bits| shuffles.map(|op| Op::Packed(op(bits), a, b)));
        add_valid(&mut program, &start, shuffles.collect(), &[ty]);
    }
    program
}

fn compile_at(program: &Program, level: Level) -> cxxlift_abi::Result<Compiled> {
    let options = Options {
        level,
        ..Options::default()
    };
    compile(
        program,
        &Model::default(),
        &options,
        Workers::new(NonZeroUsize::new(2)),
    )
}

/// The mnemonics in some machine code, other than those of its constants.
fn mnemonics(code: &[u8]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, code).unwrap();
    let flags = [
        "-D",
        "-b",
        "binary",
        "-m",
        "i386:x86-64",
        "--no-show-raw-insn",
    ];
    let output = Command::new("objdump")
        .args(flags)
        .arg(file.path())
        .output()
        .unwrap();
    assert!(output.status.success());
    let text = String::from_utf8(output.stdout).unwrap();
    let instructions = text.lines().filter_map(|line| line.split('\t').nth(1));
    instructions
        .filter_map(|line| Some(line.split(' ').next()?.to_owned()))
        .collect()
}

#[test]
fn every_operation_compiles_for_baseline_processors() {
    const LATER_EXTENSIONS: [&str; 16] = [
        "v", "popcnt", "lzcnt", "tzcnt", "pshufb", "pmulld", "pcmpgtq", "pcmpeqq", "pinsrq",
        "pinsrd", "pinsrb", "pextrq", "pextrd", "pextrb", "insertps", "pblend",
    ];
    let program = every_operation();
    assert!(program.symbols.len() > 3000, "{}", program.symbols.len());
    // `Og` optimises as `O1` does, but keeps the epilogue that shows where the constants start.
    for level in [Level::O0, Level::Og] {
        let compiled = compile_at(&program, level).unwrap();
        let mut instructions = Vec::new();
        for code in compiled.functions.iter().flatten() {
            let end = code
                .bytes
                .windows(2)
                .position(|bytes| bytes == [0x5d, 0xc3]);
            instructions.extend(&code.bytes[..end.unwrap_or(0)]);
        }
        for mnemonic in mnemonics(&instructions) {
            let is_later = LATER_EXTENSIONS
                .iter()
                .any(|later| mnemonic.starts_with(later));
            assert!(!is_later, "{mnemonic} is not in SSE2");
        }
    }
}

#[test]
fn every_operation_can_be_read_back_from_text() {
    let text = |program: &Program| print(program, &Names::new(program, |_| None));
    let printed = text(&every_operation());
    assert!(text(&parse(&printed).unwrap()) == printed);
}

#[test]
fn a_frame_that_is_too_large_is_an_error() {
    let mut body = empty_body();
    let slot = Slot {
        size: Bytes::new(3 << 30),
        align: Align::ONE,
        scope: ScopeId::ROOT,
        local: None,
        arrays: Arrays::None,
    };
    let slot = body.slots.push(slot);
    let value = operand(&mut body, Scalar::I8, Some(1));
    store(&mut body, Op::Slot(slot, 0), value);
    let mut program = empty_program();
    add_function(&mut program, body);
    let error = compile_at(&program, Level::O0).err().unwrap().to_string();
    assert!(error.contains("the stack frame is too large"), "{error}");
    assert!(error.contains("in function 'function'"), "{error}");
}

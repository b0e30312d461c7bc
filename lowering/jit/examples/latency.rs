//! Times each step of a prompt: from a finished small function to the result of its first call.
//! `cargo xtask bench-jit` runs this beside `clang-repl`.
//!
//! The arguments are the number of functions, and any of `-O1` and `-g`. It prints the microseconds that
//! `Jit::new` took, and then those for each function, one on each line.

use std::error::Error;
use std::time::Instant;

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::model::{self, Function, FunctionId, Location, TypeId};
use cxxlift_jit::lowering::{BinaryOp, Comparison, DebugInfo, Level, Module, Options};

/// `int fN(int x) { if (x < 0) return abs(x); return x * 3 + N; }`
fn define(
    module: &mut Module,
    number: i32,
    abs: FunctionId,
    at: Location,
) -> model::Result<FunctionId> {
    let ty = module.model()[abs].ty();
    let function = Function::free(&*format!("f{number}"), ty).with_location(Some(at));
    let function = module.model_mut().add_function(function)?;
    let mut builder = module.define_function(function)?;
    let (x, zero) = (builder.argument(0)?, builder.integer(TypeId::INT, 0)?);
    let (negative, other) = (builder.new_block(), builder.new_block());
    let is_negative = builder.compare(Comparison::Lt, x, zero)?;
    builder.branch(is_negative, negative, other)?;
    builder.start_block(negative)?;
    let size = builder.call(abs, &[x.into()])?;
    builder.ret(size)?;
    builder.start_block(other)?;
    let three = builder.integer(TypeId::INT, 3)?;
    let number = builder.integer(TypeId::INT, number.into())?;
    let product = builder.binary(BinaryOp::Mul, x, three)?;
    let sum = builder.binary(BinaryOp::Add, product, number)?;
    builder.ret(sum)?;
    builder.finish().map(|()| function)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut count, mut options) = (1, Options::new());
    for argument in std::env::args().skip(1) {
        match &*argument {
            "-O1" => options = options.with_level(Level::O1),
            "-g" => options = options.with_debug_info(DebugInfo::Full),
            number => count = number.parse()?,
        }
    }
    let microseconds = |since: Instant| since.elapsed().as_secs_f64() * 1e6;
    let start = Instant::now();
    let mut jit = Jit::new()?;
    let mut report = format!("{:.1}\n", microseconds(start));

    let mut module = Module::new(options);
    let model = module.model_mut();
    let ty = model.function_type(TypeId::INT, [TypeId::INT])?;
    let (abs, file) = (
        model.add_function(Function::extern_c("abs", ty))?,
        model.add_file("prompt"),
    );
    for number in 0..count {
        let function = define(&mut module, number, abs, Location::new(file, 1, 1))?;
        let start = Instant::now();
        // SAFETY: the module has no initialiser, and the function only computes.
        let result = unsafe {
            jit.load(&mut module)?;
            jit.function::<unsafe extern "C-unwind" fn(i32) -> i32>(&module, function)?(7)
        };
        let loading = microseconds(start);
        assert_eq!(result, 21 + number);
        report += &format!("{loading:.1}\n");
    }
    print!("{report}");
    Ok(())
}

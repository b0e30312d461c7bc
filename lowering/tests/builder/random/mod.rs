//! Random calls of the builder, many of them wrong. None may panic. A failed call must leave no
//! object, and a function that is accepted must compile: in a test build, each pass's output and
//! Cranelift's input are verified.

mod steps;
mod world;

use cxxlift_abi::{Function, FunctionType, TypeId};
use cxxlift_lowering::{DebugInfo, Level, Module, Options, Output};
use fastrand::Rng;
use steps::{Handles, any};
use world::World;

const SEEDS: u64 = 400;
const STEPS: u64 = 60;

enum Outcome {
    /// The first step that failed.
    StepFailed(usize),
    Refused,
    Compiled,
}

fn attempt(seed: u64, steps: &[u64]) -> Outcome {
    let random = &mut Rng::with_seed(seed);
    let options = Options::new()
        .with_level(any(random, &[Level::O0, Level::Og, Level::O1, Level::O1]))
        .with_debug_info(any(random, &[DebugInfo::None, DebugInfo::Full]));
    let mut module = Module::new(options);
    let model = module.model_mut();
    let world = World::new(model).unwrap();
    let (result, parameter) = (any(random, &world.types), any(random, &world.types));
    let ty = FunctionType::new(
        any(random, &[result, TypeId::VOID]),
        [TypeId::INT, parameter],
    );
    let own = (model.intern(ty.with_variadic(random.bool())))
        .and_then(|ty| model.add_function(Function::free("own", ty)));
    let function =
        (own.ok().filter(|_| random.u32(..4) > 0)).unwrap_or_else(|| any(random, &world.functions));
    let Ok(mut builder) = module.define_function(function) else {
        return Outcome::Refused;
    };

    let mut handles = Handles::new(&mut builder).unwrap();
    let mut first_failure = None;
    for (index, &step) in steps.iter().enumerate() {
        let outcome = handles.step(&mut builder, &world, &mut Rng::with_seed(step));
        if outcome.is_err() {
            first_failure.get_or_insert(index);
            // Once for each seed, the calls go on as if nothing had happened.
            if steps.len() < STEPS as usize {
                break;
            }
        }
    }
    let closed = handles.close_all(&mut builder);
    let _ = builder.is_reachable().then(|| builder.ret_in_place());
    let finished = builder.finish();
    let object = module.emit(Output::Object);
    match (first_failure, closed.and(finished), object) {
        (Some(index), Err(_), Err(_)) => Outcome::StepFailed(index),
        (None, Err(_), Err(_)) => Outcome::Refused,
        (None, Ok(()), Ok(_)) => Outcome::Compiled,
        (None, Ok(()), Err(error)) => {
            let causes = ["too large", "incomplete", "has no size"];
            assert!(
                causes.iter().any(|it| error.message().contains(it)),
                "{error}"
            );
            Outcome::Refused
        }
        (step, finished, object) => {
            panic!(
                "step {step:?} failed, then {finished:?}, then {:?}",
                object.map(drop)
            )
        }
    }
}

#[test]
fn random_bodies_are_compiled_or_refused() {
    let mut compiled = 0;
    for seed in 0..SEEDS {
        println!("seed {seed}");
        // Without the steps that fail, the rest may make a function.
        let mut steps: Vec<u64> = (seed * STEPS..).take(STEPS as usize).collect();
        loop {
            match attempt(seed, &steps) {
                Outcome::StepFailed(index) => _ = steps.remove(index),
                Outcome::Refused => break,
                Outcome::Compiled => break compiled += 1,
            }
        }
    }
    assert!(compiled > SEEDS / 4, "only {compiled} were compiled");
}

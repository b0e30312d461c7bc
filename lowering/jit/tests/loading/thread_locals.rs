//! Thread-local variables of loads and of libraries.

use std::sync::mpsc::channel;
use std::thread;

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::model::Result;

use crate::lifetime::NOISY;
use crate::support::*;

#[test]
fn each_thread_has_its_own_of_every_load_and_library() -> Result<()> {
    let mut jit = Jit::new()?;
    add_library(
        &mut jit,
        "thread_local long padding = 7; thread_local int in_library = 100;",
    );
    let first =
        "int one = 1; alignas(256) thread_local int earlier = 20; thread_local int* step = &one;";
    load(&mut jit, first)?;
    let second = "extern thread_local int in_library, earlier, *step;
        static thread_local int own, other;
        int next() { other += 2; return (in_library += *step) + ++earlier + (own += other / 2); }";
    load(&mut jit, second)?;
    let next = function(&jit, "next");
    let twice = move || unsafe { [next(), next()] };
    assert_eq!(twice(), [123, 127]);
    assert_eq!(thread::spawn(twice).join().unwrap(), [123, 127]);
    assert_eq!(jit.address("earlier")? as usize % 256, 0);
    let read = |name| unsafe { *jit.address(name).unwrap().cast::<i32>() };
    assert_eq!([read("earlier"), read("in_library")], [22, 102]);
    unsafe { jit.unload() };
    Ok(())
}

#[test]
fn call_once_reaches_the_variables_of_the_standard_library() -> Result<()> {
    let mut jit = Jit::new()?;
    let source = "#include <mutex>
        int once() { static std::once_flag flag; static int runs; std::call_once(flag, [] { ++runs; }); return runs; }";
    load(&mut jit, source)?;
    let once = function(&jit, "once");
    assert_eq!(thread::spawn(move || unsafe { once() }).join().unwrap(), 1);
    assert_eq!(call(&jit, "once"), 1);
    Ok(())
}

const TOUCH: &str = "Noisy global(1); int touch() { thread_local Noisy a(2), b(3); return 0; }";

#[test]
fn they_are_destroyed_as_a_thread_ends_or_before_the_statics() -> Result<()> {
    let journal = Journal::default();
    let mut jit = journal.jit();
    load(&mut jit, &[NOISY, TOUCH].concat())?;
    let touch = function(&jit, "touch");
    thread::spawn(move || unsafe { touch() }).join().unwrap();
    assert_eq!(journal.take(), [1, 2, 3, -3, -2]);
    call(&jit, "touch");
    drop(jit);
    assert_eq!(journal.take(), [2, 3, -3, -2, -1]);
    Ok(())
}

#[test]
fn a_thread_that_outlives_the_jit_keeps_its_code_and_statics() -> Result<()> {
    let journal = Journal::default();
    let mut jit = journal.jit();
    load(&mut jit, &[NOISY, TOUCH].concat())?;
    let (touch, (touched, has_touched), (release, is_released)) =
        (function(&jit, "touch"), channel(), channel::<()>());
    let other = thread::spawn(move || {
        touched.send(unsafe { touch() }).unwrap();
        is_released.recv().unwrap();
    });
    has_touched.recv().unwrap();
    unsafe { jit.unload() };
    assert_eq!(journal.take(), [1, 2, 3]);
    release.send(()).unwrap();
    other.join().unwrap();
    assert_eq!(journal.take(), [-3, -2, -1]);
    Ok(())
}

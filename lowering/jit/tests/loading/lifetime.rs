//! When initialisers and destructors run.

use cxxlift_jit::lowering::model::Result;

use crate::support::*;

pub const NOISY: &str = "namespace { struct Noisy { int n; Noisy(int n) : n(n) { note(n); } ~Noisy() { note(-n); } }; }\n";

#[test]
fn initialisers_run_by_priority_and_destructors_in_reverse_across_loads() -> Result<()> {
    let journal = Journal::default();
    let mut jit = journal.jit();
    let first = "Noisy plain(3);
        Noisy second __attribute__((init_priority(2000))) (2);
        __attribute__((constructor(300))) static void start() { note(1); }
        __attribute__((destructor(300))) static void last() { note(-100); }
        __attribute__((destructor)) static void end() { note(-10); }
        int late() { static Noisy local(5); return 0; }";
    load(&mut jit, &[NOISY, first].concat())?;
    let second = r#"extern "C" int atexit(void (*)());
        static Noisy other(4);
        int hook() { return atexit([] { note(-6); }); }"#;
    load(&mut jit, &[NOISY, second].concat())?;
    assert_eq!([call(&jit, "late"), call(&jit, "hook")], [0, 0]);
    assert_eq!(journal.take(), [1, 2, 3, 4, 5]);
    unsafe { jit.unload() };
    assert_eq!(journal.take(), [-6, -5, -4, -3, -2, -10, -100]);
    Ok(())
}

#[test]
fn an_exception_from_an_initialiser_is_an_error_that_defines_no_name() -> Result<()> {
    let journal = Journal::default();
    let mut jit = journal.jit();
    let source = r#"#include <stdexcept>
        Noisy built(1);
        int value = (throw std::out_of_range("no such item"), 0);
        Noisy never(2);
        __attribute__((destructor)) static void end() { note(-10); }"#;
    assert_eq!(
        refusal(load(&mut jit, &[NOISY, source].concat())),
        "error: an initialiser threw an exception of type 'std::out_of_range': no such item"
    );
    assert!(jit.address("value").is_err());
    load(&mut jit, "int value = 9;")?;
    assert_eq!(unsafe { *jit.address("value")?.cast::<i32>() }, 9);
    drop(jit);
    assert_eq!(journal.take(), [1, -1]);
    Ok(())
}

//! Runs other tests of this program under gdb and valgrind.

use std::process::Command;

use cxxlift_jit::Jit;
use cxxlift_jit::lowering::model::{
    Constant, Function, Linkage, Location, Result, Storage, TypeId, Variable,
};
use cxxlift_jit::lowering::{DebugInfo, Module, Options};

use crate::support::*;

/// Its frames are what [`gdb_sees_names_frames_and_lines`] looks at.
#[test]
fn parts_with_debug_information_call_each_other() -> Result<()> {
    let mut jit = Jit::new()?;
    let mut module = Module::new(Options::new().with_debug_info(DebugInfo::Full));
    let file = module.model_mut().add_file("prompt.toy");
    let ty = module.model_mut().function_type(TypeId::INT, [])?;
    for (name, storage) in [
        ("shared_seven", Storage::Static),
        ("own_seven", Storage::DynamicThread),
    ] {
        let variable = Variable::new(name, TypeId::INT).with_storage(storage);
        let variable = module.model_mut().add_variable(variable)?;
        module.define_variable(variable, &Constant::Integer(7))?;
    }
    let mut callee = None;
    for (name, linkage, line) in [
        ("innermost", Linkage::Internal, 10),
        ("outermost", Linkage::External, 20),
    ] {
        let function = Function::free(name, ty).with_location(Some(Location::new(file, line, 1)));
        let function = module
            .model_mut()
            .add_function(function.with_linkage(linkage))?;
        define(&mut module, function, |it| {
            it.set_location(Some(Location::new(file, line + 1, 1)));
            match callee {
                Some(callee) => it.call(callee, &[]),
                None => it.integer(TypeId::INT, 3),
            }
        })?;
        assert_eq!(load_and_call(&mut jit, &mut module, function)?, 3);
        callee = Some(function);
    }
    unsafe { jit.unload() };
    Ok(())
}

#[test]
fn gdb_sees_names_frames_and_lines() {
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx", "-iex", "set auto-load off"]);
    for command in [
        "set breakpoint pending on",
        "break prompt.toy:11",
        "run",
        "continue",
        "backtrace",
        "info symbol $pc",
        "print shared_seven",
        "print own_seven",
        "continue",
    ] {
        gdb.args(["-ex", command]);
    }
    gdb.arg("--args").arg(std::env::current_exe().unwrap());
    let output = gdb
        .arg("tools::parts_with_debug_information")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let has_line = |start: &str, part: &str| {
        text.lines()
            .any(|it| it.starts_with(start) && it.contains(part))
    };
    assert!(has_line("#0 ", "innermost () at ./prompt.toy:11"), "{text}");
    assert!(has_line("#1 ", "outermost () at ./prompt.toy:21"), "{text}");
    assert!(
        has_line("#", "cxxlift_catch") && has_line("#", "load_and_call"),
        "{text}"
    );
    assert!(has_line("innermost()", " in section .text"), "{text}");
    // gdb cannot find a thread's instance, and must not show another value for it.
    assert!(has_line("$1 = 7", "") && !has_line("$2 = ", ""), "{text}");
    assert!(has_line("[Inferior 1", "exited normally"), "{text}");
}

#[test]
fn valgrind_finds_no_fault_and_no_leak() {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=9", "--leak-check=full"]);
    valgrind.args([
        "--errors-for-leak-kinds=definite,indirect",
        "--show-leak-kinds=definite,indirect",
    ]);
    valgrind.arg(std::env::current_exe().unwrap());
    let output = valgrind
        .args([
            "--test-threads=1",
            "lifetime::",
            "thread_locals::",
            "exceptions::",
        ])
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !text.contains(" 0 passed"),
        "{text}"
    );
}

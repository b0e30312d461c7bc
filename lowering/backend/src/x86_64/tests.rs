//! Tests that the patches and the frame check accept the instructions that they expect, and no others.

use super::check_frame;
use super::frame::{EPILOGUE, PROLOGUE};
use super::patches::{load_instead_of_address, read_thread_pointer};

fn is_internal(outcome: cxxlift_abi::Result<()>) -> bool {
    outcome.is_err_and(|error| error.to_string().contains("internal error"))
}

#[test]
fn only_an_address_from_rip_becomes_a_load() {
    let mut code = [0x4c, 0x8d, 0x05, 0, 0, 0, 0]; // lea 0(%rip),%r8
    load_instead_of_address(&mut code, 3).unwrap();
    assert_eq!(code, [0x4c, 0x8b, 0x05, 0, 0, 0, 0]);
    for mut other in [
        [0x48, 0x8b, 0x05, 0, 0, 0, 0], // mov 0(%rip),%rax
        [0x48, 0x8d, 0x85, 0, 0, 0, 0], // lea 0(%rbp),%rax
        [0x90, 0x8d, 0x05, 0, 0, 0, 0], // lea 0(%rip),%eax
    ] {
        assert!(is_internal(load_instead_of_address(&mut other, 3)));
    }
}

#[test]
fn only_movabs_becomes_a_read_of_the_thread_pointer() {
    let mut code = [0x49, 0xb9, 0, 0, 0, 0, 0, 0, 0, 0]; // movabs $0,%r9
    read_thread_pointer(&mut code, 2, 0).unwrap();
    assert_eq!(code, [0x64, 0x4c, 0x8b, 0x0c, 0x25, 0, 0, 0, 0, 0x90]);
    let mut narrow = [0x41, 0xb9, 0, 0, 0, 0, 0x90, 0x90, 0x90, 0x90]; // mov $0,%r9d
    assert!(is_internal(read_thread_pointer(&mut narrow, 2, 0)));
    assert!(is_internal(read_thread_pointer(&mut [0x48, 0xb8, 0], 2, 0)));
}

#[test]
fn a_frame_has_a_prologue_and_an_epilogue_for_each_return() {
    let code = [&PROLOGUE[..], &EPILOGUE].concat();
    check_frame(&code, 1).unwrap();
    assert!(is_internal(check_frame(&code, 2)));
    assert!(is_internal(check_frame(&EPILOGUE, 1)));
    let with_leave = [&PROLOGUE[..], &[0xc9, 0xc3]].concat();
    assert!(is_internal(check_frame(&with_leave, 1)));
}

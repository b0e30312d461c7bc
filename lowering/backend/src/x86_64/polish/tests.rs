//! Tests of what polishing changes and what it leaves alone, on code that returns its result in `%rax`.
//! The programs in `fixtures/` check that whole functions still work.

use cxxlift_abi::Align;

use super::{Goal, Outline, Plan, Registers, polish};
use crate::code::Code;
use crate::x86_64::disassemble;

fn text(mut bytes: &[u8]) -> String {
    let mut lines = Vec::new();
    while !bytes.is_empty() {
        let (length, line) = disassemble(bytes, None);
        lines.push(line.replace(", ", ","));
        bytes = &bytes[length..];
    }
    lines.join("; ")
}

fn polished(bytes: Vec<u8>) -> Vec<u8> {
    let mut code = Code {
        bytes,
        align: Align::SIXTEEN,
        relocations: Vec::new(),
        unwind: Vec::new(),
        handlers: None,
        trace: None,
        outline: None,
    };
    let plan = Plan {
        goal: Goal::Speed,
        results: Registers::results(1, 0),
        spills: Some(64),
    };
    polish(&mut code, &Outline::default(), &plan).unwrap();
    code.bytes
}

fn bytes(digits: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

#[track_caller]
fn becomes(digits: &str, expected: &str) {
    assert_eq!(text(&polished(bytes(digits))), expected);
}

#[track_caller]
fn stays(digits: &str) {
    becomes(digits, &text(&bytes(digits)));
}

#[test]
fn a_jump_is_short_as_far_as_that_reaches() {
    for (skipped, size) in [(127, 2), (128, 6)] {
        // jb end; int3 ...; end: ret
        let jump = [0x0f, 0x82, skipped, 0, 0, 0];
        let code = [&jump[..], &vec![0xcc; skipped.into()], &[0xc3]].concat();
        assert_eq!(polished(code).len(), size + usize::from(skipped) + 1);
    }
}

#[test]
fn an_extension_of_a_narrow_value_goes() {
    // movzbq (%rdi),%rax; movzbl %al,%eax; ret
    becomes("480fb6070fb6c0c3", "movzbl (%rdi),%eax; ret");
    // mov %rdi,%rax; mov %eax,%eax; ret
    becomes("4889f889c0c3", "mov %edi,%eax; ret");
    // mov (%rdi),%eax; shr $1,%eax; movslq %eax,%rax; ret
    becomes("8b07d1e84863c0c3", "mov (%rdi),%eax; shr $1,%eax; ret");
    // add %esi,%edi; movslq %edi,%rax; ret
    stays("01f74863c7c3");
}

#[test]
fn a_comparison_is_repeated_only_if_something_has_changed() {
    // cmp %rsi,%rdi; cmovb %rdx,%rcx; cmp %rsi,%rdi; cmovb %rcx,%rax; ret
    becomes(
        "4839f7480f42ca4839f7480f42c1c3",
        "cmp %rsi,%rdi; cmovb %rdx,%rcx; cmovb %rcx,%rax; ret",
    );
    // cmp %rsi,%rdi; cmovb %rdx,%rdi; cmp %rsi,%rdi; cmovb %rdi,%rax; ret
    stays("4839f7480f42fa4839f7480f42c7c3");
    // sub %esi,%eax; test %eax,%eax; cmove %edx,%eax; ret
    becomes("29f085c00f44c2c3", "sub %esi,%eax; cmove %edx,%eax; ret");
    // sub %esi,%eax; test %eax,%eax; cmovl %edx,%eax; ret
    stays("29f085c00f4cc2c3");
}

#[test]
fn a_result_is_computed_where_it_is_wanted() {
    // lea 1(%rdi),%rcx; shl $3,%rcx; mov %rcx,%rax; ret
    becomes(
        "488d4f0148c1e1034889c8c3",
        "lea 1(%rdi),%rax; shl $3,%rax; ret",
    );
    // cmp %rsi,%rdi; cmovb %rax,%rcx; mov %rcx,%rax; ret
    becomes(
        "4839f7480f42c84889c8c3",
        "cmp %rsi,%rdi; cmovae %rcx,%rax; ret",
    );
    // sub %rax,%rcx; mov %rcx,%rax; ret
    stays("4829c14889c8c3");
    // mul %rsi; mov %rdx,%rax; ret
    stays("48f7e64889d0c3");
}

#[test]
fn an_access_keeps_its_size_and_its_order() {
    // mov (%rdi),%ecx; add $1,%ecx; mov %ecx,(%rdi); ret
    becomes("8b0f83c101890fc3", "addl $1,(%rdi); ret");
    // lea 8(%rdi),%rcx; mov (%rcx,%rsi,4),%edx; sub %edx,%eax; ret
    becomes("488d4f088b14b129d0c3", "sub 8(%rdi,%rsi,4),%eax; ret");
    // mov (%rdi),%ecx; mov %esi,(%rdx); sub %ecx,%eax; ret
    stays("8b0f893229c8c3");
    // mov (%rdi),%rcx; sub %ecx,%eax; ret
    stays("488b0f29c8c3");
    // mov (%rdi),%ecx; ret
    stays("8b0fc3");
}

#[test]
fn a_spill_slot_is_read_once() {
    // mov %rsi,64(%rsp); mov %edx,(%rdi); mov 64(%rsp),%rax; ret
    becomes(
        "48897424408917488b442440c3",
        "mov %rsi,0x40(%rsp); mov %edx,(%rdi); mov %rsi,%rax; ret",
    );
    // mov %rsi,8(%rsp); mov %edx,(%rdi); mov 8(%rsp),%rax; ret
    stays("48897424088917488b442408c3");
}

#[test]
fn a_join_knows_what_holds_on_both_ways() {
    // test %edi,%edi; je 1f; movzbl (%rsi),%eax; jmp 2f; 1: movzbl (%rdx),%eax; 2: movzbl %al,%eax; ret
    becomes(
        "85ff74050fb606eb030fb6020fb6c0c3",
        "test %edi,%edi; je .+7; movzbl (%rsi),%eax; jmp .+5; movzbl (%rdx),%eax; ret",
    );
    // test %edi,%edi; je 1f; movzbl (%rsi),%eax; jmp 2f; 1: movzwl (%rdx),%eax; 2: movzbl %al,%eax; ret
    stays("85ff74050fb606eb030fb7020fb6c0c3");
}

#[test]
fn a_loop_takes_one_jump_unless_its_exit_needs_what_the_moves_overwrite() {
    // 1: lea 1(%rsi),%rcx; cmp %rcx,%rdi; je 2f; mov %rcx,%rsi; jmp 1b; 2: mov %rcx,%rax; ret
    becomes(
        "488d4e014839cf0f84080000004889cee9ebffffff4889c8c3",
        "lea 1(%rsi),%rcx; mov %rcx,%rsi; cmp %rcx,%rdi; jne .-10; mov %rcx,%rax; ret",
    );
    // 1: lea 1(%rsi),%rcx; cmp %rcx,%rdi; je 2f; mov %rcx,%rsi; jmp 1b; 2: mov %rsi,%rax; ret
    becomes(
        "488d4e014839cf0f84080000004889cee9ebffffff4889f0c3",
        "jmp .+5; mov %rcx,%rsi; lea 1(%rsi),%rcx; cmp %rcx,%rdi; jne .-10; mov %rsi,%rax; ret",
    );
}

//! Carries what Clang has read of hardening over to the module's options and functions.

use cxxlift_abi::{Canary, Error, Function, Result};
use cxxlift_clang_bridge::{Decl, Hardening, Protector, Unit};
use cxxlift_lowering::{ControlFlowProtection, Fill, Options, StackGuard, StackProtector};

/// The options with the hardening that the flags ask for. Where they ask for none, the options' own stays.
pub(crate) fn apply(unit: Unit<'_>, mut options: Options) -> Result<Options> {
    let flags = unit.hardening();
    if let Some(guard) = stack_guard(&flags)? {
        options = options.with_stack_guard(guard);
    }
    if flags.protector != Protector::Off {
        let protector = match flags.protector {
            Protector::Plain => StackProtector::Buffers,
            Protector::Strong => StackProtector::Strong,
            _ => StackProtector::All,
        };
        options = (options.with_stack_protector(protector)).with_least_buffer(flags.buffer_size);
    }
    options = match (flags.tracks_branches, flags.has_shadow_stack) {
        (true, true) => options.with_control_flow_protection(ControlFlowProtection::Full),
        (true, false) => options.with_control_flow_protection(ControlFlowProtection::Branch),
        (false, true) => options.with_control_flow_protection(ControlFlowProtection::Return),
        (false, false) => options,
    };
    let fill = match (flags.fills_with_zeros, flags.fills_with_pattern) {
        (true, _) => Fill::Zero,
        (_, true) => Fill::Pattern,
        _ => return Ok(options),
    };
    let limit = |number: u32| (number != 0).then_some(u64::from(number));
    Ok(options
        .with_fill(fill)
        .with_largest_filled(limit(flags.largest_filled))
        .with_most_filled(limit(flags.most_filled)))
}

fn stack_guard(flags: &Hardening<'_>) -> Result<Option<StackGuard>> {
    let refuse = |flag: &str| {
        Err(Error::new(format!(
            "cannot honour '-mstack-protector-guard-{flag}=': the guard is at an offset from %fs, or \
             is the global __stack_chk_guard"
        )))
    };
    match (
        flags.guard_register,
        flags.guard_symbol,
        flags.has_global_guard,
    ) {
        (b"" | b"fs", b"", false) => {
            Ok((flags.guard_offset != i32::MAX).then_some(StackGuard::Thread(flags.guard_offset)))
        }
        (_, b"" | b"__stack_chk_guard", true) => Ok(Some(StackGuard::Global)),
        (_, b"", _) => refuse("reg"),
        _ => refuse("symbol"),
    }
}

/// A function with what the attributes of its declaration ask for.
pub(crate) fn describe(function: Function, decl: Decl<'_>) -> Function {
    let attributes = decl.hardening();
    let canary = match (attributes.shuns_canary, attributes.wants_canary) {
        (true, _) => Canary::Never,
        (_, true) => Canary::Always,
        _ => Canary::Default,
    };
    let sizes = match attributes.size_parameters {
        [size, -1] => u8::try_from(size).ok().map(|size| (size, None)),
        [size, count] => u8::try_from(size)
            .ok()
            .zip(u8::try_from(count).ok().map(Some)),
    };
    function
        .with_canary(canary)
        .with_untracked(attributes.is_untracked)
        .with_size_parameters(sizes)
}

//! Carries what Clang has read of sanitizers over to the module's options and declarations.

use cxxlift_abi::{Checks, Error, Result};
use cxxlift_clang_bridge::{Decl, Unit};
use cxxlift_lowering::{AddressChecks, Options, UseAfterReturn};

/// The options with the sanitizers that the flags ask for, besides those that they have.
pub(crate) fn apply(unit: Unit<'_>, options: Options) -> Result<Options> {
    let flags = unit.sanitizers();
    if let Some(name) = flags.enabled.iter().find(|it| Checks::named(it).is_none()) {
        return Err(Error::new(format!(
            "the sanitizer '{name}' is not supported"
        )));
    }
    let settings = unit.check_settings();
    let options = match settings.traps_on_overflow {
        true => options.with_trapping_overflow(true),
        false => options,
    };
    if flags.enabled.is_empty() {
        return Ok(options);
    }
    let after_return = match (flags.never_checks_returns, flags.always_checks_returns) {
        (true, _) => UseAfterReturn::Never,
        (_, true) => UseAfterReturn::Always,
        _ => UseAfterReturn::Optional,
    };
    let address = AddressChecks::new()
        .with_use_after_scope(flags.checks_scopes)
        .with_use_after_return(after_return)
        .with_custom_cookies(flags.poisons_custom_cookies);
    let checks = options.checks() | set_of(&flags.enabled);
    Ok(options
        .with_checks(checks)
        .with_recovery(set_of(&flags.recoverable))
        .with_traps(set_of(&flags.trapping))
        .with_stripped_components(settings.stripped_components)
        .with_address_checks(address))
}

/// What can exempt a function or a variable of a unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exemptions {
    /// There is no sanitizer.
    Nothing,
    Attributes,
    AttributesAndLists,
}

impl Exemptions {
    pub(crate) fn of(unit: Unit<'_>) -> Self {
        let flags = unit.sanitizers();
        match (flags.enabled.is_empty(), flags.has_ignore_list) {
            (true, _) => Self::Nothing,
            (_, false) => Self::Attributes,
            (_, true) => Self::AttributesAndLists,
        }
    }

    /// The checks that a function or a variable does without.
    pub(crate) fn unchecked<'a>(
        self,
        unit: Unit<'a>,
        decl: Decl<'a>,
        symbol: impl FnOnce() -> String,
    ) -> Checks {
        if self == Self::Nothing {
            return Checks::NONE;
        }
        let by_attribute = set_of(&decl.exemptions(unit));
        if self == Self::Attributes {
            return by_attribute;
        }
        let symbol = symbol();
        let [listed, for_order] =
            ["", "init"].map(|it| set_of(&decl.ignored_by(unit, &symbol, it)));
        by_attribute | listed | Checks::INITIALISATION_ORDER.when(for_order.has(Checks::ADDRESS))
    }
}

fn set_of(names: &[String]) -> Checks {
    let all = names.iter().filter_map(|name| Checks::named(name));
    all.fold(Checks::NONE, |set, check| set | check)
}

//! Imports a function for a layout report, with what the model does not know of one that nothing uses.
//!
//! Nothing here fails. A function that cannot be imported is listed with the reason.

use cxxlift_abi::{Implementation, Linkage};
use cxxlift_clang_bridge::{Decl, Listed, Versioning};
use cxxlift_itanium::ListedFunction;
use cxxlift_lowering::Module;

use crate::import::{Importer, access};

/// Lists a function or a function template.
pub(crate) fn list<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    decl: Decl<'a>,
) -> Option<ListedFunction> {
    let unit = importer.unit();
    let listed = decl.listed(unit)?;
    let described = describe(importer, module, &listed).unwrap_or_else(|reason| {
        // The second name leaves out only default template arguments.
        let name = listed.function.qualified_names(unit).into_iter().nth(1);
        let signature = format!("{}({})", name.unwrap_or_default(), listed.parameters);
        ListedFunction::undescribed(signature, reason)
    });
    Some(described.with_location(importer.location(module, listed.location)))
}

fn describe<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    listed: &Listed<'a>,
) -> Result<ListedFunction, String> {
    let (unit, decl) = (importer.unit(), listed.function);
    let has_versions = !listed.is_template && !matches!(decl.versioning(), Versioning::None);
    for (holds, reason) in [
        (listed.is_template, "it is a template"),
        (listed.is_immediate, "it is consteval"),
        (listed.is_undeduced, "its result has not been deduced"),
        (has_versions, "it has versions for several processors"),
    ] {
        if holds {
            return Err(reason.to_owned());
        }
    }
    let classes = decl.prepare_for_calls(unit);
    let imported = importer.declare_function(module, decl).and_then(|id| {
        // A class that is not among these stays incomplete, and the report says so of the call.
        let define = |&class| importer.class(module, class).map(drop);
        classes.iter().try_for_each(define).map(|()| id)
    });
    let id = imported.map_err(|error| error.message().to_owned())?;

    let (facts, details) = (decl.function(unit), decl.details());
    let is_vague = listed.is_inline || listed.is_instantiated_on_use;
    let linkage = match module.model()[id].linkage() {
        _ if listed.is_internal => Linkage::Internal,
        _ if listed.is_instantiated_explicitly => Linkage::Instantiated,
        // This is `gnu_inline`, or C's `inline`.
        Linkage::AvailableExternally => Linkage::External,
        Linkage::External if decl.definition().is_some() => Linkage::External,
        _ if is_vague => Linkage::Vague,
        _ if decl.symbol(unit).is_weak => Linkage::Weak,
        _ => Linkage::External,
    };
    let implementation = match (facts.is_deleted, facts.is_defaulted) {
        (true, _) => Implementation::Deleted,
        (_, true) => Implementation::Defaulted,
        _ => Implementation::UserProvided,
    };
    Ok(ListedFunction::from(id)
        .with_parameter_names(&listed.parameter_names)
        .with_access(listed.is_member.then(|| access(details.access)))
        .with_linkage(linkage)
        .with_implementation(implementation)
        .with_inline(is_vague)
        .with_static(listed.is_static)
        .with_noexcept(facts.is_noexcept)
        .with_implicit(details.is_implicit && listed.is_member)
        .with_trivial(facts.is_trivial))
}

//! Chooses the classes and the functions that a layout report shows.
//!
//! A name may leave out leading scopes, inline namespaces, default template arguments, or all
//! template arguments, and that of a class may be an alias. Spaces do not count. A name that ends in
//! `::*` stands for everything within that scope.

use cxxlift_abi::{Error, Result};
use cxxlift_clang_bridge::{Decl, DeclKind, Unit};
use cxxlift_itanium::Listing;
use cxxlift_lowering::Module;
use rustc_hash::FxHashSet;

use crate::import::Importer;
use crate::listing::list;

/// What a report is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Names<'n> {
    pub classes: &'n [String],
    pub functions: &'n [String],
}

/// Imports what has these names or, given none, what the main file declares. Each comes once.
pub(crate) fn select<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    names: Names<'_>,
) -> Result<Listing> {
    let unit = importer.unit();
    // Listing a function may instantiate classes, so both lists are taken before that.
    let (all_classes, all_functions) = (unit.class_declarations(), unit.free_functions());
    let (mut classes, mut functions) = (Vec::<Decl<'a>>::new(), Vec::<Decl<'a>>::new());
    if names.classes.is_empty() && names.functions.is_empty() {
        let is_own = |it: &&Decl<'a>| it.kind() == DeclKind::Class && it.is_in_main_file(unit);
        classes.extend(all_classes.iter().filter(is_own));
        let is_own = |it: &&Decl<'a>| it.listed(unit).is_some_and(|it| it.is_in_main_file);
        functions.extend(all_functions.iter().filter(is_own));
    }
    for name in names.classes {
        match classes_named(importer, module, &all_classes, name) {
            found if found.is_empty() => return Err(not_found("complete class", name)),
            found => classes.extend(found),
        }
    }
    for name in names.functions {
        let mut found = functions_named(unit, &all_functions, name);
        if let Some((class, member)) = split_last(&without_spaces(name)) {
            for class in classes_named(importer, module, &all_classes, class) {
                let members = class.member_functions(unit).into_iter();
                let before = found.len();
                found
                    .extend(members.filter(|&it| member == "*" || has_last_name(unit, it, member)));
                if found.len() > before {
                    importer.class(module, class)?;
                }
            }
        }
        if found.is_empty() {
            return Err(not_found("function", name));
        }
        functions.extend(found);
    }

    let mut seen = FxHashSet::default();
    classes.retain(|class| seen.insert(class.canonical()));
    functions.retain(|&function| seen.insert(function));
    let ids = classes.iter().map(|&class| importer.class(module, class));
    let (ids, mut listing) = (ids.collect::<Result<Vec<_>>>()?, Listing::new());
    for (class, id) in classes.into_iter().zip(ids) {
        let members = class.member_functions(unit).into_iter();
        listing = listing.with_members(
            id,
            members
                .filter_map(|it| list(importer, module, it))
                .collect(),
        );
    }
    let functions = functions
        .into_iter()
        .filter_map(|it| list(importer, module, it));
    Ok(functions.fold(listing, Listing::with_function))
}

fn not_found(what: &str, name: &str) -> Error {
    Error::new(format!(
        "no {what} is named '{name}'; a template has only the instances that the source needs"
    ))
}

fn classes_named<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    all: &[Decl<'a>],
    name: &str,
) -> Vec<Decl<'a>> {
    let wanted = without_spaces(name);
    let bare = without_arguments(&wanted);
    let candidates = all.iter().filter(|decl| match bare.rsplit("::").next() {
        Some("*") => decl.kind() == DeclKind::Class,
        identifier => Some(decl.identifier()) == identifier,
    });
    let spelled = candidates.map(|&decl| {
        let mut spellings = decl.qualified_names(importer.unit());
        // The name that a report gives it.
        if decl.kind() == DeclKind::Class
            && let Ok(id) = importer.declare_class(module, decl)
        {
            spellings.push(module.model().describe_type(id.ty()));
        }
        (decl, spellings)
    });
    let found = best_matches(&wanted, spelled).into_iter();
    found.filter_map(Decl::named_class).collect()
}

fn functions_named<'a>(unit: Unit<'a>, all: &[Decl<'a>], name: &str) -> Vec<Decl<'a>> {
    let spelled = all.iter().map(|&decl| (decl, decl.qualified_names(unit)));
    best_matches(&without_spaces(name), spelled)
}

fn has_last_name<'a>(unit: Unit<'a>, member: Decl<'a>, wanted: &str) -> bool {
    (member.listed(unit)).is_some_and(|it| without_spaces(&it.name) == wanted)
}

/// Those whose whole name is `wanted`, or if there are none, those whose name ends in it.
fn best_matches<'a>(
    wanted: &str,
    candidates: impl Iterator<Item = (Decl<'a>, Vec<String>)>,
) -> Vec<Decl<'a>> {
    let (whole, ending) = (wanted.trim_start_matches("::"), format!("::{wanted}"));
    let scope = (whole.strip_suffix('*')).filter(|it| it.is_empty() || it.ends_with("::"));
    let is_exact = |spelling: &String| match scope {
        Some(scope) => spelling.starts_with(scope),
        None => spelling == whole,
    };
    let is_partial = |spelling: &String| match scope {
        Some(_) => without_arguments(spelling).contains(&ending[..ending.len() - 1]),
        None => spelling.ends_with(&ending),
    };
    let (mut exact, mut partial) = (Vec::new(), Vec::new());
    for (decl, spellings) in candidates {
        let spellings: Vec<String> = (spellings.iter().map(|it| without_spaces(it)))
            .flat_map(|spelling| [without_arguments(&spelling), spelling])
            .collect();
        if spellings.iter().any(is_exact) {
            exact.push(decl);
        } else if spellings.iter().any(is_partial) {
            partial.push(decl);
        }
    }
    if exact.is_empty() { partial } else { exact }
}

fn without_spaces(name: &str) -> String {
    name.split_whitespace().collect()
}

/// The characters of a name that are outside its template arguments, with their positions. The sign
/// of an operator opens and closes nothing.
fn outside_arguments(name: &str) -> Vec<(usize, char)> {
    const SIGNS: [&str; 11] = [
        "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">",
    ];
    let (mut outside, mut depth, mut sign_end) = (Vec::new(), 0_usize, 0);
    for (position, character) in name.char_indices() {
        let (before, rest) = name.split_at(position);
        if before == "operator" || before.ends_with("::operator") {
            let sign = SIGNS.iter().find(|&sign| rest.starts_with(sign));
            sign_end = position + sign.map_or(0, |sign| sign.len());
        }
        let is_bracket = position >= sign_end;
        depth += usize::from(is_bracket && character == '<');
        outside.extend((depth == 0).then_some((position, character)));
        depth = depth.saturating_sub(usize::from(is_bracket && character == '>'));
    }
    outside
}

fn without_arguments(name: &str) -> String {
    outside_arguments(name).into_iter().map(|it| it.1).collect()
}

/// The scope of a name, and its last part.
fn split_last(name: &str) -> Option<(&str, &str)> {
    let outside = outside_arguments(name).into_iter().map(|it| it.0);
    let separators: Vec<usize> = outside.filter(|&at| name[at..].starts_with("::")).collect();
    // The name of a conversion function may have scopes of its own.
    let conversion = (separators.iter()).find(|&&at| name[at..].starts_with("::operator"));
    let &at = conversion.or(separators.last())?;
    Some((&name[..at], &name[at + 2..]))
}

//! Chooses the classes that a layout report shows.
//!
//! A name may leave out leading scopes, inline namespaces, default template arguments, or all
//! template arguments, and may be that of an alias. Spaces do not count.

use cxxlift_abi::{ClassId, Error, Result};
use cxxlift_clang_bridge::{Decl, DeclKind};
use cxxlift_lowering::Module;
use rustc_hash::FxHashSet;

use crate::import::Importer;

/// Imports the classes with these names or, given none, those of the main file. Each comes once.
pub(crate) fn select(
    importer: &mut Importer<'_>,
    module: &mut Module,
    names: &[String],
) -> Result<Vec<ClassId>> {
    let unit = importer.unit();
    let all = unit.class_declarations();
    let mut chosen: Vec<Decl<'_>> = Vec::new();
    if names.is_empty() {
        let is_own =
            |decl: &&Decl<'_>| decl.kind() == DeclKind::Class && decl.is_in_main_file(unit);
        chosen.extend(all.iter().filter(is_own));
    }
    for name in names {
        chosen.extend(named(importer, module, &all, name)?);
    }
    let classes = chosen.into_iter().filter_map(Decl::named_class);
    let classes = classes.map(|class| importer.class(module, class));
    let mut classes: Vec<ClassId> = classes.collect::<Result<_>>()?;
    let mut seen = FxHashSet::default();
    classes.retain(|&class| seen.insert(class));
    Ok(classes)
}

/// Those whose whole name is `name`, or if there are none, those whose name ends in it.
fn named<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    all: &[Decl<'a>],
    name: &str,
) -> Result<Vec<Decl<'a>>> {
    let wanted = without_spaces(name);
    let (whole, ending) = (wanted.trim_start_matches("::"), format!("::{wanted}"));
    let bare = without_arguments(&wanted);
    let identifier = bare.rsplit("::").next().unwrap_or_default();
    let (mut exact, mut partial) = (Vec::new(), Vec::new());
    for &decl in all.iter().filter(|decl| decl.identifier() == identifier) {
        let mut spellings = decl.qualified_names(importer.unit());
        // The name that a report gives it.
        if decl.kind() == DeclKind::Class
            && let Ok(id) = importer.declare_class(module, decl)
        {
            spellings.push(module.model().describe_type(id.ty()));
        }
        let spellings: Vec<String> = (spellings.iter().map(|it| without_spaces(it)))
            .flat_map(|spelling| [without_arguments(&spelling), spelling])
            .collect();
        if spellings.iter().any(|spelling| spelling == whole) {
            exact.push(decl);
        } else if spellings.iter().any(|spelling| spelling.ends_with(&ending)) {
            partial.push(decl);
        }
    }
    let found = [exact, partial].into_iter().find(|found| !found.is_empty());
    found.ok_or_else(|| {
        Error::new(format!(
            "no complete class is named '{name}'; a template has only the instances that the \
             source needs"
        ))
    })
}

fn without_spaces(name: &str) -> String {
    name.split_whitespace().collect()
}

fn without_arguments(name: &str) -> String {
    let mut depth: usize = 0;
    let is_outside = |&character: &char| {
        depth += usize::from(character == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(character == '>'));
        is_outside
    };
    name.chars().filter(is_outside).collect()
}

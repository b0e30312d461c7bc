//! Random templates with dependent expressions in their signatures (section 5.1.6), whose mangled
//! names are read from each compiler's object.
//!
//! A seed is one file of many templates. Shrinking also compiles all its candidates at once.

mod grammar;
mod symbols;

use std::collections::BTreeSet;

use anyhow::Result;
use fastrand::Rng;

use super::disputes::Dispute;
use super::reference_first;
use crate::outcome::{Comparison, Finding, Outcome};
use grammar::{Scope, Tree};
use symbols::Namer;

const TEMPLATES: usize = 40;
/// The most templates of one seed that are shrunk and reported.
const REPORTED: usize = 8;
/// The most candidates for one template in one round of shrinking.
const CANDIDATES: usize = 40;

/// How two compilers treat one template.
#[derive(Clone)]
enum Treatment {
    Alike,
    /// A compiler that is a reference gives it no name, so there is nothing to compare.
    LeftOut(String),
    Refused(String),
    /// How the names differ, and those that the second compiler gives.
    Differently(String, BTreeSet<String>),
}

fn generate(seed: u64) -> (u32, Vec<Tree>) {
    let mut rng = Rng::with_seed(seed);
    let standard = if rng.u32(..5) == 0 { 17 } else { 20 };
    let mut grow = |_| {
        let scope = Scope::new(standard, &mut rng);
        Tree::declaration(&mut rng, scope)
    };
    (standard, (0..TEMPLATES).map(&mut grow).collect())
}

#[cfg(test)]
pub fn files(seed: u64) -> Vec<(String, String)> {
    let (standard, trees) = generate(seed);
    let templates: Vec<_> = trees.iter().map(|tree| ("f".into(), tree)).collect();
    symbols::files(standard, &templates)
}

pub fn judge(seed: u64, comparison: &Comparison) -> Result<Outcome> {
    let (standard, trees) = generate(seed);
    let compilers = reference_first(&comparison.compilers);
    let namers = compilers.map(|compiler| Namer {
        compiler,
        standard,
        patience: comparison.patience,
    });
    let reason = |tree: &Tree, treatment: &Treatment| match treatment {
        Treatment::Differently(..) => Dispute::explain(tree.disputes(), compilers),
        _ => None,
    };

    let (mut outcome, mut suspects) = (Outcome::default(), Vec::new());
    for (treatment, tree) in compare(&namers, &trees)?.into_iter().zip(trees) {
        match settle(&namers, &tree, treatment)? {
            Treatment::Alike => {}
            Treatment::LeftOut(why) => outcome
                .notes
                .push(format!("left out {}: {why}", title(&tree))),
            treatment => suspects.push((tree, treatment)),
        }
    }
    if outcome.notes.len() == TEMPLATES {
        outcome.findings.push(Finding {
            summary: "no template could be compared".into(),
            log: outcome.notes[0].clone(),
            ..Finding::default()
        });
    }
    suspects.sort_by_key(|(tree, treatment)| reason(tree, treatment).is_some());
    if suspects.len() > REPORTED {
        let more = suspects.len() - REPORTED;
        outcome.notes.push(format!(
            "{more} more of the {TEMPLATES} templates differ too"
        ));
        suspects.truncate(REPORTED);
    }

    shrink(&namers, &mut suspects)?;
    for (tree, treatment) in &suspects {
        let (Treatment::Refused(what) | Treatment::Differently(what, _)) = treatment else {
            continue;
        };
        let summary = format!("name of {}: {what}", title(tree));
        if outcome.findings.iter().all(|it| it.summary != summary) {
            outcome.findings.push(Finding {
                summary,
                known: reason(tree, treatment),
                files: symbols::files(standard, &[("f".into(), tree)]),
                ..Finding::default()
            });
        }
    }
    Ok(outcome)
}

fn title(tree: &Tree) -> String {
    let [declaration, usage] = tree.render("f");
    format!("`{usage}` for `{}`", declaration.replace(" { throw; }", ""))
}

/// The second compiler sees only the templates that the first has accepted.
fn compare([first, second]: &[Namer; 2], trees: &[Tree]) -> Result<Vec<Treatment>> {
    let expected = first.names(&trees.iter().collect::<Vec<_>>())?;
    let accepted = trees
        .iter()
        .zip(&expected)
        .filter(|(_, names)| names.is_ok());
    let accepted: Vec<_> = accepted.map(|(tree, _)| tree).collect();
    let mut found = second.names(&accepted)?.into_iter();
    let (a, b) = (first.compiler, second.compiler);
    let treat = |expected: symbols::Names| {
        let expected = match expected {
            Ok(names) => names,
            Err(fault) => return Treatment::LeftOut(format!("{a} {}", fault.what)),
        };
        match found.next().expect("each accepted template has an answer") {
            Ok(found) if found == expected => Treatment::Alike,
            Ok(found) => {
                let (ours, theirs) = (only_in(&expected, &found), only_in(&found, &expected));
                Treatment::Differently(format!("{a} {ours}, {b} {theirs}"), found)
            }
            Err(fault) if b.is_reference_for(a) => {
                Treatment::LeftOut(format!("{b} {}", fault.what))
            }
            Err(fault) => Treatment::Refused(format!("{b} {}", fault.what)),
        }
    };
    Ok(expected.into_iter().map(treat).collect())
}

/// Leaves out a template that a reference names in one way alone and in another way after other
/// templates, as g++ does when an earlier one has the same specialisation in its signature.
fn settle([first, second]: &[Namer; 2], tree: &Tree, treatment: Treatment) -> Result<Treatment> {
    let Treatment::Differently(_, found) = &treatment else {
        return Ok(treatment);
    };
    let (a, b) = (first.compiler, second.compiler);
    let is_unsteady = a.is_reference_for(b)
        && !b.is_reference_for(a)
        && matches!(&first.names(&[tree])?[..], [Ok(alone)] if alone == found);
    Ok(match is_unsteady {
        true => Treatment::LeftOut(format!("{a} names it otherwise when it is alone")),
        false => treatment,
    })
}

fn only_in(names: &BTreeSet<String>, others: &BTreeSet<String>) -> String {
    let own: Vec<&str> = names.difference(others).map(String::as_str).collect();
    match own[..] {
        [] => "has no such symbol".into(),
        _ => own.join(" and "),
    }
}

/// Replaces each suspect by its smallest reduction that is treated the same way, until none is.
fn shrink(namers: &[Namer; 2], suspects: &mut [(Tree, Treatment)]) -> Result<()> {
    let mut open: Vec<usize> = (0..suspects.len()).collect();
    while !open.is_empty() {
        let reductions = |&index: &usize| {
            let reductions = suspects[index].0.reductions().into_iter().take(CANDIDATES);
            reductions.map(move |tree| (index, tree))
        };
        let (owners, candidates): (Vec<_>, Vec<_>) = open.iter().flat_map(reductions).unzip();
        let treatments = compare(namers, &candidates)?;
        open.clear();
        for (index, candidate) in owners
            .into_iter()
            .zip(candidates.into_iter().zip(treatments))
        {
            let kinds = [&candidate.1, &suspects[index].1].map(std::mem::discriminant);
            if kinds[0] == kinds[1] && !open.contains(&index) {
                suspects[index] = candidate;
                open.push(index);
            }
        }
    }
    Ok(())
}

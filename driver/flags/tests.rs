use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use cxxlift_clang_bridge::driver_flags;

use super::*;

fn read(line: &str) -> Result<Flag> {
    let mut words = line.split(' ').map(OsString::from);
    Flag::read(
        words.next().unwrap(),
        &mut words.chain(iter::once("next".into())),
    )
}

fn meaning(line: &str) -> Option<Meaning> {
    read(line).ok().map(|flag| flag.meaning)
}

/// Each spelling of some rows, with `[no-]` written out both ways.
fn spellings<T: Copy>(rows: Rows<T>) -> Vec<(T, String)> {
    let mut all = Vec::new();
    for &(meaning, row) in rows {
        for spelling in row.split_ascii_whitespace() {
            all.push((meaning, spelling.replace("[no-]", "")));
            if spelling.contains("[no-]") {
                all.push((meaning, spelling.replace("[no-]", "no-")));
            }
        }
    }
    all
}

#[test]
fn every_flag_of_clang_has_a_verdict() {
    let (mut counts, mut unjudged) = (BTreeMap::<_, usize>::new(), Vec::new());
    let names = driver_flags();
    assert!(names.len() > 2500);
    for name in names {
        let value = if matches!(&*name, "-march=" | "-mtune=") {
            "native"
        } else {
            ""
        };
        let kind = match meaning(&format!("{name}{value}")) {
            Some(Meaning::Harmless(_)) => "harmless",
            Some(Meaning::Unkept(Promise::Warn(_))) => "warned of",
            Some(Meaning::Unkept(Promise::Refuse(_))) => "refused",
            Some(_) => "honoured",
            None => {
                unjudged.push(name);
                continue;
            }
        };
        *counts.entry(kind).or_default() += 1;
    }
    assert!(unjudged.is_empty(), "{unjudged:?}");
    println!("{counts:?}");
}

#[test]
fn each_verdict_is_on_one_of_clangs_own_names_and_is_the_only_one() {
    let flags: Vec<_> = (driver_flags().iter())
        .filter_map(|name| driver_flag(name.as_bytes()))
        .collect();
    let mut unseen: BTreeSet<_> = flags.iter().map(|flag| flag.name).collect();
    let accepted = spellings(accepted::ROWS).into_iter();
    let mut faulty: Vec<_> = accepted.map(|(_, name)| name).collect();
    faulty.retain(|name| !unseen.remove(&**name));
    for (promise, spelling) in spellings(unkept::ROWS) {
        let is_family = spelling.ends_with('*') || spelling.starts_with('<');
        let is_right = match is_family {
            true => matches!(promise, Promise::Refuse(_)),
            false => unseen.remove(&*spelling),
        };
        if !is_right {
            faulty.push(spelling);
        }
    }
    assert!(faulty.is_empty(), "{faulty:?}");
}

#[test]
fn no_spelling_is_hidden_by_another() {
    let all = [spellings(accepted::VALUES), spellings(others::ROWS)].concat();
    let is_hidden = |(expected, spelling): &&(Meaning, String)| {
        let flag = spelling.split('<').next().unwrap().replace('*', "?");
        meaning(&flag) != Some(*expected)
    };
    let hidden: Vec<_> = all.iter().filter(is_hidden).map(|it| &it.1).collect();
    assert!(hidden.is_empty(), "{hidden:?}");
}

#[test]
fn the_longest_spelling_wins() {
    let is_refused = |flag| matches!(meaning(flag), Some(Meaning::Unkept(Promise::Refuse(_))));
    assert_eq!(meaning("-Wall"), Some(Meaning::Frontend));
    assert_eq!(meaning("-Wl,-z,now"), Some(Meaning::Link));
    assert_eq!(meaning("-estart"), Some(Meaning::Link));
    assert_eq!(
        meaning("-dumpfullversion"),
        Some(Meaning::Own(Own::DumpVersion))
    );
    assert_eq!(meaning("-fno-rtti-at-all"), None);
    for flag in ["-emit-ast", "-unwindlib=none", "-object", "-isystem-after"] {
        assert!(is_refused(flag), "{flag}");
    }
}

#[test]
fn a_value_is_joined_or_next_or_implied_by_an_alias() {
    for (line, name, value, words) in [
        ("-I include", "-I", "include", 2),
        ("-Iinclude", "-I", "include", 1),
        ("--include-directory=a,b", "-I", "a,b", 1),
        ("-include-pch a.gch", "-include-pch", "a.gch", 2),
        ("-Wa,-a,-b", "-Wa,", "-a,-b", 1),
        ("-O", "-O", "1", 1),
        ("-fcf-protection", "-fcf-protection=", "full", 1),
        (
            "-fdebug-compilation-dir .",
            "-fdebug-compilation-dir=",
            ".",
            2,
        ),
        ("--jobs 3", "--jobs", "3", 2),
    ] {
        let flag = read(line).unwrap();
        assert_eq!(
            (&*flag.name, flag.value.to_str(), flag.words.len()),
            (name, Some(value), words)
        );
    }
}

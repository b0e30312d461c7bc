use std::collections::BTreeSet;
use std::process::Command;

use cxxlift_clang_bridge::parse;

use super::*;

const EMPTY_SOURCE: [&str; 3] = ["-x", "c++", "/dev/null"];

fn outcome(flags: &str) -> std::result::Result<(), String> {
    let arguments: Vec<_> = flags.split_whitespace().chain(EMPTY_SOURCE).collect();
    let checked = parse(&arguments, |unit| check(unit).map_err(|it| it.to_string()));
    checked.unwrap_or_else(|_| panic!("Clang rejects {flags}"))
}

fn compared() -> BTreeSet<&'static str> {
    let names = |unit: Unit<'_>| unit.options().iter().map(|it| it.name).collect();
    parse(&EMPTY_SOURCE, names).unwrap()
}

fn unkept() -> impl Iterator<Item = Entry> {
    UNKEPT.iter().flat_map(|(_, row)| entries(row))
}

/// The members of Clang's classes of options, by its own headers. The `.def` files make most.
fn members() -> BTreeSet<String> {
    let program = std::env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".to_owned());
    let directory = Command::new(program).arg("--includedir").output().unwrap();
    let directory = String::from_utf8(directory.stdout).unwrap();
    let mut arguments = vec!["-isystem", directory.trim()];
    for header in [
        "clang/Basic/LangOptions.h",
        "clang/Basic/CodeGenOptions.h",
        "clang/Basic/TargetOptions.h",
    ] {
        arguments.extend(["-include", header]);
    }
    arguments.extend(EMPTY_SOURCE);
    let classes = [
        "clang::LangOptionsBase",
        "clang::LangOptions",
        "clang::CodeGenOptionsBase",
        "clang::CodeGenOptions",
        "clang::TargetOptions",
    ];
    let read = |unit: Unit<'_>| {
        let declarations = unit.class_declarations();
        let fields = classes.into_iter().flat_map(|name| {
            let mut named = declarations.iter().filter(|decl| {
                name.ends_with(decl.identifier())
                    && decl.qualified_names(unit).iter().any(|it| it == name)
            });
            named.find_map(|decl| decl.class(unit)).expect(name).fields
        });
        fields.map(|field| field.identifier().to_owned()).collect()
    };
    parse(&arguments, read).unwrap()
}

#[test]
fn every_option_has_exactly_one_verdict() {
    let mut unjudged = members();
    unjudged.extend(compared().into_iter().map(str::to_owned));
    assert!(unjudged.len() > 700, "{unjudged:?}");
    let judged = verdicts().map(|(_, entry)| entry).chain(unkept());
    let surplus: Vec<_> = judged
        .map(|entry| entry.member)
        .filter(|&member| !unjudged.remove(member))
        .collect();
    assert!(
        unjudged.is_empty() && surplus.is_empty(),
        "without a verdict: {unjudged:?}\nrepeated or unknown to Clang: {surplus:?}"
    );
    let count = |is_wanted: fn(&Verdict) -> bool| verdicts().filter(|it| is_wanted(it.0)).count();
    println!(
        "{} honoured, {} harmless, {} warned of, {} refused",
        count(|it| matches!(it, Verdict::Honoured)),
        count(|it| matches!(it, Verdict::Harmless(_))),
        unkept().count(),
        count(|it| matches!(it, Verdict::Refused(_))),
    );
}

#[test]
fn every_option_that_is_refused_or_warned_of_is_looked_at() {
    let compared = compared();
    let refused = verdicts().filter(|(verdict, _)| matches!(verdict, Verdict::Refused(_)));
    for entry in refused.map(|(_, entry)| entry).chain(unkept()) {
        assert!(compared.contains(entry.member), "{}", entry.member);
    }
}

#[test]
fn ordinary_flags_pass() {
    for flags in [
        "",
        "-std=c++98 -O2 -g -fPIC -fno-exceptions -fno-rtti -fwrapv -fvisibility=hidden -pthread",
        "-std=c++26 -Og -g3 -fno-pic -fms-extensions -fno-short-wchar -fsigned-char -mcmodel=small",
        "-Ofast -w -funroll-loops -mlong-double-80 -mstack-alignment=16 -mno-ms-bitfields",
        "-fdwarf-exceptions -fclang-abi-compat=latest -fc++-abi=itanium -march=x86-64 -mno-avx",
        "-funsigned-char -fshort-wchar -fclang-abi-compat=17 -stdlib=libc++ -ffp-model=strict",
        "-w -mms-bitfields -march=haswell -fstack-protector-strong -fcf-protection",
    ] {
        assert_eq!(outcome(flags), Ok(()), "{flags}");
    }
}

#[test]
fn a_refusal_names_the_flag_however_it_was_passed() {
    for (flags, name) in [
        ("-fopenmp", "-fopenmp"),
        ("-Xclang -fopenmp", "-fopenmp"),
        ("-Wp,-fopenmp", "-fopenmp"),
        ("-Xpreprocessor -fopenmp", "-fopenmp"),
        ("-fprofile-generate", "-fprofile-generate"),
        ("-Xclang -fwchar-type=char", "-fwchar-type="),
        ("-mlong-double-64", "-mlong-double-"),
        ("-fno-use-cxa-atexit", "-fno-use-cxa-atexit"),
        ("-fno-use-init-array", "-fno-use-init-array"),
        ("-fsjlj-exceptions", "-fsjlj-exceptions"),
        ("-femulated-tls", "-femulated-tls"),
        ("-fwritable-strings", "-fwritable-strings"),
        ("-fno-strict-return", "-fno-strict-return"),
        ("-mcmodel=large", "-mcmodel="),
        ("-mno-sse2", "-mno-sse2"),
        ("-masm=intel", "-masm="),
        ("-mllvm -anything", "-mllvm"),
    ] {
        let message = outcome(flags).expect_err(flags);
        assert!(message.contains(&format!("'{name}'")), "{flags}: {message}");
    }
}

#[test]
fn a_user_of_the_library_gets_the_refusal() {
    let invocation = crate::Invocation::new(["-fsanitize=memory"].into_iter().chain(EMPTY_SOURCE));
    let outcome = invocation.translate(cxxlift_lowering::Options::new(), |_, _| ());
    assert!(outcome.unwrap_err().to_string().contains("'memory'"));
}

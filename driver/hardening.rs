//! The hardening flags of g++ that Clang does not know, as flags that it does.

use std::ffi::OsString;

use cxxlift_lowering::{Level, Options, StackProtector};

use crate::flags::Flag;
use crate::request::{LinkItem, Request};

/// What `-fhardened` turns on. Clang hears these first, so that the user's own flags overrule them.
const HARDENED: [&str; 4] = [
    "-fPIE",
    "-fstack-protector-strong",
    "-fcf-protection=full",
    "-ftrivial-auto-var-init=zero",
];

#[derive(Debug, Default)]
pub struct Hardening {
    is_hardened: bool,
    /// Whether the last choice of a stack protector is `-fstack-protector-explicit`.
    is_explicit: bool,
}

impl Hardening {
    /// Takes note of a flag, and gives what Clang is to hear of it.
    pub fn note(&mut self, flag: Flag) -> Vec<OsString> {
        if flag.name.ends_with("hardened") {
            self.is_hardened = flag.name == "-fhardened";
            return Vec::new();
        }
        self.is_explicit = flag.name == "-fstack-protector-explicit";
        match self.is_explicit {
            true => vec!["-fno-stack-protector".into()],
            false => flag.words,
        }
    }

    pub fn apply(&self, options: Options) -> Options {
        match self.is_explicit {
            true => options.with_stack_protector(StackProtector::Explicit),
            false => options,
        }
    }
}

/// Adds the flags that the hardening flags stand for, once the whole command line has been read.
pub fn conclude(request: &mut Request) {
    if request.hardening.is_explicit {
        request.frontend_flags.push("-D__SSP_EXPLICIT__=4".into());
    }
    if !request.hardening.is_hardened {
        return;
    }
    let flags = &mut request.frontend_flags;
    let is_unsaid = |name| flags.iter().all(|it| !it.to_string_lossy().contains(name));
    let macros = [
        // The C library has no use for it without optimisation.
        (request.level != Level::O0 && is_unsaid("_FORTIFY_SOURCE"))
            .then_some("-D_FORTIFY_SOURCE=3"),
        is_unsaid("_GLIBCXX_ASSERTIONS").then_some("-D_GLIBCXX_ASSERTIONS"),
    ];
    let implied = HARDENED.into_iter().chain(macros.into_iter().flatten());
    flags.splice(0..0, implied.map(Into::into));

    // A command such as `cxxlift -fhardened -v` has nothing to link.
    if request.link_items.is_empty() {
        return;
    }
    let flag = |text: &str| LinkItem::Flag(text.into());
    let kinds = ["-shared", "-static", "-static-pie", "-no-pie", "-r"];
    let items = &mut request.link_items;
    let pie = (!kinds.iter().any(|kind| items.contains(&flag(kind)))).then_some("-pie");
    items.splice(
        0..0,
        pie.into_iter().chain(["-Wl,-z,relro,-z,now"]).map(flag),
    );
}

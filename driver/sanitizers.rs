//! The flags of sanitizers, and the runtimes that a link then needs.
//!
//! Clang reads the flags too, and the front end takes its conclusions. The command follows them itself
//! because a link has no front end.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use cxxlift_abi::Checks;
use cxxlift_clang_bridge::{clang_version, sanitizers_in};

use crate::failure::{Result, fail};
use crate::flags::Flag;
use crate::request::{Libraries, LinkItem, Request};
use crate::source::Mode;

/// What a command line says of sanitizers.
#[derive(Debug, Default)]
pub struct Sanitizers {
    enabled: BTreeSet<String>,
    trapping: BTreeSet<String>,
    /// Whether `vptr` was asked for by name, and not only as a part of `undefined`.
    names_vptr: bool,
    /// `-shared-libsan`.
    is_shared: bool,
    /// `-fno-sanitize-link-runtime`.
    omits_runtime: bool,
    /// `-fsanitize-link-c++-runtime` or its opposite.
    wants_cxx_runtime: Option<bool>,
}

impl Sanitizers {
    /// Takes note of a flag, and gives it as Clang is to have it.
    ///
    /// Two groups mean what they do to g++: `undefined` has `vptr`, and `bounds` is for arrays.
    pub fn note(&mut self, flag: Flag) -> Vec<OsString> {
        let (value, is_on) = (
            flag.value.to_string_lossy(),
            !flag.name.starts_with("-fno-"),
        );
        let mut items: Vec<&str> = value.split(',').filter(|it| !it.is_empty()).collect();
        let name = flag.name.replacen("no-", "", 1);
        self.names_vptr |= flag.name == "-fsanitize=" && items.contains(&"vptr");
        for item in items.iter_mut().filter(|it| **it == "bounds") {
            *item = "array-bounds";
        }
        let is_trap = name == "-fsanitize-trap=";
        items.extend((items.contains(&"undefined") && !is_trap).then_some("vptr"));
        match name.as_str() {
            "-fsanitize=" => update(&mut self.enabled, &items, is_on),
            "-fsanitize-trap=" => update(&mut self.trapping, &items, is_on),
            "-shared-libsan" | "-static-libsan" => self.is_shared = name == "-shared-libsan",
            "-fsanitize-link-runtime" => self.omits_runtime = !is_on,
            "-fsanitize-link-c++-runtime" => self.wants_cxx_runtime = Some(is_on),
            _ => {}
        }
        match items.is_empty() {
            true => flag.words,
            false => vec![format!("{}{}", flag.name, items.join(",")).into()],
        }
    }

    /// Ends the command line, and gives one more flag for Clang if it needs one. `vptr` can neither
    /// trap nor do without type information, so `undefined` then goes without it.
    pub fn conclude(&mut self, has_usual_rtti: bool) -> Option<OsString> {
        let is_possible = has_usual_rtti && !self.trapping.contains("null");
        let is_dropped = !is_possible && !self.names_vptr && self.enabled.remove("vptr");
        is_dropped.then(|| "-fno-sanitize=vptr".into())
    }

    /// Fails on a sanitizer that there is not, or on two that cannot share a process.
    pub fn check(&self) -> Result {
        if let Some(name) = self.enabled.iter().find(|it| Checks::named(it).is_none()) {
            fail!("cannot honour '-fsanitize={name}': this sanitizer is not supported");
        }
        match ["address", "leak"].into_iter().find(|it| self.has(it)) {
            Some(other) if self.has("thread") => {
                fail!("'-fsanitize=thread' cannot go with '-fsanitize={other}'")
            }
            _ => Ok(()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.enabled.contains(name)
    }

    /// The runtime that serves all the sanitizers, by Clang's name for it.
    fn runtime(&self) -> Option<&'static str> {
        let reports = |name: &String| {
            Checks::named(name).is_some_and(|it| it != Checks::LEAK && it != Checks::FUZZER)
                && !self.trapping.contains(name)
        };
        match () {
            // Only this one has both the leak checker and the handlers of undefined behaviour.
            () if self.has("address") || self.has("leak") && self.enabled.iter().any(reports) => {
                Some("asan")
            }
            () if self.has("thread") => Some("tsan"),
            () if self.enabled.iter().any(reports) => Some("ubsan_standalone"),
            () if self.has("leak") => Some("lsan"),
            // It gives libFuzzer its backtraces, and has idle versions of the functions that report to it.
            () => (self.has("fuzzer") || self.has("fuzzer-no-link")).then_some("ubsan_standalone"),
        }
    }

    /// The arguments for `cc` that come before the user's, and those that come last.
    ///
    /// A runtime must be first to intercept the C library. It goes into the program alone, which
    /// exports it to the shared libraries.
    pub fn link_arguments(&self, request: &Request) -> Result<[Vec<OsString>; 2]> {
        let has_flag = |flags: &[&str]| {
            let mut items = request.link_items.iter();
            items.any(
                |item| matches!(item, LinkItem::Flag(it) if flags.iter().any(|flag| it == flag)),
            )
        };
        let (mut first, mut last) = (Vec::new(), Vec::new());
        let runtime = self.runtime().filter(|_| !self.omits_runtime);
        let Some(runtime) = runtime.filter(|_| !has_flag(&["-r"])) else {
            return Ok([first, last]);
        };
        if has_flag(&["-static", "-static-pie"]) && runtime != "ubsan_standalone" {
            fail!("a program with this sanitizer cannot be linked statically");
        }
        let is_program = !has_flag(&["-shared"]);
        let mut archives = Vec::new();
        if self.is_shared && runtime != "lsan" {
            let library = runtime_library(runtime, "so")?;
            let directory = library.with_file_name("").into();
            first.extend([
                library.into(),
                "-Xlinker".into(),
                "-rpath".into(),
                "-Xlinker".into(),
                directory,
            ]);
            archives.extend((is_program && runtime == "asan").then(|| "asan-preinit".to_owned()));
        } else if is_program {
            let is_cxx = request.mode == Mode::Cxx && request.libraries < Libraries::Nothing;
            archives.push(runtime.to_owned());
            if runtime != "lsan" && self.wants_cxx_runtime.unwrap_or(is_cxx) {
                archives.push(format!("{runtime}_cxx"));
                // The others have every handler of undefined behaviour but that of `vptr`.
                let has_vptr = runtime == "ubsan_standalone";
                archives.extend((!has_vptr).then(|| "ubsan_standalone_cxx".to_owned()));
            }
            last.extend(["-lpthread", "-lrt", "-lm", "-ldl", "-lresolv"].map(OsString::from));
        }
        if is_program && self.has("fuzzer") {
            archives.push("fuzzer".to_owned());
            // The other sanitizers tell libFuzzer of `memcmp` and its like themselves.
            let is_alone = runtime == "ubsan_standalone" && !has_flag(&["-static", "-static-pie"]);
            archives.extend(is_alone.then(|| "fuzzer_interceptors".to_owned()));
            last.push("-lstdc++".into());
        }
        // Clang's objects call this instead of checking inline, if asked to.
        archives.extend((runtime == "asan").then(|| "asan_static".to_owned()));
        for name in archives {
            let archive = runtime_library(&name, "a")?;
            let exports = archive.with_added_extension("syms");
            if exports.exists() {
                first.extend([
                    "-Xlinker".into(),
                    "--dynamic-list".into(),
                    "-Xlinker".into(),
                    exports.into(),
                ]);
            } else if name == "lsan" {
                first.push("-rdynamic".into());
            }
            first.extend([
                "-Wl,--whole-archive".into(),
                archive.into(),
                "-Wl,--no-whole-archive".into(),
            ]);
        }
        Ok([first, last])
    }
}

fn update(set: &mut BTreeSet<String>, items: &[&str], is_on: bool) {
    for &item in items {
        let mut members = sanitizers_in(item);
        members.extend(members.is_empty().then(|| item.to_owned()));
        match (is_on, item) {
            (true, _) => set.extend(members),
            (false, "all") => set.clear(),
            (false, _) => set.retain(|it| !members.contains(it)),
        }
    }
}

/// One of the libraries of Clang's runtime, such as `asan`, in either layout of its directory.
pub fn runtime_library(name: &str, extension: &str) -> Result<PathBuf> {
    let directory = crate::resources().join("lib");
    let places = [
        format!("linux/libclang_rt.{name}-x86_64.{extension}"),
        format!("x86_64-pc-linux-gnu/libclang_rt.{name}.{extension}"),
        format!("x86_64-unknown-linux-gnu/libclang_rt.{name}.{extension}"),
    ];
    let places = places.map(|place| directory.join(place));
    match places.iter().find(|path| path.is_file()) {
        Some(path) => Ok(path.clone()),
        None => fail!(
            "cannot find the runtime '{}': on Debian, install the package libclang-rt-{}-dev",
            places[0].display(),
            clang_version().split('.').next().unwrap_or_default()
        ),
    }
}

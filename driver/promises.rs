//! The promises of a command line that cxxlift will not keep, less those that a later flag took back.
//!
//! A flag takes back an earlier one that has its name, with another value or with `no-`, or that is
//! its rival. A flag that takes a list takes back only what it lists.

use crate::failure::{Result, fail};
use crate::flags::{Flag, Meaning, Promise, opposite};
use crate::probe::{Answer, Standing};
use crate::source::Source;

/// Flags with different names that choose the same thing.
const RIVALS: &[&[&str]] = &[
    &["-m64", "-m32", "-mx32", "-m16"],
    &["-mlittle-endian", "-mbig-endian"],
    &["-mhard-float", "-msoft-float"],
    &["-msse2", "-mno-sse"],
    &["-mlong-double-80", "-mlong-double-64", "-mlong-double-128"],
    &["-mglibc", "-muclibc"],
    &["-freg-struct-return", "-fpcc-struct-return"],
    &["-fsigned-bitfields", "-funsigned-bitfields"],
    &[
        "-fdwarf-exceptions",
        "-fsjlj-exceptions",
        "-fseh-exceptions",
        "-fwasm-exceptions",
    ],
    &[
        "-fno-profile-generate",
        "-fcs-profile-generate",
        "-fcs-profile-generate=",
    ],
    &["-fno-modules", "-fmodules-ts"],
    &["-gdwarf32", "-gdwarf64"],
    &[
        "-gdwarf",
        "-gdwarf-2",
        "-gdwarf-3",
        "-gdwarf-4",
        "-gdwarf-5",
        "-gdwarf-6",
        "-fdebug-default-version=",
    ],
];

/// The flags whose values add up, by their positive names.
const LISTS: [&str; 3] = [
    "-fsanitize-coverage=",
    "-fexperimental-sanitize-metadata=",
    "-mapx-features=",
];

#[derive(Debug)]
struct Unkept {
    promise: Promise,
    name: String,
    /// For a flag that takes a list, the items that still stand.
    items: Option<Vec<String>>,
    text: String,
    standing: Standing,
}

/// The flags so far whose promises stand, in order, and the standing of the next flag.
#[derive(Debug, Default)]
pub struct Promises(Vec<Unkept>, Standing);

impl Promises {
    /// Takes note of the next flag, whatever its meaning.
    pub fn note(&mut self, flag: &Flag) {
        let items = items(flag);
        self.0.retain_mut(|earlier| {
            earlier.standing.follow_with(flag);
            if !are_rivals(&flag.name, &earlier.name) {
                return true;
            }
            let (Some(standing), Some(taken)) = (&mut earlier.items, &items) else {
                return false;
            };
            standing.retain(|item| !taken.iter().any(|it| it == item || it == "all"));
            !standing.is_empty()
        });
        if let Meaning::Unkept(promise) = flag.meaning
            && items.as_ref().is_none_or(|items| !items.is_empty())
        {
            self.0.push(Unkept {
                promise,
                name: flag.name.clone(),
                items,
                text: flag.text(),
                standing: self.1,
            });
        }
        self.1 = self.1.after(flag);
    }

    /// Forgets every flag that made this promise.
    pub fn waive(&mut self, promise: Promise) {
        self.0.retain(|unkept| unkept.promise != promise);
    }

    /// Fails with each promise that the program or the build depends on, or that is being probed.
    pub fn check(&self, sources: &[Source]) -> Result {
        let refusals = self.0.iter().filter_map(|unkept| match unkept.promise {
            Promise::Warn(_) if unkept.standing.answer(sources) != Answer::Error => None,
            Promise::Warn(reason) | Promise::Refuse(reason) => {
                Some(format!("cannot honour '{}': {reason}", unkept.text))
            }
        });
        match refusals.collect::<Vec<_>>().join("\ncxxlift: error: ") {
            all if all.is_empty() => Ok(()),
            all => fail!("{all}"),
        }
    }

    /// One line for each other promise, which names the last flag that made it.
    pub fn warnings(&self, sources: &[Source]) -> impl Iterator<Item = String> {
        self.0.iter().enumerate().filter_map(|(index, unkept)| {
            let Promise::Warn(reason) = unkept.promise else {
                return None;
            };
            let mut later = self.0[index + 1..].iter();
            let is_last = later.all(|later| later.promise != unkept.promise);
            let denial = match unkept.standing.answer(sources) {
                Answer::Denial => " (this option is not supported)",
                _ => "",
            };
            is_last.then(|| format!("'{}' has no effect: {reason}{denial}", unkept.text))
        })
    }
}

fn are_rivals(later: &str, earlier: &str) -> bool {
    let stem = earlier.trim_end_matches('=');
    let is_same = |name: &str| name.trim_end_matches('=') == stem;
    is_same(later)
        || opposite(later).is_some_and(|name| is_same(&name))
        || (RIVALS.iter()).any(|names| names.contains(&later) && names.contains(&earlier))
}

/// The items of a flag that takes a list.
fn items(flag: &Flag) -> Option<Vec<String>> {
    let positive = flag.name.replacen("no-", "", 1);
    let value = LISTS
        .contains(&&*positive)
        .then(|| flag.value.to_string_lossy())?;
    let items = value.split(',').filter(|item| !item.is_empty());
    Some(items.map(str::to_owned).collect())
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    use crate::request::Request;

    fn is_quiet(flags: &str) -> bool {
        let request = Request::parse(flags.split(' ').map(OsString::from).collect());
        request.is_ok_and(|request| request.promises.warnings(&[]).next().is_none())
    }

    #[test]
    fn the_later_of_two_flags_wins() {
        for (unkept, kept) in [
            ("-m32", "-m64"),
            ("-mx32", "-m64"),
            ("-mcmodel=large", "-mcmodel=small"),
            ("-mfpmath=387", "-mfpmath=sse"),
            ("-mno-sse", "-msse2"),
            ("-mno-sse2", "-msse2"),
            ("-msoft-float", "-mno-soft-float"),
            ("-mlong-double-64", "-mlong-double-80"),
            ("-march=i686", "-march=x86-64"),
            ("-mmovrs", "-mno-movrs"),
            ("-target aarch64-linux-gnu", "--target=x86_64-linux-gnu"),
            ("-fpack-struct=2", "-fno-pack-struct"),
            ("-fno-use-cxa-atexit", "-fuse-cxa-atexit"),
            ("-fno-weak", "-fweak"),
            ("-fopenmp=libomp", "-fno-openmp"),
            ("-fmodules", "-fno-modules"),
            ("-fprofile-generate=data", "-fno-profile-generate"),
            ("-fsignaling-nans", "-fno-signaling-nans"),
            ("-mretpoline", "-mno-retpoline"),
            ("-fzero-call-used-regs=all", "-fzero-call-used-regs=skip"),
            ("-mindirect-branch=thunk", "-mindirect-branch=keep"),
            ("-gdwarf-4", "-gdwarf-5"),
            ("-gdwarf-4", "-g0"),
            ("-g -gsplit-dwarf", "-gno-split-dwarf"),
            ("-fsanitize=memory", "-fno-sanitize=memory"),
            ("-fsanitize=memory,undefined", "-fno-sanitize=all"),
            ("-fsanitize=bounds-strict", "-fno-sanitize=bounds-strict"),
            (
                "-fsanitize-coverage=trace-pc",
                "-fno-sanitize-coverage=trace-pc",
            ),
        ] {
            assert!(is_quiet(&format!("{unkept} {kept}")), "{unkept} {kept}");
            assert!(!is_quiet(&format!("{kept} {unkept}")), "{kept} {unkept}");
        }
    }

    #[test]
    fn a_flag_takes_back_nothing_else() {
        for flags in [
            "-fsanitize=memory -fno-sanitize=vptr",
            "-fsanitize=memory,thread -fno-sanitize=thread",
            "-fsanitize=memory -fno-sanitize-recover=all",
            "-m32 -mcmodel=small",
            "-mcmodel=large -m64",
            "-mmovrs -musermsr -mno-usermsr",
            "-fopenacc -fno-openmp",
            "-pg -fno-profile-generate",
        ] {
            assert!(!is_quiet(flags), "{flags}");
        }
    }
}

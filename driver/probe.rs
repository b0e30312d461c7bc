//! Tells a build system's question about a flag from a use of that flag.
//!
//! A flag that has no effect only draws a warning, so that a build which always passes it still works.
//! A probe must hear no instead. Each build system puts the flag in question after those that it
//! always passes, and listens for something else:
//!
//! | Build system | Its probe | Hears no from |
//! |---|---|---|
//! | Meson | The flag follows `-Werror=ignored-optimization-argument` | An error |
//! | Autoconf, a makefile | It is last and follows `-Werror`, for `conftest.*`, `/dev/null` or `-` | An error |
//! | CMake | It is last, for `src.*` | The words "option ... not supported" |

use crate::flags::{Flag, Meaning, Own};
use crate::source::Source;

/// Where a flag stands on the command line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    follows_werror: bool,
    follows_strict_arguments: bool,
    /// A later flag is about more than the files to write.
    is_followed: bool,
    /// A later flag is about more than those and the preprocessor, whose flags Autoconf puts last.
    is_followed_in_conftest: bool,
}

/// How the user hears that a flag has no effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Warning,
    /// A warning in the words that CMake looks for.
    Denial,
    Error,
}

impl Standing {
    /// The standing of the flags after this one.
    pub fn after(mut self, flag: &Flag) -> Self {
        match flag.words[0].to_str() {
            Some("-Werror") => self.follows_werror = true,
            Some("-Wno-error") => self.follows_werror = false,
            Some("-Werror=ignored-optimization-argument") => self.follows_strict_arguments = true,
            _ => {}
        }
        self
    }

    /// Takes note that another flag follows.
    pub fn follow_with(&mut self, flag: &Flag) {
        use Own::{
            Assembly, CheckSyntax, Compile, DependencyFile, DependencyTarget, Language, Output,
            RecordDependencies,
        };
        let is_about_files = matches!(
            flag.meaning,
            Meaning::Link
                | Meaning::Own(
                    Assembly
                        | CheckSyntax
                        | Compile
                        | DependencyFile
                        | DependencyTarget
                        | Language
                        | Output
                        | RecordDependencies
                )
        );
        self.is_followed |= !is_about_files;
        self.is_followed_in_conftest |=
            !is_about_files && !["-D", "-I", "-U", "-isystem"].contains(&&*flag.name);
    }

    /// What to say of a flag with this standing that has no effect.
    pub fn answer(self, sources: &[Source]) -> Answer {
        let is_probed = self.follows_werror && !self.is_followed_in_conftest && is_trial(sources);
        match is_probed || self.follows_strict_arguments {
            true => Answer::Error,
            false if !self.is_followed && is_named(sources, "src") => Answer::Denial,
            false => Answer::Warning,
        }
    }
}

/// Whether the only source is one that is compiled just to see whether that works.
pub fn is_trial(sources: &[Source]) -> bool {
    is_named(sources, "conftest")
        || matches!(sources, [only] if ["/dev/null", "-"].iter().any(|it| only.path.as_os_str() == *it))
}

fn is_named(sources: &[Source], stem: &str) -> bool {
    matches!(sources, [only] if only.path.file_stem().is_some_and(|it| it == stem))
}

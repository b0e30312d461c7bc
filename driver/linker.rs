//! Makes `cc` run the linker that a command line chooses in one of the ways that only Clang knows.
//!
//! `cc` takes just a few names after `-fuse-ld=`. It does look for `ld` in the directories of `-B`, so
//! any other linker gets that name in a directory of its own.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cxxlift_clang_bridge::clang_programs;

use crate::failure::{Context, Result, fail};

/// What a command line says about the linker.
#[derive(Debug, Default)]
pub struct Linker {
    /// The last `--ld-path=`, which overrules any `-fuse-ld=`.
    pub path: Option<OsString>,
    /// The last `-fuse-ld=`.
    pub name: Option<OsString>,
    /// From `-B`.
    pub directories: Vec<PathBuf>,
}

impl Linker {
    /// The flags for `cc`, which must come before the user's.
    pub fn flags(&self, scratch: &Path) -> Result<Vec<OsString>> {
        let is_path = |name: &OsStr| name.as_bytes().contains(&b'/');
        let (program, flavour) = match (&self.path, &self.name) {
            (Some(path), _) => (path.clone(), None),
            (None, Some(name)) if is_path(name) => (name.clone(), None),
            (None, Some(name)) if ["bfd", "gold", "mold"].iter().any(|it| name == it) => {
                return Ok(vec![joined("-fuse-ld=", name)]);
            }
            // With this flag, `cc` leaves out the plugin that lld cannot load.
            (None, Some(name)) if name == "lld" => (joined("ld.", name), Some(name)),
            (None, Some(name)) if !name.is_empty() && name != "ld" => (joined("ld.", name), None),
            (None, _) => return Ok(Vec::new()),
        };
        let found = match is_path(&program) {
            true => Some(PathBuf::from(&program)).filter(|path| path.is_file()),
            false => self.search(&program),
        };
        let Some(found) = found else {
            fail!("cannot find the linker '{}'", program.display());
        };
        let directory = scratch.join("linker");
        let link = directory.join(flavour.map_or(OsStr::new("ld"), |_| &program));
        (fs::create_dir(&directory).and_then(|()| symlink(std::path::absolute(found)?, link)))
            .context("cannot make a link to the linker")?;
        let flavour = flavour.map(|name| joined("-fuse-ld=", name));
        Ok(flavour
            .into_iter()
            .chain([joined("-B", directory)])
            .collect())
    }

    /// Looks where Clang does.
    fn search(&self, program: &OsStr) -> Option<PathBuf> {
        let path = env::var_os("PATH").unwrap_or_default();
        let directories = (self.directories.iter().cloned())
            .chain([clang_programs().to_owned()])
            .chain(env::split_paths(&path));
        (directories.map(|directory| directory.join(program))).find(|path| path.is_file())
    }
}

fn joined(start: &str, rest: impl AsRef<OsStr>) -> OsString {
    [start.as_ref(), rest.as_ref()].join(OsStr::new(""))
}

//! What the system's `cc` does for us: linking, assembling, and questions about the toolchain.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::compile;
use crate::failure::{Context, Failure, Result};
use crate::output;
use crate::request::{Libraries, LinkItem, Request, Runtime};
use crate::response_file;

/// Arguments longer than this in all go through a response file. It is Linux's least `ARG_MAX`.
const MAX_COMMAND_BYTES: usize = 128 * 1024;

/// The usual name of the runtime's archive.
pub const RUNTIME: &str = "runtime.a";

/// Writes the runtime for the format of virtual tables that was asked for.
pub fn write_runtime(request: &Request, path: &Path) -> Result {
    output::write(path, cxxlift_runtime::archive(request.vtable_format))
}

/// Links the user's files and flags, in their order, with the objects compiled into `scratch`.
pub fn link(request: &Request, scratch: &Path) -> Result {
    let mut arguments: Vec<OsString> = Vec::new();
    arguments.extend(request.link_items.iter().map(|item| match item {
        LinkItem::Compiled(index) => compile::object_for_link(request, *index, scratch).into(),
        LinkItem::File(path) => path.into(),
        LinkItem::Flag(flag) => flag.clone(),
    }));
    let libraries: &[&str] = match request.libraries {
        _ if request.adds_runtime() && request.runtime == Runtime::Shims => {
            let archive = scratch.join(RUNTIME);
            write_runtime(request, &archive)?;
            arguments.push(archive.into());
            &["-lm"]
        }
        Libraries::SharedCxx => &["-lstdc++", "-lm"],
        Libraries::StaticCxx => &["-l:libstdc++.a", "-lm"],
        Libraries::COnly => &["-lm"],
        Libraries::Nothing => &[],
    };
    arguments.extend(libraries.iter().map(OsString::from));
    if let Some(path) = &request.output {
        arguments.extend(["-o".into(), path.into()]);
    }
    if request.verbose {
        arguments.push("-v".into());
    }
    if arguments.iter().map(|word| word.len() + 1).sum::<usize>() > MAX_COMMAND_BYTES {
        let file = scratch.join("link.rsp");
        output::write(&file, &response_file::join(&arguments))?;
        let mut reference = OsString::from("@");
        reference.push(file);
        arguments = vec![reference];
    }
    run(arguments)
}

/// Runs `cc`, which prints its own errors.
pub fn run(arguments: Vec<OsString>) -> Result {
    let status = Command::new("cc")
        .args(arguments)
        .status()
        .context("cannot run 'cc'")?;
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Failure::Reported),
        None => Err(Failure::Message(format!("'cc' was stopped by {status}"))),
    }
}

//! What the system's `cc` does for us: linking, and questions about the toolchain.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use cxxlift_clang_bridge::clang_libraries;

use crate::compile;
use crate::failure::{Context, Failure, Result, fail};
use crate::request::{Libraries, LinkItem, Request, Runtime};
use crate::response_file;
use crate::source::Mode;
use crate::{interrupt, output};

/// Arguments longer than this in all go through a response file. It is Linux's least `ARG_MAX`.
const MAX_COMMAND_BYTES: usize = 128 * 1024;

/// Without this variable, a `cc` that is a link to `cxxlift-cc` would run itself without end.
const CALLER: &str = "CXXLIFT_RUNS_TOOL";

/// The usual name of the runtime's archive.
pub const RUNTIME: &str = "runtime.a";

/// Writes the runtime for the format of virtual tables that was asked for.
pub fn write_runtime(request: &Request, path: &Path) -> Result {
    output::write(path, cxxlift_runtime::archive(request.vtable_format))
}

/// Links the user's files and flags, in their order, with the objects compiled into `scratch`.
pub fn link(request: &Request, scratch: &Path) -> Result {
    let mut arguments = request.linker.flags(scratch)?;
    // Some systems' `cc` drops a shared library that nothing before it uses, and Clang never does. The
    // libraries that we add may go, unless the user has a say in that.
    let is_users_choice = request.link_items.iter().any(
        |item| matches!(item, LinkItem::Flag(flag) if flag.to_string_lossy().contains("as-needed")),
    );
    arguments.push("-Wl,--no-as-needed".into());
    let [runtimes, their_needs] = request.sanitizers.link_arguments(request)?;
    arguments.extend(runtimes);
    arguments.extend(request.link_items.iter().map(|item| match item {
        LinkItem::Compiled(index) => compile::object_for_link(request, *index, scratch).into(),
        LinkItem::File(path) => path.into(),
        LinkItem::Flag(flag) => flag.clone(),
    }));
    arguments.extend(request.coverage.libraries(request));
    if !is_users_choice {
        arguments.push("-Wl,--as-needed".into());
    }
    if request.uses_libcxx {
        // Some systems keep libc++ only beside Clang, where `cc` does not look. Passed in this
        // way, that directory is searched after the system's, as it is by Clang.
        let flags = ["-Xlinker", "-L", "-Xlinker"].map(OsString::from);
        arguments.extend(flags.into_iter().chain([clang_libraries().into()]));
        if request.adds_runtime() && request.uses_experimental_library {
            arguments.push("-lc++experimental".into());
        }
    }
    let libraries: &[&str] = match request.libraries {
        _ if request.adds_runtime() && request.runtime == Runtime::Shims => {
            let archive = scratch.join(RUNTIME);
            write_runtime(request, &archive)?;
            arguments.push(archive.into());
            &["-lm"]
        }
        _ if request.mode == Mode::C => &[],
        Libraries::SharedCxx if request.uses_libcxx => &["-lc++", "-lm"],
        Libraries::StaticCxx if request.uses_libcxx => &["-l:libc++.a", "-lm"],
        Libraries::SharedCxx => &["-lstdc++", "-lm"],
        Libraries::StaticCxx => &["-l:libstdc++.a", "-lm"],
        Libraries::COnly => &["-lm"],
        Libraries::Nothing => &[],
    };
    arguments.extend(libraries.iter().map(OsString::from));
    arguments.extend(their_needs);
    if let Some(path) = &request.output {
        arguments.extend(["-o".into(), path.into()]);
    }
    if request.verbose {
        arguments.push("-v".into());
    }
    if arguments.iter().map(|word| word.len() + 1).sum::<usize>() > MAX_COMMAND_BYTES {
        arguments = vec![response_file::write(&scratch.join("link.rsp"), &arguments)?];
    }
    run_tool("cc", arguments)
}

/// What `cc` prints in answer to a flag.
pub fn ask(flag: &str) -> std::io::Result<String> {
    let mut command = Command::new("cc");
    let output = interrupt::run(command.arg(flag).env(CALLER, "cc").stdout(Stdio::piped()))?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs one of the system's tools, which prints its own errors.
pub fn run_tool(name: &str, arguments: Vec<OsString>) -> Result {
    if std::env::var_os(CALLER).is_some_and(|tool| tool == name) {
        fail!("the '{name}' on the PATH is cxxlift itself, which needs the system's");
    }
    let output = interrupt::run(Command::new(name).args(arguments).env(CALLER, name));
    let status = output.context(format_args!("cannot run '{name}'"))?.status;
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Failure::Reported),
        None => Err(Failure::Message(format!(
            "'{name}' was stopped by {status}"
        ))),
    }
}

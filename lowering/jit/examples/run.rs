//! Loads objects into this process and calls their `main`.
//!
//! ```text
//! cxxlift -fPIC -c hello.cpp
//! cargo run -p cxxlift-jit --example run -- hello.o [-lLIBRARY]...
//! ```

use std::error::Error;
use std::ffi::{OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use cxxlift_jit::Jit;

type Main = unsafe extern "C-unwind" fn(c_int, *mut *mut c_char) -> c_int;

fn run() -> Result<c_int, Box<dyn Error>> {
    let (mut jit, mut objects) = (Jit::new()?, Vec::new());
    for argument in std::env::args_os().skip(1) {
        match argument.as_bytes().strip_prefix(b"-l") {
            // SAFETY: the user vouches for the library.
            Some(library) => unsafe { jit.add_library(OsStr::from_bytes(library))? },
            None => objects.push(
                std::fs::read(&argument)
                    .map_err(|cause| format!("{}: {cause}", argument.display()))?,
            ),
        }
    }
    let objects: Vec<&[u8]> = objects.iter().map(Vec::as_slice).collect();
    let mut name = *b"program\0";
    let mut arguments = [name.as_mut_ptr().cast(), std::ptr::null_mut()];
    // SAFETY: the user vouches for the objects, and C++ gives `main` this type.
    unsafe {
        jit.load_objects(&objects)?;
        let main = std::mem::transmute::<*mut c_void, Main>(jit.address("main")?);
        Ok(jit.catch(|| main(1, arguments.as_mut_ptr()))?)
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

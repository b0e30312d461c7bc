//! The symbols of the process and of shared libraries, as the dynamic linker finds them.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;

use crate::lowering::model::{Error, Result};

/// What `g++` links with. The first must be installed, and a search of it takes in libm and libgcc_s.
const RUNTIME: [&CStr; 2] = [c"libstdc++.so.6", c"libatomic.so.1"];

/// The names after `-l` that need no file, and for which `libNAME.so` is no shared library.
const ALWAYS_THERE: [&str; 9] = [
    "c", "m", "dl", "rt", "pthread", "util", "stdc++", "gcc_s", "atomic",
];

type Demangle =
    unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;

/// Handles from `dlopen`, in the order of search. None is ever closed, since loaded code may outlive its
/// JIT. They are opened with `RTLD_LOCAL`, so one JIT's libraries are not another's.
pub struct Libraries {
    added: Vec<usize>,
    runtime: Vec<usize>,
}

/// # Safety
///
/// The library's initialisers run.
unsafe fn open(file: &CStr) -> Result<usize, String> {
    // SAFETY: the name is a C string, and after a failure `dlerror` gives one too.
    unsafe {
        match libc::dlopen(file.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) as usize {
            0 => Err(CStr::from_ptr(libc::dlerror())
                .to_string_lossy()
                .into_owned()),
            handle => Ok(handle),
        }
    }
}

impl Libraries {
    pub fn new() -> Result<Self> {
        // SAFETY: these are the system's own libraries.
        let opened = RUNTIME.map(|file| unsafe { open(file) });
        if let Err(cause) = &opened[0] {
            return Err(Error::new(format!("cannot open the C++ runtime: {cause}")));
        }
        Ok(Self {
            added: Vec::new(),
            runtime: opened.into_iter().flatten().collect(),
        })
    }

    /// # Safety
    ///
    /// The library's initialisers run.
    pub unsafe fn add(&mut self, name: &OsStr) -> Result<()> {
        let text = name.to_string_lossy();
        if ALWAYS_THERE.contains(&&*text) {
            return Ok(());
        }
        let file = match text.contains('/') || text.ends_with(".so") || text.contains(".so.") {
            true => name.as_bytes().to_vec(),
            false => [b"lib", name.as_bytes(), b".so"].concat(),
        };
        let file = CString::new(file).map_err(|_| "its name contains a NUL".to_owned());
        // SAFETY: the caller answers for the library.
        let handle = file.and_then(|file| unsafe { open(&file) });
        let handle =
            handle.map_err(|cause| Error::new(format!("cannot open library '{text}': {cause}")))?;
        if !self.added.contains(&handle) {
            self.added.push(handle);
        }
        Ok(())
    }

    /// A symbol's address, which for a thread-local variable is that of this thread's instance. The
    /// symbol may be `name@version`.
    pub fn find(&self, symbol: &str) -> Option<usize> {
        let process = [libc::RTLD_DEFAULT as usize];
        Self::find_in(
            process.iter().chain(&self.added).chain(&self.runtime),
            symbol,
        )
    }

    /// Whether a symbol is one of the C library's or of the runtime's.
    pub fn is_in_runtime(&self, symbol: &str) -> bool {
        Self::find_in(self.runtime.iter(), symbol).is_some()
    }

    fn find_in<'a>(mut handles: impl Iterator<Item = &'a usize>, symbol: &str) -> Option<usize> {
        let (name, version) = match symbol.split_once('@') {
            Some((name, version)) => (
                name,
                Some(CString::new(version.trim_start_matches('@')).ok()?),
            ),
            None => (symbol, None),
        };
        let name = CString::new(name).ok()?;
        handles.find_map(|&handle| {
            let handle = handle as *mut c_void;
            // SAFETY: the handle is open, and the names are C strings.
            let address = unsafe {
                match &version {
                    Some(version) => libc::dlvsym(handle, name.as_ptr(), version.as_ptr()),
                    None => libc::dlsym(handle, name.as_ptr()),
                }
            };
            (!address.is_null()).then_some(address as usize)
        })
    }

    /// A symbol as C++ spells it.
    pub fn spell(&self, symbol: &str) -> String {
        // The demangler would take a plain name such as `i` for a type.
        let demangled = symbol.starts_with("_Z").then(|| self.demangle(symbol));
        demangled.flatten().unwrap_or_else(|| symbol.to_owned())
    }

    /// Spells out a mangled name or type.
    pub fn demangle(&self, mangled: &str) -> Option<String> {
        let (function, mangled) = (self.find("__cxa_demangle")?, CString::new(mangled).ok()?);
        // SAFETY: section 3.4 of the Itanium ABI gives the function's type. It returns null or a C
        // string from `malloc`.
        unsafe {
            let demangle = std::mem::transmute::<usize, Demangle>(function);
            let text = demangle(mangled.as_ptr(), null_mut(), null_mut(), &mut 0);
            let owned =
                (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned());
            libc::free(text.cast());
            owned
        }
    }
}

//! How long loaded code lives: when its destructors run, and when its memory is freed.
//!
//! Destructors are registered with the C library, with the address of the [`Resident`] as their owner. So
//! they run in one order for all loads, and also when the process exits first.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use crate::lowering::model::{Error, Result};
use crate::memory::Memory;
use crate::thread_locals::Template;
use crate::{debugger, machine, static_archives};

unsafe extern "C" {
    fn __cxa_finalize(owner: *const c_void);
    fn __register_frame(table: usize);
    fn __deregister_frame(table: usize);
}

/// The memory of the JITs that were dropped and not unloaded.
static KEPT: Mutex<Vec<Arc<Resident>>> = Mutex::new(Vec::new());

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The life of a JIT's static variables. The JIT holds it, and so does each `thread_local` that is yet to
/// be destroyed, since its destructor may use them.
pub struct Life {
    resident: Arc<Resident>,
    frees_memory: AtomicBool,
}

/// What must stay for as long as a JIT's code may run.
pub struct Resident {
    pub life: Weak<Life>,
    loaded: Mutex<Loaded>,
}

/// The fields are dropped in order, so the memory goes last.
#[derive(Default)]
pub struct Loaded {
    frames: Vec<usize>,
    pub descriptions: Vec<debugger::Registration>,
    pub templates: Vec<Arc<Template>>,
    pub memory: Memory,
}

/// The functions of a load's `.fini_array`, in the order in which they run. They are set once its
/// initialisers have succeeded.
pub type Finalisers = OnceLock<Vec<usize>>;

impl Life {
    pub fn new() -> Arc<Self> {
        Arc::new_cyclic(|life| Self {
            resident: Arc::new(Resident {
                life: life.clone(),
                loaded: Mutex::default(),
            }),
            frees_memory: AtomicBool::new(false),
        })
    }

    pub fn resident(&self) -> &Arc<Resident> {
        &self.resident
    }

    pub fn free_memory_at_end(&self) {
        self.frees_memory.store(true, Ordering::Relaxed);
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        // SAFETY: whoever loaded the destructors has answered for them.
        unsafe { __cxa_finalize(Arc::as_ptr(&self.resident).cast()) };
        if !*self.frees_memory.get_mut() {
            lock(&KEPT).push(Arc::clone(&self.resident));
        }
    }
}

impl Resident {
    pub fn loaded(&self) -> MutexGuard<'_, Loaded> {
        lock(&self.loaded)
    }

    /// Reserves a turn for finalisers after the destructors that are registered from now on, which is
    /// the order in an executable.
    pub fn schedule_finalisers(&self) -> Result<Arc<Finalisers>> {
        unsafe extern "C" fn run(finalisers: *const Finalisers) {
            // SAFETY: the C library calls this once, with the pointer that it was given.
            let finalisers = unsafe { Arc::from_raw(finalisers) };
            for &function in finalisers.get().into_iter().flatten() {
                // SAFETY: whoever loaded the function has answered for it.
                unsafe { machine::call::<()>(function) };
            }
        }
        let finalisers = Arc::new(Finalisers::new());
        let argument = Arc::into_raw(Arc::clone(&finalisers)) as usize;
        // SAFETY: `run` takes that argument.
        match unsafe { static_archives::at_exit(run as *const () as usize, argument, 0, self) } {
            0 => Ok(finalisers),
            _ => Err(Error::new("cannot register the functions that run at exit")),
        }
    }
}

impl Loaded {
    /// Tells the unwinder of a load's functions.
    ///
    /// # Safety
    ///
    /// There must be an `.eh_frame` with its terminator at that address of [`Self::memory`].
    pub unsafe fn register_frames(&mut self, table: usize) {
        // SAFETY: as the caller promises.
        unsafe { __register_frame(table) };
        self.frames.push(table);
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // libgcc searches from the latest table.
        for &table in self.frames.iter().rev() {
            // SAFETY: it was registered, and is still mapped.
            unsafe { __deregister_frame(table) };
        }
    }
}

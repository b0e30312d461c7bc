//! Thread-local variables: each thread's instances, and their destructors.
//!
//! Code finds one by calling `__tls_get_addr` with an [`Index`]. The dynamic linker cannot be told of our
//! variables, so loaded code calls [`address`] instead, which passes on only the indices of libraries.

use std::alloc::{self, Layout};
use std::cell::{Cell, UnsafeCell};
use std::ffi::{c_int, c_void};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use crate::lifetime::{Life, Resident};

unsafe extern "C" {
    fn __tls_get_addr(index: *const Index) -> *mut c_void;
    fn __cxa_thread_atexit_impl(
        function: unsafe extern "C" fn(usize),
        argument: usize,
        in_library: *const c_void,
    ) -> c_int;
}

/// The psABI's `tls_index`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Index {
    /// The dynamic linker's number for a library, or [`OURS`] with the address of a [`Template`].
    pub module: usize,
    pub offset: usize,
}

const OURS: usize = 1 << 63;

impl Index {
    /// The index of the library's variable whose instance for this thread is at `address`.
    pub fn in_library(address: usize) -> Option<Self> {
        type Search = (usize, Option<Index>);
        unsafe extern "C" fn visit(
            it: *mut libc::dl_phdr_info,
            _: usize,
            search: *mut c_void,
        ) -> c_int {
            // SAFETY: the dynamic linker describes a library, and passes on our pointer.
            let (library, headers, (address, found)) = unsafe {
                let headers = std::slice::from_raw_parts((*it).dlpi_phdr, (*it).dlpi_phnum.into());
                (&*it, headers, &mut *search.cast::<Search>())
            };
            let offset = address.wrapping_sub(library.dlpi_tls_data as usize);
            let holds =
                |it: &libc::Elf64_Phdr| it.p_type == libc::PT_TLS && (offset as u64) < it.p_memsz;
            let module = library.dlpi_tls_modid;
            *found = headers
                .iter()
                .any(holds)
                .then_some(Index { module, offset });
            found.is_some().into()
        }
        let mut search: Search = (address, None);
        // SAFETY: `visit` takes that pointer.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }
}

/// The thread-local variables of one load, as each thread first finds them.
pub struct Template {
    /// Its position in each thread's list of instances.
    number: usize,
    layout: Layout,
    pub image: OnceLock<Vec<u8>>,
}

impl Template {
    pub fn new(layout: Layout) -> Arc<Self> {
        static TEMPLATES: AtomicUsize = AtomicUsize::new(0);
        Arc::new(Self {
            number: TEMPLATES.fetch_add(1, Ordering::Relaxed),
            layout,
            image: OnceLock::new(),
        })
    }

    pub fn index(&self, offset: usize) -> Index {
        let module = OURS | std::ptr::from_ref(self) as usize;
        Index { module, offset }
    }
}

impl Drop for Template {
    /// Other threads free their instances as they end.
    fn drop(&mut self) {
        with_thread(|thread| thread.instances.get_mut(self.number).and_then(Option::take));
    }
}

struct Instance {
    start: NonNull<u8>,
    layout: Layout,
}

impl Instance {
    fn new(template: &Template) -> Self {
        let (layout, image) = (
            template.layout,
            template.image.get().map_or(&[][..], |it| it),
        );
        assert!(layout.size() >= image.len().max(1));
        // SAFETY: the size is not zero, and has room for the image.
        unsafe {
            let start = NonNull::new(alloc::alloc_zeroed(layout));
            let start = start.unwrap_or_else(|| alloc::handle_alloc_error(layout));
            start.as_ptr().copy_from(image.as_ptr(), image.len());
            Self { start, layout }
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

struct Destructor {
    function: unsafe extern "C" fn(*mut c_void),
    object: *mut c_void,
    /// It is `None` if the JIT had been dropped when the variable was constructed.
    _life: Option<Arc<Life>>,
    resident: Arc<Resident>,
}

#[derive(Default)]
struct Thread {
    instances: Vec<Option<Instance>>,
    /// In the order of registration. One that has run is `None`.
    destructors: Vec<Option<Destructor>>,
    has_been_spared: bool,
}

thread_local! {
    /// It has no destructor of Rust's, since it must outlast the thread's other destructors.
    static THREAD: Cell<*mut UnsafeCell<Thread>> = const { Cell::new(null_mut()) };
}

/// `act` must not run loaded code, nor drop a [`Destructor`].
fn with_thread<T>(act: impl FnOnce(&mut Thread) -> T) -> T {
    if THREAD.get().is_null() {
        THREAD.set(Box::into_raw(Box::default()));
        free_at_end_of_thread();
    }
    // SAFETY: only this thread has the pointer, and `act` does not come back here.
    act(unsafe { &mut *(*THREAD.get()).get() })
}

/// The destructors of keys run after those of `thread_local`s. Ours waits for one round more, in which
/// the destructors of other keys may still use the variables.
#[cold]
fn free_at_end_of_thread() {
    unsafe extern "C" fn free(_: *mut c_void) {
        match with_thread(|thread| std::mem::replace(&mut thread.has_been_spared, true)) {
            // SAFETY: the pointer came from a box, and is forgotten.
            true => drop(unsafe { Box::from_raw(THREAD.replace(null_mut())) }),
            false => free_at_end_of_thread(),
        }
    }
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let key = KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `free` ignores its argument.
        (unsafe { libc::pthread_key_create(&mut key, Some(free)) } == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(key, THREAD.get().cast()) };
    }
}

/// This thread's instance of a variable.
///
/// # Safety
///
/// The index must be that of a variable that is still loaded.
pub unsafe extern "C" fn address(index: *const Index) -> *mut c_void {
    // SAFETY: as the caller promises.
    let (template, offset) = unsafe {
        match (*index).module {
            // An undefined weak variable.
            0 => return null_mut(),
            module if module & OURS == 0 => return __tls_get_addr(index),
            module => (&*((module & !OURS) as *const Template), (*index).offset),
        }
    };
    with_thread(|thread| {
        if thread.instances.len() <= template.number {
            thread.instances.resize_with(template.number + 1, || None);
        }
        let instance =
            thread.instances[template.number].get_or_insert_with(|| Instance::new(template));
        instance.start.as_ptr().wrapping_add(offset).cast()
    })
}

/// The loaded code's `__cxa_thread_atexit`. The C library keeps the order, among its other destructors.
pub unsafe extern "C" fn at_exit(
    function: unsafe extern "C" fn(*mut c_void),
    object: *mut c_void,
    _: usize,
    jit: *const Resident,
) -> c_int {
    // SAFETY: the pointer is that of an `Arc`, which lives while its code can run.
    let resident = unsafe {
        Arc::increment_strong_count(jit);
        Arc::from_raw(jit)
    };
    let destructor = Destructor {
        function,
        object,
        _life: resident.life.upgrade(),
        resident,
    };
    let position = with_thread(|thread| {
        thread.destructors.push(Some(destructor));
        thread.destructors.len() - 1
    });
    // SAFETY: `destroy` takes that argument, and is in the library that is to be kept open for it.
    unsafe { __cxa_thread_atexit_impl(destroy, position, destroy as *const c_void) }
}

extern "C" fn destroy(position: usize) {
    if let Some(it) = with_thread(|thread| thread.destructors.get_mut(position)?.take()) {
        // SAFETY: whoever loaded the destructor has answered for it, and `it` keeps the code.
        unsafe { (it.function)(it.object) };
    }
}

/// Destroys this thread's variables of one JIT, the latest first. A destructor may construct more.
pub fn destroy_those_of(resident: &Arc<Resident>) {
    let count = || with_thread(|thread| thread.destructors.len());
    let mut left: Vec<usize> = (0..count()).collect();
    while let Some(position) = left.pop() {
        let is_ours = |it: &Destructor| Arc::ptr_eq(&it.resident, resident);
        if with_thread(|thread| thread.destructors[position].as_ref().is_some_and(is_ours)) {
            let before = count();
            destroy(position);
            left.extend(before..count());
        }
    }
}

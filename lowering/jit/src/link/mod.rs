//! Links relocatable objects into the JIT's memory, and starts them.
//!
//! `input` reads an object, `layout` gives each section a place in one of four areas, `symbols` decides
//! what each name means, and `relocations` turns the objects' relocations into plain fields to fill. Only
//! then is memory taken, so a missing or duplicate symbol leaves no trace. The names are published last,
//! once the initialisers have succeeded.

mod input;
mod layout;
mod relocations;
mod symbols;

use std::alloc;
use std::ffi::{CString, OsStr, c_char, c_int};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::{Arc, LazyLock};

use object::elf;

use self::input::Input;
use self::layout::{Area, Layout, Place};
use self::relocations::Fields;
use self::symbols::{Symbols, Target};
use crate::debugger::Registration;
use crate::lowering::model::{Error, Result};
use crate::memory::{self, Access};
use crate::names::{Definition, Export};
use crate::thread_locals::Template;
use crate::{Jit, machine};

/// Gives the position in the source at which a symbol is declared.
type Locate<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Where a load's areas are.
struct Bases {
    addresses: [usize; 3],
    template: Option<Arc<Template>>,
}

impl Bases {
    fn definition(&self, target: Target) -> Definition {
        match (target, &self.template) {
            (Target::Outside(definition), _) => definition,
            (
                Target::Own(Place {
                    area: Area::ThreadLocal,
                    offset,
                }),
                Some(template),
            ) => Definition::ThreadLocal(template.index(offset)),
            (Target::Own(place), _) => Definition::Address(self.address(place)),
        }
    }

    /// A place among the thread-local variables has only its offset.
    fn address(&self, place: Place) -> usize {
        let base = self.addresses.get(place.area as usize).unwrap_or(&0);
        base.wrapping_add(place.offset)
    }
}

/// # Safety
///
/// The objects' resolvers and initialisers run now, and their destructors later.
pub unsafe fn load(jit: &mut Jit, objects: &[&[u8]], locate: Locate) -> Result<()> {
    let inputs: Vec<Input> = objects
        .iter()
        .map(|bytes| Input::parse(bytes))
        .collect::<Result<_>>()?;
    for input in &inputs {
        for library in input.libraries()? {
            // SAFETY: the caller answers for what the object asks for.
            unsafe { jit.names.libraries.add(OsStr::from_bytes(library))? };
        }
    }
    let mut layout = Layout::new(&inputs)?;
    let mut symbols = Symbols::new(&inputs, &jit.names, locate)?;
    let fields = Fields::new(&inputs, &jit.names, &mut symbols, &mut layout)?;
    let exports = symbols.exports(&mut layout)?;
    let resident = Arc::clone(jit.life.resident());

    let [code, constants, data, thread_locals] = layout.extents();
    let pieces = resident.loaded().memory.allocate([code, constants, data])?;
    let template = alloc::Layout::from_size_align(thread_locals.size.max(1), thread_locals.align);
    let bases = Bases {
        addresses: pieces.clone().map(|piece| piece.start),
        template: template
            .ok()
            .filter(|_| layout.has_thread_locals())
            .map(Template::new),
    };
    let mut image = vec![0; thread_locals.size];
    // SAFETY: the pieces are new, writable and apart, and the slices end before anything runs.
    let [code, constants, data] = (pieces.clone()).map(|piece| unsafe {
        std::slice::from_raw_parts_mut(piece.start as *mut u8, piece.len())
    });
    let mut areas = [code, constants, data, &mut image];
    layout.fill(&mut areas);
    fields.fill(&mut areas, &layout, &bases, &jit.names)?;
    let hooks = |kind| layout.hooks(&inputs, kind, &areas);
    let initialisers = [hooks(elf::SHT_PREINIT_ARRAY), hooks(elf::SHT_INIT_ARRAY)].concat();
    let finalisers: Vec<usize> = hooks(elf::SHT_FINI_ARRAY).into_iter().rev().collect();

    // SAFETY: the code is complete.
    unsafe { memory::protect(&pieces[Area::Code as usize], Access::Execute)? };
    let mut loaded = resident.loaded();
    if let Some(template) = &bases.template {
        template.image.get_or_init(|| image);
        loaded.templates.push(Arc::clone(template));
    }
    if let Some(frames) = layout.frames {
        // SAFETY: the layout has put a terminator after the tables.
        unsafe { loaded.register_frames(bases.address(frames)) };
    }
    for (object, input) in inputs.iter().enumerate() {
        let address = |section| layout.place(object, section).map(|it| bases.address(it));
        (loaded.descriptions).push(Registration::new(input.for_debugger(address)));
    }
    drop(loaded);

    let threw = |exception| Error::new(format!("an initialiser threw an exception {exception}"));
    for &(resolver, cell) in &layout.indirect_functions {
        // SAFETY: the caller answers for the resolver, and its cell is still writable.
        let resolve = || unsafe {
            (bases.address(cell) as *mut usize).write(machine::call(bases.address(resolver)));
        };
        jit.try_running(resolve).map_err(threw)?;
    }
    // SAFETY: the read-only data is complete.
    unsafe { memory::protect(&pieces[Area::ReadOnly as usize], Access::Nothing)? };
    let turn = (!finalisers.is_empty())
        .then(|| resident.schedule_finalisers())
        .transpose()?;
    for initialiser in initialisers {
        // SAFETY: the caller answers for the initialiser.
        jit.try_running(|| unsafe { initialise(initialiser) })
            .map_err(threw)?;
    }
    if let Some(turn) = turn {
        turn.get_or_init(|| finalisers);
    }
    for (symbol, target, is_weak) in exports {
        let definition = bases.definition(target);
        (jit.names.exports).insert(
            symbol.into(),
            Export {
                definition,
                is_weak,
            },
        );
    }
    Ok(())
}

/// Calls an initialiser as glibc does, with the arguments of `main`.
///
/// # Safety
///
/// There must be a function at the address that is sound to call.
unsafe fn initialise(function: usize) {
    type Initialiser = unsafe extern "C-unwind" fn(c_int, *const usize, *mut *mut c_char);
    static ARGUMENTS: LazyLock<Vec<usize>> = LazyLock::new(|| {
        let texts = std::env::args_os().filter_map(|it| CString::new(it.into_vec()).ok());
        texts.map(|it| it.into_raw() as usize).chain([0]).collect()
    });
    let count = ARGUMENTS.len() as c_int - 1;
    // SAFETY: as the caller promises. A function may ignore arguments.
    unsafe {
        std::mem::transmute::<usize, Initialiser>(function)(
            count,
            ARGUMENTS.as_ptr(),
            libc::environ,
        )
    }
}

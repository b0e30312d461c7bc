//! The names of variables, and what else a debugger needs of a function's code.
//!
//! ```text
//! int x;             x is its slot
//! T& r = *p;         store p in a slot; r is that slot
//! break;             store 0 in a slot; jump
//! ```
//!
//! Those stores are made wherever a function [keeps its variables](Builder::keeps_variables), with
//! or without debug information, so that asking for it never changes the code.

use cxxlift_abi::{Align, Bytes, Checks, Error, Result, SpellingId, TypeId};
use cxxlift_ir::{
    self as ir, Access, Binding, BlockId, EntityRef, Holder, LocalId, LocalRole, Op, Operand,
    Origin, Scalar, ScopeId, SlotId,
};
use rustc_hash::FxHashMap;

use super::handles::Address;
use super::{Builder, Place, Purpose, Value};
use crate::elaborate::Action;
use crate::{DebugInfo, Level, Module};

/// A variable or parameter that has been named, for [`Module::note_local`].
#[derive(Clone, Copy, Debug)]
pub struct Local {
    /// `None` if the module has no use for the name.
    id: Option<LocalId>,
    ty: TypeId,
}

#[derive(Default)]
pub(super) struct Debugging {
    /// The slots that hold copies of the function's parameters.
    saved: FxHashMap<ir::Value, SlotId>,
    /// What [`Builder::mark_statement`] writes to.
    scratch: Option<ir::Value>,
    /// The entries that each open scope owns.
    entries: FxHashMap<ScopeId, Vec<u32>>,
}

/// What a name stands for.
#[derive(Clone, Copy)]
enum Named {
    Object(Address),
    /// A reference, or another value of 64 bits that never changes.
    Word(Address),
}

impl Module {
    /// Says how a local's type is written. This may come at any time before [`Module::emit`].
    pub fn note_local(&mut self, local: Local, ty: SpellingId) -> Result<()> {
        self.model.check(ty)?;
        let Some(id) = local.id else { return Ok(()) };
        match self.program.locals.get_mut(id) {
            Some(named) if named.ty == local.ty => named.spelling = Some(ty),
            _ => return Err(Error::new("a local belongs to another module")),
        }
        Ok(())
    }
}

/// # Debug information
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// let mut module = Module::new(Options::new().with_debug_info(DebugInfo::Full));
/// // void f(int n) { int copy = n; }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let file = builder.model_mut().add_file("copy.cpp");
/// builder.set_location(Some(Location::new(file, 1, 12)));
/// builder.name_parameter(0, "n")?;
/// builder.set_location(Some(Location::new(file, 1, 21)));
/// let (copy, n) = (builder.local(TypeId::INT)?, builder.argument(0)?);
/// builder.name_local(copy, "copy")?;
/// builder.store(copy, n)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Whether the function's variables all stay in memory, for a debugger to read and write. They
    /// do at [`Level::O0`], and in the user's own code at [`Level::Og`].
    ///
    /// Naming a variable may then add code, so a front end names them even without debug
    /// information. In any other function naming adds none, and may be skipped, though the reports of
    /// [`Checks::ADDRESS`] then lack the names.
    pub fn keeps_variables(&self) -> bool {
        match (self.module.options.level(), self.purpose) {
            (Level::O0, _) => true,
            (Level::Og, Purpose::Function(id)) => !self.model()[id].is_from_system_header(),
            (Level::Og, Purpose::Actor(of)) => !self.model()[of.function()].is_from_system_header(),
            (
                Level::Og,
                Purpose::Initialiser(symbol, _)
                | Purpose::Helper(symbol)
                | Purpose::Fragment(symbol),
            ) => {
                !self.module.program.symbols[symbol]
                    .traits
                    .is_from_system_header
            }
            _ => false,
        }
    }

    /// Says that an object is the source's variable of that name, from the current location to the
    /// end of the current scope.
    pub fn name_local(&mut self, object: Place, name: &str) -> Result<Local> {
        let named = Named::Object(self.whole_address(object)?);
        Ok(self.name(name, object.ty, LocalRole::Variable, named))
    }

    /// The same for a reference, which needs no storage of the front end's.
    pub fn name_reference(&mut self, referent: Place, name: &str) -> Result<Local> {
        let named = Named::Word(self.whole_address(referent)?);
        let ty = self.with_module(|module| module.model.reference(referent.ty))?;
        Ok(self.name(name, ty, LocalRole::Variable, named))
    }

    /// The same for an array whose length, a `std::size_t`, is known only at run time.
    pub fn name_array(&mut self, array: Place, name: &str, length: Value) -> Result<Local> {
        let count = Named::Word(
            self.typed_as(length, TypeId::UNSIGNED_LONG, "the length")?
                .into(),
        );
        let length = self.name(
            &format!("__{name}_length"),
            length.ty,
            LocalRole::Variable,
            count,
        );
        let array = self.name_local(array, name)?;
        if let Some(id) = array.id {
            self.module.program.locals[id].length = length.id;
        }
        Ok(array)
    }

    /// Names a parameter, counted as for [`Self::parameter`], which this calls unless the parameter
    /// is a reference. `this` is named without being asked.
    pub fn name_parameter(&mut self, index: usize, name: &str) -> Result<Local> {
        use cxxlift_abi::Type::{LValueReference, RValueReference};
        let ty = self.parameter_type(index)?;
        let named = match self.model()[ty] {
            LValueReference(_) | RValueReference(_) => {
                Named::Word(self.argument(index)?.raw.into())
            }
            _ => Named::Object(self.parameter(index)?.address),
        };
        Ok(self.name(name, ty, LocalRole::Parameter(index), named))
    }

    pub(super) fn name_this(&mut self) -> Result<()> {
        if self.frame.this.is_some() && (self.keeps_variables() || self.binds_variables()) {
            let this = self.this()?;
            self.name(
                "this",
                this.ty,
                LocalRole::This,
                Named::Word(this.raw.into()),
            );
        }
        Ok(())
    }

    /// In an actor that keeps its variables, the slot by which a debugger finds the frame.
    pub(super) fn anchor_frame(&mut self) -> Option<SlotId> {
        let is_anchored = matches!(self.purpose, Purpose::Actor(_)) && self.keeps_variables();
        let slot = is_anchored.then(|| self.save(self.incoming(0)))??;
        if self.module.options.level() == Level::Og {
            let local = self.add_local("frame", TypeId::VOID_POINTER, LocalRole::Variable);
            self.recording.body.slots[slot].local = Some(local);
        }
        Some(slot)
    }

    /// Gives a debugger an instruction to stop at, in a function that keeps its variables. It is
    /// for statements that are only a jump, which may leave no instruction of their own.
    pub fn mark_statement(&mut self) {
        self.count_line();
        if !self.keeps_variables() || !self.is_reachable() {
            return;
        }
        let scratch = (self.debugging.scratch)
            .unwrap_or_else(|| self.slot(Bytes::new(1), Align::ONE, ScopeId::ROOT));
        self.debugging.scratch = Some(scratch);
        let zero = self.bits(Scalar::I8, 0);
        self.write(scratch, zero, Access::Volatile);
    }

    /// AddressSanitizer's reports name variables too.
    fn binds_variables(&self) -> bool {
        self.module.options.debug_info() == DebugInfo::Full || self.checks().has(Checks::ADDRESS)
    }

    fn name(&mut self, name: &str, ty: TypeId, role: LocalRole, named: Named) -> Local {
        let (Named::Object(address) | Named::Word(address)) = named;
        let (is_kept, is_bound) = (self.keeps_variables(), self.binds_variables());
        let mut operand = Operand::new(&self.recording.body, address.base, address.offset.into());
        let slot = match self.recording.body.op(address.base) {
            _ if !is_kept => None,
            Op::Slot(slot, _) => Some(slot),
            _ => self.save(address.base).inspect(|&slot| {
                let (origin, offset) = (Origin::Stored(slot), address.offset.into());
                operand = Some(Operand { origin, offset });
            }),
        };
        let pinned = slot.filter(|_| self.module.options.level() == Level::Og);
        if !is_bound && pinned.is_none() {
            return Local { id: None, ty };
        }

        let local = self.add_local(name, ty, role);
        if let Some(slot) = pinned {
            self.recording.body.slots[slot].local.get_or_insert(local);
        }
        if is_bound {
            let holder = operand.map_or(
                Holder::Lost,
                match named {
                    Named::Object(_) => Holder::At,
                    Named::Word(_) => Holder::word,
                },
            );
            let scope = match role {
                LocalRole::Variable => self.site.scope,
                LocalRole::This | LocalRole::Parameter(_) => ScopeId::ROOT,
            };
            self.recording.body.bindings.push(Binding {
                local,
                scope,
                holder,
            });
        }
        Local {
            id: Some(local),
            ty,
        }
    }

    fn add_local(&mut self, name: &str, ty: TypeId, role: LocalRole) -> LocalId {
        let local = ir::Local {
            name: name.to_owned(),
            ty,
            spelling: None,
            location: self.location,
            role,
            length: None,
        };
        self.module.program.locals.push(local)
    }

    /// Stores a pointer in a slot, since registers do not hold it after its last use.
    fn save(&mut self, pointer: ir::Value) -> Option<SlotId> {
        let store = |builder: &mut Self, scope| {
            let cell = builder.slot(Bytes::new(8), Align::EIGHT, scope);
            builder.write(cell, pointer, Access::Plain);
            SlotId::new(builder.recording.body.slots.len() - 1)
        };
        // A body's first values are its parameters.
        if pointer.index() >= self.recording.body.blocks[BlockId::ENTRY].parameters.len() {
            let scope = self.site.scope;
            return self.is_reachable().then(|| store(self, scope));
        }
        let saved = self.debugging.saved.get(&pointer).copied();
        let slot = saved.unwrap_or_else(|| self.in_prologue(|it| store(it, ScopeId::ROOT)));
        self.debugging.saved.insert(pointer, slot);
        Some(slot)
    }

    /// Remembers an entry for [`Self::locate_cleanups`].
    pub(super) fn note_entry(&mut self, owner: ScopeId, entry: u32) {
        if self.module.options.locates_code() {
            self.debugging.entries.entry(owner).or_default().push(entry);
        }
    }

    /// Moves the code of a scope's cleanups to the current location, where the scope ends. They
    /// were recorded at the declarations, to which stepping would otherwise jump back.
    pub(super) fn locate_cleanups(&mut self, scope: ScopeId) {
        let (location, recording) = (self.site.location, &mut self.recording);
        for entry in self.debugging.entries.remove(&scope).into_iter().flatten() {
            let Action::Cleanup(_, region) = &recording.entries[entry as usize].action else {
                continue;
            };
            for &id in &recording.started[region.blocks.clone()] {
                let block = &mut recording.body.blocks[id];
                block.exit_site.location = location;
                for &inst in &block.insts {
                    recording.body.values[inst].site.location = location;
                }
            }
        }
    }
}

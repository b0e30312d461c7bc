//! Translates the addresses of slots, symbols and thread-local variables.

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{
    self as clif, ExternalName, GlobalValue, GlobalValueData, InstBuilder, StackSlot,
    StackSlotData, StackSlotKind, UserExternalNameRef, types,
};
use cxxlift_abi::{Bytes, Linkage, ThreadModel, Visibility};
use cxxlift_ir::{Definition, Op, Placement, SymbolId, Value};

use super::{Import, Translator};
use crate::code::{Fixup, Target};
use crate::codegen::frame::slack;

/// The largest offset that is folded into a displacement, with room left to add another.
const OFFSET_LIMIT: i64 = 1 << 24;

/// An address whose constant part can still be folded into an instruction.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// A position in the [`Frame`](crate::codegen::frame::Frame).
    Frame(i32),
    Symbol(SymbolId, i32),
    Pointer(clif::Value, i32),
}

impl Place {
    /// The place `distance` bytes further on. The distance must be less than [`OFFSET_LIMIT`].
    pub fn plus(self, distance: u32) -> Self {
        let distance = distance as i32;
        match self {
            Place::Frame(position) => Place::Frame(position + distance),
            Place::Symbol(symbol, offset) => Place::Symbol(symbol, offset + distance),
            Place::Pointer(pointer, offset) => Place::Pointer(pointer, offset + distance),
        }
    }
}

impl Translator<'_, '_> {
    /// The function's only Cranelift stack slot, which holds the
    /// [`Frame`](crate::codegen::frame::Frame) but for any anchored part.
    pub(super) fn frame_slot(&mut self) -> StackSlot {
        const ALIGN_LOG2: u8 = 4;
        *self.state.frame.get_or_insert_with(|| {
            let size = self.frame.size.get() as u32;
            let data = StackSlotData::new(StackSlotKind::ExplicitSlot, size, ALIGN_LOG2);
            self.builder.create_sized_stack_slot(data)
        })
    }

    pub(super) fn place(&mut self, address: Value, offset: i32) -> Place {
        let (base, offset) = match self.body.op(address) {
            Op::Slot(id, within) => {
                let (slot, start) = (&self.body.slots[id], self.frame.slot(id));
                let offset = i64::from(within) + i64::from(offset);
                if slack(slot) == Bytes::ZERO {
                    (Place::Frame(start), offset)
                } else {
                    let highest = self.address(Place::Frame(start + slack(slot).get() as i32));
                    let aligned = self.ins().band_imm_s(highest, -(slot.align.get() as i64));
                    (Place::Pointer(aligned, 0), offset)
                }
            }
            Op::Symbol(symbol, within) => {
                (Place::Symbol(symbol, 0), within.wrapping_add(offset.into()))
            }
            _ => (Place::Pointer(self.value(address), 0), offset.into()),
        };
        match base {
            _ if (0..OFFSET_LIMIT).contains(&offset) => base.plus(offset as u32),
            Place::Pointer(pointer, _) if (-OFFSET_LIMIT..0).contains(&offset) => {
                Place::Pointer(pointer, offset as i32)
            }
            _ => {
                let base = self.address(base);
                Place::Pointer(self.ins().iadd_imm_s(base, offset), 0)
            }
        }
    }

    /// A place as the base and displacement of a load or store.
    pub(super) fn operand(&mut self, place: Place) -> (clif::Value, i32) {
        match place {
            Place::Frame(position) if let Some(operand) = self.anchored(position) => operand,
            Place::Frame(position) => {
                let slot = self.frame_slot();
                (self.ins().stack_addr(types::I64, slot, 0), position)
            }
            Place::Symbol(symbol, offset) => (self.symbol_address(symbol), offset),
            Place::Pointer(pointer, offset) => (pointer, offset),
        }
    }

    /// The address of a place, computed as a value.
    pub(super) fn address(&mut self, place: Place) -> clif::Value {
        match place {
            Place::Frame(position)
                if Bytes::new(position as u64) < self.frame.size
                    || self.frame.anchored.is_none() =>
            {
                let slot = self.frame_slot();
                self.ins().stack_addr(types::I64, slot, position)
            }
            Place::Symbol(symbol, offset) if offset != 0 && self.is_near(symbol) => {
                let import = Import::Symbol(Target::Symbol(symbol), Fixup::Direct);
                let global = self.global(import, offset);
                self.ins().symbol_value(types::I64, global)
            }
            _ => match self.operand(place) {
                (base, 0) => base,
                (base, offset) => self.ins().iadd_imm_s(base, i64::from(offset)),
            },
        }
    }

    /// Whether the symbol is sure to be in the same executable or library as this code.
    fn is_near(&self, symbol: SymbolId) -> bool {
        let symbol = &self.program.symbols[symbol];
        let is_hidden = symbol.visibility == Visibility::Hidden;
        match symbol.definition {
            // Only the loader knows its address, which it leaves in the global offset table.
            Definition::Indirect(_) => false,
            Definition::None => is_hidden && symbol.linkage == Linkage::External,
            _ => {
                is_hidden
                    || symbol.linkage == Linkage::Internal
                    || self.options.placement == Placement::Executable
            }
        }
    }

    /// Whether a call of a function is sure to reach the body in this object.
    pub(super) fn is_surely_ours(&self, function: SymbolId) -> bool {
        let symbol = &self.program.symbols[function];
        matches!(symbol.definition, Definition::Body(_))
            && matches!(symbol.linkage, Linkage::Internal | Linkage::External)
            && self.is_near(function)
    }

    fn symbol_address(&mut self, symbol: SymbolId) -> clif::Value {
        let fixup = if self.is_near(symbol) {
            Fixup::Direct
        } else {
            Fixup::Got
        };
        let global = self.shared_global(symbol, fixup);
        self.ins().symbol_value(types::I64, global)
    }

    /// The address of a thread-local variable. An executable uses the initial-exec model, which linkers
    /// relax to a constant offset for the executable's own variables. A library asks `__tls_get_addr`,
    /// unless the variable has another thread model.
    pub(super) fn thread_local(&mut self, variable: SymbolId) -> clif::Value {
        if self.options.placement != Placement::Executable
            && self.program.symbols[variable].thread_model == ThreadModel::Dynamic
        {
            let global = self.shared_global(variable, Fixup::ThreadIndex);
            return self.ins().tls_value(types::I64, global);
        }
        let pointer = self.thread_pointer();
        let offset = self.shared_global(variable, Fixup::ThreadOffset);
        let offset = self.ins().symbol_value(types::I64, offset);
        self.ins().iadd(pointer, offset)
    }

    pub(super) fn thread_pointer(&mut self) -> clif::Value {
        let pointer = self.global(Import::ThreadPointer, 0);
        self.ins().symbol_value(types::I64, pointer)
    }

    fn shared_global(&mut self, symbol: SymbolId, fixup: Fixup) -> GlobalValue {
        if let Some(&global) = self.state.globals.get(&symbol) {
            return global;
        }
        let global = self.global(Import::Symbol(Target::Symbol(symbol), fixup), 0);
        self.state.globals.insert(symbol, global);
        global
    }

    pub(super) fn global(&mut self, import: Import, offset: i32) -> GlobalValue {
        let (name, is_colocated) = self.import(import);
        let data = GlobalValueData::Symbol {
            name,
            offset: i64::from(offset).into(),
            // Cranelift loads a far address with `movabs`, which is long enough to be overwritten with
            // a read of the thread pointer.
            colocated: is_colocated && !matches!(import, Import::ThreadPointer),
            tls: matches!(import, Import::Symbol(_, Fixup::ThreadIndex)),
        };
        self.builder.create_global_value(data)
    }

    /// Records an import. Gives Cranelift's name for it, and whether it is within reach of a
    /// displacement.
    pub(super) fn import(&mut self, import: Import) -> (ExternalName, bool) {
        let index = self.state.imports.len();
        self.state.imports.push(import);
        let Some(known) = self.host.and_then(|host| host.names.get(index)) else {
            return (ExternalName::User(UserExternalNameRef::new(index)), true);
        };
        let name = (self.builder.func).declare_imported_user_function(known.name.clone());
        (ExternalName::User(name), known.is_colocated)
    }
}

//! Adds `.eh_frame` to the object that an `ObjectModule` makes.

use cranelift_module::FuncOrDataId;
use cranelift_object::object::write::{Relocation, StandardSection};
use cranelift_object::object::{RelocationFlags, elf};
use cranelift_object::{ObjectModule, ObjectProduct};
use cxxlift_backend::host::{Pointers, describe_frames};

use crate::UnwindModule;
use crate::model::{Error, Result};

const SECTION_ALIGN: u64 = 8;

impl UnwindModule<ObjectModule> {
    /// Takes over the module of an object file, which must be for x86-64 Linux. It does not matter
    /// whether `ObjectBuilder::unwind_info` is on, except for what the module has defined already.
    pub fn object(module: ObjectModule) -> Result<Self> {
        Self::around(module)
    }

    /// Does what `ObjectModule::finish` does, and adds the unwind information.
    pub fn finish(self) -> Result<ObjectProduct> {
        let mut product = self.inner.finish();
        if self.described.is_empty() {
            return Ok(product);
        }
        let frames = describe_frames(&self.described, Pointers::Relative)?;
        let section = product.object.section_id(StandardSection::EhFrame);
        let start = (product.object).append_section_data(section, &frames.bytes, SECTION_ALIGN);
        for (position, target) in frames.addresses {
            let symbol = match target {
                FuncOrDataId::Func(id) => product.function_symbol(id),
                FuncOrDataId::Data(id) => product.data_symbol(id),
            };
            // The entry is for this very code, even if the function's symbol comes to mean another's.
            let (symbol, offset) = (product.object.symbol_section_and_offset(symbol))
                .ok_or_else(|| Error::new("internal error: an unwind table has no code"))?;
            let relocation = Relocation {
                offset: start + position as u64,
                symbol,
                addend: offset as i64,
                flags: RelocationFlags::Elf {
                    r_type: elf::R_X86_64_PC32,
                },
            };
            let added = product.object.add_relocation(section, relocation);
            added.map_err(|error| Error::new(format!("internal error in `.eh_frame`: {error}")))?;
        }
        Ok(product)
    }
}

//! Writes the note by which an object says that it is fit for control-flow enforcement (psABI, section
//! 5.3, "Program Property"). A linker gives a program each property that all of its objects have.

use cxxlift_abi::{Align, Result};
use object::elf;

use super::Writer;

impl Writer<'_> {
    pub(super) fn add_properties(&mut self) -> Result<()> {
        let protection = self.options.control_flow_protection;
        let features = (u32::from(protection.tracks_branches())
            * elf::GNU_PROPERTY_X86_FEATURE_1_IBT)
            | (u32::from(protection.has_shadow_stack()) * elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK);
        if features == 0 {
            return Ok(());
        }
        let owner = u32::from_le_bytes(*b"GNU\0");
        // The sizes of the owner's name and of the property come first.
        let header = [4, 16, elf::NT_GNU_PROPERTY_TYPE_0, owner];
        // Its type, the size of its value, the value, and padding.
        let property = [elf::GNU_PROPERTY_X86_FEATURE_1_AND, 4, features, 0];
        let words = header.into_iter().chain(property);
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        let name = ".note.gnu.property".into();
        let section = (self.object).section(name, elf::SHT_NOTE, elf::SHF_ALLOC, None);
        self.object.append(section, &bytes, Align::EIGHT).map(drop)
    }
}

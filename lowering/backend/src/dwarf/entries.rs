//! Adds entries and sets their common attributes (DWARF 5, chapter 2), for the other files of `dwarf`.

use cxxlift_abi::{Access, Location, Name, Type, TypeId, Unqualified};
use gimli::write::AttributeValue;
use gimli::{DwAt, DwTag};

use super::types::Written;
use super::{Describer, Entry};

/// The bytes of some text without its NULs, which a string table cannot hold.
pub(super) fn terminable(text: &str) -> Vec<u8> {
    text.bytes().filter(|&byte| byte != 0).collect()
}

impl Describer<'_> {
    pub(super) fn root(&self) -> Entry {
        self.dwarf.unit.root()
    }

    pub(super) fn add(&mut self, parent: Entry, tag: DwTag) -> Entry {
        self.dwarf.unit.add(parent, tag)
    }

    pub(super) fn set(&mut self, entry: Entry, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    pub(super) fn set_number(&mut self, entry: Entry, attribute: DwAt, number: impl Into<u64>) {
        self.set(entry, attribute, AttributeValue::Udata(number.into()));
    }

    pub(super) fn set_flag(&mut self, entry: Entry, attribute: DwAt) {
        self.set(entry, attribute, AttributeValue::FlagPresent);
    }

    pub(super) fn refer(&mut self, entry: Entry, attribute: DwAt, to: impl Into<Option<Entry>>) {
        if let Some(to) = to.into() {
            self.set(entry, attribute, AttributeValue::UnitRef(to));
        }
    }

    pub(super) fn string(&mut self, text: &str) -> AttributeValue {
        // A short string goes in the entry itself. A reference to the string table would take as much
        // room, and a relocation too.
        if text.len() < 8 {
            return AttributeValue::String(terminable(text));
        }
        AttributeValue::StringRef(self.dwarf.strings.add(terminable(text)))
    }

    /// Sets an attribute to some text, unless the text is empty.
    pub(super) fn set_text(&mut self, entry: Entry, attribute: DwAt, text: &str) {
        if !text.is_empty() {
            let text = self.string(text);
            self.set(entry, attribute, text);
        }
    }

    /// Gives an entry the last part of a name, with its template arguments.
    pub(super) fn set_name(&mut self, entry: Entry, name: &Name) {
        use Unqualified::{AnonymousNamespace, Bindings, Closure, UnnamedType};
        if !matches!(
            name.unqualified(),
            AnonymousNamespace | Bindings(_) | Closure(..) | UnnamedType
        ) {
            self.set_text(
                entry,
                gimli::DW_AT_name,
                &self.model.name_for_debugger(name),
            );
        }
    }

    /// Gives the symbol of a function or variable, unless that is its plain name.
    pub(super) fn set_linkage_name(&mut self, entry: Entry, name: &Name, symbol: &str) {
        if name.identifier() != Some(symbol) {
            self.set_text(entry, gimli::DW_AT_linkage_name, symbol);
        }
    }

    pub(super) fn set_type(&mut self, entry: Entry, ty: impl Into<Written>) {
        let ty = self.ty(ty.into());
        self.refer(entry, gimli::DW_AT_type, ty);
    }

    pub(super) fn set_declared_at(&mut self, entry: Entry, location: Option<Location>) {
        if let Some(location) = location {
            let file = AttributeValue::FileIndex(Some(self.file(location.file())));
            self.set(entry, gimli::DW_AT_decl_file, file);
            self.set_number(entry, gimli::DW_AT_decl_line, location.line());
        }
    }

    /// Gives the access to a member or a base, unless the keyword of its class implies it.
    pub(super) fn set_access(&mut self, member: Entry, access: Access) {
        let unit = &self.dwarf.unit;
        let class = unit.get(member).parent().map(|class| unit.get(class).tag());
        let is_private_by_default = class == Some(gimli::DW_TAG_class_type);
        let access = match access {
            Access::Public if is_private_by_default => gimli::DW_ACCESS_public,
            Access::Private if !is_private_by_default => gimli::DW_ACCESS_private,
            Access::Protected => gimli::DW_ACCESS_protected,
            Access::Public | Access::Private => return,
        };
        self.set(
            member,
            gimli::DW_AT_accessibility,
            AttributeValue::Accessibility(access),
        );
    }

    pub(super) fn size_of(&mut self, ty: TypeId) -> Option<u64> {
        self.abi.size_of(self.model, ty).ok().map(|size| size.get())
    }

    /// Gives the value of a constant, from the bits of a scalar type.
    pub(super) fn set_value(&mut self, entry: Entry, ty: TypeId, bits: u128) {
        let model = self.model;
        let ty = match model[model.unqualified(ty)] {
            Type::Enum(id) => model[id].underlying(),
            _ => model.unqualified(ty),
        };
        let Some(size @ 1..=16) = self.size_of(ty) else {
            return;
        };
        let unused = 128 - 8 * size;
        let value = match model[ty] {
            Type::Integer(integer) if size <= 8 && integer.is_signed() => {
                AttributeValue::Sdata(((bits << unused) as i128 >> unused) as i64)
            }
            Type::Integer(_) | Type::Bool if size <= 8 => {
                AttributeValue::Udata((bits << unused >> unused) as u64)
            }
            _ => AttributeValue::Block(bits.to_le_bytes()[..size as usize].to_vec()),
        };
        self.set(entry, gimli::DW_AT_const_value, value);
    }
}

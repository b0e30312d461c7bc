//! Virtual table groups and VTTs, with a name and a symbol for each entry.

use cxxlift_abi::{Bytes, ClassId, FunctionId, FunctionKind, Model, Result, Variant};
use serde::Serialize;

use super::class_name;
use crate::vtable::entries;
use crate::{Abi, Adjustment, Entity, VTableEntry, mangle};

#[derive(Serialize)]
pub(super) struct Group {
    pub symbol: String,
    pub entry_size: u64,
    pub tables: Vec<Table>,
    pub entries: Vec<Entry>,
}

#[derive(Serialize)]
pub(super) struct Table {
    pub class: String,
    /// Of its virtual table pointer, in the complete object.
    pub offset: u64,
    /// The index of the entry at its address point, which may be one past the table's last.
    pub entry: usize,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Entry {
    VcallOffset {
        offset: i64,
    },
    VbaseOffset {
        offset: i64,
        base: String,
    },
    OffsetToTop {
        offset: i64,
    },
    /// It has no symbol if the target has no RTTI.
    TypeInfo {
        symbol: Option<String>,
    },
    Function {
        #[serde(flatten)]
        slot: Slot,
        symbol: String,
    },
    Thunk {
        #[serde(flatten)]
        slot: Slot,
        symbol: String,
        this: Change,
        result: Change,
    },
    Pure(Slot),
    Deleted(Slot),
    Unused(Slot),
}

#[derive(Serialize)]
pub(super) struct Slot {
    /// Counted from the address point.
    slot: usize,
    function: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<&'static str>,
}

/// An [`Adjustment`].
#[derive(Serialize)]
pub(super) struct Change {
    fixed: i64,
    from_vtable: Option<i64>,
}

#[derive(Serialize)]
pub(super) struct Vtt {
    pub symbol: String,
    pub entries: Vec<AddressPoint>,
}

#[derive(Serialize)]
pub(super) struct AddressPoint {
    pub symbol: String,
    pub entry: usize,
}

/// The index of the entry at a position in a group.
pub(super) fn index(model: &Model, position: Bytes) -> usize {
    (position.get() / entries(model, 1).get()) as usize
}

impl Group {
    pub fn new(abi: &mut Abi, model: &Model, entity: &Entity) -> Result<Self> {
        let group = abi.vtable_group(model, entity)?;
        let (mut all, mut address_point) = (Vec::new(), 0);
        for (position, &entry) in group.entries().iter().enumerate() {
            if let VTableEntry::TypeInfo(_) = entry {
                address_point = position + 1;
            }
            all.push(Entry::new(
                model,
                entry,
                position.saturating_sub(address_point),
            )?);
        }
        let mut tables = Vec::new();
        for table in group.tables() {
            for &(id, _) in abi.layout(model, table.class())?.virtual_bases() {
                let back = -abi.vbase_offset_offset(model, table.class(), id)?.get();
                let position = table.address_point() - Bytes::new(back as u64);
                if let Entry::VbaseOffset { base, .. } = &mut all[index(model, position)] {
                    *base = class_name(model, id);
                }
            }
            tables.push(Table {
                class: class_name(model, table.class()),
                offset: table.offset().get(),
                entry: index(model, table.address_point()),
            });
        }
        Ok(Self {
            symbol: mangle(model, entity)?,
            entry_size: entries(model, 1).get(),
            tables,
            entries: all,
        })
    }

    /// Each entry with its index, and the table whose address point comes right after it.
    pub fn rows(&self) -> impl Iterator<Item = (usize, &Entry, Option<&Table>)> {
        let mut tables = self.tables.iter().peekable();
        (self.entries.iter().enumerate())
            .map(move |(index, entry)| (index, entry, tables.next_if(|t| t.entry == index + 1)))
    }
}

impl Table {
    pub fn label(&self) -> String {
        format!("address point for {} at offset {}", self.class, self.offset)
    }
}

impl Entry {
    fn new(model: &Model, entry: VTableEntry, slot: usize) -> Result<Self> {
        let slot = |function: FunctionId, variant: Variant| Slot {
            slot,
            function: model.describe_function(function),
            variant: match (model[function].kind(), variant) {
                (FunctionKind::Destructor(_), Variant::Deleting) => Some("deleting"),
                (FunctionKind::Destructor(_), _) => Some("complete"),
                _ => None,
            },
        };
        Ok(match entry {
            VTableEntry::VCallOffset(offset) => Self::VcallOffset {
                offset: offset.get(),
            },
            VTableEntry::VBaseOffset(offset) => Self::VbaseOffset {
                offset: offset.get(),
                base: String::new(),
            },
            VTableEntry::OffsetToTop(offset) => Self::OffsetToTop {
                offset: offset.get(),
            },
            VTableEntry::TypeInfo(class) => Self::TypeInfo {
                symbol: (model.target().has_rtti())
                    .then(|| mangle(model, &Entity::TypeInfo(class.ty())))
                    .transpose()?,
            },
            VTableEntry::Function(function, variant) => Self::Function {
                slot: slot(function, variant),
                symbol: mangle(model, &Entity::Function(function, variant))?,
            },
            VTableEntry::Thunk(thunk) => Self::Thunk {
                slot: slot(thunk.function(), thunk.variant()),
                symbol: mangle(model, &Entity::Thunk(Box::new(thunk)))?,
                this: thunk.this().into(),
                result: thunk.result().into(),
            },
            VTableEntry::Pure(function, variant) => Self::Pure(slot(function, variant)),
            VTableEntry::Deleted(function, variant) => Self::Deleted(slot(function, variant)),
            VTableEntry::Unused(function, variant) => Self::Unused(slot(function, variant)),
        })
    }

    pub fn label(&self) -> String {
        match self {
            Self::VcallOffset { offset } => format!("vcall offset {offset}"),
            Self::VbaseOffset { offset, base } => format!("vbase offset {offset}, to {base}"),
            Self::OffsetToTop { offset } => format!("offset to top {offset}"),
            Self::TypeInfo { symbol: Some(_) } => "type_info".to_owned(),
            Self::TypeInfo { symbol: None } => "no type_info".to_owned(),
            Self::Function { slot, .. } => slot.label(""),
            Self::Thunk {
                slot, this, result, ..
            } => slot.label("thunk to ") + &this.label("this") + &result.label("result"),
            Self::Pure(slot) => slot.label("pure "),
            Self::Deleted(slot) => slot.label("deleted "),
            Self::Unused(slot) => slot.label("unused "),
        }
    }

    pub fn symbol(&self) -> Option<&str> {
        match self {
            Self::TypeInfo { symbol } => symbol.as_deref(),
            Self::Function { symbol, .. } | Self::Thunk { symbol, .. } => Some(symbol),
            _ => None,
        }
    }
}

impl Slot {
    fn label(&self, adjective: &str) -> String {
        let variant = self.variant.map(|variant| format!(" ({variant})"));
        let (slot, function) = (self.slot, &self.function);
        format!(
            "[{slot}] {adjective}{function}{}",
            variant.unwrap_or_default()
        )
    }
}

impl From<Adjustment> for Change {
    fn from(adjustment: Adjustment) -> Self {
        Self {
            fixed: adjustment.fixed().get(),
            from_vtable: adjustment.from_vtable().map(|position| position.get()),
        }
    }
}

impl Change {
    fn label(&self, pointer: &str) -> String {
        match (self.fixed, self.from_vtable) {
            (0, None) => String::new(),
            (0, Some(position)) => format!(", {pointer} by vtable[{position}]"),
            (fixed, None) => format!(", {pointer} by {fixed}"),
            (fixed, Some(position)) => format!(", {pointer} by {fixed} and vtable[{position}]"),
        }
    }
}

impl Vtt {
    pub fn new(abi: &mut Abi, model: &Model, class: ClassId) -> Result<Option<Self>> {
        let mut entries = Vec::new();
        for (group, position) in abi.vtt(model, class)?.iter() {
            let (symbol, entry) = (mangle(model, group)?, index(model, *position));
            entries.push(AddressPoint { symbol, entry });
        }
        let symbol = mangle(model, &Entity::Vtt(class))?;
        Ok((!entries.is_empty()).then_some(Self { symbol, entries }))
    }
}

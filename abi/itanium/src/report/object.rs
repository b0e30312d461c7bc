//! The parts of a complete object, in memory order, with the padding between them.
//!
//! A base is followed by its own parts. A virtual base comes last, unless it shares its virtual table
//! pointer with a class of which it is the primary base: then it is shown within that class.

use std::sync::Arc;

use cxxlift_abi::{Bits, Bytes, ClassId, Field, Model, Result, Unqualified};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::class_name;
use crate::size::POINTER;
use crate::{Abi, ClassLayout, Entity, PrimaryBase, class_error};

/// Repeated bases can make a class exponentially larger than its source.
const MAX_PARTS: usize = 1 << 18;

#[derive(Clone, Serialize)]
pub(super) struct Part {
    #[serde(flatten)]
    pub kind: Kind,
    /// How many bases and anonymous members enclose it.
    pub depth: usize,
    pub offset: u64,
    /// The bytes that it touches.
    pub size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bits: Option<BitRange>,
}

/// The extent of what does not fill whole bytes, counted from the lowest bit of its first.
#[derive(Clone, Copy, Serialize)]
pub(super) struct BitRange {
    pub start: u64,
    pub width: u64,
}

#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Kind {
    Base {
        name: String,
        is_virtual: bool,
        is_primary: bool,
    },
    AnonymousMember,
    VtablePointer {
        /// The index of its address point in the class's group.
        entry: usize,
    },
    Field {
        name: String,
        r#type: String,
    },
    Padding,
}

impl Part {
    fn bytes(kind: Kind, depth: usize, offset: Bytes, size: Bytes) -> Self {
        Self {
            kind,
            depth,
            offset: offset.get(),
            size: size.get(),
            bits: None,
        }
    }

    fn bits(kind: Kind, depth: usize, start: Bits, end: Bits) -> Self {
        let mut part = Self::bytes(kind, depth, start.floor(), end.ceil() - start.floor());
        part.bits = Some(BitRange {
            start: start.get() % 8,
            width: (end - start).get(),
        });
        part
    }

    /// Its first bit in the object, and the one after its last.
    pub fn extent(&self) -> (Bits, Bits) {
        let whole = BitRange {
            start: 0,
            width: self.size * 8,
        };
        let BitRange { start, width } = self.bits.unwrap_or(whole);
        let start = self.offset * 8 + start;
        (Bits::new(start), Bits::new(start + width))
    }

    /// Whether the parts that follow at a greater depth are within it.
    pub fn encloses(&self) -> bool {
        matches!(self.kind, Kind::Base { .. } | Kind::AnonymousMember)
    }

    pub fn bytes_of_padding(&self) -> u64 {
        match (&self.kind, self.bits) {
            (Kind::Padding, None) => self.size,
            _ => 0,
        }
    }

    /// Its offset, as `byte` or `byte:bit`.
    pub fn position(&self) -> String {
        let bit = self.bits.map(|bits| format!(":{}", bits.start));
        format!("{}{}", self.offset, bit.unwrap_or_default())
    }

    /// Its size, as `bytes` or `:bits`.
    pub fn length(&self) -> String {
        (self.bits).map_or(self.size.to_string(), |bits| format!(":{}", bits.width))
    }

    pub fn label(&self) -> String {
        match &self.kind {
            Kind::Base {
                name,
                is_virtual,
                is_primary,
            } => format!(
                "{}{}base {name}",
                if *is_primary { "primary " } else { "" },
                if *is_virtual { "virtual " } else { "" },
            ),
            Kind::AnonymousMember => "anonymous member".to_owned(),
            Kind::VtablePointer { .. } => "vtable pointer".to_owned(),
            Kind::Field { name, r#type } => format!("{name}: {type}"),
            Kind::Padding => "padding".to_owned(),
        }
    }
}

pub(super) fn parts(abi: &mut Abi, model: &Model, class: ClassId) -> Result<Vec<Part>> {
    let whole = abi.layout(model, class)?;
    let mut walk = Walk {
        abi,
        model,
        complete: class,
        whole: Arc::clone(&whole),
        placed: FxHashSet::default(),
        parts: Vec::new(),
    };
    let top = walk.contents(class, Bytes::ZERO, 0)?;
    walk.add(top)?;
    // A primary base that a class shows within itself must not come up before that class does.
    let mut shared = whole.virtual_bases().to_vec();
    shared.reverse();
    shared.sort_by_key(|&(_, offset)| offset);
    for (base, offset) in shared {
        if walk.placed.insert(base) {
            let base = walk.base(base, offset, 0, Role::Virtual)?;
            walk.add(vec![base])?;
        }
    }
    Ok(with_padding(walk.parts, whole.size()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    Primary,
    Virtual,
    PrimaryVirtual,
}

/// A part, and the class whose contents it encloses.
type Item = (Part, Option<ClassId>);

struct Walk<'a> {
    abi: &'a mut Abi,
    model: &'a Model,
    complete: ClassId,
    whole: Arc<ClassLayout>,
    /// The virtual bases that have been shown.
    placed: FxHashSet<ClassId>,
    parts: Vec<Part>,
}

impl Walk<'_> {
    fn add(&mut self, mut pending: Vec<Item>) -> Result<()> {
        pending.reverse();
        while let Some((part, class)) = pending.pop() {
            if let Some(class) = class {
                let contents = self.contents(class, Bytes::new(part.offset), part.depth + 1)?;
                pending.extend(contents.into_iter().rev());
            }
            self.parts.push(part);
            if self.parts.len() > MAX_PARTS {
                let what = format!("has more than {MAX_PARTS} parts to report");
                return Err(class_error(self.model, self.complete, &what));
            }
        }
        Ok(())
    }

    /// What lies directly in the non-virtual part of the `class` at `offset`.
    fn contents(&mut self, class: ClassId, offset: Bytes, depth: usize) -> Result<Vec<Item>> {
        let (model, layout) = (self.model, self.abi.layout(self.model, class)?);
        let mut items = Vec::new();
        match layout.primary_base() {
            Some(PrimaryBase::NonVirtual(base)) => {
                items.push(self.base(base, offset, depth, Role::Primary)?);
            }
            Some(PrimaryBase::Virtual(base))
                if self.whole.virtual_base_offset(base) == Some(offset)
                    && self.placed.insert(base) =>
            {
                items.push(self.base(base, offset, depth, Role::PrimaryVirtual)?);
            }
            _ if layout.is_dynamic() => items.push((self.vtable_pointer(offset, depth)?, None)),
            _ => {}
        }
        let definition = model.definition(class)?;
        for base in definition.bases().iter().map(|base| base.class()) {
            if let Some(within) = layout.base_offset(base)
                && layout.primary_base() != Some(PrimaryBase::NonVirtual(base))
            {
                items.push(self.base(base, offset + within, depth, Role::Plain)?);
            }
        }
        for (index, field) in definition.used_fields().iter().enumerate() {
            let start = offset.bits() + layout.field_offset(index).unwrap_or_default();
            if !field.is_padding() {
                items.push(self.field(field, start, depth)?);
            }
        }
        items.sort_by_key(|(part, _)| (part.extent().0, part.size > 0));
        Ok(items)
    }

    fn base(&mut self, class: ClassId, offset: Bytes, depth: usize, role: Role) -> Result<Item> {
        let layout = self.abi.layout(self.model, class)?;
        let kind = Kind::Base {
            name: class_name(self.model, class),
            is_virtual: matches!(role, Role::Virtual | Role::PrimaryVirtual),
            is_primary: matches!(role, Role::Primary | Role::PrimaryVirtual),
        };
        let size = (!layout.is_empty()).then(|| layout.nvsize());
        let part = Part::bytes(kind, depth, offset, size.unwrap_or_default());
        Ok((part, Some(class)))
    }

    fn vtable_pointer(&mut self, offset: Bytes, depth: usize) -> Result<Part> {
        let group = (self.abi).vtable_group(self.model, &Entity::VTable(self.complete))?;
        let entry = super::tables::index(self.model, group.address_point(offset));
        let kind = Kind::VtablePointer { entry };
        Ok(Part::bytes(kind, depth, offset, POINTER))
    }

    fn field(&mut self, field: &Field, start: Bits, depth: usize) -> Result<Item> {
        let model = self.model;
        let mut size = self.abi.size_of(model, field.ty())?;
        let kind = Kind::Field {
            name: field.name().to_owned(),
            r#type: model.describe_type(field.ty()),
        };
        if let Some(width) = field.width() {
            let end = start + width.min(size.bits());
            return Ok((Part::bits(kind, depth, start, end), None));
        }
        if let Some(class) = model.as_class(field.ty()) {
            let layout = self.abi.layout(model, class)?;
            let is_unnamed = *model[class].name().unqualified() == Unqualified::UnnamedType;
            if field.name().is_empty() && is_unnamed && !layout.is_dynamic() {
                let part = Part::bytes(Kind::AnonymousMember, depth, start.floor(), size);
                return Ok((part, Some(class)));
            }
            if field.no_unique_address() {
                let used = (!layout.is_empty()).then(|| layout.overlapping_size());
                size = used.unwrap_or_default();
            }
        }
        Ok((Part::bytes(kind, depth, start.floor(), size), None))
    }
}

/// Puts each gap before the first part that lies after it.
fn with_padding(parts: Vec<Part>, size: Bytes) -> Vec<Part> {
    let leaves = parts.iter().filter(|part| !part.encloses());
    let mut extents: Vec<(Bits, Bits)> = leaves.map(Part::extent).collect();
    extents.retain(|(start, end)| start < end);
    extents.sort_unstable();
    let (mut gaps, mut covered) = (Vec::new(), Bits::ZERO);
    for (start, end) in extents.into_iter().chain([(size.bits(), size.bits())]) {
        // The odd bits at either end of a gap are shown apart from its whole bytes.
        let first = covered.ceil().bits().min(start);
        let last = start.floor().bits().max(first);
        gaps.extend([(covered, first), (first, last), (last, start)]);
        covered = covered.max(end);
    }
    let mut gaps = gaps
        .into_iter()
        .filter(|(start, end)| start < end)
        .peekable();
    let padding = |depth: usize, (start, end): (Bits, Bits)| match (end - start).floor() {
        Bytes::ZERO => Part::bits(Kind::Padding, depth, start, end),
        size => Part::bytes(Kind::Padding, depth, start.floor(), size),
    };
    let mut all = Vec::with_capacity(parts.len());
    for part in parts {
        while let Some(gap) = gaps.next_if(|&(_, end)| end <= part.extent().0) {
            all.push(padding(part.depth, gap));
        }
        all.push(part);
    }
    all.extend(gaps.map(|gap| padding(0, gap)));
    all
}

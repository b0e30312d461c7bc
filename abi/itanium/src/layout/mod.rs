//! Class layout (sections 2.2 and 2.4).
//!
//! Where the specification is silent the answer is the one that g++ and Clang share, and where they
//! differ it is the target's, by the rules in `dialect/layout.rs`.

mod allocate;
mod bit_field;
mod empty;
mod microsoft;
mod packing;
mod pod;
mod primary;
mod survey;

use std::sync::Arc;

use cxxlift_abi::{Align, Bits, Bytes, ClassId, Error, Model, Result};
use rustc_hash::FxHashMap;

use crate::size::innermost_value;
use crate::{Abi, class_error};

/// How deep bases and members may nest. It bounds every recursion over a class's parts.
const MAX_NESTING: usize = 4096;

/// The layouts computed so far. With a class, it holds all its bases and members.
pub(crate) type Layouts = FxHashMap<ClassId, Arc<ClassLayout>>;

/// Where the parts of a class are.
#[derive(Debug, Default)]
pub struct ClassLayout {
    size: Bytes,
    align: Align,
    dsize: Bytes,
    nvsize: Bytes,
    nvalign: Align,
    /// How many bytes are allocated to a `[[no_unique_address]]` member of it.
    overlapping_size: Bytes,
    /// Where the values of its bit-fields end, with those of its bases and overlapping members. For
    /// one version of g++ that can be after the bytes that it allocates.
    bit_fields_end: Bytes,
    is_empty: bool,
    is_nearly_empty: bool,
    is_dynamic: bool,
    primary_base: Option<PrimaryBase>,
    field_offsets: Vec<Bits>,
    base_offsets: FxHashMap<ClassId, Bytes>,
    virtual_bases: Vec<(ClassId, Bytes)>,
    virtual_base_offsets: FxHashMap<ClassId, Bytes>,
    /// The virtual bases in inheritance graph order.
    pub(crate) graph_order: Vec<ClassId>,
    pub(crate) is_zero_filled: bool,
    /// Whether it is `packed` for the classes that hold it.
    is_packed: bool,
    /// The nvsize that it has if it is not taken for a POD, which for an empty class may be zero.
    unpadded_nvsize: Bytes,
    /// Whether an attribute has had a say in its alignment, and in its nvalign.
    has_stated_align: bool,
    has_stated_nvalign: bool,
    /// Whether a non-virtual base or a member of an empty class has a place of its own.
    has_displaced_empty: bool,
    /// The virtual bases that lie within its nvsize, because they are primary there.
    guests: Vec<(ClassId, Bytes)>,
    /// The non-virtual bases and the members that are, or contain, an empty class.
    empty_holders: Vec<empty::Part>,
    /// The size of the largest empty class within, or zero if there is none.
    largest_empty: Bytes,
    nesting: usize,
}

/// The base with which a class shares its virtual table pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrimaryBase {
    /// A direct non-virtual base.
    NonVirtual(ClassId),
    /// A nearly empty virtual base. In a more derived class it may lie elsewhere.
    Virtual(ClassId),
}

impl PrimaryBase {
    /// The base class.
    pub fn class(self) -> ClassId {
        let (Self::NonVirtual(class) | Self::Virtual(class)) = self;
        class
    }
}

impl ClassLayout {
    /// `sizeof`.
    pub fn size(&self) -> Bytes {
        self.size
    }

    /// `alignof`.
    pub fn align(&self) -> Align {
        self.align
    }

    /// The size without the tail padding that other objects may reuse.
    pub fn dsize(&self) -> Bytes {
        self.dsize
    }

    /// The size without virtual bases.
    pub fn nvsize(&self) -> Bytes {
        self.nvsize
    }

    /// The alignment without virtual bases.
    pub fn nvalign(&self) -> Align {
        self.nvalign
    }

    /// How many bytes hold the value of a `[[no_unique_address]]` member of this class, unless the
    /// class is empty. Those after them may belong to another object. By the specification it is the
    /// greater of dsize and nvsize.
    pub fn overlapping_size(&self) -> Bytes {
        self.overlapping_size.max(self.bit_fields_end)
    }

    /// Whether it holds no data, and so takes no room as a base.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Whether it has a virtual table pointer.
    pub fn is_dynamic(&self) -> bool {
        self.is_dynamic
    }

    /// The base with which it shares its virtual table pointer.
    pub fn primary_base(&self) -> Option<PrimaryBase> {
        self.primary_base
    }

    /// The offset of the field at that position.
    pub fn field_offset(&self, index: usize) -> Option<Bits> {
        self.field_offsets.get(index).copied()
    }

    /// The offset of a direct non-virtual base.
    pub fn base_offset(&self, base: ClassId) -> Option<Bytes> {
        self.base_offsets.get(&base).copied()
    }

    /// Every virtual base, direct or not, in order of construction, with its offset in a complete
    /// object.
    pub fn virtual_bases(&self) -> &[(ClassId, Bytes)] {
        &self.virtual_bases
    }

    /// The offset of a virtual base in a complete object.
    pub fn virtual_base_offset(&self, base: ClassId) -> Option<Bytes> {
        self.virtual_base_offsets.get(&base).copied()
    }

    pub(crate) fn has_virtual_bases(&self) -> bool {
        !self.virtual_bases.is_empty()
    }
}

impl Abi {
    /// The layout of a complete class.
    pub fn layout(&mut self, model: &Model, class: ClassId) -> Result<Arc<ClassLayout>> {
        self.layout_ref(model, class).cloned()
    }

    pub(crate) fn layout_ref(&mut self, model: &Model, id: ClassId) -> Result<&Arc<ClassLayout>> {
        model.check(id)?;
        if !self.layouts.contains_key(&id) {
            self.lay_out_with_components(model, id)?;
        }
        Ok(&self.layouts[&id])
    }

    fn lay_out_with_components(&mut self, model: &Model, outermost: ClassId) -> Result<()> {
        let too_deep = || -> Error {
            let what = format!("nests bases and members more than {MAX_NESTING} deep");
            class_error(model, outermost, &what)
        };
        let mut path = vec![(outermost, components(model, outermost)?)];
        while let Some((class, remaining)) = path.last_mut() {
            let class = *class;
            if let Some(next) = remaining.find(|part| !self.layouts.contains_key(part)) {
                if path.len() > MAX_NESTING {
                    return Err(too_deep());
                }
                path.push((next, components(model, next)?));
                continue;
            }
            path.pop();
            let mut layout = allocate::lay_out(self, model, class)?;
            let nestings = components(model, class)?.map(|part| self.layouts[&part].nesting + 1);
            layout.nesting = nestings.max().unwrap_or(0);
            if layout.nesting > MAX_NESTING {
                return Err(too_deep());
            }
            self.layouts.insert(class, Arc::new(layout));
        }
        Ok(())
    }
}

/// The classes of a class's direct bases and members.
fn components(model: &Model, class: ClassId) -> Result<impl Iterator<Item = ClassId>> {
    let definition = model.definition(class)?;
    let fields = definition.fields().iter();
    let members = fields.filter_map(|field| model.as_class(innermost_value(model, field.ty())));
    let bases = definition.bases().iter().map(|base| base.class());
    Ok(bases.chain(members))
}

//! A small object as the scalars and bit-fields that it is made of.

use cxxlift_abi::{
    Align, Bits, Bytes, ClassDefinition, ClassId, ClassKey, Field, Model, Result, Type, TypeId,
};

use crate::size::{POINTER, flatten, scalar};
use crate::{Abi, Lane, Scalar, deeper};

/// The size of the largest object that travels in registers, a complex `long double` aside.
pub(super) const LARGEST_IN_REGISTERS: Bytes = Bytes::new(16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Leaf {
    pub(super) offset: Bytes,
    pub(super) size: Bytes,
    pub(super) kind: LeafKind,
    /// The object goes in memory unless the leaf's offset is a multiple of this.
    pub(super) align: Align,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LeafKind {
    Scalar(Scalar),
    BitField,
    /// An unnamed bit-field, or an array of no integers. It holds no value, but g++ classifies it
    /// as an integer.
    Padding,
    /// What sends the whole object to memory: a flexible array, or a vector of one float.
    Memory,
}

impl Leaf {
    fn scalar(scalar: Scalar) -> Self {
        Self::whole(scalar.size(), LeafKind::Scalar(scalar))
    }

    fn whole(size: Bytes, kind: LeafKind) -> Self {
        Self {
            offset: Bytes::ZERO,
            size,
            kind,
            align: Align::new(size.get()).unwrap_or_default(),
        }
    }

    fn moved(mut self, distance: Bytes) -> Self {
        self.offset += distance;
        self
    }

    pub(super) fn end(&self) -> Bytes {
        self.offset + self.size
    }
}

impl Abi {
    /// The distinct leaves of a type no larger than [`LARGEST_IN_REGISTERS`].
    pub(super) fn leaves(&mut self, model: &Model, ty: TypeId) -> Result<Vec<Leaf>> {
        if let Some(scalar) = scalar(model, ty) {
            return Ok(vec![Leaf::scalar(scalar)]);
        }
        let size = self.size_of(model, ty)?;
        match model[model.unqualified(ty)] {
            Type::Array(_, None) => Ok(vec![Leaf::whole(size, LeafKind::Memory)]),
            Type::Array(..) if size == Bytes::ZERO => {
                let element = scalar(model, flatten(model, ty).0);
                let padding = Leaf::whole(size, LeafKind::Padding);
                Ok(Vec::from_iter(
                    element.is_some_and(Scalar::is_integer).then_some(padding),
                ))
            }
            Type::Atomic(inner) => deeper(|| self.leaves(model, inner)),
            Type::Class(class) => deeper(|| self.class_leaves(model, class)),
            Type::Complex(part) => self.repeated_leaves(model, part, 2),
            Type::Vector(lane, _) => Ok(vec![vector_leaf(scalar(model, lane), size)]),
            Type::MemberPointer(..) => {
                let word = Leaf::scalar(Scalar::I64);
                Ok(vec![word, word.moved(POINTER)])
            }
            _ => {
                let (element, count) = flatten(model, ty);
                self.repeated_leaves(model, element, count)
            }
        }
    }

    fn repeated_leaves(&mut self, model: &Model, element: TypeId, count: u64) -> Result<Vec<Leaf>> {
        let (first, stride) = (self.leaves(model, element)?, self.size_of(model, element)?);
        let mut leaves = first.clone();
        for index in 1..count {
            // g++ checks the alignment of the first element alone.
            leaves.extend(first.iter().map(|leaf| Leaf {
                align: Align::ONE,
                ..leaf.moved(Bytes::new(stride.get() * index))
            }));
        }
        Ok(leaves)
    }

    fn class_leaves(&mut self, model: &Model, class: ClassId) -> Result<Vec<Leaf>> {
        if let Some(known) = self.calls.leaves.get(&class) {
            return Ok(known.clone());
        }
        let (definition, layout) = (model.definition(class)?, self.layout(model, class)?);
        let mut leaves = Vec::new();
        let mut add = |inner: Vec<Leaf>, offset: Bytes| {
            for leaf in inner.into_iter().map(|leaf| leaf.moved(offset)) {
                if !leaves.contains(&leaf) {
                    leaves.push(leaf);
                }
            }
        };
        for base in definition.bases() {
            let offset = layout.base_offset(base.class()).unwrap_or_default();
            add(deeper(|| self.class_leaves(model, base.class()))?, offset);
        }
        for (index, field) in definition.fields().iter().enumerate() {
            let offset = layout.field_offset(index).unwrap_or_default();
            let inner = match field.width() {
                None => self.leaves(model, field.ty())?,
                Some(_) if model[class].key() == ClassKey::Union => vec![union_bit_field(field)],
                Some(Bits::ZERO) => continue,
                Some(_) => vec![struct_bit_field(definition, field, offset)],
            };
            add(inner, offset.floor());
        }
        self.calls.leaves.insert(class, leaves.clone());
        Ok(leaves)
    }

    /// Whether a type holds no value at all, however large it is. Such an argument takes no room on
    /// the stack.
    pub(super) fn is_all_padding(&mut self, model: &Model, ty: TypeId) -> Result<bool> {
        let (element, count) = flatten(model, ty);
        let Some(class) = model.as_class(element).filter(|_| count > 0) else {
            return Ok(count == 0);
        };
        if let Some(&known) = self.calls.all_padding.get(&class) {
            return Ok(known);
        }
        let definition = model.definition(class)?;
        let bases = definition.bases().iter();
        let fields = (definition.fields().iter()).filter(|field| !field.is_padding());
        let parts = (bases.map(|base| base.class().ty())).chain(fields.map(|field| field.ty()));
        let mut all = true;
        for part in parts {
            all = all && deeper(|| self.is_all_padding(model, part))?;
        }
        self.calls.all_padding.insert(class, all);
        Ok(all)
    }
}

fn bit_field(field: &Field, size: Bytes, align: Option<Align>) -> Leaf {
    let kind = if field.is_padding() {
        LeafKind::Padding
    } else {
        LeafKind::BitField
    };
    Leaf {
        align: align.unwrap_or_default(),
        ..Leaf::whole(size, kind)
    }
}

/// In a union, g++ takes a bit-field for the smallest integer that holds it, even one of no bits.
fn union_bit_field(field: &Field) -> Leaf {
    let size = field.width().unwrap_or_default().ceil().max(Bytes::new(1));
    bit_field(field, size, Align::new(size.get().next_power_of_two()))
}

/// In a struct, it does so only if the bit-field is exactly an aligned integer.
fn struct_bit_field(class: &ClassDefinition, field: &Field, offset: Bits) -> Leaf {
    let width = field.width().unwrap_or_default();
    let size = (offset + width).ceil() - offset.floor();
    let is_integer = size.bits() == width
        && offset.get().is_multiple_of(width.get())
        && !(class.is_packed() || field.is_packed());
    bit_field(field, size, Align::new(size.get()).filter(|_| is_integer))
}

/// A vector that is not a [`Scalar`], as the scalar that g++ would pass in the same way.
fn vector_leaf(lane: Option<Scalar>, size: Bytes) -> Leaf {
    let is_float = lane.is_some_and(Scalar::is_float);
    let stand_in = match size.get() {
        _ if is_float && lane.map(Scalar::size) == Some(size) => None,
        16 => Some(Scalar::Vector(Lane::I64)),
        8 => Some(Scalar::F64),
        _ if is_float => Some(Scalar::F32),
        _ => Scalar::integer(size),
    };
    stand_in.map_or(Leaf::whole(size, LeafKind::Memory), Leaf::scalar)
}

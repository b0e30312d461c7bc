//! A small object as the scalars and bit-fields that hold its value.

use cxxlift_abi::{Bytes, ClassId, Model, Result, Type, TypeId};

use crate::size::{POINTER, flatten, scalar};
use crate::{Abi, Lane, Scalar, deeper};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Leaf {
    pub(super) offset: Bytes,
    pub(super) size: Bytes,
    /// What it is, unless it is a bit-field or a vector that nothing stands in for.
    pub(super) scalar: Option<Scalar>,
}

impl Leaf {
    fn scalar(scalar: Scalar) -> Self {
        Self::whole(scalar.size(), Some(scalar))
    }

    fn whole(size: Bytes, scalar: Option<Scalar>) -> Self {
        Self {
            offset: Bytes::ZERO,
            size,
            scalar,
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
    /// The distinct leaves of a type that travels in registers.
    pub(super) fn leaves(&mut self, model: &Model, ty: TypeId) -> Result<Vec<Leaf>> {
        if let Some(scalar) = scalar(model, ty) {
            return Ok(vec![Leaf::scalar(scalar)]);
        }
        let size = self.size_of(model, ty)?;
        match model[model.unqualified(ty)] {
            _ if size == Bytes::ZERO => Ok(Vec::new()),
            Type::Atomic(inner) => deeper(|| self.leaves(model, inner)),
            Type::Class(class) => deeper(|| self.class_leaves(model, class)),
            Type::Complex(part) => self.repeated_leaves(model, part, 2),
            Type::Vector(lane, _) => {
                Ok(vec![Leaf::whole(size, stand_in(scalar(model, lane), size))])
            }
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
            let distance = Bytes::new(stride.get() * index);
            leaves.extend(first.iter().map(|leaf| leaf.moved(distance)));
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
                Some(_) if field.is_padding() => continue,
                Some(width) => vec![Leaf::whole((offset + width).ceil() - offset.floor(), None)],
            };
            add(inner, offset.floor());
        }
        self.calls.leaves.insert(class, leaves.clone());
        Ok(leaves)
    }

    /// Whether a type holds no value at all, however large it is.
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

/// The scalar that travels as a vector does. A vector of one float has none.
pub(super) fn stand_in(lane: Option<Scalar>, size: Bytes) -> Option<Scalar> {
    let is_float = lane.is_some_and(Scalar::is_float);
    match size.get() {
        _ if is_float && lane.map(Scalar::size) == Some(size) => None,
        16 => Some(Scalar::Vector(Lane::I64)),
        8 => Some(Scalar::F64),
        _ if is_float => Some(Scalar::F32),
        _ => Scalar::integer(size),
    }
}

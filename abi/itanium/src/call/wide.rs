//! Which types travel in a whole `%ymm` or `%zmm` register (the psABI's section 3.2.3).
//!
//! The psABI asks for one eightbyte of class SSE, and then only SSEUP. So the object has a vector of its own
//! size at its start, and whatever else it holds lies within the first eightbyte or is a vector there too.

use cxxlift_abi::{Bytes, ClassId, ClassKey, Model, Result, Type, TypeId};

use super::eightbytes::{Class, NOTHING};
use crate::dialect::calls::{LONG_ARRAYS_ARE_UNSEEN, WIDE_VECTORS_STAND_ALONE};
use crate::size::scalar;
use crate::{Abi, Scalar, deeper};

const NARROW: Bytes = Bytes::new(16);

/// The size of the largest wide vector at the start of something, or 0. It is `None` if some other part
/// rules a register out.
pub(super) type Reach = Option<Bytes>;

impl Abi {
    /// The wide scalar in which a type travels, if any, where the `widest` register has this size.
    pub(super) fn wide_in(
        &mut self,
        model: &Model,
        ty: TypeId,
        widest: Bytes,
    ) -> Result<Option<Scalar>> {
        if widest == NARROW {
            return Ok(None);
        }
        let size = self.size_of(model, ty)?;
        Ok(match Scalar::wide(size).filter(|_| size <= widest) {
            Some(wide) if self.reach(model, ty, Bytes::ZERO)? == Some(size) => Some(wide),
            _ => None,
        })
    }

    fn reach(&mut self, model: &Model, ty: TypeId, offset: Bytes) -> Result<Reach> {
        let size = self.size_of(model, ty)?;
        if size <= NARROW {
            return Ok(match self.eightbytes(model, ty, offset)? {
                NOTHING => Some(Bytes::ZERO),
                [Class::Sse, Class::None | Class::SseUp] if offset.get() < 8 => Some(Bytes::ZERO),
                _ => None,
            });
        }
        Ok(match model[model.unqualified(ty)] {
            _ if offset > Bytes::ZERO => None,
            Type::Vector(lane, _) => {
                let lane = scalar(model, lane).filter(|lane| lane.size() < NARROW);
                lane.map(|_| size)
            }
            Type::Array(element, Some(1)) => deeper(|| self.reach(model, element, offset))?,
            Type::Array(..) if LONG_ARRAYS_ARE_UNSEEN.holds(model.target()) => Some(Bytes::ZERO),
            Type::Class(class) => deeper(|| self.class_reach(model, class, size))?,
            _ => None,
        })
    }

    fn class_reach(&mut self, model: &Model, class: ClassId, size: Bytes) -> Result<Reach> {
        if let Some(&known) = self.calls.reaches.get(&class) {
            return Ok(known);
        }
        let (definition, layout) = (model.definition(class)?, self.layout(model, class)?);
        let bases = definition.bases().iter().map(|base| base.class());
        let bases = bases.map(|base| (base.ty(), layout.base_offset(base).unwrap_or_default()));
        let fields = (definition.fields().iter().enumerate()).filter(|(_, it)| !it.is_padding());
        let fields = fields.map(|(index, field)| {
            (
                field.ty(),
                layout.field_offset(index).unwrap_or_default().floor(),
            )
        });
        let must_be_whole =
            WIDE_VECTORS_STAND_ALONE.holds(model.target()) && model[class].key() != ClassKey::Union;
        let mut reach = (!self.is_passed_by_address(model, class)?).then_some(Bytes::ZERO);
        for (part, offset) in bases.chain(fields) {
            let is_flexible = matches!(model[part], Type::Array(_, None));
            if reach.is_none() || is_flexible || must_be_whole && self.size_of(model, part)? != size
            {
                reach = None;
                break;
            }
            reach = self
                .reach(model, part, offset)?
                .and_then(|own| reach.max(Some(own)));
        }
        self.calls.reaches.insert(class, reach);
        Ok(reach)
    }
}

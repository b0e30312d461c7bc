//! Swizzles, which name lanes of one of Clang's `ext_vector_type` vectors.
//!
//! ```text
//! v.x              v[0]
//! v.zx             shuffle(v, 2, 0)
//! v.zx += w        t = shuffle(v, 2, 0); t += w; v[2] = t[0]; v[0] = t[1]
//! ```
//!
//! Several lanes are no object, so they can only be read and assigned.

use cxxlift_abi::Result;
use cxxlift_clang_bridge::{Expr, ExprKind};
use cxxlift_lowering::{Place, Value};

use super::expression::{Goal, Outcome};
use super::{Translator, unsupported};

impl<'a> Translator<'_, '_, 'a> {
    /// Evaluates the vector of a swizzle, or of a chain of them, and gives the lanes that are named.
    pub(super) fn swizzled(&mut self, expr: Expr<'a>) -> Result<Option<(Place, Vec<u32>)>> {
        let ExprKind::Swizzle { vector, lanes } = expr.resolve(self.unit).1 else {
            return Ok(None);
        };
        let (object, inner) = match self.swizzled(vector)? {
            Some(inner) => inner,
            None if vector.ty().pointee().is_some() => {
                return Ok(Some((self.pointee(vector)?, lanes.to_vec())));
            }
            None => return Ok(Some((self.place(vector)?, lanes.to_vec()))),
        };
        let lanes: Option<_> = lanes
            .iter()
            .map(|&at| inner.get(at as usize).copied())
            .collect();
        Ok(Some((
            object,
            lanes.ok_or_else(|| unsupported("this swizzle"))?,
        )))
    }

    pub(super) fn swizzle(&mut self, expr: Expr<'a>, goal: Goal) -> Result<Outcome> {
        match (self.swizzled(expr)?, goal) {
            (Some((vector, lanes)), _) if lanes.len() == 1 => {
                self.lane_at(vector, lanes[0]).map(Into::into)
            }
            (Some(_), Goal::Place) if expr.is_glvalue() => {
                Err(unsupported("this use of several lanes as one object"))
            }
            (Some((vector, lanes)), _) => self.read_lanes(expr, vector, &lanes).map(Into::into),
            (None, _) => Err(unsupported("this swizzle")),
        }
    }

    fn lane_at(&mut self, vector: Place, index: u32) -> Result<Place> {
        let index = self.size_value(index.into())?;
        self.builder.element(vector, index)
    }

    fn read_lanes(&mut self, swizzle: Expr<'a>, vector: Place, lanes: &[u32]) -> Result<Value> {
        let (ty, vector) = (self.ty(swizzle.ty())?, self.builder.load(vector)?);
        self.builder.shuffle(ty, [vector; 2], lanes)
    }

    /// Has `change` work on a copy of the lanes that `target` names, and stores them back. Gives the copy
    /// and what `change` gave, or nothing if `target` is no swizzle of several lanes.
    pub(super) fn change_lanes<T>(
        &mut self,
        target: Expr<'a>,
        change: impl FnOnce(&mut Self, Place) -> Result<T>,
    ) -> Result<Option<(Place, T)>> {
        let ExprKind::Swizzle { lanes, .. } = target.resolve(self.unit).1 else {
            return Ok(None);
        };
        let several = (lanes.len() > 1)
            .then(|| self.swizzled(target))
            .transpose()?;
        let Some((vector, lanes)) = several.flatten() else {
            return Ok(None);
        };
        let old = self.read_lanes(target, vector, &lanes)?;
        let copy = self.builder.local(old.ty())?;
        self.builder.store(copy, old)?;
        let outcome = change(self, copy)?;
        let new = self.builder.load(copy)?;
        for (at, index) in (0..).zip(lanes) {
            let (lane, value) = (self.lane_at(vector, index)?, self.builder.part(new, at)?);
            self.builder.store(lane, value)?;
        }
        Ok(Some((copy, outcome)))
    }
}

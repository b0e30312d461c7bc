//! Structs and unions as values, and compound literals. C has no constructors, so Sema reads and
//! assigns a struct as it does a number.
//!
//! ```text
//! a = b;               copy b to a
//! a = f();             local t; call f into t; copy t to a
//! &(T){ ... }          local t, for the whole function; initialise t
//! (union U) x          local u; clear u; store x at its start
//! ```

use cxxlift_abi::Result;
use cxxlift_clang_bridge::{CastKind, Expr, ExprKind};
use cxxlift_lowering::Place;

use crate::body::Translator;
use crate::body::expression::{Goal, Outcome};

impl<'a> Translator<'_, '_, 'a> {
    /// The lvalue whose bytes a prvalue is a copy of, if any copy of them will do.
    pub(in crate::body) fn copied_object(&self, prvalue: Expr<'a>) -> Option<Expr<'a>> {
        match prvalue.kind(self.unit) {
            ExprKind::Cast(CastKind::Load, object, _)
                if object.ty().as_class().is_some()
                    && !object.ty().is_volatile()
                    && !matches!(object.kind(self.unit), ExprKind::CompoundLiteral(_)) =>
            {
                Some(object)
            }
            _ => None,
        }
    }

    /// Reads an lvalue that is a struct or a union.
    pub(in crate::body) fn load_record(
        &mut self,
        expr: Expr<'a>,
        object: Expr<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        // Nothing can have the address of a literal that is only read.
        if let ExprKind::CompoundLiteral(list) = object.kind(self.unit) {
            return self.in_object(expr, goal, |this, copy| this.initialise_literal(copy, list));
        }
        self.complete_type(object.ty())?;
        if matches!(goal, Goal::Effects) && !object.ty().is_volatile() {
            return self.discard(object).map(|()| Outcome::Done);
        }
        let source = self.place(object)?;
        self.in_object(expr, goal, |this, copy| this.copy_record(copy, source))
    }

    /// `left = right`. Its value is a copy, which later changes of either side do not reach.
    pub(in crate::body) fn assign_record(
        &mut self,
        left: Expr<'a>,
        right: Expr<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        self.complete_type(left.ty())?;
        let source = match self.copied_object(right) {
            Some(object) if matches!(goal, Goal::Effects) => self.place(object)?,
            _ => self.temporary(right, self.builder.scope())?.0,
        };
        let target = self.accessed_place(left)?;
        self.copy_record(target, source).map(|()| source.into())
    }

    pub(in crate::body) fn copy_record(&mut self, target: Place, source: Place) -> Result<()> {
        let model = self.builder.model();
        let class = model.as_class(target.ty());
        if class.is_some() && class == model.as_class(source.ty()) {
            return self.builder.copy(target, source);
        }
        let value = self.builder.load(source)?;
        let value = self.as_compatible(value, target.ty())?;
        self.builder.store(target, value)
    }

    /// The object of a compound literal. C ends its life with its block, but programs that gcc and
    /// Clang compile get away with using it after an `if` or a statement expression.
    pub(in crate::body) fn compound_literal(
        &mut self,
        expr: Expr<'a>,
        list: Expr<'a>,
    ) -> Result<Place> {
        let (ty, align) = (
            self.complete_type(expr.ty())?,
            self.required_align(expr.ty()),
        );
        let object = (self.builder).local_in(self.jumps.function_scope, ty, align)?;
        self.initialise_literal(object, list).map(|()| object)
    }

    fn initialise_literal(&mut self, object: Place, list: Expr<'a>) -> Result<()> {
        if let Some(value) = self.constant_table(object, list) {
            return self
                .evaluated(list, value, Goal::Initialise(object))
                .map(drop);
        }
        self.initialise(object, list)
    }

    /// `(union U) member`.
    pub(in crate::body) fn cast_to_union(&mut self, union: Place, member: Expr<'a>) -> Result<()> {
        self.builder.zero_initialise(union)?;
        let ty = self.complete_type(member.ty())?;
        let start = self.builder.retype(union, ty)?;
        self.initialise(start, member)
    }
}

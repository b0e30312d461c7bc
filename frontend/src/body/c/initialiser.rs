//! What C adds to a list of initialisers.
//!
//! ```text
//! struct { char c; long n; } s = {1};      clear s, with its padding; s.c = 1
//! int a[4] = {[0 ... 3] = f()};            a[0] = f(); a[1] = a[0]; ...
//! ```

use cxxlift_abi::{Bytes, ClassId, ClassKey, Result, Type};
use cxxlift_clang_bridge::{Expr, ExprKind, InitList};
use cxxlift_lowering::Place;
use rustc_hash::FxHashMap;

use crate::body::Translator;

impl<'a> Translator<'_, '_, 'a> {
    pub(in crate::body) fn c_init_list(
        &mut self,
        object: Place,
        list: &InitList<'a>,
    ) -> Result<()> {
        // Programs compare and hash whole structs, and gcc and Clang both clear the padding.
        let is_cleared = !self.context.is_overriding
            && match *self.shape(object.ty()) {
                Type::Class(class) => self.has_padding(class)?,
                Type::Array(..) => list.items.iter().any(|&item| self.is_zero(item)),
                _ => false,
            };
        if is_cleared {
            self.builder.zero_initialise(object)?;
        }
        if list.repeats_effects && self.context.repeated.is_none() {
            return self.with(
                |context| &mut context.repeated,
                Some(FxHashMap::default()),
                |this| this.init_list(object, list, is_cleared),
            );
        }
        self.init_list(object, list, is_cleared)
    }

    pub(in crate::body) fn is_zero(&self, item: Expr<'a>) -> bool {
        matches!(item.kind(self.unit), ExprKind::Zero)
    }

    /// Whether a class may have bytes that are in no member, or in a union not in every member.
    fn has_padding(&mut self, class: ClassId) -> Result<bool> {
        let (abi, model) = self.builder.module().abi();
        let mut filled = Bytes::ZERO;
        for field in model.definition(class)?.fields() {
            if field.width().is_some() {
                return Ok(true);
            }
            filled += abi.size_of(model, field.ty())?;
        }
        Ok(model[class].key() == ClassKey::Union || filled != abi.size_of(model, class.ty())?)
    }

    /// Initialises a member or an element by an item of a list.
    pub(in crate::body) fn initialise_item(&mut self, part: Place, item: Expr<'a>) -> Result<()> {
        if !self.is_c || matches!(item.kind(self.unit), ExprKind::InitList(_)) {
            return self.initialise(part, item);
        }
        // Sema converts a range's operand anew for each place.
        let mut operand = item;
        let mut repeated = self.context.repeated.take();
        let first = repeated.as_mut().and_then(|repeated| {
            while let ExprKind::Cast(_, inner, _) = operand.kind(self.unit) {
                operand = inner;
            }
            let has_effects = operand.has_side_effects(self.unit);
            has_effects
                .then(|| repeated.insert(operand, part))
                .flatten()
        });
        // A list within the operand belongs to another object.
        let outcome = match first {
            Some(first) => self.copy_record(part, first),
            None => self.with(
                |context| &mut context.is_overriding,
                false,
                |this| this.initialise(part, item),
            ),
        };
        self.context.repeated = repeated;
        outcome
    }
}

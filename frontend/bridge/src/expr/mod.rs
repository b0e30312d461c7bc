//! Expressions: their parts, their types, and their values where Clang can compute them.

mod kind;
mod reader;

pub use kind::{
    Access, Atomic, Await, BasePath, Call, CallForm, Construct, Delete, ExprKind, InitList, New,
    OffsetStep, Storage,
};

pub(crate) use self::reader::ExprReader;
use crate::handle::{Constant, Decl, Expr, Location, QualType, Stmt, Unit};
use crate::node::{Reading, ffi, join};

impl<'a> Expr<'a> {
    /// The expression's parts.
    pub fn kind(self, unit: Unit<'a>) -> ExprKind<'a> {
        self.resolve(unit).1
    }

    /// The expression inside any parentheses and other wrappers with no meaning, and its parts.
    pub fn resolve(mut self, unit: Unit<'a>) -> (Self, ExprKind<'a>) {
        loop {
            let kind = match ExprReader::read(unit, self) {
                Reading::SameAs(inner) => {
                    self = inner;
                    continue;
                }
                Reading::Known(kind) => kind,
                Reading::Unknown => ExprKind::Other(ffi::class_name(self.0)),
            };
            return (self, kind);
        }
    }

    /// The type, which is never a reference.
    pub fn ty(self) -> QualType<'a> {
        QualType::from_word(ffi::expr_type(self.0)).expect("a checked expression has a type")
    }

    /// Whether the expression designates an object or a function, and is not a prvalue.
    pub fn is_glvalue(self) -> bool {
        ffi::is_glvalue(self.0)
    }

    /// Whether it designates a bit-field, or is a `?:` of which one side does.
    pub fn is_bit_field(self) -> bool {
        ffi::is_bit_field(self.0)
    }

    /// The designator of an [`ExprKind::OffsetOf`].
    pub fn offset_steps(self) -> impl Iterator<Item = OffsetStep<'a>> {
        (0..).map_while(move |position| {
            let raw = ffi::offset_step(self.0, position);
            // SAFETY: each part is null or belongs to the same unit.
            let (field, index) = unsafe { (raw.field.as_ref(), raw.index.as_ref()) };
            (QualType::from_word(raw.base).map(OffsetStep::Base))
                .or(field.map(|field| OffsetStep::Field(Decl(field))))
                .or(index.map(|index| OffsetStep::Element(Expr(index))))
        })
    }

    /// Where a diagnostic about the expression points.
    pub fn location(self) -> Location<'a> {
        Stmt(self.0).location()
    }

    /// Whether evaluating the expression might have an effect.
    pub fn has_side_effects(self, unit: Unit<'a>) -> bool {
        ffi::has_side_effects(unit.0, self.0)
    }

    /// Whether it makes a temporary that a variable extends.
    pub fn has_extended_temporary(self) -> bool {
        ffi::has_extended_temporary(self.0)
    }

    /// Whether it may hold an [`ExprKind::SourceLocation`], perhaps in a default argument.
    pub fn may_ask_location(self) -> bool {
        ffi::may_ask_location(self.0)
    }

    /// The bytes of an [`ExprKind::Embed`] under any implicit conversions. Else there are none.
    pub fn embedded(self) -> &'a [u8] {
        ffi::embedded(self.0)
    }

    /// The type that a cast, `va_arg` or a compound literal spells, if it is variably modified.
    pub fn variably_modified_operand(self) -> Option<QualType<'a>> {
        QualType::from_word(ffi::variably_modified_operand(self.0))
    }

    /// The value of a prvalue or the address of a glvalue, if it is constant and has no effects.
    pub fn evaluate(self, unit: Unit<'a>) -> Option<Constant<'a>> {
        kept(ffi::evaluate(unit.0, self.0))
    }

    /// The same for a number, in the form of [`ExprKind::Number`]. A glvalue is read.
    pub fn evaluate_number(self, unit: Unit<'a>) -> Option<u128> {
        let (mut low, mut high) = (0, 0);
        ffi::evaluate_number(unit.0, self.0, &mut low, &mut high).then(|| join(low, high))
    }

    /// The same for a scalar as a condition.
    pub fn evaluate_truth(self, unit: Unit<'a>) -> Option<bool> {
        let mut holds = false;
        ffi::evaluate_truth(unit.0, self.0, &mut holds).then_some(holds)
    }

    /// The value of an [`ExprKind::SourceLocation`], given the outermost use of a default argument
    /// or member initialiser that it lies in.
    pub fn evaluate_location(self, unit: Unit<'a>, within: Option<Self>) -> Option<Constant<'a>> {
        kept(ffi::evaluate_location(
            unit.0,
            self.0,
            within.unwrap_or(self).0,
        ))
    }

    /// The value of an [`ExprKind::Constant`], or its address if it is a glvalue.
    pub fn stored_constant(self, unit: Unit<'a>) -> Option<Constant<'a>> {
        kept(ffi::stored_constant(unit.0, self.0))
    }

    /// The prvalue of which this one selects a member or a base, as happens in C++98; else itself.
    pub fn complete_temporary(self) -> Self {
        Self(ffi::complete_temporary(self.0))
    }
}

fn kept<'a>(value: *const ffi::APValue) -> Option<Constant<'a>> {
    // SAFETY: the accessors return null or a value that the unit owns.
    unsafe { value.as_ref() }.map(Constant)
}

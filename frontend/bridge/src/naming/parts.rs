//! The trees in a name (template arguments, expressions and dependent types) as one list of parts.

use std::marker::PhantomData;

use super::raw::ffi::{self, Form, RawPart, View};
use crate::handle::{Decl, Expr, QualType, Unit};
use crate::node::join;

/// Trees in prefix order, to be read from the front. [`Form`] says what follows each part.
#[derive(Clone, Debug, Default)]
pub struct Parts<'a> {
    rest: std::vec::IntoIter<RawPart>,
    unit: PhantomData<Unit<'a>>,
}

/// One node of a tree. Its [`Form`] says which of the accessors mean something.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a>(RawPart, PhantomData<Unit<'a>>);

impl Parts<'_> {
    pub(super) fn new(parts: Vec<RawPart>) -> Self {
        Self {
            rest: parts.into_iter(),
            unit: PhantomData,
        }
    }

    /// The form of the next part. After the last one it is `End`.
    pub fn peek(&self) -> Form {
        self.rest.as_slice().first().map_or(Form::End, |it| it.form)
    }

    /// Passes over the next part if it has this form, and says whether it had.
    pub fn skip_form(&mut self, form: Form) -> bool {
        let is_there = self.peek() == form;
        if is_there {
            self.rest.next();
        }
        is_there
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Part<'a>;

    fn next(&mut self) -> Option<Part<'a>> {
        self.rest.next().map(|raw| Part(raw, PhantomData))
    }
}

impl<'a> Part<'a> {
    /// What it is.
    pub fn form(&self) -> Form {
        self.0.form
    }

    /// Its one yes or no.
    pub fn is_flagged(&self) -> bool {
        self.0.flag
    }

    /// Its type.
    pub fn ty(&self) -> Option<QualType<'a>> {
        QualType::from_word(self.0.ty)
    }

    /// Its declaration.
    pub fn decl(&self) -> Option<Decl<'a>> {
        Decl::from_pointer(self.0.decl)
    }

    /// The expression of a constraint or a condition.
    pub fn expr(&self) -> Option<Expr<'a>> {
        let has_one = matches!(
            self.form(),
            Form::HeadConstraint | Form::Constraint | Form::Condition
        );
        // SAFETY: for these forms the number is the address of an expression of the unit.
        has_one.then(|| Expr(unsafe { &*(self.0.low_bits as *const ffi::Stmt) }))
    }

    /// Its text, which for a string literal may be any bytes.
    pub fn bytes(&self) -> &'a [u8] {
        match self.0.length {
            0 => &[],
            // SAFETY: the text is static, or is in the memory of the unit.
            length => unsafe { std::slice::from_raw_parts(self.0.text, length) },
        }
    }

    /// Its text.
    pub fn text(&self) -> &'a str {
        str::from_utf8(self.bytes()).unwrap_or_default()
    }

    /// Its number, extended to 128 bits.
    pub fn number(&self) -> u128 {
        join(self.0.low_bits, self.0.high_bits)
    }

    /// The depth and the position of a parameter.
    pub fn place(&self) -> (u32, u32) {
        (self.0.high_bits as u32, self.0.low_bits as u32)
    }

    /// The adjustment and the offset of a converted pointer to member.
    pub fn offsets(&self) -> (i64, i64) {
        (
            self.0.low_bits.cast_signed(),
            self.0.high_bits.cast_signed(),
        )
    }
}

impl<'a> Expr<'a> {
    /// The expression as a name shows it.
    pub fn parts(self, unit: Unit<'a>, view: View) -> Parts<'a> {
        Parts::new(ffi::expression_parts(unit.0, self.0, view))
    }
}

impl<'a> QualType<'a> {
    /// The structure of a type that [`Self::kind_as_written`] has no kind for.
    pub fn parts(self, unit: Unit<'a>, view: View) -> Parts<'a> {
        Parts::new(ffi::type_parts(unit.0, self.word(), view))
    }
}

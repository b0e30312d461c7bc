//! Template arguments.

use std::slice::Iter;

use super::raw::ffi::{RawArgument, RawArgumentKind};
use crate::handle::{Decl, QualType};
use crate::node::join;

/// An argument of a template.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// A type.
    Type(QualType<'a>),
    /// A template.
    Template(Template<'a>),
    /// An integer.
    Integer(QualType<'a>, i128),
    /// The bits of a floating-point number.
    Float(QualType<'a>, u128),
    /// A null pointer of any kind.
    Null(QualType<'a>),
    /// A class or an array, by its parts up to the last that is not zero.
    Braced(QualType<'a>, Vec<Self>),
    /// A pointer to a function, variable or member, without any conversion.
    Address(Decl<'a>),
    /// A reference to a function or variable, without any conversion.
    Reference(Decl<'a>),
    /// The arguments of a pack.
    Pack(Vec<Self>),
    /// The enclosing template's parameter at this position.
    Parameter(u32),
    /// The expansion of its parameter pack at this position.
    ParameterExpansion(u32),
    /// An argument of a function template that does not imply the declaration of its parameter.
    Declared(Parameter<'a>, Box<Self>),
    /// Any other expression.
    Other,
}

/// A template, or a member of a dependent type.
#[derive(Clone, Copy, Debug)]
pub enum Template<'a> {
    /// One that is known.
    Declared(Decl<'a>),
    /// The enclosing template's parameter at this position.
    Parameter(u32),
    /// The member of that name.
    Member(QualType<'a>, &'a str),
}

/// A template parameter without constraints.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Parameter<'a> {
    /// The type of a parameter that takes a value.
    pub ty: Option<QualType<'a>>,
    /// It is a pack.
    pub is_pack: bool,
}

impl Parameter<'_> {
    pub(super) fn read(raw: &RawArgument) -> Self {
        Self {
            ty: QualType::from_word(raw.ty),
            is_pack: raw.is_pack,
        }
    }
}

/// Reads arguments up to an `End` or the end of the list.
pub(super) fn read<'a>(items: &mut Iter<'_, RawArgument>) -> Vec<Argument<'a>> {
    std::iter::from_fn(|| read_one(items)).collect()
}

fn read_one<'a>(items: &mut Iter<'_, RawArgument>) -> Option<Argument<'a>> {
    let raw = items.next()?;
    let bits = join(raw.low_bits, raw.high_bits);
    let position = bits as u32;
    Some(
        match (
            raw.kind,
            QualType::from_word(raw.ty),
            Decl::from_pointer(raw.decl),
        ) {
            (RawArgumentKind::End, ..) => return None,
            (RawArgumentKind::Type, Some(ty), _) => Argument::Type(ty),
            (RawArgumentKind::Template, _, Some(decl)) => {
                Argument::Template(Template::Declared(decl))
            }
            (RawArgumentKind::TemplateParameter, ..) => {
                Argument::Template(Template::Parameter(position))
            }
            (RawArgumentKind::Integer, Some(ty), _) => Argument::Integer(ty, bits.cast_signed()),
            (RawArgumentKind::Float, Some(ty), _) => Argument::Float(ty, bits),
            (RawArgumentKind::Null, Some(ty), _) => Argument::Null(ty),
            (RawArgumentKind::Braced, Some(ty), _) => Argument::Braced(ty, read(items)),
            (RawArgumentKind::Address, _, Some(decl)) => Argument::Address(decl),
            (RawArgumentKind::Reference, _, Some(decl)) => Argument::Reference(decl),
            (RawArgumentKind::Pack, ..) => Argument::Pack(read(items)),
            (RawArgumentKind::Parameter, ..) => Argument::Parameter(position),
            (RawArgumentKind::ParameterExpansion, ..) => Argument::ParameterExpansion(position),
            (RawArgumentKind::Declared, ..) => {
                Argument::Declared(Parameter::read(raw), Box::new(read_one(items)?))
            }
            _ => Argument::Other,
        },
    )
}

//! The Itanium C++ ABI for x86-64, as queries on a [`Model`].
//!
//! An [`Abi`] answers questions about layout, virtual tables, type information and argument
//! registers, and remembers its answers. It needs no compiler and no code generator.
//!
//! ```
//! use cxxlift_itanium::model::{
//!     Bits, Bytes, ClassDefinition, Field, Function, Model, Offset, TypeId, Variant,
//! };
//! use cxxlift_itanium::{Abi, Entity, mangle};
//!
//! // struct Shape { int sides; virtual double area(); };
//! let mut model = Model::default();
//! let shape = model.declare_class("Shape")?;
//! let signature = model.function_type(TypeId::DOUBLE, [])?;
//! let area = model.add_function(Function::method(shape, "area", signature))?;
//! let definition = ClassDefinition::new()
//!     .with_field(Field::new("sides", TypeId::INT))
//!     .with_virtual(area);
//! model.define_class(shape, definition)?;
//!
//! let mut abi = Abi::default();
//! let layout = abi.layout(&model, shape)?;
//! assert_eq!((layout.size(), layout.dsize()), (Bytes::new(16), Bytes::new(12)));
//! assert_eq!(layout.field_offset(0), Some(Bits::new(64)));
//! assert_eq!(abi.slot_offset(&model, area, Variant::Complete)?, Offset::ZERO);
//! assert_eq!(abi.data(&model, &Entity::VTable(shape))?.size(), Bytes::new(24));
//! assert_eq!(mangle(&model, &area.into())?, "_ZN5Shape4areaEv");
//! # Ok::<(), cxxlift_abi::Error>(())
//! ```

mod bases;
mod call;
mod constant;
mod data;
mod dialect;
mod emission;
mod entity;
mod layout;
mod machine;
mod mangle;
mod member_pointer;
mod recursion;
mod report;
mod rtti;
mod size;
mod vtable;
mod vtt;

use cxxlift_abi::{ClassId, Error, Model};

pub use cxxlift_abi as model;

pub use bases::BasePath;
pub use call::{CallLayout, Piece, Transfer};
pub use data::{Data, Reference, ReferenceKind};
pub use dialect::Rule;
pub use emission::Emission;
pub use entity::{Adjustment, Entity, Thunk};
pub use layout::{ClassLayout, PrimaryBase};
pub use machine::{Home, Lane, Scalar};
pub use mangle::{mangle, mangle_in, mangle_type};
use recursion::deeper;
pub use report::{ListedFunction, Listing, ReportFormat};
pub use vtable::{VTable, VTableEntry, VTableGroup};
pub use vtt::{VTablePointer, VttEntry};

/// The ABI's answers about a [`Model`], each computed when it is first asked for.
///
/// An incomplete type, a size above [`Bytes::LIMIT`](cxxlift_abi::Bytes::LIMIT) and an id from
/// another model are errors.
#[derive(Debug, Default)]
pub struct Abi {
    layouts: layout::Layouts,
    vtables: vtable::VTables,
    vtts: vtt::Vtts,
    calls: call::Calls,
}

/// An error about a class, at its definition.
fn class_error(model: &Model, class: ClassId, what: &str) -> Error {
    let name = model.describe_name(model[class].name());
    Error::new(format!("class '{name}' {what}")).at(model.position(model[class].location()))
}

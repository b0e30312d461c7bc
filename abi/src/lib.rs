//! The model of a C++ program: types, classes, functions, variables and constants.
//!
//! A [`Model`] takes declarations, and derives what C++ says follows from them: what overrides
//! what, which class has an implicit destructor, which is a POD. It refuses what C++ forbids.
//! `cxxlift-itanium` answers ABI questions about it, and `cxxlift-lowering` turns it into an object
//! file.
//!
//! ```
//! use cxxlift_abi::{ClassDefinition, Field, Function, Model, TypeId};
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
//! assert!(model.virtual_function(area).is_some());
//! # Ok::<(), cxxlift_abi::Error>(())
//! ```

#[macro_use]
mod properties;

mod check;
mod checks;
mod class;
mod constant;
mod describe;
mod error;
mod field;
mod function;
mod id;
mod implied;
mod instruction_set;
mod linkage;
mod location;
mod lookup;
mod model;
mod name;
mod notes;
mod opaque;
mod redeclaration;
mod target;
mod types;
mod units;
mod variable;

pub use checks::Checks;
pub use class::{
    Access, Base, Class, ClassDefinition, ClassKey, DeclaredCopying, Enum, Inheritance, Passing,
    VTableHome, VirtualFunction, VirtualKind,
};
pub use constant::{Constant, Member, Referent};
pub use error::{Error, Result};
pub use field::Field;
pub use function::{
    Canary, Complaint, Deallocator, Effects, Function, FunctionKind, Implementation, Inlining,
    Variant,
};
pub use id::{
    ClassId, EnumId, ExpressionId, FieldId, FileId, FunctionId, Id, NamespaceId, SpellingId,
    TypeId, VariableId,
};
pub use implied::{Means, MemberInitialiser, Operation, PodObstacles};
pub use instruction_set::InstructionSet;
pub use linkage::{Linkage, Symbol, Visibility};
pub use location::Location;
pub use lookup::FieldPath;
pub use model::Model;
pub use name::{
    Cast, Dependent, Designated, Designator, Expression, Fold, IdExpression, Initialiser, Keyword,
    Mention, Name, ObjectSize, Qualifier, QualifierPart, Query, Requirement, Scope, SubobjectStep,
    TemplateArgument, TemplateParameter, Unqualified,
};
pub use notes::{ClassNotes, EnumNotes, FieldNotes, FunctionNotes, Spelling, VariableNotes};
pub use opaque::{Opaque, OpaquePassing};
pub use target::{Dialect, Standard, Target, VTableFormat};
pub use types::{Convention, Float, FunctionType, Integer, Qualifiers, RefQualifier, Type};
pub use units::{Align, Bits, Bytes, Offset};
pub use variable::{DataKind, Storage, ThreadModel, Variable};

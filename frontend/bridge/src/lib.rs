//! Clang's parser and Sema in this process, and a safe view of the AST that they build.
//!
//! [`parse`] hands a finished [`Unit`] to a closure. Everything reached from it is a `Copy` handle
//! that cannot outlive the closure or leave its thread. Clang is built without assertions, so
//! every accessor tests the class of a node before it casts. Clang's enumerations are mapped by
//! name, never by number.
//!
//! This crate states facts about the source and decides nothing about the code to generate. It is a
//! private part of `cxxlift-clang`, and any release may change any of it.
//!
//! ```
//! let arguments = ["-x", "c++", "-fno-rtti", "/dev/null"];
//! let has_rtti = cxxlift_clang_bridge::parse(&arguments, |unit| unit.settings().rtti)?;
//! assert!(!has_rtti);
//! # Ok::<(), cxxlift_clang_bridge::Error>(())
//! ```

mod assembly;
mod body_facts;
mod cache;
mod debug_facts;
mod decl;
mod dialogue;
mod expr;
mod extensions;
mod handle;
mod hardening;
mod layouts;
mod listing;
mod naming;
mod node;
mod operator;
mod options;
mod oracle;
mod promises;
mod sanitizers;
mod session;
mod stmt;
mod undefined;
mod versions;

pub use assembly::{AssemblyOperand, AssemblyStatement};
pub use body_facts::{
    CalleeFacts, Code, Initialised, LocalFacts, Orderings, OwnCopying, TypeOperand,
};
pub use cache::{Engine, Job, Listener, Obstacle, PAGE_SIZE, Progress};
pub use debug_facts::{Details, Sugar};
pub use decl::{
    AddressBase, BaseFacts, Capture, ClassFacts, DeallocatorFacts, DeclKind, Duration, FieldFacts,
    FieldShape, FunctionFacts, Layout, Linkage, MemberAccess, Role, Settings, SpecialMembers,
    StaticObject, SymbolFacts, VTableOwner, Value, VariableFacts, Visibility, clang_version,
};
pub use dialogue::{Diagnostic, Dialogue, Resident, Session, Severity};
pub use expr::{
    Access, Atomic, Await, BasePath, Call, CallForm, Construct, Delete, ExprKind, InitList, New,
    OffsetStep, Storage,
};
pub use extensions::{Attribute, CallReport, Requests, TlsModel, attribute_names, judge_pragmas};
pub use handle::{Constant, Decl, Expr, Location, QualType, Stmt, Unit};
pub use hardening::{ArrayBounds, FunctionHardening, Hardening, Protector};
pub use layouts::{Reviser, revise_layouts};
pub use listing::Listed;
pub use naming::{
    Enclosing, Entry, Form, LastName, Mangler, Naming, Part, Parts, Prototype, TypeKind,
    TypeQualifiers, View,
};
pub use operator::{Arithmetic, BinaryOperator, CastKind, Relation, UnaryOperator};
pub use options::{
    CodeShape, DriverFlag, OptionState, driver_flag, driver_flags, is_x86_processor, sanitizers_in,
};
pub use promises::{FunctionPromises, LoopLimits, Waivers};
pub use sanitizers::Sanitizers;
pub use session::{
    Circumstances, Error, Position, Setup, Subject, feature_names, judge_feature_tests, parse,
    parse_with, parsed_attribute_names, run,
};
pub use stmt::{Condition, Coroutine, Handler, Loop, StmtKind};
pub use undefined::{CheckSettings, Extent, PromisedAlignment, Provenance};
pub use versions::{ProcessorTest, Version, Versioning, processor_test};

/// The directory of the programs of the Clang that this was built with.
pub fn clang_programs() -> &'static std::path::Path {
    let clang = std::path::Path::new(env!("CXXLIFT_CLANG_PATH"));
    clang.parent().unwrap_or(clang)
}

/// The directory of its libraries.
pub fn clang_libraries() -> std::path::PathBuf {
    clang_programs().with_file_name("lib")
}

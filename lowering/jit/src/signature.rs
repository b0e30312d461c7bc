//! Checks Rust's types against the model's, so that a function or variable can be used with its type.

use std::any::type_name;
use std::ffi::c_void;

use crate::lowering::model::{
    Convention, Error, FunctionId, Model, Result, Type, TypeId, VariableId,
};

use self::sealed::Kind;

mod sealed {
    use std::ffi::c_void;

    /// What decides how a scalar is stored and passed.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Kind {
        Void,
        Bool,
        Signed(u64),
        Unsigned(u64),
        Float,
        Double,
        Pointer,
    }

    pub trait Scalar {
        const KIND: Kind;
    }

    pub trait Signature: Copy {
        const RESULT: Kind;
        const PARAMETERS: &[Kind];

        fn at(address: *mut c_void) -> Option<Self>;
        fn address(self) -> *const c_void;
    }
}

/// A Rust type that is stored and passed as some C++ types are.
///
/// | Rust | Fits |
/// |---|---|
/// | `()`, `bool`, `f32`, `f64` | `void`, `bool`, `float`, `double` |
/// | An integer | An integer or enumeration of the same size and signedness |
/// | `*const T`, `*mut T` | Any pointer or reference, and `this`. What it points to is not compared |
pub trait Scalar: sealed::Scalar {}

/// `unsafe extern "C-unwind" fn(A, B, ..) -> R`, with up to twelve parameters, where each type is a
/// [`Scalar`].
pub trait Signature: sealed::Signature {}

impl<T: sealed::Scalar> Scalar for T {}
impl<T: sealed::Signature> Signature for T {}

macro_rules! scalars {
    ($($kind:expr => $($ty:ty),+;)*) => {$($(
        impl sealed::Scalar for $ty {
            const KIND: Kind = $kind;
        }
    )+)*};
}

scalars! {
    Kind::Void => ();
    Kind::Bool => bool;
    Kind::Float => f32;
    Kind::Double => f64;
    Kind::Signed(size_of::<Self>() as u64) => i8, i16, i32, i64, i128, isize;
    Kind::Unsigned(size_of::<Self>() as u64) => u8, u16, u32, u64, u128, usize;
}

impl<T> sealed::Scalar for *const T {
    const KIND: Kind = Kind::Pointer;
}

impl<T> sealed::Scalar for *mut T {
    const KIND: Kind = Kind::Pointer;
}

macro_rules! signatures {
    ($($first:ident $($rest:ident)*)?) => {
        signatures!(@ $($first $($rest)*)?);
        $(signatures!($($rest)*);)?
    };
    (@ $($parameter:ident)*) => {
        impl<R: Scalar, $($parameter: Scalar),*> sealed::Signature
            for unsafe extern "C-unwind" fn($($parameter),*) -> R
        {
            const RESULT: Kind = R::KIND;
            const PARAMETERS: &[Kind] = &[$($parameter::KIND),*];

            fn at(address: *mut c_void) -> Option<Self> {
                // SAFETY: every address is a valid `Option` of a function pointer.
                unsafe { std::mem::transmute::<*mut c_void, Option<Self>>(address) }
            }

            fn address(self) -> *const c_void {
                self as *const c_void
            }
        }
    };
}

signatures!(A B C D E F G H I J K L);

fn kind(model: &Model, ty: TypeId) -> Option<Kind> {
    Some(match model[ty] {
        Type::Qualified(_, inner) => kind(model, inner)?,
        Type::Enum(id) => kind(model, model[id].underlying())?,
        Type::Void => Kind::Void,
        Type::Bool => Kind::Bool,
        Type::Integer(integer) if integer.is_signed() => Kind::Signed(integer.size().get()),
        Type::Integer(integer) => Kind::Unsigned(integer.size().get()),
        _ if ty == TypeId::FLOAT => Kind::Float,
        _ if ty == TypeId::DOUBLE => Kind::Double,
        Type::Pointer(_) | Type::LValueReference(_) | Type::RValueReference(_) | Type::NullPtr => {
            Kind::Pointer
        }
        _ => return None,
    })
}

pub(crate) fn check_function<F: Signature>(model: &Model, id: FunctionId) -> Result<()> {
    let (function, ty) = (model.get(id)?, model.signature(id)?);
    let this = function.kind().class().map(|_| TypeId::VOID_POINTER);
    let parameters: Vec<TypeId> = this.iter().chain(ty.parameters()).copied().collect();
    let mut pairs = parameters.iter().zip(F::PARAMETERS);
    let fault = if ty.is_variadic() || ty.convention() != Convention::default() {
        "it is variadic, or has another calling convention".to_owned()
    } else if parameters.len() != F::PARAMETERS.len() {
        let with_this = this.map_or("", |_| " with 'this'");
        format!(
            "its number of parameters is {}{with_this}",
            parameters.len()
        )
    } else if let Some(at) = pairs.position(|(&ours, &rusts)| kind(model, ours) != Some(rusts)) {
        match at + usize::from(this.is_none()) {
            0 => "'this' is a pointer".to_owned(),
            number => format!(
                "parameter {number} is '{}'",
                model.describe_type(parameters[at])
            ),
        }
    } else if kind(model, ty.result()) != Some(F::RESULT) {
        format!("it returns '{}'", model.describe_type(ty.result()))
    } else {
        return Ok(());
    };
    let (name, rusts) = (model.describe_function(id), type_name::<F>());
    let error = Error::new(format!(
        "'{name}' does not have the type `{rusts}`: {fault}"
    ));
    Err(error.at(model.position(function.location())))
}

pub(crate) fn check_variable<T: Scalar>(model: &Model, id: VariableId) -> Result<()> {
    let variable = model.get(id)?;
    if kind(model, variable.ty()) == Some(T::KIND) {
        return Ok(());
    }
    let (name, ours) = (
        model.describe_name(variable.name()),
        model.describe_type(variable.ty()),
    );
    let rusts = type_name::<T>();
    let error = Error::new(format!(
        "'{name}' does not have the type `{rusts}`: it is '{ours}'"
    ));
    Err(error.at(model.position(variable.location())))
}

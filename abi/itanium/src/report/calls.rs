//! Where the arguments and the result of a call are, as ranges of bytes in named registers.
//!
//! A [`Transfer`] has a piece for each scalar. Here the pieces that share a register, or that lie
//! together on the stack, are one place, so that a caller only has to copy bytes.

use cxxlift_abi::{FunctionId, Model, Passing, Result, Type, TypeId, Variant};
use serde::Serialize;

use super::class_name;
use crate::size::POINTER;
use crate::{Abi, Home, Piece, Scalar, Transfer};

/// The bytes of a `long double` that an x87 register holds.
const X87_SIZE: u64 = 10;

#[derive(Serialize)]
pub(super) struct Call {
    arguments: Vec<Argument>,
    result: Value,
    stack_size: u64,
    stack_align: u64,
    integer_registers: u8,
    vector_registers: u8,
}

#[derive(Serialize)]
struct Argument {
    role: Role,
    name: Option<String>,
    #[serde(flatten)]
    value: Value,
    destroyed_by: Option<&'static str>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    ResultAddress,
    This,
    Vtt,
    Parameter,
}

#[derive(Serialize)]
struct Value {
    #[serde(rename = "type")]
    ty: String,
    size: u64,
    align: u64,
    passing: Manner,
    places: Vec<Place>,
    extension: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Manner {
    Nothing,
    Value,
    Address,
}

/// Some bytes of a value or of its address, at the low end of a register or on the stack.
#[derive(Clone, Copy, Serialize)]
struct Place {
    offset: u64,
    size: u64,
    register: Option<&'static str>,
    stack: Option<u64>,
}

/// The names of the registers in one direction of a call.
type Names = fn(Home) -> Option<&'static str>;

impl Call {
    pub fn new(
        abi: &mut Abi,
        model: &Model,
        function: FunctionId,
        variant: Variant,
        names: &[String],
    ) -> Result<Self> {
        let (layout, ty) = (
            abi.function_layout(model, function, variant)?,
            model.signature(function)?,
        );
        let hidden = abi.hidden_parameters(model, function, variant)?;
        let (hidden, written) = layout.arguments().split_at(hidden);
        let mut result = Value::new(
            abi,
            model,
            ty.result(),
            layout.result(),
            Home::result_register,
        )?;

        let mut arguments = Vec::new();
        if let &Transfer::Indirect(home) = layout.result() {
            let address = Transfer::Indirect(home);
            arguments.push(Argument::pointer(Role::ResultAddress, &result.ty, &address));
            let (register, byte) = (0, 0);
            let rax = Home::Integer { register, byte };
            result.places = vec![Place::new(0, POINTER.get(), rax, Home::result_register)];
        }
        if let Some(class) = model[function].kind().class() {
            let pointees = [
                (Role::This, &*class_name(model, class)),
                (Role::Vtt, "void*"),
            ];
            for ((role, pointee), transfer) in pointees.into_iter().zip(hidden) {
                arguments.push(Argument::pointer(role, pointee, transfer));
            }
        }
        for (index, (&ty, transfer)) in ty.parameters().iter().zip(written).enumerate() {
            arguments.push(Argument {
                role: Role::Parameter,
                name: names.get(index).filter(|name| !name.is_empty()).cloned(),
                value: Value::new(abi, model, ty, transfer, Home::argument_register)?,
                destroyed_by: match model.as_class(ty) {
                    Some(class) if abi.is_passed_by_address(model, class)? => Some("caller"),
                    Some(class) if model.passing(class) == Passing::CalleeDestroys => {
                        Some("callee")
                    }
                    _ => None,
                },
            });
        }
        Ok(Self {
            arguments,
            result,
            stack_size: layout.stack_size().get(),
            stack_align: layout.stack_align().get(),
            integer_registers: layout.integer_registers(),
            vector_registers: layout.sse_registers(),
        })
    }

    /// Each argument, and the result unless it is `void`: what it is, and where it travels.
    pub fn rows(&self) -> Vec<(String, String)> {
        let mut position = 0;
        let argument = |argument: &Argument| {
            let what = match argument.role {
                Role::ResultAddress => "address of the result".to_owned(),
                Role::This => "this".to_owned(),
                Role::Vtt => "VTT".to_owned(),
                Role::Parameter => {
                    position += 1;
                    let name = argument.name.clone().unwrap_or(format!("#{position}"));
                    format!("{name}: {}", argument.value.ty)
                }
            };
            let destroyer = argument
                .destroyed_by
                .map(|by| format!("; the {by} destroys it"));
            (
                what + &destroyer.unwrap_or_default(),
                argument.value.label(),
            )
        };
        let mut rows: Vec<_> = self.arguments.iter().map(argument).collect();
        if self.result.ty != "void" {
            rows.push(("result".to_owned(), self.result.label()));
        }
        rows
    }
}

impl Argument {
    fn pointer(role: Role, pointee: &str, transfer: &Transfer) -> Self {
        let value = Value {
            ty: format!("{pointee}*"),
            size: POINTER.get(),
            align: POINTER.get(),
            passing: Manner::Value,
            places: places(transfer, POINTER.get(), Home::argument_register),
            extension: None,
        };
        Self {
            role,
            name: None,
            value,
            destroyed_by: None,
        }
    }
}

impl Value {
    fn new(
        abi: &mut Abi,
        model: &Model,
        ty: TypeId,
        transfer: &Transfer,
        names: Names,
    ) -> Result<Self> {
        let bare = model.unqualified(ty);
        let (size, align) = match model[bare] {
            Type::Void => (0, 1),
            _ => (
                abi.size_of(model, ty)?.get(),
                abi.align_of(model, ty)?.get(),
            ),
        };
        let number = match model[bare] {
            Type::Enum(id) => model[id].underlying(),
            _ => bare,
        };
        let is_signed = match model[number] {
            Type::Bool => Some(false),
            Type::Integer(integer) => Some(integer.is_signed()),
            Type::BitInt { is_signed, .. } => Some(is_signed),
            _ => None,
        };
        Ok(Self {
            ty: model.describe_type(ty),
            size,
            align,
            passing: match transfer {
                Transfer::Nothing => Manner::Nothing,
                Transfer::Pieces(_) | Transfer::Memory(_) => Manner::Value,
                Transfer::Indirect(_) => Manner::Address,
            },
            places: places(transfer, size, names),
            extension: (is_signed.filter(|_| size < 4)).map(|it| if it { "sign" } else { "zero" }),
        })
    }

    fn label(&self) -> String {
        let place = |place: &Place| {
            let stack = format!("stack+{}", place.stack.unwrap_or_default());
            let name = place.register.map_or(stack, str::to_owned);
            match self.places.len() == 1 && place.offset == 0 {
                true => name,
                false => format!("{name} {}..{}", place.offset, place.offset + place.size),
            }
        };
        let places = self.places.iter().map(place).collect::<Vec<_>>().join(", ");
        match self.passing {
            Manner::Nothing => "nowhere".to_owned(),
            Manner::Value => places,
            Manner::Address => format!("address in {places}"),
        }
    }
}

impl Place {
    fn new(offset: u64, size: u64, home: Home, names: Names) -> Self {
        Self {
            offset,
            size,
            register: names(home),
            stack: match home {
                Home::Stack(position) => Some(position.get()),
                _ => None,
            },
        }
    }

    /// Whether `next` is further bytes of the same register, or of the same copy on the stack.
    fn is_continued_by(self, next: Self) -> bool {
        match (self.stack, next.stack) {
            (Some(own), Some(other)) => own + next.offset == other + self.offset,
            _ => self.register == next.register,
        }
    }
}

fn places(transfer: &Transfer, size: u64, names: Names) -> Vec<Place> {
    let pieces = match *transfer {
        Transfer::Nothing => return Vec::new(),
        Transfer::Memory(start) => return vec![Place::new(0, size, Home::Stack(start), names)],
        Transfer::Indirect(home) => return vec![Place::new(0, POINTER.get(), home, names)],
        Transfer::Pieces(ref pieces) => pieces,
    };
    let mut places: Vec<Place> = Vec::new();
    for place in pieces.iter().flat_map(|piece| piece_places(piece, names)) {
        // The scalar that carries a small vector or a `_BitInt` may be larger than the value.
        let end = (place.offset + place.size).min(size);
        match places.last_mut() {
            Some(last) if last.is_continued_by(place) => last.size = end - last.offset,
            _ => places.push(Place {
                size: end - place.offset,
                ..place
            }),
        }
    }
    places
}

/// A piece's places, each from the first byte of its register.
fn piece_places(piece: &Piece, names: Names) -> Vec<Place> {
    let (offset, size, home) = (
        piece.offset().get(),
        piece.scalar().size().get(),
        piece.home(),
    );
    match home {
        Home::Integer { register, byte } if piece.scalar() == Scalar::I128 => {
            let (register, half) = (register + 1, size / 2);
            vec![
                Place::new(offset, half, home, names),
                Place::new(offset + half, half, Home::Integer { register, byte }, names),
            ]
        }
        Home::Integer { byte, .. } | Home::Sse { byte, .. } => {
            let before = u64::from(byte);
            vec![Place::new(offset - before, size + before, home, names)]
        }
        Home::X87(_) => vec![Place::new(offset, X87_SIZE, home, names)],
        _ => vec![Place::new(offset, size, home, names)],
    }
}

//! How the arguments of each kind of call travel, worked out once.

use std::sync::Arc;

use cxxlift_abi::{Convention, FunctionId, FunctionType, Result, Type, TypeId, Variant};
use cxxlift_ir::{Extension, Parameter, Piece, Scalar, Signature, SignatureId};
use cxxlift_itanium::{CallLayout, Transfer};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Module;

/// A call's layout in the ABI's terms, and in the IR's.
pub(crate) struct Plan {
    pub layout: CallLayout,
    pub signature: SignatureId,
}

impl Plan {
    pub fn has_result_address(&self) -> bool {
        matches!(self.layout.result(), Transfer::Indirect(_))
    }

    /// How many IR values stand for an argument.
    pub fn value_count(transfer: &Transfer) -> usize {
        match transfer {
            Transfer::Nothing => 0,
            Transfer::Pieces(pieces) => pieces.len(),
            Transfer::Memory(_) | Transfer::Indirect(_) => 1,
        }
    }
}

/// What bears on a call besides the types of its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Manner {
    pub is_variadic: bool,
    pub convention: Convention,
}

impl Manner {
    pub fn of(ty: &FunctionType) -> Self {
        Self {
            is_variadic: ty.is_variadic(),
            convention: ty.convention(),
        }
    }

    fn index(self) -> usize {
        2 * usize::from(self.convention == Convention::Microsoft) + usize::from(self.is_variadic)
    }
}

#[derive(Default)]
pub(super) struct Plans {
    /// For each manner, by the result's type followed by those of the arguments.
    by_types: [FxHashMap<Box<[TypeId]>, Arc<Plan>>; 4],
    signatures: FxHashMap<Signature, SignatureId>,
}

impl Module {
    /// The plan of a function's definition, with `this` and the VTT.
    pub(crate) fn function_plan(
        &mut self,
        function: FunctionId,
        variant: Variant,
    ) -> Result<Arc<Plan>> {
        let hidden = (self.abi).hidden_parameters(&self.model, function, variant)?;
        let ty = self.model.signature_of(function);
        let mut arguments: SmallVec<[TypeId; 8]> =
            SmallVec::from_elem(TypeId::VOID_POINTER, hidden);
        arguments.extend_from_slice(ty.parameters());
        self.plan(ty.result(), &arguments, Manner::of(ty))
    }

    pub(crate) fn fixed_plan(&mut self, result: TypeId, arguments: &[TypeId]) -> Result<Arc<Plan>> {
        self.plan(result, arguments, Manner::default())
    }

    pub(crate) fn plan(
        &mut self,
        result: TypeId,
        arguments: &[TypeId],
        manner: Manner,
    ) -> Result<Arc<Plan>> {
        let types = std::iter::once(&result).chain(arguments);
        let types: SmallVec<[TypeId; 8]> = types.map(|&ty| self.passed_as(ty)).collect();
        if let Some(plan) = self.plans.by_types[manner.index()].get(types.as_slice()) {
            return Ok(Arc::clone(plan));
        }
        let layout = match manner.convention {
            Convention::Microsoft => {
                self.abi
                    .microsoft_call_layout(&self.model, types[0], &types[1..])?
            }
            _ => self.abi.call_layout(&self.model, types[0], &types[1..])?,
        };
        let signature = self.signature(&layout, &types, manner)?;
        let known = self.plans.signatures.entry(signature);
        let signature = *known.or_insert_with_key(|new| self.program.signatures.push(new.clone()));
        let plan = Arc::new(Plan { layout, signature });
        self.plans.by_types[manner.index()].insert(types.as_slice().into(), Arc::clone(&plan));
        Ok(plan)
    }

    /// The simplest type that travels as `ty` does, so that many functions share a plan.
    fn passed_as(&self, ty: TypeId) -> TypeId {
        match self.model[ty] {
            Type::Pointer(_) | Type::LValueReference(_) | Type::RValueReference(_) => {
                TypeId::VOID_POINTER
            }
            Type::Qualified(_, inner) => self.passed_as(inner),
            Type::Enum(id) => self.model[id].underlying(),
            _ => ty,
        }
    }

    fn signature(
        &mut self,
        layout: &CallLayout,
        types: &[TypeId],
        manner: Manner,
    ) -> Result<Signature> {
        let mut signature = Signature {
            stack_size: layout.stack_size(),
            stack_align: layout.stack_align(),
            integer_registers: layout.integer_registers(),
            sse_registers: layout.sse_registers(),
            is_variadic: manner.is_variadic,
            convention: manner.convention,
            has_result_address: matches!(layout.result(), Transfer::Indirect(_)),
            ..Signature::default()
        };
        let result = self.pieces(layout.result(), types[0]);
        if signature.has_result_address {
            signature
                .parameters
                .extend(result.into_iter().map(Parameter::Piece));
        } else {
            signature.results = result;
        }
        for (transfer, &ty) in layout.arguments().iter().zip(&types[1..]) {
            if let Transfer::Memory(position) = *transfer {
                let (size, align) = (
                    self.abi.size_of(&self.model, ty)?,
                    self.abi.align_of(&self.model, ty)?,
                );
                signature.parameters.push(Parameter::Memory {
                    position,
                    size,
                    align,
                });
            }
            signature
                .parameters
                .extend(self.pieces(transfer, ty).into_iter().map(Parameter::Piece));
        }
        Ok(signature)
    }

    fn pieces(&self, transfer: &Transfer, ty: TypeId) -> Vec<Piece> {
        let extension = match self.model[ty] {
            Type::Bool => Extension::Zero,
            Type::Integer(integer) if integer.size().get() >= 4 => Extension::None,
            Type::Integer(integer) if integer.is_signed() => Extension::Sign,
            Type::Integer(_) => Extension::Zero,
            Type::BitInt {
                is_signed: true,
                width: ..=16,
            } => Extension::Sign,
            Type::BitInt { width: ..=16, .. } => Extension::Zero,
            _ => Extension::None,
        };
        match transfer {
            Transfer::Nothing | Transfer::Memory(_) => Vec::new(),
            &Transfer::Indirect(home) => vec![Piece {
                ty: Scalar::I64,
                home,
                extension,
            }],
            Transfer::Pieces(pieces) => {
                let lower = |piece: &cxxlift_itanium::Piece| Piece {
                    ty: piece.scalar(),
                    home: piece.home(),
                    extension,
                };
                pieces.iter().map(lower).collect()
            }
        }
    }
}

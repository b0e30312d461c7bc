//! How the arguments of each kind of call travel, worked out once.

use std::sync::Arc;

use cxxlift_abi::{
    Bytes, Convention, Error, FunctionId, FunctionType, InstructionSet, Referent, Result, Type,
    TypeId, Variant,
};
use cxxlift_ir::{Extension, Parameter, Piece, Scalar, Signature, SignatureId};
use cxxlift_itanium::{CallLayout, Transfer};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Module;

/// A call's layout in the ABI's terms, and in the IR's.
pub(crate) struct Plan {
    pub layout: CallLayout,
    pub signature: SignatureId,
    /// The size of the largest scalar that it passes or returns.
    pub widest: Bytes,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Manner {
    pub is_variadic: bool,
    /// How many arguments match a `...`.
    pub unnamed: usize,
    pub convention: Convention,
    /// The callee's, which says whether there are wide registers.
    pub instruction_set: InstructionSet,
}

impl Manner {
    pub fn of(ty: &FunctionType, instruction_set: InstructionSet) -> Self {
        Self {
            is_variadic: ty.is_variadic(),
            unnamed: 0,
            convention: ty.convention(),
            instruction_set,
        }
    }
}

/// Plans by the result's type followed by those of the arguments.
type ByTypes = FxHashMap<Box<[TypeId]>, Arc<Plan>>;

#[derive(Default)]
pub(super) struct Plans {
    by_types: FxHashMap<Manner, ByTypes>,
    signatures: FxHashMap<Signature, SignatureId>,
    /// The functions that have been taken for another object's, with their caller's instruction set.
    assumed: FxHashMap<FunctionId, InstructionSet>,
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
        self.plan(
            ty.result(),
            &arguments,
            Manner::of(ty, self.instruction_set_of(function)),
        )
    }

    /// The instructions that a function's definition may use.
    pub(crate) fn instruction_set_of(&self, function: FunctionId) -> InstructionSet {
        let own = self.model[function].instruction_set();
        own.unwrap_or(self.model.target().instruction_set())
    }

    /// The instruction set that a function without one is taken to have, by a caller that has this one.
    pub(crate) fn assume_instruction_set(
        &mut self,
        function: FunctionId,
        callers: InstructionSet,
    ) -> InstructionSet {
        if self.settled.contains_key(&Referent::Function(function)) {
            return self.instruction_set_of(function);
        }
        self.plans.assumed.insert(function, callers);
        callers
    }

    /// Fails if a function that is about to be defined has been passed its vectors in other registers.
    pub(crate) fn check_assumptions(&mut self, function: FunctionId) -> Result<()> {
        let Some(&assumed) = self.plans.assumed.get(&function) else {
            return Ok(());
        };
        let ty = self.model.signature_of(function).clone();
        let [called, defined] = [assumed, self.instruction_set_of(function)]
            .map(|set| self.plan(ty.result(), ty.parameters(), Manner::of(&ty, set)));
        match called?.signature == defined?.signature {
            true => Ok(()),
            false => Err(Error::new(
                "the function has been called as if it had its caller's instruction set: state its own",
            )),
        }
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
        let alike = self.plans.by_types.get(&manner);
        if let Some(plan) = alike.and_then(|plans| plans.get(types.as_slice())) {
            return Ok(Arc::clone(plan));
        }
        let (named, unnamed) = types[1..].split_at(arguments.len() - manner.unnamed);
        let layout = match manner.convention {
            Convention::Microsoft => {
                self.abi
                    .microsoft_call_layout(&self.model, types[0], named, unnamed)?
            }
            _ => {
                let (unnamed, set) = (
                    manner.is_variadic.then_some(unnamed),
                    manner.instruction_set,
                );
                (self.abi).call_layout_with(&self.model, types[0], named, unnamed, set)?
            }
        };
        let signature = self.signature(&layout, &types, manner)?;
        let scalars = (signature.parameters.iter().map(|it| it.ty()))
            .chain(signature.results.iter().map(|it| it.ty));
        let widest = scalars.map(Scalar::size).max().unwrap_or_default();
        let known = self.plans.signatures.entry(signature);
        let signature = *known.or_insert_with_key(|new| self.program.signatures.push(new.clone()));
        let plan = Arc::new(Plan {
            layout,
            signature,
            widest,
        });
        let alike = self.plans.by_types.entry(manner).or_default();
        alike.insert(types.as_slice().into(), Arc::clone(&plan));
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

//! Calls (Itanium ABI 3.1).
//!
//! ```text
//! p->f(x), f virtual        call load(load(p) + slot) ([result address,] p, pieces of x)
//! ```
//!
//! The order of hidden arguments is: the result's address, `this`, the VTT.

use std::sync::Arc;

use cxxlift_abi::{
    Align, Error, FunctionId, FunctionKind, InstructionSet, Passing, Result, Type, TypeId, Variant,
};
use cxxlift_ir::{self as ir, Access, Call, Op, SignatureId, Throws, Values};
use cxxlift_itanium::{Entity, Piece, Transfer};
use smallvec::SmallVec;

use super::handles::{Address, Role};
use super::kinds::Kind;
use super::{Builder, FloatEnvironment, Place, Precondition, Use, Value};
use crate::Exceptions;
use crate::module::{Manner, Plan};

/// What a call calls. A [`FunctionId`] stands for `Direct`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Callee {
    /// This very function, even if it is virtual.
    Direct(FunctionId),
    /// The same, with nothing assumed from its name. A call of the C library's `strlen` or `pow`
    /// is then made as it stands, as under `-fno-builtin`.
    Opaque(FunctionId),
    /// The final overrider of this virtual function.
    Virtual(FunctionId),
    /// What a pointer or a reference to a function refers to.
    Pointer(Value),
    /// What a pointer to a member function selects.
    Member(Value),
}

impl From<FunctionId> for Callee {
    fn from(function: FunctionId) -> Self {
        Self::Direct(function)
    }
}

/// An argument of a call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Argument {
    /// A value of the parameter's type. A pointer serves for a reference, and for `this`.
    Value(Value),
    /// The object that a reference or `this` refers to, or one that is passed by value.
    ///
    /// An object that is [`Passing::Indirect`] *is* the parameter: the caller constructs it for
    /// the call, and destroys it afterwards. One that is [`Passing::CalleeDestroys`] ends with the
    /// call, so its cleanup must be disarmed just before.
    Object(Place),
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Place> for Argument {
    fn from(place: Place) -> Self {
        Self::Object(place)
    }
}

/// A callee, found and ready to be called.
pub(super) struct Resolved {
    pub address: ir::Value,
    /// A function type.
    pub ty: TypeId,
    /// The function, if it is known by name. It is only for errors and guesses.
    pub named: Option<FunctionId>,
    /// `this` and the VTT.
    pub hidden: SmallVec<[ir::Value; 2]>,
    pub ending: Ending,
    /// The instruction set for which the arguments are passed.
    pub instruction_set: InstructionSet,
    /// Whether the callee is not taken for a function of the C library, whatever its name.
    pub is_opaque: bool,
}

/// How a callee can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ending {
    pub may_throw: bool,
    pub may_return: bool,
}

/// # Calls
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // struct Shape { virtual double scaled(double); };
/// // double f(Shape& shape) { return shape.scaled(2); }
/// # let model = module.model_mut();
/// # let shape = model.declare_class("Shape")?;
/// # let ty = model.function_type(TypeId::DOUBLE, [TypeId::DOUBLE])?;
/// # let method = model.add_function(Function::method(shape, "scaled", ty))?;
/// # model.define_class(shape, ClassDefinition::new().with_virtual(method))?;
/// # let reference = model.reference(shape.ty())?;
/// # let ty = model.function_type(TypeId::DOUBLE, [reference])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let scaled = builder.model().find_method(shape, "scaled")?;
/// let object = builder.argument(0)?;
/// let two = builder.constant(TypeId::DOUBLE, &Constant::double(2.0))?;
/// let result = builder.call(Callee::Virtual(scaled), &[object.into(), two.into()])?;
/// builder.ret(result)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Calls a function. For a member function the object comes first, already converted to the
    /// function's class. Arguments for `...` are passed as they are, so the caller promotes them.
    ///
    /// A result that is not trivial for calls needs [`Self::call_into`].
    pub fn call(&mut self, callee: impl Into<Callee>, arguments: &[Argument]) -> Result<Value> {
        let (resolved, arguments) = self.resolve(callee.into(), arguments)?;
        self.call_resolved(resolved, arguments, None)
    }

    /// Calls a function, whose result initialises `destination`.
    pub fn call_into(
        &mut self,
        destination: Place,
        callee: impl Into<Callee>,
        arguments: &[Argument],
    ) -> Result<()> {
        self.own(destination.builder)?;
        let (resolved, arguments) = self.resolve(callee.into(), arguments)?;
        self.call_resolved(resolved, arguments, Some(destination))
            .map(drop)
    }

    /// Finds the callee, and gives the arguments that are left after the object.
    pub(super) fn resolve<'a>(
        &mut self,
        callee: Callee,
        all: &'a [Argument],
    ) -> Result<(Resolved, &'a [Argument])> {
        let function = match callee {
            Callee::Direct(function) | Callee::Opaque(function) | Callee::Virtual(function) => {
                function
            }
            Callee::Pointer(pointer) => {
                let (address, ty) = self.pointer_operand(pointer)?;
                let resolved = self.indirect(address, ty, &[])?;
                self.check_operation(Precondition::Callee(pointer))?;
                return Ok((resolved, all));
            }
            Callee::Member(pointer) => {
                self.own(pointer.builder)?;
                let (Type::MemberPointer(class, ty), Kind::FunctionMember) =
                    (self.model()[pointer.ty].clone(), self.kind(pointer.ty))
                else {
                    return self.expected("a pointer to a member function", pointer.ty);
                };
                let (object, rest) = self.split_object(class, (None, pointer.ty), all)?;
                let (address, this) = self.bind_member_function(pointer, object)?;
                return Ok((self.indirect(address, ty, &[this])?, rest));
            }
        };
        self.check(function)?;
        let (this, rest) = match self.model()[function].kind() {
            FunctionKind::Method(class) | FunctionKind::Destructor(class) => {
                let (this, rest) =
                    self.split_object(class.ty(), (Some(function), class.ty()), all)?;
                (Some(this), rest)
            }
            FunctionKind::Constructor(_) => {
                let name = self.model().describe_function(function);
                return self.fail(format!(
                    "'{name}' is a constructor, so `construct` calls it"
                ));
            }
            _ => (None, all),
        };
        let mut resolved = match (callee, this) {
            (Callee::Virtual(_), Some(this)) => {
                self.dispatched(function, Variant::Complete, this)?
            }
            (Callee::Virtual(_), None) => {
                let name = self.model().describe_function(function);
                return self.fail(format!(
                    "a virtual call needs a member function, not '{name}'"
                ));
            }
            _ => self.direct(function, Variant::Complete, this.as_slice())?,
        };
        resolved.is_opaque |= matches!(callee, Callee::Opaque(_));
        Ok((resolved, rest))
    }

    fn split_object<'a>(
        &mut self,
        class: TypeId,
        (named, ty): (Option<FunctionId>, TypeId),
        all: &'a [Argument],
    ) -> Result<(ir::Value, &'a [Argument])> {
        let Some((&object, rest)) = all.split_first() else {
            let callee = self.describe_callee(named, ty);
            return self.fail(format!(
                "a call of {callee} needs an object as its first argument"
            ));
        };
        let this = self.referent(object, class).map_err(|error| {
            error.about(format!("the object of {}", self.describe_callee(named, ty)))
        })?;
        let object = match object {
            Argument::Object(place) => place,
            Argument::Value(pointer) => self.deref(pointer)?,
        };
        self.check_pointee(object, Use::MemberCall)?;
        Ok((this, rest))
    }

    /// A callee by its name, or else by its type.
    #[cold]
    fn describe_callee(&self, named: Option<FunctionId>, ty: TypeId) -> String {
        match named {
            Some(function) => format!("'{}'", self.model().describe_function(function)),
            None => format!("a function of type '{}'", self.model().describe_type(ty)),
        }
    }

    /// Says which argument an error is about. As in C++, they count from 1, after the object.
    #[cold]
    pub(super) fn blame_argument(&self, error: Error, callee: &Resolved, index: usize) -> Error {
        let callee = self.describe_callee(callee.named, callee.ty);
        error.about(format!("argument {} of {callee}", index + 1))
    }

    #[cold]
    pub(super) fn blame_result(&self, error: Error, callee: &Resolved) -> Error {
        let callee = self.describe_callee(callee.named, callee.ty);
        error.about(format!("the result of {callee}"))
    }

    /// The address that an argument gives to a reference to `ty`.
    pub(super) fn referent(&mut self, argument: Argument, ty: TypeId) -> Result<ir::Value> {
        let (address, given) = match argument {
            Argument::Value(pointer) => self.pointer_operand(pointer)?,
            Argument::Object(place) => {
                let address = self.whole_address(place)?;
                (self.materialise(address), place.ty)
            }
        };
        let is_checked = match (self.kind(given), self.kind(ty)) {
            (Kind::Class(_), Kind::Class(_)) => true,
            // Any pointer stands for any other, and these stand for raw storage.
            _ if matches!(argument, Argument::Value(_)) || self.model().is_trusting() => false,
            (Kind::Void | Kind::Array(..) | Kind::Other, _)
            | (_, Kind::Array(..) | Kind::Other) => false,
            _ => true,
        };
        if is_checked {
            self.require_type(given, ty)?;
        }
        Ok(address)
    }

    pub(super) fn direct(
        &mut self,
        function: FunctionId,
        variant: Variant,
        hidden: &[ir::Value],
    ) -> Result<Resolved> {
        let address = self.entity_address(Entity::Function(function, variant))?;
        if self.model()[function].complaint().is_some() {
            self.keep_location();
        }
        let declaration = &self.model()[function];
        let mut resolved = self.indirect(address, declaration.ty(), hidden)?;
        resolved.ending.may_throw &= !declaration.never_throws();
        resolved.ending.may_return = !declaration.never_returns();
        (resolved.named, resolved.is_opaque) = (Some(function), false);
        resolved.instruction_set = self.instruction_set_for(function)?;
        Ok(resolved)
    }

    pub(super) fn dispatched(
        &mut self,
        function: FunctionId,
        variant: Variant,
        this: ir::Value,
    ) -> Result<Resolved> {
        let slot = self.query(|abi, model| abi.slot_offset(model, function, variant))?;
        let vtable = self.read_vtable_pointer(this)?;
        let entry = self.displace(vtable, slot.get());
        let address = self.vtable_function(vtable, entry);
        let mut resolved = self.indirect(address, self.model()[function].ty(), &[this])?;
        resolved.named = Some(function);
        resolved.instruction_set = self.instruction_set_for(function)?;
        Ok(resolved)
    }

    /// Notes a virtual call, at the level that guesses what such calls reach.
    fn method_to_guess(&mut self, callee: &Resolved) -> Option<ir::MethodId> {
        let function = callee.named?;
        let is_dispatched = self.module.options.level() == ir::Level::O2
            && !self.recording.body.op(callee.address).floats()
            && self.model().virtual_function(function).is_some()
            && self.is_reachable();
        is_dispatched.then(|| {
            self.module.program.methods.push(ir::Method {
                function: Some(function),
                overriders: Vec::new(),
            })
        })
    }

    fn indirect(&self, address: ir::Value, ty: TypeId, hidden: &[ir::Value]) -> Result<Resolved> {
        let Type::Function(function) = &self.model()[ty] else {
            return self.expected("a function", ty);
        };
        let ending = Ending {
            may_throw: !function.is_noexcept(),
            may_return: true,
        };
        let hidden = hidden.into();
        Ok(Resolved {
            address,
            ty,
            named: None,
            hidden,
            ending,
            instruction_set: self.instruction_set(),
            is_opaque: true,
        })
    }

    /// The plan of a call, the type of its result, and those of all its arguments.
    pub(super) fn plan_call(
        &mut self,
        callee: &Resolved,
        arguments: &[Argument],
    ) -> Result<(Arc<Plan>, TypeId, SmallVec<[TypeId; 8]>)> {
        let Type::Function(function) = &self.model()[callee.ty] else {
            return self.expected("a function", callee.ty);
        };
        let (declared, result) = (
            function.parameters().len(),
            self.value_type(function.result()),
        );
        let manner = Manner {
            unnamed: arguments.len().saturating_sub(declared),
            ..Manner::of(function, callee.instruction_set)
        };
        if arguments.len() < declared || arguments.len() > declared && !manner.is_variadic {
            let name = self.describe_callee(callee.named, callee.ty);
            let least = if manner.is_variadic { "at least " } else { "" };
            let plural = if declared == 1 { "" } else { "s" };
            let object = match callee.hidden.is_empty() {
                true => "",
                false => " besides its object",
            };
            return self.fail(format!(
                "{name} takes {least}{declared} argument{plural}{object}, and is given {}",
                arguments.len()
            ));
        }
        let mut types: SmallVec<[TypeId; 8]> =
            callee.hidden.iter().map(|_| TypeId::VOID_POINTER).collect();
        types.extend_from_slice(function.parameters());
        for argument in &arguments[declared..] {
            let (builder, ty) = match *argument {
                Argument::Value(value) => (value.builder, value.ty),
                Argument::Object(place) => (place.builder, place.ty),
            };
            self.own(builder)?;
            types.push(self.value_type(ty));
        }
        let plan = self.with_module(|module| module.plan(result, &types, manner));
        let plan = plan.map_err(|error| {
            error.about(format!(
                "a call of {}",
                self.describe_callee(callee.named, callee.ty)
            ))
        })?;
        Ok((plan, result, types))
    }

    pub(super) fn call_resolved(
        &mut self,
        callee: Resolved,
        arguments: &[Argument],
        destination: Option<Place>,
    ) -> Result<Value> {
        let (plan, result, types) = self.plan_call(&callee, arguments)?;
        if !self.has_registers_for(&plan) {
            return self.call_through_adapter(callee, arguments, (result, &types), destination);
        }
        let storage = self.result_storage(&plan, result, destination);
        let storage = storage.map_err(|error| self.blame_result(error, &callee))?;
        let mut values = Values::new();
        if let (Some(storage), true) = (storage, plan.has_result_address()) {
            values.push(self.materialise(storage.address));
        }
        values.extend_from_slice(&callee.hidden);
        let passed = types
            .iter()
            .zip(plan.layout.arguments())
            .skip(callee.hidden.len());
        for (index, (&argument, (&ty, transfer))) in arguments.iter().zip(passed).enumerate() {
            (self.pass(argument, ty, transfer, &mut values))
                .map_err(|error| self.blame_argument(error, &callee, index))?;
        }
        let results = self.raw_call(callee.address, plan.signature, values, callee.ending);
        let method = self.method_to_guess(&callee);
        if let Some(call) = self.recording.body.calls.values_mut().next_back() {
            call.is_opaque |= callee.is_opaque;
            call.method = call.method.or(method);
        }

        let value = match (storage, results.first()) {
            (None, Some(&raw)) => self.value(raw, result),
            (None, None) => self.void(),
            (Some(storage), _) => {
                if let Transfer::Pieces(pieces) = plan.layout.result() {
                    self.write_pieces(storage.address, pieces, &results);
                }
                match destination {
                    Some(place) if place.address.base == storage.address.base => self.void(),
                    _ => self.freeze(storage)?,
                }
            }
        };
        let value = self.extended(value.raw, value.ty);
        if let Some(destination) = destination.filter(|_| value.ty != TypeId::VOID) {
            self.store(destination, value)?;
        }
        if !callee.ending.may_return {
            self.unreachable();
        }
        Ok(value)
    }

    /// Where a call's result is put, unless it is nothing or one scalar.
    fn result_storage(
        &mut self,
        plan: &Plan,
        ty: TypeId,
        destination: Option<Place>,
    ) -> Result<Option<Place>> {
        if let Some(destination) = destination {
            self.require_type(ty, destination.ty)?;
        }
        if ty == TypeId::VOID || !plan.has_result_address() && self.passed_scalar(ty)?.is_some() {
            return Ok(None);
        }
        let class = self.model().as_class(ty);
        let is_copyable = class.is_none_or(|class| self.model().passing(class) == Passing::Trivial);
        match destination {
            // A callee may write the tail padding, where a base or a member holds something else.
            Some(place) if is_copyable && self.shares_padding(place)? => {
                self.temporary(ty).map(Some)
            }
            Some(place) => Ok(Some(place)),
            None if is_copyable => self.temporary(ty).map(Some),
            None => {
                let ty = self.model().describe_type(ty);
                self.fail(format!(
                    "'{ty}' is not trivial for calls, so it needs `call_into`"
                ))
            }
        }
    }

    fn shares_padding(&mut self, place: Place) -> Result<bool> {
        let is_whole = matches!(place.role, Role::Whole | Role::Unknown);
        Ok(!is_whole && self.owned_size(place)? < self.size_of(place.ty)?)
    }

    pub(super) fn pass(
        &mut self,
        argument: Argument,
        ty: TypeId,
        transfer: &Transfer,
        values: &mut Values,
    ) -> Result<()> {
        if let Type::LValueReference(to) | Type::RValueReference(to) = self.model()[ty] {
            values.push(self.referent(argument, to)?);
            if let Argument::Object(object) = argument {
                self.check_pointee(object, Use::Binding)?;
            }
            return Ok(());
        }
        if matches!(transfer, Transfer::Pieces(_)) && self.passed_scalar(ty)?.is_some() {
            let value = match argument {
                Argument::Value(value) => value,
                Argument::Object(place) => self.load(place)?,
            };
            values.push(self.typed(value, ty)?);
            return Ok(());
        }
        let class = self.model().as_class(ty);
        let is_trivial =
            || class.is_none_or(|class| self.model().passing(class) == Passing::Trivial);
        let object = match (argument, transfer) {
            // g++ passes some trivial classes by address, as `ms_abi` does any large value, and the
            // callee must not change the source. Under `ms_abi` it may take the copy to be aligned.
            (_, Transfer::Indirect(_)) if is_trivial() => {
                let copy = self.allocate(self.temporary_scope(), ty, Align::SIXTEEN)?;
                match argument {
                    Argument::Object(place) if class.is_some() => self.copy(copy, place)?,
                    Argument::Object(place) => {
                        let value = self.load(place)?;
                        self.store(copy, value)?;
                    }
                    Argument::Value(value) => self.store(copy, value)?,
                }
                copy
            }
            (Argument::Object(place), _) => place,
            (Argument::Value(value), Transfer::Indirect(_)) => {
                let [ty, given] = [ty, value.ty].map(|it| self.model().describe_type(it));
                return self.fail(format!(
                    "expected the place of a '{ty}', which is not trivial for calls, found a \
                    value of type '{given}'"
                ));
            }
            (Argument::Value(value), _) => self.spill(value)?,
        };
        let address = self.whole_address(object)?;
        self.require_type(object.ty, ty)?;
        match transfer {
            Transfer::Nothing => {}
            Transfer::Pieces(pieces) => self.read_pieces(address, pieces, values),
            Transfer::Memory(_) | Transfer::Indirect(_) => values.push(self.materialise(address)),
        }
        Ok(())
    }

    pub(super) fn read_pieces(&mut self, object: Address, pieces: &[Piece], values: &mut Values) {
        for piece in pieces {
            let address = self.displace(object, piece.offset().offset().get());
            values.push(self.read(piece.scalar(), address, Access::Plain));
        }
    }

    pub(super) fn write_pieces(&mut self, object: Address, pieces: &[Piece], values: &[ir::Value]) {
        for (piece, &value) in pieces.iter().zip(values) {
            let address = self.displace(object, piece.offset().offset().get());
            self.write(address, value, Access::Plain);
        }
    }

    pub(super) fn raw_call(
        &mut self,
        callee: ir::Value,
        signature: SignatureId,
        arguments: Values,
        ending: Ending,
    ) -> Values {
        let may_throw = ending.may_throw && self.module.options.exceptions == Exceptions::Enabled;
        let throws = if may_throw {
            Throws::Propagates
        } else {
            Throws::Never
        };
        let body = &mut self.recording.body;
        let pieces = self.module.program.signatures[signature].results.iter();
        let results: Values = pieces
            .map(|piece| body.add_value(Op::Result, piece.ty))
            .collect();
        let call = Call {
            callee,
            signature,
            arguments,
            results: results.clone(),
            throws,
            is_opaque: self.float_environment == FloatEnvironment::Accessed,
            is_tail: false,
            method: None,
        };
        let call = body.calls.push(call);
        self.effect(Op::Call(call));
        results
    }
}

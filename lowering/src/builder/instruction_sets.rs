//! Calls between functions that have different instruction sets.
//!
//! A function with AVX takes wide vectors in registers that a caller without it cannot touch. Such a caller
//! goes through an adapter, which has the callee's instruction set and takes everything by address:
//!
//! ```text
//! r = f(v)         adapter(f, &r, &v)              adapter: *r = f(*v)
//! ```

use cxxlift_abi::{FunctionId, Inlining, InstructionSet, Linkage, Result, Type, TypeId};
use cxxlift_ir::Values;

use super::calls::{Ending, Resolved};
use super::handles::Role;
use super::{Argument, Builder, Place, Purpose, Value};
use crate::module::Plan;

impl Builder<'_> {
    /// The instructions that the function may use.
    ///
    /// They also decide how it passes wide vectors through a pointer to a function, and to another
    /// object's function that has no [set of its own](cxxlift_abi::Function::instruction_set), as with
    /// g++.
    pub fn instruction_set(&self) -> InstructionSet {
        self.recording.body.instruction_set
    }

    pub(super) fn has_extensions(&self) -> bool {
        self.instruction_set() != InstructionSet::default()
    }

    /// The instruction set for which a call of a function passes its arguments.
    pub(super) fn instruction_set_for(&mut self, function: FunctionId) -> Result<InstructionSet> {
        let (callee, own) = (&self.model()[function], self.instruction_set());
        let Some(theirs) = callee.instruction_set() else {
            let usual = self.model().target().instruction_set();
            if own.vector_size() == usual.vector_size() || callee.linkage() != Linkage::External {
                return Ok(usual);
            }
            return Ok(self.module.assume_instruction_set(function, own));
        };
        if callee.inlining() == Inlining::Always
            && self.function().is_some()
            && !own.includes(theirs)
        {
            let missing = theirs.extensions().filter(|name| !own.has(name));
            let implied = |name: &&str| {
                let set = InstructionSet::default().with(name).unwrap_or_default();
                set.extensions().count()
            };
            return self.fail(format!(
                "'{}' must be inlined, and needs the instruction set '{}', which its caller lacks",
                self.model().describe_name(callee.name()),
                missing.max_by_key(implied).unwrap_or_default(),
            ));
        }
        Ok(theirs)
    }

    /// Whether this function has the registers in which a call's values travel.
    pub(super) fn has_registers_for(&self, plan: &Plan) -> bool {
        plan.widest <= self.instruction_set().vector_size()
    }

    /// Makes a call whose result and arguments, the hidden ones included, have these types.
    pub(super) fn call_through_adapter(
        &mut self,
        callee: Resolved,
        arguments: &[Argument],
        (result, types): (TypeId, &[TypeId]),
        destination: Option<Place>,
    ) -> Result<Value> {
        if matches!(self.purpose, Purpose::Fragment(_)) {
            return self.fail("a wide vector cannot be passed in a register from here");
        }
        let storage = match destination {
            _ if result == TypeId::VOID => None,
            Some(place) if self.model().as_class(result).is_some() => Some(place),
            _ => Some(self.temporary(result)?),
        };
        let mut addresses = Values::from_slice(&[callee.address]);
        addresses.extend_from_slice(&callee.hidden);
        let mut objects = Vec::new();
        for (&argument, &ty) in arguments.iter().zip(&types[callee.hidden.len()..]) {
            let object = match (&self.model()[ty], argument) {
                (&(Type::LValueReference(to) | Type::RValueReference(to)), _) => {
                    let address = self.referent(argument, to)?;
                    self.place(address, to, Role::Unknown)
                }
                (_, Argument::Value(value)) => self.spill(value)?,
                (_, Argument::Object(place)) if place.is_bit_field() => {
                    let value = self.load(place)?;
                    self.spill(value)?
                }
                (_, Argument::Object(place)) => place,
            };
            objects.push(object);
        }
        objects.extend(storage);
        for object in &objects {
            addresses.push(self.materialise(object.address));
        }

        let (symbol, ending) = (self.module.internal_function("call.wide"), callee.ending);
        let mut adapter = Builder::for_helper(
            self.module,
            Purpose::Helper(symbol),
            TypeId::VOID,
            addresses.len(),
        )?;
        adapter.recording.body.instruction_set = callee.instruction_set;
        let (signature, first) = (adapter.frame.signature(), 1 + callee.hidden.len());
        let inner = Resolved {
            address: adapter.incoming(0),
            hidden: (1..first).map(|at| adapter.incoming(at)).collect(),
            ending: Ending {
                may_return: true,
                ..ending
            },
            ..callee
        };
        let received = |(at, object): (usize, &Place)| {
            let is_whole = object.role == Role::Whole;
            let role = if is_whole {
                Role::Whole
            } else {
                Role::Overlapping
            };
            adapter.place(adapter.incoming(at), object.ty, role)
        };
        let mut places: Vec<Place> = (first..).zip(&objects).map(received).collect();
        let into = storage.and_then(|_| places.pop());
        let passed: Vec<Argument> = places.into_iter().map(Argument::Object).collect();
        let defined = (adapter.call_resolved(inner, &passed, into)).and_then(|_| adapter.finish());
        self.located(defined)?;

        let address = self.symbol_address(symbol);
        self.raw_call(address, signature, addresses, ending);
        let value = match (storage, destination) {
            (Some(storage), None) => self.freeze(storage)?,
            (Some(storage), Some(place)) if self.model().as_class(result).is_none() => {
                let value = self.freeze(storage)?;
                self.store(place, value).map(|()| value)?
            }
            _ => self.void(),
        };
        if !ending.may_return {
            self.unreachable();
        }
        Ok(value)
    }
}

//! Classes of which only the size, the alignment and the passing are known.
//!
//! Such a class is defined with unnamed members that stand in for the real ones, so layout and
//! calls need no rule of their own for it.

use crate::model::Provenance;
use crate::{
    Align, Bytes, ClassDefinition, ClassId, Field, Id, Model, Passing, Result, Type, TypeId,
};

/// The largest class that the psABI passes in registers, unless it is a single vector.
const LARGEST_IN_REGISTERS: u64 = 16;

/// How an opaque class is passed and returned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpaquePassing {
    /// By address: a copy constructor, a move constructor or the destructor is not trivial.
    Indirect,
    /// As bytes on the stack: it is trivial for calls, and has more than 16 bytes.
    Memory,
    /// As a C struct whose members have these scalar or vector types, which must fill its size.
    ///
    /// They decide between integer and SSE registers, so `[LONG, DOUBLE]` takes one of each. A class
    /// that holds this one may put it at any multiple of its alignment, so give the types at least
    /// that finely: `[FLOAT, INT]`, and not `[LONG]`, for a `float` and an `int`.
    Like(Vec<TypeId>),
}

/// What is known of a class whose bases and members are not.
#[derive(Clone, Debug)]
pub struct Opaque {
    size: Bytes,
    align: Align,
    passing: OpaquePassing,
    pod_for_layout: bool,
}

impl Opaque {
    /// A class with this `sizeof` and `alignof`.
    pub fn new(size: Bytes, align: Align, passing: OpaquePassing) -> Self {
        Self {
            size,
            align,
            pod_for_layout: passing != OpaquePassing::Indirect,
            passing,
        }
    }

    properties! {
        /// Whether it is a POD for the purpose of layout, as it is by default unless it is passed by
        /// address. That decides whether the tail padding of a class that holds it is reused.
        pod_for_layout, with_pod_for_layout: bool;
    }
}

impl Model {
    /// Completes a class without describing it. It can be a variable, a member, an element, a
    /// parameter and a result, but not a base or a `[[no_unique_address]]` member.
    ///
    /// Declare its destructor first, unless that is trivial. It has only the constructions and
    /// assignments that [`Self::state_operation`] gives it.
    ///
    /// ```
    /// use cxxlift_abi::{Align, Bytes, Function, Means, Model, Opaque, OpaquePassing, Operation, TypeId};
    ///
    /// let mut model = Model::default();
    /// let session = model.declare_class("Session")?;
    /// let ty = model.function_type(TypeId::VOID, [])?;
    /// let constructor = model.add_function(Function::constructor(session, ty))?;
    /// model.add_function(Function::destructor(session, None))?;
    /// let opaque = Opaque::new(Bytes::new(48), Align::EIGHT, OpaquePassing::Indirect);
    /// model.define_opaque_class(session, opaque)?;
    /// model.state_operation(session, Operation::DefaultConstruct, Means::Function(constructor))?;
    /// # Ok::<(), cxxlift_abi::Error>(())
    /// ```
    pub fn define_opaque_class(&mut self, class: ClassId, opaque: Opaque) -> Result<()> {
        self.check(class)?;
        let position = self.position(self[class].location());
        let types = (self.stand_ins(class, &opaque)).map_err(|error| error.at(position))?;
        let definition = ClassDefinition::new()
            .with_align(opaque.align)
            .with_pod_for_layout(opaque.pod_for_layout)
            .with_passing(match opaque.passing {
                OpaquePassing::Indirect => Passing::Indirect,
                _ => Passing::Trivial,
            });
        let fields = types.into_iter().map(|ty| Field::new("", ty));
        self.define_class(class, fields.fold(definition, ClassDefinition::with_field))?;
        self.classes[class.index()].provenance = Provenance::Opaque;
        Ok(())
    }

    /// Whether [`Self::define_opaque_class`] has defined a class.
    pub fn is_opaque_class(&self, class: ClassId) -> bool {
        self.is_defined(class) && self.classes[class.index()].provenance == Provenance::Opaque
    }

    /// The types of the members that stand in for an opaque class's own.
    fn stand_ins(&mut self, class: ClassId, opaque: &Opaque) -> Result<Vec<TypeId>> {
        let (size, align) = (opaque.size.get(), opaque.align.bytes().get());
        if size == 0 || !size.is_multiple_of(align) {
            let fault = format!(
                "has the size {size}, which is no positive multiple of its alignment, {align}"
            );
            return self.refuse_class(class, fault);
        }
        let types = match &opaque.passing {
            OpaquePassing::Memory if size <= LARGEST_IN_REGISTERS => {
                let fault = format!(
                    "has only {size} bytes, so it is passed in registers: say which with \
                    `OpaquePassing::Like`"
                );
                return self.refuse_class(class, fault);
            }
            OpaquePassing::Like(types) => types,
            _ => return Ok(vec![self.array(TypeId::UNSIGNED_CHAR, size)?]),
        };
        let mut end = 0_u64;
        for &ty in types {
            self.check(ty)?;
            let fault = match self.natural_size(ty) {
                Some(natural) if natural <= align => {
                    end = end.next_multiple_of(natural) + natural;
                    continue;
                }
                Some(natural) => format!("is aligned to {natural} and not {align}"),
                None => "is no integer, pointer, floating-point type or vector".to_owned(),
            };
            let ty = self.describe_type(ty);
            return self.refuse_class(
                class,
                format!("cannot be passed like '{ty}', which {fault}"),
            );
        }
        match end.next_multiple_of(align) {
            filled if filled == size => Ok(types.clone()),
            filled => {
                let fault = format!("has {size} bytes, and is passed like a struct of {filled}");
                self.refuse_class(class, fault)
            }
        }
    }

    /// The size of a type that is aligned to its size.
    fn natural_size(&self, ty: TypeId) -> Option<u64> {
        match self[ty] {
            Type::Bool => Some(1),
            Type::Integer(integer) => Some(integer.size().get()),
            Type::Float(float) => Some(float.size().get()),
            Type::Pointer(_) => Some(8),
            Type::Enum(id) => self.natural_size(self[id].underlying()),
            Type::Vector(lane, lanes) => {
                Some((self.natural_size(lane)? * u64::from(lanes)).next_power_of_two())
            }
            _ => None,
        }
    }
}

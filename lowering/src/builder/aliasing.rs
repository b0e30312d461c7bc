//! What the optimiser is told about which accesses can touch the same bytes.
//!
//! ```text
//! p->count = 1        Store [p+8], 1 kinds 1 member 5 at 8
//! p[i]                Add p, 4 * i inside
//! ```
//!
//! Types are grouped more coarsely than the languages group them. Integers of one size are one group
//! with their enumerations, and different pointer types may share a group by chance.

use cxxlift_abi::{ClassId, ClassKey, FieldId, Offset, Result, Type, TypeId};
use cxxlift_ir::{self as ir, BlockId, Kinds, Member, Op, Pointee, Tag};
use rustc_hash::FxHashMap;

use super::{Builder, Place, Purpose};

const BOOL: Kinds = Kinds(1 << 1);
const SHORT: Kinds = Kinds(1 << 2);
const LONG: Kinds = Kinds(1 << 3);
const FLOAT: Kinds = Kinds(1 << 4);
const DOUBLE: Kinds = Kinds(1 << 5);
const OTHER_NUMBER: Kinds = Kinds(1 << 6);
/// A `void*` may be any pointer, even that to a virtual table.
const POINTERS: Kinds = Kinds(u32::MAX << 7);
const VTABLE_POINTER: Kinds = Kinds(1 << 7);
/// The groups of all other pointers are the bits from this one on.
const FIRST_POINTER: u32 = 8;

/// What a module remembers of the classes in its tags.
#[derive(Default)]
pub(crate) struct Tags {
    /// The groups of the scalars in each class that has been copied.
    kinds: FxHashMap<ClassId, Kinds>,
    /// The classes whose members have been named, and those that accessed pointers point to.
    owners: Numbering,
    targets: Numbering,
}

/// Counts classes from 1, in the order in which code uses them. Their ids would not do, since debug
/// information changes those.
#[derive(Default)]
struct Numbering(FxHashMap<ClassId, usize>);

impl Numbering {
    fn number(&mut self, class: ClassId) -> usize {
        let next = self.0.len() + 1;
        *self.0.entry(class).or_insert(next)
    }
}

/// Which accesses to an object there may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Aliasing {
    /// The front end has not said, so any.
    Unsaid,
    /// Those that its type allows.
    ByType,
    /// Any, whatever the front end says later: it is in a union, or has been given another type.
    Free,
}

/// A transformation of loops that the source can forbid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoopChange {
    /// Making copies of a loop's body.
    Unrolling,
    /// Running several iterations at once.
    Vectorising,
    /// Calling a function of the C library, such as `memset`, in its place.
    Replacing,
}

/// # Promises to the optimiser
///
/// Each of these matters only under one of the module's [`Assumptions`](crate::Assumptions).
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let options = Options::new().with_level(Level::O2).with_assumptions(Assumptions::of_cxx());
/// # let mut module = Module::new(options);
/// // int f(int* __restrict p) { return *p; }
/// # let model = module.model_mut();
/// # let pointer = model.pointer(TypeId::INT)?;
/// # let ty = model.function_type(TypeId::INT, [pointer])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// builder.restrict_parameter(0)?;
/// let pointer = builder.argument(0)?;
/// let object = builder.deref(pointer)?.with_type_rules();
/// let value = builder.load(object)?;
/// builder.ret(value)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Says that a pointer or reference parameter is `restrict`: while the function runs, what is
    /// changed through it is reached in no other way.
    pub fn restrict_parameter(&mut self, index: usize) -> Result<()> {
        let (ty, position) = (self.parameter_type(index)?, self.position_of(index)?);
        if self.model().pointee(ty).is_none() {
            return self.expected("a pointer or a reference", ty);
        }
        if self.module.options.assumptions().distinct_objects() {
            self.pointee(position).is_restricted = true;
        }
        Ok(())
    }

    /// Forbids a change to all loops of this function, and of any that it is inlined into.
    pub fn forbid(&mut self, change: LoopChange) {
        let body = &mut self.recording.body;
        match change {
            LoopChange::Unrolling => body.forbids_unrolling = true,
            LoopChange::Vectorising => body.forbids_vectors = true,
            LoopChange::Replacing => body.forbids_idioms = true,
        }
    }

    fn type_referred_to(&self, ty: TypeId) -> Option<TypeId> {
        match self.model()[self.model().unqualified(ty)] {
            Type::LValueReference(referent) | Type::RValueReference(referent) => Some(referent),
            _ => None,
        }
    }

    fn pointee(&mut self, position: usize) -> &mut Pointee {
        let body = &mut self.recording.body;
        let count = body.blocks[BlockId::ENTRY].parameters.len();
        body.pointees.resize(count, Pointee::default());
        &mut body.pointees[position]
    }

    /// Notes how much can be read through `this` and through each reference parameter. A front end has
    /// defined the classes that it uses by the time that it finishes the function.
    pub(super) fn note_referents(&mut self) -> Result<()> {
        let Purpose::Function(function) = self.purpose else {
            return Ok(());
        };
        if !self.module.options.assumptions().valid_references() {
            return Ok(());
        }
        let class = self.model()[function].kind().class();
        let count = self.model().signature_of(function).parameters().len();
        if let (Some(class), Some(this)) = (class, self.frame.this) {
            let parameters = &self.recording.body.blocks[BlockId::ENTRY].parameters;
            let position = usize::from(parameters[0] != this);
            self.pointee(position).readable = self.least_size(class.ty())?;
        }
        for index in 0..count {
            if let Some(referent) = self.type_referred_to(self.parameter_type(index)?) {
                let position = self.position_of(index)?;
                self.pointee(position).readable = self.least_size(referent)?;
            }
        }
        Ok(())
    }

    /// The bytes that any object of a type has, even as a base.
    fn least_size(&mut self, ty: TypeId) -> Result<u32> {
        let size = match self.model()[self.model().unqualified(ty)] {
            Type::Class(class) if self.model().definition(class).is_ok() => {
                let layout = self.query(|abi, model| abi.layout(model, class))?;
                match layout.is_empty() {
                    true => 0,
                    false => layout.dsize().min(layout.nvsize()).get(),
                }
            }
            Type::Bool | Type::Integer(_) | Type::Float(_) | Type::Pointer(_) => {
                self.size_of(ty)?.get()
            }
            _ => 0,
        };
        Ok(u32::try_from(size).unwrap_or(u32::MAX))
    }

    /// Says that a sum stays in the object of its first operand, or that a difference is within one.
    pub(super) fn keep_inside(&mut self, value: ir::Value) {
        let inst = &mut self.recording.body.values[value];
        inst.promises.stays_inside = self.module.options.assumptions().distinct_objects()
            && matches!(inst.op, Op::Binary(..));
    }

    /// How the parts of an object may be accessed.
    pub(super) fn aliasing_of_parts(&self, whole: Place) -> Aliasing {
        let model = self.model();
        if !self.module.options.assumptions().type_rules() {
            return Aliasing::Free;
        }
        match model[model.unqualified(whole.ty)] {
            Type::Class(class) if model[class].key() == ClassKey::Union => Aliasing::Free,
            Type::Vector(..) => Aliasing::Free,
            _ => whole.aliasing,
        }
    }

    /// Says which member a place is.
    pub(super) fn name_member(&mut self, place: Place, id: FieldId, offset: Offset) -> Place {
        if place.aliasing == Aliasing::Free || place.is_bit_field() {
            return place.without_type_rules();
        }
        let member = Member::new(
            self.module.tags.owners.number(id.class()),
            offset.get() as u64,
        );
        let model = self.model();
        let member = match model[model.unqualified(place.ty)] {
            // Such an array often stands for more elements than it has.
            Type::Array(_, None | Some(0 | 1)) => Member::UNKNOWN,
            Type::Array(..) | Type::Class(_) | Type::Complex(_) => member.as_aggregate(),
            _ => member,
        };
        Place { member, ..place }
    }

    /// The tag of an access to a place.
    pub(super) fn tag(&mut self, place: Place) -> Tag {
        if place.aliasing != Aliasing::ByType || !self.module.options.assumptions().type_rules() {
            return Tag::ANY;
        }
        let (kinds, member) = (self.kinds(place.ty), place.member);
        let kinds = Some(kinds).filter(|&kinds| kinds != Kinds::NONE);
        let kinds = kinds.unwrap_or(Kinds::ALL);
        Tag { kinds, member }
    }

    /// The tag of a copy, which holds for both of its sides.
    pub(super) fn tag_of_copy(&mut self, to: Place, from: Place) -> Tag {
        match (to.aliasing, from.aliasing) {
            (Aliasing::Free, _) | (_, Aliasing::Free) => Tag::ANY,
            (Aliasing::ByType, _) => Tag::of(self.tag(to).kinds),
            _ => Tag::of(self.tag(from).kinds),
        }
    }

    /// The tag of an access to the pointer to a virtual table.
    pub(super) fn tag_of_vtable_pointer(&self) -> Tag {
        match self.module.options.assumptions().type_rules() {
            true => Tag::of(VTABLE_POINTER),
            false => Tag::ANY,
        }
    }

    /// Gives a tag to the load, store or copy that has just been recorded.
    pub(super) fn tag_last(&mut self, tag: Tag) {
        let body = &mut self.recording.body;
        if let Some(&last) = self.current.and_then(|it| body.blocks[it].insts.last())
            && let Op::Load { .. } | Op::Store { .. } | Op::Copy { .. } = body.op(last)
        {
            body.values[last].promises.tag = tag;
        }
    }

    /// The groups of the scalars that an object of a type is made of.
    fn kinds(&mut self, ty: TypeId) -> Kinds {
        let model = self.model();
        match model[model.unqualified(ty)] {
            Type::Bool => BOOL,
            Type::Integer(integer) => match integer.size().get() {
                1 => Kinds::ALL,
                2 => SHORT,
                4 => Kinds::INT,
                8 => LONG,
                _ => OTHER_NUMBER,
            },
            Type::Float(float) => match float.size().get() {
                4 => FLOAT,
                8 => DOUBLE,
                _ => OTHER_NUMBER,
            },
            Type::Enum(id) => match (self.kinds(model[id].underlying()), self.model()) {
                // Of the enumerations over a character type, only `std::byte` may alias anything.
                (Kinds::ALL, model)
                    if !model.target().is_c() && model[id].name().identifier() != Some("byte") =>
                {
                    BOOL
                }
                (kinds, _) => kinds,
            },
            Type::Pointer(target)
            | Type::LValueReference(target)
            | Type::RValueReference(target) => match self.target_number(target) {
                Some(number) => Kinds(1 << (FIRST_POINTER + number % (32 - FIRST_POINTER))),
                None => POINTERS,
            },
            Type::Array(element, _) | Type::Complex(element) => self.kinds(element),
            Type::Class(class) => self.kinds_of_class(class),
            _ => Kinds::ALL,
        }
    }

    /// A number that is the same for all types to which pointers may be confused. There is none where
    /// they may be confused with any pointer.
    fn target_number(&mut self, mut ty: TypeId) -> Option<u32> {
        let (model, mut depth) = (&self.module.model, 0u32);
        let number = loop {
            ty = match model[model.unqualified(ty)] {
                Type::Pointer(target) => {
                    depth += 1;
                    target
                }
                Type::Array(element, _) => element,
                Type::Enum(id) => model[id].underlying(),
                Type::Bool => break 0,
                Type::Integer(integer) => break 1 + integer.size().get().ilog2(),
                Type::Float(float) => break 4 + float.size().get().ilog2(),
                // In C, structs that are declared apart can be compatible.
                Type::Class(_) if model.target().is_c() => break 9,
                Type::Class(class) => break 9 + self.module.tags.targets.number(class) as u32,
                _ => return None,
            };
        };
        Some(number.wrapping_add(depth.wrapping_mul(11)))
    }

    fn kinds_of_class(&mut self, class: ClassId) -> Kinds {
        if let Some(&kinds) = self.module.tags.kinds.get(&class) {
            return kinds;
        }
        let model = self.model();
        let is_plain = model[class].key() != ClassKey::Union && !model.is_opaque_class(class);
        let Some(definition) = model.definition(class).ok().filter(|_| is_plain) else {
            return Kinds::ALL;
        };
        let bases = definition.bases().iter().map(|base| base.class().ty());
        let fields = definition.fields().iter().map(|field| field.ty());
        let parts: Vec<TypeId> = bases.chain(fields).collect();
        let layout = self.query(|abi, model| abi.layout(model, class));
        let own = match layout.is_ok_and(|it| !it.is_dynamic()) {
            true => Kinds::NONE,
            false => VTABLE_POINTER,
        };
        let kinds = (parts.into_iter()).fold(own, |all, part| all | self.kinds(part));
        self.module.tags.kinds.insert(class, kinds);
        kinds
    }
}

impl Place {
    /// The same object, with the promise that it is accessed only as the type rules of C++ allow. So
    /// are its parts. This has no effect on a member of a union, on what [`Builder::retype`] has given
    /// another type, or after [`Self::without_type_rules`].
    #[must_use]
    pub fn with_type_rules(mut self) -> Self {
        if self.aliasing == Aliasing::Unsaid {
            self.aliasing = Aliasing::ByType;
        }
        self
    }

    /// The same object, as one that may have any type in memory: `may_alias`.
    #[must_use]
    pub fn without_type_rules(mut self) -> Self {
        self.aliasing = Aliasing::Free;
        self
    }
}

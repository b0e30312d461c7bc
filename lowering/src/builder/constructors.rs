//! What a constructor does before its body ([class.base.init]).
//!
//! ```text
//! if complete: for each virtual base: initialise it; on unwinding: destroy it
//! for each other base: the same
//! install the vtable pointers
//! for each member: the same
//! ```

use cxxlift_abi::{
    Base, ClassId, ClassKey, FieldId, FunctionKind, Inheritance, MemberInitialiser, Operation,
    Result, Type,
};
use rustc_hash::FxHashSet;

use super::handles::Role;
use super::{Builder, Place, Purpose, Scope, When};

/// A base or a member that a constructor initialises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// A direct base that is not virtual.
    Base(ClassId),
    /// A virtual base, direct or not.
    VirtualBase(ClassId),
    /// A data member, which may be in an anonymous union or struct.
    Field(FieldId),
}

impl From<FieldId> for Part {
    fn from(field: FieldId) -> Self {
        Self::Field(field)
    }
}

/// The parts that the caller initialises, and how.
struct Chosen<'a, 'm> {
    /// With the anonymous members that hold them.
    parts: FxHashSet<Part>,
    /// Only those that the caller names.
    named: FxHashSet<Part>,
    initialise: &'a mut dyn FnMut(&mut Builder<'m>, Part, Place) -> Result<()>,
    /// The scope whose unwinding destroys what has been built.
    scope: Scope,
}

/// # The start of a constructor
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // struct Log { File file; int level; Log(int n) : level(n) {} };
/// # let model = module.model_mut();
/// # let file = model.declare_class("File")?;
/// # let nothing = model.function_type(TypeId::VOID, [])?;
/// # model.add_function(Function::constructor(file, nothing))?;
/// # model.add_function(Function::destructor(file, None))?;
/// # model.define_class(file, ClassDefinition::new().with_field(Field::new("handle", TypeId::INT)))?;
/// let log = model.declare_class("Log")?;
/// let ty = model.function_type(TypeId::VOID, [TypeId::INT])?;
/// let constructor = model.add_function(Function::constructor(log, ty))?;
/// let definition = ClassDefinition::new()
///     .with_field(Field::new("file", file.ty()))
///     .with_field(Field::new("level", TypeId::INT));
/// model.define_class(log, definition)?;
/// let mut builder = module.define_function(constructor)?;
/// // `file` is default-initialised, since it is not listed.
/// builder.begin_constructor_body_with(&[log.field(1).into()], |builder, _, level| {
///     let n = builder.argument(0)?;
///     builder.store(level, n)
/// })?;
/// builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl<'m> Builder<'m> {
    /// Starts the body of a constructor that has no member initialisers. It default-initialises the
    /// bases, installs the virtual table pointers, and gives each member its
    /// [stated](cxxlift_abi::Model::state_initialiser) initialiser or default-initialises it. An
    /// exception that leaves the current scope destroys those that have been built.
    pub fn begin_constructor_body(&mut self) -> Result<()> {
        self.begin_constructor_body_with(&[], |_, _, _| Ok(()))
    }

    /// The same, but `initialise` is called for each of `parts`, with its storage, and must
    /// initialise it. The calls come in C++'s order, whatever that of the list.
    ///
    /// Each call has a scope of its own, for temporaries. The code for a virtual base runs only in a
    /// complete object, so what it computes cannot be used afterwards.
    pub fn begin_constructor_body_with(
        &mut self,
        parts: &[Part],
        mut initialise: impl FnMut(&mut Self, Part, Place) -> Result<()>,
    ) -> Result<()> {
        let kind = match self.purpose {
            Purpose::Function(function) => self.model()[function].kind(),
            _ => FunctionKind::Free,
        };
        let FunctionKind::Constructor(class) = kind else {
            return self.fail("`begin_constructor_body` is only for a constructor");
        };
        let mut chosen = Chosen {
            parts: self.with_holders(class, parts)?,
            named: parts.iter().copied().collect(),
            initialise: &mut initialise,
            scope: self.scope(),
        };
        let object = self.this_object()?;
        let layout = self.query(|abi, model| abi.layout(model, class))?;
        if !layout.virtual_bases().is_empty()
            && !self.query(|abi, model| abi.is_abstract(model, class))?
        {
            let after = self.begin_virtual_bases(object)?;
            for &(base, _) in layout.virtual_bases() {
                let place = self.base_subobject(object, Base::new(base, Inheritance::Virtual))?;
                self.initialise_part(Part::VirtualBase(base), place, &mut chosen)?;
            }
            self.start_block(after)?;
        }
        for base in self
            .located(self.model().definition(class))?
            .bases()
            .to_vec()
        {
            if !base.is_virtual() {
                let place = self.base_subobject(object, base)?;
                self.initialise_part(Part::Base(base.class()), place, &mut chosen)?;
            }
        }
        self.install_vtable_pointers(object)?;
        self.initialise_members(object, &mut chosen)
    }

    /// Checks that each of `parts` is one of the class's, and adds the anonymous members that hold
    /// any of them.
    fn with_holders(&mut self, class: ClassId, parts: &[Part]) -> Result<FxHashSet<Part>> {
        let layout = self.query(|abi, model| abi.layout(model, class))?;
        let (model, mut all) = (self.model(), FxHashSet::default());
        for &part in parts {
            let mut is_repeated = false;
            let (is_part, role) = match part {
                Part::Base(base) => (
                    layout.base_offset(base).is_some(),
                    "direct non-virtual base",
                ),
                Part::VirtualBase(base) => {
                    (layout.virtual_base_offset(base).is_some(), "virtual base")
                }
                Part::Field(id) if id.class() == class => {
                    (model.field(id).is_ok_and(|it| !it.is_padding()), "member")
                }
                Part::Field(id) => {
                    let found = model
                        .field(id)
                        .and_then(|it| model.find_field(class, it.name()));
                    let found = found
                        .ok()
                        .filter(|it| it.field() == id && it.bases().is_empty());
                    let holders = found.iter().flat_map(|it| it.anonymous_members());
                    let holders = holders.map(|&holder| Part::Field(holder));
                    is_repeated = holders.clone().any(|holder| parts.contains(&holder));
                    all.extend(holders);
                    (found.is_some(), "member")
                }
            };
            if !is_part || is_repeated || !all.insert(part) {
                let name = match part {
                    Part::Base(base) | Part::VirtualBase(base) => model.describe_type(base.ty()),
                    Part::Field(id) => model.describe_field(id),
                };
                return self.fail(match is_part {
                    true => format!("'{name}' is initialised twice"),
                    false => format!(
                        "'{name}' is not a {role} of '{}'",
                        model.describe_type(class.ty())
                    ),
                });
            }
        }
        Ok(all)
    }

    /// Initialises the members of an object in order, going into its anonymous ones.
    fn initialise_members(&mut self, object: Place, chosen: &mut Chosen<'_, 'm>) -> Result<()> {
        let mut pending = self.members_to_initialise(object, chosen)?;
        while let Some((owner, id)) = pending.pop() {
            let (part, place) = (Part::Field(id), self.field(owner, id)?);
            let field = self.located(self.model().field(id))?;
            let is_whole = field.has_initialiser() || chosen.named.contains(&part);
            if !is_whole && self.model().anonymous_class(field).is_some() {
                pending.extend(self.members_to_initialise(place, chosen)?);
            } else if is_whole || !matches!(self.model()[place.ty], Type::Array(_, None)) {
                self.initialise_part(part, place, chosen)?;
            }
        }
        Ok(())
    }

    /// An object's own members, last first. Of a union's there is at most one.
    fn members_to_initialise(
        &self,
        object: Place,
        chosen: &Chosen,
    ) -> Result<Vec<(Place, FieldId)>> {
        let (class, model) = (self.class_of(object)?, self.model());
        let fields = (0..).zip(self.located(model.definition(class))?.fields());
        let fields = fields.filter(|(_, field)| !field.is_padding());
        let mut fields: Vec<_> = fields.map(|(at, field)| (class.field(at), field)).collect();
        if model[class].key() == ClassKey::Union {
            let is_chosen = |id: FieldId| chosen.parts.contains(&Part::Field(id));
            match fields.iter().any(|it| is_chosen(it.0)) {
                true => fields.retain(|it| is_chosen(it.0)),
                false => fields.retain(|it| model.holds_initialiser(it.1)),
            }
            if let [(one, _), (other, _), ..] = *fields {
                let [one, other] = [one, other].map(|id| model.describe_field(id));
                return self.fail(format!(
                    "'{one}' and '{other}' are in one union, so only one of them can be initialised"
                ));
            }
        }
        Ok(fields.iter().rev().map(|it| (object, it.0)).collect())
    }

    fn initialise_part(
        &mut self,
        part: Part,
        place: Place,
        chosen: &mut Chosen<'_, 'm>,
    ) -> Result<()> {
        let temporaries = self.open_scope();
        let model = self.model();
        match part {
            _ if chosen.named.contains(&part) => {
                let outcome = (chosen.initialise)(self, part, place);
                self.located(outcome)?;
            }
            Part::Field(id) if model.field(id).is_ok_and(|it| it.has_initialiser()) => {
                self.apply_initialiser(id, place)?;
            }
            _ => {
                let outcome = self.perform(Operation::DefaultConstruct, place, None);
                outcome.map_err(|error| match part {
                    Part::Field(id) => {
                        error.about(format!("the member '{}'", self.model().describe_field(id)))
                    }
                    _ => error.about("a base"),
                })?;
            }
        }
        if self.needs_destruction(place.ty) {
            self.destroy_later(chosen.scope, place, When::Unwinding)?;
        }
        self.close_scope(temporaries)
    }

    fn apply_initialiser(&mut self, id: FieldId, place: Place) -> Result<()> {
        match self.located(self.model().member_initialiser(id))?.clone() {
            MemberInitialiser::Constant(constant) => {
                self.initialise(place, &constant).map_err(|error| {
                    error.about(format!(
                        "the initialiser of '{}'",
                        self.model().describe_field(id)
                    ))
                })
            }
            MemberInitialiser::Function(function) => {
                let mut arguments = Vec::new();
                if self.model()[function].kind() != FunctionKind::Free {
                    arguments.push(self.owner_of(id, place)?.into());
                }
                self.call_into(place, function, &arguments)
            }
            _ => self.fail("this kind of initialiser is not supported"),
        }
    }

    /// The object that a member is in.
    fn owner_of(&mut self, id: FieldId, member: Place) -> Result<Place> {
        let layout = self.query(|abi, model| abi.layout(model, id.class()))?;
        let offset = layout.field_offset(id.index()).unwrap_or_default();
        let address = self.displace(member.address, -offset.floor().offset().get());
        Ok(self.place(address, id.class().ty(), Role::Unknown))
    }
}

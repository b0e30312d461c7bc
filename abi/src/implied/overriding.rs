//! Which functions are virtual, what each overrides, and the final overriders ([class.virtual],
//! [class.abstract]).
//!
//! Each class keeps the final overriders of all its methods, so a derived class looks no further than
//! its direct bases. Destructors are not among them, since every class overrides those of its bases.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    ClassDefinition, ClassId, Function, FunctionId, FunctionKind, Implementation, Model, Result,
    Type, TypeId, Unqualified, VirtualFunction, VirtualKind,
};

/// How deeply bases may nest. A class keeps something for each of its bases, so a longer chain would
/// take the square of its length.
const MAX_DEPTH: u32 = 4096;

/// Numbers each name with its parameters that a virtual function has.
#[derive(Debug, Default)]
pub(super) struct Signatures(FxHashMap<(Unqualified, Box<[TypeId]>, bool), u32>);

/// What an overrider has in common with the functions that it overrides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Signature {
    number: u32,
    qualifiers: u8,
    ref_qualifier: u8,
}

/// The final overrider of a signature in some of a class's subobjects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Overrider {
    signature: Signature,
    function: FunctionId,
    /// The virtual base in whose non-virtual part the function's class lies.
    anchor: Option<ClassId>,
}

#[derive(Debug)]
pub(crate) struct Virtuals {
    /// In order, so that those of one signature are together.
    overriders: Vec<Overrider>,
    /// Every virtual base, direct or not, in the order of their ids.
    pub(super) bases: Vec<ClassId>,
    depth: u32,
    pub is_abstract: bool,
}

impl Virtuals {
    pub(super) fn is_dynamic(&self) -> bool {
        !self.overriders.is_empty() || !self.bases.is_empty()
    }
}

/// The overriders that have a name and parameters, whatever their qualifiers.
fn overloads(all: &[Overrider], number: u32) -> &[Overrider] {
    let rest = &all[all.partition_point(|it| it.signature.number < number)..];
    &rest[..rest.partition_point(|it| it.signature.number == number)]
}

impl Model {
    /// Lists every declared function that is virtual in a definition, with what it overrides.
    pub(super) fn derive_overriding(
        &mut self,
        class: ClassId,
        definition: &mut ClassDefinition,
    ) -> Result<Virtuals> {
        let mut virtuals = self.inherit(definition);
        if virtuals.depth > MAX_DEPTH {
            return self.refuse_class(class, format!("nests bases more than {MAX_DEPTH} deep"));
        }
        let mut own = FxHashSet::default();
        for entry in definition.virtual_functions() {
            if !own.insert(self.intern_signature(entry.function())) {
                let function = self.describe_function(entry.function());
                return self.refuse_class(
                    class,
                    format!("lists a virtual function twice, '{function}'"),
                );
            }
        }
        let mut unlisted = Vec::new();
        for &id in self.members(class) {
            if let Some(first) = self.overridden_by(id, &virtuals)?.first()
                && own.insert(Some(first.signature))
            {
                unlisted.push(id);
            }
        }
        if let Some(destructor) = self.declared_destructor(class, definition)
            && !self.inherited_destructors(definition).is_empty()
            && own.insert(None)
        {
            unlisted.push(destructor);
        }
        self.list_in_order(class, definition, unlisted)?;
        self.check_implicit_assignment(class, &virtuals)?;

        let mut declared = Vec::new();
        for index in 0..definition.virtual_functions.len() {
            let entry = self.resolve(
                class,
                definition,
                &definition.virtual_functions[index],
                &virtuals,
            )?;
            let function = entry.function();
            declared.extend(
                self.signature_for_overriding(&self[function])
                    .map(|signature| Overrider {
                        signature,
                        function,
                        anchor: None,
                    }),
            );
            virtuals.is_abstract |= entry.kind() == VirtualKind::Pure;
            definition.virtual_functions[index] = entry;
        }
        virtuals
            .overriders
            .retain(|it| !own.contains(&Some(it.signature)));
        self.check_unique(class, &virtuals.overriders)?;
        self.add_overriders(&mut virtuals, declared);
        Ok(virtuals)
    }

    /// The final overriders in a trusted class, whose definition lists every virtual function.
    pub(super) fn stated_virtuals(&mut self, definition: &ClassDefinition) -> Virtuals {
        let (mut virtuals, mut declared) = (self.inherit(definition), Vec::new());
        for entry in definition.virtual_functions() {
            let function = entry.function();
            virtuals.is_abstract |= entry.kind() == VirtualKind::Pure;
            declared.extend(self.intern_signature(function).map(|signature| Overrider {
                signature,
                function,
                anchor: None,
            }));
        }
        let own: FxHashSet<Signature> = declared.iter().map(|it| it.signature).collect();
        (virtuals.overriders).retain(|it| !own.contains(&it.signature));
        self.add_overriders(&mut virtuals, declared);
        virtuals
    }

    /// Completes the inherited overriders that are left with a class's own.
    fn add_overriders(&self, virtuals: &mut Virtuals, declared: Vec<Overrider>) {
        virtuals.is_abstract |= (virtuals.overriders.iter())
            .any(|it| self.virtual_kind(it.function) == Some(VirtualKind::Pure));
        virtuals.overriders.extend(declared);
        virtuals.overriders.sort();
        virtuals.overriders.dedup();
    }

    pub(super) fn virtual_kind(&self, function: FunctionId) -> Option<VirtualKind> {
        self.virtual_function(function).map(VirtualFunction::kind)
    }

    /// What a class would have if it declared nothing. A function that is in two subobjects is
    /// there twice.
    fn inherit(&self, definition: &ClassDefinition) -> Virtuals {
        let (mut all, mut bases, mut depth) = (Vec::new(), Vec::new(), 0);
        for base in definition.bases() {
            let (theirs, anchor) = (
                &self.facts(base.class()).virtuals,
                base.is_virtual().then_some(base.class()),
            );
            all.extend(theirs.overriders.iter().map(|&it| Overrider {
                anchor: it.anchor.or(anchor),
                ..it
            }));
            bases.extend(theirs.bases.iter().copied().chain(anchor));
            depth = depth.max(theirs.depth + 1);
        }
        bases.sort();
        bases.dedup();
        all.sort();
        all.dedup_by(|one, other| one == other && one.anchor.is_some());
        // A function in a virtual base is overridden by one in any class that has that base.
        let mut overriders = Vec::with_capacity(all.len());
        for rivals in all.chunk_by(|one, other| one.signature == other.signature) {
            let is_overridden = |anchor: ClassId| {
                (rivals.iter()).any(|rival| self.shared_bases(rival).binary_search(&anchor).is_ok())
            };
            overriders.extend(
                rivals
                    .iter()
                    .filter(|it| !it.anchor.is_some_and(is_overridden)),
            );
        }
        Virtuals {
            overriders,
            bases,
            depth,
            is_abstract: false,
        }
    }

    /// The virtual bases of the class that declares an overrider.
    fn shared_bases(&self, overrider: &Overrider) -> &[ClassId] {
        let class = self[overrider.function].kind().class();
        class.map_or(&[], |class| &self.facts(class).virtuals.bases)
    }

    /// Fails if two of the inherited functions override the same one in a virtual base.
    fn check_unique(&self, class: ClassId, inherited: &[Overrider]) -> Result<()> {
        let groups = inherited.chunk_by(|one, other| one.signature == other.signature);
        for rivals in groups.filter(|rivals| rivals.len() > 1) {
            let (signature, mut reached) = (rivals[0].signature, FxHashSet::default());
            for &base in rivals.iter().flat_map(|rival| self.shared_bases(rival)) {
                let theirs = overloads(&self.facts(base).virtuals.overriders, signature.number);
                if !reached.insert(base)
                    && let Some(shared) = theirs.iter().find(|it| it.signature == signature)
                {
                    let name = self.describe_function(shared.function);
                    return self
                        .refuse_class(class, format!("has no unique final overrider of '{name}'"));
                }
            }
        }
        Ok(())
    }

    fn signature_key(&self, function: &Function) -> (Unqualified, Box<[TypeId]>, bool) {
        let (name, ty) = (function.name(), self.type_of(function));
        let parameters = &ty.parameters()[usize::from(name.has_explicit_object())..];
        (
            name.unqualified().clone(),
            parameters.into(),
            ty.is_variadic(),
        )
    }

    /// The signature of a virtual function, or `None` for a destructor.
    fn intern_signature(&mut self, id: FunctionId) -> Option<Signature> {
        if let FunctionKind::Method(_) = self[id].kind() {
            let (key, fresh) = (
                self.signature_key(&self[id]),
                self.implied.signatures.0.len(),
            );
            self.implied.signatures.0.entry(key).or_insert(fresh as u32);
        }
        self.signature_for_overriding(&self[id])
    }

    /// A function's signature, if any virtual method has its name and parameters.
    fn signature_for_overriding(&self, function: &Function) -> Option<Signature> {
        let ty = self.type_of(function);
        Some(Signature {
            number: *self
                .implied
                .signatures
                .0
                .get(&self.signature_key(function))?,
            qualifiers: ty.qualifiers().cv().bits(),
            ref_qualifier: ty.ref_qualifier() as u8,
        })
    }

    /// The functions that a member overrides among those that its class inherits.
    fn overridden_by(&self, id: FunctionId, inherited: &Virtuals) -> Result<Vec<Overrider>> {
        let function = &self[id];
        let signature = self.signature_for_overriding(function);
        let Some(signature) = signature.filter(|_| function.name().arguments().is_none()) else {
            return Ok(Vec::new());
        };
        let overloads = overloads(&inherited.overriders, signature.number);
        if let (FunctionKind::Free, [first, ..]) = (function.kind(), overloads) {
            self.refuse_override(id, first.function, "has a `this`")?;
        }
        let same = overloads.iter().filter(|it| it.signature == signature);
        Ok(same.copied().collect())
    }

    /// Whether a member of a defined class would override anything.
    pub(super) fn would_override(&self, class: ClassId, id: FunctionId) -> Result<bool> {
        Ok(!self
            .overridden_by(id, &self.facts(class).virtuals)?
            .is_empty())
    }

    /// Puts the functions that the front end has not listed among those that it has, by their ids.
    fn list_in_order(
        &self,
        class: ClassId,
        definition: &mut ClassDefinition,
        mut unlisted: Vec<FunctionId>,
    ) -> Result<()> {
        unlisted.sort_unstable();
        let (mut unlisted, mut last_placed) = (unlisted.into_iter().peekable(), None);
        for entry in std::mem::take(&mut definition.virtual_functions) {
            if let Some(placed) = last_placed.filter(|&placed| entry.function() < placed) {
                let name = self.describe_function(placed);
                let fault = format!(
                    "must list '{name}' as virtual: it lists the others in another order than they \
                    were declared in, so the place of this one is unknown"
                );
                return self.refuse_class(class, fault);
            }
            while let Some(id) = unlisted.next_if(|&id| id < entry.function()) {
                definition.virtual_functions.push(id.into());
                last_placed = Some(id);
            }
            definition.virtual_functions.push(entry);
        }
        (definition.virtual_functions).extend(unlisted.map(VirtualFunction::new));
        Ok(())
    }

    /// The model does not declare assignment operators, so one that would override must be given.
    fn check_implicit_assignment(&self, class: ClassId, inherited: &Virtuals) -> Result<()> {
        let declares_copy = || {
            let mut sources = self
                .members(class)
                .iter()
                .filter_map(|&id| self.assigns_from(&self[id]));
            sources.any(|source| !source.is_rvalue)
        };
        for overrider in &inherited.overriders {
            let function = &self[overrider.function];
            if *function.name().unqualified() == Unqualified::Operator("=")
                && let parameter = &self[self.type_of(function).parameters()[0]]
                && let Some(source) = self.as_source(parameter, class)
                && !declares_copy()
                && (!source.is_rvalue || self.has_implicit_moves(class))
            {
                let name = self.describe_function(overrider.function);
                let fault =
                    format!("must declare its assignment operator, which may override '{name}'");
                return self.refuse_class(class, fault);
            }
        }
        Ok(())
    }

    /// A virtual function with what it overrides, which for a destructor is left to be filled in.
    fn resolve(
        &self,
        class: ClassId,
        definition: &ClassDefinition,
        entry: &VirtualFunction,
        inherited: &Virtuals,
    ) -> Result<VirtualFunction> {
        let (id, function) = (entry.function(), &self[entry.function()]);
        if function.name().arguments().is_some() {
            return self.refuse_function(function, "is a template, and cannot be virtual");
        }
        let mut resolved = VirtualFunction::new(id)
            .with_implicit(entry.is_implicit())
            .with_kind(match function.implementation() {
                Implementation::Deleted => VirtualKind::Deleted,
                _ => entry.kind(),
            });
        let overridden = self.overridden_by(id, inherited)?;
        resolved.overrides = overridden.iter().map(|it| it.function).collect();
        resolved.overrides.dedup();
        let signature = self.signature_for_overriding(function);
        for &stated in entry
            .overrides()
            .iter()
            .filter(|it| !resolved.overrides.contains(it))
        {
            let owner = self[stated].kind().class();
            if self.signature_for_overriding(&self[stated]) != signature {
                self.refuse_override(id, stated, "has another signature")?;
            } else if !owner.is_some_and(|owner| self.has_base(definition, owner)) {
                self.refuse_override(id, stated, "is not in a base")?;
            }
        }
        for &overridden in &resolved.overrides {
            let is_deleted = resolved.kind() == VirtualKind::Deleted;
            let [ours, theirs] = [id, overridden].map(|id| self.signature_of(id));
            let fault = match self.virtual_kind(overridden) == Some(VirtualKind::Deleted) {
                true if !is_deleted => "is deleted",
                false if is_deleted => "is not deleted",
                _ if theirs.is_noexcept() && !ours.is_noexcept() && !is_deleted => "is noexcept",
                _ if !self.is_covariant((class, definition), ours.result(), theirs.result()) => {
                    let [ours, theirs] = [ours, theirs].map(|it| self.describe_type(it.result()));
                    &format!("returns '{theirs}', and '{ours}' is not covariant with that")
                }
                _ => continue,
            };
            self.refuse_override(id, overridden, fault)?;
        }
        Ok(resolved)
    }

    /// Whether a method of `owner`, which is being defined, may return `ours` for `theirs`.
    ///
    /// The class that it returns may be defined later, since a front end defines classes when it
    /// needs them. The ABI's queries then check it.
    fn is_covariant(
        &self,
        owner: (ClassId, &ClassDefinition),
        ours: TypeId,
        theirs: TypeId,
    ) -> bool {
        let (derived, base) = match (
            &self[self.unqualified(ours)],
            &self[self.unqualified(theirs)],
        ) {
            _ if ours == theirs => return true,
            _ if self.qualifiers(ours) != self.qualifiers(theirs) => return false,
            (&Type::Pointer(derived), &Type::Pointer(base))
            | (&Type::LValueReference(derived), &Type::LValueReference(base))
            | (&Type::RValueReference(derived), &Type::RValueReference(base)) => (derived, base),
            _ => return false,
        };
        let keeps_qualifiers = self.qualifiers(base).contains(self.qualifiers(derived));
        let (Some(derived), Some(base), true) = (
            self.as_class(derived),
            self.as_class(base),
            keeps_qualifiers,
        ) else {
            return false;
        };
        let definition = match derived == owner.0 {
            true => Some(owner.1),
            false => self.known_definition(derived),
        };
        derived == base || definition.is_none_or(|it| self.count_subobjects(it, base) == 1)
    }
}

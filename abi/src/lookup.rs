//! Finding the members of a class by name ([class.member.lookup]).
//!
//! A name in a class hides that of its bases, and that of a virtual base on every path. Each class
//! is visited once, however many paths lead to it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    ClassId, Error, Field, FieldId, FunctionId, FunctionKind, Id, Model, Name, Result, Scope,
    Unqualified,
};

/// The way from an object to a data member that was found by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    bases: Vec<ClassId>,
    anonymous: Vec<FieldId>,
    field: FieldId,
}

impl FieldPath {
    /// The bases to go through first, each a direct base of the class before it.
    pub fn bases(&self) -> &[ClassId] {
        &self.bases
    }

    /// The anonymous unions and structs to go through then, outermost first.
    pub fn anonymous_members(&self) -> &[FieldId] {
        &self.anonymous
    }

    /// The member itself.
    pub fn field(&self) -> FieldId {
        self.field
    }
}

/// The class in which a lookup ends.
struct Found {
    class: ClassId,
    /// One of the paths of direct bases to it.
    path: Vec<ClassId>,
    /// Whether the object has more than one subobject of it.
    is_repeated: bool,
}

impl Model {
    /// The data member of a name, which may be in a base or in an anonymous union or struct. It is
    /// an error if there is none, or if the name is ambiguous. Access is not checked.
    ///
    /// ```
    /// use cxxlift_abi::{ClassDefinition, Field, Model, TypeId};
    ///
    /// // struct Shape { int sides; }; struct Square : Shape {};
    /// let mut model = Model::default();
    /// let (shape, square) = (model.declare_class("Shape")?, model.declare_class("Square")?);
    /// model.define_class(shape, ClassDefinition::new().with_field(Field::new("sides", TypeId::INT)))?;
    /// model.define_class(square, ClassDefinition::new().with_base(shape))?;
    /// let found = model.find_field(square, "sides")?;
    /// assert_eq!((found.bases(), found.field()), (&[shape][..], shape.field(0)));
    /// # Ok::<(), cxxlift_abi::Error>(())
    /// ```
    pub fn find_field(&self, class: ClassId, name: &str) -> Result<FieldPath> {
        let identifier = Unqualified::from(name);
        let Some(found) = self.look_up(class, &identifier)? else {
            return self.refuse_class(class, format!("has no data member named '{name}'"));
        };
        let Some((anonymous, field)) = self.own_field(found.class, name) else {
            let name = Name::new(Scope::Class(found.class), identifier);
            return self.refuse(&name, "is a member function, not a data member");
        };
        self.check_single(class, &found, &identifier)?;
        Ok(FieldPath {
            bases: found.path,
            anonymous,
            field,
        })
    }

    /// The overloads of a member function's name, in the order of their declaration. They are those
    /// of the nearest class that has the name, which may be a base. Constructors, destructors and
    /// `operator=` are not inherited, and [`Self::special_member`] has the implicit ones. Of an
    /// opaque or a trusted class, the model knows only the functions that it has been given.
    ///
    /// It is an error if there is none, or if the name is ambiguous.
    pub fn find_methods(
        &self,
        class: ClassId,
        name: impl Into<Unqualified>,
    ) -> Result<Vec<FunctionId>> {
        let name = name.into();
        let Some(found) = self.look_up(class, &name)? else {
            let name = self.describe_member(class, &name);
            return self.refuse_class(class, format!("has no member function named '{name}'"));
        };
        let functions: Vec<FunctionId> = self.own_functions(found.class, &name).collect();
        if functions.is_empty() {
            let name = Name::new(Scope::Class(found.class), name);
            return self.refuse(&name, "is a data member, not a member function");
        }
        if (functions.iter()).all(|&id| self[id].kind() != FunctionKind::Free) {
            self.check_single(class, &found, &name)?;
        }
        Ok(functions)
    }

    /// The same for a name that is not overloaded.
    pub fn find_method(&self, class: ClassId, name: impl Into<Unqualified>) -> Result<FunctionId> {
        match *self.find_methods(class, name)? {
            [only] => Ok(only),
            ref several => {
                let each = several.iter().map(|&id| self.describe_function(id));
                let list = each.collect::<Vec<_>>().join("', '");
                self.refuse(self[several[0]].name(), format!("is overloaded: '{list}'"))
            }
        }
    }

    /// Whether `base` is a direct or indirect base of a class that is defined.
    pub fn is_derived_from(&self, class: ClassId, base: ClassId) -> bool {
        class != base && self.hierarchy(class).is_ok_and(|all| all.contains(&base))
    }

    /// The class of a member that is an anonymous union or struct.
    pub fn anonymous_class(&self, field: &Field) -> Option<ClassId> {
        let class = self.as_class(field.ty())?;
        let is_unnamed = *self[class].name().unqualified() == Unqualified::UnnamedType;
        (is_unnamed && field.name().is_empty()).then_some(class)
    }

    /// Whether a member has a default initialiser, or is an anonymous union or struct with one.
    pub fn holds_initialiser(&self, field: &Field) -> bool {
        let (mut pending, mut seen) = (vec![field], FxHashSet::default());
        while let Some(field) = pending.pop() {
            if field.has_initialiser() {
                return true;
            }
            let inner = self.anonymous_class(field).filter(|&it| seen.insert(it));
            pending.extend(inner.into_iter().flat_map(|it| self.fields_of(it)));
        }
        false
    }

    fn fields_of(&self, class: ClassId) -> &[Field] {
        self.known_definition(class).map_or(&[], |it| it.fields())
    }

    /// A field that a class declares itself, after the anonymous members that lead to it.
    fn own_field(&self, class: ClassId, name: &str) -> Option<(Vec<FieldId>, FieldId)> {
        let (mut pending, mut holders) = (vec![class], FxHashMap::default());
        while let Some(owner) = pending.pop() {
            for (index, field) in (0..).zip(self.fields_of(owner)) {
                if field.name() == name && !name.is_empty() {
                    let holder = |class: ClassId| holders.get(&class).copied();
                    let outwards =
                        std::iter::successors(holder(owner), |it: &FieldId| holder(it.class()));
                    let mut anonymous: Vec<FieldId> = outwards.collect();
                    anonymous.reverse();
                    return Some((anonymous, owner.field(index)));
                }
                if let Some(inner) = self.anonymous_class(field)
                    && holders.insert(inner, owner.field(index)).is_none()
                {
                    pending.push(inner);
                }
            }
        }
        None
    }

    fn own_functions(
        &self,
        class: ClassId,
        name: &Unqualified,
    ) -> impl Iterator<Item = FunctionId> {
        let all = self.classes[class.index()].functions.iter().copied();
        all.filter(move |&id| self[id].name().unqualified() == name && !self.is_derived_member(id))
    }

    fn declares(&self, class: ClassId, name: &Unqualified) -> bool {
        self.own_functions(class, name).next().is_some()
            || matches!(name, Unqualified::Identifier(it) if self.own_field(class, it).is_some())
    }

    fn look_up(&self, class: ClassId, name: &Unqualified) -> Result<Option<Found>> {
        self.check(class)?;
        self.check_mentions(&Name::new(Scope::Class(class), name.clone()))?;
        if self.declares(class, name) {
            let (path, is_repeated) = (Vec::new(), false);
            return Ok(Some(Found {
                class,
                path,
                is_repeated,
            }));
        }
        self.definition(class)?;
        if let Unqualified::Constructor | Unqualified::Destructor | Unqualified::Operator("=") =
            name
        {
            return Ok(None);
        }
        let order = self.hierarchy(class)?;
        let owners: FxHashSet<ClassId> =
            (order.iter().copied().filter(|&it| self.declares(it, name))).collect();
        // A virtual base of an owner is hidden on every path, so it counts as reached already.
        let (mut below_owner, mut shared) = (owners.clone(), FxHashSet::default());
        for &derived in &order {
            if below_owner.contains(&derived) {
                for base in self.definition(derived)?.bases() {
                    below_owner.insert(base.class());
                    shared.extend(base.is_virtual().then_some(base.class()));
                }
            }
        }
        // For each class that is reached: how many subobjects it has, and a class derived from it.
        let mut reached = FxHashMap::from_iter([(class, (1_u8, None))]);
        let mut found = Vec::new();
        for &derived in &order {
            let Some(&(count, _)) = reached.get(&derived) else {
                continue;
            };
            if owners.contains(&derived) {
                found.push((derived, count));
                continue;
            }
            for base in self.definition(derived)?.bases() {
                if !base.is_virtual() || shared.insert(base.class()) {
                    let (total, _) = reached.entry(base.class()).or_insert((0, Some(derived)));
                    *total = total.saturating_add(if base.is_virtual() { 1 } else { count });
                }
            }
        }
        match *found {
            [] => Ok(None),
            [(owner, count)] => {
                let upwards = std::iter::successors(Some(owner), |it| reached[it].1);
                let mut path: Vec<ClassId> = upwards.take_while(|&it| it != class).collect();
                path.reverse();
                let (class, is_repeated) = (owner, count > 1);
                Ok(Some(Found {
                    class,
                    path,
                    is_repeated,
                }))
            }
            [(one, _), (other, _), ..] => {
                let [one, other] = [one, other].map(|it| self.describe_type(it.ty()));
                Err(self.ambiguity(class, name, &format!("both '{one}' and '{other}' have it")))
            }
        }
    }

    /// A class and all its bases, each before its own bases.
    fn hierarchy(&self, class: ClassId) -> Result<Vec<ClassId>> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut path = vec![(class, self.definition(class)?.bases().iter())];
        while let Some((derived, bases)) = path.last_mut() {
            match bases.rfind(|base| seen.insert(base.class())) {
                Some(base) => {
                    path.push((base.class(), self.definition(base.class())?.bases().iter()))
                }
                None => {
                    order.push(*derived);
                    path.pop();
                }
            }
        }
        order.reverse();
        Ok(order)
    }

    fn check_single(&self, class: ClassId, found: &Found, name: &Unqualified) -> Result<()> {
        if !found.is_repeated {
            return Ok(());
        }
        let base = self.describe_type(found.class.ty());
        Err(self.ambiguity(
            class,
            name,
            &format!("there is more than one base '{base}'"),
        ))
    }

    fn ambiguity(&self, class: ClassId, name: &Unqualified, reason: &str) -> Error {
        let (name, class) = (
            self.describe_member(class, name),
            self.describe_type(class.ty()),
        );
        Error::new(format!("'{name}' is ambiguous in '{class}': {reason}"))
    }

    fn describe_member(&self, class: ClassId, name: &Unqualified) -> String {
        self.name_for_debugger(&Name::new(Scope::Class(class), name.clone()))
    }
}

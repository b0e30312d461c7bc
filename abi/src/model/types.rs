//! Gives each type one id, and takes types apart.

use super::Model;
use crate::{ClassId, Error, FunctionType, Id, Qualifiers, Result, Type, TypeId};

/// How many pointers, arrays, functions and qualifiers may lie within one another in a type.
const MAX_TYPE_NESTING: u16 = 1024;

impl Model {
    /// The id of any type. A [`FunctionType`] stands for [`Type::Function`].
    ///
    /// As through an alias in C++, references to references collapse, and `const` on a reference or
    /// a function means nothing.
    pub fn intern(&mut self, ty: impl Into<Type>) -> Result<TypeId> {
        let ty = ty.into();
        if let Some(&id) = self.type_ids.get(&ty) {
            return Ok(id);
        }
        self.check_type(&ty)?;
        if !self.is_trusting {
            if let Some(adjusted) = self.adjusted_type(&ty) {
                return self.intern(adjusted);
            }
            self.check_type_rules(&ty)?;
        }
        let mut nesting = 0;
        ty.for_each_part(|part| nesting = nesting.max(self.nestings[part.index()] + 1));
        if nesting > MAX_TYPE_NESTING {
            return Err(Error::new(format!(
                "a type is nested too deeply: the limit is {MAX_TYPE_NESTING} levels"
            )));
        }
        if let Type::Qualified(qualifiers, inner) = ty {
            match self[inner] {
                _ if qualifiers == Qualifiers::NONE => return Ok(inner),
                Type::Qualified(more, inner) => return self.qualified(inner, qualifiers | more),
                Type::Array(element, length) => {
                    let element = self.qualified(element, qualifiers)?;
                    return self.intern(Type::Array(element, length));
                }
                _ => {}
            }
        }
        if let Type::Pointer(pointee) | Type::MemberPointer(_, pointee) = ty {
            let bare = self.intern_bare(pointee)?;
            if bare != self.unqualified(pointee) {
                self.bare_pointees.insert(pointee, bare);
            }
        }
        Ok(self.push_type(ty, nesting))
    }

    /// The id of a canonical type, if it has been given one.
    pub fn find_type(&self, ty: &Type) -> Option<TypeId> {
        self.type_ids.get(ty).copied()
    }

    fn intern_bare(&mut self, ty: TypeId) -> Result<TypeId> {
        match self[ty] {
            Type::Array(element, length) => {
                let element = self.intern_bare(element)?;
                self.intern(Type::Array(element, length))
            }
            Type::Function(ref function) if function.is_noexcept() => {
                self.intern(function.clone().with_noexcept(false))
            }
            _ => Ok(self.unqualified(ty)),
        }
    }

    /// What some pointer or pointer to member points to, as its `type_info` has it: without
    /// `noexcept`, and without qualifiers on itself or its elements.
    pub fn bare_pointee(&self, pointee: TypeId) -> TypeId {
        let bare = self.bare_pointees.get(&pointee).copied();
        bare.unwrap_or_else(|| self.unqualified(pointee))
    }

    pub(super) fn next_type(&self) -> TypeId {
        TypeId::new(self.types.len(), self.owner)
    }

    pub(super) fn push_type(&mut self, ty: Type, nesting: u16) -> TypeId {
        let id = self.next_type();
        self.nestings.push(nesting);
        (self.holds_expressions).push(self.has_expression_among_parts(&ty));
        self.types.push(ty.clone());
        self.type_ids.insert(ty, id);
        if self.is_mixed {
            self.record_reach(id);
        }
        id
    }

    /// `T*`.
    pub fn pointer(&mut self, pointee: TypeId) -> Result<TypeId> {
        self.intern(Type::Pointer(pointee))
    }

    /// `T&`.
    pub fn reference(&mut self, referent: TypeId) -> Result<TypeId> {
        self.intern(Type::LValueReference(referent))
    }

    /// `T[length]`.
    pub fn array(&mut self, element: TypeId, length: u64) -> Result<TypeId> {
        self.intern(Type::Array(element, Some(length)))
    }

    /// `T` with more qualifiers.
    pub fn qualified(&mut self, ty: TypeId, qualifiers: Qualifiers) -> Result<TypeId> {
        self.intern(Type::Qualified(qualifiers, ty))
    }

    /// `result(parameters)`. For `noexcept`, `const` or `...`, pass a [`FunctionType`] to
    /// [`Self::intern`].
    pub fn function_type(
        &mut self,
        result: TypeId,
        parameters: impl IntoIterator<Item = TypeId>,
    ) -> Result<TypeId> {
        self.intern(FunctionType::new(result, parameters))
    }

    /// Gives the mangling of a type whose name has an opaque part, such as `N1a1BE`. The
    /// names of its type information and virtual tables are made from it.
    pub fn supply_type_name(&mut self, ty: TypeId, mangled: impl Into<String>) -> Result<()> {
        self.check(ty)?;
        self.type_names.insert(ty, mangled.into());
        Ok(())
    }

    /// What [`Self::supply_type_name`] gave for a type.
    pub fn supplied_type_name(&self, ty: TypeId) -> Option<&str> {
        self.type_names.get(&ty).map(String::as_str)
    }

    /// The structure of a type, unless it belongs to another model.
    fn known_type(&self, ty: TypeId) -> Option<&Type> {
        self.owns(ty).then(|| &self.types[ty.index()])
    }

    /// A type without its top-level qualifiers.
    pub fn unqualified(&self, ty: TypeId) -> TypeId {
        match self.known_type(ty) {
            Some(&Type::Qualified(_, inner)) => inner,
            _ => ty,
        }
    }

    /// The top-level qualifiers of a type. An array has those of its elements.
    pub fn qualifiers(&self, mut ty: TypeId) -> Qualifiers {
        loop {
            match self.known_type(ty) {
                Some(&Type::Qualified(qualifiers, _)) => return qualifiers,
                Some(&Type::Array(element, _)) => ty = element,
                _ => return Qualifiers::NONE,
            }
        }
    }

    /// The class that a type is, qualified or not.
    pub fn as_class(&self, ty: TypeId) -> Option<ClassId> {
        match *self.known_type(self.unqualified(ty))? {
            Type::Class(class) => Some(class),
            _ => None,
        }
    }

    /// What a pointer or reference refers to.
    pub fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match *self.known_type(self.unqualified(ty))? {
            Type::Pointer(to) | Type::LValueReference(to) | Type::RValueReference(to) => Some(to),
            _ => None,
        }
    }

    /// A type without its array dimensions and qualifiers.
    pub fn innermost_element(&self, mut ty: TypeId) -> TypeId {
        while let Some(&(Type::Array(inner, _) | Type::Qualified(_, inner))) = self.known_type(ty) {
            ty = inner;
        }
        ty
    }
}

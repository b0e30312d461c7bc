//! Describes types (DWARF 5, chapter 5). The members of classes are left to `classes`.

use cxxlift_abi::{
    EnumId, FunctionType, Integer, Name, Qualifiers, RefQualifier, Spelling, SpellingId, Type,
    TypeId,
};
use gimli::write::AttributeValue;
use gimli::{DwAte, DwTag};

use super::{Describer, Entry};

/// A type, with its spelling in the source if the front end has recorded that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Written {
    Plain(TypeId),
    Spelled(SpellingId),
    /// The `this` of a class with these qualifiers, which the model need not have as a type.
    This(TypeId, Qualifiers),
}

impl Written {
    pub fn new(ty: TypeId, spelling: Option<SpellingId>) -> Self {
        spelling.map_or(Self::Plain(ty), Self::Spelled)
    }
}

impl From<TypeId> for Written {
    fn from(ty: TypeId) -> Self {
        Self::Plain(ty)
    }
}

impl From<SpellingId> for Written {
    fn from(spelling: SpellingId) -> Self {
        Self::Spelled(spelling)
    }
}

fn encoding(integer: Integer) -> DwAte {
    match integer {
        Integer::Char | Integer::SignedChar => gimli::DW_ATE_signed_char,
        Integer::UnsignedChar | Integer::CharWithoutSign => gimli::DW_ATE_unsigned_char,
        Integer::Char8 | Integer::Char16 | Integer::Char32 => gimli::DW_ATE_UTF,
        _ if integer.is_signed() => gimli::DW_ATE_signed,
        _ => gimli::DW_ATE_unsigned,
    }
}

impl Describer<'_> {
    /// The entry for a type. `void` has none.
    pub(super) fn ty(&mut self, ty: Written) -> Option<Entry> {
        if let Some(&entry) = self.types.get(&ty) {
            return entry;
        }
        let entry = match ty {
            Written::Plain(id) => deeper(|| self.plain(id)),
            Written::Spelled(id) => deeper(|| self.spelled(id)),
            Written::This(class, qualifiers) => {
                let object = self.qualified(qualifiers, class.into());
                Some(self.modifier(gimli::DW_TAG_pointer_type, object))
            }
        };
        *self.types.entry(ty).or_insert(entry)
    }

    /// Adds the entry for a type that has a name, and fills it in.
    pub(super) fn named(
        &mut self,
        ty: Written,
        name: &Name,
        tag: DwTag,
        fill: impl FnOnce(&mut Self, Entry),
    ) -> Option<Entry> {
        let parent = self.parent(name);
        let entry = self.add(parent, tag);
        self.types.insert(ty, Some(entry));
        if !matches!(ty, Written::Plain(id) if self.model.is_untagged(id)) {
            self.set_name(entry, name);
        }
        fill(self, entry);
        Some(entry)
    }

    fn spelled(&mut self, id: SpellingId) -> Option<Entry> {
        let (tag, inner) = match self.model[id] {
            Spelling::Plain(ty) => return self.ty(ty.into()),
            Spelling::Alias(ref name, target, location) => {
                return self.named(id.into(), name, gimli::DW_TAG_typedef, |this, entry| {
                    this.set_type(entry, target);
                    this.set_declared_at(entry, location);
                });
            }
            Spelling::Array(element, length) => return Some(self.array(element.into(), length)),
            Spelling::Qualified(qualifiers, inner) => {
                return self.qualified(qualifiers, inner.into());
            }
            Spelling::Pointer(inner) => (gimli::DW_TAG_pointer_type, inner),
            Spelling::LValueReference(inner) => (gimli::DW_TAG_reference_type, inner),
            Spelling::RValueReference(inner) => (gimli::DW_TAG_rvalue_reference_type, inner),
            _ => return Some(self.unspecified("?")),
        };
        let inner = self.ty(inner.into());
        Some(self.modifier(tag, inner))
    }

    fn plain(&mut self, id: TypeId) -> Option<Entry> {
        let model = self.model;
        let (tag, inner) = match model[id] {
            Type::Void => return None,
            Type::Bool => return Some(self.base(id, gimli::DW_ATE_boolean)),
            Type::Integer(integer) => return Some(self.base(id, encoding(integer))),
            Type::BitInt { is_signed, width } => return Some(self.bit_int(id, is_signed, width)),
            Type::Float(_) => return Some(self.base(id, gimli::DW_ATE_float)),
            Type::Complex(part) => return Some(self.complex(id, part)),
            Type::NullPtr if self.is_c() => return Some(self.unspecified("nullptr_t")),
            Type::NullPtr => return Some(self.unspecified("decltype(nullptr)")),
            Type::Vector(lane, lanes) => {
                let entry = self.array(lane.into(), Some(lanes.into()));
                self.set_flag(entry, gimli::DW_AT_GNU_vector);
                return Some(entry);
            }
            Type::Array(element, length) => return Some(self.array(element.into(), length)),
            Type::Function(ref function) => return Some(self.subroutine(function, None)),
            Type::MemberPointer(class, member) => return Some(self.member_pointer(class, member)),
            Type::Class(class) => return self.class(class),
            Type::Enum(enumeration) => return self.enumeration(enumeration),
            Type::Qualified(qualifiers, inner) => return self.qualified(qualifiers, inner.into()),
            Type::Pointer(inner) => (gimli::DW_TAG_pointer_type, inner),
            Type::LValueReference(inner) => (gimli::DW_TAG_reference_type, inner),
            Type::RValueReference(inner) => (gimli::DW_TAG_rvalue_reference_type, inner),
            Type::Atomic(inner) => (gimli::DW_TAG_atomic_type, inner),
            _ => return Some(self.unspecified("?")),
        };
        let inner = self.ty(inner.into());
        Some(self.modifier(tag, inner))
    }

    pub(super) fn modifier(&mut self, tag: DwTag, inner: Option<Entry>) -> Entry {
        let entry = self.add(self.root(), tag);
        self.refer(entry, gimli::DW_AT_type, inner);
        entry
    }

    fn qualified(&mut self, qualifiers: Qualifiers, inner: Written) -> Option<Entry> {
        let mut entry = self.ty(inner);
        for (qualifier, tag) in [
            (Qualifiers::RESTRICT, gimli::DW_TAG_restrict_type),
            (Qualifiers::VOLATILE, gimli::DW_TAG_volatile_type),
            (Qualifiers::CONST, gimli::DW_TAG_const_type),
        ] {
            if qualifiers.contains(qualifier) {
                entry = Some(self.modifier(tag, entry));
            }
        }
        entry
    }

    fn base(&mut self, ty: TypeId, encoding: DwAte) -> Entry {
        let entry = self.add(self.root(), gimli::DW_TAG_base_type);
        let name = match ty {
            TypeId::BOOL if self.is_c() => "_Bool".to_owned(),
            _ => self.model.describe_type(ty),
        };
        self.set_text(entry, gimli::DW_AT_name, &name);
        self.set(
            entry,
            gimli::DW_AT_encoding,
            AttributeValue::Encoding(encoding),
        );
        self.set_size(entry, ty);
        entry
    }

    fn bit_int(&mut self, ty: TypeId, is_signed: bool, width: u32) -> Entry {
        let entry = match is_signed {
            true => self.base(ty, gimli::DW_ATE_signed),
            false => self.base(ty, gimli::DW_ATE_unsigned),
        };
        // gdb 13 reads a larger number only as a whole. Its padding extends it wherever we store one.
        if width <= 64 {
            self.set(
                entry,
                gimli::DW_AT_bit_size,
                AttributeValue::Udata(width.into()),
            );
        }
        entry
    }

    /// Describes a complex type under the name that g++ gives it, because gdb tells `long double` from
    /// `__float128` by that name.
    fn complex(&mut self, ty: TypeId, part: TypeId) -> Entry {
        let entry = match self.model[part] {
            Type::Float(_) => self.base(ty, gimli::DW_ATE_complex_float),
            _ => self.base(ty, gimli::DW_ATE_lo_user),
        };
        let name = format!("complex {}", self.model.describe_type(part));
        self.set_text(entry, gimli::DW_AT_name, &name);
        entry
    }

    pub(super) fn set_size(&mut self, entry: Entry, ty: TypeId) {
        if let Some(size) = self.size_of(ty) {
            self.set_number(entry, gimli::DW_AT_byte_size, size);
        }
    }

    fn unspecified(&mut self, name: &str) -> Entry {
        let entry = self.add(self.root(), gimli::DW_TAG_unspecified_type);
        self.set_text(entry, gimli::DW_AT_name, name);
        entry
    }

    fn array(&mut self, element: Written, length: Option<u64>) -> Entry {
        let (entry, bounds) = self.unbounded_array(element);
        if let Some(length) = length {
            self.set_number(bounds, gimli::DW_AT_count, length);
        }
        entry
    }

    /// An array whose length is the value of a variable.
    pub(super) fn variable_array(&mut self, element: TypeId, length: Entry) -> Entry {
        let (entry, bounds) = self.unbounded_array(element.into());
        self.refer(bounds, gimli::DW_AT_count, length);
        entry
    }

    /// A new array type, and the entry for its bounds.
    fn unbounded_array(&mut self, element: Written) -> (Entry, Entry) {
        let element = self.ty(element);
        let entry = self.modifier(gimli::DW_TAG_array_type, element);
        let bounds = self.add(entry, gimli::DW_TAG_subrange_type);
        self.set_type(bounds, TypeId::UNSIGNED_LONG);
        (entry, bounds)
    }

    /// The type of a function, or of a member function of a class.
    fn subroutine(&mut self, function: &FunctionType, class: Option<TypeId>) -> Entry {
        let result = self.ty(function.result().into());
        let entry = self.modifier(gimli::DW_TAG_subroutine_type, result);
        self.formal_parameters(entry, function, class, &[]);
        entry
    }

    /// Adds the parameters of a function or of its type, as yet without names. `this` comes first.
    pub(super) fn formal_parameters(
        &mut self,
        parent: Entry,
        function: &FunctionType,
        class: Option<TypeId>,
        spellings: &[SpellingId],
    ) -> Vec<Entry> {
        let this = class.map(|class| Written::This(class, function.qualifiers()));
        let declared = function.parameters().iter().enumerate();
        let declared = declared.map(|(index, &ty)| Written::new(ty, spellings.get(index).copied()));
        let add = |ty| {
            let entry = self.add(parent, gimli::DW_TAG_formal_parameter);
            self.set_type(entry, ty);
            entry
        };
        let entries: Vec<_> = this.into_iter().chain(declared).map(add).collect();
        if this.is_some() {
            self.set_flag(entries[0], gimli::DW_AT_artificial);
            self.refer(parent, gimli::DW_AT_object_pointer, entries[0]);
        }
        if self.is_c() && !function.is_unprototyped() {
            self.set_flag(parent, gimli::DW_AT_prototyped);
        }
        if function.is_variadic() {
            self.add(parent, gimli::DW_TAG_unspecified_parameters);
        }
        match function.ref_qualifier() {
            RefQualifier::None => {}
            RefQualifier::LValue => self.set_flag(parent, gimli::DW_AT_reference),
            RefQualifier::RValue => self.set_flag(parent, gimli::DW_AT_rvalue_reference),
        }
        entries
    }

    fn member_pointer(&mut self, class: TypeId, member: TypeId) -> Entry {
        let member = match &self.model[member] {
            Type::Function(function) => Some(self.subroutine(function, Some(class))),
            _ => self.ty(member.into()),
        };
        let (entry, class) = (
            self.modifier(gimli::DW_TAG_ptr_to_member_type, member),
            self.ty(class.into()),
        );
        self.refer(entry, gimli::DW_AT_containing_type, class);
        entry
    }

    fn enumeration(&mut self, id: EnumId) -> Option<Entry> {
        let model = self.model;
        let (ty, underlying) = (id.ty(), model[id].underlying());
        self.named(
            ty.into(),
            model[id].name(),
            gimli::DW_TAG_enumeration_type,
            |this, entry| {
                this.set_type(entry, underlying);
                this.set_size(entry, underlying);
                let Some(notes) = model.enum_notes(id) else {
                    return;
                };
                this.set_declared_at(entry, notes.location());
                if notes.is_scoped() {
                    this.set_flag(entry, gimli::DW_AT_enum_class);
                }
                for (name, value) in notes.enumerators() {
                    let enumerator = this.add(entry, gimli::DW_TAG_enumerator);
                    this.set_text(enumerator, gimli::DW_AT_name, name);
                    this.set_value(enumerator, underlying, *value as u128);
                }
            },
        )
    }
}

/// Describes a type within a type, on a new stack if this one is nearly full.
fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}

//! The image in memory of a constant.
//!
//! The image starts as zeros, and writing only ever sets bits. So members that overlap cannot
//! clobber each other, and what is zero costs nothing.

use cxxlift_abi::{
    Bits, Bytes, ClassId, ClassKey, Constant, Error, Field, FieldId, FunctionKind, Member, Model,
    Offset, Referent, Result, Type, TypeId, Variant,
};
use rustc_hash::FxHashSet;

use crate::member_pointer::NULL_DATA_MEMBER;
use crate::size::{POINTER, bit_int_size, is_function, scalar, zero_initialised_fields};
use crate::{Abi, ClassLayout, Data, Entity, Scalar, deeper};

impl Abi {
    /// The image of an object of type `ty` that holds a constant. An array of unknown length, on
    /// its own or as a flexible member, has as many elements as the constant gives.
    pub fn constant_data(&mut self, model: &Model, ty: TypeId, value: &Constant) -> Result<Data> {
        let (size, align) = self.size_and_align(model, ty)?;
        let mut writer = Writer {
            abi: self,
            model,
            data: Data::zeroed(size, align),
            has_blamed: false,
        };
        writer.object(Bytes::ZERO, ty, value)?;
        let mut data = writer.data;
        data.references.sort_by_key(|reference| reference.position);
        Ok(data)
    }
}

struct Writer<'a> {
    abi: &'a mut Abi,
    model: &'a Model,
    data: Data,
    has_blamed: bool,
}

/// The complete object whose bases are being written.
struct Whole<'a> {
    start: Bytes,
    layout: &'a ClassLayout,
    written_virtual_bases: FxHashSet<ClassId>,
}

impl Writer<'_> {
    fn object(&mut self, at: Bytes, ty: TypeId, value: &Constant) -> Result<()> {
        let model = self.model;
        if matches!(value, Constant::Zero) && self.abi.is_zero_filled(model, ty)? {
            return Ok(());
        }
        match model[model.unqualified(ty)] {
            Type::Atomic(inner) => deeper(|| self.object(at, inner, value)),
            Type::Class(class) => self.complete_object(at, class, value),
            Type::Array(element, length) => self.sequence(at, ty, element, length, value),
            Type::Vector(lane, lanes) => self.sequence(at, ty, lane, Some(lanes.into()), value),
            Type::Complex(part) => self.sequence(at, ty, part, Some(2), value),
            Type::MemberPointer(_, member) => self.member_pointer(at, ty, member, value),
            _ => self.scalar(at, ty, value),
        }
    }

    fn scalar(&mut self, at: Bytes, ty: TypeId, value: &Constant) -> Result<()> {
        let structure = &self.model[self.model.unqualified(ty)];
        match (scalar(self.model, ty), value, structure) {
            (_, Constant::Integer(0), Type::NullPtr) => Ok(()),
            (_, _, Type::NullPtr) => Err(self.mismatch(ty)),
            (_, _, Type::BitInt { .. }) if let Some(bytes) = bit_int_image(structure, value) => {
                self.data.write(at, &bytes)
            }
            (Some(scalar), &Constant::Integer(value), _) if scalar.is_integer() => {
                (self.data).write_integer(at, scalar.size(), self.converted(ty, value))
            }
            (_, _, &Type::Float(format)) => {
                let bits = value.float_bits(format).ok_or_else(|| self.mismatch(ty))?;
                self.data.write_integer(at, format.size(), bits as i128)
            }
            (Some(Scalar::I64), &Constant::Address(referent, addend), _) => {
                let target = self.entity(referent)?;
                self.data.write_address(at, target, addend);
                Ok(())
            }
            _ => Err(self.mismatch(ty)),
        }
    }

    /// Whether a type holds nothing but 0 and 1.
    fn is_boolean(&self, ty: TypeId) -> bool {
        match self.model[ty] {
            Type::Qualified(_, inner) | Type::Atomic(inner) => self.is_boolean(inner),
            Type::Enum(id) => self.model[id].underlying() == TypeId::BOOL,
            _ => ty == TypeId::BOOL,
        }
    }

    /// An integer as a value of a type, before it is truncated.
    fn converted(&self, ty: TypeId, value: i128) -> i128 {
        match self.is_boolean(ty) {
            true => (value != 0).into(),
            false => value,
        }
    }

    fn entity(&self, referent: Referent) -> Result<Entity> {
        let model = self.model;
        match referent {
            Referent::Function(id) => {
                (model.check(id)).map(|()| Entity::Function(id, Variant::Complete))
            }
            Referent::Variable(id) => model.check(id).map(|()| Entity::Variable(id)),
            Referent::TypeInfo(ty) => {
                (model.check(ty)).map(|()| Entity::TypeInfo(model.unqualified(ty)))
            }
            _ => Err(Error::new(format!("{referent:?} has no address"))),
        }
    }

    fn member_pointer(
        &mut self,
        at: Bytes,
        ty: TypeId,
        member_type: TypeId,
        value: &Constant,
    ) -> Result<()> {
        let model = self.model;
        // A trusted front end folds casts between pointers to members, which leave no step behind.
        if let Constant::MemberPointer(member, steps) = value
            && !model.is_trusting()
            && !points_to(model, ty, member, steps)?
        {
            return Err(self.mismatch(ty));
        }
        match (value, is_function(model, member_type)) {
            (Constant::Zero, false) => self.offset(at, NULL_DATA_MEMBER),
            (Constant::MemberPointer(Member::Field(path), steps), false) => {
                let class = path.first().ok_or_else(|| self.mismatch(ty))?.class();
                let offset = self.abi.member_offset(model, path)?.offset();
                let adjustment = self.abi.member_pointer_adjustment(model, class, steps)?;
                self.offset(at, offset + adjustment)
            }
            (&Constant::MemberPointer(Member::Function(function), ref steps), true) => {
                let target = self.entity(Referent::Function(function))?;
                let class = (model[function].kind().class()).ok_or_else(|| self.mismatch(ty))?;
                // Until the class is complete, nothing says whether the function is virtual.
                model.definition(class)?;
                match self.abi.virtual_member_ptr(model, function)? {
                    Some(ptr) => self.offset(at, ptr)?,
                    None => self.data.write_address(at, target, Offset::ZERO),
                }
                let adjustment = self.abi.member_pointer_adjustment(model, class, steps)?;
                self.offset(at + POINTER, adjustment)
            }
            _ => Err(self.mismatch(ty)),
        }
    }

    fn offset(&mut self, at: Bytes, value: Offset) -> Result<()> {
        self.data.write_integer(at, POINTER, value.get().into())
    }

    /// An array, a vector or a complex number.
    fn sequence(
        &mut self,
        at: Bytes,
        ty: TypeId,
        element: TypeId,
        length: Option<u64>,
        value: &Constant,
    ) -> Result<()> {
        let model = self.model;
        let stride = self.abi.size_of(model, element)?;
        let (given, first, rest): (u64, &[Constant], _) = match value {
            Constant::Zero => (0, &[], value),
            Constant::Elements(first, rest) => (first.len() as u64, first, &**rest),
            Constant::Bytes(bytes) if scalar(model, element).is_some() => {
                if self.is_boolean(element) && bytes.iter().any(|&byte| byte > 1) {
                    return Err(self.mismatch(ty));
                }
                self.data.write(at, bytes)?;
                let given = (bytes.len() as u64).div_ceil(stride.get());
                (given, &[], &Constant::Zero)
            }
            _ => return Err(self.mismatch(ty)),
        };
        let length = length.unwrap_or(given);
        let size = stride.times(length).filter(|_| given <= length);
        let end = at + size.ok_or_else(|| self.mismatch(ty))?;
        self.data.size = self.data.size.max(end);

        let position = |index: u64| at + Bytes::new(stride.get() * index);
        for (index, value) in (0..).zip(first) {
            deeper(|| self.object(position(index), element, value))?;
        }
        if given < length {
            let filler = self.abi.constant_data(model, element, rest)?;
            self.data.repeat(position(given), &filler, length - given)?;
        }
        Ok(())
    }

    fn complete_object(&mut self, at: Bytes, class: ClassId, value: &Constant) -> Result<()> {
        let layout = self.abi.layout(self.model, class)?;
        let mut whole = Whole {
            start: at,
            layout: &layout,
            written_virtual_bases: FxHashSet::default(),
        };
        deeper(|| self.class(at, class, value, &mut whole))?;
        if layout.is_dynamic() && !matches!(value, Constant::Zero) {
            let entity = Entity::VTable(class);
            for table in self.abi.vtable_group(self.model, &entity)?.tables() {
                let address_point = table.address_point().offset();
                (self.data).write_address(at + table.offset(), entity.clone(), address_point);
            }
        }
        Ok(())
    }

    fn class(&mut self, at: Bytes, id: ClassId, value: &Constant, whole: &mut Whole) -> Result<()> {
        let model = self.model;
        let (definition, layout) = (model.definition(id)?, self.abi.layout(model, id)?);
        let is_union = model[id].key() == ClassKey::Union;
        let field_at = |index| at.bits() + layout.field_offset(index).unwrap_or_default();
        let bases: &[Constant] = match value {
            Constant::Zero if layout.is_zero_filled => return Ok(()),
            Constant::Zero => {
                for (index, field) in zero_initialised_fields(model, id)? {
                    self.field(field_at(index), field, value)?;
                }
                &[]
            }
            Constant::Union(active, value) if is_union && active.class() == id => {
                return self.field(field_at(active.index()), model.field(*active)?, value);
            }
            Constant::Class(bases, fields)
                if (!is_union || fields.is_empty())
                    && bases.len() == definition.bases().len()
                    && fields.len() == definition.used_fields().len() =>
            {
                for (index, (field, value)) in definition.fields().iter().zip(fields).enumerate() {
                    (self.field(field_at(index), field, value))
                        .map_err(|error| self.blame(error, id.field(index as u32)))?;
                }
                bases
            }
            Constant::Class(bases, fields) if !is_union => {
                let (ours, theirs) = (definition.bases().len(), definition.used_fields().len());
                return Err(Error::new(format!(
                    "{}: it gives {} bases and {} fields, and the class has {ours} and {theirs}",
                    self.mismatch(id.ty()).message(),
                    bases.len(),
                    fields.len()
                )));
            }
            _ => return Err(self.mismatch(id.ty())),
        };
        for (index, base) in definition.bases().iter().enumerate() {
            let (base, value) = (base.class(), bases.get(index).unwrap_or(&Constant::Zero));
            if let Some(within) = layout.base_offset(base) {
                deeper(|| self.class(at + within, base, value, whole))?;
            } else if whole.written_virtual_bases.insert(base) {
                let within = whole.layout.virtual_base_offset(base).unwrap_or_default();
                deeper(|| self.class(whole.start + within, base, value, whole))?;
            }
        }
        Ok(())
    }

    fn field(&mut self, at: Bits, field: &Field, value: &Constant) -> Result<()> {
        let Some(width) = field.width() else {
            return self.object(at.floor(), field.ty(), value);
        };
        match *value {
            _ if field.is_padding() => Ok(()),
            Constant::Zero => Ok(()),
            _ if let ty @ Type::BitInt { width: own, .. } =
                &self.model[self.model.unqualified(field.ty())]
                && let Some(bytes) = bit_int_image(ty, value) =>
            {
                let width = width.get().min((*own).into());
                (0..width)
                    .step_by(8)
                    .zip(bytes)
                    .try_for_each(|(start, byte)| {
                        let count = Bits::new((width - start).min(8));
                        self.data
                            .write_bits(at + Bits::new(start), count, byte.into())
                    })
            }
            Constant::Integer(value) => {
                let unit = self.abi.size_of(self.model, field.ty())?.bits();
                (self.data).write_bits(at, width.min(unit), self.converted(field.ty(), value))
            }
            _ => Err(self.mismatch(field.ty())),
        }
    }

    /// Says which member an error is about. Only the innermost is named.
    fn blame(&mut self, error: Error, field: FieldId) -> Error {
        match std::mem::replace(&mut self.has_blamed, true) {
            true => error,
            false => error.about(format!("the member '{}'", self.model.describe_field(field))),
        }
    }

    fn mismatch(&self, ty: TypeId) -> Error {
        let ty = self.model.describe_type(ty);
        Error::new(format!("the constant is not a value of type '{ty}'"))
    }
}

/// The bytes of a constant as a `_BitInt`, whose padding extends its value.
fn bit_int_image(ty: &Type, value: &Constant) -> Option<Vec<u8>> {
    let &Type::BitInt { is_signed, width } = ty else {
        return None;
    };
    let size = bit_int_size(width).get() as usize;
    let (mut bytes, rest) = match value {
        Constant::Integer(value) => (value.to_le_bytes().to_vec(), (value >> 127) as u8),
        Constant::Bytes(bytes) if bytes.len() <= size => (bytes.clone(), 0),
        _ => return None,
    };
    bytes.resize(size, rest);
    let (last, spare) = ((width as usize - 1) / 8, width.next_multiple_of(8) - width);
    let raised = bytes[last] << spare;
    let top = match is_signed {
        true => i16::from(raised.cast_signed()) >> spare,
        false => i16::from(raised) >> spare,
    };
    let [top, padding] = top.to_le_bytes();
    bytes[last] = top;
    bytes[last + 1..].fill(padding);
    Some(bytes)
}

/// Whether a pointer to `member`, after its conversions, is of type `ty`. That type may add
/// qualifiers to a data member, and drop `noexcept` from a function.
fn points_to(model: &Model, ty: TypeId, member: &Member, steps: &[ClassId]) -> Result<bool> {
    let Type::MemberPointer(class, wanted) = model[model.unqualified(ty)] else {
        return Ok(false);
    };
    let (owner, given) = match member {
        Member::Field(path) if let (Some(first), Some(&last)) = (path.first(), path.last()) => {
            (first.class(), model.field(last)?.ty())
        }
        &Member::Function(id) if let FunctionKind::Method(owner) = model.get(id)?.kind() => {
            (owner, model[id].ty())
        }
        _ => return Ok(false),
    };
    Ok(
        model.as_class(class) == Some(*steps.last().unwrap_or(&owner))
            && adds_qualifiers(model, given, wanted),
    )
}

/// Whether two types differ only in qualifiers that `to` adds, at any level, or in a `noexcept` that
/// it drops.
fn adds_qualifiers(model: &Model, mut from: TypeId, mut to: TypeId) -> bool {
    while model.qualifiers(to).contains(model.qualifiers(from)) {
        (from, to) = match (
            &model[model.unqualified(from)],
            &model[model.unqualified(to)],
        ) {
            (one, other) if one == other => return true,
            (Type::Function(from), Type::Function(to)) => {
                return from.clone().with_noexcept(false) == *to;
            }
            (&Type::Pointer(from), &Type::Pointer(to)) => (from, to),
            (&Type::Array(from, m), &Type::Array(to, n)) if m == n || n.is_none() => (from, to),
            (&Type::MemberPointer(a, from), &Type::MemberPointer(b, to)) if a == b => (from, to),
            _ => break,
        };
    }
    false
}

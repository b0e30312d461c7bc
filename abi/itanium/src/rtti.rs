//! Run-time type information (section 2.9): the `std::type_info` objects, their names, and the hint
//! for `dynamic_cast`.

use cxxlift_abi::{
    Access, Align, Base, Bytes, ClassId, Error, Linkage, Model, Offset, Qualifiers, Result, Type,
    TypeId,
};

use crate::dialect::tables::SHARED_BASES_COUNT_AS_REPEATS;
use crate::emission::type_linkage;
use crate::size::POINTER;
use crate::vtable::simple_address_point;
use crate::{Abi, Data, Entity};

/// The size of an `unsigned int`.
const UNSIGNED: Bytes = Bytes::new(4);

// The virtual tables of the classes derived from `std::type_info`.
const FUNDAMENTAL: &str = "_ZTVN10__cxxabiv123__fundamental_type_infoE";
const ARRAY: &str = "_ZTVN10__cxxabiv117__array_type_infoE";
const FUNCTION: &str = "_ZTVN10__cxxabiv120__function_type_infoE";
const ENUM: &str = "_ZTVN10__cxxabiv116__enum_type_infoE";
const CLASS: &str = "_ZTVN10__cxxabiv117__class_type_infoE";
const SI_CLASS: &str = "_ZTVN10__cxxabiv120__si_class_type_infoE";
const VMI_CLASS: &str = "_ZTVN10__cxxabiv121__vmi_class_type_infoE";
const POINTER_TO_OBJECT: &str = "_ZTVN10__cxxabiv119__pointer_type_infoE";
const POINTER_TO_MEMBER: &str = "_ZTVN10__cxxabiv129__pointer_to_member_type_infoE";

// `__vmi_class_type_info::__flags`.
const NON_DIAMOND_REPEAT: i128 = 0x1;
const DIAMOND_SHAPED: i128 = 0x2;

// `__base_class_type_info::__offset_flags`.
const VIRTUAL: i128 = 0x1;
const PUBLIC: i128 = 0x2;
const OFFSET_SHIFT: u32 = 8;

// `__pbase_type_info::__flags`.
const CONST: i128 = 0x1;
const VOLATILE: i128 = 0x2;
const RESTRICT: i128 = 0x4;
const INCOMPLETE: i128 = 0x8;
const INCOMPLETE_CLASS: i128 = 0x10;
const NOEXCEPT: i128 = 0x40;

// The `src2dst_offset` of `__dynamic_cast`, when it is not an offset.
const NO_HINT: i64 = -1;
const NOT_A_PUBLIC_BASE: i64 = -2;
const MULTIPLE_PUBLIC_BASES: i64 = -3;

impl Abi {
    /// The last argument of `__dynamic_cast`: the offset of `source` in `target` if it is a unique
    /// public non-virtual base, -2 if it is no public base, -3 if it is several, and -1 if one of
    /// them is virtual.
    pub fn cast_hint(&mut self, model: &Model, source: ClassId, target: ClassId) -> Result<i64> {
        model.check(source)?;
        let public_bases = self.occurrences(model, target, is_public)?;
        Ok(match public_bases.get(&source) {
            None => NOT_A_PUBLIC_BASE,
            Some(found) if found.is_morally_virtual => NO_HINT,
            Some(found) if found.paths > 1 => MULTIPLE_PUBLIC_BASES,
            Some(found) => found.path.offset.offset().get(),
        })
    }

    pub(crate) fn type_info(&mut self, model: &Model, ty: TypeId) -> Result<Data> {
        check_has_type_info(model, ty)?;
        match model[ty] {
            Type::Class(class) if model.is_defined(class) => self.class_info(model, class),
            Type::Class(_) => Ok(TypeInfo::new(model, CLASS, ty).0),
            Type::Array(..) => Ok(TypeInfo::new(model, ARRAY, ty).0),
            Type::Function(_) => Ok(TypeInfo::new(model, FUNCTION, ty).0),
            Type::Enum(_) => Ok(TypeInfo::new(model, ENUM, ty).0),
            Type::Pointer(pointee) => {
                let mut info = TypeInfo::new(model, POINTER_TO_OBJECT, ty);
                info.pointee(model, pointee, 0)?;
                Ok(info.0)
            }
            Type::MemberPointer(class, member) => {
                let mut info = TypeInfo::new(model, POINTER_TO_MEMBER, ty);
                let flags = flag(INCOMPLETE_CLASS, involves_incomplete_class(model, class));
                info.pointee(model, member, flags)?;
                info.type_info(model.unqualified(class));
                Ok(info.0)
            }
            _ => Ok(TypeInfo::new(model, FUNDAMENTAL, ty).0),
        }
    }

    fn class_info(&mut self, model: &Model, class: ClassId) -> Result<Data> {
        let (ty, layout) = (class.ty(), self.layout(model, class)?);
        let bases = match model.definition(class)?.bases() {
            [] => return Ok(TypeInfo::new(model, CLASS, ty).0),
            [base] if is_public(base) && layout.base_offset(base.class()) == Some(Bytes::ZERO) => {
                let mut info = TypeInfo::new(model, SI_CLASS, ty);
                info.type_info(base.class().ty());
                return Ok(info.0);
            }
            bases => bases,
        };
        let all = self.occurrences(model, class, |_| true)?;
        let counts_paths = SHARED_BASES_COUNT_AS_REPEATS.holds(model.target());
        let repeats = all.values().any(|base| {
            base.subobjects() > 1 || counts_paths && base.paths - base.virtual_paths > 1
        });
        let shares = all.values().any(|base| base.virtual_paths > 1);
        let mut info = TypeInfo::new(model, VMI_CLASS, ty);
        let flags = flag(NON_DIAMOND_REPEAT, repeats) | flag(DIAMOND_SHAPED, shares);
        info.integer(UNSIGNED, flags)?;
        info.integer(UNSIGNED, bases.len() as i128)?;
        for base in bases {
            let offset = match layout.base_offset(base.class()) {
                Some(offset) => offset.offset(),
                None => self.vbase_offset_offset(model, class, base.class())?,
            };
            let flags = flag(VIRTUAL, base.is_virtual()) | flag(PUBLIC, is_public(base));
            info.type_info(base.class().ty());
            info.integer(POINTER, i128::from(offset.get()) << OFFSET_SHIFT | flags)?;
        }
        Ok(info.0)
    }
}

/// The string that a `std::type_info` points to. A leading `*` tells the runtime to compare by
/// address, since a type in another object may have the same name.
pub(crate) fn type_name(model: &Model, ty: TypeId) -> Result<Data> {
    check_has_type_info(model, ty)?;
    let is_internal = type_linkage(model, ty).linkage() == Linkage::Internal;
    let prefix = if is_internal { "*" } else { "" };
    let name = format!("{prefix}{}\0", crate::mangle_type(model, ty)?);
    let mut data = Data::zeroed(Bytes::new(name.len() as u64), Align::ONE);
    data.write(Bytes::ZERO, name.as_bytes())?;
    Ok(data)
}

pub(crate) fn check_has_type_info(model: &Model, ty: TypeId) -> Result<()> {
    model.check(ty)?;
    match model[ty] {
        Type::Qualified(..)
        | Type::LValueReference(_)
        | Type::RValueReference(_)
        | Type::Dependent(_) => {
            let ty = model.describe_type(ty);
            Err(Error::new(format!("'{ty}' has no type_info of its own")))
        }
        _ => Ok(()),
    }
}

/// Whether a type is an incomplete class, or leads to one through pointers.
pub(crate) fn involves_incomplete_class(model: &Model, mut ty: TypeId) -> bool {
    let is_incomplete = |ty| (model.as_class(ty)).is_some_and(|class| !model.is_defined(class));
    loop {
        match model[model.unqualified(ty)] {
            Type::MemberPointer(class, _) if is_incomplete(class) => return true,
            Type::Pointer(pointee) | Type::MemberPointer(_, pointee) => ty = pointee,
            _ => return is_incomplete(ty),
        }
    }
}

fn is_public(base: &Base) -> bool {
    base.access() == Access::Public
}

fn flag(mask: i128, is_set: bool) -> i128 {
    if is_set { mask } else { 0 }
}

/// An object of a class derived from `std::type_info`, written member by member.
struct TypeInfo(Data);

impl TypeInfo {
    fn new(model: &Model, vtable: &'static str, ty: TypeId) -> Self {
        let mut info = Self(Data::zeroed(Bytes::ZERO, Align::EIGHT));
        let address_point = simple_address_point(model).offset();
        info.address(Entity::RuntimeObject(vtable), address_point);
        info.address(Entity::TypeName(ty), Offset::ZERO);
        info
    }

    fn address(&mut self, target: Entity, addend: Offset) {
        let position = self.0.size.align_to(Align::EIGHT);
        self.0.write_address(position, target, addend);
        self.0.size = position + POINTER;
    }

    fn type_info(&mut self, ty: TypeId) {
        self.address(Entity::TypeInfo(ty), Offset::ZERO);
    }

    fn integer(&mut self, size: Bytes, value: i128) -> Result<()> {
        let position = self.0.size;
        self.0.size += size;
        self.0.write_integer(position, size, value)
    }

    /// The members of `__pbase_type_info`.
    fn pointee(&mut self, model: &Model, pointee: TypeId, flags: i128) -> Result<()> {
        let qualifiers = model.qualifiers(pointee);
        let is_noexcept = matches!(&model[pointee], Type::Function(ty) if ty.is_noexcept());
        let flags = flags
            | flag(CONST, qualifiers.contains(Qualifiers::CONST))
            | flag(VOLATILE, qualifiers.contains(Qualifiers::VOLATILE))
            | flag(RESTRICT, qualifiers.contains(Qualifiers::RESTRICT))
            | flag(INCOMPLETE, involves_incomplete_class(model, pointee))
            | flag(NOEXCEPT, is_noexcept);
        self.integer(UNSIGNED, flags)?;
        self.type_info(model.bare_pointee(pointee));
        Ok(())
    }
}

//! What bears on the layout of a class, in the model's terms.

use cxxlift_abi::{
    Access, Base, Bits, ClassDefinition, ClassId, Error, Field, Inheritance, PodObstacles, Result,
    Target, TypeId,
};
use cxxlift_clang_bridge::{
    BaseFacts, Capture, ClassFacts, Decl, FieldFacts, MemberAccess, QualType, Unit,
};
use cxxlift_itanium::Rule;

use super::align;

/// A definition with no bases or members yet.
pub(crate) fn definition(target: Target, facts: &ClassFacts<'_>) -> ClassDefinition {
    let members = facts.special_members;
    let is_instantiated = members.has_declared_constructor && members.is_instantiated;
    let obstacles = PodObstacles::UNDISPUTED.when(members.has_user_provided || facts.is_dynamic)
        | PodObstacles::DECLARED_CONSTRUCTOR.when(members.has_declared_constructor)
        | PodObstacles::INSTANTIATED_CONSTRUCTOR.when(is_instantiated)
        | PodObstacles::EXPLICIT_CONSTRUCTOR.when(members.has_explicit_constructor)
        | PodObstacles::CLOSURE.when(facts.is_closure)
        | PodObstacles::INELIGIBLE_MEMBER.when(members.has_ineligible)
        | PodObstacles::UNSATISFIED_ASSIGNMENT.when(members.has_unsatisfied_assignment);
    let requested = match Rule::LAST_ALIGNMENT_WINS.holds(target) {
        true => facts.last_align,
        false => facts.align,
    };
    ClassDefinition::new()
        .with_pod_obstacles(obstacles)
        .with_packed(facts.is_packed)
        .with_microsoft_bit_fields(facts.is_ms_struct)
        .with_align(align(requested))
        .with_max_field_align(align(facts.max_field_align))
}

pub(crate) fn base(facts: &BaseFacts<'_>, class: ClassId) -> Base {
    let inheritance = match facts.is_virtual {
        true => Inheritance::Virtual,
        false => Inheritance::NonVirtual,
    };
    Base::new(class, inheritance).with_access(access(facts.access))
}

pub(crate) fn field(target: Target, name: &str, ty: TypeId, facts: &FieldFacts) -> Field {
    let stays_aligned = facts.is_lowered_enum && Rule::ENUM_ALIGNMENT_ONLY_RISES.holds(target)
        || facts.is_lowered_in_ms_struct && Rule::MS_STRUCT_ALIGNS_NUMBERS.holds(target);
    let stays_unpacked = facts.was_dependent && Rule::DEPENDENT_MEMBER_IS_UNPACKED.holds(target);
    Field::new(name, ty)
        .with_width(facts.width.map(Bits::new))
        .with_align(align(facts.align))
        .with_type_align(align(facts.type_align).filter(|_| !stays_aligned))
        .with_packed(facts.is_packed && !stays_unpacked)
        .with_no_unique_address(facts.no_unique_address)
        .with_initialiser(facts.has_initialiser)
        .with_access(access(facts.access))
}

/// Refuses an `_Atomic` of so many bytes if the parser pads it and the target's compiler does not.
/// Sema takes only the layouts of classes from us, so it would fold `sizeof` with the padded size.
pub(crate) fn check_atomic(target: Target, size: u64) -> Result<()> {
    match size < 16 && !size.is_power_of_two() && Rule::ATOMICS_ARE_UNPADDED.holds(target) {
        true => Err(Error::new(format!(
            "an '_Atomic' of {size} bytes is not supported in gcc's ABI: pad its type to {} bytes, or pass '--abi=clang'",
            size.next_power_of_two()
        ))),
        false => Ok(()),
    }
}

/// Adds a class's fields. A closure gets them in the order of its [`captures`], with room for those
/// that Clang has not made. `describe` gives the type of such a capture.
pub(crate) fn with_fields<'a>(
    definition: ClassDefinition,
    mut fields: Vec<Field>,
    captures: Vec<Capture<'a>>,
    mut describe: impl FnMut(QualType<'a>) -> Result<TypeId>,
) -> Result<ClassDefinition> {
    for (rank, capture) in (0_u32..).zip(captures) {
        match capture {
            Capture::Field(index) => fields[index] = fields[index].clone().with_rank(rank),
            Capture::Unneeded(ty) | Capture::ConstantInNoexcept(ty) => {
                let field = Field::new("", describe(ty)?);
                fields.push(field.with_rank(rank).with_unused(true));
            }
        }
    }
    Ok((fields.into_iter()).fold(definition, ClassDefinition::with_field))
}

/// A closure's captures as the target's compiler orders them, or nothing if that is as Clang does.
pub(crate) fn captures<'a>(target: Target, unit: Unit<'a>, class: Decl<'a>) -> Vec<Capture<'a>> {
    if !Rule::CAPTURES_AS_MENTIONED.holds(target) {
        return Vec::new();
    }
    let mut captures = class.captures_as_mentioned(unit);
    if !Rule::NOEXCEPT_CAPTURES_CONSTANTS.holds(target) {
        captures.retain(|capture| !matches!(capture, Capture::ConstantInNoexcept(_)));
    }
    captures
}

pub(crate) fn access(access: MemberAccess) -> Access {
    match access {
        MemberAccess::Public => Access::Public,
        MemberAccess::Protected => Access::Protected,
        MemberAccess::Private => Access::Private,
    }
}

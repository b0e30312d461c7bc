//! The objects that the ABI itself defines: what they hold, and which object file holds them
//! (sections 2.9.2, 5.2.3 and 5.2.4).

use cxxlift_abi::{
    ClassId, Error, Linkage, Model, Qualifiers, Result, Type, TypeId, VTableHome, Visibility,
};
use rustc_hash::FxHashSet;

use crate::rtti::{check_has_type_info, involves_incomplete_class, type_name};
use crate::vtable::encode;
use crate::{Abi, Data, Entity};

/// How a virtual table, a VTT or type information appears to the linker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Emission {
    linkage: Linkage,
    visibility: Visibility,
}

impl Emission {
    /// `External` if another object defines it, `Instantiated` if this one must, `Vague` if each
    /// that needs it does, and `Internal` if no other object may see it.
    pub fn linkage(&self) -> Linkage {
        self.linkage
    }

    /// Whether other shared objects see it.
    pub fn visibility(&self) -> Visibility {
        self.visibility
    }

    /// Takes account of a class or enumeration that a type is made from.
    fn restrict(&mut self, linkage: Linkage, visibility: Visibility) {
        if linkage == Linkage::Internal {
            self.linkage = linkage;
        }
        if self.visibility == Visibility::Default || visibility == Visibility::Hidden {
            self.visibility = visibility;
        }
    }
}

impl Abi {
    /// The contents of a virtual table group, a VTT, a `std::type_info` or its name.
    pub fn data(&mut self, model: &Model, entity: &Entity) -> Result<Data> {
        match *entity {
            Entity::VTable(_) | Entity::ConstructionVTable(..) => {
                encode(model, &*self.vtable_group(model, entity)?)
            }
            Entity::Vtt(class) => self.vtt_data(model, class),
            Entity::TypeInfo(ty) => self.type_info(model, ty),
            Entity::TypeName(ty) => type_name(model, ty),
            _ => Err(not_ours(entity)),
        }
    }

    /// Who defines one of the entities that have [`Self::data`].
    pub fn emission(&mut self, model: &Model, entity: &Entity) -> Result<Emission> {
        match *entity {
            Entity::VTable(class) | Entity::Vtt(class) | Entity::ConstructionVTable(class, ..) => {
                self.class_emission(model, class)
            }
            Entity::TypeInfo(ty) | Entity::TypeName(ty) => {
                check_has_type_info(model, ty)?;
                let mut emission = type_linkage(model, ty);
                if involves_incomplete_class(model, ty) {
                    // It must not stand in for that of the complete type.
                    emission.linkage = Linkage::Internal;
                } else if is_in_runtime(model, ty) {
                    emission.linkage = Linkage::External;
                } else if let Some(class) = model.as_class(ty) {
                    emission = self.class_emission(model, class)?;
                    // Without RTTI, the object that has the virtual table has no type information.
                    if !model.target().has_rtti() && emission.linkage != Linkage::Internal {
                        emission.linkage = Linkage::Vague;
                    }
                }
                Ok(emission)
            }
            _ => Err(not_ours(entity)),
        }
    }

    fn class_emission(&mut self, model: &Model, class: ClassId) -> Result<Emission> {
        let is_dynamic = self.layout_ref(model, class)?.is_dynamic();
        let linkage = match model.definition(class)?.vtable_home() {
            _ if model[class].linkage() == Linkage::Internal => Linkage::Internal,
            VTableHome::Here if is_dynamic => Linkage::Instantiated,
            VTableHome::Elsewhere if is_dynamic => Linkage::External,
            _ => Linkage::Vague,
        };
        Ok(Emission {
            linkage,
            visibility: model[class].visibility(),
        })
    }
}

fn not_ours(entity: &Entity) -> Error {
    Error::new(format!(
        "the ABI does not define the contents of {entity:?}"
    ))
}

/// The linkage and visibility of a type: the narrowest of the classes and enumerations in it.
pub(crate) fn type_linkage(model: &Model, ty: TypeId) -> Emission {
    let mut emission = Emission {
        linkage: Linkage::Vague,
        visibility: Visibility::Default,
    };
    let mut seen = FxHashSet::default();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        match model[ty] {
            Type::Class(id) => emission.restrict(model[id].linkage(), model[id].visibility()),
            Type::Enum(id) => emission.restrict(model[id].linkage(), model[id].visibility()),
            Type::Pointer(inner)
            | Type::LValueReference(inner)
            | Type::RValueReference(inner)
            | Type::Array(inner, _)
            | Type::Atomic(inner)
            | Type::Qualified(_, inner) => pending.push(inner),
            Type::MemberPointer(class, member) => pending.extend([class, member]),
            Type::Function(ref function) if seen.insert(ty) => {
                pending.push(function.result());
                pending.extend(function.parameters());
            }
            _ => {}
        }
    }
    emission
}

/// Whether the runtime defines a type's information, as it does for `T`, `T*` and `const T*` when
/// `T` is fundamental. Runtimes before GCC 13 lack that of the floating-point types of 16 bits.
fn is_in_runtime(model: &Model, ty: TypeId) -> bool {
    let ty = match model[ty] {
        Type::Pointer(to) if Qualifiers::CONST.contains(model.qualifiers(to)) => to,
        _ => ty,
    };
    match model[model.unqualified(ty)] {
        Type::Void | Type::Bool | Type::Integer(_) | Type::NullPtr => true,
        Type::Float(float) => float.size().get() > 2,
        _ => false,
    }
}

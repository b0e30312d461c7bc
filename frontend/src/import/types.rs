//! Types.

use cxxlift_abi::{
    Convention, Enum, Error, FunctionType, Model, Qualifiers, RefQualifier, Result, Type, TypeId,
};
use cxxlift_clang_bridge::{Decl, Prototype, QualType, TypeKind, TypeQualifiers};
use cxxlift_lowering::Module;
use smallvec::SmallVec;

use super::{Importer, align, shapes, symbols};

/// A way to import a type: for the program to use, or for a name to show.
type Import<'f, 'a> = &'f dyn Fn(&mut Importer<'a>, &mut Module, QualType<'a>) -> Result<TypeId>;

impl<'a> Importer<'a> {
    /// A type. The classes in it are only declared.
    pub(crate) fn ty(&mut self, module: &mut Module, ty: QualType<'a>) -> Result<TypeId> {
        if let Some(&id) = self.types.get(&ty) {
            return Ok(id);
        }
        let canonical = ty.canonical();
        let id = if canonical == ty {
            self.new_type(module, ty)?
        } else {
            self.ty(module, canonical)?
        };
        self.types.insert(ty, id);
        Ok(id)
    }

    /// A type whose objects can be laid out, or a function type that can be called, as far as the
    /// unit has the definitions. What pointers and references refer to is only declared.
    pub(crate) fn complete_type(
        &mut self,
        module: &mut Module,
        ty: QualType<'a>,
    ) -> Result<TypeId> {
        let id = self.ty(module, ty)?;
        self.complete(module, id)?;
        Ok(id)
    }

    /// A type whose `std::type_info` is needed, which says whether each class in it is complete.
    pub(crate) fn rtti_type(&mut self, module: &mut Module, ty: QualType<'a>) -> Result<TypeId> {
        let id = self.ty(module, ty)?;
        match ty.kind(self.unit) {
            TypeKind::Class(_) => self.complete(module, id)?,
            TypeKind::MemberPointer(class, member) => {
                self.rtti_type(module, class)?;
                self.rtti_type(module, member)?;
            }
            TypeKind::Qualified(_, inner)
            | TypeKind::Pointer(inner)
            | TypeKind::LValueReference(inner)
            | TypeKind::RValueReference(inner)
            | TypeKind::Array(inner, _) => {
                self.rtti_type(module, inner)?;
            }
            _ => {}
        }
        Ok(id)
    }

    /// The type of a variable or a field.
    pub(super) fn type_of(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<TypeId> {
        let untyped = || Error::new(format!("a {} has no type", decl.kind_name()));
        self.ty(module, decl.ty().ok_or_else(untyped)?)
    }

    pub(crate) fn complete(&mut self, module: &mut Module, ty: TypeId) -> Result<()> {
        if let Type::Function(function) = &module.model()[ty] {
            let parts = function
                .parameters()
                .iter()
                .copied()
                .chain([function.result()]);
            for part in parts.collect::<SmallVec<[TypeId; 8]>>() {
                self.complete(module, part)?;
            }
        } else if let Some(class) = self.undefined_class_in(module.model(), ty) {
            self.class(module, class)?;
        }
        Ok(())
    }

    /// The class that an object of this type is or holds as elements, unless it has been defined from
    /// this unit.
    pub(super) fn undefined_class_in(&self, model: &Model, ty: TypeId) -> Option<Decl<'a>> {
        match model[model.innermost_element(ty)] {
            Type::Class(class)
                if !model.is_defined(class) || self.is_open() && !self.has_defined(class) =>
            {
                self.class_decl(class)
            }
            Type::Atomic(value) => self.undefined_class_in(model, value),
            _ => None,
        }
    }

    fn new_type(&mut self, module: &mut Module, ty: QualType<'a>) -> Result<TypeId> {
        let unit = self.unit;
        let unsupported =
            || Error::new(format!("the type '{}' is not supported", ty.spelling(unit)));
        match ty.kind(unit) {
            TypeKind::Builtin(spelling) => fundamental(spelling).ok_or_else(unsupported),
            kind @ (TypeKind::SignedBitInt(width) | TypeKind::UnsignedBitInt(width)) => {
                let is_signed = matches!(kind, TypeKind::SignedBitInt(_));
                module.model_mut().intern(Type::BitInt { is_signed, width })
            }
            TypeKind::Class(decl) => Ok(self.declare_class(module, decl)?.ty()),
            TypeKind::Enum(decl) => self.enumeration(module, decl, ty),
            kind @ TypeKind::Atomic(value) => {
                shapes::check_atomic(module.model().target(), value.shape(unit).size)?;
                self.compound_type(module, kind, &Self::ty)
            }
            TypeKind::Other => Err(unsupported()),
            compound => self.compound_type(module, compound, &Self::ty),
        }
    }

    /// A type that is made of others, each of which `part` imports.
    pub(super) fn compound_type(
        &mut self,
        module: &mut Module,
        kind: TypeKind<'a>,
        part: Import<'_, 'a>,
    ) -> Result<TypeId> {
        let mut import = |ty| part(self, module, ty);
        let structure = match kind {
            TypeKind::Qualified(added, inner) => Type::Qualified(qualifiers(added), import(inner)?),
            TypeKind::Complex(half) => Type::Complex(import(half)?),
            TypeKind::Vector(lane, lanes) => Type::Vector(import(lane)?, lanes),
            TypeKind::Pointer(to) => Type::Pointer(import(to)?),
            TypeKind::LValueReference(to) => Type::LValueReference(import(to)?),
            TypeKind::RValueReference(to) => Type::RValueReference(import(to)?),
            TypeKind::Array(element, length) => Type::Array(import(element)?, length),
            TypeKind::MemberPointer(class, member) => {
                Type::MemberPointer(import(class)?, import(member)?)
            }
            TypeKind::Atomic(value) => Type::Atomic(import(value)?),
            TypeKind::Function(prototype) => {
                let result = import(prototype.result)?;
                Type::Function(self.prototype_returning(module, result, &prototype, part)?)
            }
            _ => return Err(Error::new("the type is not made of others")),
        };
        module.model_mut().intern(structure)
    }

    pub(super) fn prototype(
        &mut self,
        module: &mut Module,
        prototype: &Prototype<'a>,
    ) -> Result<FunctionType> {
        let result = self.ty(module, prototype.result)?;
        self.prototype_returning(module, result, prototype, &Self::ty)
    }

    pub(super) fn prototype_returning(
        &mut self,
        module: &mut Module,
        result: TypeId,
        prototype: &Prototype<'a>,
        part: Import<'_, 'a>,
    ) -> Result<FunctionType> {
        // A type as it is written keeps a parameter's own `const`.
        let is_c = module.model().target().is_c();
        let parameters = prototype.parameters.iter().map(|&ty| {
            let ty = is_c
                .then(|| ty.transparent_member())
                .flatten()
                .unwrap_or(ty);
            let ty = part(self, module, ty)?;
            Ok(module.model().unqualified(ty))
        });
        let ref_qualifier = match (prototype.is_for_lvalues, prototype.is_for_rvalues) {
            (true, _) => RefQualifier::LValue,
            (_, true) => RefQualifier::RValue,
            _ => RefQualifier::None,
        };
        Ok(
            FunctionType::new(result, parameters.collect::<Result<Vec<_>>>()?)
                // Without a prototype, a call passes whatever it is given, and the callee may have `...`.
                .with_variadic(prototype.is_variadic || prototype.is_unprototyped)
                .with_unprototyped(prototype.is_unprototyped)
                .with_noexcept(prototype.is_noexcept)
                .with_qualifiers(qualifiers(prototype.qualifiers))
                .with_ref_qualifier(ref_qualifier)
                .with_convention(match prototype.is_microsoft {
                    true => Convention::Microsoft,
                    false => Convention::SystemV,
                }),
        )
    }

    fn enumeration(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        ty: QualType<'a>,
    ) -> Result<TypeId> {
        let name = self.name(module, decl)?;
        // The type of the function around it may have mentioned it.
        if let Some(&id) = self.types.get(&ty) {
            return Ok(id);
        }
        let underlying = match decl.underlying_type() {
            Some(underlying) => self.ty(module, underlying.unqualified())?,
            None => TypeId::INT,
        };
        let symbol = decl.symbol(self.unit);
        let declaration = Enum::new(name, underlying)
            .with_stated_align(align(ty.required_align(self.unit)))
            .with_linkage(symbols::linkage(&symbol))
            .with_visibility(symbols::visibility(&symbol));
        let id = module.model_mut().add_enum(declaration)?.ty();
        self.note_enum(ty, id);
        Ok(id)
    }
}

pub(crate) fn qualifiers(given: TypeQualifiers) -> Qualifiers {
    let when = |is_present, qualifier| {
        if is_present {
            qualifier
        } else {
            Qualifiers::NONE
        }
    };
    when(given.is_const, Qualifiers::CONST)
        | when(given.is_volatile, Qualifiers::VOLATILE)
        | when(given.is_restrict, Qualifiers::RESTRICT)
}

fn fundamental(spelling: &str) -> Option<TypeId> {
    Some(match spelling {
        "void" => TypeId::VOID,
        "bool" | "_Bool" => TypeId::BOOL,
        "char" => TypeId::CHAR,
        "signed char" => TypeId::SIGNED_CHAR,
        "unsigned char" => TypeId::UNSIGNED_CHAR,
        "char8_t" => TypeId::CHAR8,
        "char16_t" => TypeId::CHAR16,
        "char32_t" => TypeId::CHAR32,
        "wchar_t" => TypeId::WIDE_CHAR,
        "short" => TypeId::SHORT,
        "unsigned short" => TypeId::UNSIGNED_SHORT,
        "int" => TypeId::INT,
        "unsigned int" => TypeId::UNSIGNED_INT,
        "long" => TypeId::LONG,
        "unsigned long" => TypeId::UNSIGNED_LONG,
        "long long" => TypeId::LONG_LONG,
        "unsigned long long" => TypeId::UNSIGNED_LONG_LONG,
        "__int128" => TypeId::INT128,
        "unsigned __int128" => TypeId::UNSIGNED_INT128,
        "_Float16" => TypeId::FLOAT16,
        "__bf16" => TypeId::BFLOAT16,
        "__fp16" => TypeId::FP16,
        "float" => TypeId::FLOAT,
        "double" => TypeId::DOUBLE,
        "long double" => TypeId::LONG_DOUBLE,
        "__float128" => TypeId::FLOAT128,
        "std::nullptr_t" | "nullptr_t" => TypeId::NULLPTR,
        _ => return None,
    })
}

//! What a name mentions. That may be dependent, or be something that we could not compile, so it is
//! described apart from what the program uses.

use cxxlift_abi::{
    Dependent, Designated, Expression, ExpressionId, Function, FunctionId, FunctionKind, Linkage,
    Mention, Model, Name, Result, Scope, Symbol, TemplateArgument, Type, TypeId, Variable,
};
use cxxlift_clang_bridge::{Decl, DeclKind, Expr, QualType, TypeKind, View};
use cxxlift_itanium::{Entity, mangle};
use cxxlift_lowering::Module;
use rustc_hash::FxHashSet;

use super::Importer;
use super::written::{Reader, unmangleable};

/// Where in a name a type stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Standpoint {
    pub(super) view: View,
    /// g++ forgets aliases in the arguments of a class template.
    pub(super) is_in_argument: bool,
}

impl Standpoint {
    pub(super) const CLANG: Self = Self {
        view: View::Clang,
        is_in_argument: true,
    };
}

impl<'a> Importer<'a> {
    /// A type as a name shows it. What has no mangling is opaque, which is an error only in a
    /// symbol that shows it.
    pub(super) fn type_in_name(&mut self, module: &mut Module, ty: QualType<'a>) -> Result<TypeId> {
        self.type_from(module, ty, Standpoint::CLANG)
    }

    pub(super) fn type_from(
        &mut self,
        module: &mut Module,
        ty: QualType<'a>,
        from: Standpoint,
    ) -> Result<TypeId> {
        if let Some(&id) = self.types_in_names.get(&(ty, from)) {
            return Ok(id);
        }
        let shown = ty.in_name(self.unit, from.view);
        let is_canonical =
            shown == shown.canonical() && !shown.has_unresolved_operand(self.unit, from.view);
        let id = match is_canonical {
            true if shown != ty || from != Standpoint::CLANG => self.type_in_name(module, shown)?,
            true if !ty.is_dependent()
                && let Ok(id) = self.ty(module, ty) =>
            {
                id
            }
            false if from == Standpoint::CLANG => {
                let known = Dependent::Known {
                    written: self.structure(module, shown, from)?,
                    meaning: self.type_in_name(module, shown.canonical())?,
                    spelling: self.types_in_names.len() as u32,
                };
                module.model_mut().intern(Type::Dependent(known))?
            }
            _ => self.structure(module, shown, from)?,
        };
        self.types_in_names.insert((ty, from), id);
        Ok(id)
    }

    fn structure(
        &mut self,
        module: &mut Module,
        ty: QualType<'a>,
        from: Standpoint,
    ) -> Result<TypeId> {
        let kind = match ty.has_unresolved_operand(self.unit, from.view) {
            true => TypeKind::Other,
            false => ty.kind_as_written(self.unit),
        };
        let id = match kind {
            TypeKind::Other | TypeKind::Builtin(_) | TypeKind::Class(_) | TypeKind::Enum(_) => {
                let parts = ty.parts(self.unit, from.view);
                Reader::new(self, module, parts).from(from).ty()
            }
            _ => self.compound_type(module, kind, &|it, module, part| {
                it.type_from(module, part, from)
            }),
        };
        id.or_else(|_| {
            module
                .model_mut()
                .intern(Type::Dependent(Dependent::Opaque))
        })
    }

    /// The type of a function template or a lambda, which only lists the types that a name shows.
    pub(super) fn signature_in_name(
        &mut self,
        module: &mut Module,
        ty: QualType<'a>,
        gcc: View,
    ) -> Result<TypeId> {
        if let Some(&id) = self.signatures.get(&(ty, gcc)) {
            return Ok(id);
        }
        let kind = ty.kind_as_written(self.unit);
        let id = self.compound_type(module, kind, &|it, module, part| {
            it.type_for_both(module, part, gcc)
        })?;
        self.signatures.insert((ty, gcc), id);
        Ok(id)
    }

    fn type_for_both(
        &mut self,
        module: &mut Module,
        ty: QualType<'a>,
        view: View,
    ) -> Result<TypeId> {
        let clang = self.type_in_name(module, ty)?;
        let from = Standpoint {
            view,
            is_in_argument: false,
        };
        match self.type_from(module, ty, from)? {
            gcc if gcc == clang => Ok(clang),
            gcc => module
                .model_mut()
                .intern(Type::Dependent(Dependent::Either { clang, gcc })),
        }
    }

    /// A constraint, which all the specialisations of a template share.
    pub(super) fn expression_in_name(
        &mut self,
        module: &mut Module,
        expr: Expr<'a>,
    ) -> Result<ExpressionId> {
        if let Some(&id) = self.constraints.get(&expr) {
            return Ok(id);
        }
        let id = Reader::new(self, module, expr.parts(self.unit, View::Clang)).expression();
        let id = id.or_else(|_| module.model_mut().expression(TemplateArgument::Opaque))?;
        self.constraints.insert(expr, id);
        Ok(id)
    }

    /// A function, variable or field.
    pub(super) fn mentioned(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Designated> {
        let decl = decl.canonical();
        if let Some(known) = self.mentions.get(&decl) {
            return Ok(known.clone());
        }
        let name = self.mentioned_name(module, decl)?;
        let linkage = match decl.is_externally_visible() {
            true => Linkage::External,
            false => Linkage::Internal,
        };
        let symbol = match self.mangler.has_c_name(decl) {
            true => Symbol::Plain(decl.identifier().to_owned()),
            false => Symbol::Mangled,
        };
        let ty = decl.ty().ok_or_else(unmangleable)?;
        let entity = match decl.kind() {
            DeclKind::Function => {
                let kind = match name.scope() {
                    Scope::Class(class) if decl.takes_this() => FunctionKind::Method(class),
                    _ => FunctionKind::Free,
                };
                let ty = self.type_of_mentioned(module, decl, ty)?;
                let function = Function::new(kind, name, ty).with_symbol(symbol);
                Designated::Function(
                    module
                        .model_mut()
                        .add_function(function.with_linkage(linkage))?,
                )
            }
            DeclKind::Field | DeclKind::IndirectField => Designated::Field(Box::new(name)),
            _ => {
                let variable =
                    Variable::new(name, self.type_in_name(module, ty)?).with_symbol(symbol);
                Designated::Variable(
                    module
                        .model_mut()
                        .add_variable(variable.with_linkage(linkage))?,
                )
            }
        };
        self.mentions.insert(decl, entity.clone());
        Ok(entity)
    }

    /// The type of a function, without what its own symbol does not show.
    fn type_of_mentioned(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        ty: QualType<'a>,
    ) -> Result<TypeId> {
        // A deduced result may be a local type, whose scope is the function.
        let is_recursive = !self.mentioning.insert(decl);
        let id = match ty.kind(self.unit) {
            TypeKind::Function(prototype) if is_recursive => {
                let ty = self.prototype_returning(
                    module,
                    TypeId::VOID,
                    &prototype,
                    &Self::type_in_name,
                )?;
                return module.model_mut().intern(ty);
            }
            _ => self.type_in_name(module, ty.canonical()),
        };
        self.mentioning.remove(&decl);
        let mut id = id?;
        while let Type::Dependent(
            Dependent::VendorQualified(_, inner) | Dependent::ComputedNoexcept(inner, _),
        ) = module.model()[id]
        {
            id = inner;
        }
        Ok(id)
    }

    pub(super) fn mentioned_function(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<FunctionId> {
        match self.mentioned(module, decl)? {
            Designated::Function(id) => Ok(id),
            _ => Err(unmangleable()),
        }
    }

    /// The symbol of a function or a variable, which the program need not use.
    pub(crate) fn symbol(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<String> {
        if let Some(Symbol::Plain(symbol)) = self.plain_symbol(decl, &decl.symbol(self.unit))? {
            return Ok(symbol);
        }
        let entity = match self.mentioned(module, decl)? {
            Designated::Function(id) => id.into(),
            Designated::Variable(id) => Entity::Variable(id),
            _ => return Err(unmangleable()),
        };
        mangle(module.model(), &entity)
    }

    /// Whether the written type of a function has a pack of its class that is not expanded yet.
    pub(super) fn has_class_pack(&self, model: &Model, function: &Name) -> bool {
        let mut pending = Vec::from_iter(function.written_type().map(Mention::Type));
        let mut seen = FxHashSet::default();
        while let Some(part) = pending.pop() {
            let mut visit = |inner| pending.extend(seen.insert(inner).then_some(inner));
            match part {
                Mention::Type(ty) if let Type::Dependent(Dependent::ClassPack(_)) = model[ty] => {
                    return true;
                }
                Mention::Expression(id) if let Expression::ClassPack(_) = model[id] => return true,
                Mention::Type(ty) => model[ty].for_each_mention(&mut visit),
                Mention::Expression(id) => model[id].for_each_mention(&mut visit),
                _ => {}
            }
        }
        false
    }
}

//! Functions.

use cxxlift_abi::{
    Complaint, Deallocator, Error, Function, FunctionId, FunctionKind, FunctionType, Inlining,
    Linkage, Mention, Name, Result, Symbol, Type, TypeId, Variant,
};
use cxxlift_clang_bridge::{
    CallReport, Decl, Entry, FunctionFacts, Location, Prototype, Role, TypeKind,
};
use cxxlift_itanium::{Entity, mangle};
use cxxlift_lowering::Module;

use super::{Importer, align, symbols};

/// The variants of a virtual destructor. Other functions have only the first one or two.
pub(crate) const VARIANTS: [(Variant, Entry); 3] = [
    (Variant::Complete, Entry::Complete),
    (Variant::Base, Entry::Base),
    (Variant::Deleting, Entry::Deleting),
];

impl<'a> Importer<'a> {
    /// A function that can be called: its class, and those that it takes or returns by value, are
    /// defined if they are complete.
    pub(crate) fn function(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<FunctionId> {
        let id = self.declare_function(module, decl)?;
        if self.callable.insert(id) {
            let function = &module.model()[id];
            let (ty, class) = (function.ty(), function.kind().class());
            if let Some(class) = class {
                self.complete(module, class.ty())?;
            }
            self.complete(module, ty)?;
        }
        Ok(id)
    }

    /// A usual `operator delete` or `operator delete[]`.
    pub(crate) fn deallocator(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<Deallocator> {
        self.function(module, decl)?;
        self.declare_deallocator(module, decl)
    }

    pub(super) fn declare_deallocator(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<Deallocator> {
        let facts = decl.deallocator();
        Ok(Deallocator::new(self.declare_function(module, decl)?)
            .with_destroying(facts.is_destroying)
            .with_size(facts.takes_size)
            .with_alignment(facts.takes_alignment))
    }

    pub(super) fn declare_function(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<FunctionId> {
        if let Some(id) = self.functions.id(decl) {
            return Ok(id);
        }
        let decl = decl.fullest();
        self.new_function(module, decl)
            .map_err(|error| self.locate(error, decl.location()))
    }

    fn new_function(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<FunctionId> {
        let name = self.name(module, decl)?;
        // The type of the function around it may have mentioned it.
        if let Some(id) = self.functions.id(decl) {
            return Ok(id);
        }
        let prototype = self.prototype_of(decl)?;
        self.declaring.insert(decl.canonical(), None);
        let ty = self.prototype(module, &prototype);
        self.declaring.remove(&decl.canonical());
        let function = self.describe_function(module, decl, name, ty?)?;
        let id = module.model_mut().add_function(function)?;
        self.note_need(decl);
        Ok(self.functions.insert(decl, id))
    }

    /// A function as a part of another name.
    ///
    /// A deduced result may mention the function's own local types, whose names need the function
    /// before it can have an id. They get a stand-in that differs only in its result.
    pub(super) fn function_in_name(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<FunctionId> {
        match self.declaring.get(&decl.canonical()) {
            None => self.declare_function(module, decl),
            Some(&Some(stand_in)) => Ok(stand_in),
            Some(None) => {
                let stand_in = self.stand_in(module, decl.fullest())?;
                self.declaring.insert(decl.canonical(), Some(stand_in));
                Ok(stand_in)
            }
        }
    }

    fn stand_in(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<FunctionId> {
        let name = self.name(module, decl)?;
        let ty = self.prototype_returning(module, TypeId::VOID, &self.prototype_of(decl)?)?;
        let function = self.describe_function(module, decl, name, ty)?;
        let id = module.model_mut().add_function(function.clone())?;
        if *function.symbol() != Symbol::Mangled {
            return Ok(id);
        }
        // The true result may have given the function ABI tags, which the stand-in then lacks.
        let symbol = self.mangler.symbol(decl, Entry::Complete);
        if mangle(module.model(), &Entity::Function(id, Variant::Complete))? == symbol {
            return Ok(id);
        }
        module
            .model_mut()
            .add_function(function.with_symbol(Symbol::Supplied(symbol)))
    }

    fn prototype_of(&self, decl: Decl<'a>) -> Result<Prototype<'a>> {
        match decl.ty().map(|ty| ty.kind(self.unit)) {
            Some(TypeKind::Function(prototype)) => Ok(prototype),
            _ => Err(Error::new(
                "only the System V calling convention is supported",
            )),
        }
    }

    fn describe_function(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        name: Name,
        ty: FunctionType,
    ) -> Result<Function> {
        let facts = decl.function(self.unit);
        let linker = self.symbol_facts(decl)?;
        let requests = decl.requests(self.unit);
        let kind = self.function_kind(module, decl, facts.role)?;
        let inherited = facts
            .inherited_constructor
            .map(|base| self.declare_function(module, base));
        let inherited = inherited.transpose()?;

        // A template's symbol shows its type as written, which is a part of its name.
        let shown = if name.written_type().is_some() {
            &[]
        } else {
            ty.parameters()
        };
        let mut parts = shown
            .iter()
            .map(|&ty| Mention::Type(ty))
            .chain(inherited.map(Mention::Function));
        let is_opaque = self.has_opaque_part(module.model(), &name)
            || parts.any(|part| self.is_opaque(module.model(), part));
        let symbol = match self.plain_symbol(decl, &linker)? {
            Some(plain) => plain,
            None if is_opaque => supplied_symbol(&facts, |entry| self.mangler.symbol(decl, entry)),
            None => Symbol::Mangled,
        };

        // A library need not export what it expects to be inlined everywhere.
        let linkage = match symbols::requested_linkage(decl, &linker, &requests) {
            Linkage::AvailableExternally if facts.is_always_inline && facts.is_from_template => {
                Linkage::Vague
            }
            linkage => linkage,
        };
        let shape = self.unit.code_shape();
        let inlining = match (
            facts.is_always_inline,
            facts.is_never_inline,
            facts.is_inline,
        ) {
            (_, true, _) => Inlining::Never,
            (true, _, _) => Inlining::Always,
            (_, _, true) if shape.inlines_hinted => Inlining::Hint,
            _ if shape.inlines_others => Inlining::Default,
            _ => Inlining::Never,
        };
        let ty = self.intern(module, Type::Function(ty.with_noexcept(facts.is_noexcept)))?;
        let function = Function::new(kind, name, ty)
            .with_symbol(symbol)
            .with_section(symbols::text(linker.section)?.or(symbols::text(requests.text_section)?))
            .with_linkage(linkage)
            .with_visibility(symbols::visibility(&linker))
            .with_used(linker.is_used)
            .with_retained(requests.is_retained)
            .with_unoptimised(requests.is_unoptimised)
            .with_realigns_stack(requests.realigns_stack)
            .with_may_differ_elsewhere(requests.is_gnu_inline)
            .with_complaint(
                requests
                    .complains
                    .then(|| self.complaint(decl, None))
                    .flatten(),
            )
            .with_inlining(inlining)
            .with_never_throws(facts.never_throws)
            .with_never_returns(facts.never_returns)
            .with_returns_twice(facts.returns_twice)
            .with_cold(facts.is_cold)
            .with_inherited_constructor(inherited)
            .with_align(align(facts.align).or(align(Some(shape.function_align))))
            .with_from_system_header(self.unit.is_in_system_header(decl.location()))
            .with_location(self.defined_at(module, decl));
        Ok(self.named_for_peers(decl, function))
    }

    /// What a call of a function draws at a location, or else under the command line's options.
    pub(crate) fn complaint(&self, decl: Decl<'a>, at: Option<Location<'a>>) -> Option<Complaint> {
        let complaint = match decl.call_report(self.unit, at) {
            CallReport::Error => Complaint::Error,
            CallReport::Warning => Complaint::Warning,
            _ => return None,
        };
        let name = decl.qualified_names(self.unit).into_iter().next();
        let message = String::from_utf8_lossy(decl.requests(self.unit).call_message);
        Some(complaint(format!(
            "call of '{}': {message}",
            name.unwrap_or_default()
        )))
    }

    fn function_kind(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        role: Role,
    ) -> Result<FunctionKind> {
        let (kind, class): (fn(_) -> _, _) = match (role, decl.parent()) {
            (Role::Free, _) | (_, None) => return Ok(FunctionKind::Free),
            (Role::Method, Some(class)) => (FunctionKind::Method, class),
            (Role::Constructor, Some(class)) => (FunctionKind::Constructor, class),
            (Role::Destructor, Some(class)) => (FunctionKind::Destructor, class),
        };
        Ok(kind(self.declare_class(module, class)?))
    }
}

/// A function's symbols, given the name of each of its entries.
pub(super) fn supplied_symbol(facts: &FunctionFacts<'_>, name: impl Fn(Entry) -> String) -> Symbol {
    let count = match facts.role {
        Role::Destructor if facts.is_virtual => 3,
        Role::Destructor | Role::Constructor => 2,
        _ => return Symbol::Supplied(name(Entry::Complete)),
    };
    let variants = VARIANTS[..count].iter();
    Symbol::SuppliedVariants(
        variants
            .map(|&(variant, entry)| (variant, name(entry)))
            .collect(),
    )
}

//! Functions.

use cxxlift_abi::{
    ClassId, Complaint, Deallocator, Effects, Error, Function, FunctionId, FunctionKind,
    FunctionType, Inlining, Linkage, Name, Result, TypeId, Variant,
};
use cxxlift_clang_bridge::{
    CallReport, Decl, Entry, Location, Prototype, Role, TypeKind, Versioning,
};
use cxxlift_lowering::Module;

use super::{Importer, align, symbols};
use crate::instruction_sets;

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
            let mut types = class.map(ClassId::ty).into_iter().chain([ty]);
            if let Err(error) = types.try_for_each(|ty| self.complete(module, ty)) {
                self.callable.remove(&id);
                return Err(error);
            }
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

    pub(crate) fn declare_function(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<FunctionId> {
        if let Some(id) = self.functions.id(decl) {
            return Ok(id);
        }
        let decl = decl.fullest();
        if let Some(original) = self.settle_function(module, decl)? {
            return Ok(original);
        }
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
        let (stand_in, ty) = (self.declaring.remove(&decl.canonical()).flatten(), ty?);
        if let Some(stand_in) = stand_in {
            module.model_mut().deduce_result(stand_in, ty.result())?;
        }
        let name = self.name_for_peer(decl, name);
        let function = self.describe_function(module, decl, name, ty)?;
        let id = match decl.versioning() {
            Versioning::None if self.is_open() => self.add_while_open(module, decl, function)?,
            Versioning::None => self.add_with_second_name(module, decl, function)?,
            _ => self.add_dispatcher(module, decl, function)?,
        };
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
            None => (self.declare_function(module, decl))
                .or_else(|_| self.mentioned_function(module, decl)),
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
        let ty =
            self.prototype_returning(module, TypeId::VOID, &self.prototype_of(decl)?, &Self::ty)?;
        let function = self.describe_function(module, decl, name, ty)?;
        module.model_mut().add_function(function)
    }

    fn prototype_of(&self, decl: Decl<'a>) -> Result<Prototype<'a>> {
        match decl.ty().map(|ty| ty.kind(self.unit)) {
            Some(TypeKind::Function(prototype)) => Ok(prototype),
            _ => Err(Error::new(
                "only the System V and Microsoft calling conventions are supported",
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

        let symbol = self.plain_symbol(decl, &linker)?.unwrap_or_default();

        // A library need not export what it expects to be inlined everywhere.
        let linkage = match symbols::requested_linkage(decl, &linker, &requests) {
            Linkage::AvailableExternally if facts.is_always_inline && facts.is_from_template => {
                Linkage::Vague
            }
            linkage => linkage,
        };
        // A function that is only declared is taken to have the instruction set of its caller.
        let instruction_set = match linker.target {
            [] => (decl.definition()).map(|_| module.model().target().instruction_set()),
            _ => Some(instruction_sets::of_function(
                &decl.target_features(self.unit, 0),
            )),
        };
        let shape = self.unit.code_shape();
        let inlining = match (
            facts.is_always_inline,
            facts.is_never_inline || requests.is_naked,
            facts.is_inline,
        ) {
            (_, true, _) => Inlining::Never,
            (true, _, _) => Inlining::Always,
            (_, _, true) if shape.inlines_hinted => Inlining::Hint,
            _ if shape.inlines_others => Inlining::Default,
            _ => Inlining::Never,
        };
        // A definition with `()` has no parameters, and one with identifiers has their promoted types.
        let is_variadic =
            ty.is_variadic() && !(ty.is_unprototyped() && decl.definition().is_some());
        let ty = ty
            .with_variadic(is_variadic)
            .with_unprototyped(facts.is_unprototyped)
            .with_noexcept(facts.is_noexcept);
        let ty = module.model_mut().intern(ty)?;
        // C lets the external definition of an inline function do something else.
        let is_inline_only =
            linkage == Linkage::AvailableExternally && module.model().target().is_c();
        let promises = decl.promises();
        let effects = match (promises.is_const, promises.is_pure) {
            (true, _) => Effects::None,
            (_, true) => Effects::Reads,
            _ => Effects::Any,
        };
        Ok(
            crate::hardening::describe(Function::new(kind, name, ty), decl)
                .with_unchecked(self.unchecked(decl, &symbol))
                .with_symbol(symbol)
                .with_section(
                    symbols::text(linker.section)?.or(symbols::text(requests.text_section)?),
                )
                .with_linkage(linkage)
                .with_visibility(symbols::visibility(&linker))
                .with_used(linker.is_used)
                .with_retained(requests.is_retained)
                .with_unoptimised(requests.is_unoptimised)
                .with_realigns_stack(requests.realigns_stack)
                .with_keeps_frame(requests.keeps_frame)
                .with_keeps_callers_frame(requests.keeps_callers_frame)
                .with_may_differ_elsewhere(requests.is_gnu_inline || is_inline_only)
                .with_complaint(
                    requests
                        .complains
                        .then(|| self.complaint(decl, None))
                        .flatten(),
                )
                .with_instruction_set(instruction_set)
                .with_inlining(inlining)
                .with_never_throws(facts.never_throws)
                .with_never_returns(facts.never_returns)
                .with_returns_twice(facts.returns_twice)
                .with_cold(facts.is_cold)
                .with_effects(effects)
                .with_allocates(promises.is_malloc)
                .with_inherited_constructor(inherited)
                .with_align(align(facts.align).or(align(Some(shape.function_align))))
                .with_from_system_header(self.unit.is_in_system_header(decl.location()))
                .with_location(self.defined_at(module, decl)),
        )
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

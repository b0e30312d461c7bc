//! Variables with static or thread storage duration, and the unnamed objects that live as long.

use cxxlift_abi::{
    Checks, Constant, DataKind, Error, Linkage, Name, Result, Storage, Symbol, ThreadModel, Type,
    Unqualified, Variable, VariableId,
};
use cxxlift_clang_bridge::{
    self as bridge, Decl, DeclKind, Duration, Expr, ExprKind, Requests, TlsModel,
};
use cxxlift_lowering::Module;

use super::{Importer, align, symbols};

impl<'a> Importer<'a> {
    /// A global, a static data member, a local static or a constant object. Its class is defined.
    pub(crate) fn variable(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<VariableId> {
        let id = self.declare_variable(module, decl)?;
        self.complete(module, module.model()[id].ty())?;
        Ok(id)
    }

    /// Whether a variable that is defined here has its value before any code runs.
    pub(crate) fn is_constant_initialised(&self, decl: Decl<'a>) -> bool {
        decl.static_value(self.unit).is_some()
    }

    /// The variable of a temporary or a compound literal that outlives every function.
    pub(crate) fn temporary(&mut self, module: &mut Module, expr: Expr<'a>) -> Result<VariableId> {
        let expr = expr.resolve(self.unit).0;
        if let Some(&id) = self.objects.get(&expr) {
            return Ok(id);
        }
        let Some(object) = expr.static_object(self.unit) else {
            return Err(self.error(expr.location(), "this expression has no constant address"));
        };
        let (ty, is_c) = (
            self.complete_type(module, object.ty)?,
            module.model().target().is_c(),
        );
        if is_c && object.value.is_none() {
            return Err(self.error(expr.location(), "this compound literal is not supported"));
        }
        let mut variable = Variable::anonymous(ty)
            .with_align(align(object.ty.required_align(self.unit)))
            .with_read_only(is_c && object.ty.is_const());
        if let Some((owner, position)) = object.extended_by {
            let owner = self.declare_variable(module, owner)?;
            let extender = &module.model()[owner];
            // Other units know the temporary only if they see the initialiser.
            if !matches!(
                extender.linkage(),
                Linkage::External | Linkage::Internal | Linkage::Weak
            ) {
                variable = variable
                    .with_linkage(Linkage::Vague)
                    .with_visibility(extender.visibility());
            }
            if extender.storage() != Storage::Static {
                variable = variable
                    .with_storage(Storage::Thread)
                    .with_thread_model(extender.thread_model());
            }
            variable = variable
                .with_symbol(Symbol::Mangled)
                .with_extended_by(Some((owner, position)));
        }
        let id = module.model_mut().add_variable(variable)?;
        self.objects.insert(expr, id);
        self.object_values.insert(id, object.value);
        Ok(id)
    }

    /// The variable of a string literal.
    pub(crate) fn string(&mut self, module: &mut Module, expr: Expr<'a>) -> Result<VariableId> {
        let (literal, kind) = expr.resolve(self.unit);
        let ty = self.ty(module, literal.ty())?;
        let model = module.model();
        let element = model.innermost_element(ty);
        let (ExprKind::String(units), &Type::Array(_, Some(length)), &Type::Integer(character)) =
            (kind, &model[ty], &model[element])
        else {
            return Err(self.error(expr.location(), "expected a string literal"));
        };
        let mut bytes = units.to_vec();
        bytes.resize((length * character.size().get()) as usize, 0);
        module.string_literal(element, &bytes)
    }

    /// Defines a variable if it is a temporary, a compound literal or a constant object. It says
    /// whether it is.
    pub(crate) fn define_static_object(
        &mut self,
        module: &mut Module,
        id: VariableId,
    ) -> Result<bool> {
        match self.object_values.get(&id) {
            Some(&value) => self.define_data(module, id, value).map(|()| true),
            None => Ok(false),
        }
    }

    /// Defines a variable with its constant value, or else as zero for its initialiser to run on.
    pub(crate) fn define_data(
        &mut self,
        module: &mut Module,
        id: VariableId,
        value: Option<bridge::Constant<'a>>,
    ) -> Result<()> {
        let value = value.map_or(Ok(Constant::Zero), |value| self.value(module, value))?;
        module.define_variable(id, &value)
    }

    pub(super) fn declare_variable(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<VariableId> {
        if let Some(id) = self.variables.id(decl) {
            return Ok(id);
        }
        let decl = decl.fullest();
        let variable = match decl.kind() {
            DeclKind::ConstantObject => self.describe_constant_object(module, decl),
            _ => self.describe_variable(module, decl),
        };
        let variable = variable.map_err(|error| self.locate(error, decl.location()))?;
        // The type of the function around it may have mentioned it.
        if let Some(id) = self.variables.id(decl) {
            return Ok(id);
        }
        let id = module.model_mut().add_variable(variable)?;
        if decl.kind() == DeclKind::ConstantObject {
            self.object_values.insert(id, decl.static_value(self.unit));
        }
        Ok(self.variables.insert(decl, id))
    }

    fn describe_variable(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<Variable> {
        let facts = decl.variable(self.unit);
        if facts.has_flexible_initialiser && !self.is_constant_initialised(decl) {
            return Err(Error::new(
                "an object with elements in a flexible array member needs a constant initialiser",
            ));
        }
        let linker = self.symbol_facts(decl)?;
        let requests = decl.requests(self.unit);
        let linkage = symbols::requested_linkage(decl, &linker, &requests);
        // Another definition may replace a weak one, and be initialised in another way.
        let is_constant = linkage != Linkage::Weak
            && decl.definition().is_some()
            && self.is_constant_initialised(decl);
        let is_ready = (is_constant || facts.is_known_constant) && !facts.needs_destruction;
        let storage = match facts.duration {
            Duration::Automatic => return Err(Error::new("a local variable has no symbol")),
            Duration::Static => Storage::Static,
            Duration::Thread if facts.is_local || is_ready => Storage::Thread,
            Duration::Thread => Storage::DynamicThread,
        };
        let name = self.name(module, decl)?;
        let is_c = module.model().target().is_c();
        let symbol = match self.plain_symbol(decl, &linker)? {
            Some(_) if is_c && facts.is_local && linker.label.is_empty() => {
                self.local_symbol(decl, &name)
            }
            symbol => symbol.unwrap_or_default(),
        };
        if is_c && facts.initialiser.is_some() && !self.is_constant_initialised(decl) {
            return Err(Error::new(
                "this initialiser of a static object is not supported",
            ));
        }
        let mut ty = self.type_of(module, decl)?;
        // Sema gives one element to `int a[];`, even if a later `extern int a[3];` says more.
        if is_c
            && facts.initialiser.is_none()
            && matches!(module.model()[ty], Type::Array(_, Some(1)))
        {
            let last = self.type_of(module, decl.last())?;
            if matches!(module.model()[last], Type::Array(_, Some(_))) {
                ty = last;
            }
        }
        let variable = Variable::new(name, ty);
        Ok(with_requests(variable, &requests)?
            .with_unchecked(
                self.unchecked(decl, &symbol) | Checks::INITIALISATION_ORDER.when(is_constant),
            )
            .with_symbol(symbol)
            .with_section(symbols::text(linker.section)?)
            .with_linkage(linkage)
            .with_visibility(symbols::visibility(&linker))
            .with_used(linker.is_used)
            .with_storage(storage)
            .with_common(facts.is_common)
            .with_read_only(is_constant && facts.is_immutable && !facts.is_common)
            .with_align(align(facts.align))
            .with_location(self.defined_at(module, decl)))
    }

    /// The symbol of a local static of C: `function.name`, and a number after the first of that name.
    /// `overloadable` functions share an identifier, so their statics are mangled as they are.
    fn local_symbol(&self, decl: Decl<'a>, name: &Name) -> Symbol {
        let Some(function) = decl.parent().filter(|&it| self.mangler.has_c_name(it)) else {
            return Symbol::Mangled;
        };
        let (function, own) = (function.identifier(), decl.identifier());
        Symbol::Plain(match name.occurrence() {
            0 => format!("{function}.{own}"),
            number => format!("{function}.{own}.{number}"),
        })
    }

    /// The object of a template argument is one for the whole program. That of a source location
    /// has no name.
    fn describe_constant_object(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<Variable> {
        let (name, ty) = (
            self.mentioned_name(module, decl)?,
            self.type_of(module, decl)?,
        );
        if !matches!(name.unqualified(), Unqualified::ParameterObject(_)) {
            return Ok(Variable::anonymous(ty).with_read_only(true));
        }
        let linker = decl.symbol(self.unit);
        Ok(Variable::new(name, ty)
            .with_read_only(true)
            .with_linkage(symbols::linkage(&linker))
            .with_visibility(symbols::visibility(&linker)))
    }
}

fn with_requests(mut variable: Variable, requests: &Requests<'_>) -> Result<Variable> {
    for (kind, section) in [
        (DataKind::Zeros, requests.bss_section),
        (DataKind::Writable, requests.data_section),
        (DataKind::ReadOnly, requests.rodata_section),
        (DataKind::Relocated, requests.relro_section),
    ] {
        if let Some(section) = symbols::text(section)? {
            variable = variable.with_section_for(kind, section);
        }
    }
    let thread_model = match requests.tls_model {
        TlsModel::Dynamic => Some(ThreadModel::Dynamic),
        TlsModel::Exec => Some(ThreadModel::Static),
        _ => None,
    };
    Ok(variable
        .with_retained(requests.is_retained)
        .with_thread_model(thread_model))
}

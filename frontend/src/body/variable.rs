//! Declarations of variables.
//!
//! ```text
//! T x = f(U());         local x; { build the U; call f into x; on leaving the block: destroy x }
//! static T x = f();     once, under a guard: call f into x; destroy x at exit
//! ```

use cxxlift_abi::{Align, Passing, Result, Type, TypeId, VariableId};
use cxxlift_clang_bridge::{Decl, DeclKind, Duration, Expr, ExprKind, QualType, VariableFacts};
use cxxlift_lowering::{Builder, Place, When};

use super::aggregate::element_count;
use super::{Translator, unsupported};

/// A local array with more initialisers than this is copied from an image, if they are constant.
const MOST_STORED_ELEMENTS: u64 = 4;

impl<'a> Translator<'_, '_, 'a> {
    /// A declaration in a block.
    pub(super) fn declare(&mut self, decl: Decl<'a>) -> Result<()> {
        self.importer.judge(decl.attributes())?;
        match decl.kind() {
            DeclKind::Variable => self.declare_variable(decl),
            DeclKind::Alias => decl
                .declared_type(self.unit)
                .map_or(Ok(()), |ty| self.record_lengths(ty)),
            _ => Ok(()),
        }
    }

    fn declare_variable(&mut self, decl: Decl<'a>) -> Result<()> {
        let holders = self.declare_without_holders(decl)?;
        holders
            .into_iter()
            .try_for_each(|holder| self.declare_variable(holder))
    }

    /// Gives the variables that hold the results of `get`, if this one is a decomposed tuple.
    pub(super) fn declare_without_holders(&mut self, decl: Decl<'a>) -> Result<Vec<Decl<'a>>> {
        let (facts, local) = (decl.variable(self.unit), decl.local());
        let ty = decl
            .ty()
            .ok_or_else(|| unsupported("a variable without a type"))?;
        self.record_lengths(ty)?;
        if let Duration::Automatic = facts.duration {
            if facts.initialiser.is_some() && (ty.is_reference() || ty.as_class().is_none()) {
                self.count_line(|| decl.location());
            }
            let scope = self.builder.scope();
            let align = facts.align.and_then(Align::new);
            self.with(
                |context| &mut context.extending_scope,
                Some(scope),
                |this| {
                    if ty.is_reference() {
                        this.declare_reference(decl, ty, facts.initialiser)
                    } else if ty.variable_length(this.unit).is_some() {
                        this.declare_variable_array(decl, ty, align, facts.initialiser)
                    } else {
                        this.declare_object(decl, ty, &facts)
                    }
                },
            )?;
            if local.holders.is_empty() {
                self.name_bindings(decl)?;
            }
        } else if facts.is_local {
            self.declare_static(decl)?;
        }
        if let Some(function) = local.cleanup {
            self.call_on_exit(function, decl)?;
        }
        Ok(local.holders)
    }

    fn declare_reference(
        &mut self,
        decl: Decl<'a>,
        ty: QualType<'a>,
        initialiser: Option<Expr<'a>>,
    ) -> Result<()> {
        let referent = match (decl.known_value().zip(ty.pointee()), initialiser) {
            (Some((address, referent)), _) => self.constant_referent(address, referent)?,
            (None, Some(initialiser)) => self.scoped(|this| this.referent(initialiser))?,
            (None, None) => return Err(unsupported("a reference without an initialiser")),
        };
        self.bind_reference(decl, referent)
    }

    fn declare_object(
        &mut self,
        decl: Decl<'a>,
        ty: QualType<'a>,
        facts: &VariableFacts<'a>,
    ) -> Result<()> {
        let (align, initialiser) = (facts.align.and_then(Align::new), facts.initialiser);
        let (scope, id) = (self.builder.scope(), self.complete_type(ty)?);
        let class = self.builder.model().as_class(id);
        let is_result = class.is_some()
            && class == self.builder.model().as_class(self.result_type)
            && decl.local().is_named_result
            && !self.is_better_copied(id, align)?;
        let object = if is_result {
            let result = self.builder.result()?;
            self.filling(decl, |builder| builder.fill_as_local(result))?;
            result
        } else {
            self.filling(decl, |builder| builder.local_in(scope, id, align))?
        };
        self.bind(decl, object)?;
        let cleanup = self.scoped(|this| {
            // In a constant's initialiser `std::is_constant_evaluated()` is true, so it must not run.
            match (
                decl.known_value()
                    .or_else(|| this.constant_table(object, initialiser?)),
                initialiser,
            ) {
                (Some(value), _) => {
                    let value = this.importer.constant(this.builder.module(), value, ty)?;
                    this.builder.initialise(object, &value)?;
                }
                (None, Some(initialiser)) => this.initialise(object, initialiser)?,
                (None, None) => {}
            }
            if !facts.needs_destruction {
                return Ok(None);
            }
            this.builder.destroy_later(scope, object, When::Always)
        })?;
        if is_result {
            self.named_results.insert(decl, cleanup);
        }
        Ok(())
    }

    /// Makes the storage of a variable, which `-ftrivial-auto-var-init` fills unless an attribute says no.
    pub(super) fn filling<T>(
        &mut self,
        variable: Decl<'a>,
        make: impl FnOnce(&mut Builder) -> Result<T>,
    ) -> Result<T> {
        let is_exempt = variable.is_left_unfilled() || self.definition.is_left_unfilled();
        let before = self.builder.set_filling(!is_exempt);
        let made = make(self.builder);
        self.builder.set_filling(before);
        made
    }

    /// The result's place has the alignment of its class and no more. A variable that needs more is
    /// kept out of it, unless the program could tell that it is copied.
    fn is_better_copied(&mut self, ty: TypeId, align: Option<Align>) -> Result<bool> {
        let model = self.builder.model();
        let is_trivial =
            model.as_class(ty).map(|class| model.passing(class)) == Some(Passing::Trivial);
        Ok(is_trivial && align > Some(self.align_of(ty)?))
    }

    /// The value of a long array whose initialisers are all constant.
    pub(super) fn constant_table(
        &self,
        object: Place,
        initialiser: Expr<'a>,
    ) -> Option<cxxlift_clang_bridge::Constant<'a>> {
        let is_long = matches!(self.shape(object.ty()), Type::Array(..))
            && matches!(initialiser.kind(self.unit), ExprKind::InitList(list) if element_count(list.items) > MOST_STORED_ELEMENTS);
        let can_fold = is_long && !self.depends_on_use(initialiser);
        can_fold.then(|| initialiser.evaluate(self.unit)).flatten()
    }

    /// Makes a variable's name designate an object.
    pub(super) fn bind(&mut self, variable: Decl<'a>, object: Place) -> Result<()> {
        self.locals.insert(variable, object);
        self.name_variable(variable, |builder, name| builder.name_local(object, name))
    }

    /// The same for a reference, which has no storage.
    pub(super) fn bind_reference(&mut self, variable: Decl<'a>, referent: Place) -> Result<()> {
        self.locals.insert(variable, referent);
        self.name_variable(variable, |builder, name| {
            builder.name_reference(referent, name)
        })
    }

    /// `__attribute__((cleanup(function)))`.
    fn call_on_exit(&mut self, function: Decl<'a>, variable: Decl<'a>) -> Result<()> {
        let (function, object) = (
            self.function_id(function)?,
            self.locals.get(&variable).copied(),
        );
        let address = self
            .builder
            .address_of(object.ok_or_else(|| unsupported("this cleanup"))?)?;
        let address = self.builder.convert(address, TypeId::VOID_POINTER)?;
        self.builder
            .begin_cleanup(self.builder.scope(), When::Always)?;
        self.builder.call(function, &[address.into()])?;
        self.builder.end_cleanup().map(drop)
    }

    fn declare_static(&mut self, decl: Decl<'a>) -> Result<()> {
        let is_constant = self.importer.is_constant_initialised(decl);
        if is_constant && !decl.variable(self.unit).needs_destruction {
            return Ok(());
        }
        let variable = self.importer.variable(self.builder.module(), decl)?;
        self.scoped(|this| {
            let once = this.builder.begin_static_initialiser(variable)?;
            this.initialise_static(decl, variable)?;
            this.builder.end_static_initialiser(once)
        })
    }

    /// Runs what is left of a static or thread-local variable's initialisation once it has its data.
    pub(super) fn initialise_static(&mut self, decl: Decl<'a>, variable: VariableId) -> Result<()> {
        let facts = decl.variable(self.unit);
        let is_constant = self.importer.is_constant_initialised(decl);
        self.scoped(|this| {
            if let Some(initialiser) = facts.initialiser.filter(|_| !is_constant) {
                let object = this.builder.variable(variable)?;
                this.initialise(object, initialiser)?;
            }
            if facts.needs_destruction {
                this.builder.destroy_at_exit(variable)?;
            }
            Ok(())
        })
    }
}

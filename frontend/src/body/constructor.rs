//! Calls of constructors, and the initialisers in their definitions.
//!
//! ```text
//! D() : B(x), m(y) {}     construct B; on unwinding: destroy B; install the vtable pointers
//!                         construct m; on unwinding: destroy m; the body
//! ```

use cxxlift_abi::{Base, FunctionId, Inheritance, Passing, Result, Type};
use cxxlift_clang_bridge::{Construct, Decl, DeclKind, Expr, Initialised};
use cxxlift_lowering::{Argument, Cleanup, Place, When};

use super::call::{Arguments, Position};
use super::{Translator, unsupported};

/// Whether an exception can leave a constructor, so that its finished parts must be destroyed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unwinding {
    Possible,
    Terminates,
}

impl<'a> Translator<'_, '_, 'a> {
    /// Constructs an object, or each element of an array.
    pub(super) fn construct(&mut self, object: Place, call: &Construct<'a>) -> Result<()> {
        if let Some(source) = call.elidable {
            return self.elide_copy(object, source);
        }
        let facts = call.constructor.callee(self.unit);
        if let (Type::Array(..), false) = (self.shape(object.ty()), facts.does_nothing) {
            let mut array = self.builder.begin_array(object)?;
            self.each_element(&mut array, |this, element, _| this.construct(element, call))?;
            return self.builder.end_array(array);
        }
        if call.zeroed {
            self.builder.zero_initialise(object)?;
        }
        if facts.does_nothing {
            return Ok(());
        }
        if let (true, &[source]) = (facts.copies_bytes, call.arguments) {
            let source = self.place(source)?;
            return self.builder.copy(object, source);
        }
        let mut arguments = Arguments::default();
        self.push_arguments(&mut arguments, call.arguments, Position::Earlier)?;
        self.check_arguments(call.constructor, call.arguments, &arguments.list)?;
        self.hand_over(&arguments)?;
        self.run_constructor(object, call.constructor, &arguments.list)
    }

    /// Builds the temporary that would be copied in the copy's place.
    fn elide_copy(&mut self, object: Place, mut source: Expr<'a>) -> Result<()> {
        use cxxlift_clang_bridge::{CastKind, ExprKind};
        while source.is_glvalue() {
            source = match source.kind(self.unit) {
                ExprKind::Materialise(inner, _)
                | ExprKind::Cast(CastKind::NoOp, inner, _)
                | ExprKind::DefaultArgument(inner)
                | ExprKind::Full(inner) => inner,
                _ => return Err(unsupported("eliding this copy")),
            };
        }
        self.initialise(object, source)
    }

    /// Passes the arguments of the current inheriting constructor on to a base.
    pub(super) fn construct_inherited(&mut self, base: Place, constructor: Decl<'a>) -> Result<()> {
        let arguments = self.context.inherited_arguments.clone();
        self.run_constructor(base, constructor, &arguments)
    }

    fn run_constructor(
        &mut self,
        object: Place,
        constructor: Decl<'a>,
        arguments: &[Argument],
    ) -> Result<()> {
        let function = self.function_id(constructor)?;
        if self.builder.model()[function]
            .inherited_constructor()
            .is_none()
            || self.can_forward(function)
        {
            return self.builder.construct(object, function, arguments);
        }
        // An inheriting constructor that could not pass its arguments on is expanded in its caller.
        let definition = constructor.definition().unwrap_or(constructor);
        let initialisers = definition.code(self.unit).initialisers;
        let parts = self.with(
            |context| &mut context.inherited_arguments,
            arguments.to_vec(),
            |this| this.run_initialisers(object, &initialisers, Unwinding::Possible),
        )?;
        parts
            .into_iter()
            .try_for_each(|part| self.builder.disarm(part))
    }

    /// Whether a function can hand all that it was given to another of the same signature.
    pub(super) fn can_forward(&self, function: FunctionId) -> bool {
        let model = self.builder.model();
        let signature = model.signature_of(function);
        let mut classes = signature
            .parameters()
            .iter()
            .filter_map(|&ty| model.as_class(ty));
        !signature.is_variadic()
            && classes.all(|class| model.passing(class) != Passing::CalleeDestroys)
    }

    /// Initialises an object's bases and members. Gives what destroys them if an exception passes.
    pub(super) fn run_initialisers(
        &mut self,
        object: Place,
        initialisers: &[(Initialised<'a>, Expr<'a>)],
        unwinding: Unwinding,
    ) -> Result<Vec<Cleanup>> {
        let mut cleanups = Vec::new();
        let mut run = |this: &mut Self, items: &[(Initialised<'a>, Expr<'a>)]| {
            for &(target, initialiser) in items {
                let part = this.part(object, target)?;
                cleanups.extend(this.initialise_part(part, initialiser, unwinding)?);
            }
            Ok(())
        };
        if let [(Initialised::Whole, _)] = initialisers {
            run(self, initialisers)?;
            return Ok(cleanups);
        }

        let virtuals =
            initialisers.partition_point(|item| matches!(item.0, Initialised::VirtualBase(_)));
        let bases = initialisers.partition_point(|item| !matches!(item.0, Initialised::Member(_)));
        self.unfinished.push(object);
        self.with(
            |context| &mut context.awaiting_vtables,
            Some(object),
            |this| {
                if virtuals > 0 {
                    let after = this.builder.begin_virtual_bases(object)?;
                    run(this, &initialisers[..virtuals])?;
                    this.builder.start_block(after)?;
                }
                run(this, &initialisers[virtuals..bases])
            },
        )?;
        self.builder.install_vtable_pointers(object)?;
        run(self, &initialisers[bases..])?;
        self.unfinished.pop();
        Ok(cleanups)
    }

    fn part(&mut self, object: Place, target: Initialised<'a>) -> Result<Place> {
        let (base, inheritance) = match target {
            Initialised::Whole => return Ok(object),
            Initialised::Member(member) if matches!(member.kind(), DeclKind::IndirectField) => {
                return member
                    .chain()
                    .iter()
                    .try_fold(object, |outer, &field| self.field(outer, field));
            }
            Initialised::Member(field) => return self.field(object, field),
            Initialised::Base(base) => (base, Inheritance::NonVirtual),
            Initialised::VirtualBase(base) => (base, Inheritance::Virtual),
        };
        let base = Base::new(self.class(base)?, inheritance);
        self.builder.base_subobject(object, base)
    }

    /// Each initialiser is a full-expression, and the part outlives its temporaries.
    fn initialise_part(
        &mut self,
        part: Place,
        initialiser: Expr<'a>,
        unwinding: Unwinding,
    ) -> Result<Option<Cleanup>> {
        let owner = self.builder.scope();
        self.locate(|| initialiser.location());
        self.scoped(|this| {
            this.initialise(part, initialiser)?;
            match unwinding {
                Unwinding::Possible => this.builder.destroy_later(owner, part, When::Unwinding),
                Unwinding::Terminates => Ok(None),
            }
        })
    }
}

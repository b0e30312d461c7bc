//! Answers the module: defines the inline functions and instances that it needs, and says how
//! imported classes are constructed and assigned.

use std::sync::{PoisonError, RwLock};

use cxxlift_abi::{
    ClassId, Function, FunctionId, Linkage, Means, Operation, Qualifiers, Result, Symbol, Type,
    TypeId, Unqualified,
};
use cxxlift_clang_bridge::Session;
use cxxlift_lowering::{Builder, DebugInfo, Module, Needed, Place, Supplier};

use super::form::{OBJECT, Text};
use super::open::{Open, Query, Settings, uses_failure};
use crate::body::guest;

/// The session, which [`Headers`](super::Headers) and its module share.
pub(super) struct Shared(pub(super) RwLock<Session<Settings>>);

impl Shared {
    /// Does some work on Clang's thread, while the model trusts what it is given.
    pub(super) fn enter<M: AsMut<Module> + Send, T: Send>(
        &self,
        module: &mut M,
        work: impl for<'a> FnOnce(&mut Open<'a>, &mut M) -> Result<T> + Send,
    ) -> Result<T> {
        let session = self.0.read().unwrap_or_else(PoisonError::into_inner);
        session.run(|open| {
            module.as_mut().model_mut().set_trusting(true);
            let outcome = work(open, module);
            let outcome = open.conclude(module.as_mut(), outcome);
            module.as_mut().model_mut().set_trusting(false);
            outcome
        })
    }
}

/// What has become of something that the module needs.
enum Supplied {
    Defined(bool),
    /// It is a special member of a mirror, and is to do this as the module would.
    Forwards(Operation),
}

impl Supplier for Shared {
    fn define(&self, module: &mut Module, needed: Needed) -> Result<bool> {
        match (
            self.enter(module, |open, module| open.supply(module, needed))?,
            needed,
        ) {
            (Supplied::Forwards(operation), Needed::Function(id)) => {
                define_special_member(module, id, |builder, object, source| {
                    forward(builder, operation, object, source)
                })
                .map(|()| true)
            }
            (supplied, _) => Ok(matches!(supplied, Supplied::Defined(true))),
        }
    }

    fn state_operation(
        &self,
        module: &mut Module,
        class: ClassId,
        operation: Operation,
    ) -> Result<()> {
        self.enter(module, |open, module| {
            if !open.importer().has_defined(class) {
                return Ok(());
            }
            let means = open.means(module, class, operation)?;
            module.model_mut().state_operation(class, operation, means)
        })
    }

    fn finish(&self, module: &mut Module) -> Result<()> {
        if module.options().debug_info() != DebugInfo::Full {
            return Ok(());
        }
        self.enter(module, |open, module| {
            let importer = &mut open.definer.importer;
            let outcome = crate::debug::annotate(importer, module, &mut open.annotated);
            // What only a debugger would have been shown is left out if it has an error.
            open.dialogue.take_diagnostics();
            outcome
        })
    }

    /// Whatever else a dropped part had is defined again if it is needed, but nothing need refer to
    /// what runs at the start. It has been translated once, so it has no error.
    fn end_part(&self, module: &mut Module, was_kept: bool) {
        drop(self.enter(module, |open, module| {
            for decl in open
                .definer
                .take_starters()
                .into_iter()
                .filter(|_| !was_kept)
            {
                open.definer.define(module, decl);
            }
            Ok(())
        }));
    }
}

impl<'a> Open<'a> {
    fn supply(&mut self, module: &mut Module, needed: Needed) -> Result<Supplied> {
        let decl = match needed {
            Needed::Function(id) if let Some(operation) = self.importer().forwarded_by(id) => {
                return Ok(Supplied::Forwards(operation));
            }
            Needed::Function(id) if let Some(&query) = self.adapters.get(&id) => {
                return self
                    .define_adapter(module, id, query)
                    .map(|()| Supplied::Defined(true));
            }
            Needed::Function(id) => self.importer().function_decl(id),
            Needed::Variable(id) => self.importer().variable_decl(id),
            _ => None,
        };
        if decl.is_some_and(|decl| !self.dialogue.instantiate(decl)) {
            return Err(uses_failure());
        }
        self.definer.supply(module, needed).map(Supplied::Defined)
    }

    /// How C++ does an operation to an imported class. The model knows nothing of access, so what only
    /// a derived class may do counts too.
    fn means(
        &mut self,
        module: &mut Module,
        class: ClassId,
        operation: Operation,
    ) -> Result<Means> {
        let name = self.spell(module, class.ty())?;
        let (parameter, source) = match operation {
            Operation::DefaultConstruct => (String::new(), String::new()),
            _ if operation.is_move() => (
                format!("{name}& __cxxlift_source"),
                format!("static_cast<{name}&&>(__cxxlift_source)"),
            ),
            _ => (
                format!("const {name}& __cxxlift_source"),
                "__cxxlift_source".to_owned(),
            ),
        };
        let public = match operation {
            Operation::DefaultConstruct => {
                self.ask_text("", &Text::Object(format!("{name} {OBJECT}")), None)
            }
            _ if operation.is_assignment() => {
                let text = Text::Expression(format!("{OBJECT}.operator=({source})"));
                self.ask_text(&format!("{name}& {OBJECT}, {parameter}"), &text, None)
            }
            _ => self.ask_text(
                &parameter,
                &Text::Object(format!("{name} {OBJECT}({source})")),
                None,
            ),
        };
        let is_public = public.is_ok();
        let query = match public {
            Err(_) if self.was_in_instance => public,
            Err(_) if operation.is_assignment() => self.ask_expression(format!(
                "struct __cxxlift_query@ : {name} {{ static void __cxxlift_body(__cxxlift_query@& {OBJECT}, \
                {parameter}) {{ {OBJECT}.{name}::operator=({source}); }} }};"
            )),
            Err(_) => self.ask_text(&parameter, &Text::Base(name, source), None),
            Ok(_) => public,
        };
        let query = match query {
            Err(_) if !self.was_in_instance => return Ok(Means::Unavailable),
            outcome => outcome?,
        };
        let Some(decl) = self.callee(query.1) else {
            return Ok(Means::Unavailable);
        };
        if decl.function(self.dialogue.unit()).is_trivial {
            return Ok(Means::Trivial);
        }
        let id = self.importer().function(module, decl)?;
        let model = module.model();
        let takes_own =
            |&ty: &TypeId| model.as_class(model.pointee(ty).unwrap_or(ty)) == Some(class);
        let parameters = model.signature_of(id).parameters();
        if model[id].kind().class() == Some(class)
            && parameters.len() == usize::from(operation != Operation::DefaultConstruct)
            && parameters.iter().all(takes_own)
        {
            Ok(Means::Function(id))
        } else if is_public || !operation.is_assignment() {
            let adapter = declare_adapter(module, class, operation)?;
            self.adapters.insert(adapter, query);
            Ok(Means::Function(adapter))
        } else {
            Ok(Means::Unavailable)
        }
    }

    fn define_adapter(
        &mut self,
        module: &mut Module,
        id: FunctionId,
        query: Query<'a>,
    ) -> Result<()> {
        let is_constructor = module.model()[id].kind().has_variants();
        define_special_member(module, id, |builder, object, source| {
            let target = is_constructor.then_some(object);
            let operands = Vec::from_iter(target.xor(Some(object)).into_iter().chain(source));
            let scope = builder.open_scope();
            let outcome = guest::evaluate(self.importer(), builder, query, &operands, target);
            self.importer().take_errors(outcome)?;
            builder.close_scope(scope)
        })
    }
}

/// Declares a special member with the usual signature. It stands for a function that has default
/// arguments, or that takes its source through a conversion.
fn declare_adapter(
    module: &mut Module,
    class: ClassId,
    operation: Operation,
) -> Result<FunctionId> {
    let model = module.model_mut();
    let constant = model.qualified(class.ty(), Qualifiers::CONST)?;
    let source = match operation {
        Operation::DefaultConstruct => None,
        _ if operation.is_move() => Some(model.intern(Type::RValueReference(class.ty()))?),
        _ => Some(model.reference(constant)?),
    };
    let ty = model.function_type(TypeId::VOID, source)?;
    let function = match operation.is_assignment() {
        true => Function::method(class, Unqualified::Operator("="), ty),
        false => Function::constructor(class, ty),
    };
    model.add_function((function.with_symbol(Symbol::Anonymous)).with_linkage(Linkage::Internal))
}

/// Defines a constructor or an assignment, by what it does with its object and its source.
fn define_special_member(
    module: &mut Module,
    id: FunctionId,
    body: impl FnOnce(&mut Builder<'_>, Place, Option<Place>) -> Result<()>,
) -> Result<()> {
    let ty = module.model().signature_of(id);
    let (has_source, has_result) = (!ty.parameters().is_empty(), ty.result() != TypeId::VOID);
    let mut builder = module.define_function(id)?;
    let object = builder.this_object()?;
    let source = has_source.then(|| builder.argument(0).and_then(|it| builder.deref(it)));
    body(&mut builder, object, source.transpose()?)?;
    if has_result {
        let this = builder.this()?;
        builder.ret(this)?;
    }
    builder.finish()
}

fn forward(
    builder: &mut Builder<'_>,
    operation: Operation,
    object: Place,
    source: Option<Place>,
) -> Result<()> {
    match (operation, source) {
        (Operation::CopyConstruct, Some(source)) => builder.copy_construct(object, source),
        (Operation::MoveConstruct, Some(source)) => builder.move_construct(object, source),
        (Operation::CopyAssign, Some(source)) => builder.copy_assign(object, source),
        (Operation::MoveAssign, Some(source)) => builder.move_assign(object, source),
        _ => builder.value_initialise(object),
    }
}

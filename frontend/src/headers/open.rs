//! The importer's side of the conversation with Clang. All of it runs on Clang's thread.

use cxxlift_abi::{ClassId, Error, FunctionId, Model, Result, Standard, Target, Type, TypeId};
use cxxlift_clang_bridge::{
    CastKind, Circumstances, Decl, DeclKind, Dialogue, Expr, ExprKind, Initialised, QualType,
    Resident, Setup, StmtKind,
};
use cxxlift_lowering::Module;
use rustc_hash::FxHashMap;

use super::diagnostics::{self, Origin};
use super::form::{Form, Text};
use super::mirror::Mirror;
use crate::debug::Annotated;
use crate::definitions::Definer;
use crate::import::{Importer, Namesakes, Peer};
use crate::target::Choice;
use crate::unit::Checking;

/// What a session is started with.
#[derive(Clone)]
pub(super) struct Settings {
    pub(super) abi: Choice,
    pub(super) peer: Peer,
}

impl Resident for Settings {
    type State<'a> = Open<'a>;

    fn prepare(&self, circumstances: &Circumstances) -> Result<Setup, String> {
        match circumstances.standard {
            2011.. => self.abi.prepare(circumstances, Checking::Layouts),
            _ => Err("headers are imported only as C++11 or later".to_owned()),
        }
    }

    fn move_in<'a>(&self, dialogue: Dialogue<'a>) -> Open<'a> {
        let importer = Importer::new(dialogue.unit(), self.peer, Namesakes::default());
        Open {
            dialogue,
            target: self.abi.target(),
            definer: Definer::new(importer.open(dialogue)),
            mirror: Mirror::default(),
            answers: FxHashMap::default(),
            adapters: FxHashMap::default(),
            annotated: Annotated::default(),
            names: 0,
            was_in_instance: false,
        }
    }
}

/// An expression, and the function whose parameters are its operands.
pub(super) type Query<'a> = (Decl<'a>, Expr<'a>);

pub(super) struct Open<'a> {
    pub(super) dialogue: Dialogue<'a>,
    pub(super) target: Target,
    pub(super) definer: Definer<'a>,
    pub(super) mirror: Mirror,
    /// By their text, with `@` for the name of what each declares. New declarations empty it.
    pub(super) answers: FxHashMap<String, Decl<'a>>,
    /// The special members that exist to run a query on their object and their source.
    pub(super) adapters: FxHashMap<FunctionId, Query<'a>>,
    pub(super) annotated: Annotated<'a>,
    /// How many names have been made up.
    names: u32,
    /// Whether the last error arose in an instantiation, and not in the query's own text.
    pub(super) was_in_instance: bool,
}

impl<'a> Open<'a> {
    pub(super) fn importer(&mut self) -> &mut Importer<'a> {
        &mut self.definer.importer
    }

    /// Whether the module, or the front end, has anything that refers to this session.
    pub(super) fn is_in_use(&self) -> bool {
        self.definer.importer.has_imported() || !self.mirror.is_empty()
    }

    pub(super) fn fresh_number(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    /// Fails if Clang has found an error since it was last asked.
    pub(super) fn check(&mut self) -> Result<()> {
        let said = self.dialogue.take_diagnostics();
        self.was_in_instance = said.iter().any(|it| it.is_in_instance);
        diagnostics::error(&said, Origin::Request).map_or(Ok(()), Err)
    }

    /// Parses source text, and gives its warnings.
    pub(super) fn read(&mut self, text: &[u8]) -> Result<Vec<String>> {
        self.dialogue.parse(text);
        self.annotated.note_new_source();
        self.answers.clear();
        let said = self.dialogue.take_diagnostics();
        match diagnostics::error(&said, Origin::Source) {
            Some(error) => Err(error),
            None => Ok(diagnostics::warnings(&said).collect()),
        }
    }

    /// Defines what the text that has just been read must, as a finished unit would.
    ///
    /// A finished unit leaves out a variable that nothing uses, if initialising it has no effect.
    /// Here a use may follow, and the initialiser must then have run in its turn.
    pub(super) fn define_source(&mut self, module: &mut Module) {
        let unit = self.dialogue.unit();
        let required = unit.required_definitions();
        let mut others = unit.all_definitions();
        others.retain(|it| it.kind() == DeclKind::Variable && it.static_value(unit).is_none());
        let required: rustc_hash::FxHashSet<_> = required.into_iter().collect();
        self.definer.define_required(module);
        self.dialogue.forget_declarations();
        for decl in others.into_iter().filter(|it| !required.contains(it)) {
            self.definer.define(module, decl);
        }
    }

    /// Ends a request: defines what Sema has instantiated for it that a unit must define, and gives
    /// whatever error has arisen.
    pub(super) fn conclude<T>(&mut self, module: &mut Module, outcome: Result<T>) -> Result<T> {
        let mut outcome = self.check().and(outcome);
        if outcome.is_ok() {
            self.definer.define_required(module);
            outcome = self.definer.define_other_names(module).and(outcome);
        }
        self.dialogue.forget_declarations();
        let outcome = self.importer().take_errors(outcome);
        self.check().and(outcome).map_err(|error| {
            let error = error.reworded(|text| self.mirror.reword(module.model(), text));
            // The front end has never seen the text of a query.
            match error
                .position()
                .is_some_and(|at| at.starts_with("<built-in>"))
            {
                true => Error::new(error.message()),
                false => error,
            }
        })
    }

    /// Parses a declaration that is of no interest afterwards.
    pub(super) fn declare(&mut self, text: &str) -> Result<()> {
        self.dialogue.query(text);
        self.check()
    }

    /// Parses the declaration of a function or an alias, with `@` for a number that is new.
    pub(super) fn ask(&mut self, text: String) -> Result<Decl<'a>> {
        if let Some(&known) = self.answers.get(&text) {
            return Ok(known);
        }
        let numbered = text.replace('@', &self.fresh_number().to_string());
        let answer = self.dialogue.query(&numbered);
        self.check()?;
        let answer = answer.ok_or_else(uses_failure)?;
        self.answers.insert(text, answer);
        Ok(answer)
    }

    /// The type of a name, as complete as the headers can make it.
    pub(super) fn ask_type(&mut self, module: &mut Module, name: &str) -> Result<QualType<'a>> {
        self.update_mirrors(module)?;
        let alias = self.ask(format!("using __cxxlift_query@ = {name};"))?;
        let ty = (alias.declared_type(self.dialogue.unit())).ok_or_else(uses_failure)?;
        self.dialogue.complete(ty);
        self.check().map(|()| ty)
    }

    /// A type for the front end to have. The class that it is, or points to, is defined if Clang has
    /// the definition.
    pub(super) fn import(&mut self, module: &mut Module, ty: QualType<'a>) -> Result<TypeId> {
        if let Some(pointee) = ty.pointee() {
            self.importer().complete_type(module, pointee)?;
        }
        self.importer().complete_type(module, ty)
    }

    /// A function for the front end to have, with the classes that a call of it needs.
    pub(super) fn import_function(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
    ) -> Result<FunctionId> {
        let unit = self.dialogue.unit();
        if let Some(cxxlift_clang_bridge::TypeKind::Function(prototype)) =
            decl.ty().map(|ty| ty.kind(unit))
        {
            for &ty in prototype.parameters.iter().chain([&prototype.result]) {
                self.dialogue.complete(ty);
                self.check()?;
                self.import(module, ty)?;
            }
        }
        self.importer().function(module, decl)
    }

    /// The expression that some text is, in a function with these parameters. If that is a friend of
    /// a class, it has the access that the class's own members have.
    pub(super) fn ask_text(
        &mut self,
        parameters: &str,
        text: &Text,
        friend_of: Option<&str>,
    ) -> Result<Query<'a>> {
        let statement = match text {
            Text::Expression(expression) => format!("({expression});"),
            Text::Object(declaration) => format!("{declaration};"),
            // An abstract class does not construct the virtual bases.
            Text::Base(class, arguments) => {
                return self.ask_expression(format!(
                    "struct __cxxlift_query@ : {class} {{ virtual void __cxxlift_pure() = 0; \
                    __cxxlift_query@({parameters}) : {class}({arguments}) {{}} }};"
                ));
            }
        };
        self.ask_expression(match friend_of {
            Some(friend) => format!(
                "template <> struct {friend}<@> {{ static void __cxxlift_body({parameters}) {{ {statement} }} }};"
            ),
            None => format!("inline void __cxxlift_query@({parameters}) {{ {statement} }}"),
        })
    }

    /// The expression that is the body of a function, or initialises its one variable or its base.
    pub(super) fn ask_expression(&mut self, text: String) -> Result<Query<'a>> {
        let (function, unit) = (self.ask(text)?, self.dialogue.unit());
        let code = function.code(unit);
        let base = (code.initialisers.iter()).find(|it| matches!(it.0, Initialised::Base(_)));
        let expr = match code.body.map(|body| body.kind()) {
            Some(StmtKind::Compound(&[statement])) => match statement.kind() {
                StmtKind::Expr(expr) => Some(expr),
                StmtKind::Declarations(&[object]) => object.variable(unit).initialiser,
                _ => None,
            },
            _ => base.map(|it| it.1),
        };
        let expr = expr.filter(|expr| !expr.has_errors());
        // A statement reads a `volatile` object that it names, which the expression alone does not.
        let expr = expr.map(
            |expr| match (expr.kind(unit), code.body.map(|it| it.kind())) {
                (
                    ExprKind::Cast(CastKind::Load, object, _),
                    Some(StmtKind::Compound(&[statement])),
                ) if statement.as_expr().is_some() && object.ty().is_volatile() => object,
                _ => expr,
            },
        );
        expr.map(|expr| (function, expr)).ok_or_else(uses_failure)
    }

    /// Resolves a form. An operand of type `T&` is an lvalue, and any other an rvalue.
    ///
    /// With a `target`, the expression initialises an object of that type. `within` is the class
    /// whose member the front end is defining.
    pub(super) fn ask_form(
        &mut self,
        module: &mut Module,
        form: Form<'_>,
        operands: &[TypeId],
        (target, within): (Option<TypeId>, Option<ClassId>),
    ) -> Result<Query<'a>> {
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (index, &operand) in operands.iter().enumerate() {
            let (ty, is_lvalue) = referent(module.model(), operand)?;
            let (ty, name) = (self.spell(module, ty)?, format!("__cxxlift_operand{index}"));
            parameters.push(format!("{ty}& {name}"));
            arguments.push(match is_lvalue {
                true => name,
                false => format!("static_cast<{ty}&&>({name})"),
            });
        }
        let named = form.named_type().map(|ty| self.spell(module, ty));
        let named = named.transpose()?.unwrap_or_default();
        let target = target.map(|ty| self.spell(module, ty)).transpose()?;
        self.update_mirrors(module)?;
        let model = module.model();
        let first = operands
            .first()
            .map(|&it| referent(model, it))
            .transpose()?;
        let (access, object) = match first.map(|(ty, _)| (ty, &model[model.unqualified(ty)])) {
            Some((_, &Type::Pointer(pointee))) => ("->", model.as_class(pointee)),
            other => (".", other.and_then(|(ty, _)| model.as_class(ty))),
        };
        let member = |name| object.and_then(|class| self.mirror.renamed(model, class, name));
        let mut text = match form {
            // Braces would take a class for an aggregate or a list. Before C++17 this needs a move.
            Form::Construct(ty)
                if operands.is_empty()
                    && model.as_class(ty).is_some()
                    && self.target.standard() >= Standard::Cxx17 =>
            {
                Form::Convert(ty).text(&named, &[format!("{named}()")], "")
            }
            Form::Field(name) if let Some(name) = member(name) => {
                Form::Field(name).text("", &arguments, access)
            }
            Form::Method(name) if let Some(name) = member(name) => {
                Form::Method(name).text("", &arguments, access)
            }
            _ => form.text(&named, &arguments, access),
        }?;
        if let (Text::Expression(expression), Some(target)) = (&text, target) {
            text = Form::Convert(TypeId::VOID).text(&target, &[format!("({expression})")], "")?;
        }
        let parameters = parameters.join(", ");
        // Few expressions need a member's access, and to give it C++ must be shown the class.
        self.ask_text(&parameters, &text, None).or_else(|error| {
            match within.and_then(|class| self.friend_of(module, class)) {
                Some(friend) => self.ask_text(&parameters, &text, Some(&friend)),
                None => Err(error),
            }
        })
    }

    /// The function that an expression calls last, apart from any conversion of its result.
    pub(super) fn callee(&self, mut expr: Expr<'a>) -> Option<Decl<'a>> {
        let unit = self.dialogue.unit();
        loop {
            expr = match expr.resolve(unit).1 {
                ExprKind::Call(call) => match call.callee.resolve(unit).1 {
                    ExprKind::Member(access) if access.member.kind() == DeclKind::Function => {
                        return Some(access.member);
                    }
                    _ => return call.function,
                },
                ExprKind::Construct(call) => match call.elidable {
                    Some(source) => source,
                    None => return Some(call.constructor),
                },
                ExprKind::New(new) => new.initialiser?,
                ExprKind::Full(inner)
                | ExprKind::BindTemporary(inner)
                | ExprKind::Constant(inner)
                | ExprKind::Materialise(inner, _)
                | ExprKind::Cast(_, inner, _) => inner,
                _ => return None,
            };
        }
    }
}

/// An operand's type without its reference, and whether it is an lvalue.
fn referent(model: &Model, operand: TypeId) -> Result<(TypeId, bool)> {
    Ok(match *model.get(operand)? {
        Type::LValueReference(ty) => (ty, true),
        Type::RValueReference(ty) => (ty, false),
        _ if model.unqualified(operand) == TypeId::VOID => {
            return Err(Error::new("an operand is 'void', so it has no value"));
        }
        _ => (operand, false),
    })
}

/// Sema passes over a use of an invalid declaration in silence.
pub(super) fn uses_failure() -> Error {
    Error::new("this uses a declaration that has had an error")
}

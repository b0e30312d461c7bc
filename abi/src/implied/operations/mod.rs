//! How an object is constructed, copied, moved and assigned when the source names no function
//! ([special]).
//!
//! A class's answer comes from its own declarations and from the answers of its parts. It is worked
//! out when it is first asked for, and then stands: a declaration or a statement that would change it
//! is refused.

mod memberwise;
mod overloads;
mod stated;

use rustc_hash::{FxHashMap, FxHashSet};

pub use self::stated::MemberInitialiser;
use crate::{
    ClassId, Error, FieldId, Function, FunctionId, FunctionType, Implementation, Inlining, Model,
    Qualifiers, Result, Type, TypeId, Unqualified,
};

/// What one of a class's special member functions does, other than its destructor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// `T object;`
    DefaultConstruct,
    /// `T object(source);`
    CopyConstruct,
    /// `T object(std::move(source));`
    MoveConstruct,
    /// `object = source;`
    CopyAssign,
    /// `object = std::move(source);`
    MoveAssign,
}

impl Operation {
    /// All five.
    pub const ALL: [Self; 5] = [
        Self::DefaultConstruct,
        Self::CopyConstruct,
        Self::MoveConstruct,
        Self::CopyAssign,
        Self::MoveAssign,
    ];

    /// Whether its target is an object already.
    pub fn is_assignment(self) -> bool {
        matches!(self, Self::CopyAssign | Self::MoveAssign)
    }

    /// Whether its source is an rvalue.
    pub fn is_move(self) -> bool {
        matches!(self, Self::MoveConstruct | Self::MoveAssign)
    }

    /// The construction from the same kind of source.
    pub fn as_construction(self) -> Self {
        match self {
            Self::CopyAssign => Self::CopyConstruct,
            Self::MoveAssign => Self::MoveConstruct,
            _ => self,
        }
    }

    fn as_copy(self) -> Self {
        match self {
            Self::MoveConstruct => Self::CopyConstruct,
            Self::MoveAssign => Self::CopyAssign,
            _ => self,
        }
    }

    fn participle(self) -> &'static str {
        match self {
            Self::DefaultConstruct => "default-constructed",
            Self::CopyConstruct => "copy-constructed",
            Self::MoveConstruct => "move-constructed",
            Self::CopyAssign => "copy-assigned",
            Self::MoveAssign => "move-assigned",
        }
    }
}

/// How an [`Operation`] is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Means {
    /// By copying the bytes, or for default construction by doing nothing.
    Trivial,
    /// Not at all: the function is deleted, ambiguous or absent.
    Unavailable,
    /// By a constructor or a method of the class, or by a free function that takes a reference to
    /// the target and then, except for default construction, a reference to the source.
    Function(FunctionId),
}

/// An operation on objects of one class, with the qualifiers that overload resolution sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Request {
    class: ClassId,
    operation: Operation,
    target: Qualifiers,
    source: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    Trivial,
    /// A defaulted function does it, which takes its source as for this operation and qualifiers.
    Memberwise(Operation, Qualifiers),
    Call(FunctionId),
    Unavailable,
}

#[derive(Clone, Debug)]
struct Answer {
    effect: Effect,
    /// The function that overload resolution chose.
    chosen: Option<Chosen>,
    is_noexcept: bool,
    /// Whether a default construction leaves no member without a value, as a `const` object needs.
    initialises_all: bool,
    /// Whether the class has a copy constructor or assignment that takes a `const` source.
    accepts_constant: bool,
    /// Why it is unavailable, and the request that has the rest of the reason.
    cause: Option<(String, Option<Request>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Chosen {
    Declared(FunctionId),
    Implicit(Operation, Qualifiers),
}

impl Answer {
    const TRIVIAL: Self = Self {
        effect: Effect::Trivial,
        chosen: None,
        is_noexcept: true,
        initialises_all: false,
        accepts_constant: true,
        cause: None,
    };

    fn unavailable(cause: String, rest: Option<Request>) -> Self {
        Self {
            effect: Effect::Unavailable,
            cause: Some((cause, rest)),
            ..Self::TRIVIAL
        }
    }

    /// What other answers, and code that has been made, may depend on.
    fn substance(&self) -> (Effect, [bool; 3]) {
        let traits = [
            self.is_noexcept,
            self.initialises_all,
            self.accepts_constant,
        ];
        (self.effect, traits)
    }
}

/// What keeps a request from being answered yet.
enum Lack {
    Answers(Vec<Request>),
    Statement(Operation),
    Knowledge(Error),
}

impl From<Error> for Lack {
    fn from(error: Error) -> Self {
        Self::Knowledge(error)
    }
}

/// What has been stated and answered about the operations of all classes.
#[derive(Debug, Default)]
pub(super) struct Operations {
    stated: FxHashMap<(ClassId, Operation), Means>,
    initialisers: FxHashMap<FieldId, MemberInitialiser>,
    answers: FxHashMap<ClassId, Vec<(Request, Answer)>>,
    /// The special members that the model has declared.
    implicit: FxHashMap<(ClassId, Operation), FunctionId>,
}

impl Model {
    /// How an operation is done to an object of any type, or to each element of an array. `source`
    /// has the qualifiers of the object that is copied or moved, and `ty` has those of the target.
    ///
    /// It follows C++'s overload resolution, so a move may be done by the copy constructor. An
    /// implicit member that is not trivial is declared, and a module defines it when it is needed.
    /// It is an error if the answer depends on something that has not been stated.
    ///
    /// ```
    /// use cxxlift_abi::{ClassDefinition, Field, Means, Model, Operation, Qualifiers, TypeId};
    ///
    /// // struct Alias { int& target; };
    /// let mut model = Model::default();
    /// let (alias, reference) = (model.declare_class("Alias")?, model.reference(TypeId::INT)?);
    /// model.define_class(alias, ClassDefinition::new().with_field(Field::new("target", reference)))?;
    /// let mut means = |operation| model.means(alias.ty(), operation, Qualifiers::CONST);
    /// assert_eq!(means(Operation::CopyConstruct)?, Means::Trivial);
    /// assert_eq!(means(Operation::CopyAssign)?, Means::Unavailable);
    /// # Ok::<(), cxxlift_abi::Error>(())
    /// ```
    pub fn means(&mut self, ty: TypeId, operation: Operation, source: Qualifiers) -> Result<Means> {
        let answer = self.settled_answer(ty, operation, source)?;
        let class = self.as_class(self.innermost_element(ty));
        Ok(match (answer.effect, class) {
            (Effect::Unavailable, _) => Means::Unavailable,
            (Effect::Call(function), _) => Means::Function(function),
            (Effect::Memberwise(..), Some(class)) => {
                (self.chosen_function(class, &answer)?).map_or(Means::Unavailable, Means::Function)
            }
            _ => Means::Trivial,
        })
    }

    /// The same, with an error that gives the reason in the place of [`Means::Unavailable`]. The
    /// answer is the function, or `None` if the operation is trivial.
    pub fn require_means(
        &mut self,
        ty: TypeId,
        operation: Operation,
        source: Qualifiers,
    ) -> Result<Option<FunctionId>> {
        match self.means(ty, operation, source)? {
            Means::Trivial => Ok(None),
            Means::Function(function) => Ok(Some(function)),
            Means::Unavailable => {
                let answer = self.settled_answer(ty, operation, source)?;
                Err(self.explain(ty, operation, &answer))
            }
        }
    }

    /// The function that does an operation to a class, even if it is trivial. A copy is from a
    /// `const` source, unless the class takes none. An implicit member is declared by this, and a
    /// module defines it when it is needed.
    ///
    /// It is an error if the operation is unavailable, or is only stated to be trivial.
    pub fn special_member(&mut self, class: ClassId, operation: Operation) -> Result<FunctionId> {
        let (ty, is_copy) = (class.ty(), !operation.is_move());
        let mut source = Qualifiers::NONE;
        if is_copy && (self.settled_answer(ty, operation, Qualifiers::CONST)?).accepts_constant {
            source = Qualifiers::CONST;
        }
        self.require_means(ty, operation, source)?;
        let answer = self.settled_answer(ty, operation, source)?;
        match self.chosen_function(class, &answer)? {
            Some(function) => Ok(function),
            None => {
                let done = operation.participle();
                self.refuse_class(class, format!("is stated to be {done} by no function"))
            }
        }
    }

    /// What must be [stated](Self::state_operation) before [`Self::means`] can answer: operations
    /// of the opaque and the trusted classes that `ty` is or holds.
    ///
    /// Ask again after stating them, until nothing is left. A move that turns out to be unavailable
    /// can fall back on a copy, and nothing is listed before it is sure to matter.
    pub fn unstated_operations(
        &mut self,
        ty: TypeId,
        operation: Operation,
        source: Qualifiers,
    ) -> Result<Vec<(ClassId, Operation)>> {
        self.check(ty)?;
        let mut stack = Vec::from_iter(self.request(ty, operation, source));
        let (mut blocked, mut unstated) = (FxHashSet::default(), Vec::new());
        while let Some(&request) = stack.last() {
            if self.known_answer(request).is_some() || blocked.contains(&request) {
                stack.pop();
                continue;
            }
            match self.answer(request) {
                Ok(answer) => (self.implied.operations.answers.entry(request.class))
                    .or_default()
                    .push((request, answer)),
                Err(Lack::Answers(mut needed)) => {
                    needed.retain(|it| !blocked.contains(it));
                    blocked.extend(needed.is_empty().then_some(request));
                    stack.extend(needed.into_iter().rev());
                }
                Err(Lack::Statement(operation)) => {
                    unstated.push((request.class, operation));
                    blocked.insert(request);
                }
                Err(Lack::Knowledge(error)) => return Err(error),
            }
        }
        let mut seen = FxHashSet::default();
        unstated.retain(|&it| seen.insert(it));
        Ok(unstated)
    }

    /// The operation that a defaulted constructor or assignment does, with the qualifiers of its
    /// source. It is `None` for any other function, and for one of a class that derives nothing.
    pub fn defaulted_operation(&self, id: FunctionId) -> Option<(ClassId, Operation, Qualifiers)> {
        let function = self.get(id).ok()?;
        let class = function.kind().class()?;
        let is_defaulted = function.implementation() == Implementation::Defaulted;
        if !is_defaulted || !self.derives_operations(class) {
            return None;
        }
        let candidate = self.as_candidate(id)?;
        Some((class, candidate.operation, candidate.source))
    }

    /// Whether a function is a constructor or an assignment that the model itself has declared.
    pub fn is_derived_member(&self, id: FunctionId) -> bool {
        self.defaulted_operation(id)
            .is_some_and(|(class, operation, _)| {
                self.implied.operations.implicit.get(&(class, operation)) == Some(&id)
            })
    }

    /// What an operation on a type asks of its class, if it has one.
    fn request(&self, ty: TypeId, operation: Operation, source: Qualifiers) -> Option<Request> {
        let only_if = |matters: bool, qualifiers: Qualifiers| match matters {
            true => qualifiers.cv(),
            false => Qualifiers::NONE,
        };
        Some(Request {
            class: self.as_class(self.innermost_element(ty))?,
            operation,
            target: only_if(operation.is_assignment(), self.qualifiers(ty)),
            source: only_if(operation != Operation::DefaultConstruct, source),
        })
    }

    fn known_answer(&self, request: Request) -> Option<&Answer> {
        let mut answers = self.implied.operations.answers.get(&request.class)?.iter();
        answers.find(|it| it.0 == request).map(|it| &it.1)
    }

    fn settled_answer(
        &mut self,
        ty: TypeId,
        operation: Operation,
        source: Qualifiers,
    ) -> Result<Answer> {
        if let Some(&(class, needed)) = self.unstated_operations(ty, operation, source)?.first() {
            let (whole, class) = (self.describe_type(ty), self.describe_type(class.ty()));
            return Err(Error::new(format!(
                "'{whole}' cannot be {} until `state_operation` says how '{class}' is {}",
                operation.participle(),
                needed.participle(),
            )));
        }
        Ok(self.answer_for_type(ty, operation, source))
    }

    /// The answer for any type. That of its class, if it has one, must be known.
    fn answer_for_type(&self, ty: TypeId, operation: Operation, source: Qualifiers) -> Answer {
        let refuse = |fault: &str| {
            Answer::unavailable(format!("'{}' {fault}", self.describe_type(ty)), None)
        };
        let request = self.request(ty, operation, source);
        let answer = request.and_then(|request| self.known_answer(request));
        let is_constant = self.qualifiers(ty).contains(Qualifiers::CONST);
        match (&self[self.innermost_element(ty)], operation) {
            (Type::Void | Type::Function(_) | Type::Dependent(_), _) => {
                refuse("is not the type of an object")
            }
            (Type::LValueReference(_), Operation::CopyConstruct | Operation::MoveConstruct)
            | (Type::RValueReference(_), Operation::MoveConstruct) => Answer::TRIVIAL,
            (Type::LValueReference(_), _) => refuse("is a reference"),
            (Type::RValueReference(_), _) => refuse("is an rvalue reference"),
            (_, Operation::DefaultConstruct)
                if is_constant
                    && answer.is_none_or(|it| it.cause.is_none() && !it.initialises_all) =>
            {
                refuse("is const, and would be left without a value")
            }
            _ if answer.is_none() && is_constant && operation.is_assignment() => refuse("is const"),
            _ => answer.cloned().unwrap_or(Answer::TRIVIAL),
        }
    }

    fn explain(&self, ty: TypeId, operation: Operation, answer: &Answer) -> Error {
        const MOST_STEPS: usize = 4;
        let causes = std::iter::successors(answer.cause.as_ref(), |(_, rest)| {
            self.known_answer((*rest)?)?.cause.as_ref()
        });
        let mut steps: Vec<&str> = causes.map(|(text, _)| text.as_str()).collect();
        if steps.len() > MOST_STEPS {
            steps.splice(MOST_STEPS - 2..steps.len() - 1, ["..."]);
        }
        let (ty, done) = (self.describe_type(ty), operation.participle());
        Error::new(format!("'{ty}' cannot be {done}: {}", steps.join("; ")))
    }

    fn chosen_function(&mut self, class: ClassId, answer: &Answer) -> Result<Option<FunctionId>> {
        let (operation, source) = match answer.chosen {
            Some(Chosen::Implicit(operation, source)) => (operation, source),
            Some(Chosen::Declared(function)) => return Ok(Some(function)),
            None => return Ok(None),
        };
        if let Some(&known) = self.implied.operations.implicit.get(&(class, operation)) {
            return Ok(Some(known));
        }
        let referent = self.qualified(class.ty(), source)?;
        let parameter = match operation {
            Operation::DefaultConstruct => None,
            _ if operation.is_move() => Some(self.intern(Type::RValueReference(referent))?),
            _ => Some(self.reference(referent)?),
        };
        let result = match operation.is_assignment() {
            true => self.reference(class.ty())?,
            false => TypeId::VOID,
        };
        let ty = FunctionType::new(result, parameter).with_noexcept(answer.is_noexcept);
        let ty = self.intern(ty)?;
        let function = match operation.is_assignment() {
            true => Function::method(class, Unqualified::Operator("="), ty),
            false => Function::constructor(class, ty),
        };
        let function = function
            .with_implementation(Implementation::Defaulted)
            .with_implicit(true)
            .with_inlining(Inlining::Hint)
            .with_visibility(self[class].visibility())
            .with_location(self[class].location());
        let id = self.enter_implicit_function(function);
        (self.implied.operations.implicit).insert((class, operation), id);
        Ok(Some(id))
    }

    /// Works out again what has been answered about a class, after a declaration or a statement. If
    /// an answer would change, it keeps them all and gives the reason to refuse.
    pub(super) fn review_operations(&mut self, class: ClassId) -> Result<(), String> {
        let given = self.implied.operations.answers.get(&class).cloned();
        let mut fresh = Vec::new();
        for (request, old) in given.into_iter().flatten() {
            match self.answer(request) {
                Ok(new) if new.substance() == old.substance() => fresh.push((request, new)),
                _ => {
                    let (name, done) = (self.describe_type(class.ty()), request.operation);
                    let done = done.participle();
                    return Err(format!(
                        "it changes how '{name}' is {done}, which has been relied on"
                    ));
                }
            }
        }
        (self.implied.operations.answers).extend((!fresh.is_empty()).then_some((class, fresh)));
        Ok(())
    }
}

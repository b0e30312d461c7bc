//! Expressions: their parts, their types, and their values where Clang can compute them.

mod kind;

pub use kind::{
    Access, Atomic, Await, BasePath, Call, CallForm, Construct, Delete, ExprKind, InitList, New,
    OffsetStep, Storage,
};

use crate::handle::{self, Constant, Decl, Expr, Location, QualType, Stmt, Unit};
use crate::node::ffi::{self, NodeKind};
use crate::node::{Parts, join};
use crate::operator::{BinaryOperator, CastKind, UnaryOperator};

impl<'a> Expr<'a> {
    /// The expression's parts.
    pub fn kind(self, unit: Unit<'a>) -> ExprKind<'a> {
        self.resolve(unit).1
    }

    /// The expression inside any parentheses and other wrappers with no meaning, and its parts.
    pub fn resolve(mut self, unit: Unit<'a>) -> (Self, ExprKind<'a>) {
        loop {
            let node = Parts::of(unit, self.0);
            match node.expr(node.operand) {
                Some(inner) if node.kind == NodeKind::Transparent => self = inner,
                _ => return (self, read(&node).unwrap_or(ExprKind::Other(node.name))),
            }
        }
    }

    /// The type, which is never a reference.
    pub fn ty(self) -> QualType<'a> {
        QualType::from_word(ffi::expr_type(self.0)).expect("a checked expression has a type")
    }

    /// Whether the expression designates an object or a function, and is not a prvalue.
    pub fn is_glvalue(self) -> bool {
        ffi::is_glvalue(self.0)
    }

    /// Whether it designates a bit-field, or is a `?:` of which one side does.
    pub fn is_bit_field(self) -> bool {
        ffi::is_bit_field(self.0)
    }

    /// The designator of an [`ExprKind::OffsetOf`].
    pub fn offset_steps(self) -> impl Iterator<Item = OffsetStep<'a>> {
        (0..).map_while(move |position| {
            let raw = ffi::offset_step(self.0, position);
            // SAFETY: each part is null or belongs to the same unit.
            let (field, index) = unsafe { (raw.field.as_ref(), raw.index.as_ref()) };
            (QualType::from_word(raw.base).map(OffsetStep::Base))
                .or(field.map(|field| OffsetStep::Field(Decl(field))))
                .or(index.map(|index| OffsetStep::Element(Expr(index))))
        })
    }

    /// Where a diagnostic about the expression points.
    pub fn location(self) -> Location<'a> {
        Stmt(self.0).location()
    }

    /// Whether evaluating the expression might have an effect.
    pub fn has_side_effects(self, unit: Unit<'a>) -> bool {
        ffi::has_side_effects(unit.0, self.0)
    }

    /// Whether it makes a temporary that a variable extends.
    pub fn has_extended_temporary(self) -> bool {
        ffi::has_extended_temporary(self.0)
    }

    /// Whether it may hold an [`ExprKind::SourceLocation`], perhaps in a default argument.
    pub fn may_ask_location(self) -> bool {
        ffi::may_ask_location(self.0)
    }

    /// The bytes of an [`ExprKind::Embed`] under any implicit conversions. Else there are none.
    pub fn embedded(self) -> &'a [u8] {
        ffi::embedded(self.0)
    }

    /// The type that a cast, `va_arg` or a compound literal spells, if it is variably modified.
    pub fn variably_modified_operand(self) -> Option<QualType<'a>> {
        QualType::from_word(ffi::variably_modified_operand(self.0))
    }

    /// The value of a prvalue or the address of a glvalue, if it is constant and has no effects.
    pub fn evaluate(self, unit: Unit<'a>) -> Option<Constant<'a>> {
        kept(ffi::evaluate(unit.0, self.0))
    }

    /// The same for a number, in the form of [`ExprKind::Number`]. A glvalue is read.
    pub fn evaluate_number(self, unit: Unit<'a>) -> Option<u128> {
        let (mut low, mut high) = (0, 0);
        ffi::evaluate_number(unit.0, self.0, &mut low, &mut high).then(|| join(low, high))
    }

    /// The value of an [`ExprKind::SourceLocation`], given the outermost use of a default argument
    /// or member initialiser that it lies in.
    pub fn evaluate_location(self, unit: Unit<'a>, within: Option<Self>) -> Option<Constant<'a>> {
        kept(ffi::evaluate_location(
            unit.0,
            self.0,
            within.unwrap_or(self).0,
        ))
    }

    /// The value of an [`ExprKind::Constant`], or its address if it is a glvalue.
    pub fn stored_constant(self, unit: Unit<'a>) -> Option<Constant<'a>> {
        kept(ffi::stored_constant(unit.0, self.0))
    }

    /// The prvalue of which this one selects a member or a base, as happens in C++98; else itself.
    pub fn complete_temporary(self) -> Self {
        Self(ffi::complete_temporary(self.0))
    }
}

fn kept<'a>(value: *const ffi::APValue) -> Option<Constant<'a>> {
    // SAFETY: the accessors return null or a value that the unit owns.
    unsafe { value.as_ref() }.map(Constant)
}

fn read<'a>(node: &Parts<'a>) -> Option<ExprKind<'a>> {
    let operand = node.expr(node.operand);
    let left = || node.expr(node.left);
    let right = || node.expr(node.right);
    let decl = node.declaration(node.decl);
    // SAFETY: the kinds that call this list expressions.
    let expressions = || unsafe { node.items::<Expr<'a>>() };
    let call = |form| {
        Some(ExprKind::Call(Call {
            form,
            callee: operand?,
            function: decl,
            arguments: expressions()?,
            assignment: node.reversed,
        }))
    };
    Some(match node.kind {
        NodeKind::Number => ExprKind::Number(join(node.low_bits, node.high_bits)),
        NodeKind::Imaginary => ExprKind::Imaginary(operand?),
        NodeKind::String => ExprKind::String(node.bytes),
        NodeKind::Embed => ExprKind::Embed(node.bytes),
        NodeKind::Zero => ExprKind::Zero,
        NodeKind::Constant => ExprKind::Constant(operand?),
        NodeKind::SourceLocation => ExprKind::SourceLocation,
        NodeKind::SizeOfVariable => ExprKind::SizeOfVariable(node.written_type()?, operand),
        NodeKind::OffsetOf => ExprKind::OffsetOf(node.written_type()?),
        NodeKind::Name => ExprKind::Name {
            decl: decl?,
            constant: node.constant,
        },
        NodeKind::Member => ExprKind::Member(Access {
            object: operand?,
            member: decl?,
            arrow: node.arrow,
            qualified: node.qualified,
            constant: node.constant,
        }),
        NodeKind::This => ExprKind::This,
        NodeKind::Unary => match UnaryOperator::spelled(node.name)? {
            UnaryOperator::Prefix(step) if node.reversed => {
                ExprKind::Unary(UnaryOperator::Postfix(step), operand?)
            }
            operator => ExprKind::Unary(operator, operand?),
        },
        NodeKind::Binary => match (BinaryOperator::spelled(node.name)?, node.written_type()) {
            (BinaryOperator::Arithmetic(operator), Some(computation)) => ExprKind::CompoundAssign {
                operator,
                target: left()?,
                operand: right()?,
                computation,
            },
            (operator, _) => ExprKind::Binary(operator, left()?, right()?),
        },
        NodeKind::Conditional => ExprKind::Conditional {
            shared: operand,
            condition: node.expr(node.condition)?,
            then: left()?,
            otherwise: right()?,
        },
        NodeKind::Subscript => ExprKind::Subscript(left()?, right()?),
        NodeKind::Cast => ExprKind::Cast(
            CastKind::named(node.name)?,
            operand?,
            BasePath {
                specifiers: node.list,
                starts_virtual: node.through_virtual,
            },
        ),
        NodeKind::Call => call(CallForm::Plain)?,
        NodeKind::MemberCall => call(CallForm::Member)?,
        NodeKind::OperatorCall => call(CallForm::MemberOperator)?,
        NodeKind::PseudoDestructor => ExprKind::PseudoDestructor(operand?),
        NodeKind::Construct => ExprKind::Construct(Construct {
            constructor: decl?,
            arguments: expressions()?,
            zeroed: node.zeroed,
            elidable: operand,
        }),
        NodeKind::InheritedConstruct => ExprKind::InheritedConstruct(decl?),
        NodeKind::InitList => ExprKind::InitList(InitList {
            items: expressions()?,
            filler: operand,
            union_member: decl,
        }),
        NodeKind::Uninitialised => ExprKind::Uninitialised,
        NodeKind::Update => ExprKind::Update(left()?, right()?),
        NodeKind::ArrayLoop => ExprKind::ArrayLoop {
            source: operand?,
            element: node.expr(node.body)?,
        },
        NodeKind::ArrayIndex => ExprKind::ArrayIndex,
        NodeKind::Opaque => ExprKind::Opaque(operand),
        // SAFETY: a lambda lists expressions and null pointers.
        NodeKind::Lambda => ExprKind::Lambda(unsafe { handle::slice(node.list) }),
        NodeKind::InitializerList => ExprKind::InitializerList(operand?),
        NodeKind::CompoundLiteral => ExprKind::CompoundLiteral(operand?),
        NodeKind::DefaultArgument => ExprKind::DefaultArgument(operand?),
        NodeKind::DefaultInitialiser => ExprKind::DefaultInitialiser(operand?),
        NodeKind::Full => ExprKind::Full(operand?),
        NodeKind::Materialise => {
            let storage = match (node.automatic, node.global) {
                (true, _) => Storage::Automatic,
                (_, true) if node.permanent => Storage::Permanent,
                (_, true) => Storage::Static,
                _ => Storage::FullExpression,
            };
            ExprKind::Materialise(operand?, storage)
        }
        NodeKind::BindTemporary => ExprKind::BindTemporary(operand?),
        NodeKind::New => ExprKind::New(New {
            allocated: node.written_type()?,
            count: operand,
            allocator: decl?,
            deallocator: node.declaration(node.deallocator),
            placement: expressions()?,
            initialiser: node.expr(node.init),
            passes_alignment: node.aligned,
            array_delete_wants_size: node.sized,
            may_return_null: node.null_check,
        }),
        NodeKind::Delete => ExprKind::Delete(Delete {
            pointer: operand?,
            destroyed: node.written_type()?,
            deallocator: node.declaration(node.deallocator)?,
            array: node.array,
            global: node.global,
            array_delete_wants_size: node.sized,
        }),
        NodeKind::Throw => ExprKind::Throw(operand),
        NodeKind::Typeid => match operand {
            Some(object) => ExprKind::DynamicTypeid {
                object,
                may_be_null: node.null_check,
            },
            None => ExprKind::StaticTypeid(node.written_type()?),
        },
        // SAFETY: a statement expression lists statements.
        NodeKind::Statements => ExprKind::Statements(unsafe { node.items() }?),
        NodeKind::LabelAddress => ExprKind::LabelAddress(decl?),
        NodeKind::VaArg => ExprKind::VaArg(operand?),
        NodeKind::Atomic => ExprKind::Atomic(Atomic {
            name: node.name,
            pointer: operand?,
            first: left(),
            second: right(),
            weak: node.expr(node.step),
            order: node.expr(node.condition),
            failure_order: node.expr(node.otherwise),
        }),
        NodeKind::Shuffle => ExprKind::Shuffle(expressions()?),
        NodeKind::Await => ExprKind::Await(Await {
            awaiter: operand?,
            ready: node.expr(node.condition)?,
            suspend: left()?,
            resume: right()?,
        }),
        _ => return None,
    })
}

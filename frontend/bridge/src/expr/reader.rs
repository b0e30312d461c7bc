//! Receives the parts of an expression from `cpp/describe_expr.h`, and makes an [`ExprKind`] of them.

use super::{
    Access, Atomic, Await, BasePath, Call, CallForm, Construct, Delete, ExprKind, InitList, New,
    Storage,
};
use crate::handle::{self, Expr, QualType, Unit};
use crate::node::ffi::{
    self, BareExpr, RawAtomic, RawAwait, RawBinary, RawCall, RawCallForm, RawCast, RawConditional,
    RawConstruct, RawDelete, RawInitList, RawMember, RawNew, RawStorage, Wrapper,
};
use crate::node::{Reading, decl, expr, items, join};
use crate::operator::{BinaryOperator, CastKind, UnaryOperator};

pub(crate) struct ExprReader<'a>(Reading<Expr<'a>, ExprKind<'a>>);

/// The operands that C++ has listed.
fn expressions(list: &[usize]) -> Option<&[Expr<'_>]> {
    // SAFETY: each kind that calls this lists expressions.
    unsafe { items(list) }
}

impl<'a> ExprReader<'a> {
    pub(super) fn read(unit: Unit<'a>, node: Expr<'a>) -> Reading<Expr<'a>, ExprKind<'a>> {
        let mut reader = Self(Reading::Unknown);
        ffi::describe_expr(unit.0, node.0, &mut reader);
        reader.0
    }

    fn set(&mut self, kind: impl FnOnce() -> Option<ExprKind<'a>>) {
        self.0 = kind().map_or(Reading::Unknown, Reading::Known);
    }

    /// Like `set`, for an operation that has a better name than its class if we do not know it.
    fn set_named(&mut self, name: &'a str, kind: impl FnOnce() -> Option<ExprKind<'a>>) {
        self.0 = Reading::Known(kind().unwrap_or(ExprKind::Other(name)));
    }

    pub fn same_as(&mut self, meaning: *const ffi::Stmt) {
        self.0 = expr(meaning).map_or(Reading::Unknown, Reading::SameAs);
    }

    pub fn other(&mut self, name: &'a str) {
        self.0 = Reading::Known(ExprKind::Other(name));
    }

    pub fn bare(&mut self, kind: BareExpr) {
        self.set(|| match kind {
            BareExpr::Zero => Some(ExprKind::Zero),
            BareExpr::WideNumber => Some(ExprKind::WideNumber),
            BareExpr::SourceLocation => Some(ExprKind::SourceLocation),
            BareExpr::This => Some(ExprKind::This),
            BareExpr::Uninitialised => Some(ExprKind::Uninitialised),
            BareExpr::ArrayIndex => Some(ExprKind::ArrayIndex),
            _ => None,
        });
    }

    pub fn wrapper(&mut self, kind: Wrapper, operand: *const ffi::Stmt) {
        let operand = expr(operand);
        self.set(|| match kind {
            Wrapper::Imaginary => operand.map(ExprKind::Imaginary),
            Wrapper::Constant => operand.map(ExprKind::Constant),
            Wrapper::PseudoDestructor => operand.map(ExprKind::PseudoDestructor),
            Wrapper::Opaque => Some(ExprKind::Opaque(operand)),
            Wrapper::InitializerList => operand.map(ExprKind::InitializerList),
            Wrapper::CompoundLiteral => operand.map(ExprKind::CompoundLiteral),
            Wrapper::DefaultArgument => operand.map(ExprKind::DefaultArgument),
            Wrapper::DefaultInitialiser => operand.map(ExprKind::DefaultInitialiser),
            Wrapper::Full => operand.map(ExprKind::Full),
            Wrapper::BindTemporary => operand.map(ExprKind::BindTemporary),
            Wrapper::Throw => Some(ExprKind::Throw(operand)),
            Wrapper::VaArg => operand.map(ExprKind::VaArg),
            _ => None,
        });
    }

    pub fn number(&mut self, low: u64, high: u64) {
        self.set(|| Some(ExprKind::Number(join(low, high))));
    }

    pub fn string(&mut self, bytes: &'a [u8]) {
        self.set(|| Some(ExprKind::String(bytes)));
    }

    pub fn embed(&mut self, bytes: &'a [u8]) {
        self.set(|| Some(ExprKind::Embed(bytes)));
    }

    pub fn size_of_variable(&mut self, ty: usize, operand: *const ffi::Stmt) {
        self.set(|| {
            Some(ExprKind::SizeOfVariable(
                QualType::from_word(ty)?,
                expr(operand),
            ))
        });
    }

    pub fn count_of_variable(&mut self, ty: usize, operand: *const ffi::Stmt) {
        self.set(|| {
            Some(ExprKind::CountOfVariable(
                QualType::from_word(ty)?,
                expr(operand),
            ))
        });
    }

    pub fn offset_of(&mut self, ty: usize) {
        self.set(|| QualType::from_word(ty).map(ExprKind::OffsetOf));
    }

    pub fn name(&mut self, named: *const ffi::Decl, constant: bool) {
        self.set(|| decl(named).map(|decl| ExprKind::Name { decl, constant }));
    }

    pub fn member(&mut self, raw: &RawMember) {
        self.set(|| {
            Some(ExprKind::Member(Access {
                object: expr(raw.object)?,
                member: decl(raw.member)?,
                arrow: raw.arrow,
                qualified: raw.qualified,
                constant: raw.constant,
            }))
        });
    }

    pub fn unary(&mut self, spelling: &'a str, postfix: bool, operand: *const ffi::Stmt) {
        self.set_named(spelling, || {
            let operator = match UnaryOperator::spelled(spelling)? {
                UnaryOperator::Prefix(step) if postfix => UnaryOperator::Postfix(step),
                operator => operator,
            };
            Some(ExprKind::Unary(operator, expr(operand)?))
        });
    }

    pub fn binary(&mut self, raw: &RawBinary<'a>) {
        self.set_named(raw.spelling, || {
            let (left, right) = (expr(raw.left)?, expr(raw.right)?);
            let operator = BinaryOperator::spelled(raw.spelling)?;
            Some(match (operator, QualType::from_word(raw.computation)) {
                (BinaryOperator::Arithmetic(operator), Some(computation)) => {
                    ExprKind::CompoundAssign {
                        operator,
                        target: left,
                        operand: right,
                        computation,
                    }
                }
                (operator, _) => ExprKind::Binary(operator, left, right),
            })
        });
    }

    pub fn conditional(&mut self, raw: &RawConditional) {
        self.set(|| {
            Some(ExprKind::Conditional {
                shared: expr(raw.shared),
                condition: expr(raw.condition)?,
                then: expr(raw.then)?,
                otherwise: expr(raw.otherwise)?,
            })
        });
    }

    pub fn subscript(&mut self, left: *const ffi::Stmt, right: *const ffi::Stmt) {
        self.set(|| Some(ExprKind::Subscript(expr(left)?, expr(right)?)));
    }

    pub fn cast(&mut self, raw: &RawCast<'a>) {
        let path = BasePath {
            specifiers: raw.path,
            starts_virtual: raw.starts_virtual,
        };
        self.set_named(raw.name, || {
            Some(ExprKind::Cast(
                CastKind::named(raw.name)?,
                expr(raw.operand)?,
                path,
            ))
        });
    }

    pub fn call(&mut self, raw: &RawCall<'a>) {
        self.set(|| {
            Some(ExprKind::Call(Call {
                form: match raw.form {
                    RawCallForm::Member => CallForm::Member,
                    RawCallForm::MemberOperator => CallForm::MemberOperator,
                    _ => CallForm::Plain,
                },
                callee: expr(raw.callee)?,
                function: decl(raw.function),
                arguments: expressions(raw.arguments)?,
                assignment: raw.assignment,
            }))
        });
    }

    pub fn construct(&mut self, raw: &RawConstruct<'a>) {
        self.set(|| {
            Some(ExprKind::Construct(Construct {
                constructor: decl(raw.constructor)?,
                arguments: expressions(raw.arguments)?,
                zeroed: raw.zeroed,
                elidable: expr(raw.elidable),
            }))
        });
    }

    pub fn inherited_construct(&mut self, constructor: *const ffi::Decl) {
        self.set(|| decl(constructor).map(ExprKind::InheritedConstruct));
    }

    pub fn init_list(&mut self, raw: &RawInitList<'a>) {
        self.set(|| {
            Some(ExprKind::InitList(InitList {
                items: expressions(raw.items)?,
                filler: expr(raw.filler),
                union_member: decl(raw.union_member),
                repeats_effects: raw.repeats_effects,
            }))
        });
    }

    pub fn update(&mut self, base: *const ffi::Stmt, changes: *const ffi::Stmt) {
        self.set(|| Some(ExprKind::Update(expr(base)?, expr(changes)?)));
    }

    pub fn array_loop(&mut self, source: *const ffi::Stmt, element: *const ffi::Stmt) {
        self.set(|| {
            Some(ExprKind::ArrayLoop {
                source: expr(source)?,
                element: expr(element)?,
            })
        });
    }

    pub fn lambda(&mut self, captures: &'a [usize]) {
        // SAFETY: C++ lists expressions and null pointers here.
        self.set(|| Some(ExprKind::Lambda(unsafe { handle::slice(captures) })));
    }

    pub fn materialise(&mut self, value: *const ffi::Stmt, storage: RawStorage) {
        let storage = match storage {
            RawStorage::Automatic => Storage::Automatic,
            RawStorage::Static => Storage::Static,
            RawStorage::Permanent => Storage::Permanent,
            _ => Storage::FullExpression,
        };
        self.set(|| Some(ExprKind::Materialise(expr(value)?, storage)));
    }

    pub fn new_object(&mut self, raw: &RawNew<'a>) {
        self.set(|| {
            Some(ExprKind::New(New {
                allocated: QualType::from_word(raw.allocated)?,
                count: expr(raw.count),
                allocator: decl(raw.allocator)?,
                deallocator: decl(raw.deallocator),
                placement: expressions(raw.placement)?,
                initialiser: expr(raw.initialiser),
                passes_alignment: raw.passes_alignment,
                array_delete_wants_size: raw.array_delete_wants_size,
                may_return_null: raw.may_return_null,
            }))
        });
    }

    pub fn delete_object(&mut self, raw: &RawDelete) {
        self.set(|| {
            Some(ExprKind::Delete(Delete {
                pointer: expr(raw.pointer)?,
                destroyed: QualType::from_word(raw.destroyed)?,
                deallocator: decl(raw.deallocator)?,
                array: raw.array,
                global: raw.global,
                array_delete_wants_size: raw.array_delete_wants_size,
            }))
        });
    }

    pub fn static_typeid(&mut self, ty: usize) {
        self.set(|| QualType::from_word(ty).map(ExprKind::StaticTypeid));
    }

    pub fn dynamic_typeid(&mut self, object: *const ffi::Stmt, may_be_null: bool) {
        self.set(|| {
            expr(object).map(|object| ExprKind::DynamicTypeid {
                object,
                may_be_null,
            })
        });
    }

    pub fn statements(&mut self, statements: &'a [usize]) {
        // SAFETY: C++ lists statements here.
        self.set(|| unsafe { items(statements) }.map(ExprKind::Statements));
    }

    pub fn label_address(&mut self, label: *const ffi::Decl) {
        self.set(|| decl(label).map(ExprKind::LabelAddress));
    }

    pub fn atomic(&mut self, raw: &RawAtomic<'a>) {
        self.set_named(raw.name, || {
            Some(ExprKind::Atomic(Atomic {
                name: raw.name,
                pointer: expr(raw.pointer)?,
                first: expr(raw.first),
                second: expr(raw.second),
                weak: expr(raw.weak),
                order: expr(raw.order),
                failure_order: expr(raw.failure_order),
            }))
        });
    }

    pub fn shuffle(&mut self, operands: &'a [usize]) {
        self.set(|| expressions(operands).map(ExprKind::Shuffle));
    }

    pub fn swizzle(&mut self, vector: *const ffi::Stmt, lanes: &'a [u32]) {
        self.set(|| expr(vector).map(|vector| ExprKind::Swizzle { vector, lanes }));
    }

    pub fn suspend(&mut self, raw: &RawAwait) {
        self.set(|| {
            Some(ExprKind::Await(Await {
                awaiter: expr(raw.awaiter)?,
                ready: expr(raw.ready)?,
                suspend: expr(raw.suspend)?,
                resume: expr(raw.resume)?,
            }))
        });
    }
}

//! Calls and definitions of functions that have no prototype, or a transparent union in theirs.
//!
//! ```text
//! int f(); f(x, 1.0f)          call (int (*)(int, double, ...)) f, with Sema's promoted arguments
//! int f(y) float y; { ... }    takes a double; y = (float) that
//! ```
//!
//! A function has one type in the model, that of its definition or of its last declaration. A call
//! may have seen another, and passes what it has.

use cxxlift_abi::{FunctionType, Result, Type, TypeId};
use cxxlift_clang_bridge::{Expr, ExprKind};
use cxxlift_lowering::{Argument, Callee, Place};

use crate::body::{Translator, unsupported};

impl<'a> Translator<'_, '_, 'a> {
    /// The callee itself if its type takes these arguments, and else a pointer of a type that does.
    pub(in crate::body) fn callee_for(
        &mut self,
        expr: Expr<'a>,
        callee: Callee,
        arguments: &mut [Argument],
    ) -> Result<Callee> {
        let model = self.builder.model();
        let ty = match callee {
            Callee::Direct(function) | Callee::Opaque(function) => Some(model[function].ty()),
            Callee::Pointer(pointer) => model.pointee(pointer.ty()),
            _ => None,
        };
        let Some(Type::Function(declared)) = ty.map(|ty| self.shape(ty).clone()) else {
            return Err(unsupported("this call"));
        };
        let parameters = declared.parameters();
        let is_open = declared.is_variadic() && !declared.is_unprototyped();
        let named = if is_open {
            parameters.len()
        } else {
            usize::MAX
        };
        self.open_transparent_unions(expr, arguments, named)?;

        let result = self.complete_type(expr.ty().value_type())?;
        let has_count = arguments.len() == parameters.len()
            || arguments.len() > parameters.len() && declared.is_variadic();
        let fits = |(&argument, &parameter)| self.is_passed_as(type_of(argument), parameter);
        if has_count
            && self.is_passed_as(declared.result(), result)
            && arguments.iter().zip(parameters).all(fits)
        {
            return Ok(callee);
        }
        let given = arguments.iter().map(|&it| self.without_atomic(type_of(it)));
        let actual = FunctionType::new(result, given)
            .with_variadic(declared.is_variadic())
            .with_convention(declared.convention());
        let actual = self.builder.model_mut().intern(actual)?;
        let pointer = match callee {
            Callee::Direct(function) | Callee::Opaque(function) => {
                self.builder.function_pointer(function)?
            }
            Callee::Pointer(pointer) => pointer,
            _ => return Err(unsupported("this call")),
        };
        self.pointer_as(pointer, actual).map(Callee::Pointer)
    }

    /// Whether the builder takes a value of one type for the other.
    fn is_passed_as(&self, given: TypeId, wanted: TypeId) -> bool {
        let model = self.builder.model();
        let [given, wanted] = [given, wanted].map(|ty| self.without_atomic(ty));
        given == wanted
            || match [given, wanted].map(|ty| model.pointee(ty).map(|to| model.as_class(to))) {
                [Some(Some(one)), Some(Some(other))] => one == other,
                [one, other] => one.is_some() && other.is_some(),
            }
    }

    /// Replaces each transparent union among the first `named` arguments by its first member.
    fn open_transparent_unions(
        &mut self,
        expr: Expr<'a>,
        arguments: &mut [Argument],
        named: usize,
    ) -> Result<()> {
        if arguments.iter().any(|it| matches!(it, Argument::Object(_)))
            && let ExprKind::Call(call) = expr.kind(self.unit)
        {
            for (argument, written) in arguments.iter_mut().zip(call.arguments).take(named) {
                if let Argument::Object(union) = argument
                    && let Some(member) = written.ty().transparent_member()
                {
                    let member = self.complete_type(member)?;
                    *union = self.builder.retype(*union, member)?;
                }
            }
        }
        Ok(())
    }

    /// Narrows a parameter that has come as its promoted type, in its own place. An integer needs
    /// nothing, since its low bytes come first.
    pub(in crate::body) fn undo_promotion(&mut self, passed: Place, own: Place) -> Result<()> {
        if matches!(self.shape(own.ty()), Type::Float(_) | Type::Bool)
            && self.without_atomic(own.ty()) != passed.ty()
        {
            let value = self.builder.load(passed)?;
            let value = self.builder.convert(value, own.ty())?;
            self.builder.store(own, value)?;
        }
        Ok(())
    }
}

fn type_of(argument: Argument) -> TypeId {
    match argument {
        Argument::Value(value) => value.ty(),
        Argument::Object(object) => object.ty(),
        _ => TypeId::VOID,
    }
}

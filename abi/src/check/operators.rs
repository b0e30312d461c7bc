//! The rules for operators, conversion functions and allocation functions ([over.oper],
//! [class.conv.fct], [basic.stc.dynamic]).

use super::names::is_namespace;
use crate::{Function, FunctionKind, FunctionType, Model, Scope, Type, TypeId, Unqualified};

const BINARY: [&str; 28] = [
    "/", "%", "|", "^", "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<", ">>", "<<=",
    ">>=", "==", "!=", "<", ">", "<=", ">=", "<=>", "&&", "||", ",", "->*",
];

impl Model {
    pub(super) fn operator_fault(
        &self,
        function: &Function,
        ty: &FunctionType,
    ) -> Option<&'static str> {
        let name = function.name();
        let has_this = function.kind() != FunctionKind::Free;
        let has_object = has_this || name.has_explicit_object();
        let operands = usize::from(has_this) + ty.parameters().len();
        let sign = match *name.unqualified() {
            Unqualified::Operator(sign @ ("new" | "new[]" | "delete" | "delete[]")) => {
                return self.allocation_fault(function, sign, ty);
            }
            Unqualified::Operator(sign) => sign,
            Unqualified::Conversion(_) if !has_object || operands != 1 || ty.is_variadic() => {
                return Some("must be a method without parameters");
            }
            // The type in the name may be dependent, or hold `auto`.
            Unqualified::Conversion(to) if to != ty.result() && !self.is_dependent(to) => {
                return Some("must return the type that it converts to");
            }
            Unqualified::LiteralOperator(_) if !is_namespace(name.scope()) => {
                return Some("must be in a namespace");
            }
            _ => return None,
        };
        let is_member = matches!(name.scope(), Scope::Class(_));
        let counts = match sign {
            "()" | "[]" => return (!is_member).then_some("must be a member"),
            "~" | "!" | "->" | "co_await" => 1..=1,
            "+" | "-" | "*" | "&" | "++" | "--" => 1..=2,
            _ if BINARY.contains(&sign) => 2..=2,
            _ => return Some("is not an operator that can be overloaded"),
        };
        let is_overloadable = |&ty: &TypeId| {
            let referent = self.pointee(ty).filter(|_| self.is_reference(ty));
            let operand = self.unqualified(referent.unwrap_or(ty));
            matches!(
                self[operand],
                Type::Class(_) | Type::Enum(_) | Type::Dependent(_)
            )
        };
        Some(
            if !has_object && (is_member || matches!(sign, "=" | "->")) {
                "must be a method"
            } else if !counts.contains(&operands) || ty.is_variadic() {
                "has the wrong number of parameters"
            } else if matches!(sign, "++" | "--")
                && operands == 2
                && ty.parameters().last() != Some(&TypeId::INT)
            {
                "must take an 'int' to be postfix"
            } else if !has_object && !ty.parameters().iter().any(is_overloadable) {
                "needs a parameter that is a class or an enumeration"
            } else {
                return None;
            },
        )
    }

    fn allocation_fault(
        &self,
        function: &Function,
        sign: &str,
        ty: &FunctionType,
    ) -> Option<&'static str> {
        let (name, first) = (function.name(), ty.parameters().first().copied());
        // A destroying `operator delete` takes a pointer to its class.
        let takes_object = matches!(name.scope(), Scope::Class(class)
            if first.is_some_and(|ty| self[ty] == Type::Pointer(class.ty())));
        Some(match sign {
            _ if function.kind() != FunctionKind::Free || name.has_explicit_object() => {
                "is always static, so it is declared with `Function::free`"
            }
            _ if !matches!(name.scope(), Scope::Global | Scope::Class(_)) || name.is_static() => {
                "must be a member, or be global and not static"
            }
            "new" | "new[]"
                if (ty.result(), first) != (TypeId::VOID_POINTER, Some(TypeId::UNSIGNED_LONG)) =>
            {
                "must take a size first, and return 'void*'"
            }
            "delete" | "delete[]"
                if ty.result() != TypeId::VOID
                    || (first != Some(TypeId::VOID_POINTER) && !takes_object) =>
            {
                "must take a 'void*' first, and return void"
            }
            _ => return None,
        })
    }
}

//! Expressions (section 5.1.6). The names in them are in `unresolved.rs`.

use cxxlift_abi::{
    Cast, Dependent, Designator, Expression, ExpressionId, Fold, FunctionId, FunctionKind,
    Initialiser, Query, Result, TemplateArgument, Type, TypeId,
};

use super::Mangler;
use super::operators::operator_name;
use super::substitution::Component;
use super::values::Subobject;
use crate::dialect::names::{
    BRACED_CONSTRUCTOR_IS_CAST, CASTS_DROP_REFERENCES, CLASS_PACKS_UNSUBSTITUTED,
    DEFAULT_ARGUMENTS_SHOWN, DESIGNATORS_HIDDEN, FOLD_DROPS_ASSIGNMENT, FORWARDED_PACK_SIZED,
    KNOWN_ALIGNMENTS_FOLDED, KNOWN_SIZES_FOLDED, LAMBDA_IS_BRACED, NEGATIVE_LITERALS,
    NEW_LENGTH_IS_LITERAL, NEW_SHOWS_LENGTH, PREFIX_INCREMENT_MARKED, RESOLVED_OPERATORS_ARE_CALLS,
    SINGLE_EXPANSION_SIZED, SUBOBJECTS_BY_PATH,
};

impl<'m> Mangler<'m> {
    /// `<expression>`.
    pub(super) fn expression(&mut self, id: ExpressionId) -> Result<()> {
        let expression = &self.model[self.original_expression(id)];
        self.nested(|mangler| mangler.operation(expression))
    }

    fn operation(&mut self, expression: &'m Expression) -> Result<()> {
        // g++ overlooks `::` and `[]` when it compares one `new` or `delete` with another.
        let is_keying = self.substitutions.is_keying();
        match *expression {
            Expression::Value(ref value) => self.value(value),
            Expression::Nullptr => self.text("LDnE"),
            Expression::Character(ty, value) => self.character_literal(ty, value),
            Expression::String(ty, ref bytes) => self.string_literal(ty, bytes),
            Expression::Imaginary(ty, part) => match &self.model[part] {
                Expression::Value(part) => self.imaginary_literal(ty, part),
                _ => self.opaque(),
            },
            Expression::Lambda(closure) | Expression::NoValue(closure) => {
                let code = if self.follows(LAMBDA_IS_BRACED) {
                    "tl"
                } else {
                    "L"
                };
                self.typed_list(code, closure, &[])
            }
            Expression::InnerTemplateParameter(depth, position) => {
                self.template_parameter(depth, position);
                Ok(())
            }
            Expression::ClassPack(position) => self.class_pack(position),
            Expression::Parameter {
                depth,
                position,
                ty,
            } => self.function_parameter(depth, position, ty),
            Expression::This => self.text("fpT"),
            Expression::Name(_)
            | Expression::Member(..)
            | Expression::Arrow(..)
            | Expression::OwnMember(_) => self.reference(expression, None),
            Expression::Parenthesised(inner)
            | Expression::Unconverted(inner)
            | Expression::DefaultArgument(inner) => self.expression(inner),
            Expression::Prefix(operator, operand) => self.prefix_operation(operator, operand),
            Expression::Postfix(operator, operand) => self.operator(operator, &[operand]),
            Expression::Binary(operator, left, right) => self.operator(operator, &[left, right]),
            Expression::Conditional(condition, then, otherwise) => {
                self.list("qu", &[condition, then, otherwise], "")
            }
            Expression::Overloaded(operator, function, ref operands) => {
                self.overloaded(operator, function, operands)
            }
            Expression::Call(callee, ref arguments) => self.dependent_call(callee, arguments),
            Expression::ResolvedCall(callee, ref arguments) => {
                self.resolved_call(callee, arguments)
            }
            Expression::Cast(kind, ty, operand) => self.cast(kind, ty, operand),
            Expression::Construct(ty, ref arguments) => self.construct(ty, arguments),
            Expression::Braced(None, ref elements) => self.list("il", elements, "E"),
            Expression::Braced(Some(ty), ref elements) => {
                self.typed_list("tl", self.type_of_cast(ty), elements)
            }
            Expression::BracedConstruct(ty, ref arguments)
                if self.follows(BRACED_CONSTRUCTOR_IS_CAST) =>
            {
                self.type_after("cv", ty)?;
                self.list("il", arguments, "E")
            }
            Expression::BracedConstruct(ty, ref arguments) => self.typed_list("tl", ty, arguments),
            Expression::Designated(ref designator, value) => self.designated(designator, value),
            Expression::New {
                is_global,
                ref placement,
                ty,
                array,
                ref initialiser,
            } => {
                self.out
                    .push_str(if is_global && !is_keying { "gs" } else { "" });
                self.list(if array.is_some() { "na" } else { "nw" }, placement, "_")?;
                self.allocated_type(ty, array)?;
                match initialiser {
                    Initialiser::Parenthesised(arguments) => self.list("pi", arguments, "E"),
                    Initialiser::Braced(elements) => self.list("il", elements, "E"),
                    _ => self.text("E"),
                }
            }
            Expression::Delete {
                is_global,
                is_array,
                operand,
            } => {
                self.out
                    .push_str(if is_global && !is_keying { "gs" } else { "" });
                self.list(
                    if is_array && !is_keying { "da" } else { "dl" },
                    &[operand],
                    "",
                )
            }
            Expression::Throw(Some(operand)) => self.list("tw", &[operand], ""),
            Expression::Throw(None) => self.text("tr"),
            Expression::Query(query, ref operand) => self.query(query, operand),
            Expression::Evaluated(written, value) => self.evaluated(written, value),
            Expression::Trait(ref keyword, ref operands) => self.extension(keyword, operands),
            Expression::Expansion(pattern) => self.list("sp", &[pattern], ""),
            Expression::PackElement(pack, index) => self.list("sy", &[pack, index], ""),
            Expression::Fold(fold, operator, pattern, initial) => {
                self.fold(fold, operator, pattern, initial)
            }
            Expression::Requires(ref parameters, ref requirements) => {
                self.requires_expression(parameters.as_deref(), requirements)
            }
            Expression::Subobject {
                ty,
                whole,
                ref path,
                offset,
                is_past_end,
            } => self.subobject(&Subobject {
                ty,
                whole,
                path,
                offset,
                is_past_end,
            }),
            Expression::ConvertedMember {
                ty,
                ref member,
                adjustment,
                offset,
            } => self.converted_member(ty, member, adjustment, offset),
            Expression::Converted(ty, operand) => {
                if !self.follows(SUBOBJECTS_BY_PATH) {
                    self.out.push_str("cv");
                    self.ty(ty)?;
                }
                self.expression(operand)
            }
            _ => self.opaque(),
        }
    }

    /// Expressions between two pieces of text.
    pub(super) fn list(&mut self, start: &str, parts: &[ExpressionId], end: &str) -> Result<()> {
        self.out.push_str(start);
        for &part in self.as_written(parts) {
            self.expression(part)?;
        }
        self.text(end)
    }

    /// A list of arguments without the defaults at its end, unless those are shown.
    fn as_written<'p>(&self, parts: &'p [ExpressionId]) -> &'p [ExpressionId] {
        let is_default =
            |&id: &ExpressionId| matches!(self.model[id], Expression::DefaultArgument(_));
        match parts.iter().position(is_default) {
            Some(first) if !self.follows(DEFAULT_ARGUMENTS_SHOWN) => &parts[..first],
            _ => parts,
        }
    }

    fn typed_list(&mut self, code: &str, ty: TypeId, elements: &[ExpressionId]) -> Result<()> {
        self.out.push_str(code);
        self.ty(ty)?;
        self.list("", elements, "E")
    }

    fn operator(&mut self, operator: &str, operands: &[ExpressionId]) -> Result<()> {
        self.list(operator_name(operator, operands.len())?, operands, "")
    }

    fn prefix_operation(&mut self, operator: &str, operand: ExpressionId) -> Result<()> {
        match (operator, &self.model[operand]) {
            ("++" | "--", _) if self.follows(PREFIX_INCREMENT_MARKED) => {
                self.out.push_str(operator_name(operator, 1)?);
                self.list("_", &[operand], "")
            }
            ("-", &Expression::Value(TemplateArgument::Integer(ty, value @ 1..)))
                if self.follows(NEGATIVE_LITERALS)
                    && let Type::Integer(integer) = self.model[ty] =>
            {
                let modulus = 1i128.checked_shl(integer.size().bits().get() as u32);
                let modulus = modulus.filter(|_| !integer.is_signed());
                self.integer_literal(ty, modulus.unwrap_or(0) - value)
            }
            ("-", &Expression::Value(TemplateArgument::Float(ty, bits @ 1..)))
                if self.follows(NEGATIVE_LITERALS)
                    && let Type::Float(format) = self.model[ty] =>
            {
                let width = if ty == TypeId::LONG_DOUBLE {
                    80
                } else {
                    format.size().bits().get()
                };
                self.float_literal(ty, bits ^ 1 << (width - 1))
            }
            _ => self.operator(operator, &[operand]),
        }
    }

    fn overloaded(
        &mut self,
        operator: &str,
        function: Option<FunctionId>,
        operands: &[ExpressionId],
    ) -> Result<()> {
        if !self.follows(RESOLVED_OPERATORS_ARE_CALLS) {
            return self.operator(operator, operands);
        }
        match (operator, function, operands) {
            ("()", ..) => self.list("cl", operands, "E"),
            (_, Some(function), [first, rest @ ..]) => {
                let is_member = self.model[function].kind() != FunctionKind::Free;
                self.out.push_str("cl");
                if is_member {
                    self.list("dt", &[*first], "")?;
                }
                self.function_name(function)?;
                self.list("", if is_member { rest } else { operands }, "E")
            }
            ("++" | "--", _, &[operand, _]) => self.operator(operator, &[operand]),
            (_, _, &[operand]) => self.prefix_operation(operator, operand),
            _ => self.operator(operator, operands),
        }
    }

    fn allocated_type(&mut self, ty: TypeId, array: Option<TypeId>) -> Result<()> {
        match array.filter(|_| self.follows(NEW_SHOWS_LENGTH)) {
            Some(array)
                if self.follows(NEW_LENGTH_IS_LITERAL)
                    && let Type::Array(_, Some(length)) = self.model[array] =>
            {
                self.substitutable(Component::Made("na", array), |mangler| {
                    mangler.out.push('A');
                    mangler.integer_literal(TypeId::UNSIGNED_LONG, length.into())?;
                    mangler.type_after("_", ty)
                })
            }
            shown => self.ty(shown.unwrap_or(ty)),
        }
    }

    fn cast(&mut self, kind: Cast, ty: TypeId, operand: ExpressionId) -> Result<()> {
        self.out.push_str(match kind {
            Cast::Static => "sc",
            Cast::Dynamic => "dc",
            Cast::Const => "cc",
            Cast::Reinterpret => "rc",
            _ => "cv",
        });
        self.ty(self.type_of_cast(ty))?;
        self.expression(operand)
    }

    fn construct(&mut self, ty: TypeId, arguments: &[ExpressionId]) -> Result<()> {
        self.out.push_str("cv");
        self.ty(self.type_of_cast(ty))?;
        match self.as_written(arguments) {
            &[only] => self.expression(only),
            _ => self.list("_", arguments, "E"),
        }
    }

    fn type_of_cast(&self, written: TypeId) -> TypeId {
        if !self.follows(CASTS_DROP_REFERENCES) {
            return written;
        }
        let unqualified = self.model.unqualified(written);
        match self.model[unqualified] {
            Type::LValueReference(referent) | Type::RValueReference(referent) => referent,
            Type::Bool | Type::Integer(_) | Type::Float(_) | Type::Enum(_) | Type::Void => {
                unqualified
            }
            _ => written,
        }
    }

    /// `<braced-expression>`.
    fn designated(&mut self, designator: &Designator, value: ExpressionId) -> Result<()> {
        match *designator {
            Designator::ActiveMember(ref field) => self.field_designator(field),
            _ if self.follows(DESIGNATORS_HIDDEN) => {}
            Designator::Field(ref field) => self.field_designator(field),
            Designator::Index(index) => self.list("dx", &[index], "")?,
            Designator::Range(first, last) => self.list("dX", &[first, last], "")?,
            _ => self.opaque()?,
        }
        self.expression(value)
    }

    fn field_designator(&mut self, field: &str) {
        self.out.push_str("di");
        self.source_name(field);
    }

    fn evaluated(&mut self, written: ExpressionId, value: ExpressionId) -> Result<()> {
        match (&self.model[written], &self.model[value]) {
            _ if self.follows(KNOWN_SIZES_FOLDED) => self.expression(value),
            (
                Expression::Query(
                    Query::AlignOf | Query::PreferredAlignOf,
                    TemplateArgument::Type(_),
                ),
                &Expression::Value(TemplateArgument::Integer(_, align)),
            ) if self.follows(KNOWN_ALIGNMENTS_FOLDED) => {
                self.integer_literal(TypeId::UNSIGNED_LONG, align)
            }
            _ => self.expression(written),
        }
    }

    fn query(&mut self, query: Query, operand: &'m TemplateArgument) -> Result<()> {
        let (of_type, of_expression) = match query {
            Query::SizeOfPack => return self.size_of_pack(operand),
            Query::PreferredAlignOf => {
                return self.extension("__alignof__", std::slice::from_ref(operand));
            }
            Query::SizeOf => ("st", "sz"),
            Query::AlignOf => ("at", "az"),
            Query::TypeId => ("ti", "te"),
            Query::Noexcept => ("nx", "nx"),
            _ => return self.opaque(),
        };
        if let TemplateArgument::Type(ty) = *operand {
            self.out.push_str(of_type);
            return self.ty(ty);
        }
        self.out.push_str(of_expression);
        self.value(operand)
    }

    fn size_of_pack(&mut self, pack: &'m TemplateArgument) -> Result<()> {
        let TemplateArgument::Pack(arguments) = pack else {
            self.out.push_str("sZ");
            return self.pack_name(pack);
        };
        match **arguments {
            [TemplateArgument::ParameterExpansion(position)]
                if self.follows(FORWARDED_PACK_SIZED) =>
            {
                self.out.push_str("sZ");
                self.template_parameter(0, position);
                return Ok(());
            }
            [TemplateArgument::Type(ty)]
                if self.follows(FORWARDED_PACK_SIZED)
                    && let Type::Dependent(Dependent::Expansion(pattern)) = self.model[ty]
                    && let Some((depth, position)) = self.place_of_pack(pattern) =>
            {
                self.out.push_str("sZ");
                self.template_parameter(depth, position);
                return Ok(());
            }
            [TemplateArgument::Expression(id)]
                if self.follows(SINGLE_EXPANSION_SIZED)
                    && let Expression::Expansion(pattern) = self.model[id] =>
            {
                return self.list("sZ", &[pattern], "");
            }
            _ => {}
        }
        self.out.push_str("sP");
        self.argument_list(arguments)?;
        self.text("E")
    }

    /// A pack of any kind as an operand, where it is never substituted.
    fn pack_name(&mut self, pack: &'m TemplateArgument) -> Result<()> {
        let &TemplateArgument::Type(ty) = pack else {
            return self.value(pack);
        };
        match self.place_of_pack(ty) {
            Some((depth, position)) => self.template_parameter(depth, position),
            None => self.opaque()?,
        }
        Ok(())
    }

    /// The depth and the position of a type that is a pack.
    fn place_of_pack(&self, ty: TypeId) -> Option<(u32, u32)> {
        match self.model[ty] {
            Type::Dependent(Dependent::ParameterPack(position)) => Some((0, position)),
            Type::Dependent(Dependent::InnerParameter {
                depth, position, ..
            }) => Some((depth, position)),
            _ => None,
        }
    }

    /// A pack of the class around a member template.
    pub(super) fn class_pack(&mut self, position: u32) -> Result<()> {
        if !self.follows(CLASS_PACKS_UNSUBSTITUTED) {
            return self.text("_SUBSTPACK_");
        }
        self.template_parameter(0, position);
        Ok(())
    }

    /// A vendor's extended expression.
    fn extension(&mut self, keyword: &str, operands: &'m [TemplateArgument]) -> Result<()> {
        self.out.push('u');
        self.source_name(keyword);
        self.argument_list(operands)?;
        self.text("E")
    }

    fn fold(
        &mut self,
        fold: Fold,
        mut operator: &str,
        pattern: ExpressionId,
        initial: Option<ExpressionId>,
    ) -> Result<()> {
        if self.follows(FOLD_DROPS_ASSIGNMENT)
            && !matches!(operator, "=" | "==" | "!=" | "<=" | ">=")
        {
            operator = operator.trim_end_matches('=');
        }
        let (code, operands): (_, &[_]) = match (fold, initial) {
            (Fold::Left, None) => ("fl", &[pattern]),
            (Fold::Right, None) => ("fr", &[pattern]),
            (Fold::Left, Some(initial)) => ("fL", &[initial, pattern]),
            (Fold::Right, Some(initial)) => ("fR", &[pattern, initial]),
        };
        self.out.push_str(code);
        self.list(operator_name(operator, 2)?, operands, "")
    }
}

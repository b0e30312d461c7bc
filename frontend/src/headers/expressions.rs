//! Resolving expressions of C++, and recording them in a front end's function.

use cxxlift_abi::{Bits, Error, Result, Type, TypeId};
use cxxlift_lowering::{Builder, Module, Place};

use super::Headers;
use super::form::{Form, Operand, Resolution};
use crate::body::guest;

/// An expression means what it does in C++, with overload resolution, deduction, default arguments,
/// implicit conversions and access. In a member of one of the front end's classes it has that member's
/// access, so it can use what an imported base has protected.
///
/// If C++ refuses an expression, nothing has been recorded, and the function can go on.
impl Headers {
    /// What C++ makes of a form, for operands of these types. An operand of type `T&` is an lvalue,
    /// and any other is an rvalue.
    pub fn resolve(
        &mut self,
        module: &mut impl AsMut<Module>,
        form: Form<'_>,
        operands: &[TypeId],
    ) -> Result<Resolution> {
        self.enter(module.as_mut(), |open, module| {
            let (_, expr) = open.ask_form(module, form, operands, (None, None))?;
            let function = open.callee(expr).map(|it| open.import_function(module, it));
            let (ty, model) = (open.import(module, expr.ty())?, module.model_mut());
            Ok(Resolution {
                function: function.transpose()?,
                ty: match (expr.is_glvalue(), expr.is_xvalue()) {
                    (_, true) => model.intern(Type::RValueReference(ty))?,
                    (true, _) => model.reference(ty)?,
                    _ => ty,
                },
            })
        })
    }

    /// Records an expression. A result of class type is a temporary.
    ///
    /// Temporaries are destroyed when the builder's current scope closes, so open a scope for each
    /// full-expression.
    pub fn evaluate(
        &mut self,
        builder: &mut Builder<'_>,
        form: Form<'_>,
        operands: &[Operand],
    ) -> Result<Operand> {
        if let Form::Base(_) = form {
            let message = "`Form::Base` makes no temporary: pass it to `initialise`, with the base";
            return Err(builder.locate(Error::new(message)));
        }
        self.record(builder, form, operands, None)
    }

    /// Records `T object = expression;` for the storage of a `T`. A result of that very class is built
    /// in place. The caller sees to the object's destruction.
    pub fn initialise(
        &mut self,
        builder: &mut Builder<'_>,
        object: Place,
        form: Form<'_>,
        operands: &[Operand],
    ) -> Result<()> {
        let model = builder.model();
        let is_own = |ty: TypeId| model.unqualified(ty) == model.unqualified(object.ty());
        let fault = match form {
            Form::Base(_) if !object.is_base_subobject() => "it is no base, as `Form::Base` needs",
            Form::Base(class) if is_own(class.ty()) => "",
            _ if object.is_base_subobject() => "a base takes only `Form::Base` of its own class",
            Form::Construct(ty) | Form::List(ty) | Form::Convert(ty) if !is_own(ty) => {
                "the form makes an object of another type"
            }
            _ => "",
        };
        if !fault.is_empty() {
            let name = model.describe_type(object.ty());
            let error = Error::new(format!("this '{name}' cannot be initialised: {fault}"));
            return Err(builder.locate(error));
        }
        self.record(builder, form, operands, Some(object)).map(drop)
    }

    /// Records `T object(operands);` for the storage of a `T`, which may be a base.
    pub fn construct(
        &mut self,
        builder: &mut Builder<'_>,
        object: Place,
        operands: &[Operand],
    ) -> Result<()> {
        let form = match builder.model().as_class(object.ty()) {
            Some(class) if object.is_base_subobject() => Form::Base(class),
            _ => Form::Construct(object.ty()),
        };
        self.initialise(builder, object, form, operands)
    }

    /// A built-in operator on bit-fields, which C++ promotes by their widths. It cannot see those here.
    fn record_promoted(
        &mut self,
        builder: &mut Builder<'_>,
        token: &str,
        operands: &[Operand],
        promoted: &[Option<TypeId>],
        target: Option<Place>,
    ) -> Result<Operand> {
        let mut values = operands.to_vec();
        let mut form = Form::Operator(token);
        // Of the operators that assign, only these give other low bits in another type.
        let divides = matches!((token, operands), ("/=" | "%=", [_, _]));
        let spared = usize::from(form.modifies_first() && !divides);
        for (operand, ty) in values.iter_mut().zip(promoted).skip(spared) {
            if let &Some(ty) = ty {
                let value = operand.value(builder)?;
                *operand = builder.convert(value, ty)?.into();
            }
        }
        if divides {
            let result = self.evaluate(builder, Form::Operator(&token[..1]), &values)?;
            (form, values) = (Form::Operator("="), vec![operands[0], result]);
        }
        self.record_as_given(builder, form, &values, target)
    }

    fn record(
        &mut self,
        builder: &mut Builder<'_>,
        form: Form<'_>,
        operands: &[Operand],
        target: Option<Place>,
    ) -> Result<Operand> {
        if let (Form::Operator(token), Some(promoted)) = (form, promotions(builder, operands)) {
            return self.record_promoted(builder, token, operands, &promoted, target);
        }
        self.record_as_given(builder, form, operands, target)
    }

    fn record_as_given(
        &mut self,
        builder: &mut Builder<'_>,
        form: Form<'_>,
        operands: &[Operand],
        target: Option<Place>,
    ) -> Result<Operand> {
        // Nothing can refer to a bit-field, so C++ is given its value unless it is to change it.
        let is_read = |index: usize, operand: Operand| {
            matches!(operand, Operand::Place(it) | Operand::Expiring(it) if it.is_bit_field())
                && (index > 0 || !form.modifies_first())
        };
        let operands = (0..).zip(operands).map(|(at, &it)| (it, is_read(at, it)));
        let operands: Vec<(Operand, bool)> = operands.collect();
        let types = operands.iter().map(|&(operand, is_read)| match operand {
            Operand::Place(place) if !is_read => builder.model_mut().reference(place.ty()),
            _ => Ok(operand.ty()),
        });
        let types: Vec<TypeId> = types.collect::<Result<_>>()?;
        let within = builder
            .function()
            .and_then(|id| match builder.model()[id].name().scope() {
                cxxlift_abi::Scope::Class(class) => Some(class),
                _ => None,
            });
        let mut has_begun = false;
        let outcome = self.enter(builder, |open, builder| {
            let circumstances = (target.map(Place::ty), within);
            let query = open.ask_form(builder.module(), form, &types, circumstances)?;
            open.import(builder.module(), query.1.ty())?;
            has_begun = true;
            let places = operands
                .iter()
                .map(|&(it, is_read)| referent(builder, it, is_read));
            let places: Vec<Place> = places.collect::<Result<_>>()?;
            guest::evaluate(open.importer(), builder, query, &places, target)
        });
        outcome.map_err(|error| match has_begun {
            true => builder.abandon(error),
            false => builder.locate(error),
        })
    }
}

/// The type to which each operand is promoted for being a narrow bit-field, if any is and none is of a class.
fn promotions(builder: &Builder<'_>, operands: &[Operand]) -> Option<Vec<Option<TypeId>>> {
    let model = builder.model();
    let promotion = |operand: &Operand| {
        let width = match operand {
            Operand::Place(it) | Operand::Expiring(it) => it.bit_width().map(Bits::get),
            Operand::Value(_) => None,
        };
        let ty = model.unqualified(operand.ty());
        Some(match (&model[ty], width) {
            (Type::Integer(_), Some(..32)) => Some(TypeId::INT),
            (Type::Integer(it), Some(32)) if it.is_signed() => Some(TypeId::INT),
            (Type::Integer(_), Some(32)) => Some(TypeId::UNSIGNED_INT),
            _ if model.as_class(model.pointee(ty).unwrap_or(ty)).is_some() => return None,
            _ => None,
        })
    };
    let all: Vec<Option<TypeId>> = operands.iter().map(promotion).collect::<Option<_>>()?;
    all.iter().any(Option::is_some).then_some(all)
}

/// The object that a parameter of a query is to name.
fn referent(builder: &mut Builder<'_>, operand: Operand, is_read: bool) -> Result<Place> {
    match builder.model()[operand.ty()] {
        Type::LValueReference(_) | Type::RValueReference(_) => {
            let address = operand.value(builder)?;
            builder.deref(address)
        }
        _ if is_read => Operand::Value(operand.value(builder)?).place(builder),
        _ => operand.place(builder),
    }
}

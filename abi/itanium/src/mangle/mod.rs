//! External names (section 5.1).
//!
//! This file holds the symbols of entities and their special names (5.1.4). Where g++ and Clang
//! differ, a rule of `dialect/names.rs` decides.

mod arguments;
mod closures;
mod constraints;
mod dependent;
mod encoding;
mod expressions;
mod inherited_tags;
mod names;
mod operators;
mod prototypes;
mod substitution;
mod tags;
mod types;
mod unresolved;
mod unsubstituted;
mod values;

use std::fmt::{Display, Write};

use cxxlift_abi::{
    Dialect, Error, FunctionId, Id, Model, Offset, Result, Scope, Symbol, Target, TypeId,
    Unqualified, VariableId, Variant,
};

use crate::dialect::Rule;
use crate::dialect::names::{COMPLETE_CLASS_NOT_SUBSTITUTED, DECIMAL_TEMPORARIES};
use crate::{Adjustment, Entity, Thunk, deeper};
use encoding::Role;
use prototypes::Prototypes;
use substitution::Substitutions;
use tags::Tags;
use unsubstituted::Originals;

/// How deeply the types, template arguments and expressions of one name may nest.
const MAX_NESTING: u32 = 4096;

/// The symbol of an entity.
///
/// It fails if the name has an opaque part and the front end has not supplied it.
pub fn mangle(model: &Model, entity: &Entity) -> Result<String> {
    let mut mangler = Mangler::new(model);
    mangler.entity(entity)?;
    Ok(mangler.out)
}

/// The symbol that an entity would have in a dialect, whatever the target's is and whatever
/// [`Name::dialect`](cxxlift_abi::Name::dialect) asks for.
pub fn mangle_in(model: &Model, entity: &Entity, dialect: Dialect) -> Result<String> {
    let mut mangler = Mangler::new(model);
    (mangler.target, mangler.has_fixed_dialect) = (model.target().with_dialect(dialect), true);
    mangler.entity(entity)?;
    Ok(mangler.out)
}

/// The encoding of a type, which is what `std::type_info::name` returns.
pub fn mangle_type(model: &Model, ty: TypeId) -> Result<String> {
    let mut mangler = Mangler::new(model);
    mangler.special_type("", ty)?;
    Ok(mangler.out)
}

/// The state of one name, written from left to right.
struct Mangler<'m> {
    model: &'m Model,
    target: Target,
    has_fixed_dialect: bool,
    out: String,
    substitutions: Substitutions<'m>,
    tags: Tags<'m>,
    prototypes: Prototypes,
    /// The function whose encoding is being written, unless it is not a template's.
    template: Option<FunctionId>,
    originals: Originals,
    nesting: u32,
}

impl<'m> Mangler<'m> {
    fn new(model: &'m Model) -> Self {
        Self {
            model,
            target: model.target(),
            has_fixed_dialect: false,
            out: String::with_capacity(128),
            substitutions: Substitutions::default(),
            tags: Tags::default(),
            prototypes: Prototypes::default(),
            template: None,
            originals: Originals::default(),
            nesting: 0,
        }
    }

    fn follows(&self, rule: Rule) -> bool {
        rule.holds(self.target)
    }

    fn entity(&mut self, entity: &Entity) -> Result<()> {
        match *entity {
            Entity::Function(function, variant) => self.function_symbol(function, variant),
            Entity::Thunk(ref thunk) => self.thunk(thunk),
            Entity::Variable(variable) => self.variable_symbol(variable),
            Entity::Guard(variable) => self.special_variable("_ZGV", variable),
            Entity::ThreadWrapper(variable) => self.special_variable("_ZTW", variable),
            Entity::ThreadInitialiser(variable) => self.special_variable("_ZTH", variable),
            Entity::VTable(class) | Entity::Vtt(class) => {
                self.model.check(class)?;
                let is_vtt = matches!(entity, Entity::Vtt(_));
                let code = if is_vtt { "_ZTT" } else { "_ZTV" };
                self.special_type(code, class.ty())
            }
            Entity::ConstructionVTable(complete, base, offset) => {
                self.model.check(complete)?;
                self.model.check(base)?;
                if self.follows(COMPLETE_CLASS_NOT_SUBSTITUTED) {
                    self.out.push_str("_ZTC");
                    if !self.substitution(substitution::Component::Type(complete.ty())) {
                        self.name(self.model[complete].name().into())?;
                    }
                } else {
                    self.special_type("_ZTC", complete.ty())?;
                }
                self.display(offset.get());
                self.special_type("_", base.ty())
            }
            Entity::TypeInfo(ty) => self.special_type("_ZTI", ty),
            Entity::TypeName(ty) => self.special_type("_ZTS", ty),
            Entity::RuntimeFunction(symbol) | Entity::RuntimeObject(symbol) => self.text(symbol),
        }
    }

    fn function_symbol(&mut self, function: FunctionId, variant: Variant) -> Result<()> {
        self.model.check(function)?;
        match self.model[function].symbol() {
            Symbol::Plain(symbol) => self.text(symbol),
            Symbol::Anonymous => self.text(&format!("__cxxlift_function.{}", function.index())),
            _ => self.special_function("_Z", function, variant),
        }
    }

    /// `code`, then the function's encoding.
    fn special_function(&mut self, code: &str, id: FunctionId, variant: Variant) -> Result<()> {
        self.out.push_str(code);
        let function = &self.model[id];
        let result = match function.symbol() {
            Symbol::Supplied(symbol) => self.supplied_encoding(symbol),
            Symbol::SuppliedVariants(symbols) => {
                match symbols.iter().find(|(named, _)| *named == variant) {
                    Some((_, symbol)) => self.supplied_encoding(symbol),
                    None => Err(Error::new(format!(
                        "no name was supplied for the variant {variant:?}"
                    ))),
                }
            }
            _ => self.function_encoding(id, Role::Entry(variant)),
        };
        result.map_err(|error| {
            let error = error.at(self.model.position(function.location()));
            error.in_function(self.model.describe_name(function.name()))
        })
    }

    fn supplied_encoding(&mut self, symbol: &str) -> Result<()> {
        match symbol.strip_prefix("_Z") {
            Some(encoding) => self.text(encoding),
            None => Err(Error::new(format!("'{symbol}' is not a mangled name"))),
        }
    }

    /// Section 5.1.4.2.
    fn thunk(&mut self, thunk: &Thunk) -> Result<()> {
        self.model.check(thunk.function())?;
        let is_covariant = !thunk.result().is_none();
        self.out.push_str(if is_covariant { "_ZTc" } else { "_ZT" });
        self.call_offset(thunk.this());
        if is_covariant {
            self.call_offset(thunk.result());
        }
        self.special_function("", thunk.function(), thunk.variant())
    }

    fn call_offset(&mut self, adjustment: Adjustment) {
        let from_vtable = adjustment.from_vtable();
        self.out.push(if from_vtable.is_some() { 'v' } else { 'h' });
        for offset in [adjustment.fixed()].into_iter().chain(from_vtable) {
            self.number(Offset::get(offset).into());
            self.out.push('_');
        }
    }

    fn variable_symbol(&mut self, id: VariableId) -> Result<()> {
        self.model.check(id)?;
        let variable = &self.model[id];
        if let Some((owner, position)) = variable.extended_by() {
            self.special_variable("_ZGR", owner)?;
            match self.follows(DECIMAL_TEMPORARIES) {
                true => self.ordinal(position),
                false => self.sequence_number(position),
            }
            return Ok(());
        }
        let name = variable.name();
        let is_plain_global = name.scope() == Scope::Global
            && !name.is_static()
            && name.arguments().is_none()
            && name.tags().is_empty();
        match (variable.symbol(), name.unqualified()) {
            (Symbol::Plain(symbol), _) => self.text(symbol),
            (Symbol::Anonymous, _) => self.special_variable(".L", id),
            (Symbol::Mangled, Unqualified::Identifier(identifier))
                if is_plain_global && self.implicit_variable_tags(id)?.is_empty() =>
            {
                self.text(identifier)
            }
            _ => self.special_variable("_Z", id),
        }
    }

    /// `code`, then the variable's name. That is its name in C++, whatever its symbol is.
    fn special_variable(&mut self, code: &str, id: VariableId) -> Result<()> {
        self.model.check(id)?;
        self.out.push_str(code);
        let variable = &self.model[id];
        let result = match variable.symbol() {
            Symbol::Supplied(symbol) => self.supplied_encoding(symbol),
            Symbol::Anonymous => self.text(&format!("data.{}", id.index())),
            _ => self.variable_name(id),
        };
        result.map_err(|error| error.at(self.model.position(variable.location())))
    }

    /// `code`, then the type.
    fn special_type(&mut self, code: &str, ty: TypeId) -> Result<()> {
        self.model.check(ty)?;
        self.out.push_str(code);
        match self.model.supplied_type_name(ty) {
            Some(supplied) => self.text(supplied),
            None => self.ty(ty),
        }
    }

    /// Runs one level of the grammar's recursion.
    fn nested(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.nesting == MAX_NESTING {
            return Err(Error::new(format!(
                "a name is nested too deeply: the limit is {MAX_NESTING} levels"
            )));
        }
        self.nesting += 1;
        deeper(|| write(self))?;
        self.nesting -= 1;
        Ok(())
    }

    /// Appends text. It cannot fail, and returns a result so that it can end a production.
    fn text(&mut self, text: &str) -> Result<()> {
        self.out.push_str(text);
        Ok(())
    }

    fn display(&mut self, value: impl Display) {
        // Writing to a string cannot fail.
        let _ = write!(self.out, "{value}");
    }

    /// `<number>`.
    fn number(&mut self, value: i128) {
        if value < 0 {
            self.out.push('n');
        }
        self.display(value.unsigned_abs());
    }

    /// A position in the form `_`, `0_`, `1_` and so on, in decimal.
    fn ordinal(&mut self, position: u32) {
        if let Some(number) = position.checked_sub(1) {
            self.display(number);
        }
        self.out.push('_');
    }

    /// The same in base 36: `[<seq-id>] _`.
    fn sequence_number(&mut self, position: u32) {
        if let Some(number) = position.checked_sub(1) {
            for place in (0..=number.max(1).ilog(36)).rev() {
                let digit = char::from_digit(number / 36u32.pow(place) % 36, 36);
                self.out
                    .extend(digit.map(|digit| digit.to_ascii_uppercase()));
            }
        }
        self.out.push('_');
    }

    /// `<source-name>`.
    fn source_name(&mut self, identifier: &str) {
        self.display(identifier.len());
        self.out.push_str(identifier);
    }

    /// Meets a part that has no spelling, which is an error if it has to be written.
    fn opaque(&self) -> Result<()> {
        if self.tags.is_reading_type() {
            return Ok(());
        }
        Err(Error::new("a part of the name has no mangling"))
    }
}

//! Random classes, each written both as C++ and into a model.

use std::fmt::Write;

use cxxlift_abi::{
    Base, Bits, Class, ClassDefinition, ClassId, ClassKey, Constant, Field, Function, FunctionType,
    Implementation, Inheritance, Model, Operation, Qualifiers, Result, Type, TypeId, Unqualified,
};
use fastrand::Rng;

/// The classes of a program.
#[derive(Default)]
pub struct World {
    pub classes: Vec<Made>,
    /// Their definitions.
    pub header: String,
    /// The functions that they do not leave to the compiler, and `visit`, which reaches each scalar.
    pub source: String,
}

pub struct Made {
    pub id: ClassId,
    /// Whether it or a part of it has a virtual table, so that arbitrary bytes are no object.
    pub holds_table: bool,
    is_union: bool,
    /// Whether it is a virtual base wherever it is a base.
    is_shared: bool,
    ancestors: Vec<usize>,
    /// How many objects of classes it is made of.
    weight: usize,
}

/// A class in the making.
struct Draft {
    name: String,
    made: Made,
    definition: ClassDefinition,
    bases: Vec<String>,
    members: String,
    visits: String,
    /// Whether any source can initialise it. Otherwise g++ finds the fault in an assignment that
    /// takes a value only when it defines the caller.
    can_be_parameter: bool,
    initialisers: Vec<(u32, Constant)>,
}

const HEAVIEST: usize = 12;

impl World {
    /// Adds a class. A leaf holds no other, and prints what is done to it.
    pub fn add(&mut self, model: &mut Model, random: &mut Rng, is_leaf: bool) -> Result<()> {
        let name = format!("C{}", self.classes.len());
        let is_union = !is_leaf && random.u32(..10) == 0;
        let (key, word) = match is_union {
            true => (ClassKey::Union, "union"),
            false => (ClassKey::Struct, "struct"),
        };
        let id = model.declare_class(Class::new(name.as_str()).with_key(key))?;
        let mut draft = Draft {
            made: Made {
                id,
                holds_table: false,
                is_union,
                is_shared: random.u32(..3) == 0,
                ancestors: Vec::new(),
                weight: 1,
            },
            name,
            definition: ClassDefinition::new(),
            bases: Vec::new(),
            members: String::new(),
            visits: String::new(),
            can_be_parameter: false,
            initialisers: Vec::new(),
        };
        if !is_leaf && !is_union {
            (0..random.u32(..3)).for_each(|_| self.add_base(&mut draft, random));
        }
        for _ in 0..random.u32(..4) {
            self.add_field(model, &mut draft, random, is_leaf)?;
        }
        let is_ordinary = random.u32(..3) > 0;
        for operation in Operation::ALL {
            let implementation = match (is_leaf, random.u32(..24)) {
                (true, _) if is_ordinary => Implementation::UserProvided,
                (true, 0..10) => Implementation::UserProvided,
                (true, 10..13) | (false, 0..2) => Implementation::Defaulted,
                (true, 13) | (false, 2) if !is_ordinary => Implementation::Deleted,
                _ => continue,
            };
            self.add_operation(model, &mut draft, random, (operation, implementation))?;
        }
        self.add_other_functions(model, &mut draft, random, is_leaf && is_ordinary)?;

        let Draft {
            name,
            members,
            visits,
            ..
        } = &draft;
        let colon = if draft.bases.is_empty() { "" } else { ":" };
        let bases = draft.bases.join(", ");
        writeln!(self.header, "{word} {name} {colon} {bases} {{ {members}}};").unwrap();
        writeln!(self.source, "void visit({name}& it) {{ {visits}}}").unwrap();
        model.define_class(id, draft.definition)?;
        for (index, value) in draft.initialisers {
            model.state_initialiser(id.field(index), value)?;
        }
        self.classes.push(draft.made);
        Ok(())
    }

    fn add_base(&self, draft: &mut Draft, random: &mut Rng) {
        let index = random.usize(..self.classes.len());
        let (base, made) = (&self.classes[index], &mut draft.made);
        let family = || base.ancestors.iter().copied().chain([index]);
        // C++ cannot name a direct base that is also an indirect one, unless it is virtual.
        let is_repeated = |it: usize| made.ancestors.contains(&it) && !self.classes[it].is_shared;
        let is_direct = draft
            .definition
            .bases()
            .iter()
            .any(|it| it.class() == base.id);
        if base.is_union
            || is_direct
            || made.weight + base.weight > HEAVIEST
            || family().any(is_repeated)
        {
            return;
        }
        made.ancestors.extend(family());
        made.weight += base.weight;
        made.holds_table |= base.holds_table || base.is_shared;
        let (inheritance, word) = match base.is_shared {
            true => (Inheritance::Virtual, "virtual "),
            false => (Inheritance::NonVirtual, ""),
        };
        draft.definition = (draft.definition.clone()).with_base(Base::new(base.id, inheritance));
        draft.bases.push(format!("{word}C{index}"));
        write!(draft.visits, "visit(static_cast<C{index}&>(it)); ").unwrap();
    }

    fn add_field(
        &self,
        model: &mut Model,
        draft: &mut Draft,
        random: &mut Rng,
        is_leaf: bool,
    ) -> Result<()> {
        let position = draft.definition.fields().len() as u32;
        let (name, is_union) = (format!("{}_{position}", draft.name), draft.made.is_union);
        let field = |ty: TypeId| Field::new(name.as_str(), ty);
        let (number, read) = (
            format!("it.{name} = see(it.{name});"),
            format!("see(it.{name});"),
        );
        let (field, text, visit) = match random.u32(..if is_leaf { 12 } else { 40 }) {
            0..4 => (field(TypeId::CHAR), format!("char {name}"), number),
            4..7 => (field(TypeId::LONG), format!("long {name}"), number),
            7..10 => {
                let width = random.u64(1..20);
                let field = field(TypeId::UNSIGNED_INT).with_width(Bits::new(width));
                (field, format!("unsigned {name} : {width}"), number)
            }
            10..12 => {
                let ty = model.intern(Type::MemberPointer(draft.made.id.ty(), TypeId::INT))?;
                (
                    field(ty),
                    format!("int {}::*{name}", draft.name),
                    format!("see(!it.{name});"),
                )
            }
            12..14 if !is_union => {
                draft.initialisers.push((position, Constant::Integer(7)));
                let field = field(TypeId::SHORT).with_initialiser(true);
                (field, format!("short {name} = 7"), number)
            }
            14 if !is_union => {
                let has_value = random.bool();
                (draft.initialisers).extend(has_value.then_some((position, Constant::Integer(9))));
                let field = field(model.qualified(TypeId::INT, Qualifiers::CONST)?);
                let value = if has_value { " = 9" } else { "" };
                (
                    field.with_initialiser(has_value),
                    format!("const int {name}{value}"),
                    read,
                )
            }
            15 if !is_union => {
                let (ty, sign) = match random.bool() {
                    true => (Type::LValueReference(TypeId::INT), "&"),
                    false => (Type::RValueReference(TypeId::INT), "&&"),
                };
                (
                    field(model.intern(ty)?),
                    format!("int{sign} {name}"),
                    format!("see((long)&it.{name});"),
                )
            }
            kind => {
                let index = random.usize(..self.classes.len());
                let (part, copies) = (&self.classes[index], if kind < 22 { 2 } else { 1 });
                if draft.made.weight + part.weight * copies > HEAVIEST
                    || is_union && part.holds_table
                {
                    return Ok(());
                }
                draft.made.weight += part.weight * copies;
                draft.made.holds_table |= part.holds_table;
                let (ty, visit) = (part.id.ty(), format!("visit((C{index}&)it.{name});"));
                match kind {
                    ..22 => {
                        let row = model.array(ty, 2)?;
                        let visit = format!("for (auto& each : it.{name}[0]) visit(each);");
                        (
                            field(model.array(row, 1)?),
                            format!("C{index} {name}[1][2]"),
                            visit,
                        )
                    }
                    22 if !is_union => {
                        let ty = model.qualified(ty, Qualifiers::CONST)?;
                        (field(ty), format!("const C{index} {name}"), visit)
                    }
                    23..27 if !is_union => {
                        let text = format!("[[no_unique_address]] C{index} {name}");
                        (field(ty).with_no_unique_address(true), text, visit)
                    }
                    _ => (field(ty), format!("C{index} {name}"), visit),
                }
            }
        };
        draft.definition = draft.definition.clone().with_field(field);
        write!(draft.members, "{text}; ").unwrap();
        // Only a union's first member is sure to be zero-initialised.
        if !is_union || position == 0 {
            write!(draft.visits, "{visit} ").unwrap();
        }
        Ok(())
    }

    fn add_operation(
        &mut self,
        model: &mut Model,
        draft: &mut Draft,
        random: &mut Rng,
        (operation, implementation): (Operation, Implementation),
    ) -> Result<()> {
        let (class, name) = (draft.made.id, &draft.name);
        let is_provided = implementation == Implementation::UserProvided;
        let constant = model.qualified(class.ty(), Qualifiers::CONST)?;
        let (parameter, text) = match (operation, random.u32(..12)) {
            (Operation::DefaultConstruct, _) => (None, String::new()),
            (Operation::MoveConstruct | Operation::MoveAssign, _) => (
                Some(model.intern(Type::RValueReference(class.ty()))?),
                format!("{name}&& from"),
            ),
            (_, 0) if is_provided => (Some(model.reference(class.ty())?), format!("{name}& from")),
            (Operation::CopyAssign, 1..4) if is_provided && draft.can_be_parameter => {
                (Some(class.ty()), format!("{name} from"))
            }
            _ => (
                Some(model.reference(constant)?),
                format!("const {name}& from"),
            ),
        };
        match operation {
            Operation::CopyConstruct => {
                draft.can_be_parameter = is_provided && text.starts_with("const")
            }
            Operation::MoveConstruct => {
                draft.can_be_parameter &= implementation != Implementation::Deleted
            }
            _ => {}
        }
        // A parameter that is made within a `noexcept` assignment must not throw.
        let is_noexcept = is_provided && parameter != Some(class.ty()) && random.bool();
        let (result, returned, called, ending) = match operation.is_assignment() {
            true => (
                model.reference(class.ty())?,
                format!("{name}& "),
                "operator=",
                "return *this;",
            ),
            false => (TypeId::VOID, String::new(), name.as_str(), ""),
        };
        let ty = model.intern(FunctionType::new(result, parameter).with_noexcept(is_noexcept))?;
        let function = match operation.is_assignment() {
            true => Function::method(class, Unqualified::Operator("="), ty),
            false => Function::constructor(class, ty),
        };
        model.add_function(function.with_implementation(implementation))?;
        let suffix = match implementation {
            Implementation::Defaulted => " = default",
            Implementation::Deleted => " = delete",
            _ if is_noexcept => " noexcept",
            _ => "",
        };
        write!(draft.members, "{returned}{called}({text}){suffix}; ").unwrap();
        if is_provided {
            let from = if parameter.is_some() { "&from" } else { "0" };
            let may_throw = !is_noexcept;
            let body =
                format!("trace(\"{name} {operation:?}\", this, {from}, {may_throw}); {ending}");
            writeln!(
                self.source,
                "{returned}{name}::{called}({text}){suffix} {{ {body} }}"
            )
            .unwrap();
        }
        Ok(())
    }

    fn add_other_functions(
        &mut self,
        model: &mut Model,
        draft: &mut Draft,
        random: &mut Rng,
        needs_destructor: bool,
    ) -> Result<()> {
        let (class, name) = (draft.made.id, &draft.name);
        let has_no_parts = draft.made.weight == 1;
        if needs_destructor || has_no_parts && random.u32(..4) == 0 {
            model.add_function(Function::destructor(class, None))?;
            write!(draft.members, "~{name}(); ").unwrap();
            let body = format!("trace(\"~{name}\", this, 0, false);");
            writeln!(self.source, "{name}::~{name}() {{ {body} }}").unwrap();
        } else if random.u32(..12) == 0 {
            let destructor = Function::destructor(class, None);
            model.add_function(destructor.with_implementation(Implementation::Defaulted))?;
            write!(draft.members, "~{name}() = default; ").unwrap();
        }
        if !draft.made.is_union && random.u32(..6) == 0 {
            let (ty, method) = (model.function_type(TypeId::INT, [])?, format!("f{name}"));
            let function = model.add_function(Function::method(class, method.as_str(), ty))?;
            draft.definition = draft.definition.clone().with_virtual(function);
            draft.made.holds_table = true;
            write!(draft.members, "virtual int {method}(); ").unwrap();
            write!(draft.visits, "see(it.{method}()); ").unwrap();
            writeln!(
                self.source,
                "int {name}::{method}() {{ return where(this); }}"
            )
            .unwrap();
        }
        Ok(())
    }
}

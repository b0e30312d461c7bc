//! Inline assembly.
//!
//! ```text
//! asm("op %1,%0" : "=r"(x) : "r"(y))        cells[1] = y; stub(cells); x = cells[0]
//! ```
//!
//! A blank template needs no stub: its cells are volatile, which hides the values just as well.

use cxxlift_abi::{Align, Bytes, Qualifiers, Referent, Result, TypeId};
use cxxlift_backend::assembly::{
    Location, Operand, allocate, cell_position, may_return_twice, stub,
};
use cxxlift_ir::{Access, Definition, EntityRef, Fence, Op, Values};

use super::handles::{Address, Role};
use super::kinds::Kind;
use super::runtime::RETURNS;
use super::{Argument, Builder, Place, Value};
use crate::Module;
use crate::module::entity_of;

/// As in GCC, with room to spare. It bounds the search for registers.
const OPERAND_LIMIT: usize = 64;

/// A statement of inline assembly for x86-64, with GCC's templates and constraints.
///
/// A constraint may also name a register in braces, as `"r{r10}"` does. The statement is always
/// volatile, and may read and write any memory that it can reach.
#[derive(Clone, Debug)]
pub struct Assembly {
    template: String,
    operands: Vec<Entry>,
    clobbers: Vec<String>,
}

#[derive(Clone, Debug)]
struct Entry {
    name: String,
    constraint: String,
    is_output: bool,
    argument: Argument,
}

impl Assembly {
    /// A template in which `%0` and so on stand for the operands, in the order they are added.
    pub fn new(template: impl Into<String>) -> Self {
        Self {
            template: template.into(),
            operands: Vec::new(),
            clobbers: Vec::new(),
        }
    }

    /// Instructions that go to the assembler as they are.
    pub fn verbatim(text: &str) -> Self {
        Self::new(text.replace('%', "%%").replace('{', "%{"))
    }

    /// Adds an operand that is written, with a constraint such as `"=r"` or `"+m"`.
    #[must_use]
    pub fn with_output(self, constraint: impl Into<String>, place: Place) -> Self {
        self.with_operand(constraint.into(), true, place.into())
    }

    /// Adds an operand that is only read.
    #[must_use]
    pub fn with_input(self, constraint: impl Into<String>, input: impl Into<Argument>) -> Self {
        self.with_operand(constraint.into(), false, input.into())
    }

    fn with_operand(mut self, constraint: String, is_output: bool, argument: Argument) -> Self {
        self.operands.push(Entry {
            name: String::new(),
            constraint,
            is_output,
            argument,
        });
        self
    }

    /// Lets the template call the last operand `%[name]`.
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        if let Some(last) = self.operands.last_mut() {
            last.name = name.into();
        }
        self
    }

    /// Names a register that the instructions change.
    #[must_use]
    pub fn with_clobber(mut self, register: impl Into<String>) -> Self {
        self.clobbers.push(register.into());
        self
    }
}

impl Module {
    /// Adds assembly outside any function. The object then needs the system's assembler, `as`.
    pub fn add_assembly(&mut self, text: &str, location: Option<cxxlift_abi::Location>) {
        if !text.trim().is_empty() {
            let origin = self.line_marker(location);
            self.program.assembly += &format!("{origin}\n{text}\n");
        }
    }

    /// Lets assembly call a function or variable of this module by another name, and keeps it. The
    /// name gives way to any symbol that the object defines or imports under it.
    pub fn add_assembly_name(&mut self, name: &str, referent: Referent) -> Result<()> {
        let symbol = self.symbol(entity_of(referent)?)?;
        self.program.symbols[symbol].is_used = true;
        self.program.assembly_names.push((name.to_owned(), symbol));
        Ok(())
    }

    fn line_marker(&self, location: Option<cxxlift_abi::Location>) -> String {
        let location = location.filter(|location| self.model.check(location.file()).is_ok());
        let marker =
            |at: cxxlift_abi::Location| format!("# {} {:?}", at.line(), &self.model[at.file()]);
        location.map(marker).unwrap_or_default()
    }
}

impl Builder<'_> {
    /// Runs inline assembly. Unless its template is blank, the object needs the system's assembler.
    pub fn assembly(&mut self, assembly: &Assembly) -> Result<()> {
        let (template, entries) = (&assembly.template, &assembly.operands);
        if entries.len() > OPERAND_LIMIT {
            return self.fail(format!(
                "assembly may have at most {OPERAND_LIMIT} operands"
            ));
        }
        let operands = entries.iter().map(|entry| self.assembly_operand(entry));
        let operands: Vec<Operand> = operands.collect::<Result<_>>()?;
        let allocation = self.located(allocate(template, &operands, &assembly.clobbers))?;
        // Without a stub, what comes before the cells needs no room.
        let is_blank = template.trim().is_empty();
        let unused = if is_blank {
            cell_position(0)
        } else {
            Bytes::ZERO
        };
        let storage = self.slot(
            cell_position(entries.len()) - unused,
            Align::SIXTEEN,
            self.site.scope,
        );
        let cells = self.displace(storage, -unused.offset().get());
        let places = || entries.iter().zip(&operands).zip(&allocation.places);

        for ((entry, operand), &(location, cell)) in places() {
            if let Location::Memory(_) = location {
                let place = match entry.argument {
                    Argument::Object(place) => place,
                    Argument::Value(value) => self.copy_of(value)?,
                };
                let (address, cell) = (
                    self.address_of(place)?,
                    self.operand_cell(cells, cell, TypeId::LONG)?,
                );
                self.write(cell.address, address.raw, Access::Volatile);
            } else if operand.is_read() && matches!(location, Location::Register(_)) {
                let mut value = match entry.argument {
                    Argument::Object(place) => self.load(place)?,
                    Argument::Value(value) => value,
                };
                if location.is_x87() {
                    value = self.convert(value, TypeId::LONG_DOUBLE)?;
                }
                let cell = self.operand_cell(cells, cell, value.ty)?;
                self.store(cell, value)?;
            }
        }
        if is_blank {
            self.effect(Op::Fence(Fence::Compiler));
        } else {
            let symbol = self.module.internal_function("asm");
            let origin = self.module.line_marker(self.location);
            let text = self.located(stub(
                template,
                &operands,
                &allocation,
                symbol.index(),
                &origin,
            ))?;
            let function = &mut self.module.program.symbols[symbol];
            function.definition = Definition::Assembly(text.into());
            function.traits.may_return_twice = may_return_twice(template);
            let plan =
                self.with_module(|it| it.fixed_plan(TypeId::VOID, &[TypeId::VOID_POINTER]))?;
            let callee = self.symbol_address(symbol);
            self.raw_call(
                callee,
                plan.signature,
                Values::from_slice(&[storage]),
                RETURNS,
            );
        }
        for ((entry, _), &(location, cell)) in places() {
            if let (true, Argument::Object(place)) = (entry.is_output, entry.argument)
                && !matches!(location, Location::Memory(_))
            {
                let ty = self.value_type(place.ty);
                let cell = self.operand_cell(
                    cells,
                    cell,
                    if location.is_x87() {
                        TypeId::LONG_DOUBLE
                    } else {
                        ty
                    },
                )?;
                let mut value = self.load(cell)?;
                if location.is_x87() {
                    value = self.convert(value, ty)?;
                }
                self.store(place, value)?;
            }
        }
        Ok(())
    }

    fn assembly_operand<'e>(&mut self, entry: &'e Entry) -> Result<Operand<'e>> {
        let (builder, ty) = match entry.argument {
            Argument::Object(place) => (place.builder, place.ty),
            Argument::Value(value) => (value.builder, value.ty),
        };
        self.own(builder)?;
        let size = match self.kind(ty) {
            // `"m"(*(char (*)[])p)` stands for any amount of memory.
            Kind::Array(_, None) => Bytes::LIMIT,
            _ => self.size_of(ty)?,
        };
        let constant = match entry.argument {
            Argument::Value(value) if size.get() <= 8 => self.known(value.raw).map(|bits| {
                let spare = 64 - size.bits().get();
                (bits as i64) << spare >> spare
            }),
            _ => None,
        };
        Ok(Operand {
            name: &entry.name,
            constraint: &entry.constraint,
            is_output: entry.is_output,
            size,
            constant,
        })
    }

    fn operand_cell(&mut self, cells: Address, index: usize, ty: TypeId) -> Result<Place> {
        let address = self.displace(cells, cell_position(index).offset().get());
        let ty = self.with_module(|module| module.model.qualified(ty, Qualifiers::VOLATILE))?;
        Ok(self.place(address, ty, Role::Whole))
    }

    fn copy_of(&mut self, value: Value) -> Result<Place> {
        let copy = self.temporary(value.ty)?;
        self.store(copy, value)?;
        Ok(copy)
    }
}

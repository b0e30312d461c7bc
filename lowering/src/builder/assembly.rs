//! Inline assembly.
//!
//! ```text
//! asm("op %1,%0" : "=r"(x) : "r"(y))        cells[1] = y; stub(cells); x = cells[0]
//! ```
//!
//! A blank template needs no stub: its cells are volatile, which hides the values just as well. The
//! exception is one that only has outputs, some in named registers: it is a way to read those.
//!
//! The stub of an `asm goto` leaves in a cell which way it ended, and a switch on that follows the
//! outputs. An immediate operand that is not yet a number is left to `module::immediates`.

use cxxlift_abi::{Align, Bytes, Inlining, Qualifiers, Referent, Result, TypeId, Variant};
use cxxlift_backend::assembly::{
    LABEL, Location, Operand, allocate, cell_position, is_only_immediate, may_return_twice, stub,
};
use cxxlift_ir::{self as ir, Access, Definition, EntityRef, Fence, Op, Scalar, Values};
use cxxlift_itanium::Entity;

use super::handles::{Address, Role};
use super::kinds::{Kind, Sign};
use super::runtime::RETURNS;
use super::{Argument, Block, Builder, Place, Purpose, Value};
use crate::Module;
use crate::module::{Unfinished, entity_of};

/// As in GCC, with room to spare. It bounds the search for registers.
const OPERAND_LIMIT: usize = 64;

/// A statement of inline assembly for x86-64, with GCC's templates and constraints.
///
/// A constraint may also name a register in braces, as `"r{r10}"` does. The statement is always
/// volatile, and may read and write any memory that it can reach.
#[derive(Clone, Debug)]
pub struct Assembly {
    pub(super) template: String,
    pub(super) operands: Vec<Entry>,
    pub(super) labels: Vec<(String, Block)>,
    clobbers: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    name: String,
    constraint: String,
    is_output: bool,
    pub argument: Argument,
}

impl Assembly {
    /// A template in which `%0` and so on stand for the operands, in the order they are added.
    pub fn new(template: impl Into<String>) -> Self {
        Self {
            template: template.into(),
            operands: Vec::new(),
            labels: Vec::new(),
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

    /// Lets the template jump to a block, as `%l[name]` or by a number after those of the operands:
    /// `asm goto`. The outputs are written on that way too, and the cleanups that a jump runs are run.
    #[must_use]
    pub fn with_label(mut self, name: impl Into<String>, block: Block) -> Self {
        self.labels.push((name.into(), block));
        self
    }

    /// Names a register that the instructions change.
    #[must_use]
    pub fn with_clobber(mut self, register: impl Into<String>) -> Self {
        self.clobbers.push(register.into());
        self
    }

    /// A statement with instructions that stands for this one, if this is blank and reads registers.
    /// `%rbp` and `%rsp` cannot be operands, so they are copied.
    fn spelled_out(&self) -> Option<Self> {
        let is_result = |it: &Entry| it.is_output && !it.constraint.contains('+');
        let reads_registers = self.template.trim().is_empty()
            && self.operands.iter().all(is_result)
            && self.operands.iter().any(|it| it.constraint.contains('{'));
        let mut spelled = reads_registers.then(|| self.clone())?;
        spelled.template = "nop".to_owned();
        for (index, entry) in spelled.operands.iter_mut().enumerate() {
            let name = entry.constraint.rsplit(['{', '%']).next();
            let register = match name.and_then(|it| it.strip_suffix('}')) {
                Some("rbp" | "ebp" | "bp") => "rbp",
                Some("rsp" | "esp" | "sp") => "rsp",
                _ => continue,
            };
            spelled.template += &format!("; mov %%{register},%q{index}");
            entry.constraint = "=r".to_owned();
        }
        Some(spelled)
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
        self.require(referent)?;
        let symbol = self.symbol(entity_of(referent)?)?;
        self.program.assembly_names.push((name.to_owned(), symbol));
        Ok(())
    }

    pub(super) fn line_marker(&self, location: Option<cxxlift_abi::Location>) -> String {
        let location = location.filter(|location| self.model.check(location.file()).is_ok());
        let marker =
            |at: cxxlift_abi::Location| format!("# {} {:?}", at.line(), &self.model[at.file()]);
        location.map(marker).unwrap_or_default()
    }
}

/// # Inline assembly
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int f(int a) { asm("incl %0" : "+r"(a)); return a; }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::INT, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let a = builder.parameter(0)?;
/// builder.assembly(&Assembly::new("incl %0").with_output("+r", a))?;
/// let result = builder.load(a)?;
/// builder.ret(result)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Runs inline assembly. Unless its template is blank, the object needs the system's assembler.
    pub fn assembly(&mut self, assembly: &Assembly) -> Result<()> {
        if let Some(spelled) = assembly.spelled_out() {
            return self.assembly(&spelled);
        }
        let (template, entries) = (&assembly.template, &assembly.operands);
        if entries.len() > OPERAND_LIMIT {
            return self.fail(format!(
                "assembly may have at most {OPERAND_LIMIT} operands"
            ));
        }
        let operands = entries.iter().map(|entry| self.assembly_operand(entry));
        let mut operands: Vec<Operand> = operands.collect::<Result<_>>()?;
        let late = self.late_immediates(entries, &mut operands)?;
        operands.extend(assembly.labels.iter().map(|(name, _)| Operand {
            name,
            constraint: LABEL,
            is_output: false,
            size: Bytes::ZERO,
            constant: None,
            symbol: None,
        }));
        let allocation = self.located(allocate(template, &operands, &assembly.clobbers))?;
        // Without a stub, what comes before the cells needs no room.
        let is_blank = template.trim().is_empty();
        let unused = if is_blank {
            cell_position(0)
        } else {
            Bytes::ZERO
        };
        let storage = self.slot(
            cell_position(allocation.cells) - unused,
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
            } else if operand.is_read()
                && matches!(location, Location::Register(_) | Location::Cell)
            {
                let mut value = match entry.argument {
                    Argument::Object(place) => self.load(place)?,
                    Argument::Value(value) => value,
                };
                if location.is_x87() {
                    value = self.plain_convert(value, TypeId::LONG_DOUBLE)?;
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
            let mut arguments = Values::from_slice(&[storage]);
            arguments.extend(late.iter().map(|&(_, value)| value));
            let types = vec![TypeId::VOID_POINTER; arguments.len()];
            let plan = self.with_module(|it| it.fixed_plan(TypeId::VOID, &types))?;
            if !late.is_empty() {
                let plain = self.with_module(|it| it.fixed_plan(TypeId::VOID, &types[..1]))?;
                let late = late.iter().map(|&(index, _)| index).collect();
                let statement = Unfinished::new(
                    template,
                    &operands,
                    late,
                    allocation.clone(),
                    origin,
                    plain.signature,
                );
                self.module.program.symbols[symbol].location = self.location;
                self.module.unfinished_assembly.insert(symbol, statement);
            }
            let callee = self.symbol_address(symbol);
            self.raw_call(callee, plan.signature, arguments, RETURNS);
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
                    value = self.plain_convert(value, ty)?;
                }
                self.store(place, value)?;
            }
        }
        if !assembly.labels.is_empty() && !is_blank {
            let way = self.operand_cell(cells, entries.len(), TypeId::INT)?;
            let (way, after) = (self.load(way)?, self.new_block());
            let cases: Vec<_> = (1..)
                .zip(&assembly.labels)
                .map(|(n, it)| (n..=n, it.1))
                .collect();
            self.switch(way, &cases, after)?;
            self.start_block(after)?;
        }
        Ok(())
    }

    /// The operands that must be immediates and are not yet numbers, each with its value as a word.
    /// Meanwhile they count as 0.
    fn late_immediates(
        &mut self,
        entries: &[Entry],
        operands: &mut [Operand],
    ) -> Result<Vec<(usize, ir::Value)>> {
        let mut late = Vec::new();
        for (index, (entry, operand)) in entries.iter().zip(operands).enumerate() {
            if operand.constant.is_some()
                || entry.is_output
                || !is_only_immediate(&entry.constraint)
            {
                continue;
            }
            let value = match entry.argument {
                Argument::Object(place) => self.load(place)?,
                Argument::Value(value) => value,
            };
            if !self.scalar(value.ty)?.is_some_and(Scalar::is_integer) {
                continue;
            }
            let word = self.resize(value.raw, Sign::Signed, Scalar::I64);
            // The value may be one that only the function's callers know.
            if let (false, Purpose::Function(function)) =
                (self.recording.body.op(word).floats(), self.purpose)
                && self.model()[function].inlining() != Inlining::Never
                && self.module.options.level() != crate::Level::O0
            {
                let symbol = self
                    .with_module(|it| it.symbol(Entity::Function(function, Variant::Complete)))?;
                self.module.program.symbols[symbol].traits.inlining = Inlining::Always;
            }
            operand.constant = Some(0);
            late.push((index, word));
        }
        Ok(late)
    }

    pub(super) fn assembly_operand<'e>(&mut self, entry: &'e Entry) -> Result<Operand<'e>> {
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
            symbol: None,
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

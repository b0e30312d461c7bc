//! The relocations of the x86-64 psABI (section 4.4), as fields to fill.
//!
//! No instruction is rewritten. A reference through the global offset table gets a cell in the load's
//! read-only data, and a call of something too far away goes through a jump in its code.

use object::read::elf::{Rela, SectionHeader};
use object::{LittleEndian as LE, SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::Bases;
use super::input::{Input, malformed};
use super::layout::{Area, Layout, Place};
use super::symbols::{Symbols, Target};
use crate::lowering::model::{Error, Result};
use crate::machine;
use crate::names::{Definition, Names};

/// What a field holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Value {
    Address,
    /// The same, for a processor that does not extend the field's sign.
    UnsignedAddress,
    /// The distance from the field.
    Distance,
    /// The same, or else that of this jump to the target.
    DistanceOr(Place),
    /// The two words of a thread-local variable's index.
    Module,
    Offset,
}

struct Field<'a> {
    place: Place,
    size: usize,
    value: Value,
    target: Target,
    addend: i64,
    /// The target's symbol, for errors.
    name: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Helper {
    /// A cell with the target's address.
    Cell,
    Jump,
    /// The index of a thread-local variable.
    Index,
}

#[derive(Default)]
pub struct Fields<'a> {
    fields: Vec<Field<'a>>,
    helpers: FxHashMap<(Helper, Target), Place>,
}

fn needs_pic(names: &Names, symbol: &str, fault: &str) -> Error {
    let subject = match symbol {
        "" => "a variable or function of its own".to_owned(),
        _ => format!("'{}'", names.libraries.spell(symbol)),
    };
    Error::new(format!(
        "the object expects {subject} {fault}: compile it with -fPIC"
    ))
}

impl<'a> Fields<'a> {
    pub fn new(
        inputs: &[Input<'a>],
        names: &Names,
        symbols: &mut Symbols<'_, 'a>,
        layout: &mut Layout<'a>,
    ) -> Result<Self> {
        let mut all = Self::default();
        for (object, input) in inputs.iter().enumerate() {
            for table in input.sections.iter() {
                let index = table.info_link(LE);
                let is_table =
                    [elf::SHT_RELA, elf::SHT_REL, elf::SHT_CREL].contains(&table.sh_type(LE));
                let Some(start) = layout.place(object, index).filter(|_| is_table) else {
                    continue;
                };
                let Some((relocations, _)) = table.rela(LE, input.bytes).map_err(malformed)? else {
                    return Err(Error::new(
                        "only relocations of the type SHT_RELA are supported",
                    ));
                };
                let room = input
                    .sections
                    .section(index)
                    .map_err(malformed)?
                    .sh_size(LE);
                for relocation in relocations {
                    let (kind, offset) = (relocation.r_type(LE, false), relocation.r_offset(LE));
                    if kind == elf::R_X86_64_NONE {
                        continue;
                    }
                    let symbol = SymbolIndex(relocation.r_sym(LE, false) as usize);
                    let name = (input.symbol(symbol)).and_then(|it| input.symbol_name(it));
                    let field = Field {
                        place: start.plus(offset),
                        size: 4,
                        value: Value::Distance,
                        target: symbols.target((object, symbol), layout)?,
                        addend: relocation.r_addend(LE),
                        name: name.unwrap_or_default(),
                    };
                    let field = all.interpret(kind, field, names, layout)?;
                    if offset.saturating_add(field.size as u64) > room {
                        return Err(malformed("a relocation is outside its section"));
                    }
                    all.fields.push(field);
                }
            }
        }
        Ok(all)
    }

    /// Makes what a relocation of some kind means out of a field that is a plain 32-bit distance.
    fn interpret(
        &mut self,
        kind: u32,
        field: Field<'a>,
        names: &Names,
        layout: &mut Layout<'a>,
    ) -> Result<Field<'a>> {
        let Field { target, name, .. } = field;
        let mut helper = |helper| self.helper(helper, target, name, layout);
        let (size, value, target) = match kind {
            elf::R_X86_64_64 => (8, Value::Address, target),
            elf::R_X86_64_32 => (4, Value::UnsignedAddress, target),
            elf::R_X86_64_32S => (4, Value::Address, target),
            elf::R_X86_64_PC64 => (8, Value::Distance, target),
            elf::R_X86_64_PLT32 if matches!(target, Target::Outside(_)) => {
                (4, Value::DistanceOr(helper(Helper::Jump)?), target)
            }
            elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => (4, Value::Distance, target),
            elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
                (4, Value::Distance, Target::Own(helper(Helper::Cell)?))
            }
            elf::R_X86_64_TLSGD => (4, Value::Distance, Target::Own(helper(Helper::Index)?)),
            elf::R_X86_64_TLSLD => {
                let (area, offset) = (Area::ThreadLocal, 0);
                let index = self.helper(
                    Helper::Index,
                    Target::Own(Place { area, offset }),
                    name,
                    layout,
                )?;
                (4, Value::Distance, Target::Own(index))
            }
            elf::R_X86_64_DTPOFF32 | elf::R_X86_64_DTPOFF64
                if matches!(target, Target::Outside(_)) =>
            {
                let name = names.libraries.spell(name);
                return Err(Error::new(format!(
                    "the object expects thread-local '{name}' among its own, but an earlier load has it"
                )));
            }
            elf::R_X86_64_DTPOFF32 => (4, Value::Offset, target),
            elf::R_X86_64_DTPOFF64 => (8, Value::Offset, target),
            elf::R_X86_64_GOTTPOFF | elf::R_X86_64_TPOFF32 | elf::R_X86_64_TPOFF64 => {
                return Err(needs_pic(
                    names,
                    name,
                    "at a fixed distance from the thread pointer",
                ));
            }
            _ => {
                let name = names.libraries.spell(name);
                return Err(Error::new(format!(
                    "the relocation of type {kind} against '{name}' is not supported"
                )));
            }
        };
        Ok(Field {
            size,
            value,
            target,
            ..field
        })
    }

    /// Finds or adds what code reaches a target through.
    fn helper(
        &mut self,
        helper: Helper,
        target: Target,
        name: &'a str,
        layout: &mut Layout<'a>,
    ) -> Result<Place> {
        if let Some(&place) = self.helpers.get(&(helper, target)) {
            return Ok(place);
        }
        let words: &[Value] = match helper {
            Helper::Jump => &[],
            Helper::Cell => &[Value::Address],
            Helper::Index => &[Value::Module, Value::Offset],
        };
        let start = match helper {
            Helper::Jump => {
                let cell = self.helper(Helper::Cell, target, name, layout)?;
                layout.add_jump(cell)?
            }
            _ => layout.reserve(Area::ReadOnly, 8 * words.len() as u64, 8)?,
        };
        self.fields
            .extend((0..).zip(words).map(|(position, &value)| Field {
                place: start.plus(8 * position),
                size: 8,
                value,
                target,
                addend: 0,
                name,
            }));
        self.helpers.insert((helper, target), start);
        Ok(start)
    }

    /// Fills every field, with those of the layout's jumps.
    pub fn fill(
        self,
        areas: &mut [&mut [u8]; 4],
        layout: &Layout,
        bases: &Bases,
        names: &Names,
    ) -> Result<()> {
        let jumps = layout.jumps.iter().map(|&(jump, cell)| Field {
            place: jump.plus(machine::JUMP_FIELD as u64),
            size: 4,
            value: Value::Distance,
            target: Target::Own(cell),
            addend: -4,
            name: "",
        });
        for field in self.fields.into_iter().chain(jumps) {
            let bytes = field.contents(bases, names)?.to_le_bytes();
            let area = &mut areas[field.place.area as usize];
            area[field.place.offset..][..field.size].copy_from_slice(&bytes[..field.size]);
        }
        Ok(())
    }
}

impl Field<'_> {
    fn contents(&self, bases: &Bases, names: &Names) -> Result<i64> {
        let plus_addend = |number: usize| (number as i64).wrapping_add(self.addend);
        let distance = |to: usize| plus_addend(to.wrapping_sub(bases.address(self.place)));
        let fits = |number: i64| match (self.size, self.value) {
            (8, _) => true,
            (_, Value::UnsignedAddress) => u32::try_from(number).is_ok(),
            _ => i32::try_from(number).is_ok(),
        };
        let number = match (self.value, bases.definition(self.target)) {
            (Value::Module, Definition::ThreadLocal(index)) => index.module as i64,
            (Value::Offset, Definition::ThreadLocal(index)) => plus_addend(index.offset),
            // An undefined weak variable.
            (Value::Module | Value::Offset, Definition::Address(0)) => 0,
            (Value::Module | Value::Offset, _) | (_, Definition::ThreadLocal(_)) => {
                let name = names.libraries.spell(self.name);
                return Err(Error::new(format!(
                    "'{name}' is thread-local in only one of its declaration and its definition"
                )));
            }
            (Value::Address | Value::UnsignedAddress, Definition::Address(to)) => plus_addend(to),
            (Value::DistanceOr(jump), Definition::Address(to)) if !fits(distance(to)) => {
                distance(bases.address(jump))
            }
            (Value::Distance | Value::DistanceOr(_), Definition::Address(to)) => distance(to),
        };
        match fits(number) {
            true => Ok(number),
            false => Err(needs_pic(names, self.name, "within reach of 32 bits")),
        }
    }
}

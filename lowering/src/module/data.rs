//! Definitions that are data: variables, string literals, and the tables of the ABI.

use cxxlift_abi::{
    Align, Bytes, Constant, DataKind, Error, Linkage, Qualifiers, Result, Type, TypeId, Variable,
    VariableId,
};
use cxxlift_ir::{
    self as ir, Definition, Mutability, Relocation, SymbolId, SymbolKind, SymbolName,
};
use cxxlift_itanium::{Data, Entity, Rule};

use super::Module;

impl Module {
    /// Defines a variable with its initial value. One that is initialised by code starts as
    /// [`Constant::Zero`].
    pub fn define_variable(&mut self, id: VariableId, value: &Constant) -> Result<()> {
        let symbol = self.symbol(Entity::Variable(id))?;
        self.admit_variable(id)?;
        let variable = &self.model[id];
        let (align, location) = (variable.align(), variable.location());
        let mutability = if variable.is_read_only() {
            Mutability::ReadOnly
        } else {
            Mutability::Writable
        };
        let data = self.abi.constant_data(&self.model, variable.ty(), value);
        let data = data.map_err(|error| {
            error.about(format!(
                "the value of '{}'",
                self.model.describe_name(variable.name())
            ))
        });
        data.and_then(|data| self.define_data(symbol, &data, mutability))
            .map_err(|error| error.at(self.model.position(location)))?;
        self.program.symbols[symbol].align = match align {
            Some(align) => align,
            None => self.abi.variable_align(&self.model, self.model[id].ty())?,
        };
        self.choose_section(id, symbol);
        Ok(())
    }

    /// Gives a variable the section that it names for its kind of initial value, if any.
    fn choose_section(&mut self, id: VariableId, symbol: SymbolId) {
        let symbol = &mut self.program.symbols[symbol];
        let (Definition::Data(data), None, SymbolKind::Object) =
            (&symbol.definition, &symbol.section, symbol.kind)
        else {
            return;
        };
        let mut choices = self.model[id].sections_by_kind().iter();
        symbol.section =
            (choices.rfind(|(kind, _)| *kind == data.kind())).map(|(kind, name)| ir::Section {
                name: name.clone(),
                is_for_zeros: *kind == DataKind::Zeros,
            });
    }

    /// A constant array of `element` with these bytes, which include the terminator. Equal
    /// literals are one variable.
    pub fn string_literal(&mut self, element: TypeId, bytes: &[u8]) -> Result<VariableId> {
        let key = (element, bytes.to_vec());
        if let Some(&literal) = self.strings.get(&key) {
            return Ok(literal);
        }
        let unit = self.abi.size_of(&self.model, element)?.get();
        if !matches!(
            self.model[self.model.unqualified(element)],
            Type::Integer(_)
        ) {
            let ty = self.model.describe_type(element);
            return Err(Error::new(format!(
                "a string literal needs a character type, not '{ty}'"
            )));
        }
        if !(bytes.len() as u64).is_multiple_of(unit) {
            return Err(Error::new("a string literal ends within a character"));
        }
        let element = self.model.qualified(element, Qualifiers::CONST)?;
        let ty = self.model.array(element, bytes.len() as u64 / unit)?;
        let literal = self
            .model
            .add_variable(Variable::anonymous(ty).with_read_only(true))?;
        let is_text = unit == 1
            && bytes
                .iter()
                .position(|&byte| byte == 0)
                .is_some_and(|end| end + 1 == bytes.len());
        let data = ir::Data {
            size: Bytes::new(bytes.len() as u64),
            bytes: bytes.to_vec(),
            relocations: Vec::new(),
            mutability: if is_text {
                Mutability::String
            } else {
                Mutability::ReadOnly
            },
        };
        let symbol = self.symbol(Entity::Variable(literal))?;
        self.program.symbols[symbol].align = self.abi.align_of(&self.model, element)?;
        self.define(symbol, Definition::Data(Box::new(data)))?;
        self.strings.insert(key, literal);
        Ok(literal)
    }

    pub(crate) fn anonymous_data(&mut self, data: &Data) -> Result<SymbolId> {
        let symbol = self.internal_symbol(SymbolName::Anonymous, SymbolKind::Object);
        self.define_data(symbol, data, Mutability::ReadOnly)
            .map(|()| symbol)
    }

    pub(crate) fn define_guard(&mut self, symbol: SymbolId) -> Result<()> {
        self.program.symbols[symbol].align = Align::EIGHT;
        let data = ir::Data {
            size: Bytes::new(8),
            bytes: Vec::new(),
            relocations: Vec::new(),
            mutability: Mutability::Writable,
        };
        self.define(symbol, Definition::Data(Box::new(data)))
    }

    /// Defines a virtual table, a VTT or type information, unless another object does.
    pub(crate) fn define_abi_data(&mut self, symbol: SymbolId, entity: &Entity) -> Result<()> {
        let emission = self.abi.emission(&self.model, entity)?;
        self.program.symbols[symbol].visibility = emission.visibility();
        if emission.linkage() == Linkage::External {
            return Ok(());
        }
        // The definition of a key function may have asked for it.
        let linkage = &mut self.program.symbols[symbol].linkage;
        if *linkage != Linkage::Instantiated {
            *linkage = emission.linkage();
        }
        // If our group were chosen without the VTT, g++'s code would be left without one.
        let is_grouped = Rule::VTT_IN_VTABLE_GROUP.holds(self.model.target());
        match *entity {
            Entity::VTable(class)
                if !self
                    .abi
                    .layout(&self.model, class)?
                    .virtual_bases()
                    .is_empty() =>
            {
                self.symbol(Entity::Vtt(class))?;
            }
            Entity::Vtt(class) | Entity::ConstructionVTable(class, ..) if is_grouped => {
                self.program.symbols[symbol].group = Some(self.symbol(Entity::VTable(class))?);
            }
            _ => {}
        }
        let data = self.abi.data(&self.model, entity)?;
        let is_vtt = matches!(entity, Entity::Vtt(_));
        self.define_data(
            symbol,
            &data,
            if is_vtt {
                Mutability::Opaque
            } else {
                Mutability::ReadOnly
            },
        )
    }

    fn define_data(&mut self, symbol: SymbolId, data: &Data, mutability: Mutability) -> Result<()> {
        let relocations = data.references().iter().map(|reference| {
            Ok(Relocation {
                position: reference.position(),
                kind: reference.kind(),
                target: self.static_symbol(reference.target().clone())?,
                addend: reference.addend(),
            })
        });
        let image = ir::Data {
            size: data.size(),
            bytes: data.bytes().to_vec(),
            relocations: relocations.collect::<Result<_>>()?,
            mutability,
        };
        self.program.symbols[symbol].align = data.align();
        self.define(symbol, Definition::Data(Box::new(image)))
    }
}

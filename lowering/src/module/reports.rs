//! The data that UndefinedBehaviorSanitizer's runtime reads when a check fails.
//!
//! It is laid out after the optimiser, and only for the checks that are left. One writable object holds
//! the records, since the runtime marks each location that it has reported. One constant object holds
//! the names of files and the descriptors of types, each once.

use cxxlift_abi::{Align, Bytes, Checks, FileId, FunctionId, Offset, Result, Type, TypeId};
use cxxlift_ir::{
    Data, Definition, Mutability, Op, Relocation, ReportField, SymbolId, SymbolKind, SymbolName,
};
use cxxlift_itanium::{Entity, ReferenceKind, mangle};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::Module;

/// The low half of the word before a function whose type can be checked. The high half is a hash of the
/// type. Both are as Clang has them.
const FUNCTION_MARK: u32 = 0xc105_cafe;

/// What reports call a type, from [`Module::name_type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeName(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Spelling {
    Model(TypeId),
    Given(TypeName),
}

/// A type as the runtime knows it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Descriptor {
    pub spelling: Spelling,
    pub kind: u16,
    /// For an integer, twice the logarithm of its size in bits, plus 1 if it is signed. For a
    /// floating-point type, its size in bits.
    pub shape: u16,
    /// The width of a signed `_BitInt`, which follows its name.
    pub width: Option<u32>,
}

#[derive(Default)]
pub(super) struct Types {
    names: Vec<Box<str>>,
    descriptors: Vec<Descriptor>,
    numbers: FxHashMap<Descriptor, u32>,
    hashes: FxHashMap<TypeId, Option<u64>>,
}

/// The two objects in the making.
#[derive(Default)]
struct Layout {
    records: Vec<u8>,
    relocations: Vec<Relocation>,
    texts: Vec<u8>,
    files: FxHashMap<FileId, usize>,
    types: FxHashMap<u32, usize>,
}

impl Module {
    /// Gives the reports of undefined behaviour a name for a type, such as `'size_t' (aka 'unsigned
    /// long')`. It is printed as it is.
    pub fn name_type(&mut self, name: impl Into<Box<str>>) -> TypeName {
        self.reported_types.names.push(name.into());
        TypeName(self.reported_types.names.len() as u32 - 1)
    }

    pub(crate) fn report_type(&mut self, descriptor: Descriptor) -> ReportField {
        let types = &mut self.reported_types;
        ReportField::Type(*types.numbers.entry(descriptor).or_insert_with(|| {
            types.descriptors.push(descriptor);
            types.descriptors.len() as u32 - 1
        }))
    }

    /// A number that is the same for a type in every object, if the type has a name there.
    pub(crate) fn type_hash(&mut self, ty: TypeId) -> Option<u64> {
        *self.reported_types.hashes.entry(ty).or_insert_with(|| {
            let name = mangle(&self.model, &Entity::TypeName(ty)).ok()?;
            Some(xxh3_64(name.as_bytes()))
        })
    }

    /// The word before a function of this type. One without a prototype has none.
    pub(crate) fn function_prefix(&mut self, ty: TypeId) -> Option<u64> {
        let plain = match &self.model[ty] {
            Type::Function(function) if !function.is_unprototyped() => {
                function.clone().with_noexcept(false)
            }
            _ => return None,
        };
        let plain = self.model.intern(plain).ok()?;
        Some(self.type_hash(plain)? << 32 | u64::from(FUNCTION_MARK))
    }

    /// A file's name as reports show it, with its terminator.
    pub(crate) fn reported_path(&self, file: FileId) -> Vec<u8> {
        let path = strip(
            &self.model[file],
            self.options.sanitizers.stripped_components,
        );
        [path.as_bytes(), b"\0"].concat()
    }

    /// Gives the functions and the checks that the optimiser has left their data.
    pub(crate) fn finish_checks(&mut self) -> Result<()> {
        if self.options.checks().has(Checks::FUNCTION) {
            for id in self.program.symbols.keys() {
                let symbol = &self.program.symbols[id];
                if let (SymbolName::Entity(Entity::Function(function, _)), Definition::Body(_)) =
                    (&symbol.name, &symbol.definition)
                {
                    self.program.symbols[id].prefix = self.own_prefix(*function);
                }
            }
        }
        if !self.program.reports.is_empty() {
            self.lay_out_reports()?;
        }
        Ok(())
    }

    fn own_prefix(&mut self, function: FunctionId) -> Option<u64> {
        let function = &self.model[function];
        // A function may be expected at the very start of a section that it names.
        let has_one = function.section().is_none()
            && function.kind().class().is_none()
            && !function.unchecked().has(Checks::FUNCTION);
        (has_one.then_some(function.ty())).and_then(|ty| self.function_prefix(ty))
    }

    fn lay_out_reports(&mut self) -> Result<()> {
        let mut left = Vec::new();
        for symbol in self.program.symbols.values() {
            if let Definition::Body(body) = &symbol.definition {
                let insts = body.blocks.values().flat_map(|block| &block.insts);
                left.extend(insts.filter_map(|&inst| match body.op(inst) {
                    Op::Check(_, report, _) => self.program.reports[report].handler.map(|_| report),
                    _ => None,
                }));
            }
        }
        if left.is_empty() {
            return Ok(());
        }
        let [records, texts] = ["ubsan.records", "ubsan.texts"]
            .map(|name| self.internal_symbol(SymbolName::Label(name), SymbolKind::Object));
        let mut layout = Layout::default();
        for id in left {
            if self.program.reports[id].record.is_none() {
                self.program.reports[id].record = Some((records, layout.records.len() as u32));
                for &field in &self.program.reports[id].fields {
                    self.lay_out(field, texts, &mut layout);
                }
                pad(&mut layout.records, 8);
            }
        }
        self.define_table(texts, layout.texts, Vec::new(), Mutability::ReadOnly)?;
        self.define_table(
            records,
            layout.records,
            layout.relocations,
            Mutability::Writable,
        )
    }

    pub(crate) fn define_table(
        &mut self,
        symbol: SymbolId,
        bytes: Vec<u8>,
        relocations: Vec<Relocation>,
        mutability: Mutability,
    ) -> Result<()> {
        self.program.symbols[symbol].align = Align::EIGHT;
        let data = Data {
            size: Bytes::new(bytes.len() as u64),
            bytes,
            relocations,
            mutability,
        };
        self.define(symbol, Definition::Data(Box::new(data)))
    }

    fn lay_out(&self, field: ReportField, texts: SymbolId, layout: &mut Layout) {
        match field {
            ReportField::Location(None) => layout.records.extend([0; 16]),
            ReportField::Location(Some(location)) => {
                let start = *layout.files.entry(location.file()).or_insert_with(|| {
                    let start = layout.texts.len();
                    layout.texts.extend(self.reported_path(location.file()));
                    start
                });
                layout.refer(texts, start);
                layout.records.extend(location.line().to_le_bytes());
                layout.records.extend(location.column().to_le_bytes());
            }
            ReportField::Type(number) => {
                let start = *layout
                    .types
                    .entry(number)
                    .or_insert_with(|| self.describe_for_runtime(number, &mut layout.texts));
                layout.refer(texts, start);
            }
            ReportField::Address(symbol) => layout.refer(symbol, 0),
            ReportField::Byte(byte) => layout.records.push(byte),
            ReportField::Int(int) => {
                pad(&mut layout.records, 4);
                layout.records.extend(int.to_le_bytes());
            }
        }
    }

    /// Appends a type's descriptor, and says where it starts.
    fn describe_for_runtime(&self, number: u32, texts: &mut Vec<u8>) -> usize {
        let descriptor = self.reported_types.descriptors[number as usize];
        pad(texts, 2);
        let start = texts.len();
        texts.extend(descriptor.kind.to_le_bytes());
        texts.extend(descriptor.shape.to_le_bytes());
        match descriptor.spelling {
            Spelling::Model(ty) => {
                texts.extend(format!("'{}'", self.model.describe_type(ty)).bytes())
            }
            Spelling::Given(name) => {
                let name = self.reported_types.names.get(name.0 as usize);
                texts.extend(name.map_or("?", |it| it).bytes());
            }
        }
        texts.push(0);
        texts.extend(descriptor.width.into_iter().flat_map(u32::to_le_bytes));
        start
    }
}

impl Layout {
    fn refer(&mut self, target: SymbolId, offset: usize) {
        self.relocations.push(Relocation {
            position: Bytes::new(self.records.len() as u64),
            kind: ReferenceKind::Absolute,
            target,
            addend: Offset::new(offset as i64),
        });
        self.records.extend([0; 8]);
    }
}

fn pad(bytes: &mut Vec<u8>, align: usize) {
    bytes.resize(bytes.len().next_multiple_of(align), 0);
}

/// A path without so many of its first components, of which the root is one, or with only so many of its
/// last. The file's own name always stays.
fn strip(path: &str, components: i32) -> &str {
    let starts: Vec<usize> = path.match_indices('/').map(|it| it.0 + 1).collect();
    let dropped = match components {
        0.. => starts.len().min(components as usize),
        _ => (starts.len() + 1).saturating_sub(components.unsigned_abs() as usize),
    };
    dropped
        .checked_sub(1)
        .map_or(path, |last| &path[starts[last]..])
}

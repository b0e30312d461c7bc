//! AddressSanitizer's red zones after variables and literals, and the code that registers them.
//!
//! ```text
//! first of all       __asan_init(); __asan_register_globals(table, count)
//! initialisers       __asan_before_dynamic_init(unit); ...; __asan_after_dynamic_init()
//! last of all        __asan_unregister_globals(table, count)
//! ```
//!
//! A variable that several objects may define gets no red zone, since the copy that the linker keeps
//! may have none. Nor does one in a named section, which the program may read as an array.

use cxxlift_abi::{Align, Bytes, Checks, Linkage, Model, Offset};
use cxxlift_ir::{
    Body, Data, Definition, Exit, Hook, Moment, Mutability, Op, Program, Relocation, Scalar,
    Symbol, SymbolId, SymbolKind, SymbolName,
};
use cxxlift_itanium::{Entity, ReferenceKind, mangle};
use rustc_hash::FxHashMap;

use super::runtime::Runtime;
use super::splicer::Splicer;

/// The runtime needs a variable's address, and its size with its red zone, to be multiples of this.
const UNIT: u64 = 32;
const LARGEST_RED_ZONE: u64 = 1 << 18;
/// Before the initialisers of the program, and after its finalisers.
const PRIORITY: u16 = 1;

/// A word of data or an argument.
#[derive(Clone, Copy)]
pub(super) enum Word {
    Number(u64),
    Address(SymbolId),
}

pub(super) fn register(program: &mut Program, model: &Model, runtime: &Runtime, source_name: &str) {
    // The runtime tells units apart by the address of their name.
    let unit = anonymous(program);
    define_text(program, unit, source_name);
    let mut table = Table {
        model,
        unit,
        words: Vec::new(),
        count: 0,
        texts: FxHashMap::default(),
    };
    for id in program.symbols.keys() {
        if has_room_for_red_zone(&program.symbols[id]) {
            table.add(program, id);
        }
    }
    let (all, count) = (
        Word::Address(define_words(program, &table.words)),
        Word::Number(table.count),
    );
    let mut start: Vec<(&str, &[Word])> = vec![
        ("__asan_init", &[]),
        ("__asan_version_mismatch_check_v8", &[]),
    ];
    let arguments = [all, count];
    if table.count > 0 {
        start.push(("__asan_register_globals", &arguments));
        let function = define_calls(
            program,
            runtime,
            "asan.module_dtor",
            &[("__asan_unregister_globals", &arguments)],
        );
        program.hooks.push(Hook {
            function,
            moment: Moment::Exit,
            priority: Some(PRIORITY),
        });
    }
    let function = define_calls(program, runtime, "asan.module_ctor", &start);
    program.hooks.push(Hook {
        function,
        moment: Moment::Start,
        priority: Some(PRIORITY),
    });
    surround_initialisers(program, runtime, unit);
}

/// Lets the runtime poison other units' variables while this unit's are initialised.
fn surround_initialisers(program: &mut Program, runtime: &Runtime, unit: SymbolId) {
    let is_initialiser = |hook: &Hook| {
        hook.priority.is_none() && program.symbols[hook.function].traits.is_initialiser
    };
    let hooks = &program.hooks;
    let Some((first, last)) =
        (hooks.iter().position(is_initialiser)).zip(hooks.iter().rposition(is_initialiser))
    else {
        return;
    };
    for (position, label, call) in [
        (
            last + 1,
            "asan.after_initialisers",
            ("__asan_after_dynamic_init", &[][..]),
        ),
        (
            first,
            "asan.before_initialisers",
            ("__asan_before_dynamic_init", &[Word::Address(unit)][..]),
        ),
    ] {
        let function = define_calls(program, runtime, label, &[call]);
        (program.hooks).insert(
            position,
            Hook {
                function,
                moment: Moment::Start,
                priority: None,
            },
        );
    }
}

fn has_room_for_red_zone(symbol: &Symbol) -> bool {
    matches!(symbol.definition, Definition::Data(_))
        && symbol.traits.is_variable
        && !symbol.traits.unchecked.has(Checks::ADDRESS)
        && symbol.kind == SymbolKind::Object
        && matches!(symbol.linkage, Linkage::External | Linkage::Internal)
        && symbol.section.is_none()
        && symbol.group.is_none()
        && !symbol.is_common
}

/// The runtime's `__asan_global` for each variable.
struct Table<'a> {
    model: &'a Model,
    unit: SymbolId,
    words: Vec<Word>,
    count: u64,
    texts: FxHashMap<String, SymbolId>,
}

impl Table<'_> {
    fn add(&mut self, program: &mut Program, id: SymbolId) {
        let symbol = &mut program.symbols[id];
        let Definition::Data(data) = &mut symbol.definition else {
            return;
        };
        let size = data.size.get();
        let zone = if size <= UNIT / 2 {
            UNIT - size
        } else {
            (size / 4).clamp(UNIT, LARGEST_RED_ZONE)
        };
        let total = (size + zone).next_multiple_of(UNIT);
        let is_text = data.mutability == Mutability::String;
        if is_text {
            data.mutability = Mutability::ReadOnly;
        }
        data.size = Bytes::new(total);
        symbol.align = symbol.align.max(Align::new(UNIT).unwrap_or_default());
        let (traits, location, visibility) = (symbol.traits, symbol.location, symbol.visibility);
        let is_ordered =
            traits.is_initialised_by_code && !traits.unchecked.has(Checks::INITIALISATION_ORDER);
        let (name, shared_name) = match symbol.name {
            SymbolName::Entity(ref entity @ Entity::Variable(variable)) => (
                self.model.describe_name(self.model[variable].name()),
                (symbol.linkage == Linkage::External).then(|| mangle(self.model, entity).ok()),
            ),
            _ => (
                (if is_text {
                    "<string literal>"
                } else {
                    "<unnamed object>"
                })
                .to_owned(),
                None,
            ),
        };

        // Another library's variable may take the place of ours, and have no red zone. So the table
        // has our own under a local name, and a byte under a global one tells of two definitions.
        let (mut start, mut indicator) = (id, Word::Number(u64::MAX));
        if let Some(shared_name) = shared_name.flatten() {
            start = anonymous(program);
            program.symbols[start].definition = Definition::Alias(id);
            let name = SymbolName::Parsed(format!("__odr_asan_gen_{shared_name}").into());
            let mut byte = Symbol::new(name, SymbolKind::Object);
            (byte.visibility, byte.definition) = (
                visibility,
                data_of(vec![0], Vec::new(), Mutability::Writable),
            );
            indicator = Word::Address(program.symbols.push(byte));
        }
        let place = location.map_or(Word::Number(0), |at| {
            let file = self.text(program, &self.model[at.file()]);
            let position = u64::from(at.column()) << 32 | u64::from(at.line());
            Word::Address(define_words(program, &[file, Word::Number(position)]))
        });
        let name = self.text(program, &name);
        self.words.extend([
            Word::Address(start),
            Word::Number(size),
            Word::Number(total),
            name,
            Word::Address(self.unit),
            Word::Number(is_ordered.into()),
            place,
            indicator,
        ]);
        self.count += 1;
    }

    fn text(&mut self, program: &mut Program, text: &str) -> Word {
        Word::Address(*self.texts.entry(text.to_owned()).or_insert_with(|| {
            let symbol = anonymous(program);
            define_text(program, symbol, text);
            symbol
        }))
    }
}

/// An internal symbol without a name, and as yet without a definition.
pub(super) fn anonymous(program: &mut Program) -> SymbolId {
    let mut symbol = Symbol::new(SymbolName::Anonymous, SymbolKind::Object);
    symbol.linkage = Linkage::Internal;
    program.symbols.push(symbol)
}

pub(super) fn define_text(program: &mut Program, symbol: SymbolId, text: &str) {
    let bytes = text.bytes().chain([0]).collect();
    program.symbols[symbol].definition = data_of(bytes, Vec::new(), Mutability::ReadOnly);
}

fn define_words(program: &mut Program, words: &[Word]) -> SymbolId {
    let (mut bytes, mut relocations) = (Vec::new(), Vec::new());
    for &word in words {
        let position = Bytes::new(bytes.len() as u64);
        bytes.extend(match word {
            Word::Number(number) => number.to_le_bytes(),
            Word::Address(target) => {
                let (kind, addend) = (ReferenceKind::Absolute, Offset::new(0));
                relocations.push(Relocation {
                    position,
                    kind,
                    target,
                    addend,
                });
                [0; 8]
            }
        });
    }
    let id = anonymous(program);
    if !words.is_empty() {
        let symbol = &mut program.symbols[id];
        (symbol.align, symbol.definition) = (
            Align::EIGHT,
            data_of(bytes, relocations, Mutability::ReadOnly),
        );
    }
    id
}

fn data_of(bytes: Vec<u8>, relocations: Vec<Relocation>, mutability: Mutability) -> Definition {
    let size = Bytes::new(bytes.len() as u64);
    Definition::Data(Box::new(Data {
        size,
        bytes,
        relocations,
        mutability,
    }))
}

/// Defines an internal function that makes these calls of the runtime.
pub(super) fn define_calls(
    program: &mut Program,
    runtime: &Runtime,
    label: &'static str,
    calls: &[(&str, &[Word])],
) -> SymbolId {
    let mut body = Body::new(runtime.procedure(0));
    let mut code = Splicer::new(&mut body, runtime);
    for &(name, words) in calls {
        let ops = words.iter().map(|&word| match word {
            Word::Number(number) => Op::Const(number),
            Word::Address(symbol) => Op::Symbol(symbol, 0),
        });
        let arguments: Vec<_> = ops.map(|op| code.body.add_value(op, Scalar::I64)).collect();
        code.call(name, &arguments);
    }
    code.end(Exit::Return(Default::default()), []);
    let mut symbol = Symbol::new(SymbolName::Label(label), SymbolKind::Function);
    (symbol.linkage, symbol.definition) = (Linkage::Internal, Definition::Body(Box::new(body)));
    program.symbols.push(symbol)
}

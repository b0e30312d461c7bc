//! Recognises functions of the C library by their reserved names, and says what they do.

use cxxlift_abi::{FunctionId, Model, Scope, TypeId, Unqualified};
use cxxlift_ir::{Call, Definition, Symbol, SymbolName};
use cxxlift_itanium::Entity;

use crate::editor::Editor;

/// A library function that the optimiser understands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Routine {
    Copy,
    Move,
    Fill,
    Length,
    /// A function that allocates as many bytes as the product of its arguments.
    Allocate,
    /// The global `operator new` or `operator new[]` that takes only a size, and so gives no null.
    New,
    /// `memcmp`.
    Compare,
    /// `free`, or a global `operator delete` or `operator delete[]` that takes at most a size too.
    Free,
    /// Another function that only reads memory, such as `memchr`.
    Search,
    /// A function that computes with floating-point numbers, and changes nothing but `errno`. The name
    /// is that of its form for `double`. The helpers of libgcc for complex numbers have none.
    Mathematical(Option<&'static str>),
}

/// The mathematical functions for `double`. Each also has a form for `float` and one for `long double`.
const MATHEMATICAL: &str = "acos asin atan atan2 cbrt ceil cos cosh erf exp exp2 expm1 floor fmax \
    fmin fmod hypot log log10 log1p log2 pow rint round sin sinh sqrt tan tanh trunc";

impl Routine {
    pub fn of(symbol: &Symbol, model: &Model) -> Option<Self> {
        let name = match (&symbol.name, &symbol.definition) {
            (SymbolName::Entity(Entity::RuntimeFunction(name)), Definition::None) => *name,
            (SymbolName::Parsed(name), Definition::None) => name,
            (SymbolName::Entity(Entity::Function(id, _)), Definition::None) => {
                match model[*id].symbol() {
                    cxxlift_abi::Symbol::Plain(name) => name,
                    _ => return heap_operator(model, *id),
                }
            }
            _ => return None,
        };
        Some(match name {
            "memcpy" => Self::Copy,
            "memmove" => Self::Move,
            "memset" => Self::Fill,
            "malloc" | "calloc" => Self::Allocate,
            "_Znwm" | "_Znam" => Self::New,
            "free" | "_ZdlPv" | "_ZdlPvm" | "_ZdaPv" | "_ZdaPvm" => Self::Free,
            "strlen" => Self::Length,
            "memcmp" => Self::Compare,
            "memchr" | "strcmp" | "strncmp" | "strchr" => Self::Search,
            "__mulsc3" | "__muldc3" | "__divsc3" | "__divdc3" => Self::Mathematical(None),
            _ => {
                let is_form = |stem: &&str| matches!(name.strip_prefix(stem), Some("" | "f" | "l"));
                Self::Mathematical(Some(MATHEMATICAL.split(' ').find(is_form)?))
            }
        })
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::Length | Self::Compare | Self::Search)
    }
}

fn heap_operator(model: &Model, function: FunctionId) -> Option<Routine> {
    let (name, signature) = (model[function].name(), model.signature_of(function));
    match (name.unqualified(), signature.parameters()) {
        _ if name.scope() != Scope::Global || signature.is_variadic() => None,
        (Unqualified::Operator("new" | "new[]"), [_]) => Some(Routine::New),
        (Unqualified::Operator("delete" | "delete[]"), [_] | [_, TypeId::UNSIGNED_LONG]) => {
            Some(Routine::Free)
        }
        _ => None,
    }
}

impl Editor<'_> {
    /// Whether a call changes nothing but `errno`, and reads no memory. A program may well have a
    /// `log` of its own, but not one from numbers to numbers.
    pub fn is_mathematical(&self, call: &Call) -> bool {
        let routine = self.info.routine(self.body, call);
        let mut values = call.arguments.iter().chain(&call.results);
        matches!(routine, Some(Routine::Mathematical(_)))
            && !call.results.is_empty()
            && values.all(|&value| self.ty(value).is_float())
    }
}

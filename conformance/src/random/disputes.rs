//! The features on which g++ and Clang are known to disagree.
//!
//! A generator marks each use of one. A difference between the two dialects is known if it needs
//! such a use. Between compilers of one dialect these excuse nothing.

use crate::{Compiler, Family};

/// A feature, and why a difference that needs it is no news.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dispute {
    /// The two dialects have different rules for it.
    Dialects(&'static str),
    /// Clang contradicts the standard, whatever it is compared with.
    ClangIsWrong(&'static str),
    /// Clang's optimiser assumes that the other half follows Clang's dialect.
    OptimisingClang(&'static str),
}

use Dispute::{ClangIsWrong, Dialects, OptimisingClang};

pub const NO_UNIQUE_ADDRESS: Dispute =
    Dialects("g++ and Clang lay out classes with [[no_unique_address]] members differently.");
pub const SPECIAL_MEMBERS: Dispute = Dialects(
    "g++ and Clang differ on whether a class with a defaulted or deleted special member is a POD, \
     whose tail padding is never reused.",
);
pub const PACKING: Dispute =
    Dialects("g++ and Clang apply packing to different members and bases.");
pub const BIT_FIELDS: Dispute =
    Dialects("g++ and Clang place oversized and aligned bit-fields differently.");
pub const OVER_ALIGNED: Dispute =
    Dialects("g++ and Clang differ on over-aligned empty and nearly-empty classes.");
pub const ZERO_LENGTH: Dispute =
    Dialects("g++ and Clang differ on classes with arrays of no elements.");
pub const EMPTY_VIRTUAL_BASES: Dispute =
    Dialects("g++ and Clang place an empty class differently where it meets virtual bases.");
pub const REF_QUALIFIERS: Dispute = Dialects(
    "In a virtual base, Clang gives one vcall offset to functions that differ only in & and &&, \
     and g++ one to each.",
);
pub const COVARIANT_THUNKS: Dispute =
    Dialects("g++ and Clang name a covariant thunk through a virtual base differently.");
pub const AMBIGUOUS_COVARIANCE: Dispute = ClangIsWrong(
    "Where a covariant result's class is an ambiguous base, Clang's thunk returns the first \
     subobject of that class.",
);
pub const CAST_HINT: Dispute = ClangIsWrong(
    "Clang's hint for dynamic_cast is wrong when a virtual base is first reached privately.",
);
pub const CONSTRUCTION_TABLES: Dispute = OptimisingClang(
    "An optimising Clang drops VTTs and folds loads from them, which is only safe with its own \
     construction vtables.",
);
pub const EMPTY_ARGUMENTS: Dispute =
    Dialects("g++ and Clang pass large empty classes differently.");
pub const NULLPTR_MEMBERS: Dispute =
    Dialects("Clang passes a class with a nullptr_t member in memory, and g++ in registers.");
pub const UNNAMED_BIT_FIELDS: Dispute =
    Dialects("Clang ignores unnamed bit-fields when it classifies an argument, and g++ does not.");
pub const NARROW_ENUMS: Dispute =
    Dialects("Clang assumes that the caller has extended a narrow scoped enum, and g++ does not.");
pub const TRIVIAL_ABI: Dispute = Dialects("g++ ignores the trivial_abi attribute.");

/// The disputes over names, by the keys that `names/forms.txt` uses.
#[rustfmt::skip]
const NAMES: &[(&str, &str)] = &[
    ("aliases", "g++ and Clang differ on when an alias template is replaced by its type."),
    ("arguments", "g++ and Clang spell subobjects, unions, arrays and templates in template arguments differently."),
    ("calls", "g++ and Clang spell a name that lookup has already found differently."),
    ("casts", "Clang leaves the reference out of the type of a named cast, and g++ keeps it."),
    ("constraints", "Clang's names show constraints, and those of g++ before 14 do not."),
    ("dependence", "g++ and Clang differ on which expressions are replaced by their type or value."),
    ("designators", "Clang's names show designated initialisers, and those of g++ before 14 do not."),
    ("destructors", "g++ and Clang spell the name of a destructor differently."),
    ("entities", "g++ and Clang spell a variable or call that depends on nothing differently."),
    ("extensions", "g++ and Clang spell GNU's operators differently."),
    ("folding", "g++ folds some constant parts of a dependent expression, and Clang does not."),
    ("global", "g++ and Clang differ on the leading :: of new and delete."),
    ("increments", "g++ marks a prefix ++ or -- with an underscore, and Clang does not."),
    ("lambdas", "g++ and Clang number lambdas, and spell their parameters, differently."),
    ("levels", "g++ and Clang differ on the level and the qualifiers of a function parameter."),
    ("literals", "g++ and Clang spell strings, negative characters and long double literals differently."),
    ("nested", "g++ and Clang count different prefixes of a dependent type as substitutions."),
    ("new", "g++ and Clang spell array and braced new-expressions differently."),
    ("null", "g++ and Clang spell null pointers differently."),
    ("parameters", "Clang's names show the declarations of some template parameters, and g++'s do not."),
    ("qualified", "g++ spells the scope of a dependent name as a type, and Clang as a list of qualifiers."),
    ("tags", "g++ and Clang put ABI tags on different parts of a name."),
    ("unimplemented", "g++ and Clang differ on typeid and noexcept in a signature."),
];

impl Dispute {
    pub fn over_names(key: &str) -> Self {
        let entry = NAMES.iter().find(|entry| entry.0 == key);
        Dialects(entry.expect("forms.txt uses only the keys in NAMES").1)
    }

    /// Whether it can explain a difference between these compilers.
    pub fn divides(self, [a, b]: [&Compiler; 2]) -> bool {
        let clangs = [a, b].map(|compiler| compiler.family() == Family::Clang);
        match self {
            Dialects(_) => a.is_at_odds_with(b),
            ClangIsWrong(_) => clangs[0] != clangs[1],
            OptimisingClang(_) => a.is_at_odds_with(b) && clangs.contains(&true),
        }
    }

    /// The reasons of those of `disputes` that divide these compilers, if any does.
    pub fn explain(disputes: Vec<Self>, compilers: [&Compiler; 2]) -> Option<String> {
        let mut reasons = Vec::new();
        for dispute in disputes.into_iter().filter(|it| it.divides(compilers)) {
            let (Dialects(reason) | ClangIsWrong(reason) | OptimisingClang(reason)) = dispute;
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        (!reasons.is_empty()).then(|| reasons.join(" "))
    }
}

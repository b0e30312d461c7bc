//! Expansions of a class's pack together with a pack of its member template.
//!
//! Instantiating the class cannot expand one, as in `pair<Ts, Us>...`. Clang substitutes what it can
//! in the pattern, while g++ puts the pattern aside as it is. The name of such a member has its
//! type in both forms, whose expansions come in the same order.

use cxxlift_abi::{
    Dependent, Expression, ExpressionId, Mention, Model, Name, TemplateArgument, Type, TypeId,
};
use rustc_hash::FxHashMap;

use super::Mangler;
use crate::deeper;
use crate::dialect::names::CLASS_PACKS_UNSUBSTITUTED;

/// For each such expansion in the name, the one that the class template wrote.
pub(super) type Originals = FxHashMap<Mention, Mention>;

impl Mangler<'_> {
    pub(super) fn note_originals(&mut self, function: &Name) {
        let Some((written, original)) = function.written_type().zip(function.unsubstituted_type())
        else {
            return;
        };
        let [written, original] = [written, original].map(|ty| {
            let mut search = Search {
                model: self.model,
                packs: FxHashMap::default(),
                found: Vec::new(),
            };
            search.packs_in(Mention::Type(ty));
            search.found
        });
        if written.len() == original.len() {
            self.originals.extend(written.into_iter().zip(original));
        }
    }

    pub(super) fn original_type(&self, ty: TypeId) -> TypeId {
        match self.original(Mention::Type(ty)) {
            Some(Mention::Type(original)) => original,
            _ => ty,
        }
    }

    pub(super) fn original_expression(&self, expression: ExpressionId) -> ExpressionId {
        match self.original(Mention::Expression(expression)) {
            Some(Mention::Expression(original)) => original,
            _ => expression,
        }
    }

    fn original(&self, part: Mention) -> Option<Mention> {
        let applies = !self.originals.is_empty() && self.follows(CLASS_PACKS_UNSUBSTITUTED);
        applies.then(|| self.originals.get(&part).copied())?
    }
}

/// The kinds of template parameter that a part of a name mentions.
#[derive(Clone, Copy, Default)]
struct Parameters {
    /// A pack of the class that has been substituted, and not expanded.
    class_pack: bool,
    /// A pack at depth 0, or any value there.
    outer: bool,
    /// The same at a greater depth.
    inner: bool,
}

struct Search<'m> {
    model: &'m Model,
    packs: FxHashMap<Mention, Parameters>,
    found: Vec<Mention>,
}

impl Search<'_> {
    /// The unexpanded packs in a part. It notes the expansions that mix two templates' packs.
    fn packs_in(&mut self, part: Mention) -> Parameters {
        if let Some(&known) = self.packs.get(&part) {
            return known;
        }
        let (model, mut packs) = (self.model, Parameters::default());
        let mut visit = |inner: Mention| {
            let more = deeper(|| self.packs_in(inner));
            packs.class_pack |= more.class_pack;
            packs.outer |= more.outer;
            packs.inner |= more.inner;
        };
        let is_expansion = match part {
            Mention::Type(ty) if let Type::Dependent(Dependent::Either { gcc, .. }) = model[ty] => {
                visit(Mention::Type(gcc));
                false
            }
            Mention::Type(ty) => {
                model[ty].for_each_mention(&mut visit);
                match model[ty] {
                    Type::Dependent(Dependent::ClassPack(_)) => packs.class_pack = true,
                    Type::Dependent(Dependent::ParameterPack(_)) => packs.outer = true,
                    Type::Dependent(Dependent::InnerParameter { is_pack, .. }) => {
                        packs.inner = is_pack
                    }
                    _ => {}
                }
                matches!(model[ty], Type::Dependent(Dependent::Expansion(_)))
            }
            Mention::Expression(id) => {
                model[id].for_each_mention(&mut visit);
                match model[id] {
                    Expression::ClassPack(_) => packs.class_pack = true,
                    Expression::Value(TemplateArgument::Parameter(_)) => packs.outer = true,
                    Expression::InnerTemplateParameter(..) => packs.inner = true,
                    _ => {}
                }
                matches!(model[id], Expression::Expansion(_) | Expression::Fold(..))
            }
            _ => false,
        };
        if is_expansion {
            self.found
                .extend((packs.class_pack || (packs.outer && packs.inner)).then_some(part));
            packs = Parameters::default();
        }
        self.packs.insert(part, packs);
        packs
    }
}

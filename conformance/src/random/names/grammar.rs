//! Grows the declaration of a template from the forms in `forms.txt`, and cuts it down again.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;

use crate::random::disputes::Dispute;

/// The sort of a whole declaration.
const DECLARATION: char = 'f';
/// The index of the plainest declaration with a hole that takes each sort.
const PLAIN_DECLARATIONS: [(&str, usize); 5] =
    [("evp", 0), ("in", 1), ("tu", 2), ("b", 3), ("c", 4)];

/// Each template parameter: the words that need it, its declaration, and its argument.
const TEMPLATE_PARAMETERS: [(&[&str], &str, &str); 7] = [
    (&["V"], "class V", "char"),
    (&["N"], "int N", "2"),
    (&["B"], "bool B", "true"),
    (&["A"], "auto A", "3u"),
    (&["TT"], "template <class> class TT", "One"),
    (&["Ts", "xs"], "class... Ts", "U, U"),
    (&["Ns"], "int... Ns", ""),
];
/// The same for each parameter of the function.
const PARAMETERS: [(&[&str], &str, &str); 4] = [
    (&["x"], "T x", "object"),
    (&["p"], "T* p", "&object"),
    (&["Ns"], "Seq<Ns...>", "Seq<1, 2>()"),
    (&["xs"], "Ts... xs", "object, object"),
];

static FORMS: LazyLock<BTreeMap<char, Vec<Form>>> = LazyLock::new(|| {
    let (mut forms, mut sort) = (BTreeMap::<_, Vec<_>>::new(), DECLARATION);
    for line in include_str!("forms.txt").lines() {
        match line.as_bytes() {
            [] | [b'#', ..] => {}
            [b'[', letter, b']', ..] => sort = char::from(*letter),
            _ => forms.entry(sort).or_default().push(Form::parse(sort, line)),
        }
    }
    forms
});

struct Form {
    sort: char,
    text: &'static str,
    needs: Scope,
    disputes: Vec<Dispute>,
}

/// What a form needs, or what a hole offers.
#[derive(Clone, Copy)]
pub struct Scope {
    parameters: bool,
    this: bool,
    /// Whether the declaration has a function parameter that a pack of constants is deduced from.
    deduction: bool,
    cxx20: bool,
    disputes: bool,
}

impl Scope {
    /// What a whole declaration is offered.
    pub fn new(standard: u32, rng: &mut Rng) -> Self {
        Self {
            parameters: true,
            this: true,
            deduction: true,
            cxx20: standard >= 20,
            // Some stay clear of disputes, so that they test g++ against Clang with no excuse.
            disputes: rng.u32(..4) > 0,
        }
    }

    fn allows(self, needs: Self) -> bool {
        let flags = |it: Self| [it.parameters, it.this, it.deduction, it.cxx20, it.disputes];
        (flags(self).into_iter().zip(flags(needs))).all(|(offered, needed)| offered || !needed)
    }
}

/// Whether `text` has one of `words` as an identifier.
fn mentions(text: &str, words: &[&str]) -> bool {
    let mut all = text.split(|c: char| !c.is_alphanumeric() && !"_$%'".contains(c));
    all.any(|word| words.contains(&word))
}

impl Form {
    fn parse(sort: char, line: &'static str) -> Self {
        let (text, marks) = line.split_once(" // ").unwrap_or((line, ""));
        let keys = marks.split_whitespace().filter(|&mark| mark != "c++20");
        let mut disputes: Vec<_> = keys.map(Dispute::over_names).collect();
        if mentions(text, &["A"]) {
            disputes.push(Dispute::over_names("parameters"));
        }
        let needs = Scope {
            parameters: mentions(text, &["x", "p", "xs"]),
            this: mentions(text, &["this", "own"]),
            deduction: mentions(text, &["Ns"]),
            cxx20: marks.contains("c++20"),
            disputes: !disputes.is_empty(),
        };
        Self {
            sort,
            text,
            needs,
            disputes,
        }
    }

    /// The letter of each hole.
    fn holes(&self) -> impl Iterator<Item = char> {
        (self.text.split('$').skip(1)).filter_map(|piece| piece.chars().next())
    }
}

/// A form, with a tree in each of its holes.
#[derive(Clone)]
pub struct Tree {
    form: &'static Form,
    children: Vec<Tree>,
}

impl Tree {
    pub fn declaration(rng: &mut Rng, scope: Scope) -> Self {
        let depth = rng.u32(2..=4);
        Self::grow(rng, DECLARATION, scope, depth)
    }

    fn grow(rng: &mut Rng, sort: char, mut scope: Scope, depth: u32) -> Self {
        let allowed = FORMS[&sort].iter().filter(|form| scope.allows(form.needs));
        let mut choices: Vec<_> = allowed.collect();
        let is_leaf = |form: &&Form| form.holes().next().is_none();
        if depth == 0 && choices.iter().any(is_leaf) {
            choices.retain(is_leaf);
        } else if depth == 0 {
            choices.truncate(1);
        }
        let form = choices[rng.usize(..choices.len())];
        if sort == DECLARATION {
            scope.this = form.needs.this;
            // A class template deduces nothing from the parameters of its members.
            scope.deduction = !form.text.contains("<%H> struct");
        }
        let grow = |hole: char| {
            let (mut scope, depth) = (scope, depth.saturating_sub(rng.u32(1..=2)));
            scope.parameters &= hole.is_lowercase();
            scope.this &= hole.is_lowercase();
            Self::grow(rng, hole.to_ascii_lowercase(), scope, depth)
        };
        Self {
            form,
            children: form.holes().map(grow).collect(),
        }
    }

    /// The first form of a sort, all the way down.
    fn simplest(sort: char) -> Self {
        let form = &FORMS[&sort.to_ascii_lowercase()][0];
        Self {
            form,
            children: form.holes().map(Self::simplest).collect(),
        }
    }

    fn fill(&self) -> String {
        let mut pieces = self.form.text.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (piece, child) in pieces.zip(&self.children) {
            text += &child.fill();
            text += &piece[1..];
        }
        text
    }

    /// The declaration of a template called `name`, and a statement that instantiates it.
    pub fn render(&self, name: &str) -> [String; 2] {
        let text = self.fill();
        let lists = |table: &[(&[&str], &'static str, &'static str)]| {
            let used = table.iter().filter(|entry| mentions(&text, entry.0));
            let (declared, passed): (Vec<_>, Vec<_>) = used.map(|it| (it.1, it.2)).unzip();
            [declared.join(", "), passed.join(", ")]
        };
        let ([head, arguments], [parameters, values]) =
            (lists(&TEMPLATE_PARAMETERS), lists(&PARAMETERS));
        let (declaration, usage) = text.split_once(" => ").unwrap_or((&text, "@<%A>(%V)"));
        let replacements = [
            ("%H", &*format!("class T, {head}")),
            ("%A", &format!("U, {arguments}")),
            ("%P", &parameters),
            ("%V", &values),
            ("@", name),
            // Any of those lists may be empty.
            (", ,", ","),
            (", >", ">"),
            (", )", ")"),
            ("(, ", "("),
        ];
        let replace = |text: String, (from, to): &(&str, &str)| text.replace(from, to);
        [declaration, usage].map(|text| replacements.iter().fold(text.to_owned(), replace))
    }

    fn nodes(&self) -> Vec<&Self> {
        let below = self.children.iter().flat_map(Self::nodes);
        [self].into_iter().chain(below).collect()
    }

    pub fn disputes(&self) -> Vec<Dispute> {
        let nodes = self.nodes().into_iter();
        nodes.flat_map(|node| node.form.disputes.clone()).collect()
    }

    /// What shrinking makes smaller: the number of forms that are not the first of their sort, and
    /// then the length.
    pub fn size(&self) -> (usize, usize) {
        let is_special = |node: &&Self| !std::ptr::eq(node.form, &FORMS[&node.form.sort][0]);
        let special = self.nodes().into_iter().skip(1).filter(is_special).count();
        (special, self.fill().len())
    }

    /// Smaller declarations, the smallest first. Some may not be valid.
    pub fn reductions(&self) -> Vec<Self> {
        let mut found = self.with_one_part_simpler();
        for node in self.nodes() {
            let plain = PLAIN_DECLARATIONS
                .iter()
                .find(|it| it.0.contains(node.form.sort));
            found.extend(plain.map(|&(_, index)| Self {
                form: &FORMS[&DECLARATION][index],
                children: vec![node.clone()],
            }));
        }
        found.retain(|smaller| smaller.size() < self.size());
        found.sort_by_cached_key(|smaller| (smaller.size(), smaller.fill()));
        found.dedup_by_key(|smaller| smaller.fill());
        found
    }

    fn with_one_part_simpler(&self) -> Vec<Self> {
        let mut found = Vec::new();
        for (index, child) in self.children.iter().enumerate() {
            let sort = child.form.sort;
            let inner = child
                .nodes()
                .into_iter()
                .skip(1)
                .filter(|it| it.form.sort == sort);
            let simpler = inner.cloned().chain([Self::simplest(sort)]);
            for replacement in simpler.chain(child.with_one_part_simpler()) {
                let mut copy = self.clone();
                copy.children[index] = replacement;
                found.push(copy);
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_hole_has_a_sort() {
        for form in FORMS.values().flatten() {
            let is_known = |hole: char| FORMS.contains_key(&hole.to_ascii_lowercase());
            assert!(form.holes().all(is_known), "{}", form.text);
        }
    }

    #[test]
    fn a_declaration_has_only_the_parameters_that_it_uses() {
        let [declaration, usage] = Tree::simplest(DECLARATION).render("f");
        assert_eq!(
            declaration,
            "template <class T> auto f(T x) -> decltype(x) { throw; }"
        );
        assert_eq!(usage, "f<U>(object)");
    }
}

//! Random nests of scopes, jumps and handlers over objects that trace their lives.
//!
//! Code grows from forms with holes: `$i` is an `int`, `$b` a condition, `$o` an `Item`, `$e` an
//! element of an aggregate, `$n` a fresh number, and `@` a fresh name. Two holes share a form only
//! where C++17 orders them. Left out, because g++ or Clang contradicts the standard on them: temporaries inside an
//! aggregate's initialiser, a variable in a `for` condition, and a destructor that throws past a
//! returned object.

use super::draft::{Draft, File, Part};

const HELPERS: usize = 2;
const FUNCTIONS: usize = 2;
const STATEMENT_DEPTH: u32 = 3;
const EXPRESSION_DEPTH: u32 = 2;

const INTEGERS: &[&str] = &[
    "$o.read()",
    "consume($o)",
    "($b ? $i : $i)",
    "int($b)",
    "Derived($i).read()",
    "One{new Item($i)}.item->read()",
    "[&] { Item local($n); return $i; }()",
];
const CONDITIONS: &[&str] = &[
    "($b && $b)",
    "($b || $b)",
    "!$b",
    "bool($o)",
    "($b ? $b : $b)",
];
const OBJECTS: &[&str] = &[
    "Item($i)",
    "($b ? $o : $o)",
    "($b ? Item($i) : throw $n)",
    "($i, $o)",
    "Couple{$e, 0, $e}.right",
];
const ACTIONS: &[&str] = &[
    "event(\"step\", $i);",
    "total += $i;",
    "(void)$b;",
    "delete new Item($i);",
    "delete[] new Item[choose(4)];",
    "One{new Item($o)};",
];
const THROWS: &[&str] = &["throw $i;", "throw Item($i);", "throw OddError($i);"];

/// Each declaration, with an `Item` inside what it declares.
const DECLARATIONS: &[(&str, &str)] = &[
    ("Item @($n);", "@"),
    ("Item @ = $o;", "@"),
    ("Item&& @ = $b ? Item($i) : Item($i);", "@"),
    ("Item&& @ = Couple{$e, 0, $e}.left;", "@"),
    ("Item @[3] = {$e, $e};", "@[2]"),
    ("Item @[2][2];", "@[0][1]"),
    ("Crate @{{$e, 0, $e}, {$e}};", "@.couple.right"),
    ("Derived @($i);", "@.extra"),
    ("Shared @($i);", "@.extra"),
    ("Delegating @;", "@.extra"),
    ("Many @{new Item[1 + choose(3)]{$e}};", "@.items[0]"),
];

/// The first and last line of each loop.
const LOOPS: &[(&str, &str)] = &[
    ("while (choose(3) && $b) {", "}"),
    ("while (Item @ = $o) {", "}"),
    ("for (Item @($n); choose(3); $i) {", "}"),
    ("for (const Item& @ : {Item($n), Item($n)}) {", "}"),
    ("do {", "} while (choose(2) && $b);"),
];

/// In an order in which none hides a later one.
const HANDLERS: &[&str] = &["const OddError&", "Error", "Item&", "int", "..."];

#[derive(Clone, Copy, PartialEq)]
enum Returns {
    Int,
    Item,
}

/// What a statement can see and where it can go.
#[derive(Clone)]
struct Scope {
    part: Part,
    file: File,
    returns: Returns,
    depth: u32,
    items: Vec<String>,
    exits: Vec<String>,
}

impl Scope {
    fn nested(&self, exits: &[&str]) -> Self {
        let mut inner = Self {
            depth: self.depth - 1,
            ..self.clone()
        };
        inner.exits.extend(exits.iter().map(|&exit| exit.into()));
        inner
    }

    fn return_form(&self) -> &'static str {
        match self.returns {
            Returns::Int => "return $i;",
            Returns::Item => "return Item($i);",
        }
    }
}

struct Writer<'a> {
    draft: &'a mut Draft,
    numbers: std::ops::RangeFrom<u32>,
    /// The functions written so far, as forms that call them.
    helpers: Vec<(Returns, String)>,
}

pub fn generate(draft: &mut Draft) {
    draft.standard = draft.pick(&[17, 20]);
    draft.write(Part::FIXED, File::Prelude, include_str!("cleanups.h"));
    let mut writer = Writer {
        draft,
        numbers: 1..,
        helpers: Vec::new(),
    };
    for number in 0..HELPERS {
        let returns = writer.draft.pick(&[Returns::Int, Returns::Item]);
        let linkage =
            writer
                .draft
                .pick(&["", "inline ", "static ", "[[gnu::always_inline]] inline "]);
        writer.function(linkage, returns, &format!("helper{number}"), 1);
        writer
            .helpers
            .push((returns, format!("helper{number}($i)")));
    }
    let mut calls = Vec::new();
    for name in (0..FUNCTIONS).map(|number| format!("f{number}")) {
        let part = writer.function("", Returns::Int, &name, STATEMENT_DEPTH);
        calls.push((part, format!("explore(\"{name}\", {name});")));
    }
    draft.write_main(&calls);
}

impl Writer<'_> {
    fn function(&mut self, linkage: &str, returns: Returns, name: &str, depth: u32) -> Part {
        let part = match depth {
            STATEMENT_DEPTH => self.draft.probe(&[], format_args!("events of {name} ")),
            _ => self.draft.part(&[]),
        };
        let result = if returns == Returns::Int {
            "int"
        } else {
            "Item"
        };
        let signature = format!("{linkage}{result} {name}(int total)");
        let mut file = File::Header;
        if linkage.is_empty() {
            self.draft.write(part, file, format_args!("{signature};"));
            [file, _] = self.draft.halves();
        }
        let scope = Scope {
            part,
            file,
            returns,
            depth,
            items: vec![],
            exits: vec![],
        };
        self.line(&scope, &format!("{signature} {{"));
        self.statements(scope.clone());
        self.line(&scope, scope.return_form());
        self.line(&scope, "}");
        part
    }

    fn number(&mut self) -> u32 {
        self.numbers.next().unwrap_or_default()
    }

    fn line(&mut self, scope: &Scope, form: &str) {
        let name = format!("v{}", self.number());
        let text = self.fill(&form.replace('@', &name), scope, EXPRESSION_DEPTH);
        self.draft.write(scope.part, scope.file, text);
    }

    fn fill(&mut self, form: &str, scope: &Scope, depth: u32) -> String {
        let mut pieces = form.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &self.expression(hole, scope, depth);
            text += rest;
        }
        text
    }

    fn expression(&mut self, hole: &str, scope: &Scope, depth: u32) -> String {
        let item = scope.items.last().map_or("Item($n)", String::as_str);
        let leaf = depth == 0 || self.draft.percent(35);
        let (forms, callable): (&[&str], _) = match hole {
            "n" => return self.number().to_string(),
            "e" => (
                &["$n", "Item($n)", "(choose(2) ? Item($n) : Item($n))", item],
                None,
            ),
            "i" if leaf => (&["$n", "total", "Item($n).read()"], None),
            "b" if leaf => (&["choose(2)", "bool(Item($n))"], None),
            "o" if leaf => (&["Item($n)", item], None),
            "i" => (INTEGERS, Some(Returns::Int)),
            "o" => (OBJECTS, Some(Returns::Item)),
            _ => (CONDITIONS, None),
        };
        let calls = self
            .helpers
            .iter()
            .filter(|helper| Some(helper.0) == callable);
        let forms: Vec<&str> = forms
            .iter()
            .copied()
            .chain(calls.map(|call| &*call.1))
            .collect();
        let form = self.draft.pick(&forms).to_owned();
        self.fill(&form, scope, depth.saturating_sub(1))
    }

    fn statements(&mut self, mut scope: Scope) {
        let block = scope.part;
        for _ in 0..self.draft.rng.u32(1..=3) {
            scope.part = self.draft.part(&[block]);
            match self.draft.rng.u32(..10) {
                0..3 => self.declaration(&mut scope),
                3..8 if scope.depth > 0 => self.compound(&scope),
                _ => {
                    let assignment = scope.items.last().map(|item| format!("{item} = $o;"));
                    let forms: Vec<_> = ACTIONS
                        .iter()
                        .copied()
                        .chain(assignment.as_deref())
                        .collect();
                    let form = self.draft.pick(&forms);
                    self.line(&scope, form);
                }
            }
            if self.draft.percent(30) {
                scope.part = self.draft.part(&[block]);
                let mut exits = vec![scope.return_form(), self.draft.pick(THROWS)];
                exits.extend(scope.exits.iter().map(String::as_str));
                let exit = self.draft.pick(&exits);
                self.line(&scope, &format!("if (choose(3) == 1) {exit}"));
            }
        }
    }

    fn declaration(&mut self, scope: &mut Scope) {
        let (form, item) = match scope.returns == Returns::Int && self.draft.percent(10) {
            true => ("Touchy @{$n};", "@.inner"),
            false => self.draft.pick(DECLARATIONS),
        };
        let name = format!("v{}", self.number());
        self.line(scope, &form.replace('@', &name));
        scope.items.push(item.replace('@', &name));
    }

    fn block(&mut self, scope: &Scope, first: &str, exits: &[&str], last: &str) {
        self.line(scope, first);
        self.statements(scope.nested(exits));
        self.line(scope, last);
    }

    fn compound(&mut self, scope: &Scope) {
        let label = format!("label{}", self.number());
        match self.draft.rng.u32(..9) {
            0 => {
                let heads = ["if ($b) {", "if (Item @ = $o) {", "if (Item @($n); $b) {"];
                let head = self.draft.pick(&heads);
                self.block(scope, head, &[], "}");
                self.block(scope, "else {", &[], "}");
            }
            1 | 2 => {
                let (first, last) = self.draft.pick(LOOPS);
                self.block(scope, first, &["break;", "continue;"], last);
            }
            3 => {
                self.line(scope, "switch (Item @($n); choose(3)) {");
                for case in self
                    .draft
                    .some(3, ["case 0: {", "case 1: {", "case 2: {", "default: {"])
                {
                    let last = self.draft.pick(&["} break;", "}"]);
                    self.block(scope, case, &["break;"], last);
                }
                self.line(scope, "}");
            }
            4 => self.block(
                scope,
                "{",
                &[&format!("goto {label};")],
                &format!("}} {label}:;"),
            ),
            5 => {
                let again = format!("goto {label};");
                let last = format!("}} if (choose(2)) {again}");
                self.block(scope, &format!("{label}: {{"), &[&again], &last);
            }
            _ => {
                self.block(scope, "try {", &[], "}");
                let mut chosen = self.draft.some(2, 0..HANDLERS.len());
                chosen.sort_unstable();
                for handler in chosen.into_iter().map(|index| HANDLERS[index]) {
                    let first = format!("catch ({handler}) {{\ntrace(\"handler\", $n);");
                    let last = self.draft.pick(&["}", "}", "throw;\n}"]);
                    self.block(scope, &first, &["throw;"], last);
                }
            }
        }
    }
}

//! Random signatures over random records. One half calls, and the other checks what has arrived.

mod records;

use super::disputes;
use super::draft::{Draft, File, JOIN, Part};
use records::{NARROW, Shape, Type};

const RECORDS: usize = 12;
const FUNCTIONS: usize = 14;

/// How a function is reached.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    Direct,
    Pointer,
    Member,
    Thunk,
}

/// One argument of a call, which shrinking may take away.
struct Argument {
    /// It is called `a` and this, and the prelude keeps its value in this slot.
    number: usize,
    of: Type,
    part: Part,
}

/// A function and the one call of it.
struct Call {
    name: String,
    part: Part,
    route: Route,
    result: Type,
    /// What makes the function return something.
    result_part: Part,
    named: Vec<Argument>,
    /// The arguments that go through `...`, if the function has that.
    unnamed: Option<Vec<Argument>>,
    /// The caller's half, and then the callee's.
    halves: [File; 2],
}

pub fn generate(draft: &mut Draft) {
    draft.standard = draft.pick(&[11, 14, 17, 17, 20, 20, 23]);
    draft.write(Part::FIXED, File::Prelude, include_str!("prelude.h"));
    let (mut records, mut steps) = (vec![Type::empty()], Vec::new());
    for number in 0..RECORDS {
        let record = records::invent(draft, format!("R{number}"), &records);
        let (name, subject) = (
            &record.name,
            format!("size and alignment of {}", record.name),
        );
        let step = format!(
            "fact(\"{subject}\"); printf(\" %zu and %zu\", sizeof({name}), alignof({name}));"
        );
        steps.push((draft.probe(&[record.part], &subject), step));
        records.push(record);
    }
    for number in 0..FUNCTIONS {
        let call = Call::invent(draft, format!("f{number}"), &records);
        call.write_declaration(draft);
        call.write_callee(draft);
        call.write_caller(draft);
        steps.push((call.part, format!("call_{}();", call.name)));
    }
    draft.write_main(&steps);
}

impl Call {
    fn invent(draft: &mut Draft, name: String, records: &[Type]) -> Self {
        let part = draft.probe(&[], format_args!(" of {name} "));
        let (reals, aggregates) = (draft.pick(&[10, 50, 90]), draft.pick(&[10, 40, 80]));
        let any_type = |draft: &mut Draft, aggregates| match draft.percent(aggregates) {
            true => draft.pick(records),
            false => Type::any_scalar(draft, reals),
        };
        let part_for = |draft: &mut Draft, of: &Type| {
            let own = draft.part(&[part, of.part]);
            draft.mark(own, (of.name == "Tiny").then_some(disputes::NARROW_ENUMS));
            own
        };
        let result = any_type(draft, 60);
        let result_part = part_for(draft, &result);
        let count = draft.pick(&[0, 1, 2, 3, 5, 7, 9, 12, 16]);
        let ellipsis = (count > 0 && draft.percent(25)).then(|| draft.rng.usize(..count));
        let mut named = Vec::new();
        while named.len() < count {
            let of = any_type(draft, aggregates);
            let is_promoted = NARROW.contains(&&*of.name) || matches!(&*of.name, "float" | "Null");
            let is_unnamed = ellipsis.is_some_and(|first| named.len() >= first);
            // g++'s own `va_start` goes wrong after a large empty class, which leaves nothing of the
            // function to compare. So few functions have one there.
            if ellipsis.is_some() && !is_unnamed && of.is_hollow && draft.percent(90) {
                continue;
            }
            if !(is_unnamed && (is_promoted || of.shape == Shape::Special)) {
                let (number, part) = (named.len() + 1, part_for(draft, &of));
                named.push(Argument { number, of, part });
            }
        }
        Self {
            route: draft.pick(&[Route::Direct, Route::Pointer, Route::Member, Route::Thunk]),
            unnamed: ellipsis.map(|first| named.split_off(first)),
            halves: draft.halves(),
            name,
            part,
            result,
            result_part,
            named,
        }
    }

    fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.named.iter().chain(self.unnamed.iter().flatten())
    }

    /// The statement that starts the line about `what` of this function.
    fn fact(&self, what: &str) -> String {
        let [caller, callee] = self.halves;
        format!(
            "fact(\"{what} of {} when {caller} calls {callee}\");",
            self.name
        )
    }

    fn write_signature(&self, draft: &mut Draft, file: File, [before, name, after]: [&str; 3]) {
        draft.write(self.part, file, format_args!("{before}{JOIN}"));
        draft.write_either(
            self.result_part,
            self.part,
            file,
            [&self.result.name, "void"].map(|it| format!("{it} {JOIN}")),
        );
        draft.write(self.part, file, format_args!("{name}({JOIN}"));
        for Argument { number, of, part } in &self.named {
            draft.write(*part, file, format_args!("{} a{number}, {JOIN}", of.name));
        }
        let rest = if self.unnamed.is_some() {
            "int last, ..."
        } else {
            ""
        };
        draft.write(self.part, file, format_args!("{rest}){after}"));
    }

    fn write_declaration(&self, draft: &mut Draft) {
        let (name, mut bases) = (&self.name, String::new());
        if self.route == Route::Thunk {
            let before = format!("struct Face_{name} {{ virtual ");
            self.write_signature(draft, File::Header, [&before, "call", " = 0; };"]);
            bases = format!(" : Front, Face_{name}");
        }
        if let Route::Member | Route::Thunk = self.route {
            let before = format!("struct Owner_{name}{bases} {{ int mark = 9; ");
            self.write_signature(draft, File::Header, [&before, "call", "; };"]);
        } else {
            self.write_signature(draft, File::Header, ["", name, ";"]);
        }
        draft.write(self.part, File::Header, format_args!("void call_{name}();"));
    }

    fn write_callee(&self, draft: &mut Draft) {
        let (part, file) = (self.part, self.halves[1]);
        if let Route::Member | Route::Thunk = self.route {
            self.write_signature(
                draft,
                file,
                ["", &format!("Owner_{}::call", self.name), " {"],
            );
            let check = "if (mark != 9) printf(\" (wrong: it points elsewhere)\");";
            draft.write(part, file, format_args!("{} {check}", self.fact("`this`")));
        } else {
            self.write_signature(draft, file, ["", &self.name, " {"]);
        }
        if self.unnamed.is_some() {
            draft.write(
                part,
                file,
                "__builtin_va_list rest; __builtin_va_start(rest, last);",
            );
        }
        for Argument { number, of, part } in self.arguments() {
            let (name, fact) = (
                format!("a{number}"),
                self.fact(&format!("argument a{number}")),
            );
            let fetch = match *number > self.named.len() {
                true => format!("{0} {name} = __builtin_va_arg(rest, {0}); ", of.name),
                false => String::new(),
            };
            draft.write(
                *part,
                file,
                format_args!("{fact} {fetch}{} arrived({number});", of.show(&name)),
            );
        }
        if self.unnamed.is_some() {
            draft.write(part, file, "__builtin_va_end(rest);");
        }
        let make = send(&self.result, "result", 0);
        draft.write(
            self.result_part,
            file,
            format_args!("{} {make} return result;", self.fact("return")),
        );
        draft.write(part, file, "}");
    }

    fn write_caller(&self, draft: &mut Draft) {
        let (part, file, name) = (self.part, self.halves[0], &self.name);
        draft.write(
            part,
            file,
            format_args!("void call_{name}() {{\n{}", self.fact("call")),
        );
        for Argument { number, of, part } in self.arguments() {
            draft.write(*part, file, send(of, &format!("a{number}"), *number));
        }
        let (preparation, callee) = match self.route {
            Route::Direct => (String::new(), name.as_str()),
            Route::Pointer => (format!("auto* volatile target = {name};"), "target"),
            Route::Member => (format!("Owner_{name} owner;"), "owner.call"),
            Route::Thunk => (
                format!("Owner_{name} owner; Face_{name}* volatile face = &owner;"),
                "face->call",
            ),
        };
        draft.write(part, file, preparation);
        draft.write(self.result_part, file, format_args!("auto result = {JOIN}"));
        draft.write(part, file, format_args!("{callee}({JOIN}"));
        for Argument {
            number,
            of,
            part: own,
        } in self.arguments()
        {
            if *number == self.named.len() + 1 {
                draft.write(part, file, format_args!("0, {JOIN}"));
            }
            draft.write(*own, file, format_args!("({}&&)a{number}, {JOIN}", of.name));
        }
        draft.write(part, file, ");");
        let (fact, show) = (self.fact("result"), self.result.show("result"));
        draft.write(
            self.result_part,
            file,
            format_args!("{fact} {show} arrived(0);"),
        );
        draft.write(part, file, "}");
    }
}

/// Statements that define a variable with a new value, and write that value down in `slot`.
fn send(of: &Type, name: &str, slot: usize) -> String {
    format!(
        "{} {name}; {} {} sent({slot});",
        of.name,
        of.fill(name),
        of.show(name)
    )
}

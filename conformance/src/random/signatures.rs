//! Random signatures over random records. One half calls; the other prints what arrived.
//!
//! Left out, because g++ and Clang differ on them: `nullptr_t` members, narrow scoped enums, unnamed
//! bit-fields, empty classes over one byte, variadic thunks, and an `__int128` that meets `r9`.

use super::draft::{Draft, File, Part};

const RECORDS: usize = 24;
const FUNCTIONS: usize = 48;

/// Records stay small, because nearly every rule is about the first 16 bytes.
const MAX_SCALARS: usize = 8;

const NARROW: &[&str] = &[
    "bool",
    "char",
    "unsigned char",
    "short",
    "unsigned short",
    "Byte",
];
const INTEGERS: &[&str] = &["int", "unsigned", "long", "Wide", "Text", "Field"];
const UNUSUAL: &[&str] = &[
    "long double",
    "Int128",
    "Method",
    "Pair32",
    "Pair64",
    "Pair80",
];
const BIT_FIELDS: &[(&str, u32)] = &[
    ("unsigned char", 8),
    ("short", 16),
    ("int", 32),
    ("long", 64),
];

/// Members that bear on whether a class is trivial for calls. `@` is the class.
const SPECIAL_MEMBERS: &[&str] = &[
    "Anchor anchor;",
    "~@() {}",
    "virtual void unused() {}",
    "@() {}",
    "void operator=(const @&) {}",
    "@() = default; @(@&&) = default;",
];

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Scalar,
    Struct,
    Union,
    Packed,
    Aligned,
    /// Has one of the [`SPECIAL_MEMBERS`], so it stays out of unions, bases and `...`.
    Special,
}

#[derive(Clone)]
struct Type {
    name: String,
    shape: Shape,
    scalars: usize,
    part: Part,
}

impl Type {
    fn scalar(name: &str) -> Self {
        Self {
            name: name.into(),
            shape: Shape::Scalar,
            scalars: 1,
            part: Part::FIXED,
        }
    }
}

/// How a function is reached.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    Direct,
    Pointer,
    Member,
    Thunk,
}

pub fn generate(draft: &mut Draft) {
    draft.write(Part::FIXED, File::Header, include_str!("signatures.h"));
    let mut records = Vec::new();
    for number in 0..RECORDS {
        let record = record(draft, format!("R{number}"), &records);
        records.push(record);
    }
    records.push(Type {
        shape: Shape::Struct,
        ..Type::scalar("Empty")
    });
    let calls: Vec<_> = (0..FUNCTIONS)
        .map(|n| function(draft, &format!("f{n}"), &records))
        .collect();
    draft.write_main(&calls);
}

/// A scalar that is floating-point about `reals` times in a hundred.
fn scalar(draft: &mut Draft, reals: u32) -> Type {
    let group = match () {
        () if draft.percent(15) => UNUSUAL,
        () if draft.percent(reals) => &["float", "double"],
        () => draft.pick(&[NARROW, INTEGERS]),
    };
    Type::scalar(draft.pick(group))
}

/// Writes a record, with overloads of `fill` and `show` for it.
fn record(draft: &mut Draft, name: String, earlier: &[Type]) -> Type {
    use Shape::{Aligned, Packed, Special, Struct, Union};
    let shape = draft.pick(&[
        Struct, Struct, Struct, Struct, Union, Packed, Aligned, Special,
    ]);
    let reals = draft.pick(&[10, 50, 90]);
    let small = |inner: &&Type| inner.shape != Special && inner.scalars <= 3 && shape != Packed;
    let small: Vec<&Type> = earlier.iter().filter(small).collect();

    let (mut members, mut fill, mut show) = (Vec::new(), Vec::new(), Vec::new());
    let (mut needs, mut scalars) = (Vec::new(), 0);
    let mut head = match shape {
        Union => format!("union {name}"),
        Packed => format!("struct [[gnu::packed]] {name}"),
        Aligned => format!(
            "struct [[gnu::aligned({})]] {name}",
            draft.pick(&[8, 16, 32, 64])
        ),
        _ => format!("struct {name}"),
    };
    let base = draft
        .some(1, small.iter().filter(|base| base.shape != Union))
        .pop();
    if let Some(base) = base.filter(|_| shape == Struct && draft.percent(20)) {
        head += &format!(" : {}", base.name);
        fill.push(format!("fill(({}&)value);", base.name));
        show.push(format!("show((const {}&)value);", base.name));
        needs.push(base.part);
        scalars += base.scalars;
    }
    for number in 0..draft.pick(&[1, 1, 2, 2, 2, 3, 3, 4, 5]) {
        let (mut inner, mut declarator) = (scalar(draft, reals), String::new());
        let mut elements = vec![String::new()];
        if shape != Union && draft.percent(12) {
            let (storage, bits) = draft.pick(BIT_FIELDS);
            (inner, declarator) = (
                Type::scalar(storage),
                format!(" : {}", draft.rng.u32(1..=bits)),
            );
        } else if !small.is_empty() && draft.percent(25) {
            inner = draft.pick(&small).clone();
        } else if draft.percent(25) {
            elements = (0..draft.rng.usize(1..=4))
                .map(|index| format!("[{index}]"))
                .collect();
            declarator = format!("[{}]", elements.len());
        }
        scalars += inner.scalars * elements.len();
        members.push(format!("{} m{number}{declarator};", inner.name));
        needs.push(inner.part);
        if shape == Union {
            // Only one member of a union holds a value.
            if number > 0 && draft.percent(50) {
                continue;
            }
            (fill, show) = (Vec::new(), Vec::new());
        }
        for place in elements
            .iter()
            .map(|index| format!("value.m{number}{index}"))
        {
            // No reference binds to a bit-field or to a packed member.
            let (filling, showing) = match inner.shape {
                Shape::Scalar => (
                    format!("{place} = any<{}>();", inner.name),
                    format!("print(({}){place});", inner.name),
                ),
                _ => (format!("fill({place});"), format!("show({place});")),
            };
            fill.push(filling);
            show.push(showing);
        }
    }
    if scalars > MAX_SCALARS {
        return record(draft, name, earlier);
    }
    if shape == Special {
        members.push(draft.pick(SPECIAL_MEMBERS).replace('@', &name));
    } else if shape == Struct && draft.percent(15) {
        members.insert(
            0,
            draft
                .pick(&["Empty none;", "[[no_unique_address]] Empty none;"])
                .into(),
        );
        // g++ and Clang differ on the tail padding of such a class, so nothing is built on it.
        scalars = MAX_SCALARS;
    }

    let part = draft.part(&needs);
    let (members, fill, show) = (members.join("\n"), fill.join(" "), show.join(" "));
    let text = format!(
        "{head} {{\n{members}\n}};
         inline void fill({name}& value) {{ {fill} }}
         inline void show(const {name}& value) {{ check_alignment(&value, alignof({name})); {show} }}"
    );
    draft.write(part, File::Header, text);
    Type {
        name,
        shape,
        scalars,
        part,
    }
}

/// One argument of a call, which shrinking may take away.
struct Argument {
    name: String,
    of: Type,
    part: Part,
}

/// Chooses arguments. Those from index `named` on go through `...`.
fn arguments(
    draft: &mut Draft,
    function: Part,
    named: usize,
    count: usize,
    records: &[Type],
) -> Vec<Argument> {
    let (reals, aggregates) = (draft.pick(&[10, 50, 90]), draft.pick(&[10, 40, 80]));
    let mut chosen: Vec<Argument> = Vec::new();
    while chosen.len() < count {
        let of = if draft.percent(aggregates) {
            draft.pick(records)
        } else {
            scalar(draft, reals)
        };
        let promoted = NARROW.contains(&&*of.name) || of.name == "float";
        let unfit_for_ellipsis = chosen.len() >= named && (promoted || of.shape == Shape::Special);
        let integers = chosen
            .iter()
            .filter(|a| INTEGERS.contains(&&*a.of.name))
            .count();
        let may_meet_r9 =
            of.name == "Int128" && chosen.len() > usize::from(named == count) && integers < 6;
        if !unfit_for_ellipsis && !may_meet_r9 {
            let part = draft.part(&[function, of.part]);
            chosen.push(Argument {
                name: format!("a{}", chosen.len()),
                of,
                part,
            });
        }
    }
    chosen
}

/// Writes a function and its caller, and gives the statement that runs them.
fn function(draft: &mut Draft, name: &str, records: &[Type]) -> (Part, String) {
    let result = if draft.percent(60) {
        draft.pick(records)
    } else {
        scalar(draft, 40)
    };
    let part = draft.part(&[result.part]);
    let count = draft.pick(&[0, 1, 2, 3, 5, 7, 9, 12, 16]);
    let route = draft.pick(&[Route::Direct, Route::Pointer, Route::Member, Route::Thunk]);
    let variadic = count > 0 && route != Route::Thunk && draft.percent(30);
    let named = if variadic {
        draft.rng.usize(..count)
    } else {
        count
    };
    let arguments = arguments(draft, part, named, count, records);
    let (named, unnamed) = arguments.split_at(named);
    let result = &result.name;

    let signature = |draft: &mut Draft, file, before: &str, after: &str| {
        draft.write(part, file, format_args!("{before}("));
        for Argument { name, of, part } in named {
            draft.write(*part, file, format_args!("{} {name},", of.name));
        }
        draft.write(
            part,
            file,
            format_args!("{}){after}", if variadic { "int last, ...\n" } else { "" }),
        );
    };
    let callee = match route {
        Route::Direct | Route::Pointer => name.to_owned(),
        Route::Member | Route::Thunk => format!("Owner_{name}::call"),
    };
    if let Route::Member | Route::Thunk = route {
        let mut bases = String::new();
        if route == Route::Thunk {
            let before = format!("struct Face_{name} {{ virtual {result} call");
            signature(draft, File::Header, &before, " = 0; };");
            bases = format!(" : Front, Face_{name}");
        }
        let before = format!("struct Owner_{name}{bases} {{ int mark = 9; {result} call");
        signature(draft, File::Header, &before, "; };");
    } else {
        signature(draft, File::Header, &format!("{result} {name}"), ";");
    }

    let [here, there] = draft.halves();
    signature(draft, there, &format!("{result} {callee}"), " {");
    if callee != name {
        draft.write(part, there, "show(mark);");
    }
    for Argument { name, part, .. } in named {
        draft.write(*part, there, format_args!("show({name});"));
    }
    if variadic {
        draft.write(part, there, "va_list rest; va_start(rest, last);");
        for Argument {
            name,
            of: Type { name: of, .. },
            part,
        } in unnamed
        {
            draft.write(
                *part,
                there,
                format_args!("{of} {name} = va_arg(rest, {of}); show({name});"),
            );
        }
        draft.write(part, there, "va_end(rest);");
    }
    draft.write(
        part,
        there,
        format_args!("{result} result; fill(result); return result;\n}}"),
    );

    draft.write(part, File::Header, format_args!("void call_{name}();"));
    draft.write(
        part,
        here,
        format_args!("void call_{name}() {{\nprintf(\"{name}:\");"),
    );
    for Argument { name, of, part } in &arguments {
        draft.write(
            *part,
            here,
            format_args!("{} {name}; fill({name});", of.name),
        );
    }
    let call = match route {
        Route::Direct => format!("auto result = {name}("),
        Route::Pointer => format!("auto* volatile target = {name};\nauto result = target("),
        Route::Member => format!("auto result = Owner_{name}().call("),
        Route::Thunk => format!(
            "Owner_{name} owner; Face_{name}* volatile face = &owner;\nauto result = face->call("
        ),
    };
    draft.write(part, here, call);
    for (
        index,
        Argument {
            name,
            of,
            part: own,
        },
    ) in arguments.iter().enumerate()
    {
        if index == named.len() {
            draft.write(part, here, "0,");
        }
        draft.write(*own, here, format_args!("({}&&){name},", of.name));
    }
    draft.write(
        part,
        here,
        ");\nprintf(\" ->\"); show(result); puts(\"\");\n}",
    );
    (part, format!("call_{name}();"))
}

//! The snippet of each x86 intrinsic, by the name of its builtin in Clang less `__builtin_ia32_`.
//!
//! A row has patterns of names and a template. In a pattern, `{a,b}` stands for either choice. What lies
//! between `<` and `>` is a *stem*, in which a choice `a=b` is `a` in the name and `b` in the stem.
//!
//! A template is a [snippet](super) in which `$2` is the builtin's argument 2, and besides:
//!
//! | Text | Meaning |
//! |---|---|
//! | `@`, `&` | The first stem and the second |
//! | `#2` | The value of argument 2, which must be a constant |
//! | `#2(a,b)` | The choice that it numbers |
//! | `%4` | The rounding mode in argument 4, if the builtin has so many |
//! | `!` at the start | It has an effect, as has any snippet that refers to memory or has no result |

use cxxlift_abi::{Error, Result};

mod table;

/// A snippet, with the arguments that are its inputs.
pub struct Instance {
    pub text: String,
    pub inputs: Vec<usize>,
    pub has_effect: bool,
}

/// Matches a name with a pattern, and appends the pattern as its stems spell it.
fn matches(pattern: &str, name: &str, spelled: &mut String) -> bool {
    let (literal, rest) = pattern.split_at(pattern.find(['{', '<', '>']).unwrap_or(pattern.len()));
    let Some(name) = name.strip_prefix(literal) else {
        return false;
    };
    let before = spelled.len();
    spelled.push_str(literal);
    let is_match = match rest.strip_prefix('{').and_then(|it| it.split_once('}')) {
        Some((choices, after)) => choices.split(',').any(|choice| {
            let (in_name, in_stem) = choice.split_once('=').unwrap_or((choice, choice));
            spelled.truncate(before + literal.len());
            spelled.push_str(in_stem);
            (name.strip_prefix(in_name)).is_some_and(|name| matches(after, name, spelled))
        }),
        None if rest.is_empty() => name.is_empty(),
        None => {
            spelled.push('/');
            matches(&rest[1..], name, spelled)
        }
    };
    if !is_match {
        spelled.truncate(before);
    }
    is_match
}

/// The template of an intrinsic, with its stems in place.
fn template(name: &str) -> Option<String> {
    let mut spelled = String::new();
    let (_, template) = table::ROWS.iter().find(|(patterns, _)| {
        (patterns.split_ascii_whitespace()).any(|pattern| matches(pattern, name, &mut spelled))
    })?;
    let stem = |index: usize| spelled.split('/').nth(2 * index + 1).unwrap_or_default();
    Some(template.replace('@', stem(0)).replace('&', stem(1)))
}

pub fn exists(name: &str) -> bool {
    template(name).is_some()
}

/// The snippet of an intrinsic. Each argument is given by its value, if that is a constant.
pub fn instantiate(name: &str, arguments: &[Option<u64>]) -> Result<Instance> {
    let template = template(name).ok_or_else(|| Error::new("there is no such intrinsic"))?;
    let mut rest = template.trim_start_matches('!');
    let mut instance = Instance {
        text: String::new(),
        inputs: Vec::new(),
        has_effect: template.starts_with('!') || rest.contains('[') || !rest.contains("$r"),
    };
    while let Some(at) = rest.find(['$', '#', '%']) {
        let (sign, after) = rest[at..].split_at(1);
        instance.text += &rest[..at];
        let Some(index) = after.get(..1).and_then(|it| it.parse::<usize>().ok()) else {
            instance.text += sign;
            rest = after;
            continue;
        };
        rest = &after[1..];
        let piece = match (sign, arguments.get(index)) {
            ("%", None) => continue,
            (_, None) => return Err(Error::new(format!("it takes an argument {index}"))),
            ("$", _) => {
                if !instance.inputs.contains(&index) {
                    instance.inputs.push(index);
                }
                let earlier = instance.inputs.iter().take_while(|&&it| it != index);
                format!("${}", earlier.count())
            }
            (_, Some(None)) => {
                return Err(Error::new(format!("argument {index} must be a constant")));
            }
            ("%", Some(Some(mode @ (4 | 8..=12)))) => format!("%{mode}"),
            ("%", _) => return Err(Error::new(format!("argument {index} is no rounding mode"))),
            (_, Some(&Some(number))) => {
                match rest.strip_prefix('(').and_then(|it| it.split_once(')')) {
                    Some((choices, after)) => {
                        rest = after;
                        let choice = choices.split(',').nth(number as usize);
                        let refusal = || Error::new(format!("argument {index} is out of range"));
                        choice.ok_or_else(refusal)?.to_owned()
                    }
                    None => (number as u32).to_string(),
                }
            }
        };
        instance.text += &piece;
    }
    instance.text += rest;
    Ok(instance)
}

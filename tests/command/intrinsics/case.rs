//! One call of an intrinsic, and the function around it.

use std::collections::BTreeSet;

/// An argument or a result.
#[derive(Clone)]
pub struct Operand {
    /// Its type in C++.
    pub ty: String,
    /// How `driver.cpp` fills and compares it.
    pub kind: char,
    /// The constraint that keeps it in a register, so that no load becomes a part of the instruction. Clang
    /// 22 mixes up the operands of `_mm_maskz_fmadd_ss` when one does.
    pub register: Option<char>,
}

#[derive(Clone)]
pub enum Argument {
    Random(Operand),
    /// An address within some memory, which is compared afterwards.
    Pointer(String),
    Constant(u32),
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub callee: String,
    /// The text of a `target` attribute.
    pub features: String,
    pub arguments: Vec<Argument>,
    pub result: Option<Operand>,
}

impl Case {
    pub fn is_within(&self, features: &BTreeSet<String>) -> bool {
        let mut needed = self.features.split(',').map(str::trim);
        needed.all(|name| features.contains(name))
    }

    /// The kind of the result, and that of each argument.
    pub fn kinds(&self) -> String {
        let kind = |argument: &Argument| match argument {
            Argument::Random(operand) => operand.kind,
            _ => 'i',
        };
        let result = self.result.as_ref().map_or('i', |result| result.kind);
        std::iter::once(result)
            .chain(self.arguments.iter().map(kind))
            .collect()
    }

    /// The function, on one line. It takes 64 bytes for each argument, the memory, and room for the
    /// result.
    pub fn function(&self) -> String {
        let (mut body, mut arguments) = (String::new(), Vec::new());
        for (at, argument) in self.arguments.iter().enumerate() {
            arguments.push(match argument {
                Argument::Random(Operand { ty, register, .. }) => {
                    body += &format!(
                        "{ty} a{at}; __builtin_memcpy(&a{at}, in + {at} * 64, sizeof a{at}); "
                    );
                    body.extend(register.map(|it| format!("asm(\"\" : \"+{it}\"(a{at})); ")));
                    format!("a{at}")
                }
                Argument::Pointer(ty) => format!("({ty}) (memory + {at} * 256)"),
                Argument::Constant(value) => value.to_string(),
            });
        }
        let call = format!("{}({})", self.callee, arguments.join(", "));
        body += &match self.result {
            Some(_) => {
                format!("auto result = {call}; __builtin_memcpy(out, &result, sizeof result);")
            }
            None => format!("{call};"),
        };
        let (features, name) = (&self.features, &self.name);
        format!(
            "extern \"C\" [[gnu::target(\"{features}\")]] void OWN({name})\
             (const char* in, char* memory, char* out) {{ {body} }}\n"
        )
    }
}

//! Spells the names of the types that are usually thrown, for the report of an uncaught exception.
//!
//! This is no demangler. It knows common fundamental types, classes and enumerations in namespaces
//! and classes, and pointers to those. Any other name stays mangled, for `c++filt -t` to read.

use super::Type;

type Print = fn(&[u8]);

impl Type {
    /// Prints the name of the type, piece by piece.
    pub fn spell(self, print: Print) {
        match spell(self.name(), |_| ()) {
            Some(()) => _ = spell(self.name(), print),
            None => print(self.name()),
        }
    }
}

fn spell(name: &[u8], print: Print) -> Option<()> {
    let is_modifier = |code: &&u8| matches!(code, b'P' | b'K');
    let (modifiers, name) = name.split_at_checked(name.iter().take_while(is_modifier).count())?;
    match name {
        [b'N', path @ .., b'E'] | path @ [b'S' | b'1'..=b'9', ..] => spell_path(path, print)?,
        _ => print(fundamental(name)?.as_bytes()),
    }
    for &modifier in modifiers.iter().rev() {
        print(if modifier == b'P' { b"*" } else { b" const" });
    }
    Some(())
}

/// Identifiers, each after its length.
fn spell_path(mut path: &[u8], print: Print) -> Option<()> {
    if let [b'S', b't', rest @ ..] = path {
        print(b"std::");
        path = rest;
    }
    loop {
        let (mut length, identifier) = (0_usize, path);
        while let [digit @ b'0'..=b'9', rest @ ..] = path {
            length = (length.checked_mul(10)?).checked_add(usize::from(digit - b'0'))?;
            path = rest;
        }
        if path.len() == identifier.len() {
            return None;
        }
        let (identifier, rest) = path.split_at_checked(length)?;
        match identifier {
            b"_GLOBAL__N_1" => print(b"(anonymous namespace)"),
            _ => print(identifier),
        }
        if rest.is_empty() {
            return Some(());
        }
        print(b"::");
        path = rest;
    }
}

fn fundamental(name: &[u8]) -> Option<&'static str> {
    Some(match name {
        b"v" => "void",
        b"b" => "bool",
        b"c" => "char",
        b"a" => "signed char",
        b"h" => "unsigned char",
        b"w" => "wchar_t",
        b"s" => "short",
        b"t" => "unsigned short",
        b"i" => "int",
        b"j" => "unsigned int",
        b"l" => "long",
        b"m" => "unsigned long",
        b"x" => "long long",
        b"y" => "unsigned long long",
        b"f" => "float",
        b"d" => "double",
        b"e" => "long double",
        b"Dn" => "decltype(nullptr)",
        _ => return None,
    })
}

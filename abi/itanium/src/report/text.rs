//! A report as plain text.

use std::fmt::{self, Display, Formatter};

use super::functions::Functions;
use super::object::Kind;
use super::tables::Group;
use super::{ClassReport, Report};

/// Deeper parts are indented no further, so that the text grows no faster than their number.
const MAX_INDENT: usize = 32;

pub(super) struct Text<'a>(pub &'a Report);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for (index, report) in self.0.classes.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            class(out, report)?;
        }
        if !self.0.apart.is_empty() {
            let gap = if self.0.classes.is_empty() { "" } else { "\n" };
            writeln!(out, "{gap}functions")?;
            functions(out, "  ", &self.0.apart)?;
        }
        Ok(())
    }
}

fn class(out: &mut Formatter<'_>, class: &ClassReport) -> fmt::Result {
    write!(out, "{} {}", class.key, class.name)?;
    if let Some(location) = &class.location {
        write!(out, " ({location})")?;
    }
    writeln!(out, "\n  {}\n\n  offset   size", class.summary())?;
    for part in &class.parts {
        let (position, length, label) = (part.position(), part.length(), part.label());
        let indent = 2 * part.depth.min(MAX_INDENT);
        write!(out, "  {position:>6} {length:>6}  {:indent$}{label}", "")?;
        match part.kind {
            Kind::VtablePointer { entry } => writeln!(out, ", to entry {entry}")?,
            _ => writeln!(out)?,
        }
    }
    if let Some(vtable) = &class.vtable {
        group(out, "vtable", vtable)?;
    }
    if let Some(vtt) = &class.vtt {
        writeln!(out, "\n  VTT {}", vtt.symbol)?;
        for (index, point) in vtt.entries.iter().enumerate() {
            writeln!(out, "  {index:>6}  {}, entry {}", point.symbol, point.entry)?;
        }
    }
    for vtable in &class.construction_vtables {
        group(out, "construction vtable", vtable)?;
    }
    writeln!(out, "\n  symbols")?;
    for (what, symbol) in class.symbols() {
        writeln!(out, "    {what:<19}  {symbol}")?;
    }
    if !class.members.is_empty() {
        writeln!(out, "\n  functions")?;
        functions(out, "    ", &class.members)?;
    }
    Ok(())
}

fn functions(out: &mut Formatter<'_>, indent: &str, all: &Functions) -> fmt::Result {
    for function in &all.functions {
        match function.traits() {
            traits if traits.is_empty() => writeln!(out, "{indent}{}", function.label())?,
            traits => writeln!(out, "{indent}{}  [{traits}]", function.label())?,
        }
        for (entries, rows) in function.calls() {
            for entry in entries {
                writeln!(out, "{indent}  {}", entry.label())?;
            }
            for (what, place) in rows {
                writeln!(out, "{indent}    {place:<16}  {what}")?;
            }
        }
    }
    for function in &all.undescribed_functions {
        writeln!(
            out,
            "{indent}{}  [not described: {}]",
            function.signature, function.reason
        )?;
    }
    Ok(())
}

fn group(out: &mut Formatter<'_>, what: &str, group: &Group) -> fmt::Result {
    writeln!(out, "\n  {what} {}", group.symbol)?;
    for (index, entry, table) in group.rows() {
        match entry.symbol() {
            Some(symbol) => writeln!(out, "  {index:>6}  {:<48}  {symbol}", entry.label())?,
            None => writeln!(out, "  {index:>6}  {}", entry.label())?,
        }
        if let Some(table) = table {
            writeln!(out, "      --> {}", table.label())?;
        }
    }
    Ok(())
}

//! A report as one page, with no script and nothing to fetch.
//!
//! The object and its virtual tables are two columns whose rows all have one height. So the arrows
//! between them are drawn from row numbers alone. Every name goes through [`Safe`].

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::functions::Functions;
use super::object::{Kind, Part};
use super::tables::{Entry, Group};
use super::{ClassReport, Report};

/// In pixels.
const ROW_HEIGHT: usize = 22;
const ARROWS_WIDTH: usize = 72;
/// A row shows one word, at two pixels for each bit.
const WORD_BITS: u64 = 64;
const BIT_WIDTH: u64 = 2;
/// Of a part that spans more words than this, only the ends are drawn.
const MAX_WORDS: u64 = 3;
const MAX_INDENT: usize = 12;
const LABEL_LENGTH: usize = 64;
/// The degrees of hue from one subobject's colour to the next.
const HUE_STEP: usize = 137;
const FIRST_HUE: usize = 215;

pub(super) struct Page<'a>(pub &'a Report);

/// Text that stays text, in an element or in a quoted attribute.
struct Safe<'a>(&'a str);

impl Display for Safe<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&html_escape::encode_quoted_attribute(self.0))
    }
}

/// A label with as many levels of template arguments as leave it short enough to read.
fn shortened(label: &str) -> String {
    let cut_at = |levels: usize| {
        let (mut text, mut depth) = (String::new(), 0_usize);
        for character in label.chars() {
            depth = depth.saturating_sub(usize::from(character == '>'));
            text.extend((depth <= levels).then_some(character));
            text.extend((depth == levels && character == '<').then_some('…'));
            depth += usize::from(character == '<');
        }
        text
    };
    let mut choices = [usize::MAX, 2, 1].into_iter().map(cut_at);
    (choices.find(|text| text.len() <= LABEL_LENGTH)).unwrap_or_else(|| cut_at(0))
}

impl Display for Page<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (classes, style) = (&self.0.classes, include_str!("page.css"));
        writeln!(
            out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <title>Class layouts</title>\n\
             <style>\n:root {{ --row: {ROW_HEIGHT}px; --byte: {}px; }}\n{style}</style>\n\
             </head>\n<body>",
            8 * BIT_WIDTH
        )?;
        let has_functions = !self.0.apart.is_empty();
        if classes.is_empty() && !has_functions {
            writeln!(out, "<p>There are no classes or functions to show.</p>")?;
        } else if classes.len() + usize::from(has_functions) > 1 {
            writeln!(out, "<nav>")?;
            for (number, class) in classes.iter().enumerate() {
                writeln!(out, "<a href=\"#class-{number}\">{}</a>", Safe(&class.name))?;
            }
            if has_functions {
                writeln!(out, "<a href=\"#functions\">Functions</a>")?;
            }
            writeln!(out, "</nav>")?;
        }
        for (number, class) in classes.iter().enumerate() {
            writeln!(out, "<section id=\"class-{number}\">")?;
            section(out, class)?;
            writeln!(out, "</section>")?;
        }
        if has_functions {
            writeln!(out, "<section id=\"functions\">\n<h2>Functions</h2>")?;
            functions(out, &self.0.apart)?;
            writeln!(out, "</section>")?;
        }
        writeln!(out, "</body>\n</html>")
    }
}

/// A virtual table pointer: its row, the entry that it points to, and its colour.
struct Arrow {
    row: usize,
    entry: usize,
    hue: usize,
}

fn section(out: &mut Formatter<'_>, class: &ClassReport) -> fmt::Result {
    let (name, location) = (Safe(&class.name), class.location.as_deref());
    writeln!(
        out,
        "<h2><span class=\"dim\">{}</span> {name}</h2>\n\
         <p>{} <span class=\"dim\">{}</span></p>\n<div class=\"drawing\">",
        class.key,
        class.summary(),
        Safe(location.unwrap_or_default()),
    )?;
    let arrows = object(out, &class.parts)?;
    if let Some(vtable) = &class.vtable {
        self::arrows(out, &arrows, vtable)?;
        group(out, "vtable", vtable, &arrows)?;
    }
    writeln!(out, "</div>")?;
    if let Some(vtt) = &class.vtt {
        writeln!(
            out,
            "<details><summary>VTT and construction vtables</summary>"
        )?;
        start_column(out, "table", &format!("VTT {}", vtt.symbol))?;
        for (index, point) in vtt.entries.iter().enumerate() {
            let label = format!("{}, entry {}", point.symbol, point.entry);
            table_row(out, "", &index.to_string(), &label, "")?;
        }
        writeln!(out, "</div>")?;
        for vtable in &class.construction_vtables {
            group(out, "construction vtable", vtable, &[])?;
        }
        writeln!(out, "</details>")?;
    }
    writeln!(out, "<details><summary>Symbols</summary><dl>")?;
    for (what, symbol) in class.symbols() {
        writeln!(out, "<dt>{what}</dt><dd>{}</dd>", Safe(symbol))?;
    }
    writeln!(out, "</dl></details>")?;
    if !class.members.is_empty() {
        writeln!(out, "<details><summary>Functions</summary>")?;
        functions(out, &class.members)?;
        writeln!(out, "</details>")?;
    }
    Ok(())
}

fn functions(out: &mut Formatter<'_>, all: &Functions) -> fmt::Result {
    let heading = |out: &mut Formatter<'_>, label: &str, notes: &str, location: &Option<String>| {
        let (label, notes) = (Safe(label), Safe(notes));
        let location = Safe(location.as_deref().unwrap_or_default());
        writeln!(
            out,
            "<h4 title=\"{location}\">{label} <span class=\"dim\">{notes}</span></h4>"
        )
    };
    for function in &all.functions {
        heading(
            out,
            &function.label(),
            &function.traits(),
            &function.location,
        )?;
        for (entries, rows) in function.calls() {
            writeln!(out, "<dl class=\"call\">")?;
            for entry in entries {
                writeln!(
                    out,
                    "<dt class=\"dim\">symbol</dt><dd class=\"dim\">{}</dd>",
                    Safe(&entry.label())
                )?;
            }
            for (what, place) in rows {
                writeln!(out, "<dt>{}</dt><dd>{}</dd>", Safe(&place), Safe(&what))?;
            }
            writeln!(out, "</dl>")?;
        }
    }
    for function in &all.undescribed_functions {
        let notes = format!("not described: {}", function.reason);
        heading(out, &function.signature, &notes, &function.location)?;
    }
    Ok(())
}

/// A column's title is its row 0.
fn start_column(out: &mut Formatter<'_>, class: &str, title: &str) -> fmt::Result {
    let title = Safe(title);
    writeln!(
        out,
        "<div class=\"{class}\"><h3 title=\"{title}\">{title}</h3>"
    )
}

fn object(out: &mut Formatter<'_>, parts: &[Part]) -> Result<Vec<Arrow>, fmt::Error> {
    start_column(out, "object", "object")?;
    let (mut arrows, mut row, mut hues) = (Vec::new(), 1, vec![FIRST_HUE]);
    let mut last_hue = FIRST_HUE;
    for part in parts {
        hues.truncate(part.depth + 1);
        if part.encloses() {
            last_hue = (last_hue + HUE_STEP) % 360;
            hues.push(last_hue);
        }
        let hue = hues[hues.len() - 1];
        if let Kind::VtablePointer { entry } = part.kind {
            arrows.push(Arrow { row, entry, hue });
        }
        row += object_rows(out, part, hue)?;
    }
    writeln!(out, "</div>").map(|()| arrows)
}

/// Draws a part as a bar in each word that it touches. Gives the number of rows.
fn object_rows(out: &mut Formatter<'_>, part: &Part, hue: usize) -> Result<usize, fmt::Error> {
    let class = match part.kind {
        Kind::Base { .. } | Kind::AnonymousMember => "base",
        Kind::VtablePointer { .. } => "pointer",
        Kind::Field { .. } => "field",
        Kind::Padding => "padding",
    };
    let (start, end) = (part.extent().0.get(), part.extent().1.get());
    let (first, last) = (
        start / WORD_BITS,
        end.saturating_sub(1).max(start) / WORD_BITS,
    );
    let words: Vec<Option<u64>> = match last - first {
        _ if part.encloses() => vec![None],
        ..MAX_WORDS => (first..=last).map(Some).collect(),
        _ => vec![Some(first), None, Some(last)],
    };
    for (index, word) in words.iter().enumerate() {
        write!(out, "<div class=\"row {class}\" style=\"--hue: {hue}\">")?;
        let position = match word {
            _ if index == 0 => part.position(),
            Some(word) => (word * 8).to_string(),
            None => "⋮".to_owned(),
        };
        write!(out, "<span class=\"number\">{position}</span>")?;
        match word.map(|word| word * WORD_BITS) {
            Some(origin) => {
                let (from, to) = (start.max(origin), end.min(origin + WORD_BITS));
                let (left, width) = ((from - origin) * BIT_WIDTH, (to - from) * BIT_WIDTH);
                let bar = format!("<i style=\"left: {left}px; width: {width}px\"></i>");
                write!(out, "<span class=\"word\">{bar}</span>")?;
            }
            None => write!(out, "<span class=\"gap\"></span>")?,
        }
        if index == 0 {
            let (label, indent) = (part.label(), part.depth.min(MAX_INDENT));
            write!(
                out,
                "<span class=\"label\" style=\"--depth: {indent}\" title=\"{}\">{}</span>\
                 <span class=\"dim\">{}</span>",
                Safe(&label),
                Safe(&shortened(&label)),
                part.length(),
            )?;
        }
        writeln!(out, "</div>")?;
    }
    Ok(words.len())
}

fn arrows(out: &mut Formatter<'_>, arrows: &[Arrow], vtable: &Group) -> fmt::Result {
    // Each address point has a row of its own, after the title and the entries before it.
    let tables = (1..).zip(&vtable.tables);
    let rows: FxHashMap<usize, usize> = tables.map(|(n, t)| (t.entry, t.entry + n)).collect();
    let middle = |row: usize| row * ROW_HEIGHT + ROW_HEIGHT / 2;
    let (tip, half) = (ARROWS_WIDTH, ARROWS_WIDTH / 2);
    writeln!(
        out,
        "<svg width=\"{tip}\" height=\"1\" aria-hidden=\"true\">"
    )?;
    for &Arrow { row, entry, hue } in arrows {
        let (from, to, neck) = (middle(row), middle(rows[&entry]), tip - 8);
        writeln!(
            out,
            "<g class=\"arrow\" style=\"--hue: {hue}\"><circle cx=\"3\" cy=\"{from}\" r=\"3\"/>\
             <path fill=\"none\" d=\"M3 {from} C{half} {from} {half} {to} {neck} {to}\"/>\
             <path d=\"M{tip} {to} l-9 -4 v8 z\"/></g>"
        )?;
    }
    writeln!(out, "</svg>")
}

fn group(out: &mut Formatter<'_>, what: &str, group: &Group, arrows: &[Arrow]) -> fmt::Result {
    let hues: FxHashMap<usize, usize> = arrows.iter().map(|it| (it.entry, it.hue)).collect();
    start_column(out, "table", &format!("{what} {}", group.symbol))?;
    for (index, entry, table) in group.rows() {
        let class = match entry {
            Entry::Function { .. } => "function",
            Entry::Thunk { .. } => "thunk",
            _ => "dim",
        };
        let symbol = entry.symbol().unwrap_or_default();
        table_row(out, class, &index.to_string(), &entry.label(), symbol)?;
        if let Some(table) = table {
            let hue = hues.get(&table.entry).unwrap_or(&FIRST_HUE);
            writeln!(out, "<div style=\"--hue: {hue}\">")?;
            table_row(out, "point", "", &table.label(), "")?;
            writeln!(out, "</div>")?;
        }
    }
    writeln!(out, "</div>")
}

fn table_row(
    out: &mut Formatter<'_>,
    class: &str,
    number: &str,
    label: &str,
    symbol: &str,
) -> fmt::Result {
    let short = shortened(label);
    let (label, short, symbol) = (Safe(label), Safe(&short), Safe(symbol));
    writeln!(
        out,
        "<div class=\"row {class}\"><span class=\"number\">{number}</span>\
         <span class=\"label\" title=\"{label}\">{short}</span>\
         <span class=\"symbol dim\" title=\"{symbol}\">{symbol}</span></div>"
    )
}

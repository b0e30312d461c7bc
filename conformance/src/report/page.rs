//! The report as one page, which needs no other file and no script.

use std::fmt::{self, Formatter};

use super::{Report, Row, counts, escaped};
use crate::outcome::{Finding, Outcome, Verdict};

/// A program's file is shown at once if it has no more lines than this.
const SHORT_FILE: usize = 40;

pub fn write(report: &Report, out: &mut Formatter) -> fmt::Result {
    let (title, [agreed, known, failed]) = (escaped(&report.title()), counts(&report.rows));
    writeln!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<title>Itanium C++ ABI: {title}</title>
<style>
{}</style>
</head>
<body>
<h1>{title}</h1>
<p>Conformance to the Itanium C++ ABI: {agreed} agreed, {known} known, {failed} failed.
A known case disagrees for a reason that is on record. Nothing explains a failed one.</p>
<dl>"#,
        include_str!("page.css")
    )?;
    for compiler in report.compilers {
        let [name, version] = [&compiler.to_string(), compiler.version()].map(escaped);
        writeln!(out, "<dt><code>{name}</code></dt><dd>{version}</dd>")?;
    }
    writeln!(out, "</dl>")?;
    write_table(report, out)?;
    for (index, row) in report.rows.iter().enumerate() {
        if !row.cases.is_empty() {
            write_section(index, row, out)?;
        }
    }
    let version = env!("CARGO_PKG_VERSION");
    writeln!(
        out,
        "<footer>cxxlift-conform {version}</footer>\n</body>\n</html>"
    )
}

fn write_table(report: &Report, out: &mut Formatter) -> fmt::Result {
    writeln!(
        out,
        "<table>\n<thead><tr><th>Section</th><th>Subject</th>\
         <th class=\"count\">Agreed</th><th class=\"count\">Known</th><th class=\"count\">Failed</th>\
         </tr></thead>\n<tbody>"
    )?;
    for (index, row) in report.rows.iter().enumerate() {
        let (number, title, scope) = (row.number, escaped(&row.title), row.scope);
        let (title, cells) = match row.cases.is_empty() {
            true => (
                title,
                r#"<td class="count none" colspan="3">not run</td>"#.into(),
            ),
            false => (
                format!(r##"<a href="#row{index}">{title}</a>"##),
                cells(counts([row])),
            ),
        };
        writeln!(
            out,
            "<tr><td>{number}</td><td>{title}<small>{scope}</small></td>{cells}</tr>"
        )?;
    }
    let cells = cells(counts(&report.rows));
    writeln!(
        out,
        "</tbody>\n<tfoot><tr><th colspan=\"2\">Total</th>{cells}</tr></tfoot>\n</table>"
    )
}

fn cells(counts: [usize; 3]) -> String {
    let cell = |(count, verdict): (usize, Verdict)| {
        let class = if count == 0 { "none" } else { verdict.word() };
        format!(r#"<td class="count {class}">{count}</td>"#)
    };
    counts.into_iter().zip(Verdict::ALL).map(cell).collect()
}

fn write_section(index: usize, row: &Row, out: &mut Formatter) -> fmt::Result {
    writeln!(
        out,
        r#"<h2 id="row{index}">{} {}</h2>"#,
        row.number,
        escaped(&row.title)
    )?;
    let with = |verdict| {
        row.cases
            .iter()
            .filter(move |(_, outcome)| outcome.verdict() == verdict)
    };
    for (name, outcome) in with(Verdict::Failed).chain(with(Verdict::Known)) {
        write_case(name, outcome, out)?;
    }
    let agreed = with(Verdict::Agreed).count();
    if agreed > 0 {
        writeln!(
            out,
            r#"<details><summary><b class="agreed">{agreed} agreed</b></summary><ul>"#
        )?;
        for (name, outcome) in with(Verdict::Agreed) {
            writeln!(out, "<li>{}{}</li>", escaped(name), notes(outcome))?;
        }
        writeln!(out, "</ul></details>")?;
    }
    Ok(())
}

fn write_case(name: &str, outcome: &Outcome, out: &mut Formatter) -> fmt::Result {
    let (name, word) = (escaped(name), outcome.verdict().word());
    writeln!(
        out,
        r#"<article class="is-{word}"><h3><b class="{word}">{word}</b> {name}</h3>"#
    )?;
    for finding in &outcome.findings {
        write_finding(finding, out)?;
    }
    writeln!(out, "{}</article>", notes(outcome))
}

fn write_finding(finding: &Finding, out: &mut Formatter) -> fmt::Result {
    writeln!(
        out,
        r#"<p class="summary">{}</p>"#,
        escaped(&finding.summary)
    )?;
    if let Some(reason) = &finding.known {
        writeln!(
            out,
            r#"<p><b class="known">Known:</b> {}</p>"#,
            escaped(reason)
        )?;
    }
    if let Some(folder) = &finding.saved {
        let folder = escaped(&folder.display().to_string());
        writeln!(out, "<p>Shrunk, and saved in <code>{folder}</code>.</p>")?;
    }
    let log = (!finding.log.is_empty()).then_some(("messages", &finding.log));
    let files = finding
        .files
        .iter()
        .map(|(name, text)| (name.as_str(), text));
    for (name, text) in log.into_iter().chain(files) {
        let is_open = finding.known.is_none() && text.lines().count() <= SHORT_FILE;
        let open = if is_open { r#" open="""# } else { "" };
        let (name, text) = (escaped(name), escaped(text));
        writeln!(
            out,
            "<details{open}><summary>{name}</summary><pre>{text}</pre></details>"
        )?;
    }
    Ok(())
}

fn notes(outcome: &Outcome) -> String {
    let note = |note: &String| format!("<small>{}</small>", escaped(note));
    outcome.notes.iter().map(note).collect()
}

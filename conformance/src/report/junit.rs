//! The report as JUnit XML: a suite for each row, in which a known disagreement is a skipped test.

use std::fmt::{self, Formatter};

use super::{Report, counts, escaped};
use crate::outcome::{Finding, Outcome, Verdict};

pub fn write(report: &Report, out: &mut Formatter) -> fmt::Result {
    let totals = |[agreed, known, failed]: [usize; 3]| {
        let tests = agreed + known + failed;
        format!(r#"tests="{tests}" failures="{failed}" errors="0" skipped="{known}""#)
    };
    let (title, all) = (escaped(&report.title()), totals(counts(&report.rows)));
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="{title}" {all}>"#)?;
    for row in report.rows_that_ran() {
        let name = escaped(&format!("{} {}", row.number, row.title));
        writeln!(
            out,
            r#"  <testsuite name="{name}" {}>"#,
            totals(counts([row]))
        )?;
        writeln!(out, "    <properties>")?;
        for (key, compiler) in ["first", "second"].iter().zip(report.compilers) {
            let value = escaped(&format!("{compiler}: {}", compiler.version()));
            writeln!(
                out,
                r#"      <property name="{key} compiler" value="{value}"/>"#
            )?;
        }
        writeln!(out, "    </properties>")?;
        for (name, outcome) in &row.cases {
            let (name, class) = (escaped(name), escaped(&row.group.replace('/', ".")));
            write!(out, r#"    <testcase name="{name}" classname="{class}">"#)?;
            write_outcome(outcome, out)?;
            writeln!(out, "</testcase>")?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn write_outcome(outcome: &Outcome, out: &mut Formatter) -> fmt::Result {
    // Readers show one result for a test, so its message is that of the worst finding.
    if let Some(worst) = outcome.findings.iter().min_by_key(|it| it.known.is_some()) {
        let element = match outcome.verdict() {
            Verdict::Failed => "failure",
            _ => "skipped",
        };
        let message = match &worst.known {
            Some(reason) => format!("known: {}. {reason}", worst.summary),
            None => worst.summary.clone(),
        };
        let text: String = outcome.findings.iter().map(in_full).collect();
        let (message, text) = (escaped(&message), escaped(&text));
        write!(out, r#"<{element} message="{message}">{text}</{element}>"#)?;
    }
    if !outcome.notes.is_empty() {
        write!(
            out,
            "<system-out>{}</system-out>",
            escaped(&outcome.notes.join("\n"))
        )?;
    }
    Ok(())
}

fn in_full(finding: &Finding) -> String {
    let files = (finding.files.iter()).map(|(name, text)| format!("\n--- {name}\n{text}"));
    format!("{finding}\n{}\n", files.collect::<String>())
}

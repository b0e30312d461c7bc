//! How far the run has got, on standard error.
//!
//! A log gets a line for each case. A terminal keeps only the lines of cases that did not agree,
//! above one line that is rewritten.

use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use crate::outcome::Verdict;
use crate::report::printable;

/// Returns to the start of the terminal's line, and erases it.
const ERASE: &str = "\r\x1b[K";

pub struct Progress {
    total: usize,
    is_terminal: bool,
    /// How many cases have had each verdict.
    counts: Mutex<[usize; 3]>,
}

impl Progress {
    pub fn start(total: usize) -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        show(&format!(
            "running {total} case{}\n",
            if total == 1 { "" } else { "s" }
        ));
        Self {
            total,
            is_terminal: io::stderr().is_terminal() && !is_dumb,
            counts: Mutex::default(),
        }
    }

    pub fn finished(&self, case: &str, verdict: Verdict) {
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        counts[verdict as usize] += 1;
        let [agreed, known, failed] = *counts;
        let done = agreed + known + failed;
        let place = format!("[{done:>3}/{}]", self.total);
        let word = match verdict {
            Verdict::Failed => "FAILED",
            _ => verdict.word(),
        };
        let mut text = String::from(if self.is_terminal { ERASE } else { "" });
        if !self.is_terminal || verdict != Verdict::Agreed {
            text += &format!("{place} {word:<6} {}\n", printable(case));
        }
        if self.is_terminal && done < self.total {
            text += &format!("{place} {agreed} agreed, {known} known, {failed} failed ");
        }
        show(&text);
    }
}

/// Progress that cannot be shown is no reason to stop.
fn show(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

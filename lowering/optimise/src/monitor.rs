//! Lets a person see what the passes do, and leave some of them out to find the one at fault.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use cxxlift_abi::Model;
use cxxlift_ir::SymbolId;
use cxxlift_ir::text::{Names, print_function};
use cxxlift_itanium::mangle;

use crate::Pass;
use crate::editor::Editor;

/// Which passes run, and what is reported of them. By default all run, and nothing is reported.
#[derive(Clone, Debug, Default)]
pub struct Controls {
    /// The passes that never run.
    pub disabled: Vec<Pass>,
    /// The passes to dump: after each run of one, the function is printed to the log.
    pub dumped: Vec<Pass>,
    /// How many runs there may be in all, of any pass on any function.
    pub limit: Option<u64>,
    /// Whether the time of each pass is measured.
    pub is_timed: bool,
}

impl Controls {
    /// Whether the outcome or the log would depend on the order in which threads get their turn.
    pub(crate) fn need_one_thread(&self) -> bool {
        self.limit.is_some() || !self.dumped.is_empty()
    }
}

/// The output that [`Controls`] asked for.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The dumps, and where the limit was reached.
    pub log: String,
    /// The time in each pass, summed over the threads.
    pub times: Vec<(Pass, Duration)>,
}

/// Applies [`Controls`]. All threads share it.
pub(crate) struct Monitor<'a> {
    controls: &'a Controls,
    /// The names of the symbols. They are made only if something is logged, since mangling takes time.
    names: Option<Names>,
    runs: AtomicU64,
    nanoseconds: [AtomicU64; Pass::COUNT],
    log: Mutex<String>,
}

impl<'a> Monitor<'a> {
    pub fn new(controls: &'a Controls, program: &cxxlift_ir::Program, model: &Model) -> Self {
        let names = || Names::new(program, |entity| mangle(model, entity).ok());
        Self {
            controls,
            names: controls.need_one_thread().then(names),
            runs: AtomicU64::new(0),
            nanoseconds: std::array::from_fn(|_| AtomicU64::default()),
            log: Mutex::default(),
        }
    }

    /// Runs a pass once by calling `run`. Gives `None` instead if the pass is disabled or the limit is
    /// spent.
    pub fn run(&self, pass: Pass, function: SymbolId, run: impl FnOnce() -> bool) -> Option<bool> {
        if self.controls.disabled.contains(&pass) || !self.is_within_limit(pass, function) {
            return None;
        }
        let start = self.controls.is_timed.then(Instant::now);
        let outcome = run();
        if let Some(start) = start {
            let time = start.elapsed().as_nanos() as u64;
            self.nanoseconds[pass.index()].fetch_add(time, Ordering::Relaxed);
        }
        Some(outcome)
    }

    fn is_within_limit(&self, pass: Pass, function: SymbolId) -> bool {
        let (Some(limit), Some(names)) = (self.controls.limit, &self.names) else {
            return true;
        };
        let number = self.runs.fetch_add(1, Ordering::Relaxed) + 1;
        if number == limit {
            let function = names.of(function);
            self.write(&format!(
                "; run {number}, the last one allowed, is {pass:?} on {function}\n"
            ));
        }
        number <= limit
    }

    /// Dumps the function if that was asked for. It is called once a run and its follow-up are over.
    pub fn after(&self, pass: Pass, editor: &Editor) {
        if let Some(names) = &self.names
            && self.controls.dumped.contains(&pass)
        {
            let text = print_function(editor.info.program, names, editor.function, editor.body);
            self.write(&format!("; after {pass:?}\n{text}\n"));
        }
    }

    fn write(&self, text: &str) {
        (self.log.lock().expect("no thread panics while it logs")).push_str(text);
    }

    pub fn report(self) -> Report {
        let runs = self.runs.load(Ordering::Relaxed);
        if self.controls.limit == Some(0) {
            self.write("; no run is allowed\n");
        } else if self.controls.limit.is_some_and(|limit| runs < limit) {
            self.write(&format!(
                "; the limit is not reached: there are {runs} runs in all\n"
            ));
        }
        let times = self
            .nanoseconds
            .map(|it| Duration::from_nanos(it.into_inner()));
        let times = Pass::all().zip(times).filter(|_| self.controls.is_timed);
        Report {
            times: times.collect(),
            log: self.log.into_inner().unwrap_or_default(),
        }
    }
}
